//! The work-item that debug code is running, and the host functions that it calls.

use std::cell::Cell;

use kernel_ir::Query;
use kernel_ir::abi::ItemContext;

use super::fibers::Fiber;

/// Debug code keeps its address in the pinned register, where debuggers also find the ids.
#[repr(C)]
pub(crate) struct Item<'a> {
    pub(super) context: ItemContext,
    pub(super) wait: Wait<'a>,
}

/// How a work-item lets the rest of its group have a turn.
#[derive(Clone, Copy)]
pub(super) enum Wait<'a> {
    Never,
    Fiber(*mut Fiber<'a>),
    Thread(&'a dyn Fn()),
}

thread_local! {
    /// The work-item of a thread that may be waiting at a barrier, where a call that a debugger makes would find
    /// something else in the pinned register.
    static CURRENT: Cell<*const ItemContext> = const { Cell::new(std::ptr::null()) };
}

impl Item<'_> {
    /// Lets a debugger ask about this item during `work`.
    pub(super) fn as_current(item: *const Self, work: impl FnOnce()) {
        CURRENT.set(item.cast());
        work();
        CURRENT.set(std::ptr::null());
    }
}

/// # Safety
/// `item` is the one that the calling code was entered with.
pub(crate) unsafe extern "C" fn barrier(item: *const Item<'_>) {
    // SAFETY: the item outlives the call of the kernel.
    match unsafe { (*item).wait } {
        Wait::Never => {}
        // SAFETY: the calling code runs on that fiber.
        Wait::Fiber(fiber) => unsafe { Fiber::wait(fiber) },
        Wait::Thread(wait) => wait(),
    }
}

pub(super) const ANSWER: &str = "clift_answer";
/// What [`ANSWER`] gives on a thread that is not a work-item's own.
pub(super) const NO_ANSWER: i64 = -1;

extern "C" fn answer(query: u32, dimension: u32) -> u64 {
    // SAFETY: it is null unless a kernel is being called with this context.
    let Some(context) = (unsafe { CURRENT.get().as_ref() }) else { return NO_ANSWER as u64 };
    context[Query::ALL[query as usize]].get(dimension as usize).copied().unwrap_or(0)
}

pub(crate) fn host_function(name: &str) -> Option<*const u8> {
    (name == ANSWER).then_some(answer as *const u8)
}
