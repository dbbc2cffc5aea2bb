//! Conversions and operators on values.

use builtins::{Number, Scalar};
use kernel_ir::{self as ir, CastOp, Comparison, Value};
use smallvec::SmallVec;

use super::Lowerer;
use crate::operator::{BinaryOp, UnaryOp};
use crate::tree::{Expr, ExprId, ExprKind, Fusion};
use crate::types::Type;

impl Lowerer<'_> {
    fn number(&self, ty: Type) -> Number {
        self.types().representation(ty).expect("the checker allows arithmetic only on numbers and pointers")
    }

    /// Evaluates a binary operator or a conversion, looping down its left operands, of which there may be very many.
    pub(super) fn chain(&mut self, expr: ExprId) -> Value {
        let mut links = SmallVec::<[ExprId; 8]>::new();
        let mut first = expr;
        let mut value = loop {
            match self.expr(first).kind {
                ExprKind::Binary(op, product, addend, Fusion::Left) => {
                    break self.fused_left(op, product, addend, first);
                }
                // The target of a compound assignment is read after the operand has had its effects.
                ExprKind::Binary(_, left, right, fusion) if self.is_current(left) => {
                    let right = self.right_operand(right, fusion);
                    let left = self.value(left);
                    break self.operate(first, left, right);
                }
                ExprKind::Binary(_, left, ..) | ExprKind::Convert(left) => {
                    links.push(std::mem::replace(&mut first, left))
                }
                _ => break self.value(first),
            }
        };
        for &link in links.iter().rev() {
            value = match self.expr(link) {
                Expr { kind: ExprKind::Binary(_, _, right, fusion), .. } => {
                    let right = self.right_operand(right, fusion);
                    self.operate(link, value, right)
                }
                Expr { kind: ExprKind::Convert(operand), ty, .. } => self.convert(value, self.expr(operand).ty, ty),
                _ => unreachable!("only operators and conversions are links"),
            };
        }
        value
    }

    fn is_current(&self, expr: ExprId) -> bool {
        let inner = if let ExprKind::Convert(inner) = self.expr(expr).kind { inner } else { expr };
        matches!(self.expr(inner).kind, ExprKind::Current)
    }

    fn factors(&mut self, product: ExprId) -> (Value, Value) {
        let ExprKind::Binary(BinaryOp::Mul, a, b, _) = self.expr(product).kind else {
            unreachable!("only products are fused")
        };
        (self.value(a), self.value(b))
    }

    /// The operand, or the two factors of one that is fused.
    fn right_operand(&mut self, right: ExprId, fusion: Fusion) -> (Value, Option<Value>) {
        if fusion == Fusion::Right {
            let (a, b) = self.factors(right);
            return (a, Some(b));
        }
        (self.value(right), None)
    }

    fn fused_left(&mut self, op: BinaryOp, product: ExprId, addend: ExprId, sum: ExprId) -> Value {
        let ((a, b), addend) = (self.factors(product), self.value(addend));
        self.locate(self.expr(sum).pos);
        let addend = if op == BinaryOp::Sub { self.b.unary(ir::UnaryOp::FNeg, addend) } else { addend };
        self.b.fma(a, b, addend)
    }

    fn operate(&mut self, expr: ExprId, left: Value, (right, second_factor): (Value, Option<Value>)) -> Value {
        let Expr { kind: ExprKind::Binary(op, left_expr, ..), ty, pos, .. } = self.expr(expr) else {
            unreachable!("this is an operator")
        };
        let operand_type = self.expr(left_expr).ty;
        self.locate(pos);
        if let Some(factor) = second_factor {
            let right = if op == BinaryOp::Sub { self.b.unary(ir::UnaryOp::FNeg, right) } else { right };
            return self.b.fma(right, factor, left);
        }
        if op.is_comparison() {
            let (truth, ty) = (self.compare(op, operand_type, left, right), self.ir_type(ty));
            return self.b.resize_int(truth, ty.scalar, ty.is_vector());
        }
        if let Some(pointee) = self.types().pointee(operand_type) {
            return self.pointer_arithmetic(op, left, right, self.types().size(pointee).unwrap_or(1) as i64);
        }
        let scalar = self.number(ty).scalar;
        let by_kind = |float, signed, unsigned| {
            if scalar.is_float() {
                float
            } else if scalar.is_signed_integer() {
                signed
            } else {
                unsigned
            }
        };
        use ir::BinaryOp::*;
        let op = match op {
            BinaryOp::Add => by_kind(FAdd, Add, Add),
            BinaryOp::Sub => by_kind(FSub, Sub, Sub),
            BinaryOp::Mul => by_kind(FMul, Mul, Mul),
            BinaryOp::Div => by_kind(FDiv, SDiv, UDiv),
            BinaryOp::Rem => by_kind(SRem, SRem, URem),
            BinaryOp::Shr => by_kind(AShr, AShr, LShr),
            BinaryOp::Shl => Shl,
            BinaryOp::And => And,
            BinaryOp::Or => Or,
            _ => Xor,
        };
        self.b.binary(op, left, right)
    }

    fn pointer_arithmetic(&mut self, op: BinaryOp, pointer: Value, operand: Value, stride: i64) -> Value {
        if self.b.ty(operand) != ir::Type::PTR {
            let bytes =
                self.b.binary_imm(ir::BinaryOp::Mul, operand, if op == BinaryOp::Sub { -stride } else { stride });
            return self.b.ptr_add(pointer, bytes);
        }
        let [end, start] = [pointer, operand].map(|pointer| self.b.bitcast(ir::Type::I64, pointer));
        let bytes = self.b.sub(end, start);
        if stride.count_ones() == 1 {
            self.b.binary_imm(ir::BinaryOp::AShr, bytes, stride.ilog2().into())
        } else {
            self.b.binary_imm(ir::BinaryOp::SDiv, bytes, stride)
        }
    }

    /// Gives a `Bool` for each lane.
    pub(super) fn compare(&mut self, op: BinaryOp, ty: Type, left: Value, right: Value) -> Value {
        use Comparison::*;
        let scalar = self.number(ty).scalar;
        let [equal, unequal, less, at_most] = match scalar {
            _ if scalar.is_float() => [FEq, FNe, FLt, FLe],
            _ if scalar.is_signed_integer() => [Eq, Ne, SLt, SLe],
            _ => [Eq, Ne, ULt, ULe],
        };
        match op {
            BinaryOp::Eq => self.b.compare(equal, left, right),
            BinaryOp::Ne => self.b.compare(unequal, left, right),
            BinaryOp::Lt => self.b.compare(less, left, right),
            BinaryOp::Le => self.b.compare(at_most, left, right),
            BinaryOp::Gt => self.b.compare(less, right, left),
            _ => self.b.compare(at_most, right, left),
        }
    }

    pub(super) fn is_nonzero(&mut self, value: Value) -> Value {
        let ty = self.b.ty(value);
        let zero = self.b.bits(ty, 0);
        self.b.compare(if ty.is_float() { Comparison::FNe } else { Comparison::Ne }, value, zero)
    }

    pub(super) fn unary(&mut self, op: UnaryOp, operand: Value) -> Value {
        match op {
            UnaryOp::Negate if self.b.ty(operand).is_float() => self.b.unary(ir::UnaryOp::FNeg, operand),
            UnaryOp::Negate => self.b.neg(operand),
            UnaryOp::Complement => self.b.not(operand),
        }
    }

    fn convert(&mut self, value: Value, from: Type, to: Type) -> Value {
        let (source, target, ty) = (self.number(from), self.number(to), self.ir_type(to));
        if source.lanes < target.lanes {
            return self.b.splat(value, ty.lanes);
        }
        if target.scalar == Scalar::Bool {
            let truth = self.is_nonzero(value);
            return self.b.resize_int(truth, ty.scalar, false);
        }
        if self.b.ty(value) == ty {
            return value;
        }
        let value = if self.b.ty(value) == ir::Type::PTR { self.b.bitcast(ir::Type::I64, value) } else { value };
        let signed = source.scalar.is_signed_integer();
        match (source.scalar.is_float(), target.scalar.is_float()) {
            (true, true) => self.b.cast(CastOp::FResize, ty, value),
            (true, false) => self.b.float_to_int(value, ty.scalar, target.scalar.is_signed_integer()),
            (false, true) => self.b.cast(if signed { CastOp::SToF } else { CastOp::UToF }, ty, value),
            (false, false) => {
                let resized = self.b.resize_int(value, ty.as_int().scalar, signed);
                self.b.bitcast(ty, resized)
            }
        }
    }
}
