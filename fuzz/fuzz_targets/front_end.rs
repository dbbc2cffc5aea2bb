//! No source or program binary may crash the front end, and whatever it accepts must become well-formed IR.
#![no_main]

use clc_frontend::{Header, Options, Stage, Unit};

const OPTIONS: [&str; 4] = ["", "-g", "-cl-std=CL3.0 -cl-fast-relaxed-math", "-cl-std=CL2.0 -g -Werror -D N=4"];

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    // A path in an `#include` could name any file of the machine.
    let lines = || source.split(|&byte| byte == b'\n');
    let mentions = |line: &[u8], word: &[u8]| line.windows(word.len()).any(|window| window == word);
    if !lines().any(|line| mentions(line, b"include") && line.contains(&b'/')) {
        clift_fuzz::on_deep_stack(exercise, source);
    }
});

fn exercise(source: &[u8]) {
    let options = Options::parse(OPTIONS[source.len() % OPTIONS.len()].as_bytes(), Stage::Build).unwrap();
    let header = Header { name: b"h", text: b"#pragma once\n#define TWICE(x) ((x) + (x))\ntypedef int number;\n" };
    let compiled = clc_frontend::compile(source, &options, &[header]);
    let Some(unit) = compiled.value else {
        return assert!(compiled.log.contains("error"), "a failure has no message");
    };
    let mut binary = unit.to_bytes();
    let restored = Unit::from_bytes(&binary).value.expect("a binary loads");
    assert_eq!(links(unit), links(restored));
    let choice = source.iter().fold(0usize, |hash, &byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    let damaged = choice % binary.len();
    binary[damaged] ^= 1 << (choice / binary.len() % 8);
    Unit::from_bytes(&binary).value.map(links);
}

fn links(unit: Unit) -> bool {
    let linked = clc_frontend::link(&[unit.into()]);
    assert!(!linked.log.contains("internal error in the built-in"), "{}", linked.log);
    linked.value.inspect(|module| kernel_ir::verify(module).unwrap()).is_some()
}
