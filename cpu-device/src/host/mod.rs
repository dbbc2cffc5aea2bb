//! Facts about the machine, for the device queries.

use std::sync::LazyLock;

#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(windows), path = "linux.rs")]
mod system;

/// The processor, as the system describes it.
pub struct Processor {
    pub name: String,
    /// Zero if unknown.
    pub megahertz: u32,
    /// The size of the last-level cache.
    pub cache_bytes: u64,
    pub cache_line_bytes: u32,
}

impl Processor {
    /// Fills in whatever the system does not say.
    fn new(name: Option<&str>, megahertz: Option<u32>, cache_bytes: Option<u64>, line_bytes: Option<u64>) -> Self {
        Self {
            name: name.map_or_else(|| format!("{} CPU", std::env::consts::ARCH), |name| name.trim().into()),
            megahertz: megahertz.unwrap_or(0),
            cache_bytes: cache_bytes.unwrap_or(1 << 20),
            cache_line_bytes: line_bytes.unwrap_or(64) as u32,
        }
    }
}

pub fn processor() -> &'static Processor {
    static PROCESSOR: LazyLock<Processor> = LazyLock::new(system::processor);
    &PROCESSOR
}

/// The memory that this process may use: the machine's, or its container's limit if that is less.
pub fn memory_bytes() -> u64 {
    static BYTES: LazyLock<u64> = LazyLock::new(system::memory_bytes);
    *BYTES
}
