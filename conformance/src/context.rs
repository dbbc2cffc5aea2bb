//! A context with one in-order queue.

use std::ptr::{null, null_mut};
use std::sync::Once;

use cl_sys::{self as cl, cl_command_queue, cl_context, cl_device_id, cl_int, cl_platform_id};

use crate::{Argument, Kernel, check, create, host};

pub struct Context {
    pub platform: cl_platform_id,
    pub device: cl_device_id,
    pub raw: cl_context,
    pub queue: cl_command_queue,
}

// SAFETY: OpenCL's contexts and queues may be used from any thread.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

/// The sizes of a launch. `global` decides how many dimensions it has.
#[derive(Clone, Copy, Default)]
pub struct Range<'a> {
    pub offset: Option<&'a [usize]>,
    pub global: &'a [usize],
    pub local: Option<&'a [usize]>,
}

impl Context {
    pub fn new() -> Self {
        static CHOOSE_LIBRARY: Once = Once::new();
        // SAFETY: no C code reads the environment before the loader does, below, and Rust's own readers take a lock.
        CHOOSE_LIBRARY.call_once(|| unsafe { std::env::set_var("OCL_ICD_VENDORS", host::installation()) });
        let (mut platform, mut device) = (null_mut(), null_mut());
        // SAFETY: each pointer is to a live value of the type that the call expects.
        unsafe {
            check(cl::clGetPlatformIDs(1, &mut platform, null_mut()));
            check(cl::clGetDeviceIDs(platform, cl::CL_DEVICE_TYPE_ALL, 1, &mut device, null_mut()));
            let raw = create(|code| cl::clCreateContext(null(), 1, &device, None, null_mut(), code));
            Self { platform, device, raw, queue: create(|code| cl::clCreateCommandQueue(raw, device, 0, code)) }
        }
    }

    /// Sets the arguments, runs the kernel and waits for it.
    #[track_caller]
    pub fn run(&self, kernel: &Kernel, arguments: &[&dyn Argument], global: &[usize], local: Option<&[usize]>) {
        check(self.try_run(kernel, arguments, Range { offset: None, global, local }));
    }

    /// As [`run`](Self::run), but returns the first error of the launch.
    #[track_caller]
    pub fn try_run(&self, kernel: &Kernel, arguments: &[&dyn Argument], range: Range<'_>) -> cl_int {
        kernel.set_arguments(arguments);
        let dimensions = range.global.len();
        let [offset, global, local] = [range.offset, Some(range.global), range.local]
            .map(|sizes| sizes.inspect(|sizes| assert_eq!(sizes.len(), dimensions)).map_or(null(), <[usize]>::as_ptr));
        // SAFETY: each array has `dimensions` entries. That the kernel keeps within its buffers is what tests test.
        unsafe {
            let (queue, dimensions) = (self.queue, dimensions as u32);
            match cl::clEnqueueNDRangeKernel(
                queue,
                kernel.raw,
                dimensions,
                offset,
                global,
                local,
                0,
                null(),
                null_mut(),
            ) {
                cl::CL_SUCCESS => cl::clFinish(queue),
                error => error,
            }
        }
    }
}

impl Default for Context {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: we own one reference to each.
        unsafe {
            check(cl::clReleaseCommandQueue(self.queue));
            check(cl::clReleaseContext(self.raw));
        }
    }
}
