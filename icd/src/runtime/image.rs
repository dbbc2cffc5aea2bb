//! The geometry of images.
//!
//! Inside the runtime every image is a box of columns, rows and slices, and the images of an array are its slices. The
//! API differs for 1D arrays, whose index is its second coordinate.

use builtins::image::Format;
use kernel_ir::ImageKind;
use kernel_ir::abi::ImageDescriptor;
use opencl_sys::{self as cl, cl_mem_object_type};

use super::limits;
use crate::error::{ClResult, ensure};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Shape {
    Line = cl::CL_MEM_OBJECT_IMAGE1D,
    LineInBuffer = cl::CL_MEM_OBJECT_IMAGE1D_BUFFER,
    Lines = cl::CL_MEM_OBJECT_IMAGE1D_ARRAY,
    Plane = cl::CL_MEM_OBJECT_IMAGE2D,
    Planes = cl::CL_MEM_OBJECT_IMAGE2D_ARRAY,
    Volume = cl::CL_MEM_OBJECT_IMAGE3D,
}

impl Shape {
    pub fn of_type(image_type: cl_mem_object_type) -> Option<Self> {
        let all = [Self::Line, Self::LineInBuffer, Self::Lines, Self::Plane, Self::Planes, Self::Volume];
        all.into_iter().find(|&shape| shape as cl_mem_object_type == image_type)
    }

    pub fn has_rows(self) -> bool {
        matches!(self, Self::Plane | Self::Planes | Self::Volume)
    }

    pub fn is_array(self) -> bool {
        matches!(self, Self::Lines | Self::Planes)
    }

    pub fn has_slices(self) -> bool {
        self.is_array() || self == Self::Volume
    }

    pub fn largest_extent(self) -> [usize; 3] {
        match self {
            Self::LineInBuffer => [limits::image_buffer_pixels(), 1, 1],
            Self::Volume => [limits::IMAGE_3D_EXTENT; 3],
            _ => [limits::IMAGE_2D_EXTENT, limits::IMAGE_2D_EXTENT, limits::IMAGE_ARRAY_SIZE],
        }
    }

    pub fn supports(self, format: Format) -> bool {
        !format.is_depth() || matches!(self, Self::Plane | Self::Planes)
    }
}

#[derive(Clone, Copy)]
pub struct Image {
    pub shape: Shape,
    pub format: Format,
    /// Columns, rows and slices; 1 where the shape has none.
    pub extent: [usize; 3],
    /// The bytes from row to row and from slice to slice.
    pub pitches: [usize; 2],
}

impl Image {
    /// Turns the API's origin and region, in pixels, into those of the box, with columns in bytes.
    pub fn locate(&self, mut origin: [usize; 3], mut region: [usize; 3]) -> ClResult<([usize; 3], [usize; 3])> {
        let given = (origin, region);
        if self.shape == Shape::Lines {
            origin.swap(1, 2);
            region.swap(1, 2);
        }
        ensure!(!region.contains(&0), InvalidValue, "the region {:?} is empty", given.1);
        let inside = (0..3).all(|axis| origin[axis].saturating_add(region[axis]) <= self.extent[axis]);
        ensure!(inside, InvalidValue, "the region {:?} at {:?} is outside the image", given.1, given.0);
        origin[0] *= self.format.pixel_size();
        region[0] *= self.format.pixel_size();
        Ok((origin, region))
    }

    /// The type of kernel parameter that takes this image.
    pub fn kind(&self) -> ImageKind {
        match (self.shape, self.format.is_depth()) {
            (Shape::Line, _) => ImageKind::Image1d,
            (Shape::LineInBuffer, _) => ImageKind::Image1dBuffer,
            (Shape::Lines, _) => ImageKind::Image1dArray,
            (Shape::Plane, false) => ImageKind::Image2d,
            (Shape::Plane, true) => ImageKind::Image2dDepth,
            (Shape::Planes, false) => ImageKind::Image2dArray,
            (Shape::Planes, true) => ImageKind::Image2dArrayDepth,
            (Shape::Volume, _) => ImageKind::Image3d,
        }
    }

    pub fn descriptor(&self, address: usize) -> ImageDescriptor {
        let [width, height, slices] = self.extent.map(|size| size as u32);
        let (depth, array_size) = if self.shape.is_array() { (1, slices) } else { (slices, 1) };
        ImageDescriptor {
            data: address as u64,
            row_pitch: self.pitches[0] as u64,
            slice_pitch: self.pitches[1] as u64,
            width,
            height,
            depth,
            array_size,
            channel_order: self.format.channel_order,
            channel_type: self.format.channel_type,
        }
    }
}
