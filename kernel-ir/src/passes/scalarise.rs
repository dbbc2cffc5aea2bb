//! Splits short vectors into their lanes. Only loads, stores and calls still see them whole.

use super::copy::{Rules, copy};
use super::prune::prune;
use crate::{BinaryOp, Builder, CastOp, Function, Op, Scalar, Type, Value, Values};

struct Lanes;

pub fn scalarise(function: &Function) -> Function {
    let mut split = copy(function, &mut Lanes);
    prune(&mut split);
    split
}

/// Splits only the vectors that are made from scalars, such as an image's coordinates, whose lanes are then seen to
/// follow the ids.
pub fn split_assembled(function: &Function) -> Function {
    let mut split = copy(function, &mut Assembled);
    prune(&mut split);
    split
}

struct Assembled;

impl Rules for Assembled {
    fn inst(&mut self, b: &mut Builder, source: &Function, value: Value, args: &[Value]) -> Option<Value> {
        let (op, ty) = (source.op(value), source.ty(value));
        let is_assembled =
            |&arg: &Value| !b.ty(arg).is_vector() || matches!(b.op(arg), Op::Build | Op::Splat | Op::Const(_));
        let splits = op.is_lanewise()
            && (2..=4).contains(&ty.lanes)
            && args.iter().all(is_assembled)
            && !b.ty(args[args.len() - 1]).is_float();
        splits.then(|| b.per_lane(args, |b, lanes| b.emit(op, ty.lane(), lanes)))
    }
}

impl Rules for Lanes {
    fn splits_vectors(&self) -> bool {
        true
    }

    fn inst(&mut self, b: &mut Builder, source: &Function, value: Value, args: &[Value]) -> Option<Value> {
        let (op, ty) = (source.op(value), source.ty(value));
        match op {
            // Shifts take a few narrow lanes out of a word more cheaply than shuffles do.
            Op::Load(access) if let Some(word) = as_word(ty) => {
                let loaded = b.load(word, args[0], access);
                Some(reinterpret(b, ty, loaded))
            }
            Op::Store(_) if let Some(word) = as_word(b.ty(args[1])) => {
                let stored = reinterpret(b, word, args[1]);
                Some(b.emit(op, ty, &[args[0], stored]))
            }
            Op::Cast(CastOp::Bitcast) => Some(reinterpret(b, ty, args[0])),
            _ if op.is_lanewise() && ty.is_vector() => Some(b.per_lane(args, |b, lanes| b.emit(op, ty.lane(), lanes))),
            _ => None,
        }
    }
}

fn as_word(ty: Type) -> Option<Type> {
    (ty.is_vector() && ty.is_int() && matches!(ty.bytes(), 2 | 4)).then(|| Scalar::int(8 * ty.bytes()).into())
}

/// A bitcast, by shifts where the lanes change width.
fn reinterpret(b: &mut Builder, to: Type, operand: Value) -> Value {
    let from = b.ty(operand);
    let (from_bits, to_bits) = (from.scalar.bits(), to.scalar.bits());
    let (from_int, to_int) = (from.lane().as_int(), to.lane().as_int());
    let source_lane = |b: &mut Builder, lane: u32| {
        let lane = b.extract(operand, lane as u16);
        b.bitcast(from_int, lane)
    };
    let lanes: Values = (0..u32::from(to.lanes))
        .map(|lane| {
            let start = lane * to_bits;
            let mut bits = b.int(to_int, 0);
            for at in (start..start + to_bits).step_by(from_bits as usize) {
                let part = source_lane(b, at / from_bits);
                let part = b.binary_imm(BinaryOp::LShr, part, (at % from_bits).into());
                let part = b.resize_int(part, to_int.scalar, false);
                let part = b.binary_imm(BinaryOp::Shl, part, (at - start).into());
                bits = b.or(bits, part);
            }
            b.bitcast(to.lane(), bits)
        })
        .collect();
    b.build(&lanes)
}
