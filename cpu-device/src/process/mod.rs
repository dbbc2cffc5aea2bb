//! What the operating system does for us as a guest in the host's process: threads, forks, stacks, code and output.

use std::io;

#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(windows), path = "linux.rs")]
mod system;

pub use system::*;

/// The host's callbacks and native kernels run on our threads, and expect what a C thread would have.
const THREAD_STACK_BYTES: usize = 8 << 20;

fn spawn_plainly(name: String, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    std::thread::Builder::new().name(name).stack_size(THREAD_STACK_BYTES).spawn(body).map(drop)
}

/// A copy of `text` that can be run and not written.
fn map_code(text: &[u8]) -> region::Result<region::Allocation> {
    let mut memory = region::alloc(text.len(), region::Protection::READ_WRITE)?;
    // SAFETY: the allocation is ours alone, and at least as long as the text.
    unsafe {
        memory.as_mut_ptr::<u8>().copy_from_nonoverlapping(text.as_ptr(), text.len());
        region::protect(memory.as_ptr::<u8>(), memory.len(), region::Protection::READ_EXECUTE)?;
    }
    Ok(memory)
}
