//! Finds the bounds of a pointer that has been through a struct, an array, shared virtual memory or an integer.

use kernel_ir::checks::abi::{Bounds, object};
use rustc_hash::FxHashMap;

use super::group::Group;
use super::memory;

/// The pointers that a group has let go of.
#[derive(Default)]
pub(super) struct Escaped {
    /// What was last stored at each address. It tells the end of one object from the start of the next.
    by_location: FxHashMap<u64, (u64, Bounds)>,
    /// For those that have been copied since.
    by_value: FxHashMap<u64, Bounds>,
    /// For arithmetic on integers: each object by its start, and when it was noted, since stack addresses are reused.
    by_start: FxHashMap<u64, (u64, Bounds)>,
    /// The addresses that have stood for both the end of one object and the start of the next, and both meanings.
    seams: FxHashMap<u64, [Bounds; 2]>,
    clock: u64,
    /// Where the last answer is kept for the kernel to read.
    answer: Bounds,
}

/// The bounds of `pointer`, if it is inside the object that `bounds` describe at `address`.
fn moved(bounds: Bounds, address: u64, pointer: u64) -> Option<Bounds> {
    let step = pointer.wrapping_sub(address);
    let offset = bounds.offset.wrapping_add(step);
    (offset < bounds.size).then_some(Bounds { offset, marks: bounds.marks.wrapping_add(step), ..bounds })
}

impl Escaped {
    pub fn clear(&mut self) {
        if std::mem::take(&mut self.clock) > 0 {
            self.by_location.clear();
            self.by_value.clear();
            self.by_start.clear();
            self.seams.clear();
        }
    }

    pub fn remember(&mut self, location: u64, pointer: u64, bounds: Bounds) {
        self.clock += 1;
        if location != 0 {
            self.by_location.insert(location, (pointer, bounds));
        }
        if let Some(other) = self.by_value.insert(pointer, bounds) {
            let is_seam = |[ending, starting]: &[Bounds; 2]| ending.offset == ending.size && starting.offset == 0;
            self.seams.extend([[other, bounds], [bounds, other]].into_iter().find(is_seam).map(|both| (pointer, both)));
        }
        let start = Bounds { offset: 0, marks: bounds.marks.wrapping_sub(bounds.offset), ..bounds };
        self.by_start.insert(pointer.wrapping_sub(bounds.offset), (self.clock, start));
    }

    /// The bounds of an address outside `bounds`, if its pointer may have been taken for that of the neighbour.
    pub fn across_seam(&self, address: u64, bounds: Bounds) -> Option<Bounds> {
        let start = address.wrapping_sub(bounds.offset);
        let (seam, side) = if (bounds.offset as i64) < 0 { (start, 0) } else { (start.wrapping_add(bounds.size), 1) };
        let both = self.seams.get(&seam).filter(|both| both[1 - side].object == bounds.object)?;
        moved(both[side], seam, address)
    }

    fn stored(&self, location: u64, pointer: u64) -> Option<Bounds> {
        let here = self.by_location.get(&location).filter(|&&(stored, _)| stored == pointer);
        here.map(|(_, bounds)| bounds).or_else(|| self.by_value.get(&pointer)).copied().filter(|_| location != 0)
    }

    fn around(&self, pointer: u64) -> Option<Bounds> {
        let holders =
            self.by_start.iter().filter_map(|(&start, &(time, bounds))| Some((time, moved(bounds, start, pointer)?)));
        holders.max_by_key(|&(time, _)| time).map(|(_, bounds)| bounds)
    }
}

impl Group {
    /// Gives the address of the bounds of a pointer that was loaded from `location`, or with null made from an integer.
    pub fn recall(&mut self, location: u64, pointer: u64) -> u64 {
        let placed = || self.objects.iter().filter(|object| object.address != 0 && !object.is_local);
        let foreign = Bounds { object: object::FOREIGN | object::GLOBAL, ..Bounds::default() };
        let shared = || {
            let tracked = memory::around(pointer as usize)?;
            let whole = Bounds { size: tracked.addresses.len() as u64, marks: tracked.marks.address(), ..foreign };
            moved(whole, tracked.addresses.start as u64, pointer)
        };
        let found = (self.escaped.stored(location, pointer))
            .or_else(|| placed().find_map(|object| moved(object.bounds, object.address, pointer)))
            .or_else(|| self.escaped.around(pointer))
            .or_else(shared);
        self.escaped.answer = found.unwrap_or(foreign);
        (&raw const self.escaped.answer).expose_provenance() as u64
    }
}
