//! Arithmetic, comparisons and logic.

use kernel_ir::{self as ir, BinaryOp, Comparison, Scalar, UnaryOp, Value};
use rspirv::spirv::Op::{self, *};

use super::Lowerer;
use super::Sign::{self, Signed, Unsigned};
use crate::error::{Result, ensure};
use crate::instruction::Instruction;
use crate::link::types::Type;

impl<'a> Lowerer<'a, '_> {
    pub(super) fn arithmetic(&mut self, at: Instruction<'a>, ty: &Type) -> Result<Value> {
        match at.op {
            FNegate | FAdd | FSub | FMul | FDiv | FRem | FMod | VectorTimesScalar | Dot => self.float_arithmetic(at),
            SNegate | Not | BitCount | BitReverse => self.integer_unary(at, ty),
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => self.wide_arithmetic(at, ty),
            BitFieldInsert | BitFieldSExtract | BitFieldUExtract => self.bit_field(at, ty),
            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => self.integer_dot(at, ty),
            LogicalEqual | LogicalNotEqual | LogicalOr | LogicalAnd | LogicalNot | Any | All => self.logic(at),
            IsInf | IsFinite | IsNormal | SignBitSet => {
                let name = if at.op == SignBitSet { "signbit".into() } else { format!("{:?}", at.op).to_lowercase() };
                let [x] = self.floats(at)?;
                let truth = self.library(&name, &[self.number_argument(x, Signed)?], None)?;
                Ok(self.b.compare_imm(Comparison::Ne, truth, 0))
            }
            IsNan => self.floats(at).map(|[x]| self.b.compare(Comparison::FNe, x, x)),
            op if (IEqual as u32..=SLessThanEqual as u32).contains(&(op as u32)) => self.compare_integers(at),
            LessOrGreater | Ordered | Unordered => self.compare_floats(at),
            op if (FOrdEqual as u32..=FUnordGreaterThanEqual as u32).contains(&(op as u32)) => self.compare_floats(at),
            _ => self.integer_binary(at),
        }
    }

    /// The first operands, which are floats of one type.
    fn floats<const N: usize>(&mut self, at: Instruction<'a>) -> Result<[Value; N]> {
        let first = self.operand(at.word(0)?)?;
        let (ty, mut values) = (self.b.ty(first), [first; N]);
        ensure!(ty.is_float(), "the operands are {ty}, and not floats");
        for (index, value) in values.iter_mut().enumerate().skip(1) {
            *value = self.operand_of(at.word(index)?, ty)?;
        }
        Ok(values)
    }

    /// The first two operands, which are integers of one type.
    fn integers(&mut self, at: Instruction<'a>, sign: Sign) -> Result<[Value; 2]> {
        let (x, y) = (self.integer(at.word(0)?, sign)?, self.integer(at.word(1)?, sign)?);
        ensure!(self.b.ty(x) == self.b.ty(y), "the operands are {} and {}", self.b.ty(x), self.b.ty(y));
        Ok([x, y])
    }

    fn float_arithmetic(&mut self, at: Instruction<'a>) -> Result<Value> {
        if let FNegate | VectorTimesScalar = at.op {
            let [x] = self.floats(at)?;
            if at.op == FNegate {
                return Ok(self.b.unary(UnaryOp::FNeg, x));
            }
            let ty = self.b.ty(x);
            let factor = self.operand_of(at.word(1)?, ty.lane())?;
            let factor = self.b.splat(factor, ty.lanes);
            return Ok(self.b.binary(BinaryOp::FMul, x, factor));
        }
        let [x, y] = self.floats(at)?;
        let (ty, arguments) = (self.b.ty(x), [self.number_argument(x, Signed)?, self.number_argument(y, Signed)?]);
        Ok(match at.op {
            FAdd => self.b.binary(BinaryOp::FAdd, x, y),
            FSub => self.b.binary(BinaryOp::FSub, x, y),
            FMul => self.b.binary(BinaryOp::FMul, x, y),
            FDiv => self.b.binary(BinaryOp::FDiv, x, y),
            Dot if ty.lanes <= 4 => self.library("dot", &arguments, Some(ty.lane()))?,
            // OpenCL C has no longer product.
            Dot => {
                let products = self.b.binary(BinaryOp::FMul, x, y);
                self.across_lanes(BinaryOp::FAdd, products)
            }
            FRem => self.library("fmod", &arguments, Some(ty))?,
            _ => {
                let (remainder, zero) = (self.library("fmod", &arguments, Some(ty))?, self.b.float(ty, 0.0));
                let signed =
                    self.library("copysign", &[self.number_argument(remainder, Signed)?, arguments[1]], None)?;
                let (is_right, is_zero) =
                    (self.b.compare(Comparison::FEq, signed, remainder), self.b.compare(Comparison::FEq, y, zero));
                let (is_right, moved) = (self.b.or(is_right, is_zero), self.b.binary(BinaryOp::FAdd, remainder, y));
                self.b.select(is_right, signed, moved)
            }
        })
    }

    /// Combines the lanes from the first to the last.
    pub(super) fn across_lanes(&mut self, op: BinaryOp, vector: Value) -> Value {
        let first = self.b.extract(vector, 0);
        (1..self.b.ty(vector).lanes).fold(first, |before, lane| {
            let next = self.b.extract(vector, lane);
            self.b.binary(op, before, next)
        })
    }

    fn integer_unary(&mut self, at: Instruction<'a>, ty: &Type) -> Result<Value> {
        let x = self.integer(at.word(0)?, Unsigned)?;
        ensure!(ty.held().is_int(), "the result is not an integer");
        Ok(match at.op {
            SNegate => self.b.neg(x),
            Not => self.b.not(x),
            BitCount => {
                let count = self.b.unary(UnaryOp::Popcount, x);
                self.b.resize_int(count, ty.held().scalar, false)
            }
            _ => {
                let reversed = self.library("bit_reverse", &[self.number_argument(x, Unsigned)?], None)?;
                self.b.binary_imm(BinaryOp::LShr, reversed, ty.spare_bits().into())
            }
        })
    }

    fn integer_binary(&mut self, at: Instruction<'a>) -> Result<Value> {
        let (op, sign) = match at.op {
            IAdd => (BinaryOp::Add, Unsigned),
            ISub => (BinaryOp::Sub, Unsigned),
            IMul => (BinaryOp::Mul, Unsigned),
            UDiv => (BinaryOp::UDiv, Unsigned),
            SDiv => (BinaryOp::SDiv, Signed),
            UMod => (BinaryOp::URem, Unsigned),
            SRem | SMod => (BinaryOp::SRem, Signed),
            BitwiseOr => (BinaryOp::Or, Unsigned),
            BitwiseXor => (BinaryOp::Xor, Unsigned),
            BitwiseAnd => (BinaryOp::And, Unsigned),
            ShiftLeftLogical => (BinaryOp::Shl, Unsigned),
            ShiftRightLogical => (BinaryOp::LShr, Unsigned),
            ShiftRightArithmetic => (BinaryOp::AShr, Signed),
            _ => return Err(at.unsupported()),
        };
        if op.is_shift() {
            let (x, count) = (self.integer(at.word(0)?, sign)?, self.integer(at.word(1)?, Unsigned)?);
            let ty = self.b.ty(x);
            ensure!(self.b.ty(count).lanes == ty.lanes, "the count has other lanes than the base");
            let count = self.b.resize_int(count, ty.scalar, false);
            return Ok(self.b.binary(op, x, count));
        }
        let [x, y] = self.integers(at, sign)?;
        let result = self.b.binary(op, x, y);
        if at.op != SMod {
            return Ok(result);
        }
        let (signs, moved) = (self.b.xor(result, y), self.b.add(result, y));
        let (differs, is_some) =
            (self.b.compare_imm(Comparison::SLt, signs, 0), self.b.compare_imm(Comparison::Ne, result, 0));
        let is_wrong = self.b.and(differs, is_some);
        Ok(self.b.select(is_wrong, moved, result))
    }

    /// Those that give a low and a high part.
    fn wide_arithmetic(&mut self, at: Instruction<'a>, ty: &Type) -> Result<Value> {
        let [x, y] = self.integers(at, Unsigned)?;
        ensure!(self.type_of(at.word(0)?)?.spare_bits() == 0, "the operands have an odd width");
        let (low, high) = match at.op {
            IAddCarry => {
                let sum = self.b.add(x, y);
                (sum, self.b.compare(Comparison::ULt, sum, x))
            }
            ISubBorrow => (self.b.sub(x, y), self.b.compare(Comparison::ULt, x, y)),
            UMulExtended => (self.b.mul(x, y), self.b.binary(BinaryOp::UMulHigh, x, y)),
            _ => (self.b.mul(x, y), self.b.binary(BinaryOp::SMulHigh, x, y)),
        };
        let scalar = self.b.ty(x).scalar;
        let high = self.b.resize_int(high, scalar, false);
        self.pair([low, high], ty)
    }

    fn bit_field(&mut self, at: Instruction<'a>, ty: &Type) -> Result<Value> {
        let (name, values) = match at.op {
            BitFieldInsert => ("bitfield_insert", 2),
            BitFieldSExtract => ("bitfield_extract_signed", 1),
            _ => ("bitfield_extract_unsigned", 1),
        };
        let mut arguments = Vec::new();
        for index in 0..values + 2 {
            let id = at.word(index)?;
            let value = if index < values { self.operand(id)? } else { self.index(id, Scalar::I32, Unsigned)? };
            arguments.push(self.number_argument(value, Unsigned)?);
        }
        self.library(name, &arguments, Some(ty.held()))
    }

    fn integer_dot(&mut self, at: Instruction<'a>, ty: &Type) -> Result<Value> {
        let signs = match at.op {
            SDot | SDotAccSat => [Signed, Signed],
            UDot | UDotAccSat => [Unsigned, Unsigned],
            _ => [Signed, Unsigned],
        };
        let mut arguments = Vec::new();
        for (value, sign) in self.integers(at, Unsigned)?.into_iter().zip(signs) {
            let is_packed = self.b.ty(value) == ir::Type::I32;
            let bytes = if is_packed { self.b.bitcast(ir::Type::I8.with_lanes(4), value) } else { value };
            arguments.push(self.number_argument(bytes, sign)?);
        }
        ensure!(ty.held().is_int() && !ty.held().is_vector(), "the result is not one integer");
        let product = self.library("dot", &arguments, Some(ir::Type::I32))?;
        if let SDot | UDot | SUDot = at.op {
            return Ok(self.b.resize_int(product, ty.held().scalar, true));
        }
        // The sum saturates in a type that holds any product.
        let wide = if ty.held().scalar == Scalar::I64 { Scalar::I64 } else { Scalar::I32 };
        let (product, sum) = (self.b.resize_int(product, wide, true), self.index(at.word(2)?, wide, signs[0])?);
        let sum = self.b.binary(if signs[0] == Signed { BinaryOp::SAddSat } else { BinaryOp::UAddSat }, product, sum);
        let name = format!("convert_{}_sat", signs[0].number(ty.held())?);
        self.library(&name, &[self.number_argument(sum, signs[0])?], None)
    }

    fn logic(&mut self, at: Instruction<'a>) -> Result<Value> {
        let x = self.operand(at.word(0)?)?;
        let ty = self.b.ty(x);
        ensure!(ty.is_bool(), "the operands are {ty}, and not booleans");
        let op = match at.op {
            LogicalNot => return Ok(self.b.not(x)),
            Any | All => {
                let bytes = self.stored(x);
                let byte = self.across_lanes(if at.op == Any { BinaryOp::Or } else { BinaryOp::And }, bytes);
                return Ok(self.b.compare_imm(Comparison::Ne, byte, 0));
            }
            LogicalOr => BinaryOp::Or,
            LogicalAnd => BinaryOp::And,
            _ => BinaryOp::Xor,
        };
        let y = self.operand_of(at.word(1)?, ty)?;
        let result = self.b.binary(op, x, y);
        Ok(if at.op == LogicalEqual { self.b.not(result) } else { result })
    }

    fn compare_integers(&mut self, at: Instruction<'a>) -> Result<Value> {
        let (comparison, is_swapped) = match at.op {
            IEqual => (Comparison::Eq, false),
            INotEqual => (Comparison::Ne, false),
            ULessThan | UGreaterThan => (Comparison::ULt, at.op == UGreaterThan),
            SLessThan | SGreaterThan => (Comparison::SLt, at.op == SGreaterThan),
            ULessThanEqual | UGreaterThanEqual => (Comparison::ULe, at.op == UGreaterThanEqual),
            _ => (Comparison::SLe, at.op == SGreaterThanEqual),
        };
        let [x, y] = self.integers(at, if comparison.is_signed() { Signed } else { Unsigned })?;
        Ok(if is_swapped { self.b.compare(comparison, y, x) } else { self.b.compare(comparison, x, y) })
    }

    fn compare_floats(&mut self, at: Instruction<'a>) -> Result<Value> {
        use Comparison::{FEq, FLe, FLt, FNe};
        let [x, y] = self.floats(at)?;
        let opposite = ordered_opposite(at.op);
        let b = &mut self.b;
        let truth = match opposite.unwrap_or(at.op) {
            FOrdEqual => b.compare(FEq, x, y),
            FUnordNotEqual => b.compare(FNe, x, y),
            FOrdLessThan => b.compare(FLt, x, y),
            FOrdGreaterThan => b.compare(FLt, y, x),
            FOrdLessThanEqual => b.compare(FLe, x, y),
            FOrdGreaterThanEqual => b.compare(FLe, y, x),
            Ordered => {
                let (first, second) = (b.compare(FEq, x, x), b.compare(FEq, y, y));
                b.and(first, second)
            }
            _ => {
                let (is_less, is_greater) = (b.compare(FLt, x, y), b.compare(FLt, y, x));
                b.or(is_less, is_greater)
            }
        };
        Ok(if opposite.is_some() { b.not(truth) } else { truth })
    }
}

/// For a comparison that the IR lacks, the one that is true exactly when it is false.
fn ordered_opposite(op: Op) -> Option<Op> {
    Some(match op {
        Unordered => Ordered,
        FUnordEqual => FOrdNotEqual,
        FUnordLessThan => FOrdGreaterThanEqual,
        FUnordGreaterThan => FOrdLessThanEqual,
        FUnordLessThanEqual => FOrdGreaterThan,
        FUnordGreaterThanEqual => FOrdLessThan,
        _ => return None,
    })
}
