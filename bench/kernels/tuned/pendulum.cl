//! small n=256
//! large n=8192
//! range n by 64
//! in double[n]
//! out double[n]
//! int 50
//! tolerance 1e-9
double2 slope(double2 s) { return (double2)(s.y, -9.8 * sin(s.x) - 0.1 * s.y); }
kernel void pendulum(global const double *in, global double *out, int steps) {
    double2 s = (double2)(in[get_global_id(0)], 0);
    for (int i = 0; i < steps; i++) {
        double2 a = slope(s), b = slope(s + 0.005 * a), c = slope(s + 0.005 * b), d = slope(s + 0.01 * c);
        s += 0.01 / 6 * (a + 2 * b + 2 * c + d);
    }
    out[get_global_id(0)] = s.x;
}
