// Sub-groups. Every function works on the lanes that are active, so the uniform ones are the non-uniform ones.

@since 200
uint get_sub_group_local_id();
uint get_sub_group_id();
uint get_max_sub_group_size();

uint get_sub_group_size() {
    uint size = get_max_sub_group_size();
    return min(size, (uint)__clift_group_items() - get_sub_group_id() * size);
}

uint __clift_sub_groups_in(size_t items) { return ((uint)items + get_max_sub_group_size() - 1) / get_max_sub_group_size(); }
uint get_num_sub_groups() { return __clift_sub_groups_in(__clift_group_items()); }

uint get_enqueued_num_sub_groups() {
    return __clift_sub_groups_in(get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2));
}

void sub_group_barrier(cl_mem_fence_flags flags);
void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope);

// Votes. No sub-group has more than 64 lanes, so a ballot is one word.
ulong __clift_sub_group_votes(int predicate);
uint __clift_first_active() { return (uint)ctz(__clift_sub_group_votes(1)); }
int sub_group_elect() { return get_sub_group_local_id() == __clift_first_active(); }

uint4 __clift_to_ballot(ulong bits) { return (uint4)((uint)bits, (uint)(bits >> 32), 0, 0); }
ulong __clift_every_lane() { return ~0UL >> (64 - get_max_sub_group_size()); }
ulong __clift_from_ballot(uint4 ballot) { return upsample(ballot.y, ballot.x) & __clift_every_lane(); }
ulong __clift_own_lane() { return 1UL << get_sub_group_local_id(); }
uint4 sub_group_ballot(int predicate) { return __clift_to_ballot(__clift_sub_group_votes(predicate)); }

int sub_group_ballot_bit_extract(uint4 ballot, uint lane) {
    return ((lane & 64 ? (lane & 32 ? ballot.w : ballot.z) : (lane & 32 ? ballot.y : ballot.x)) >> lane) & 1;
}

int sub_group_inverse_ballot(uint4 ballot) { return sub_group_ballot_bit_extract(ballot, get_sub_group_local_id()); }
uint sub_group_ballot_bit_count(uint4 ballot) { return (uint)popcount(__clift_from_ballot(ballot)); }
uint sub_group_ballot_inclusive_scan(uint4 ballot) { return __clift_count_votes(ballot & get_sub_group_le_mask()); }
uint sub_group_ballot_exclusive_scan(uint4 ballot) { return __clift_count_votes(ballot & get_sub_group_lt_mask()); }
uint __clift_count_votes(uint4 ballot) { return popcount(ballot.x) + popcount(ballot.y); }
uint sub_group_ballot_find_lsb(uint4 ballot) { return (uint)ctz(__clift_from_ballot(ballot)); }
uint sub_group_ballot_find_msb(uint4 ballot) { return 63 - (uint)clz(__clift_from_ballot(ballot)); }

@since 200; each relation, bits = eq, own | lt, own - 1 | le, 2 * own - 1 | ge, -own | gt, -2 * own
uint4 get_sub_group_$relation_mask() {
    ulong own = __clift_own_lane();
    return __clift_to_ballot(($bits) & __clift_every_lane());
}

@since 200; each kind = '' | non_uniform_
int sub_group_$kindall(int predicate) { return __clift_sub_group_votes(!predicate) == 0; }
int sub_group_$kindany(int predicate) { return __clift_sub_group_votes(predicate) != 0; }

@for numbers; widths 1; since 200
int sub_group_non_uniform_all_equal($T x) { return sub_group_non_uniform_all(x == sub_group_broadcast_first(x)); }

// Shuffles. A lane's number is taken modulo the size of a full sub-group.
@for numbers; since 200
$T sub_group_shuffle($T x, uint lane);
$T sub_group_broadcast($T x, uint lane) { return sub_group_shuffle(x, lane); }
$T sub_group_non_uniform_broadcast($T x, uint lane) { return sub_group_shuffle(x, lane); }
$T sub_group_broadcast_first($T x) { return sub_group_shuffle(x, __clift_first_active()); }
$T sub_group_shuffle_xor($T x, uint mask) { return sub_group_shuffle(x, get_sub_group_local_id() ^ mask); }
$T sub_group_shuffle_up($T x, uint delta) { return sub_group_shuffle(x, get_sub_group_local_id() - delta); }
$T sub_group_shuffle_down($T x, uint delta) { return sub_group_shuffle(x, get_sub_group_local_id() + delta); }
$T sub_group_rotate($T x, int delta) { return sub_group_shuffle(x, get_sub_group_local_id() + delta); }

$T sub_group_clustered_rotate($T x, int delta, uint cluster) {
    uint lane = get_sub_group_local_id();
    return sub_group_shuffle(x, bitselect(lane, lane + delta, cluster - 1));
}

// Reductions and scans.
@for integers float double; widths 1; each op = add | mul | min | max
$T __clift_sub_group_reduce_$op($T x, uint cluster);
$T __clift_sub_group_inclusive_$op($T x);
$T __clift_sub_group_exclusive_$op($T x);

@for integers; widths 1; each op = and | or | xor
$T __clift_sub_group_reduce_$op($T x, uint cluster);
$T __clift_sub_group_inclusive_$op($T x);
$T __clift_sub_group_exclusive_$op($T x);

// A minimum or a maximum passes over NaN. With integers, the test folds away.
@rows ARITHMETIC = add, x | mul, x | min, x == x ? x : ($T)$MAX | max, x == x ? x : ($T)$MIN
@for integers float double; half-via-float; widths 1; since 200; each op, value = ARITHMETIC
$T sub_group_clustered_reduce_$op($T x, uint cluster) { return __clift_sub_group_reduce_$op(($T)($value), cluster); }
$T sub_group_non_uniform_reduce_$op($T x) { return sub_group_clustered_reduce_$op(x, get_max_sub_group_size()); }
$T sub_group_non_uniform_scan_inclusive_$op($T x) { return __clift_sub_group_inclusive_$op(($T)($value)); }
$T sub_group_non_uniform_scan_exclusive_$op($T x) { return __clift_sub_group_exclusive_$op(($T)($value)); }

@for numbers; widths 1; since 200; each op = add | min | max; each kind = reduce | scan_inclusive | scan_exclusive
$T sub_group_$kind_$op($T x) { return sub_group_non_uniform_$kind_$op(x); }

@for integers; widths 1; since 200; each op = and | or | xor
$T sub_group_clustered_reduce_$op($T x, uint cluster) { return __clift_sub_group_reduce_$op(x, cluster); }
$T sub_group_non_uniform_reduce_$op($T x) { return __clift_sub_group_reduce_$op(x, get_max_sub_group_size()); }
$T sub_group_non_uniform_scan_inclusive_$op($T x) { return __clift_sub_group_inclusive_$op(x); }
$T sub_group_non_uniform_scan_exclusive_$op($T x) { return __clift_sub_group_exclusive_$op(x); }

@since 200; each op = and | or | xor
int sub_group_clustered_reduce_logical_$op(int x, uint cluster) { return sub_group_clustered_reduce_$op(x != 0, cluster); }

@since 200; each op = and | or | xor; each kind = reduce | scan_inclusive | scan_exclusive
int sub_group_non_uniform_$kind_logical_$op(int x) { return sub_group_non_uniform_$kind_$op(x != 0) & 1; }
