//! What the fuzz targets share.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{LazyLock, Mutex};

use clc_frontend::STACK_BYTES;

type Job = (fn(&[u8]), Vec<u8>);

/// One thread with the stack that the front ends ask for: it takes jobs, and answers when it has survived each.
static WORKER: LazyLock<Mutex<(Sender<Job>, Receiver<()>)>> = LazyLock::new(|| {
    let ((inputs, jobs), (finished, answers)) = (channel::<Job>(), channel());
    let work = move || jobs.iter().for_each(|(exercise, input)| finished.send(exercise(&input)).unwrap());
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap();
    Mutex::new((inputs, answers))
});

pub fn on_deep_stack(exercise: fn(&[u8]), input: &[u8]) {
    let worker = WORKER.lock().unwrap();
    worker.0.send((exercise, input.to_vec())).unwrap();
    worker.1.recv().unwrap();
}
