//! Finding, describing and partitioning the device.

use std::ffi::CStr;

use cpu_device::{check, host, settings};
use kernel_ir::sub_group;
use opencl_sys::{self as cl, cl_device_id, cl_device_info, cl_device_type, cl_name_version, cl_uint, cl_ulong};
use spirv_frontend::support as spirv;

use super::capabilities::{self, has_extension, has_feature};
use super::check_asks_for_something;
use crate::abi::{Handle, Object, Out, OutList, Partition, Ref, Reply};
use crate::error::{ClResult, ensure, error};
use crate::runtime::{Device, Platform, limits, now};

pub const QUEUE_FLAGS: cl_ulong = cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | cl::CL_QUEUE_PROFILING_ENABLE;

/// The queries of `cl_ext_float_atomics`, which `opencl-sys` lacks.
const SINGLE_FP_ATOMIC_CAPABILITIES: cl_device_info = 0x4231;
const DOUBLE_FP_ATOMIC_CAPABILITIES: cl_device_info = 0x4232;
const HALF_FP_ATOMIC_CAPABILITIES: cl_device_info = 0x4233;
/// Loads and stores, additions, and minima and maxima: in global memory, and from bit 16 in local memory.
const ALL_FP_ATOMICS: cl_ulong = 0b111 << 16 | 0b111;

pub fn ids(_: Option<Handle<Platform>>, types: cl_device_type, devices: OutList<cl_device_id>) -> ClResult {
    check_asks_for_something(&devices)?;
    // Many hosts read the count without looking at the error.
    let device = of_type(types).inspect_err(|_| devices.fill(std::iter::empty()))?;
    devices.fill([device.raw()].into_iter());
    Ok(())
}

pub(super) fn of_type(types: cl_device_type) -> ClResult<&'static Ref<Device>> {
    let known = (cl::CL_DEVICE_TYPE_CUSTOM << 1) - 1;
    let valid = types == cl::CL_DEVICE_TYPE_ALL || (types != 0 && types & !known == 0);
    ensure!(valid, InvalidDeviceType, "{types:#x} is not a device type");
    let found = types & (Device::reported_type() | cl::CL_DEVICE_TYPE_DEFAULT) != 0;
    ensure!(found, DeviceNotFound, "the device is not of type {types:#x}; CLIFT_DEVICE_TYPE can make it pose as one");
    Ok(Device::root())
}

