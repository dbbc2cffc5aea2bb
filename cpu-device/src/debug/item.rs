//! The work-item that debug code is running, and the host functions that it calls.

use std::cell::Cell;

use kernel_ir::Query;
use kernel_ir::abi::ItemContext;

use super::fibers::Fiber;
use super::sub_groups::{MEET, Request, Roll};
use crate::backend::kernel_fn;

/// Debug code keeps its address in the pinned register, where debuggers also find the ids.
#[repr(C)]
pub(crate) struct Item<'a> {
    pub(super) context: ItemContext,
    wait: Wait<'a>,
    /// Only in a kernel with operations across sub-groups.
    roll: Option<&'a Roll>,
    /// This thread's [`CURRENT`], which would take too long to look up at each barrier.
    current: *const Cell<*const ItemContext>,
}

/// How a work-item lets the rest of its group have a turn.
#[derive(Clone, Copy)]
pub(super) enum Wait<'a> {
    Never,
    Fiber(*mut Fiber<'a>),
    Thread(&'a dyn Fn()),
}

thread_local! {
    /// For calls that a debugger makes, in which the pinned register may hold something else.
    static CURRENT: Cell<*const ItemContext> = const { Cell::new(std::ptr::null()) };
}

impl Item<'_> {
    /// Lends `work` a work-item, about which a debugger can ask meanwhile.
    #[inline(always)]
    pub(super) fn with<'a>(
        context: &ItemContext,
        wait: Wait<'a>,
        roll: Option<&'a Roll>,
        work: impl FnOnce(*mut Item<'_>),
    ) {
        CURRENT.with(|current| {
            let mut item = Item { context: *context, wait, roll, current };
            let item = &raw mut item;
            current.set(item.cast());
            work(item);
            if let Some(roll) = roll {
                // SAFETY: the kernel has returned.
                roll.end(number(unsafe { &(*item).context }));
            }
            current.set(std::ptr::null());
        });
    }
}

kernel_fn! {
    /// # Safety
    /// `item` is the one that the calling code was entered with.
    pub(crate) unsafe fn barrier(item: *const Item<'_>) {
        // SAFETY: the caller's promise.
        unsafe {
            match (*item).roll {
                Some(roll) => roll.barrier(number(&(*item).context), || pass(item)),
                None => pass(item),
            }
        }
    }
}

/// The local linear id.
fn number(context: &ItemContext) -> usize {
    let [lane, sub_group, size] = context[Query::SubGroup];
    (sub_group * size + lane) as usize
}

kernel_fn! {
    fn meet(rank: u64, request: u64, first: u64, second: u64) -> u64 {
        let item = CURRENT.get().cast::<Item<'_>>();
        // SAFETY: it is null unless a kernel is being called with this item, and `pass` is called from that kernel.
        unsafe {
            let Some(&Item { ref context, roll: Some(roll), .. }) = item.as_ref() else { return 0 };
            roll.meet(number(context), rank, Request::from_word(request), [first, second], || pass(item))
        }
    }
}

/// Lets the rest of the group have a turn.
///
/// # Safety
/// As for [`barrier`].
#[inline(always)]
unsafe fn pass(item: *const Item<'_>) {
    // SAFETY: the item outlives the call of the kernel.
    match unsafe { (*item).wait } {
        Wait::Never => {}
        // SAFETY: the calling code runs on that fiber.
        Wait::Fiber(fiber) => unsafe { Fiber::wait(fiber) },
        Wait::Thread(wait) => wait(),
    }
    // SAFETY: a work-item stays on the thread that it started on.
    unsafe { (*(*item).current).set(item.cast()) };
}

pub(super) const ANSWER: &str = "clift_answer";

kernel_fn! {
    fn answer(query: u32, dimension: u32) -> u64 {
        // SAFETY: it is null unless a kernel is being called with this context.
        let context = unsafe { CURRENT.get().as_ref() };
        context.and_then(|context| context[Query::ALL[query as usize]].get(dimension as usize).copied()).unwrap_or(0)
    }
}

pub(crate) fn host_function(name: &str) -> Option<*const u8> {
    match name {
        ANSWER => Some(answer as *const u8),
        MEET => Some(meet as *const u8),
        _ => None,
    }
}
