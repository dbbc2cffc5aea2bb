//! Reads of small tables, which fit in a few registers and so need no gather.

use super::emit::Vectoriser;
use super::lanes::Spills;
use crate::{Access, BinaryOp, Comparison, Op, Space, Type, Value};

/// The most registers that a table is spread over. Each costs a look-up and a selection.
const REGISTER_LIMIT: u16 = 4;
/// A gang this wide looks up so many bytes at once that a table of any byte's entries is worth it.
const BYTE_GANG: u16 = 16;

impl Vectoriser<'_> {
    /// How long a table of `entries` must be made for [`Self::look_up`], if the machine can take it.
    pub(super) fn table_length(&self, ty: Type, entries: u64) -> Option<u16> {
        let each = self.target.table_lanes(ty.scalar).filter(|_| !ty.is_vector() && !ty.is_bool())?;
        let most = if ty.bytes() == 1 && self.width >= BYTE_GANG { 256 } else { REGISTER_LIMIT * each };
        (entries <= most.into()).then(|| (entries as u16).next_power_of_two().max(each))
    }

    pub(super) fn look_up(&mut self, table: Value, indexes: Value) -> Value {
        let ty = self.b.ty(table);
        let each = self.target.table_lanes(ty.scalar).unwrap_or(ty.lanes);
        let piece = |first: u16| self.b.shuffle(&[table], &(first..first + each).collect::<Vec<_>>());
        let pieces: Vec<Value> = (0..ty.lanes).step_by(each.into()).map(piece).collect();
        self.look_up_among(&pieces, indexes)
    }

    /// Each of the table's `pieces`, a power of two of them, is as long as a `LookUp` takes.
    fn look_up_among(&mut self, pieces: &[Value], indexes: Value) -> Value {
        let ty = self.b.ty(pieces[0]);
        let indexes = self.b.resize_int(indexes, ty.as_int().scalar, false);
        let is_long = pieces.len() > REGISTER_LIMIT.into();
        let within = if is_long { self.b.binary_imm(BinaryOp::And, indexes, i64::from(ty.lanes) - 1) } else { indexes };
        self.look_up_by_halves(pieces, indexes, within)
    }

    /// `within` has the low bits of the indexes.
    fn look_up_by_halves(&mut self, pieces: &[Value], indexes: Value, within: Value) -> Value {
        let ty = self.b.ty(pieces[0]);
        if let [only] = *pieces {
            return self.b.emit(Op::LookUp, ty.with_lanes(self.width), &[only, within]);
        }
        let (low, high) = pieces.split_at(pieces.len() / 2);
        let upper = self.b.binary_imm(BinaryOp::And, indexes, low.len() as i64 * i64::from(ty.lanes));
        let is_low = self.b.compare_imm(Comparison::Eq, upper, 0);
        let [low, high] = [low, high].map(|half| self.look_up_by_halves(half, indexes, within));
        self.b.select(is_low, low, high)
    }

    /// A load whose index has few values. It reads all of their entries and perhaps more, if those are in one page.
    pub(super) fn load_from_table(&mut self, ty: Type, address: Value, access: Access) -> Option<Value> {
        // An index that is extended with zeros would jump where it turns negative.
        let is_natural = |&value: &Value| self.source.ty(value).is_int() && self.source.range(value).is_non_negative();
        let index = self.sources_of(address).filter(is_natural).last()?;
        let is_array = self.scale_of(index) == Some(1) && self.scale_of(address) == Some(ty.bytes().into());
        let range = is_array.then(|| self.source.range(index)).filter(|_| access.space != Space::Private)?;
        let length = self.table_length(ty, range.max.abs_diff(range.min).saturating_add(1))?;
        let (least, zero) = (self.b.int(self.source.ty(index), range.min), self.b.int(Type::I64, 0));
        let start = self.lane(&Spills::with(index, least), address, zero);
        let fits = self.is_in_one_page(start, i64::from(length) * i64::from(ty.bytes()));
        let whole = |this: &mut Self| {
            let access = Access { volatile: access.space == Space::Local, ..access };
            let piece = ty.with_lanes(this.target.table_lanes(ty.scalar).unwrap_or(length));
            let load = |number: u16| {
                let address = this.b.ptr_add_imm(start, (u32::from(number) * piece.bytes()).into());
                this.b.load(piece, address, access)
            };
            let pieces: Vec<Value> = (0..length / piece.lanes).map(load).collect();
            let indexes = this.vector(index);
            let indexes = this.b.binary_imm(BinaryOp::Sub, indexes, range.min);
            Some(this.look_up_among(&pieces, indexes))
        };
        self.either(fits, true, whole, |this| Some(this.gather(ty, address, access)))
    }
}
