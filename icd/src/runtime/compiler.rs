//! The steps from source to machine code, each on a stack that is deep enough for it.

use std::sync::Arc;

use clc_frontend::{Header, Options, Outcome, STACK_BYTES, Unit};
use cpu_device::{Form, process, stack};

/// Each step adds its messages to `log`, and gives `None` if it fails.
pub fn compile(source: &[u8], options: &Options, headers: &[Header], log: &mut String) -> Option<Arc<Unit>> {
    logged(step(|| clc_frontend::compile(source, options, headers)), log).map(Arc::new)
}

pub fn link(units: &[Arc<Unit>], log: &mut String) -> Option<cpu_device::Program> {
    let form = if units.iter().any(|unit| unit.options().debug) { Form::Debug } else { Form::Fast };
    step(|| {
        let module = logged(clc_frontend::link(units), log)?;
        cpu_device::Program::new(module, form).inspect_err(|error| log.push_str(&format!("error: {error}\n"))).ok()
    })
}

pub fn load(bytes: &[u8], log: &mut String) -> Option<Arc<Unit>> {
    logged(step(|| Unit::from_bytes(bytes)), log).map(Arc::new)
}

fn step<R>(run: impl FnOnce() -> R) -> R {
    // The front end locks its cache of built-ins.
    let _no_fork = process::delay_forks();
    stack::with_stack(STACK_BYTES, run)
}

fn logged<T>(outcome: Outcome<T>, log: &mut String) -> Option<T> {
    log.push_str(&outcome.log);
    outcome.value
}
