//! Runs a group with barriers under a debugger: each work-item is a named thread, and only the one that holds the
//! baton runs. Every debugger can then list the work-items, switch between them, and follow one across a barrier.

use std::io;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::loader::name_thread;
use super::run::Group;
use crate::launch::STACK_MARGIN;
use crate::stack;

struct Baton {
    turn: Mutex<Turn>,
    /// One for each work-item, so that passing the baton wakes one thread.
    calls: Vec<Condvar>,
}

struct Turn {
    holder: Option<usize>,
    has_returned: Vec<bool>,
    /// Not every thread could be started, so none runs.
    is_cancelled: bool,
}

impl Baton {
    fn turn(&self) -> MutexGuard<'_, Turn> {
        self.turn.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Says whether to run.
    fn wait_for(&self, item: usize) -> bool {
        let turn = self.calls[item].wait_while(self.turn(), |turn| turn.holder != Some(item) && !turn.is_cancelled);
        !turn.unwrap_or_else(PoisonError::into_inner).is_cancelled
    }

    /// Passes to the first work-item that has not returned, looking round from `first`.
    fn pass(&self, first: usize) {
        let (mut turn, items) = (self.turn(), self.calls.len());
        turn.holder = (first..items).chain(0..first).find(|&item| !turn.has_returned[item]);
        turn.holder.into_iter().for_each(|holder| self.calls[holder].notify_one());
    }
}

pub(super) fn run(group: &Group<'_>) -> io::Result<()> {
    let turn = Turn { holder: None, has_returned: vec![false; group.items()], is_cancelled: false };
    let baton = &Baton { turn: Mutex::new(turn), calls: (0..group.items()).map(|_| Condvar::new()).collect() };
    let started = std::sync::mpsc::channel::<()>();
    let work_item = |number: usize, started: std::sync::mpsc::Sender<()>| {
        name_thread(&format!("item {}", group.name_of(number)));
        drop(started);
        if baton.wait_for(number) {
            let wait = || {
                baton.pass(number + 1);
                baton.wait_for(number);
            };
            stack::with_default_modes(|| group.run_item(number, &wait));
            baton.turn().has_returned[number] = true;
            baton.pass(number + 1);
        }
    };
    std::thread::scope(|scope| {
        let (sender, all_named) = started;
        let outcome = (0..group.items()).try_for_each(|number| {
            let (builder, sender) =
                (std::thread::Builder::new().stack_size(group.code.stack_bytes + 2 * STACK_MARGIN), sender.clone());
            builder.spawn_scoped(scope, move || work_item(number, sender)).map(drop)
        });
        drop(sender);
        let _ = all_named.recv();
        if outcome.is_ok() {
            baton.pass(0);
        } else {
            baton.turn().is_cancelled = true;
            baton.calls.iter().for_each(Condvar::notify_one);
        }
        outcome
    })
}
