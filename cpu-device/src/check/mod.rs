//! The run-time half of `CLIFT_CHECK`; `kernel_ir::checks` is the other.
//!
//! Checked code calls the `hooks`, which find the state of its `launch` and `group`, and pass on to one module for each
//! check. A check that finds something has the `program` describe the place, and files a `report`. `memory` knows which
//! bytes of the host's allocations are initialised, from one launch to the next.

mod barriers;
mod bounds;
mod group;
mod hooks;
mod images;
mod launch;
pub mod memory;
mod pointers;
mod program;
mod races;
mod report;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use hooks::host_function;
pub use kernel_ir::checks::{Check, Checks};
pub(crate) use launch::CheckedLaunch;
pub(crate) use program::CheckedProgram;
pub use report::{Kind, report_host, summarise};

pub fn is_on(check: Check) -> bool {
    crate::settings::get().checks.has(check)
}

/// The most memory that a byte of a buffer takes, with its shadows.
pub fn memory_factor() -> usize {
    1 + usize::from(is_on(Check::Uninitialised)) + usize::from(is_on(Check::Races)) * races::SHADOW_FACTOR
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
