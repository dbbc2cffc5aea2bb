//! The macros, type names and enumeration constants that every OpenCL C program starts with.
//!
//! They are found by name, on demand, so a build pays only for those it uses. Macros that depend on the device or on
//! build options (`__OPENCL_VERSION__`, extensions, features) belong to the front end.

use crate::types::Scalar;

/// A predefined macro.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Macro {
    /// `None` for an object-like macro.
    pub parameters: Option<&'static [&'static str]>,
    pub replacement: &'static str,
}

/// What a predefined type name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typedef {
    Scalar(Scalar),
    Atomic(Scalar),
}

/// Declares a search by name and the list of names from one set of rows.
macro_rules! by_name {
    ($(#[$doc:meta])* $visibility:vis fn $find:ident -> $ty:ty, $names:ident; $($name:literal => $value:expr,)*) => {
        $(#[$doc])*
        $visibility fn $find(name: &str) -> Option<$ty> {
            match name {
                $($name => Some($value),)*
                _ => None,
            }
        }

        const $names: &str = concat!($($name, " "),*);
    };
}

/// Every name that this module knows, for "did you mean".
pub fn names() -> impl Iterator<Item = &'static str> {
    [MACROS, FUNCTION_MACROS, TYPES, CONSTANTS].into_iter().flat_map(str::split_ascii_whitespace)
}

/// The predefined macro called `name`.
pub fn macro_named(name: &str) -> Option<Macro> {
    let object = object_macro(name).map(|replacement| Macro { parameters: None, replacement });
    object.or_else(|| function_macro(name))
}

const KERNEL_EXEC: Macro = Macro {
    parameters: Some(&["X", "typen"]),
    replacement: "__kernel __attribute__((work_group_size_hint(X, 1, 1))) __attribute__((vec_type_hint(typen)))",
};

by_name! {
    fn function_macro -> Macro, FUNCTION_MACROS;
    "ATOMIC_VAR_INIT" => Macro { parameters: Some(&["value"]), replacement: "(value)" },
    "kernel_exec" => KERNEL_EXEC,
    "__kernel_exec" => KERNEL_EXEC,
}

by_name! {
    /// The predefined type called `name`, other than those that are keywords.
    pub fn type_named -> Typedef, TYPES;
    "size_t" => Typedef::Scalar(Scalar::ULong),
    "ptrdiff_t" => Typedef::Scalar(Scalar::Long),
    "intptr_t" => Typedef::Scalar(Scalar::Long),
    "uintptr_t" => Typedef::Scalar(Scalar::ULong),
    "cl_mem_fence_flags" => Typedef::Scalar(Scalar::UInt),
    "memory_order" => Typedef::Scalar(Scalar::UInt),
    "memory_scope" => Typedef::Scalar(Scalar::UInt),
    "atomic_int" => Typedef::Atomic(Scalar::Int),
    "atomic_uint" => Typedef::Atomic(Scalar::UInt),
    "atomic_long" => Typedef::Atomic(Scalar::Long),
    "atomic_ulong" => Typedef::Atomic(Scalar::ULong),
    "atomic_float" => Typedef::Atomic(Scalar::Float),
    "atomic_double" => Typedef::Atomic(Scalar::Double),
    "atomic_flag" => Typedef::Atomic(Scalar::Int),
    "atomic_intptr_t" => Typedef::Atomic(Scalar::Long),
    "atomic_uintptr_t" => Typedef::Atomic(Scalar::ULong),
    "atomic_size_t" => Typedef::Atomic(Scalar::ULong),
    "atomic_ptrdiff_t" => Typedef::Atomic(Scalar::Long),
}

by_name! {
    /// The value of the predefined enumeration constant called `name`. Its type is `int`.
    pub fn constant_named -> i32, CONSTANTS;
    "memory_order_relaxed" => 0,
    "memory_order_acquire" => 2,
    "memory_order_release" => 3,
    "memory_order_acq_rel" => 4,
    "memory_order_seq_cst" => 5,
    "memory_scope_work_item" => 0,
    "memory_scope_work_group" => 1,
    "memory_scope_device" => 2,
    "memory_scope_all_svm_devices" => 3,
    "memory_scope_all_devices" => 3,
    "memory_scope_sub_group" => 4,
}

by_name! {
    fn object_macro -> &'static str, MACROS;
    "NULL" => "((void *)0)",
    "ATOMIC_FLAG_INIT" => "0",
    "CL_VERSION_1_0" => "100",
    "CL_VERSION_1_1" => "110",
    "CL_VERSION_1_2" => "120",
    "CL_VERSION_2_0" => "200",
    "CL_VERSION_3_0" => "300",
    "CL_VERSION_3_1" => "310",
    "CHAR_BIT" => "8",
    "SCHAR_MAX" => "127",
    "SCHAR_MIN" => "(-127 - 1)",
    "CHAR_MAX" => "127",
    "CHAR_MIN" => "(-127 - 1)",
    "UCHAR_MAX" => "255",
    "SHRT_MAX" => "32767",
    "SHRT_MIN" => "(-32767 - 1)",
    "USHRT_MAX" => "65535",
    "INT_MAX" => "2147483647",
    "INT_MIN" => "(-2147483647 - 1)",
    "UINT_MAX" => "0xffffffff",
    "LONG_MAX" => "0x7fffffffffffffffL",
    "LONG_MIN" => "(-0x7fffffffffffffffL - 1)",
    "ULONG_MAX" => "0xffffffffffffffffUL",
    "MAXFLOAT" => "0x1.fffffep127f",
    "HUGE_VALF" => "(__builtin_huge_valf())",
    "HUGE_VAL" => "(__builtin_huge_val())",
    "INFINITY" => "(__builtin_inff())",
    "NAN" => "(__builtin_nanf(\"\"))",
    "FP_ILOGB0" => "(-2147483647 - 1)",
    "FP_ILOGBNAN" => "2147483647",
    "FLT_RADIX" => "2",
    "FLT_DIG" => "6",
    "FLT_MANT_DIG" => "24",
    "FLT_MAX_10_EXP" => "38",
    "FLT_MAX_EXP" => "128",
    "FLT_MIN_10_EXP" => "(-37)",
    "FLT_MIN_EXP" => "(-125)",
    "FLT_MAX" => "0x1.fffffep127f",
    "FLT_MIN" => "0x1.0p-126f",
    "FLT_EPSILON" => "0x1.0p-23f",
    "DBL_RADIX" => "2",
    "DBL_DIG" => "15",
    "DBL_MANT_DIG" => "53",
    "DBL_MAX_10_EXP" => "308",
    "DBL_MAX_EXP" => "1024",
    "DBL_MIN_10_EXP" => "(-307)",
    "DBL_MIN_EXP" => "(-1021)",
    "DBL_MAX" => "0x1.fffffffffffffp1023",
    "DBL_MIN" => "0x1.0p-1022",
    "DBL_EPSILON" => "0x1.0p-52",
    "HALF_RADIX" => "2",
    "HALF_DIG" => "3",
    "HALF_MANT_DIG" => "11",
    "HALF_MAX_10_EXP" => "4",
    "HALF_MAX_EXP" => "16",
    "HALF_MIN_10_EXP" => "(-4)",
    "HALF_MIN_EXP" => "(-13)",
    "HALF_MAX" => "0x1.ffcp15h",
    "HALF_MIN" => "0x1.0p-14h",
    "HALF_EPSILON" => "0x1.0p-10h",
    "M_E" => "2.718281828459045",
    "M_LOG2E" => "1.4426950408889634",
    "M_LOG10E" => "0.4342944819032518",
    "M_LN2" => "0.6931471805599453",
    "M_LN10" => "2.302585092994046",
    "M_PI" => "3.141592653589793",
    "M_PI_2" => "1.5707963267948966",
    "M_PI_4" => "0.7853981633974483",
    "M_1_PI" => "0.3183098861837907",
    "M_2_PI" => "0.6366197723675814",
    "M_2_SQRTPI" => "1.1283791670955126",
    "M_SQRT2" => "1.4142135623730951",
    "M_SQRT1_2" => "0.7071067811865476",
    "M_E_F" => "2.718281828459045f",
    "M_LOG2E_F" => "1.4426950408889634f",
    "M_LOG10E_F" => "0.4342944819032518f",
    "M_LN2_F" => "0.6931471805599453f",
    "M_LN10_F" => "2.302585092994046f",
    "M_PI_F" => "3.141592653589793f",
    "M_PI_2_F" => "1.5707963267948966f",
    "M_PI_4_F" => "0.7853981633974483f",
    "M_1_PI_F" => "0.3183098861837907f",
    "M_2_PI_F" => "0.6366197723675814f",
    "M_2_SQRTPI_F" => "1.1283791670955126f",
    "M_SQRT2_F" => "1.4142135623730951f",
    "M_SQRT1_2_F" => "0.7071067811865476f",
    "M_E_H" => "2.718281828459045h",
    "M_LOG2E_H" => "1.4426950408889634h",
    "M_LOG10E_H" => "0.4342944819032518h",
    "M_LN2_H" => "0.6931471805599453h",
    "M_LN10_H" => "2.302585092994046h",
    "M_PI_H" => "3.141592653589793h",
    "M_PI_2_H" => "1.5707963267948966h",
    "M_PI_4_H" => "0.7853981633974483h",
    "M_1_PI_H" => "0.3183098861837907h",
    "M_2_PI_H" => "0.6366197723675814h",
    "M_2_SQRTPI_H" => "1.1283791670955126h",
    "M_SQRT2_H" => "1.4142135623730951h",
    "M_SQRT1_2_H" => "0.7071067811865476h",
    "CLK_LOCAL_MEM_FENCE" => "1",
    "CLK_GLOBAL_MEM_FENCE" => "2",
    "CLK_IMAGE_MEM_FENCE" => "4",
    "CLK_NORMALIZED_COORDS_FALSE" => "0",
    "CLK_NORMALIZED_COORDS_TRUE" => "1",
    "CLK_ADDRESS_NONE" => "0",
    "CLK_ADDRESS_CLAMP_TO_EDGE" => "2",
    "CLK_ADDRESS_CLAMP" => "4",
    "CLK_ADDRESS_REPEAT" => "6",
    "CLK_ADDRESS_MIRRORED_REPEAT" => "8",
    "CLK_FILTER_NEAREST" => "0x10",
    "CLK_FILTER_LINEAR" => "0x20",
    "CLK_R" => "0x10B0",
    "CLK_A" => "0x10B1",
    "CLK_RG" => "0x10B2",
    "CLK_RA" => "0x10B3",
    "CLK_RGB" => "0x10B4",
    "CLK_RGBA" => "0x10B5",
    "CLK_BGRA" => "0x10B6",
    "CLK_ARGB" => "0x10B7",
    "CLK_INTENSITY" => "0x10B8",
    "CLK_LUMINANCE" => "0x10B9",
    "CLK_Rx" => "0x10BA",
    "CLK_RGx" => "0x10BB",
    "CLK_RGBx" => "0x10BC",
    "CLK_DEPTH" => "0x10BD",
    "CLK_DEPTH_STENCIL" => "0x10BE",
    "CLK_sRGB" => "0x10BF",
    "CLK_sRGBx" => "0x10C0",
    "CLK_sRGBA" => "0x10C1",
    "CLK_sBGRA" => "0x10C2",
    "CLK_ABGR" => "0x10C3",
    "CLK_SNORM_INT8" => "0x10D0",
    "CLK_SNORM_INT16" => "0x10D1",
    "CLK_UNORM_INT8" => "0x10D2",
    "CLK_UNORM_INT16" => "0x10D3",
    "CLK_UNORM_SHORT_565" => "0x10D4",
    "CLK_UNORM_SHORT_555" => "0x10D5",
    "CLK_UNORM_INT_101010" => "0x10D6",
    "CLK_SIGNED_INT8" => "0x10D7",
    "CLK_SIGNED_INT16" => "0x10D8",
    "CLK_SIGNED_INT32" => "0x10D9",
    "CLK_UNSIGNED_INT8" => "0x10DA",
    "CLK_UNSIGNED_INT16" => "0x10DB",
    "CLK_UNSIGNED_INT32" => "0x10DC",
    "CLK_HALF_FLOAT" => "0x10DD",
    "CLK_FLOAT" => "0x10DE",
    "CLK_UNORM_INT24" => "0x10DF",
    "CLK_UNORM_INT_101010_2" => "0x10E0",
}
