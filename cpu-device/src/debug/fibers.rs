//! Runs a group with barriers when nobody will stop in it: each work-item is a fiber, and they take turns in a ring.

use std::io;
use std::sync::PoisonError;

use corosensei::stack::DefaultStack;

use super::compile::DebugCode;
use super::item::Wait;
use super::run::Group;
use super::switch::{Registers, switch};
use crate::launch::STACK_MARGIN;

/// Addresses this far apart compete for the same lines of the first-level cache.
const CACHE_WAY_BYTES: usize = 4096;
/// How much further down each stack starts than the one before, so that the fibers' frames spread over the cache.
const STAGGER_BYTES: usize = 11 * 64;

/// A work-item, in the ring of those that have not returned.
#[repr(C)]
pub(super) struct Fiber<'a> {
    registers: Registers,
    next: *mut Self,
    previous: *mut Self,
    local: [u64; 3],
    group: &'a Group<'a>,
    /// Where the last one to return goes.
    owner: *mut Registers,
}

impl Fiber<'_> {
    /// Lets the others have their turn.
    ///
    /// # Safety
    /// `this` is the fiber that is running.
    #[inline(always)]
    pub unsafe fn wait(this: *mut Self) {
        // SAFETY: every other fiber in the ring is suspended or starting.
        unsafe {
            let next = (*this).next;
            (*(*next).next).registers.prefetch();
            switch(this.cast(), next.cast());
        }
    }

    unsafe extern "C" fn start(_: *mut Registers, this: *mut Registers) -> ! {
        let this = this.cast::<Self>();
        // SAFETY: the ring outlives its fibers, of which only one runs. This stack is left with nothing to drop.
        unsafe {
            (*(*this).next).registers.prefetch();
            (*this).group.run_item((*this).local, Wait::Fiber(this));
            let Self { next, previous, owner, .. } = *this;
            ((*previous).next, (*next).previous) = (next, previous);
            switch(this.cast(), if next == this { owner } else { next.cast() });
        }
        unreachable!("a fiber that has left the ring is never resumed")
    }
}

/// The stacks that one thread uses for a launch. They go back to the program afterwards.
pub(super) struct Fibers<'a> {
    code: &'a DebugCode,
    stacks: Vec<DefaultStack>,
}

impl<'a> Fibers<'a> {
    pub fn new(code: &'a DebugCode) -> Self {
        Self { code, stacks: Vec::new() }
    }

    fn with_spare<R>(code: &DebugCode, work: impl FnOnce(&mut Vec<DefaultStack>) -> R) -> R {
        let _no_fork = crate::process::delay_forks();
        work(&mut code.spare_stacks.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn run(&mut self, group: &Group<'_>) -> io::Result<()> {
        let items = group.items();
        if self.stacks.len() < items {
            Self::with_spare(self.code, |spare| self.stacks.extend(spare.drain(spare.len().saturating_sub(items)..)));
        }
        while self.stacks.len() < items {
            self.stacks.push(DefaultStack::new(self.code.stack_bytes + STACK_MARGIN)?);
        }
        let (mut owner, mut ring) = (Registers::default(), Vec::<Fiber<'_>>::with_capacity(items));
        let (owner, first) = (&raw mut owner, ring.as_mut_ptr());
        group.local_ids().enumerate().for_each(|(at, local)| {
            let unused_bytes = at * STAGGER_BYTES % CACHE_WAY_BYTES;
            // SAFETY: the stack is this fiber's alone, and the margin covers its unused top.
            let registers = unsafe { Registers::starting(Fiber::start, &self.stacks[at], unused_bytes) };
            let next = first.wrapping_add(if at + 1 == items { 0 } else { at + 1 });
            let previous = first.wrapping_add(at.checked_sub(1).unwrap_or(items - 1));
            ring.push(Fiber { registers, next, previous, local, group, owner });
        });
        // SAFETY: the ring has not moved, and control comes back only when it is empty.
        unsafe { switch(owner, first.cast()) };
        ring.iter().zip(&mut self.stacks).for_each(|(fiber, stack)| fiber.registers.bounds.keep_in(stack));
        Ok(())
    }
}

impl Drop for Fibers<'_> {
    fn drop(&mut self) {
        if !self.stacks.is_empty() {
            Self::with_spare(self.code, |spare| spare.append(&mut self.stacks));
        }
    }
}
