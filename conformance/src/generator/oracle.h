/* Just enough of OpenCL C in GNU C to run generated kernels: one group at a time, with a coroutine for each work-item. */
#include <stddef.h>
#include <string.h>
#include <ucontext.h>

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef _Float16 half;
typedef __int128 wide;

#define VECTOR(T, N) typedef struct { T s[N]; } T##N;
#define VECTORS(T) VECTOR(T, 2) VECTOR(T, 3) VECTOR(T, 4) VECTOR(T, 8) VECTOR(T, 16)
VECTORS(char) VECTORS(uchar) VECTORS(short) VECTORS(ushort) VECTORS(int) VECTORS(uint) VECTORS(long) VECTORS(ulong)
VECTORS(half) VECTORS(float) VECTORS(double)

static const int digits[8] = {3, 1, 4, 1, 5, 9, 2, 6};

/* A _Float128 holds every operand exactly. */
#define SATURATE(T, LEAST, GREATEST) \
    static T saturate_##T(_Float128 x) { return x != x ? 0 : x < LEAST ? LEAST : x > GREATEST ? GREATEST : (T)x; }
SATURATE(char, -128, 127) SATURATE(uchar, 0, 255) SATURATE(short, -32768, 32767) SATURATE(ushort, 0, 65535)
SATURATE(int, -0x7fffffff - 1, 0x7fffffff) SATURATE(uint, 0u, ~0u)
SATURATE(long, -0x7fffffffffffffff - 1, 0x7fffffffffffffff) SATURATE(ulong, 0ul, ~0ul)

static wide least(wide a, wide b) { return a < b ? a : b; }
static wide greatest(wide a, wide b) { return a < b ? b : a; }
static wide distance(wide a, wide b) { return a < b ? b - a : a - b; }
static uint min(uint a, uint b) { return least(a, b); }
static int clamp(int x, int low, int high) { return least(greatest(x, low), high); }
static int leading_zeros(ulong x, int bits) { return x ? __builtin_clzl(x) - (64 - bits) : bits; }
static ulong as_ulong(double x) { return *(ulong *)&x; }

static ulong rotate_left(ulong x, ulong count, int bits)
{
    count %= bits;
    return count ? x << count | x >> (bits - count) : x;
}

static void atomic_add(uint *p, uint x) { *p += x; }
static void atomic_xor(uint *p, uint x) { *p ^= x; }
static void atomic_max(uint *p, uint x) { *p = greatest(*p, x); }
static void atomic_min(uint *p, uint x) { *p = least(*p, x); }

struct launch {
    size_t global_size[3], local_size[3], offset[3];
    void *buffers[7];
    int scalars[3];
    int has_barriers;
    uint sub_group_size;
};

enum { MOST_ITEMS = 160, STACK_BYTES = 1 << 18 };

static struct item {
    size_t id[3];
    enum { RUNNING, MEETING, AT_BARRIER, RETURNED } state;
    /* What it brings to a meeting of its sub-group, and what it learns there. */
    unsigned char key[256];
    int depth;
    ulong first, active, seen[64];
    uint second;
    ulong votes;
    ucontext_t context;
    char stack[STACK_BYTES];
} items[MOST_ITEMS], *item;
static const struct launch *launch;
static void (*kernel)();
static size_t group_id[3];
static ucontext_t scheduler;

static size_t get_global_size(int d) { return launch->global_size[d]; }
static size_t get_global_offset(int d) { return launch->offset[d]; }
static size_t get_num_groups(int d) { return (get_global_size(d) - 1) / launch->local_size[d] + 1; }
static size_t get_group_id(int d) { return group_id[d]; }
static size_t get_local_id(int d) { return item->id[d]; }
static size_t get_global_id(int d) { return launch->offset[d] + group_id[d] * launch->local_size[d] + item->id[d]; }

static size_t get_local_size(int d)
{
    return least(launch->local_size[d], get_global_size(d) - group_id[d] * launch->local_size[d]);
}

static uint get_sub_group_id(void) { return (item - items) / launch->sub_group_size; }
static uint get_sub_group_local_id(void) { return (item - items) % launch->sub_group_size; }
static uint group_items(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }
static uint get_num_sub_groups(void) { return (group_items() - 1) / launch->sub_group_size + 1; }

static uint get_sub_group_size(void)
{
    return least(launch->sub_group_size, group_items() - get_sub_group_id() * launch->sub_group_size);
}

#define barrier(flags) (item->state = AT_BARRIER, swapcontext(&item->context, &scheduler))

/* Adds to the key, and gives the length that it had. */
#define ENTER(...) enter((int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__}) / sizeof(int))
static int enter(const int *parts, int count)
{
    int depth = item->depth;
    memset(item->key + depth, 0, sizeof item->key - depth);
    while (count--) item->key[item->depth++] = *parts >> 8, item->key[item->depth++] = *parts++;
    return depth;
}

