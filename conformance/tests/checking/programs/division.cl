int ratio(int x, int y) {
    return x / y; //! division-by-zero: divided by zero
}

kernel void divides(global int *out, int zero) {
    int i = get_global_id(0);
    out[i] = ratio(7, i % 32);
    out[i] += (7 % (int3)(1, 2, zero)).x; //! division-by-zero: divided by zero
    out[i] += zero ? 7 / zero : 7.0f / zero > 0;
}
