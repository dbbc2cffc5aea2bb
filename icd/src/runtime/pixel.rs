//! Turns a fill colour into a pixel by running the code that `write_image` runs, so the two cannot differ.

use std::sync::{Arc, LazyLock};

use builtins::image::{FILL_SOURCE, Format};
use clc_frontend::{Options, Stage};
use cpu_device::{Argument, NdRange};

use super::{Image, Shape, compiler};
use crate::error::{ClResult, error};

/// Room for the largest pixel, aligned for any.
#[repr(align(16))]
pub struct Pixel(pub [u8; 16]);

pub fn from_colour(format: Format, colour: [u32; 4]) -> ClResult<Pixel> {
    static KERNEL: LazyLock<ClResult<Arc<cpu_device::Kernel>>> = LazyLock::new(|| {
        let mut log = String::new();
        let options = Options::parse(b"", Stage::Build).map_err(|error| error!(OutOfResources, "{error}"))?;
        let unit = compiler::compile(FILL_SOURCE.as_bytes(), &options, &[], &mut log);
        let program = unit.and_then(|unit| compiler::link(&[unit], &mut log));
        Ok(program.ok_or_else(|| error!(OutOfResources, "internal error in Clift: {log}"))?.kernels()[0].clone())
    });
    let mut pixel = Pixel([0; 16]);
    let image = Image { shape: Shape::Line, format, extent: [1; 3], pitches: [format.pixel_size(); 2] };
    let descriptor = image.descriptor(pixel.0.as_mut_ptr() as usize);
    let colour = colour.map(u32::to_ne_bytes);
    let arguments = [Argument::Image(&descriptor), Argument::Value(colour.as_flattened())];
    let one_item = NdRange { dimensions: 1, offset: [0; 3], global: [1; 3], local: [1; 3] };
    KERNEL.as_ref().map_err(Clone::clone)?.launch(&one_item, arguments.into_iter())?.run()?;
    Ok(pixel)
}
