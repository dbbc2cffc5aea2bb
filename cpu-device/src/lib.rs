//! Turns kernel IR into machine code and runs it on the CPU.

pub mod host;
pub mod pool;
pub mod process;
pub mod settings;
pub mod stack;
pub mod support;
