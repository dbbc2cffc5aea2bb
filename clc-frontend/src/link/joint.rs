//! A link in which another front end takes part. It borrows the built-in library, and trades names with OpenCL C.

use std::sync::Arc;

use builtins::Overload;
use kernel_ir::{Func, Global, Module};

use super::{Callee, Export, Linker};
use crate::{Outcome, Unit};

/// What a name stands for. Functions take a `bool` as a byte and an aggregate by its address, and return an aggregate
/// through a leading pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    Function(Func),
    Global(Global),
}

pub struct JointLink(Linker);

impl JointLink {
    /// There may be no `units` at all.
    pub fn new(units: &[Arc<Unit>]) -> Self {
        Self(Linker::new(units, false))
    }

    /// The module so far. Functions of OpenCL C have only their signatures until [`Self::finish`].
    pub fn module(&mut self) -> &mut Module {
        &mut self.0.module
    }

    /// The function that computes a built-in, or `None` for one that is emitted in place.
    pub fn builtin(&mut self, overload: &Overload) -> Result<Option<Func>, String> {
        Ok(if let Callee::Function(func) = self.0.library_callee(overload)? { Some(func) } else { None })
    }

    /// What OpenCL C exports as `name`.
    pub fn import(&mut self, name: &str) -> Option<Definition> {
        let &(unit, export) = self.0.exports.get(name)?;
        let (pos, _) = self.0.definition(unit, export);
        match export {
            Export::Global(id) => Some(Definition::Global(self.0.global(unit, id, pos))),
            Export::Function(id) => match self.0.function(unit, id, pos) {
                Callee::Function(func) => Some(Definition::Function(func)),
                Callee::Inline(_) | Callee::Missing => None,
            },
        }
    }

    /// Whether OpenCL C has a definition of `name` that allows no other.
    pub fn owns(&self, name: &str) -> bool {
        self.0.exports.get(name).is_some_and(|&(unit, export)| !self.0.definition(unit, export).1)
    }

    /// Lets OpenCL C use `name`.
    pub fn export(&mut self, name: String, definition: Definition) {
        self.0.offered.insert(name, definition);
    }

    /// Notes a call, for the search for recursion.
    pub fn record_call(&mut self, caller: Func, callee: Func) {
        self.0.record_call(caller, callee, None);
    }

    /// Lowers the kernels of OpenCL C, and all that has been asked for.
    pub fn finish(self) -> Outcome<Module> {
        self.0.finish()
    }
}

impl Linker {
    pub(super) fn unplaced_error(&mut self, text: &str) {
        self.errors += 1;
        self.log += &format!("error: {text}\n");
    }
}
