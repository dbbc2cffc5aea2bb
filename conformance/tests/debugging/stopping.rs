//! Where a debugger stops, and how it moves.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use conformance::host::{self, CProgram};

use crate::scene::{Scene, line, place};
use crate::session::{Session, Start, debug};

fn stops_in_plain(s: &mut Session) {
    s.break_if("store", "i == 2").enter("run").at("store").value("total", "25");
}

#[test]
fn the_sobel_sample_stops_in_its_kernel_and_computes_the_same() {
    let (sample, mut scene) = (CProgram::build(&["samples/sobel.c"]), Scene::new("", 1, 1));
    let source = scene.folder().join("sobel.cl");
    std::fs::copy(host::repository().join("samples/sobel.cl"), &source).unwrap();
    let line =
        1 + std::fs::read_to_string(&source).unwrap().lines().position(|line| line.contains("uint edge =")).unwrap();
    // Its grey level rises by 3 a column and by 1 a row.
    let pixels = (0..64u8).flat_map(|y| (0..64).map(move |x| 3 * x + y));
    std::fs::write(
        scene.folder().join("ramp.pgm"),
        b"P5 64 64 255\n".iter().copied().chain(pixels).collect::<Vec<_>>(),
    )
    .unwrap();
    scene.program = sample.path();
    scene.arguments = ["--debug", "--runs", "1", "--input", "ramp.pgm", "--kernel", source.to_str().unwrap()]
        .map(String::from)
        .into();
    debug(&scene, |s| {
        let condition = "x == 40 && y == 2";
        s.either(
            &format!("b sobel.cl:{line} if {condition}"),
            &format!("br set -f sobel.cl -l {line} -c '{condition}'"),
        );
        s.enter("run").at_line(&format!("sobel.cl:{line}")).shows("uint edge = abs(gx) + abs(gy);");
        s.enter("bt").shows("sobel_uchar").shows("clEnqueueNDRangeKernel").shows("sobel.c:");
        s.value("pitch - width", "32").value("gx", "24").value("gy", "8").enter("next").value("edge", "32");
        let success = if s.is_lldb { "status = 0" } else { "exited normally" };
        s.delete_breakpoints().enter("continue").shows(success);
    });
}

#[test]
fn a_kernel_stops_by_name_once_for_each_work_item() {
    debug(&Scene::new("plain", 2, 1), |s| {
        s.enter("b plain").enter("run").at("plain").value("n", "7").value("global_id[0]", "0");
        s.enter("bt").shows("host.c:").shows("main");
        s.enter("up").hides("plain").enter("continue").at("plain").value("global_id[0]", "1").ends_with_sum(44);
    });
}

#[test]
fn loops_and_long_statements_stop_once_for_each_work_item() {
    for tag in ["loop", "two lines"] {
        debug(&Scene::new("plain", 2, 2), |s| {
            s.break_at(tag).enter("run").at(tag).value("i", "0").enter("continue").value("i", "1").ends_with_sum(44);
        });
    }
}

#[test]
fn stepping_follows_the_source() {
    debug(&Scene::new("plain", 4, 2), |s| {
        s.break_if("call", "i == 3").enter("run").enter("step").at("twice").value("value", "3");
        s.enter("next").at("twice returns").enter("finish").gives("6").at("call");
        s.enter("next").at("loop").enter("next").at("body").enter("next").at("loop").enter("next").at("body");
        let after = place("two lines").1;
        s.value("turn", "1").either(&format!("until {after}"), &format!("thread until {after}")).at("two lines");
        s.value("total", "27").break_at("tripled").enter("continue").at("tripled").value("global_id[0]", "3");
        s.enter("up").value("i", "3");
    });
}

#[test]
fn until_leaves_a_loop() {
    debug(&Scene::new("plain", 1, 1), |s| {
        s.break_at("body").enter("run").delete_breakpoints().enter("next").at("loop");
        s.either("until", &format!("thread until {}", place("two lines").1)).value("total", "21").at("two lines");
    });
}

#[test]
fn step_passes_over_what_is_not_the_users() {
    debug(&Scene::new("values", 1, 1), |s| {
        s.break_at("zero").enter("run");
        for tag in ["copy", "built-in", "printf", "after printf", "spread"] {
            s.enter("step").at(tag);
        }
    });
}

