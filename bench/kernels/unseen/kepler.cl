//! small n=2048
//! large n=131072
//! range n by 64
//! in double[n]
//! in double[n]
//! out double[n]
kernel void kepler(global const double *turns, global const double *ovals, global double *out) {
    int i = get_global_id(0);
    double mean = 2 * M_PI * turns[i], e = 0.8 * ovals[i], angle = mean, step = 1;
    for (int turn = 0; turn < 20 && fabs(step) > 1e-12; turn++) {
        step = (angle - e * sin(angle) - mean) / (1 - e * cos(angle));
        angle -= step;
    }
    out[i] = angle;
}
