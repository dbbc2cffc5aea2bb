//! What differs between operating systems: how a program finds OpenCL, and how Clift is registered and replaced.

#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(windows), path = "linux.rs")]
mod this;

pub use this::*;
