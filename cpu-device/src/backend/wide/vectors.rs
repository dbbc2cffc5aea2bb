//! Instructions on vectors and floats.

use iced_x86::Mnemonic::{self, *};
use kernel_ir::Scalar::*;
use kernel_ir::{BinaryOp, CastOp, Comparison, Op, Type, UnaryOp, Value};
use regalloc2::VReg;

use super::instructions::{Arg, Width};
use super::select::{Selector, by_lane, width};

/// The name of a float instruction for `ty`, from its four forms.
macro_rules! float {
    ($name:ident, $ty:expr) => {
        pastey::paste! {
            match ($ty.scalar, $ty.is_vector()) {
                (F32, false) => [<$name ss>],
                (_, false) => [<$name sd>],
                (F32, true) => [<$name ps>],
                (_, true) => [<$name pd>],
            }
        }
    };
}
pub(super) use float;

/// The one of an integer instruction's forms that is for the lanes of `ty`, if it has one.
fn integer(ty: Type, names: [Mnemonic; 4]) -> Option<Mnemonic> {
    Some(by_lane(ty, names)).filter(|&name| name != INVALID)
}

/// Legalisation leaves only those that the target has.
pub(super) fn binary(op: BinaryOp, ty: Type) -> Option<Mnemonic> {
    let names = match op {
        BinaryOp::FAdd => [float!(Vadd, ty); 4],
        BinaryOp::FSub => [float!(Vsub, ty); 4],
        BinaryOp::FMul => [float!(Vmul, ty); 4],
        BinaryOp::FDiv => [float!(Vdiv, ty); 4],
        BinaryOp::And => [Vpand; 4],
        BinaryOp::Or => [Vpor; 4],
        BinaryOp::Xor => [Vpxor; 4],
        BinaryOp::Add => [Vpaddb, Vpaddw, Vpaddd, Vpaddq],
        BinaryOp::Sub => [Vpsubb, Vpsubw, Vpsubd, Vpsubq],
        BinaryOp::Mul => [INVALID, Vpmullw, Vpmulld, Vpmullq],
        BinaryOp::SMulHigh => [INVALID, Vpmulhw, INVALID, INVALID],
        BinaryOp::UMulHigh => [INVALID, Vpmulhuw, INVALID, INVALID],
        BinaryOp::SMulHalves => [INVALID, INVALID, INVALID, Vpmuldq],
        BinaryOp::UMulHalves => [INVALID, INVALID, INVALID, Vpmuludq],
        BinaryOp::SMin => [Vpminsb, Vpminsw, Vpminsd, Vpminsq],
        BinaryOp::SMax => [Vpmaxsb, Vpmaxsw, Vpmaxsd, Vpmaxsq],
        BinaryOp::UMin => [Vpminub, Vpminuw, Vpminud, Vpminuq],
        BinaryOp::UMax => [Vpmaxub, Vpmaxuw, Vpmaxud, Vpmaxuq],
        BinaryOp::SAddSat => [Vpaddsb, Vpaddsw, INVALID, INVALID],
        BinaryOp::UAddSat => [Vpaddusb, Vpaddusw, INVALID, INVALID],
        BinaryOp::SSubSat => [Vpsubsb, Vpsubsw, INVALID, INVALID],
        BinaryOp::USubSat => [Vpsubusb, Vpsubusw, INVALID, INVALID],
        BinaryOp::Shl => [INVALID, Vpsllvw, Vpsllvd, Vpsllvq],
        BinaryOp::LShr => [INVALID, Vpsrlvw, Vpsrlvd, Vpsrlvq],
        BinaryOp::AShr => [INVALID, Vpsravw, Vpsravd, Vpsravq],
        BinaryOp::Rotl => [INVALID, INVALID, Vprolvd, Vprolvq],
        _ => return None,
    };
    integer(ty, names)
}

/// A shift by a constant or, but for a rotation, by the low lane of a register.
fn uniform_shift(op: BinaryOp, ty: Type) -> Option<Mnemonic> {
    let names = match op {
        BinaryOp::Shl => [INVALID, Vpsllw, Vpslld, Vpsllq],
        BinaryOp::LShr => [INVALID, Vpsrlw, Vpsrld, Vpsrlq],
        BinaryOp::AShr => [INVALID, Vpsraw, Vpsrad, Vpsraq],
        BinaryOp::Rotl => [INVALID, INVALID, Vprold, Vprolq],
        _ => return None,
    };
    integer(ty, names)
}

