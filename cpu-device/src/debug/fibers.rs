//! Runs a group with barriers when nobody will stop in it: each work-item is a fiber, and they take turns.

use std::io;
use std::sync::PoisonError;

use corosensei::stack::{DefaultStack, STACK_ALIGNMENT, Stack, StackPointer};
use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::compile::DebugCode;
use super::run::Group;
use crate::launch::STACK_MARGIN;

/// Addresses this far apart compete for the same lines of the first-level cache.
const CACHE_WAY_BYTES: usize = 4096;
/// How much further down each stack starts than the one before: an odd number of cache lines.
const STAGGER_BYTES: usize = 11 * 64;

/// A stack whose top is left unused, so that the frames of a group's fibers spread over the cache.
pub(super) struct FiberStack {
    memory: DefaultStack,
    unused: usize,
}

const _: () = assert!(STAGGER_BYTES.is_multiple_of(STACK_ALIGNMENT));

// SAFETY: it is the lower part of a valid stack, with the same guard page and an aligned base.
unsafe impl Stack for &mut FiberStack {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.memory.base().get() - self.unused).expect("the stack is larger than its unused part")
    }

    fn limit(&self) -> StackPointer {
        self.memory.limit()
    }
}

/// The stacks that one thread uses for a launch. They go back to the program afterwards.
pub(super) struct Fibers<'a> {
    code: &'a DebugCode,
    stacks: Vec<FiberStack>,
}

impl<'a> Fibers<'a> {
    pub fn new(code: &'a DebugCode) -> Self {
        Self { code, stacks: Vec::new() }
    }

    fn with_spare<R>(code: &DebugCode, work: impl FnOnce(&mut Vec<FiberStack>) -> R) -> R {
        let _no_fork = crate::process::delay_forks();
        work(&mut code.spare_stacks.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn run(&mut self, group: &Group<'_>) -> io::Result<()> {
        while self.stacks.len() < group.items() {
            let spare = Self::with_spare(self.code, Vec::pop).map(|stack| Ok(stack.memory));
            let memory = spare.unwrap_or_else(|| DefaultStack::new(self.code.stack_bytes + STACK_MARGIN))?;
            self.stacks.push(FiberStack { memory, unused: self.stacks.len() * STAGGER_BYTES % CACHE_WAY_BYTES });
        }
        let mut waiting = Vec::with_capacity(group.items());
        for (number, stack) in (0..group.items()).zip(&mut self.stacks) {
            let body = move |yielder: &Yielder<(), ()>, ()| group.run_item(number, &|| yielder.suspend(()));
            // SAFETY: every fiber runs to its end, or is dropped, before this function returns and the borrow ends.
            let mut fiber = unsafe { Coroutine::with_stack_unchecked(stack, body) };
            if let CoroutineResult::Yield(()) = fiber.resume(()) {
                waiting.push(fiber);
            }
        }
        while !waiting.is_empty() {
            waiting.retain_mut(|fiber| matches!(fiber.resume(()), CoroutineResult::Yield(())));
        }
        Ok(())
    }
}

impl Drop for Fibers<'_> {
    fn drop(&mut self) {
        Self::with_spare(self.code, |spare| spare.append(&mut self.stacks));
    }
}
