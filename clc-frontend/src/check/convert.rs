//! Conversions: of places to values, implicit ones, and casts.

use builtins::{Number, Scalar};
use kernel_ir::Space;

use super::Checker;
use crate::diagnostic::Checked;
use crate::fold;
use crate::operator::UnaryOp;
use crate::token::{Pos, TokenKind};
use crate::tree::{ExprId, ExprKind};
use crate::types::{Kind, Qualifiers, Type};

/// Why a value is being converted, for messages.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Assign,
    Initialise,
    Pass,
    Return,
}

/// How well a value suits a type, best first. Overload resolution compares these.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    Exact,
    AddsQualifiers,
    Promotion,
    Conversion,
    ExactSplat,
    PromotedSplat,
    Splat,
    /// The rest are allowed with a warning.
    DiscardsQualifiers,
    ChangesSign,
    IncompatiblePointer,
    BetweenPointerAndInteger,
}

pub(super) fn promoted(scalar: Scalar) -> Scalar {
    if !scalar.is_float() && scalar.bits() < 32 { Scalar::Int } else { scalar }
}

/// The scalar of greater rank. With promoted operands, these are the usual arithmetic conversions.
pub(super) fn greater_scalar(a: Scalar, b: Scalar) -> Scalar {
    std::cmp::max_by_key(a, b, |scalar| (scalar.is_float(), scalar.bits(), !scalar.is_signed_integer()))
}

/// Whether every address in `inner` is also one in `outer`.
pub(super) fn encloses(outer: Option<Space>, inner: Option<Space>) -> bool {
    outer == inner || outer == Some(Space::Generic) && inner != Some(Space::Constant)
}

