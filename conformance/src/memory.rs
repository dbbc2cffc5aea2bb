//! Buffers, images, samplers and the other kinds of kernel argument.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::{null, null_mut};

use cl_sys::{self as cl, cl_image_desc, cl_image_format, cl_mem, cl_sampler};

use crate::{Context, check, create};

/// A type that kernels and the host can share as bytes. Arrays stand for OpenCL's vectors.
///
/// # Safety
/// Every pattern of bits must be a value of the type.
pub unsafe trait Plain: Copy + 'static {}

macro_rules! plain {
    // SAFETY: these are all numbers.
    ($($type:ty),*) => { $(unsafe impl Plain for $type {})* };
}
plain!(u8, i8, u16, i16, u32, i32, u64, i64, usize, isize, half::f16, f32, f64);
// SAFETY: an array has nothing but its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

pub(crate) fn zeroed<T: Plain>(len: usize) -> Vec<T> {
    // SAFETY: any bits are a `T`.
    vec![unsafe { std::mem::zeroed() }; len]
}

pub trait Argument {
    /// The size and the value for `clSetKernelArg`.
    fn raw_argument(&self) -> (usize, *const c_void);
}

fn by_address<T: ?Sized>(value: &T) -> (usize, *const c_void) {
    (size_of_val(value), std::ptr::from_ref(value).cast())
}

impl<T: Plain> Argument for T {
    fn raw_argument(&self) -> (usize, *const c_void) {
        by_address(self)
    }
}

/// A value whose size is known only at run time.
impl<T: Plain> Argument for Vec<T> {
    fn raw_argument(&self) -> (usize, *const c_void) {
        by_address(self.as_slice())
    }
}

/// So many bytes of local memory.
pub struct Local(pub usize);

impl Argument for Local {
    fn raw_argument(&self) -> (usize, *const c_void) {
        (self.0, null())
    }
}

pub struct Buffer<'a, T> {
    pub raw: cl_mem,
    context: &'a Context,
    len: usize,
    element: PhantomData<T>,
}

/// An image whose channels, or whole pixels, are read as `T`.
pub struct Image<'a, T> {
    memory: Buffer<'a, T>,
    region: [usize; 3],
}

pub struct Sampler {
    pub raw: cl_sampler,
}

const COPIED: u64 = cl::CL_MEM_READ_WRITE | cl::CL_MEM_COPY_HOST_PTR;

impl Context {
    #[track_caller]
    pub fn buffer<T: Plain>(&self, values: &[T]) -> Buffer<'_, T> {
        let (size, host) = by_address(values);
        // SAFETY: the values are only copied.
        let raw = create(|code| unsafe { cl::clCreateBuffer(self.raw, COPIED, size, host.cast_mut(), code) });
        Buffer { raw, context: self, len: values.len(), element: PhantomData }
    }

    #[track_caller]
    pub fn zeros<T: Plain>(&self, len: usize) -> Buffer<'_, T> {
        self.buffer(&zeroed(len))
    }

    /// `format` is a channel order and a channel type. `region` is the whole image as `clEnqueueReadImage` counts it, so
    /// an array's length follows its last dimension. `values` fill it exactly.
    #[track_caller]
    pub fn image<T: Plain>(
        &self,
        image_type: u32,
        format: (u32, u32),
        region: [usize; 3],
        values: &[T],
    ) -> Image<'_, T> {
        let format = cl_image_format { image_channel_order: format.0, image_channel_data_type: format.1 };
        let description = cl_image_desc {
            image_type,
            image_width: region[0],
            image_height: region[1],
            image_depth: region[2],
            image_array_size: region[if image_type == cl::CL_MEM_OBJECT_IMAGE1D_ARRAY { 1 } else { 2 }],
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: null_mut(),
        };
        // SAFETY: the size is checked before the values are copied.
        unsafe {
            let raw = if image_type == cl::CL_MEM_OBJECT_IMAGE1D_BUFFER {
                let buffer = self.buffer(values);
                let description = cl_image_desc { buffer: buffer.raw, ..description };
                create(|code| cl::clCreateImage(self.raw, 0, &format, &description, null_mut(), code))
            } else {
                create(|code| cl::clCreateImage(self.raw, 0, &format, &description, null_mut(), code))
            };
            let pixel: Vec<usize> = crate::query(|size, value, needed| {
                cl::clGetImageInfo(raw, cl::CL_IMAGE_ELEMENT_SIZE, size, value, needed)
            });
            assert_eq!(
                size_of_val(values),
                pixel[0] * region.iter().product::<usize>(),
                "the values do not fit the image"
            );
            let (origin, host) = ([0; 3].as_ptr(), values.as_ptr().cast());
            check(cl::clEnqueueWriteImage(
                self.queue,
                raw,
                cl::CL_TRUE,
                origin,
                region.as_ptr(),
                0,
                0,
                host,
                0,
                null(),
                null_mut(),
            ));
            Image { memory: Buffer { raw, context: self, len: values.len(), element: PhantomData }, region }
        }
    }

    #[track_caller]
    pub fn sampler(&self, normalized: bool, addressing: u32, filter: u32) -> Sampler {
        // SAFETY: the context is live.
        Sampler {
            raw: create(|code| unsafe { cl::clCreateSampler(self.raw, normalized.into(), addressing, filter, code) }),
        }
    }
}

