kernel void busy(global int *out, int n)
{
    uint state = get_global_id(0);
    for (int turn = 0; turn < 100000; turn++)
        state = (state * state + n) ^ (state >> 7); // <hot>
    out[get_global_id(0)] = state;
}
