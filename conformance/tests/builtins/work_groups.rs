//! Work-item functions, collectives and asynchronous copies.

use crate::evaluate::run;

#[test]
fn dimensions_past_the_last_have_neutral_answers() {
    let source = "kernel void k(global long *out) {
        if (get_global_linear_id() != 23) return;
        for (uint d = 0; d < 4; d++) {
            out[d] = get_global_id(d); out[4 + d] = get_global_size(d); out[8 + d] = get_local_id(d);
            out[12 + d] = get_local_size(d); out[16 + d] = get_group_id(d); out[20 + d] = get_num_groups(d);
        }
        out[24] = get_work_dim(); out[25] = get_local_linear_id(); out[26] = get_enqueued_local_size(7);
    }";
    let expected = [5, 3, 0, 0, 6, 4, 1, 1, 2, 1, 0, 0, 3, 2, 1, 1, 1, 1, 0, 0, 2, 2, 1, 1, 2, 5, 1];
    assert_eq!(run(source, 27, &[6, 4], &[3, 2]), expected);
}

#[test]
fn collectives_follow_the_linear_order() {
    let shapes = [("int", [1, 1]), ("uint", [7, 3]), ("long", [64, 1]), ("float", [5, 5]), ("double", [32, 32])];
    for (ty, local) in shapes {
        let source = format!(
            "kernel void k(global long *out) {{
                size_t id = get_local_linear_id(), items = get_local_size(0) * get_local_size(1);
                {ty} x = (id + 3) * 37 % 101;
                out += 8 * (get_group_id(0) * items + id);
                out[0] = work_group_reduce_add(x); out[1] = work_group_reduce_max(x);
                out[2] = work_group_scan_exclusive_add(x); out[3] = work_group_scan_inclusive_min(x);
                out[4] = min(work_group_scan_exclusive_min(x), ({ty})999);
                out[5] = work_group_broadcast(x, get_local_size(0) - 1, get_local_size(1) - 1);
                out[6] = work_group_any(x > 90); out[7] = work_group_all(x > 0);
            }}"
        );
        let values: Vec<i64> = (0..local[0] * local[1]).map(|id| (id as i64 + 3) * 37 % 101).collect();
        let least = |count: usize| values[..count].iter().copied().min().unwrap_or(999);
        let (sum, greatest) = (values.iter().sum(), *values.iter().max().unwrap());
        let row = |id: usize| {
            let (any, all) = (greatest > 90, least(values.len()) > 0);
            let before = values[..id].iter().sum();
            [sum, greatest, before, least(id + 1), least(id), values[values.len() - 1], any.into(), all.into()]
        };
        let expected = (0..values.len()).flat_map(row).collect::<Vec<_>>().repeat(2);
        assert_eq!(run(&source, expected.len(), &[2 * local[0], local[1]], &local), expected, "{ty}");
    }
}

#[test]
fn collectives_multiply_and_combine_bits() {
    let source = "kernel void k(global long *out) {
        int id = get_local_id(0);
        out[id] = work_group_scan_inclusive_mul(id + 1.0f); out[4 + id] = work_group_scan_exclusive_and(14 << id);
        out[8 + id] = work_group_reduce_or(1L << 10 * id); out[12 + id] = work_group_scan_exclusive_logical_xor(6 * id);
    }";
    let expected = [[1, 2, 6, 24], [-1, 14, 12, 8], [0x4010_0401; 4], [0, 0, 1, 0]];
    assert_eq!(run(source, 16, &[4], &[4]), expected.concat());
}

#[test]
fn float_atomics_lose_no_update() {
    let source = "kernel void k(global long *out) {
        local atomic_float least;
        if (get_local_id(0) == 0) atomic_init(&least, NAN);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_min(&least, 70.0f - get_local_id(0));
        barrier(CLK_LOCAL_MEM_FENCE);
        global atomic_double *totals = (global atomic_double *)out;
        atomic_fetch_add_explicit(totals, 0.5, memory_order_relaxed);
        atomic_fetch_sub(totals + 1, atomic_load(&least));
        atomic_fetch_max(totals + 2, get_global_id(0));
    }";
    assert_eq!(run(source, 3, &[64_000], &[64]), [32e3, -448e3, 63_999.0].map(|total: f64| total.to_bits() as i64));
}

#[test]
fn copies_go_both_ways_with_strides() {
    let source = "kernel void k(global long *out) {
        local long tile[10];
        size_t id = get_local_id(0);
        for (size_t i = id; i < 20; i += 3) out[i] = i;
        barrier(CLK_GLOBAL_MEM_FENCE);
        event_t event = async_work_group_strided_copy(tile, out, 10, 2, 0);
        wait_group_events(1, &event);
        tile[id] += 100;
        barrier(CLK_LOCAL_MEM_FENCE);
        event = async_work_group_copy(out, tile, 10, 0);
        event = async_work_group_strided_copy(out + 10, tile, 2, 5, event);
        wait_group_events(1, &event);
    }";
    let expected = [100, 102, 104, 6, 8, 10, 12, 14, 16, 18, 100, 11, 12, 13, 14, 102, 16, 17, 18, 19];
    assert_eq!(run(source, 20, &[3], &[3]), expected);
}
