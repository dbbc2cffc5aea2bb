//! Loads optimised code from a file with names and lines, which stays afterwards for a profiler to read.

use kernel_ir::Func;

use super::description::{Description, FunctionDescription, Role};
use super::folder::Files;
use super::loader::Image;
use super::types::Types;
use crate::Error;
use crate::backend::Machine;
use crate::program::Linked;

/// The first of `functions` is the entry of `kernel`.
pub(crate) fn load(linked: &Linked, kernel: &str, functions: &[(Option<Func>, Machine)]) -> Result<Image, Error> {
    let (module, (text, starts)) = (&linked.library.module, Machine::link(functions));
    let describe = |((id, machine), start): (&(Option<Func>, Machine), usize)| FunctionDescription {
        name: id.map_or(kernel, |id| &module.functions[id].name).into(),
        code: start as u32..(start + machine.bytes.len()) as u32,
        unwind: None,
        prologue: Box::default(),
        role: Role::Optimised { lines: machine.positions(module) },
    };
    let (files, paths) = Files::lasting().with_sources(&module.debug);
    let functions = functions.iter().zip(starts).map(describe).collect();
    let (debug, types, globals) = (&module.debug, Types::new(&module.debug), Vec::new());
    Image::load(&Description { debug, types, paths, text, functions, globals, takes_breakpoints: true }, files)
}
