//! The graph's own threads, each started when first needed: runners, which run the commands that no host thread does,
//! and the notifier, which calls event callbacks in order, where they can hold up no command and meet no lock of the host's.
//!
//! Waking a thread is a system call, which costs more than a tiny launch. So while commands keep coming, one idle
//! runner looks in at intervals and nobody need wake it; when they stop, it sleeps until called.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Condvar, PoisonError};
use std::time::Duration;

use cpu_device::{pool, process};
use opencl_sys::{self as cl, cl_int};

use super::Graph;
use crate::abi::{EventCallback, Ref};
use crate::error::{ClResult, error};
use crate::runtime::Event;

const POLL_INTERVAL: Duration = Duration::from_micros(250);
/// Even on one core, this many commands that wait for the host or for each other can be under way at once.
const LEAST_RUNNERS: usize = 4;

static WORK: Condvar = Condvar::new();
static NOTICES: Condvar = Condvar::new();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Urgency {
    /// Within the polling interval: the host is likely to wait for the command, and run it, before then.
    Soon,
    Now,
}

pub struct Threads {
    runners: usize,
    /// Runners with nothing to do, the polling one included.
    idle: usize,
    polling: bool,
    /// A command became ready since the last poll.
    in_demand: bool,
    /// A runner has been woken or started, and has not looked at the graph yet.
    summoned: bool,
    has_notifier: bool,
    notices: VecDeque<(Ref<Event>, cl_int, EventCallback)>,
}

impl Threads {
    pub const fn new() -> Self {
        Self {
            runners: 0,
            idle: 0,
            polling: false,
            in_demand: false,
            summoned: false,
            has_notifier: false,
            notices: VecDeque::new(),
        }
    }

    pub fn has_runners(&self) -> bool {
        self.runners > 0
    }

    pub fn are_busy(&self) -> bool {
        self.idle < self.runners
    }

    pub fn start_notifier(&mut self) -> ClResult {
        if !self.has_notifier {
            process::spawn("clift callbacks".into(), notifier)
                .map_err(|error| error!(OutOfResources, "cannot start the thread for callbacks: {error}"))?;
            self.has_notifier = true;
        }
        Ok(())
    }

    pub fn notify(&mut self, event: Ref<Event>, status: cl_int, callback: EventCallback) {
        self.notices.push_back((event, status, callback));
        // Only a forked child has callbacks but no notifier. If it cannot start one, the next notice tries again.
        if self.start_notifier().is_ok() && self.notices.len() == 1 {
            NOTICES.notify_one();
        }
    }
}

impl Graph {
    /// Sees to it that a runner will come for whatever is ready. Called before giving up the lock.
    #[inline]
    pub(super) fn summon(&mut self, urgency: Urgency) {
        if !self.ready.is_empty() {
            let can_wait = urgency == Urgency::Soon && self.waiting == 0;
            self.threads.in_demand = true;
            if !(self.threads.summoned || self.threads.polling && can_wait) {
                self.call_runner();
            }
        }
    }

    fn call_runner(&mut self) {
        let threads = &mut self.threads;
        if threads.idle > 0 {
            threads.summoned = true;
            WORK.notify_one();
        } else if threads.runners < pool::threads().max(LEAST_RUNNERS) {
            match process::spawn("clift runner".into(), runner) {
                Ok(()) => (threads.runners, threads.summoned) = (threads.runners + 1, true),
                Err(error) => {
                    tracing::warn!("cannot start a thread, so waiting threads will run the commands: {error}");
                    self.wake_waiters();
                }
            }
        }
    }
}

fn runner() {
    let mut graph = Graph::lock();
    graph.threads.summoned = false;
    loop {
        if let Some(id) = graph.ready.pop_front() {
            graph = graph.run(id);
            graph.threads.in_demand = true;
        } else if !graph.remains.is_empty() {
            (graph, ()) = graph.unlocked(|| ());
        } else {
            graph.threads.idle += 1;
            if !graph.threads.polling && std::mem::take(&mut graph.threads.in_demand) {
                graph.threads.polling = true;
                graph.state = WORK.wait_timeout(graph.state, POLL_INTERVAL).unwrap_or_else(PoisonError::into_inner).0;
                graph.threads.polling = false;
            } else {
                graph.state = WORK.wait(graph.state).unwrap_or_else(PoisonError::into_inner);
            }
            graph.threads.idle -= 1;
            graph.threads.summoned = false;
        }
    }
}

fn notifier() {
    let mut graph = Graph::lock();
    loop {
        match graph.threads.notices.pop_front() {
            Some((event, status, callback)) => (graph, ()) = graph.unlocked(move || callback.call(&event, status)),
            None => graph.state = NOTICES.wait(graph.state).unwrap_or_else(PoisonError::into_inner),
        }
    }
}

/// Holds the lock across `fork`, so that the child gets a graph that is in one piece.
pub fn watch_forks() {
    thread_local! {
        // Without a destructor, so that it works in exit handlers too.
        static HELD: Cell<Option<std::mem::ManuallyDrop<Graph>>> = const { Cell::new(None) };
    }
    fn held() -> Option<Graph> {
        HELD.take().map(std::mem::ManuallyDrop::into_inner)
    }
    extern "C" fn before() {
        HELD.set(Some(std::mem::ManuallyDrop::new(Graph::lock())));
    }
    extern "C" fn in_parent() {
        drop(held());
    }
    extern "C" fn in_child() {
        if let Some(graph) = held() {
            graph.restart_in_child();
        }
    }
    process::around_fork(before, in_parent, in_child);
}

impl Graph {
    /// The child has none of the other threads. The commands that they were running can never end, and so fail.
    fn restart_in_child(mut self) {
        for id in self.nodes.running() {
            // Their callbacks are the parent's to call, and no thread may be started from a fork handler.
            self.threads.has_notifier = true;
            self.finish(id, cl::CL_OUT_OF_RESOURCES);
        }
        (self.waiting, self.sleeping) = (0, 0);
        // Dropping these could call the host's destructors before `fork` has even returned.
        std::mem::forget(std::mem::replace(&mut self.threads, Threads::new()));
        std::mem::forget(std::mem::take(&mut self.remains));
    }
}
