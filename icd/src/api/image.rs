//! Creating and describing images.

use builtins::image::{Format, MAX_IMAGE_PIXELS};
use opencl_sys::{self as cl, cl_image_desc, cl_image_format, cl_image_info, cl_mem_flags, cl_mem_object_type};

use super::memory;
use crate::abi::{Handle, HostPointer, ImageRequest, OutList, Properties, Ref, Reply};
use crate::error::{ClResult, Code, ensure, error};
use crate::runtime::transfer::{self, Block, Rectangle};
use crate::runtime::{Allocation, Backing, Context, Flags, Image, Memory, Shape, limits};

pub fn create(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: cl_image_format,
    request: ImageRequest,
    host: HostPointer,
) -> ClResult<Ref<Memory>> {
    create_with_properties(context, Properties::default(), flags, format, request, host)
}

pub fn create_2d(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: cl_image_format,
    [width, height]: [usize; 2],
    row_pitch: usize,
    host: HostPointer,
) -> ClResult<Ref<Memory>> {
    create_as_in_1_0(context, flags, format, Shape::Plane, [width, height, 1], [row_pitch, 0], host)
}

pub fn create_3d(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: cl_image_format,
    extent: [usize; 3],
    pitches: [usize; 2],
    host: HostPointer,
) -> ClResult<Ref<Memory>> {
    ensure!(extent[2] > 1, InvalidImageSize, "clCreateImage3D needs a depth of more than 1");
    create_as_in_1_0(context, flags, format, Shape::Volume, extent, pitches, host)
}

/// The old calls have no description to call invalid, and blame the size.
fn create_as_in_1_0(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: cl_image_format,
    shape: Shape,
    [image_width, image_height, image_depth]: [usize; 3],
    [image_row_pitch, image_slice_pitch]: [usize; 2],
    host: HostPointer,
) -> ClResult<Ref<Memory>> {
    let description = cl_image_desc {
        image_type: shape as cl_mem_object_type,
        image_width,
        image_height,
        image_depth,
        image_array_size: 0,
        image_row_pitch,
        image_slice_pitch,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: std::ptr::null_mut(),
    };
    create(context, flags, format, ImageRequest { description, parent: None }, host).map_err(|error| {
        if error.code() == cl::CL_INVALID_IMAGE_DESCRIPTOR { error.recoded(Code::InvalidImageSize) } else { error }
    })
}

pub fn create_with_properties(
    context: Handle<Context>,
    properties: Properties,
    flags: cl_mem_flags,
    format: cl_image_format,
    ImageRequest { description, parent }: ImageRequest,
    host: HostPointer,
) -> ClResult<Ref<Memory>> {
    memory::check_no_properties(&properties)?;
    let mut flags = Flags::new(flags)?;
    let mut image = describe(supported(format)?, &description)?;
    if let Some(parent) = &parent {
        flags = flags.within(parent.flags)?;
        ensure!(host.is_null(), InvalidHostPtr, "an image made from another object has no host pointer");
        context.check_owns(parent).map_err(|error| error.recoded(Code::InvalidImageDescriptor))?;
        fit_into(&mut image, &description, parent)?;
    } else {
        flags.check_host_pointer(host)?;
        ensure!(image.shape != Shape::LineInBuffer, InvalidImageDescriptor, "a 1D buffer image needs a buffer");
        let pitched =
            description.image_row_pitch != 0 || (image.shape.has_slices() && description.image_slice_pitch != 0);
        ensure!(!pitched || !host.is_null(), InvalidImageDescriptor, "an image with no host pointer has no pitches");
    }
    let size = image.pitches[1].saturating_mul(image.extent[2]);
    let most = limits::allocation_bytes().min(MAX_IMAGE_PIXELS as usize * image.format.pixel_size());
    ensure!(size <= most, AllocationFailure, "the image takes {size} bytes, and one of its format may take {most}");

    let copied = parent.is_none() && flags.has(cl::CL_MEM_COPY_HOST_PTR);
    let backing = match parent {
        Some(parent) => Backing::Part { parent: parent.share(), offset: 0 },
        None if flags.has(cl::CL_MEM_USE_HOST_PTR) => Backing::Host(host),
        None => Backing::Own(Allocation::new(size, limits::ALIGNMENT)?),
    };
    let memory = Memory::new(context.share(), flags, properties, backing, size, Some(image));
    // The checks do not follow what kernels write to images.
    memory.assume_initialised();
    if copied {
        let [width, rows, slices] = image.extent;
        let whole = Rectangle::pitched([0; 3], [width * image.format.pixel_size(), rows, slices], image.pitches)?;
        transfer::copy(Block::in_host(host, whole)?, Block::of(&memory, whole)?);
    }
    Ok(memory)
}

/// Tells a format that OpenCL does not have from one that we do not.
fn supported(format: cl_image_format) -> ClResult<Format> {
    let cl_image_format { image_channel_order: order, image_channel_data_type: data } = format;
    if let Some(format) = Format::new(order, data) {
        return Ok(format);
    }
    let packed = matches!(data, cl::CL_UNORM_SHORT_565 | cl::CL_UNORM_SHORT_555 | cl::CL_UNORM_INT_101010);
    let exists = match order {
        cl::CL_RGB | cl::CL_RGBx => packed,
        cl::CL_RGBA if data == cl::CL_UNORM_INT_101010_2 => true,
        _ => (cl::CL_R..=cl::CL_ABGR).contains(&order) && (cl::CL_SNORM_INT8..=cl::CL_FLOAT).contains(&data) && !packed,
    };
    let code = if exists { Code::ImageFormatNotSupported } else { Code::InvalidImageFormatDescriptor };
    Err(code.because(format_args!("there are no images of channel order {order:#x} with data type {data:#x}")))
}

