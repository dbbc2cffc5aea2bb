// Nothing here may draw a report.
#define ID get_global_id(0)
#define LID get_local_id(0)
typedef struct { char tag; int value; } Padded;
typedef struct { int *begin, *end; } Span;
constant char greeting[] = "hello";
constant char *constant greetings[] = {greeting, "bye"};

kernel void atomics(global int *out) {
    local int count;
    if (LID == 0) count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&count);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(out, count);
}

kernel void compare_and_swap(volatile global int *out) {
    int old;
    do old = *out;
    while (atomic_cmpxchg(out, old, old + 2) != old);
}

kernel void locked(global int *lock, global int *total) {
    if (LID != 0) return;
    while (atomic_cmpxchg(lock, 0, 1) != 0) {}
    *total += 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(lock, 0);
}

kernel void neighbouring_bytes(global char *bytes, global short *shorts, global int4 *lanes) {
    bytes[ID] += 1;
    shorts[ID] += 1;
    if (ID == 0) lanes->x = 1;
    if (ID == 17) lanes->y = 2;
}

kernel void one_flag(global int *flag, global const int *in) { *flag = in[1]; }

kernel void reduces(global int *fresh, global int *borrowed, local int *scratch) {
    scratch[LID] = borrowed[ID];
    for (int step = 8; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (LID < step) scratch[LID] += scratch[LID + step];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    fresh[ID] = scratch[0];
    barrier(CLK_GLOBAL_MEM_FENCE);
    borrowed[ID] = fresh[ID ^ 1];
}

kernel void collectives(global int *out, global const int *in, local int *scratch) {
    event_t done = async_work_group_copy(scratch, in + 16 * get_group_id(0), 16, 0);
    wait_group_events(1, &done);
    out[ID] = work_group_scan_inclusive_add(scratch[15 - LID]) + work_group_broadcast((int)LID, 3);
}

kernel void padding(global Padded *fresh, global int *out) {
    Padded own;
    own.tag = 1;
    own.value = 2;
    if (ID < 32) fresh[ID] = own;
    uint bits;
    bits = bits & ~0xffu | 7;
    float4 partly;
    partly.xy = 1;
    out[ID] = (bits & 0xff) + exp(partly).x + select(partly.z, partly.y, 1);
}

int total(Span span) {
    int sum = 0;
    for (int *p = span.end; p != span.begin;) sum += *--p;
    return sum;
}

kernel void pointers(global int *out, global int *svm) {
    int low[2], high[2] = {3, 4};
    Span spans[2] = {{low, low + 2}, {high, high + 2}};
    spans[0].begin[0] = spans[0].begin[1] = 1;
    char room[24];
    int *aligned = (int *)(((size_t)room + 15) & ~15ul);
    *aligned = total(spans[0]) + total(spans[1]);
    global int *outside = out - 100;
    float cosine;
    sincos(1.0f, &cosine);
    outside[100 + ID] = *aligned + greetings[ID % 2][2] + svm[-8] + cosine;
}

__attribute__((intel_reqd_sub_group_size(4))) kernel void sub_group_barriers(global int *out, local int *scratch) {
    scratch[LID] = out[ID] = ID;
    for (int turn = 0; turn <= get_sub_group_id(); turn++) {
        sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        int other = scratch[LID ^ 1] + out[ID ^ 2];
        sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        scratch[LID] = out[ID] = other;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    out[ID] = scratch[15 - LID];
}
