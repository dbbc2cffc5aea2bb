//! Kernel objects and their arguments.

use std::ffi::CStr;
use std::sync::Arc;

use kernel_ir::{ArgumentKind, ImageAccess, ImageKind, Space};
use opencl_sys::{self as cl, cl_kernel, cl_uint, cl_ulong};

use super::program::check_device;
use crate::abi::{Bytes, Handle, HostPointer, OutList, Ref, Reply};
use crate::error::{ClResult, ensure, error};
use crate::runtime::{Argument, Device, Kernel, Memory, Program, Sampler, limits};

pub fn create(program: Handle<Program>, name: Option<&CStr>) -> ClResult<Ref<Kernel>> {
    let name = name.ok_or_else(|| error!(InvalidValue, "the kernel's name is NULL"))?;
    let executable = program.executable()?;
    let code = executable.kernels().iter().find(|kernel| kernel.info().name.as_bytes() == name.to_bytes());
    let code = code.ok_or_else(|| error!(InvalidKernelName, "the program has no kernel named {name:?}"))?;
    Ok(Kernel::new(program.share(), code.clone()))
}

pub fn create_all(program: Handle<Program>, kernels: OutList<cl_kernel>) -> ClResult {
    let executable = program.executable()?;
    let count = executable.kernels().len();
    ensure!(
        kernels.capacity().is_none_or(|room| room >= count),
        InvalidValue,
        "the list has no room for {count} kernels"
    );
    kernels.fill(executable.kernels().iter().map(|code| Kernel::new(program.share(), code.clone()).retain()));
    Ok(())
}

pub fn clone(kernel: Handle<Kernel>) -> ClResult<Ref<Kernel>> {
    Ok(kernel.duplicate())
}

pub fn set_argument(kernel: Handle<Kernel>, index: cl_uint, value: Bytes) -> ClResult {
    let parameter = kernel.parameter(index)?;
    let argument = convert(&kernel, parameter.kind, &value)
        .map_err(|error| error.within(format_args!("argument `{}` of `{}`", parameter.name, kernel.info().name)))?;
    kernel.set(index, argument);
    Ok(())
}

fn convert(kernel: &Kernel, kind: ArgumentKind, value: &Bytes) -> ClResult<Argument> {
    let context = &kernel.program.context;
    let memory = || {
        let memory = value.handle::<Memory>()?;
        ensure!(
            memory.as_ref().is_none_or(|memory| memory.context.is(context)),
            InvalidMemObject,
            "it is of another context"
        );
        Ok::<_, crate::error::ClError>(memory)
    };
    let null = || error!(InvalidArgValue, "the value is NULL");
    match kind {
        ArgumentKind::Value { bytes } | ArgumentKind::Aggregate { bytes } => {
            ensure!(value.size == bytes as usize, InvalidArgSize, "it takes {bytes} bytes, not {}", value.size);
            Ok(Argument::Value(smallvec::SmallVec::from_slice(value.get().ok_or_else(null)?)))
        }
        ArgumentKind::Pointer(Space::Local) => {
            ensure!(value.is_null(), InvalidArgValue, "local memory has a size, but its value must be NULL");
            Ok(Argument::Local(value.size))
        }
        ArgumentKind::Pointer(_) => {
            let Some(buffer) = memory()? else { return Ok(Argument::Pointer(0)) };
            buffer.check_is_buffer()?;
            let rights =
                cpu_device::Rights { reads: buffer.flags.kernel_reads(), writes: buffer.flags.kernel_writes() };
            Ok(Argument::Buffer {
                owner: Arc::downgrade(&buffer),
                address: buffer.address(),
                size: buffer.size,
                rights,
            })
        }
        ArgumentKind::Image(kind, access) => {
            let memory = memory()?;
            ensure!(!value.is_null(), InvalidArgValue, "the value is NULL");
            let image = memory.ok_or_else(|| error!(InvalidMemObject, "the image is NULL"))?;
            image_argument(&image, kind, access)
        }
        ArgumentKind::Sampler => {
            let sampler = value.handle::<Sampler>()?.filter(|sampler| sampler.context.is(context));
            Ok(Argument::Sampler(
                sampler.ok_or_else(|| error!(InvalidSampler, "it is NULL or of another context"))?.bits,
            ))
        }
    }
}

