// Work-group collectives. Values combine one by one in the order of the local linear ids, in every form of a kernel.

@for int uint long ulong floats; widths 1
$T __clift_sum($T x, $T y) { return x + y; }

// The combination of the values of the first `count` work-items. Groups of any size pass through the scratch array in
// batches.
@for int uint long ulong floats; widths 1; each op, combine, identity = add, __clift_sum, 0 | min, min, $MAX | max, max, $MIN
$T __clift_prefix_$op($T x, uint count) {
    local $T scratch[1024];
    local $T carry;
    uint id = get_local_linear_id(), items = __clift_group_items();
    $T result = $identity;
    for (uint first = 0; first < items; first += 1024) {
        uint batch = min(items - first, 1024u);
        if (id - first < batch) scratch[id - first] = x;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id == 0) {
            $T running = first == 0 ? ($T)$identity : carry;
            for (uint i = 0; i < batch; i++) scratch[i] = running = $combine(running, scratch[i]);
            carry = running;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (count - 1 - first < batch) result = scratch[count - 1 - first];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return result;
}

@for int uint long ulong floats; widths 1; since 200; each op = add | min | max
$T work_group_reduce_$op($T x) { return __clift_prefix_$op(x, (uint)__clift_group_items()); }
$T work_group_scan_inclusive_$op($T x) { return __clift_prefix_$op(x, (uint)get_local_linear_id() + 1); }
$T work_group_scan_exclusive_$op($T x) { return __clift_prefix_$op(x, (uint)get_local_linear_id()); }

@for int uint long ulong floats; widths 1; since 200
$T work_group_broadcast($T value, size_t id) {
    local $T shared;
    if (get_local_linear_id() == id) shared = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = shared;
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}

$T work_group_broadcast($T value, size_t x, size_t y) { return work_group_broadcast(value, y * get_local_size(0) + x); }

$T work_group_broadcast($T value, size_t x, size_t y, size_t z) {
    return work_group_broadcast(value, x, z * get_local_size(1) + y);
}

@since 200
int work_group_all(int predicate) { return work_group_reduce_min(predicate != 0); }
int work_group_any(int predicate) { return work_group_reduce_max(predicate != 0); }
