//! Every function that the library exports, under the symbol version that ICD loaders give it.

#![allow(non_snake_case, clippy::too_many_arguments)]

use std::ffi::{c_char, c_void};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{
    CL_INVALID_OPERATION, cl_bitfield, cl_bool, cl_command_queue, cl_context, cl_device_id, cl_event, cl_image_desc,
    cl_image_format, cl_int, cl_kernel, cl_mem, cl_platform_id, cl_program, cl_properties, cl_sampler, cl_uint,
    cl_ulong,
};

use super::params::FromRaw;
use super::shim::{self, entry_points};
use crate::api::{
    absent, buffer, context, device, event, image, image_commands, kernel, launch, memory, platform, program, queue,
    release, retain, sampler, svm, usm, variables,
};
use crate::runtime::{Context, Device, Event, Kernel, Memory, Program, Queue, Sampler};

type Notify = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;
type ObjectCallback = Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>;
type EventCallback = Option<unsafe extern "C" fn(cl_event, cl_int, *mut c_void)>;
type NativeFunction = Option<unsafe extern "C" fn(*mut c_void)>;
type SvmFreeCallback = Option<unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void)>;

entry_points! {
    "OPENCL_1.0" {
        status clGetPlatformIDs(capacity: cl_uint | platforms: *mut cl_platform_id | count: *mut cl_uint) = platform::ids;
        info clGetPlatformInfo(platform: cl_platform_id, name: cl_uint) = platform::info;
        pointer clGetExtensionFunctionAddress(name: *const c_char) = platform::function;
        status clUnloadCompiler() = || Ok(());

        status clGetDeviceIDs(platform: cl_platform_id, types: cl_bitfield,
            capacity: cl_uint | devices: *mut cl_device_id | count: *mut cl_uint) = device::ids;
        info clGetDeviceInfo(device: cl_device_id, name: cl_uint) = device::info;

        create clCreateContext(properties: *const isize, count: cl_uint | devices: *const cl_device_id,
            notify: Notify | data: *mut c_void) = context::create;
        create clCreateContextFromType(properties: *const isize, types: cl_bitfield,
            notify: Notify | data: *mut c_void) = context::create_from_type;
        status clRetainContext(context: cl_context) = retain::<Context>;
        status clReleaseContext(context: cl_context) = release::<Context>;
        info clGetContextInfo(context: cl_context, name: cl_uint) = context::info;

        create clCreateCommandQueue(context: cl_context, device: cl_device_id, flags: cl_bitfield) = queue::create;
        status clRetainCommandQueue(queue: cl_command_queue) = retain::<Queue>;
        status clReleaseCommandQueue(queue: cl_command_queue) = release::<Queue>;
        info clGetCommandQueueInfo(queue: cl_command_queue, name: cl_uint) = queue::info;
        status clSetCommandQueueProperty(queue: cl_command_queue,
            flags: cl_bitfield | enable: cl_bool | old: *mut cl_bitfield) = absent::set_queue_property;
        status clFlush(queue: cl_command_queue) = queue::flush;
        status clFinish(queue: cl_command_queue) = queue::finish;
        status clEnqueueMarker(queue: cl_command_queue, event: *mut cl_event) = queue::plain_marker;
        status clEnqueueBarrier(queue: cl_command_queue) = queue::plain_barrier;
        status clEnqueueWaitForEvents(queue: cl_command_queue,
            count: cl_uint | events: *const cl_event) = queue::wait_for_events;

        status clWaitForEvents(count: cl_uint | events: *const cl_event) = event::wait;
        status clRetainEvent(event: cl_event) = retain::<Event>;
        status clReleaseEvent(event: cl_event) = release::<Event>;
        info clGetEventInfo(event: cl_event, name: cl_uint) = event::info;
        info clGetEventProfilingInfo(event: cl_event, name: cl_uint) = event::profiling_info;

        status clRetainMemObject(memory: cl_mem) = retain::<Memory>;
        status clReleaseMemObject(memory: cl_mem) = release::<Memory>;
        info clGetMemObjectInfo(memory: cl_mem, name: cl_uint) = memory::info;
        enqueue clEnqueueUnmapMemObject(queue: cl_command_queue, memory: cl_mem, mapped: *mut c_void) = memory::unmap;

        create clCreateBuffer(context: cl_context, flags: cl_bitfield, size: usize, host: *mut c_void) = buffer::create;
        enqueue clEnqueueReadBuffer(queue: cl_command_queue, buffer: cl_mem, blocking: cl_bool,
            offset: usize, size: usize, host: *mut c_void) = buffer::read;
        enqueue clEnqueueWriteBuffer(queue: cl_command_queue, buffer: cl_mem, blocking: cl_bool,
            offset: usize, size: usize, host: *const c_void) = buffer::write;
        enqueue clEnqueueCopyBuffer(queue: cl_command_queue, source: cl_mem, target: cl_mem,
            source_offset: usize, target_offset: usize, size: usize) = buffer::copy;
        map clEnqueueMapBuffer(queue: cl_command_queue, buffer: cl_mem, blocking: cl_bool, flags: cl_bitfield,
            offset: usize, size: usize) = buffer::map;

        create clCreateImage2D(context: cl_context, flags: cl_bitfield, format: *const cl_image_format,
            width: usize | height: usize, row_pitch: usize, host: *mut c_void) = image::create_2d;
        create clCreateImage3D(context: cl_context, flags: cl_bitfield, format: *const cl_image_format,
            width: usize | height: usize | depth: usize, row_pitch: usize | slice_pitch: usize,
            host: *mut c_void) = image::create_3d;
        status clGetSupportedImageFormats(context: cl_context, flags: cl_bitfield, image_type: cl_uint,
            capacity: cl_uint | formats: *mut cl_image_format | count: *mut cl_uint) = image::supported_formats;
        info clGetImageInfo(image: cl_mem, name: cl_uint) = image::info;
        enqueue clEnqueueReadImage(queue: cl_command_queue, image: cl_mem, blocking: cl_bool,
            origin: *const usize, region: *const usize, row_pitch: usize | slice_pitch: usize,
            host: *mut c_void) = image_commands::read;
        enqueue clEnqueueWriteImage(queue: cl_command_queue, image: cl_mem, blocking: cl_bool,
            origin: *const usize, region: *const usize, row_pitch: usize | slice_pitch: usize,
            host: *const c_void) = image_commands::write;
        enqueue clEnqueueCopyImage(queue: cl_command_queue, source: cl_mem, target: cl_mem,
            source_origin: *const usize, target_origin: *const usize, region: *const usize) = image_commands::copy;
        enqueue clEnqueueCopyImageToBuffer(queue: cl_command_queue, image: cl_mem, buffer: cl_mem,
            origin: *const usize, region: *const usize, offset: usize) = image_commands::copy_to_buffer;
        enqueue clEnqueueCopyBufferToImage(queue: cl_command_queue, buffer: cl_mem, image: cl_mem,
            offset: usize, origin: *const usize, region: *const usize) = image_commands::copy_from_buffer;
        map clEnqueueMapImage(queue: cl_command_queue, image: cl_mem, blocking: cl_bool, flags: cl_bitfield,
            origin: *const usize, region: *const usize,
            row_pitch: *mut usize, slice_pitch: *mut usize) = image_commands::map;

        create clCreateSampler(context: cl_context, normalized: cl_uint, addressing: cl_uint,
            filter: cl_uint) = sampler::create;
        status clRetainSampler(sampler: cl_sampler) = retain::<Sampler>;
        status clReleaseSampler(sampler: cl_sampler) = release::<Sampler>;
        info clGetSamplerInfo(sampler: cl_sampler, name: cl_uint) = sampler::info;

        create clCreateProgramWithSource(context: cl_context,
            count: cl_uint | strings: *mut *const c_char | lengths: *const usize) = program::create_with_source;
        create clCreateProgramWithBinary(context: cl_context, count: cl_uint | devices: *const cl_device_id
            | lengths: *const usize | binaries: *mut *const u8 | statuses: *mut cl_int) = program::create_with_binary;
        status clRetainProgram(program: cl_program) = retain::<Program>;
        status clReleaseProgram(program: cl_program) = release::<Program>;
        status clBuildProgram(program: cl_program, count: cl_uint | devices: *const cl_device_id,
            options: *const c_char, notify: ObjectCallback | data: *mut c_void) = program::build;
        info clGetProgramInfo(program: cl_program, name: cl_uint) = program::info;
        info clGetProgramBuildInfo(program: cl_program, device: cl_device_id, name: cl_uint) = program::build_info;

        create clCreateKernel(program: cl_program, name: *const c_char) = kernel::create;
        status clCreateKernelsInProgram(program: cl_program,
            capacity: cl_uint | kernels: *mut cl_kernel | count: *mut cl_uint) = kernel::create_all;
        status clRetainKernel(kernel: cl_kernel) = retain::<Kernel>;
        status clReleaseKernel(kernel: cl_kernel) = release::<Kernel>;
        status clSetKernelArg(kernel: cl_kernel, index: cl_uint,
            size: usize | value: *const c_void) = kernel::set_argument;
        info clGetKernelInfo(kernel: cl_kernel, name: cl_uint) = kernel::info;
        info clGetKernelWorkGroupInfo(kernel: cl_kernel, device: cl_device_id, name: cl_uint) = kernel::group_info;
        enqueue clEnqueueNDRangeKernel(queue: cl_command_queue, kernel: cl_kernel,
            dimensions: cl_uint | offset: *const usize | global: *const usize | local: *const usize) = launch::range;
        enqueue clEnqueueTask(queue: cl_command_queue, kernel: cl_kernel) = launch::task;
        enqueue clEnqueueNativeKernel(queue: cl_command_queue, function: NativeFunction | arguments: *mut c_void
            | size: usize | count: cl_uint | buffers: *const cl_mem | places: *mut *const c_void) = launch::native;

        create clCreateFromGLBuffer(context: cl_context, flags: cl_bitfield | object: cl_uint) = absent::from_graphics;
        create clCreateFromGLRenderbuffer(context: cl_context,
            flags: cl_bitfield | object: cl_uint) = absent::from_graphics;
        create clCreateFromGLTexture2D(context: cl_context,
            flags: cl_bitfield | target: cl_uint | level: cl_int | texture: cl_uint) = absent::from_graphics;
        create clCreateFromGLTexture3D(context: cl_context,
            flags: cl_bitfield | target: cl_uint | level: cl_int | texture: cl_uint) = absent::from_graphics;
        create clCreateFromEGLImageKHR(context: cl_context, display: *mut c_void | image: *mut c_void
            | flags: cl_bitfield | properties: *const isize) = absent::from_graphics;
        create clCreateEventFromEGLSyncKHR(context: cl_context,
            sync: *mut c_void | display: *mut c_void) = absent::from_graphics;
        status clGetGLObjectInfo(memory: cl_mem, kind: *mut cl_uint | object: *mut cl_uint) = absent::graphics_info;
        status clGetGLTextureInfo(memory: cl_mem,
            name: cl_uint | capacity: usize | value: *mut c_void | size: *mut usize) = absent::graphics_info;
        info clGetGLContextInfoKHR(properties: *const isize | name: cl_uint) = absent::graphics_context_info;
        enqueue clEnqueueAcquireGLObjects(queue: cl_command_queue,
            count: cl_uint | objects: *const cl_mem) = absent::share_graphics;
        enqueue clEnqueueReleaseGLObjects(queue: cl_command_queue,
            count: cl_uint | objects: *const cl_mem) = absent::share_graphics;
        enqueue clEnqueueAcquireEGLObjectsKHR(queue: cl_command_queue,
            count: cl_uint | objects: *const cl_mem) = absent::share_graphics;
        enqueue clEnqueueReleaseEGLObjectsKHR(queue: cl_command_queue,
            count: cl_uint | objects: *const cl_mem) = absent::share_graphics;
    }

    "OPENCL_1.1" {
        create clCreateUserEvent(context: cl_context) = event::create_user;
        status clSetUserEventStatus(event: cl_event, status: cl_int) = event::set_user_status;
        status clSetEventCallback(event: cl_event, status: cl_int,
            notify: EventCallback | data: *mut c_void) = event::set_callback;
        status clSetMemObjectDestructorCallback(memory: cl_mem,
            notify: ObjectCallback | data: *mut c_void) = memory::set_destructor;
        create clCreateSubBuffer(buffer: cl_mem, flags: cl_bitfield,
            kind: cl_uint | region: *const c_void) = buffer::create_sub_buffer;
        enqueue clEnqueueReadBufferRect(queue: cl_command_queue, buffer: cl_mem, blocking: cl_bool,
            origin: *const usize, host_origin: *const usize, region: *const usize,
            row_pitch: usize | slice_pitch: usize, host_row_pitch: usize | host_slice_pitch: usize,
            host: *mut c_void) = buffer::read_rectangle;
        enqueue clEnqueueWriteBufferRect(queue: cl_command_queue, buffer: cl_mem, blocking: cl_bool,
            origin: *const usize, host_origin: *const usize, region: *const usize,
            row_pitch: usize | slice_pitch: usize, host_row_pitch: usize | host_slice_pitch: usize,
            host: *const c_void) = buffer::write_rectangle;
        enqueue clEnqueueCopyBufferRect(queue: cl_command_queue, source: cl_mem, target: cl_mem,
            source_origin: *const usize, target_origin: *const usize, region: *const usize,
            source_row_pitch: usize | source_slice_pitch: usize,
            target_row_pitch: usize | target_slice_pitch: usize) = buffer::copy_rectangle;

        create clCreateEventFromGLsyncKHR(context: cl_context, sync: *mut c_void) = absent::from_graphics;
        status clCreateSubDevicesEXT(device: cl_device_id, properties: *const cl_ulong
            | capacity: cl_uint | devices: *mut cl_device_id | count: *mut cl_uint) = absent::fission;
        status clRetainDeviceEXT(device: cl_device_id) = retain::<Device>;
        status clReleaseDeviceEXT(device: cl_device_id) = release::<Device>;
    }

    "OPENCL_1.2" {
        pointer clGetExtensionFunctionAddressForPlatform(platform: cl_platform_id,
            name: *const c_char) = platform::own_function;
        status clUnloadPlatformCompiler(platform: cl_platform_id) = platform::unload_compiler;
        status clCreateSubDevices(device: cl_device_id, properties: *const isize,
            capacity: cl_uint | devices: *mut cl_device_id | count: *mut cl_uint) = device::partition;
        status clRetainDevice(device: cl_device_id) = retain::<Device>;
        status clReleaseDevice(device: cl_device_id) = release::<Device>;
        enqueue clEnqueueMarkerWithWaitList(queue: cl_command_queue) = queue::marker;
        enqueue clEnqueueBarrierWithWaitList(queue: cl_command_queue) = queue::barrier;
        enqueue clEnqueueMigrateMemObjects(queue: cl_command_queue, count: cl_uint | objects: *const cl_mem,
            flags: cl_bitfield) = memory::migrate;
        enqueue clEnqueueFillBuffer(queue: cl_command_queue, buffer: cl_mem,
            pattern: *const c_void | pattern_size: usize, offset: usize, size: usize) = buffer::fill;
        create clCreateImage(context: cl_context, flags: cl_bitfield, format: *const cl_image_format,
            description: *const cl_image_desc, host: *mut c_void) = image::create;
        enqueue clEnqueueFillImage(queue: cl_command_queue, image: cl_mem, colour: *const c_void,
            origin: *const usize, region: *const usize) = image_commands::fill;
        create clCreateProgramWithBuiltInKernels(context: cl_context, count: cl_uint | devices: *const cl_device_id,
            names: *const c_char) = program::create_with_built_in_kernels;
        status clCompileProgram(program: cl_program, count: cl_uint | devices: *const cl_device_id,
            options: *const c_char, header_count: cl_uint | headers: *const cl_program | names: *mut *const c_char,
            notify: ObjectCallback | data: *mut c_void) = program::compile;
        create clLinkProgram(context: cl_context, count: cl_uint | devices: *const cl_device_id,
            options: *const c_char, input_count: cl_uint | inputs: *const cl_program,
            notify: ObjectCallback | data: *mut c_void) = program::link;
        info clGetKernelArgInfo(kernel: cl_kernel, index: cl_uint, name: cl_uint) = kernel::argument_info;

        create clCreateFromGLTexture(context: cl_context,
            flags: cl_bitfield | target: cl_uint | level: cl_int | texture: cl_uint) = absent::from_graphics;
    }

    "OPENCL_2.0" {
        create clCreateCommandQueueWithProperties(context: cl_context, device: cl_device_id,
            properties: *const cl_properties) = queue::create_with_properties;
        create clCreateSamplerWithProperties(context: cl_context,
            properties: *const cl_properties) = sampler::create_with_properties;
        pointer clSVMAlloc(context: cl_context, flags: cl_bitfield, size: usize, alignment: cl_uint) = svm::allocate;
        void clSVMFree(context: cl_context, pointer: *mut c_void) = svm::free;
        enqueue clEnqueueSVMFree(queue: cl_command_queue,
            count: cl_uint | pointers: *mut *mut c_void | free: SvmFreeCallback | data: *mut c_void) = svm::free_later;
        enqueue clEnqueueSVMMemcpy(queue: cl_command_queue, blocking: cl_bool,
            target: *mut c_void, source: *const c_void, size: usize) = svm::copy;
        enqueue clEnqueueSVMMemFill(queue: cl_command_queue, target: *mut c_void,
            pattern: *const c_void | pattern_size: usize, size: usize) = svm::fill;
        enqueue clEnqueueSVMMap(queue: cl_command_queue, blocking: cl_bool, flags: cl_bitfield,
            pointer: *mut c_void, size: usize) = svm::map;
        enqueue clEnqueueSVMUnmap(queue: cl_command_queue, pointer: *mut c_void) = svm::unmap;
        status clSetKernelArgSVMPointer(kernel: cl_kernel, index: cl_uint,
            pointer: *const c_void) = kernel::set_pointer_argument;
        status clSetKernelExecInfo(kernel: cl_kernel, name: cl_uint,
            size: usize | value: *const c_void) = kernel::set_exec_info;
        info clGetKernelSubGroupInfoKHR(kernel: cl_kernel, device: cl_device_id, name: cl_uint,
            input_size: usize | input: *const c_void) = kernel::sub_group_info;

        create clCreatePipe(context: cl_context, flags: cl_bitfield | packet_size: cl_uint | packets: cl_uint
            | properties: *const isize) = absent::create_pipe;
        info clGetPipeInfo(pipe: cl_mem, name: cl_uint) = absent::pipe_info;
    }

    "OPENCL_2.1" {
        status clGetHostTimer(device: cl_device_id, host: *mut cl_ulong) = device::host_timer;
        status clGetDeviceAndHostTimer(device: cl_device_id, time: *mut cl_ulong, host: *mut cl_ulong) = device::timers;
        enqueue clEnqueueSVMMigrateMem(queue: cl_command_queue,
            count: cl_uint | pointers: *mut *const c_void | sizes: *const usize, flags: cl_bitfield) = svm::migrate;
        create clCloneKernel(kernel: cl_kernel) = kernel::clone;
        info clGetKernelSubGroupInfo(kernel: cl_kernel, device: cl_device_id, name: cl_uint,
            input_size: usize | input: *const c_void) = kernel::sub_group_info;

        create clCreateProgramWithIL(context: cl_context, il: *const c_void | size: usize) = program::create_with_il;
        status clSetDefaultDeviceCommandQueue(context: cl_context, device: cl_device_id,
            queue: cl_command_queue) = absent::set_default_device_queue;
    }

    "OPENCL_2.2" {
        status clSetProgramReleaseCallback(program: cl_program,
            notify: ObjectCallback | data: *mut c_void) = absent::set_program_release_callback;
        status clSetProgramSpecializationConstant(program: cl_program,
            id: cl_uint, size: usize | value: *const c_void) = program::set_specialization_constant;
    }

    "OPENCL_3.0" {
        status clSetContextDestructorCallback(context: cl_context,
            notify: ObjectCallback | data: *mut c_void) = context::set_destructor;
        create clCreateBufferWithProperties(context: cl_context, properties: *const cl_properties, flags: cl_bitfield,
            size: usize, host: *mut c_void) = buffer::create_with_properties;
        create clCreateImageWithProperties(context: cl_context, properties: *const cl_properties, flags: cl_bitfield,
            format: *const cl_image_format, description: *const cl_image_desc,
            host: *mut c_void) = image::create_with_properties;
    }

    "OPENCL_3.1" {
        status clGetKernelSuggestedLocalWorkSize(queue: cl_command_queue, kernel: cl_kernel,
            dimensions: cl_uint | offset: *const usize | global: *const usize | local: *mut usize) = launch::suggest;
    }
}

