//! Instructions on vectors and floats.

use iced_x86::Code;
use kernel_ir::Scalar::*;
use kernel_ir::{BinaryOp, CastOp, Comparison, Op, Type, UnaryOp, Value};
use regalloc2::VReg;

use super::instructions::{Arg, Width};
use super::select::{Selector, codes, sized, width};

/// The code of a float instruction for `ty`, from its four forms.
macro_rules! float {
    ($name:ident, $ty:expr) => {
        float!($name, $ty, xmm_xmm_xmmm32, xmm_xmm_xmmm64, vector)
    };
    ($name:ident, $ty:expr, $single:ident, $double:ident, $packed:ident) => {
        pastey::paste! {
            match ($ty.scalar, $ty.is_vector()) {
                (F32, false) => Code::[<VEX_ $name ss_ $single>],
                (_, false) => Code::[<VEX_ $name sd_ $double>],
                (F32, true) => sized(codes!($packed [<$name ps>]), $ty),
                (_, true) => sized(codes!($packed [<$name pd>]), $ty),
            }
        }
    };
}

/// The code of an integer instruction for `ty`, from the lane types that have one.
macro_rules! integer {
    ($form:ident $ty:expr; $($lane:pat => $name:ident),*) => {
        match $ty.scalar { $($lane => Some(sized(codes!($form $name), $ty)),)* _ => None }
    };
}

fn binary(op: BinaryOp, ty: Type) -> Option<Code> {
    match op {
        BinaryOp::FAdd => Some(float!(Vadd, ty)),
        BinaryOp::FSub => Some(float!(Vsub, ty)),
        BinaryOp::FMul => Some(float!(Vmul, ty)),
        BinaryOp::FDiv => Some(float!(Vdiv, ty)),
        BinaryOp::And => Some(sized(codes!(vector Vpand), ty)),
        BinaryOp::Or => Some(sized(codes!(vector Vpor), ty)),
        BinaryOp::Xor => Some(sized(codes!(vector Vpxor), ty)),
        BinaryOp::Add => integer!(vector ty; I8 => Vpaddb, I16 => Vpaddw, I32 => Vpaddd, I64 => Vpaddq),
        BinaryOp::Sub => integer!(vector ty; I8 => Vpsubb, I16 => Vpsubw, I32 => Vpsubd, I64 => Vpsubq),
        BinaryOp::Mul => integer!(vector ty; I16 => Vpmullw, I32 => Vpmulld),
        BinaryOp::SMulHalves => integer!(vector ty; I64 => Vpmuldq),
        BinaryOp::UMulHalves => integer!(vector ty; I64 => Vpmuludq),
        BinaryOp::SMin => integer!(vector ty; I8 => Vpminsb, I16 => Vpminsw, I32 => Vpminsd),
        BinaryOp::SMax => integer!(vector ty; I8 => Vpmaxsb, I16 => Vpmaxsw, I32 => Vpmaxsd),
        BinaryOp::UMin => integer!(vector ty; I8 => Vpminub, I16 => Vpminuw, I32 => Vpminud),
        BinaryOp::UMax => integer!(vector ty; I8 => Vpmaxub, I16 => Vpmaxuw, I32 => Vpmaxud),
        BinaryOp::SAddSat => integer!(vector ty; I8 => Vpaddsb, I16 => Vpaddsw),
        BinaryOp::UAddSat => integer!(vector ty; I8 => Vpaddusb, I16 => Vpaddusw),
        BinaryOp::SSubSat => integer!(vector ty; I8 => Vpsubsb, I16 => Vpsubsw),
        BinaryOp::USubSat => integer!(vector ty; I8 => Vpsubusb, I16 => Vpsubusw),
        BinaryOp::Shl => integer!(vector ty; I32 => Vpsllvd, I64 => Vpsllvq),
        BinaryOp::LShr => integer!(vector ty; I32 => Vpsrlvd, I64 => Vpsrlvq),
        BinaryOp::AShr => integer!(vector ty; I32 => Vpsravd),
        _ => None,
    }
}

