//! SPIR-V modules, made by Debian's Clang, LLVM's translator and Khronos's assembler.

use std::ffi::OsStr;
use std::process::Command;

use crate::host;

/// Compiles OpenCL C, or with `-x clcpp` C++ for OpenCL. An error is what the tools said.
pub fn compile(source: &str, options: &str) -> Result<Vec<u8>, String> {
    filter(host::repository().join("scripts/to-spirv"), options, source)
}

#[track_caller]
pub fn assemble(text: &str) -> Vec<u8> {
    filter("spirv-as", "--target-env spv1.4 -o -", text).unwrap()
}

fn filter(program: impl AsRef<OsStr>, options: &str, input: &str) -> Result<Vec<u8>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, input).unwrap();
    let mut command = Command::new(program);
    command.args(options.split_whitespace()).arg("-").stdin(file.reopen().unwrap());
    let output = command.output().unwrap_or_else(|error| panic!("{command:?} did not start: {error}"));
    if output.status.success() { Ok(output.stdout) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}
