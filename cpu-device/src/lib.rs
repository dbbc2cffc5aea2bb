//! Turns kernel IR into machine code and runs it on the CPU.
//!
//! A [`Program`] compiles nothing until a kernel is launched. The launch then picks, or compiles, the variant of the
//! kernel that its size repays (`fast`), cuts the range into tiles (`launch`), and shares them with the `pool`.

mod backend;
pub mod check;
mod debug;
mod error;
mod fast;
mod globals;
pub mod host;
mod launch;
pub mod pool;
pub mod process;
mod program;
pub mod settings;
pub mod stack;
pub mod support;

pub use error::Error;
pub use fast::inspect;
pub use launch::{Allocation, Argument, Launch, NdRange, Rights};
pub use program::{Form, Kernel, Program};
