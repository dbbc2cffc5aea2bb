//! The back end for every CPU and every form: legalised IR with 128-bit vectors, through Cranelift.

mod libcalls;
mod translate;
mod vectors;

use std::sync::LazyLock;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{self, ExternalName};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CompiledCode, Context, FinalizedRelocTarget};
use kernel_ir::{EntityRef, Func, Function, SecondaryMap, Slot};

use super::Machine;
use crate::Error;
use crate::program::Linked;

/// The most that Cranelift aligns a stack slot. A slot that needs more is made longer, and its address rounded up.
pub(crate) const STACK_ALIGN: u32 = 16;

/// This machine, as Cranelift sees it.
pub(crate) fn isa() -> &'static OwnedTargetIsa {
    static ISA: LazyLock<OwnedTargetIsa> = LazyLock::new(|| {
        let mut flags = settings::builder();
        // The IR arrives optimised, and Cranelift's own optimiser would add a third to the time and nothing else.
        let choices = [
            ("opt_level", "none"),
            ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
            ("preserve_frame_pointers", "true"),
            ("enable_probestack", if cfg!(windows) { "true" } else { "false" }),
            ("probestack_strategy", "inline"),
        ];
        for (name, value) in choices {
            flags.set(name, value).expect("Cranelift has this setting");
        }
        let machine = cranelift_native::builder().expect("Clift is built only for machines that Cranelift knows");
        machine.finish(settings::Flags::new(flags)).expect("the settings suit every machine")
    });
    &ISA
}

pub(crate) struct Compiled {
    pub code: CompiledCode,
    /// The stack slot of each slot that is used.
    pub slots: SecondaryMap<Slot, Option<ir::StackSlot>>,
    function: ir::Function,
}

/// Compiles a legalised function that asks no query. Its locations become Cranelift's source locations.
pub(crate) fn compile(function: &Function, linked: &Linked) -> Result<Compiled, Error> {
    let (translated, slots) = translate::translate(function, linked, isa().as_ref());
    let mut context = Context::for_function(translated);
    let failure = |reason| Error::CodeGeneration { function: function.name.clone(), reason };
    context
        .compile(isa().as_ref(), &mut ControlPlane::default())
        .map_err(|error| failure(format!("{:?}", error.inner)))?;
    let code = context.take_compiled_code().expect("it has just been compiled");
    Ok(Compiled { code, slots, function: context.func })
}

impl Compiled {
    pub fn machine(&self) -> Machine {
        let (mut bytes, mut calls) = (self.code.code_buffer().to_vec(), Vec::new());
        for relocation in self.code.buffer.relocs() {
            let at = relocation.offset as usize;
            match relocation.target {
                FinalizedRelocTarget::ExternalName(ExternalName::User(name)) => {
                    calls.push((at, Func::new(self.function.params.user_named_funcs()[name].index as usize)));
                }
                FinalizedRelocTarget::ExternalName(ExternalName::LibCall(call)) => {
                    bytes[at..at + 8].copy_from_slice(&(libcalls::address(call) as u64).to_le_bytes());
                }
                _ => unreachable!("the translation refers to nothing else"),
            }
        }
        let frame = self.code.buffer.frame_layout().map_or(0, |layout| layout.frame_to_fp_offset as usize);
        // The saved registers, the return address and any arguments on the stack.
        let overhead = 256 + 16 * self.function.signature.params.len();
        Machine { bytes, calls, frame_bytes: frame + overhead }
    }
}
