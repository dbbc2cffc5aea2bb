int counter = 5;
global int *global pointer = &counter;
atomic_int tickets = ATOMIC_VAR_INIT(3);

void add(int *target, int amount) { *target += amount; }

int next_id(void)
{
    static int last;
    return ++last;
}

kernel void test(global int *report, int one)
{
    local int shared;
    int own = shared = 0;
    add(&own, one), add(&shared, 2), add(pointer, 3);
    CHECK(own == 1 && shared == 2 && counter == 8);
    int *either = one ? &shared : (int *)&own;
    CHECK(*either == 2 && either == &shared && *(local int *)either == 2);
    CHECK(to_local(either) == &shared && to_global(either) == NULL && *to_private((int *)&own) == 1);
    CHECK(next_id() == 1 && next_id() == 2);
    CHECK(atomic_fetch_add(&tickets, one) == 3 && atomic_load_explicit(&tickets, memory_order_relaxed) == 4);
    CHECK(__OPENCL_C_VERSION__ == CL_VERSION_3_0 && __opencl_c_generic_address_space);
}
