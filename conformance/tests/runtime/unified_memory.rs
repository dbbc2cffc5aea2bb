//! `cl_intel_unified_shared_memory`. Every `unsafe` block passes the API live objects and buffers of the right size.

use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};

use cl_sys::*;
use conformance::{Context, check, create, query, try_create};

use crate::events::user_event;

const FLAGS: u64 = 0x4195;
const TYPE: u32 = 0x419a;
const BASE: u32 = 0x419b;
const SIZE: u32 = 0x419c;
const DEVICE: u32 = 0x419d;

/// Calls an extension's function, whose parameters have the types given.
macro_rules! call {
    ($context:expr, $name:ident($($argument:expr => $Type:ty),*) -> $Result:ty) => {{
        let name = CString::new(stringify!($name)).unwrap();
        unsafe {
            let address = clGetExtensionFunctionAddressForPlatform($context.platform, name.as_ptr());
            std::mem::transmute::<*mut c_void, Option<unsafe extern "C" fn($($Type),*) -> $Result>>(address).unwrap()($($argument),*)
        }
    }};
}

fn on_host(context: &Context, properties: &[u64], size: usize, alignment: u32) -> Result<*mut i32, cl_int> {
    try_create(|code| {
        call!(context, clHostMemAllocINTEL(context.raw => cl_context, properties.as_ptr() => *const u64, size => usize,
            alignment => u32, code => *mut cl_int) -> *mut i32)
    })
}

fn on_device(context: &Context, size: usize) -> *mut i32 {
    create(|code| {
        call!(context, clDeviceMemAllocINTEL(context.raw => cl_context, context.device => cl_device_id,
            null() => *const u64, size => usize, 0 => u32, code => *mut cl_int) -> *mut i32)
    })
}

fn info<T: conformance::Plain>(context: &Context, pointer: *mut i32, name: u32) -> T {
    query(|size, value, needed| {
        call!(context, clGetMemAllocInfoINTEL(context.raw => cl_context, pointer => *mut i32, name => u32,
            size => usize, value => *mut c_void, needed => *mut usize) -> cl_int)
    })[0]
}

fn free(context: &Context, pointer: *mut i32) -> cl_int {
    call!(context, clMemBlockingFreeINTEL(context.raw => cl_context, pointer => *mut i32) -> cl_int)
}

fn copy(context: &Context, target: *mut i32, source: *mut i32, size: usize, after: &[cl_event]) -> cl_int {
    let events = if after.is_empty() { null() } else { after.as_ptr() };
    call!(context, clEnqueueMemcpyINTEL(context.queue => cl_command_queue, CL_FALSE => cl_bool, target => *mut i32,
        source => *mut i32, size => usize, after.len() as u32 => u32, events => *const cl_event,
        null_mut() => *mut cl_event) -> cl_int)
}

#[test]
fn a_pointer_anywhere_in_an_allocation_describes_it() {
    let context = Context::new();
    let (host, device) = (on_host(&context, &[FLAGS, 1, 0], 100, 4096).unwrap(), on_device(&context, 40));
    let inside = device.wrapping_add(9);
    assert_eq!(
        [host, inside, inside.wrapping_add(1)].map(|at| info::<u32>(&context, at, TYPE)),
        [0x4197, 0x4198, 0x4196]
    );
    let facts = [BASE, SIZE, DEVICE].map(|name| info::<usize>(&context, inside, name));
    assert_eq!(facts, [device.addr(), 40, context.device.addr()]);
    assert_eq!((info::<u64>(&context, host, FLAGS as u32), host.addr() % 4096), (1, 0));
    assert_eq!(
        [inside, device, device, null_mut()].map(|at| free(&context, at)),
        [CL_INVALID_VALUE, 0, CL_INVALID_VALUE, 0]
    );
}

#[test]
fn each_bad_request_has_its_code() {
    let context = Context::new();
    assert_eq!(on_host(&context, &[0], 0, 0), Err(CL_INVALID_BUFFER_SIZE));
    assert_eq!(on_host(&context, &[0], 8, 3), Err(CL_INVALID_VALUE));
    assert_eq!(on_host(&context, &[FLAGS, 2, 0], 8, 0), Err(CL_INVALID_PROPERTY));
    let memory = on_device(&context, 16);
    assert_eq!(copy(&context, memory, memory.wrapping_add(1), 8, &[]), CL_MEM_COPY_OVERLAP);
    assert_eq!(copy(&context, memory, memory.wrapping_add(3), 8, &[]), CL_INVALID_VALUE);
}

#[test]
fn a_blocking_free_waits_for_the_commands_before_it() {
    let context = Context::new();
    let kernel =
        context.kernel("kernel void k(global int *p) { p[(int)get_global_id(0) - 1] += get_global_id(0); }", "");
    let (memory, gate, mut result) = (on_device(&context, 16), user_event(&context), [0; 4]);
    check(
        call!(context, clEnqueueMemFillINTEL(context.queue => cl_command_queue, memory => *mut i32, &10 => *const i32,
        4 => usize, 16 => usize, 0 => u32, null() => *const cl_event, null_mut() => *mut cl_event) -> cl_int),
    );
    check(call!(context, clSetKernelArgMemPointerINTEL(kernel.raw => cl_kernel, 0 => u32,
        memory.wrapping_add(2) => *mut i32) -> cl_int));
    context.run(&kernel, &[], &[3], None);
    check(copy(&context, result.as_mut_ptr(), memory, 16, &[gate]));
    let gate = gate.expose_provenance();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            std::thread::sleep(std::time::Duration::from_millis(20));
            check(unsafe { clSetUserEventStatus(std::ptr::with_exposed_provenance_mut(gate), CL_COMPLETE) });
        });
        check(free(&context, memory));
        assert_eq!(result, [10, 10, 11, 12]);
    });
}
