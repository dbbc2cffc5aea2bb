//! Command queues. A queue holds no commands: it only says what each new one must wait for in the [`graph`].

use std::sync::Mutex;

use opencl_sys::{self as cl, cl_command_queue_properties, cl_command_type};

use super::graph::{self, Order};
use super::{Context, Device, Event};
use crate::abi::{Events, Kind, Object, Properties, Ref};
use crate::error::{ClResult, Code, ensure};

pub type Work = Box<dyn FnOnce() -> ClResult + Send>;

pub struct Command {
    pub kind: cl_command_type,
    /// Owns whatever it uses, so the host may release those objects at once.
    pub work: Option<Work>,
    /// It is known to end soon, so the thread that enqueues it may run it.
    pub brief: bool,
}

impl Command {
    pub fn new(kind: cl_command_type, brief: bool, work: impl FnOnce() -> ClResult + Send + 'static) -> Self {
        Self { kind, work: Some(Box::new(work)), brief }
    }

    /// A command that only takes its place in the order, as maps and migrations do when all memory is the host's.
    pub fn empty(kind: cl_command_type) -> Self {
        Self { kind, work: None, brief: true }
    }
}

pub struct Queue {
    pub context: Ref<Context>,
    pub device: Ref<Device>,
    pub flags: cl_command_queue_properties,
    pub properties: Properties,
    /// Locked only under the graph's lock.
    pub(super) order: Mutex<Order>,
}

impl Queue {
    pub fn new(
        context: Ref<Context>,
        device: Ref<Device>,
        flags: cl_command_queue_properties,
        properties: Properties,
    ) -> Ref<Self> {
        Object::new(Self { context, device, flags, properties, order: Mutex::default() })
    }

    pub fn is_in_order(&self) -> bool {
        self.flags & cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
    }

    pub fn is_profiling(&self) -> bool {
        self.flags & cl::CL_QUEUE_PROFILING_ENABLE != 0
    }
}

impl Object<Queue> {
    pub fn enqueue(self: &Ref<Queue>, command: Command, events: Events) -> ClResult {
        self.enqueue_blocking(false, command, events)
    }

    /// Enqueues the command, and if `blocking`, waits for it.
    pub fn enqueue_blocking(self: &Ref<Queue>, blocking: bool, command: Command, events: Events) -> ClResult {
        for event in &events.wait_list {
            self.context.check_owns(event)?;
        }
        let event = (blocking || events.event.is_wanted()).then(|| Event::of_command(self.clone(), command.kind));
        graph::submit(self, command, &events.wait_list, event.clone(), blocking)?;
        if let Some(event) = event {
            ensure!(!blocking || event.status() == cl::CL_COMPLETE, ErrorInWaitList, "a command before it failed");
            if events.event.is_wanted() {
                events.event.set(event.retain());
            }
        }
        Ok(())
    }
}

impl Kind for Queue {
    const NAME: &str = "command queue";
    const INVALID: Code = Code::InvalidCommandQueue;

    fn context(this: &Object<Self>) -> Option<&Ref<Context>> {
        Some(&this.context)
    }
}
