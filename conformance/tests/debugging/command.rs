//! The `clift` command, and the scripts that it gives to debuggers.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use conformance::host;

use crate::scene::{Scene, assert_holds, line, transcript};
use crate::session::{Start, debug};

pub fn clift() -> &'static Path {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| host::build_program("clift"));
    &PROGRAM
}

fn command(scene: &Scene, arguments: &[&str]) -> Command {
    let mut command = scene.command(clift());
    command.args(arguments).env("OCL_ICD_VENDORS", host::installation().join("none"));
    command
}

#[test]
fn run_needs_no_installation() {
    let scene = Scene::new("plain", 2, 1);
    let mut linked = command(&scene, &["run", "--"]);
    linked.arg(&scene.program).args(&scene.arguments);
    assert_eq!(transcript(linked), "sum is 44.\n");

    let count = "import ctypes as c, sys; n = c.c_uint(); c.CDLL(sys.argv[1]).clGetPlatformIDs(0, None, c.byref(n)); print(n.value)";
    let loader = host::succeed(Command::new("cc").arg("-print-file-name=libOpenCL.so")).stdout;
    for library in ["libOpenCL.so", "libOpenCL.so.1", str::from_utf8(&loader).unwrap().trim()] {
        assert_eq!(transcript(command(&scene, &["run", "python3", "-c", count, library])), "1\n");
    }
    let script = r#"test "${SYCL_DEVICE_ALLOWLIST-unset}" = "" && exit 42"#;
    assert_eq!(command(&scene, &["run", "sh", "-c", script]).status().unwrap().code(), Some(42));
    assert_holds(&transcript(command(&scene, &["run", "./absent"])), "cannot run ./absent");
}

#[test]
fn debug_steps_into_a_kernel_that_was_not_built_for_it() {
    debug(&Scene::new("plain", 2, 1).built("build", "kernels.cl", "-s kernels.cl"), |s| {
        s.start = Start::Clift(&[]);
        s.break_at("enqueue").enter("run").enter("clift items").shows("No kernel is running");
        s.enter("clift step").at("plain").enter("bt").shows("clEnqueueNDRangeKernel").shows("main");
        if !s.is_lldb {
            s.hides("cpu_device").hides("clift_run_work_items");
        }
        s.enter("clift print n").shows("(0,0,0) 7").ends_with_sum(44);
    });
}

#[test]
fn debug_lists_switches_and_compares_work_items() {
    debug(&Scene::new("together", 4, 4), |s| {
        s.start = Start::Clift(&[]);
        s.break_at("barrier").break_at("share").enter("clift step").at("together");
        s.enter("clift items").shows("* (0,0,0) together").shows("(3,0,0) not started");
        s.enter("continue").enter("continue").at("barrier").enter("clift next").at("after barrier").value("id", "0");
        s.enter("clift items").shows(&format!("  (2,0,0) together at {}", line("barrier")));
        s.enter("clift print mine + 1").shows("(0,0,0) 8\n(1,0,0) 18\n(2,0,0) 28\n(3,0,0) 38");
        s.enter("clift item 2").at("barrier").value("mine", "27").enter("clift item 9").shows("no work-item (9)");
    });
}

#[test]
fn debug_with_a_focus_still_sees_the_group() {
    debug(&Scene::new("together", 12, 4), |s| {
        s.start = Start::Clift(&["--focus", "6"]);
        s.break_at("after barrier").enter("run").value("id", "2");
        s.enter("clift print mine").shows("(4,0,0) 47\n(5,0,0) 57\n(6,0,0) 67\n(7,0,0) 77");
    });
    let scene = Scene::new("plain", 1, 1);
    assert_holds(&transcript(command(&scene, &["debug", "--focus", "1;2", "true"])), "one to three numbers");
}

#[test]
fn compile_prints_diagnostics_code_and_remarks() {
    let scene = Scene::new("", 1, 1);
    let source = "kernel void pick(global float *out, global const float *in, global const int *at) {
        out[get_global_id(0)] = SCALE *
            in[at[get_global_id(0)]];
    }";
    std::fs::write(scene.folder().join("pick.cl"), source).unwrap();
    let compile = |arguments: &[&str]| command(&scene, &[&["compile", "pick.cl"], arguments].concat());
    assert_eq!(compile(&[]).output().unwrap().status.code(), Some(1));
    assert_holds(&transcript(compile(&[])), "pick.cl:2:33");
    assert_eq!(transcript(compile(&["-D", "SCALE=(1 + 2)", "-DNAME=\"a b\"", "-cl-std=CL3.0"])), "");
    assert_holds(&transcript(compile(&["--emit", "ir", "-DSCALE=3"])), "fmul f32 ");
    assert_holds(&transcript(compile(&["--emit", "optimised-ir", "-DSCALE=3"])), "fmul f32x");
    assert_holds(&transcript(compile(&["--emit", "asm", "-DSCALE=3"])), "mulps");
    let remarks = transcript(compile(&["--remarks", "--global", "4096", "-DSCALE=3"]));
    assert!(remarks.lines().any(|remark| remark.starts_with("pick.cl:3:") && remark.contains("gather")), "{remarks}");
    assert_holds(&transcript(compile(&["--kernel", "other", "-DSCALE=3"])), "no kernel called `other`");
}

#[test]
fn debug_with_checks_stops_in_the_faulty_work_item() {
    debug(&Scene::new("wild", 4, 4), |s| {
        s.start = Start::Clift(&["--check=bounds"]);
        s.enter("run").at("wild").value("i", "2").value("n", "7").ends_with_sum(7);
    });
}
