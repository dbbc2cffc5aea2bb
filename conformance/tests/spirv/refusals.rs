//! A module that is malformed, or asks for what the device lacks, gets an error that says why.

use cl_sys::{CL_BUILD_PROGRAM_FAILURE, CL_INVALID_VALUE};
use conformance::{Context, spirv};

use crate::{PRELUDE, module};

#[track_caller]
fn assert_refused(module: &[u8], parts: &[&str]) {
    let error = Context::new().il(module).unwrap().build("").unwrap_err();
    assert!(error.code == CL_BUILD_PROGRAM_FAILURE && parts.iter().all(|part| error.log.contains(part)), "{error:?}");
}

#[test]
fn what_is_not_a_module_makes_no_program() {
    let (context, whole) = (Context::new(), module("", "", "OpReturn"));
    for bytes in
        [&b""[..], b"kernel void k() {}\n\n", &whole[..16], &whole[..whole.len() - 1], &whole[..whole.len() - 4]]
    {
        assert_eq!(context.il(bytes).unwrap_err(), CL_INVALID_VALUE);
    }
}

#[test]
fn what_the_device_lacks_is_named() {
    assert_refused(&spirv::assemble(&format!("OpCapability Pipes\n{PRELUDE}")), &["capability Pipes"]);
    assert_refused(&spirv::assemble(&PRELUDE.replace("Physical64", "Physical32")), &["Physical32"]);
    assert_refused(&module("%set = OpExtInstImport \"GLSL.std.450\"", "", "OpReturn"), &["GLSL.std.450"]);
    assert_refused(&module("OpExecutionMode %k Initializer", "", "OpReturn"), &["Initializer"]);
    assert_refused(&module("", "", "%y = OpDPdx %long %x\nOpReturn"), &["OpDPdx", "function k"]);
    let mut future = module("", "", "OpReturn");
    future[5] = 9;
    assert_refused(&future, &["SPIR-V 1.9"]);
}

#[test]
fn a_malformed_instruction_is_named() {
    assert_refused(&module("", "", "%y = OpFAdd %long %x %x\nOpReturn"), &["not floats", "OpFAdd"]);
    assert_refused(&module("", "", "%y = OpIAdd %long %x %missing\nOpReturn"), &["is not defined", "OpIAdd"]);
    assert_refused(&module("", "", "OpBranch %entry"), &["first block"]);
    let body = "%c = OpIEqual %bool %x %one\nOpBranchConditional %c %a %b\n%a = OpLabel\n%y = OpNot %long %x
                OpBranch %b\n%b = OpLabel\nOpStore %out %y\nOpReturn";
    assert_refused(&module("", "", body), &["not defined on every way", "OpStore"]);
}

#[test]
fn a_short_module_cannot_ask_for_endless_work() {
    let uses = "%y = OpCopyObject %t60 %c60\nOpReturn";
    assert_refused(&module("", "%t60 = OpTypeStruct %t60\n%c60 = OpConstantNull %t60", uses), &["holds itself"]);
    let doubled = |first: &str| {
        let level =
            |n| format!("%t{n} = OpTypeStruct %t{0} %t{0}\n%c{n} = OpConstantComposite %t{n} %c{0} %c{0}\n", n - 1);
        module("", &(first.to_owned() + &(1..=60).map(level).collect::<String>()), uses)
    };
    assert_refused(&doubled("%t0 = OpTypeStruct %long\n%c0 = OpConstantNull %t0\n"), &["too large"]);
    assert_refused(&doubled("%t0 = OpTypeStruct\n%c0 = OpConstantNull %t0\n"), &["too often"]);
}

#[test]
fn damaged_modules_are_refused_or_built() {
    let (context, mut rng) = (Context::new(), fastrand::Rng::with_seed(1));
    let whole = spirv::compile(include_str!("images.cl"), "-cl-std=CL3.0 -O1 -g").unwrap();
    let (mut built, mut refused) = (0, 0);
    for _ in 0..300 {
        let (mut damaged, words) = (whole.clone(), whole.len() / 4);
        for _ in 0..3 {
            let (from, to) = (4 * rng.usize(5..words), 4 * rng.usize(5..words));
            damaged.copy_within(from..from + 2, to);
        }
        match context.il(&damaged).map(|program| program.build("")) {
            Ok(Ok(_)) => built += 1,
            Ok(Err(error)) if error.log.contains("internal error") || error.log.contains("malformed IR") => {
                panic!("{error:?}")
            }
            _ => refused += 1,
        }
    }
    assert!(built > 10 && refused > 10, "{built} were built and {refused} refused");
}
