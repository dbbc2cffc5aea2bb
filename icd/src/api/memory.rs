//! What buffers and images have in common.

use opencl_sys::{self as cl, cl_command_type, cl_map_flags, cl_mem_info, cl_mem_migration_flags, cl_uint};

use crate::abi::{
    Bytes, Callback, Destructor, Events, Handle, Handles, HostPointer, ObjectFunction, Properties, Reply,
};
use crate::error::{ClResult, ensure};
use crate::runtime::transfer::Block;
use crate::runtime::{Backing, Command, Mapping, Memory, Queue};

pub fn info(memory: Handle<Memory>, name: cl_mem_info, reply: Reply) -> ClResult {
    let in_host_memory = memory.flags.has(cl::CL_MEM_USE_HOST_PTR);
    match name {
        cl::CL_MEM_TYPE => reply.uint(memory.image.map_or(cl::CL_MEM_OBJECT_BUFFER, |image| image.shape as cl_uint)),
        cl::CL_MEM_FLAGS => reply.ulong(memory.flags.bits()),
        cl::CL_MEM_SIZE => reply.size(memory.size),
        cl::CL_MEM_HOST_PTR => reply.size(if in_host_memory { memory.address() } else { 0 }),
        cl::CL_MEM_MAP_COUNT => reply.uint(memory.mapping_count() as cl_uint),
        cl::CL_MEM_REFERENCE_COUNT => reply.uint(memory.host_references()),
        cl::CL_MEM_CONTEXT => reply.handle(&memory.context),
        cl::CL_MEM_ASSOCIATED_MEMOBJECT => reply.handle(memory.parent()),
        cl::CL_MEM_OFFSET => reply.size(if let Backing::Part { offset, .. } = memory.backing { offset } else { 0 }),
        cl::CL_MEM_USES_SVM_POINTER => reply.boolean(
            in_host_memory
                && memory.context.shared_around(memory.address()).is_some_and(|shared| shared.unified.is_none()),
        ),
        cl::CL_MEM_PROPERTIES => reply.list(memory.properties.as_given()),
        _ => reply.unknown(name),
    }
}

pub fn set_destructor(memory: Handle<Memory>, callback: Callback<ObjectFunction>) -> ClResult {
    memory.destructors.add(Destructor::new(&memory, callback));
    Ok(())
}

pub(super) fn check_no_properties(properties: &Properties) -> ClResult {
    let name = properties.as_given().first().copied().unwrap_or(0);
    ensure!(name == 0, InvalidProperty, "{name:#x} is not a memory property that Clift has");
    Ok(())
}

/// Maps `block`, which is part of `memory`, and returns its address.
pub(super) fn map(
    queue: &Handle<Queue>,
    kind: cl_command_type,
    memory: &Memory,
    block: Block,
    blocking: bool,
    flags: cl_map_flags,
    events: Events,
) -> ClResult<usize> {
    check_map_flags(flags)?;
    if flags & cl::CL_MAP_READ != 0 {
        memory.flags.check_host_reads()?;
    }
    if flags & !cl::CL_MAP_READ != 0 {
        memory.flags.check_host_writes()?;
        block.note_initialised();
    }
    queue.enqueue_blocking(blocking, Command::empty(kind), events)?;
    memory.add_mapping(Mapping { addresses: block.addresses(), writes: flags != cl::CL_MAP_READ });
    Ok(block.address())
}

pub(super) fn check_map_flags(flags: cl_map_flags) -> ClResult {
    let valid = flags & !(cl::CL_MAP_READ | cl::CL_MAP_WRITE) == 0 || flags == cl::CL_MAP_WRITE_INVALIDATE_REGION;
    ensure!(valid, InvalidValue, "{flags:#x} is not a valid set of map flags");
    Ok(())
}

pub fn unmap(queue: Handle<Queue>, memory: Handle<Memory>, mapped: HostPointer, events: Events) -> ClResult {
    queue.context.check_owns(&memory)?;
    let mapping = memory.remove_mapping(mapped.address())?;
    let command = Command::empty(cl::CL_COMMAND_UNMAP_MEM_OBJECT);
    queue.enqueue(command, events).inspect_err(|_| memory.add_mapping(mapping))
}

pub fn migrate(
    queue: Handle<Queue>,
    objects: Handles<Memory>,
    flags: cl_mem_migration_flags,
    events: Events,
) -> ClResult {
    ensure!(!objects.is_empty(), InvalidValue, "there is nothing to migrate");
    objects.iter().try_for_each(|memory| queue.context.check_owns(memory))?;
    check_migration_flags(flags)?;
    queue.enqueue(Command::empty(cl::CL_COMMAND_MIGRATE_MEM_OBJECTS), events)
}

pub(super) fn check_migration_flags(flags: cl_mem_migration_flags) -> ClResult {
    let unknown = flags & !(cl::CL_MIGRATE_MEM_OBJECT_HOST | cl::CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
    ensure!(unknown == 0, InvalidValue, "{unknown:#x} is not a migration flag");
    Ok(())
}

/// The pattern of a fill of `size` bytes that starts at `start`.
pub(super) fn fill_pattern(pattern: &Bytes, start: usize, size: usize) -> ClResult<&[u8]> {
    let unit = pattern.size;
    ensure!(unit.is_power_of_two() && unit <= 128, InvalidValue, "a pattern cannot have {unit} bytes");
    let aligned = start.is_multiple_of(unit) && size.is_multiple_of(unit);
    ensure!(aligned, InvalidValue, "a fill's start and size must be multiples of its pattern's {unit} bytes");
    pattern.get().ok_or_else(|| crate::error::error!(InvalidValue, "the pattern is NULL"))
}
