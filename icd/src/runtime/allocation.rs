//! The memory behind buffers, images and shared virtual memory.

use std::alloc::{Layout, alloc, dealloc};
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use cpu_device::check;

use super::limits;
use crate::error::{ClResult, error};

/// Unused bytes on each side, so that a kernel which overruns by a few elements, even of `double16`, harms nothing.
const SLACK: usize = 1024;
/// From this size on, huge pages save more in faults and TLB misses than their rounding wastes.
const HUGE_PAGES_FROM: usize = 4 << 20;

/// The usable bytes of all live allocations.
static ALLOCATED: AtomicUsize = AtomicUsize::new(0);

pub struct Allocation {
    base: usize,
    layout: Layout,
    usable: Range<usize>,
}

impl Allocation {
    /// `size` bytes that are not initialised. `alignment` is a power of two.
    pub fn new(size: usize, alignment: usize) -> ClResult<Self> {
        let failure = || error!(AllocationFailure, "the system has no room for {size} bytes");
        let alignment = alignment.max(limits::ALIGNMENT);
        // Aligning by hand keeps to plain `malloc`, which reuses freed blocks better than `memalign` does.
        let total = size.checked_add(2 * SLACK + alignment).ok_or_else(failure)?;
        let layout = Layout::array::<u8>(total).map_err(|_| failure())?;
        let most = limits::global_bytes();
        ALLOCATED.fetch_update(Relaxed, Relaxed, |used| used.checked_add(size).filter(|&used| used <= most)).map_err(
            |used| {
                error!(AllocationFailure, "{used} of the device's {most} bytes are in use, so {size} more do not fit")
            },
        )?;
        // SAFETY: the size is not zero.
        let base = unsafe { alloc(layout) } as usize;
        if base == 0 {
            ALLOCATED.fetch_sub(size, Relaxed);
            return Err(failure());
        }
        let start = (base + SLACK).next_multiple_of(alignment);
        if size >= HUGE_PAGES_FROM {
            cpu_device::process::prefer_huge_pages(base..base + total, true);
        }
        let allocation = Self { base, layout, usable: start..start + size };
        check::memory::allocated(allocation.addresses())?;
        Ok(allocation)
    }

    pub fn addresses(&self) -> Range<usize> {
        self.usable.clone()
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        check::memory::freed(self.usable.start);
        ALLOCATED.fetch_sub(self.usable.len(), Relaxed);
        // SAFETY: `new` allocated this block with this layout.
        unsafe { dealloc(self.base as *mut u8, self.layout) };
    }
}
