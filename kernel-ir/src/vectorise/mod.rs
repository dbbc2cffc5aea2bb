//! Vectorises across work-items: one call of the result runs a *gang* of neighbours along one axis.
//!
//! A value that varies becomes a vector with each work-item's lanes side by side. Uniform values and branches stay
//! scalar, linear values keep only their first lane, and divergent branches become masks.

mod combine;
mod divergence;
mod emit;
mod guards;
mod lanes;
mod lead_loops;
mod memory;
mod narrow;
mod patterns;
mod shapes;
mod sub_groups;
mod tables;

pub use combine::combine_accesses;
pub use divergence::{Divergence, Lanes};
pub use emit::vectorise;
pub use lead_loops::add_lead_loops;
pub use narrow::narrow;
pub use shapes::{Gang, Shape, Shapes};

use crate::{Loc, Module};

/// What became of a line of source, for a user who asks why a kernel is slow.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    pub loc: Loc,
    pub text: String,
}

impl Remark {
    /// The remark as a compiler prints one.
    pub fn describe(&self, module: &Module) -> String {
        match module.debug.position(self.loc) {
            Some(at) => {
                format!("{}:{}:{}: remark: {}", module.debug.files[at.file].name, at.line, at.column, self.text)
            }
            None => format!("remark: {}", self.text),
        }
    }
}
