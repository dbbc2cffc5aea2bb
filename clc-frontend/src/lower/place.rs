//! Places in memory: finding, reading, writing and initialising them.

use kernel_ir::{self as ir, Access, Op, Space, Value};
use smallvec::SmallVec;

use super::Lowerer;
use crate::arena::{Id, List};
use crate::check::constant_contents;
use crate::token::Pos;
use crate::tree::{Entry, Expr, ExprId, ExprKind, Lanes, Local};
use crate::types::{Kind, Type};

/// An initialiser with more constants than this is copied from a constant object instead of stored one by one.
const MOST_STORES: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub address: Value,
    /// The type of what is at the address.
    pub ty: Type,
    /// The lanes of it that are meant, and how many, if not all of it is.
    lanes: Option<(Lanes, u8)>,
    /// Whether it may be less aligned than its type, as a member of a packed struct is.
    is_packed: bool,
}

impl Place {
    pub fn new(address: Value, ty: Type) -> Self {
        Self { address, ty, lanes: None, is_packed: false }
    }

    pub fn space(self) -> Space {
        self.ty.space.unwrap_or(Space::Private)
    }
}

impl Lowerer<'_> {
    pub(super) fn place(&mut self, expr: ExprId) -> Place {
        let Expr { kind, ty, pos, .. } = self.expr(expr);
        match kind {
            ExprKind::Local(id) => self.tables.get(&id).copied().unwrap_or_else(|| self.local(id)),
            ExprKind::Global(id) => {
                let global = self.linker.global(self.index, id, pos);
                Place::new(self.b.global_address(global), ty)
            }
            ExprKind::Deref(pointer) => {
                let is_table = self.tree.root_local(expr).is_some_and(|id| self.tables.contains_key(&id));
                Place::new(self.value(pointer), if is_table { ty.in_space(Space::Constant) } else { ty })
            }
            ExprKind::Member(whole, offset) => {
                let whole = self.place(whole);
                self.locate(pos);
                self.part(whole, offset, ty)
            }
            ExprKind::Literal(id, entries) => {
                let place = self.local(id);
                self.initialise(place, entries, pos);
                place
            }
            ExprKind::Temporary(value) if self.types().is_aggregate(ty) => self.private_aggregate(value),
            ExprKind::Temporary(value) => {
                let (value, place) = (self.value(value), self.temporary(ty));
                self.store(place, value);
                place
            }
            ExprKind::Swizzle(vector, lanes) => {
                let count = self.ir_type(ty).lanes as u8;
                Place { lanes: Some((lanes, count)), ..self.place(vector) }
            }
            _ => unreachable!("the checker asks only for the address of a place"),
        }
    }

    fn part(&mut self, whole: Place, offset: u64, ty: Type) -> Place {
        let (outer, inner) = (self.types().align(whole.ty), self.types().align(ty));
        let is_packed = whole.is_packed || outer < inner || !offset.is_multiple_of(inner.into());
        Place {
            address: self.b.ptr_add_imm(whole.address, offset as i64),
            ty: ty.within(whole.ty),
            lanes: None,
            is_packed,
        }
    }

    fn access(&self, place: Place) -> Access {
        let align = if place.is_packed { 1 } else { self.types().align(place.ty) as u16 };
        Access { space: place.space(), align, volatile: place.ty.is_volatile() }
    }

    /// One lane of a vector as a place of its own.
    fn lane(&mut self, vector: Place, lane: u8) -> Place {
        let element = self.types().number(vector.ty).expect("only vectors have lanes").element();
        self.part(vector, u64::from(lane) * u64::from(element.size()), Type::number(element))
    }

    pub(super) fn load(&mut self, place: Place) -> Value {
        let (ty, access) = (self.ir_type(place.ty), self.access(place));
        match place.lanes {
            None => self.b.load(ty, place.address, access),
            // A private vector is always accessed whole, so that it can live in a register.
            Some((lanes, 1)) if place.space() != Space::Private => {
                let lane = self.lane(place, lanes.get(0));
                self.load(lane)
            }
            Some((lanes, count)) => {
                let whole = self.b.load(ty, place.address, access);
                self.pick_lanes(whole, lanes, count)
            }
        }
    }

    /// The padding lane of a three-lane vector reads as the last real one.
    pub(super) fn pick_lanes(&mut self, vector: Value, lanes: Lanes, count: u8) -> Value {
        let last = self.b.ty(vector).lanes - 1;
        let picks: SmallVec<[u16; 16]> = lanes.first(count).map(|lane| last.min(lane.into())).collect();
        self.b.shuffle(&[vector], &picks)
    }

    pub(super) fn store(&mut self, place: Place, value: Value) {
        let (ty, access) = (self.ir_type(place.ty), self.access(place));
        let Some((lanes, count)) = place.lanes else { return self.b.store(place.address, value, access) };
        let targets = lanes.first(count).zip(0..).filter(|&(lane, _)| u16::from(lane) < ty.lanes);
        if place.space() == Space::Private {
            let old = self.b.load(ty, place.address, access);
            let new = if count == 1 {
                targets.fold(old, |vector, (lane, _)| self.b.insert(vector, lane.into(), value))
            } else {
                let mut picks: SmallVec<[u16; 16]> = (0..ty.lanes).collect();
                targets.for_each(|(lane, index)| picks[usize::from(lane)] = ty.lanes + index);
                self.b.shuffle(&[old, value], &picks)
            };
            return self.b.store(place.address, new, access);
        }
        // Other work-items may be writing the other lanes.
        for (lane, index) in targets {
            let (place, scalar) = (self.lane(place, lane), self.b.extract(value, index));
            self.store(place, scalar);
        }
    }

    pub(super) fn copy(&mut self, to: Place, from: Place) {
        let bytes = self.size(to.ty);
        if bytes > 0 {
            self.b.emit(
                Op::Copy { to: to.space(), from: from.space(), bytes },
                ir::Type::VOID,
                &[to.address, from.address],
            );
        }
    }

    fn clear(&mut self, whole: Place, offset: u64, bytes: u64) {
        if bytes > 0 {
            let address = self.b.ptr_add_imm(whole.address, offset as i64);
            self.b.emit(Op::Zero { space: whole.space(), bytes: bytes as u32 }, ir::Type::VOID, &[address]);
        }
    }

    /// Evaluates `value` into `place`, at `pos`.
    pub(super) fn assign(&mut self, place: Place, value: ExprId, pos: Pos) {
        if self.types().is_aggregate(place.ty) {
            let source = self.aggregate(value);
            self.locate(pos);
            self.copy(place, source);
        } else {
            let value = self.value(value);
            self.locate(pos);
            self.store(place, value);
        }
    }

    /// An object in constant memory with the value that `entries` give, unless they are not constant or leave most of
    /// it zero.
    fn constant_object(&mut self, name: String, ty: Type, entries: &[Entry]) -> Option<Place> {
        let size = Some(u64::from(self.size(ty))).filter(|&size| size <= 128 * entries.len() as u64)?;
        let contents = constant_contents(self.tree, entries).ok().filter(|contents| contents.pointers.is_empty())?;
        let object = self.linker.add_object(name, Space::Constant, size, self.types().align(ty), &contents);
        Some(Place::new(self.b.global_address(object), ty.in_space(Space::Constant)))
    }

    /// Moves an array of constants that is only ever read to constant memory, so that work-items need not fill a copy
    /// each. A debugger may write to it, so it stays a variable there.
    pub(super) fn make_table(&mut self, id: Id<Local>, entries: List<Entry>) -> bool {
        let &Local { name: Some(name), ty, other_uses: 0, .. } = &self.tree.locals[id] else { return false };
        if self.unit.options.debug || ty.is_volatile() || !matches!(self.types().kind(ty), Kind::Array(..)) {
            return false;
        }
        let table = self.constant_object(self.unit.text(name).into_owned(), ty, &self.tree.entries[entries]);
        self.tables.extend(table.map(|table| (id, table)));
        table.is_some()
    }

    pub(super) fn initialise(&mut self, place: Place, entries: List<Entry>, pos: Pos) {
        let (entries, size) = (&self.tree.entries[entries], u64::from(self.size(place.ty)));
        self.locate(pos);
        if entries.len() > MOST_STORES
            && let Some(source) = self.constant_object("initialiser".into(), place.ty, entries)
        {
            return self.copy(place, source);
        }
        let covered = entries.iter().try_fold(0, |end, entry| match *entry {
            Entry::Value { offset, value } if offset == end => Some(end + u64::from(self.size(self.expr(value).ty))),
            _ => None,
        });
        if covered != Some(size) {
            self.clear(place, 0, size);
        }
        for &entry in entries {
            match entry {
                Entry::Clear { offset, bytes } => self.clear(place, offset, bytes),
                Entry::Value { offset, value } => {
                    let part = self.part(place, offset, self.expr(value).ty);
                    self.assign(part, value, pos);
                }
            }
        }
    }
}
