//! Instructions on integers, conditions and atomics.

use iced_x86::{Code, Mnemonic};
use kernel_ir::{AtomicOp, BinaryOp, CastOp, Comparison, Op, Scalar, Type, UnaryOp, Value};
use regalloc2::{Operand, VReg};

use super::instructions::{Address, Arg, Base, Kind, RAX, RDX, Width};
use super::select::{Selector, width};

/// A pair of codes, for 32 and 64 bits.
macro_rules! codes {
    (integer $name:ident) => { pastey::paste!([Code::[<$name _r32_rm32>], Code::[<$name _r64_rm64>]]) };
    (integer_imm $name:ident) => { pastey::paste!([Code::[<$name _rm32_imm32>], Code::[<$name _rm64_imm32>]]) };
    ($name:ident, $narrow:ident, $wide:ident) => {
        pastey::paste!([Code::[<VEX_ $name _ $narrow>], Code::[<VEX_ $name _ $wide>]])
    };
}

/// The one of a pair of codes that suits `ty`.
fn sized(codes: [Code; 2], ty: Type) -> Code {
    codes[usize::from(width(ty) == Width::Qword)]
}

macro_rules! conditions {
    ($($name:ident $suffix:ident / $opposite:ident $opposite_suffix:ident,)*) => { pastey::paste! {
        /// A test of the flags.
        #[derive(Clone, Copy)]
        pub(super) enum Condition { $($name, $opposite,)* }

        impl Condition {
            pub fn opposite(self) -> Self {
                match self { $(Self::$name => Self::$opposite, Self::$opposite => Self::$name,)* }
            }

            /// The jump, the `set`, and the conditional move.
            fn codes(self) -> [Code; 3] {
                match self { $(
                    Self::$name => [Code::[<J $suffix _rel32_64>], Code::[<Set $suffix _rm8>], Code::[<Cmov $suffix _r64_rm64>]],
                    Self::$opposite => [Code::[<J $opposite_suffix _rel32_64>], Code::[<Set $opposite_suffix _rm8>], Code::[<Cmov $opposite_suffix _r64_rm64>]],
                )* }
            }
        }
    }};
}

conditions! {
    Equal e / NotEqual ne,
    Less l / GreaterOrEqual ge,
    Greater g / LessOrEqual le,
    Below b / AboveOrEqual ae,
    Above a / BelowOrEqual be,
}

impl Condition {
    pub fn jump(self) -> Code {
        self.codes()[0]
    }

    /// The test after comparing the left operand with the right, or the right with the left.
    fn of(comparison: Comparison, swapped: bool) -> Self {
        let choices = match comparison {
            Comparison::Eq | Comparison::FEq => [Self::Equal; 2],
            Comparison::Ne | Comparison::FNe => [Self::NotEqual; 2],
            Comparison::SLt => [Self::Less, Self::Greater],
            Comparison::SLe => [Self::LessOrEqual, Self::GreaterOrEqual],
            Comparison::ULt | Comparison::FLt => [Self::Below, Self::Above],
            Comparison::ULe | Comparison::FLe => [Self::BelowOrEqual, Self::AboveOrEqual],
        };
        choices[usize::from(swapped)]
    }
}

