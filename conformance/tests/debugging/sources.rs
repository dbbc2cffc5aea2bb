//! Which text a debugger shows, and the files that Clift makes for it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use conformance::host;

use crate::scene::{Scene, assert_holds, line, place, transcript};
use crate::session::debug;
use crate::stopping::Running;

const FIRST_STATEMENT: &str = "int i = get_global_id(0); // <plain>";

fn shows_the_built_text(scene: &Scene) {
    debug(scene, |s| {
        s.enter("b plain")
            .enter("run")
            .at_line(&format!(":{}", place("plain").1))
            .shows(FIRST_STATEMENT)
            .value("n", "7");
    });
}

#[test]
fn without_a_file_the_built_text_is_shown() {
    let at = line("store").replace("kernels.cl", "source.cl");
    debug(&Scene::new("plain", 1, 1).built("build", "kernels.cl", "-g"), |s| {
        s.enter(&format!("b {at}")).enter("run").at_line(&at).shows("<store>");
    });
    shows_the_built_text(&Scene::new("plain", 1, 1).built("build", "kernels.cl", "").with("CLIFT_DEBUG", "1"));
}

#[test]
fn a_missing_or_stale_file_is_reported_and_left_alone() {
    for (saved, note) in [(None, "cannot be read"), (Some("// Something else.\n"), "differs from the text")] {
        let scene = Scene::new("plain", 1, 1).built("build", "kernels.cl", "-g -s old.cl");
        let path = scene.folder().join("old.cl");
        saved.into_iter().for_each(|text| fs::write(&path, text).unwrap());
        assert_holds(&transcript(scene.host()), note);
        shows_the_built_text(&scene);
        assert_eq!(fs::read_to_string(path).ok().as_deref(), saved);
    }
}

#[test]
fn text_in_front_of_the_file_does_not_move_its_lines() {
    debug(&Scene::new("plain", 1, 1).way("prefix"), |s| {
        s.break_at("plain").enter("run").at("plain").shows(FIRST_STATEMENT);
    });
}

#[test]
fn any_extension_and_line_ending_will_do() {
    let scene = Scene::new("plain", 1, 1).built("build", "saved.txt", "-g -s saved.txt");
    let text = fs::read_to_string(scene.folder().join("kernels.cl")).unwrap();
    fs::write(scene.folder().join("saved.txt"), format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    let at = line("store").replace("kernels.cl", "saved.txt");
    debug(&scene, |s| _ = s.enter(&format!("b {at}")).enter("run").at_line(&at).shows("<store>").value("total", "21"));
}

#[test]
fn temporary_files_are_private_and_do_not_stay() {
    let scene = Scene::new("plain", 1, 1).built("repeat", "kernels.cl", "-g");
    let modes = |scene: &Scene| -> Vec<u32> {
        let entries = fs::read_dir(scene.temporary()).unwrap();
        entries.map(|entry| entry.unwrap().metadata().unwrap().permissions().mode() & 0o777).collect()
    };
    let running = Running::start(&scene);
    assert_eq!(modes(&scene), [0o700]);
    // What a killed process leaves, the next one clears.
    drop(running);
    let scene = scene.way("build");
    host::succeed(&mut scene.host());
    assert_eq!(modes(&scene).len(), 0);
}

#[test]
fn perf_finds_fast_code_by_kernel_and_line() {
    let scene = Scene::new("busy", 8192, 64).built("build", "busy.cl", "-s busy.cl").with("CLIFT_PROFILE", "1");
    let perf = |arguments: &[&str]| {
        let mut perf = scene.command("perf");
        perf.args(arguments);
        perf
    };
    host::succeed(
        perf(&["record", "-o", "perf.data", "-N", "-e", "cpu-clock:u", "--"])
            .arg(&scene.program)
            .args(&scene.arguments),
    );
    assert_holds(&transcript(perf(&["report", "-i", "perf.data", "--stdio", "--sort", "symbol"])), "[.] busy");
    assert_holds(
        &transcript(perf(&["report", "-i", "perf.data", "--stdio", "--dsos", "kernels.so", "--sort", "srcline"])),
        &line("hot"),
    );
    assert_holds(&transcript(perf(&["annotate", "-i", "perf.data", "--stdio", "busy"])), "// <hot>");
}
