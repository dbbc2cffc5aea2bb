//! Events.

use opencl_sys::{self as cl, cl_event_info, cl_int, cl_profiling_info};

use crate::abi::{EventCallback, Handle, Handles, Ref, Reply};
use crate::error::{ClResult, ensure, error};
use crate::runtime::{Context, Event, Moment, graph};

pub fn create_user(context: Handle<Context>) -> ClResult<Ref<Event>> {
    Ok(Event::user(context.share()))
}

pub fn set_user_status(event: Handle<Event>, status: cl_int) -> ClResult {
    ensure!(event.queue().is_none(), InvalidEvent, "this is a command's event, not a user event");
    ensure!(status <= cl::CL_COMPLETE, InvalidValue, "{status} is neither CL_COMPLETE nor an error");
    graph::complete_user_event(&event, status)
}

pub fn wait(events: Handles<Event>) -> ClResult {
    ensure!(!events.is_empty(), InvalidValue, "there are no events to wait for");
    events.iter().try_for_each(|event| events[0].context().check_owns(event))?;
    // A callback may release an event while we wait for it.
    let events: smallvec::SmallVec<[_; 4]> = events.iter().map(Handle::share).collect();
    events.iter().for_each(|event| graph::wait_for(event));
    match events.iter().position(|event| event.status() != cl::CL_COMPLETE) {
        Some(index) => Err(error!(ErrorInWaitList, "event {index} ended with status {}", events[index].status())),
        None => Ok(()),
    }
}

pub fn set_callback(event: Handle<Event>, status: cl_int, callback: EventCallback) -> ClResult {
    let known = matches!(status, cl::CL_SUBMITTED | cl::CL_RUNNING | cl::CL_COMPLETE);
    ensure!(known, InvalidValue, "there are no callbacks for status {status}");
    graph::add_callback(&event, status, callback)
}

pub fn info(event: Handle<Event>, name: cl_event_info, reply: Reply) -> ClResult {
    match name {
        cl::CL_EVENT_COMMAND_QUEUE => reply.handle(event.queue()),
        cl::CL_EVENT_CONTEXT => reply.handle(event.context()),
        cl::CL_EVENT_COMMAND_TYPE => reply.uint(event.kind),
        cl::CL_EVENT_COMMAND_EXECUTION_STATUS => reply.list(&[event.status()]),
        cl::CL_EVENT_REFERENCE_COUNT => reply.uint(event.host_references()),
        _ => reply.unknown(name),
    }
}

pub fn profiling_info(event: Handle<Event>, name: cl_profiling_info, reply: Reply) -> ClResult {
    let moment = match name {
        cl::CL_PROFILING_COMMAND_QUEUED => Moment::Queued,
        cl::CL_PROFILING_COMMAND_SUBMIT => Moment::Submitted,
        cl::CL_PROFILING_COMMAND_START => Moment::Started,
        cl::CL_PROFILING_COMMAND_END | cl::CL_PROFILING_COMMAND_COMPLETE => Moment::Ended,
        _ => return reply.unknown(name),
    };
    let missing = || error!(ProfilingInfoNotAvailable, "only a complete command of a profiling queue has times");
    reply.ulong(event.time(moment).ok_or_else(missing)?)
}
