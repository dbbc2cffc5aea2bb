//! Decides when to compile, and for what.
//!
//! A kernel starts as *quick* code, which costs least to make. Optimised code is made once the time spent, or about
//! to be spent, is more than making it costs. It has as constants the inputs that have kept their values that long.
//! Once that has repaid itself many times, rivals with gangs of other widths are timed against it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use kernel_ir::workgroup::Lean;

use super::assumptions::{Assumptions, Input};
use super::compile::compile;
use super::trial::Trial;
use crate::backend::Code;
use crate::launch::TileShape;
use crate::settings::{self, Tier};
use crate::{Error, Launch};

/// How many variants a kernel keeps.
const VARIANT_LIMIT: usize = 24;
/// Constants gain less than optimising does, so they must have held for this many times the cost of compiling.
const RESPECIALISING_FACTOR: u32 = 4;
/// Most rivals lose, so one is made only after the kernel has run for this many times the cost.
const TRIAL_FACTOR: u32 = 5;
/// A variant runs this many launches before each trial, so that a slow rival adds little to their time.
const LAUNCHES_BEFORE_TRIAL: u32 = 6;
/// For each instruction that is left after unrolling, the kernel must have run this long: a third of what optimising
/// it takes, since a kernel that has run so long is likely to run on.
const NANOSECONDS_PER_INSTRUCTION: u64 = 14_000;

pub(crate) struct Variant {
    pub code: Code,
    pub tile_shape: TileShape,
    /// The words of the argument block that must point to a copy of their buffer for each thread.
    pub tallies: Vec<usize>,
    pub(super) assumptions: Assumptions,
    /// What its rivals would do otherwise.
    pub(super) leans: Vec<Lean>,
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

/// The best code so far for one set of assumptions.
struct Entry {
    variant: Arc<Variant>,
    /// How many of its rivals have had their trial.
    tried: usize,
    /// The launches that it has run since the last trial, and the least that a work-item took in one.
    launches: u32,
    least: u64,
    trial: Option<(Arc<Variant>, Trial)>,
}

impl Entry {
    fn new(variant: Arc<Variant>) -> Self {
        Self { variant, tried: 0, launches: 0, least: u64::MAX, trial: None }
    }

    fn record(&mut self, variant: &Variant, each: u64, work: Duration) {
        let is_holder = std::ptr::eq(variant, &*self.variant);
        match &mut self.trial {
            None if is_holder => (self.launches, self.least) = (self.launches.saturating_add(1), self.least.min(each)),
            Some((rival, trial)) if is_holder || std::ptr::eq(variant, &**rival) => {
                let Some(has_won) = trial.record(!is_holder, each, work) else { return };
                tracing::info!(lean = ?rival.assumptions.lean, has_won, "held a trial");
                *self = if has_won {
                    Self::new(rival.clone())
                } else {
                    Self { tried: self.tried, ..Self::new(self.variant.clone()) }
                };
            }
            _ => {}
        }
    }
}

#[derive(Default)]
struct History {
    /// Those that assume more come first.
    entries: Vec<Entry>,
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
        if !self.may_optimise(launch) || spent < self.price(launch) {
            return None;
        }
        if let Some(current) = current.filter(|current| !current.is_quick()) {
            let is_new = |input| current.assumptions.constant(input).is_none();
            if spent < self.price(launch) * RESPECIALISING_FACTOR || !self.settled(launch, ahead).any(is_new) {
                return None;
            }
        }
        let assumptions = Assumptions::specialised(launch, self.settled(launch, ahead));
        let size_limit = spent.as_nanos() / u128::from(NANOSECONDS_PER_INSTRUCTION);
        self.optimise(launch, assumptions, size_limit as usize).map(|variant| self.add(variant))
    }

    /// A rival for the variant of this entry, if it is that one's turn.
    fn rival(&mut self, launch: &Launch, at: usize) -> Option<Arc<Variant>> {
        let entry = &self.entries[at];
        if let Some((rival, trial)) = &entry.trial {
            return trial.is_rivals_turn.then(|| rival.clone());
        }
        let lean = *entry.variant.leans.get(entry.tried).filter(|_| entry.launches >= LAUNCHES_BEFORE_TRIAL)?;
        let is_repaid = self.clock - self.last_optimised >= self.price(launch) * TRIAL_FACTOR;
        (is_repaid && self.may_optimise(launch)).then_some(())?;
        let assumptions = Assumptions { lean, ..entry.variant.assumptions.clone() };
        let (rival, entry) = (Arc::new(self.optimise(launch, assumptions, usize::MAX)?), &mut self.entries[at]);
        rival.picoseconds.store(entry.least, Relaxed);
        (entry.tried, entry.trial) = (entry.tried + 1, Some((rival.clone(), Trial::new(entry.least))));
        Some(rival)
    }

    fn may_optimise(&self, launch: &Launch) -> bool {
        !self.is_stuck && launch.kernel.info().may_optimise && settings::get().tier.is_none()
    }

    fn optimise(&mut self, launch: &Launch, assumptions: Assumptions, size_limit: usize) -> Option<Variant> {
        let start = Instant::now();
        // Other code computes the same bits, so a fault in the optimiser need not cost the user the result.
        let outcome = match catch_unwind(AssertUnwindSafe(|| compile(&launch.kernel, assumptions, size_limit))) {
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

    fn add(&mut self, variant: Variant) -> Arc<Variant> {
        let variant = Arc::new(variant);
        let rank = |variant: &Variant| (!variant.is_quick(), variant.assumptions.constants.len());
        if self.entries.len() == VARIANT_LIMIT {
            let least_held = self.entries.iter().rposition(|known| rank(&known.variant) == rank(&variant));
            self.entries.remove(least_held.unwrap_or(0));
        }
        let at = self.entries.partition_point(|known| rank(&known.variant) > rank(&variant));
        self.entries.insert(at, Entry::new(variant.clone()));
        variant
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
        let at = history.entries.iter().position(|entry| entry.variant.assumptions.hold_for(launch));
        let current = at.map(|at| history.entries[at].variant.clone());
        let ahead = Duration::from_nanos(match history.picoseconds {
            0 => launch.instructions() / if launch.kernel.summary().has_loops { 4 } else { 24 },
            each => each.saturating_mul(launch.range.items()) / 1000,
        });
        if let Some(variant) =
            history.improve(launch, current.as_deref(), ahead).or_else(|| history.rival(launch, at?)).or(current)
        {
            return Ok(variant);
        }
        let assumptions = match settings::get().tier {
            None | Some(Tier::Quick) => Assumptions::quick(launch),
            Some(Tier::Vector) => Assumptions::specialised(launch, std::iter::empty()),
            Some(Tier::Specialised | Tier::Rival) => {
                Assumptions::specialised(launch, Input::optional(launch).into_iter())
            }
        };
        let mut variant = compile(&launch.kernel, assumptions, usize::MAX)?;
        if let (Some(Tier::Rival), Some(&lean)) = (settings::get().tier, variant.leans.first()) {
            variant = compile(&launch.kernel, Assumptions { lean, ..variant.assumptions }, usize::MAX)?;
        }
        Ok(history.add(variant))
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
        history.entries.iter_mut().for_each(|entry| entry.record(variant, each(work), work));
    }
}
