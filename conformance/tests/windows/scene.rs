//! A folder on drive C with an awkward name, which holds the kernels, and the programs that a test builds.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use conformance::host;
use tempfile::TempDir;

const PROGRAMS: &str = "conformance/tests/windows/programs";

fn path_in(variable: &str) -> PathBuf {
    env::var_os(variable).unwrap_or_else(|| panic!("scripts/cross sets {variable}")).into()
}

pub fn package(file: &str) -> PathBuf {
    path_in("CONFORMANCE_WINDOWS").join(file)
}

pub fn drive_c() -> PathBuf {
    path_in("WINEPREFIX").join("drive_c")
}

pub fn source(name: &str) -> PathBuf {
    host::repository().join(PROGRAMS).join(name)
}

/// The line of `kernels.cl` that is tagged `// <tag>`.
pub fn line(tag: &str) -> usize {
    let text = fs::read_to_string(source("kernels.cl")).unwrap();
    text.lines().position(|line| line.ends_with(&format!("// <{tag}>"))).unwrap() + 1
}

pub struct Scene(TempDir);

impl Scene {
    pub fn new() -> Self {
        Self::named("é 日本 ")
    }

    pub fn named(prefix: &str) -> Self {
        let scene = Self(TempDir::with_prefix_in(prefix, drive_c()).unwrap());
        fs::create_dir(scene.path("temporary")).unwrap();
        std::os::unix::fs::symlink("/usr/include/CL", scene.path("CL")).unwrap();
        let text = fs::read_to_string(source("kernels.cl")).unwrap();
        fs::write(scene.path("kernels.cl"), format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
        scene
    }

    /// With Clift as `OpenCL.dll`, and `host.exe` beside it.
    pub fn with_host(self) -> Self {
        fs::copy(package("drop-in/OpenCL.dll"), self.path("OpenCL.dll")).unwrap();
        self.build(&source("host.c"), "host.exe", &["-municode", "-Wno-unused-function"]);
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn windows_path(&self, name: &str) -> String {
        format!(r"C:\{}\{name}", self.0.path().file_name().unwrap().display())
    }

    /// Links the package's import library, unless it builds a library.
    pub fn build(&self, source: &Path, name: &str, options: &[&str]) {
        let mut compiler = self.command("x86_64-w64-mingw32-gcc");
        compiler.args(["-g", "-Wall", "-Wextra", "-Werror", "-isystem.", "-o", name]).args(options).arg(source);
        host::succeed(compiler.args(name.ends_with(".exe").then(|| package("lib/OpenCL.lib"))));
    }

    /// Runs in the scene's folder, for a limited time.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("timeout");
        command.args(["-s", "KILL", "200"]).arg(program).current_dir(&self.0).env("LC_ALL", "C.UTF-8");
        command.env_remove("DEBUGINFOD_URLS");
        command
    }

    pub fn wine(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
        let mut command = self.command("wine");
        command.arg(program).args(arguments);
        command
    }
}

/// Whether the command succeeded, and all that it printed.
pub fn outcome(command: &mut Command) -> (bool, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let shared = || file.as_file().try_clone().unwrap();
    let status = command.stdin(std::process::Stdio::null()).stdout(shared()).stderr(shared()).status().unwrap();
    (status.success(), String::from_utf8_lossy(&fs::read(file.path()).unwrap()).replace('\r', ""))
}

#[track_caller]
pub fn printed(command: &mut Command) -> String {
    let (succeeded, text) = outcome(command);
    assert!(succeeded, "{command:?} failed:\n{text}");
    text
}

#[track_caller]
pub fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("`{part}` is missing or out of order in:\n{text}")).1;
    }
}
