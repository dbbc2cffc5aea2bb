//! Debuggers that stop in a kernel: `winedbg` with only the PDB, and gdb with DWARF.

use std::fs;
use std::net::TcpListener;
use std::process::Stdio;

use crate::scene::{Scene, assert_in_order, drive_c, line, outcome};

/// Neither debugger can open a file whose name is not in the ANSI code page, and gdb's server mistakes spaces.
fn scene() -> Scene {
    Scene::named("kernels-").with_host()
}

fn winedbg(scene: &Scene, kernel: &str, commands: &[&str]) -> String {
    fs::write(scene.path("commands"), format!("set $CanDeferOnBPByAddr=1\n{}\nquit\n", commands.join("\n"))).unwrap();
    let mut command = scene.wine("winedbg", &["--file", "commands", "host.exe", "kernels.cl", kernel, "-g"]);
    outcome(command.env("CLIFT_SYMBOLS", "pdb")).1
}

#[test]
fn winedbg_stops_steps_and_prints_from_the_pdb() {
    let inner = format!("break {}", line("inner"));
    let commands = ["break twice", "cont", "step", "bt", "delete 1", &inner, "cont", "info locals", "print *primes"];
    let text = winedbg(&scene(), "values", &commands);
    let at = |tag| format!("kernels.cl:{}]", line(tag));
    assert_in_order(&text, &["Stopped on", &at("twice"), "(value=0x14)", &at("twice returns"), &at("call"), "in host"]);
    let locals = [
        &*at("inner"),
        "int n=0x7 (parameter",
        "v={x=1.500000, y=2.000000, z=3.000000, w=4.000000}",
        "entry={key=0x7, weight=0.500000}",
        "id=0x10000000000, whole=0x3, halves={0x3, 0}}",
        "bits={real=1.000000, bits=0x3f800000}",
        "colour=GREEN",
        "={{0x1, 0x2, 0x3}, {0x4, 0x5, 0x6}}",
        "ratio=0.250000",
        "byte=0xc8",
        "shadowed=0x28",
        "global_id[3]={0, 0, 0}",
        "shadowed=0x5",
        "{0x2, 0x3, 0x5, 0x7}",
    ];
    assert_in_order(&text, &locals);
}

#[test]
fn winedbg_lists_work_items_as_named_threads() {
    let after = format!("break {}", line("after barrier"));
    let commands = [
        "break together",
        "cont",
        "delete 1",
        &after,
        "cont",
        "cont",
        "info threads",
        "print local_id",
        "print *shared",
        "print *wide",
    ];
    let text = winedbg(&scene(), "together", &commands);
    let values = ["{0x1, 0, 0}", "{0x7, 0x11, 0x1b, 0x25}", "s6=6.000000, s7=7.000000}"];
    assert_in_order(&text, &[["clift idle", "<== item 1", "item 2", "item 3"].as_slice(), &values].concat());
}

#[test]
fn gdb_stops_in_a_chosen_work_item() {
    let scene = scene();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let mut server =
        scene.wine("/usr/share/win64/gdbserver.exe", &[&address, "host.exe", "kernels.cl", "values", "-g"]);
    let mut server = server.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let commands = [
        "set breakpoint pending on",
        "set tcp connect-timeout 100",
        &format!("set sysroot {}", drive_c().display()),
        &format!("target remote {address}"),
        &format!("break kernels.cl:{} if get_global_id(0) == 2", line("twice returns")),
        "continue",
        "backtrace",
        "finish",
        &format!("advance {}", line("inner")),
        "info locals",
        "delete",
        "print twice(primes[3])",
        "continue",
    ];
    let mut gdb = scene.command("x86_64-w64-mingw32-gdb");
    let text = outcome(gdb.args(["-batch", "host.exe"]).args(commands.iter().flat_map(|command| ["-ex", command]))).1;
    server.wait().unwrap();
    let place = format!("{}:{}", scene.windows_path("kernels.cl").replace('\\', "/"), line("twice returns"));
    let locals = ["shadowed = 5", "v = {x = 1.5, y = 2, z = 3, w = 4}", "id = 1099511627776", "global_id = {2, 0, 0}"];
    assert_in_order(&text, &["twice (value=22)", &place, "in clift_run_work_items", "Value returned is $", " = 44"]);
    assert_in_order(&text, &[&locals[..], &[" = 14\n", "exited normally"]].concat());
}
