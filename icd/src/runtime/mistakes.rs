//! The host's own mistakes, which `CLIFT_CHECK` reports: failed calls, kernels that use mapped memory, and leaks.

use std::collections::BTreeMap;
use std::sync::Mutex;

use cpu_device::check::{Check, Kind, is_on, report_host, summarise};
use cpu_device::process::delay_forks;

use super::lock;
use crate::error::{ClError, Code};

/// How many objects of each kind the host holds.
static HELD: Mutex<BTreeMap<&str, isize>> = Mutex::new(BTreeMap::new());

pub fn failed(call: &str, error: &ClError) {
    // Asking is the only way to learn whether there is a device of some type.
    if is_on(Check::Api) && error.code() != Code::DeviceNotFound as i32 {
        report_host(Kind::FailedCall, &format!("{call}: {}", error.name()), format!("{call}: {error}"));
    }
}

pub fn used_while_mapped(kernel: &str, argument: &str) {
    let subject = format!("`{argument}` of kernel {kernel}");
    report_host(Kind::MappedBuffer, &subject, format!("{subject} is still mapped when the kernel is enqueued"));
}

/// Notes that the host has taken its first reference to an object, or given up its last.
#[inline]
pub fn count_held(kind: &'static str, change: isize) {
    if is_on(Check::Leaks) {
        let _no_fork = delay_forks();
        *lock(&HELD).entry(kind).or_default() += change;
    }
}

/// Runs after the host's exit handlers and destructors, which may still release objects.
pub extern "C" fn close_the_run() {
    // A forked child holds copies that its parent will release.
    if is_on(Check::Leaks) && cpu_device::process::forks() == 0 {
        for (kind, &count) in lock(&HELD).iter().filter(|&(_, &count)| count > 0) {
            let ending = if count == 1 { " was" } else { "s were" };
            report_host(Kind::Leak, kind, format!("{count} {kind}{ending} never released"));
        }
    }
    summarise();
}
