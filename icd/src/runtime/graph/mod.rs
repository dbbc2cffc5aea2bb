//! The one graph that holds every pending command and user event, of all queues, under one lock.
//!
//! A command whose dependencies are done is run by the first of these that applies:
//! 1. the thread that enqueues it, if the command is brief or the call blocks;
//! 2. a host thread that waits for it, or for a later command of its in-order queue;
//! 3. a runner, one of our own [`threads`].
//!
//! So an enqueue followed by `clFinish` never leaves the host's thread, and work still progresses with no wait at all.
//! No code of the host's, and no destructor, runs under the lock.

mod nodes;
mod threads;

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

use cpu_device::pool;
pub use nodes::NodeId;
use nodes::{Node, Nodes};
use opencl_sys::{self as cl, cl_int};
use smallvec::SmallVec;
use threads::{Threads, Urgency};

use super::queue::Work;
use super::{Command, Context, Event, Queue, lock};
use crate::abi::{EventCallback, Handle, Ref};
use crate::error::{ClError, ClResult, catch, ensure};

/// With more commands pending than this, enqueueing slows to the pace at which runners finish them.
const BACKLOG: usize = 4096;
const BACKLOG_PAUSE: Duration = Duration::from_micros(200);
/// Enough to outlast a runner that has only lost its turn on a busy machine.
const MOST_PAUSES: usize = 200;
/// How far down the ready list a waiting thread looks for its own work.
const SEARCH: usize = 64;

/// What a queue's next command must wait for.
#[derive(Default)]
pub struct Order {
    /// The last barrier. In an in-order queue every command is one.
    fence: Option<NodeId>,
    /// The other commands that may still be pending.
    open: Vec<NodeId>,
    /// A command failed by itself, and no wait on this queue has returned that yet.
    failure: Option<ClError>,
}

struct State {
    nodes: Nodes,
    ready: VecDeque<NodeId>,
    threads: Threads,
    /// Host threads that are in [`Graph::wait`], with nothing to run, and how many of those sleep.
    waiting: usize,
    sleeping: usize,
    /// Pending commands that pausing an enqueue has failed to get rid of.
    stuck: usize,
}

static STATE: Mutex<State> = Mutex::new(State {
    nodes: Nodes::new(),
    ready: VecDeque::new(),
    threads: Threads::new(),
    waiting: 0,
    sleeping: 0,
    stuck: 0,
});
/// Changes whenever waiting threads should look again. They spin on this, and then sleep on `NEWS`.
static EDITION: AtomicUsize = AtomicUsize::new(0);
static NEWS: Condvar = Condvar::new();

/// What a finished node owned.
type Remains = (Option<Work>, Option<Ref<Event>>, Option<Ref<Queue>>);

/// The locked graph. The order of the fields makes `remains` drop after the lock is released.
struct Graph {
    state: MutexGuard<'static, State>,
    remains: SmallVec<[Remains; 1]>,
}

