//! The parts of debugging that depend on the operating system: loading an image, and noticing a debugger.
//!
//! An image is a real file because GDB's JIT interface loses breakpoints beside other JITs, because Visual Studio has
//! no such interface, and because a file also serves perf, valgrind and core dumps.

#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(windows), path = "linux.rs")]
mod system;

pub(crate) use system::is_debugger_attached;
pub(super) use system::{THREAD_NAME_BYTES, is_own, memory_file, name_thread, private};

use super::description::Description;
use super::folder::Files;
use crate::Error;

pub(crate) struct Image {
    /// Closed before its files go.
    loaded: system::Loaded,
    _files: Files,
}

impl Image {
    pub(super) fn load(description: &Description<'_>, mut files: Files) -> Result<Self, Error> {
        Ok(Self { loaded: system::Loaded::new(description, &mut files).map_err(Error::DebugImage)?, _files: files })
    }

    pub fn text(&self) -> *const u8 {
        std::ptr::with_exposed_provenance(self.loaded.text_address())
    }
}
