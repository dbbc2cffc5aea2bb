//! small n=16384
//! large n=2097152
//! range n
//! in float[n]
//! in float[n]
//! in float[n]
//! out float[n]
//! out float[n]
//! int n
//! tolerance 1e-3
float normal_cdf(float d) {
    float k = 1.0f / (1.0f + 0.2316419f * fabs(d));
    float tail = 0.39894228f * exp(-0.5f * d * d)
        * k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
    return d > 0 ? 1.0f - tail : tail;
}

kernel void black_scholes(global const float *s, global const float *x, global const float *t, global float *call,
                          global float *put, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float price = 5 + 25 * s[i], strike = 1 + 99 * x[i], years = 0.25f + 10 * t[i], rate = 0.02f, sigma = 0.3f;
    float d1 = (log(price / strike) + (rate + 0.5f * sigma * sigma) * years) / (sigma * sqrt(years));
    float d2 = d1 - sigma * sqrt(years), discounted = strike * exp(-rate * years);
    call[i] = price * normal_cdf(d1) - discounted * normal_cdf(d2);
    put[i] = discounted * normal_cdf(-d2) - price * normal_cdf(-d1);
}
