//! The promises that Clift makes to the process that it lives in. Each is a C program in `guests/`.

use std::process::{Command, Output};

use conformance::host::{self, CProgram};

pub fn guest(name: &str) -> CProgram {
    CProgram::build(&[&format!("conformance/tests/runtime/guests/{name}.c")])
}

/// A broken promise often shows as a hang.
pub fn run(mut timeout: Command, program: &CProgram, arguments: &[&str]) -> Output {
    host::succeed(timeout.arg("300").arg(program.path()).args(arguments))
}

fn passes(name: &str, arguments: &[&str]) -> Output {
    run(host::command("timeout"), &guest(name), arguments)
}

#[test]
fn exit_handlers_may_call_us_and_exit_waits_for_no_kernel() {
    assert_eq!(passes("exit", &[]).stdout, b"computed at exit\n");
}

#[test]
fn a_forked_child_goes_on_using_opencl() {
    passes("fork", &[]);
}

#[test]
fn the_library_can_be_closed_and_opened_again() {
    passes("reopen", &[host::library().to_str().unwrap()]);
}

#[test]
fn signals_stay_the_hosts_and_end_no_wait() {
    passes("signals", &[]);
}

#[test]
fn floating_point_modes_stay_the_hosts() {
    passes("rounding", &[]);
}

#[test]
fn no_cpu_is_used_when_idle() {
    passes("idle", &[]);
}

#[test]
fn the_hosts_thread_needs_no_large_stack() {
    passes("small_stack", &[]);
}

#[test]
fn allocations_stop_at_the_size_of_global_memory() {
    passes("exhaust", &[]);
}

#[test]
fn mistaken_handles_give_error_codes() {
    run(host::drop_in_command("timeout"), &guest("handles"), &[]);
}

fn stays_flat(arguments: [&str; 3]) {
    let mut command = host::command("timeout");
    // Freed blocks in glibc's per-thread caches count as in use.
    command.env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0");
    run(command, &guest("flat"), &arguments);
}

#[test]
fn resources_stay_flat_over_a_million_enqueues() {
    stays_flat(["enqueue", "1000000", ""]);
}

#[test]
fn resources_stay_flat_over_builds() {
    let cycles = if cfg!(debug_assertions) { "2000" } else { "10000" };
    stays_flat(["build", cycles, ""]);
    stays_flat(["build", cycles, "-g"]);
}

#[test]
fn it_needs_no_path_home_or_temporary_folder_and_prints_nothing() {
    let program = guest("compute");
    for options in ["", "-g"] {
        let mut command = host::command(program.path());
        command.arg(options).envs(["PATH", "HOME", "TMPDIR", "XDG_RUNTIME_DIR"].map(|name| (name, "/nonexistent")));
        let output = host::succeed(command.current_dir("/proc"));
        assert_eq!([output.stdout, output.stderr].concat(), b"");
    }
}
