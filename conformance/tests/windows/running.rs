//! Programs with Clift beside them as `OpenCL.dll`.

use std::fs;
use std::process::Command;

use conformance::host;

use crate::scene::{Scene, assert_in_order, package, printed};

#[test]
fn the_library_is_small_and_needs_only_what_windows_has() {
    let system =
        ["advapi32", "api-ms-win-core-synch-l1-2-0", "bcryptprimitives", "kernel32", "ntdll", "userenv", "ws2_32"];
    let imports =
        printed(Command::new("llvm-readobj-19").arg("--coff-imports").arg(package("bin/clift.dll"))).to_lowercase();
    let names: Vec<_> =
        imports.lines().filter_map(|line| line.trim().strip_prefix("name: ")?.strip_suffix(".dll")).collect();
    assert!(names.contains(&"kernel32"));
    assert!(names.iter().all(|name| system.contains(name) || ["msvcrt", "ucrtbase"].contains(name)), "{names:?}");
    assert!(fs::metadata(package("bin/clift.dll")).unwrap().len() < 15_000_000);
}

#[test]
fn the_samples_run() {
    let scene = Scene::new().with_host();
    for sample in ["caps_basic", "sobel"] {
        scene.build(&host::repository().join(format!("samples/{sample}.c")), &format!("{sample}.exe"), &["-O2"]);
    }
    assert_in_order(&printed(&mut scene.wine("caps_basic.exe", &[])), &["[0] Clift, OpenCL 3.", "CPU devices: 1"]);
    for form in [&["--debug"][..], &[]] {
        let text = printed(scene.wine("sobel.exe", &["--runs", "2", "--size", "600x130"]).args(form));
        assert_eq!(text.matches(" correct\n").count(), 4, "{text}");
    }
}

#[test]
fn barriers_large_frames_and_printf_work_in_every_form() {
    let scene = Scene::new().with_host();
    for (tier, debug) in [("quick", None), ("specialised", None), ("", Some("-g"))] {
        let run = |kernel| {
            printed(
                scene
                    .wine("host.exe", &[&scene.windows_path("kernels.cl"), kernel])
                    .args(debug)
                    .env("CLIFT_TIER", tier),
            )
        };
        assert_eq!(run("together"), "log: []\nsum is 116.\n");
        assert_eq!(run("deep"), "log: []\nn is 7\nsum is 28.\n");
    }
}

#[test]
fn a_crash_handler_can_walk_out_of_fast_code() {
    let scene = Scene::new().with_host();
    for tier in ["quick", "specialised"] {
        let text = printed(scene.wine("host.exe", &["kernels.cl", "wild"]).env("CLIFT_TIER", tier));
        assert_in_order(&text, &["the kernel's caller is in OpenCL.dll"]);
    }
}

#[test]
fn a_later_run_clears_the_images_of_one_that_ended_abruptly() {
    let scene = Scene::new().with_host();
    let folders_after = |end| {
        printed(&mut scene.wine("host.exe", &["kernels.cl", "values", end]));
        fs::read_dir(scene.path("temporary")).unwrap().count()
    };
    assert_eq!(["-keep", "-keep", "-g"].map(folders_after), [1, 1, 0]);
}
