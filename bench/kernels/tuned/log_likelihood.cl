//! small n=2048
//! large n=131072
//! range n by 64
//! in double[n]
//! in double[16]
//! out double[n]
//! int 8
//! tolerance 1e-10
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void log_likelihood(global const double *samples, constant double *mixture, global double *out, int count) {
    double x = samples[get_global_id(0)], density = 0;
    for (int k = 0; k < count; k++) {
        double spread = mixture[2 * k + 1] + 0.1, z = (x - mixture[2 * k]) / spread;
        density += exp(-0.5 * z * z) / spread;
    }
    out[get_global_id(0)] = log(density);
}