fn image_argument(memory: &Ref<Memory>, kind: ImageKind, access: ImageAccess) -> ClResult<Argument> {
    let image = memory.as_image()?;
    ensure!(image.kind() == kind, InvalidArgValue, "it takes an {kind:?}, not an {:?}", image.kind());
    let allowed = match access {
        ImageAccess::ReadOnly => memory.flags.kernel_reads(),
        ImageAccess::WriteOnly => memory.flags.kernel_writes(),
        ImageAccess::ReadWrite => true,
    };
    ensure!(allowed, InvalidArgValue, "the image's flags forbid {access:?} access");
    Ok(Argument::Image { owner: Arc::downgrade(memory), descriptor: image.descriptor(memory.address()) })
}

pub fn set_pointer_argument(kernel: Handle<Kernel>, index: cl_uint, pointer: HostPointer) -> ClResult {
    let parameter = kernel.parameter(index)?;
    let takes_pointer = matches!(parameter.kind, ArgumentKind::Pointer(Space::Global | Space::Constant));
    ensure!(takes_pointer, InvalidArgValue, "`{}` is not a pointer to global or constant memory", parameter.name);
    kernel.set(index, Argument::Pointer(pointer.address()));
    Ok(())
}

/// Kernels can reach all of the host's memory, so there is nothing to record.
pub fn set_exec_info(_: Handle<Kernel>, name: cl::cl_kernel_exec_info, value: Bytes) -> ClResult {
    let valid = match name {
        cl::CL_KERNEL_EXEC_INFO_SVM_PTRS | cl::CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
            value.size.is_multiple_of(size_of::<usize>())
        }
        cl::CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM
        | cl::CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL..=cl::CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
            value.size == size_of::<cl::cl_bool>()
        }
        _ => return Err(error!(InvalidValue, "{name:#x} is not a kind of execution information")),
    };
    ensure!(valid, InvalidValue, "{name:#x} cannot take {} bytes", value.size);
    ensure!(!value.is_null() || value.size == 0, InvalidValue, "the value is NULL");
    Ok(())
}

pub fn info(kernel: Handle<Kernel>, name: cl::cl_kernel_info, reply: Reply) -> ClResult {
    match name {
        cl::CL_KERNEL_FUNCTION_NAME => reply.text(&kernel.info().name),
        cl::CL_KERNEL_NUM_ARGS => reply.uint(kernel.info().arguments.len() as cl_uint),
        cl::CL_KERNEL_REFERENCE_COUNT => reply.uint(kernel.host_references()),
        cl::CL_KERNEL_CONTEXT => reply.handle(&kernel.program.context),
        cl::CL_KERNEL_PROGRAM => reply.handle(&kernel.program),
        cl::CL_KERNEL_ATTRIBUTES => reply.text(&kernel.info().attributes),
        _ => reply.unknown(name),
    }
}

fn check_optional_device(kernel: &Kernel, device: Option<Handle<Device>>) -> ClResult {
    ensure!(device.is_some() || kernel.program.devices.len() == 1, InvalidDevice, "the kernel is for several devices");
    device.map_or(Ok(()), |device| check_device(&kernel.program, &device))
}

pub fn group_info(
    kernel: Handle<Kernel>,
    device: Option<Handle<Device>>,
    name: cl::cl_kernel_work_group_info,
    reply: Reply,
) -> ClResult {
    check_optional_device(&kernel, device)?;
    let required = kernel.info().required_local_size;
    match name {
        cl::CL_KERNEL_WORK_GROUP_SIZE => reply.size(most_items(&kernel)),
        cl::CL_KERNEL_COMPILE_WORK_GROUP_SIZE => reply.list(&required.unwrap_or_default()),
        cl::CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => reply.size(limits::PREFERRED_GROUP_MULTIPLE),
        cl::CL_KERNEL_LOCAL_MEM_SIZE => reply.ulong(kernel.local_bytes() as cl_ulong),
        cl::CL_KERNEL_PRIVATE_MEM_SIZE => reply.ulong(kernel.code.private_bytes() as cl_ulong),
        // Registers spill to the stack, which needs no memory set aside.
        cl::CL_KERNEL_SPILL_MEM_SIZE_INTEL => reply.ulong(0),
        _ => reply.unknown(name),
    }
}