/// Defines the functions that have no slot in the table, and finds them by name.
macro_rules! unlisted_entry_points {
    ($($shape:ident $name:ident($($params:tt)*) = $function:expr;)*) => {
        $(entry_points!(@$shape $name ($($params)*) $function);)*

        fn unlisted_function(name: &[u8]) -> Option<*const ()> {
            let all = [$((stringify!($name), $name as *const ())),*];
            all.into_iter().find_map(|(known, function)| (known.as_bytes() == name).then_some(function))
        }
    };
}

unlisted_entry_points! {
    status clIcdGetPlatformIDsKHR(capacity: cl_uint | platforms: *mut cl_platform_id | count: *mut cl_uint) = platform::ids;

    create clHostMemAllocINTEL(context: cl_context, properties: *const cl_properties, size: usize,
        alignment: cl_uint) = usm::allocate_host;
    create clDeviceMemAllocINTEL(context: cl_context, device: cl_device_id, properties: *const cl_properties,
        size: usize, alignment: cl_uint) = usm::allocate_device;
    create clSharedMemAllocINTEL(context: cl_context, device: cl_device_id, properties: *const cl_properties,
        size: usize, alignment: cl_uint) = usm::allocate_shared;
    status clMemFreeINTEL(context: cl_context, pointer: *mut c_void) = usm::free;
    status clMemBlockingFreeINTEL(context: cl_context, pointer: *mut c_void) = usm::free_when_unused;
    info clGetMemAllocInfoINTEL(context: cl_context, pointer: *const c_void, name: cl_uint) = usm::info;
    status clSetKernelArgMemPointerINTEL(kernel: cl_kernel, index: cl_uint,
        pointer: *const c_void) = kernel::set_pointer_argument;
    enqueue clEnqueueMemcpyINTEL(queue: cl_command_queue, blocking: cl_bool,
        target: *mut c_void, source: *const c_void, size: usize) = usm::copy;
    enqueue clEnqueueMemFillINTEL(queue: cl_command_queue, target: *mut c_void,
        pattern: *const c_void | pattern_size: usize, size: usize) = usm::fill;
    enqueue clEnqueueMemsetINTEL(queue: cl_command_queue, target: *mut c_void, byte: cl_int, size: usize) = usm::set;
    enqueue clEnqueueMigrateMemINTEL(queue: cl_command_queue, pointer: *const c_void, size: usize,
        flags: cl_bitfield) = usm::migrate;
    enqueue clEnqueueMemAdviseINTEL(queue: cl_command_queue, pointer: *const c_void, size: usize,
        advice: cl_uint) = usm::advise;

    enqueue clEnqueueReadGlobalVariableINTEL(queue: cl_command_queue, program: cl_program, name: *const c_char,
        blocking: cl_bool, size: usize, offset: usize, target: *mut c_void) = variables::copy::<false>;
    enqueue clEnqueueWriteGlobalVariableINTEL(queue: cl_command_queue, program: cl_program, name: *const c_char,
        blocking: cl_bool, size: usize, offset: usize, source: *const c_void) = variables::copy::<true>;
}