fn conversion(op: CastOp, from: Type, to: Type) -> Option<Mnemonic> {
    let [signed, unsigned] = match (from.scalar, to.scalar) {
        (I8, I16) => [Vpmovsxbw, Vpmovzxbw],
        (I8, I32) => [Vpmovsxbd, Vpmovzxbd],
        (I8, I64) => [Vpmovsxbq, Vpmovzxbq],
        (I16, I32) => [Vpmovsxwd, Vpmovzxwd],
        (I16, I64) => [Vpmovsxwq, Vpmovzxwq],
        (I32, I64) => [Vpmovsxdq, Vpmovzxdq],
        (I32, F32) => [Vcvtdq2ps, Vcvtudq2ps],
        (I32, F64) => [Vcvtdq2pd, Vcvtudq2pd],
        (I64, F32) => [Vcvtqq2ps, Vcvtuqq2ps],
        (I64, F64) => [Vcvtqq2pd, Vcvtuqq2pd],
        (F32, I32) => [Vcvttps2dq; 2],
        (F32, I64) => [Vcvttps2qq; 2],
        (F64, I32) => [Vcvttpd2dq; 2],
        (F64, I64) => [Vcvttpd2qq; 2],
        (F32, F64) => [Vcvtps2pd; 2],
        (F64, F32) => [Vcvtpd2ps; 2],
        (F16, F32) => [Vcvtph2ps; 2],
        (F32, F16) => [Vcvtps2ph; 2],
        _ => return None,
    };
    Some(if matches!(op, CastOp::ZExt | CastOp::UToF) { unsigned } else { signed })
}

/// Takes one lane to an integer register or to memory.
pub(super) fn extraction(lane: Type) -> Mnemonic {
    by_lane(lane, [Vpextrb, Vpextrw, Vpextrd, Vpextrq])
}

/// Moves a scalar between the two kinds of register.
fn move_of(ty: Type) -> Mnemonic {
    by_lane(ty, [Vmovd, Vmovd, Vmovd, Vmovq])
}

