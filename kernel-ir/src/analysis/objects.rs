//! Which object each pointer points into, and so which accesses can overlap.

use cranelift_entity::SecondaryMap;

use crate::{Block, Function, Global, Op, Scalar, Slot, Space, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Slot(Slot),
    Global(Global),
    /// What a parameter points to, where that is known to be apart from what the others point to.
    Param(Value),
    Unknown,
}

/// The bytes that an instruction touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub object: Object,
    pub space: Space,
    pub base: Value,
    pub offset: i64,
    pub bytes: u32,
}

impl Place {
    pub fn new(function: &Function, address: Value, bytes: u32, space: Space, object: Object) -> Self {
        let (base, offset) = function.split_address(address);
        Self { object, space, base, offset, bytes }
    }

    /// Whether the two can share a byte, where equal bases mean equal addresses.
    pub fn may_overlap(&self, other: &Self) -> bool {
        if self.base == other.base {
            let distance = i128::from(other.offset) - i128::from(self.offset);
            return -i128::from(other.bytes) < distance && distance < self.bytes.into();
        }
        self.may_share_object(other)
    }

    /// How far into `whole` it starts, if it lies inside.
    pub fn offset_in(&self, whole: &Self) -> Option<u32> {
        let offset = u32::try_from(self.offset.checked_sub(whole.offset)?).ok()?;
        let is_inside =
            (self.base, self.space) == (whole.base, whole.space) && offset.checked_add(self.bytes)? <= whole.bytes;
        is_inside.then_some(offset)
    }

    pub fn may_share_object(&self, other: &Self) -> bool {
        let spaces = [self.space, other.space];
        let may_share_space =
            spaces[0] == spaces[1] || (spaces.contains(&Space::Generic) && !spaces.contains(&Space::Constant));
        may_share_space && (self.object == other.object || [self.object, other.object].contains(&Object::Unknown))
    }
}

pub struct Objects(SecondaryMap<Value, Option<Object>>);

impl Objects {
    /// `order` lists the reachable blocks, each after its dominators.
    pub fn new(function: &Function, order: &[Block]) -> Self {
        let mut this = Self(SecondaryMap::new());
        for (at, &param) in function.params().iter().enumerate() {
            let is_apart = at < function.facts.disjoint_params;
            this.0[param] = Some(if is_apart { Object::Param(param) } else { Object::Unknown });
        }
        let is_pointer = |value: Value| function.ty(value).scalar == Scalar::Ptr;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in order {
                for &value in function.blocks[block].insts.iter().filter(|&&value| is_pointer(value)) {
                    match (function.op(value), function.args(value)) {
                        (Op::PtrAdd, &[base, _]) => _ = this.merge(function, value, base),
                        (Op::Select, &[_, x, y]) => _ = this.merge(function, value, x) | this.merge(function, value, y),
                        _ => this.0[value] = Some(Object::Unknown),
                    }
                }
                for edge in function.edges(block) {
                    for (&param, &arg) in function.blocks[edge.block].params.iter().zip(&edge.args) {
                        let was_seen = this.0[param].is_some();
                        changed |= is_pointer(param) && this.merge(function, param, arg) && was_seen;
                    }
                }
            }
        }
        this
    }

    /// Notes that `value` may be derived from `source`, and says whether that is news.
    fn merge(&mut self, function: &Function, value: Value, source: Value) -> bool {
        let object = self.of(function, source);
        let merged = Some(if self.0[value].is_none_or(|known| known == object) { object } else { Object::Unknown });
        std::mem::replace(&mut self.0[value], merged) != merged
    }

    pub fn of(&self, function: &Function, pointer: Value) -> Object {
        match function.op(pointer) {
            Op::SlotAddress(slot) => Object::Slot(slot),
            Op::GlobalAddress(global) => Object::Global(global),
            _ => self.0[pointer].unwrap_or(Object::Unknown),
        }
    }

    /// What an ordinary load or store touches.
    pub fn place(&self, function: &Function, value: Value) -> Option<Place> {
        let (access, ty) = match function.op(value) {
            Op::Load(access) => (access, function.ty(value)),
            Op::Store(access) => (access, function.ty(function.args(value)[1])),
            _ => return None,
        };
        let address = function.args(value)[0];
        (!access.volatile).then(|| Place::new(function, address, ty.bytes(), access.space, self.of(function, address)))
    }
}
