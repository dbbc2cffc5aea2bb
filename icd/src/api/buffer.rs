//! Buffers and the commands on them.

use opencl_sys::{self as cl, cl_buffer_region, cl_map_flags, cl_mem_flags};

use super::memory;
use crate::abi::{Bytes, Events, Handle, HostPointer, Properties, Ref};
use crate::error::{ClResult, ensure};
use crate::runtime::transfer::{self, Block, Rectangle, copy_command, fill_command};
use crate::runtime::{Allocation, Backing, Context, Flags, Memory, Queue, limits};

pub fn create(context: Handle<Context>, flags: cl_mem_flags, size: usize, host: HostPointer) -> ClResult<Ref<Memory>> {
    create_with_properties(context, Properties::default(), flags, size, host)
}

pub fn create_with_properties(
    context: Handle<Context>,
    properties: Properties,
    flags: cl_mem_flags,
    size: usize,
    host: HostPointer,
) -> ClResult<Ref<Memory>> {
    memory::check_no_properties(&properties)?;
    let flags = Flags::new(flags)?;
    let most = limits::allocation_bytes();
    ensure!((1..=most).contains(&size), InvalidBufferSize, "a buffer has from 1 to {most} bytes, not {size}");
    flags.check_host_pointer(host)?;
    let backing = if flags.has(cl::CL_MEM_USE_HOST_PTR) {
        let fits = context.has_room_at(host.address(), size);
        ensure!(fits, InvalidBufferSize, "the buffer is larger than the shared allocation that it is made from");
        Backing::Host(host)
    } else {
        let allocation = Allocation::new(size, limits::ALIGNMENT)?;
        cpu_device::check::memory::set_initialised(allocation.addresses(), false);
        Backing::Own(allocation)
    };
    let buffer = Memory::new(context.share(), flags, properties, backing, size, None);
    if flags.has(cl::CL_MEM_COPY_HOST_PTR) {
        let whole = Rectangle::linear(0, size);
        transfer::copy(Block::in_host(host, whole)?, Block::of(&buffer, whole)?);
    }
    Ok(buffer)
}

pub fn create_sub_buffer(
    parent: Handle<Memory>,
    flags: cl_mem_flags,
    region: cl_buffer_region,
) -> ClResult<Ref<Memory>> {
    let cl_buffer_region { origin: offset, size } = region;
    parent.check_is_buffer()?;
    ensure!(parent.parent().is_none(), InvalidMemObject, "a sub-buffer cannot have sub-buffers");
    let flags = Flags::new(flags)?.within(parent.flags)?;
    ensure!(size > 0, InvalidBufferSize, "a sub-buffer cannot be empty");
    Block::of(&parent, Rectangle::linear(offset, size))?;
    let alignment = limits::ALIGNMENT;
    ensure!(offset.is_multiple_of(alignment), MisalignedSubBufferOffset, "{offset} is not a multiple of {alignment}");
    let backing = Backing::Part { parent: parent.share(), offset };
    Ok(Memory::new(parent.context.clone(), flags, Properties::default(), backing, size, None))
}

/// Part of a buffer, for a command on `queue`.
pub(super) fn block(queue: &Queue, buffer: &Ref<Memory>, rectangle: Rectangle) -> ClResult<Block> {
    buffer.check_is_buffer()?;
    queue.context.check_owns(buffer)?;
    Block::of(buffer, rectangle)
}

pub fn read(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: bool,
    offset: usize,
    size: usize,
    host: HostPointer,
    events: Events,
) -> ClResult {
    let source = block(&queue, &buffer, Rectangle::linear(offset, size))?;
    let target = Block::in_host(host, Rectangle::linear(0, size))?;
    buffer.flags.check_host_reads()?;
    queue.enqueue_blocking(blocking, copy_command(cl::CL_COMMAND_READ_BUFFER, source, target), events)
}

