//! The functions that Cranelift calls in place of instructions that an older CPU lacks.

#[cfg(target_arch = "x86_64")]
use std::{arch::x86_64::__m128i as Vector, mem::transmute};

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
        #[cfg(target_arch = "x86_64")]
        LibCall::X86Pshufb => shuffle_bytes as *const (),
        _ => unreachable!("the translation never needs {call}"),
    }
}

/// SSSE3's `pshufb`, which the default CPU of a qemu machine lacks.
#[cfg(target_arch = "x86_64")]
#[allow(improper_ctypes_definitions, reason = "every x86-64 CPU has the registers for these vectors")]
extern "C" fn shuffle_bytes(bytes: Vector, pattern: Vector) -> Vector {
    // SAFETY: any 16 bytes are a vector, and the other way round.
    let [bytes, pattern] = unsafe { transmute::<[Vector; 2], [[u8; 16]; 2]>([bytes, pattern]) };
    let picked = pattern.map(|at| if at < 0x80 { bytes[usize::from(at % 16)] } else { 0 });
    // SAFETY: as above.
    unsafe { transmute::<[u8; 16], Vector>(picked) }
}
