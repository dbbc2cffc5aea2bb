/* Maths in long double, for the accuracy test, which appends a MEASURE line for each function. */
#define _GNU_SOURCE
#include <limits.h>
#include <math.h>

typedef long double real;
_Static_assert(sizeof(real) > sizeof(double), "the reference needs more precision than double");

/* How far `got` is from `exact`, in units in the last place of a type whose significand has `precision` bits and whose
   values are below 2^overflow. A zero of the wrong sign, like a wrong NaN or infinity, is infinitely far. */
static double ulps(real got, real exact, int precision, int overflow) {
    if (isnan(got) || isnan(exact)) return isnan(got) && isnan(exact) ? 0 : INFINITY;
    if (exact == 0 && got == 0) return !signbit(exact) == !signbit(got) ? 0 : INFINITY;
    if (isinf(exact)) return got == exact ? 0 : INFINITY;
    real limit = ldexpl(1, overflow);
    got = fminl(fmaxl(got, -limit), limit);
    exact = fminl(fmaxl(exact, -limit), limit);
    int exponent = exact == 0 ? INT_MIN : ilogbl(exact);
    exponent = exponent < 2 - overflow ? 2 - overflow : exponent >= overflow ? overflow - 1 : exponent;
    return ldexpl(fabsl(got - exact), precision - 1 - exponent);
}

#define MEASURE(name, expression)                                                                 \
    double name(double got, double first, double second, double third, int precision, int overflow) { \
        real x = first, y = second, z = third;                                                    \
        return ulps(got, expression, precision, overflow);                                        \
    }

static int is_odd(real x) { return fabsl(fmodl(x, 2)) == 1; }

static real sin_pi(real x) {
    real n = rintl(x);
    if (x == n && isfinite(x)) return copysignl(0, x);
    return (is_odd(n) ? -1 : 1) * sinl((x - n) * M_PIl);
}

static real cos_pi(real x) {
    real n = rintl(x), magnitude = sinl((0.5L - fabsl(x - n)) * M_PIl);
    return is_odd(n) ? 0 - magnitude : magnitude;
}

static real pow_r(real x, real y) {
    return x < 0 || isnan(y * logl(x)) ? NAN : powl(fabsl(x), y);
}

static real root_n(real x, real n) {
    if (n == 0 || (x < 0 && !is_odd(n))) return NAN;
    return copysignl(powl(fabsl(x), 1 / n), is_odd(n) ? x : 1);
}

static real next_after(real x, real y, int precision, int overflow) {
    if (isnan(x) || isnan(y)) return NAN;
    if (x == y) return y;
    if (isinf(x)) x = copysignl(ldexpl(1, overflow), x);
    int exponent = ilogbl(nextafterl(x, y));
    real step = ldexpl(1, (exponent < 2 - overflow ? 2 - overflow : exponent) + 1 - precision);
    real next = x < y ? x + step : x - step;
    return next == 0 ? copysignl(0, x) : next;
}

static real fraction(real x, int precision) {
    if (isnan(x)) return x;
    return x == 0 || isinf(x) ? copysignl(0, x) : fminl(x - floorl(x), 1 - ldexpl(1, -precision));
}

static real exponent_of(real x) {
    int exponent = 0;
    if (isfinite(x)) frexpl(x, &exponent);
    return exponent;
}

/* The low seven bits of the quotient, with its sign. */
static real quotient_bits(real x, real y) {
    if (!isfinite(x) || !isfinite(y) || y == 0) return 0;
    real rest = fmodl(x, 128 * y);
    return (int)rintl((rest - remainderl(rest, y)) / y) % 128;
}

static real gamma_sign(real x) {
    return x <= 0 && x == floorl(x) ? 0 : x < 0 && is_odd(floorl(x)) ? -1 : 1;
}
