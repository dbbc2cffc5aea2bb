//! The back end for every CPU and every form: legalised IR with 128-bit vectors, through Cranelift.

mod debugging;
mod libcalls;
mod translate;
mod vectors;

use std::sync::LazyLock;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{self, ExternalName};
use cranelift_codegen::isa::unwind::{UnwindInfo, UnwindInfoKind};
use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CompiledCode, Context, FinalizedRelocTarget};
use kernel_ir::debug::Variable;
use kernel_ir::{EntityRef, Func, Function, Loc, Type};

use super::Machine;
use super::unwind::Prologue;
use crate::Error;
use crate::debug::{Place, Returned};
use crate::program::Linked;

/// The most that Cranelift aligns a stack slot. A slot that needs more is made longer, and its address rounded up.
const STACK_ALIGN: u32 = 16;

/// What a function is compiled for.
pub(crate) enum Mode {
    /// It asks no query and has no barrier.
    Fast,
    /// `result` is its type before legalisation.
    Debug { returned: Option<Returned>, result: Type },
    /// It takes a work-item as its second parameter, and calls debug code.
    DebugEntry,
}

/// This machine, as Cranelift sees it.
fn describe_machine(pins_register: bool) -> OwnedTargetIsa {
    let mut flags = settings::builder();
    // The IR arrives optimised, and Cranelift's own optimiser would add to the time and nothing else.
    flags
        .set("opt_level", "none")
        .and(flags.set("probestack_strategy", "inline"))
        .expect("Cranelift has these settings");
    let switches = [
        ("enable_verifier", cfg!(debug_assertions)),
        ("preserve_frame_pointers", true),
        ("enable_probestack", cfg!(windows)),
        ("enable_pinned_reg", pins_register),
    ];
    for (name, is_on) in switches {
        flags.set(name, &is_on.to_string()).expect("Cranelift has this setting");
    }
    let machine = cranelift_native::builder().expect("Clift is built only for machines that Cranelift knows");
    machine.finish(settings::Flags::new(flags)).expect("the settings suit every machine")
}

pub(crate) fn debug_isa() -> &'static dyn TargetIsa {
    static ISA: LazyLock<OwnedTargetIsa> = LazyLock::new(|| describe_machine(true));
    ISA.as_ref()
}

fn fast_isa() -> &'static dyn TargetIsa {
    static ISA: LazyLock<OwnedTargetIsa> = LazyLock::new(|| describe_machine(false));
    ISA.as_ref()
}

pub(crate) struct Compiled {
    pub code: CompiledCode,
    variables: Vec<debugging::Home>,
    function: ir::Function,
}

/// Compiles a legalised function. Its locations become Cranelift's source locations.
pub(crate) fn compile(function: &Function, linked: &Linked, mode: &Mode) -> Result<Compiled, Error> {
    let isa = if matches!(mode, Mode::Fast) { fast_isa() } else { debug_isa() };
    let (translated, variables) = translate::translate(function, linked, isa, mode);
    let mut context = Context::for_function(translated);
    let failure = |reason| Error::CodeGeneration { function: function.name.clone(), reason };
    context.compile(isa, &mut ControlPlane::default()).map_err(|error| failure(format!("{:?}", error.inner)))?;
    let code = context.take_compiled_code().expect("it has just been compiled");
    Ok(Compiled { code, variables, function: context.func })
}

impl Compiled {
    /// How to unwind debug code.
    pub fn unwind(&self) -> Option<UnwindInfo> {
        self.code.create_unwind_info_of_kind(debug_isa(), UnwindInfoKind::SystemV).ok()?
    }

    pub fn prologue(&self) -> &Prologue {
        &self.code.buffer.unwind_info
    }

    /// Where the variables of debug code are.
    pub fn variables(&self) -> Vec<(Variable, Place)> {
        let Some(layout) = self.code.buffer.frame_layout() else { return Vec::new() };
        let offset = |slot| layout.stackslots[slot].offset.wrapping_sub(layout.frame_to_fp_offset) as i32;
        self.variables.iter().map(|home| (home.variable.clone(), (home.place)(offset(home.slot)))).collect()
    }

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
        let lines =
            self.code.buffer.get_srclocs_sorted().iter().map(|range| (range.start, Loc(range.loc.bits()))).collect();
        Machine { bytes, calls, lines, frame_bytes: frame + overhead }
    }
}