impl Selector<'_> {
    pub(super) fn two_operands(&mut self, name: Mnemonic, ty: Type, [x, y]: [Value; 2], commutes: bool) -> VReg {
        let (x, y) = if commutes && self.prefers_memory(x) && !self.prefers_memory(y) { (y, x) } else { (x, y) };
        // The lanes of these are 32 bits, whatever the type.
        let is_untyped = matches!(name, Vpand | Vpandn | Vpor | Vpxor) && ty.scalar.bytes() != 4;
        let args = [self.used(x), if is_untyped { self.operand(y) } else { self.lanewise_operand(y) }];
        self.compute(name, ty, &args)
    }

    pub(super) fn vector_inst(&mut self, value: Value) -> Option<VReg> {
        let (source, ty) = (self.source, self.source.ty(value));
        Some(match (source.op(value), source.args(value)) {
            (Op::Binary(op), &[x, y]) if op.is_bitwise() => self.bitwise(value, op, ty, [x, y])?,
            (Op::Binary(op), &[x, y]) => self.vector_binary(op, ty, x, y)?,
            (Op::Unary(op), &[x]) => self.vector_unary(op, ty, x)?,
            (Op::Fma, &[x, y, z]) => self.fma(ty, [x, y], z),
            (Op::Compare(comparison @ (Comparison::FLt | Comparison::FLe)), &[x, y]) if ty.is_bool() => {
                self.truth(comparison, x, y)
            }
            (Op::Compare(comparison), &[x, y]) if ty.is_bool() => self.equality(comparison, x, y)?,
            (Op::Compare(comparison), &[x, y]) => self.compare_lanes(comparison, [x, y], None)?,
            (Op::Select, &[condition, x, y]) => self.blend(ty, condition, x, y)?,
            (Op::Cast(op), &[x]) if ty.is_vector() => {
                let (from, name) = (source.ty(x), conversion(op, source.ty(x), ty)?);
                let args = match ty.scalar {
                    F16 => vec![self.used(x), Arg::Imm8(0)],
                    // An operand in memory would not say how many lanes there are.
                    lane if lane.bytes() < from.scalar.bytes() => vec![self.used(x)],
                    _ => vec![self.partial_operand(x, from.with_lanes(from.lanes.min(ty.lanes)).bytes(), width(from))],
                };
                self.compute(name, ty, &args)
            }
            (Op::Cast(op), &[x]) => self.scalar_conversion(op, ty, x),
            (Op::Splat, &[x]) => {
                let scalar = if source.ty(x).is_float() { self.operand(x) } else { self.lane_operand(x) };
                self.compute(by_lane(ty, [Vpbroadcastb, Vpbroadcastw, Vpbroadcastd, Vpbroadcastq]), ty, &[scalar])
            }
            (Op::Extract(lane), &[x]) if ty.is_float() => {
                let args = [self.used(x), Arg::Imm8(if ty == Type::F32 { lane as u8 } else { 0b1110 })];
                self.compute(Vpshufd, ty, &args)
            }
            (Op::Extract(0), &[x]) => {
                let vector = self.used(x);
                self.compute(move_of(ty), ty, &[vector])
            }
            (Op::Extract(lane), &[x]) => {
                let args = [self.used(x), Arg::Imm8(lane as u8)];
                self.compute(extraction(ty), ty, &args)
            }
            (Op::Insert(lane), &[vector, scalar]) => self.insert(ty, vector, lane as u8, scalar),
            (Op::LookUp, &[table, indexes]) => {
                let whole = source.ty(table);
                let indexes = Arg::Use(self.register(indexes), width(whole));
                let (name, args) = match ty.scalar {
                    I8 if !self.has_avx512() => (Vpshufb, [self.used(table), indexes]),
                    _ => (by_lane(ty, [Vpermb, Vpermw, Vpermd, Vpermq]), [indexes, self.operand(table)]),
                };
                self.compute(name, whole, &args)
            }
            (Op::MaskBits, &[mask]) => self.mask_bits(mask),
            (Op::Pack { signed }, &[x, y]) => self.pack(ty, signed, [x, y]),
            _ => return None,
        })
    }

    fn pack(&mut self, ty: Type, signed: bool, operands: [Value; 2]) -> VReg {
        let names = if signed { [Vpacksswb, Vpackssdw] } else { [Vpackuswb, Vpackusdw] };
        let packed = self.two_operands(names[usize::from(ty.scalar == I16)], ty, operands, false);
        // Each 16 bytes were packed by themselves.
        let operand = Arg::Use(packed, width(ty));
        match ty.bytes() {
            16 => packed,
            32 => self.compute(Vpermq, ty, &[operand, Arg::Imm8(0b1101_1000)]),
            _ => {
                let order = self.constant([0u64, 2, 4, 6, 1, 3, 5, 7].map(u64::to_le_bytes).as_flattened());
                let order = self.compute(Vmovups, ty, &[order]);
                self.compute(Vpermq, ty, &[Arg::Use(order, Width::Zmm), operand])
            }
        }
    }

    fn vector_binary(&mut self, op: BinaryOp, ty: Type, x: Value, y: Value) -> Option<VReg> {
        if let Some(name) = uniform_shift(op, ty) {
            if let Some(count) = self.source.constant(y) {
                let args = [self.used(x), Arg::Imm8(count as u8)];
                return Some(self.compute(name, ty, &args));
            }
            if ty.scalar == I16 && !self.has_avx512() {
                let counts = Arg::Use(self.register(y), Width::Xmm);
                let count = self.compute(Vpmovzxwq, Type::F64, &[counts]);
                let args = [self.used(x), Arg::Use(count, Width::Xmm)];
                return Some(self.compute(name, ty, &args));
            }
        }
        Some(self.two_operands(binary(op, ty)?, ty, [x, y], op.is_commutative()))
    }

    fn vector_unary(&mut self, op: UnaryOp, ty: Type, x: Value) -> Option<VReg> {
        let rounding =
            [UnaryOp::Rint, UnaryOp::Floor, UnaryOp::Ceil, UnaryOp::FTrunc].iter().position(|&mode| mode == op);
        let name = match op {
            UnaryOp::FNeg | UnaryOp::FAbs => {
                let sign = ty.scalar.sign_bit();
                let (bits, name) = if op == UnaryOp::FNeg { (sign, Vxorps) } else { (!sign, Vandps) };
                let args = [self.used(x), self.constant(&bits.to_le_bytes()[..ty.scalar.bytes() as usize])];
                return Some(self.compute(name, ty, &args));
            }
            UnaryOp::Abs => by_lane(ty, [Vpabsb, Vpabsw, Vpabsd, Vpabsq]),
            UnaryOp::Clz => integer(ty, [INVALID, INVALID, Vplzcntd, Vplzcntq])?,
            UnaryOp::Popcount if !self.has_avx512() => return Some(self.count_bits(ty, x)),
            UnaryOp::Popcount => by_lane(ty, [Vpopcntb, Vpopcntw, Vpopcntd, Vpopcntq]),
            UnaryOp::Sqrt => float!(Vsqrt, ty),
            _ => rounding.map(|_| float!(Vround, ty))?,
        };
        let mut args = if ty.is_vector() { vec![self.operand(x)] } else { vec![self.used(x); 2] };
        args.extend(rounding.map(|mode| Arg::Imm8(8 | mode as u8)));
        Some(self.compute(name, ty, &args))
    }

    /// Looks up each half of each byte in a table, and adds up the bytes of each lane.
    fn count_bits(&mut self, ty: Type, x: Value) -> VReg {
        let (whole, table) =
            (self.used(x), self.constant(&std::array::from_fn::<_, 16, _>(|at| at.count_ones() as u8)));
        let [low_bits, bytes_of_one, words_of_one, zeros] =
            [[15; 2], [1; 2], [1, 0], [0; 2]].map(|it| self.constant(&it));
        let mut step = |name, args: &[Arg]| Arg::Use(self.compute(name, ty, args), width(ty));
        let table = step(Vmovups, &[table]);
        let counts = [whole, step(Vpsrlw, &[whole, Arg::Imm8(4)])].map(|half| {
            let half = step(Vpand, &[half, low_bits]);
            step(Vpshufb, &[table, half])
        });
        let (name, args) = match ty.scalar {
            I8 => (Vpaddb, counts),
            I16 => (Vpmaddubsw, [step(Vpaddb, &counts), bytes_of_one]),
            I32 => {
                let bytes = step(Vpaddb, &counts);
                (Vpmaddwd, [step(Vpmaddubsw, &[bytes, bytes_of_one]), words_of_one])
            }
            _ => (Vpsadbw, [step(Vpaddb, &counts), zeros]),
        };
        self.compute(name, ty, &args)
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
        let is_spare = |value| self.is_last_use(value) && !self.prefers_memory(value);
        let (x, y) = if is_spare(y) || (self.prefers_memory(x) && !is_spare(x)) { (y, x) } else { (x, y) };
        let (name, overwritten, kept, anywhere) = match () {
            () if is_spare(addend) || !is_spare(x) => (form!(231), addend, x, y),
            () if self.prefers_memory(y) && !self.prefers_memory(addend) => (form!(132), x, addend, y),
            () => (form!(213), x, y, addend),
        };
        let (overwritten, args) = (self.register(overwritten), [self.used(kept), self.lanewise_operand(anywhere)]);
        self.update(name, ty, overwritten, &args)
    }

    /// An integer where a broadcast takes it.
    fn lane_operand(&mut self, x: Value) -> Arg {
        let ty = self.source.ty(x);
        if let Some(address) = self.foldable_load(x, ty.bytes()) {
            return self.address(address);
        }
        let operand = self.used(x);
        if self.has_avx512() {
            return operand;
        }
        Arg::Use(self.compute(move_of(ty), Type::F64, &[operand]), Width::Xmm)
    }

    fn insert(&mut self, ty: Type, vector: Value, lane: u8, scalar: Value) -> VReg {
        let lane_ty = ty.lane();
        if lane == 0 && self.source.op(vector) == Op::Undef {
            let operand = if lane_ty.bytes() >= 4 { self.operand(scalar) } else { self.used(scalar) };
            return self.compute(move_of(lane_ty), ty, &[operand]);
        }
        let (vector, mut operand) = (self.used(vector), self.partial_operand(scalar, lane_ty.bytes(), width(lane_ty)));
        let (name, selector) = match ty.scalar {
            I8 => (Vpinsrb, lane),
            I16 => (Vpinsrw, lane),
            I32 => (Vpinsrd, lane),
            F32 => (Vinsertps, lane << 4),
            F64 if let Arg::Either(register, _) = operand => {
                operand = Arg::Use(register, Width::Xmm);
                return match lane {
                    0 => self.compute(Vmovsd, ty, &[vector, operand]),
                    _ => self.compute(Vunpcklpd, ty, &[vector, operand]),
                };
            }
            _ => (Vpinsrq, lane),
        };
        self.compute(name, ty, &[vector, operand, Arg::Imm8(selector)])
    }

    fn scalar_conversion(&mut self, op: CastOp, to: Type, x: Value) -> VReg {
        let (from, operand) = (self.source.ty(x), self.used(x));
        let by_float = |single, double| if from == Type::F32 || to == Type::F32 { single } else { double };
        match op {
            CastOp::Bitcast if to.is_float() => self.compute(move_of(from), to, &[operand]),
            CastOp::Bitcast => self.compute(move_of(to), to, &[operand]),
            CastOp::FResize if to == Type::F64 => self.compute(Vcvtss2sd, to, &[operand; 2]),
            CastOp::FResize => self.compute(Vcvtsd2ss, to, &[operand; 2]),
            CastOp::FToS => self.compute(by_float(Vcvttss2si, Vcvttsd2si), to, &[operand]),
            _ => {
                let rest = Arg::Use(self.zero(), Width::Xmm);
                self.compute(by_float(Vcvtsi2ss, Vcvtsi2sd), to, &[rest, operand])
            }
        }
    }
}
