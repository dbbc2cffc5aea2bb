//! Images as the host handles them. Every `unsafe` block passes the API live objects and buffers of the right size.

use std::ptr::{null, null_mut};

use cl_sys::*;
use conformance::{Context, Plain, check, try_create};

fn filled<T: Plain>(context: &Context, format: (u32, u32), colour: impl Plain, before: [T; 3]) -> Vec<T> {
    let image = context.image(CL_MEM_OBJECT_IMAGE2D, format, [3, 1, 1], &before);
    let (colour, origin, region) = ((&raw const colour).cast(), [1, 0, 0].as_ptr(), [1; 3].as_ptr());
    check(unsafe { clEnqueueFillImage(context.queue, image.raw(), colour, origin, region, 0, null(), null_mut()) });
    image.read()
}

#[test]
fn a_fill_converts_its_colour_as_a_kernel_would() {
    let context = Context::new();
    let colour = [1.0f32, 0.5, -3.0, 0.2];
    assert_eq!(filled(&context, (CL_BGRA, CL_UNORM_INT8), colour, [[9u8; 4]; 3]), [[9; 4], [0, 128, 255, 51], [9; 4]]);
    assert_eq!(filled(&context, (CL_RG, CL_HALF_FLOAT), colour, [[9u16; 2]; 3]), [[9; 2], [0x3c00, 0x3800], [9; 2]]);
    assert_eq!(filled(&context, (CL_sRGBA, CL_UNORM_INT8), colour, [[9u8; 4]; 3])[1], [255, 188, 0, 51]);
    assert_eq!(filled(&context, (CL_R, CL_SIGNED_INT8), [-1000, 0, 0, 0], [9i8; 3]), [9, -128, 9]);
    assert_eq!(filled(&context, (CL_DEPTH, CL_FLOAT), 0.25f32, [9f32; 3]), [9.0, 0.25, 9.0]);
}

#[test]
fn the_layers_of_a_1d_array_copy_to_the_rows_of_a_2d_image() {
    let (context, format) = (Context::new(), (CL_R, CL_UNSIGNED_INT8));
    let layers = context.image(CL_MEM_OBJECT_IMAGE1D_ARRAY, format, [3, 3, 1], &[1u8, 2, 3, 4, 5, 6, 7, 8, 9]);
    let plane = context.image(CL_MEM_OBJECT_IMAGE2D, format, [3, 2, 1], &[0u8; 6]);
    let copy = |from: [usize; 3], region: [usize; 3]| unsafe {
        let (from, to, region) = (from.as_ptr(), [0; 3].as_ptr(), region.as_ptr());
        clEnqueueCopyImage(context.queue, layers.raw(), plane.raw(), from, to, region, 0, null(), null_mut())
    };
    check(copy([1, 1, 0], [2, 2, 1]));
    assert_eq!(plane.read(), [5, 6, 0, 8, 9, 0]);
    for (from, region) in
        [([1, 2, 0], [2, 2, 1]), ([0, 0, 1], [1; 3]), ([usize::MAX, 0, 0], [2, 1, 1]), ([0; 3], [1, 0, 1])]
    {
        assert_eq!(copy(from, region), CL_INVALID_VALUE);
    }
}

fn description(width: usize, height: usize, row_pitch: usize, buffer: cl_mem) -> cl_image_desc {
    let (image_type, image_row_pitch) = (CL_MEM_OBJECT_IMAGE2D, row_pitch);
    cl_image_desc {
        image_type,
        image_width: width,
        image_height: height,
        image_row_pitch,
        buffer,
        ..unsafe { std::mem::zeroed() }
    }
}

fn try_image(context: &Context, format: (u32, u32), description: cl_image_desc) -> Result<cl_mem, cl_int> {
    let format = cl_image_format { image_channel_order: format.0, image_channel_data_type: format.1 };
    try_create(|code| unsafe { clCreateImage(context.raw, 0, &format, &description, null_mut(), code) })
}

#[test]
fn an_image_made_from_a_buffer_shares_its_bytes() {
    let context = Context::new();
    let buffer = context.zeros::<u8>(6);
    let image = try_image(&context, (CL_R, CL_UNSIGNED_INT8), description(2, 2, 3, buffer.raw)).unwrap();
    let source = "kernel void k(write_only image2d_t image) {
                      int x = get_global_id(0), y = get_global_id(1);
                      write_imageui(image, (int2)(x, y), (uint4)(1 + x + 10 * y)); }";
    context.run(&context.kernel(source, ""), &[&(image as usize)], &[2, 2], None);
    assert_eq!(buffer.read(), [1, 2, 0, 11, 12, 0]);
}

#[test]
fn each_fault_in_a_description_has_its_code() {
    let (context, good, none) = (Context::new(), (CL_RGBA, CL_UNORM_INT8), null_mut());
    let buffer = context.zeros::<u8>(64);
    for (format, description, code) in [
        ((CL_RGB, CL_FLOAT), description(1, 1, 0, none), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
        ((CL_RGx, CL_FLOAT), description(1, 1, 0, none), CL_IMAGE_FORMAT_NOT_SUPPORTED),
        (good, description(0, 1, 0, none), CL_INVALID_IMAGE_DESCRIPTOR),
        (good, description(1, usize::MAX, 0, none), CL_INVALID_IMAGE_SIZE),
        (good, description(2, 2, 16, none), CL_INVALID_IMAGE_DESCRIPTOR),
        (good, description(2, 2, 9, buffer.raw), CL_INVALID_IMAGE_DESCRIPTOR),
        (good, description(4, 5, 0, buffer.raw), CL_INVALID_IMAGE_SIZE),
        (good, description(4, 4, 1 << 63, buffer.raw), CL_INVALID_IMAGE_DESCRIPTOR),
    ] {
        assert_eq!(try_image(&context, format, description), Err(code));
    }
}
