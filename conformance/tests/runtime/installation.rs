//! Unmodified programs on Clift, through the ICD loader and in its place; and the settings that they can be given.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use conformance::host::{self, CProgram};

use crate::guest::guest;

/// What the program printed, given that it printed no warning.
fn printed(output: Output) -> String {
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    String::from_utf8(output.stdout).unwrap()
}

fn both_ways(program: impl AsRef<std::ffi::OsStr>) -> [Command; 2] {
    [host::command(&program), host::drop_in_command(&program)]
}

#[test]
fn clinfo_meets_no_error() {
    for mut command in both_ways("clinfo") {
        let text = printed(host::succeed(&mut command));
        assert!(text.lines().any(|line| line.split_whitespace().eq(["Platform", "Name", "Clift"])), "{text}");
        assert!(!text.contains(": error"), "{text}");
    }
}

#[test]
fn every_symbol_of_the_loader_is_exported_under_its_version() {
    let exports = |library: &Path| -> BTreeSet<_> {
        let symbols = printed(host::succeed(Command::new("nm").args(["-D", "--defined-only"]).arg(library)));
        symbols.split_whitespace().filter(|word| word.starts_with("cl")).map(str::to_owned).collect()
    };
    let loader = printed(host::succeed(Command::new("cc").arg("-print-file-name=libOpenCL.so")));
    let (theirs, ours) = (exports(loader.trim().as_ref()), exports(host::library()));
    assert!(theirs.contains("clCreateImage@@OPENCL_1.2"));
    assert_eq!(theirs.difference(&ours).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn caps_basic_shows_the_device_as_the_settings_say() {
    let program = CProgram::build(&["samples/caps_basic.c"]);
    for mut command in both_ways(program.path()) {
        let text = printed(host::succeed(&mut command));
        assert!(
            text.contains("[0] Clift, OpenCL 3.1 ")
                && text.contains("CPU devices: 1")
                && text.contains("GPU devices: 0")
        );

        let settings =
            [("CLIFT_DEVICE_TYPE", "gpu"), ("CLIFT_PLATFORM_NAME", "Intel(R) OpenCL"), ("CLIFT_THREADS", "3")];
        let text = printed(host::succeed(command.arg("Intel").envs(settings)));
        assert!(
            text.contains("CPU devices: 0") && text.contains("GPU devices: 1") && text.contains("COMPUTE_UNITS: 3\n")
        );
    }
}

#[test]
fn sobel_is_correct_in_every_variant_and_form() {
    let program = CProgram::build(&["samples/sobel.c"]);
    let [input, output] = ["in.pgm", "out.bmp"].map(|name| program.folder.path().join(name));
    std::fs::write(&input, b"P5\n# a step\n4 2\n255\n\0\0\x10\x10\0\0\x10\x10").unwrap();
    for (mut command, form) in both_ways(program.path()).into_iter().zip([&["--debug"][..], &[]]) {
        command.args(form).args(["--runs", "2", "--size", "600x130", "--output"]).arg(&output);
        assert_eq!(printed(host::succeed(&mut command)).matches(" correct\n").count(), 4);

        host::succeed(command.arg("--input").arg(&input));
        assert!(std::fs::read(&output).unwrap().ends_with(&[0, 64, 64, 0, 0, 64, 64, 0]));
    }
}

#[test]
fn the_log_shows_calls_and_the_reasons_for_errors() {
    let program = guest("compute");
    let log = |level| {
        let output = host::command(program.path()).arg("-no-such-option").env("CLIFT_LOG", level).output().unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    let (everything, errors) = (log("1"), log("error"));
    assert!(everything.contains("clCreateContext(properties=0x0, count=1,"), "{everything}");
    assert!(!errors.contains("clCreateContext"), "{errors}");
    for text in [everything, errors] {
        assert!(
            text.contains("clBuildProgram: CL_INVALID_BUILD_OPTIONS") && text.contains("-no-such-option"),
            "{text}"
        );
    }
}

#[test]
fn clift_installs_under_a_prefix_and_touches_only_its_own_files() {
    host::library();
    let (built, folder) = (host::build_program("clift"), tempfile::tempdir().unwrap());
    let prefix = folder.path().join("my tools");
    let (installed, vendors) = (prefix.join("bin/clift"), prefix.join("etc/OpenCL/vendors"));
    let clift = |program: &Path, subcommand: &str| {
        let mut command = Command::new(program);
        command.arg(subcommand).env("OCL_ICD_VENDORS", &vendors);
        if subcommand != "doctor" {
            command.arg("--prefix").arg(&prefix);
        }
        let output = command.output().unwrap();
        (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let check = |program: &Path, subcommand: &str, succeeds: bool, words: &str| {
        let (succeeded, text) = clift(program, subcommand);
        assert!(succeeded == succeeds && text.contains(words), "{subcommand}: {text}");
    };
    check(&built, "doctor", false, "OCL_ICD_VENDORS makes it look only in");
    check(&built, "uninstall", false, "there is no");
    check(&built, "install", true, "clift.icd");
    check(&installed, "install", true, "clift.icd");
    check(&installed, "doctor", true, "platform: Clift (OpenCL 3.1");
    fs::remove_file(prefix.join("lib/libclift.so")).unwrap();
    check(&installed, "doctor", false, "which does not load");

    fs::write(vendors.join("other.icd"), "libother.so").unwrap();
    check(&installed, "uninstall", true, "removed");
    let left: Vec<_> = fs::read_dir(&vendors).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!((left, installed.exists()), (vec!["other.icd".into()], false));

    fs::rename(vendors.join("other.icd"), vendors.join("clift.icd")).unwrap();
    for subcommand in ["install", "uninstall"] {
        check(&built, subcommand, false, "belongs to another installation: libother.so");
    }
    assert_eq!(fs::read_to_string(vendors.join("clift.icd")).unwrap(), "libother.so");
}
