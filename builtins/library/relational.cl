// Relational functions and shuffles. `$C` is the type of a comparison.

@for floats; each name, relation = isequal, == | isnotequal, != | isgreater, > | isgreaterequal, >= | isless, < | islessequal, <=
$C $name($T x, $T y) { return x $relation y; }

@for floats
$C islessgreater($T x, $T y) { return (x < y) | (x > y); }
$C isordered($T x, $T y) { return (x == x) & (y == y); }
$C isunordered($T x, $T y) { return (x != x) | (y != y); }
$C isnan($T x) { return x != x; }
$C isfinite($T x) { return fabs(x) <= $LIMITS_MAX; }
$C isinf($T x) { return fabs(x) > $LIMITS_MAX; }
$C isnormal($T x) { return (fabs(x) >= $LIMITS_MIN) & (fabs(x) <= $LIMITS_MAX); }
$C signbit($T x) { return as_$I(x) < ($I)0; }

@for signed
int any($T x);
int all($T x);

// Whether a comparison holds in any lane, be it a scalar's 1 or a vector's -1.
int __clift_anywhere($T condition);

@for numbers; each mask = $I | $U
$T select($T a, $T b, $mask c);

@for numbers
$T bitselect($T a, $T b, $T c) { return as_$T(($U)(as_$U(a) ^ ((as_$U(a) ^ as_$U(b)) & as_$U(c)))); }

// `$m` is the width of the source, and `$T` the type of the result.
@for numbers; widths 2 4 8 16; each m = 2 | 4 | 8 | 16
$T shuffle($S$m x, $U mask);
$T shuffle2($S$m x, $S$m y, $U mask) { return (mask & ($U)$m) == ($U)0 ? shuffle(x, mask) : shuffle(y, mask); }
