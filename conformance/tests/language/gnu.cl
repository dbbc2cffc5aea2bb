#define LARGER(a, b) ({ __typeof__(a) first = (a); __auto_type second = (b); first > second ? first : second; })
#define COUNT(items...) (sizeof((int[]){0, ##items}) / sizeof(int) - 1)
#define KIND(x) _Generic((x), int: 1, float4: 2, default: 3)
typedef float quad __attribute__((ext_vector_type(4)));
_Static_assert(__has_builtin(__builtin_expect) && __has_attribute(aligned) && !__has_include("absent.h"), "");

inline int plain_inline(int x) { return x + 1; }
__attribute__((overloadable)) int which(int x) { return 1; }
__attribute__((overloadable)) int which(float x) { return 2; }
__attribute__((overloadable)) int which(global int *x) { return 3; }
int popcount(int a, int b) { return a + b; }

kernel void test(global int *report, int one)
{
    int calls = 0;
    CHECK(LARGER(++calls, LARGER(0, -one)) == 1 && calls == 1);
    CHECK((calls++ ?: 7) == 1 && (one - 1 ?: 7) == 7 && calls == 2);
    CHECK(COUNT() == 0 && COUNT(4, 5) == 2 && KIND(one) == 1 && KIND((quad)(0)) == 2 && KIND(1L) == 3);
    CHECK(plain_inline(one) == 2 && which((char)one) == 1 && which(1.0f) == 2 && which(report) == 3);
    CHECK(popcount(7 * one) == 3 && popcount(one, 2) == 3);
    CHECK(__builtin_expect(one, 0) && __builtin_clz(one) == 31 && __builtin_popcountl(-one) == 64);
    CHECK(__builtin_bswap32(0x01020304 * one) == 0x04030201 && __builtin_rotateright32(one, 1) == 0x80000000);
    CHECK(__builtin_fabsf(-one) == 1 && __builtin_astype(1.0f * one, uint) == 0x3f800000);
    CHECK(all(__builtin_shufflevector((int2)(1, 2), (int2)(3, 4) * one, 3, 0, 2) == (int3)(4, 1, 3)));
    CHECK(__builtin_choose_expr(__builtin_types_compatible_p(size_t, ulong), 1, 0.5) && !__builtin_constant_p(one));
    int from[2] = {one, 2}, to[2];
    __builtin_memcpy(to, from, sizeof from);
    __builtin_memset(from, 1, 4);
    CHECK(to[0] == 1 && to[1] == 2 && from[0] == 0x01010101 && __func__[one] == 'e');
    _Pragma("unroll") __attribute__((opencl_unroll_hint(2))) for (int i = 0; i < 2; i++) calls += ({ if (i) break; 5; });
    CHECK(calls == 7);
}
