//! What the fast form makes of a kernel, for people to read. Nothing is run.

use std::ops::Range;

use kernel_ir::ArgumentKind;
use kernel_ir::abi::ImageDescriptor;

use super::assumptions::Assumptions;
use super::compile::{COMPILER_STACK_BYTES, lower};
use super::specialise::specialise;
use crate::backend::{self, Backend, Machine};
use crate::{Argument, Error, Kernel, NdRange, stack};

/// `CL_RGBA` and `CL_UNORM_INT8`.
const IMAGE_FORMAT: (u32, u32) = (0x10b5, 0x10d2);
/// `CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST`
const SAMPLER: u32 = 0x12;
const OBJECT_BYTES: usize = 4096;

pub struct Inspection {
    /// What became of each line, in the order of the source and as a compiler prints it.
    pub remarks: Vec<String>,
    /// The text form of the optimised IR.
    pub ir: String,
    /// The machine code of all the functions.
    pub text: Vec<u8>,
    pub functions: Vec<MachineFunction>,
}

pub struct MachineFunction {
    pub name: String,
    /// Where it lies in the text.
    pub code: Range<usize>,
    /// The offset in the text at which the code of each line starts, with the file's name and the line.
    pub lines: Vec<(usize, String, u32)>,
}

/// Optimises `kernel` for this CPU and for `range`. Its buffers are taken not to overlap, its scalars as unknown,
/// and its images as RGBA bytes that are read from the nearest pixel.
pub fn inspect(kernel: &std::sync::Arc<Kernel>, range: &NdRange) -> Result<Inspection, Error> {
    let (channel_order, channel_type) = IMAGE_FORMAT;
    let image = ImageDescriptor { channel_order, channel_type, ..Default::default() };
    let arguments = kernel.info().arguments.iter().enumerate().map(|(at, argument)| match argument.kind {
        ArgumentKind::Value { .. } | ArgumentKind::Aggregate { .. } => Argument::Value(&[]),
        ArgumentKind::Pointer(kernel_ir::Space::Local) => Argument::Local(OBJECT_BYTES),
        ArgumentKind::Pointer(_) => {
            Argument::Buffer { address: (at + 1) * OBJECT_BYTES, size: OBJECT_BYTES, rights: Default::default() }
        }
        ArgumentKind::Image(..) => Argument::Image(&image),
        ArgumentKind::Sampler => Argument::Sampler(SAMPLER),
    });
    let assumptions = Assumptions::specialised(&kernel.launch(range, arguments)?, std::iter::empty());
    let work = || match attempt(kernel, &assumptions, Backend::best()) {
        Err(Error::NotWide(_)) => attempt(kernel, &assumptions, Backend::Cranelift),
        outcome => outcome,
    };
    stack::with_stack(COMPILER_STACK_BYTES, work)
}

fn attempt(kernel: &Kernel, assumptions: &Assumptions, backend: Backend) -> Result<Inspection, Error> {
    let (module, mut lowered) =
        (&kernel.linked.library.module, lower(kernel, specialise(kernel, assumptions), assumptions, backend)?);
    lowered.remarks.sort_by_key(|remark| module.debug.position(remark.loc).map(|at| (at.file, at.line, at.column)));
    let mut remarks: Vec<String> = lowered.remarks.iter().map(|remark| remark.describe(module)).collect();
    remarks.dedup();
    let functions = std::iter::once(&lowered.entry).chain(lowered.callees.iter().map(|(_, callee)| callee));
    let ir = functions.map(|function| function.to_string()).collect::<Vec<_>>().join("\n");

    let machines = backend::machine_code(&kernel.linked, backend, lowered.entry, lowered.callees)?;
    let (text, starts) = Machine::link(&machines);
    let functions = machines.iter().zip(starts).map(|((id, machine), start)| {
        let positions = machine.positions(module).into_iter();
        MachineFunction {
            name: id.map_or(&kernel.info().name, |id| &module.functions[id].name).clone(),
            code: start..start + machine.bytes.len(),
            lines: positions
                .map(|(offset, at)| (start + offset as usize, module.debug.files[at.file].name.clone(), at.line))
                .collect(),
        }
    });
    Ok(Inspection { remarks, ir, text, functions: functions.collect() })
}
