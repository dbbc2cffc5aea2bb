//! Comparisons, and the instructions that take masks.
//!
//! To the IR a mask is a vector whose lanes are 0 or -1, and with AVX2 it stays one. With AVX-512, a mask that comes
//! from comparisons alone lives in a mask register, whose bits past the last lane mean nothing. A use that wants the
//! other kind of register converts it.

use iced_x86::Code;
use iced_x86::Mnemonic::{self, *};
use kernel_ir::Scalar::*;
use kernel_ir::analysis::Loops;
use kernel_ir::legalise::byte_pattern;
use kernel_ir::{BinaryOp, CastOp, Comparison, Op, Type, Value};
use regalloc2::{RegClass, VReg};

use super::instructions::{Arg, Width};
use super::select::{Selector, by_lane, width};
use super::vectors::{binary, float};

/// How a mask for lanes of another width is made from others.
enum Regrouping {
    /// The lanes from this one on.
    From(Value, u8),
    Joined(Mnemonic, [Value; 2]),
}

fn bits(register: VReg) -> Arg {
    Arg::Use(register, Width::Mask)
}

impl Selector<'_> {
    /// Starts from every value that could be in a mask register, and strikes out those made from any other.
    pub(super) fn find_masks(&mut self, loops: &Loops) {
        let source = self.source;
        let blocks = || loops.order.iter().map(|&block| &source.blocks[block]);
        for &value in blocks().flat_map(|data| data.params.iter().chain(&data.insts)) {
            self.is_mask[value] = source.ty(value).is_vector() && source.ty(value).is_int();
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for data in blocks() {
                for &value in &data.insts {
                    self.is_mask[value] = self.is_mask[value] && self.makes_mask(value);
                }
                for edge in data.terminator.edges() {
                    for (&param, &arg) in source.blocks[edge.block].params.iter().zip(&edge.args) {
                        if self.is_mask[param] && !self.is_like_mask(arg) {
                            (self.is_mask[param], changed) = (false, true);
                        }
                    }
                }
            }
        }
    }

    fn makes_mask(&self, value: Value) -> bool {
        match self.source.op(value) {
            Op::Compare(_) => true,
            Op::Splat => self.repeated_truth(value).is_some(),
            Op::Binary(op) if op.is_bitwise() => self.source.args(value).iter().all(|&arg| self.is_like_mask(arg)),
            _ => self.regrouping(value).is_some(),
        }
    }

    /// The `Bool` that is in every lane of a `Splat`.
    fn repeated_truth(&self, splat: Value) -> Option<Value> {
        let lane = self.source.args(splat)[0];
        let truth = *self.source.args(lane).first()?;
        (self.source.op(lane) == Op::Cast(CastOp::SExt) && self.source.ty(truth).is_bool()).then_some(truth)
    }

    /// Whether `value` is in a mask register, with a bit for each of its own lanes.
    pub(super) fn has_mask_register(&self, value: Value) -> bool {
        let (resolved, lane) = (self.resolve(value), |value| self.source.ty(value).scalar.bytes());
        self.is_mask[resolved] && lane(resolved) == lane(value)
    }

    fn is_like_mask(&self, value: Value) -> bool {
        self.has_mask_register(value)
            || self.source.op(value) == Op::Undef
            || matches!(self.source.signed_constant(value), Some(0 | -1))
    }

    fn regrouping(&self, value: Value) -> Option<Regrouping> {
        let (source, args) = (self.source, self.source.args(value));
        let masks: Vec<Value> = args.iter().map(|&arg| self.resolve(arg)).filter(|&arg| self.is_mask[arg]).collect();
        let (size, first) = (source.ty(value).scalar.bytes(), source.ty(*masks.first()?));
        let joined = |lanes| {
            let name = [(8, Kunpckbw), (16, Kunpckwd), (32, Kunpckdq)].into_iter().find(|&(each, _)| each == lanes)?.1;
            Some(Regrouping::Joined(name, [masks[0], masks[masks.len() - 1]]))
        };
        let are_own = args.iter().all(|&arg| self.has_mask_register(arg));
        match source.op(value) {
            Op::Cast(CastOp::SExt) if are_own => Some(Regrouping::From(masks[0], 0)),
            Op::Pack { signed: true } if are_own => joined(source.ty(args[0]).lanes),
            Op::Shuffle(_) if masks.len() == args.len() && size <= first.scalar.bytes() => {
                masks.iter().all(|&mask| source.ty(mask) == first).then_some(())?;
                let lanes = byte_pattern(source, value).into_iter().step_by(size as usize);
                let lane = |(operand, byte): (u8, u8)| {
                    u16::from(operand) * first.lanes + u16::from(byte) / first.scalar.bytes() as u16
                };
                let mut shifts = (0..).zip(lanes).filter_map(|(at, from)| Some(lane(from?).checked_sub(at)));
                let shift = shifts.next()?.filter(|&shift| shifts.all(|other| other == Some(shift)))?;
                match masks[..] {
                    [only] => Some(Regrouping::From(only, shift as u8)),
                    _ => joined(first.lanes).filter(|_| shift == 0),
                }
            }
            _ => None,
        }
    }

    fn compute_mask(&mut self, name: Mnemonic, args: &[Arg]) -> VReg {
        let result = self.fresh_of(RegClass::Vector);
        self.emit(name, &[&[Arg::Def(result, Width::Mask)], args].concat());
        result
    }

    /// A mask in a mask register.
    pub(super) fn mask_register(&mut self, value: Value) -> VReg {
        let (source, ty, resolved) = (self.source, self.source.ty(value), self.resolve(value));
        if self.has_mask_register(value) {
            return self.home(resolved);
        }
        if source.is_constant(resolved) {
            let lanes = source.constant_bytes(resolved).into_iter().step_by(ty.scalar.bytes() as usize);
            let set: u64 = (0..).zip(lanes).map(|(at, byte)| u64::from(byte & 1) << at).sum();
            let constant = self.constant(&set.to_le_bytes());
            return self.compute_mask(Kmovq, &[constant]);
        }
        let vector = self.used(value);
        self.compute_mask(by_lane(ty, [Vpmovb2m, Vpmovw2m, Vpmovd2m, Vpmovq2m]), &[vector])
    }

    /// The vector that a value in a mask register stands for.
    pub(super) fn mask_as_vector(&mut self, mask: Value) -> VReg {
        let (ty, mask) = (self.source.ty(mask), self.home(mask));
        self.compute(by_lane(ty, [Vpmovm2b, Vpmovm2w, Vpmovm2d, Vpmovm2q]), ty, &[bits(mask)])
    }

    /// An instruction whose result lives in a mask register.
    pub(super) fn mask_inst(&mut self, value: Value) -> Option<VReg> {
        let source = self.source;
        let (name, operands) = match (source.op(value), source.args(value)) {
            (Op::Compare(comparison), &[x, y]) => return self.compare_lanes(comparison, [x, y], None),
            (Op::Splat, _) => return self.selecting_mask(Type::VOID, self.repeated_truth(value)?),
            (Op::Binary(BinaryOp::And), &[x, y]) => {
                for (within, other) in [(x, y), (y, x)] {
                    if let (Op::Compare(comparison), &[x, y]) = (source.op(other), source.args(other))
                        && self.is_only_use(other)
                    {
                        let within = self.mask_register(within);
                        return self.compare_lanes(comparison, [x, y], Some(within));
                    }
                }
                self.with_inverse(x, y).map_or((Kandq, vec![x, y]), |operands| (Kandnq, operands.into()))
            }
            (Op::Binary(_), _) if let Some(inverse) = self.inverse(value) => (Knotq, vec![inverse]),
            (Op::Binary(op), args) => (if op == BinaryOp::Or { Korq } else { Kxorq }, args.into()),
            _ => match self.regrouping(value)? {
                Regrouping::From(mask, 0) => return Some(self.home(mask)),
                Regrouping::From(mask, lane) => {
                    let mask = bits(self.home(mask));
                    return Some(self.compute_mask(Kshiftrq, &[mask, Arg::Imm8(lane)]));
                }
                Regrouping::Joined(name, [low, high]) => (name, vec![high, low]),
            },
        };
        let args: Vec<Arg> = operands.into_iter().map(|operand| bits(self.mask_register(operand))).collect();
        Some(self.compute_mask(name, &args))
    }

    /// Gives a mask register with AVX-512, whose lanes are also `within` another, and a vector without.
    pub(super) fn compare_lanes(
        &mut self,
        comparison: Comparison,
        [x, y]: [Value; 2],
        within: Option<VReg>,
    ) -> Option<VReg> {
        use Comparison::*;
        let ty = self.source.ty(x);
        // The predicate, and the one for swapped operands.
        let predicates = match comparison {
            Eq if !self.has_avx512() => {
                return Some(self.two_operands(
                    by_lane(ty, [Vpcmpeqb, Vpcmpeqw, Vpcmpeqd, Vpcmpeqq]),
                    ty,
                    [x, y],
                    true,
                ));
            }
            SLt if !self.has_avx512() => {
                let name = by_lane(ty, [Vpcmpgtb, Vpcmpgtw, Vpcmpgtd, Vpcmpgtq]);
                return Some(self.two_operands(name, ty, [y, x], false));
            }
            Eq | FEq => [0, 0],
            Ne | FNe => [4, 4],
            SLt | ULt => [1, 6],
            SLe | ULe => [2, 5],
            FLt => [0x11, 0x1e],
            FLe => [0x12, 0x1d],
        };
        let name = match comparison {
            _ if ty.is_float() => float!(Vcmp, ty),
            _ if !self.has_avx512() => return None,
            SLt | SLe => by_lane(ty, [Vpcmpb, Vpcmpw, Vpcmpd, Vpcmpq]),
            _ => by_lane(ty, [Vpcmpub, Vpcmpuw, Vpcmpud, Vpcmpuq]),
        };
        let swapped = self.prefers_memory(x);
        let (x, y) = if swapped { (y, x) } else { (x, y) };
        let mut args = vec![self.used(x), self.lanewise_operand(y), Arg::Imm8(predicates[usize::from(swapped)])];
        args.extend(within.map(Arg::Where));
        Some(if self.has_avx512() { self.compute_mask(name, &args) } else { self.compute(name, ty, &args) })
    }

    /// The result of comparing two floats, as a `Bool`.
    pub(super) fn equality(&mut self, comparison: Comparison, x: Value, y: Value) -> Option<VReg> {
        let mask = self.compare_lanes(comparison, [x, y], None)?;
        if self.has_avx512() {
            return Some(self.compute(Kmovb, Type::BOOL, &[bits(mask)]));
        }
        let lane = self.compute(Vmovd, Type::BOOL, &[Arg::Use(mask, Width::Xmm)]);
        Some(self.update(Code::And_rm32_imm32, Type::BOOL, lane, &[Arg::Imm(1, Width::Dword)]))
    }

    pub(super) fn mask_bits(&mut self, mask: Value) -> VReg {
        let ty = self.source.ty(mask);
        if !self.has_avx512() {
            let operand = self.used(mask);
            return self.compute(by_lane(ty, [Vpmovmskb, INVALID, Vmovmskps, Vmovmskpd]), Type::I32, &[operand]);
        }
        let mask = [bits(self.mask_register(mask))];
        match ty.lanes {
            64 => self.compute(Kmovq, Type::I64, &mask),
            32 => self.compute(Kmovd, Type::I32, &mask),
            16 => self.compute(Kmovw, Type::I32, &mask),
            8 => self.compute(Kmovb, Type::I32, &mask),
            lanes => {
                let byte = self.compute(Kmovb, Type::I32, &mask);
                self.update(Code::And_rm32_imm32, Type::I32, byte, &[Arg::Imm((1 << lanes) - 1, Width::Dword)])
            }
        }
    }

    pub(super) fn masked_load(&mut self, ty: Type, address: Value, mask: Value) -> VReg {
        let address = self.address(address);
        if self.has_avx512() {
            return self.zeroed_but(ty, mask, address);
        }
        let mask = self.used(mask);
        self.compute(Vmaskmovps, ty, &[mask, address])
    }

    pub(super) fn masked_store(&mut self, address: Value, stored: Value, mask: Value) {
        let (ty, address, stored) = (self.source.ty(stored), self.address(address), self.used(stored));
        if self.has_avx512() {
            let mask = Arg::Where(self.mask_register(mask));
            self.emit(masked_move(ty), &[address, stored, mask]);
        } else {
            let mask = self.used(mask);
            self.emit(Vmaskmovps, &[address, mask, stored]);
        }
    }

    /// The lanes of `kept` that `mask` has, and zeros. Only with AVX-512.
    pub(super) fn zeroed_but(&mut self, ty: Type, mask: Value, kept: Arg) -> VReg {
        let mask = Arg::ZeroedBut(self.mask_register(mask));
        self.compute(masked_move(ty), ty, &[kept, mask])
    }

    /// The mask for selecting a value of type `ty`, in the kind of register that a blend takes.
    fn selecting_mask(&mut self, ty: Type, condition: Value) -> Option<VReg> {
        let source = self.source;
        Some(match (source.op(condition), source.args(condition)) {
            _ if source.ty(condition).is_vector() && self.has_avx512() => self.mask_register(condition),
            _ if source.ty(condition).is_vector() => self.register(condition),
            (Op::Compare(comparison), &[low, high]) if source.ty(low) == ty && self.is_local(condition) => {
                self.compare_lanes(comparison, [low, high], None)?
            }
            _ => {
                let bit = self.extended(condition, false);
                let all = self.update(Code::Neg_rm64, Type::I64, bit, &[]);
                if self.has_avx512() {
                    return Some(self.compute_mask(Kmovq, &[Arg::Use(all, Width::Qword)]));
                }
                let lane = self.compute(Vmovd, Type::F32, &[Arg::Use(all, Width::Dword)]);
                self.compute(Vpbroadcastd, ty, &[Arg::Use(lane, Width::Xmm)])
            }
        })
    }

    pub(super) fn blend(&mut self, ty: Type, condition: Value, x: Value, y: Value) -> Option<VReg> {
        let source = self.source;
        if source.is_float_min_or_max(condition, [x, y]) {
            let name = if source.args(condition)[0] == x { float!(Vmin, ty) } else { float!(Vmax, ty) };
            return Some(self.two_operands(name, ty, [x, y], false));
        }
        let mask = self.selecting_mask(ty, condition)?;
        let whole = |this: &mut Self, value| this.partial_operand(value, ty.bytes().max(16), width(ty));
        if !self.has_avx512() {
            let mask = Arg::Use(mask, width(ty));
            let (name, args) = match (source.constant(x), source.constant(y)) {
                (_, Some(0)) => (Vandps, vec![mask, whole(self, x)]),
                (Some(0), _) => (Vandnps, vec![mask, whole(self, y)]),
                _ => (Vpblendvb, vec![self.used(y), whole(self, x), mask]),
            };
            return Some(self.compute(name, ty, &args));
        }
        if let (Op::Binary(op), &[left, right]) = (source.op(x), source.args(x))
            && let Some(name) = binary(op, ty).filter(|_| ty.is_vector() && !op.is_bitwise() && !op.is_shift())
            && self.is_only_use(x)
        {
            let (old, args) = (self.register(y), [self.used(left), self.lanewise_operand(right), Arg::Where(mask)]);
            return Some(self.update(name, ty, old, &args));
        }
        let (name, args) = match source.constant(y) {
            Some(0) => (masked_move(ty), vec![whole(self, x), Arg::ZeroedBut(mask)]),
            _ => (
                by_lane(ty, [Vpblendmb, Vpblendmw, Vpblendmd, Vpblendmq]),
                vec![self.used(y), whole(self, x), Arg::Where(mask)],
            ),
        };
        Some(self.compute(name, ty, &args))
    }
}

fn masked_move(ty: Type) -> Mnemonic {
    by_lane(ty, [Vmovdqu8, Vmovdqu16, Vmovdqu32, Vmovdqu64])
}