/// The address of an extension's function, or of one that loaders ask for in the same way.
pub fn extension_function(name: &[u8]) -> Option<usize> {
    let function = match name {
        b"clGetPlatformInfo" => clGetPlatformInfo as *const (),
        b"clCreateCommandQueueWithPropertiesKHR" => clCreateCommandQueueWithProperties as *const (),
        b"clCreateProgramWithILKHR" => clCreateProgramWithIL as *const (),
        b"clGetKernelSubGroupInfoKHR" => clGetKernelSubGroupInfoKHR as *const (),
        b"clGetKernelSuggestedLocalWorkSizeKHR" => clGetKernelSuggestedLocalWorkSize as *const (),
        _ => unlisted_function(name)?,
    };
    Some(function as usize)
}

/// Loaders call a slot without testing it, so those of Direct3D, which we do not export, must hold something too.
const UNLISTED: cl_icd_dispatch = {
    extern "C" fn refuse() -> cl_int {
        CL_INVALID_OPERATION
    }
    const SLOTS: usize = size_of::<cl_icd_dispatch>() / size_of::<usize>();
    // SAFETY: the table is all function pointers, and a C function may be passed arguments that it ignores. The calls
    // that return a handle instead take a context made with Direct3D properties, which we refuse to make.
    unsafe { std::mem::transmute([refuse as extern "C" fn() -> cl_int; SLOTS]) }
};
