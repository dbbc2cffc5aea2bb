//! Gives a vector a new name where a long block comes back to it for several uses. It has likely been spilled by then,
//! and the allocator would load it again for each.

use regalloc2::{OperandKind, RegClass, VReg};
use rustc_hash::FxHashMap;

use super::instructions::{Arg, Inst, Selected};

/// In a shorter block, few values are spilled.
const LONG_BLOCK: usize = 400;
/// After this many instructions without a use, a value may well be.
const PAUSE: usize = 40;

/// `insts` are a block's, in order.
pub(super) fn share_reloads(selected: &mut Selected, mut insts: Vec<Inst>) -> Vec<Inst> {
    if insts.len() < LONG_BLOCK {
        return insts;
    }
    let mut mentions: Vec<(VReg, usize, OperandKind)> = (0..)
        .zip(&insts)
        .flat_map(|(at, inst)| inst.operands().iter().map(move |operand| (operand.vreg(), at, operand.kind())))
        .filter(|(register, ..)| register.class() == RegClass::Float)
        .collect();
    mentions.sort_by_key(|&(register, at, _)| (register, at));
    let mut copies: FxHashMap<usize, Vec<Inst>> = FxHashMap::default();
    for run in mentions.chunk_by(|x, y| x.0 == y.0 && y.1 - x.1 < PAUSE) {
        let [(old, first, OperandKind::Use), _, ..] = *run else { continue };
        let (new, (name, width)) = (selected.fresh(RegClass::Float), selected.level.copy(RegClass::Float));
        copies.entry(first).or_default().push(Inst::new(name.into(), &[Arg::Def(new, width), Arg::Either(old, width)]));
        run.iter().for_each(|&(_, at, _)| _ = insts[at].rename(old, new, OperandKind::Use));
    }
    let with_copies = |(at, inst): (usize, Inst)| {
        let mut before = copies.remove(&at).unwrap_or_default();
        before.iter_mut().for_each(|copy| copy.loc = inst.loc);
        before.into_iter().chain([inst])
    };
    insts.into_iter().enumerate().flat_map(with_copies).collect()
}
