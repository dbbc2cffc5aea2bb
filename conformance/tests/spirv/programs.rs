//! The API's view of a module. Every `unsafe` block passes the API live objects and buffers of the right size.

use std::ffi::c_void;

use cl_sys::*;
use conformance::{Context, Program, query, query_text, spirv};

use crate::{module, results};

const INVALID_SPEC_ID: cl_int = -71;

unsafe extern "system" {
    fn clSetProgramSpecializationConstant(program: cl_program, id: u32, size: usize, value: *const c_void) -> cl_int;
}

fn specialise<T>(program: &Program, id: u32, value: T) -> cl_int {
    unsafe { clSetProgramSpecializationConstant(program.raw, id, size_of::<T>(), (&raw const value).cast()) }
}

/// Gives the size of an array of `length` longs, or `x` if `plain`.
fn specialisable() -> Vec<u8> {
    module(
        "OpDecorate %length SpecId 7\nOpDecorate %plain SpecId 8",
        "%length = OpSpecConstant %int 2\n%plain = OpSpecConstantFalse %bool\n%array = OpTypeArray %long %length
         %private_array = OpTypePointer Function %array",
        "%variable = OpVariable %private_array Function\n%size = OpSizeOf %long %variable
         %result = OpSelect %long %plain %x %size\nOpStore %out %result\nOpReturn",
    )
}

fn object(context: &Context, source: &str) -> Program {
    context.il(&spirv::compile(source, "-cl-std=CL3.0 -O0").unwrap()).unwrap().compile("").unwrap()
}

#[test]
fn constants_are_specialised_at_each_build_and_stay_so_in_a_binary() {
    let context = Context::new();
    let program = context.il(&specialisable()).unwrap().build("").unwrap();
    assert_eq!(results(&context, &program, 1), [16]);
    assert_eq!([specialise(&program, 9, 5u32), specialise(&program, 7, 5u64)], [INVALID_SPEC_ID, CL_INVALID_VALUE]);
    assert_eq!(specialise(&context.source(""), 7, 5u32), CL_INVALID_PROGRAM);
    assert_eq!(specialise(&program, 7, 5u32), CL_SUCCESS);
    let program = program.build("").unwrap();
    assert_eq!(results(&context, &context.load(&program.binary()).unwrap().build("").unwrap(), 1), [40]);
    assert_eq!(specialise(&program, 8, 0xffu8), CL_SUCCESS);
    assert_eq!(results(&context, &program.build("").unwrap(), 1), [1]);
}

/// The file is `specialisable()` with a length of 5, built by the first release that took SPIR-V.
#[test]
fn a_stored_binary_of_a_module_still_runs() {
    let context = Context::new();
    let program = context.load(include_bytes!("version-1.bin")).unwrap().build("").unwrap();
    assert_eq!(results(&context, &program, 1), [40]);
}

#[test]
fn the_module_can_be_read_back() {
    let (context, module) = (Context::new(), specialisable());
    let program = context.il(&module).unwrap();
    let ask =
        |name| query::<u8>(|size, value, needed| unsafe { clGetProgramInfo(program.raw, name, size, value, needed) });
    assert_eq!([ask(CL_PROGRAM_IL), ask(CL_PROGRAM_SOURCE)], [module, vec![0]]);
}

#[test]
fn modules_link_with_each_other_and_with_source() {
    let context = Context::new();
    let shared = "typedef struct { long a; char b; } Pair;
        extern global long calls; Pair make(long a, bool is_big); long add(Pair pair);";
    let parts = [
        "kernel void k(global long *out, long x) { out[0] = add(make(x, true)); out[1] = calls; }",
        "Pair make(long a, bool is_big) { calls++; return (Pair){a, is_big ? 100 : 1}; }",
        "global long calls = 10; long add(Pair pair) { calls++; return pair.a += pair.b; }",
    ];
    let sources = parts.map(|part| format!("{shared}\n{part}"));
    let objects = sources.map(|it| [object(&context, &it), context.compile(&it, "-cl-std=CL3.0", &[]).unwrap()]);
    for choice in 0..8 {
        let chosen: Vec<&Program> = objects.iter().zip(0..).map(|(both, at)| &both[choice >> at & 1]).collect();
        let library = context.load(&context.link(&chosen[1..], "-create-library").unwrap().binary()).unwrap();
        assert_eq!(results(&context, &context.link(&[chosen[0], &library], "").unwrap(), 5), [105, 12], "{choice}");
    }
}

#[test]
fn a_link_names_what_is_wrong() {
    let context = Context::new();
    let caller = object(&context, "long f(long); kernel void k(global long *out, long x) { *out = f(x); }");
    let log = |others: &[&Program]| context.link(&[&[&caller], others].concat(), "").unwrap_err().log;
    let (callee, in_source) = (object(&context, "long f(long x) { return x; }"), "long f(long x) { return x; }");
    let cases = [
        (log(&[]), "'f' is imported but never defined"),
        (log(&[&callee, &callee]), "'f' is defined twice"),
        (log(&[&callee, &context.compile(in_source, "", &[]).unwrap()]), "'f' is defined twice"),
        (log(&[&object(&context, "int f(int x) { return x; }")]), "'f' is declared with other types"),
        (log(&[&object(&context, "long f(long x) { return x ? f(x - 1) : 0; }")]), "recursion is not allowed"),
    ];
    cases.iter().for_each(|(log, part)| assert!(log.contains(part), "there is no `{part}` in:\n{log}"));
}

#[test]
fn a_kernel_describes_its_attributes_and_arguments() {
    let source = "typedef struct { int a[3]; } Triple;
        kernel __attribute__((reqd_work_group_size(4, 2, 1))) __attribute__((vec_type_hint(float4)))
        void k(global float *restrict numbers, constant char *text, Triple triple, read_only image2d_t image) {}";
    let (context, module) = (Context::new(), spirv::compile(source, "-O0 -fno-discard-value-names").unwrap());
    let kernel = context.il(&module).unwrap().build("-cl-kernel-arg-info").unwrap().kernel("k");
    let attributes = query_text(|size, value, needed| unsafe {
        clGetKernelInfo(kernel.raw, CL_KERNEL_ATTRIBUTES, size, value, needed)
    });
    assert_eq!(attributes, "reqd_work_group_size(4,2,1) vec_type_hint(float4)");
    let ask = |name, index| {
        move |size, value, needed| unsafe { clGetKernelArgInfo(kernel.raw, index, name, size, value, needed) }
    };
    assert_eq!([0, 1, 2, 3].map(|at| query_text(ask(CL_KERNEL_ARG_NAME, at))), ["numbers", "text", "triple", "image"]);
    let types = [0, 1, 2, 3].map(|at| query_text(ask(CL_KERNEL_ARG_TYPE_NAME, at)));
    assert_eq!(types, ["float*", "char*", "struct Triple", "image2d_t"]);
    let qualifiers = [0, 1].map(|at| query::<u64>(ask(CL_KERNEL_ARG_TYPE_QUALIFIER, at))[0]);
    assert_eq!(qualifiers, [CL_KERNEL_ARG_TYPE_RESTRICT, CL_KERNEL_ARG_TYPE_CONST]);
    assert_eq!([kernel.try_set(2, &[0i32; 3]), kernel.try_set(2, &[0i32; 4])], [CL_SUCCESS, CL_INVALID_ARG_SIZE]);
}
