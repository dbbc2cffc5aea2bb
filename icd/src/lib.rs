//! Clift's OpenCL API, as an installable client driver and as a drop-in `libOpenCL`.
//!
//! A call passes through three layers. [`abi`] exports it, turns its raw arguments into safe values and catches panics;
//! [`api`] checks them against the specification; [`runtime`] holds the objects and runs the commands.
//! The tests are in `conformance/`, and reach this crate as any other program does.

mod abi;
mod api;
mod error;
mod runtime;
