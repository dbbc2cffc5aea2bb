//! The `__builtin_*` functions of GCC and Clang. Most are macros over OpenCL C's own built-ins.

use std::borrow::Cow;

use builtins::Scalar;

/// Those that the parser must know, because they take types or give constants.
#[derive(Clone, Copy)]
pub(crate) enum Special {
    OffsetOf,
    TypesCompatible,
    ChooseExpr,
    IsConstant,
    AsType,
    ConvertVector,
    ShuffleVector,
    Unreachable,
    /// Casts a pointer to `uchar *` in its own address space, for the macros below.
    Bytes,
    Constant(Scalar, f64),
}

pub(crate) fn special(name: &str) -> Option<Special> {
    Some(match name.strip_prefix("__builtin_")? {
        "offsetof" => Special::OffsetOf,
        "types_compatible_p" => Special::TypesCompatible,
        "choose_expr" => Special::ChooseExpr,
        "constant_p" => Special::IsConstant,
        "astype" => Special::AsType,
        "convertvector" => Special::ConvertVector,
        "shufflevector" => Special::ShuffleVector,
        "unreachable" => Special::Unreachable,
        "clift_bytes" => Special::Bytes,
        "inf" | "huge_val" => Special::Constant(Scalar::Double, f64::INFINITY),
        "inff" | "huge_valf" => Special::Constant(Scalar::Float, f64::INFINITY),
        "nan" => Special::Constant(Scalar::Double, f64::NAN),
        "nanf" => Special::Constant(Scalar::Float, f64::NAN),
        _ => return None,
    })
}

pub(crate) fn is_builtin(name: &str) -> bool {
    special(name).is_some() || builtin_macro(name).is_some()
}

/// What follows the name in the macro's `#define`.
pub(crate) fn builtin_macro(name: &str) -> Option<Cow<'static, str>> {
    let name = name.strip_prefix("__builtin_")?;
    Some(Cow::Borrowed(match name {
        "expect" | "expect_with_probability" | "unpredictable" => "(x, ...) ((long)(x))",
        "assume" | "prefetch" => "(...) ((void)0)",
        "assume_aligned" => "(p, ...) (p)",
        "nontemporal_load" => "(p) (*(p))",
        "nontemporal_store" => "(x, p) ((void)(*(p) = (x)))",
        "bswap16" => "(x) as_ushort(as_uchar2((ushort)(x)).s10)",
        "bswap32" => "(x) as_uint(as_uchar4((uint)(x)).s3210)",
        "bswap64" => "(x) as_ulong(as_uchar8((ulong)(x)).s76543210)",
        "abs" => "(x) ((int)abs((int)(x)))",
        "labs" | "llabs" => "(x) ((long)abs((long)(x)))",
        "isnan" => "(x) isnan(x)",
        "isinf" => "(x) isinf(x)",
        "isfinite" => "(x) isfinite(x)",
        "isnormal" => "(x) isnormal(x)",
        "signbit" => "(x) signbit(x)",
        "memcpy" => {
            "(d, s, n) ({ __auto_type __to = (d); __auto_type __from = (s);
                for (ulong __at = 0, __count = (n); __at < __count; __at++)
                    __builtin_clift_bytes(__to)[__at] = __builtin_clift_bytes(__from)[__at];
                __to; })"
        }
        "memset" => {
            "(d, c, n) ({ __auto_type __to = (d); uchar __byte = (uchar)(c);
                for (ulong __at = 0, __count = (n); __at < __count; __at++) __builtin_clift_bytes(__to)[__at] = __byte;
                __to; })"
        }
        _ => return bit_counting(name).or_else(|| rotation(name)).or_else(|| maths(name)).map(Cow::Owned),
    }))
}

fn bit_counting(name: &str) -> Option<String> {
    let operation = name.trim_end_matches('l');
    let ty = match &name[operation.len()..] {
        "" => "uint",
        "l" | "ll" => "ulong",
        _ => return None,
    };
    match operation {
        "clz" | "ctz" | "popcount" => Some(format!("(x) ((int){operation}(({ty})(x)))")),
        "parity" => Some(format!("(x) ((int)popcount(({ty})(x)) & 1)")),
        "ffs" => Some(format!("(x) ({{ {ty} __bits = (x); __bits ? (int)ctz(__bits) + 1 : 0; }})")),
        _ => None,
    }
}

fn rotation(name: &str) -> Option<String> {
    let left = name.strip_prefix("rotateleft").map(|bits| ("", bits));
    let (sign, bits) = left.or_else(|| name.strip_prefix("rotateright").map(|bits| ("-", bits)))?;
    let ty = ["uchar", "ushort", "uint", "ulong"][["8", "16", "32", "64"].iter().position(|&known| known == bits)?];
    Some(format!("(x, n) rotate(({ty})(x), ({ty}){sign}(n))"))
}

/// The functions of C's maths library that take only floating-point arguments.
fn maths(name: &str) -> Option<String> {
    const BY_ARITY: [&str; 3] = [
        "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 exp10 expm1 fabs floor lgamma log log2 \
         log10 log1p logb rint round sin sinh sqrt tan tanh tgamma trunc",
        "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder",
        "fma",
    ];
    [(Some(name), "double"), (name.strip_suffix('f'), "float")].into_iter().find_map(|(function, ty)| {
        let function = function?;
        let arity = 1 + BY_ARITY.iter().position(|names| names.split(' ').any(|known| known == function))?;
        let parameters = &["a", "b", "c"][..arity];
        let arguments: Vec<_> = parameters.iter().map(|parameter| format!("({ty})({parameter})")).collect();
        Some(format!("({}) {function}({})", parameters.join(","), arguments.join(",")))
    })
}
