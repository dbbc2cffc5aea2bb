//! The functions that Cranelift calls in place of instructions that an older CPU lacks.

use cranelift_codegen::ir::LibCall;

pub(super) fn address(call: LibCall) -> *const () {
    macro_rules! function {
        ($method:ident($($arg:ident),*): $ty:ty) => {{
            extern "C" fn call($($arg: $ty),*) -> $ty {
                libm::Libm::<$ty>::$method($($arg),*)
            }
            call as *const ()
        }};
    }
    match call {
        LibCall::CeilF32 => function!(ceil(x): f32),
        LibCall::CeilF64 => function!(ceil(x): f64),
        LibCall::FloorF32 => function!(floor(x): f32),
        LibCall::FloorF64 => function!(floor(x): f64),
        LibCall::TruncF32 => function!(trunc(x): f32),
        LibCall::TruncF64 => function!(trunc(x): f64),
        LibCall::NearestF32 => function!(rint(x): f32),
        LibCall::NearestF64 => function!(rint(x): f64),
        LibCall::FmaF32 => function!(fma(x, y, z): f32),
        LibCall::FmaF64 => function!(fma(x, y, z): f64),
        _ => unreachable!("the translation never needs {call}"),
    }
}
