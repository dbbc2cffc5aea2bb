//! Reads of small tables, which fit in a few registers and so need no gather.

use super::emit::Vectoriser;
use super::lanes::Spills;
use crate::{Access, BinaryOp, Comparison, Op, Space, Type, Value};

/// The most registers that a table is spread over. Each costs a look-up and a selection.
const REGISTER_LIMIT: u16 = 4;

impl Vectoriser<'_> {
    /// How long a table of `entries` must be made for [`Self::look_up`], if the machine can take it.
    pub(super) fn table_length(&self, ty: Type, entries: u64) -> Option<u16> {
        let each = self.target.table_lanes(ty.scalar).filter(|_| !ty.is_vector() && !ty.is_bool())?;
        (entries <= u64::from(REGISTER_LIMIT * each)).then(|| (entries as u16).next_power_of_two().max(each))
    }

    pub(super) fn look_up(&mut self, table: Value, indexes: Value) -> Value {
        let ty = self.b.ty(table);
        let indexes = self.b.resize_int(indexes, ty.as_int().scalar, false);
        if self.target.table_lanes(ty.scalar) == Some(ty.lanes) {
            return self.b.emit(Op::LookUp, ty.with_lanes(self.width), &[table, indexes]);
        }
        let half = ty.lanes / 2;
        let [low, high] = [0, half].map(|first| {
            let part = self.b.shuffle(&[table], &(first..first + half).collect::<Vec<_>>());
            self.look_up(part, indexes)
        });
        let upper = self.b.binary_imm(BinaryOp::And, indexes, half.into());
        let is_low = self.b.compare_imm(Comparison::Eq, upper, 0);
        self.b.select(is_low, low, high)
    }

    /// A load whose index has few values. It reads all of their entries and perhaps more, if those are in one page.
    pub(super) fn load_from_table(&mut self, ty: Type, address: Value, access: Access) -> Option<Value> {
        let index = self.index_of(address);
        let is_array = self.source.ty(index).is_int() && self.scale_of(address) == Some(ty.bytes().into());
        let range = is_array.then(|| self.source.range(index)).filter(|_| access.space != Space::Private)?;
        let length = self.table_length(ty, range.max.abs_diff(range.min).saturating_add(1))?;
        // An index that is extended with zeros would jump where it turns negative.
        range.is_non_negative().then_some(())?;
        let (least, zero) = (self.b.int(self.source.ty(index), range.min), self.b.int(Type::I64, 0));
        let start = self.lane(&Spills::with(index, least), address, zero);
        let fits = self.is_in_one_page(start, i64::from(length) * i64::from(ty.bytes()));
        let whole = |this: &mut Self| {
            let access = Access { volatile: access.space == Space::Local, ..access };
            let (table, indexes) = (this.b.load(ty.with_lanes(length), start, access), this.vector(index));
            let indexes = this.b.binary_imm(BinaryOp::Sub, indexes, range.min);
            Some(this.look_up(table, indexes))
        };
        self.either(fits, true, whole, |this| Some(this.gather(ty, address, access)))
    }
}
