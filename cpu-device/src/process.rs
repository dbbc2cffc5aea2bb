//! What the operating system does for us as a guest in the host's process: threads, forks and pages.

use std::io;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Once;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// The host's callbacks and native kernels run on our threads, and expect what a C thread would have.
const THREAD_STACK_BYTES: usize = 8 << 20;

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
    let spawned = std::thread::Builder::new().name(name).stack_size(THREAD_STACK_BYTES).spawn(body);
    // SAFETY: the first call of `pthread_sigmask` initialised `previous`.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, previous.as_ptr(), std::ptr::null_mut()) };
    spawned.map(drop)
}

/// Has `before` run ahead of every `fork`, and `parent` and `child` after it, all on the forking thread.
pub fn around_fork(before: extern "C" fn(), parent: extern "C" fn(), child: extern "C" fn()) {
    // SAFETY: the library is never unmapped, so the handlers stay valid.
    unsafe { libc::pthread_atfork(Some(before), Some(parent), Some(child)) };
}

/// A number that changes in a forked child, without the system call that asking for the process id takes.
pub fn forks() -> usize {
    static FORKS: AtomicUsize = AtomicUsize::new(0);
    static WATCHING: Once = Once::new();
    extern "C" fn nothing() {}
    extern "C" fn count() {
        FORKS.fetch_add(1, Relaxed);
    }
    WATCHING.call_once(|| around_fork(nothing, nothing, count));
    FORKS.load(Relaxed)
}

/// Says whether the whole pages within `addresses` are worth backing with huge pages.
pub fn prefer_huge_pages(addresses: Range<usize>, huge: bool) {
    // SAFETY: this advice changes no contents.
    unsafe { advise(addresses, if huge { libc::MADV_HUGEPAGE } else { libc::MADV_NOHUGEPAGE }) }
}

/// Gives the whole pages within `addresses` back to the system; they read as zeros afterwards.
///
/// # Safety
/// The range must be anonymous memory of the caller's whose contents nobody needs.
pub unsafe fn discard_pages(addresses: Range<usize>) {
    // SAFETY: the caller's promise.
    unsafe { advise(addresses, libc::MADV_DONTNEED) }
}

unsafe fn advise(addresses: Range<usize>, advice: libc::c_int) {
    let page = region::page::size();
    let (start, end) = (addresses.start.next_multiple_of(page), addresses.end / page * page);
    if start < end {
        // SAFETY: the caller vouches for the advice. If it is refused, we lose only speed or space.
        unsafe { libc::madvise(start as *mut libc::c_void, end - start, advice) };
    }
}
