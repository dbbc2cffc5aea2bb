use std::arch::asm;
use std::ffi::{c_int, c_void};
use std::io::{self, Write};
use std::ops::Range;

use corosensei::stack::{DefaultStack, Stack};
use libloading::os::windows::Library;
use windows_sys::Win32::System::Diagnostics::Debug::{
    DebugBreak, FlushInstructionCache, RtlAddFunctionTable, RtlDeleteFunctionTable,
};
use windows_sys::Win32::System::Memory::{MEM_RESET, PAGE_READWRITE, VirtualAlloc};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use crate::backend::unwind;

const PAGE_BYTES: usize = 4096;

/// Starts a detached thread.
pub fn spawn(name: String, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    super::spawn_plainly(name, body)
}

/// Windows has no `fork`, so this and the next three have nothing to do.
pub fn around_fork(_before: extern "C" fn(), _parent: extern "C" fn(), _child: extern "C" fn()) {}

pub fn forks() -> usize {
    0
}

pub struct ForkDelay;

pub fn delay_forks() -> ForkDelay {
    ForkDelay
}

/// Stops this thread as a breakpoint would. A debugger must be attached.
pub(crate) fn stop_in_debugger() {
    // SAFETY: the debugger takes the exception.
    unsafe { DebugBreak() };
}

/// Large pages take a privilege that programs do not have.
pub fn prefer_huge_pages(_addresses: Range<usize>, _huge: bool) {}

/// Lets the system take back the pages of a stack, but for `kept_bytes` at its top.
pub(crate) fn trim_stack(stack: &mut DefaultStack, kept_bytes: usize) {
    let (start, end) = (stack.teb_fields().StackLimit, stack.base().get() - kept_bytes);
    if start < end {
        // SAFETY: the pages are committed, and nothing runs on a stack that is lent to us.
        unsafe { VirtualAlloc(start as *const c_void, end - start, MEM_RESET, PAGE_READWRITE) };
    }
}

/// Where the thread's environment block keeps the top of its stack, the lowest committed page and the bottom.
const BOUND_FIELDS: [usize; 3] = [0x08, 0x10, 0x1478];

fn thread_field(offset: usize) -> usize {
    let value;
    // SAFETY: it reads the thread's own block.
    unsafe { asm!("mov {}, gs:[{}]", out(reg) value, in(reg) offset, options(nostack, readonly, preserves_flags)) };
    value
}

/// What the system knows of a stack. It grows only the one that it believes the thread to be on.
#[derive(Default)]
pub(crate) struct StackBounds([usize; 3]);

impl StackBounds {
    pub fn of(stack: &DefaultStack) -> Self {
        let fields = stack.teb_fields();
        Self([fields.StackBase, fields.StackLimit, fields.DeallocationStack])
    }

    #[inline(always)]
    pub fn current() -> Self {
        Self(BOUND_FIELDS.map(thread_field))
    }

    /// # Safety
    /// The thread moves to that stack next.
    #[inline(always)]
    pub unsafe fn enter(&self) {
        for (offset, value) in BOUND_FIELDS.into_iter().zip(self.0) {
            // SAFETY: the caller's promise.
            unsafe { asm!("mov gs:[{}], {}", in(reg) offset, in(reg) value, options(nostack, preserves_flags)) };
        }
    }

    /// Notes how far `stack` has grown, for its next use.
    pub fn keep_in(&self, stack: &mut DefaultStack) {
        stack.update_teb_fields(self.0[1], stack.teb_fields().GuaranteedStackBytes);
    }
}

/// Readies this thread for compiled code with `frame_bytes` of frames. A stack grows only when the page just below it
/// is touched, and the wide back end makes a frame in one step.
#[inline]
pub(crate) fn prepare_to_run(frame_bytes: usize) {
    let marker = 0u8;
    let lowest = (&raw const marker).addr() - frame_bytes - PAGE_BYTES;
    let mut page = thread_field(BOUND_FIELDS[1]);
    while page > lowest {
        page -= PAGE_BYTES;
        // SAFETY: the caller has reserved this much stack, and nothing is written.
        unsafe { asm!("test byte ptr [{}], 0", in(reg) page, options(nostack)) };
    }
}

/// Machine code in memory, through whose frames a debugger or a crash handler can walk.
pub(crate) struct Executable {
    memory: region::Allocation,
    table: Box<[unwind::Function]>,
}

impl Executable {
    pub fn new(mut text: Vec<u8>, functions: impl Iterator<Item = Range<u32>>) -> region::Result<Self> {
        let table = unwind::append(&mut text, 0, functions.map(|code| (code, &[][..]))).into_boxed_slice();
        let memory = super::map_code(&text)?;
        let start = memory.as_ptr::<c_void>();
        // SAFETY: the table describes this memory, and is withdrawn before either goes.
        unsafe {
            FlushInstructionCache(GetCurrentProcess(), start, text.len());
            RtlAddFunctionTable(table.as_ptr().cast(), table.len() as u32, start as u64);
        }
        Ok(Self { memory, table })
    }

    pub fn text(&self) -> *const u8 {
        self.memory.as_ptr()
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        // SAFETY: `new` added this table.
        unsafe { RtlDeleteFunctionTable(self.table.as_ptr().cast()) };
    }
}

/// Writes to standard output in one piece, after what the host has printed so far. Gives whether it could.
pub(crate) fn print(text: &[u8]) -> bool {
    flush_c_runtimes();
    let mut output = io::stdout().lock();
    output.write_all(text).and_then(|()| output.flush()).is_ok()
}

/// Each C runtime has a buffer of its own, and the host may use any of them.
fn flush_c_runtimes() {
    type Flush = unsafe extern "C" fn(*mut c_void) -> c_int;
    type NumberedStream = unsafe extern "C" fn(u32) -> *mut c_void;
    type OldStreams = unsafe extern "C" fn() -> *mut [usize; 6];
    for runtime in ["ucrtbase.dll", "ucrtbased.dll", "msvcrt.dll"].into_iter().flat_map(Library::open_already_loaded) {
        // SAFETY: the types are those of the runtimes' headers, and stream 1 is standard output.
        unsafe {
            let numbered = runtime.get::<NumberedStream>(b"__acrt_iob_func\0").map(|stream| stream(1));
            let stream =
                numbered.or_else(|_| runtime.get::<OldStreams>(b"__iob_func\0").map(|all| all().add(1).cast()));
            if let (Ok(stream), Ok(flush)) = (stream, runtime.get::<Flush>(b"fflush\0")) {
                flush(stream);
            }
        }
    }
}
