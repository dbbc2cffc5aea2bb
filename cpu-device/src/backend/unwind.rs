//! The tables by which Windows on x86-64 finds a function's caller.
//!
//! Cranelift's own give wrong places for the saved registers.

use std::ops::Range;

use cranelift_codegen::isa::unwind::UnwindInst;
use regalloc2::RegClass;

/// What a prologue does, each step with the offset of its end.
pub(crate) type Prologue = [(u32, UnwindInst)];

/// A `RUNTIME_FUNCTION`: the addresses of a function's start, of its end and of its record.
pub(crate) type Function = [u32; 3];

const VERSION: u8 = 1;
const RBP: u8 = 5;
/// Where `push rbp` and `mov rbp, rsp` end. Both back ends open every function with them.
const PUSHED: u8 = 1;
const FRAME_SET: u8 = 4;

#[repr(u8)]
enum Step {
    Push = 0,
    Allocate = 1,
    SetFrame = 3,
    Save = 4,
    SaveVector = 8,
}

/// Appends a record for each function to `section`, which will lie at `address`, and gives the table of them. An empty
/// prologue gives a record that restores only the frame pointer.
pub(crate) fn append<'a>(
    section: &mut Vec<u8>,
    address: u32,
    functions: impl Iterator<Item = (Range<u32>, &'a Prologue)>,
) -> Vec<Function> {
    let add = |(code, prologue): (Range<u32>, _)| {
        let start = section.len().next_multiple_of(4);
        section.resize(start, 0);
        section.extend(record(prologue));
        [code.start, code.end, address + start as u32]
    };
    functions.map(add).collect()
}

/// Windows counts saved registers upward from a base below the frame pointer, so their room is described as if it
/// were made before the frame pointer is set.
fn record(prologue: &Prologue) -> Vec<u8> {
    let code = |end: u8, step: Step, detail: u8| [end, detail << 4 | step as u8];
    let scaled = |bytes: u32, unit: u32| ((bytes / unit) as u16).to_le_bytes();
    let (mut codes, mut saved_bytes, mut length) = (Vec::new(), 0, FRAME_SET);
    for (end, step) in prologue.iter().rev() {
        match *step {
            UnwindInst::SaveReg { clobber_offset, reg } => {
                let (step, unit) = if reg.class() == RegClass::Int { (Step::Save, 8) } else { (Step::SaveVector, 16) };
                codes.extend([code(*end as u8, step, reg.hw_enc()), scaled(clobber_offset, unit)]);
                length = length.max(*end as u8);
            }
            UnwindInst::DefineNewFrame { offset_downward_to_clobbers, .. } => saved_bytes = offset_downward_to_clobbers,
            _ => {}
        }
    }
    codes.push(code(FRAME_SET, Step::SetFrame, 0));
    if saved_bytes > 0 {
        codes.extend([code(FRAME_SET, Step::Allocate, 0), scaled(saved_bytes, 8)]);
    }
    codes.push(code(PUSHED, Step::Push, RBP));
    let header = [VERSION, length, codes.len() as u8, ((saved_bytes / 16) as u8) << 4 | RBP];
    codes.resize(codes.len().next_multiple_of(2), [0; 2]);
    [&header, codes.as_flattened()].concat()
}