pub fn info(device: Handle<Device>, name: cl_device_info, reply: Reply) -> ClResult {
    let divisible = device.compute_units > 1;
    match name {
        cl::CL_DEVICE_TYPE => reply.ulong(Device::reported_type()),
        cl::CL_DEVICE_PLATFORM => reply.handle(Platform::get()),
        cl::CL_DEVICE_NAME => reply.text(&host::processor().name),
        cl::CL_DEVICE_VENDOR => reply.text(Platform::name()),
        cl::CL_DEVICE_VENDOR_ID => reply.uint(0),
        // Hosts key their caches of binaries on this, and a binary built without `-g` has no lines to stop at.
        cl::CL_DRIVER_VERSION if settings::get().keeps_sources() => {
            reply.text(concat!(env!("CARGO_PKG_VERSION"), "+debug"))
        }
        cl::CL_DRIVER_VERSION => reply.text(env!("CARGO_PKG_VERSION")),
        cl::CL_DEVICE_UUID => reply.list(&uuid(&format!("{} {:?}", host::processor().name, device.partition))),
        cl::CL_DRIVER_UUID => reply.list(&uuid(env!("CARGO_PKG_VERSION"))),
        // Only a graphics adapter has these.
        cl::CL_DEVICE_LUID_VALID => reply.boolean(false),
        cl::CL_DEVICE_LUID => reply.list(&[0u8; cl::CL_LUID_SIZE as usize]),
        cl::CL_DEVICE_NODE_MASK => reply.uint(0),
        cl::CL_DEVICE_PROFILE => reply.text(capabilities::PROFILE),
        cl::CL_DEVICE_VERSION => reply.text(capabilities::VERSION_TEXT),
        cl::CL_DEVICE_NUMERIC_VERSION => reply.uint(capabilities::VERSION),
        // A date of the required form that claims nothing.
        cl::CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => reply.text("v0000-01-01-00"),
        cl::CL_DEVICE_EXTENSIONS => reply.text(capabilities::extensions_text()),
        cl::CL_DEVICE_EXTENSIONS_WITH_VERSION => reply.list(&capabilities::extensions_with_versions()),
        cl::CL_DEVICE_AVAILABLE
        | cl::CL_DEVICE_COMPILER_AVAILABLE
        | cl::CL_DEVICE_LINKER_AVAILABLE
        | cl::CL_DEVICE_ENDIAN_LITTLE
        | cl::CL_DEVICE_PREFERRED_INTEROP_USER_SYNC
        | cl::CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => reply.boolean(true),

        cl::CL_DEVICE_MAX_COMPUTE_UNITS => reply.uint(device.compute_units as cl_uint),
        cl::CL_DEVICE_MAX_CLOCK_FREQUENCY => reply.uint(host::processor().megahertz),
        cl::CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => reply.uint(3),
        cl::CL_DEVICE_MAX_WORK_ITEM_SIZES => reply.list(&[limits::GROUP_SIZE; 3]),
        cl::CL_DEVICE_MAX_WORK_GROUP_SIZE => reply.size(limits::GROUP_SIZE),
        cl::CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => reply.size(limits::PREFERRED_GROUP_MULTIPLE),
        cl::CL_DEVICE_MAX_NUM_SUB_GROUPS => reply.uint(limits::GROUP_SIZE as cl_uint / sub_group::SIZES[0]),
        cl::CL_DEVICE_SUB_GROUP_SIZES_INTEL => reply.list(&sub_group::SIZES.map(|size| size as usize)),
        cl::CL_DEVICE_EXECUTION_CAPABILITIES => reply.ulong(cl::CL_EXEC_KERNEL | cl::CL_EXEC_NATIVE_KERNEL),
        cl::CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => reply.ulong(QUEUE_FLAGS),
        cl::CL_DEVICE_PROFILING_TIMER_RESOLUTION => reply.size(1),

        cl::CL_DEVICE_PARENT_DEVICE => reply.handle(device.parent.as_ref()),
        cl::CL_DEVICE_REFERENCE_COUNT => reply.uint(device.host_references()),
        cl::CL_DEVICE_PARTITION_TYPE => reply.list(&device.partition),
        cl::CL_DEVICE_PARTITION_AFFINITY_DOMAIN => reply.ulong(0),
        cl::CL_DEVICE_PARTITION_MAX_SUB_DEVICES => {
            reply.uint(if divisible { device.compute_units as cl_uint } else { 0 })
        }
        cl::CL_DEVICE_PARTITION_PROPERTIES if divisible => {
            reply.list(&[cl::CL_DEVICE_PARTITION_EQUALLY, cl::CL_DEVICE_PARTITION_BY_COUNTS])
        }
        cl::CL_DEVICE_PARTITION_PROPERTIES => reply.list(&[0isize]),
        _ => memory_info(name, reply),
    }
}

/// An identifier that is the same in every process, in the layout that RFC 9562 leaves to vendors.
fn uuid(subject: &str) -> [u8; cl::CL_UUID_SIZE as usize] {
    let mut bytes = *b"Clift\0\x80\0\x80\0\0\0\0\0\0\0";
    bytes[12..].copy_from_slice(&crc32fast::hash(subject.as_bytes()).to_be_bytes());
    bytes
}

