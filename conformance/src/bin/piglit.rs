//! Runs the OpenCL tests of Debian's `piglit` package on the library of the current profile.
//!
//! `piglit [TEXT]...` runs the tests whose names contain any of the texts, or all of them.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Mutex;

use conformance::host;

/// These contradict the specification, or cannot pass as packaged.
const KNOWN_WRONG: [(&str, &str); 6] = [
    ("api@clgetdeviceinfo", "wants `OpenCL 1.1` in the version of a 3.1 device"),
    ("api@clgetcommandqueueinfo", "asks a host queue for CL_QUEUE_SIZE"),
    ("api@clsetkernelarg", "wants a local argument of size 0 refused, which OpenCL 3.1 allows"),
    ("api@clcreateprogramwithbinary", "creates a kernel without building the program"),
    ("api@clgetextensionfunctionaddressforplatform", "wants NULL for a platform that the loader replaces"),
    ("program@build@include-directories", "includes a header that the package lacks"),
];
const SECONDS_A_TEST: &str = "300";

struct Test {
    name: String,
    command: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Passed,
    Skipped,
    KnownWrong,
    Failed,
}

fn main() -> ExitCode {
    let wanted: Vec<_> = std::env::args().skip(1).collect();
    let root = PathBuf::from(format!("/usr/lib/{}-linux-gnu/piglit", std::env::consts::ARCH));
    let mut tests = list(&root);
    tests.retain(|test| wanted.is_empty() || wanted.iter().any(|text| test.name.contains(text)));

    let (pending, verdicts) = (Mutex::new(tests.iter()), Mutex::new(Vec::new()));
    let next = || pending.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(test) = next() {
                    let verdict = run(&root, test);
                    verdicts.lock().unwrap().push(verdict);
                }
            });
        }
    });

    let verdicts = verdicts.into_inner().unwrap();
    let [passed, skipped, wrong, failed] = [Verdict::Passed, Verdict::Skipped, Verdict::KnownWrong, Verdict::Failed]
        .map(|kind| verdicts.iter().filter(|&&verdict| verdict == kind).count());
    println!("piglit: {passed} passed, {failed} failed, {skipped} skipped themselves, {wrong} are known to be wrong");
    if failed == 0 && passed > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// The list is XML whose values are Python literals: a program's command line, or the name of a file of kernels.
fn list(root: &Path) -> Vec<Test> {
    let xml = host::succeed(Command::new("zcat").arg(root.join("tests/cl.xml.gz"))).stdout;
    let parse = |element: &str| {
        let attribute = |start: &str| Some(element.split_once(start)?.1.split_once('"')?.0);
        let mut words = attribute("value=\"")?.split('\'').skip(1).step_by(2);
        let program = if attribute("type=\"")? == "cl_prog" { "cl-program-tester" } else { words.next()? };
        let command = std::iter::once(root.join("bin").join(program)).chain(words.map(PathBuf::from)).collect();
        Some(Test { name: attribute("name=\"")?.into(), command })
    };
    let xml = String::from_utf8(xml).expect("the list is UTF-8");
    xml.split("<Test ").skip(1).map(|element| parse(element).expect("each test has a name and a command")).collect()
}

fn run(root: &Path, test: &Test) -> Verdict {
    let mut command = host::command("timeout");
    command.arg(SECONDS_A_TEST).args(&test.command).current_dir(root).env("PIGLIT_SOURCE_DIR", root);
    let output = command.output().expect("`timeout` is installed");
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let reports =
        |result: &str| output.status.success() && text.contains(&format!("PIGLIT: {{\"result\": \"{result}\""));
    if reports("pass") {
        Verdict::Passed
    } else if reports("skip") {
        println!("skipped: {}", test.name);
        Verdict::Skipped
    } else if let Some((name, why)) = KNOWN_WRONG.iter().find(|(name, _)| *name == test.name) {
        println!("known to be wrong: {name}: {why}");
        Verdict::KnownWrong
    } else {
        let tells_why = |line: &&str| ["fail", "error", "expect"].iter().any(|word| line.to_lowercase().contains(word));
        let lines: Vec<_> = text.lines().filter(tells_why).take(8).collect();
        println!("FAILED: {} ({})\n    {}", test.name, output.status, lines.join("\n    "));
        Verdict::Failed
    }
}
