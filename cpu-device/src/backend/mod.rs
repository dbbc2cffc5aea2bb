//! From IR to executable memory: the back ends, and the linker and loader for what they make.

mod convention;
pub(crate) mod cranelift;
mod link;
pub(crate) mod unwind;
mod wide;

use kernel_ir::legalise::{Target, legalise};
use kernel_ir::passes::{checked, expand_atomics, hoist, prefetch, reassociate, sink, tidy};
use kernel_ir::{Func, Function};

pub(crate) use convention::kernel_fn;
pub(crate) use link::{Code, Machine};
use wide::Level;

use crate::Error;
use crate::program::Linked;
use crate::settings::{self, Isa};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Backend {
    Cranelift,
    Wide(Level),
}

impl Backend {
    /// The back end for optimised code on this machine.
    pub fn best() -> Self {
        let levels = [(Isa::Avx512, Level::Avx512), (Isa::Avx2, Level::Avx2)].into_iter();
        let mut allowed = levels.filter(|&(isa, _)| settings::get().isa.is_none_or(|most| isa <= most));
        allowed.find(|(_, level)| level.is_available()).map_or(Self::Cranelift, |(_, level)| Self::Wide(level))
    }

    pub fn target(self) -> Target {
        match self {
            Self::Cranelift => Target::BASELINE,
            Self::Wide(level) => level.target(),
        }
    }

    /// The tidy `function` as this back end takes it.
    pub fn prepare(self, mut function: Function) -> Function {
        expand_atomics(&mut function, |op, is_used| match self {
            Self::Cranelift => op.arithmetic().is_none_or(|op| !op.is_float() && !op.is_min_max()),
            _ => wide::has_atomic(op, is_used),
        });
        let mut legal = legalise(function, &self.target());
        tidy(&mut legal);
        hoist(&mut legal);
        if reassociate(&mut legal) {
            hoist(&mut legal);
        }
        sink(&mut legal);
        if self != Self::Cranelift {
            prefetch(&mut legal);
        }
        checked(&legal, "preparing for the back end");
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
    let kernel = entry.name.clone();
    Code::load(linked, &kernel, &machine_code(linked, backend, entry, callees)?)
}

/// Compiles `entry`, and then the functions that it calls, which are always Cranelift's.
pub(crate) fn machine_code(
    linked: &Linked,
    backend: Backend,
    entry: Function,
    callees: Vec<(Func, Function)>,
) -> Result<Vec<(Option<Func>, Machine)>, Error> {
    let compile = |backend: Backend, function| {
        let legal = backend.prepare(function);
        tracing::trace!("\n{legal}");
        match backend {
            Backend::Cranelift => {
                cranelift::compile(&legal, linked, &cranelift::Mode::Fast).map(|compiled| compiled.machine())
            }
            Backend::Wide(level) => {
                wide::compile(&legal, linked, level).map_err(|wide::Unsupported(reason)| Error::NotWide(reason))
            }
        }
    };
    let entry = (None, compile(backend, entry)?);
    let callees = callees.into_iter().map(|(id, function)| Ok((Some(id), compile(Backend::Cranelift, function)?)));
    std::iter::once(Ok(entry)).chain(callees).collect()
}
