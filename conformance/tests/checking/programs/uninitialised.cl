#define ID get_global_id(0)
#define LID get_local_id(0)
typedef struct { int set, unset; } Pair;

kernel void branches(global int *out, int zero) {
    int x;
    if (zero) x = 1;
    if (x > 3) out[ID] = 1; //! uninitialised-value: decides a branch
}

kernel void indexes(global int *out, global const int *in) {
    int at;
    out[ID] = in[at & 7]; //! uninitialised-value: forms an address, in global `in`
}

float twice(float x) { return 2 * x; }

kernel void sums(global float *out) {
    float sum;
    for (int i = 0; i < 4; i++) sum += i;
    out[ID] = sin(twice(sum)); //! uninitialised-value: is written to global memory, in global `out`
}

kernel void parts(global int *out, int zero) {
    Pair pair, copy;
    int4 lanes;
    int array[4];
    pair.set = lanes.x = array[zero] = 1;
    copy = pair;
    out[ID] = copy.set + (lanes + 1).x + array[0];
    out[ID] = copy.unset; //! uninitialised-value: global memory
    out[ID] = lanes.y; //! uninitialised-value: global memory
    out[ID] = array[zero + 1]; //! uninitialised-value: global memory
}

kernel void locals(global int *out, local int *scratch) {
    local int tile[16];
    if (get_group_id(0) != 3) scratch[LID] = tile[LID] = 1;
    out[ID] = scratch[LID]; //! uninitialised-value: global memory
    out[ID] = tile[LID]; //! uninitialised-value: global memory
}

kernel void buffers(global int *out, global int *fresh, global int *partial) {
    out[ID] = partial[ID % 32];
    out[ID] = partial[32]; //! uninitialised-value: global memory
    atomic_inc(fresh + ID); //! uninitialised-value: in global `fresh`
}

kernel void declared_in_a_loop(global int *out) {
    for (int turn = 0; turn < 2; turn++) {
        int first;
        if (turn == 0) first = 1;
        out[ID] = first; //! uninitialised-value: global memory
    }
}

kernel void from_other_lanes(global int *out) {
    int value;
    if (LID < 4) value = 1;
    out[ID] = sub_group_broadcast(value, 3);
    out[ID] = sub_group_broadcast(value, 4); //! uninitialised-value: global memory
    int sum = sub_group_scan_inclusive_add(value);
    if (LID < 4) out[ID] = sum;
    out[ID] = sub_group_reduce_max(value); //! uninitialised-value: global memory
}
