//! The bodies of built-ins, each compiled on its first use in the process.

use std::sync::{Arc, RwLock};

use builtins::{Implementation, Overload};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Options, Unit, Version};

/// Nobody waits for this lock: in the child of a `fork`, its holder may be gone.
static BODIES: RwLock<FxHashMap<Overload, Arc<Unit>>> = RwLock::new(FxHashMap::with_hasher(FxBuildHasher));

/// The unit that defines `overload`, or `None` if it is emitted in place. An error is the log of a faulty body.
pub(crate) fn body(overload: &Overload) -> Result<Option<Arc<Unit>>, String> {
    if let Some(unit) = BODIES.try_read().ok().and_then(|bodies| bodies.get(overload).cloned()) {
        return Ok(Some(unit));
    }
    let Implementation::Source(source) = overload.implementation() else { return Ok(None) };
    let options = Options { version: Version::CL3_0, inhibit_warnings: true, ..Options::default() };
    let outcome = Unit::build(source.as_bytes(), &options, &[], true);
    let unit = Arc::new(outcome.value.ok_or(outcome.log)?);
    if let Ok(mut bodies) = BODIES.try_write() {
        bodies.insert(overload.clone(), unit.clone());
    }
    Ok(Some(unit))
}
