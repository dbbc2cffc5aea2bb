//! `clift debug`

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use crate::environment;

const GDB_SCRIPT: (&str, &str) = ("clift_gdb.py", include_str!("../scripts/clift_gdb.py"));
const LLDB_SCRIPT: (&str, &str) = ("clift_lldb.py", include_str!("../scripts/clift_lldb.py"));

#[derive(clap::Args)]
pub struct Arguments {
    /// Use lldb instead of gdb
    #[arg(long)]
    lldb: bool,
    /// The gdb to run, or with --lldb the lldb
    #[arg(long, value_name = "PATH")]
    debugger: Option<PathBuf>,
    /// Stop only in the work-item with this global id, and run the other groups at full speed
    #[arg(long, value_name = "X,Y,Z", value_parser = global_id)]
    focus: Option<String>,
    /// Stop at each new mistake that `clift check` would report, or with =LIST that those checks would
    #[arg(long, value_name = "LIST", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    #[arg(value_parser = crate::check::list_of_checks)]
    check: Option<String>,
    /// A command for the debugger to run first; may be repeated
    #[arg(long = "ex", value_name = "COMMAND")]
    commands: Vec<OsString>,
    /// Leave the debugger after those commands
    #[arg(long)]
    batch: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "APP")]
    program: Vec<OsString>,
}

fn global_id(text: &str) -> Result<String> {
    cpu_device::settings::global_id(text)
        .map(|_| text.into())
        .context("a global id is one to three numbers, as in 40,2")
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let usual = || if arguments.lldb { newest_lldb() } else { "gdb".into() };
    let mut command = Command::new(arguments.debugger.unwrap_or_else(usual));
    let folder = environment::use_clift(&mut command, &[GDB_SCRIPT, LLDB_SCRIPT])?;
    command.env("CLIFT_DEBUG", "1").envs(arguments.focus.map(|id| ("CLIFT_FOCUS", id)));
    command.envs(arguments.check.map(|list| ("CLIFT_CHECK", list)));
    let (before_command, before_program) = if arguments.lldb {
        command.arg("-O").arg(format!("command script import {}", quoted_for_lldb(&folder.join(LLDB_SCRIPT.0))?));
        ("-o", "--")
    } else {
        command.arg("-q").arg("-x").arg(folder.join(GDB_SCRIPT.0));
        ("-ex", "--args")
    };
    command.args(arguments.batch.then_some("--batch"));
    command.args(arguments.commands.into_iter().flat_map(|text| [before_command.into(), text]));
    environment::become_command(command.arg(before_program).args(arguments.program))
}

fn quoted_for_lldb(path: &Path) -> Result<String> {
    let text = path.to_str().with_context(|| format!("lldb cannot load {}, which is not UTF-8", path.display()))?;
    Ok(format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"")))
}

/// Debian installs `lldb-19` and the like, with no plain `lldb` unless that is asked for.
fn newest_lldb() -> PathBuf {
    let search = env::var_os("PATH").unwrap_or_default();
    let programs = env::split_paths(&search).flat_map(std::fs::read_dir).flatten().flatten();
    let versions = programs.filter_map(|program| {
        let name = program.file_name().into_string().ok()?;
        Some((if name == "lldb" { u32::MAX } else { name.strip_prefix("lldb-")?.parse().ok()? }, name))
    });
    versions.max().map_or("lldb".into(), |(_, name)| name.into())
}
