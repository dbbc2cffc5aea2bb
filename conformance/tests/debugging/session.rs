//! One script for both gdb and lldb: each step is a command, and what its output must show.

use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use conformance::host;

use crate::scene::{self, Scene};

const END_OF_STEP: &str = "<end of step>";

pub fn debuggers() -> Vec<String> {
    std::env::var("CONFORMANCE_DEBUGGERS").unwrap_or("gdb:lldb-19".into()).split(':').map(String::from).collect()
}

pub fn is_lldb(debugger: &str) -> bool {
    Path::new(debugger).file_name().is_some_and(|name| name.to_string_lossy().contains("lldb"))
}

/// Writes the script for each debugger, and checks it.
#[track_caller]
pub fn debug(scene: &Scene, script: impl Fn(&mut Session)) {
    for debugger in debuggers() {
        let mut session = Session { is_lldb: is_lldb(&debugger), start: Start::Program, steps: Vec::new() };
        script(&mut session);
        session.check(&debugger, scene);
    }
}

pub enum Start {
    Program,
    /// `clift debug` with these options.
    Clift(&'static [&'static str]),
    Process(u32),
    Core(&'static str),
}

enum Expectation {
    Holds(String),
    Lacks(String),
    /// A line ends with `= ` and this.
    Value(String),
    /// A file and line, with no further digit.
    Place(String),
}

impl Expectation {
    /// What is wrong, if anything.
    fn judge(&self, output: &str) -> Option<String> {
        let is_whole = |(at, place): (usize, &str)| !output[at + place.len()..].starts_with(|c: char| c.is_numeric());
        match self {
            Self::Holds(text) => (!output.contains(text)).then(|| format!("does not show `{text}`")),
            Self::Lacks(text) => output.contains(text).then(|| format!("shows `{text}`")),
            Self::Value(value) => (!output.lines().any(|line| line.ends_with(&format!("= {value}"))))
                .then(|| format!("does not give {value}")),
            Self::Place(place) => (!output.match_indices(place).any(is_whole)).then(|| format!("is not at {place}")),
        }
    }
}

pub struct Session {
    pub is_lldb: bool,
    pub start: Start,
    steps: Vec<(String, Vec<Expectation>)>,
}

impl Session {
    pub fn either(&mut self, gdb: &str, lldb: &str) -> &mut Self {
        self.steps.push((if self.is_lldb { lldb } else { gdb }.into(), Vec::new()));
        self
    }

    /// A command that both spell alike.
    pub fn enter(&mut self, command: &str) -> &mut Self {
        self.either(command, command)
    }

    fn expect(&mut self, expectation: Expectation) -> &mut Self {
        self.steps.last_mut().expect("an expectation follows a command").1.push(expectation);
        self
    }

    pub fn shows(&mut self, text: &str) -> &mut Self {
        self.expect(Expectation::Holds(text.into()))
    }

    pub fn hides(&mut self, text: &str) -> &mut Self {
        self.expect(Expectation::Lacks(text.into()))
    }

    pub fn gives(&mut self, value: &str) -> &mut Self {
        self.expect(Expectation::Value(value.into()))
    }

    pub fn break_at(&mut self, tag: &str) -> &mut Self {
        self.enter(&format!("b {}", scene::line(tag)))
    }

    pub fn break_if(&mut self, tag: &str, condition: &str) -> &mut Self {
        let (file, line) = scene::place(tag);
        self.either(&format!("b {file}:{line} if {condition}"), &format!("br set -f {file} -l {line} -c '{condition}'"))
    }

    pub fn delete_breakpoints(&mut self) -> &mut Self {
        self.either("delete", "br delete -f")
    }

    pub fn at(&mut self, tag: &str) -> &mut Self {
        self.at_line(&scene::line(tag))
    }

    pub fn at_line(&mut self, line: &str) -> &mut Self {
        self.either("frame", "frame select").expect(Expectation::Place(line.into()))
    }

    pub fn evaluate(&mut self, expression: &str) -> &mut Self {
        self.either(&format!("print {expression}"), &format!("expression -- {expression}"))
    }

    pub fn value(&mut self, expression: &str, value: &str) -> &mut Self {
        self.evaluate(expression).gives(value)
    }

    pub fn threads(&mut self) -> &mut Self {
        self.either("info threads", "thread list")
    }

    /// Lets the program run to its end, where it prints `sum`.
    pub fn ends_with_sum(&mut self, sum: i64) -> &mut Self {
        self.enter("continue")
            .shows("exited")
            .either("shell cat output", "shell cat output")
            .shows(&format!("sum is {sum}."))
    }

    fn command(&self, debugger: &str, scene: &Scene) -> Command {
        let mut command = match self.start {
            Start::Clift(options) => {
                let mut command = scene.command(crate::command::clift());
                command.args(["debug", "--debugger", debugger]).args(self.is_lldb.then_some("--lldb")).args(options);
                command.env("OCL_ICD_VENDORS", host::installation().join("none"));
                command
            }
            _ => {
                let mut command = scene.command(debugger);
                command.args(if self.is_lldb { &["-x"][..] } else { &["-nx", "-q"] });
                command
            }
        };
        match self.start {
            Start::Process(id) => command.args(["-p", &id.to_string()]),
            Start::Core(file) => command.arg(&scene.program).args(["-c", file]),
            Start::Program if !self.is_lldb => command.arg("--args").arg(&scene.program).args(&scene.arguments),
            _ => command.arg("--").arg(&scene.program).args(&scene.arguments),
        };
        command
    }

    #[track_caller]
    fn check(&self, debugger: &str, scene: &Scene) {
        let (opening, marker) = match self.is_lldb {
            true => (
                "script lldb.debugger.SetAsync(False)\nsettings set auto-confirm true\nsettings set target.output-path output",
                format!("script print('{END_OF_STEP}', flush=True)"),
            ),
            false => (
                "set breakpoint pending on\nset confirm off\nset width 0\ntty output",
                format!("echo {END_OF_STEP}\\n"),
            ),
        };
        let mut script = tempfile::tempfile().unwrap();
        for command in std::iter::once(opening).chain(self.steps.iter().map(|(command, _)| command.as_str())) {
            writeln!(script, "{command}\n{marker}").unwrap();
        }
        script.rewind().unwrap();
        std::fs::write(scene.folder().join("output"), "").unwrap();
        let mut command = self.command(debugger, scene);
        command.stdin(script);
        // lldb repeats each command, which must not count as its output.
        let whole = scene::transcript(command);
        let answers: Vec<&str> = whole.lines().filter(|line| !line.starts_with("(lldb) ")).collect();
        let answers = answers.join("\n");
        let mut outputs = answers.split(END_OF_STEP).skip(1);
        for (number, (command, expectations)) in self.steps.iter().enumerate() {
            let output = outputs.next().unwrap_or_default();
            if let Some(fault) = expectations.iter().find_map(|expectation| expectation.judge(output)) {
                panic!(
                    "in {debugger}, step {number}, `{command}`, {fault}:\n{output}\n==== The whole session\n{whole}"
                );
            }
        }
    }
}
