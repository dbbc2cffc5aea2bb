//! small n=8192
//! large n=1048576
//! range n by 128
//! in double[n]
//! in double[n]
//! out double[n]
//! double 0.3
//! double 0.7
//! tolerance 1e-10
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void haversine(global const double *latitude, global const double *longitude, global double *out, double phi, double lambda) {
    int i = get_global_id(0);
    double north = sin((latitude[i] - phi) / 2), east = sin((longitude[i] - lambda) / 2);
    double a = north * north + cos(phi) * cos(latitude[i]) * east * east;
    out[i] = 12742.0 * atan2(sqrt(a), sqrt(1 - a));
}
