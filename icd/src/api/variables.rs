//! Copies to and from a program's variables by name: the calls of Intel's through which SYCL's `device_global` works.

use std::ffi::CStr;

use opencl_sys as cl;

use super::svm;
use crate::abi::{Events, Handle, HostPointer};
use crate::error::{ClResult, ensure, error};
use crate::runtime::transfer::{Block, copy_command};
use crate::runtime::{Command, Program, Queue};

/// A call that copies `size` bytes from `offset` in the variable, in the direction that `IS_WRITE` says.
pub fn copy<const IS_WRITE: bool>(
    queue: Handle<Queue>,
    program: Handle<Program>,
    name: Option<&CStr>,
    blocking: bool,
    size: usize,
    offset: usize,
    pointer: HostPointer,
    events: Events,
) -> ClResult {
    queue.context.check_owns(&program)?;
    let (executable, name) = (program.executable()?, name.map(CStr::to_string_lossy).unwrap_or_default());
    let addresses =
        executable.variable(&name).ok_or_else(|| error!(InvalidArgValue, "there is no variable `{name}`"))?;
    let fits = offset.checked_add(size).is_some_and(|end| end <= addresses.len());
    ensure!(fits, InvalidValue, "`{name}` has {} bytes, and not {size} from {offset} on", addresses.len());
    let (variable, host) = (Block::in_program(addresses.start + offset, size), svm::block(&queue, pointer, size)?);
    let command = match IS_WRITE {
        true => copy_command(cl::CL_COMMAND_WRITE_BUFFER, host, variable),
        false => copy_command(cl::CL_COMMAND_READ_BUFFER, variable, host),
    };
    let holding_program = Command::new(command.kind, command.brief, move || {
        let _variables = executable;
        command.work.map_or(Ok(()), |work| work())
    });
    queue.enqueue_blocking(blocking, holding_program, events)
}