/// The codes of a shift by a constant, and by the low lane of a register.
fn uniform_shift(op: BinaryOp, ty: Type) -> Option<[Code; 2]> {
    macro_rules! both {
        ($name:ident) => {
            Some(
                [codes!($name, xmm_xmm_imm8, ymm_ymm_imm8), codes!($name, xmm_xmm_xmmm128, ymm_ymm_xmmm128)]
                    .map(|codes| sized(codes, ty)),
            )
        };
    }
    match (op, ty.scalar) {
        (BinaryOp::Shl, I16) => both!(Vpsllw),
        (BinaryOp::Shl, I32) => both!(Vpslld),
        (BinaryOp::Shl, I64) => both!(Vpsllq),
        (BinaryOp::LShr, I16) => both!(Vpsrlw),
        (BinaryOp::LShr, I32) => both!(Vpsrld),
        (BinaryOp::LShr, I64) => both!(Vpsrlq),
        (BinaryOp::AShr, I16) => both!(Vpsraw),
        (BinaryOp::AShr, I32) => both!(Vpsrad),
        _ => None,
    }
}

fn conversion(op: CastOp, from: Type, to: Type) -> Option<Code> {
    macro_rules! extension {
        ($lanes:ident, $narrow:ident, $wide:ident) => { pastey::paste! {
            if op == CastOp::SExt { codes!([<Vpmovsx $lanes>], $narrow, $wide) } else { codes!([<Vpmovzx $lanes>], $narrow, $wide) }
        }};
    }
    let codes = match (from.scalar, to.scalar) {
        (I8, I16) => extension!(bw, xmm_xmmm64, ymm_xmmm128),
        (I8, I32) => extension!(bd, xmm_xmmm32, ymm_xmmm64),
        (I8, I64) => extension!(bq, xmm_xmmm16, ymm_xmmm32),
        (I16, I32) => extension!(wd, xmm_xmmm64, ymm_xmmm128),
        (I16, I64) => extension!(wq, xmm_xmmm32, ymm_xmmm64),
        (I32, I64) => extension!(dq, xmm_xmmm64, ymm_xmmm128),
        (I32, F32) => codes!(unary Vcvtdq2ps),
        (F32, I32) => codes!(unary Vcvttps2dq),
        (I32, F64) => codes!(Vcvtdq2pd, xmm_xmmm64, ymm_xmmm128),
        (F64, I32) => codes!(Vcvttpd2dq, xmm_xmmm128, xmm_ymmm256),
        (F32, F64) => codes!(Vcvtps2pd, xmm_xmmm64, ymm_xmmm128),
        (F64, F32) => codes!(Vcvtpd2ps, xmm_xmmm128, xmm_ymmm256),
        (F16, F32) => codes!(Vcvtph2ps, xmm_xmmm64, ymm_xmmm128),
        (F32, F16) => codes!(Vcvtps2ph, xmmm64_xmm_imm8, xmmm128_ymm_imm8),
        _ => return None,
    };
    Some(sized(codes, if from.bytes() > to.bytes() { from } else { to }))
}

/// The code that takes one lane to an integer register or to memory.
pub(super) fn extraction(lane: Type) -> Code {
    match lane.bytes() {
        1 => Code::VEX_Vpextrb_r32m8_xmm_imm8,
        2 => Code::VEX_Vpextrw_r32m16_xmm_imm8,
        4 => Code::VEX_Vpextrd_rm32_xmm_imm8,
        _ => Code::VEX_Vpextrq_rm64_xmm_imm8,
    }
}