#define MEET(T, x, y, ...) { \
    int depth = ENTER(__VA_ARGS__); \
    item->first = 0, *(T *)&item->first = (x), item->second = (y), item->state = MEETING; \
    swapcontext(&item->context, &scheduler); \
    item->depth = depth; }

#define ADD(a, b) ((a) + (b))
#define MUL(a, b) ((a) * (b))
#define AND(a, b) ((a) & (b))
#define OR(a, b) ((a) | (b))
#define XOR(a, b) ((a) ^ (b))
#define MIN least
#define MAX greatest
#define votes() item->votes
#define LANE(T, lane) (*(T *)&item->seen[(uint)(lane) % launch->sub_group_size])
#define LANES(T, IDENTITY) T v[64]; for (int i = 0; i < 64; i++) v[i] = item->active >> i & 1 ? LANE(T, i) : (T)IDENTITY

#define REDUCE(T, OP, IDENTITY, CLUSTER) ({ \
    LANES(T, IDENTITY); \
    T *own = v + get_sub_group_local_id() / CLUSTER * CLUSTER; \
    for (int gap = CLUSTER / 2; gap; gap /= 2) for (int i = 0; i < gap; i++) own[i] = OP(own[i], own[i + gap]); \
    *own; })

#define SCAN(T, OP, IDENTITY, SKIP) ({ \
    LANES(T, IDENTITY); \
    for (int run = 1; run < 64; run *= 2) \
        for (int i = 0; i < 64; i++) if (i / run % 2) v[i] = OP(v[i / run * run - 1], v[i]); \
    get_sub_group_local_id() < SKIP ? (T)IDENTITY : v[get_sub_group_local_id() - SKIP]; })

/* Lets the lanes with the lowest key go on, and says whether there were any. */
static int release(struct item *lanes, int count)
{
    struct item *lowest = NULL;
    for (int i = 0; i < count; i++)
        if (lanes[i].state == MEETING && (!lowest || memcmp(lanes[i].key, lowest->key, sizeof lowest->key) < 0))
            lowest = lanes + i;
    ulong active = 0, votes = 0, seen[64] = {0};
    for (int i = 0; i < count; i++)
        if (lanes[i].state == MEETING && !memcmp(lanes[i].key, lowest->key, sizeof lowest->key))
            active |= 1ul << i, votes |= (ulong)!!lanes[i].second << i, seen[i] = lanes[i].first;
    for (int i = 0; i < count; i++) {
        if (active >> i & 1) {
            lanes[i].state = RUNNING, lanes[i].active = active, lanes[i].votes = votes;
            memcpy(lanes[i].seen, seen, sizeof seen);
        }
    }
    return active != 0;
}

static void run_item(void)
{
    void *const *b = launch->buffers;
    kernel(b[0], b[1], b[2], b[3], b[4], b[5], b[6], launch->scalars[0], launch->scalars[1], launch->scalars[2]);
    item->state = RETURNED;
}

static void run_group(void)
{
    size_t width = get_local_size(0), height = get_local_size(1), count = width * height * get_local_size(2);
    for (size_t i = 0; i < count; i++) {
        item = &items[i];
        item->id[0] = i % width, item->id[1] = i / width % height, item->id[2] = i / width / height;
        item->state = RUNNING, item->depth = 0;
        if (launch->has_barriers) {
            getcontext(&item->context);
            item->context.uc_stack = (stack_t){.ss_sp = item->stack, .ss_size = STACK_BYTES};
            item->context.uc_link = &scheduler;
            makecontext(&item->context, run_item, 0);
        } else {
            run_item();
        }
    }
    for (int goes_on = 1; goes_on;) {
        for (item = items; item < items + count; item++)
            if (item->state == RUNNING) swapcontext(&scheduler, &item->context);
        int has_met = 0;
        for (size_t i = 0; i < count; i += launch->sub_group_size)
            has_met |= release(items + i, least(launch->sub_group_size, count - i));
        goes_on = has_met;
        for (size_t i = 0; i < count && !has_met; i++)
            if (items[i].state == AT_BARRIER) items[i].state = RUNNING, goes_on = 1;
    }
}

static void run(const struct launch *given, void (*function)())
{
    launch = given, kernel = function;
    for (group_id[2] = 0; group_id[2] < get_num_groups(2); group_id[2]++)
        for (group_id[1] = 0; group_id[1] < get_num_groups(1); group_id[1]++)
            for (group_id[0] = 0; group_id[0] < get_num_groups(0); group_id[0]++)
                run_group();
}

#define ENTRY void NAME(run)(const struct launch *given) { run(given, NAME(test)); }
#define global
#define local
