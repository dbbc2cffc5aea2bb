//! `clift check` on kernels with known mistakes, and on correct ones.
//!
//! In `programs`, a line that ends with `//! KIND: TEXT` must draw a report of that kind whose message holds the text.
//! No other line may draw one.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::LazyLock;

use conformance::host::{self, CProgram};
use serde_json::Value;
use tempfile::TempDir;

const PROGRAMS: &str = "conformance/tests/checking/programs";

struct Run {
    code: Option<i32>,
    printed: String,
    findings: Vec<Value>,
}

fn check(options: &[&str], program: impl Into<PathBuf>, arguments: &[&str]) -> Run {
    static CLIFT: LazyLock<PathBuf> = LazyLock::new(|| {
        host::library();
        host::build_program("clift")
    });
    let folder = TempDir::new().unwrap();
    let json = folder.path().join("findings.json");
    let mut command = Command::new(&*CLIFT);
    command.current_dir(host::repository().join(PROGRAMS)).env("XDG_CACHE_HOME", folder.path());
    command.arg("check").args(options).arg("--json").arg(&json).arg("--").arg(program.into()).args(arguments);
    let Output { status, stderr, .. } = command.output().unwrap();
    let findings = fs::read(json).map_or(Vec::new(), |bytes| serde_json::from_slice(&bytes).unwrap());
    Run { code: status.code(), printed: String::from_utf8(stderr).unwrap(), findings }
}

fn check_kernels(options: &[&str], arguments: &[&str]) -> Run {
    check(options, CProgram::build(&[&format!("{PROGRAMS}/host.c")]).path(), arguments)
}

#[track_caller]
fn assert_clean(run: Run) {
    assert_eq!((run.code, &*run.printed, run.findings.len()), (Some(0), "", 0));
}

/// Tries the check alone and with all others, and gives the last run.
#[track_caller]
fn assert_as_annotated(name: &str) -> Run {
    assert_program_as_annotated(name, &format!("{name}.cl"))
}

/// `program` is the file of this `name`, or a module made from it.
#[track_caller]
fn assert_program_as_annotated(name: &str, program: &str) -> Run {
    let file = format!("{name}.cl");
    let source = fs::read_to_string(host::repository().join(PROGRAMS).join(&file)).unwrap();
    let annotated =
        source.lines().zip(1..).filter_map(|(text, line)| Some((line, text.split_once("//! ")?.1.split_once(": ")?)));
    let expected: Vec<(u64, (&str, &str))> = annotated.collect();
    let [_, run] = [name, "all"].map(|checks| {
        let run = check_kernels(&["--checks", checks], &[program]);
        for &(line, (kind, text)) in &expected {
            let fits = |found: &Value| {
                found["stack"][0]["line"] == line
                    && found["kind"] == kind
                    && found["message"].as_str().unwrap().contains(text)
            };
            assert!(run.findings.iter().any(fits), "{file}:{line} is not reported by {checks}:\n{}", run.printed);
        }
        assert_eq!((run.findings.len(), run.code), (expected.len(), Some(1)), "{}", run.printed);
        run
    });
    run
}

#[test]
fn bad_accesses_are_reported_and_skipped() {
    assert_as_annotated("bounds");
}

#[test]
fn a_report_has_the_calls_the_work_item_and_a_count() {
    let Run { printed, findings, .. } = assert_as_annotated("division");
    assert_eq!(findings[0]["count"], 2);
    assert_eq!(findings[0]["work_item"][0].as_u64().unwrap() % 32, 0);
    for part in [
        "  at division.cl:2:14 in ratio\n       2 | return x / y;",
        "  called from division.cl:7:14 in divides\n       7 | out[i] = ratio(",
        "  kernel divides, work-item (",
        "clift: found 2 problems\n         2 x division-by-zero: division.cl:2:14\n        64 x ",
    ] {
        assert!(printed.contains(part), "there is no `{part}` in:\n{printed}");
    }
}

#[test]
fn divergent_barriers_are_reported() {
    assert_as_annotated("barriers");
}

#[test]
fn races_are_reported_with_both_places() {
    let run = assert_as_annotated("races");
    assert_eq!(run.findings[0]["other"]["source"], "    scratch[LID] = ID;");
}

#[test]
fn uninitialised_values_are_reported_where_they_matter() {
    assert_as_annotated("uninitialised");
}

#[test]
fn correct_kernels_draw_no_report() {
    assert_clean(check_kernels(&[], &["correct.cl"]));
}

#[test]
fn spirv_draws_the_reports_that_its_source_does() {
    let folder = TempDir::new().unwrap();
    let module = folder.path().join("module.spv").into_os_string().into_string().unwrap();
    let compile = |name: &str, level: &str| {
        let mut command = Command::new(host::repository().join("scripts/to-spirv"));
        command.args([
            "-cl-std=CL3.0",
            if level == "-O0" { "-g" } else { "-gline-tables-only" },
            level,
            "-fno-discard-value-names",
            &format!("{name}.cl"),
        ]);
        fs::write(&module, host::succeed(command.current_dir(host::repository().join(PROGRAMS))).stdout).unwrap();
    };
    for name in ["bounds", "races", "barriers", "division"] {
        compile(name, "-O0");
        assert_program_as_annotated(name, &module);
    }
    for level in ["-O0", "-O2"] {
        compile("correct", level);
        // Clang writes one lane of a vector by writing them all, which does race.
        assert_clean(check_kernels(&["--checks", "all,no-races"], &[&module]));
    }
}

#[test]
fn the_samples_draw_no_report() {
    assert_clean(check(&[], CProgram::build(&["samples/caps_basic.c"]).path(), &[]));
    let sobel = CProgram::build(&["samples/sobel.c"]);
    let output = sobel.folder.path().join("out.bmp");
    assert_clean(check(&[], sobel.path(), &["--runs", "1", "--size", "160x48", "--output", output.to_str().unwrap()]));
}

#[test]
fn the_hosts_mistakes_are_reported() {
    let run = check_kernels(&[], &["careless.cl", "careless"]);
    let expected = [
        "failed-call: clEnqueueNDRangeKernel: CL_INVALID_WORK_GROUP_SIZE: the local size [7, 1, 1] does not divide",
        "mapped-buffer: `out` of kernel copy is still mapped",
        "leak: 1 memory object was never released",
    ];
    assert!(expected.iter().all(|part| run.printed.contains(part)) && run.findings.len() == 3, "{}", run.printed);
}

#[test]
fn only_the_chosen_checks_report() {
    assert_clean(check_kernels(&["--checks", "all,no-races"], &["races.cl"]));
    assert_clean(check_kernels(&["--checks", "races"], &["careless.cl", "careless"]));
    let run = check(&["--checks", "bonds"], "true", &[]);
    assert!(run.code == Some(2) && run.printed.contains("`bonds` is not a check"), "{}", run.printed);
}

#[test]
fn a_failing_program_keeps_its_status() {
    assert_eq!(check(&[], "sh", &["-c", "exit 42"]).code, Some(42));
    assert_eq!(check(&[], "sh", &["-c", "kill -9 $$"]).code, Some(137));
}
