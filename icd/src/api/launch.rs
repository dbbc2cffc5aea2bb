//! Enqueueing kernels.

use cpu_device::NdRange;
use opencl_sys::{self as cl, cl_command_type};

use super::program::check_device;
use crate::abi::{Events, Handle, NativeKernel, OutList, WorkSizes};
use crate::error::{ClResult, ensure, error};
use crate::runtime::{Command, Kernel, Queue, limits};

pub fn range(queue: Handle<Queue>, kernel: Handle<Kernel>, sizes: WorkSizes, events: Events) -> ClResult {
    enqueue(cl::CL_COMMAND_NDRANGE_KERNEL, queue, kernel, sizes, events)
}

pub fn task(queue: Handle<Queue>, kernel: Handle<Kernel>, events: Events) -> ClResult {
    let sizes = WorkSizes { dimensions: 1, offset: [0; 3], global: Some([1; 3]), local: Some([1; 3]) };
    enqueue(cl::CL_COMMAND_TASK, queue, kernel, sizes, events)
}

fn enqueue(
    kind: cl_command_type,
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    sizes: WorkSizes,
    events: Events,
) -> ClResult {
    let range = resolve(&queue, &kernel, sizes)?;
    queue.enqueue(kernel.launch(kind, &range)?, events)
}

pub fn suggest(queue: Handle<Queue>, kernel: Handle<Kernel>, (sizes, local): (WorkSizes, OutList<usize>)) -> ClResult {
    ensure!(local.capacity().is_some(), InvalidValue, "there is nowhere to put the local size");
    let range = resolve(&queue, &kernel, sizes)?;
    ensure!(!range.global.contains(&0), InvalidGlobalWorkSize, "an empty launch has no local size");
    kernel.check_arguments()?;
    local.fill(range.local.into_iter());
    Ok(())
}

/// Checks the sizes, and chooses a local size if the host has not.
fn resolve(queue: &Queue, kernel: &Handle<Kernel>, sizes: WorkSizes) -> ClResult<NdRange> {
    queue.context.check_owns(kernel)?;
    check_device(&kernel.program, &queue.device)
        .map_err(|error| error.recoded(crate::error::Code::InvalidProgramExecutable))?;
    let WorkSizes { dimensions, offset, global, local } = sizes;
    // Since OpenCL 2.1, no global size means an empty launch.
    let global = global.unwrap_or_default();
    let items = global.into_iter().try_fold(1, usize::checked_mul);
    ensure!(items.is_some() || global.contains(&0), InvalidGlobalWorkSize, "{global:?} work-items cannot be counted");
    let fits = (0..3).all(|axis| offset[axis].checked_add(global[axis]).is_some());
    ensure!(fits, InvalidGlobalOffset, "the offset {offset:?} plus the size {global:?} overflows");

    let local = match local.or(kernel.info().required_local_size) {
        _ if global.contains(&0) => [1; 3],
        Some(local) => check_local_size(kernel.info(), global, local).map(|()| local)?,
        None => kernel.code.default_local_size(dimensions, global),
    };
    Ok(NdRange { dimensions, offset, global, local })
}

fn check_local_size(kernel: &kernel_ir::Kernel, global: [usize; 3], local: [usize; 3]) -> ClResult {
    let most = limits::GROUP_SIZE;
    if let Some(required) = kernel.required_local_size.filter(|&required| required != local) {
        return Err(error!(InvalidWorkGroupSize, "the kernel requires groups of {required:?}, not {local:?}"));
    }
    ensure!(local.iter().all(|&size| size <= most), InvalidWorkItemSize, "a local size in {local:?} is over {most}");
    let items: usize = local.iter().product();
    ensure!(
        (1..=most).contains(&items),
        InvalidWorkGroupSize,
        "a group has from 1 to {most} work-items, not {local:?}"
    );
    ensure!(
        !kernel.uniform_groups || (0..3).all(|axis| global[axis].is_multiple_of(local[axis])),
        InvalidWorkGroupSize,
        "the local size {local:?} does not divide the global size {global:?}, as it must without -cl-std=CL3.0"
    );
    Ok(())
}

pub fn native(queue: Handle<Queue>, kernel: NativeKernel, events: Events) -> ClResult {
    for buffer in &kernel.buffers {
        buffer.check_is_buffer()?;
        queue.context.check_owns(buffer)?;
        buffer.assume_initialised();
    }
    let command = Command::new(cl::CL_COMMAND_NATIVE_KERNEL, false, move || {
        kernel.call();
        Ok(())
    });
    queue.enqueue(command, events)
}
