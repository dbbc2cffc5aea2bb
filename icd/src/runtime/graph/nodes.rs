//! The nodes of the graph, in slots that are used again.

use std::ops::{Index, IndexMut};

use opencl_sys::cl_int;
use smallvec::SmallVec;

use crate::abi::{EventCallback, Ref};
use crate::runtime::queue::Work;
use crate::runtime::{Event, Queue};

/// Names one node for ever: once that is done, the id finds nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeId {
    slot: usize,
    serial: u64,
}

/// A pending command, or a user event, which has no queue.
pub struct Node {
    pub work: Option<Work>,
    pub event: Option<Ref<Event>>,
    /// Lent to the thread that runs the command.
    pub queue: Option<Ref<Queue>>,
    /// The address of its queue's context, or zero.
    pub context: usize,
    /// How many nodes have this one among their dependants.
    pub blockers: usize,
    pub dependants: SmallVec<[NodeId; 1]>,
    /// Each with the status that it waits for.
    pub callbacks: Vec<(cl_int, EventCallback)>,
    /// Something that it depends on has failed.
    pub doomed: bool,
    pub running: bool,
    /// A host thread waits for it.
    pub watched: bool,
}

impl Node {
    pub fn new(work: Option<Work>, event: Option<Ref<Event>>, queue: Option<Ref<Queue>>) -> Self {
        let (dependants, callbacks) = Default::default();
        let context = queue.as_ref().map_or(0, |queue| queue.context.raw().addr());
        Self {
            work,
            event,
            queue,
            context,
            blockers: 0,
            dependants,
            callbacks,
            doomed: false,
            running: false,
            watched: false,
        }
    }
}

pub struct Nodes {
    slots: Vec<Option<(u64, Node)>>,
    free: Vec<usize>,
    next_serial: u64,
}

impl Nodes {
    /// Slots beyond this many are given back whenever the graph empties.
    const KEPT_SLOTS: usize = 8192;

    pub const fn new() -> Self {
        Self { slots: Vec::new(), free: Vec::new(), next_serial: 0 }
    }

    pub fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    pub fn insert(&mut self, node: Node) -> NodeId {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        let id = NodeId { slot, serial: self.next_serial };
        self.next_serial += 1;
        if let Some(event) = &node.event {
            event.node.get_or_init(|| id);
        }
        self.slots[slot] = Some((id.serial, node));
        id
    }

    pub fn remove(&mut self, id: NodeId) -> Node {
        let (_, node) = self.slots[id.slot].take().expect("the node is pending");
        self.free.push(id.slot);
        if self.len() == 0 && self.slots.len() > Self::KEPT_SLOTS {
            (self.slots, self.free) = Default::default();
        }
        node
    }

    pub fn get(&self, id: NodeId) -> Option<&Node> {
        self.slots.get(id.slot)?.as_ref().filter(|(serial, _)| *serial == id.serial).map(|(_, node)| node)
    }

    /// Makes `later` wait for `earlier`, unless that is done.
    pub fn connect(&mut self, earlier: NodeId, later: NodeId) {
        if self.get(earlier).is_some() {
            self[earlier].dependants.push(later);
            self[later].blockers += 1;
        }
    }

    pub fn running(&self) -> Vec<NodeId> {
        self.matching(|node| node.running)
    }

    pub fn matching(&self, is_wanted: impl Fn(&Node) -> bool) -> Vec<NodeId> {
        let wanted = |(slot, entry): (usize, &Option<(u64, Node)>)| {
            entry.as_ref().filter(|(_, node)| is_wanted(node)).map(|&(serial, _)| NodeId { slot, serial })
        };
        self.slots.iter().enumerate().filter_map(wanted).collect()
    }
}

impl Index<NodeId> for Nodes {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.slots[id.slot].as_ref().expect("the node is pending").1
    }
}

impl IndexMut<NodeId> for Nodes {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.slots[id.slot].as_mut().expect("the node is pending").1
    }
}
