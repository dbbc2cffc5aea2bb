//! Local simplification: what the builder tries before it makes an instruction. Every rule is exact.

mod algebra;
mod bounded;
mod conditions;
mod evaluate;
mod lanes;

pub(crate) use evaluate::{evaluate, float_bits, float_value};
pub(crate) use lanes::{gather_lanes, lane_starts, pick};

use crate::{BinaryOp, Builder, Comparison, Function, Op, Type, Value};

/// A value equal to the instruction, if there is a simpler one.
pub(crate) fn fold(b: &mut Builder, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    if !op.is_pure() {
        return None;
    }
    if let Some(constant) = evaluate::constant(b, op, ty, args) {
        return Some(constant);
    }
    if b.facts.may_flush && (op == Op::Fma || matches!(op, Op::Binary(op) if op.is_float())) {
        return None;
    }
    if b.simplifies()
        && let Some(simpler) = bounded::fold(b, op, ty, args)
    {
        return Some(simpler);
    }
    match (op, args) {
        (Op::Splat | Op::Build | Op::Extract(_) | Op::Insert(_) | Op::Shuffle(_), _) => lanes::fold(b, op, ty, args),
        (Op::Binary(op), &[left, right]) => algebra::identity(b, op, ty, left, right)
            .or_else(|| if b.simplifies() { algebra::binary(b, op, ty, left, right) } else { None }),
        (Op::Cast(op), &[operand]) => algebra::cast(b, op, ty, operand),
        (Op::PtrAdd, &[pointer, offset]) => algebra::ptr_add(b, pointer, offset),
        _ if !b.simplifies() => None,
        (Op::Unary(op), &[operand]) => algebra::unary(b, op, operand),
        (Op::Agreed, &[operand]) => b.is_constant(operand).then_some(operand),
        (Op::Fma, &[x, y, z]) => algebra::fma(b, ty, x, y, z),
        (Op::Compare(comparison), &[left, right]) => conditions::compare(b, comparison, ty, left, right),
        (Op::Select, &[condition, if_true, if_false]) => conditions::select(b, ty, condition, if_true, if_false),
        _ => None,
    }
}

impl Function {
    /// The operands of `value`, if it is the given operation.
    pub fn as_binary(&self, op: BinaryOp, value: Value) -> Option<(Value, Value)> {
        (self.op(value) == Op::Binary(op)).then(|| (self.args(value)[0], self.args(value)[1]))
    }

    /// The operands of `value`, if it is the given operation with a constant on the right.
    pub fn as_binary_imm(&self, op: BinaryOp, value: Value) -> Option<(Value, i64)> {
        let (left, right) = self.as_binary(op, value)?;
        Some((left, self.signed_constant(right)?))
    }

    /// Whether a selection picks between the two floats that its condition compares, which is one instruction. That
    /// instruction would flush a denormal that the selection must keep.
    pub fn is_float_min_or_max(&self, condition: Value, choices: [Value; 2]) -> bool {
        let compares = self.op(condition) == Op::Compare(Comparison::FLt) && !self.facts.may_flush;
        compares && (self.args(condition) == choices || self.args(condition) == [choices[1], choices[0]])
    }

    /// An address, the one that it is moved from, and so on.
    pub fn bases_of(&self, address: Value) -> impl Iterator<Item = Value> {
        std::iter::successors(Some(address), |&at| (self.op(at) == Op::PtrAdd).then(|| self.args(at)[0]))
    }

    /// The last of those.
    pub fn root_of(&self, address: Value) -> Value {
        self.bases_of(address).last().unwrap_or(address)
    }

    /// An address as another one plus a constant.
    pub fn split_address(&self, address: Value) -> (Value, i64) {
        match (self.op(address), self.args(address)) {
            (Op::PtrAdd, &[base, offset]) => self.signed_constant(offset).map_or((address, 0), |bytes| (base, bytes)),
            _ => (address, 0),
        }
    }
}
