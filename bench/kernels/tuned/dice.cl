//! small n=1024
//! large n=65536
//! range n by 64
//! in ulong[n]
//! out int[n]
//! int 100
uint next_word(ulong *state) {
    ulong old = *state;
    *state = old * 6364136223846793005ul + 1;
    return rotate((uint)((old >> 18 ^ old) >> 27), -(uint)(old >> 59));
}
kernel void dice(global const ulong *seeds, global int *out, int goal) {
    ulong state = seeds[get_global_id(0)];
    int throws = 0;
    for (int sum = 0; sum < goal; throws++) sum += next_word(&state) % 6 + 1;
    out[get_global_id(0)] = throws;
}
