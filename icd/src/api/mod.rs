//! One safe function for each call of the API. It checks the arguments as the specification says, and then asks the
//! runtime. Its parameters are those of the C function, in order, as `abi` converts them.

#![allow(clippy::too_many_arguments, reason = "the specification chooses the parameters")]

pub mod absent;
pub mod buffer;
mod capabilities;
pub mod context;
pub mod device;
pub mod event;
pub mod image;
pub mod image_commands;
pub mod kernel;
pub mod launch;
pub mod memory;
pub mod platform;
pub mod program;
pub mod queue;
pub mod sampler;
pub mod svm;
pub mod usm;
pub mod variables;

use crate::abi::{Handle, Kind, OutList};
use crate::error::{ClResult, ensure};

pub fn retain<K: Kind>(object: Handle<K>) -> ClResult {
    object.retain();
    Ok(())
}

pub fn release<K: Kind>(object: Handle<K>) -> ClResult {
    object.release()
}

/// The checks of a call that lists platforms or devices.
fn check_asks_for_something<T>(out: &OutList<T>) -> ClResult {
    ensure!(out.capacity() != Some(0), InvalidValue, "the list has room for nothing");
    ensure!(
        out.capacity().is_some() || out.wants_length(),
        InvalidValue,
        "neither the list nor its length is asked for"
    );
    Ok(())
}
