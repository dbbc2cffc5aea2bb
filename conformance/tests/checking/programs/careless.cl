kernel void copy(global int *out, global const int *in) { out[get_global_id(0)] = in[get_global_id(0)]; }
