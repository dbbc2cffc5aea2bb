//! The objects behind the handles, and the graph of commands that runs them. Nothing here knows how a call is spelled.

mod allocation;
mod binary;
pub mod compiler;
mod context;
mod device;
mod event;
pub mod graph;
mod image;
mod kernel;
pub mod limits;
mod memory;
pub mod mistakes;
pub mod pixel;
mod program;
mod queue;
mod sampler;
mod streaming;
pub mod transfer;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use allocation::Allocation;
pub use binary::{Binary, BinaryKind};
pub use context::{Context, Unified};
pub use device::{Device, Platform};
pub use event::{Event, Moment, now};
pub use image::{Image, Shape};
pub use kernel::{Argument, Kernel};
pub use memory::{Backing, Flags, Mapping, Memory};
pub use program::{Origin, Program};
pub use queue::{Command, Queue};
pub use sampler::Sampler;

use crate::abi::Destructor;

/// A panic has already become an error for its caller, and must not make every later call fail as well.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The host's destructor callbacks, which run newest first when their owner is dropped.
#[derive(Default)]
pub struct Destructors(Mutex<std::collections::VecDeque<Destructor>>);

impl Destructors {
    pub fn add(&self, destructor: Destructor) {
        lock(&self.0).push_front(destructor);
    }
}
