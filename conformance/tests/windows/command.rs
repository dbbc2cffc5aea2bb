//! `clift.exe`

use std::fs;

use conformance::host;

use crate::scene::{Scene, assert_in_order, drive_c, outcome, package, printed, source};

const VENDORS: &str = r"HKLM\SOFTWARE\Khronos\OpenCL\Vendors";

#[track_caller]
fn check(command: &mut std::process::Command, succeeds: bool, parts: &[&str]) {
    let (succeeded, text) = outcome(command);
    assert_in_order(&text, parts);
    assert_eq!(succeeded, succeeds, "{text}");
}

/// One test, since all of it turns on the system's loader and the registry.
#[test]
fn programs_find_clift_when_it_is_installed_or_runs_them() {
    let (scene, built) = (Scene::new(), package("bin/clift.exe"));
    let installed = drive_c().join("Program Files/Clift/bin/clift.exe");
    let loader = drive_c().join("windows/system32/opencl.dll");
    let _ = fs::remove_file(&loader);
    check(&mut scene.wine(&built, &["doctor"]), false, &["there is no ICD loader"]);
    scene.build(&host::repository().join("samples/sobel.c"), "sobel.exe", &[]);
    let sobel = ["--", r".\sobel.exe", "--size", "64x32", "--runs", "1"];
    check(scene.wine(&built, &["run"]).args(sobel), true, &["sobel_rows", "correct"]);
    check(scene.wine(&built, &["check"]).args(sobel), true, &["sobel_rows", "correct"]);
    assert_eq!(scene.wine(&built, &["run", "--", "cmd", "/c", "exit 42"]).status().unwrap().code(), Some(42));

    scene.build(&source("loader.c"), "loader.dll", &["-shared"]);
    fs::rename(scene.path("loader.dll"), loader).unwrap();
    outcome(&mut scene.wine("reg", &["delete", VENDORS, "/f"]));
    printed(&mut scene.wine("reg", &["add", VENDORS, "/v", r"C:\other.dll", "/t", "REG_DWORD", "/d", "0"]));
    check(&mut scene.wine(&built, &["doctor"]), false, &["system32", "Run `clift install` as an administrator"]);

    check(&mut scene.wine(&built, &["install"]), true, &[r"C:\Program Files\Clift\bin\clift.dll", "registered"]);
    check(&mut scene.wine(&installed, &["install"]), true, &["clift.pdb", "clift.exe", "registered"]);
    check(&mut scene.wine(&installed, &["doctor"]), true, &["system32", "platform: Clift (OpenCL 3."]);
    check(&mut scene.wine(&installed, &["uninstall"]), true, &["removed it from"]);
    assert_eq!(fs::read_dir(installed.parent().unwrap()).unwrap().count(), 0);
    let vendors = printed(&mut scene.wine("reg", &["query", VENDORS]));
    assert!(vendors.contains("other.dll") && !vendors.contains("clift"), "{vendors}");
    check(&mut scene.wine(&built, &["uninstall"]), false, &["there is no installation"]);
}

#[test]
fn clift_installs_under_a_prefix() {
    let (scene, built) = (Scene::new(), package("bin/clift.exe"));
    let library = scene.windows_path(r"tools\bin\clift.dll");
    check(&mut scene.wine(&built, &["install", "--prefix", "tools"]), true, &["OCL_ICD_FILENAMES", &library]);
    printed(&mut scene.wine("tools/bin/clift.exe", &["compile", "kernels.cl"]));
    printed(&mut scene.wine(&built, &["uninstall", "--prefix", "tools"]));
    assert_eq!(fs::read_dir(scene.path("tools/bin")).unwrap().count(), 0);
}

#[test]
fn doctor_looks_at_a_program_and_beside_it() {
    let (scene, clift) = (Scene::new().with_host(), package("bin/clift.exe"));
    check(
        &mut scene.wine(&clift, &["doctor", "host.exe"]),
        true,
        &[&scene.windows_path("OpenCL.dll"), "platform: Clift"],
    );
    fs::write(scene.path("old.c"), "void start(void) {}").unwrap();
    let options =
        "--target=i686-pc-windows-msvc -nostdlib -fuse-ld=lld -Wl,-entry:start,-subsystem:console old.c -o old.exe";
    printed(scene.command("clang-19").args(options.split(' ')));
    check(&mut scene.wine(&clift, &["doctor", "old.exe"]), false, &["old.exe is a Win32 program", "Build it for x64"]);
}

#[test]
fn check_reports_a_leak_at_exit() {
    let scene = Scene::new().with_host();
    let mut command = scene.wine(package("bin/clift.exe"), &["check", "--", r".\host.exe", "kernels.cl", "together"]);
    check(&mut command, false, &["sum is 116.", "1 memory object was never released"]);
}
