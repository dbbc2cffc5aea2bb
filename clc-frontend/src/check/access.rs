//! Expressions that reach into objects: `*`, `&`, `[]`, members and vector components.

use builtins::{Number, WIDTHS};
use kernel_ir::Space;
use smallvec::SmallVec;

use super::{Checker, Name};
use crate::diagnostic::{self, Checked};
use crate::operator::BinaryOp;
use crate::token::Pos;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Kind, Member, Type};

impl Checker<'_> {
    pub fn deref(&mut self, pointer: ExprId, pos: Pos) -> Checked<ExprId> {
        let pointer = self.value(pointer)?;
        match self.types().pointee(self.ty(pointer)) {
            Some(pointee) => self.add(ExprKind::Deref(pointer), pointee, pos),
            None => self.fail(pos, format!("indirection requires a pointer, not {}", self.show(self.ty(pointer)))),
        }
    }

    pub fn address_of(&mut self, place: ExprId, pos: Pos) -> Checked<ExprId> {
        match self.kind(place) {
            ExprKind::Callee(_) => self.value(place),
            ExprKind::Swizzle(..) => self.fail(pos, "cannot take the address of a vector component"),
            _ if self.tree.is_place(place) => self.address_as(place, self.ty(place), pos),
            _ => self.fail(pos, format!("cannot take the address of an rvalue of type {}", self.show(self.ty(place)))),
        }
    }

    /// A member's place as an offset into a place that is no member.
    fn split_member(&self, place: ExprId) -> (ExprId, u64) {
        if let ExprKind::Member(whole, offset) = self.kind(place) { (whole, offset) } else { (place, 0) }
    }

    /// The address of `place`, as a pointer to `pointee`.
    pub(super) fn address_as(&mut self, place: ExprId, pointee: Type, pos: Pos) -> Checked<ExprId> {
        let ty = self.tree.types.pointer_to(pointee);
        let (whole, offset) = self.split_member(place);
        match self.kind(whole) {
            // `&((T *)0)->member` is a constant.
            ExprKind::Deref(pointer) if let Some(address) = self.tree.constant(pointer) => {
                Ok(self.constant(address.wrapping_add(offset), ty, pos))
            }
            _ => self.add(ExprKind::AddressOf(place), ty, pos),
        }
    }

    /// The expression as a place that has an address.
    fn in_memory(&mut self, expr: ExprId) -> Checked<ExprId> {
        if self.tree.is_place(expr) && !matches!(self.kind(expr), ExprKind::Swizzle(..)) {
            return Ok(expr);
        }
        let value = self.value(expr)?;
        self.add(ExprKind::Temporary(value), self.ty(value).in_space(Space::Private), self.pos(value))
    }

    pub fn subscript(&mut self, base: ExprId, index: ExprId, pos: Pos) -> Checked<ExprId> {
        let (base_type, index) = (self.ty(base), self.value(index)?);
        let known_index = self.tree.constant(index).filter(|_| self.types().is_integer(self.ty(index)));
        let base = match (self.types().vector(base_type), known_index) {
            (Some(vector), Some(lane)) if lane < vector.lanes.into() => {
                return self.swizzle(base, vector, &[lane as u8], pos);
            }
            (Some(vector), _) => {
                let place = self.in_memory(base)?;
                self.address_as(place, Type::number(vector.element()).within(self.ty(place)), pos)?
            }
            (None, _) => self.value(base)?,
        };
        let (pointer, index) =
            if self.types().pointee(self.ty(index)).is_some() { (index, base) } else { (base, index) };
        if self.types().pointee(self.ty(pointer)).is_none() {
            return self.fail(
                pos,
                format!("subscripted value of type {} is not an array, pointer or vector", self.show(base_type)),
            );
        }
        if !self.types().is_integer(self.ty(index)) {
            return self.fail(
                self.pos(index),
                format!("array subscript of type {} is not an integer", self.show(self.ty(index))),
            );
        }
        // One past the end may have its address taken, and a short array may be the open end of a struct.
        if let (Kind::Array(_, Some(length @ 2..)), Some(index)) = (self.types().kind(base_type), known_index)
            && index > length
            && self.input.is_written_out(pos)
        {
            self.warning(
                "array-bounds",
                pos,
                format!("array index {} is outside the array of type {}", index as i64, self.show(base_type)),
            );
        }
        let element = self.offset(BinaryOp::Add, pointer, index, pos)?;
        self.deref(element, pos)
    }

    pub fn arrow(&mut self, pointer: ExprId, name: Name) -> Checked<ExprId> {
        let pointer = self.value(pointer)?;
        if self.types().pointee(self.ty(pointer)).is_none() {
            let ty = self.show(self.ty(pointer));
            return self
                .fail(name.pos, format!("member reference type {ty} is not a pointer; did you mean to use '.'?"));
        }
        let whole = self.deref(pointer, name.pos)?;
        self.member(whole, name)
    }

    pub fn member(&mut self, whole: ExprId, name: Name) -> Checked<ExprId> {
        let ty = self.ty(whole);
        if let Some(vector) = self.types().vector(ty) {
            let lanes = components(self.input.symbols.bytes(name.symbol), vector);
            let lanes = lanes.map_err(|fault| {
                self.error(name.pos, format!("vector component '{}' {fault}", self.text(name.symbol)))
            })?;
            return self.swizzle(whole, vector, &lanes, name.pos);
        }
        let (offset, member_type) = self.member_offset(ty, name)?;
        let whole = self.in_memory(whole)?;
        let member_type = member_type.within(self.ty(whole));
        let (whole, start) = self.split_member(whole);
        self.add(ExprKind::Member(whole, start + offset), member_type, name.pos)
    }

    /// Where a member is and its type, looking into anonymous members.
    pub fn member_offset(&mut self, mut ty: Type, name: Name) -> Checked<(u64, Type)> {
        let mut offset = 0;
        loop {
            let (_, member) = self.direct_member(ty, name)?;
            (offset, ty) = (offset + member.offset, member.ty);
            if member.name.is_some() {
                return Ok((offset, ty));
            }
        }
    }

    /// The member that has this name, or the anonymous one that holds it, and its index.
    pub fn direct_member(&mut self, ty: Type, name: Name) -> Checked<(usize, Member)> {
        let Kind::Record(id) = self.types().kind(ty) else {
            let hint = if self.types().pointee(ty).is_some() { "; did you mean to use '->'?" } else { "" };
            return self.fail(
                name.pos,
                format!("member reference base type {} is not a struct, union or vector{hint}", self.show(ty)),
            );
        };
        let record = &self.types().records[id];
        if record.layout.is_none() {
            return self.fail(name.pos, format!("member access into incomplete type {}", self.show(ty.unqualified())));
        }
        if let Some(&index) = self.members.get(&(id, name.symbol)) {
            return Ok((index, record.members[index]));
        }
        let text = self.text(name.symbol);
        let suggestion =
            diagnostic::did_you_mean(&text, record.members.iter().filter_map(|member| Some(self.text(member.name?))));
        self.fail(name.pos, format!("no member named '{text}' in {}{suggestion}", self.show(ty.unqualified())))
    }

    pub fn swizzle(&mut self, base: ExprId, vector: Number, lanes: &[u8], pos: Pos) -> Checked<ExprId> {
        let ty = Type::number(Number { lanes: lanes.len() as u8, ..vector }).within(self.ty(base));
        let kind = match self.kind(base) {
            ExprKind::Swizzle(inner, first) => {
                ExprKind::Swizzle(inner, lanes.iter().map(|&lane| first.get(lane.min(vector.lanes - 1))).collect())
            }
            _ => ExprKind::Swizzle(base, lanes.iter().copied().collect()),
        };
        self.add(kind, ty, pos)
    }
}

