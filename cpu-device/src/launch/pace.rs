//! Decides how many threads a launch is worth.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::pool;

/// The least work for each thread that repays handing it over, to one that is spinning and to one that sleeps.
const SHARE_OF_AWAKE: Duration = Duration::from_micros(2);
const SHARE_OF_ASLEEP: Duration = Duration::from_micros(6);

thread_local! {
    static LAST_END: Cell<Option<Instant>> = const { Cell::new(None) };
}

pub(super) struct Pace {
    least_share: Duration,
}

impl Pace {
    /// While launches follow each other closely, helpers that are woken once stay awake.
    pub fn at(start: Instant) -> Self {
        let follows_closely = LAST_END.get().is_some_and(|end| start - end < pool::SPIN);
        Self { least_share: if follows_closely { SHARE_OF_AWAKE } else { SHARE_OF_ASLEEP } }
    }

    /// How many threads to give what takes one of them `work`.
    pub fn threads(&self, work: Duration) -> usize {
        (work.div_duration_f32(self.least_share) as usize).max(1)
    }

    /// Gives the time.
    pub fn note_end() -> Instant {
        let end = Instant::now();
        LAST_END.set(Some(end));
        end
    }
}