pub fn write(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: bool,
    offset: usize,
    size: usize,
    host: HostPointer,
    events: Events,
) -> ClResult {
    let target = block(&queue, &buffer, Rectangle::linear(offset, size))?;
    let source = Block::in_host(host, Rectangle::linear(0, size))?;
    buffer.flags.check_host_writes()?;
    queue.enqueue_blocking(blocking, copy_command(cl::CL_COMMAND_WRITE_BUFFER, source, target), events)
}

pub fn copy(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_offset: usize,
    target_offset: usize,
    size: usize,
    events: Events,
) -> ClResult {
    let source = block(&queue, &source, Rectangle::linear(source_offset, size))?;
    let target = block(&queue, &target, Rectangle::linear(target_offset, size))?;
    source.check_apart_from(&target)?;
    queue.enqueue(copy_command(cl::CL_COMMAND_COPY_BUFFER, source, target), events)
}

pub fn fill(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    pattern: Bytes,
    offset: usize,
    size: usize,
    events: Events,
) -> ClResult {
    let target = block(&queue, &buffer, Rectangle::linear(offset, size))?;
    let pattern = memory::fill_pattern(&pattern, offset, size)?;
    queue.enqueue(fill_command(cl::CL_COMMAND_FILL_BUFFER, target, pattern), events)
}

pub fn map(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    events: Events,
) -> ClResult<usize> {
    let block = block(&queue, &buffer, Rectangle::linear(offset, size))?;
    ensure!(size > 0, InvalidValue, "there is nothing to map");
    memory::map(&queue, cl::CL_COMMAND_MAP_BUFFER, &buffer, block, blocking, flags, events)
}

fn rectangle(origin: [usize; 3], region: [usize; 3], pitches: [usize; 2]) -> ClResult<Rectangle> {
    let rectangle = Rectangle::pitched(origin, region, pitches)?;
    let [row, slice] = rectangle.pitches;
    ensure!(slice.is_multiple_of(row), InvalidValue, "a slice pitch of {slice} is not a whole number of rows of {row}");
    Ok(rectangle)
}

pub fn read_rectangle(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: bool,
    origin: [usize; 3],
    host_origin: [usize; 3],
    region: [usize; 3],
    pitches: [usize; 2],
    host_pitches: [usize; 2],
    host: HostPointer,
    events: Events,
) -> ClResult {
    let source = block(&queue, &buffer, rectangle(origin, region, pitches)?)?;
    let target = Block::in_host(host, rectangle(host_origin, region, host_pitches)?)?;
    buffer.flags.check_host_reads()?;
    queue.enqueue_blocking(blocking, copy_command(cl::CL_COMMAND_READ_BUFFER_RECT, source, target), events)
}

pub fn write_rectangle(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: bool,
    origin: [usize; 3],
    host_origin: [usize; 3],
    region: [usize; 3],
    pitches: [usize; 2],
    host_pitches: [usize; 2],
    host: HostPointer,
    events: Events,
) -> ClResult {
    let target = block(&queue, &buffer, rectangle(origin, region, pitches)?)?;
    let source = Block::in_host(host, rectangle(host_origin, region, host_pitches)?)?;
    buffer.flags.check_host_writes()?;
    queue.enqueue_blocking(blocking, copy_command(cl::CL_COMMAND_WRITE_BUFFER_RECT, source, target), events)
}

pub fn copy_rectangle(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: [usize; 3],
    target_origin: [usize; 3],
    region: [usize; 3],
    source_pitches: [usize; 2],
    target_pitches: [usize; 2],
    events: Events,
) -> ClResult {
    let from = rectangle(source_origin, region, source_pitches)?;
    let to = rectangle(target_origin, region, target_pitches)?;
    let a_pitch_agrees = from.pitches[0] == to.pitches[0] || from.pitches[1] == to.pitches[1];
    ensure!(a_pitch_agrees || !source.is(&target), InvalidValue, "a copy within one buffer cannot change both pitches");
    let (source, target) = (block(&queue, &source, from)?, block(&queue, &target, to)?);
    source.check_apart_from(&target)?;
    queue.enqueue(copy_command(cl::CL_COMMAND_COPY_BUFFER_RECT, source, target), events)
}
