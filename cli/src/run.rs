//! `clift run`

use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::Result;

use crate::environment;

#[derive(clap::Args)]
pub struct Arguments {
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "APP")]
    program: Vec<OsString>,
}

pub fn run(Arguments { program }: Arguments) -> Result<ExitCode> {
    let mut command = Command::new(&program[0]);
    environment::use_clift(command.args(&program[1..]), &[])?;
    environment::become_command(&mut command)
}
