//! From IR to executable memory: the back ends, and the linker and loader for what they make.

pub(crate) mod cranelift;
mod link;

use kernel_ir::legalise::{Target, legalise};
use kernel_ir::passes::{hoist, tidy};
use kernel_ir::{Func, Function};

pub(crate) use link::{Code, Machine};

use crate::Error;
use crate::program::Linked;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Backend {
    Cranelift,
}

impl Backend {
    /// The back end for optimised code on this machine.
    pub fn best() -> Self {
        Self::Cranelift
    }

    pub fn target(self) -> Target {
        match self {
            Self::Cranelift => Target::BASELINE,
        }
    }

    /// The tidy `function` as this back end takes it.
    pub fn prepare(self, function: Function) -> Function {
        let mut legal = legalise(function, &self.target());
        tidy(&mut legal);
        hoist(&mut legal);
        legal
    }
}

/// Compiles and loads `entry` with the functions that it calls.
pub(crate) fn generate(
    linked: &Linked,
    backend: Backend,
    entry: Function,
    callees: Vec<(Func, Function)>,
) -> Result<Code, Error> {
    let compile = |function| {
        let legal = backend.prepare(function);
        tracing::trace!("\n{legal}");
        cranelift::compile(&legal, linked).map(|compiled| compiled.machine())
    };
    let callees = callees.into_iter().map(|(id, function)| Ok((Some(id), compile(function)?)));
    let functions: Vec<_> =
        std::iter::once(compile(entry).map(|entry| (None, entry))).chain(callees).collect::<Result<_, _>>()?;
    Code::load(&functions)
}
