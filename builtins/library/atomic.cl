// Atomics. All are sequentially consistent across the whole machine, whatever order and scope a call names.

@for int uint long ulong; widths 1; each prefix = atomic | atom; each op = add | sub | min | max | and | or | xor | xchg
$T $prefix_$op(volatile $T *p, $T operand);

@for int uint long ulong; widths 1; each prefix = atomic | atom
$T $prefix_inc(volatile $T *p);
$T $prefix_dec(volatile $T *p);
$T $prefix_cmpxchg(volatile $T *p, $T expected, $T desired);

@for float; widths 1; each prefix = atomic | atom
$T $prefix_xchg(volatile $T *p, $T operand);

@for int uint long ulong; widths 1; since 200; each op = add | sub | min | max | and | or | xor
$T atomic_fetch_$op(volatile atomic_$T *object, $T operand);
$T atomic_fetch_$op_explicit(volatile atomic_$T *object, $T operand, memory_order order);
$T atomic_fetch_$op_explicit(volatile atomic_$T *object, $T operand, memory_order order, memory_scope scope);

@for int uint long ulong float double; widths 1; since 200
void atomic_init(volatile atomic_$T *object, $T value);
void atomic_store(volatile atomic_$T *object, $T value);
void atomic_store_explicit(volatile atomic_$T *object, $T value, memory_order order);
void atomic_store_explicit(volatile atomic_$T *object, $T value, memory_order order, memory_scope scope);
$T atomic_load(const volatile atomic_$T *object);
$T atomic_load_explicit(const volatile atomic_$T *object, memory_order order);
$T atomic_load_explicit(const volatile atomic_$T *object, memory_order order, memory_scope scope);
$T atomic_exchange(volatile atomic_$T *object, $T value);
$T atomic_exchange_explicit(volatile atomic_$T *object, $T value, memory_order order);
$T atomic_exchange_explicit(volatile atomic_$T *object, $T value, memory_order order, memory_scope scope);
$T __clift_atomic_cmpxchg(volatile atomic_$T *object, $T expected, $T desired);

@for int uint long ulong float double; widths 1; since 200; each strength = strong | weak
bool atomic_compare_exchange_$strength(volatile atomic_$T *object, $T *expected, $T desired) {
    $T wanted = *expected;
    $T found = __clift_atomic_cmpxchg(object, wanted, desired);
    bool succeeded = as_$U(found) == as_$U(wanted);
    if (!succeeded) *expected = found;
    return succeeded;
}

bool atomic_compare_exchange_$strength_explicit(volatile atomic_$T *object, $T *expected, $T desired,
                                                memory_order success, memory_order failure) {
    return atomic_compare_exchange_$strength(object, expected, desired);
}

bool atomic_compare_exchange_$strength_explicit(volatile atomic_$T *object, $T *expected, $T desired,
                                                memory_order success, memory_order failure, memory_scope scope) {
    return atomic_compare_exchange_$strength(object, expected, desired);
}

@for float double; widths 1; since 200
$T __clift_atomic_fadd(volatile atomic_$T *object, $T operand);
$T atomic_fetch_add(volatile atomic_$T *object, $T operand) { return __clift_atomic_fadd(object, operand); }
$T atomic_fetch_sub(volatile atomic_$T *object, $T operand) { return __clift_atomic_fadd(object, -operand); }

@for float double; widths 1; since 200; each op = min | max
$T atomic_fetch_$op(volatile atomic_$T *object, $T operand) {
    $T expected, found = atomic_load(object);
    do {
        expected = found;
        found = __clift_atomic_cmpxchg(object, expected, f$op(expected, operand));
    } while (as_$U(found) != as_$U(expected));
    return found;
}

@for float double; widths 1; since 200; each op = add | sub | min | max
$T atomic_fetch_$op_explicit(volatile atomic_$T *object, $T operand, memory_order order) {
    return atomic_fetch_$op(object, operand);
}

$T atomic_fetch_$op_explicit(volatile atomic_$T *object, $T operand, memory_order order, memory_scope scope) {
    return atomic_fetch_$op(object, operand);
}

@since 200
bool atomic_flag_test_and_set(volatile atomic_int *flag) { return atomic_exchange(flag, 1); }
bool atomic_flag_test_and_set_explicit(volatile atomic_int *flag, memory_order order) { return atomic_exchange(flag, 1); }
bool atomic_flag_test_and_set_explicit(volatile atomic_int *flag, memory_order order, memory_scope scope) {
    return atomic_exchange(flag, 1);
}

void atomic_flag_clear(volatile atomic_int *flag) { atomic_store(flag, 0); }
void atomic_flag_clear_explicit(volatile atomic_int *flag, memory_order order) { atomic_store(flag, 0); }
void atomic_flag_clear_explicit(volatile atomic_int *flag, memory_order order, memory_scope scope) {
    atomic_store(flag, 0);
}
