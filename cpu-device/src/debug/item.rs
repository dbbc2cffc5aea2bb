//! The work-item that debug code is running, and the host functions that it calls.

use std::cell::Cell;

use kernel_ir::Query;
use kernel_ir::abi::ItemContext;

/// Debug code keeps its address in the pinned register, where debuggers also find the ids.
#[repr(C)]
pub(crate) struct Item<'a> {
    pub(super) context: ItemContext,
    /// Returns once the rest of the group has had its turn.
    pub(super) wait: &'a dyn Fn(),
}

thread_local! {
    /// For calls that a debugger makes, which may start from a frame where the pinned register holds something else.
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
    (unsafe { &*item }.wait)();
    CURRENT.set(item.cast());
}

pub(super) const ANSWER: &str = "clift_answer";

extern "C" fn answer(query: u32, dimension: u32) -> u64 {
    // SAFETY: it is null unless a kernel is being called with this context.
    let context = unsafe { CURRENT.get().as_ref() };
    context.and_then(|context| context[*Query::ALL.get(query as usize)?].get(dimension as usize).copied()).unwrap_or(0)
}

pub(crate) fn host_function(name: &str) -> Option<*const u8> {
    (name == ANSWER).then_some(answer as *const u8)
}
