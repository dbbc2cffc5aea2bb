#define ID get_global_id(0)
#define LID get_local_id(0)

kernel void no_barrier(global int *out, local int *scratch) {
    scratch[LID] = ID;
    out[ID] = scratch[LID & ~1]; //! data-race: read at index 0 of local `scratch` races with a write by work-item
}

kernel void no_second_barrier(global int *out, local int *scratch) {
    scratch[LID] = ID;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = scratch[15];
    scratch[LID] = 0; //! data-race: write at index 15 of local `scratch` races with a read
}

kernel void wrong_local_fence(global int *out, local int *scratch) {
    scratch[LID] = ID;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[ID] = scratch[LID ^ 1]; //! data-race: of local `scratch`
}

kernel void wrong_global_fence(global int *out, global int *data) {
    data[ID] = ID;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = data[ID ^ 1]; //! data-race: of global `data`
}

kernel void between_groups(global int *out) {
    if (LID == 0) out[0] = ID; //! data-race: of another group
}

kernel void same_buffer(global int *out, global int *data, global const int *alias) {
    data[ID] = ID;
    out[ID] = alias[ID & ~1]; //! data-race: of global `alias`
}

kernel void one_byte(global char *bytes) {
    bytes[ID / 2] = ID; //! data-race: write at index
}

kernel void half_atomic(void) {
    local int count;
    if (LID == 0) count = 0;
    if (LID == 1) atomic_inc(&count); //! data-race: atomic write at index 0 of local `count`
}

__attribute__((intel_reqd_sub_group_size(4))) kernel void beyond_the_sub_group(global int *out, local int *scratch) {
    scratch[LID] = ID;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = scratch[LID ^ 4]; //! data-race: of local `scratch`
}

kernel void shuffles_order_nothing(global int *out, local int *scratch) {
    scratch[LID] = ID;
    int other = sub_group_shuffle_xor((int)LID, 1);
    out[ID] = scratch[other]; //! data-race: of local `scratch`
}

kernel void float_atomics_are_no_lock(global atomic_float *total, local int *scratch) {
    atomic_fetch_max(total, atomic_fetch_add(total, 1.0f));
    scratch[LID / 2] = ID; //! data-race: of local `scratch`
}
