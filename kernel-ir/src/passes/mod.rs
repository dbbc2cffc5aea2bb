//! The optimiser: passes over the code of one work-item. None reorders floating-point arithmetic.

mod addresses;
mod atomics;
mod context;
mod copy;
mod counters;
mod demote;
mod edit;
mod flatten;
mod hoist;
mod inline;
mod library;
mod memory;
mod partition;
mod prefetch;
mod promote;
mod prune;
mod ranges;
mod reassociate;
mod reducible;
mod retries;
mod rotate;
mod scalarise;
mod sink;
mod stores;
mod unroll;

pub use addresses::{mark_unwritten, peel_index_constants, streamable, unshare_tallies};
pub use atomics::expand_atomics;
pub(crate) use atomics::update_atomically;
pub use context::{Locals, bind_context, pass_context};
pub use copy::{Rules, copy, inline};
pub use counters::{Counter, bound_counters, counters, rebase_counters, test_after_steps};
pub use demote::{Cell, demote, demote_everything};
pub use edit::{Edit, edit, edit_uses, prepend, with_builder};
pub use flatten::flatten;
pub use hoist::hoist;
pub use inline::Inliner;
pub use library::{Library, Summary};
pub use prefetch::prefetch;
pub use promote::{close_loops, promote};
pub use prune::{incoming, prune};
pub use ranges::settle_ranges;
pub use reassociate::reassociate;
pub use reducible::make_reducible;
pub use rotate::rotate_loops;
pub use scalarise::{scalarise, split_assembled};
pub use sink::sink;
pub use unroll::unroll;

use crate::Function;

/// How much compile time a function is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Inlining and SSA form.
    Quick,
    /// Also unrolling, selections and loop-invariant code.
    Full,
}

impl Effort {
    /// How many instructions inlining may grow a function to.
    pub fn inlining_budget(self) -> usize {
        match self {
            Self::Quick => 4_000,
            Self::Full => 60_000,
        }
    }
}

/// Each round lets the next fold more: an unrolled loop makes an array's indexes constant, and so on.
const ROUND_LIMIT: usize = 14;
const UNROLLING_BUDGET: usize = 24_000;

/// Optimises a function whose flow is tidy, and leaves it tidy. `rules` apply to every copy on the way.
pub fn optimise(function: &mut Function, effort: Effort, rules: &mut impl Rules) {
    let mut budget = UNROLLING_BUDGET;
    for _ in 0..ROUND_LIMIT {
        let mut changed = prune(function);
        checked(function, "copy");
        changed |= promote(function);
        checked(function, "promote");
        if !changed && effort == Effort::Full {
            changed = retries::recognise_float_additions(function)
                || unroll(function, &mut budget)
                || test_after_steps(function) | hoist(function) | bound_counters(function) | flatten(function)
                || stores::merge_stores(function);
            checked(function, "loop passes");
        }
        if !changed {
            return;
        }
        *function = copy(function, rules);
    }
    prune(function);
}

/// Simplifies a function whose flow is reducible, and makes it tidy.
pub fn tidy(function: &mut Function) {
    *function = copy(function, &mut ());
    if prune(function) {
        *function = copy(function, &mut ());
        prune(function);
    }
}

/// In a debug build, stops at the pass that first produces malformed IR.
pub fn checked(function: &Function, pass: &str) {
    if cfg!(debug_assertions)
        && let Err(error) = crate::verify_function(function, None)
    {
        panic!("after {pass}: {error}\n{function}");
    }
}
