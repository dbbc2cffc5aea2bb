//! The harness of the black-box tests: it finds the library, and wraps enough of the C API to build and run kernels.
//!
//! ```no_run
//! let context = conformance::Context::new();
//! let kernel = context.kernel("kernel void scale(global int *p, int k) { p[get_global_id(0)] *= k; }", "");
//! let numbers = context.buffer(&[1, 2, 3]);
//! context.run(&kernel, &[&numbers, &10], &[3], None);
//! assert_eq!(numbers.read(), [10, 20, 30]);
//! ```
//!
//! Each wrapper has a `raw` handle, for tests that call `cl-sys` themselves. A call that a test does not expect to fail
//! panics if it does.

mod context;
pub mod generator;
pub mod host;
mod memory;
mod program;
pub mod spirv;

use std::ffi::c_void;

use cl_sys::{CL_SUCCESS, cl_int};
pub use context::{Context, Range};
pub use memory::{Argument, Buffer, Image, Local, Plain, Sampler};
pub use program::{BuildError, Kernel, Program};

#[track_caller]
pub fn check(code: cl_int) {
    assert_eq!(code, CL_SUCCESS, "an OpenCL call failed; CLIFT_LOG=error says why");
}

/// Runs a call that takes a place for its error code last.
pub fn try_create<T>(call: impl FnOnce(*mut cl_int) -> T) -> Result<T, cl_int> {
    let mut code = cl_int::MIN;
    let created = call(&mut code);
    if code == CL_SUCCESS { Ok(created) } else { Err(code) }
}

#[track_caller]
pub fn create<T>(call: impl FnOnce(*mut cl_int) -> T) -> T {
    try_create(call).expect("an OpenCL call failed; CLIFT_LOG=error says why")
}

/// Runs a `clGet*Info` call, given its last three arguments, for the size and then for the value.
#[track_caller]
pub fn query<T: Plain>(call: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> Vec<T> {
    let mut size = 0;
    check(call(0, std::ptr::null_mut(), &mut size));
    assert!(size.is_multiple_of(size_of::<T>()), "the answer has {size} bytes");
    let mut values = memory::zeroed::<T>(size / size_of::<T>());
    check(call(size, values.as_mut_ptr().cast(), std::ptr::null_mut()));
    values
}

#[track_caller]
pub fn query_text(call: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> String {
    let mut bytes = query::<u8>(call);
    assert_eq!(bytes.pop(), Some(0), "the text has no terminator");
    String::from_utf8_lossy(&bytes).into_owned()
}
