//! Joins functions' machine code into one piece, and makes it executable.

use kernel_ir::abi::ItemContext;
use kernel_ir::debug::Position;
use kernel_ir::{Func, Loc, Module};
use rustc_hash::FxHashMap;

use super::kernel_fn;
use crate::debug::{Image, profile};
use crate::process::Executable;
use crate::program::Linked;
use crate::{Error, settings};

const FUNCTION_ALIGN: usize = 64;

/// One function's machine code.
pub(crate) struct Machine {
    pub bytes: Vec<u8>,
    /// The offset of each call's displacement, and the function that it is to reach.
    pub calls: Vec<(usize, Func)>,
    /// The offset at which the code of each location starts, in order.
    pub lines: Vec<(u32, Loc)>,
    /// The stack that a call of it takes.
    pub frame_bytes: usize,
}

impl Machine {
    /// The offset at which the code of each line and scope starts.
    pub fn positions(&self, module: &Module) -> Vec<(u32, Position)> {
        let mut lines: Vec<_> =
            self.lines.iter().filter_map(|&(at, loc)| Some((at, module.debug.position(loc)?))).collect();
        lines.dedup_by_key(|&mut (_, at)| (at.file, at.line, at.scope));
        lines
    }

    /// The code of `functions` side by side with the calls between them resolved, and where each one starts.
    pub fn link(functions: &[(Option<Func>, Self)]) -> (Vec<u8>, Vec<usize>) {
        let mut text = Vec::new();
        let place = |(_, function): &(_, Self)| {
            let start = text.len().next_multiple_of(FUNCTION_ALIGN);
            text.resize(start, 0);
            text.extend_from_slice(&function.bytes);
            start
        };
        let starts: Vec<usize> = functions.iter().map(place).collect();
        let start_of: FxHashMap<_, _> = functions.iter().map(|&(id, _)| id).zip(&starts).collect();
        for ((_, function), start) in functions.iter().zip(&starts) {
            for &(offset, callee) in &function.calls {
                let at = start + offset;
                let distance = *start_of[&Some(callee)] as i64 - at as i64;
                let field = text[at..].first_chunk_mut().expect("a call lies inside its function");
                *field = if cfg!(target_arch = "aarch64") {
                    (u32::from_le_bytes(*field) | (distance >> 2) as u32 & 0x03ff_ffff).to_le_bytes()
                } else {
                    (distance as i32 - 4).to_le_bytes()
                };
            }
        }
        (text, starts)
    }
}

kernel_fn! {
    /// Runs one tile, given the argument block and the tile's context.
    pub(crate) type Entry = unsafe fn(*const u64, *const ItemContext);
}

/// Executable code that starts with an [`Entry`].
pub(crate) struct Code {
    memory: Memory,
    /// Enough for its deepest chain of calls.
    pub stack_bytes: usize,
}

enum Memory {
    Mapped(Executable),
    /// For a profiler.
    Named(Image),
}

// SAFETY: the memory is never written after it is loaded.
unsafe impl Send for Code {}
// SAFETY: as for `Send`.
unsafe impl Sync for Code {}

impl Code {
    pub fn load(linked: &Linked, kernel: &str, functions: &[(Option<Func>, Machine)]) -> Result<Self, Error> {
        let stack_bytes = functions.iter().map(|(_, function)| function.frame_bytes).sum();
        if settings::get().profile {
            return Ok(Self { memory: Memory::Named(profile::load(linked, kernel, functions)?), stack_bytes });
        }
        let (text, starts) = Machine::link(functions);
        let extents = functions.iter().zip(starts).map(|((_, code), at)| at as u32..(at + code.bytes.len()) as u32);
        let memory =
            Executable::new(text, extents).map_err(|error| Error::out_of_memory("the kernel's code", error))?;
        Ok(Self { memory: Memory::Mapped(memory), stack_bytes })
    }

    fn text(&self) -> *const u8 {
        match &self.memory {
            Memory::Mapped(memory) => memory.text(),
            Memory::Named(image) => image.text(),
        }
    }

    pub fn entry(&self) -> Entry {
        // SAFETY: the first function was compiled with this signature.
        unsafe { std::mem::transmute::<*const u8, Entry>(self.text()) }
    }
}
