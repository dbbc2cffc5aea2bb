//! Finds data races from the last write and one read of each word of shared memory.
//!
//! Two accesses are ordered if one work-item made both, or if a group or sub-group that both are in passed a barrier for
//! that memory between them. Remembering so little can hide a race among many accesses to one word, but cannot invent one.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64};

use kernel_ir::checks::abi::{Touch, Use, object};

use super::hooks::{Caller, Complaint};
use super::launch::Object;
use super::memory::Shadow;
use super::report::Kind;
use crate::Error;

const WORD_BYTES: u64 = 4;
const READ: usize = 0;
const WRITE: usize = 1;

/// The shadow of one word: the stamp and the place of a read, and of a write. All zeros is untouched.
#[derive(Default)]
pub(super) struct Cell {
    stamps: [AtomicU64; 2],
    places: [AtomicU32; 2],
}

pub(super) const SHADOW_FACTOR: usize = size_of::<Cell>() / WORD_BYTES as usize;

/// The fields of a stamp. `BYTES` has a bit for each byte of the word that was touched.
const BYTES: u64 = 0xf;
const ATOMIC: u64 = 1 << 4;
/// Another group has read the same bytes.
const WIDELY_READ: u64 = 1 << 5;
const ITEM: u64 = 0x1fff << 6;
/// It stops at its highest value, where nothing can be judged any more.
const EPOCH: u64 = 0x1_ffff << 19;
/// Groups whose numbers differ only in higher bits are taken for one.
const GROUP: u64 = 0x3_ffff << 36;
/// A digest of the value written, or zero.
const VALUE: u64 = 0x3ff << 54;

const _: () = assert!(builtins::MAX_GROUP_ITEMS as u64 <= field(ITEM, ITEM) + 1);

const fn field(stamp: u64, mask: u64) -> u64 {
    (stamp & mask) >> mask.trailing_zeros()
}

const fn placed(value: u64, mask: u64) -> u64 {
    value << mask.trailing_zeros() & mask
}

/// Where an object's cells are.
#[derive(Clone, Copy, Default)]
pub(super) struct Watched {
    cells: u64,
    /// How far the object starts from the word of the first cell, and its size.
    start: u64,
    size: u64,
}

impl Watched {
    pub fn new(cells: &[Cell], start: u64, size: u64) -> Self {
        let is_covered = start + size <= cells.len() as u64 * WORD_BYTES;
        Self { cells: cells.as_ptr().expose_provenance() as u64, start, size: if is_covered { size } else { 0 } }
    }
}

pub(super) fn cells(bytes: usize) -> Vec<Cell> {
    std::iter::repeat_with(Cell::default).take(bytes.div_ceil(WORD_BYTES as usize)).collect()
}

/// Gives cells to each object in global memory that may be written, and the same ones to those that overlap it.
pub(super) fn watch_global_memory(objects: &mut [Object]) -> Result<Vec<Shadow>, Error> {
    let mut rest: Vec<_> = objects.iter_mut().filter(|object| object.bounds.object & object::GLOBAL != 0).collect();
    rest.sort_by_key(|object| object.addresses().start);
    let (mut rest, mut shadows, mut watched_bytes) = (&mut rest[..], Vec::new(), 0);
    while let Some(first) = rest.first() {
        let (mut span, mut count) = (first.addresses(), 1);
        while let Some(next) = rest.get(count).filter(|next| next.addresses().start < span.end) {
            (span.end, count) = (span.end.max(next.addresses().end), count + 1);
        }
        let overlapping = rest.split_off_mut(..count).unwrap_or_default();
        if overlapping.iter().any(|object| object.bounds.object & object::WATCHED != 0) {
            // The system would promise the memory, and then kill the host for using it.
            watched_bytes += span.end - span.start;
            if watched_bytes > crate::host::memory_bytes() / super::memory_factor() as u64 {
                let reason = format!("the launch may write {watched_bytes} bytes; `all,no-races` needs far less");
                return Err(Error::out_of_memory("the race check", reason));
            }
            let shadow = Shadow::new((span.end - span.start).div_ceil(WORD_BYTES) as usize * size_of::<Cell>())?;
            for object in overlapping {
                let start = object.addresses().start - span.start;
                object.watched = Watched { cells: shadow.address(), start, size: object.bounds.size };
                object.bounds.object |= object::WATCHED;
            }
            shadows.push(shadow);
        }
    }
    Ok(shadows)
}

/// A group's time in one kind of memory. The barriers of a sub-group advance its own time, and one of the whole group
/// takes all to a time that none has reached.
#[derive(Clone, Copy, Default)]
pub(super) struct Clock {
    barriers: u32,
    /// The time just after the last of those, and the latest that any access has been made at.
    floor: u64,
    latest: u64,
}

impl Clock {
    #[inline]
    fn time(&mut self, barriers: u32, sub_group_barriers: u32) -> u64 {
        if barriers > self.barriers {
            (self.barriers, self.floor) = (barriers, self.latest + 1);
        }
        let time = (self.floor + u64::from(sub_group_barriers)).min(field(EPOCH, EPOCH));
        self.latest = self.latest.max(time);
        time
    }
}

/// What orders earlier accesses of a group before the one being made, as parts of a stamp.
#[derive(Clone, Copy)]
struct Order {
    floor: u64,
    /// The bits in which work-items of different sub-groups differ.
    sub_group: u64,
}