pub fn sub_group_info(
    kernel: Handle<Kernel>,
    device: Option<Handle<Device>>,
    name: cl_uint,
    input: Bytes,
    reply: Reply,
) -> ClResult {
    check_optional_device(&kernel, device)?;
    let (info, size) = (kernel.info(), kernel.info().sub_group_size() as usize);
    let count_in = |local: &[usize]| items_in(local).div_ceil(size);
    match name {
        cl::CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => sizes_in(&input, 3).and_then(|_| reply.size(size)),
        cl::CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => reply.size(count_in(&sizes_in(&input, 3)?)),
        cl::CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            // The room for the answer says how many dimensions it has.
            let (count, dimensions) = (sizes_in(&input, 1)?[0], (reply.capacity() / size_of::<usize>()).clamp(1, 3));
            let local = info.required_local_size.unwrap_or([count.saturating_mul(size), 1, 1]);
            let fits = (1..=limits::GROUP_SIZE).contains(&items_in(&local)) && items_in(&local[dimensions..]) == 1;
            reply.list(&if fits && count_in(&local) == count { local } else { [0; 3] }[..dimensions])
        }
        cl::CL_KERNEL_MAX_NUM_SUB_GROUPS => reply.size(most_items(&kernel).div_ceil(size)),
        // No attribute asks for a number of them.
        cl::CL_KERNEL_COMPILE_NUM_SUB_GROUPS => reply.size(0),
        cl::CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => reply.size(info.required_sub_group_size.unwrap_or(0) as usize),
        _ => reply.unknown(name),
    }
}

fn items_in(local: &[usize]) -> usize {
    local.iter().copied().fold(1, usize::saturating_mul)
}

fn most_items(kernel: &Kernel) -> usize {
    kernel.info().required_local_size.map_or(usize::MAX, |size| items_in(&size)).min(limits::GROUP_SIZE)
}

/// An input of from one to `most` sizes.
fn sizes_in(input: &Bytes, most: usize) -> ClResult<Vec<usize>> {
    let is_valid = (1..=most).any(|count| count * size_of::<usize>() == input.size);
    ensure!(is_valid, InvalidValue, "the input must be from 1 to {most} sizes, not {} bytes", input.size);
    let (sizes, _) = input.get().ok_or_else(|| error!(InvalidValue, "the input is NULL"))?.as_chunks();
    Ok(sizes.iter().copied().map(usize::from_ne_bytes).collect())
}

pub fn argument_info(kernel: Handle<Kernel>, index: cl_uint, name: cl::cl_kernel_arg_info, reply: Reply) -> ClResult {
    let parameter = kernel.parameter(index)?;
    let available = kernel.program.latest().describes_arguments;
    ensure!(available, KernelArgInfoNotAvailable, "the program was built without -cl-kernel-arg-info");
    match name {
        cl::CL_KERNEL_ARG_NAME => reply.text(&parameter.name),
        cl::CL_KERNEL_ARG_TYPE_NAME => reply.text(&parameter.type_name),
        cl::CL_KERNEL_ARG_ADDRESS_QUALIFIER => reply.uint(match parameter.kind {
            ArgumentKind::Pointer(Space::Local) => cl::CL_KERNEL_ARG_ADDRESS_LOCAL,
            ArgumentKind::Pointer(Space::Constant) => cl::CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ArgumentKind::Pointer(_) | ArgumentKind::Image(..) => cl::CL_KERNEL_ARG_ADDRESS_GLOBAL,
            _ => cl::CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        cl::CL_KERNEL_ARG_ACCESS_QUALIFIER => reply.uint(match parameter.kind {
            ArgumentKind::Image(_, ImageAccess::ReadOnly) => cl::CL_KERNEL_ARG_ACCESS_READ_ONLY,
            ArgumentKind::Image(_, ImageAccess::WriteOnly) => cl::CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            ArgumentKind::Image(_, ImageAccess::ReadWrite) => cl::CL_KERNEL_ARG_ACCESS_READ_WRITE,
            _ => cl::CL_KERNEL_ARG_ACCESS_NONE,
        }),
        cl::CL_KERNEL_ARG_TYPE_QUALIFIER => {
            let qualifiers = [
                (
                    parameter.is_const || parameter.kind == ArgumentKind::Pointer(Space::Constant),
                    cl::CL_KERNEL_ARG_TYPE_CONST,
                ),
                (parameter.is_restrict, cl::CL_KERNEL_ARG_TYPE_RESTRICT),
                (parameter.is_volatile, cl::CL_KERNEL_ARG_TYPE_VOLATILE),
            ];
            reply
                .ulong(qualifiers.into_iter().filter_map(|(present, bit)| present.then_some(cl_ulong::from(bit))).sum())
        }
        _ => reply.unknown(name),
    }
}
