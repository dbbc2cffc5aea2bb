//! Partial linearisation (Moll and Hack, 2018): where a gang goes when its lanes disagree.
//!
//! The gang visits blocks in [`Loops::order`]. At each block a set of later blocks is *pending*: lanes may be waiting
//! there. The gang always goes on to the first block that is pending or that it has just sent lanes to, so a branch
//! stays a branch where nothing waits in between. The same sets say where lanes meet, and which masks are equal.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::analysis::{Loop, Loops};
use crate::{Block, Function, Terminator};

/// A block's position, and the last time that lanes may have been sent there: twice the sender's position.
type Pending = SmallVec<[(usize, usize); 4]>;

/// Which lanes run a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lanes {
    /// The whole gang.
    #[default]
    All,
    /// Those that ran this earlier block.
    SameAs(Block),
    /// Those that edges have sent to it, which may be none.
    Sent,
}

#[derive(Clone, Default)]
pub struct Visit {
    pub lanes: Lanes,
    /// Lanes can come by different edges, or on different turns of a loop.
    pub merges: bool,
    /// Its branch can send lanes both ways.
    pub diverges: bool,
    /// For each edge, whether lanes may already be waiting at its end.
    pub joins: [bool; 2],
    /// For each edge, the block that the gang goes on to. They are the same if the branch diverges.
    pub next: [Option<Block>; 2],
    /// Where the gang goes if no lane is here.
    pub skip: Option<Block>,
    pending: Pending,
}

impl Visit {
    /// The blocks at which the other lanes may be waiting.
    pub fn pending<'a>(&'a self, loops: &'a Loops) -> impl Iterator<Item = Block> {
        self.pending.iter().map(|&(at, _)| loops.order[at])
    }
}

#[derive(Default)]
pub struct Divergence {
    pub visits: SecondaryMap<Block, Visit>,
    /// Lanes can leave the loop on different turns.
    pub loops: SecondaryMap<Loop, bool>,
}

fn add(pending: &mut Pending, (at, time): (usize, usize)) -> bool {
    match pending.binary_search_by_key(&at, |&(at, _)| at) {
        Ok(index) => pending[index].1 = pending[index].1.max(time),
        Err(index) => {
            pending.insert(index, (at, time));
            return false;
        }
    }
    true
}

impl Divergence {
    /// Starts another walk over the blocks, keeping what is known of the loops.
    pub(super) fn restart(&mut self) {
        self.visits.clear();
    }

    /// Finds which lanes run a block. Every earlier block must have been left.
    pub(super) fn enter(&mut self, function: &Function, loops: &Loops, block: Block) {
        let visit = &mut self.visits[block];
        if let Some(this) = loops.headed_by(block).filter(|&this| self.loops[this]) {
            for (_, exit) in loops.exits(function, this) {
                add(&mut visit.pending, (loops.position(exit), 2 * loops.position(block) - 1));
            }
        }
        let dominators =
            std::iter::successors(loops.flow.immediate_dominator(block), |&at| loops.flow.immediate_dominator(at));
        let mut peers = dominators.filter(|&at| loops.innermost(at).is_none_or(|around| loops.contains(around, block)));
        visit.lanes = match (visit.pending.iter().map(|&(_, time)| time).max(), peers.next()) {
            (None, _) => Lanes::All,
            (Some(latest), Some(peer)) if latest < 2 * loops.position(peer) => Lanes::SameAs(peer),
            _ => Lanes::Sent,
        };
        if visit.lanes != Lanes::All {
            let pending = visit.pending.clone();
            self.visits[block].skip = self.go_on(loops, pending);
        }
    }

    /// Sends the lanes on. Says whether that shows a loop to diverge, which calls for another walk.
    pub(super) fn leave(&mut self, function: &Function, loops: &Loops, block: Block, diverges: bool) -> bool {
        let (here, before) = (loops.position(block), self.visits[block].pending.clone());
        self.visits[block].diverges = diverges;
        match &function.blocks[block].terminator {
            Terminator::Jump(edge) if loops.position(edge.block) <= here => {
                self.visits[block].next[0] = Some(edge.block);
                let Some(this) = loops.headed_by(edge.block) else { return false };
                let has_left = |&(_, time): &(usize, usize)| time >= 2 * loops.span(this).start;
                return before.iter().any(has_left) && !std::mem::replace(&mut self.loops[this], true);
            }
            Terminator::Return(_) => self.visits[block].next[0] = self.go_on(loops, before),
            terminator => {
                let mut pending = before.clone();
                for (side, edge) in terminator.edges().iter().enumerate() {
                    let joins = add(&mut pending, (loops.position(edge.block), 2 * here));
                    self.visits[block].joins[side] = joins;
                    self.visits[edge.block].merges |= joins;
                    if !diverges {
                        self.visits[block].next[side] =
                            self.go_on(loops, std::mem::replace(&mut pending, before.clone()));
                    }
                }
                if diverges {
                    self.visits[block].next = [self.go_on(loops, pending); 2];
                }
            }
        }
        false
    }

    fn go_on(&mut self, loops: &Loops, pending: Pending) -> Option<Block> {
        let (&(first, _), rest) = pending.split_first()?;
        let next = loops.order[first];
        rest.iter().for_each(|&entry| _ = add(&mut self.visits[next].pending, entry));
        Some(next)
    }
}
