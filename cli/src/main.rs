//! The `clift` command. Each subcommand has a module, with its `Arguments`.

mod check;
mod compile;
mod debug;
mod disassembly;
mod doctor;
mod environment;
mod install;
mod run;
mod system;

use std::process::ExitCode;

use clap::Parser;

/// Runs, debugs and inspects OpenCL programs with Clift.
#[derive(Parser)]
#[command(name = "clift", version)]
enum Subcommand {
    /// Run a program with Clift as its only OpenCL platform
    Run(run::Arguments),
    /// Run a program in gdb or lldb, with its kernels built for debugging
    Debug(debug::Arguments),
    /// Run a program, and report the mistakes in its kernels and its OpenCL calls
    Check(check::Arguments),
    /// Build an OpenCL C file, and print its diagnostics or its code
    Compile(compile::Arguments),
    /// Copy Clift to the system or a prefix, and register it as an OpenCL platform
    Install(install::Arguments),
    /// Remove what `install` wrote
    Uninstall(install::Arguments),
    /// Say which loader programs use, whether it finds Clift, and what to do if not
    Doctor(doctor::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Subcommand::parse() {
        Subcommand::Run(arguments) => run::run(arguments),
        Subcommand::Debug(arguments) => debug::run(arguments),
        Subcommand::Check(arguments) => check::run(arguments),
        Subcommand::Compile(arguments) => compile::run(arguments),
        Subcommand::Install(arguments) => install::install(arguments),
        Subcommand::Uninstall(arguments) => install::uninstall(arguments),
        Subcommand::Doctor(arguments) => doctor::run(arguments),
    };
    outcome.unwrap_or_else(|error| {
        // A reader such as `head` has seen enough.
        if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        eprintln!("clift: {error:#}");
        ExitCode::FAILURE
    })
}