impl Checker<'_> {
    /// Reads a place, or turns an array into a pointer.
    pub fn value(&mut self, expr: ExprId) -> Checked<ExprId> {
        let (ty, pos) = (self.ty(expr), self.pos(expr));
        if let ExprKind::Callee(name) = self.kind(expr) {
            return self.fail(
                pos,
                format!("function '{}' must be called: OpenCL C has no function pointers", self.text(name)),
            );
        }
        if !self.tree.is_place(expr) {
            return Ok(expr);
        }
        match self.types().kind(ty) {
            Kind::Array(element, _) => self.address_as(expr, element.within(ty), pos),
            Kind::Record(_) if self.types().size(ty).is_none() => {
                self.fail(pos, format!("incomplete type {} has no value", self.show(ty)))
            }
            _ if let Some(bits) = self.known_value(expr) => Ok(self.constant(bits, ty.unqualified(), pos)),
            _ => {
                self.count_as_read(expr);
                self.add(ExprKind::Load(expr), ty.unqualified(), pos)
            }
        }
    }

    /// Notes that this mention of an array, if it is one, neither changes it nor keeps its address.
    pub fn count_as_read(&mut self, place: ExprId) {
        if let Some(id) = self.tree.root_local(place).filter(|&id| self.tree.locals[id].name.is_some()) {
            self.tree.locals[id].other_uses -= 1;
        }
    }

    /// Converts a value, which is known to be possible.
    pub(super) fn convert(&mut self, mut value: ExprId, to: Type) -> Checked<ExprId> {
        let (from, to, pos) = (self.ty(value), to.unqualified(), self.pos(value));
        if self.types().same(from, to) {
            return Ok(value);
        }
        if let Some(vector) = self.types().vector(to) {
            if self.types().vector(from).is_none() {
                value = self.convert(value, Type::number(vector.element()))?;
            }
        } else if let Some(bits) = self.tree.constant(value)
            && let (Some(from), Some(target)) = (self.types().representation(from), self.types().representation(to))
            && let Some(bits) = fold::convert(from.scalar, target.scalar, bits)
        {
            return Ok(self.constant(bits, to, pos));
        }
        self.add(ExprKind::Convert(value), to, pos)
    }

    pub(super) fn is_null(&self, value: ExprId) -> bool {
        let (types, ty) = (self.types(), self.ty(value));
        self.tree.constant(value) == Some(0)
            && (types.is_integer(ty) || types.pointee(ty).is_some_and(|to| types.is_void(to)))
    }

    /// `None` if the value does not convert implicitly.
    pub(super) fn fit(&self, value: ExprId, to: Type) -> Option<Fit> {
        let (types, from) = (self.types(), self.ty(value));
        if types.same(from, to) && !types.is_void(to) {
            return Some(Fit::Exact);
        }
        if let (Some(source), Some(target)) = (types.number(from), types.number(to)) {
            let promotes = target.scalar == promoted(source.scalar)
                || (source.scalar, target.scalar) == (Scalar::Float, Scalar::Double);
            return Some(match target.lanes {
                _ if source.lanes > 1 => return None,
                1 if promotes => Fit::Promotion,
                1 => Fit::Conversion,
                _ if source.scalar == target.scalar => Fit::ExactSplat,
                _ if promotes => Fit::PromotedSplat,
                _ => Fit::Splat,
            });
        }
        match (types.kind(from), types.kind(to)) {
            (_, Kind::Pointer(_) | Kind::Event) if self.is_null(value) => Some(Fit::Conversion),
            (Kind::Pointer(source), Kind::Pointer(target)) => self.pointer_fit(source, target),
            (Kind::Pointer(_), _) if types.same(to, Type::BOOL) => Some(Fit::Conversion),
            (Kind::Pointer(_), _) if types.is_integer(to) => Some(Fit::BetweenPointerAndInteger),
            (_, Kind::Pointer(_)) if types.is_integer(from) => Some(Fit::BetweenPointerAndInteger),
            (_, Kind::Sampler) if types.is_integer(from) && self.tree.constant(value).is_some() => {
                Some(Fit::Conversion)
            }
            _ => None,
        }
    }

    fn pointer_fit(&self, source: Type, target: Type) -> Option<Fit> {
        let types = self.types();
        let matching = types.compatible(source, target);
        let integer_shape = |ty| {
            types
                .number(ty)
                .filter(|number| !number.scalar.is_float())
                .map(|number| (number.scalar.bits(), number.lanes))
        };
        Some(if !encloses(target.space, source.space) {
            return None;
        } else if !matching && !types.is_void(source) && !types.is_void(target) {
            let only_sign = integer_shape(source).is_some() && integer_shape(source) == integer_shape(target);
            if only_sign { Fit::ChangesSign } else { Fit::IncompatiblePointer }
        } else if !(target.qualifiers | Qualifiers::RESTRICT).contains(source.qualifiers)
            && target.space != Some(Space::Constant)
        {
            Fit::DiscardsQualifiers
        } else if matching && source.space == target.space {
            Fit::AddsQualifiers
        } else {
            Fit::Conversion
        })
    }

    /// Converts as if by assignment.
    pub fn coerce(&mut self, expr: ExprId, to: Type, purpose: Purpose) -> Checked<ExprId> {
        let value = self.value(expr)?;
        let (from, pos) = (self.ty(value), self.pos(value));
        if let (Kind::Atomic(scalar), Purpose::Initialise) = (self.types().kind(to), purpose) {
            let value = self.coerce(value, Type::scalar(scalar), purpose)?;
            return self.convert(value, to);
        }
        let (name, problem) = match self.fit(value, to) {
            Some(Fit::Exact) => return Ok(value),
            Some(Fit::DiscardsQualifiers) => ("incompatible-pointer-types-discards-qualifiers", "discards qualifiers"),
            Some(Fit::ChangesSign) => ("pointer-sign", "converts between pointers to integers of different sign"),
            Some(Fit::IncompatiblePointer) => {
                ("incompatible-pointer-types", "converts between incompatible pointer types")
            }
            Some(Fit::BetweenPointerAndInteger) => ("int-conversion", "converts between a pointer and an integer"),
            Some(_) => {
                let converted = self.convert(value, to)?;
                self.warn_of_changed_value(value, converted);
                return Ok(converted);
            }
            None => {
                let reason = match (self.types().kind(from), self.types().kind(to)) {
                    (Kind::Pointer(_), Kind::Pointer(_)) => " changes the address space of the pointer".into(),
                    (Kind::Number(a), Kind::Number(b)) if a.lanes == b.lanes => {
                        format!(" needs a conversion: use convert_{b}")
                    }
                    _ => ": the types are incompatible".into(),
                };
                return self.fail(pos, format!("{}{reason}", self.describe(purpose, from, to)));
            }
        };
        self.warning(name, pos, format!("{} {problem}", self.describe(purpose, from, to)));
        self.convert(value, to)
    }

    fn describe(&self, purpose: Purpose, from: Type, to: Type) -> String {
        let (from, to) = (self.show(from), self.show(to.unqualified()));
        match purpose {
            Purpose::Assign => format!("assigning to {to} from {from}"),
            Purpose::Initialise => format!("initializing {to} with an expression of type {from}"),
            Purpose::Pass => format!("passing {from} to parameter of type {to}"),
            Purpose::Return => format!("returning {from} from a function with result type {to}"),
        }
    }

    fn warn_of_changed_value(&mut self, before: ExprId, after: ExprId) {
        let (Some(old), Some(new)) = (self.tree.constant(before), self.tree.constant(after)) else { return };
        let (Some(from), Some(to)) = (self.types().scalar(self.ty(before)), self.types().scalar(self.ty(after))) else {
            return;
        };
        // Like Clang, look only at numbers that are written out, and let an integer be read as signed or unsigned.
        let token = self.input.token(self.pos(before));
        if to.is_float() || to == Scalar::Bool || token.kind != TokenKind::Number {
            return;
        }
        let name = match from.is_float() {
            true if f64::from_bits(old).fract() != 0.0 => "literal-conversion",
            false if fold::integer(from, old) >> to.bits() > 0 => "constant-conversion",
            _ => return,
        };
        let (old, new) = (self.text(token.symbol), fold::integer(to, new));
        let text =
            format!("implicit conversion from '{}' to '{}' changes value from {old} to {new}", from.name(), to.name());
        self.warning(name, self.pos(before), text);
    }

    pub fn cast(&mut self, expr: ExprId, to: Type, pos: Pos) -> Checked<ExprId> {
        let value = self.value(expr)?;
        let (types, from) = (self.types(), self.ty(value));
        if types.is_void(to) {
            return self.add(ExprKind::Convert(value), Type::VOID, pos);
        }
        let reason = match (types.kind(from), types.kind(to)) {
            (Kind::Pointer(source), Kind::Pointer(target)) => {
                let overlap = encloses(source.space, target.space) || encloses(target.space, source.space);
                (!overlap && self.tree.constant(value) != Some(0))
                    .then(|| ": it changes the address space of the pointer".into())
            }
            (Kind::Number(a), Kind::Number(b)) if a != b && a.lanes == b.lanes && a.lanes > 1 => {
                Some(format!(": use convert_{b}"))
            }
            _ => self.fit(value, to).is_none().then(String::new),
        };
        if let Some(reason) = reason {
            return self
                .fail(pos, format!("cannot cast {} to {}{reason}", self.show(from), self.show(to.unqualified())));
        }
        let result = self.convert(value, to)?;
        if self.types().same(from, Type::BOOL) && self.types().vector(to).is_some() {
            // A `true` that is cast to a vector becomes -1, like the result of a vector comparison.
            let negative = self.unary(Some(UnaryOp::Negate), value, pos)?;
            return self.convert(negative, to);
        }
        Ok(self.computed_at(result, pos))
    }

    /// Marks a constant as the result of the operator at `pos`, rather than as a number that was written out.
    pub(super) fn computed_at(&mut self, value: ExprId, pos: Pos) -> ExprId {
        if self.tree.constant(value).is_some() {
            self.tree.exprs[value].pos = pos;
        }
        value
    }

    /// A value that is compared with zero.
    pub fn condition(&mut self, expr: ExprId) -> Checked<ExprId> {
        let value = self.value(expr)?;
        let ty = self.ty(value);
        if self.types().scalar(ty).is_some() || self.types().pointee(ty).is_some() {
            return Ok(value);
        }
        let hint = if self.types().vector(ty).is_some() { ": use any() or all()" } else { "" };
        self.fail(self.pos(value), format!("a condition must be a scalar, not {}{hint}", self.show(ty)))
    }

    /// Whether a condition is known to hold.
    pub fn truth(&self, value: ExprId) -> Option<bool> {
        Some(fold::is_true(self.types().representation(self.ty(value))?.scalar, self.tree.constant(value)?))
    }

    /// `(type)(parts)`, or the same in braces.
    pub fn vector_literal(&mut self, ty: Type, vector: Number, parts: &[ExprId], pos: Pos) -> Checked<ExprId> {
        let mut values = smallvec::SmallVec::<[ExprId; 16]>::new();
        let mut lanes = 0usize;
        for &part in parts {
            let value = self.value(part)?;
            let (part_type, part_pos) = (self.ty(value), self.pos(value));
            values.push(match self.types().vector(part_type) {
                Some(part) if part.scalar == vector.scalar => value,
                Some(_) => {
                    return self
                        .fail(part_pos, format!("{} cannot be part of a {}", self.show(part_type), self.show(ty)));
                }
                None => self.coerce(value, Type::number(vector.element()), Purpose::Initialise)?,
            });
            lanes += self.types().number(part_type).map_or(1, |part| part.lanes.into());
        }
        if lanes != usize::from(vector.lanes) {
            let amount = if lanes < vector.lanes.into() { "few" } else { "many" };
            return self.fail(
                pos,
                format!("too {amount} elements in vector initialization (expected {}, have {lanes})", vector.lanes),
            );
        }
        let values = self.tree.operands.push_all(values);
        self.add(ExprKind::Vector(values), ty.unqualified(), pos)
    }
}
