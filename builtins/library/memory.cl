// Vector loads and stores, and copies between global and local memory.

@for numbers; widths 1; each n = 2 | 3 | 4 | 8 | 16
$S$n vload$n(size_t i, const $S *p);
void vstore$n($S$n x, size_t i, $S *p);

@plain
float vload_half(size_t i, const half *p) { return p[i]; }
float vloada_half(size_t i, const half *p) { return p[i]; }

@each n, stride = 2, 2 | 3, 4 | 4, 4 | 8, 8 | 16, 16
float$n vload_half$n(size_t i, const half *p) { return convert_float$n(vload$n(i, p)); }
float$n vloada_half$n(size_t i, const half *p) { return vload_half$n(0, p + i * $stride); }

@for float double; widths 1; each rounding = '' | _rte | _rtz | _rtp | _rtn
void vstore_half$rounding($S x, size_t i, half *p) { p[i] = convert_half$rounding(x); }
void vstorea_half$rounding($S x, size_t i, half *p) { vstore_half$rounding(x, i, p); }

@for float double; widths 1; each rounding = '' | _rte | _rtz | _rtp | _rtn; each n, stride = 2, 2 | 3, 4 | 4, 4 | 8, 8 | 16, 16
void vstore_half$n$rounding($S$n x, size_t i, half *p) { vstore$n(convert_half$n$rounding(x), i, p); }
void vstorea_half$n$rounding($S$n x, size_t i, half *p) { vstore_half$n$rounding(x, 0, p + i * $stride); }

// The work-items share a copy out, and waiting for it is a barrier. A copy also starts with a barrier, as if one
// work-item had made it after the others had passed: programs that work elsewhere rely on that.
@for numbers; each to, from, target, source = local, global, i, i * stride | global, local, i * stride, i
event_t async_work_group_strided_copy($to $T *dst, const $from $T *src, size_t count, size_t stride, event_t event) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    for (size_t i = get_local_linear_id(); i < count; i += __clift_group_items()) dst[$target] = src[$source];
    return event;
}

event_t async_work_group_copy($to $T *dst, const $from $T *src, size_t count, event_t event) {
    return async_work_group_strided_copy(dst, src, count, (size_t)1, event);
}

@plain
void wait_group_events(int count, event_t *events) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
