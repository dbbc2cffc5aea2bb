//! The private temporary folder that holds a process's debug images, and copies of sources that are in no file.
//!
//! It goes when the process exits normally. After a crash it stays, for the core file, until a later process finds
//! that nothing holds its lock.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use kernel_ir::SecondaryMap;
use kernel_ir::debug::{self, DebugInfo};

use super::loader;

const PREFIX: &str = "clift-debug-";
const LOCK: &str = "lock";

struct Folder {
    path: PathBuf,
    /// A forked child makes a folder of its own, and leaves its parent's alone.
    process: u32,
    lock: File,
}

static FOLDER: Mutex<Option<Folder>> = Mutex::new(None);

fn process_folder() -> io::Result<PathBuf> {
    let mut folder = FOLDER.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(folder) = folder.as_ref().filter(|folder| folder.process == std::process::id() && folder.path.exists())
    {
        return Ok(folder.path.clone());
    }
    let root = std::path::absolute(std::env::temp_dir())?;
    sweep(&root);
    let made = loader::private(tempfile::Builder::new().prefix(PREFIX)).tempdir_in(root)?;
    // Locked before it has its name, so that no sweep finds it unlocked.
    let lock = tempfile::NamedTempFile::new_in(&made)?;
    lock.as_file().lock()?;
    let lock = lock.persist(made.path().join(LOCK))?;
    if folder.is_none() {
        // SAFETY: the library is never unmapped, so the function is still there at exit.
        unsafe { libc::atexit(remove_at_exit) };
    }
    Ok(folder.insert(Folder { path: made.keep(), process: std::process::id(), lock }).path.clone())
}

extern "C" fn remove_at_exit() {
    if let Ok(mut folder) = FOLDER.try_lock()
        && let Some(Folder { path, lock, .. }) = folder.take_if(|folder| folder.process == std::process::id())
    {
        // Windows keeps a folder while a file in it is open.
        drop(lock);
        let _ = remove(&path);
    }
}

/// The lock goes last: Windows keeps a file that is loaded or that a debugger has open, for a later sweep to find.
fn remove(folder: &Path) -> io::Result<()> {
    let images = fs::read_dir(folder)?.flatten().map(|entry| entry.path()).filter(|path| path.is_dir());
    images.map(fs::remove_dir_all).collect::<Vec<_>>().into_iter().collect::<io::Result<()>>()?;
    fs::remove_dir_all(folder)
}

fn sweep(root: &Path) {
    let entries = fs::read_dir(root).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())) {
        let is_ours = entry.metadata().is_ok_and(|data| data.is_dir() && loader::is_own(&data));
        if is_ours && File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok()) {
            let _ = remove(&entry.path());
        }
    }
}

/// One image's files. The folder has a name that this process has never used, since `dlopen` answers a name that it
/// has seen with the old library.
pub(super) struct Files {
    pub folder: Option<PathBuf>,
    /// The process that removes the folder, if any does.
    process: Option<u32>,
    /// Files that live in memory, where there is no folder.
    open: Vec<File>,
}

impl Files {
    pub fn temporary() -> Self {
        static IMAGES: AtomicU64 = AtomicU64::new(1);
        let folder = process_folder().map(|folder| folder.join(IMAGES.fetch_add(1, Relaxed).to_string()));
        Self::new(folder.and_then(|folder| fs::create_dir(&folder).map(|()| folder)), Some(std::process::id()))
    }

    /// Files that outlive the process.
    pub fn lasting() -> Self {
        Self::new(
            loader::private(tempfile::Builder::new().prefix("clift-profile-")).tempdir().map(tempfile::TempDir::keep),
            None,
        )
    }

    fn new(folder: io::Result<PathBuf>, process: Option<u32>) -> Self {
        let folder = folder.inspect_err(|error| tracing::info!("the image stays in memory: {error}")).ok();
        Self { folder, process, open: Vec::new() }
    }

    /// Also gives the path at which a debugger finds each source.
    pub fn with_sources(mut self, debug: &DebugInfo) -> (Self, SecondaryMap<debug::File, PathBuf>) {
        let mut paths = SecondaryMap::new();
        for (id, file) in &debug.files {
            // A name such as `<source>` cannot be typed in a breakpoint.
            let name = Path::new(&file.name).file_name().filter(|_| !file.name.starts_with('<'));
            let name = name.map_or("source.cl".as_ref(), Path::new);
            let copy = || self.add(&Path::new(&id.to_string()).join(name), &file.text).unwrap_or_else(|_| name.into());
            paths[id] = file.path.clone().unwrap_or_else(copy);
        }
        (self, paths)
    }

    pub fn add(&mut self, name: &Path, contents: &[u8]) -> io::Result<PathBuf> {
        let Some(path) = self.folder.as_ref().map(|folder| folder.join(name)) else {
            return self.add_in_memory(contents);
        };
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(&path, contents).map(|()| path)
    }

    pub fn add_in_memory(&mut self, contents: &[u8]) -> io::Result<PathBuf> {
        let (file, path) = loader::memory_file(contents)?;
        self.open.push(file);
        Ok(path)
    }
}

impl Drop for Files {
    fn drop(&mut self) {
        if let Some(folder) = self.folder.as_ref().filter(|_| self.process == Some(std::process::id())) {
            let _ = fs::remove_dir_all(folder);
        }
    }
}
