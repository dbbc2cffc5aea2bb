//! What a thread needs to run groups: a stack, and local memory.

use std::cell::Cell;

use kernel_ir::Query;
use kernel_ir::abi::{ItemContext, LOCAL_MARGIN};

use crate::{Error, process, stack};

/// For the host functions that kernels call.
pub(crate) const STACK_MARGIN: usize = 256 << 10;

thread_local! {
    static LOCAL_MEMORY: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// Runs `work` on a stack that holds `stack_bytes` of frames, with the bounds of both kinds of memory in `context`.
pub(crate) fn with_scratch<R>(
    stack_bytes: usize,
    local_bytes: usize,
    context: &mut ItemContext,
    work: impl FnOnce(&mut ItemContext) -> R,
) -> Result<R, Error> {
    let mut local = Vec::new();
    if local_bytes > 0 {
        local = LOCAL_MEMORY.try_with(Cell::take).unwrap_or_default();
        local.resize(local.len().max(local_bytes + 3 * LOCAL_MARGIN), 0);
        let start = local.as_mut_ptr().expose_provenance().next_multiple_of(LOCAL_MARGIN) + LOCAL_MARGIN;
        context[Query::LocalBound] = [start as u64, (start + local_bytes) as u64, 0];
    }
    let result = stack::try_with_stack(stack_bytes + STACK_MARGIN, || {
        process::prepare_to_run(stack_bytes);
        note_private_bounds(context, stack_bytes);
        work(context)
    });
    if local_bytes > 0 {
        let _ = LOCAL_MEMORY.try_with(|cached| cached.set(local));
    }
    result.map_err(|error| Error::out_of_memory("the kernel's private memory", error))
}

/// Says that private memory is the `stack_bytes` of frames that the caller is about to put on its stack.
#[inline(always)]
pub(crate) fn note_private_bounds(context: &mut ItemContext, stack_bytes: usize) {
    let marker = 0u8;
    let top = (&raw const marker).addr();
    context[Query::PrivateBound] = [(top - stack_bytes - STACK_MARGIN / 2) as u64, top as u64, 0];
}
