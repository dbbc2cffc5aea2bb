//! Command queues, markers and barriers.

use opencl_sys::{self as cl, cl_command_queue_info, cl_command_queue_properties, cl_event};

use super::device::QUEUE_FLAGS;
use crate::abi::{Events, Handle, Handles, Out, Properties, Ref, Reply};
use crate::error::{ClResult, Code, ensure, error};
use crate::runtime::{Command, Context, Device, Event, Queue, graph};

pub fn create(
    context: Handle<Context>,
    device: Handle<Device>,
    flags: cl_command_queue_properties,
) -> ClResult<Ref<Queue>> {
    context.check_device(&device)?;
    check_known(flags, QUEUE_FLAGS)?;
    Ok(Queue::new(context.share(), device.share(), flags, Properties::default()))
}

pub fn create_with_properties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: Properties,
) -> ClResult<Ref<Queue>> {
    context.check_device(&device)?;
    let (mut flags, mut sized) = (0, false);
    for &[name, value] in properties.pairs(Code::InvalidValue)? {
        match u32::try_from(name) {
            Ok(cl::CL_QUEUE_PROPERTIES) => flags = value,
            Ok(cl::CL_QUEUE_SIZE) => sized = true,
            _ => return Err(error!(InvalidValue, "{name:#x} is not a queue property")),
        }
    }
    check_known(flags, QUEUE_FLAGS | cl::CL_QUEUE_ON_DEVICE | cl::CL_QUEUE_ON_DEVICE_DEFAULT)?;
    ensure!(flags & cl::CL_QUEUE_ON_DEVICE == 0, InvalidQueueProperties, "the device has no queues of its own");
    ensure!(
        !sized && flags & !QUEUE_FLAGS == 0,
        InvalidValue,
        "only a queue on the device can have a size or be the default"
    );
    Ok(Queue::new(context.share(), device.share(), flags, properties))
}

fn check_known(flags: cl_command_queue_properties, known: cl_command_queue_properties) -> ClResult {
    ensure!(flags & !known == 0, InvalidValue, "{:#x} is not a queue flag", flags & !known);
    Ok(())
}

pub fn info(queue: Handle<Queue>, name: cl_command_queue_info, reply: Reply) -> ClResult {
    match name {
        cl::CL_QUEUE_CONTEXT => reply.handle(&queue.context),
        cl::CL_QUEUE_DEVICE => reply.handle(&queue.device),
        cl::CL_QUEUE_REFERENCE_COUNT => reply.uint(queue.host_references()),
        cl::CL_QUEUE_PROPERTIES => reply.ulong(queue.flags),
        cl::CL_QUEUE_PROPERTIES_ARRAY => reply.list(queue.properties.as_given()),
        cl::CL_QUEUE_DEVICE_DEFAULT => reply.handle::<Queue>(None),
        cl::CL_QUEUE_SIZE => Err(error!(InvalidCommandQueue, "only a queue on the device has a size")),
        _ => reply.unknown(name),
    }
}

pub fn flush(_: Handle<Queue>) -> ClResult {
    graph::flush();
    Ok(())
}

pub fn finish(queue: Handle<Queue>) -> ClResult {
    graph::finish(&queue)
}

pub fn marker(queue: Handle<Queue>, events: Events) -> ClResult {
    queue.enqueue(Command::empty(cl::CL_COMMAND_MARKER), events)
}

pub fn barrier(queue: Handle<Queue>, events: Events) -> ClResult {
    queue.enqueue(Command::empty(cl::CL_COMMAND_BARRIER), events)
}

pub fn plain_marker(queue: Handle<Queue>, event: Out<cl_event>) -> ClResult {
    ensure!(event.is_wanted(), InvalidValue, "there is nowhere to put the marker's event");
    marker(queue, Events::new(Handles::new(), Some(event)))
}

pub fn plain_barrier(queue: Handle<Queue>) -> ClResult {
    barrier(queue, Events::new(Handles::new(), None))
}

pub fn wait_for_events(queue: Handle<Queue>, events: Handles<Event>) -> ClResult {
    ensure!(!events.is_empty(), InvalidValue, "there are no events to wait for");
    barrier(queue, Events::new(events, None))
}
