//! Arguments and launches. Every `unsafe` block passes the API live objects and buffers of the right size.

use std::ptr::{null, null_mut};

use cl_sys::*;
use conformance::{Context, Kernel, Local, Range, check, create, query, query_text};

#[test]
fn each_bad_argument_has_its_code() {
    let context = Context::new();
    let kernel = context.kernel("kernel void k(global int *p, float3 v, local int *l, read_only image2d_t i) {}", "");
    let (buffer, line) =
        (context.buffer(&[0]), context.image(CL_MEM_OBJECT_IMAGE1D, (CL_R, CL_FLOAT), [1; 3], &[0f32]));
    assert_eq!(kernel.try_set(0, &0u32), CL_INVALID_ARG_SIZE);
    assert_eq!(kernel.try_set(0, &line), CL_INVALID_MEM_OBJECT);
    assert_eq!(kernel.try_set(0, &Context::new().buffer(&[0])), CL_INVALID_MEM_OBJECT);
    assert_eq!(kernel.try_set(1, &[0f32; 3]), CL_INVALID_ARG_SIZE);
    assert_eq!(kernel.try_set(1, &Local(16)), CL_INVALID_ARG_VALUE);
    assert_eq!(kernel.try_set(2, &0u32), CL_INVALID_ARG_VALUE);
    assert_eq!(kernel.try_set(2, &Local(0)), CL_SUCCESS);
    assert_eq!(kernel.try_set(3, &buffer), CL_INVALID_MEM_OBJECT);
    assert_eq!(kernel.try_set(3, &line), CL_INVALID_ARG_VALUE);
    assert_eq!(kernel.try_set(4, &0u32), CL_INVALID_ARG_INDEX);
    assert_eq!(
        context.try_run(&kernel, &[&buffer], Range { global: &[1], ..Range::default() }),
        CL_INVALID_KERNEL_ARGS
    );
}

