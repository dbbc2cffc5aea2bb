// Work-group collectives. Values combine one by one in the order of the local linear ids, in every form of a kernel.

@for int uint long ulong floats; widths 1
$T __clift_sum($T x, $T y) { return x + y; }
$T __clift_product($T x, $T y) { return x * y; }

@for int uint long ulong; widths 1
$T __clift_and($T x, $T y) { return x & y; }
$T __clift_or($T x, $T y) { return x | y; }
$T __clift_xor($T x, $T y) { return x ^ y; }

@rows ARITHMETIC = add, __clift_sum, 0 | mul, __clift_product, 1 | min, min, $MAX | max, max, $MIN
@rows BITWISE = and, __clift_and, -1 | or, __clift_or, 0 | xor, __clift_xor, 0
@rows KINDS = reduce, __clift_group_items() | scan_inclusive, get_local_linear_id() + 1 | scan_exclusive, get_local_linear_id()

// The combination of the values of the first `count` work-items. The bitwise ones are never used on floats.
@for int uint long ulong floats; widths 1; each op, combine, identity = ARITHMETIC | BITWISE
$T __clift_prefix_$op($T x, uint count) {
    local $T scratch[$ITEMS];
    uint id = get_local_linear_id();
    scratch[id] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id == 0) {
        $T running = $identity;
        for (uint i = 0; i < (uint)__clift_group_items(); i++) scratch[i] = running = $combine(running, scratch[i]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    $T result = count == 0 ? ($T)$identity : scratch[count - 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    return result;
}

@for int uint long ulong floats; widths 1; since 200; each op = ARITHMETIC; each kind, count = KINDS
$T work_group_$kind_$op($T x) { return __clift_prefix_$op(x, (uint)($count)); }

@for int uint long ulong; widths 1; since 200; each op = BITWISE; each kind, count = KINDS
$T work_group_$kind_$op($T x) { return __clift_prefix_$op(x, (uint)($count)); }

@since 200; each op = BITWISE; each kind = KINDS
int work_group_$kind_logical_$op(int predicate) { return work_group_$kind_$op(predicate != 0) & 1; }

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
