//! Initialisers, flattened into a list of values at offsets.
//!
//! Each pair of braces keeps a path from its own object down to the next element. Designators rebuild the path, and a
//! value that does not fit an aggregate extends it, which is how braces may be left out.

use builtins::{Number, Scalar};

use super::Parser;
use crate::check::Purpose;
use crate::diagnostic::Checked;
use crate::symbol::sym;
use crate::token::Pos;
use crate::tree::{Entry, ExprId};
use crate::types::{Kind, Type};
use crate::{fold, limits};

#[derive(Clone, Copy)]
struct Object {
    ty: Type,
    offset: u64,
}

/// An aggregate, and which of its elements comes next.
struct Level {
    object: Object,
    index: u64,
}

#[derive(Default)]
struct Entries {
    list: Vec<Entry>,
    /// No entry reaches past this offset.
    end: u64,
}

impl Parser<'_> {
    /// Returns `ty`, with an array's length filled in, and the entries.
    pub(super) fn initialiser(&mut self, ty: Type) -> Checked<(Type, Vec<Entry>)> {
        let (pos, object, mut entries) = (self.pos(), Object { ty, offset: 0 }, Entries::default());
        let length = if self.next == sym::L_BRACE {
            self.braced(object, &mut entries)?
        } else {
            let value = self.assignment()?;
            if matches!(self.check.types().kind(ty), Kind::Array(..)) && !self.is_string_for(ty, value) {
                return self.check.fail(pos, "an array's initializer must be a list in braces");
            }
            self.store(object, value, &mut entries)?
        };
        match self.check.types().kind(ty) {
            Kind::Array(element, None) => {
                Ok((self.check.array_type(element.within(ty), Some(length), pos)?, entries.list))
            }
            _ => Ok((ty, entries.list)),
        }
    }

    /// Returns how many elements of an array are reached.
    fn braced(&mut self, object: Object, entries: &mut Entries) -> Checked<u64> {
        let open = self.advance();
        if let Some(bytes) = self.check.types().size(object.ty).filter(|_| object.offset < entries.end) {
            entries.list.push(Entry::Clear { offset: object.offset, bytes });
        }
        let length = self.nested(|parser| match parser.check.types().vector(object.ty) {
            _ if parser.next == sym::R_BRACE => Ok(0),
            Some(vector) => parser.vector_elements(object, vector, open, entries),
            None => parser.elements(object, entries),
        })?;
        self.close(sym::R_BRACE, open).map(|_| length)
    }

    fn more_elements(&mut self) -> bool {
        self.take(sym::COMMA) && self.next != sym::R_BRACE
    }

    fn vector_elements(&mut self, object: Object, vector: Number, open: Pos, entries: &mut Entries) -> Checked<u64> {
        let mut parts = vec![self.assignment()?];
        while self.more_elements() {
            parts.push(self.assignment()?);
        }
        // As in C, missing scalars are zero.
        if parts.iter().all(|&part| self.check.types().scalar(self.check.ty(part)).is_some()) {
            while parts.len() < vector.lanes.into() {
                parts.push(self.check.constant(0, Type::INT, open));
            }
        }
        let value = self.check.vector_literal(object.ty, vector, &parts, open)?;
        self.store(object, value, entries)
    }

    fn elements(&mut self, object: Object, entries: &mut Entries) -> Checked<u64> {
        let mut path = vec![Level { object, index: 0 }];
        let (mut length, mut has_warned) = (0, false);
        loop {
            let pos = self.pos();
            let is_designated =
                matches!(self.next, sym::DOT | sym::L_BRACKET) || self.is_name(0) && self.peek(1) == sym::COLON;
            let repeats = if is_designated { self.designation(&mut path)? } else { 0 };
            let (first_entry, repeated_level) = (entries.list.len(), path.len() - 1);
            let value = if self.next == sym::L_BRACE { None } else { Some(self.assignment()?) };
            let element = self.next_element(&path);
            match (element, value) {
                (_, Some(text)) if !is_designated && length == 0 && self.is_string_for(object.ty, text) => {
                    self.take(sym::COMMA);
                    return self.store(object, text, entries);
                }
                (Some(element), None) => _ = self.braced(element, entries)?,
                (Some(_), Some(value)) => self.place_value(value, &mut path, entries)?,
                (None, _) => {
                    if !std::mem::replace(&mut has_warned, true) {
                        self.check.warning("excess-initializers", pos, "excess elements in initializer");
                    }
                    self.skip_excess(value.is_none())?;
                }
            }
            if repeats > 0 {
                let stride = element.and_then(|element| self.check.types().size(element.ty)).unwrap_or(0);
                self.repeat(entries, first_entry, repeats, stride, pos)?;
                path.truncate(repeated_level + 1);
                path[repeated_level].index += repeats;
            }
            length = length.max(path[0].index + 1);
            self.step(&mut path);
            if !self.more_elements() {
                return Ok(length);
            }
        }
    }

    fn skip_excess(&mut self, is_braced: bool) -> Checked<()> {
        let mut depth = usize::from(is_braced && self.take(sym::L_BRACE));
        while depth > 0 {
            if self.at_end() {
                return Err(self.expected("'}'"));
            }
            depth = depth + usize::from(self.next == sym::L_BRACE) - usize::from(self.next == sym::R_BRACE);
            self.advance();
        }
        Ok(())
    }

    /// The element that the path leads to, if there is one left.
    fn next_element(&self, path: &[Level]) -> Option<Object> {
        let &Level { object, index } = path.last()?;
        let types = self.check.types();
        let (ty, offset) = match types.kind(object.ty) {
            Kind::Array(element, length) if length.is_none_or(|length| index < length) => {
                (element, index * types.size(element)?)
            }
            Kind::Array(..) => return None,
            Kind::Record(id) => {
                let member =
                    types.records[id].members.get(index as usize).filter(|member| types.size(member.ty).is_some())?;
                (member.ty, member.offset)
            }
            Kind::Number(number) if number.lanes > 1 && index < number.lanes.into() => {
                (Type::number(number.element()), index * u64::from(number.element().size()))
            }
            _ if index == 0 => (object.ty, 0),
            _ => return None,
        };
        Some(Object { ty, offset: object.offset + offset })
    }

    /// Moves on to the next element, leaving the aggregates that are full.
    fn step(&self, path: &mut Vec<Level>) {
        loop {
            let level = path.last_mut().expect("the path has a root");
            let types = self.check.types();
            level.index = match types.kind(level.object.ty) {
                Kind::Record(id) if types.records[id].is_union => types.records[id].members.len() as u64,
                _ => level.index + 1,
            };
            if path.len() == 1 || self.next_element(path).is_some() {
                return;
            }
            path.pop();
        }
    }

    /// Stores a value in the next element, or in the first part of it that takes such a value.
    fn place_value(&mut self, value: ExprId, path: &mut Vec<Level>, entries: &mut Entries) -> Checked<()> {
        loop {
            let Some(element) = self.next_element(path) else {
                return self.check.fail(self.check.pos(value), "an aggregate with no elements needs its own braces");
            };
            let (types, ty) = (self.check.types(), self.check.ty(value));
            let is_whole = types.same(element.ty, ty) && !matches!(types.kind(ty), Kind::Array(..));
            // As in Clang, a scalar fills the whole of a vector.
            if !types.is_aggregate(element.ty) || is_whole || self.is_string_for(element.ty, value) {
                return self.store(element, value, entries).map(drop);
            }
            path.push(Level { object: element, index: 0 });
        }
    }

    /// designation: ("." name | "[" constant ("..." constant)? "]")+ "=" | name ":"
    ///
    /// Returns how many more elements a final range covers.
    fn designation(&mut self, path: &mut Vec<Level>) -> Checked<u64> {
        path.truncate(1);
        let is_old_style = self.is_name(0);
        loop {
            let (pos, mut repeats) = (self.pos(), 0);
            if is_old_style || self.take(sym::DOT) {
                self.member_designator(path)?;
            } else {
                let level = path.last_mut().expect("the path has a root");
                (level.index, repeats) = self.array_designator(level.object.ty)?;
            }
            let Some(object) = self.next_element(path) else {
                return self.check.fail(pos, "a flexible array member cannot be initialized");
            };
            if is_old_style || !matches!(self.next, sym::DOT | sym::L_BRACKET) || repeats > 0 {
                return self.expect(if is_old_style { sym::COLON } else { sym::EQ }).map(|_| repeats);
            }
            path.push(Level { object, index: 0 });
        }
    }

    fn member_designator(&mut self, path: &mut Vec<Level>) -> Checked<()> {
        let name = self.name()?;
        loop {
            let level = path.last_mut().expect("the path has a root");
            let (index, member) = self.check.direct_member(level.object.ty, name)?;
            level.index = index as u64;
            if member.name.is_some() {
                return Ok(());
            }
            let object = Object { ty: member.ty, offset: level.object.offset + member.offset };
            path.push(Level { object, index: 0 });
        }
    }

    /// Returns the first index, and how many follow it.
    fn array_designator(&mut self, ty: Type) -> Checked<(u64, u64)> {
        let open = self.advance();
        let Kind::Array(element, length) = self.check.types().kind(ty) else {
            return self.check.fail(open, format!("an array designator cannot initialize {}", self.check.show(ty)));
        };
        let (first, last) = self.constant_range("an array designator")?;
        self.close(sym::R_BRACKET, open)?;
        let length = length.unwrap_or(limits::OBJECT_BYTES / self.check.types().size(element).unwrap_or(1).max(1));
        if first < 0 || last < first || last >= length.into() {
            return self.check.fail(open, "array designator is outside the array");
        }
        Ok((first as u64, (last - first) as u64))
    }

    /// Copies the entries from `first` on into the next `repeats` elements.
    fn repeat(&mut self, entries: &mut Entries, first: usize, repeats: u64, stride: u64, pos: Pos) -> Checked<()> {
        let original = entries.list[first..].to_vec();
        self.repeated_entries += repeats * original.len().max(1) as u64;
        if self.repeated_entries > limits::TOKENS as u64 {
            return self.check.fail(pos, format!("ranges in initializers cover more than {} values", limits::TOKENS));
        }
        if original.iter().any(|entry| matches!(*entry, Entry::Value { value, .. } if !self.check.is_constant(value))) {
            return self.check.fail(pos, "the value for a range of elements must be a constant");
        }
        for distance in (1..=repeats).map(|step| step * stride) {
            entries.list.extend(original.iter().map(|&entry| match entry {
                Entry::Value { offset, value } => Entry::Value { offset: offset + distance, value },
                Entry::Clear { offset, bytes } => Entry::Clear { offset: offset + distance, bytes },
            }));
        }
        entries.end += repeats * stride;
        Ok(())
    }

    fn is_string_for(&self, ty: Type, value: ExprId) -> bool {
        let types = self.check.types();
        let holds_characters = |element| matches!(types.scalar(element), Some(Scalar::Char | Scalar::UChar));
        matches!(types.kind(ty), Kind::Array(element, _) if holds_characters(element))
            && self.check.string_bytes(value).is_some()
    }

    /// Returns the length of a string.
    fn store(&mut self, object: Object, value: ExprId, entries: &mut Entries) -> Checked<u64> {
        let (Kind::Array(element, length), Some(text)) =
            (self.check.types().kind(object.ty), self.check.string_bytes(value))
        else {
            let value = self.check.coerce(value, object.ty, Purpose::Initialise)?;
            entries.list.push(Entry::Value { offset: object.offset, value });
            entries.end = entries.end.max(object.offset + self.check.types().size(object.ty).unwrap_or(0));
            return Ok(0);
        };
        let (text, pos) = (text.to_vec(), self.check.pos(value));
        let length = length.unwrap_or(text.len() as u64);
        if text.len() as u64 > length + 1 {
            self.check.warning("excess-initializers", pos, "initializer-string for char array is too long");
        }
        if object.offset < entries.end {
            entries.list.push(Entry::Clear { offset: object.offset, bytes: length });
        }
        let scalar = self.check.types().scalar(element).unwrap_or(Scalar::Char);
        for (offset, byte) in (object.offset..object.offset + length).zip(text) {
            entries.list.push(Entry::Value {
                offset,
                value: self.check.constant(fold::wrap(scalar, byte.into()), element, pos),
            });
        }
        entries.end = entries.end.max(object.offset + length);
        Ok(length)
    }
}
