//! Runs a group with barriers when no debugger is watching: each work-item is a fiber, and they take turns.

use std::io;
use std::sync::PoisonError;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::run::Group;
use crate::launch::STACK_MARGIN;

pub(super) fn run(group: &Group<'_>) -> io::Result<()> {
    let spare = || group.code.spare_stacks.lock().unwrap_or_else(PoisonError::into_inner);
    let mut stacks: Vec<DefaultStack> = {
        let _no_fork = crate::process::delay_forks();
        let mut spare = spare();
        let kept = spare.len().saturating_sub(group.items());
        spare.split_off(kept)
    };
    while stacks.len() < group.items() {
        stacks.push(DefaultStack::new(group.code.stack_bytes + STACK_MARGIN)?);
    }
    let fiber = |(number, stack)| {
        let body = move |yielder: &Yielder<(), ()>, ()| group.run_item(number, &|| yielder.suspend(()));
        // SAFETY: every fiber runs to its end, or is dropped, before this function returns and the borrow ends.
        unsafe { Coroutine::with_stack_unchecked(stack, body) }
    };
    let mut fibers: Vec<_> = stacks.into_iter().enumerate().map(fiber).collect();
    let mut any_waits = true;
    while std::mem::take(&mut any_waits) {
        for fiber in fibers.iter_mut().filter(|fiber| !fiber.done()) {
            any_waits |= matches!(fiber.resume(()), CoroutineResult::Yield(()));
        }
    }
    let _no_fork = crate::process::delay_forks();
    spare().extend(fibers.into_iter().map(Coroutine::into_stack));
    Ok(())
}
