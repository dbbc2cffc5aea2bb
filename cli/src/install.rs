//! `clift install` and `clift uninstall`

use std::env::consts::EXE_EXTENSION;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use crate::environment;
use crate::system::{self, Registration};

#[derive(clap::Args)]
pub struct Arguments {
    /// Write only under this folder, and leave the system alone
    #[arg(long, value_name = "FOLDER")]
    prefix: Option<PathBuf>,
}

struct Installation {
    command: PathBuf,
    library: PathBuf,
    /// The library's own, which only a Windows build has.
    symbols: PathBuf,
    registration: Registration,
}

impl Installation {
    fn new(prefix: Option<PathBuf>) -> Result<Self> {
        let prefix = prefix.map(std::path::absolute).transpose()?;
        let root = prefix.clone().map_or_else(system::default_prefix, Ok)?;
        let library = root.join(system::LIBRARY_FOLDER).join(libloading::library_filename("clift"));
        Ok(Self {
            command: root.join("bin").join("clift").with_extension(EXE_EXTENSION),
            symbols: library.with_extension("pdb"),
            registration: Registration::new(prefix.as_deref(), &library),
            library,
        })
    }
}

pub fn install(Arguments { prefix }: Arguments) -> Result<ExitCode> {
    let (Installation { command, library, symbols, registration }, own) =
        (Installation::new(prefix)?, environment::library()?);
    registration.exists()?;
    replace(&library, File::open(&own)?, true)?;
    if let Ok(own_symbols) = File::open(own.with_extension("pdb")) {
        replace(&symbols, own_symbols, false)?;
    }
    replace(&command, File::open(std::env::current_exe()?)?, true)?;
    registration.add()?;
    Ok(ExitCode::SUCCESS)
}

pub fn uninstall(Arguments { prefix }: Arguments) -> Result<ExitCode> {
    let Installation { command, library, symbols, registration } = Installation::new(prefix)?;
    ensure!(registration.exists()?, "there is no installation of {}", library.display());
    [command, library].iter().chain(symbols.exists().then_some(&symbols)).try_for_each(|path| remove(path))?;
    registration.remove()?;
    Ok(ExitCode::SUCCESS)
}

pub fn remove(path: &Path) -> Result<()> {
    match system::release_name(path).and_then(|()| fs::remove_file(path)) {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        outcome => outcome.with_context(|| format!("cannot remove {}", path.display()))?,
    }
    println!("removed {}", path.display());
    Ok(())
}

/// Renames a new file into place, so that a program that has the old one mapped goes on.
pub fn replace(path: &Path, mut contents: impl Read, is_code: bool) -> Result<()> {
    let write = move || {
        let folder = path.with_file_name("");
        fs::create_dir_all(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        io::copy(&mut contents, &mut file)?;
        drop(contents);
        system::let_all_use(file.as_file(), is_code)?;
        system::release_name(path)?;
        anyhow::Ok(file.persist(path)?)
    };
    let advice = format!("run as {}, or choose a --prefix", system::ADMINISTRATOR);
    write().with_context(|| format!("cannot write {}; {advice}", path.display()))?;
    println!("wrote {}", path.display());
    Ok(())
}