#[test]
fn watchpoints_stop_at_the_write() {
    debug(&Scene::new("plain", 4, 2), |s| {
        s.enter("b plain").enter("run").delete_breakpoints();
        s.either("watch -l out[2]", "watchpoint set expression -s 4 -- &out[2]").enter("continue");
        s.value("i", "2").value("out[2]", "25");
    });
    debug(&Scene::new("plain", 1, 1), |s| {
        s.break_at("loop").enter("run").either("watch total", "watchpoint set variable total");
        s.enter("continue").value("total", "7").enter("continue").value("total", "14");
    });
}

#[test]
fn conditions_can_ask_for_ids() {
    for condition in ["get_global_id(0) == 5", "__ocl_dbg_gid0 == 5", "get_group_id(0) == 1 && local_id[0] == 1"] {
        debug(&Scene::new("plain", 8, 4), |s| {
            s.break_if("twice", condition).enter("run").value("value", "5").value("get_local_size(0)", "4");
        });
    }
}

#[test]
fn a_linked_library_has_its_own_lines() {
    debug(&Scene::new("client", 1, 1).built("link", "client.cl", "-g -s client.cl"), |s| {
        s.break_at("from_library").enter("run").at("from_library").value("value", "7").enter("up").at("client");
    });
}

#[test]
fn breakpoints_survive_a_rebuild() {
    debug(&Scene::new("plain", 1, 1).way("rebuild"), |s| {
        s.break_at("store")
            .enter("run")
            .value("n", "7")
            .enter("continue")
            .at("store")
            .value("n", "8")
            .ends_with_sum(24);
    });
}

#[test]
fn a_binary_keeps_its_debug_information() {
    debug(&Scene::new("plain", 4, 2).way("binary"), stops_in_plain);
}

#[test]
fn another_platform_does_not_get_in_the_way() {
    let scene = Scene::new("plain", 4, 2).way("beside");
    let vendors = scene.folder();
    std::fs::copy("/etc/OpenCL/vendors/pocl.icd", vendors.join("a.icd")).expect("pocl-opencl-icd is installed");
    std::fs::copy(host::installation().join("OpenCL.icd"), vendors.join("b.icd")).unwrap();
    debug(&scene.with("OCL_ICD_VENDORS", vendors), stops_in_plain);
}

#[test]
fn no_temporary_folder_is_needed() {
    debug(&Scene::new("plain", 4, 2).with("TMPDIR", "/proc/none"), stops_in_plain);
}

/// A host that launches its kernel again and again, until this is dropped.
pub struct Running(Child);

impl Running {
    pub fn start(scene: &Scene) -> Self {
        let mut running = Self(scene.host().stdout(Stdio::piped()).spawn().unwrap());
        assert!(BufReader::new(running.0.stdout.as_mut().unwrap()).lines().any(|line| line.unwrap() == "ready"));
        running
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn a_debugger_can_attach() {
    let scene = Scene::new("together", 4, 4).way("repeat");
    let running = Running::start(&scene);
    debug(&scene, |s| {
        s.start = Start::Process(running.0.id());
        s.break_if("after barrier", "id == 2").enter("continue").at("after barrier").value("mine", "29");
        s.delete_breakpoints().enter("detach");
    });
}

#[test]
fn a_wild_pointer_stops_at_its_line() {
    debug(&Scene::new("wild", 4, 2), |s| {
        s.enter("run").shows("SIGSEGV").at("wild").value("i", "2").value("global_id[0]", "2");
    });
}

#[test]
fn a_core_file_shows_the_kernel() {
    let scene = Scene::new("wild", 4, 2);
    // Where the system itself would put a core file is not ours to choose.
    let mut gdb = scene.command("gdb");
    gdb.args(["-nx", "-batch", "-ex", "run", "-ex", "gcore crash", "-ex", "continue", "--args"]);
    host::succeed(gdb.arg(&scene.program).args(&scene.arguments));
    debug(&scene, |s| {
        s.start = Start::Core("crash");
        s.enter("bt").shows(&line("wild")).shows("main").either("print i", "frame variable i").gives("2");
    });
}
