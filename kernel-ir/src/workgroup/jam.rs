//! Runs a gang in several rows at once (unroll and jam). What the rows have in common, such as the column that a
//! matrix product reads, is then loaded once, and their chains of arithmetic overlap.

use cranelift_entity::SecondaryMap;

use crate::analysis::Flow;
use crate::passes::tidy;
use crate::{BinaryOp, Builder, Function, Op, Query, Terminator, Type, Value, Values};

/// The rows that a function is to run.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    pub dimension: u8,
    pub count: u16,
    /// The parameter that numbers the work-items, and how much it grows from row to row.
    pub item: (usize, i64),
}

impl Rows {
    fn counts_rows(self, function: &Function, value: Value) -> Option<i64> {
        match function.op(value) {
            Op::Query(Query::GlobalId | Query::LocalId, dimension) if dimension == self.dimension => Some(1),
            _ => (function.params().get(self.item.0) == Some(&value) && self.item.1 != 0).then_some(self.item.1),
        }
    }

    /// Which values differ from row to row.
    pub fn differing(self, function: &Function) -> SecondaryMap<Value, bool> {
        let mut differs = SecondaryMap::new();
        function.values.keys().for_each(|value| differs[value] = self.counts_rows(function, value).is_some());
        let (order, mut changed) = (Flow::new(function).order, true);
        while std::mem::take(&mut changed) {
            for &block in &order {
                for &value in &function.blocks[block].insts {
                    let is_own = function.op(value).has_effect() && !matches!(function.op(value), Op::Store(_));
                    differs[value] = is_own || function.args(value).iter().any(|&arg| differs[arg]);
                }
                for edge in function.edges(block) {
                    for (&param, &arg) in function.blocks[edge.block].params.iter().zip(&edge.args) {
                        changed |= differs[arg] && !std::mem::replace(&mut differs[param], true);
                    }
                }
            }
        }
        differs
    }
}

/// `None` if the rows could go different ways, or would share a slot.
pub(super) fn jam(source: &Function, rows: Rows) -> Option<Function> {
    let (differs, order) = (rows.differing(source), Flow::new(source).order);
    let uses_slot = |&block: &_| source.uses(block).any(|value| matches!(source.op(value), Op::SlotAddress(_)));
    // A volatile store may write back bytes that another row is about to change.
    let is_volatile = |value| matches!(source.op(value), Op::Store(access) if access.volatile);
    // Output keeps its order.
    let prints = |value| {
        matches!(source.op(value), Op::CallHost(_)) && source.args(value).iter().any(|&arg| source.ty(arg) == Type::PTR)
    };
    if source.insts().any(|value| is_volatile(value) || prints(value))
        || order.iter().any(|block| {
            uses_slot(block) || source.blocks[*block].terminator.operand().is_some_and(|value| differs[value])
        })
    {
        return None;
    }
    let mut b = Builder::new(source.clone());
    // Row 0 keeps the original values. These are those of the other rows.
    let mut copies: SecondaryMap<Value, Values> = SecondaryMap::new();
    let later_rows = 1..usize::from(rows.count);
    b.blocks.values_mut().for_each(|block| block.insts.clear());
    for (value, step) in source.values.keys().filter_map(|value| Some((value, rows.counts_rows(source, value)?))) {
        copies[value] = later_rows.clone().map(|row| b.binary_imm(BinaryOp::Add, value, step * row as i64)).collect();
    }
    for &block in &order[1..] {
        for &param in source.blocks[block].params.iter().filter(|&&param| differs[param]) {
            copies[param] = later_rows.clone().map(|_| b.add_param(block, source.ty(param))).collect();
        }
    }
    for &block in &order {
        b.switch_to(block);
        for &value in &source.blocks[block].insts {
            let inst = &source.values[value];
            b.loc = inst.loc;
            b.keep(value);
            for row in later_rows.clone().filter(|_| differs[value]) {
                let args: Values = inst.args.iter().map(|&arg| *copies[arg].get(row - 1).unwrap_or(&arg)).collect();
                let copy = b.append(inst.op, inst.ty, &args);
                b.ranges[copy] = source.ranges[value];
                copies[value].push(copy);
            }
        }
        let mut terminator: Terminator = source.blocks[block].terminator.clone();
        for edge in terminator.edges_mut() {
            let carried =
                source.blocks[edge.block].params.iter().zip(edge.args.clone()).filter(|&(&param, _)| differs[param]);
            edge.args.extend(
                carried
                    .flat_map(|(_, arg)| later_rows.clone().map(move |row| (arg, row)))
                    .map(|(arg, row)| *copies[arg].get(row - 1).unwrap_or(&arg)),
            );
        }
        b.blocks[block].terminator = terminator;
    }
    let mut jammed = b.finish();
    tidy(&mut jammed);
    Some(jammed)
}
