//! Makes a program find Clift, and only Clift, with nothing installed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

use anyhow::{Context, Result};

use crate::system::{self, CACHE_SETTING};

/// The library that belongs to this command: beside it, or in the `lib` beside its `bin`.
pub fn library() -> Result<PathBuf> {
    let program = env::current_exe().context("cannot tell where this command is")?;
    let name = libloading::library_filename("clift");
    let beside = program.with_file_name(&name);
    let found = [beside.clone(), program.with_file_name("../lib").join(name)].into_iter().find(|path| path.is_file());
    Ok(found.with_context(|| format!("there is no {}", beside.display()))?.canonicalize()?)
}

/// A folder in the user's cache that holds `files`, and in which the library stands in for the loader.
/// It outlives this process, which becomes the user's program. Its name stands for its contents, so it never changes.
fn make_folder(files: &[(&str, &str)]) -> Result<PathBuf> {
    let (library, mut hasher) = (library()?, DefaultHasher::new());
    // A link follows the library, but a copy is made again for each build.
    (&library, files, cfg!(windows).then(|| library.metadata().and_then(|data| data.modified()).ok()))
        .hash(&mut hasher);
    let cache = system::cache_folder().with_context(|| format!("set {CACHE_SETTING}"))?;
    let folder = cache.join("clift").join(format!("{:016x}", hasher.finish()));
    if !folder.exists() {
        let outcome = fill(&folder, &library, files);
        // Another `clift` may have been quicker.
        if !folder.exists() {
            outcome.with_context(|| format!("cannot make {}; {CACHE_SETTING} chooses the place", folder.display()))?;
        }
    }
    Ok(folder)
}

fn fill(folder: &Path, library: &Path, files: &[(&str, &str)]) -> io::Result<()> {
    let parent = folder.with_file_name("");
    fs::create_dir_all(&parent)?;
    let staging = tempfile::tempdir_in(parent)?;
    system::stand_in_for_loader(staging.path(), library)?;
    files.iter().try_for_each(|(name, text)| fs::write(staging.path().join(name), text))?;
    fs::rename(staging.path(), folder)
}

/// Points `command` and its children at Clift, and gives a folder that holds `files`, each a name and a text.
pub fn use_clift(command: &mut Command, files: &[(&str, &str)]) -> Result<PathBuf> {
    let folder = make_folder(files)?;
    system::search_first(command, &folder)?;
    // Intel's SYCL runtime otherwise hides the platforms that it does not know.
    command.env("SYCL_DEVICE_ALLOWLIST", "");
    Ok(folder)
}

/// Runs `command` in place of this process.
pub fn become_command(command: &mut Command) -> Result<ExitCode> {
    system::become_command(command).with_context(|| format!("cannot run {}", command.get_program().display()))
}
