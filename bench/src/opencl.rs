//! Just enough of OpenCL, called through an ICD's own dispatch table. Nothing is released: the process is short-lived.

use std::ffi::{CString, c_void};
use std::path::Path;
use std::process::Command;
use std::ptr::{null, null_mut};

use anyhow::{Context as _, Result, ensure};
use opencl_sys::cl_icd::_cl_icd_dispatch;
use opencl_sys::*;

/// Calls an entry point that returns an error code or, with `create`, takes a place for one last.
macro_rules! call {
    ($device:expr, $name:ident($($argument:expr),*)) => {{
        let function = $device.table.$name.context(stringify!($name))?;
        // SAFETY: each use passes handles of this platform, and pointers that are valid for the sizes given.
        let code = unsafe { function($($argument),*) };
        ensure!(code == CL_SUCCESS, "{} gave {code}", stringify!($name));
    }};
    ($device:expr, create $name:ident($($argument:expr),*)) => {{
        let (function, mut code) = ($device.table.$name.context(stringify!($name))?, 0);
        // SAFETY: as above.
        let created = unsafe { function($($argument),*, &mut code) };
        ensure!(code == CL_SUCCESS, "{} gave {code}", stringify!($name));
        created
    }};
}

/// A setting that sends the kernels through Clang and SPIR-V. Its value is options for Clang, such as `-O2`.
const THROUGH_SPIRV: &str = "BENCH_SPIRV";

fn to_spirv(source: &str, options: &str) -> Result<Vec<u8>> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, source)?;
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/to-spirv"));
    let output = command.args(options.split_whitespace()).arg(file.path()).output()?;
    ensure!(output.status.success(), "there is no SPIR-V: {}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}

pub struct Device {
    table: &'static _cl_icd_dispatch,
    id: cl_device_id,
    context: cl_context,
    queue: cl_command_queue,
}

/// A buffer or a two-dimensional image.
#[derive(Clone, Copy)]
pub struct Memory {
    pub handle: cl_mem,
    pub bytes: usize,
    region: Option<[usize; 3]>,
}

#[derive(Clone, Copy)]
pub struct Kernel(cl_kernel);

const ORIGIN: &[usize; 3] = &[0; 3];

fn first_platform(library: &Path) -> Result<cl_platform_id> {
    type LookUp = unsafe extern "system" fn(*const std::ffi::c_char) -> Option<Platforms>;
    type Platforms = unsafe extern "system" fn(u32, *mut cl_platform_id, *mut u32) -> cl_int;
    let (mut platform, mut count) = (null_mut(), 0);
    // SAFETY: an ICD exports this function, which gives the other by name. The library stays loaded.
    let code = unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(library)?));
        let look_up = library.get::<LookUp>(b"clGetExtensionFunctionAddress")?;
        look_up(c"clIcdGetPlatformIDsKHR".as_ptr()).context("the library is not an ICD")?(1, &mut platform, &mut count)
    };
    ensure!(code == CL_SUCCESS && !platform.is_null(), "the library has no platform");
    Ok(platform)
}

impl Device {
    pub fn open(library: &Path) -> Result<Self> {
        let platform = first_platform(library).with_context(|| format!("cannot load {}", library.display()))?;
        // SAFETY: every handle of an ICD starts with a pointer to its table.
        let table = unsafe { *platform.cast::<&'static _cl_icd_dispatch>() };
        let mut this = Self { table, id: null_mut(), context: null_mut(), queue: null_mut() };
        call!(this, clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &mut this.id, null_mut()));
        this.context = call!(this, create clCreateContext(null(), 1, &this.id, None, null_mut()));
        this.queue = call!(this, create clCreateCommandQueue(this.context, this.id, 0));
        Ok(this)
    }

    pub fn build(&self, source: &str, options: &str, name: &str) -> Result<Kernel> {
        let (options, name) = (CString::new(options)?, CString::new(name)?);
        let program = match std::env::var(THROUGH_SPIRV) {
            Ok(clang) => {
                let module = to_spirv(source, &clang)?;
                call!(self, create clCreateProgramWithIL(self.context, module.as_ptr().cast(), module.len()))
            }
            Err(_) => {
                let mut text = source.as_ptr().cast();
                call!(self, create clCreateProgramWithSource(self.context, 1, &mut text, &source.len()))
            }
        };
        call!(self, clBuildProgram(program, 1, &self.id, options.as_ptr(), None, null_mut()));
        Ok(Kernel(call!(self, create clCreateKernel(program, name.as_ptr()))))
    }

    pub fn buffer(&self, bytes: usize) -> Result<Memory> {
        let handle = call!(self, create clCreateBuffer(self.context, CL_MEM_READ_WRITE, bytes, null_mut()));
        Ok(Memory { handle, bytes, region: None })
    }

