use std::env;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result, bail, ensure};

use crate::install;

pub const LOADER: &str = "libOpenCL.so.1";
pub const WITHOUT_LOADER: &str = "Install one (Debian's is ocl-icd-libopencl1), or use `clift run`";
pub const ADMINISTRATOR: &str = "root";
pub const CACHE_SETTING: &str = "XDG_CACHE_HOME";
/// The folder under a prefix that holds the library.
pub const LIBRARY_FOLDER: &str = "lib";
/// Where every ICD loader looks by default.
const VENDORS: &str = "/etc/OpenCL/vendors";

pub fn default_prefix() -> Result<PathBuf> {
    Ok("/usr/local".into())
}

pub fn cache_folder() -> Option<PathBuf> {
    let chosen = env::var_os(CACHE_SETTING).map(PathBuf::from).filter(|path| path.is_absolute());
    chosen.or_else(|| Some(env::home_dir()?.join(".cache")))
}

fn icd_text(library: &Path) -> Vec<u8> {
    [library.as_os_str().as_encoded_bytes(), b"\n"].concat()
}

/// Makes `library` both the only ICD in `folder` and its `libOpenCL`.
pub fn stand_in_for_loader(folder: &Path, library: &Path) -> io::Result<()> {
    fs::write(folder.join("OpenCL.icd"), icd_text(library))?;
    ["libOpenCL.so", LOADER].iter().try_for_each(|name| std::os::unix::fs::symlink(library, folder.join(name)))
}

/// Has `command` and its children take OpenCL from such a folder.
pub fn search_first(command: &mut Command, folder: &Path) -> Result<()> {
    ensure!(!folder.as_os_str().as_encoded_bytes().contains(&b':'), "{} has a colon in it", folder.display());
    let mut search = folder.as_os_str().to_owned();
    if let Some(others) = env::var_os("LD_LIBRARY_PATH").filter(|others| !others.is_empty()) {
        search.extend([":".as_ref(), others.as_os_str()]);
    }
    // The first serves a program that asks for `libOpenCL`, and the others one that brings its own loader.
    command.env("LD_LIBRARY_PATH", search).env("OCL_ICD_VENDORS", folder).env_remove("OCL_ICD_FILENAMES");
    Ok(())
}

/// Replaces this process, so that signals, the terminal and the exit status are the program's own.
pub fn become_command(command: &mut Command) -> io::Result<ExitCode> {
    Err(command.exec())
}

/// The status with which a shell would report a program that crashed.
pub fn crash_code(status: ExitStatus) -> Option<u8> {
    status.signal().map(|signal| 128 + signal as u8)
}

/// The file that is mapped at an address of this process.
pub fn file_at(address: usize) -> Option<PathBuf> {
    let maps = fs::read("/proc/self/maps").ok()?;
    String::from_utf8_lossy(&maps).lines().find_map(|line| {
        let (start, end) = line.split(' ').next()?.split_once('-')?;
        let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        range.contains(&address).then_some(PathBuf::from(&line[line.find('/')?..]))
    })
}

/// The loader that `program` would take in place of the system's. Linux does not look beside a program.
pub fn own_loader(_program: &Path) -> Option<PathBuf> {
    None
}

/// What to do when the loader does not find Clift.
pub fn advice() -> String {
    let chosen = env::var_os("OCL_ICD_VENDORS").filter(|vendors| !vendors.is_empty()).map(PathBuf::from);
    let registration = chosen.as_deref().unwrap_or(Path::new(VENDORS)).join("clift.icd");
    match (fs::read_to_string(&registration), chosen) {
        (Ok(library), _) => {
            format!(
                "{} names {}, which does not load. Delete it, and install again.",
                registration.display(),
                library.trim()
            )
        }
        (_, Some(vendors)) => format!(
            "OCL_ICD_VENDORS makes it look only in {}. Unset that, or name the folder that holds clift.icd.",
            vendors.display()
        ),
        _ => "Run `clift install` as root, or start the program with `clift run`.".into(),
    }
}

pub fn let_all_use(file: &File, is_code: bool) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(if is_code { 0o755 } else { 0o644 }))
}

/// Frees the name of a file that a program may be running. On Linux any file can be replaced or removed.
pub fn release_name(_path: &Path) -> io::Result<()> {
    Ok(())
}

/// An `.icd` file that names the library.
pub struct Registration {
    file: PathBuf,
    text: Vec<u8>,
    is_under_prefix: bool,
}

impl Registration {
    pub fn new(prefix: Option<&Path>, library: &Path) -> Self {
        let vendors = prefix.map_or(VENDORS.into(), |prefix| prefix.join("etc/OpenCL/vendors"));
        Self { file: vendors.join("clift.icd"), text: icd_text(library), is_under_prefix: prefix.is_some() }
    }

    /// Fails if the file is somebody else's, such as a package manager's.
    pub fn exists(&self) -> Result<bool> {
        let path = self.file.display();
        match fs::read(&self.file) {
            Ok(text) if text == self.text => Ok(true),
            Ok(text) => bail!("{path} belongs to another installation: {}", String::from_utf8_lossy(&text).trim()),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(error).with_context(|| format!("cannot read {path}")),
        }
    }

    pub fn add(&self) -> Result<()> {
        install::replace(&self.file, &self.text[..], false)?;
        if self.is_under_prefix {
            println!("Programs find Clift if OCL_ICD_VENDORS names the folder of that last file.");
        }
        Ok(())
    }

    pub fn remove(&self) -> Result<()> {
        install::remove(&self.file)
    }
}
