//! Buffers that a kernel only adds to, such as a histogram. Each thread adds to a copy of its own with no lock, and
//! adds that to the real buffer when it is done.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::Packed;

/// In words, on both sides of a copy, so that a small overrun harms nothing.
const SLACK: usize = 256;

/// Runs `work` with the argument block in which each of the argument words `tallies` points to a zeroed copy.
pub(super) fn with_copies<R>(arguments: &Packed, tallies: &[usize], work: impl FnOnce(&[u64]) -> R) -> R {
    if tallies.is_empty() {
        return work(&arguments.words);
    }
    let mut words = arguments.words.clone();
    let copy = |&at: &usize| {
        let mut copy = vec![0u32; arguments.buffer_bytes(at).unwrap_or(0) / 4 + 2 * SLACK];
        words[at] = copy.as_mut_ptr().wrapping_add(SLACK).expose_provenance() as u64;
        copy
    };
    let copies: Vec<Vec<u32>> = tallies.iter().map(copy).collect();
    let result = work(&words);
    for (&at, copy) in tallies.iter().zip(&copies) {
        let buffer: *mut u32 = std::ptr::with_exposed_provenance_mut(arguments.words[at] as usize);
        for (index, &sum) in copy[SLACK..copy.len() - SLACK].iter().enumerate().filter(|&(_, &sum)| sum != 0) {
            // SAFETY: the index is inside the buffer, which is aligned, and which others only update atomically.
            unsafe { AtomicU32::from_ptr(buffer.add(index)) }.fetch_add(sum, Relaxed);
        }
    }
    result
}
