//! No module may crash the SPIR-V front end, and whatever it accepts must become well-formed IR.
#![no_main]

use std::sync::Arc;

use clc_frontend::Options;
use spirv_frontend::{Il, Specialisation};

libfuzzer_sys::fuzz_target!(|module: &[u8]| clift_fuzz::on_deep_stack(exercise, module));

fn exercise(module: &[u8]) {
    let Ok(il) = Il::read(module).map(Arc::new) else { return };
    assert_eq!(il.to_bytes(), module);
    // The header's last word is reserved, so it is free to choose the build.
    let options = Options { debug: module[16] & 1 == 0, kernel_arg_info: true, ..Options::default() };
    let constants = Specialisation::from([(module[17].into(), module[18].into())]);
    let Some(unit) = spirv_frontend::compile(il, &options, constants).value.map(Arc::new) else { return };
    let linked = spirv_frontend::link(&[unit], &[]);
    assert!(!linked.log.contains("internal error in the built-in"), "{}", linked.log);
    match linked.value {
        Some(module) => kernel_ir::verify(&module).unwrap(),
        None => assert!(linked.log.contains("error"), "a failure has no message"),
    }
}
