//! Judges the coordinates of an image access that has no addressing mode. The built-ins stay inside whatever they get.

use kernel_ir::abi::ImageDescriptor;
use kernel_ir::checks::abi::{UNSAMPLED_READ, UNSAMPLED_WRITE};

use super::hooks::{Caller, Complaint};
use super::report::Kind;

/// The bit of a sampler that makes coordinates run from 0 to 1.
const NORMALISED: u64 = 1;

impl Caller<'_> {
    pub fn use_image(&self, image: &ImageDescriptor, object: u64, sampler: u64, at: [f64; 3]) {
        let mut sizes = [image.width, image.height, image.depth];
        let layer_axis = (image.array_size > 1).then_some(if image.height == 1 && at[2] == 0.0 { 1 } else { 2 });
        layer_axis.into_iter().for_each(|axis| sizes[axis] = image.array_size);
        let is_inside = |axis: usize| match sampler {
            UNSAMPLED_READ | UNSAMPLED_WRITE => (0.0..sizes[axis].into()).contains(&at[axis]),
            // A sampler clamps the layer, whatever its mode.
            _ if layer_axis == Some(axis) => true,
            _ if sampler & NORMALISED != 0 => (0.0..=1.0).contains(&at[axis]),
            _ => (0.0..sizes[axis].into()).contains(&at[axis]),
        };
        if !(0..3).all(is_inside) {
            self.report(Kind::OutOfBounds, || {
                let verb = if sampler == UNSAMPLED_WRITE { "write" } else { "read" };
                let name = self.group.named(object).map_or("", |named| &named.name);
                let ([x, y, z], [width, height, depth]) = (at, sizes);
                let message =
                    format!("{verb} at ({x},{y},{z}) of image `{name}`, whose size is {width}x{height}x{depth}");
                Complaint { message, object, ..Complaint::default() }
            });
        }
    }
}
