//! The commands on images.

use opencl_sys::{self as cl, cl_map_flags};

use super::{buffer, memory};
use crate::abi::{Events, FillColour, Handle, HostPointer, Out, Ref};
use crate::error::{ClResult, ensure};
use crate::runtime::transfer::{Block, Rectangle, copy_command, fill_command};
use crate::runtime::{Memory, Queue, pixel};

/// Part of an image, for a command on `queue`. The origin and the region are the API's.
fn block(queue: &Queue, memory: &Ref<Memory>, origin: [usize; 3], region: [usize; 3]) -> ClResult<Block> {
    let image = memory.as_image()?;
    queue.context.check_owns(memory)?;
    let (origin, region) = image.locate(origin, region)?;
    Block::of(memory, Rectangle { origin, region, pitches: image.pitches })
}

/// The host's side of a transfer to or from `part` of an image.
fn host_block(memory: &Memory, part: &Block, pitches: [usize; 2], host: HostPointer) -> ClResult<Block> {
    ensure!(
        pitches[1] == 0 || memory.as_image()?.shape.has_slices(),
        InvalidValue,
        "this image has no slices to pitch"
    );
    Block::in_host(host, Rectangle::pitched([0; 3], part.region(), pitches)?)
}

/// The buffer's side of a copy to or from `part` of an image.
fn buffer_block(queue: &Queue, buffer: &Ref<Memory>, offset: usize, part: &Block) -> ClResult<Block> {
    let block = buffer::block(queue, buffer, Rectangle::pitched([offset, 0, 0], part.region(), [0; 2])?)?;
    block.check_apart_from(part)?;
    Ok(block)
}

pub fn read(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: bool,
    origin: [usize; 3],
    region: [usize; 3],
    pitches: [usize; 2],
    host: HostPointer,
    events: Events,
) -> ClResult {
    let source = block(&queue, &image, origin, region)?;
    let target = host_block(&image, &source, pitches, host)?;
    image.flags.check_host_reads()?;
    queue.enqueue_blocking(blocking, copy_command(cl::CL_COMMAND_READ_IMAGE, source, target), events)
}

pub fn write(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: bool,
    origin: [usize; 3],
    region: [usize; 3],
    pitches: [usize; 2],
    host: HostPointer,
    events: Events,
) -> ClResult {
    let target = block(&queue, &image, origin, region)?;
    let source = host_block(&image, &target, pitches, host)?;
    image.flags.check_host_writes()?;
    queue.enqueue_blocking(blocking, copy_command(cl::CL_COMMAND_WRITE_IMAGE, source, target), events)
}

pub fn copy(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: [usize; 3],
    target_origin: [usize; 3],
    region: [usize; 3],
    events: Events,
) -> ClResult {
    ensure!(source.as_image()?.format == target.as_image()?.format, ImageFormatMismatch, "the images' formats differ");
    let (source, target) =
        (block(&queue, &source, source_origin, region)?, block(&queue, &target, target_origin, region)?);
    source.check_apart_from(&target)?;
    queue.enqueue(copy_command(cl::CL_COMMAND_COPY_IMAGE, source, target), events)
}

pub fn copy_to_buffer(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    buffer: Handle<Memory>,
    origin: [usize; 3],
    region: [usize; 3],
    offset: usize,
    events: Events,
) -> ClResult {
    let source = block(&queue, &image, origin, region)?;
    let target = buffer_block(&queue, &buffer, offset, &source)?;
    queue.enqueue(copy_command(cl::CL_COMMAND_COPY_IMAGE_TO_BUFFER, source, target), events)
}

pub fn copy_from_buffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    image: Handle<Memory>,
    offset: usize,
    origin: [usize; 3],
    region: [usize; 3],
    events: Events,
) -> ClResult {
    let target = block(&queue, &image, origin, region)?;
    let source = buffer_block(&queue, &buffer, offset, &target)?;
    queue.enqueue(copy_command(cl::CL_COMMAND_COPY_BUFFER_TO_IMAGE, source, target), events)
}

pub fn fill(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    colour: FillColour,
    origin: [usize; 3],
    region: [usize; 3],
    events: Events,
) -> ClResult {
    let target = block(&queue, &image, origin, region)?;
    let format = image.as_image()?.format;
    let pixel = pixel::from_colour(format, colour.for_order(format.channel_order))?;
    queue.enqueue(fill_command(cl::CL_COMMAND_FILL_IMAGE, target, &pixel.0[..format.pixel_size()]), events)
}

pub fn map(
    queue: Handle<Queue>,
    memory: Handle<Memory>,
    blocking: bool,
    flags: cl_map_flags,
    origin: [usize; 3],
    region: [usize; 3],
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    events: Events,
) -> ClResult<usize> {
    let block = block(&queue, &memory, origin, region)?;
    let image = memory.as_image()?;
    let has_slices = image.shape.has_slices();
    ensure!(
        row_pitch.is_wanted() && (slice_pitch.is_wanted() || !has_slices),
        InvalidValue,
        "a pitch has nowhere to go"
    );
    row_pitch.set(image.pitches[0]);
    slice_pitch.set(if has_slices { image.pitches[1] } else { 0 });
    memory::map(&queue, cl::CL_COMMAND_MAP_IMAGE, &memory, block, blocking, flags, events)
}
