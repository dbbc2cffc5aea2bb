//! Stores that bypass the cache. For a transfer too large to stay there, they save reading each line before writing it.

/// Streaming stores are fast only for whole cache lines.
pub const LINE_BYTES: usize = 64;

/// Copies `bytes`, taking the line that goes to `target + offset` from `source + (offset & wrap)`.
///
/// # Safety
/// `target` may be written, and `source` read at those places up to a line's length further on. The two do not overlap.
pub unsafe fn copy(source: *const u8, wrap: usize, target: *mut u8, bytes: usize) {
    let head = target.align_offset(LINE_BYTES).min(bytes);
    let tail = bytes - (bytes - head) % LINE_BYTES;
    // SAFETY: the caller's promise; the lines between `head` and `tail` are aligned.
    unsafe {
        target.copy_from_nonoverlapping(source, head);
        for offset in (head..tail).step_by(LINE_BYTES) {
            store_line(source.add(offset & wrap), target.add(offset));
        }
        fence();
        target.add(tail).copy_from_nonoverlapping(source.add(tail & wrap), bytes - tail);
    }
}

std::cfg_select! {
    target_arch = "x86_64" => {
        use std::arch::x86_64::{__m128i, _mm_sfence as fence, _mm_stream_si128};

        unsafe fn store_line(source: *const u8, target: *mut u8) {
            // SAFETY: the caller's line is aligned, and it calls `fence` before anything else touches it.
            unsafe {
                for (index, part) in source.cast::<[__m128i; 4]>().read_unaligned().into_iter().enumerate() {
                    _mm_stream_si128(target.cast::<__m128i>().add(index), part);
                }
            }
        }
    }
    _ => {
        // Other processors notice a stream of whole lines by themselves.
        unsafe fn store_line(source: *const u8, target: *mut u8) {
            // SAFETY: the caller's promise.
            unsafe { target.copy_from_nonoverlapping(source, LINE_BYTES) }
        }

        fn fence() {}
    }
}
