//! `clift install` and `clift uninstall`

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use crate::environment;

/// Where every ICD loader looks by default.
pub const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";
const SYSTEM_PREFIX: &str = "/usr/local";

#[derive(clap::Args)]
pub struct Arguments {
    /// Use this folder's bin, lib and etc/OpenCL/vendors, and leave the system alone
    #[arg(long, value_name = "FOLDER")]
    prefix: Option<PathBuf>,
}

struct Installation {
    command: PathBuf,
    library: PathBuf,
    registration: PathBuf,
}

impl Installation {
    fn new(prefix: Option<&Path>) -> Result<Self> {
        let root = std::path::absolute(prefix.unwrap_or(SYSTEM_PREFIX.as_ref()))?;
        let vendors = if prefix.is_some() { root.join("etc/OpenCL/vendors") } else { SYSTEM_VENDORS.into() };
        let library = root.join("lib").join(libloading::library_filename("clift"));
        Ok(Self { command: root.join("bin/clift"), library, registration: vendors.join("clift.icd") })
    }

    /// Fails if the registration is somebody else's, such as a package manager's.
    fn is_registered(&self) -> Result<bool> {
        let path = self.registration.display();
        match fs::read(&self.registration) {
            Ok(text) if text == environment::registration(&self.library) => Ok(true),
            Ok(text) => bail!("{path} belongs to another installation: {}", String::from_utf8_lossy(&text).trim()),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(error).with_context(|| format!("cannot read {path}")),
        }
    }
}

pub fn install(Arguments { prefix }: Arguments) -> Result<ExitCode> {
    let installation = Installation::new(prefix.as_deref())?;
    installation.is_registered()?;
    let Installation { command, library, registration } = installation;
    replace(&library, File::open(environment::library()?)?, 0o755)?;
    replace(&command, File::open(std::env::current_exe()?)?, 0o755)?;
    replace(&registration, &environment::registration(&library)[..], 0o644)?;
    if prefix.is_some() {
        println!("Programs find Clift if OCL_ICD_VENDORS names the folder of that last file.");
    }
    Ok(ExitCode::SUCCESS)
}

pub fn uninstall(Arguments { prefix }: Arguments) -> Result<ExitCode> {
    let installation = Installation::new(prefix.as_deref())?;
    ensure!(installation.is_registered()?, "there is no {}", installation.registration.display());
    for path in [installation.command, installation.library, installation.registration] {
        match fs::remove_file(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            outcome => outcome.with_context(|| format!("cannot remove {}", path.display()))?,
        }
        println!("removed {}", path.display());
    }
    Ok(ExitCode::SUCCESS)
}

/// Renames a new file into place, so that a program that has the old one mapped goes on.
fn replace(path: &Path, mut contents: impl Read, mode: u32) -> Result<()> {
    let mut write = || {
        let folder = path.with_file_name("");
        fs::create_dir_all(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        io::copy(&mut contents, &mut file)?;
        file.as_file().set_permissions(Permissions::from_mode(mode))?;
        anyhow::Ok(file.persist(path)?)
    };
    write().with_context(|| format!("cannot write {}; run as root, or choose a --prefix", path.display()))?;
    println!("wrote {}", path.display());
    Ok(())
}
