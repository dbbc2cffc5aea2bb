//! One launch of a kernel: its arguments, its tiles, and the threads that claim them.

mod arguments;
mod claims;
mod pace;
mod scratch;
mod tallies;
mod tiles;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

pub use arguments::{Allocation, Argument, Rights};
pub(crate) use arguments::{ArgumentLayout, Packed};
use pace::Pace;
pub(crate) use scratch::{STACK_MARGIN, note_private_bounds, with_scratch};
pub use tiles::NdRange;
pub(crate) use tiles::{TileShape, Tiles};

use crate::check::CheckedLaunch;
use crate::fast::Variant;
use crate::{Error, Kernel, pool};

/// A launch of a kernel without loops is short up to this many instructions, counted before optimisation.
const SHORT_INSTRUCTIONS: u64 = 150_000;
/// How many free tiles each thread should get, so that uneven work evens out.
const TILES_PER_THREAD: u64 = 16;
/// A free tile should take no less than this.
const SHORTEST_TILE: Duration = Duration::from_micros(1);

pub struct Launch {
    pub(crate) kernel: Arc<Kernel>,
    pub(crate) range: NdRange,
    pub(crate) arguments: Packed,
    /// What the arguments of checked code point to.
    checked: Option<Box<CheckedLaunch>>,
}

impl Kernel {
    /// `arguments` are of the kinds and sizes that [`Kernel::info`] lists.
    pub fn launch<'a>(
        self: &Arc<Self>,
        range: &NdRange,
        arguments: impl Iterator<Item = Argument<'a>>,
    ) -> Result<Launch, Error> {
        let (checked, arguments) = if self.linked.checked.is_some() {
            let (checked, packed) = CheckedLaunch::new(self, range, &arguments.collect::<Vec<_>>())?;
            (Some(checked), packed)
        } else {
            (None, Packed::new(&self.layout, self.local_bytes(), arguments))
        };
        Ok(Launch { kernel: self.clone(), range: *range, arguments, checked })
    }
}

impl Launch {
    /// The instructions that the launch runs if no loop repeats, counted before optimisation.
    pub(crate) fn instructions(&self) -> u64 {
        self.range.items().saturating_mul(self.kernel.summary().inlined_size as u64)
    }

    /// Sets the floating-point modes that the kernel was built for, on one of our stacks.
    pub(crate) fn enter_modes(&self) {
        if self.kernel.info().flushes_denormals {
            crate::stack::flush_denormals();
        }
    }

    fn is_short(&self) -> bool {
        let summary = self.kernel.summary();
        !summary.has_loops && !summary.calls_host && self.instructions() <= SHORT_INSTRUCTIONS
    }

    /// Whether to run it on the enqueuing thread, if nothing that it depends on is left.
    pub fn prefers_caller(&self) -> bool {
        // On the caller, a backtrace reaches the host's own code. Without atomics it cannot be waiting for the host.
        let is_debugged = || !self.kernel.summary().may_wait && crate::debug::is_debugger_attached();
        self.is_short() || (self.kernel.debug.is_some() && is_debugged())
    }

    /// Runs the kernel on this thread and on any workers that are worth waking.
    pub fn run(&self) -> Result<(), Error> {
        self.checked.as_ref().map_or(Ok(()), |checked| checked.start())?;
        match &self.kernel.debug {
            _ if self.range.items() == 0 => Ok(()),
            Some(debug) => debug.run(self),
            None => self.run_fast(),
        }
    }

    pub(crate) fn run_fast(&self) -> Result<(), Error> {
        let variants = &self.kernel.variants;
        if self.is_short() {
            let variant = variants.choose(self, Duration::from_nanos(self.instructions() / 16))?;
            let tiles = Tiles::new(&self.range, variant.tile_shape, 1);
            return self.run_tiles(&variant, &tiles, std::iter::once(0..tiles.count()));
        }
        let mut variant = variants.choose(self, Duration::ZERO)?;
        let (expected, mut start) = (variant.expected_work(self), Instant::now());
        let pace = Pace::at(start);
        let most = TILES_PER_THREAD * pool::threads() as u64;
        let pieces = expected.map_or(most, |work| (work.div_duration_f32(SHORTEST_TILE) as u64).clamp(2, most));
        let tiles = Tiles::new(&self.range, variant.tile_shape, pieces);
        let (mut threads, mut done, mut work) =
            (expected.map_or(usize::MAX, |work| pace.threads(work)), 0, Duration::ZERO);
        // Unless the launch is known to be long, its first part shows whether it repays better code, or helpers.
        if threads == 1 || (expected.is_none() && variant.is_quick()) {
            done = tiles.count().div_ceil(pieces);
            self.run_tiles(&variant, &tiles, std::iter::once(0..done))?;
            work = start.elapsed();
            let rest = work.mul_f64((tiles.count() - done) as f64 / done as f64);
            threads = pace.threads(rest);
            if threads > 1
                && let Some(better) = variants.improve(self, &variant, rest)
            {
                (variant, start, work) = (better, Instant::now(), Duration::ZERO);
            }
        }
        let busy = AtomicU64::new(0);
        Self::share(done..tiles.count(), threads, &|runs| {
            let joined = Instant::now();
            self.run_tiles(&variant, &tiles, runs)?;
            busy.fetch_add(joined.elapsed().as_nanos() as u64, Relaxed);
            Ok(())
        })?;
        let end = Pace::note_end();
        variants.record(self, &variant, end - start, work + Duration::from_nanos(busy.into_inner()));
        Ok(())
    }

    pub(crate) fn share_variant(&self, variant: &Variant, tiles: &Tiles, numbers: Range<u64>) -> Result<(), Error> {
        Self::share(numbers, usize::MAX, &|runs| self.run_tiles(variant, tiles, runs))
    }

    /// Each thread that takes part, of at most `threads`, calls `work` once.
    pub(crate) fn share(
        numbers: Range<u64>,
        threads: usize,
        work: &(impl Fn(&mut dyn Iterator<Item = Range<u64>>) -> Result<(), Error> + Sync),
    ) -> Result<(), Error> {
        if numbers.is_empty() {
            return Ok(());
        }
        let threads = (numbers.end - numbers.start).min(pool::threads().min(threads) as u64) as usize;
        let claims = claims::Claims::new(numbers, threads);
        let failure = std::sync::OnceLock::new();
        pool::share(threads - 1, &|| {
            if let Err(error) = work(&mut claims.runs()) {
                let _ = failure.set(error);
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    }

    fn run_tiles(&self, variant: &Variant, tiles: &Tiles, runs: impl Iterator<Item = Range<u64>>) -> Result<(), Error> {
        tallies::with_copies(&self.arguments, &variant.tallies, |block| {
            with_scratch(variant.code.stack_bytes, self.arguments.local_bytes, &mut self.range.context(), |context| {
                self.enter_modes();
                for numbers in runs {
                    // SAFETY: the variant was compiled for this kernel's arguments and accepts this launch, and the stack is
                    // as large as its frames. What the kernel does with the user's pointers is the user's to answer for.
                    tiles.visit(&self.range, numbers, context, |context| unsafe {
                        variant.code.entry()(block.as_ptr(), context)
                    });
                }
            })
        })
    }
}
