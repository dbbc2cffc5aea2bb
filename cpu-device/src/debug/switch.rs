//! Passes control from one stack straight to another.
//!
//! Coroutine libraries go back to a parent at each switch, which costs several mispredicted returns. The work-items of
//! a group all wait in the same chain of calls, so going from one to the next costs none.

use std::arch::asm;

use corosensei::stack::{DefaultStack, Stack};

use crate::process::StackBounds;

/// What a suspended stack needs that the compiler cannot be told to save.
#[derive(Default)]
#[repr(C)]
pub(super) struct Registers {
    stack: usize,
    resume: usize,
    reserved: [usize; 2],
    pub bounds: StackBounds,
}

/// A new stack's first function, which is given the two arguments of the [`switch`] that starts it.
pub(super) type Start = unsafe extern "C" fn(*mut Registers, *mut Registers) -> !;

/// What a function expects above its frame: a return address on x86-64, and 32 bytes of its own on Windows.
const ENTRY_BYTES: usize = if cfg!(target_arch = "x86_64") { 40 } else { 16 };

impl Registers {
    /// Starts `unused_bytes` below the top of `stack`.
    ///
    /// # Safety
    /// The stack is not in use, and `unused_bytes` keeps its alignment.
    pub unsafe fn starting(start: Start, stack: &DefaultStack, unused_bytes: usize) -> Self {
        let (top, bounds) = (stack.base().get() - unused_bytes, StackBounds::of(stack));
        let stack = top - ENTRY_BYTES;
        // SAFETY: the word is on the stack. As a return address, it ends backtraces.
        unsafe { std::ptr::with_exposed_provenance_mut::<usize>(stack).write(0) };
        Self { stack, resume: start as usize, reserved: [0; 2], bounds }
    }

    /// Brings the innermost frames into the cache, which is too small to hold those of a whole group.
    #[inline(always)]
    pub fn prefetch(&self) {
        #[cfg(target_arch = "x86_64")]
        for line in 0..4 {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: a prefetch reads nothing.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(self.stack + 64 * line)) };
        }
    }
}

/// Suspends this stack into `from` and resumes `to`, which may be the same.
///
/// # Safety
/// `to` was filled by a switch or is starting, and has not been resumed since.
#[inline(always)]
pub(super) unsafe fn switch(from: *mut Registers, to: *mut Registers) {
    // SAFETY: every register is either saved and restored, or declared as lost.
    unsafe {
        (*from).bounds = StackBounds::current();
        (*to).bounds.enter();
        std::cfg_select! {
            target_arch = "x86_64" => {
                asm!(
                    "lea rax, [rip + 2f]",
                    "mov [rdi], rsp", "mov [rdi + 8], rax", "mov [rdi + 16], rbp", "mov [rdi + 24], rbx",
                    "mov rsp, [rsi]", "mov rbp, [rsi + 16]", "mov rbx, [rsi + 24]",
                    "jmp [rsi + 8]",
                    "2:",
                    // Windows passes a first function's arguments in the second pair.
                    inout("rdi") from => _, inout("rsi") to => _, inout("rcx") from => _, inout("rdx") to => _,
                    out("r12") _, out("r13") _, out("r14") _, out("r15") _, clobber_abi("sysv64"),
                )
            }
            target_arch = "aarch64" => {
                asm!(
                    "mov x2, sp", "adr x3, 2f",
                    "stp x2, x3, [x0]", "stp x19, x29, [x0, 16]",
                    "ldp x2, x3, [x1]", "ldp x19, x29, [x1, 16]",
                    "mov sp, x2", "mov x30, xzr", "br x3",
                    "2:",
                    inout("x0") from => _, inout("x1") to => _,
                    out("x20") _, out("x21") _, out("x22") _, out("x23") _, out("x24") _, out("x25") _,
                    out("x26") _, out("x27") _, out("x28") _, clobber_abi("C"),
                )
            }
        }
    }
}
