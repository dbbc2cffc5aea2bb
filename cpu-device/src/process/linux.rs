use std::cell::Cell;
use std::io;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Once, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use corosensei::stack::{DefaultStack, Stack};

/// Starts a detached thread that takes none of the signals meant for the host's threads.
pub fn spawn(name: String, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let (mut blocked, mut previous) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: `sigfillset` initialises `blocked` before it is read.
    unsafe {
        libc::sigfillset(blocked.as_mut_ptr());
        // These belong to the thread that caused them; blocked, they would bypass the host's handlers.
        for own in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGPROF] {
            libc::sigdelset(blocked.as_mut_ptr(), own);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, blocked.as_ptr(), previous.as_mut_ptr());
    }
    let spawned = super::spawn_plainly(name, body);
    // SAFETY: the first call of `pthread_sigmask` initialised `previous`.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, previous.as_ptr(), std::ptr::null_mut()) };
    spawned
}

/// Has `before` run ahead of every `fork`, and `parent` and `child` after it, all on the forking thread.
pub fn around_fork(before: extern "C" fn(), parent: extern "C" fn(), child: extern "C" fn()) {
    // SAFETY: the library is never unmapped, so the handlers stay valid.
    unsafe { libc::pthread_atfork(Some(before), Some(parent), Some(child)) };
}

static FORKS: AtomicUsize = AtomicUsize::new(0);
static FORK_GATE: RwLock<()> = RwLock::new(());

thread_local! {
    // Neither has a destructor, so they work in exit handlers too.
    static DELAYS: Cell<usize> = const { Cell::new(0) };
    static CLOSED_GATE: Cell<Option<ManuallyDrop<RwLockWriteGuard<'static, ()>>>> = const { Cell::new(None) };
}

fn watch_forks() {
    extern "C" fn close_gate() {
        CLOSED_GATE.set(Some(ManuallyDrop::new(FORK_GATE.write().unwrap_or_else(PoisonError::into_inner))));
    }
    extern "C" fn open_gate() {
        drop(CLOSED_GATE.take().map(ManuallyDrop::into_inner));
    }
    extern "C" fn in_child() {
        FORKS.fetch_add(1, Relaxed);
        open_gate();
    }
    static WATCHING: Once = Once::new();
    WATCHING.call_once(|| around_fork(close_gate, open_gate, in_child));
}

/// A number that changes in a forked child, without the system call that asking for the process id takes.
pub fn forks() -> usize {
    watch_forks();
    FORKS.load(Relaxed)
}

/// While one of these lives, `fork` waits. Hold one around any lock that a child may need, since a lock that another
/// thread holds at the fork stays locked in the child for ever. Never hold one while a kernel or the host's code runs.
pub struct ForkDelay(#[expect(dead_code, reason = "held for its drop")] Option<RwLockReadGuard<'static, ()>>);

pub fn delay_forks() -> ForkDelay {
    watch_forks();
    // A second read lock would queue behind a waiting fork, which waits for the first.
    let outermost = DELAYS.replace(DELAYS.get() + 1) == 0;
    ForkDelay(outermost.then(|| FORK_GATE.read().unwrap_or_else(PoisonError::into_inner)))
}

impl Drop for ForkDelay {
    fn drop(&mut self) {
        DELAYS.set(DELAYS.get() - 1);
    }
}

/// Stops this thread as a breakpoint would. A debugger must be attached.
pub(crate) fn stop_in_debugger() {
    // SAFETY: the debugger takes the signal.
    unsafe { libc::raise(libc::SIGTRAP) };
}

/// Says whether the whole pages within `addresses` are worth backing with huge pages.
pub fn prefer_huge_pages(addresses: Range<usize>, huge: bool) {
    // SAFETY: this advice changes no contents.
    unsafe { advise(addresses, if huge { libc::MADV_HUGEPAGE } else { libc::MADV_NOHUGEPAGE }) }
}

/// Lets the system take back the pages of a stack, but for `kept_bytes` at its top.
pub(crate) fn trim_stack(stack: &mut DefaultStack, kept_bytes: usize) {
    // SAFETY: nothing runs on a stack that is lent to us.
    unsafe { advise(stack.limit().get()..stack.base().get() - kept_bytes, libc::MADV_DONTNEED) }
}

unsafe fn advise(addresses: Range<usize>, advice: libc::c_int) {
    let page = region::page::size();
    let (start, end) = (addresses.start.next_multiple_of(page), addresses.end / page * page);
    if start < end {
        // SAFETY: the caller vouches for the advice. If it is refused, we lose only speed or space.
        unsafe { libc::madvise(start as *mut libc::c_void, end - start, advice) };
    }
}

/// What the system knows of a stack, which on Linux is nothing.
#[derive(Default)]
pub(crate) struct StackBounds {}

impl StackBounds {
    pub fn of(_stack: &DefaultStack) -> Self {
        Self {}
    }

    pub fn current() -> Self {
        Self {}
    }

    pub unsafe fn enter(&self) {}

    pub fn keep_in(&self, _stack: &mut DefaultStack) {}
}

/// Readies this thread for compiled code, which another core may have written where other code was before.
#[inline]
pub(crate) fn prepare_to_run(_frame_bytes: usize) {
    // SAFETY: it only drops the instructions that this core has fetched ahead.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("isb", options(nostack, preserves_flags))
    };
}

/// Machine code in memory.
pub(crate) struct Executable(region::Allocation);

impl Executable {
    pub fn new(text: Vec<u8>, _functions: impl Iterator<Item = Range<u32>>) -> region::Result<Self> {
        unsafe extern "C" {
            fn __clear_cache(start: *const u8, end: *const u8);
        }
        let memory = super::map_code(&text)?;
        let Range { start, end } = memory.as_ptr_range();
        // SAFETY: the range is mapped. On AArch64 this brings every core's instruction cache up to date with it.
        unsafe { __clear_cache(start, end) };
        Ok(Self(memory))
    }

    pub fn text(&self) -> *const u8 {
        self.0.as_ptr()
    }
}

/// Writes to C's `stdout` in one piece, and so in order with the host's own output. Gives whether it could.
pub(crate) fn print(text: &[u8]) -> bool {
    unsafe extern "C" {
        static mut stdout: *mut libc::FILE;
    }
    // SAFETY: the C library sets `stdout` before any of our code runs, and its streams lock themselves.
    unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout) == text.len() && libc::fflush(stdout) == 0 }
}
