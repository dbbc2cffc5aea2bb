//! Decides when to compile, and for what.
//!
//! A kernel starts as *quick* code, which costs least to make. Optimised code is made once the time spent, or about
//! to be spent, is more than making it costs. It has as constants the inputs that have kept their values that long.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::assumptions::{Assumptions, Input};
use super::compile::compile;
use crate::backend::Code;
use crate::launch::TileShape;
use crate::settings::{self, Tier};
use crate::{Error, Launch};

/// How many variants a kernel keeps.
const VARIANT_LIMIT: usize = 24;
/// Constants gain less than optimising does, so they must have held for this many times the cost of compiling.
const RESPECIALISING_FACTOR: u32 = 4;
/// For each instruction that is left after unrolling, the kernel must have run this long: a third of what optimising
/// it takes, since a kernel that has run so long is likely to run on.
const NANOSECONDS_PER_INSTRUCTION: u64 = 14_000;

pub(crate) struct Variant {
    pub code: Code,
    pub tile_shape: TileShape,
    /// The words of the argument block that must point to a copy of their buffer for each thread.
    pub tallies: Vec<usize>,
    pub(super) assumptions: Assumptions,
    /// How long a work-item kept a thread busy in the last launch, or zero.
    pub(super) picoseconds: AtomicU64,
}

impl Variant {
    pub fn is_quick(&self) -> bool {
        self.assumptions.shape.is_none()
    }

    /// How long `launch` would take one thread.
    pub fn expected_work(&self, launch: &Launch) -> Option<Duration> {
        let each = self.picoseconds.load(Relaxed);
        (each > 0).then(|| Duration::from_nanos(each.saturating_mul(launch.range.items()) / 1000))
    }
}

#[derive(Default)]
pub(crate) struct Variants(Mutex<History>);

#[derive(Default)]
struct History {
    /// Those that assume more come first.
    variants: Vec<Arc<Variant>>,
    /// The time that the kernel has run for, in all and when it was last optimised.
    clock: Duration,
    last_optimised: Duration,
    optimisations: u32,
    /// How long optimising took last time.
    last_price: Duration,
    /// Optimising failed, so the kernel stays quick code.
    is_stuck: bool,
    /// Each optional input, its last value, and the clock when that last changed.
    inputs: Option<Vec<(Input, u64, Option<Duration>)>>,
    /// How long a work-item took in the last launch of any variant, or zero.
    picoseconds: u64,
}

impl History {
    /// A guess at what optimising costs. It rises for a kernel whose launches keep changing.
    fn price(&self, launch: &Launch) -> Duration {
        let size = launch.kernel.summary().inlined_size.min(100_000) as u32;
        let by_size = Duration::from_micros(1000) + Duration::from_micros(4) * size;
        by_size.max(self.last_price) * (1 + self.optimisations / 8)
    }

    fn observe(&mut self, launch: &Launch) {
        let first_values =
            || Input::optional(launch).into_iter().map(|input| (input, input.of(launch), None)).collect();
        for (input, value, changed) in self.inputs.get_or_insert_with(first_values) {
            if std::mem::replace(value, input.of(launch)) != *value {
                *changed = Some(self.clock);
            }
        }
    }

    /// The inputs that are worth a constant, if the coming launch takes `ahead`.
    fn settled(&self, launch: &Launch, ahead: Duration) -> impl Iterator<Item = Input> {
        let enough = self.price(launch) * RESPECIALISING_FACTOR;
        let inputs = self.inputs.iter().flatten();
        inputs
            .filter(move |(.., changed)| changed.is_none_or(|at| self.clock - at + ahead / 4 >= enough))
            .map(|&(input, ..)| input)
    }

