//! The host's allocations, and the marks that say which of their bits are uninitialised.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::{Check, is_on, lock};
use crate::Error;
use crate::process::{delay_forks, prefer_huge_pages};

/// From this size on, faulting small pages in would take longer than the checks do.
const HUGE_PAGES_FROM: usize = 8 << 20;

/// Memory that starts as zeros, that costs nothing until it is touched, and that kernels reach by address.
pub(super) struct Shadow {
    base: usize,
    layout: std::alloc::Layout,
}

impl Shadow {
    pub fn new(bytes: usize) -> Result<Self, Error> {
        let failure = || Error::out_of_memory("the checks' shadow memory", format!("{bytes} bytes do not fit"));
        let layout = std::alloc::Layout::array::<u64>(bytes / 8 + 1).map_err(|_| failure())?;
        // SAFETY: the size is not zero.
        let base = unsafe { std::alloc::alloc_zeroed(layout) }.expose_provenance();
        if base == 0 {
            return Err(failure());
        }
        if bytes >= HUGE_PAGES_FROM {
            prefer_huge_pages(base..base + bytes, true);
        }
        Ok(Self { base, layout })
    }

    pub fn address(&self) -> u64 {
        self.base as u64
    }

    fn pointer(&self, bytes: &Range<usize>) -> *mut u8 {
        assert!(bytes.end <= self.layout.size());
        std::ptr::with_exposed_provenance_mut(self.base + bytes.start)
    }

    pub fn fill(&self, bytes: Range<usize>, byte: u8) {
        // SAFETY: the range is inside, and no reference to it exists.
        unsafe { self.pointer(&bytes).write_bytes(byte, bytes.len()) }
    }
}

impl Drop for Shadow {
    fn drop(&mut self) {
        // SAFETY: `new` allocated this block with this layout.
        unsafe { std::alloc::dealloc(std::ptr::with_exposed_provenance_mut(self.base), self.layout) }
    }
}

pub(super) struct Tracked {
    pub addresses: Range<usize>,
    /// As long as the allocation if uninitialised values are checked, and otherwise empty.
    pub marks: Shadow,
}

static ALLOCATIONS: Mutex<BTreeMap<usize, Arc<Tracked>>> = Mutex::new(BTreeMap::new());

fn is_tracking() -> bool {
    crate::settings::get().checks.in_kernels()
}

/// Notes a new allocation, which counts as initialised.
pub fn allocated(addresses: Range<usize>) -> Result<(), Error> {
    if is_tracking() {
        let marks = Shadow::new(if is_on(Check::Uninitialised) { addresses.len() } else { 0 })?;
        let _no_fork = delay_forks();
        lock(&ALLOCATIONS).insert(addresses.start, Arc::new(Tracked { addresses, marks }));
    }
    Ok(())
}

pub fn freed(address: usize) {
    if is_tracking() {
        let _no_fork = delay_forks();
        lock(&ALLOCATIONS).remove(&address);
    }
}

/// The allocation that holds `address`, or that ends there.
pub(super) fn around(address: usize) -> Option<Arc<Tracked>> {
    let _no_fork = delay_forks();
    let nearest = lock(&ALLOCATIONS).range(..=address).next_back()?.1.clone();
    (address <= nearest.addresses.end).then_some(nearest)
}

fn marks_of(addresses: &Range<usize>) -> Option<(Arc<Tracked>, Range<usize>)> {
    let tracked = is_on(Check::Uninitialised).then(|| around(addresses.start))??;
    let Range { start, end } = tracked.addresses;
    (addresses.end <= end).then(|| (tracked, addresses.start - start..addresses.end - start))
}

pub fn set_initialised(addresses: Range<usize>, is_initialised: bool) {
    if let Some((tracked, bytes)) = marks_of(&addresses) {
        tracked.marks.fill(bytes, if is_initialised { 0 } else { u8::MAX });
    }
}

/// Makes `target` as initialised as the bytes at `source` that it is a copy of.
pub fn copied(source: usize, target: Range<usize>) {
    let Some((to, to_bytes)) = marks_of(&target) else { return };
    match marks_of(&(source..source + target.len())) {
        // SAFETY: both ranges are inside their shadows, and no reference to them exists.
        Some((from, bytes)) => unsafe {
            to.marks.pointer(&to_bytes).copy_from(from.marks.pointer(&bytes), bytes.len())
        },
        None => to.marks.fill(to_bytes, 0),
    }
}