#[test]
fn each_bad_launch_has_its_code() {
    let context = Context::new();
    let kernel = context.kernel("kernel void k(local int *l) {}", "");
    let launch =
        |bytes, offset, global, local| context.try_run(&kernel, &[&Local(bytes)], Range { offset, global, local });
    assert_eq!(launch(4, None, &[1; 4], None), CL_INVALID_WORK_DIMENSION);
    assert_eq!(launch(4, None, &[10], Some(&[3])), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(launch(4, None, &[10], Some(&[0])), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(launch(4, None, &[64, 64], Some(&[64, 64])), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(launch(4, None, &[2048], Some(&[2048])), CL_INVALID_WORK_ITEM_SIZE);
    assert_eq!(launch(4, Some(&[usize::MAX]), &[2], None), CL_INVALID_GLOBAL_OFFSET);
    assert_eq!(launch(4, None, &[1 << 32, 1 << 32], None), CL_INVALID_GLOBAL_WORK_SIZE);
    assert_eq!(launch(usize::MAX, None, &[1], None), CL_OUT_OF_RESOURCES);
    assert_eq!(launch(4, None, &[0], None), CL_SUCCESS);
}

#[test]
fn offsets_and_uneven_groups_reach_the_kernel() {
    let context = Context::new();
    let kernel =
        context.kernel("kernel void k(global int *p) { p[get_global_id(0)] = get_local_size(0); }", "-cl-std=CL3.0");
    let sizes = context.zeros::<i32>(8);
    check(context.try_run(&kernel, &[&sizes], Range { offset: Some(&[2]), global: &[5], local: Some(&[3]) }));
    assert_eq!(sizes.read(), [0, 0, 3, 3, 3, 2, 2, 0]);
}

#[test]
fn a_launch_and_a_clone_keep_the_arguments_that_they_were_given() {
    let context = Context::new();
    let kernel = context.kernel("kernel void k(global int *p, int digit) { *p = *p * 10 + digit; }", "");
    let (number, gate) = (context.buffer(&[0]), crate::events::user_event(&context));
    kernel.set_arguments(&[&number, &1]);
    let clone = Kernel { raw: create(|code| unsafe { clCloneKernel(kernel.raw, code) }) };
    for (kernel, next) in [(&kernel, 2), (&kernel, 3), (&clone, 4)] {
        check(unsafe { clEnqueueTask(context.queue, kernel.raw, 1, &gate, null_mut()) });
        check(kernel.try_set(1, &next));
    }
    drop((kernel, clone));
    check(unsafe { clSetUserEventStatus(gate, CL_COMPLETE) });
    assert_eq!(number.read(), [121]);
}

#[test]
fn arguments_describe_themselves() {
    let context = Context::new();
    let kernel = context.kernel("kernel void k(const global unsigned int *restrict counts) {}", "-cl-kernel-arg-info");
    let about =
        |name| move |size, value, needed| unsafe { clGetKernelArgInfo(kernel.raw, 0, name, size, value, needed) };
    assert_eq!(query_text(about(CL_KERNEL_ARG_NAME)), "counts");
    assert_eq!(query_text(about(CL_KERNEL_ARG_TYPE_NAME)), "uint*");
    assert_eq!(query::<u32>(about(CL_KERNEL_ARG_ADDRESS_QUALIFIER)), [CL_KERNEL_ARG_ADDRESS_GLOBAL]);
    assert_eq!(
        query::<u64>(about(CL_KERNEL_ARG_TYPE_QUALIFIER)),
        [CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT]
    );
}

#[test]
fn a_private_array_that_cannot_fit_is_an_error() {
    let context = Context::new();
    let source = "kernel void k(global long *p) { long a[1L << 44]; a[p[0]] = 1; p[0] = a[p[1]]; }";
    let code = match context.build(source, "") {
        Ok(program) => context.try_run(
            &program.kernel("k"),
            &[&context.zeros::<i64>(2)],
            Range { global: &[1], ..Range::default() },
        ),
        Err(error) => error.code,
    };
    assert!([CL_BUILD_PROGRAM_FAILURE, CL_OUT_OF_RESOURCES].contains(&code), "{code}");
}

#[test]
fn a_sub_device_runs_kernels_if_the_device_can_be_split() {
    let whole = Context::new();
    let units = |device| {
        query::<u32>(|size, value, needed| unsafe {
            clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, size, value, needed)
        })
    };
    let (partition, mut device) = ([CL_DEVICE_PARTITION_BY_COUNTS as isize, 1, 0, 0], null_mut());
    let code = unsafe { clCreateSubDevices(whole.device, partition.as_ptr(), 1, &mut device, null_mut()) };
    if units(whole.device) == [1] {
        return assert_eq!(code, CL_INVALID_VALUE);
    }
    assert_eq!((code, units(device)), (CL_SUCCESS, vec![1]));
    let raw = create(|code| unsafe { clCreateContext(null(), 1, &device, None, null_mut(), code) });
    let part = Context {
        platform: whole.platform,
        device,
        raw,
        queue: create(|code| unsafe { clCreateCommandQueue(raw, device, 0, code) }),
    };
    let count = part.buffer(&[0]);
    part.run(&part.kernel("kernel void k(global int *p) { atomic_inc(p); }", ""), &[&count], &[100_000], None);
    assert_eq!(count.read(), [100_000]);
}

#[test]
fn a_kernel_describes_its_sub_groups() {
    unsafe extern "C" {
        fn clGetKernelSubGroupInfoKHR(
            kernel: cl_kernel,
            device: cl_device_id,
            name: cl_uint,
            input_size: usize,
            input: *const usize,
            size: usize,
            value: *mut usize,
            needed: *mut usize,
        ) -> cl_int;
    }
    let context = Context::new();
    let source = |size| format!("__attribute__((intel_reqd_sub_group_size({size}))) kernel void k() {{}}");
    assert!(context.build(source(12), "").unwrap_err().log.contains("is one of [4, 8, 16, 32, 64], not 12"));
    let kernel = context.kernel(source(8), "");
    let ask = |name, input: &[usize], count: usize| {
        let (mut answer, bytes) = (vec![9; count], size_of_val(input));
        let (kernel, room) = (kernel.raw, size_of_val(&answer[..]));
        match unsafe {
            clGetKernelSubGroupInfoKHR(
                kernel,
                null_mut(),
                name,
                bytes,
                input.as_ptr(),
                room,
                answer.as_mut_ptr(),
                null_mut(),
            )
        } {
            CL_SUCCESS => Ok(answer),
            error => Err(error),
        }
    };
    let [most_lanes, count, local_size, most_count, required] = [0x2033, 0x2034, 0x11b8, 0x11b9, 0x410a];
    assert_eq!((ask(most_lanes, &[3], 1), ask(required, &[], 1)), (Ok(vec![8]), Ok(vec![8])));
    assert_eq!((ask(count, &[5, 5], 1), ask(count, &[], 1)), (Ok(vec![4]), Err(CL_INVALID_VALUE)));
    assert_eq!((ask(local_size, &[3], 2), ask(local_size, &[129], 2)), (Ok(vec![24, 1]), Ok(vec![0, 0])));
    assert_eq!(ask(most_count, &[], 1), Ok(vec![128]));
}
