//! Programs and kernels.

use std::ffi::CString;
use std::fmt;
use std::ptr::{null, null_mut};

use cl_sys::{self as cl, cl_device_id, cl_int, cl_kernel, cl_program};

use crate::{Argument, Context, check, create, query, query_text, try_create};

pub struct Program {
    pub raw: cl_program,
    device: cl_device_id,
}

pub struct Kernel {
    pub raw: cl_kernel,
}

pub struct BuildError {
    pub code: cl_int,
    pub log: String,
}

/// Shows the log as its lines, so that `unwrap` is a good enough report.
impl fmt::Debug for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error {}:\n{}", self.code, self.log)
    }
}

impl Context {
    /// Builds a program that has one kernel, and returns that.
    #[track_caller]
    pub fn kernel(&self, source: impl AsRef<[u8]>, options: &str) -> Kernel {
        self.build(source, options).unwrap().only_kernel()
    }

    pub fn build(&self, source: impl AsRef<[u8]>, options: &str) -> Result<Program, BuildError> {
        self.source(source).build(options)
    }

    /// A program that has not been built.
    pub fn source(&self, source: impl AsRef<[u8]>) -> Program {
        let text = [source.as_ref(), b"\0"].concat();
        // SAFETY: one string, with its terminator.
        let raw =
            create(|code| unsafe { cl::clCreateProgramWithSource(self.raw, 1, &text.as_ptr().cast(), null(), code) });
        Program { raw, device: self.device }
    }

    /// A program that has not been built.
    pub fn il(&self, module: &[u8]) -> Result<Program, cl_int> {
        // SAFETY: the module has that length.
        let raw = try_create(|code| unsafe {
            cl::clCreateProgramWithIL(self.raw, module.as_ptr().cast(), module.len(), code)
        })?;
        Ok(Program { raw, device: self.device })
    }

    /// A program that has not been built.
    pub fn load(&self, binary: &[u8]) -> Result<Program, cl_int> {
        // SAFETY: one device, one length and one binary.
        let raw = try_create(|code| unsafe {
            cl::clCreateProgramWithBinary(self.raw, 1, &self.device, &binary.len(), &binary.as_ptr(), null_mut(), code)
        })?;
        Ok(Program { raw, device: self.device })
    }

    /// Compiles an object. Each header is a name and a text.
    pub fn compile(
        &self,
        source: impl AsRef<[u8]>,
        options: &str,
        headers: &[(&str, &str)],
    ) -> Result<Program, BuildError> {
        let (program, options) = (self.source(source), CString::new(options).unwrap());
        let held: Vec<_> =
            headers.iter().map(|&(name, text)| (CString::new(name).unwrap(), self.source(text))).collect();
        let (names, texts): (Vec<_>, Vec<_>) = held.iter().map(|(name, text)| (name.as_ptr(), text.raw)).unzip();
        let (names, texts) = if held.is_empty() { (null(), null()) } else { (names.as_ptr(), texts.as_ptr()) };
        // SAFETY: both lists have an entry for each header.
        let code = unsafe {
            cl::clCompileProgram(
                program.raw,
                0,
                null(),
                options.as_ptr(),
                held.len() as u32,
                texts,
                names,
                None,
                null_mut(),
            )
        };
        program.after(code)
    }

    pub fn link(&self, inputs: &[&Program], options: &str) -> Result<Program, BuildError> {
        let (options, mut code) = (CString::new(options).unwrap(), 0);
        let inputs: Vec<_> = inputs.iter().map(|input| input.raw).collect();
        let count = inputs.len() as u32;
        // SAFETY: the list has `count` programs.
        let raw = unsafe {
            cl::clLinkProgram(
                self.raw,
                0,
                null(),
                options.as_ptr(),
                count,
                inputs.as_ptr(),
                None,
                null_mut(),
                &mut code,
            )
        };
        if raw.is_null() {
            return Err(BuildError { code, log: String::new() });
        }
        Program { raw, device: self.device }.after(code)
    }
}

impl Program {
    pub fn build(self, options: &str) -> Result<Self, BuildError> {
        let options = CString::new(options).unwrap();
        // SAFETY: the options have their terminator.
        let code = unsafe { cl::clBuildProgram(self.raw, 0, null(), options.as_ptr(), None, null_mut()) };
        self.after(code)
    }

    /// Compiles an object with no headers.
    pub fn compile(self, options: &str) -> Result<Self, BuildError> {
        let options = CString::new(options).unwrap();
        // SAFETY: the options have their terminator.
        let code =
            unsafe { cl::clCompileProgram(self.raw, 0, null(), options.as_ptr(), 0, null(), null(), None, null_mut()) };
        self.after(code)
    }

    fn after(self, code: cl_int) -> Result<Self, BuildError> {
        if code == cl::CL_SUCCESS { Ok(self) } else { Err(BuildError { code, log: self.log() }) }
    }

    pub fn log(&self) -> String {
        // SAFETY: `query` passes a buffer of the size that it states.
        query_text(|size, value, needed| unsafe {
            cl::clGetProgramBuildInfo(self.raw, self.device, cl::CL_PROGRAM_BUILD_LOG, size, value, needed)
        })
    }

    pub fn binary(&self) -> Vec<u8> {
        // SAFETY: each buffer has the size that the library asked for.
        unsafe {
            let sizes = query(|size, value, needed| {
                cl::clGetProgramInfo(self.raw, cl::CL_PROGRAM_BINARY_SIZES, size, value, needed)
            });
            let mut binary = vec![0; sizes[0]];
            let mut pointers = [binary.as_mut_ptr()];
            let size = size_of_val(&pointers);
            check(cl::clGetProgramInfo(
                self.raw,
                cl::CL_PROGRAM_BINARIES,
                size,
                pointers.as_mut_ptr().cast(),
                null_mut(),
            ));
            binary
        }
    }

    #[track_caller]
    pub fn only_kernel(&self) -> Kernel {
        let mut raw = null_mut();
        // SAFETY: there is room for one kernel.
        check(unsafe { cl::clCreateKernelsInProgram(self.raw, 1, &mut raw, null_mut()) });
        assert!(!raw.is_null(), "the program has no kernel");
        Kernel { raw }
    }

    #[track_caller]
    pub fn kernel(&self, name: &str) -> Kernel {
        let name = CString::new(name).unwrap();
        // SAFETY: the name has its terminator.
        Kernel { raw: create(|code| unsafe { cl::clCreateKernel(self.raw, name.as_ptr(), code) }) }
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a program with the log {:?}", self.log())
    }
}

impl Kernel {
    #[track_caller]
    pub fn set_arguments(&self, arguments: &[&dyn Argument]) {
        for (index, argument) in arguments.iter().enumerate() {
            assert_eq!(self.try_set(index, *argument), cl::CL_SUCCESS, "argument {index} was refused");
        }
    }

    pub fn try_set(&self, index: usize, argument: &dyn Argument) -> cl_int {
        let (size, value) = argument.raw_argument();
        // SAFETY: `value` is null or has `size` bytes.
        unsafe { cl::clSetKernelArg(self.raw, index as u32, size, value) }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: we own one reference.
        check(unsafe { cl::clReleaseProgram(self.raw) });
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        // SAFETY: we own one reference.
        check(unsafe { cl::clReleaseKernel(self.raw) });
    }
}
