//! Building, linking and binaries. Every `unsafe` block passes the API live objects and buffers of the right size.

use std::ptr::{null, null_mut};

use cl_sys::*;
use conformance::{Context, Program, query};

const ANSWER: &str = "// a private remark\nkernel void k(global int *p) { *p = 6 * FACTOR; }";

fn answer(context: &Context, program: &Program) -> i32 {
    let result = context.buffer(&[0]);
    context.run(&program.kernel("k"), &[&result], &[1], None);
    result.read()[0]
}

fn binary_type(context: &Context, program: &Program) -> u64 {
    let kind: Vec<u32> = query(|size, value, needed| unsafe {
        clGetProgramBuildInfo(program.raw, context.device, CL_PROGRAM_BINARY_TYPE, size, value, needed)
    });
    kind[0].into()
}

#[test]
fn a_source_error_is_shown_where_it_is() {
    let error = Context::new().build("kernel void k(global int *p) {\n  *p = missing;\n}", "").unwrap_err();
    assert_eq!(error.code, CL_BUILD_PROGRAM_FAILURE);
    for part in [":2:8", "*p = missing;", "^"] {
        assert!(error.log.contains(part), "{error:?}");
    }
}

#[test]
fn bad_options_have_the_code_of_their_call() {
    let context = Context::new();
    assert_eq!(context.build("", "-frobnicate").unwrap_err().code, CL_INVALID_BUILD_OPTIONS);
    assert_eq!(context.compile("", "-frobnicate", &[]).unwrap_err().code, CL_INVALID_COMPILER_OPTIONS);
    let object = context.compile("", "", &[]).unwrap();
    assert_eq!(context.link(&[&object], "-frobnicate").unwrap_err().code, CL_INVALID_LINKER_OPTIONS);
}

#[test]
fn a_program_is_rebuilt_only_once_its_kernels_are_gone() {
    let context = Context::new();
    let program = context.build(ANSWER, "-D FACTOR=1").unwrap();
    let kernel = program.kernel("k");
    assert_eq!(unsafe { clBuildProgram(program.raw, 0, null(), null(), None, null_mut()) }, CL_INVALID_OPERATION);
    drop(kernel);
    assert_eq!(answer(&context, &program.build("-D FACTOR=2").unwrap()), 12);
}

#[test]
fn objects_and_libraries_link_and_survive_being_saved() {
    let context = Context::new();
    let reloaded = |program: Program, kind| {
        let loaded = context.load(&program.binary()).unwrap();
        assert_eq!([binary_type(&context, &program), binary_type(&context, &loaded)], [kind; 2]);
        loaded
    };
    let caller = "#include \"lib/twice.h\"\nkernel void k(global int *p) { *p = twice(21); }";
    let caller = context.compile(caller, "", &[("lib/twice.h", "int twice(int);")]).unwrap();
    let caller = reloaded(caller, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    let callee = context.compile("int twice(int x) { return 2 * x; }", "", &[]).unwrap();
    let library = reloaded(context.link(&[&callee], "-create-library").unwrap(), CL_PROGRAM_BINARY_TYPE_LIBRARY);

    let unresolved = context.link(&[&caller], "").unwrap_err();
    assert!(unresolved.code == CL_LINK_PROGRAM_FAILURE && unresolved.log.contains("twice"), "{unresolved:?}");
    let linked = context.link(&[&caller, &library], "").unwrap();
    assert_eq!(answer(&context, &linked), 42);
    assert_eq!(context.link(&[&linked], "").unwrap_err().code, CL_INVALID_OPERATION);
    assert_eq!(answer(&context, &reloaded(linked, CL_PROGRAM_BINARY_TYPE_EXECUTABLE).build("").unwrap()), 42);
}

#[test]
fn a_damaged_or_foreign_binary_is_refused() {
    let context = Context::new();
    let binary = context.build(ANSWER, "-D FACTOR=7").unwrap().binary();
    let refused = |bytes: &[u8]| assert_eq!(context.load(bytes).unwrap_err(), CL_INVALID_BINARY);
    for index in 0..binary.len() {
        let mut damaged = binary.clone();
        damaged[index] ^= 1 << (index % 8);
        refused(&damaged);
        refused(&binary[..index.max(1)]);
    }
    refused(&[&binary[..], b"\0"].concat());
    refused(b"\x7fELF\x02\x01\x01 and so on");
}

#[test]
fn only_a_debug_binary_reveals_comments() {
    let context = Context::new();
    let reveals =
        |options| context.build(ANSWER, options).unwrap().binary().windows(14).any(|bytes| bytes == b"private remark");
    assert_eq!([reveals("-D FACTOR=7"), reveals("-D FACTOR=7 -g")], [false, true]);
}

/// The file is `ANSWER`, built with `-D FACTOR=7` by the first release. Hosts keep binaries, so it must go on loading.
#[test]
fn a_binary_of_version_1_still_runs() {
    let context = Context::new();
    let binary =
        std::fs::read(conformance::host::repository().join("conformance/tests/runtime/version-1.bin")).unwrap();
    assert_eq!(answer(&context, &context.load(&binary).unwrap().build("").unwrap()), 42);
}
