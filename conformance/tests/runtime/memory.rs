//! Buffers and shared virtual memory. Every `unsafe` block passes the API live objects and buffers of the right size.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use cl_sys::*;
use conformance::{Context, check, create, query, try_create};

use crate::events::user_event;

fn sub_buffer(parent: cl_mem, flags: cl_mem_flags, origin: usize, size: usize) -> Result<cl_mem, cl_int> {
    let region = cl_buffer_region { origin, size };
    try_create(|code| unsafe {
        clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast(), code)
    })
}

#[test]
fn fills_and_copies_of_every_size_touch_only_their_range() {
    let (context, mut random) = (Context::new(), fastrand::Rng::with_seed(1));
    for unit in (0..8).map(|log| 1 << log) {
        for size in [unit, 37 * unit, (3 << 19) + 5 * unit] {
            let pattern: Vec<_> = (0..unit).map(|_| random.u8(1..)).collect();
            let (filled, copy) = (context.zeros::<u8>(size + 2 * unit), context.zeros::<u8>(size + 4));
            unsafe {
                let (queue, pattern) = (context.queue, pattern.as_ptr().cast());
                check(clEnqueueFillBuffer(queue, filled.raw, pattern, unit, unit, size, 0, null(), null_mut()));
                check(clEnqueueCopyBuffer(queue, filled.raw, copy.raw, unit, 3, size, 0, null(), null_mut()));
            }
            let (repeated, zeros) = (pattern.repeat(size / unit), vec![0; unit]);
            assert!(filled.read() == [&*zeros, &repeated, &zeros].concat(), "{size} bytes in units of {unit}");
            assert!(copy.read() == [&[0; 3][..], &repeated, &[0]].concat(), "{size} bytes");
        }
    }
}

#[test]
fn transfers_larger_than_the_cache_are_exact_at_any_alignment() {
    let context = Context::new();
    let name = CL_DEVICE_GLOBAL_MEM_CACHE_SIZE;
    let cache: Vec<usize> =
        query(|size, value, needed| unsafe { clGetDeviceInfo(context.device, name, size, value, needed) });
    let (pattern, repeats) = ([1u8, 2, 3, 4, 5, 6, 7, 8], cache[0] / 8 + 3);
    let (size, queue) = (8 * repeats, context.queue);
    let (filled, copy) = (context.zeros::<u8>(size + 16), context.zeros::<u8>(size + 4));
    check(unsafe {
        clEnqueueFillBuffer(queue, filled.raw, pattern.as_ptr().cast(), 8, 8, size, 0, null(), null_mut())
    });
    check(unsafe { clEnqueueCopyBuffer(queue, filled.raw, copy.raw, 7, 3, size, 0, null(), null_mut()) });
    let repeated = pattern.repeat(repeats);
    assert!(filled.read() == [&[0; 8][..], &repeated, &[0; 8]].concat());
    assert!(copy.read() == [&[0; 4][..], &repeated[..size - 1], &[0]].concat());
}

#[test]
fn rectangles_in_one_buffer_are_copied_unless_they_share_a_byte() {
    let (context, mut random) = (Context::new(), fastrand::Rng::with_seed(2));
    let (extent, mut refused) = ([8, 5, 4], 0);
    for _ in 0..2000 {
        let region = extent.map(|size| random.usize(1..size));
        let [from, to] = [(); 2].map(|()| [0, 1, 2].map(|axis| random.usize(..=extent[axis] - region[axis])));
        let bytes_at = |origin: [usize; 3]| -> Vec<usize> {
            let inside = |byte: usize| {
                (0..3).all(|axis| {
                    (origin[axis]..origin[axis] + region[axis]).contains(&[byte % 8, byte / 8 % 5, byte / 40][axis])
                })
            };
            (0..160).filter(|&byte| inside(byte)).collect()
        };
        let (source, target) = (bytes_at(from), bytes_at(to));
        let mut expected: Vec<u8> = (0..160).collect();
        let buffer = context.buffer(&expected);
        let code = unsafe {
            let (queue, raw) = (context.queue, buffer.raw);
            clEnqueueCopyBufferRect(
                queue,
                raw,
                raw,
                from.as_ptr(),
                to.as_ptr(),
                region.as_ptr(),
                8,
                40,
                8,
                40,
                0,
                null(),
                null_mut(),
            )
        };
        if source.iter().any(|byte| target.contains(byte)) {
            assert_eq!(code, CL_MEM_COPY_OVERLAP);
            refused += 1;
        } else {
            check(code);
            source.iter().zip(target).for_each(|(&from, to)| expected[to] = from as u8);
        }
        assert_eq!(buffer.read(), expected);
    }
    assert!((200..1800).contains(&refused));
}

#[test]
fn sizes_and_offsets_that_overflow_are_refused() {
    let context = Context::new();
    let (buffer, mut room) = (context.zeros::<u8>(256), [0u8; 256]);
    let (queue, raw, host, most) = (context.queue, buffer.raw, room.as_mut_ptr().cast(), usize::MAX);
    for (offset, size) in [(most, 2), (128, most), (most - 127, 128), (256, 1)] {
        unsafe {
            assert_eq!(
                clEnqueueReadBuffer(queue, raw, CL_TRUE, offset, size, host, 0, null(), null_mut()),
                CL_INVALID_VALUE
            );
            assert_eq!(clEnqueueFillBuffer(queue, raw, host, 1, offset, size, 0, null(), null_mut()), CL_INVALID_VALUE);
            assert_eq!(clEnqueueCopyBuffer(queue, raw, raw, 0, offset, size, 0, null(), null_mut()), CL_INVALID_VALUE);
        }
        assert_eq!(sub_buffer(raw, 0, offset, size), Err(CL_INVALID_VALUE));
    }
    for (origin, region) in [([0, 1 << 60, 0], [16, 1, 1]), ([0; 3], [16, 1 << 60, 1]), ([0; 3], [1 << 32; 3])] {
        let (zero, origin, region) = ([0; 3].as_ptr(), origin.as_ptr(), region.as_ptr());
        let code = unsafe {
            clEnqueueReadBufferRect(queue, raw, CL_TRUE, origin, zero, region, 0, 0, 0, 0, host, 0, null(), null_mut())
        };
        assert_eq!(code, CL_INVALID_VALUE);
    }
    assert_eq!(
        try_create(|code| unsafe { clCreateBuffer(context.raw, 0, most, null_mut(), code) }),
        Err(CL_INVALID_BUFFER_SIZE)
    );
}

