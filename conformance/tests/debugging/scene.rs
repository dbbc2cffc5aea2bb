//! A copy of the test's kernels in a folder of their own, and the host that runs them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use conformance::host::{self, CProgram};
use tempfile::TempDir;

const PROGRAMS: &str = "conformance/tests/debugging/programs";

fn programs() -> impl Iterator<Item = PathBuf> {
    fs::read_dir(host::repository().join(PROGRAMS)).unwrap().map(|entry| entry.unwrap().path())
}

/// The file and line that is tagged `// <tag>`.
pub fn place(tag: &str) -> (String, usize) {
    let find = |path: PathBuf| {
        let index =
            fs::read_to_string(&path).unwrap().lines().position(|line| line.ends_with(&format!("// <{tag}>")))?;
        Some((path.file_name()?.to_str()?.to_owned(), index + 1))
    };
    programs().find_map(find).unwrap_or_else(|| panic!("no line is tagged <{tag}>"))
}

pub fn line(tag: &str) -> String {
    let (file, number) = place(tag);
    format!("{file}:{number}")
}

pub struct Scene {
    root: TempDir,
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub environment: Vec<(&'static str, PathBuf)>,
}

impl Scene {
    /// Builds `kernels.cl` with `-g -s`.
    pub fn new(kernel: &str, global: usize, local: usize) -> Self {
        static HOST: LazyLock<PathBuf> = LazyLock::new(|| {
            let (built, kept) = (CProgram::build(&[&format!("{PROGRAMS}/host.c")]), env!("CARGO_TARGET_TMPDIR"));
            let kept = Path::new(kept).join("debugging-host");
            host::succeed(Command::new("install").arg(built.path()).arg(&kept));
            kept
        });
        let (global, local) = (global.to_string(), local.to_string());
        let arguments = ["build", "kernels.cl", "-g -s kernels.cl", kernel, &global, &local].map(String::from).into();
        let scene = Self { root: TempDir::new().unwrap(), program: HOST.clone(), arguments, environment: Vec::new() };
        for folder in [scene.folder(), scene.temporary()] {
            fs::create_dir(folder).unwrap();
        }
        for path in programs() {
            fs::copy(&path, scene.folder().join(path.file_name().unwrap())).unwrap();
        }
        scene
    }

    /// One of the ways that `host.c` knows.
    pub fn built(mut self, way: &str, file: &str, options: &str) -> Self {
        self.arguments.splice(..3, [way, file, options].map(String::from));
        self
    }

    pub fn way(mut self, way: &str) -> Self {
        self.arguments[0] = way.into();
        self
    }

    pub fn with(mut self, variable: &'static str, value: impl Into<PathBuf>) -> Self {
        self.environment.push((variable, value.into()));
        self
    }

    pub fn folder(&self) -> PathBuf {
        self.root.path().join("path with spaces")
    }

    /// The host's `TMPDIR`.
    pub fn temporary(&self) -> PathBuf {
        self.root.path().join("temporary")
    }

    /// Runs `program` in the scene's folder and environment, for a limited time.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = host::command("timeout");
        command.args(["-s", "KILL", "60"]).arg(program.as_ref());
        self.surround(&mut command);
        command
    }

    /// The host alone.
    pub fn host(&self) -> Command {
        let mut command = host::command(&self.program);
        self.surround(command.args(&self.arguments));
        command
    }

    fn surround(&self, command: &mut Command) {
        command.current_dir(self.folder()).env("TMPDIR", self.temporary()).env_remove("DEBUGINFOD_URLS");
        command.env("XDG_CACHE_HOME", self.root.path().join("cache with spaces")).envs(self.environment.clone());
    }
}

/// Standard output and standard error, as a terminal would show them.
pub fn transcript(mut command: Command) -> String {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    let shared = file.as_file_mut();
    command.stdout(shared.try_clone().unwrap()).stderr(shared.try_clone().unwrap()).status().unwrap();
    String::from_utf8_lossy(&fs::read(file.path()).unwrap()).into_owned()
}

#[track_caller]
pub fn assert_holds(text: &str, part: &str) {
    assert!(text.contains(part), "there is no `{part}` in:\n{text}");
}
