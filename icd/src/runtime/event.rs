//! Events: the host's view of a node in the [`graph`].

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI32, AtomicU64};
use std::sync::{LazyLock, OnceLock};
use std::time::Instant;

use opencl_sys::{self as cl, cl_command_type, cl_int};

use super::graph::{self, NodeId};
use super::{Context, Queue};
use crate::abi::{Kind, Object, Ref};
use crate::error::Code;

/// The device's clock, which is the host's too, in nanoseconds. It is never 0, which hosts take for no time at all.
pub fn now() -> u64 {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    EPOCH.elapsed().as_nanos() as u64 + 1
}

/// A step in a command's life. Each has the number of the status that it begins.
#[derive(Clone, Copy)]
pub enum Moment {
    Queued = cl::CL_QUEUED as isize,
    Submitted = cl::CL_SUBMITTED as isize,
    Started = cl::CL_RUNNING as isize,
    Ended = cl::CL_COMPLETE as isize,
}

enum Owner {
    Queue(Ref<Queue>),
    User(Ref<Context>),
}

pub struct Event {
    owner: Owner,
    pub kind: cl_command_type,
    /// Set as the event enters the graph, before the host can see it.
    pub(super) node: OnceLock<NodeId>,
    status: AtomicI32,
    times: Option<[AtomicU64; 4]>,
}

impl Event {
    pub fn of_command(queue: Ref<Queue>, kind: cl_command_type) -> Ref<Self> {
        let times = queue.is_profiling().then(Default::default);
        let event = Self { owner: Owner::Queue(queue), kind, node: OnceLock::new(), status: 0.into(), times };
        event.set_status(cl::CL_QUEUED);
        Object::new(event)
    }

    pub fn user(context: Ref<Context>) -> Ref<Self> {
        let (owner, status) = (Owner::User(context), cl::CL_SUBMITTED.into());
        let event = Object::new(Self { owner, kind: cl::CL_COMMAND_USER, node: OnceLock::new(), status, times: None });
        graph::add_user_event(&event);
        event
    }

    pub fn queue(&self) -> Option<&Ref<Queue>> {
        match &self.owner {
            Owner::Queue(queue) => Some(queue),
            Owner::User(_) => None,
        }
    }

    pub fn context(&self) -> &Ref<Context> {
        match &self.owner {
            Owner::Queue(queue) => &queue.context,
            Owner::User(context) => context,
        }
    }

    /// Positive while the command is pending, `CL_COMPLETE` when it is done, and negative if it failed.
    pub fn status(&self) -> cl_int {
        self.status.load(Acquire)
    }

    pub(super) fn set_status(&self, status: cl_int) {
        if let (Some(times), Ok(moment)) = (&self.times, usize::try_from(status)) {
            times[moment].store(now(), Relaxed);
        }
        self.status.store(status, Release);
    }

    /// `None` unless the command is complete and its queue profiles.
    pub fn time(&self, moment: Moment) -> Option<u64> {
        let times = self.times.as_ref().filter(|_| self.status() == cl::CL_COMPLETE)?;
        Some(times[moment as usize].load(Relaxed))
    }
}

impl Kind for Event {
    const NAME: &str = "event";
    const INVALID: Code = Code::InvalidEvent;

    fn context(this: &Object<Self>) -> Option<&Ref<Context>> {
        Some(Event::context(this))
    }

    fn abandoned(&self) {
        if self.queue().is_none() {
            graph::forget_unused(self);
        }
    }
}
