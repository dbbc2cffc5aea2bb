//! How fast code is called, and how all compiled code calls the host.
//!
//! On x86-64 that is by the System V rules on Windows too, so that the wide back end knows only one set.

use cranelift_codegen::isa::CallConv;

pub(crate) const KERNEL_CONVENTION: CallConv = CallConv::SystemV;

/// Declares a function, or the type of one, with [`KERNEL_CONVENTION`].
macro_rules! kernel_fn {
    (@$abi:literal $(#[$meta:meta])* $vis:vis type $name:ident = unsafe fn $($rest:tt)*) => {
        $(#[$meta])* $vis type $name = unsafe extern $abi fn $($rest)*
    };
    (@$abi:literal $(#[$meta:meta])* $vis:vis unsafe fn $($rest:tt)*) => {
        $(#[$meta])* $vis unsafe extern $abi fn $($rest)*
    };
    (@$abi:literal $(#[$meta:meta])* $vis:vis fn $($rest:tt)*) => {
        $(#[$meta])* $vis extern $abi fn $($rest)*
    };
    ($($item:tt)*) => {
        #[cfg(target_arch = "x86_64")]
        kernel_fn!(@"sysv64" $($item)*);
        #[cfg(not(target_arch = "x86_64"))]
        kernel_fn!(@"C" $($item)*);
    };
}
pub(crate) use kernel_fn;
