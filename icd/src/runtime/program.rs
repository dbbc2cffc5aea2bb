//! Programs and their builds. All devices are the same CPU, so a program has one build, which serves them all.

use std::sync::{Arc, Mutex};

use clc_frontend::{Header, Options};
use opencl_sys::{self as cl, cl_build_status};
use spirv_frontend::{Il, Specialisation};

use super::compiler::{self, Unit};
use super::{Binary, BinaryKind, Context, Device, lock};
use crate::abi::{Kind, Object, Ref};
use crate::error::{ClResult, Code, catch, ensure, error};

pub enum Origin {
    Source(Vec<u8>),
    /// SPIR-V, and the constants that the host has set for its next build.
    Il(Arc<Il>, Mutex<Specialisation>),
    Binary(Arc<Binary>),
    Link,
}

/// How the latest build, compile or link went.
#[derive(Clone)]
pub struct Build {
    pub status: cl_build_status,
    pub options: Vec<u8>,
    pub log: String,
    pub binary: Option<Arc<Binary>>,
    pub executable: Option<Arc<Executable>>,
    /// `-cl-kernel-arg-info` was given, to this step or to one of its units.
    pub describes_arguments: bool,
}

/// Machine code, which each kernel object made from it holds.
pub type Executable = cpu_device::Program;

type Product = (Arc<Binary>, Option<Executable>);

pub struct Program {
    pub context: Ref<Context>,
    pub devices: Vec<Ref<Device>>,
    pub origin: Origin,
    build: Mutex<Arc<Build>>,
    /// Each kernel object holds a copy, so the count says whether any is left.
    pub(super) attached_kernels: Arc<()>,
}

impl Program {
    pub fn new(context: Ref<Context>, devices: Vec<Ref<Device>>, origin: Origin) -> Ref<Self> {
        let build = Mutex::new(Arc::new(Build::empty(cl::CL_BUILD_NONE, b"", &origin)));
        Object::new(Self { context, devices, origin, build, attached_kernels: Arc::default() })
    }

    pub fn latest(&self) -> Arc<Build> {
        lock(&self.build).clone()
    }

    pub fn executable(&self) -> ClResult<Arc<Executable>> {
        let executable = self.latest().executable.clone();
        executable.ok_or_else(|| error!(InvalidProgramExecutable, "the program has not been built into an executable"))
    }

    pub fn source(&self) -> ClResult<&[u8]> {
        match &self.origin {
            Origin::Source(source) => Ok(source),
            _ => Err(error!(InvalidOperation, "the program was not made from source")),
        }
    }

    pub fn specialise(&self, id: u32, value: Option<&[u8]>) -> ClResult {
        let Origin::Il(il, constants) = &self.origin else {
            return Err(error!(InvalidProgram, "the program was not made from SPIR-V"));
        };
        let size = il.constant_size(id).ok_or_else(|| error!(InvalidSpecId, "no constant has the SpecId {id}"))?;
        let value = value.ok_or_else(|| error!(InvalidValue, "the value is NULL"))?;
        ensure!(value.len() == size, InvalidValue, "constant {id} has {size} bytes, and not {}", value.len());
        lock(constants).insert(id, value.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte)));
        Ok(())
    }

    /// Marks the start of a build, compile or link, which must follow.
    pub fn begin(&self, options: &[u8]) -> ClResult {
        let mut build = lock(&self.build);
        ensure!(build.status != cl::CL_BUILD_IN_PROGRESS, InvalidOperation, "the program is being built already");
        ensure!(Arc::strong_count(&self.attached_kernels) == 1, InvalidOperation, "the program still has kernels");
        *build = Arc::new(Build::empty(cl::CL_BUILD_IN_PROGRESS, options, &self.origin));
        Ok(())
    }

    pub fn build(&self, options: ClResult<Options>) -> ClResult {
        self.attempt(Code::BuildProgramFailure, options, |options, log| {
            let units = match &self.origin {
                Origin::Binary(binary) => binary.units.clone(),
                _ => vec![self.unit(options, &[], log)?],
            };
            let executable = compiler::link(&units, log)?;
            Some((Binary::new(BinaryKind::Executable, units), Some(executable)))
        })
    }

    pub fn compile(&self, options: ClResult<Options>, headers: &[Header]) -> ClResult {
        self.attempt(Code::CompileProgramFailure, options, |options, log| {
            Some((Binary::new(BinaryKind::Object, vec![self.unit(options, headers, log)?]), None))
        })
    }

    fn unit(&self, options: &Options, headers: &[Header], log: &mut String) -> Option<Unit> {
        match &self.origin {
            Origin::Source(source) => compiler::compile(source, options, headers, log),
            Origin::Il(il, constants) => compiler::compile_il(il.clone(), options, lock(constants).clone(), log),
            Origin::Binary(_) | Origin::Link => unreachable!("only source and SPIR-V are compiled"),
        }
    }

    pub fn link(&self, options: Options, inputs: &[Arc<Binary>]) -> ClResult {
        self.attempt(Code::LinkProgramFailure, Ok(options), |options, log| {
            let units: Vec<_> = inputs.iter().flat_map(|input| input.units.iter().cloned()).collect();
            if options.create_library {
                return Some((Binary::new(BinaryKind::Library, units), None));
            }
            let executable = compiler::link(&units, log)?;
            Some((Binary::new(BinaryKind::Executable, units), Some(executable)))
        })
    }

    /// Runs `step` and records how it went. Bad options, and a panic in the compiler, reach the log as well.
    fn attempt(
        &self,
        failure: Code,
        options: ClResult<Options>,
        step: impl FnOnce(&Options, &mut String) -> Option<Product>,
    ) -> ClResult {
        let mut build = Build::clone(&self.latest());
        build.describes_arguments = options.as_ref().is_ok_and(|options| options.kernel_arg_info);
        let product = options
            .and_then(|options| catch(|| Ok(step(&options, &mut build.log))).map_err(|panic| panic.recoded(failure)))
            .inspect_err(|error| build.log.push_str(&format!("error: {}\n", error.reason())))
            .and_then(|product| product.ok_or_else(|| failure.because(build.log.trim_end())));
        build.status = if product.is_ok() { cl::CL_BUILD_SUCCESS } else { cl::CL_BUILD_ERROR };
        let result = product.map(|(binary, executable)| {
            build.describes_arguments |= binary.units.iter().any(|unit| unit.options().kernel_arg_info);
            (build.binary, build.executable) = (Some(binary), executable.map(Arc::new));
        });
        *lock(&self.build) = Arc::new(build);
        result
    }
}

impl Build {
    fn empty(status: cl_build_status, options: &[u8], origin: &Origin) -> Self {
        let binary = if let Origin::Binary(binary) = origin { Some(binary.clone()) } else { None };
        Self {
            status,
            options: options.to_vec(),
            log: String::new(),
            binary,
            executable: None,
            describes_arguments: false,
        }
    }
}

impl Kind for Program {
    const NAME: &str = "program";
    const INVALID: Code = Code::InvalidProgram;

    fn context(this: &Object<Self>) -> Option<&Ref<Context>> {
        Some(&this.context)
    }
}
