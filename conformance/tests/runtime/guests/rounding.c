/* The host's floating-point modes reach neither the compiler nor kernels, and are as it left them afterwards. */
#include "guest.h"
#include <fenv.h>

enum { ITEMS = 1 << 16 };
static struct { float one, tiny, sum, folded, halved; } cases[ITEMS];

static void check(const char *options, size_t items) {
    cl_kernel kernel = build("typedef struct { float one, tiny, sum, folded, halved; } Case;"
                             "kernel void k(global Case *c) {"
                             "  c += get_global_id(0);"
                             "  c->sum = c->one + c->tiny; c->folded = 1.0f + 1e-30f; c->halved = c->tiny * 0.5f; }", options);
    for (size_t i = 0; i < items; i++) cases[i] = (__typeof__(*cases)){.one = 1, .tiny = 0x1p-126f};
    launch(kernel, cases, items, NULL);
    OK(clFinish(queue));
    const float expected[] = {1, 1, 0x1p-127f};
    for (size_t i = 0; i < items; i++) REQUIRE(!memcmp(&cases[i].sum, expected, sizeof expected));
}

int main(void) {
    fesetround(FE_UPWARD);
#ifdef __x86_64__
    enum { FLUSH_TO_ZERO = 0x8040, STATUS_FLAGS = 0x3f };
    unsigned modes = (__builtin_ia32_stmxcsr() | FLUSH_TO_ZERO) & ~STATUS_FLAGS;
    __builtin_ia32_ldmxcsr(modes);
#endif
    start();
    check("", 1);
    check("", ITEMS);
    check("-g", ITEMS);
    REQUIRE(fegetround() == FE_UPWARD);
#ifdef __x86_64__
    REQUIRE((__builtin_ia32_stmxcsr() & ~STATUS_FLAGS) == modes);
#endif
}
