//! What happens around every call: logging, catching panics, and reporting errors in C's manner.

use std::ffi::c_void;
use std::fmt::{Debug, Write};
use std::sync::Once;

use opencl_sys::{CL_SUCCESS, cl_int};
use tracing::Level;

use super::params::Call;
use super::{Kind, Ref};
use crate::error::{ClError, ClResult, catch};

/// Defines the exported functions, their symbol versions and the dispatch table from one list.
///
/// An entry is `shape name(C parameters) = function in api;`. Parameters joined by `|` reach the function as one value.
/// The shape says how the call returns, and adds the parameters that all calls of that shape end with.
macro_rules! entry_points {
    ($($version:literal { $($shape:ident $name:ident($($params:tt)*) = $function:expr;)* })*) => {
        $($(
            entry_points!(@$shape $name ($($params)*) $function);
            // With a third `@` the directive is also valid in the other objects that link-time optimisation copies it to.
            #[cfg(target_os = "linux")]
            std::arch::global_asm!(concat!(".symver ", stringify!($name), ", ", stringify!($name), "@@@", $version));
        )*)*

        pub static DISPATCH: cl_icd_dispatch = {
            let mut table = UNLISTED;
            $($(table.$name = Some($name);)*)*
            table
        };
    };
    (@status $name:ident ($($params:tt)*) $function:expr) => {
        entry_points!(@export $name ($($params)*) () cl_int, shim::status, $function);
    };
    (@info $name:ident ($($params:tt)*) $function:expr) => {
        entry_points!(@status $name ($($params)*, capacity: usize | value: *mut c_void | size_ret: *mut usize) $function);
    };
    (@enqueue $name:ident ($($params:tt)*) $function:expr) => {
        entry_points!(@status $name ($($params)*, waits: cl_uint | wait_list: *const cl_event | event: *mut cl_event) $function);
    };
    (@create $name:ident ($($params:tt)*) $function:expr) => {
        entry_points!(@export $name ($($params)*) (code: *mut cl_int) *mut c_void, shim::created, $function);
    };
    (@map $name:ident ($($params:tt)*) $function:expr) => {
        entry_points!(@create $name ($($params)*, waits: cl_uint | wait_list: *const cl_event | event: *mut cl_event) $function);
    };
    (@pointer $name:ident ($($params:tt)*) $function:expr) => {
        entry_points!(@export $name ($($params)*) () *mut c_void, shim::pointer, $function);
    };
    (@void $name:ident ($($params:tt)*) $function:expr) => {
        entry_points!(@export $name ($($params)*) () (), shim::void, $function);
    };
    (@export $name:ident ($($($param:ident: $Param:ty)|+),*) ($($code:ident: $Code:ty)?) $Return:ty, $finish:path, $function:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($($param: $Param,)+)* $($code: $Code)?) -> $Return {
            if shim::is_logging() {
                shim::log_call(stringify!($name), &[$($((stringify!($param), &$param)),+),*]);
            }
            // SAFETY: the host passes what the specification requires, and no converted value outlives that promise.
            #[allow(unused_parens, unused_variables, unused_unsafe, clippy::redundant_closure_call)]
            unsafe {
                let result = shim::guard(stringify!($name), |call| $function($(FromRaw::from_raw(($($param),+), call)?),*));
                $finish(result $(, $code)?)
            }
        }
    };
}
pub(super) use entry_points;

#[inline]
pub fn is_logging() -> bool {
    static STARTED: Once = Once::new();
    STARTED.call_once(start);
    tracing::level_enabled!(Level::DEBUG)
}

/// This library has its own copies of `std` and `tracing`, so neither setting touches a host written in Rust.
fn start() {
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    if let Some(level) = &cpu_device::settings::get().log {
        // `tracing` would take `1` to mean errors only.
        let level = level.parse().ok().filter(|_| level != "1").unwrap_or(Level::DEBUG);
        let log = tracing_subscriber::fmt().with_max_level(level).with_target(false).with_writer(std::io::stderr);
        let _ = log.log_internal_errors(false).try_init();
    }
}

#[cold]
pub fn log_call(name: &str, arguments: &[(&str, &dyn Debug)]) {
    let mut list = String::new();
    for (name, value) in arguments {
        let _ = write!(list, "{}{name}={value:?}", if list.is_empty() { "" } else { ", " });
    }
    tracing::debug!("{name}({list})");
}

#[inline]
pub fn guard<T>(name: &str, body: impl FnOnce(&mut Call) -> ClResult<T>) -> ClResult<T> {
    let mut call = Call::default();
    catch(|| body(&mut call)).inspect_err(|error| report(name, &call, error))
}

#[cold]
fn report(name: &str, call: &Call, error: &ClError) {
    crate::runtime::mistakes::failed(name, error);
    match call.context {
        // SAFETY: the host holds the object that the context came from, and a call that fails releases nothing.
        Some(context) => unsafe { context.as_ref() }.report(name, error),
        None => tracing::error!("{name}: {error}"),
    }
}

pub fn status(result: ClResult) -> cl_int {
    result.map_or_else(|error| error.code(), |()| CL_SUCCESS)
}

/// What a call that returns a pointer can give the host.
pub trait Returned {
    /// The pointer, and the code that goes with it.
    fn into_raw(self) -> (*mut c_void, cl_int);
}

impl Returned for usize {
    fn into_raw(self) -> (*mut c_void, cl_int) {
        (self as *mut c_void, CL_SUCCESS)
    }
}

impl<K: Kind> Returned for Ref<K> {
    fn into_raw(self) -> (*mut c_void, cl_int) {
        (self.retain(), CL_SUCCESS)
    }
}

/// A failed link returns both an error and the program that holds its log.
impl<K: Kind> Returned for (Ref<K>, ClResult) {
    fn into_raw(self) -> (*mut c_void, cl_int) {
        (self.0.retain(), status(self.1))
    }
}

/// # Safety
/// `code` is null or may be written.
pub unsafe fn created(result: ClResult<impl Returned>, code: *mut cl_int) -> *mut c_void {
    let (pointer, status) = result.map_or_else(|error| (std::ptr::null_mut(), error.code()), Returned::into_raw);
    if !code.is_null() {
        // SAFETY: the caller's promise.
        unsafe { code.write_unaligned(status) };
    }
    pointer
}

pub fn pointer(result: ClResult<usize>) -> *mut c_void {
    result.unwrap_or(0) as *mut c_void
}

pub fn void(_: ClResult) {}
