//! Queues, events and the order of commands. Every `unsafe` block passes the API live objects and buffers of the right size.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use cl_sys::*;
use conformance::{Context, check, create, query};

const PATIENCE: Duration = Duration::from_secs(60);

pub fn user_event(context: &Context) -> cl_event {
    create(|code| unsafe { clCreateUserEvent(context.raw, code) })
}

fn queue(context: &Context, flags: cl_command_queue_properties) -> cl_command_queue {
    create(|code| unsafe { clCreateCommandQueue(context.raw, context.device, flags, code) })
}

fn status(event: cl_event) -> cl_int {
    query(|size, value, needed| unsafe {
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, size, value, needed)
    })[0]
}

fn list(events: &[cl_event]) -> (u32, *const cl_event) {
    (events.len() as u32, if events.is_empty() { null() } else { events.as_ptr() })
}

/// Enqueues a native kernel that sends `number`.
fn send(queue: cl_command_queue, sender: &Sender<i32>, number: i32, after: &[cl_event]) -> cl_event {
    extern "C" fn run(arguments: *mut c_void) {
        let (sender, number) = *unsafe { Box::from_raw(*arguments.cast::<*mut (Sender<i32>, i32)>()) };
        sender.send(number).unwrap();
    }
    let (mut message, mut event) = (Box::into_raw(Box::new((sender.clone(), number))), null_mut());
    let ((count, after), arguments) = (list(after), (&raw mut message).cast());
    check(unsafe {
        clEnqueueNativeKernel(queue, Some(run), arguments, 8, 0, null(), null(), count, after, &mut event)
    });
    event
}

#[test]
fn an_in_order_queue_keeps_its_order_and_needs_no_flush() {
    let (context, (sender, received)) = (Context::new(), channel());
    (0..500).for_each(|number| _ = send(context.queue, &sender, number, &[]));
    (0..500).for_each(|number| assert_eq!(received.recv_timeout(PATIENCE), Ok(number)));
}

#[test]
fn an_out_of_order_queue_waits_only_where_told_to() {
    let (context, (sender, received)) = (Context::new(), channel());
    let (queue, gate) = (queue(&context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), user_event(&context));
    let held = send(queue, &sender, 1, &[gate]);
    let mut marker = null_mut();
    check(unsafe { clEnqueueMarkerWithWaitList(queue, 0, null(), &mut marker) });
    send(queue, &sender, 0, &[]);
    check(unsafe { clEnqueueBarrierWithWaitList(queue, 0, null(), null_mut()) });
    let last = send(queue, &sender, 2, &[]);

    assert_eq!(received.recv_timeout(PATIENCE), Ok(0));
    assert_eq!([held, marker, last].map(status), [CL_QUEUED; 3]);
    check(unsafe { clSetUserEventStatus(gate, CL_COMPLETE) });
    check(unsafe { clFinish(queue) });
    assert_eq!(received.try_iter().collect::<Vec<_>>(), [1, 2]);
    assert_eq!(status(marker), CL_COMPLETE);
}

#[test]
fn random_graphs_across_queues_respect_every_edge() {
    let (context, mut random) = (Context::new(), fastrand::Rng::with_seed(4));
    let queues = [0, 0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE].map(|flags| queue(&context, flags));
    for _ in 0..100 {
        let ((sender, received), gate) = (channel(), user_event(&context));
        let (mut events, mut edges, mut latest) = (vec![gate], Vec::new(), [0; 3]);
        for number in 1..40 {
            let (chosen, earlier) = (random.usize(..3), [(); 2].map(|()| random.usize(..number)));
            let earlier = &earlier[..random.usize(..=2)];
            edges.extend(earlier.iter().chain(latest[..2].get(chosen)).map(|&before| (before, number)));
            let after: Vec<_> = earlier.iter().map(|&index| events[index]).collect();
            events.push(send(queues[chosen], &sender, number as i32, &after));
            latest[chosen] = number;
        }
        sender.send(0).unwrap();
        check(unsafe { clSetUserEventStatus(gate, CL_COMPLETE) });
        random.shuffle(&mut events);
        check(unsafe { clWaitForEvents(events.len() as u32, events.as_ptr()) });
        let order: Vec<_> = received.try_iter().collect();
        let place = |number| order.iter().position(|&sent| sent == number as i32).unwrap();
        assert!(
            edges.iter().all(|&(before, after)| before == 0 || place(before) < place(after)),
            "{order:?} {edges:?}"
        );
        assert_eq!(order.len(), 40);
    }
}

