//! The host functions that compiled kernels call.

mod maths;
mod memory;
mod printf;

pub(crate) use memory::{copy, fill};

/// The address of the function that the built-in library calls `name`.
pub fn lookup(name: &str) -> Option<*const u8> {
    if name == builtins::printf::HOST_FUNCTION { Some(printf::printf as *const u8) } else { maths::lookup(name) }
}
