//! Facts about a function that passes and back ends share.

mod flow;

pub use flow::Flow;
