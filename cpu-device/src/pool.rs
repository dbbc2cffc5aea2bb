//! The worker threads that help a launch or a large copy.
//!
//! The thread that owns a job always works on it, so a job never waits for a worker to wake, and the pool has one
//! thread fewer than the device has compute units. The pool is private (the host may use rayon's global one), starts
//! on first use and is replaced in a forked child, which inherits none of its threads.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::process;

/// How long a thread spins before it sleeps: about what waking it would cost.
pub(crate) const SPIN: Duration = Duration::from_micros(30);

/// How many threads may work on one job, its owner included: `CLIFT_THREADS`, or else what the affinity mask and the
/// container's CPU quota allow.
pub fn threads() -> usize {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    if THREADS.load(Relaxed) == 0 {
        let available = || std::thread::available_parallelism().map_or(1, usize::from);
        THREADS.store(crate::settings::get().threads.map_or_else(available, usize::from), Relaxed);
    }
    THREADS.load(Relaxed)
}

thread_local! {
    static LIMIT: Cell<usize> = const { Cell::new(usize::MAX) };
}

/// Runs `f`, holding each job that it shares to `threads` threads. This is what makes a sub-device smaller.
pub fn limited_to<R>(threads: usize, f: impl FnOnce() -> R) -> R {
    struct Restore(usize);
    impl Drop for Restore {
        fn drop(&mut self) {
            LIMIT.set(self.0);
        }
    }
    let _restore = Restore(LIMIT.replace(threads));
    f()
}

/// Runs `work` on the caller and on up to `helpers` workers, and returns once every run that started is over.
///
/// A worker that arrives after the caller's own run has ended never starts, so `work` should claim pieces of the job
/// until none is left. A panic on a worker continues on the caller.
pub fn share(helpers: usize, work: &(dyn Fn() + Sync)) {
    let helpers = if helpers == 0 { 0 } else { helpers.min(threads().min(LIMIT.get()).saturating_sub(1)) };
    match (helpers > 0).then(Pool::current).flatten() {
        Some(pool) => pool.share(helpers, work),
        None => work(),
    }
}

/// Spins until `done` holds, for no longer than a sleep and a wake would take. Returns whether it holds.
pub fn spin_until(done: impl Fn() -> bool) -> bool {
    if done() {
        return true;
    }
    let start = Instant::now();
    while start.elapsed() < SPIN {
        for _ in 0..16 {
            if done() {
                return true;
            }
            std::hint::spin_loop();
        }
    }
    done()
}

struct Job {
    /// Borrowed from the owner, and so only to be called while counted in `running`.
    work: &'static (dyn Fn() + Sync),
    running: AtomicUsize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

#[derive(Default)]
struct Board {
    /// Jobs that want help, each with the number of helpers that it still wants.
    open: Vec<(Arc<Job>, usize)>,
    /// Workers that are on their way to the board, spinning at it or working. The rest sleep inside rayon.
    awake: usize,
    working: usize,
    sleeping_owners: usize,
}

struct Pool {
    workers: rayon::ThreadPool,
    forks: usize,
    board: Mutex<Board>,
    /// Whether `board.open` has an entry, for spinning workers to watch without the lock.
    help_wanted: AtomicBool,
    helper_left: Condvar,
}

impl Pool {
    /// This process's pool, or `None` if the system will give us no threads.
    fn current() -> Option<&'static Pool> {
        // Not a lock, which another thread might hold at the moment of a fork.
        static CURRENT: AtomicPtr<Pool> = AtomicPtr::new(std::ptr::null_mut());
        loop {
            let seen = CURRENT.load(Acquire);
            // SAFETY: a pool that has been published is never freed.
            if let Some(pool) = unsafe { seen.as_ref() }.filter(|pool| pool.forks == process::forks()) {
                return Some(pool);
            }
            let new = Box::into_raw(Box::new(Pool::start()?));
            if CURRENT.compare_exchange(seen, new, AcqRel, Acquire).is_err() {
                // SAFETY: another thread published its pool first, so nobody else has seen this one.
                drop(unsafe { Box::from_raw(new) });
            }
        }
    }

