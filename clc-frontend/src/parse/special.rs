//! `_Generic`, and the `__builtin_*` functions that have a syntax of their own.

use builtins::{Number, Scalar, WIDTHS};

use super::Parser;
use crate::diagnostic::Checked;
use crate::gnu::Special;
use crate::symbol::sym;
use crate::token::Pos;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Kind, Type};

impl Parser<'_> {
    /// "_Generic" "(" assignment ("," (type | "default") ":" assignment)+ ")"
    pub(super) fn generic_selection(&mut self) -> Checked<ExprId> {
        let (pos, open) = (self.advance(), self.expect(sym::L_PAREN)?);
        let control = self.operand().map(|control| self.check.ty(control))?;
        let (mut chosen, mut default) = (None, None);
        while self.take(sym::COMMA) {
            let ty = if self.take(sym::DEFAULT) { None } else { Some(self.type_name()?) };
            self.expect(sym::COLON)?;
            let expr = self.assignment()?;
            match ty {
                None => default = Some(expr),
                Some(ty) if ty.qualifiers.is_empty() && self.check.types().compatible(ty, control) => {
                    chosen = Some(expr)
                }
                Some(_) => {}
            }
        }
        self.close(sym::R_PAREN, open)?;
        chosen
            .or(default)
            .ok_or_else(|| self.check.error(pos, format!("no association matches type {}", self.check.show(control))))
    }

    fn after_comma<T>(&mut self, rule: fn(&mut Self) -> Checked<T>) -> Checked<T> {
        self.expect(sym::COMMA)?;
        rule(self)
    }

    pub(super) fn special_builtin(&mut self, special: Special) -> Checked<ExprId> {
        let (pos, open) = (self.advance(), self.expect(sym::L_PAREN)?);
        let result = match special {
            Special::Constant(scalar, value) => {
                if value.is_nan() {
                    self.string_literal()?;
                }
                self.check.constant(value.to_bits(), Type::scalar(scalar), pos)
            }
            Special::Unreachable => self.check.add(ExprKind::Unreachable, Type::VOID, pos)?,
            Special::OffsetOf => self.offset_of().map(|offset| self.check.constant(offset, Type::SIZE, pos))?,
            Special::TypesCompatible => {
                let (a, b) = (self.type_name()?, self.after_comma(Self::type_name)?);
                self.check.constant(self.check.types().compatible(a, b).into(), Type::INT, pos)
            }
            Special::ChooseExpr => {
                let holds = self.integer_constant("the condition")? != 0;
                let (then, otherwise) = (self.after_comma(Self::assignment)?, self.after_comma(Self::assignment)?);
                if holds { then } else { otherwise }
            }
            Special::IsConstant => {
                let operand = self.operand()?;
                self.check.constant(self.check.is_constant(operand).into(), Type::INT, pos)
            }
            Special::AsType | Special::ConvertVector => {
                let (operand, ty) = (self.operand()?, self.after_comma(Self::type_name)?);
                let prefix = if matches!(special, Special::AsType) { "as" } else { "convert" };
                self.check.call_builtin(&format!("{prefix}_{}", self.check.types().to_builtin(ty)), operand, pos)?
            }
            Special::ShuffleVector => self.shuffle_vector(pos)?,
            Special::Bytes => {
                let pointer = self.operand()?;
                let pointee = self.check.deref(pointer, pos).map(|place| self.check.ty(place))?;
                let ty = self.check.tree.types.pointer_to(Type::scalar(Scalar::UChar).within(pointee));
                self.check.cast(pointer, ty, pos)?
            }
        };
        self.close(sym::R_PAREN, open).map(|_| result)
    }

    /// type "," name ("." name | "[" constant "]")*
    fn offset_of(&mut self) -> Checked<u64> {
        let (mut ty, mut offset) = (self.type_name()?, 0u64);
        self.expect(sym::COMMA)?;
        loop {
            let name = self.name()?;
            let (start, member) = self.check.member_offset(ty, name)?;
            (offset, ty) = (offset.wrapping_add(start), member);
            while let (sym::L_BRACKET, Kind::Array(element, _)) = (self.next, self.check.types().kind(ty)) {
                let (open, index) = (self.advance(), self.integer_constant("an index")?);
                self.close(sym::R_BRACKET, open)?;
                let size = self.check.types().size(element).unwrap_or(0);
                (offset, ty) = (offset.wrapping_add(size.wrapping_mul(index as u64)), element);
            }
            if !self.take(sym::DOT) {
                return Ok(offset);
            }
        }
    }

    /// vector "," vector ("," constant)+
    fn shuffle_vector(&mut self, pos: Pos) -> Checked<ExprId> {
        let sources = [self.operand()?, self.after_comma(Self::operand)?];
        let [first, second] = sources.map(|source| self.check.types().vector(self.check.ty(source)));
        let Some(vector) = first.filter(|_| first == second) else {
            return self.check.fail(pos, "the first two arguments must be vectors of one type");
        };
        let sources = [self.check.evaluated_once(sources[0])?, self.check.evaluated_once(sources[1])?];
        let mut lanes = Vec::new();
        while self.take(sym::COMMA) {
            let index = match self.integer_constant("a lane")? {
                -1 => 0,
                index if (0..2 * i128::from(vector.lanes)).contains(&index) => index as u8,
                _ => return self.check.fail(pos, "a lane is outside both vectors"),
            };
            lanes.push(self.check.swizzle(
                sources[usize::from(index / vector.lanes)].1,
                vector,
                &[index % vector.lanes],
                pos,
            )?);
        }
        let Some(&width) = WIDTHS[1..].iter().find(|&&width| usize::from(width) == lanes.len()) else {
            return self.check.fail(pos, "the result must have 2, 3, 4, 8 or 16 lanes");
        };
        let result = Number { lanes: width, ..vector };
        let result = self.check.vector_literal(Type::number(result), result, &lanes, pos)?;
        let evaluated = self.check.comma(sources[0].0, sources[1].0, pos)?;
        self.check.comma(evaluated, result, pos)
    }
}
