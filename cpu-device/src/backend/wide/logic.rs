//! Bitwise operations on vectors. AVX-512 does any function of three operands in one instruction.

use iced_x86::Mnemonic::*;
use kernel_ir::{BinaryOp, Op, Type, Value};
use regalloc2::VReg;
use smallvec::{SmallVec, smallvec};

use super::instructions::Arg;
use super::select::Selector;
use super::vectors::binary;

/// How deep a tree of operations is searched.
const DEPTH: u32 = 3;
/// The truth table of each operand by itself.
const OPERAND_TABLES: [u8; 3] = [0xf0, 0xcc, 0xaa];

/// The operands at which a tree of operations is cut off, and how many operations it has.
type Cut = (SmallVec<[Value; 6]>, u32);

impl Selector<'_> {
    /// The operand of an inversion of every bit.
    pub(super) fn inverse(&self, value: Value) -> Option<Value> {
        self.source.as_binary_imm(BinaryOp::Xor, value).filter(|&(_, bits)| bits == -1).map(|(operand, _)| operand)
    }

    /// If one of the two is an inversion, its operand and then the other.
    pub(super) fn with_inverse(&self, x: Value, y: Value) -> Option<[Value; 2]> {
        [(x, y), (y, x)].into_iter().find_map(|(x, y)| Some([self.inverse(x)?, y]))
    }

    pub(super) fn bitwise(&mut self, value: Value, op: BinaryOp, ty: Type, [x, y]: [Value; 2]) -> Option<VReg> {
        if op == BinaryOp::And
            && let Some((mask, kept)) = [(x, y), (y, x)].into_iter().find(|&(mask, _)| self.has_mask_register(mask))
        {
            let kept = self.operand(kept);
            return Some(self.zeroed_but(ty, mask, kept));
        }
        if self.has_avx512()
            && let Some((operands, 2..)) = self.cuts(value, DEPTH).into_iter().max_by_key(|&(_, size)| size)
        {
            return Some(self.ternary(value, ty, &operands));
        }
        Some(match self.with_inverse(x, y).filter(|_| op == BinaryOp::And) {
            Some(operands) => self.two_operands(Vpandn, ty, operands, false),
            None => self.two_operands(binary(op, ty)?, ty, [x, y], true),
        })
    }

    /// Every way to compute the bitwise operation `value` from at most three others.
    fn cuts(&self, value: Value, depth: u32) -> Vec<Cut> {
        let source = self.source;
        let of_operand = |operand: Value| {
            if source.signed_constant(operand) == Some(-1) {
                return vec![(smallvec![], 0)];
            }
            let inner = self.resolve(operand);
            let is_absorbed = matches!(source.op(inner), Op::Binary(op) if op.is_bitwise())
                && source.ty(inner).bytes() == source.ty(value).bytes()
                && !self.is_mask[inner]
                && (self.is_only_use(inner) || self.inverse(inner).is_some());
            let deeper = if is_absorbed && depth > 1 { self.cuts(inner, depth - 1) } else { Vec::new() };
            [vec![(smallvec![inner], 0)], deeper].concat()
        };
        let [left, right] = [0, 1].map(|number| of_operand(source.args(value)[number]));
        let joined = |((xs, x_size), (ys, y_size)): (&Cut, &Cut)| {
            let operands = xs.iter().chain(ys.iter().filter(|y| !xs.contains(y))).copied().collect::<SmallVec<_>>();
            (1..=3).contains(&operands.len()).then_some((operands, x_size + y_size + 1))
        };
        left.iter().flat_map(|x| right.iter().map(move |y| (x, y))).filter_map(joined).collect()
    }

    fn truth_table(&self, value: Value, operands: &[Value; 3]) -> u8 {
        let inner = self.resolve(value);
        if let Some(at) = operands.iter().position(|&operand| operand == inner) {
            return OPERAND_TABLES[at];
        }
        let Op::Binary(op) = self.source.op(inner) else { return u8::MAX };
        let [x, y] = [0, 1].map(|number| self.truth_table(self.source.args(inner)[number], operands));
        match op {
            BinaryOp::And => x & y,
            BinaryOp::Or => x | y,
            _ => x ^ y,
        }
    }

    /// The result overwrites the first operand, and the last may be in memory.
    fn ternary(&mut self, value: Value, ty: Type, operands: &[Value]) -> VReg {
        let mut operands = operands.to_vec();
        operands.sort_by_key(|&operand| (self.prefers_memory(operand), !self.is_last_use(operand)));
        let operands = [operands[0], operands[operands.len().saturating_sub(2)], operands[operands.len() - 1]];
        let (table, size) = (Arg::Imm8(self.truth_table(value, &operands)), super::select::width(ty));
        let first = self.register(operands[0]);
        let second = if operands[1] == operands[0] { first } else { self.register(operands[1]) };
        let last = self.partial_operand(operands[2], ty.bytes(), size);
        self.update(Vpternlogd, ty, first, &[Arg::Use(second, size), last, table])
    }
}