    fn start() -> Option<Pool> {
        let forks = process::forks();
        let workers = rayon::ThreadPoolBuilder::new()
            .num_threads(threads() - 1)
            .spawn_handler(|worker| process::spawn(format!("clift worker {}", worker.index()), || worker.run()))
            .build()
            .inspect_err(|error| tracing::warn!("running on one thread: {error}"))
            .ok()?;
        Some(Pool { workers, forks, board: Mutex::default(), help_wanted: false.into(), helper_left: Condvar::new() })
    }

    fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn share(&'static self, helpers: usize, work: &(dyn Fn() + Sync)) {
        // SAFETY: a worker calls `work` only after joining the open job, and `close`, which runs even if our own run
        // panics, takes the job off the board and waits for all who joined.
        let erased = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(work) };
        let job = Arc::new(Job { work: erased, running: 0.into(), panic: Mutex::new(None) });
        self.open(&job, helpers);
        let own_run = catch_unwind(AssertUnwindSafe(work));
        self.close(&job);
        let helper_panic = job.panic.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(panic) = own_run.err().or(helper_panic) {
            resume_unwind(panic);
        }
    }

    fn open(&'static self, job: &Arc<Job>, helpers: usize) {
        let mut board = self.board();
        board.open.push((job.clone(), helpers));
        let wanted: usize = board.open.iter().map(|(_, wanted)| wanted).sum();
        let to_wake = (board.working + wanted).min(threads() - 1).saturating_sub(board.awake);
        board.awake += to_wake;
        self.help_wanted.store(true, Relaxed);
        drop(board);
        for _ in 0..to_wake {
            self.workers.spawn(|| self.help());
        }
    }

    fn close(&self, job: &Arc<Job>) {
        let mut board = self.board();
        board.open.retain(|(open, _)| !Arc::ptr_eq(open, job));
        self.help_wanted.store(!board.open.is_empty(), Relaxed);
        drop(board);
        let finished = || job.running.load(Acquire) == 0;
        if !spin_until(finished) {
            let mut board = self.board();
            board.sleeping_owners += 1;
            board = self.helper_left.wait_while(board, |_| !finished()).unwrap_or_else(PoisonError::into_inner);
            board.sleeping_owners -= 1;
        }
    }

    /// A worker's turn at the board: it joins jobs until none has come for a moment.
    fn help(&self) {
        loop {
            let called = spin_until(|| self.help_wanted.load(Relaxed));
            let mut board = self.board();
            let Some((job, wanted)) = board.open.first_mut() else {
                if called {
                    continue;
                }
                board.awake -= 1;
                return;
            };
            let job = job.clone();
            job.running.fetch_add(1, Relaxed);
            *wanted -= 1;
            board.open.retain(|(_, wanted)| *wanted > 0);
            board.working += 1;
            self.help_wanted.store(!board.open.is_empty(), Relaxed);
            drop(board);

            if let Err(panic) = catch_unwind(AssertUnwindSafe(job.work)) {
                *job.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
            }

            let mut board = self.board();
            board.working -= 1;
            job.running.fetch_sub(1, Release);
            if board.sleeping_owners > 0 {
                self.helper_left.notify_all();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_piece_is_done_when_share_returns() {
        for pieces in 0..2000 {
            let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
            share(8, &|| {
                while next.fetch_add(1, Relaxed) < pieces {
                    done.fetch_add(1, Relaxed);
                }
            });
            assert_eq!(done.into_inner(), pieces);
        }
    }

    #[test]
    fn a_limit_of_one_keeps_the_job_on_its_owner() {
        let runs = AtomicUsize::new(0);
        limited_to(1, || {
            share(8, &|| {
                runs.fetch_add(1, Relaxed);
                std::thread::sleep(Duration::from_millis(20));
            })
        });
        assert_eq!(runs.into_inner(), 1);
    }

    #[test]
    fn a_panic_reaches_the_owner_and_the_pool_survives() {
        assert!(catch_unwind(|| share(8, &|| panic!("planted"))).is_err());
        let ran = AtomicBool::new(false);
        share(8, &|| ran.store(true, Relaxed));
        assert!(ran.into_inner());
    }
}