fn memory_info(name: cl_device_info, reply: Reply) -> ClResult {
    match name {
        cl::CL_DEVICE_ADDRESS_BITS => reply.uint(usize::BITS),
        cl::CL_DEVICE_HOST_UNIFIED_MEMORY | cl::CL_DEVICE_IMAGE_SUPPORT => reply.boolean(true),
        cl::CL_DEVICE_ERROR_CORRECTION_SUPPORT => reply.boolean(false),
        // A host that sizes its buffers by these must leave room for the checks.
        cl::CL_DEVICE_GLOBAL_MEM_SIZE => reply.ulong((limits::global_bytes() / check::memory_factor()) as cl_ulong),
        cl::CL_DEVICE_MAX_MEM_ALLOC_SIZE => {
            reply.ulong((limits::allocation_bytes() / check::memory_factor()) as cl_ulong)
        }
        cl::CL_DEVICE_MEM_BASE_ADDR_ALIGN => reply.uint(8 * limits::ALIGNMENT as cl_uint),
        cl::CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => reply.uint(limits::ALIGNMENT as cl_uint),
        cl::CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => reply.uint(cl::CL_READ_WRITE_CACHE),
        cl::CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => reply.uint(host::processor().cache_line_bytes),
        cl::CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => reply.ulong(host::processor().cache_bytes),
        cl::CL_DEVICE_LOCAL_MEM_TYPE => reply.uint(cl::CL_GLOBAL),
        cl::CL_DEVICE_LOCAL_MEM_SIZE => reply.ulong(limits::LOCAL_BYTES as cl_ulong),
        cl::CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => reply.ulong(limits::CONSTANT_BYTES),
        cl::CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | cl::CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            reply.size(if has_feature("__opencl_c_program_scope_global_variables") {
                limits::GLOBAL_VARIABLE_BYTES
            } else {
                0
            })
        }
        cl::CL_DEVICE_SVM_CAPABILITIES => reply.ulong(
            cl::CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
                | cl::CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                | cl::CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
                | cl::CL_DEVICE_SVM_ATOMICS,
        ),
        cl::CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL..=cl::CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => {
            reply.ulong(super::usm::CAPABILITIES)
        }
        // Zero means the type's own alignment.
        cl::CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | cl::CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | cl::CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => reply.uint(0),

        cl::CL_DEVICE_IMAGE2D_MAX_WIDTH | cl::CL_DEVICE_IMAGE2D_MAX_HEIGHT => reply.size(limits::IMAGE_2D_EXTENT),
        cl::CL_DEVICE_IMAGE3D_MAX_WIDTH | cl::CL_DEVICE_IMAGE3D_MAX_HEIGHT | cl::CL_DEVICE_IMAGE3D_MAX_DEPTH => {
            reply.size(limits::IMAGE_3D_EXTENT)
        }
        cl::CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => reply.size(limits::IMAGE_ARRAY_SIZE),
        cl::CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => reply.size(limits::image_buffer_pixels()),
        cl::CL_DEVICE_IMAGE_PITCH_ALIGNMENT | cl::CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => reply.uint(1),
        _ => language_info(name, reply),
    }
}

fn language_info(name: cl_device_info, reply: Reply) -> ClResult {
    const IEEE: cl_ulong = cl::CL_FP_DENORM
        | cl::CL_FP_INF_NAN
        | cl::CL_FP_ROUND_TO_NEAREST
        | cl::CL_FP_ROUND_TO_ZERO
        | cl::CL_FP_ROUND_TO_INF
        | cl::CL_FP_FMA;
    let bits_if = |present: bool, bits: cl_ulong| if present { bits } else { 0 };
    let atomics = cl::CL_DEVICE_ATOMIC_ORDER_RELAXED
        | cl::CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
        | bits_if(has_feature("__opencl_c_atomic_order_acq_rel"), cl::CL_DEVICE_ATOMIC_ORDER_ACQ_REL)
        | bits_if(has_feature("__opencl_c_atomic_order_seq_cst"), cl::CL_DEVICE_ATOMIC_ORDER_SEQ_CST)
        | bits_if(has_feature("__opencl_c_atomic_scope_device"), cl::CL_DEVICE_ATOMIC_SCOPE_DEVICE)
        | bits_if(has_feature("__opencl_c_atomic_scope_all_devices"), cl::CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES);
    let (doubles, halves) = (has_extension("cl_khr_fp64"), has_extension("cl_khr_fp16"));
    match name {
        cl::CL_DEVICE_OPENCL_C_VERSION => reply.text("OpenCL C 1.2 Clift"),
        cl::CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => reply.uint(cl::make_version(1, 2, 0)),
        cl::CL_DEVICE_OPENCL_C_ALL_VERSIONS => reply.list(&capabilities::language_versions()),
        cl::CL_DEVICE_OPENCL_C_FEATURES => reply.list(&capabilities::features()),
        cl::CL_DEVICE_MAX_PARAMETER_SIZE => reply.size(limits::PARAMETER_BYTES),
        cl::CL_DEVICE_MAX_READ_IMAGE_ARGS
        | cl::CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | cl::CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS
        | cl::CL_DEVICE_MAX_SAMPLERS
        | cl::CL_DEVICE_MAX_CONSTANT_ARGS => reply.uint(limits::ARGUMENTS_OF_A_KIND),
        cl::CL_DEVICE_PRINTF_BUFFER_SIZE => reply.size(limits::PRINTF_BYTES),

        // Kernels are vectorised across work-items, so scalar code is the best input.
        cl::CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=cl::CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => reply.uint(1),
        cl::CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            reply.uint(doubles.into())
        }
        cl::CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => reply.uint(halves.into()),
        cl::CL_DEVICE_SINGLE_FP_CONFIG => reply.ulong(IEEE | cl::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        cl::CL_DEVICE_DOUBLE_FP_CONFIG => reply.ulong(bits_if(doubles, IEEE)),
        cl::CL_DEVICE_HALF_FP_CONFIG => reply.ulong(bits_if(halves, IEEE)),

        cl::CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => reply.ulong(atomics),
        cl::CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            reply.ulong(atomics | cl::CL_DEVICE_ATOMIC_ORDER_ACQ_REL | cl::CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM)
        }
        cl::CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => reply.ulong(
            cl::CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT | cl::CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED,
        ),
        // None of the six kinds is faster than the same sum written out.
        cl::CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | cl::CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => reply.list(&[cl::CL_FALSE; 6]),
        SINGLE_FP_ATOMIC_CAPABILITIES | DOUBLE_FP_ATOMIC_CAPABILITIES => reply.ulong(ALL_FP_ATOMICS),
        HALF_FP_ATOMIC_CAPABILITIES => reply.ulong(0),
        cl::CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => reply.boolean(has_feature("__opencl_c_generic_address_space")),
        cl::CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            reply.boolean(has_feature("__opencl_c_work_group_collective_functions"))
        }
        _ => absent_info(name, reply),
    }
}

