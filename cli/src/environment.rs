//! Makes a program find Clift, and only Clift, with nothing installed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};

/// The library that belongs to this command: beside it, or in the `lib` beside its `bin`.
pub fn library() -> Result<PathBuf> {
    let program = env::current_exe().context("cannot tell where this command is")?;
    let name = libloading::library_filename("clift");
    let beside = program.with_file_name(&name);
    let found = [beside.clone(), program.with_file_name("../lib").join(name)].into_iter().find(|path| path.is_file());
    Ok(found.with_context(|| format!("there is no {}", beside.display()))?.canonicalize()?)
}

/// The text of an `.icd` file.
pub fn registration(library: &Path) -> Vec<u8> {
    [library.as_os_str().as_encoded_bytes(), b"\n"].concat()
}

/// A folder in the user's cache that holds `files`, and in which the library is both the only ICD and `libOpenCL`.
/// It outlives this process, which becomes the user's program. Its name stands for its contents, so it never changes.
fn make_folder(files: &[(&str, &str)]) -> Result<PathBuf> {
    let (library, mut hasher) = (library()?, DefaultHasher::new());
    (&library, files).hash(&mut hasher);
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache"))).context("set HOME or XDG_CACHE_HOME")?;
    let folder = cache.join("clift").join(format!("{:016x}", hasher.finish()));
    if !folder.exists() {
        let outcome = fill(&folder, &library, files);
        // Another `clift` may have been quicker.
        if !folder.exists() {
            outcome.with_context(|| format!("cannot make {}; XDG_CACHE_HOME chooses the place", folder.display()))?;
        }
    }
    Ok(folder)
}

fn fill(folder: &Path, library: &Path, files: &[(&str, &str)]) -> io::Result<()> {
    let parent = folder.with_file_name("");
    fs::create_dir_all(&parent)?;
    let staging = tempfile::tempdir_in(parent)?;
    fs::write(staging.path().join("OpenCL.icd"), registration(library))?;
    for name in ["libOpenCL.so", "libOpenCL.so.1"] {
        std::os::unix::fs::symlink(library, staging.path().join(name))?;
    }
    files.iter().try_for_each(|(name, text)| fs::write(staging.path().join(name), text))?;
    fs::rename(staging.path(), folder)
}

/// Points `command` and its children at Clift, and gives a folder that holds `files`, each a name and a text.
pub fn use_clift(command: &mut Command, files: &[(&str, &str)]) -> Result<PathBuf> {
    let folder = make_folder(files)?;
    ensure!(!folder.as_os_str().as_encoded_bytes().contains(&b':'), "{} has a colon in it", folder.display());
    let mut search = folder.clone().into_os_string();
    if let Some(others) = env::var_os("LD_LIBRARY_PATH").filter(|others| !others.is_empty()) {
        search.extend([":".as_ref(), others.as_os_str()]);
    }
    // The first serves a program that asks for `libOpenCL`, and the others one that brings its own loader.
    command.env("LD_LIBRARY_PATH", search).env("OCL_ICD_VENDORS", &folder).env_remove("OCL_ICD_FILENAMES");
    // Intel's SYCL runtime otherwise hides the platforms that it does not know.
    command.env("SYCL_DEVICE_ALLOWLIST", "");
    Ok(folder)
}

/// Replaces this process, so that signals, the terminal and the exit status are the program's own.
pub fn become_command(command: &mut Command) -> Result<ExitCode> {
    let error = command.exec();
    Err(error).with_context(|| format!("cannot run {}", command.get_program().display()))
}
