use std::fs::{File, Metadata, Permissions};
use std::io::{self, Write};
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;

use libloading::Library;

use crate::debug::description::Description;
use crate::debug::elf;
use crate::debug::folder::Files;

pub struct Loaded {
    /// Closed before its addresses are retired.
    _library: Library,
    text: Addresses,
}

/// Where an image's code lies. Under a debugger no later image may lie there, since lldb would believe that its
/// breakpoints are still in place.
struct Addresses(Range<usize>);

impl Drop for Addresses {
    fn drop(&mut self) {
        if is_debugger_attached() {
            let (start, flags) =
                (std::ptr::without_provenance_mut(self.0.start), libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
            // SAFETY: it maps nothing over memory that is in use.
            unsafe { libc::mmap(start, self.0.len(), libc::PROT_NONE, flags | libc::MAP_FIXED_NOREPLACE, -1, 0) };
        }
    }
}

impl Loaded {
    pub(in crate::debug) fn new(description: &Description<'_>, files: &mut Files) -> Result<Self, String> {
        let bytes = elf::write(description)?;
        // SAFETY: the image has no initialisers.
        let open = |path: io::Result<PathBuf>| {
            unsafe { Library::new(path.map_err(|error| error.to_string())?) }.map_err(|error| error.to_string())
        };
        // The folder may be full, or on a file system that runs no code.
        let library = open(files.add("kernels.so".as_ref(), &bytes)).or_else(|_| open(files.add_in_memory(&bytes)))?;
        // SAFETY: the symbol is only taken as an address.
        let end = unsafe { library.get::<*const u8>(elf::END_SYMBOL.to_bytes_with_nul()) }
            .map_err(|error| error.to_string())?;
        let end = end.expose_provenance();
        Ok(Self { text: Addresses(end - description.text.len()..end), _library: library })
    }

    pub fn text_address(&self) -> usize {
        self.text.0.start
    }
}

/// A file with no name, and a path by which a debugger can open it while it stays open here.
pub fn memory_file(contents: &[u8]) -> io::Result<(File, PathBuf)> {
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"clift".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, and nothing else owns it.
    let mut file = unsafe { File::from_raw_fd(descriptor) };
    file.write_all(contents)?;
    let path = format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd());
    Ok((file, path.into()))
}

pub fn private<'b, 'p, 's>(builder: &'b mut tempfile::Builder<'p, 's>) -> &'b mut tempfile::Builder<'p, 's> {
    builder.permissions(Permissions::from_mode(0o700))
}

pub fn is_own(metadata: &Metadata) -> bool {
    // SAFETY: it has no preconditions.
    metadata.uid() == unsafe { libc::geteuid() }
}

/// How much of a thread's name the system keeps.
pub const THREAD_NAME_BYTES: usize = 15;

/// Debuggers list the calling thread under this name.
pub fn name_thread(name: &str) {
    let mut bytes = [0; THREAD_NAME_BYTES + 1];
    bytes.iter_mut().zip(name.bytes().take(THREAD_NAME_BYTES)).for_each(|(to, from)| *to = from);
    // SAFETY: the name ends in a zero, within the 16 bytes that are read.
    unsafe { libc::prctl(libc::PR_SET_NAME, bytes.as_ptr()) };
}

pub fn is_debugger_attached() -> bool {
    let status = std::fs::read("/proc/self/status").unwrap_or_default();
    String::from_utf8_lossy(&status)
        .lines()
        .any(|line| line.strip_prefix("TracerPid:").is_some_and(|process| process.trim() != "0"))
}