#[test]
fn a_failure_reaches_dependants_and_leaves_the_queue_usable() {
    let (context, (sender, received)) = (Context::new(), channel());
    let (gate, other) = (user_event(&context), queue(&context, 0));
    let first = send(context.queue, &sender, 1, &[gate]);
    let dependants = [first, send(context.queue, &sender, 2, &[]), send(other, &sender, 3, &[first])];
    check(unsafe { clSetUserEventStatus(gate, -1234) });
    assert_eq!(unsafe { clSetUserEventStatus(gate, CL_COMPLETE) }, CL_INVALID_OPERATION);
    assert_eq!(unsafe { clWaitForEvents(3, dependants.as_ptr()) }, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert!(dependants.into_iter().all(|event| status(event) < 0));

    let (buffer, mut byte) = (context.buffer(&[7u8]), 0u8);
    let target = (&raw mut byte).cast();
    let code = unsafe { clEnqueueReadBuffer(context.queue, buffer.raw, CL_TRUE, 0, 1, target, 1, &first, null_mut()) };
    assert_eq!((code, byte), (CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, 0));

    send(context.queue, &sender, 4, &[]);
    check(unsafe { clFinish(context.queue) });
    assert_eq!(received.try_iter().collect::<Vec<_>>(), [4]);
}

#[test]
fn callbacks_come_in_order_and_may_call_the_api() {
    extern "C" fn report(event: cl_event, status: cl_int, data: *mut c_void) {
        let queue = query::<usize>(|size, value, needed| unsafe {
            clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, size, value, needed)
        });
        check(unsafe { clFinish(queue[0] as cl_command_queue) });
        unsafe { Box::from_raw(data.cast::<Sender<i32>>()) }.send(status).unwrap();
    }
    let (context, (sender, received)) = (Context::new(), channel());
    let gate = user_event(&context);
    let event = send(context.queue, &sender, 100, &[gate]);
    for status in [CL_COMPLETE, CL_SUBMITTED, CL_RUNNING] {
        check(unsafe {
            clSetEventCallback(event, status, Some(report), Box::into_raw(Box::new(sender.clone())).cast())
        });
    }
    check(unsafe { clReleaseEvent(event) });
    check(unsafe { clSetUserEventStatus(gate, CL_COMPLETE) });
    assert_eq!(
        [(); 4].map(|()| received.recv_timeout(PATIENCE).unwrap()),
        [100, CL_SUBMITTED, CL_RUNNING, CL_COMPLETE]
    );
}

#[test]
fn profiling_times_are_in_order_once_the_command_is_complete() {
    let (context, (sender, _received)) = (Context::new(), channel());
    let gate = user_event(&context);
    let event = send(queue(&context, CL_QUEUE_PROFILING_ENABLE), &sender, 0, &[gate]);
    let time = |name| {
        let mut time = 0u64;
        (unsafe { clGetEventProfilingInfo(event, name, 8, (&raw mut time).cast(), null_mut()) }, time)
    };
    assert_eq!(time(CL_PROFILING_COMMAND_QUEUED).0, CL_PROFILING_INFO_NOT_AVAILABLE);
    check(unsafe { clSetUserEventStatus(gate, CL_COMPLETE) });
    check(unsafe { clWaitForEvents(1, &event) });
    let times: Vec<_> = (CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE).map(time).collect();
    assert!(
        times.is_sorted() && times[0].1 > 0 && times[0].1 < times[4].1 && times.iter().all(|time| time.0 == 0),
        "{times:?}"
    );
}

#[test]
fn threads_can_share_a_queue() {
    let context = Context::new();
    let (counter, program) =
        (context.buffer(&[0i32]), context.build("kernel void add(global int *p) { ++*p; }", "").unwrap());
    let (queue, buffer, program) = (context.queue as usize, counter.raw as usize, program.raw as usize);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| unsafe {
                let kernel = create(|code| clCreateKernel(program as cl_program, c"add".as_ptr(), code));
                check(clSetKernelArg(kernel, 0, 8, (&raw const buffer).cast()));
                for round in 0..5000 {
                    check(clEnqueueTask(queue as cl_command_queue, kernel, 0, null(), null_mut()));
                    if round % 97 == 0 {
                        check(clFinish(queue as cl_command_queue));
                    }
                }
                check(clReleaseKernel(kernel));
            });
        }
    });
    assert_eq!(counter.read(), [20000]);
}

#[test]
fn the_contexts_callback_hears_why_a_call_failed() {
    extern "C" fn hear(message: *const c_char, _: *const c_void, _: usize, heard: *mut c_void) {
        unsafe { *heard.cast::<String>() = CStr::from_ptr(message).to_string_lossy().into() };
    }
    let (device, mut heard) = (Context::new().device, String::new());
    unsafe {
        let context = create(|code| clCreateContext(null(), 1, &device, Some(hear), (&raw mut heard).cast(), code));
        assert!(clCreateBuffer(context, 0, 0, null_mut(), null_mut()).is_null());
        check(clReleaseContext(context));
    }
    assert!(heard.starts_with("clCreateBuffer: CL_INVALID_BUFFER_SIZE: a buffer has from 1 to "), "{heard}");
}

#[test]
fn a_long_backlog_that_waits_for_the_host_blocks_no_enqueue() {
    let (context, (sender, received)) = (Context::new(), channel());
    let gate = user_event(&context);
    (0..20_000).for_each(|number| check(unsafe { clReleaseEvent(send(context.queue, &sender, number, &[gate])) }));
    check(unsafe { clSetUserEventStatus(gate, CL_COMPLETE) });
    check(unsafe { clFinish(context.queue) });
    assert!(received.try_iter().eq(0..20_000));
}
