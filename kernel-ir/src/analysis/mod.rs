//! Facts about a function that passes and back ends share.

mod flow;
mod loops;
mod objects;

pub use flow::Flow;
pub use loops::{Loop, Loops};
pub use objects::{Object, Objects, Place};