    /// Channels of one byte are normalised, and those of four are floats.
    pub fn image(&self, [width, height, channels]: [usize; 3], channel_bytes: usize) -> Result<Memory> {
        let format = cl_image_format {
            image_channel_order: if channels == 1 { CL_R } else { CL_RGBA },
            image_channel_data_type: if channel_bytes == 1 { CL_UNORM_INT8 } else { CL_FLOAT },
        };
        // SAFETY: every field is an integer or a pointer.
        let mut description: cl_image_desc = unsafe { std::mem::zeroed() };
        (description.image_type, description.image_width, description.image_height) =
            (CL_MEM_OBJECT_IMAGE2D, width, height);
        let handle =
            call!(self, create clCreateImage(self.context, CL_MEM_READ_WRITE, &format, &description, null_mut()));
        Ok(Memory { handle, bytes: width * height * channels * channel_bytes, region: Some([width, height, 1]) })
    }

    pub fn write(&self, to: Memory, bytes: &[u8]) -> Result<()> {
        let data = bytes[..to.bytes].as_ptr().cast::<c_void>().cast_mut();
        match to.region {
            None => call!(
                self,
                clEnqueueWriteBuffer(self.queue, to.handle, CL_TRUE, 0, to.bytes, data, 0, null(), null_mut())
            ),
            Some(region) => call!(
                self,
                clEnqueueWriteImage(
                    self.queue,
                    to.handle,
                    CL_TRUE,
                    ORIGIN.as_ptr(),
                    region.as_ptr(),
                    0,
                    0,
                    data,
                    0,
                    null(),
                    null_mut()
                )
            ),
        }
        Ok(())
    }

    pub fn read(&self, from: Memory, bytes: &mut [u8]) -> Result<()> {
        let data = bytes[..from.bytes].as_mut_ptr().cast();
        match from.region {
            None => call!(
                self,
                clEnqueueReadBuffer(self.queue, from.handle, CL_TRUE, 0, from.bytes, data, 0, null(), null_mut())
            ),
            Some(region) => call!(
                self,
                clEnqueueReadImage(
                    self.queue,
                    from.handle,
                    CL_TRUE,
                    ORIGIN.as_ptr(),
                    region.as_ptr(),
                    0,
                    0,
                    data,
                    0,
                    null(),
                    null_mut()
                )
            ),
        }
        Ok(())
    }

    pub fn copy(&self, from: Memory, to: Memory) -> Result<()> {
        match from.region {
            None => call!(
                self,
                clEnqueueCopyBuffer(self.queue, from.handle, to.handle, 0, 0, from.bytes, 0, null(), null_mut())
            ),
            Some(region) => call!(
                self,
                clEnqueueCopyImage(
                    self.queue,
                    from.handle,
                    to.handle,
                    ORIGIN.as_ptr(),
                    ORIGIN.as_ptr(),
                    region.as_ptr(),
                    0,
                    null(),
                    null_mut()
                )
            ),
        }
        self.finish()
    }

    pub fn fill(&self, memory: Memory, pattern: &[f32; 4]) -> Result<()> {
        let pattern = pattern.as_ptr().cast();
        match memory.region {
            None => call!(
                self,
                clEnqueueFillBuffer(self.queue, memory.handle, pattern, 4, 0, memory.bytes, 0, null(), null_mut())
            ),
            Some(region) => call!(
                self,
                clEnqueueFillImage(
                    self.queue,
                    memory.handle,
                    pattern,
                    ORIGIN.as_ptr(),
                    region.as_ptr(),
                    0,
                    null(),
                    null_mut()
                )
            ),
        }
        self.finish()
    }

    pub fn set<T: ?Sized>(&self, kernel: Kernel, index: usize, value: &T) -> Result<()> {
        call!(self, clSetKernelArg(kernel.0, index as u32, size_of_val(value), std::ptr::from_ref(value).cast()));
        Ok(())
    }

    pub fn set_local(&self, kernel: Kernel, index: usize, bytes: usize) -> Result<()> {
        call!(self, clSetKernelArg(kernel.0, index as u32, bytes, null()));
        Ok(())
    }

    pub fn enqueue(&self, kernel: Kernel, global: &[usize], local: Option<&[usize]>) -> Result<()> {
        let local = local.map_or(null(), <[usize]>::as_ptr);
        call!(
            self,
            clEnqueueNDRangeKernel(
                self.queue,
                kernel.0,
                global.len() as u32,
                null(),
                global.as_ptr(),
                local,
                0,
                null(),
                null_mut()
            )
        );
        Ok(())
    }

    pub fn finish(&self) -> Result<()> {
        call!(self, clFinish(self.queue));
        Ok(())
    }
}