impl Selector<'_> {
    /// An integer with every bit of its register's width meaningful.
    pub(super) fn extended(&mut self, value: Value, signed: bool) -> VReg {
        let ty = self.source.ty(value);
        let (codes, from) = match ty.bytes() {
            1 => ([Code::Movzx_r32_rm8, Code::Movsx_r32_rm8], Width::Byte),
            2 => ([Code::Movzx_r32_rm16, Code::Movsx_r32_rm16], Width::Word),
            _ => return self.register(value),
        };
        let narrow = self.partial_operand(value, ty.bytes(), from);
        self.compute(codes[usize::from(signed)], Type::I32, &[narrow])
    }

    fn immediate(&self, value: Value, signed: bool) -> Option<Arg> {
        let (ty, constant) = (self.source.ty(value), self.source.signed_constant(value)?);
        let constant = if signed || ty.bytes() >= 4 { constant } else { constant & ty.scalar.ones() as i64 };
        i32::try_from(constant).ok().map(|_| Arg::Imm(constant, width(ty)))
    }

    fn compare(&mut self, comparison: Comparison, x: Value, y: Value) -> Condition {
        let (ty, signed) = (self.source.ty(x), comparison.is_signed());
        if comparison.is_float() {
            // With the operands swapped, an unordered result fails the test.
            let args = [self.used(y), self.operand(x)];
            self.emit(if ty == Type::F32 { Mnemonic::Vucomiss } else { Mnemonic::Vucomisd }, &args);
            return Condition::of(comparison, true);
        }
        let swapped = self.source.is_constant(x);
        let (x, y) = if swapped { (y, x) } else { (x, y) };
        let left = Arg::Use(self.extended(x, signed), width(ty));
        match self.immediate(y, signed) {
            Some(right) => self.emit(sized(codes!(integer_imm Cmp), ty), &[left, right]),
            None => {
                let right = Arg::Use(self.extended(y, signed), width(ty));
                self.emit(sized(codes!(integer Cmp), ty), &[left, right]);
            }
        }
        Condition::of(comparison, swapped)
    }

    /// Sets the flags so that the test that it gives says whether `condition` is true.
    pub(super) fn flags(&mut self, condition: Value) -> Condition {
        match (self.source.op(condition), self.source.args(condition)) {
            (Op::Compare(Comparison::FEq | Comparison::FNe), _) => {}
            (Op::Compare(comparison), &[x, y]) if self.is_local(condition) => return self.compare(comparison, x, y),
            (Op::Binary(BinaryOp::Xor), &[inverse, one]) if self.source.constant(one) == Some(1) => {
                return self.flags(inverse).opposite();
            }
            _ => {}
        }
        let byte = Arg::Use(self.register(condition), Width::Byte);
        self.emit(Code::Test_rm8_r8, &[byte, byte]);
        Condition::NotEqual
    }

    pub(super) fn truth(&mut self, comparison: Comparison, x: Value, y: Value) -> VReg {
        let (condition, result) = (self.compare(comparison, x, y), self.fresh(Type::BOOL));
        self.emit(condition.codes()[1], &[Arg::Def(result, Width::Byte)]);
        result
    }

    fn choose(&mut self, condition: Condition, if_true: VReg, if_false: VReg) -> VReg {
        self.update(condition.codes()[2], Type::I64, if_false, &[Arg::Use(if_true, Width::Qword)])
    }

    pub(super) fn scalar_inst(&mut self, value: Value) -> Option<VReg> {
        let (source, ty) = (self.source, self.source.ty(value));
        Some(match (source.op(value), source.args(value)) {
            (Op::PtrAdd, &[x, y]) => self.arithmetic(BinaryOp::Add, ty, x, y)?,
            (Op::Binary(op), &[x, y]) => self.arithmetic(op, ty, x, y)?,
            (Op::Unary(op), &[x]) => self.count_or_abs(op, ty, x)?,
            (Op::Compare(comparison), &[x, y]) => self.truth(comparison, x, y),
            (Op::Select, &[condition, x, y]) => {
                let (x, y, condition) = (self.register(x), self.register(y), self.flags(condition));
                self.choose(condition, x, y)
            }
            (Op::Cast(cast @ (CastOp::ZExt | CastOp::SExt)), &[x]) => {
                let (from, signed) = (source.ty(x), cast == CastOp::SExt);
                let (code, narrow) = match (from.bytes(), signed && !from.is_bool()) {
                    (1, true) => (Code::Movsx_r64_rm8, Width::Byte),
                    (2, true) => (Code::Movsx_r64_rm16, Width::Word),
                    (_, true) => (Code::Movsxd_r64_rm32, Width::Dword),
                    (1, _) => (Code::Movzx_r64_rm8, Width::Byte),
                    (2, _) => (Code::Movzx_r64_rm16, Width::Word),
                    _ => (Code::Mov_r32_rm32, Width::Dword),
                };
                let operand = self.partial_operand(x, from.bytes(), narrow);
                let wide =
                    self.compute(code, if code == Code::Mov_r32_rm32 { Type::I32 } else { Type::I64 }, &[operand]);
                if signed && from.is_bool() { self.update(Code::Neg_rm64, Type::I64, wide, &[]) } else { wide }
            }
            _ => return None,
        })
    }

    fn count_or_abs(&mut self, op: UnaryOp, ty: Type, x: Value) -> Option<VReg> {
        let (mut x, missing_bits) = (self.extended(x, op == UnaryOp::Abs), 32u32.saturating_sub(ty.scalar.bits()));
        let codes = match op {
            UnaryOp::Abs => {
                let negated = self.update(sized([Code::Neg_rm32, Code::Neg_rm64], ty), ty, x, &[]);
                return Some(self.choose(Condition::Less, x, negated));
            }
            UnaryOp::Clz => codes!(integer Lzcnt),
            UnaryOp::Ctz => codes!(integer Tzcnt),
            UnaryOp::Popcount => codes!(integer Popcnt),
            _ => return None,
        };
        if op == UnaryOp::Ctz && missing_bits > 0 {
            x = self.update(Code::Or_rm32_imm32, ty, x, &[Arg::Imm(1 << ty.scalar.bits(), Width::Dword)]);
        }
        let count = self.compute(sized(codes, ty), ty, &[Arg::Use(x, width(ty))]);
        let is_over = op == UnaryOp::Clz && missing_bits > 0;
        Some(if is_over {
            self.update(Code::Sub_rm32_imm32, ty, count, &[Arg::Imm(missing_bits.into(), Width::Dword)])
        } else {
            count
        })
    }

    fn arithmetic(&mut self, op: BinaryOp, ty: Type, x: Value, y: Value) -> Option<VReg> {
        use BinaryOp::*;
        let immediate = self.immediate(y, !ty.is_bool());
        let (with_register, with_immediate) = match op {
            Add => {
                let (index, offset) = if let Some(Arg::Imm(offset, _)) = immediate {
                    (None, offset as i32)
                } else {
                    (Some((self.register(y), 1)), 0)
                };
                let sum = Arg::Memory(Address { base: Base::Register(self.register(x)), index, offset });
                return Some(self.compute(sized([Code::Lea_r32_m, Code::Lea_r64_m], ty), ty, &[sum]));
            }
            Mul if immediate.is_some() => {
                let args = [self.operand(x), immediate?];
                return Some(self.compute(
                    sized([Code::Imul_r32_rm32_imm32, Code::Imul_r64_rm64_imm32], ty),
                    ty,
                    &args,
                ));
            }
            And if self.source.constant(y) == Some(0xff) => {
                let byte = self.partial_operand(x, 1, Width::Byte);
                return Some(self.compute(Code::Movzx_r32_rm8, Type::I32, &[byte]));
            }
            Mul => (codes!(integer Imul), None),
            Sub => (codes!(integer Sub), Some(codes!(integer_imm Sub))),
            And => (codes!(integer And), Some(codes!(integer_imm And))),
            Or => (codes!(integer Or), Some(codes!(integer_imm Or))),
            Xor => (codes!(integer Xor), Some(codes!(integer_imm Xor))),
            Shl | LShr | AShr | Rotl => return Some(self.shift(op, ty, x, y)),
            SMin | SMax | UMin | UMax => {
                let (left, right) = (self.register(x), self.register(y));
                let is_less =
                    self.compare(if matches!(op, SMin | SMax) { Comparison::SLt } else { Comparison::ULt }, x, y);
                return Some(if matches!(op, SMin | UMin) {
                    self.choose(is_less, left, right)
                } else {
                    self.choose(is_less, right, left)
                });
            }
            SDiv | UDiv | SRem | URem | SMulHigh | UMulHigh => return Some(self.double_width(op, ty, x, y)),
            _ => return None,
        };
        let (codes, right) = with_immediate.zip(immediate).unwrap_or_else(|| (with_register, self.operand(y)));
        let left = self.register(x);
        Some(self.update(sized(codes, ty), ty, left, &[right]))
    }

    fn shift(&mut self, op: BinaryOp, ty: Type, x: Value, count: Value) -> VReg {
        let (bits, size) = (ty.scalar.bits(), width(ty));
        let x = if op == BinaryOp::Shl { self.register(x) } else { self.extended(x, op == BinaryOp::AShr) };
        let (by_constant, by_register) = match op {
            BinaryOp::Shl => ([Code::Shl_rm32_imm8, Code::Shl_rm64_imm8], codes!(Shlx, r32_rm32_r32, r64_rm64_r64)),
            BinaryOp::LShr => ([Code::Shr_rm32_imm8, Code::Shr_rm64_imm8], codes!(Shrx, r32_rm32_r32, r64_rm64_r64)),
            BinaryOp::AShr => ([Code::Sar_rm32_imm8, Code::Sar_rm64_imm8], codes!(Sarx, r32_rm32_r32, r64_rm64_r64)),
            _ => return self.rotate(ty, x, count),
        };
        if let Some(count) = self.source.constant(count) {
            return self.update(sized(by_constant, ty), ty, x, &[Arg::Imm8((count % u64::from(bits)) as u8)]);
        }
        let mut count = self.register(count);
        if bits < 32 {
            count = self.update(Code::And_rm32_imm32, ty, count, &[Arg::Imm((bits - 1).into(), size)]);
        }
        self.compute(sized(by_register, ty), ty, &[Arg::Use(x, size), Arg::Use(count, size)])
    }

    fn rotate(&mut self, ty: Type, x: VReg, count: Value) -> VReg {
        if let Some(count) = self.source.constant(count).filter(|_| ty.bytes() >= 4) {
            let back = (count.wrapping_neg() % u64::from(ty.scalar.bits())) as u8;
            return self.compute(
                sized(codes!(Rorx, r32_rm32_imm8, r64_rm64_imm8), ty),
                ty,
                &[Arg::Use(x, width(ty)), Arg::Imm8(back)],
            );
        }
        let (code, size) = match ty.scalar {
            Scalar::I8 => (Code::Rol_rm8_CL, Width::Byte),
            Scalar::I16 => (Code::Rol_rm16_CL, Width::Word),
            _ => (sized([Code::Rol_rm32_CL, Code::Rol_rm64_CL], ty), width(ty)),
        };
        let (count, result) = (self.register(count), self.fresh(ty));
        self.emit(code, &[Arg::Update(x, result, size), Arg::Count(count)]);
        result
    }

    /// The instructions that work on `rdx:rax`.
    fn double_width(&mut self, op: BinaryOp, ty: Type, x: Value, y: Value) -> VReg {
        let signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem | BinaryOp::SMulHigh);
        let (x, y, low, high) = (self.extended(x, signed), self.extended(y, signed), self.fresh(ty), self.fresh(ty));
        let fixed_use = |register, at| Arg::Implicit(Operand::reg_fixed_use(register, at));
        let fixed_def = |register, at| Arg::Implicit(Operand::reg_fixed_def(register, at));
        let mut args = vec![Arg::Use(y, width(ty)), fixed_use(x, RAX), fixed_def(low, RAX), fixed_def(high, RDX)];
        if op.is_division() {
            let upper = if signed { self.fresh(ty) } else { self.integer(0) };
            if signed {
                self.emit(sized([Code::Cdq, Code::Cqo], ty), &[fixed_use(x, RAX), fixed_def(upper, RDX)]);
            }
            args.push(fixed_use(upper, RDX));
        }
        let codes = match (op.is_division(), signed) {
            (true, true) => [Code::Idiv_rm32, Code::Idiv_rm64],
            (true, false) => [Code::Div_rm32, Code::Div_rm64],
            (false, true) => [Code::Imul_rm32, Code::Imul_rm64],
            (false, false) => [Code::Mul_rm32, Code::Mul_rm64],
        };
        self.emit(sized(codes, ty), &args);
        if matches!(op, BinaryOp::SDiv | BinaryOp::UDiv) { low } else { high }
    }

    /// `None` for those that would need a loop.
    pub(super) fn atomic(&mut self, op: AtomicOp, value: Value) -> Option<Option<VReg>> {
        let (args, is_used) = (self.source.args(value), self.is_used(value));
        let (ty, address) = (self.source.ty(*args.get(1).unwrap_or(&value)), self.address(args[0]));
        if op == AtomicOp::Load {
            return Some(Some(self.compute(sized(codes!(integer Mov), ty), ty, &[address])));
        }
        let (mut operand, old) = (self.register(args[args.len() - 1]), self.fresh(ty));
        if op == AtomicOp::Sub {
            operand = self.update(Code::Neg_rm64, Type::I64, operand, &[]);
        }
        let (exchanged, read) = (Arg::Update(operand, old, width(ty)), Arg::Use(operand, width(ty)));
        let (codes, operands) = match op {
            AtomicOp::Store | AtomicOp::Exchange => ([Code::Xchg_rm32_r32, Code::Xchg_rm64_r64], vec![exchanged]),
            AtomicOp::Add | AtomicOp::Sub => ([Code::Xadd_rm32_r32, Code::Xadd_rm64_r64], vec![exchanged]),
            AtomicOp::CompareExchange => {
                let fixed = [Operand::reg_fixed_use(self.register(args[1]), RAX), Operand::reg_fixed_def(old, RAX)];
                (
                    [Code::Cmpxchg_rm32_r32, Code::Cmpxchg_rm64_r64],
                    vec![read, Arg::Implicit(fixed[0]), Arg::Implicit(fixed[1])],
                )
            }
            AtomicOp::And if !is_used => ([Code::And_rm32_r32, Code::And_rm64_r64], vec![read]),
            AtomicOp::Or if !is_used => ([Code::Or_rm32_r32, Code::Or_rm64_r64], vec![read]),
            AtomicOp::Xor if !is_used => ([Code::Xor_rm32_r32, Code::Xor_rm64_r64], vec![read]),
            _ => return None,
        };
        self.push(Kind::Locked(sized(codes, ty)), &[vec![address], operands].concat());
        Some(is_used.then_some(old))
    }
}
