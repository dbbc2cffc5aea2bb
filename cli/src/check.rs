//! `clift check`

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use cpu_device::check::Checks;

use crate::{environment, system};

#[derive(clap::Args)]
pub struct Arguments {
    /// What to look for: all, bounds, races, barriers, uninitialised, division, api or leaks; no-NAME leaves one out
    #[arg(long, value_name = "LIST", default_value = "all", value_parser = list_of_checks)]
    checks: String,
    /// Also write the findings to this file, as a JSON array
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "APP")]
    program: Vec<OsString>,
}

pub fn list_of_checks(list: &str) -> Result<String, String> {
    list.parse::<Checks>().map(|_| list.into())
}

pub fn run(Arguments { checks, json, program }: Arguments) -> Result<ExitCode> {
    // Opened first, so that a wrong path does not waste a long run.
    let create = |path: PathBuf| fs::File::create(&path).with_context(|| format!("cannot write {}", path.display()));
    let json = json.map(create).transpose()?;
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let mut command = Command::new(&program[0]);
    environment::use_clift(command.args(&program[1..]), &[])?;
    command.env("CLIFT_CHECK", checks).env("CLIFT_CHECK_FOLDER", std::path::absolute(folder.path())?);
    let status = command.status().with_context(|| format!("cannot run {}", program[0].display()))?;
    let findings = findings(folder.path())?;
    if let Some(file) = json {
        serde_json::to_writer_pretty(file, &findings).context("cannot write the findings")?;
    }
    Ok(match (status.code(), system::crash_code(status)) {
        (Some(0), _) => u8::from(!findings.is_empty()).into(),
        (_, Some(code)) => {
            eprintln!("clift: {} was ended by {status}", program[0].display());
            code.into()
        }
        (code, None) => (code.unwrap_or(1) as u8).into(),
    })
}

/// What the program and its children have left in `folder`, each process's in the order found.
fn findings(folder: &Path) -> Result<Vec<serde_json::Value>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort();
    paths.iter().map(|path| Ok(serde_json::from_slice(&fs::read(path)?)?)).collect()
}
