//! Unary, binary, conditional and assignment operators.

use builtins::{Number, Scalar};
use kernel_ir::Space;

use super::convert::{encloses, greater_scalar, promoted};
use super::{Checker, Purpose};
use crate::diagnostic::{Checked, Reported};
use crate::fold;
use crate::operator::{BinaryOp, LogicalOp, UnaryOp};
use crate::token::Pos;
use crate::tree::{ExprId, ExprKind, Fusion};
use crate::types::{Kind, Type};

/// The type that comparing two of `number` gives.
fn truth_type(number: Number) -> Type {
    let scalar = match number.scalar.bits() {
        _ if number.lanes == 1 => Scalar::Int,
        8 => Scalar::Char,
        16 => Scalar::Short,
        32 => Scalar::Int,
        _ => Scalar::Long,
    };
    Type::number(number.with_scalar(scalar))
}

fn promoted_number(number: Number) -> Number {
    if number.lanes == 1 { number.with_scalar(promoted(number.scalar)) } else { number }
}

impl Checker<'_> {
    /// `op` is `None` for unary plus.
    pub fn unary(&mut self, op: Option<UnaryOp>, operand: ExprId, pos: Pos) -> Checked<ExprId> {
        let operand = self.value(operand)?;
        let number = self.types().number(self.ty(operand));
        let Some(number) = number.filter(|number| op != Some(UnaryOp::Complement) || !number.scalar.is_float()) else {
            return self
                .fail(pos, format!("invalid argument type {} to unary expression", self.show(self.ty(operand))));
        };
        let number = promoted_number(number);
        let operand = self.convert(operand, Type::number(number))?;
        match (op, self.tree.constant(operand)) {
            (None, _) => Ok(operand),
            (Some(op), Some(bits)) => {
                Ok(self.constant(fold::unary(op, number.scalar, bits), Type::number(number), pos))
            }
            (Some(op), None) => self.add(ExprKind::Unary(op, operand), Type::number(number), pos),
        }
    }

    pub fn not(&mut self, operand: ExprId, pos: Pos) -> Checked<ExprId> {
        let operand = self.value(operand)?;
        if self.types().vector(self.ty(operand)).is_none() {
            self.condition(operand)?;
        }
        self.compare_with_zero(BinaryOp::Eq, operand, pos)
    }

    fn compare_with_zero(&mut self, op: BinaryOp, operand: ExprId, pos: Pos) -> Checked<ExprId> {
        let zero = self.constant(0, Type::INT, pos);
        self.binary(op, operand, zero, pos)
    }

    fn invalid_operands(&mut self, left: ExprId, right: ExprId, pos: Pos) -> Reported {
        let (left, right) = (self.show(self.ty(left)), self.show(self.ty(right)));
        self.error(pos, format!("invalid operands to binary expression ({left} and {right})"))
    }

    /// The type to which two numbers are brought.
    fn common_number(&mut self, left: ExprId, right: ExprId, pos: Pos) -> Checked<Number> {
        let (Some(a), Some(b)) = (self.types().number(self.ty(left)), self.types().number(self.ty(right))) else {
            return Err(self.invalid_operands(left, right, pos));
        };
        let (vector, scalar, scalar_operand) = match (a.lanes, b.lanes) {
            (1, 1) => return Ok(a.with_scalar(greater_scalar(promoted(a.scalar), promoted(b.scalar)))),
            (_, 1) => (a, b.scalar, right),
            (1, _) => (b, a.scalar, left),
            _ if a == b => return Ok(a),
            _ => {
                return self.fail(
                    pos,
                    format!("implicit conversions between vector types ('{a}' and '{b}') are not permitted"),
                );
            }
        };
        // Constants are let off, because `v * 0.5` is right on devices without `double`.
        let loses_digits = scalar.bits() > vector.scalar.bits() && self.tree.constant(scalar_operand).is_none();
        match (scalar.is_float(), vector.scalar.is_float()) {
            (false, true) => Ok(vector),
            (is_float, vector_is_float) if is_float == vector_is_float && !loses_digits => Ok(vector),
            _ => self.fail(
                pos,
                format!("scalar operand type '{}' has greater rank than the elements of '{vector}'", scalar.name()),
            ),
        }
    }

    pub fn binary(&mut self, mut op: BinaryOp, left: ExprId, right: ExprId, pos: Pos) -> Checked<ExprId> {
        let (left, right) = (self.value(left)?, self.value(right)?);
        let (Some(a), Some(b)) = (self.types().number(self.ty(left)), self.types().number(self.ty(right))) else {
            return self.pointer_binary(op, left, right, pos);
        };
        let mismatched_count = op.is_shift() && b.lanes > 1 && b.lanes != a.lanes;
        if op.needs_integers() && (a.scalar.is_float() || b.scalar.is_float()) || mismatched_count {
            return Err(self.invalid_operands(left, right, pos));
        }
        let number = if op.is_shift() { promoted_number(a) } else { self.common_number(left, right, pos)? };
        let ty = Type::number(number);
        let result = if op.is_comparison() { truth_type(number) } else { ty };
        let divisor = self.tree.constant(right).and_then(|bits| fold::convert(b.scalar, number.scalar, bits));
        let (left, mut right) = (self.convert(left, ty)?, self.convert(right, ty)?);
        if let (Some(x), Some(y)) = (self.tree.constant(left), self.tree.constant(right))
            && let Some(bits) = fold::binary(op, number.scalar, x, y)
        {
            return Ok(self.constant(bits, result, pos));
        }
        match (op, divisor) {
            (BinaryOp::Div | BinaryOp::Rem, Some(0)) if !number.scalar.is_float() && self.input.is_written_out(pos) => {
                self.warning("division-by-zero", pos, "division by zero is undefined");
            }
            (BinaryOp::Div, Some(bits))
                if self.options.unsafe_math && matches!(number.scalar, Scalar::Float | Scalar::Double) =>
            {
                let reciprocal = fold::float(number.scalar, 1.0 / f64::from_bits(bits));
                if (f64::from_bits(reciprocal) as f32).is_normal() {
                    let reciprocal = self.constant(reciprocal, Type::number(number.element()), pos);
                    (op, right) = (BinaryOp::Mul, self.convert(reciprocal, ty)?);
                }
            }
            _ => {}
        }
        let is_product = |operand| matches!(self.kind(operand), ExprKind::Binary(BinaryOp::Mul, ..));
        let fusion = match op {
            _ if !self.contracts || !number.scalar.is_float() => Fusion::None,
            BinaryOp::Add | BinaryOp::Sub if is_product(left) => Fusion::Left,
            BinaryOp::Add | BinaryOp::Sub if is_product(right) => Fusion::Right,
            _ => Fusion::None,
        };
        self.add(ExprKind::Binary(op, left, right, fusion), result, pos)
    }

    fn pointer_binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, pos: Pos) -> Checked<ExprId> {
        let (types, a, b) = (self.types(), self.ty(left), self.ty(right));
        match (op, types.pointee(a), types.pointee(b)) {
            (BinaryOp::Add | BinaryOp::Sub, Some(_), None) if types.is_integer(b) => self.offset(op, left, right, pos),
            (BinaryOp::Add, None, Some(_)) if types.is_integer(a) => self.offset(op, right, left, pos),
            (BinaryOp::Sub, Some(x), Some(y)) if types.compatible(x, y) => {
                self.common_pointer(left, right, pos)?;
                self.stride(x, pos)?;
                self.add(ExprKind::Binary(op, left, right, Fusion::None), Type::LONG, pos)
            }
            (_, x, y) if op.is_comparison() && x.or(y).is_some() => {
                let ty = self.common_pointer(left, right, pos)?;
                let (left, right) = (self.convert(left, ty)?, self.convert(right, ty)?);
                let operands = self.tree.constant(left).zip(self.tree.constant(right));
                match operands.and_then(|(x, y)| fold::binary(op, Scalar::ULong, x, y)) {
                    Some(bits) => Ok(self.constant(bits, Type::INT, pos)),
                    None => self.add(ExprKind::Binary(op, left, right, Fusion::None), Type::INT, pos),
                }
            }
            _ => Err(self.invalid_operands(left, right, pos)),
        }
    }

    /// The size of what a pointer steps over. As in GNU C, `void` has size 1.
    fn stride(&mut self, pointee: Type, pos: Pos) -> Checked<u64> {
        match self.types().size(pointee) {
            Some(size) => Ok(size),
            None if self.types().is_void(pointee) => Ok(1),
            None => self.fail(pos, format!("arithmetic on a pointer to an incomplete type {}", self.show(pointee))),
        }
    }

    pub(super) fn offset(&mut self, op: BinaryOp, pointer: ExprId, index: ExprId, pos: Pos) -> Checked<ExprId> {
        let ty = self.ty(pointer);
        let stride = self.stride(self.types().pointee(ty).expect("the operand is a pointer"), pos)?;
        let index = self.convert(index, Type::LONG)?;
        let operands = self.tree.constant(pointer).zip(self.tree.constant(index));
        match operands.and_then(|(address, index)| fold::binary(op, Scalar::ULong, address, index.wrapping_mul(stride)))
        {
            Some(address) => Ok(self.constant(address, ty, pos)),
            None => self.add(ExprKind::Binary(op, pointer, index, Fusion::None), ty, pos),
        }
    }

    /// The type in which two operands, at least one of them a pointer, are compared or chosen between.
    fn common_pointer(&mut self, left: ExprId, right: ExprId, pos: Pos) -> Checked<Type> {
        let (types, a, b) = (self.types(), self.ty(left), self.ty(right));
        let shown = || format!("({} and {})", self.show(a), self.show(b));
        match (types.pointee(a), types.pointee(b)) {
            (Some(_), _) if self.is_null(right) => Ok(a),
            (_, Some(_)) if self.is_null(left) => Ok(b),
            (Some(x), Some(y)) => {
                if !encloses(x.space, y.space) && !encloses(y.space, x.space) {
                    return self.fail(pos, format!("the operands point to different address spaces {}", shown()));
                }
                let space = if encloses(x.space, y.space) { x.space } else { y.space };
                let matching = types.compatible(x, y);
                if !matching && !types.is_void(x) && !types.is_void(y) {
                    self.warning(
                        "compare-distinct-pointer-types",
                        pos,
                        format!("the operands are distinct pointer types {}", shown()),
                    );
                }
                let id = if matching { x.id } else { Type::VOID.id };
                Ok(self.tree.types.pointer_to(Type { id, qualifiers: x.qualifiers | y.qualifiers, space }))
            }
            (x, _) if types.is_integer(a) || types.is_integer(b) => {
                self.warning(
                    "pointer-integer-compare",
                    pos,
                    format!("the operands are a pointer and an integer {}", shown()),
                );
                Ok(if x.is_some() { a } else { b })
            }
            _ => Err(self.invalid_operands(left, right, pos)),
        }
    }

    pub fn logical(&mut self, op: LogicalOp, left: ExprId, right: ExprId, pos: Pos) -> Checked<ExprId> {
        let (left, right) = (self.value(left)?, self.value(right)?);
        if self.types().vector(self.ty(left)).or(self.types().vector(self.ty(right))).is_some() {
            let ty = Type::number(self.common_number(left, right, pos)?);
            let (left, right) = (self.convert(left, ty)?, self.convert(right, ty)?);
            let left = self.compare_with_zero(BinaryOp::Ne, left, pos)?;
            let right = self.compare_with_zero(BinaryOp::Ne, right, pos)?;
            return self.binary(if op == LogicalOp::And { BinaryOp::And } else { BinaryOp::Or }, left, right, pos);
        }
        let (left, right) = (self.condition(left)?, self.condition(right)?);
        match (self.truth(left), self.truth(right)) {
            (Some(truth), _) if truth == op.deciding_value() => Ok(self.constant(truth.into(), Type::INT, pos)),
            (Some(_), Some(truth)) => Ok(self.constant(truth.into(), Type::INT, pos)),
            _ => self.add(ExprKind::Logical(op, left, right), Type::INT, pos),
        }
    }

    pub fn conditional(&mut self, condition: ExprId, then: ExprId, otherwise: ExprId, pos: Pos) -> Checked<ExprId> {
        let (condition, then, otherwise) = (self.value(condition)?, self.value(then)?, self.value(otherwise)?);
        if let Some(mask) = self.types().vector(self.ty(condition)) {
            let ty = Type::number(self.selected_vector(mask, then, otherwise, pos)?);
            let (then, otherwise) = (self.convert(then, ty)?, self.convert(otherwise, ty)?);
            return self.add(ExprKind::Select(condition, then, otherwise), ty, pos);
        }
        self.condition(condition)?;
        let (types, a, b) = (self.types(), self.ty(then), self.ty(otherwise));
        let ty = if types.number(a).is_some() && types.number(b).is_some() {
            Type::number(self.common_number(then, otherwise, pos)?)
        } else if types.is_void(a) || types.is_void(b) {
            Type::VOID
        } else if types.same(a, b) {
            a
        } else if types.pointee(a).or(types.pointee(b)).is_some() {
            self.common_pointer(then, otherwise, pos)?
        } else {
            return self.fail(pos, format!("incompatible operand types ({} and {})", self.show(a), self.show(b)));
        };
        let (then, otherwise) = (self.convert(then, ty)?, self.convert(otherwise, ty)?);
        match self.truth(condition) {
            Some(truth) => Ok(self.computed_at(if truth { then } else { otherwise }, pos)),
            None => self.add(ExprKind::Conditional(condition, then, otherwise), ty, pos),
        }
    }

    /// The type of `mask ? then : otherwise`.
    fn selected_vector(&mut self, mask: Number, then: ExprId, otherwise: ExprId, pos: Pos) -> Checked<Number> {
        let result = match [then, otherwise].map(|operand| self.types().scalar(self.ty(operand))) {
            // Two scalars are not promoted here.
            [Some(a), Some(b)] if a != Scalar::Bool && b != Scalar::Bool => mask.with_scalar(greater_scalar(a, b)),
            _ => self.common_number(then, otherwise, pos)?,
        };
        if mask.scalar.is_float() || mask.lanes != result.lanes || mask.scalar.bits() != result.scalar.bits() {
            return self
                .fail(pos, format!("a condition of type '{mask}' cannot choose between values of type '{result}'"));
        }
        Ok(result)
    }

    pub fn comma(&mut self, left: ExprId, right: ExprId, pos: Pos) -> Checked<ExprId> {
        let (left, right) = (self.value(left)?, self.value(right)?);
        self.add(ExprKind::Comma(left, right), self.ty(right), pos)
    }

    fn check_assignable(&mut self, target: ExprId, pos: Pos) -> Checked<()> {
        let ty = self.ty(target);
        let mut whole = target;
        while let ExprKind::Member(inner, _) | ExprKind::Swizzle(inner, _) = self.kind(whole) {
            whole = inner;
        }
        if !self.tree.is_place(target) || matches!(self.kind(whole), ExprKind::Temporary(_)) {
            return self.fail(pos, "expression is not assignable");
        }
        if ty.space == Some(Space::Constant) {
            return self.fail(pos, "cannot write to constant memory");
        }
        if ty.is_const() {
            self.error(pos, format!("cannot assign to a value of const-qualified type {}", self.show(ty)));
            if let ExprKind::Local(local) = self.kind(whole) {
                self.note(self.tree.locals[local].pos, "variable declared here");
            }
            return Err(Reported);
        }
        if let (ExprKind::Swizzle(_, lanes), Some(vector)) = (self.kind(target), self.types().vector(ty))
            && lanes.first(vector.lanes).fold(0u16, |seen, lane| seen | 1 << lane).count_ones() < vector.lanes.into()
        {
            return self.fail(pos, "vector is not assignable: it names a component twice");
        }
        match self.types().kind(ty) {
            Kind::Atomic(_) => self.fail(pos, format!("{} can only be changed by the atomic functions", self.show(ty))),
            Kind::Array(..) | Kind::Void | Kind::Image(..) => {
                self.fail(pos, format!("type {} is not assignable", self.show(ty)))
            }
            _ => Ok(()),
        }
    }

    pub fn assign(&mut self, target: ExprId, value: ExprId, pos: Pos) -> Checked<ExprId> {
        self.check_assignable(target, pos)?;
        let ty = self.ty(target).unqualified();
        let value = self.coerce(value, ty, Purpose::Assign)?;
        self.add(ExprKind::Assign(target, value), ty, pos)
    }

    /// `target op= operand`, whose result is the old value if `gives_old`.
    pub fn update(
        &mut self,
        op: BinaryOp,
        target: ExprId,
        operand: ExprId,
        gives_old: bool,
        pos: Pos,
    ) -> Checked<ExprId> {
        self.check_assignable(target, pos)?;
        let ty = self.ty(target).unqualified();
        let current = self.add(ExprKind::Current, ty, pos)?;
        let value = self.binary(op, current, operand, pos)?;
        let value = self.coerce(value, ty, Purpose::Assign)?;
        self.add(ExprKind::Update { target, value, gives_old }, ty, pos)
    }
}
