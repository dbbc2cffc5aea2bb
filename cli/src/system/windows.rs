use std::ffi::OsString;
use std::fs::{self, File};
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};
use std::{env, io, ptr};

use anyhow::{Context, Result, ensure};
use windows_registry::{HSTRING, LOCAL_MACHINE};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GetModuleFileNameW, GetModuleHandleExW, SetDllDirectoryW,
};

pub const LOADER: &str = "OpenCL.dll";
pub const WITHOUT_LOADER: &str = "Copy clift.dll beside the program as OpenCL.dll, or use `clift run`";
pub const ADMINISTRATOR: &str = "an administrator";
pub const CACHE_SETTING: &str = "LOCALAPPDATA";
/// The folder under a prefix that holds the library.
pub const LIBRARY_FOLDER: &str = "bin";
/// The key that every ICD loader reads. Each value is named after a library, and 0 turns it on.
const VENDORS: &str = r"SOFTWARE\Khronos\OpenCL\Vendors";

pub fn default_prefix() -> Result<PathBuf> {
    Ok(PathBuf::from(env::var_os("ProgramFiles").context("ProgramFiles is not set")?).join("Clift"))
}

pub fn cache_folder() -> Option<PathBuf> {
    env::var_os(CACHE_SETTING).map(PathBuf::from)
}

/// Copies `library` into `folder` as the loader, since a link takes a privilege.
pub fn stand_in_for_loader(folder: &Path, library: &Path) -> io::Result<()> {
    let symbols = library.with_extension("pdb");
    if let Some(name) = symbols.file_name().filter(|_| symbols.exists()) {
        fs::copy(&symbols, folder.join(name))?;
    }
    fs::copy(library, folder.join(LOADER)).map(drop)
}

/// Has `command` and its children take OpenCL from such a folder.
pub fn search_first(command: &mut Command, folder: &Path) -> Result<()> {
    // A child inherits this, and unlike `PATH` it comes before the system's folder.
    // SAFETY: the string ends in a zero.
    let is_set = unsafe { SetDllDirectoryW(HSTRING::from(folder).as_ptr()) } != 0;
    ensure!(is_set, "cannot have programs look in {}: {}", folder.display(), io::Error::last_os_error());
    let others = env::var_os("PATH").unwrap_or_default();
    command.env("PATH", env::join_paths([folder.into()].into_iter().chain(env::split_paths(&others)))?);
    // For a program that gets a real loader all the same, such as one beside it.
    command.env("OCL_ICD_FILENAMES", folder.join(LOADER));
    Ok(())
}

/// Waits for the program, leaves Ctrl+C to it, and exits with its status.
pub fn become_command(command: &mut Command) -> io::Result<ExitCode> {
    extern "system" fn ignore(_event: u32) -> i32 {
        1
    }
    // SAFETY: the handler does nothing.
    unsafe { SetConsoleCtrlHandler(Some(ignore), 1) };
    std::process::exit(command.status()?.code().unwrap_or(1))
}

/// The status with which to report a program that an exception ended.
pub fn crash_code(status: ExitStatus) -> Option<u8> {
    status.code().filter(|&code| u8::try_from(code).is_err()).map(|_| u8::MAX)
}

/// The file that is mapped at an address of this process.
pub fn file_at(address: usize) -> Option<PathBuf> {
    let (mut module, mut name) = (ptr::null_mut(), vec![0; 1 << 15]);
    // SAFETY: the address is not read, and the size is the buffer's.
    let length = unsafe {
        let is_found = GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, address as _, &mut module) != 0;
        is_found.then(|| GetModuleFileNameW(module, name.as_mut_ptr(), name.len() as u32))?
    };
    Some(OsString::from_wide(&name[..length as usize]).into())
}

/// The loader that `program` would take in place of the system's.
pub fn own_loader(program: &Path) -> Option<PathBuf> {
    std::path::absolute(program.with_file_name(LOADER)).ok().filter(|loader| loader.is_file())
}

/// The names in the registry that are Clift's.
fn registered() -> Vec<String> {
    let Ok(key) = LOCAL_MACHINE.open(VENDORS) else { return Vec::new() };
    let names = key.values().into_iter().flatten().map(|(name, _)| name);
    names
        .filter(|name| Path::new(name).file_name().is_some_and(|name| name.eq_ignore_ascii_case("clift.dll")))
        .collect()
}

/// What to do when the loader does not find Clift.
pub fn advice() -> String {
    match registered().first() {
        Some(library) => format!(
            "HKLM\\{VENDORS} names {library}, which this loader does not load. Install again, or use `clift run`."
        ),
        None => "Run `clift install` as an administrator, or start the program with `clift run`.".into(),
    }
}

/// A new file takes the permissions of its folder.
pub fn let_all_use(_file: &File, _is_code: bool) -> io::Result<()> {
    Ok(())
}

/// Frees the name of a file that a program may be running. Such a file can be moved but not removed, so it goes to the
/// temporary folder or, if that is on another drive, stays under another name.
pub fn release_name(path: &Path) -> io::Result<()> {
    if fs::remove_file(path).is_ok() || !path.exists() {
        return Ok(());
    }
    let mut name = path.file_name().unwrap_or_default().to_owned();
    name.push(format!(".{}.old", std::process::id()));
    let rename = |to: PathBuf| fs::rename(path, to);
    rename(env::temp_dir().join(&name)).or_else(|_| rename(path.with_file_name(&name)))
}

/// A value in the registry that names the library. An installation under a prefix has none.
pub struct Registration {
    library: String,
    is_under_prefix: bool,
}

impl Registration {
    pub fn new(prefix: Option<&Path>, library: &Path) -> Self {
        Self { library: library.to_string_lossy().into(), is_under_prefix: prefix.is_some() }
    }

    pub fn exists(&self) -> Result<bool> {
        Ok(if self.is_under_prefix { Path::new(&self.library).exists() } else { registered().contains(&self.library) })
    }

    pub fn add(&self) -> Result<()> {
        if self.is_under_prefix {
            println!("Programs find Clift if OCL_ICD_FILENAMES names {}.", self.library);
            return Ok(());
        }
        let added = LOCAL_MACHINE.create(VENDORS).and_then(|key| key.set_u32(&self.library, 0));
        added.with_context(|| format!("cannot write to HKLM\\{VENDORS}; run as {ADMINISTRATOR}"))?;
        println!("registered it in HKLM\\{VENDORS}");
        Ok(())
    }

    pub fn remove(&self) -> Result<()> {
        if !self.is_under_prefix {
            let removed = LOCAL_MACHINE.create(VENDORS).and_then(|key| key.remove_value(&self.library));
            removed.with_context(|| format!("cannot write to HKLM\\{VENDORS}; run as {ADMINISTRATOR}"))?;
            println!("removed it from HKLM\\{VENDORS}");
        }
        Ok(())
    }
}
