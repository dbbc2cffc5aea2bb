//! The library under test, and C programs that load it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;
use std::{env, fs};

use tempfile::TempDir;

/// Names a library to test instead of the one that cargo builds: a release of ours, or another vendor's.
const OVERRIDE: &str = "CONFORMANCE_LIBRARY";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the crate is in the workspace")
}

/// `target/debug` or `target/release`, whichever this program is in.
pub fn profile_folder() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let program = env::current_exe().unwrap();
        let folder = program.parent().unwrap();
        if folder.ends_with("deps") || folder.ends_with("examples") { folder.parent().unwrap() } else { folder }.into()
    });
    &FOLDER
}

fn build(targets: &[&str]) {
    let folder = profile_folder();
    let profile = if folder.ends_with("debug") { "dev".as_ref() } else { folder.file_name().unwrap() };
    let mut cargo = Command::new(env!("CARGO"));
    succeed(cargo.current_dir(repository()).args(["build", "--workspace", "--profile"]).arg(profile).args(targets));
}

/// Brings one of the workspace's programs up to date, and gives its path.
pub fn build_program(name: &str) -> PathBuf {
    build(&["--bin", name]);
    profile_folder().join(name)
}

/// The library of the current profile. `cargo test` builds no cdylib, so the first call brings it up to date.
pub fn library() -> &'static Path {
    static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
        if let Some(path) = env::var_os(OVERRIDE) {
            return fs::canonicalize(path).expect("the library to test exists");
        }
        build(&["--lib"]);
        profile_folder().join(libloading::library_filename("clift"))
    });
    &LIBRARY
}

/// A folder in which the library is both the only ICD and `libOpenCL`.
pub fn installation() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let path = library().as_os_str().as_encoded_bytes();
        let id =
            std::hash::BuildHasher::hash_one(&std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::new(), path);
        let folder = profile_folder().join(format!("installation-{id:x}"));
        // Made aside and renamed, because other test programs may be doing the same.
        let staging = TempDir::new_in(profile_folder()).unwrap();
        fs::write(staging.path().join("OpenCL.icd"), path).unwrap();
        #[cfg(unix)]
        for name in ["libOpenCL.so", "libOpenCL.so.1"] {
            std::os::unix::fs::symlink(library(), staging.path().join(name)).unwrap();
        }
        assert!(fs::rename(staging.path(), &folder).is_ok() || folder.exists());
        folder
    });
    &FOLDER
}

/// A command whose ICD loader, and whose children's, finds only the library under test.
pub fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env("OCL_ICD_VENDORS", installation()).env(OVERRIDE, library());
    command
}

/// The command whose words are in a variable, if that is set.
pub fn command_from(variable: &str) -> Option<Command> {
    let text = env::var(variable).ok()?;
    let mut words = text.split_whitespace();
    let mut command = command(words.next()?);
    command.args(words);
    Some(command)
}

/// This program again, under the emulator that `CONFORMANCE_EMULATOR` names if it is built for another machine.
pub fn own_command() -> Command {
    let program = env::current_exe().unwrap();
    let Some(mut emulator) = command_from("CONFORMANCE_EMULATOR") else { return command(program) };
    emulator.arg(program);
    emulator
}

/// The C compiler for the machine that this program is built for.
pub fn c_compiler() -> Command {
    command_from("CONFORMANCE_CC").unwrap_or_else(|| Command::new("cc"))
}

/// A command that gets the library under test in place of the ICD loader.
pub fn drop_in_command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env("LD_LIBRARY_PATH", installation()).env("OCL_ICD_VENDORS", installation().join("none"));
    command
}

/// Runs the command to its end, and panics with its output unless it succeeds.
#[track_caller]
pub fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?} did not start: {error}"));
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{command:?} ended with {}\n{stdout}{stderr}", output.status);
    output
}

/// A C program, built with debug information in a folder that goes when this does.
pub struct CProgram {
    pub folder: TempDir,
}

impl CProgram {
    /// The sources are relative to the repository. It links the system's `libOpenCL` only if it calls it.
    #[track_caller]
    pub fn build(sources: &[&str]) -> Self {
        let program = Self { folder: TempDir::new().unwrap() };
        let mut compiler = Command::new("cc");
        compiler.args(["-g", "-Wall", "-Wextra", "-Werror", "-pthread", "-o"]).arg(program.path());
        compiler.args(sources.iter().map(|source| repository().join(source)));
        succeed(compiler.args(["-Wl,--as-needed", "-lOpenCL", "-lm", "-ldl"]));
        program
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("program")
    }
}