/// The lanes that a name such as `xy`, `s03` or `even` picks.
fn components(name: &[u8], vector: Number) -> Result<SmallVec<[u8; 16]>, String> {
    let half = vector.lanes.next_power_of_two() / 2;
    let by_letter = |letters: &[u8]| {
        name.iter().map(|byte| letters.iter().position(|letter| letter == byte).map(|lane| lane as u8)).collect()
    };
    let lanes: Option<SmallVec<[u8; 16]>> = match name {
        b"lo" => return Ok((0..half).collect()),
        b"hi" => return Ok((half..2 * half).collect()),
        b"even" => return Ok((0..half).map(|lane| 2 * lane).collect()),
        b"odd" => return Ok((0..half).map(|lane| 2 * lane + 1).collect()),
        [b's' | b'S', digits @ ..] => {
            digits.iter().map(|&digit| char::from(digit).to_digit(16).map(|lane| lane as u8)).collect()
        }
        [b'x' | b'y' | b'z' | b'w', ..] => by_letter(b"xyzw"),
        _ => by_letter(b"rgba"),
    };
    let lanes = lanes.ok_or("is not a valid name")?;
    if lanes.iter().any(|&lane| lane >= vector.lanes) {
        return Err(format!("is outside type '{vector}'"));
    }
    if !WIDTHS.iter().any(|&width| usize::from(width) == lanes.len()) {
        return Err(format!("has invalid length {}", lanes.len()));
    }
    Ok(lanes)
}
