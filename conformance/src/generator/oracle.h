/* Just enough of OpenCL C in GNU C to run generated kernels: one group at a time, with a coroutine for each work-item. */
#include <stddef.h>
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
};

enum { MOST_ITEMS = 128, STACK_BYTES = 1 << 18 };

static struct item {
    size_t id[3];
    int has_returned;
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

#define barrier(flags) swapcontext(&item->context, &scheduler)

static void run_item(void)
{
    void *const *b = launch->buffers;
    kernel(b[0], b[1], b[2], b[3], b[4], b[5], b[6], launch->scalars[0], launch->scalars[1], launch->scalars[2]);
    item->has_returned = 1;
}

static void run_group(void)
{
    size_t width = get_local_size(0), height = get_local_size(1), count = width * height * get_local_size(2);
    for (size_t i = 0; i < count; i++) {
        item = &items[i];
        item->id[0] = i % width, item->id[1] = i / width % height, item->id[2] = i / width / height;
        item->has_returned = 0;
        if (launch->has_barriers) {
            getcontext(&item->context);
            item->context.uc_stack = (stack_t){.ss_sp = item->stack, .ss_size = STACK_BYTES};
            item->context.uc_link = &scheduler;
            makecontext(&item->context, run_item, 0);
        } else {
            run_item();
        }
    }
    for (int any_ran = 1; any_ran;) {
        any_ran = 0;
        for (item = items; item < items + count; item++) {
            if (!item->has_returned) {
                any_ran = 1;
                swapcontext(&scheduler, &item->context);
            }
        }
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