impl Deref for Graph {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl DerefMut for Graph {
    fn deref_mut(&mut self) -> &mut State {
        &mut self.state
    }
}

/// Adds a command after its wait list and whatever its queue's order demands. If `blocking`, waits for it.
pub fn submit(
    queue: &Ref<Queue>,
    command: Command,
    wait_list: &[Handle<Event>],
    event: Option<Ref<Event>>,
    blocking: bool,
) -> ClResult {
    let mut graph = Graph::lock();
    let id = graph.nodes.insert(Node::new(command.work, event, Some(queue.clone())));
    for event in wait_list {
        match event.status() {
            cl::CL_COMPLETE => {}
            ..0 => graph.nodes[id].doomed = true,
            _ => graph.nodes.connect(node_of(event), id),
        }
    }
    graph.take_place(queue, id, command.kind, wait_list.is_empty());

    let node = &graph.nodes[id];
    if node.blockers == 0 {
        if node.doomed {
            graph.finish(id, cl::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        } else if command.brief || blocking {
            graph.advance(id, cl::CL_SUBMITTED);
            graph = graph.run(id);
        } else {
            graph.make_ready(id);
        }
    }
    if blocking {
        return graph.wait(id).leave_with_failure(queue);
    }
    graph.summon(Urgency::Soon);
    graph.let_runners_catch_up();
    Ok(())
}

/// Waits for every command that the queue holds now.
pub fn finish(queue: &Queue) -> ClResult {
    let mut graph = Graph::lock();
    let (open, fence) = {
        let order = lock(&queue.order);
        (order.open.clone(), order.fence)
    };
    for id in fence.into_iter().chain(open) {
        graph = graph.wait(id);
    }
    graph.leave_with_failure(queue)
}

/// Waits for every command that the context's queues hold now.
pub fn finish_context(context: &Handle<Context>) {
    let mut graph = Graph::lock();
    for id in graph.nodes.matching(|node| node.context == context.raw().addr()) {
        graph = graph.wait(id);
    }
    graph.summon(Urgency::Soon);
}

pub fn wait_for(event: &Event) {
    if event.status() > cl::CL_COMPLETE {
        Graph::lock().wait(node_of(event)).summon(Urgency::Soon);
    }
}

/// Starts whatever is ready now, instead of within a moment.
pub fn flush() {
    Graph::lock().summon(Urgency::Now);
}

pub fn add_user_event(event: &Ref<Event>) {
    Graph::lock().nodes.insert(Node::new(None, Some(event.clone()), None));
}

pub fn complete_user_event(event: &Event, status: cl_int) -> ClResult {
    let mut graph = Graph::lock();
    ensure!(event.status() > cl::CL_COMPLETE, InvalidOperation, "the event's status has been set before");
    graph.finish(node_of(event), status);
    graph.summon(Urgency::Now);
    Ok(())
}

/// Drops a user event that was released without being set, unless something depends on it.
pub fn forget_unused(event: &Event) {
    let mut graph = Graph::lock();
    if graph.nodes.get(node_of(event)).is_some_and(|node| node.dependants.is_empty() && node.callbacks.is_empty()) {
        graph.finish(node_of(event), cl::CL_INVALID_EVENT);
    }
}

/// Has `callback` called, on the thread for callbacks, once the event has reached `status` or failed.
pub fn add_callback(event: &Ref<Event>, status: cl_int, callback: EventCallback) -> ClResult {
    let mut graph = Graph::lock();
    graph.threads.start_notifier()?;
    match event.status() {
        current if current > status => graph.nodes[node_of(event)].callbacks.push((status, callback)),
        current => graph.threads.notify(event.clone(), if current < 0 { current } else { status }, callback),
    }
    Ok(())
}

fn node_of(event: &Event) -> NodeId {
    *event.node.get().expect("an event enters the graph before the host sees it")
}

impl Graph {
    fn lock() -> Self {
        static FORK_HANDLERS: Once = Once::new();
        FORK_HANDLERS.call_once(threads::watch_forks);
        Self { state: lock(&STATE), remains: SmallVec::new() }
    }

    /// Runs `f` without the lock.
    fn unlocked<R>(self, f: impl FnOnce() -> R) -> (Self, R) {
        drop(self);
        let result = f();
        (Self::lock(), result)
    }

    /// Makes the new command wait for what its queue requires, and later commands for it.
    fn take_place(&mut self, queue: &Queue, id: NodeId, kind: cl::cl_command_type, no_wait_list: bool) {
        let mut order = lock(&queue.order);
        if let Some(fence) = order.fence {
            self.nodes.connect(fence, id);
        }
        if no_wait_list && matches!(kind, cl::CL_COMMAND_MARKER | cl::CL_COMMAND_BARRIER) {
            order.open.drain(..).for_each(|earlier| self.nodes.connect(earlier, id));
        }
        if queue.is_in_order() || kind == cl::CL_COMMAND_BARRIER {
            order.fence = Some(id);
            return;
        }
        if order.open.len() == order.open.capacity() {
            order.open.retain(|&earlier| self.nodes.get(earlier).is_some());
            let pending = order.open.len();
            order.open.reserve(pending);
        }
        order.open.push(id);
    }

    fn make_ready(&mut self, id: NodeId) {
        self.advance(id, cl::CL_SUBMITTED);
        self.ready.push_back(id);
    }

    /// Moves a node's event on to `status`, and hands over the callbacks that were waiting for that.
    fn advance(&mut self, id: NodeId, status: cl_int) {
        let State { nodes, threads, .. } = &mut **self;
        let Node { event: Some(event), callbacks, .. } = &mut nodes[id] else { return };
        event.set_status(status);
        for (wanted, callback) in callbacks.extract_if(.., |(wanted, _)| *wanted >= status) {
            threads.notify(event.clone(), if status < 0 { status } else { wanted }, callback);
        }
    }

    /// Runs a node that nothing blocks, on this thread.
    fn run(mut self, id: NodeId) -> Self {
        self.advance(id, cl::CL_RUNNING);
        let node = &mut self.nodes[id];
        let Some(work) = node.work.take() else {
            self.finish(id, cl::CL_COMPLETE);
            return self;
        };
        let queue = node.queue.take().expect("a command has a queue");
        node.running = true;
        self.summon(Urgency::Soon);
        let (mut graph, result) = self.unlocked(|| {
            catch(|| pool::limited_to(queue.device.compute_units, work))
                .inspect_err(|error| queue.context.report("an enqueued command failed", error))
        });
        if graph.nodes.get(id).is_none() {
            // This is a child, forked from inside the work.
            return graph.unlocked(|| drop(queue)).0;
        }
        let status = result.map_or_else(|error| lock(&queue.order).failure.insert(error).code(), |()| cl::CL_COMPLETE);
        graph.nodes[id].queue = Some(queue);
        graph.finish(id, status);
        graph
    }

    /// Ends a node, well or badly. A failure ends its dependants too, each once nothing else blocks it.
    fn finish(&mut self, id: NodeId, status: cl_int) {
        let mut failing = Vec::new();
        let mut next = Some((id, status));
        while let Some((id, status)) = next {
            self.advance(id, status);
            let node = self.nodes.remove(id);
            for &id in &node.dependants {
                let dependant = &mut self.nodes[id];
                dependant.doomed |= status < 0;
                dependant.blockers -= 1;
                match (dependant.blockers, dependant.doomed) {
                    (0, true) => failing.push(id),
                    (0, false) => self.make_ready(id),
                    _ => {}
                }
            }
            if node.watched {
                self.wake_waiters();
            }
            self.remains.push((node.work, node.event, node.queue));
            next = failing.pop().map(|id| (id, cl::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST));
        }
    }

    fn wake_waiters(&self) {
        EDITION.fetch_add(1, Relaxed);
        if self.sleeping > 0 {
            NEWS.notify_all();
        }
    }

    /// Returns when `target` is done. Meanwhile it runs commands that `target` waits for, and no others, which might be
    /// long or be waiting for this very thread.
    fn wait(mut self, target: NodeId) -> Self {
        while self.nodes.get(target).is_some() {
            if let Some(id) = self.take_ready_before(target) {
                self = self.run(id);
                continue;
            }
            self.nodes[target].watched = true;
            self.waiting += 1;
            self.summon(Urgency::Now);
            let edition = EDITION.load(Relaxed);
            let has_news = || EDITION.load(Relaxed) != edition;
            if !self.threads.has_runners() && !self.ready.is_empty() {
                self.waiting -= 1;
                let id = self.ready.pop_front().expect("just seen");
                self = self.run(id);
                continue;
            }
            (self, _) = self.unlocked(|| pool::spin_until(has_news));
            self.sleeping += 1;
            self.state = NEWS.wait_while(self.state, |_| !has_news()).unwrap_or_else(PoisonError::into_inner);
            self.sleeping -= 1;
            self.waiting -= 1;
        }
        self
    }

    fn take_ready_before(&mut self, target: NodeId) -> Option<NodeId> {
        let in_order = self.nodes[target].queue.as_ref().filter(|queue| queue.is_in_order());
        let leads_to_target = |&id: &NodeId| {
            id == target || in_order.zip(self.nodes[id].queue.as_ref()).is_some_and(|(ours, its)| ours.is(its))
        };
        let index = self.ready.iter().take(SEARCH).position(leads_to_target)?;
        self.ready.remove(index)
    }

    /// Ends a wait on `queue`, which is the host's chance to hear of a failure that no event of its own showed.
    fn leave_with_failure(mut self, queue: &Queue) -> ClResult {
        self.summon(Urgency::Soon);
        lock(&queue.order).failure.take().map_or(Ok(()), Err)
    }

    /// Keeps memory flat when the host enqueues faster than commands run, by pausing, for a bounded time, while the
    /// runners work the backlog off. What they cannot, because it is long or waits for the host, stops counting.
    fn let_runners_catch_up(mut self) {
        let pending = self.nodes.len();
        self.stuck = self.stuck.min(pending);
        if pending - self.stuck <= BACKLOG {
            return;
        }
        self.summon(Urgency::Now);
        for _ in 0..MOST_PAUSES {
            if self.nodes.len() <= self.stuck + BACKLOG / 2 {
                return;
            }
            if self.ready.is_empty() && !self.threads.are_busy() {
                self.stuck = self.nodes.len();
                return;
            }
            (self, ()) = self.unlocked(|| std::thread::sleep(BACKLOG_PAUSE));
        }
        if self.nodes.len() >= pending {
            self.stuck = pending;
        }
    }
}
