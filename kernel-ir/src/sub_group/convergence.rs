//! Which lanes of a sub-group are together. That follows from the loops of the source, so the optimiser must not move a
//! block out of one, and code that runs lanes one at a time must know where they wait for each other.

use crate::analysis::{Loop, Loops};
use crate::passes::with_builder;
use crate::{Block, Func, Function, Op, SubGroupOp, Terminator, Type, Value};

/// A place at which lanes wait for the rest of their sub-group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meeting {
    /// An operation across the sub-group, or a call that leads to one.
    At(Value),
    /// The start of a turn of the loop with this header.
    Turn(Block),
}

fn meets(function: &Function, value: Value, callee_meets: &impl Fn(Func) -> bool) -> bool {
    match function.op(value) {
        Op::Call(callee) => callee_meets(callee),
        op => matches!(op, Op::SubGroup(_)),
    }
}

/// The meetings of a reducible function, in order. If the lanes that wait at the earliest always go on first, then the
/// same lanes are together as in a gang.
pub fn meetings(function: &Function, callee_meets: impl Fn(Func) -> bool) -> Vec<Meeting> {
    let (loops, mut meetings) = (Loops::new(function), Vec::new());
    let mut latest = None;
    for (at, &block) in loops.order.iter().enumerate() {
        for &value in function.blocks[block].insts.iter().filter(|&&value| meets(function, value, &callee_meets)) {
            meetings.push(Meeting::At(value));
            latest = Some(at);
        }
        let ending = loops.enclosing(block).take_while(|&this| loops.span(this).end == at + 1);
        let meeting = ending.filter(|&this| latest >= Some(loops.span(this).start));
        meetings.extend(meeting.map(|this| Meeting::Turn(loops.header(this))));
    }
    meetings
}

/// Hides the conditions that leave loops in which lanes meet. If one of those were found to be always true, the blocks
/// before it would no longer be in the loop, and lanes from different turns would meet in them.
pub fn pin_loops(function: &mut Function, callee_meets: impl Fn(Func) -> bool) {
    let loops = Loops::new(function);
    let is_on_every_turn = |this: Loop, block: Block| {
        let latches = loops.flow.predecessors(loops.header(this)).iter().filter(|&&from| loops.contains(this, from));
        latches.into_iter().all(|&latch| loops.flow.dominates(block, latch))
    };
    let pinned =
        loops.all().filter(|&this| loops.insts(function, this).any(|value| meets(function, value, &callee_meets)));
    let exits = pinned.flat_map(|this| loops.exits(function, this).map(move |(from, _)| (this, from)));
    let mut tests: Vec<Block> =
        exits.filter(|&(this, from)| !is_on_every_turn(this, from)).map(|(_, from)| from).collect();
    tests.sort_unstable();
    tests.dedup();
    with_builder(function, |b| {
        for block in tests {
            let Terminator::Branch(condition, edges) = b.blocks[block].terminator.clone() else { continue };
            b.switch_to(block);
            b.loc = b.blocks[block].terminator_loc;
            let hidden = b.emit(Op::SubGroup(SubGroupOp::Opaque), Type::BOOL, &[condition]);
            b.terminate(Terminator::Branch(hidden, edges));
        }
    });
}
