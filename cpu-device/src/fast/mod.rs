//! The fast form: variants of a kernel, each compiled for the launches that repay it.

mod assumptions;
mod compile;
pub mod inspect;
mod specialise;
mod trial;
mod variants;

pub(crate) use variants::{Variant, Variants};
