//! Stacks for the compiler and for kernels, which cannot rely on the size or the floating-point modes of whatever
//! thread the host calls us on.

use std::cell::RefCell;
use std::io;

use corosensei::stack::{DefaultStack, Stack};

use crate::process;

/// Requests up to this size share one kind of stack, which keeps its pages between uses as a thread's own does.
const ORDINARY_BYTES: usize = 8 << 20;
/// How much of a larger stack stays resident after use.
const KEPT_BYTES: usize = 256 << 10;
const CACHED_PER_THREAD: usize = 4;

thread_local! {
    static CACHE: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// Runs `f` on a stack of at least `bytes`, with default floating-point modes. Calls may nest, and a panic passes through.
///
/// # Panics
/// If the system has no room for the stack; [`try_with_stack`] returns that as an error.
pub fn with_stack<R>(bytes: usize, f: impl FnOnce() -> R) -> R {
    try_with_stack(bytes, f).unwrap_or_else(|error| panic!("no room for a stack of {bytes} bytes: {error}"))
}

/// As [`with_stack`], for sizes that the user's program decides.
pub fn try_with_stack<R>(bytes: usize, f: impl FnOnce() -> R) -> io::Result<R> {
    let mut stack = take(bytes)?;
    let result = with_default_modes(|| corosensei::on_stack(&mut stack, f));
    if bytes > ORDINARY_BYTES {
        process::trim_stack(&mut stack, KEPT_BYTES);
    }
    give_back(stack);
    Ok(result)
}

/// Runs `f` on this stack, with default floating-point modes.
pub(crate) fn with_default_modes<R>(f: impl FnOnce() -> R) -> R {
    let _modes = modes::Defaults::enter();
    f()
}

/// Makes denormals count as zero, until the enclosing [`with_stack`] or [`with_default_modes`] ends.
pub(crate) fn flush_denormals() {
    modes::flush_denormals();
}

/// The smallest cached stack that is large enough, or a new one.
fn take(bytes: usize) -> io::Result<DefaultStack> {
    // The cache is gone when the host calls us from an exit handler or a thread's destructor.
    let cached = CACHE.try_with(|cache| {
        let mut cache = cache.borrow_mut();
        let fitting = cache.iter().position(|stack| capacity(stack) >= bytes)?;
        Some(cache.remove(fitting))
    });
    if let Ok(Some(stack)) = cached {
        return Ok(stack);
    }
    if bytes > isize::MAX as usize {
        return Err(io::ErrorKind::OutOfMemory.into());
    }
    let stack = DefaultStack::new(bytes.max(1).next_multiple_of(ORDINARY_BYTES) + GUARD_ALLOWANCE)?;
    process::prefer_huge_pages(stack.limit().get()..stack.base().get(), false);
    Ok(stack)
}

fn give_back(stack: DefaultStack) {
    let _ = CACHE.try_with(|cache| {
        let mut cache = cache.borrow_mut();
        let place = cache.partition_point(|cached| capacity(cached) < capacity(&stack));
        cache.insert(place, stack);
        if cache.len() > CACHED_PER_THREAD {
            cache.remove(0);
        }
    });
}

/// A stack's extent includes its guard page, which is no larger than this on any system.
const GUARD_ALLOWANCE: usize = 64 << 10;

fn capacity(stack: &DefaultStack) -> usize {
    stack.base().get() - stack.limit().get() - GUARD_ALLOWANCE
}

mod modes {
    use std::arch::asm;

    /// Holds the floating-point unit in its default modes; dropping it brings back the host's.
    pub struct Defaults(Register);

    impl Defaults {
        pub fn enter() -> Self {
            let host = read();
            if host & !STATUS_FLAGS != DEFAULT {
                write(DEFAULT);
            }
            Self(host)
        }
    }

    pub fn flush_denormals() {
        write(DEFAULT | FLUSHING);
    }

    impl Drop for Defaults {
        fn drop(&mut self) {
            if read() != self.0 {
                write(self.0);
            }
        }
    }

    std::cfg_select! {
        target_arch = "x86_64" => {
            type Register = u32;
            const DEFAULT: Register = 0x1f80;
            const STATUS_FLAGS: Register = 0x3f;
            const FLUSHING: Register = 0x8040;

            fn read() -> Register {
                let mut value = 0;
                // SAFETY: stores MXCSR into `value`.
                unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut value, options(nostack, preserves_flags)) };
                value
            }

            fn write(value: Register) {
                // SAFETY: the value is one of ours, or what the thread had when it called us.
                unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const value, options(nostack)) };
            }
        }
        target_arch = "aarch64" => {
            type Register = u64;
            const DEFAULT: Register = 0;
            const STATUS_FLAGS: Register = 0;
            const FLUSHING: Register = 1 << 24;

            fn read() -> Register {
                let value;
                // SAFETY: only reads FPCR.
                unsafe { asm!("mrs {}, fpcr", out(reg) value, options(nostack, preserves_flags)) };
                value
            }

            fn write(value: Register) {
                // SAFETY: the value is one of ours, or what the thread had when it called us.
                unsafe { asm!("msr fpcr, {}", in(reg) value, options(nostack)) };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    use super::*;

    fn descend(depth: usize) -> usize {
        let frame = black_box([1u8; 4096]);
        if depth == 0 { 0 } else { descend(depth - 1) + usize::from(black_box(&frame)[7]) }
    }

    #[test]
    fn stacks_nest_and_are_as_deep_as_asked() {
        assert_eq!(with_stack(1, || with_stack(128 << 20, || descend(5000))), 5000);
    }

    #[test]
    fn a_panic_passes_through() {
        assert!(std::panic::catch_unwind(|| with_stack(1, || panic!("planted"))).is_err());
        assert_eq!(with_stack(1, || 7), 7);
    }

    #[test]
    fn an_impossible_size_is_an_error() {
        assert!(try_with_stack(usize::MAX, || ()).is_err());
        assert!(try_with_stack(1 << 60, || ()).is_err());
    }
}
