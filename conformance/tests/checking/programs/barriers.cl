kernel void some_skip(void) {
    if (get_local_id(0) < 8)
        barrier(CLK_LOCAL_MEM_FENCE); //! barrier-divergence: has ended the kernel instead
}

kernel void first_returns(void) {
    if (get_local_id(0) == 0) return;
    barrier(CLK_LOCAL_MEM_FENCE); //! barrier-divergence: has ended the kernel instead
}

void wait(void) {
    barrier(CLK_LOCAL_MEM_FENCE); //! barrier-divergence: waits at another
}

kernel void two_ways(void) {
    if (get_local_id(0) & 1) wait();
    else wait();
}

kernel void uneven_loop(void) {
    for (int i = get_local_id(0); i < 20; i += 16)
        barrier(CLK_LOCAL_MEM_FENCE); //! barrier-divergence: has ended the kernel instead
}

kernel void copies_apart(global const int *in, local int *scratch) {
    event_t done = async_work_group_copy(scratch, in + get_local_id(0), 16, 0); //! barrier-divergence: other arguments
    wait_group_events(1, &done);
}

kernel void half_a_sub_group(global int *out) {
    if (get_sub_group_local_id() >= 8) return;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE); //! barrier-divergence: a sub-group's barrier or operation
    out[get_global_id(0)] = sub_group_reduce_add(1); //! barrier-divergence: is not there
    out[get_global_id(0)] = sub_group_non_uniform_reduce_add(1);
}