/// What OpenCL 3.1 lets a device leave out, and ours does.
fn absent_info(name: cl_device_info, reply: Reply) -> ClResult {
    match name {
        cl::CL_DEVICE_IL_VERSION => reply.text(capabilities::il_versions_text()),
        cl::CL_DEVICE_ILS_WITH_VERSION => reply.list(&capabilities::il_versions()),
        cl::CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => reply.list(&spirv::INSTRUCTION_SETS.map(CStr::as_ptr)),
        cl::CL_DEVICE_SPIRV_EXTENSIONS => reply.list(&spirv::EXTENSIONS.map(CStr::as_ptr)),
        cl::CL_DEVICE_SPIRV_CAPABILITIES => reply.list(&spirv::capabilities()),
        cl::CL_DEVICE_BUILT_IN_KERNELS => reply.text(""),
        cl::CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => reply.list::<cl_name_version>(&[]),
        cl::CL_DEVICE_PIPE_SUPPORT | cl::CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => reply.boolean(false),
        cl::CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES | cl::CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => reply.ulong(0),
        cl::CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | cl::CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | cl::CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | cl::CL_DEVICE_MAX_ON_DEVICE_EVENTS
        | cl::CL_DEVICE_MAX_PIPE_ARGS
        | cl::CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | cl::CL_DEVICE_PIPE_MAX_PACKET_SIZE => reply.uint(0),
        _ => reply.unknown(name),
    }
}

pub fn partition(parent: Handle<Device>, Partition(partition): Partition, devices: OutList<cl_device_id>) -> ClResult {
    let units = parent.compute_units;
    ensure!(units > 1, InvalidValue, "a device with one compute unit cannot be partitioned");
    let count = |count: isize| {
        let valid = usize::try_from(count).ok().filter(|&count| count <= units);
        valid.ok_or_else(|| error!(InvalidDevicePartitionCount, "{count} compute units cannot be cut from {units}"))
    };
    let sizes = match partition[..] {
        [cl::CL_DEVICE_PARTITION_EQUALLY, each, 0] if each > 0 => {
            let each = count(each)?;
            ensure!(each < units, DevicePartitionFailed, "a part as large as the device is no partition");
            vec![each; units / each]
        }
        [cl::CL_DEVICE_PARTITION_BY_COUNTS, ref counts @ .., cl::CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0] => {
            counts.iter().copied().map(count).collect::<ClResult<_>>()?
        }
        _ => return Err(error!(InvalidValue, "the device cannot be partitioned by {partition:#x?}")),
    };
    let total: usize = sizes.iter().sum();
    ensure!(
        (1..=units).contains(&total),
        InvalidDevicePartitionCount,
        "{total} compute units cannot be cut from {units}"
    );
    let fits = devices.capacity().is_none_or(|capacity| capacity >= sizes.len());
    ensure!(fits, InvalidValue, "the list has no room for {} sub-devices", sizes.len());
    let cut = |compute_units| {
        Object::new(Device { compute_units, parent: Some(parent.share()), partition: partition.clone() })
    };
    devices.fill(sizes.into_iter().map(|size| cut(size).retain()));
    Ok(())
}

pub fn host_timer(_: Handle<Device>, host: Out<cl_ulong>) -> ClResult {
    ensure!(host.is_wanted(), InvalidValue, "there is nowhere to put the time");
    host.set(now());
    Ok(())
}

pub fn timers(_: Handle<Device>, device: Out<cl_ulong>, host: Out<cl_ulong>) -> ClResult {
    ensure!(device.is_wanted() && host.is_wanted(), InvalidValue, "there is nowhere to put a time");
    let time = now();
    device.set(time);
    host.set(time);
    Ok(())
}