#[test]
fn a_sub_buffer_may_only_narrow_its_parents_access() {
    let context = Context::new();
    let parent = create(|code| unsafe {
        clCreateBuffer(context.raw, CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY, 512, null_mut(), code)
    });
    for flags in [CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY, CL_MEM_HOST_READ_ONLY, CL_MEM_ALLOC_HOST_PTR] {
        assert_eq!(sub_buffer(parent, flags, 128, 128), Err(CL_INVALID_VALUE));
    }
    assert_eq!(sub_buffer(parent, 0, 64, 128), Err(CL_MISALIGNED_SUB_BUFFER_OFFSET));
    let (part, mut byte) = (sub_buffer(parent, 0, 128, 128).unwrap(), 0u8);
    let code = unsafe {
        clEnqueueReadBuffer(context.queue, part, CL_TRUE, 0, 1, (&raw mut byte).cast(), 0, null(), null_mut())
    };
    assert_eq!(code, CL_INVALID_OPERATION);
}

#[test]
fn mapping_gives_the_hosts_own_memory() {
    let (context, mut memory) = (Context::new(), [0u8; 64]);
    unsafe {
        let buffer =
            create(|code| clCreateBuffer(context.raw, CL_MEM_USE_HOST_PTR, 64, memory.as_mut_ptr().cast(), code));
        let mapped = create(|code| {
            clEnqueueMapBuffer(context.queue, buffer, CL_TRUE, CL_MAP_READ, 8, 8, 0, null(), null_mut(), code)
        });
        assert_eq!(mapped, memory[8..].as_mut_ptr().cast());
        let unmap = || clEnqueueUnmapMemObject(context.queue, buffer, mapped, 0, null(), null_mut());
        assert_eq!([unmap(), unmap()], [CL_SUCCESS, CL_INVALID_VALUE]);
        check(clReleaseMemObject(buffer));
    }
}

#[test]
fn objects_last_until_their_commands_end_and_no_longer() {
    static DESTROYED: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    extern "C" fn note(_: cl_mem, number: *mut c_void) {
        DESTROYED.lock().unwrap().push(number as usize);
    }
    let context = Context::new();
    let kernel = context.kernel("kernel void k(global int *from, global int *to) { *to = *from + 1; }", "");
    let (input, output, gate) = (context.buffer(&[41]), context.buffer(&[0]), user_event(&context));
    kernel.set_arguments(&[&input, &output]);
    unsafe {
        [1, 2]
            .into_iter()
            .for_each(|number: usize| check(clSetMemObjectDestructorCallback(input.raw, Some(note), number as _)));
        check(clEnqueueTask(context.queue, kernel.raw, 1, &gate, null_mut()));
        drop(input);
        assert_eq!(*DESTROYED.lock().unwrap(), [0; 0]);
        check(clSetUserEventStatus(gate, CL_COMPLETE));
        assert_eq!(output.read(), [42]);
        assert_eq!(*DESTROYED.lock().unwrap(), [2, 1]);
        assert_eq!(clEnqueueTask(context.queue, kernel.raw, 0, null(), null_mut()), CL_INVALID_KERNEL_ARGS);
    }
}

#[test]
fn a_small_overrun_harms_no_neighbour() {
    let context = Context::new();
    let kernel = context.kernel("kernel void k(global int16 *p) { p[(int)get_global_id(0) - 4] = -1; }", "");
    let buffers: Vec<_> = (0..64).map(|_| context.buffer(&[7; 16])).collect();
    buffers.iter().step_by(2).for_each(|buffer| context.run(&kernel, &[buffer], &[9], None));
    for (index, buffer) in buffers.iter().enumerate() {
        assert_eq!(buffer.read(), [if index % 2 == 0 { -1 } else { 7 }; 16]);
    }
}

#[test]
fn kernels_follow_pointers_in_shared_memory() {
    let context = Context::new();
    let source = "typedef struct Link { global struct Link *next; long value; } Link;
                  kernel void k(global Link *head) { for (global Link *l = head->next; l; l = l->next) head->value += l->value; }";
    let kernel = context.kernel(source, "-cl-std=CL3.0");
    let on_the_stack = [0, 30usize];
    unsafe {
        let shared = clSVMAlloc(context.raw, CL_MEM_SVM_FINE_GRAIN_BUFFER, 32, 4096).cast::<[usize; 2]>();
        assert!(!shared.is_null() && shared.addr().is_multiple_of(4096));
        shared.write([shared.add(1).addr(), 1]);
        shared.add(1).write([on_the_stack.as_ptr().addr(), 200]);
        check(clSetKernelArgSVMPointer(kernel.raw, 0, shared.cast()));
        context.run(&kernel, &[], &[1], None);
        assert_eq!(shared.read()[1], 231);
        let too_long =
            clEnqueueSVMMemFill(context.queue, shared.cast(), c"".as_ptr().cast(), 1, 33, 0, null(), null_mut());
        assert_eq!(too_long, CL_INVALID_VALUE);
        clSVMFree(context.raw, shared.cast());
    }
}
