//! `cl_intel_unified_shared_memory`. All three kinds of allocation are host memory, and differ only in what they report.

use opencl_sys::{self as cl, cl_command_type, cl_mem_migration_flags, cl_uint};

use super::{memory, svm};
use crate::abi::{Bytes, Events, Handle, HostPointer, Properties, Reply};
use crate::error::{ClResult, Code, ensure};
use crate::runtime::transfer::fill_command;
use crate::runtime::{Allocation, Command, Context, Device, Queue, Unified, graph, limits};

pub const CAPABILITIES: u64 = cl::CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL
    | cl::CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL
    | cl::CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL
    | cl::CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;

pub fn allocate_host(
    context: Handle<Context>,
    properties: Properties,
    size: usize,
    alignment: cl_uint,
) -> ClResult<usize> {
    allocate(&context, cl::CL_MEM_TYPE_HOST_INTEL, None, &properties, size, alignment)
}

pub fn allocate_device(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: Properties,
    size: usize,
    alignment: cl_uint,
) -> ClResult<usize> {
    allocate(&context, cl::CL_MEM_TYPE_DEVICE_INTEL, Some(device), &properties, size, alignment)
}

pub fn allocate_shared(
    context: Handle<Context>,
    device: Option<Handle<Device>>,
    properties: Properties,
    size: usize,
    alignment: cl_uint,
) -> ClResult<usize> {
    allocate(&context, cl::CL_MEM_TYPE_SHARED_INTEL, device, &properties, size, alignment)
}

fn allocate(
    context: &Context,
    kind: cl_uint,
    device: Option<Handle<Device>>,
    properties: &Properties,
    size: usize,
    alignment: cl_uint,
) -> ClResult<usize> {
    device.iter().try_for_each(|device| context.check_device(device))?;
    let unified = Unified { kind, flags: flags(kind, properties)?, device: device.map(|device| device.share()) };
    let most = limits::allocation_bytes();
    ensure!((1..=most).contains(&size), InvalidBufferSize, "an allocation has from 1 to {most} bytes, not {size}");
    let allocation = Allocation::new(size, svm::alignment(alignment)?)?;
    // The host may write the other kinds where the checks cannot see it.
    cpu_device::check::memory::set_initialised(allocation.addresses(), unified.is_open_to_host());
    Ok(context.add_shared(allocation, Some(unified)))
}

fn flags(kind: cl_uint, properties: &Properties) -> ClResult<u64> {
    let mut flags = 0;
    for &[name, value] in properties.pairs(Code::InvalidProperty)? {
        ensure!(name == cl::CL_MEM_ALLOC_FLAGS_INTEL, InvalidProperty, "{name:#x} is not a property of an allocation");
        flags = value;
    }
    let placement = flags & !cl::CL_MEM_ALLOC_WRITE_COMBINED_INTEL;
    let placements = [cl::CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL, cl::CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL];
    let valid = placement == 0 || (kind == cl::CL_MEM_TYPE_SHARED_INTEL && placements.contains(&placement));
    ensure!(valid, InvalidProperty, "{flags:#x} is not a valid set of flags for this kind of allocation");
    Ok(flags)
}

pub fn free(context: Handle<Context>, pointer: HostPointer) -> ClResult {
    context.free_shared(pointer.address())
}

/// Any kernel may reach any allocation through a pointer in memory, so this waits for all the context's commands.
pub fn free_when_unused(context: Handle<Context>, pointer: HostPointer) -> ClResult {
    if context.shared_around(pointer.address()).is_some() {
        graph::finish_context(&context);
    }
    free(context, pointer)
}

pub fn info(context: Handle<Context>, pointer: HostPointer, name: cl_uint, reply: Reply) -> ClResult {
    let unknown = Unified { kind: cl::CL_MEM_TYPE_UNKNOWN_INTEL, flags: 0, device: None };
    let found = context.shared_around(pointer.address()).and_then(|shared| Some((shared.addresses, shared.unified?)));
    let (addresses, unified) = found.unwrap_or((0..0, unknown));
    match name {
        cl::CL_MEM_ALLOC_TYPE_INTEL => reply.uint(unified.kind),
        cl::CL_MEM_ALLOC_BASE_PTR_INTEL => reply.size(addresses.start),
        cl::CL_MEM_ALLOC_SIZE_INTEL => reply.size(addresses.len()),
        cl::CL_MEM_ALLOC_DEVICE_INTEL => reply.handle(unified.device.as_ref()),
        _ if u64::from(name) == cl::CL_MEM_ALLOC_FLAGS_INTEL => reply.ulong(unified.flags),
        _ => reply.unknown(name),
    }
}

pub fn copy(
    queue: Handle<Queue>,
    blocking: bool,
    target: HostPointer,
    source: HostPointer,
    size: usize,
    events: Events,
) -> ClResult {
    queue.enqueue_blocking(blocking, svm::copying(cl::CL_COMMAND_MEMCPY_INTEL, &queue, target, source, size)?, events)
}

pub fn fill(queue: Handle<Queue>, target: HostPointer, pattern: Bytes, size: usize, events: Events) -> ClResult {
    let pattern = memory::fill_pattern(&pattern, target.address(), size)?;
    queue.enqueue(fill_command(cl::CL_COMMAND_MEMFILL_INTEL, svm::block(&queue, target, size)?, pattern), events)
}

pub fn set(queue: Handle<Queue>, target: HostPointer, byte: cl::cl_int, size: usize, events: Events) -> ClResult {
    queue.enqueue(fill_command(cl::CL_COMMAND_MEMFILL_INTEL, svm::block(&queue, target, size)?, &[byte as u8]), events)
}

pub fn migrate(
    queue: Handle<Queue>,
    pointer: HostPointer,
    size: usize,
    flags: cl_mem_migration_flags,
    events: Events,
) -> ClResult {
    memory::check_migration_flags(flags)?;
    hint(cl::CL_COMMAND_MIGRATEMEM_INTEL, &queue, pointer, size, events)
}

/// The extension names no advice, and no memory moves, so any advice is as good as none.
pub fn advise(queue: Handle<Queue>, pointer: HostPointer, size: usize, _: cl_uint, events: Events) -> ClResult {
    hint(cl::CL_COMMAND_MEMADVISE_INTEL, &queue, pointer, size, events)
}

fn hint(kind: cl_command_type, queue: &Handle<Queue>, pointer: HostPointer, size: usize, events: Events) -> ClResult {
    svm::block(queue, pointer, size)?;
    queue.enqueue(Command::empty(kind), events)
}
