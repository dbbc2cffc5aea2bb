//! small n=8192
//! large n=524288
//! range n by 256
//! in uint[n] below 4096
//! in uint[65536] below 5
//! out int[n]
kernel void hash_probe(global const uint *keys, global const uint *slots, global int *out) {
    uint key = keys[get_global_id(0)], at = key * 2654435761u >> 16;
    int steps = 0;
    while (slots[at] != 0 && slots[at] != key && steps < 64) {
        at = (at + 1) % 65536;
        steps++;
    }
    out[get_global_id(0)] = steps;
}