impl Order {
    /// Whether nothing orders two accesses that share a byte.
    #[inline]
    fn are_concurrent(self, old: u64, new: u64) -> bool {
        let differences = old ^ new;
        let is_same_turn =
            if differences & self.sub_group == 0 { differences & EPOCH == 0 } else { old & EPOCH >= self.floor };
        let is_unordered = differences & ITEM != 0 && is_same_turn && new & EPOCH != EPOCH;
        old & new & BYTES != 0 && (differences & GROUP != 0 || old & WIDELY_READ != 0 || is_unordered)
    }
}

impl Cell {
    /// Notes an access. Each side publishes its own stamp before it reads the other, so one of two threads sees both.
    #[inline]
    fn note(&self, side: usize, new: u64, place: u32, is_local: bool, order: Order) -> (u64, u32) {
        let (mut old, old_place) = (self.stamps[side].load(Relaxed), self.places[side].load(Relaxed));
        let mut kept = new;
        if side == READ && order.are_concurrent(old, new) && (old ^ new) & (BYTES | ATOMIC) == 0 {
            // The earlier read stays, since the later reader is the more likely to write next.
            kept = if (old ^ new) & GROUP == 0 { old } else { old | WIDELY_READ };
        } else if (old ^ new) & !(BYTES | VALUE) == 0 && old & BYTES & !new != 0 && old_place == place {
            kept = (new | old & BYTES) & !VALUE;
        } else if old_place != place {
            self.places[side].store(place, Relaxed);
        }
        match () {
            () if kept == old => {}
            () if is_local => self.stamps[side].store(kept, Relaxed),
            () => old = self.stamps[side].swap(kept, SeqCst),
        }
        (old, if old_place == 0 { place } else { old_place })
    }
}

impl Caller<'_> {
    #[inline]
    pub fn watch(&mut self, touch: Touch, object: u64, offset: u64, digest: u64) {
        let Some(&Object { watched, is_local, .. }) = self.group.objects.get((object & object::NUMBER) as usize) else {
            return;
        };
        if offset.saturating_add(touch.bytes.into()) > watched.size {
            return;
        }
        let (memory, sub_group) = (usize::from(!is_local), placed(self.group.sub_group_size.wrapping_neg(), ITEM));
        let clock = &mut self.group.clocks[memory];
        let epoch = clock.time(self.item.epochs[memory], self.item.sub_group_epochs[memory]);
        let order = Order { floor: placed(clock.floor, EPOCH), sub_group };
        let mut stamp =
            placed(self.item.number, ITEM) | placed(epoch, EPOCH) | placed(self.group.number, GROUP) | digest & VALUE;
        if touch.usage.is_atomic() {
            let launch = self.group.launch();
            self.group.has_acquired = launch.program().catalogue.hands_over[launch.kernel.index];
            stamp |= ATOMIC;
        } else if digest != 0 && digest & VALUE == 0 {
            stamp |= placed(1, VALUE);
        }
        let (start, side) = (watched.start + offset, usize::from(touch.usage.writes()));
        let (end, mut is_reported) = (start + u64::from(touch.bytes), false);
        let mut word = start / WORD_BYTES;
        while word * WORD_BYTES < end {
            let (skipped, reached) =
                (start.saturating_sub(word * WORD_BYTES), (end - word * WORD_BYTES).min(WORD_BYTES));
            let new = stamp | ((1 << reached) - (1 << skipped));
            // SAFETY: the access is inside the object, each of whose words has a cell for as long as the launch lasts.
            let cell =
                unsafe { &*std::ptr::with_exposed_provenance::<Cell>(watched.cells as usize).add(word as usize) };
            let (same, same_place) = cell.note(side, new, self.place as u32, is_local, order);
            let opposite = cell.stamps[1 - side].load(SeqCst);
            let clashes = |old: u64| order.are_concurrent(old, new) && old & new & ATOMIC == 0;
            // Work-items that all write one value, as to a flag, get the same result in any order.
            let is_same_value = (same ^ new) & VALUE == 0 && new & VALUE != 0;
            let clash = match () {
                () if clashes(opposite) => Some((opposite, 1 - side, cell.places[1 - side].load(Relaxed))),
                () if side == WRITE && clashes(same) && !is_same_value => Some((same, WRITE, same_place)),
                () => None,
            };
            if let Some(clash) = clash.filter(|_| !is_reported && !self.group.has_acquired) {
                self.race(touch, object, offset, clash);
                is_reported = true;
            }
            word += 1;
        }
    }

    #[cold]
    fn race(&self, touch: Touch, object: u64, offset: u64, (old, side, other_place): (u64, usize, u32)) {
        self.report(Kind::DataRace, || {
            let (group, number) = (&*self.group, field(old, GROUP));
            let is_own_group = number == group.number & field(GROUP, GROUP);
            let who = match () {
                () if is_own_group && old & WIDELY_READ == 0 => group.describe_item(group.number, field(old, ITEM)),
                () if is_own_group || group.counts().iter().product::<u64>() > field(GROUP, GROUP) => {
                    "another group".into()
                }
                () => group.describe_item(number, field(old, ITEM)) + " of another group",
            };
            let own = if touch.usage == Use::AtomicRead { Use::Read } else { touch.usage };
            let message = format!(
                "{} at index {} of {} races with a {} by {who}",
                own.name(),
                offset as i64 / group.element_bytes(object, touch.bytes),
                group.describe_object(object),
                if side == WRITE { "write" } else { "read" },
            );
            Complaint { message, object, other_place: other_place.into() }
        });
    }
}
