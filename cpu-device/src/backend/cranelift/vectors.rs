//! The vector instructions that Cranelift spells differently from their scalar forms.

use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{self, InstBuilder, types};
use kernel_ir::legalise::byte_pattern;
use kernel_ir::{BinaryOp, CastOp, Op, Scalar, Type, Value};

use super::translate::{Translator, machine_type};

impl Translator<'_> {
    /// `None` for an instruction that is spelled as for scalars.
    pub(super) fn vector_inst(&mut self, value: Value) -> Option<ir::Value> {
        let source = self.source;
        let (args, ty) = (source.args(value), source.ty(value));
        let machine = machine_type(ty);
        Some(match (source.op(value), args) {
            (Op::Splat, &[scalar]) => {
                let scalar = self.value(scalar);
                self.at.ins().splat(machine, scalar)
            }
            (Op::Extract(lane), &[vector]) => {
                let vector = self.value(vector);
                self.at.ins().extractlane(vector, lane as u8)
            }
            (Op::Insert(0), &[vector, scalar]) if source.op(vector) == Op::Undef => {
                let mut scalar = self.value(scalar);
                // Clearing a float's other lanes would take an instruction more.
                if ty.is_float() {
                    return Some(self.at.ins().splat(machine, scalar));
                }
                // Cranelift moves no less than 32 bits into a vector.
                if ty.scalar.bits() < 32 {
                    scalar = self.at.ins().uextend(types::I32, scalar);
                }
                let vector =
                    self.at.ins().scalar_to_vector(if ty.scalar.bits() < 32 { types::I32X4 } else { machine }, scalar);
                self.bitcast(machine, vector)
            }
            (Op::Insert(lane), &[vector, scalar]) => {
                let (vector, scalar) = (self.value(vector), self.value(scalar));
                self.at.ins().insertlane(vector, scalar, lane as u8)
            }
            (Op::Shuffle(_), _) => {
                let [x, y] = [args[0], args[args.len() - 1]].map(|operand| self.value(operand));
                let wanted: Vec<_> = byte_pattern(source, value)
                    .iter()
                    .map(|byte| byte.map(|(operand, at)| 16 * operand + at))
                    .collect();
                self.shuffle(machine, x, y, complete(&wanted, args.len() == 1))
            }
            (Op::MaskBits, &[mask]) => {
                let mask = self.value(mask);
                let bits = self.at.ins().vhigh_bits(types::I32, mask);
                self.at.ins().uextend(types::I64, bits)
            }
            (Op::Pack { signed }, &[x, y]) => {
                let (x, y) = (self.value(x), self.value(y));
                if signed { self.at.ins().snarrow(x, y) } else { self.at.ins().unarrow(x, y) }
            }
            (Op::Select, &[mask, x, y]) if source.ty(mask).is_vector() => {
                let blends = self.has_sse4 && !self.is_min_or_max(value);
                let lanes = if !blends {
                    machine
                } else if ty.scalar.bits() < 32 {
                    types::I8X16
                } else {
                    types::I32X4
                };
                let [mask, x, y] = [mask, x, y].map(|operand| {
                    let operand = self.value(operand);
                    self.bitcast(lanes, operand)
                });
                let chosen =
                    if blends { self.at.ins().blendv(mask, x, y) } else { self.at.ins().bitselect(mask, x, y) };
                self.bitcast(machine, chosen)
            }
            (Op::Binary(BinaryOp::And), &[x, y]) => {
                let inverse = |value| source.as_binary_imm(BinaryOp::Xor, value).filter(|&(_, bits)| bits == -1);
                let (kept, cleared) = [(x, y), (y, x)].into_iter().find_map(|(x, y)| Some((x, inverse(y)?.0)))?;
                let (kept, cleared) = (self.value(kept), self.value(cleared));
                self.at.ins().band_not(kept, cleared)
            }
            (Op::Binary(op), &[x, count]) if op.is_shift() => {
                let count = match source.constant(count) {
                    Some(bits) => self.int(types::I32, bits & 63),
                    None => self.value(source.args(count)[0]),
                };
                let x = self.value(x);
                self.binary(op, x, count)
            }
            (Op::Binary(op @ (BinaryOp::SMulHalves | BinaryOp::UMulHalves)), &[x, y]) => {
                let [x, y] = [x, y].map(|operand| {
                    let low_halves = match source.constant(operand) {
                        Some(bits) => self.vector_constant(types::I32X4, &(bits as u32).to_le_bytes().repeat(4)),
                        None => {
                            let operand = self.value(operand);
                            self.alternate_words(operand, operand, 0)
                        }
                    };
                    self.widen(low_halves, op == BinaryOp::SMulHalves)
                });
                self.binary(op, x, y)
            }
            (Op::Binary(op @ (BinaryOp::SMulHigh | BinaryOp::UMulHigh)), &[x, y]) => {
                let (signed, operands) = (op == BinaryOp::SMulHigh, [x, y].map(|operand| self.value(operand)));
                let low = operands.map(|operand| self.widen(operand, signed));
                let high = operands.map(|operand| {
                    if signed { self.at.ins().swiden_high(operand) } else { self.at.ins().uwiden_high(operand) }
                });
                let [low, high] = [low, high].map(|[x, y]| self.at.ins().imul(x, y));
                self.alternate_words(low, high, 1)
            }
            (Op::Cast(op), &[operand]) if op != CastOp::Bitcast => {
                let x = self.value(operand);
                self.convert(op, source.ty(operand), ty, x)
            }
            _ => return None,
        })
    }

    fn shuffle(&mut self, ty: ir::Type, x: ir::Value, y: ir::Value, bytes: [u8; 16]) -> ir::Value {
        let first = self.bitcast(types::I8X16, x);
        let second = if y == x { first } else { self.bitcast(types::I8X16, y) };
        let pattern = self.at.func.dfg.immediates.push(bytes[..].into());
        let shuffled = self.at.ins().shuffle(first, second, pattern);
        self.bitcast(ty, shuffled)
    }

    /// Every other word of the two, from word `first`.
    fn alternate_words(&mut self, x: ir::Value, y: ir::Value, first: usize) -> ir::Value {
        let bytes = if x == y { 16 } else { 32 };
        self.shuffle(types::I32X4, x, y, std::array::from_fn(|at| ((at / 4 * 8 + 4 * first + at % 4) % bytes) as u8))
    }

    fn widen(&mut self, x: ir::Value, signed: bool) -> ir::Value {
        if signed { self.at.ins().swiden_low(x) } else { self.at.ins().uwiden_low(x) }
    }

    fn convert(&mut self, op: CastOp, from: Type, to: Type, x: ir::Value) -> ir::Value {
        let ty = machine_type(to);
        let (from_bytes, to_bytes) = (from.scalar.bytes() as u8, to.scalar.bytes() as u8);
        match (op, to.scalar) {
            (CastOp::ZExt, _) if self.has_sse4 && to_bytes > 2 * from_bytes => {
                let byte =
                    |at: u8| if at % to_bytes < from_bytes { at / to_bytes * from_bytes + at % to_bytes } else { 0x80 };
                let pattern = self.vector_constant(types::I8X16, &(0..16).map(byte).collect::<Vec<_>>());
                let bytes = self.bitcast(types::I8X16, x);
                let spread = self.at.ins().x86_pshufb(bytes, pattern);
                self.bitcast(ty, spread)
            }
            (CastOp::ZExt | CastOp::SExt, _) => {
                (0..(to_bytes / from_bytes).ilog2()).fold(x, |x, _| self.widen(x, op == CastOp::SExt))
            }
            (CastOp::FResize, Scalar::F64) => self.at.ins().fvpromote_low(x),
            (CastOp::FResize, _) => self.at.ins().fvdemote(x),
            (CastOp::SToF, _) => {
                let x = if to.scalar == Scalar::F64 { self.widen(x, true) } else { x };
                self.at.ins().fcvt_from_sint(ty, x)
            }
            (CastOp::FToS, _) if self.has_sse4 && from.scalar == Scalar::F32 => self.at.ins().x86_cvtt2dq(ty, x),
            (CastOp::FToS, _) => {
                // The conversion saturates, so whatever is too large or NaN is made too small first.
                let floats = machine_type(from);
                let [limit, least] = [2f32.powi(31), -(2f32.powi(31))].map(|bound| match from.scalar {
                    Scalar::F32 => self.vector_constant(floats, &bound.to_le_bytes().repeat(4)),
                    _ => self.vector_constant(floats, &f64::from(bound).to_le_bytes().repeat(2)),
                });
                let fits = self.at.ins().fcmp(FloatCC::LessThan, x, limit);
                let fits = self.bitcast(floats, fits);
                let x = self.at.ins().bitselect(fits, x, least);
                let converted = self.at.ins().fcvt_to_sint_sat(floats.as_int(), x);
                if from.scalar == Scalar::F32 {
                    return converted;
                }
                let zero = self.vector_constant(types::I64X2, &[0; 16]);
                self.at.ins().snarrow(converted, zero)
            }
            _ => unreachable!("{op:?} to {to} is not legalised"),
        }
    }
}

/// Fills in the bytes that do not matter, so as to give a pattern that is one instruction if there is such a one.
fn complete(wanted: &[Option<u8>], has_one_operand: bool) -> [u8; 16] {
    let agrees = |pattern: &[u8; 16]| {
        wanted.iter().zip(pattern).all(|(wanted, &byte)| wanted.is_none_or(|wanted| wanted == byte))
    };
    let interleavings = [8, 4, 2, 1].into_iter().flat_map(|unit| {
        [0, 8].map(|half| {
            std::array::from_fn(|at| (at / unit % 2 * 16 + half + at / (2 * unit) * unit + at % unit) as u8)
        })
    });
    let rotations = (1..16).map(|by| std::array::from_fn(|at| at as u8 + by));
    let usual = interleavings.chain(rotations).filter(|_| !has_one_operand).find(agrees);
    // Failing that, a gap is filled from the operand that the other word of its half comes from.
    usual.unwrap_or_else(|| {
        std::array::from_fn(|at| wanted[at].unwrap_or(at as u8 + wanted[at ^ 4].map_or(0, |neighbour| neighbour & 16)))
    })
}
