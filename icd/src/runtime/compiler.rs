//! The steps from source to machine code, each on a stack that is deep enough for it.

use std::sync::Arc;

use clc_frontend::{Header, Options, Outcome, STACK_BYTES};
use cpu_device::{Form, process, stack};
use spirv_frontend::{Il, Specialisation};

/// A compiled source or module.
#[derive(Clone)]
pub enum Unit {
    OpenClC(Arc<clc_frontend::Unit>),
    SpirV(Arc<spirv_frontend::Unit>),
}

impl Unit {
    pub fn options(&self) -> &Options {
        match self {
            Self::OpenClC(unit) => unit.options(),
            Self::SpirV(unit) => unit.options(),
        }
    }
}

/// Each step adds its messages to `log`, and gives `None` if it fails.
pub fn compile(source: &[u8], options: &Options, headers: &[Header], log: &mut String) -> Option<Unit> {
    logged(step(|| clc_frontend::compile(source, options, headers)), log).map(|unit| Unit::OpenClC(unit.into()))
}

pub fn read_il(bytes: &[u8]) -> Result<Arc<Il>, spirv_frontend::Error> {
    step(|| Il::read(bytes)).map(Arc::new)
}

pub fn compile_il(il: Arc<Il>, options: &Options, constants: Specialisation, log: &mut String) -> Option<Unit> {
    logged(spirv_frontend::compile(il, options, constants), log).map(|unit| Unit::SpirV(unit.into()))
}

pub fn link(units: &[Unit], log: &mut String) -> Option<cpu_device::Program> {
    let form = if units.iter().any(|unit| unit.options().debug) { Form::Debug } else { Form::Fast };
    let (mut opencl_c, mut spirv) = (Vec::new(), Vec::new());
    for unit in units.iter().cloned() {
        match unit {
            Unit::OpenClC(unit) => opencl_c.push(unit),
            Unit::SpirV(unit) => spirv.push(unit),
        }
    }
    step(|| {
        let linked =
            if spirv.is_empty() { clc_frontend::link(&opencl_c) } else { spirv_frontend::link(&spirv, &opencl_c) };
        let module = logged(linked, log)?;
        cpu_device::Program::new(module, form).inspect_err(|error| log.push_str(&format!("error: {error}\n"))).ok()
    })
}

pub fn load_opencl_c(bytes: &[u8], log: &mut String) -> Option<Unit> {
    logged(step(|| clc_frontend::Unit::from_bytes(bytes)), log).map(|unit| Unit::OpenClC(unit.into()))
}

pub fn load_spirv(bytes: &[u8], log: &mut String) -> Option<Unit> {
    logged(step(|| spirv_frontend::Unit::from_bytes(bytes)), log).map(|unit| Unit::SpirV(unit.into()))
}

fn step<R>(run: impl FnOnce() -> R) -> R {
    // The front ends lock their tables.
    let _no_fork = process::delay_forks();
    stack::with_stack(STACK_BYTES, run)
}

fn logged<T>(outcome: Outcome<T>, log: &mut String) -> Option<T> {
    log.push_str(&outcome.log);
    outcome.value
}
