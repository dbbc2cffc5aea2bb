//! Decides between a variant and a rival for it, by giving them launches in turn.
//!
//! Only each one's best time counts, since a busy machine slows a launch and never speeds one up.

use std::time::Duration;

/// The rival gets this many launches, and as many more as make up this much work.
const LAUNCHES: u32 = 3;
const LEAST_WORK: Duration = Duration::from_micros(300);
/// As shares of the holder's time: what wins, and what is not worth another launch.
const WINNING: f64 = 0.94;
const HOPELESS: f64 = 1.15;

pub(super) struct Trial {
    /// The least time that a work-item has taken with each, in any unit.
    holder: u64,
    rival: u64,
    /// What the rival has run.
    launches: u32,
    work: Duration,
    pub is_rivals_turn: bool,
}

impl Trial {
    pub fn new(holder: u64) -> Self {
        Self { holder, rival: u64::MAX, launches: 0, work: Duration::ZERO, is_rivals_turn: true }
    }

    /// Notes a launch. Once the trial is over, gives whether the rival has won.
    pub fn record(&mut self, is_rival: bool, each: u64, work: Duration) -> Option<bool> {
        self.is_rivals_turn = !is_rival;
        if is_rival {
            (self.rival, self.launches, self.work) = (self.rival.min(each), self.launches + 1, self.work + work);
        } else {
            self.holder = self.holder.min(each);
        }
        let share = self.rival as f64 / self.holder as f64;
        // The holder has the last turn, in case the launches are getting shorter by themselves.
        let is_over = self.work >= LEAST_WORK && (share > HOPELESS || (self.launches >= LAUNCHES && !is_rival));
        is_over.then_some(share <= WINNING)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict and the number of launches, if `time` gives each one's from its number and whose turn it is.
    fn hold(time: impl Fn(u64, bool) -> u64) -> (bool, u64) {
        let mut trial = Trial::new(time(0, false));
        let mut launch = |number| {
            let each = time(number, trial.is_rivals_turn);
            Some((trial.record(trial.is_rivals_turn, each, Duration::from_micros(each))?, number))
        };
        (1..1000).find_map(&mut launch).unwrap()
    }

    #[test]
    fn a_rival_must_be_clearly_faster() {
        assert_eq!(hold(|_, is_rival| if is_rival { 800 } else { 1000 }), (true, 6));
        assert_eq!(hold(|_, is_rival| if is_rival { 980 } else { 1000 }), (false, 6));
    }

    #[test]
    fn a_slow_rival_gets_one_long_launch() {
        assert_eq!(hold(|_, is_rival| if is_rival { 2000 } else { 1000 }), (false, 1));
    }

    #[test]
    fn a_cold_start_does_not_lose_a_trial_of_short_launches() {
        assert!(hold(|number, is_rival| if number == 1 { 60 } else { 10 - 5 * u64::from(is_rival) }).0);
    }

    #[test]
    fn launches_that_shrink_by_themselves_crown_no_rival() {
        assert!(!hold(|number, _| 100_000 >> number).0);
    }
}