fn describe(format: Format, description: &cl_image_desc) -> ClResult<Image> {
    let &cl_image_desc { image_type, image_width, image_height, image_depth, image_array_size, .. } = description;
    let shape = Shape::of_type(image_type)
        .ok_or_else(|| error!(InvalidImageDescriptor, "{image_type:#x} is not an image type"))?;
    let plain = description.num_mip_levels == 0 && description.num_samples == 0;
    ensure!(plain, InvalidImageDescriptor, "images have no mipmaps and no samples");
    ensure!(shape.supports(format), ImageFormatNotSupported, "only 2D images and their arrays can hold depths");

    let slices = if shape.is_array() { image_array_size } else { image_depth };
    let extent =
        [image_width, if shape.has_rows() { image_height } else { 1 }, if shape.has_slices() { slices } else { 1 }];
    ensure!(!extent.contains(&0), InvalidImageDescriptor, "an image of {extent:?} pixels is empty");
    let largest = shape.largest_extent();
    let fits = (0..3).all(|axis| extent[axis] <= largest[axis]);
    ensure!(fits, InvalidImageSize, "an image of {extent:?} pixels exceeds {largest:?}");

    let pixel = format.pixel_size();
    let given = [description.image_row_pitch, if shape.has_slices() { description.image_slice_pitch } else { 0 }];
    let whole = Rectangle::pitched([0; 3], [extent[0] * pixel, extent[1], extent[2]], given);
    let pitches @ [row, slice] = whole.map_err(|error| error.recoded(Code::InvalidImageDescriptor))?.pitches;
    let even = row.is_multiple_of(pixel) && slice.is_multiple_of(row);
    ensure!(even, InvalidImageDescriptor, "pitches {pitches:?} are not whole numbers of pixels and of rows");
    Ok(Image { shape, format, extent, pitches })
}

/// Checks that `image` can share the memory of `parent`, and takes an image's pitches.
fn fit_into(image: &mut Image, description: &cl_image_desc, parent: &Memory) -> ClResult {
    let Some(original) = parent.image else {
        let shares = matches!(image.shape, Shape::LineInBuffer | Shape::Plane);
        ensure!(shares, InvalidImageDescriptor, "only a 2D image or a 1D buffer image can be made from a buffer");
        let (needed, size) = (image.pitches[1], parent.size);
        ensure!(needed <= size, InvalidImageSize, "the image takes {needed} bytes, and its buffer has {size}");
        return Ok(());
    };
    let same_geometry = [image.shape, original.shape] == [Shape::Plane; 2]
        && image.extent == original.extent
        && [0, original.pitches[0]].contains(&description.image_row_pitch);
    ensure!(same_geometry, InvalidImageDescriptor, "only a 2D image can be made from another, of the same size");
    let linear_order = |format: Format| match format.channel_order {
        cl::CL_sRGBA => cl::CL_RGBA,
        cl::CL_sBGRA => cl::CL_BGRA,
        cl::CL_DEPTH => cl::CL_R,
        order => order,
    };
    let compatible = image.format.channel_type == original.format.channel_type
        && linear_order(image.format) == linear_order(original.format);
    ensure!(compatible, InvalidImageFormatDescriptor, "the format is not a view of the other image's");
    image.pitches = original.pitches;
    Ok(())
}

pub fn supported_formats(
    _: Handle<Context>,
    flags: cl_mem_flags,
    image_type: cl_mem_object_type,
    formats: OutList<cl_image_format>,
) -> ClResult {
    let written =
        Flags::new(flags)?.has(cl::CL_MEM_WRITE_ONLY | cl::CL_MEM_READ_WRITE | cl::CL_MEM_KERNEL_READ_AND_WRITE);
    let shape =
        Shape::of_type(image_type).ok_or_else(|| error!(InvalidValue, "{image_type:#x} is not an image type"))?;
    ensure!(formats.capacity() != Some(0), InvalidValue, "the list has room for nothing");
    let suits = |format: &Format| shape.supports(*format) && (format.is_writable() || !written);
    formats.fill(Format::all().filter(suits).map(raw_format).collect::<Vec<_>>().into_iter());
    Ok(())
}

fn raw_format(format: Format) -> cl_image_format {
    cl_image_format { image_channel_order: format.channel_order, image_channel_data_type: format.channel_type }
}

pub fn info(memory: Handle<Memory>, name: cl_image_info, reply: Reply) -> ClResult {
    let &Image { shape, format, extent: [width, rows, slices], pitches: [row_pitch, slice_pitch] } =
        memory.as_image()?;
    let size_if = |present: bool, size| if present { size } else { 0 };
    match name {
        cl::CL_IMAGE_FORMAT => reply.list(&[raw_format(format)]),
        cl::CL_IMAGE_ELEMENT_SIZE => reply.size(format.pixel_size()),
        cl::CL_IMAGE_ROW_PITCH => reply.size(row_pitch),
        cl::CL_IMAGE_SLICE_PITCH => reply.size(size_if(shape.has_slices(), slice_pitch)),
        cl::CL_IMAGE_WIDTH => reply.size(width),
        cl::CL_IMAGE_HEIGHT => reply.size(size_if(shape.has_rows(), rows)),
        cl::CL_IMAGE_DEPTH => reply.size(size_if(shape == Shape::Volume, slices)),
        cl::CL_IMAGE_ARRAY_SIZE => reply.size(size_if(shape.is_array(), slices)),
        cl::CL_IMAGE_BUFFER => reply.handle(memory.parent().filter(|parent| parent.image.is_none())),
        cl::CL_IMAGE_NUM_MIP_LEVELS | cl::CL_IMAGE_NUM_SAMPLES => reply.uint(0),
        _ => reply.unknown(name),
    }
}
