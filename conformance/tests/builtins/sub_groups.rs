//! Sub-groups. The kernel generator covers reductions, scans and shuffles under any flow.

use crate::evaluate::run;

/// The `COLUMNS` values that `body` leaves in `row` for each work-item of one group, in linear order.
fn rows<const COLUMNS: usize>(size: usize, local: &[usize], body: &str) -> Vec<[i64; COLUMNS]> {
    let source = format!(
        "__attribute__((intel_reqd_sub_group_size({size}))) kernel void k(global long *out) {{
            int id = get_local_linear_id(), lane = get_sub_group_local_id();
            global long *row = out + {COLUMNS} * id;
            {body}
        }}"
    );
    run(&source, COLUMNS * local.iter().product::<usize>(), local, local).as_chunks().0.to_vec()
}

fn expect<const COLUMNS: usize>(items: i64, row: impl Fn(i64) -> [i64; COLUMNS]) -> Vec<[i64; COLUMNS]> {
    (0..items).map(row).collect()
}

#[test]
fn sub_groups_run_on_across_rows_and_only_the_last_is_short() {
    let body = "row[0] = lane; row[1] = get_sub_group_id(); row[2] = get_sub_group_size();
                row[3] = get_max_sub_group_size(); row[4] = get_num_sub_groups(); row[5] = get_enqueued_num_sub_groups();";
    let expected = expect(30, |id| [id % 8, id / 8, if id < 24 { 8 } else { 6 }, 8, 4, 4]);
    assert_eq!(rows(8, &[5, 3, 2], body), expected);
    assert_eq!(rows(8, &[5, 3, 2], &format!("{body} sub_group_barrier(0);")), expected);
}

#[test]
fn votes_count_only_active_lanes() {
    let body = "if (id % 3 == 0) return;
        uint4 odd = sub_group_ballot(id & 1);
        row[0] = as_long(odd.xy) | odd.z | odd.w; row[1] = sub_group_elect(); row[2] = sub_group_inverse_ballot(odd);
        row[3] = sub_group_ballot_bit_count(odd); row[4] = sub_group_ballot_exclusive_scan(odd);
        row[5] = 100 * sub_group_ballot_find_lsb(odd) + sub_group_ballot_find_msb(odd);
        row[6] = sub_group_non_uniform_all(id % 3) + 2 * sub_group_non_uniform_any(id == 3);
        row[7] = sub_group_non_uniform_all_equal(id / 64) + 2 * sub_group_non_uniform_all_equal(id / 49.0f);
        row[8] = as_long(get_sub_group_gt_mask().xy);";
    let odd: i64 = (0..50).filter(|id| id % 2 == 1 && id % 3 != 0).map(|id| 1 << id).sum();
    let row = |id: i64| {
        let before = (odd & ((1 << id) - 1)).count_ones().into();
        if id % 3 == 0 { [0; 9] } else { [odd, (id == 1).into(), id & 1, 17, before, 149, 1, 1, -2 << id] }
    };
    assert_eq!(rows(64, &[50], body), expect(50, row));
}

#[test]
fn shuffles_move_every_type() {
    let body = "row[0] = sub_group_rotate((char)id, -3); row[1] = sub_group_clustered_rotate((double)id, 1, 4);
        row[2] = sub_group_broadcast((half3)(1, 2, id), 5).z; row[3] = sub_group_shuffle((long)id << 40, 7 - lane) >> 40;
        row[4] = sub_group_reduce_max(lane == 7 ? NAN : id); row[5] = sub_group_scan_exclusive_add((half)id);";
    let row = |id: i64| {
        let first = id & !7;
        [first + (id + 5) % 8, (id & !3) + (id + 1) % 4, first + 5, id ^ 7, first + 6, (first..id).sum()]
    };
    assert_eq!(rows(8, &[16], body), expect(16, row));
}

#[test]
fn sub_groups_may_pass_different_numbers_of_barriers() {
    let body = "local int ring[32];
        ring[id] = id;
        for (int turn = 0; turn <= get_sub_group_id(); turn++) {
            sub_group_barrier(CLK_LOCAL_MEM_FENCE);
            int next = ring[id - lane + (lane + 1) % 4];
            sub_group_barrier(CLK_LOCAL_MEM_FENCE);
            ring[id] = next;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        row[0] = ring[31 - id];";
    let turned = |id: i64| (id & !3) + (id + id / 4 + 1) % 4;
    assert_eq!(rows(4, &[32], body), expect(32, |id| [turned(31 - id)]));
}

#[test]
fn lanes_on_different_turns_of_a_loop_do_not_meet() {
    let body = "for (int turn = 0; turn < 4; turn++) if (lane % 4 == turn) row[0] = sub_group_ballot(1).x;
        int stops = 1;
        for (int turn = 0; turn < 4; turn++) if (lane / 4 == turn) { row[1] = sub_group_ballot(1).x; if (stops) break; }";
    assert_eq!(rows(16, &[16], body), expect(16, |id| [0x1111 << (id % 4), 0xf << (id & !3)]));
}

/// After the barrier, some lanes go round the inner loop while the others come back to it by the outer one.
#[test]
fn nor_do_they_meet_after_a_barrier_in_a_nested_loop() {
    let body = "row[0] = 0;
        for (int outer = 0; outer < get_local_size(0) / 4; outer++)
            for (int turn = 0; turn < 1 + lane % 2; turn++) {
                row[0] = row[0] * 32 + popcount(sub_group_ballot(1).x);
                if (turn == 0) barrier(CLK_LOCAL_MEM_FENCE);
            }";
    let counts = |id: i64| [16, 8][..1 + id as usize % 2].repeat(4);
    assert_eq!(rows(16, &[16], body), expect(16, |id| [counts(id).into_iter().fold(0, |sum, count| sum * 32 + count)]));
}