    /// Optimised code in place of `current`, if the time behind and `ahead` repays it.
    fn improve(&mut self, launch: &Launch, current: Option<&Variant>, ahead: Duration) -> Option<Arc<Variant>> {
        let spent = self.clock - self.last_optimised + ahead;
        if self.is_stuck
            || !launch.kernel.info().may_optimise
            || spent < self.price(launch)
            || settings::get().tier.is_some()
        {
            return None;
        }
        if let Some(current) = current.filter(|current| !current.is_quick()) {
            let is_new = |input| current.assumptions.constant(input).is_none();
            if spent < self.price(launch) * RESPECIALISING_FACTOR || !self.settled(launch, ahead).any(is_new) {
                return None;
            }
        }
        let assumptions = Assumptions::specialised(launch, self.settled(launch, ahead));
        let (start, size_limit) = (Instant::now(), spent.as_nanos() / u128::from(NANOSECONDS_PER_INSTRUCTION));
        // Quick code computes the same bits, so a fault in the optimiser need not cost the user the result.
        let outcome = match catch_unwind(AssertUnwindSafe(|| self.add(launch, assumptions, size_limit as usize))) {
            Ok(Err(Error::NotYetRepaid { size })) => {
                self.last_price = Duration::from_nanos(size as u64 * NANOSECONDS_PER_INSTRUCTION);
                return None;
            }
            Ok(outcome) => outcome.map_err(|error| error.to_string()),
            Err(_) => Err("the optimiser panicked".into()),
        };
        (self.last_optimised, self.optimisations) = (self.clock, self.optimisations + 1);
        (self.is_stuck, self.last_price) = (outcome.is_err(), start.elapsed());
        outcome.inspect_err(|reason| tracing::warn!("`{}` stays unoptimised: {reason}", launch.kernel.info().name)).ok()
    }

    fn add(&mut self, launch: &Launch, assumptions: Assumptions, size_limit: usize) -> Result<Arc<Variant>, Error> {
        let variant = Arc::new(compile(&launch.kernel, assumptions, size_limit)?);
        let rank = |variant: &Variant| (!variant.is_quick(), variant.assumptions.constants.len());
        if self.variants.len() == VARIANT_LIMIT {
            let least_held = self.variants.iter().rposition(|known| rank(known) == rank(&variant));
            self.variants.remove(least_held.unwrap_or(0));
        }
        self.variants.insert(self.variants.partition_point(|known| rank(known) > rank(&variant)), variant.clone());
        Ok(variant)
    }
}

impl Variants {
    fn history(&self) -> MutexGuard<'_, History> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The code to run `launch` with. A launch too short to time passes a guess at its time as `untimed`.
    pub fn choose(&self, launch: &Launch, untimed: Duration) -> Result<Arc<Variant>, Error> {
        let _no_fork = crate::process::delay_forks();
        let mut history = self.history();
        history.observe(launch);
        history.clock += untimed;
        let current = history.variants.iter().find(|variant| variant.assumptions.hold_for(launch)).cloned();
        let ahead = Duration::from_nanos(match history.picoseconds {
            0 => launch.instructions() / if launch.kernel.summary().has_loops { 4 } else { 24 },
            each => each.saturating_mul(launch.range.items()) / 1000,
        });
        if let Some(variant) = history.improve(launch, current.as_deref(), ahead).or(current) {
            return Ok(variant);
        }
        let assumptions = match settings::get().tier {
            None | Some(Tier::Quick) => Assumptions::quick(launch),
            Some(Tier::Vector) => Assumptions::specialised(launch, std::iter::empty()),
            Some(Tier::Specialised) => Assumptions::specialised(launch, Input::optional(launch).into_iter()),
        };
        history.add(launch, assumptions, usize::MAX)
    }

    /// Better code than the quick `current` for the `rest` of a launch, if that repays it.
    pub fn improve(&self, launch: &Launch, current: &Variant, rest: Duration) -> Option<Arc<Variant>> {
        let _no_fork = crate::process::delay_forks();
        current.is_quick().then(|| self.history().improve(launch, Some(current), rest))?
    }

    /// `work` is the sum of the threads' times.
    pub fn record(&self, launch: &Launch, variant: &Variant, time: Duration, work: Duration) {
        let each = |all: Duration| ((all.as_nanos() as u64).saturating_mul(1000) / launch.range.items()).max(1);
        variant.picoseconds.store(each(work), Relaxed);
        let _no_fork = crate::process::delay_forks();
        let mut history = self.history();
        history.clock += time;
        history.picoseconds = each(time);
    }
}
