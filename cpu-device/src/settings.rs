//! The `CLIFT_*` environment variables, read once. A variable that is empty counts as unset.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

#[derive(Debug)]
pub struct Settings {
    /// `CLIFT_LOG`: print API calls and the reasons for errors. The value is a `tracing` level, or `1` for all.
    pub log: Option<String>,
    /// `CLIFT_DEBUG`: build every program as with `-g`.
    pub debug: bool,
    /// `CLIFT_THREADS`: how many threads work on a launch.
    pub threads: Option<NonZeroUsize>,
    /// `CLIFT_DEVICE_TYPE`: the type that the device reports, for hosts that insist on a GPU.
    pub device_type: Option<String>,
    /// `CLIFT_PLATFORM_NAME`: the platform's name and vendor, for hosts that insist on one.
    pub platform_name: Option<String>,
}

pub fn get() -> &'static Settings {
    static SETTINGS: LazyLock<Settings> = LazyLock::new(|| Settings {
        log: switch("CLIFT_LOG"),
        debug: switch("CLIFT_DEBUG").is_some(),
        threads: text("CLIFT_THREADS").and_then(|count| count.parse().ok()),
        device_type: text("CLIFT_DEVICE_TYPE"),
        platform_name: text("CLIFT_PLATFORM_NAME"),
    });
    &SETTINGS
}

fn text(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// A variable that `0` turns off.
fn switch(name: &str) -> Option<String> {
    text(name).filter(|value| value != "0")
}