impl<T: Plain> Buffer<'_, T> {
    #[track_caller]
    pub fn read(&self) -> Vec<T> {
        let mut values = zeroed::<T>(self.len);
        let (queue, size, host) = (self.context.queue, size_of_val(&*values), values.as_mut_ptr().cast());
        // SAFETY: the read blocks, and `values` has `size` bytes.
        check(unsafe { cl::clEnqueueReadBuffer(queue, self.raw, cl::CL_TRUE, 0, size, host, 0, null(), null_mut()) });
        values
    }

    #[track_caller]
    pub fn write(&self, values: &[T]) {
        let (queue, (size, host)) = (self.context.queue, by_address(values));
        // SAFETY: the write blocks, and `values` has `size` bytes.
        check(unsafe { cl::clEnqueueWriteBuffer(queue, self.raw, cl::CL_TRUE, 0, size, host, 0, null(), null_mut()) });
    }
}

impl<T: Plain> Image<'_, T> {
    pub fn raw(&self) -> cl_mem {
        self.memory.raw
    }

    #[track_caller]
    pub fn read(&self) -> Vec<T> {
        let mut values = zeroed::<T>(self.memory.len);
        let (queue, host) = (self.memory.context.queue, values.as_mut_ptr().cast());
        let (origin, region) = ([0; 3].as_ptr(), self.region.as_ptr());
        // SAFETY: the read blocks, and `values` is as large as the image.
        check(unsafe {
            cl::clEnqueueReadImage(queue, self.raw(), cl::CL_TRUE, origin, region, 0, 0, host, 0, null(), null_mut())
        });
        values
    }
}

impl<T> Argument for Buffer<'_, T> {
    fn raw_argument(&self) -> (usize, *const c_void) {
        by_address(&self.raw)
    }
}

impl<T> Argument for Image<'_, T> {
    fn raw_argument(&self) -> (usize, *const c_void) {
        self.memory.raw_argument()
    }
}

impl Argument for Sampler {
    fn raw_argument(&self) -> (usize, *const c_void) {
        by_address(&self.raw)
    }
}

impl<T> Drop for Buffer<'_, T> {
    fn drop(&mut self) {
        // SAFETY: we own one reference.
        check(unsafe { cl::clReleaseMemObject(self.raw) });
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        // SAFETY: we own one reference.
        check(unsafe { cl::clReleaseSampler(self.raw) });
    }
}