impl Selector<'_> {
    fn two_operands(&mut self, code: Code, ty: Type, [x, y]: [Value; 2], commutes: bool) -> VReg {
        let (x, y) = if commutes && self.prefers_memory(x) && !self.prefers_memory(y) { (y, x) } else { (x, y) };
        let args = [self.used(x), self.operand(y)];
        self.compute(code, ty, &args)
    }

    /// The operand of an inversion of every bit.
    fn inverse(&self, value: Value) -> Option<Value> {
        self.source.as_binary_imm(BinaryOp::Xor, value).filter(|&(_, bits)| bits == -1).map(|(operand, _)| operand)
    }

    pub(super) fn vector_inst(&mut self, value: Value) -> Option<VReg> {
        let (source, ty) = (self.source, self.source.ty(value));
        Some(match (source.op(value), source.args(value)) {
            (Op::Binary(op), &[x, y]) => self.vector_binary(op, ty, x, y)?,
            (Op::Unary(op), &[x]) => self.vector_unary(op, ty, x)?,
            (Op::Fma, &[x, y, z]) => self.fma(ty, [x, y], z),
            (Op::Compare(comparison @ (Comparison::FLt | Comparison::FLe)), &[x, y]) if ty.is_bool() => {
                self.truth(comparison, x, y)
            }
            (Op::Compare(comparison), &[x, y]) if ty.is_bool() => {
                let mask = self.mask(comparison, x, y)?;
                let bits = self.compute(Code::VEX_Vmovd_rm32_xmm, ty, &[Arg::Use(mask, Width::Xmm)]);
                self.update(Code::And_rm32_imm32, ty, bits, &[Arg::Imm(1, Width::Dword)])
            }
            (Op::Compare(comparison), &[x, y]) => self.mask(comparison, x, y)?,
            (Op::Select, &[condition, x, y]) => self.blend(ty, condition, x, y)?,
            (Op::Cast(op), &[x]) if ty.is_vector() => {
                let (from, code) = (source.ty(x), conversion(op, source.ty(x), ty)?);
                let args = match ty.scalar {
                    F16 => vec![self.used(x), Arg::Imm8(0)],
                    _ => vec![self.partial_operand(x, from.with_lanes(from.lanes.min(ty.lanes)).bytes(), width(from))],
                };
                self.compute(code, ty, &args)
            }
            (Op::Cast(op), &[x]) => self.scalar_conversion(op, ty, x),
            (Op::Splat, &[x]) => {
                let scalar = if source.ty(x).is_float() { self.operand(x) } else { self.lane_operand(x) };
                let codes = match ty.scalar.bytes() {
                    1 => codes!(Vpbroadcastb, xmm_xmmm8, ymm_xmmm8),
                    2 => codes!(Vpbroadcastw, xmm_xmmm16, ymm_xmmm16),
                    4 => codes!(Vpbroadcastd, xmm_xmmm32, ymm_xmmm32),
                    _ => codes!(Vpbroadcastq, xmm_xmmm64, ymm_xmmm64),
                };
                self.compute(sized(codes, ty), ty, &[scalar])
            }
            (Op::Extract(lane), &[x]) if ty.is_float() => {
                let args = [self.used(x), Arg::Imm8(if ty == Type::F32 { lane as u8 } else { 0b1110 })];
                self.compute(Code::VEX_Vpshufd_xmm_xmmm128_imm8, ty, &args)
            }
            (Op::Extract(lane), &[x]) => {
                let args = [self.used(x), Arg::Imm8(lane as u8)];
                self.compute(extraction(ty), ty, &args)
            }
            (Op::Insert(lane), &[vector, scalar]) => self.insert(ty, vector, lane as u8, scalar),
            (Op::MaskBits, &[mask]) => {
                let codes = match source.ty(mask).scalar {
                    I8 => codes!(Vpmovmskb, r32_xmm, r32_ymm),
                    I32 => codes!(Vmovmskps, r32_xmm, r32_ymm),
                    _ => codes!(Vmovmskpd, r32_xmm, r32_ymm),
                };
                let operand = self.used(mask);
                self.compute(sized(codes, source.ty(mask)), Type::I32, &[operand])
            }
            (Op::Pack { signed }, &[x, y]) => {
                let code = if signed {
                    integer!(vector ty; I8 => Vpacksswb, I16 => Vpackssdw)
                } else {
                    integer!(vector ty; I8 => Vpackuswb, I16 => Vpackusdw)
                };
                let packed = self.two_operands(code?, ty, [x, y], false);
                // Each half was packed by itself.
                if ty.bytes() == 16 {
                    packed
                } else {
                    self.compute(
                        Code::VEX_Vpermq_ymm_ymmm256_imm8,
                        ty,
                        &[Arg::Use(packed, Width::Ymm), Arg::Imm8(0b1101_1000)],
                    )
                }
            }
            _ => return None,
        })
    }

    fn vector_binary(&mut self, op: BinaryOp, ty: Type, x: Value, y: Value) -> Option<VReg> {
        if let Some([by_constant, by_lane]) = uniform_shift(op, ty) {
            if let Some(count) = self.source.constant(y) {
                let args = [self.used(x), Arg::Imm8(count as u8)];
                return Some(self.compute(by_constant, ty, &args));
            }
            if ty.scalar == I16 {
                let counts = Arg::Use(self.register(y), Width::Xmm);
                let count = self.compute(Code::VEX_Vpmovzxwq_xmm_xmmm32, Type::F64, &[counts]);
                let args = [self.used(x), Arg::Use(count, Width::Xmm)];
                return Some(self.compute(by_lane, ty, &args));
            }
        }
        let inverted = [(x, y), (y, x)].into_iter().find_map(|(x, y)| Some([self.inverse(x)?, y]));
        Some(match inverted.filter(|_| op == BinaryOp::And) {
            Some(operands) => self.two_operands(sized(codes!(vector Vpandn), ty), ty, operands, false),
            None => self.two_operands(binary(op, ty)?, ty, [x, y], op.is_commutative()),
        })
    }

    fn vector_unary(&mut self, op: UnaryOp, ty: Type, x: Value) -> Option<VReg> {
        let rounding =
            [UnaryOp::Rint, UnaryOp::Floor, UnaryOp::Ceil, UnaryOp::FTrunc].iter().position(|&mode| mode == op);
        let code = match op {
            UnaryOp::FNeg | UnaryOp::FAbs => {
                let (bits, codes) = if op == UnaryOp::FNeg {
                    (ty.scalar.sign_bit(), codes!(vector Vxorps))
                } else {
                    (!ty.scalar.sign_bit(), codes!(vector Vandps))
                };
                let args = [self.used(x), self.constant(&bits.to_le_bytes()[..ty.scalar.bytes() as usize])];
                return Some(self.compute(sized(codes, ty), ty, &args));
            }
            UnaryOp::Abs => integer!(unary ty; I8 => Vpabsb, I16 => Vpabsw, I32 => Vpabsd)?,
            UnaryOp::Sqrt => float!(Vsqrt, ty, xmm_xmm_xmmm32, xmm_xmm_xmmm64, unary),
            _ => rounding.map(|_| float!(Vround, ty, xmm_xmm_xmmm32_imm8, xmm_xmm_xmmm64_imm8, unary_imm))?,
        };
        let mut args = if ty.is_vector() { vec![self.operand(x)] } else { vec![self.used(x); 2] };
        args.extend(rounding.map(|mode| Arg::Imm8(8 | mode as u8)));
        Some(self.compute(code, ty, &args))
    }

    /// The result overwrites an operand, so the form is chosen to overwrite one that is not needed again.
    fn fma(&mut self, ty: Type, factors: [Value; 2], addend: Value) -> VReg {
        let unsigned = |value: Value| match self.source.op(value) {
            Op::Unary(UnaryOp::FNeg) => (self.source.args(value)[0], true),
            _ => (value, false),
        };
        let ([(x, x_negated), (y, y_negated)], (addend, subtracts)) = (factors.map(unsigned), unsigned(addend));
        macro_rules! form {
            ($order:literal) => {
                pastey::paste! {
                    match (x_negated != y_negated, subtracts) {
                        (false, false) => float!([<Vfmadd $order>], ty),
                        (false, true) => float!([<Vfmsub $order>], ty),
                        (true, false) => float!([<Vfnmadd $order>], ty),
                        (true, true) => float!([<Vfnmsub $order>], ty),
                    }
                }
            };
        }
        let is_spare = |value| self.is_only_use(value) && !self.prefers_memory(value);
        let (x, y) = if is_spare(y) || (self.prefers_memory(x) && !is_spare(x)) { (y, x) } else { (x, y) };
        let (code, overwritten, kept, anywhere) = match () {
            () if is_spare(addend) || !is_spare(x) => (form!(231), addend, x, y),
            () if self.prefers_memory(y) && !self.prefers_memory(addend) => (form!(132), x, addend, y),
            () => (form!(213), x, y, addend),
        };
        let (overwritten, args) = (self.register(overwritten), [self.used(kept), self.operand(anywhere)]);
        self.update(code, ty, overwritten, &args)
    }

    fn mask(&mut self, comparison: Comparison, x: Value, y: Value) -> Option<VReg> {
        let ty = self.source.ty(x);
        // The predicate, and the one for swapped operands.
        let predicates = match comparison {
            Comparison::Eq => {
                let code = integer!(vector ty; I8 => Vpcmpeqb, I16 => Vpcmpeqw, I32 => Vpcmpeqd, I64 => Vpcmpeqq)?;
                return Some(self.two_operands(code, ty, [x, y], true));
            }
            Comparison::SLt => {
                let code = integer!(vector ty; I8 => Vpcmpgtb, I16 => Vpcmpgtw, I32 => Vpcmpgtd, I64 => Vpcmpgtq)?;
                return Some(self.two_operands(code, ty, [y, x], false));
            }
            Comparison::FEq => [0x00, 0x00],
            Comparison::FNe => [0x04, 0x04],
            Comparison::FLt => [0x11, 0x1e],
            Comparison::FLe => [0x12, 0x1d],
            _ => return None,
        };
        let swapped = self.prefers_memory(x);
        let (x, y) = if swapped { (y, x) } else { (x, y) };
        let args = [self.used(x), self.operand(y), Arg::Imm8(predicates[usize::from(swapped)])];
        Some(self.compute(float!(Vcmp, ty, xmm_xmm_xmmm32_imm8, xmm_xmm_xmmm64_imm8, vector_imm), ty, &args))
    }

    fn blend(&mut self, ty: Type, condition: Value, x: Value, y: Value) -> Option<VReg> {
        let source = self.source;
        let mask = match (source.op(condition), source.args(condition)) {
            (_, &[low, _]) if source.is_float_min_or_max(condition, [x, y]) => {
                return Some(self.two_operands(
                    if low == x { float!(Vmin, ty) } else { float!(Vmax, ty) },
                    ty,
                    [x, y],
                    false,
                ));
            }
            _ if source.ty(condition).is_vector() => self.register(condition),
            (Op::Compare(comparison), &[low, high]) if source.ty(low) == ty && self.is_local(condition) => {
                self.mask(comparison, low, high)?
            }
            _ => {
                let bit = self.extended(condition, false);
                let bits = self.update(Code::Neg_rm32, Type::I32, bit, &[]);
                let lane = self.compute(Code::VEX_Vmovd_xmm_rm32, Type::F32, &[Arg::Use(bits, Width::Dword)]);
                self.compute(sized(codes!(Vpbroadcastd, xmm_xmmm32, ymm_xmmm32), ty), ty, &[Arg::Use(lane, Width::Xmm)])
            }
        };
        let mask = Arg::Use(mask, width(ty));
        let whole = |this: &mut Self, value| this.partial_operand(value, ty.bytes().max(16), width(ty));
        let (codes, args) = match (source.constant(x), source.constant(y)) {
            (_, Some(0)) => (codes!(vector Vandps), vec![mask, whole(self, x)]),
            (Some(0), _) => (codes!(vector Vandnps), vec![mask, whole(self, y)]),
            _ => {
                (codes!(Vpblendvb, xmm_xmm_xmmm128_xmm, ymm_ymm_ymmm256_ymm), vec![self.used(y), whole(self, x), mask])
            }
        };
        Some(self.compute(sized(codes, ty), ty, &args))
    }

    /// An integer as the low lane of a vector register, or in memory.
    fn lane_operand(&mut self, x: Value) -> Arg {
        let ty = self.source.ty(x);
        if let Some(address) = self.foldable_load(x, ty.bytes()) {
            return self.address(address);
        }
        let operand = self.used(x);
        Arg::Use(
            self.compute(sized([Code::VEX_Vmovd_xmm_rm32, Code::VEX_Vmovq_xmm_rm64], ty), Type::F64, &[operand]),
            Width::Xmm,
        )
    }

    fn insert(&mut self, ty: Type, vector: Value, lane: u8, scalar: Value) -> VReg {
        let lane_ty = ty.lane();
        if lane == 0 && self.source.op(vector) == Op::Undef {
            let operand = if lane_ty.bytes() >= 4 { self.operand(scalar) } else { self.used(scalar) };
            return self.compute(sized([Code::VEX_Vmovd_xmm_rm32, Code::VEX_Vmovq_xmm_rm64], lane_ty), ty, &[operand]);
        }
        let (vector, mut operand) = (self.used(vector), self.partial_operand(scalar, lane_ty.bytes(), width(lane_ty)));
        let (code, selector) = match ty.scalar {
            I8 => (Code::VEX_Vpinsrb_xmm_xmm_r32m8_imm8, lane),
            I16 => (Code::VEX_Vpinsrw_xmm_xmm_r32m16_imm8, lane),
            I32 => (Code::VEX_Vpinsrd_xmm_xmm_rm32_imm8, lane),
            F32 => (Code::VEX_Vinsertps_xmm_xmm_xmmm32_imm8, lane << 4),
            F64 if let Arg::Either(register, _) = operand => {
                operand = Arg::Use(register, Width::Xmm);
                return match lane {
                    0 => self.compute(Code::VEX_Vpblendd_xmm_xmm_xmmm128_imm8, ty, &[vector, operand, Arg::Imm8(0b11)]),
                    _ => self.compute(Code::VEX_Vunpcklpd_xmm_xmm_xmmm128, ty, &[vector, operand]),
                };
            }
            _ => (Code::VEX_Vpinsrq_xmm_xmm_rm64_imm8, lane),
        };
        self.compute(code, ty, &[vector, operand, Arg::Imm8(selector)])
    }

    fn scalar_conversion(&mut self, op: CastOp, to: Type, x: Value) -> VReg {
        let (from, operand) = (self.source.ty(x), self.used(x));
        let by_float = |single, double| if from == Type::F32 || to == Type::F32 { single } else { double };
        match op {
            CastOp::Bitcast if to.is_float() => {
                self.compute(sized([Code::VEX_Vmovd_xmm_rm32, Code::VEX_Vmovq_xmm_rm64], from), to, &[operand])
            }
            CastOp::Bitcast => {
                self.compute(sized([Code::VEX_Vmovd_rm32_xmm, Code::VEX_Vmovq_rm64_xmm], to), to, &[operand])
            }
            CastOp::FResize if to == Type::F64 => self.compute(Code::VEX_Vcvtss2sd_xmm_xmm_xmmm32, to, &[operand; 2]),
            CastOp::FResize => self.compute(Code::VEX_Vcvtsd2ss_xmm_xmm_xmmm64, to, &[operand; 2]),
            CastOp::FToS => {
                let codes =
                    by_float(codes!(Vcvttss2si, r32_xmmm32, r64_xmmm32), codes!(Vcvttsd2si, r32_xmmm64, r64_xmmm64));
                self.compute(sized(codes, to), to, &[operand])
            }
            _ => {
                let codes = by_float(
                    codes!(Vcvtsi2ss, xmm_xmm_rm32, xmm_xmm_rm64),
                    codes!(Vcvtsi2sd, xmm_xmm_rm32, xmm_xmm_rm64),
                );
                let rest = Arg::Use(self.zero(), Width::Xmm);
                self.compute(sized(codes, from), to, &[rest, operand])
            }
        }
    }
}
