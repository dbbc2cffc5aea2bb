//! Copies and fills. Every one, of a buffer, a rectangle or an image, works on a box of bytes.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use cpu_device::check::{self, Check};
use cpu_device::{host, pool};
use opencl_sys::cl_command_type;

use super::{Command, Memory, streaming};
use crate::abi::{HostPointer, Ref};
use crate::error::{ClResult, ensure, error};

/// A transfer up to this size takes about as long as waking a thread would, so its caller does it at once.
const BRIEF_BYTES: usize = 256 << 10;
/// Each thread that shares a transfer gets at least this much of it.
const SHARE_BYTES: usize = 256 << 10;

/// Where a box lies in some memory. Columns are counted in bytes.
#[derive(Clone, Copy)]
pub struct Rectangle {
    pub origin: [usize; 3],
    pub region: [usize; 3],
    /// From row to row and from slice to slice, at least as large as the region's rows and slices.
    pub pitches: [usize; 2],
}

impl Rectangle {
    pub fn linear(offset: usize, size: usize) -> Self {
        Self { origin: [offset, 0, 0], region: [size, 1, 1], pitches: [size; 2] }
    }

    /// A box whose pitches the host gives, with 0 meaning that there are no gaps.
    pub fn pitched(origin: [usize; 3], region: [usize; 3], [row, slice]: [usize; 2]) -> ClResult<Self> {
        ensure!(!region.contains(&0), InvalidValue, "the region {region:?} is empty");
        let row = if row == 0 { region[0] } else { row };
        ensure!(row >= region[0], InvalidValue, "a row pitch of {row} is less than the {} bytes of a row", region[0]);
        let least = row.saturating_mul(region[1]);
        let slice = if slice == 0 { least } else { slice };
        ensure!(slice >= least, InvalidValue, "a slice pitch of {slice} is less than the {least} bytes of a slice");
        Ok(Self { origin, region, pitches: [row, slice] })
    }

    /// From its first byte to just after its last, or `None` if that overflows.
    fn span(&self) -> Option<Range<usize>> {
        let offset = |[x, y, z]: [usize; 3]| {
            x.checked_add(y.checked_mul(self.pitches[0])?)?.checked_add(z.checked_mul(self.pitches[1])?)
        };
        let start = offset(self.origin)?;
        Some(start..start.checked_add(offset([self.region[0], self.region[1] - 1, self.region[2] - 1])?)?)
    }
}

/// A box of memory that is there to be read or written for as long as this value lives.
pub struct Block {
    _owner: Option<Ref<Memory>>,
    addresses: Range<usize>,
    region: [usize; 3],
    pitches: [usize; 2],
}

impl Block {
    pub fn of(memory: &Ref<Memory>, rectangle: Rectangle) -> ClResult<Self> {
        let span = rectangle.span().ok_or_else(|| error!(InvalidValue, "an offset or a size overflows"))?;
        ensure!(span.end <= memory.size, InvalidValue, "bytes {span:?} are outside an object of {}", memory.size);
        Ok(Self::at(Some(memory.clone()), memory.address(), span, rectangle))
    }

    pub fn in_host(pointer: HostPointer, rectangle: Rectangle) -> ClResult<Self> {
        ensure!(!pointer.is_null(), InvalidValue, "the host pointer is NULL");
        let span = rectangle.span().filter(|span| pointer.address().saturating_add(span.end) <= isize::MAX as usize);
        let span = span.ok_or_else(|| error!(InvalidValue, "an offset or a size overflows"))?;
        Ok(Self::at(None, pointer.address(), span, rectangle))
    }

    /// Part of a program's variable. The command that uses it must hold the program.
    pub fn in_program(address: usize, size: usize) -> Self {
        Self::at(None, address, 0..size, Rectangle::linear(0, size))
    }

    fn at(owner: Option<Ref<Memory>>, base: usize, span: Range<usize>, rectangle: Rectangle) -> Self {
        let Rectangle { region, pitches, .. } = rectangle;
        Self { _owner: owner, addresses: base + span.start..base + span.end, region, pitches }
    }

    pub fn address(&self) -> usize {
        self.addresses.start
    }

    pub fn addresses(&self) -> Range<usize> {
        self.addresses.clone()
    }

    /// Tells the checks that it has been written.
    pub fn note_initialised(&self) {
        if check::is_on(Check::Uninitialised) {
            self.rows().for_each(|row| check::memory::set_initialised(row, true));
        }
    }

    pub fn region(&self) -> [usize; 3] {
        self.region
    }

    pub fn check_apart_from(&self, other: &Self) -> ClResult {
        ensure!(!self.overlaps(other), MemCopyOverlap, "the source and the destination overlap");
        Ok(())
    }

    /// Walks the rows of both in order of address, so that boxes which only interleave count as apart.
    fn overlaps(&self, other: &Self) -> bool {
        let meet = |a: &Range<usize>, b: &Range<usize>| a.start.max(b.start) < a.end.min(b.end);
        if !meet(&self.addresses, &other.addresses) {
            return false;
        }
        let (mut ours, mut theirs) = (self.rows().peekable(), other.rows().peekable());
        while let (Some(a), Some(b)) = (ours.peek(), theirs.peek()) {
            if meet(a, b) {
                return true;
            }
            _ = if a.start < b.start { ours.next() } else { theirs.next() };
        }
        false
    }

    fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.region[1] * self.region[2]).map(|row| self.row(row)..self.row(row) + self.region[0])
    }

    /// The address of a row, counting through all the slices.
    fn row(&self, row: usize) -> usize {
        match self.region[2] {
            1 => self.address() + row * self.pitches[0],
            _ => self.address() + row % self.region[1] * self.pitches[0] + row / self.region[1] * self.pitches[1],
        }
    }

    fn bytes(&self) -> usize {
        self.region.iter().product()
    }

    /// Whether `copies` boxes like this one are more than the cache holds, in rows long enough to stream.
    fn outgrows_cache(&self, copies: usize) -> bool {
        let large = self.bytes() > SHARE_BYTES && self.region[0] >= 64 * streaming::LINE_BYTES;
        large && (self.bytes() * copies) as u64 >= host::processor().cache_bytes
    }

    fn has_gaps(&self) -> bool {
        self.addresses.len() != self.bytes()
    }

    /// Makes one long row of a box that has no gaps.
    fn flatten(&mut self) {
        self.region = [self.bytes(), 1, 1];
    }

    /// Calls `visit(row, columns)` for all of the box, on several threads if it is large. Within a row, pieces start at
    /// multiples of `unit`.
    fn for_each_piece(&self, unit: usize, visit: impl Fn(usize, Range<usize>) + Sync) {
        let (width, total) = (self.region[0], self.bytes());
        let visit_bytes = |bytes: Range<usize>| {
            for row in bytes.start / width..bytes.end.div_ceil(width) {
                visit(row, bytes.start.saturating_sub(row * width)..width.min(bytes.end - row * width));
            }
        };
        let threads = (total / SHARE_BYTES).min(pool::threads());
        if threads >= 2 {
            // More than one piece a thread, because helpers start late.
            let piece = total.div_ceil(threads * 4).next_multiple_of(unit);
            let next = AtomicUsize::new(0);
            pool::share(threads - 1, &|| {
                loop {
                    let start = next.fetch_add(piece, Relaxed);
                    if start >= total {
                        break;
                    }
                    visit_bytes(start..total.min(start + piece));
                }
            });
        } else if total > 0 {
            visit_bytes(0..total);
        }
    }
}

/// Copies one box to another that has as many rows, of the same length. How the rows fall into slices may differ.
pub fn copy(mut source: Block, mut target: Block) {
    assert_eq!((source.region[0], source.bytes()), (target.region[0], target.bytes()));
    if source.addresses == target.addresses && source.pitches == target.pitches {
        // Reading a `CL_MEM_USE_HOST_PTR` buffer into its own host memory.
        return;
    }
    if !source.has_gaps() && !target.has_gaps() {
        source.flatten();
        target.flatten();
    }
    if check::is_on(Check::Uninitialised) {
        source.rows().zip(target.rows()).for_each(|(from, to)| check::memory::copied(from.start, to));
    }
    let streams = source.outgrows_cache(2) && !source.overlaps(&target);
    source.for_each_piece(streaming::LINE_BYTES, |row, columns| {
        let from = (source.row(row) + columns.start) as *const u8;
        let to = (target.row(row) + columns.start) as *mut u8;
        // SAFETY: both pieces lie in live blocks.
        unsafe {
            if streams {
                streaming::copy(from, usize::MAX, to, columns.len())
            } else {
                to.copy_from(from, columns.len())
            }
        }
    });
}

pub fn copy_command(kind: cl_command_type, source: Block, target: Block) -> Command {
    Command::new(kind, source.bytes() <= BRIEF_BYTES, move || {
        copy(source, target);
        Ok(())
    })
}

/// A multiple of the size of every pattern and every pixel.
const PERIOD: usize = 128;
/// A pattern repeated, for long enough that a whole period can be read from anywhere in the first.
type Tile = [u8; 2 * PERIOD];

/// Repeats `pattern`, whose size is a power of two that divides the size of a row, over the box.
pub fn fill_command(kind: cl_command_type, mut target: Block, pattern: &[u8]) -> Command {
    let mut tile: Tile = [0; _];
    tile[..pattern.len()].copy_from_slice(pattern);
    for log_filled in pattern.len().ilog2()..tile.len().ilog2() {
        tile.copy_within(..1 << log_filled, 1 << log_filled);
    }
    let one_byte = pattern.iter().all(|&byte| byte == pattern[0]);
    if !target.has_gaps() {
        target.flatten();
    }
    Command::new(kind, target.bytes() <= BRIEF_BYTES, move || {
        target.note_initialised();
        let streams = target.outgrows_cache(1);
        target.for_each_piece(PERIOD, |row, columns| {
            let (start, bytes) = ((target.row(row) + columns.start) as *mut u8, columns.len());
            // SAFETY: the piece lies in a live block.
            unsafe {
                match (streams, one_byte) {
                    (true, _) => streaming::copy(tile.as_ptr(), PERIOD - 1, start, bytes),
                    (false, true) => start.write_bytes(tile[0], bytes),
                    (false, false) => lay_tiles(&tile, start, bytes),
                }
            }
        });
        Ok(())
    })
}

/// # Safety
/// The `bytes` from `start` may be written.
unsafe fn lay_tiles(tile: &Tile, start: *mut u8, bytes: usize) {
    /// Copying from the start of the piece lets `memcpy` use its widest stores; this much stays in the nearest cache.
    const LONGEST_COPY: usize = 8 << 10;
    let mut done = bytes.min(tile.len());
    // SAFETY: every copy stays within the piece, and reads only what has been written.
    unsafe {
        start.copy_from_nonoverlapping(tile.as_ptr(), done);
        while done < bytes {
            let step = done.min(LONGEST_COPY).min(bytes - done);
            start.add(done).copy_from_nonoverlapping(start, step);
            done += step;
        }
    }
}
