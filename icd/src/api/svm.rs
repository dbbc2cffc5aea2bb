//! Shared virtual memory. Kernels run in the host's address space, so any pointer of the host's will do.

use opencl_sys::{self as cl, cl_map_flags, cl_mem_migration_flags, cl_svm_mem_flags, cl_uint};

use super::memory;
use crate::abi::{Bytes, Events, Handle, HostPointer, SvmFree};
use crate::error::{ClResult, ensure};
use crate::runtime::transfer::{Block, Rectangle, copy_command, fill_command};
use crate::runtime::{Allocation, Command, Context, Queue, limits};

pub fn allocate(context: Handle<Context>, flags: cl_svm_mem_flags, size: usize, alignment: cl_uint) -> ClResult<usize> {
    let access = flags & (cl::CL_MEM_READ_WRITE | cl::CL_MEM_WRITE_ONLY | cl::CL_MEM_READ_ONLY);
    let grains = [0, cl::CL_MEM_SVM_FINE_GRAIN_BUFFER, cl::CL_MEM_SVM_FINE_GRAIN_BUFFER | cl::CL_MEM_SVM_ATOMICS];
    let valid = access.count_ones() <= 1 && grains.contains(&(flags & !access));
    ensure!(valid, InvalidValue, "{flags:#x} is not a valid set of flags for shared memory");
    let most = limits::allocation_bytes();
    ensure!((1..=most).contains(&size), InvalidValue, "an allocation has from 1 to {most} bytes, not {size}");
    Ok(context.add_shared(Allocation::new(size, self::alignment(alignment)?)?, None))
}

pub(super) fn alignment(bytes: cl_uint) -> ClResult<usize> {
    ensure!(bytes == 0 || bytes.is_power_of_two(), InvalidValue, "an alignment of {bytes} is not a power of two");
    Ok(bytes as usize)
}

pub fn free(context: Handle<Context>, pointer: HostPointer) -> ClResult {
    context.free_shared(pointer.address())
}

pub fn free_later(queue: Handle<Queue>, request: SvmFree, events: Events) -> ClResult {
    let owner = queue.share();
    let command = Command::new(cl::CL_COMMAND_SVM_FREE, false, move || match request.by_host(&owner) {
        true => Ok(()),
        false => request.pointers.iter().try_for_each(|pointer| owner.context.free_shared(pointer.address())),
    });
    queue.enqueue(command, events)
}

/// `size` bytes at `pointer`. If they start in one of the context's allocations, they must end in it.
pub(super) fn block(queue: &Queue, pointer: HostPointer, size: usize) -> ClResult<Block> {
    let fits = queue.context.has_room_at(pointer.address(), size);
    ensure!(fits, InvalidValue, "{size} bytes at {:#x} run past the end of their allocation", pointer.address());
    Block::in_host(pointer, Rectangle::linear(0, size))
}

pub fn copy(
    queue: Handle<Queue>,
    blocking: bool,
    target: HostPointer,
    source: HostPointer,
    size: usize,
    events: Events,
) -> ClResult {
    queue.enqueue_blocking(blocking, copying(cl::CL_COMMAND_SVM_MEMCPY, &queue, target, source, size)?, events)
}

pub(super) fn copying(
    kind: cl::cl_command_type,
    queue: &Queue,
    target: HostPointer,
    source: HostPointer,
    size: usize,
) -> ClResult<Command> {
    let (source, target) = (block(queue, source, size)?, block(queue, target, size)?);
    source.check_apart_from(&target)?;
    Ok(copy_command(kind, source, target))
}

pub fn fill(queue: Handle<Queue>, target: HostPointer, pattern: Bytes, size: usize, events: Events) -> ClResult {
    let pattern = memory::fill_pattern(&pattern, target.address(), size)?;
    queue.enqueue(fill_command(cl::CL_COMMAND_SVM_MEMFILL, block(&queue, target, size)?, pattern), events)
}

pub fn map(
    queue: Handle<Queue>,
    blocking: bool,
    flags: cl_map_flags,
    pointer: HostPointer,
    size: usize,
    events: Events,
) -> ClResult {
    block(&queue, pointer, size)?;
    ensure!(size > 0, InvalidValue, "there is nothing to map");
    memory::check_map_flags(flags)?;
    queue.enqueue_blocking(blocking, Command::empty(cl::CL_COMMAND_SVM_MAP), events)
}

pub fn unmap(queue: Handle<Queue>, pointer: HostPointer, events: Events) -> ClResult {
    block(&queue, pointer, 0)?;
    queue.enqueue(Command::empty(cl::CL_COMMAND_SVM_UNMAP), events)
}

pub fn migrate(
    queue: Handle<Queue>,
    ranges: Vec<(HostPointer, usize)>,
    flags: cl_mem_migration_flags,
    events: Events,
) -> ClResult {
    ensure!(!ranges.is_empty(), InvalidValue, "there is nothing to migrate");
    ranges.into_iter().try_for_each(|(pointer, size)| block(&queue, pointer, size).map(drop))?;
    memory::check_migration_flags(flags)?;
    queue.enqueue(Command::empty(cl::CL_COMMAND_SVM_MIGRATE_MEM), events)
}
