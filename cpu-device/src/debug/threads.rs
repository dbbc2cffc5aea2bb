//! Runs a group with barriers under a debugger: each work-item is a named thread, and only the one that holds the
//! baton runs. Every debugger can then list the work-items, switch between them, and follow one across a barrier.
//!
//! One crew of threads serves all the groups of a launch, because a debugger takes long to note each new thread.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};

use super::item::Wait;
use super::loader::name_thread;
use super::run::Group;
use crate::launch::STACK_MARGIN;
use crate::stack;

const IDLE_NAME: &str = "clift idle";

struct Baton<'a>(Mutex<Turn<'a>>);

struct Turn<'a> {
    /// The work-item that runs, or none between groups.
    holder: Option<usize>,
    /// The group that is running, or none once the crew is dismissed.
    group: Option<Group<'a>>,
    has_returned: Vec<bool>,
    crew: Vec<Thread>,
    owner: Thread,
}

impl<'a> Baton<'a> {
    fn turn(&self) -> MutexGuard<'_, Turn<'a>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives the group, unless the crew is dismissed instead.
    fn wait_for(&self, holder: Option<usize>) -> Option<Group<'a>> {
        loop {
            match &*self.turn() {
                turn if turn.holder == holder || turn.group.is_none() => return turn.group,
                _ => {}
            }
            thread::park();
        }
    }

    /// Passes to the first work-item that has not returned, looking round from `first`, or else back to the owner.
    fn pass(&self, first: usize) {
        let mut turn = self.turn();
        turn.holder = (first..turn.has_returned.len()).chain(0..first).find(|&item| !turn.has_returned[item]);
        let next = turn.holder.map_or(&turn.owner, |holder| &turn.crew[holder]).clone();
        drop(turn);
        next.unpark();
    }

    /// The life of the thread that runs work-item `number` of each group.
    fn serve(&self, number: usize) {
        let wait = || {
            self.pass(number + 1);
            self.wait_for(Some(number));
        };
        while let Some(group) = self.wait_for(Some(number)) {
            let local = group.local_ids().nth(number).expect("only the group's work-items get the baton");
            // The baton goes round once first, so that all have their names before any can stop.
            name_thread(&group.name_of(local));
            wait();
            stack::with_default_modes(|| group.run_item(local, Wait::Thread(&wait)));
            name_thread(IDLE_NAME);
            self.turn().has_returned[number] = true;
            self.pass(number + 1);
        }
    }
}

/// Lends `work` a function that runs a group on threads. It starts none until it is called.
pub(super) fn with_crew<'a>(work: impl FnOnce(&mut dyn FnMut(Group<'a>) -> io::Result<()>)) {
    struct Dismissal<'b, 'a>(&'b Baton<'a>);
    impl Drop for Dismissal<'_, '_> {
        fn drop(&mut self) {
            let mut turn = self.0.turn();
            turn.group = None;
            turn.crew.iter().for_each(Thread::unpark);
        }
    }
    let turn = Turn { holder: None, group: None, has_returned: Vec::new(), crew: Vec::new(), owner: thread::current() };
    let baton = &Baton(Mutex::new(turn));
    thread::scope(|scope| {
        let _dismissal = Dismissal(baton);
        work(&mut |group| {
            let mut turn = baton.turn();
            (turn.group, turn.has_returned) = (Some(group), vec![false; group.items()]);
            for number in turn.crew.len()..group.items() {
                let builder = thread::Builder::new().stack_size(group.code.stack_bytes + 2 * STACK_MARGIN);
                turn.crew.push(builder.spawn_scoped(scope, move || baton.serve(number))?.thread().clone());
            }
            drop(turn);
            baton.pass(0);
            baton.wait_for(None);
            Ok(())
        });
    });
}
