//! Copies and fills that are too long to be compiled in line.

use crate::backend::kernel_fn;

kernel_fn! {
    /// # Safety
    /// As for `memmove`.
    pub(crate) unsafe fn copy(to: *mut u8, from: *const u8, bytes: usize) {
        // SAFETY: the caller's promise.
        unsafe { libc::memmove(to.cast(), from.cast(), bytes) };
    }
}

kernel_fn! {
    /// # Safety
    /// As for `memset`.
    pub(crate) unsafe fn fill(to: *mut u8, byte: i32, bytes: usize) {
        // SAFETY: the caller's promise.
        unsafe { libc::memset(to.cast(), byte, bytes) };
    }
}
