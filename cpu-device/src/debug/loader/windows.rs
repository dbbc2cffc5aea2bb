use std::fs::{File, Metadata};
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use libloading::os::windows::Library;
use windows_sys::Win32::System::Diagnostics::Debug::IsDebuggerPresent;
use windows_sys::Win32::System::Threading::{GetCurrentThread, SetThreadDescription};

use crate::debug::description::Description;
use crate::debug::dll::{self, Dll};
use crate::debug::folder::Files;
use crate::settings;

pub struct Loaded {
    _library: Library,
    base: usize,
}

impl Loaded {
    pub(in crate::debug) fn new(description: &Description<'_>, files: &mut Files) -> Result<Self, String> {
        // Debuggers tell modules apart by their names alone.
        static IMAGES: AtomicU64 = AtomicU64::new(1);
        let name = PathBuf::from(format!("clift_kernels_{}", IMAGES.fetch_add(1, Relaxed)));
        let [dll_name, pdb_name] = ["dll", "pdb"].map(|extension| name.with_extension(extension));
        let folder = files.folder.clone().unwrap_or_else(std::env::temp_dir);
        let Dll { image, pdb } = dll::write(description, &folder.join(&pdb_name), settings::get().symbols)?;
        let unwritable = |error| format!("cannot write to {}: {error}", folder.display());
        pdb.map(|pdb| files.add(&pdb_name, &pdb)).transpose().map_err(unwritable)?;
        let path = files.add(&dll_name, &image).map_err(unwritable)?;
        // SAFETY: the image has no initialisers.
        let base = unsafe { Library::new(path) }.map_err(|error| format!("{error:?}"))?.into_raw();
        // SAFETY: the handle, which is the image's address, has just come from a library.
        Ok(Self { _library: unsafe { Library::from_raw(base) }, base: base as usize })
    }

    pub fn text_address(&self) -> usize {
        self.base + dll::TEXT as usize
    }
}

/// Windows loads no code from a file that has no name.
pub fn memory_file(_contents: &[u8]) -> io::Result<(File, PathBuf)> {
    Err(io::Error::other("TMP must name a folder that can be written"))
}

/// Each user has a temporary folder that no other can read.
pub fn private<'b, 'p, 's>(builder: &'b mut tempfile::Builder<'p, 's>) -> &'b mut tempfile::Builder<'p, 's> {
    builder
}

pub fn is_own(_metadata: &Metadata) -> bool {
    true
}

/// How much of a thread's name the system keeps.
pub const THREAD_NAME_BYTES: usize = 32_767;

/// Debuggers list the calling thread under this name.
pub fn name_thread(name: &str) {
    let name: Vec<u16> = name.encode_utf16().chain([0]).collect();
    // SAFETY: the name ends in a zero.
    unsafe { SetThreadDescription(GetCurrentThread(), name.as_ptr()) };
}

pub fn is_debugger_attached() -> bool {
    // SAFETY: it has no preconditions.
    unsafe { IsDebuggerPresent() != 0 }
}
