//! Several units, and what the host is told about kernels.

use kernel_ir::{ArgumentKind, Module, Space};

use crate::{Outcome, assert_fails, build, built, compile, link};

fn link_all(sources: &[&str]) -> Outcome<Module> {
    link(sources.iter().map(|source| compile(source, "", &[])))
}

#[test]
fn only_what_kernels_reach_is_lowered() {
    let shared = "inline int same(void) { return 1; } static int own(void) { return same(); }";
    let user = format!(
        "{shared} int f(void); extern constant int n[]; kernel void k(global int *p) {{ *p = f() + own() + n[1]; }}"
    );
    let library = format!(
        "{shared} constant int n[2] = {{1, 2}}; int f(void) {{ return own(); }} int g(void); int h(void) {{ return g(); }}"
    );
    let module = built(link_all(&[&user, &library]));
    let mut names: Vec<_> = module.functions.values().map(|function| function.name.as_str()).collect();
    names.sort_unstable();
    assert_eq!(names, ["f", "k", "own", "own", "same", "same"]);
    assert_eq!(module.globals.values().map(|global| global.bytes).collect::<Vec<_>>(), [8]);
}

#[test]
fn an_array_that_is_only_read_moves_to_constant_memory() {
    let tables = |body: &str| {
        let source = format!("kernel void k(global int *p, int i) {{ int t[2][2] = {{1, 2, 3}}; {body} }}");
        built(build(source, "")).globals.len()
    };
    assert_eq!(tables("*p = t[i][t[0][i]] + sizeof t;"), 1);
    for body in ["t[i][0]++; *p = t[0][i];", "int *row = t[i]; *p = t[0][i];", "*p = (t[0][0] = i) + t[0][i];"] {
        assert_eq!(tables(body), 0, "{body}");
    }
}

#[test]
fn faulty_links_name_the_symbol() {
    let caller = "int f(int); kernel void k() { f(1); }";
    assert_fails(link_all(&[caller]), "1:31: error: function 'f' is declared but never defined");
    assert_fails(link_all(&[caller, "static int f(int a) { return a; }"]), "'f' is declared but never defined");
    assert_fails(link_all(&[caller, "int f(float a) { return a; }"]), "'f' is declared with other types");
    assert_fails(link_all(&["void f() {}", "void f() {}"]), "'f' is defined twice");
    assert_fails(link_all(&["extern constant int n; kernel void k(global int *p) { *p = n; }"]), "variable 'n'");
    let cycle = "int f(int); int g(int a) { return f(a); }";
    assert_fails(
        link_all(&[caller, cycle, "int g(int); int f(int a) { return g(a); }"]),
        "recursion is not allowed in OpenCL C: f -> g -> f",
    );
}

#[test]
fn a_program_may_declare_the_built_ins_that_it_uses() {
    let source =
        "int printf(constant char *, ...); float sqrt(float); kernel void k(float x) { printf(\"%f\", sqrt(x)); }";
    assert!(built(build(source, "")).to_string().contains("sqrt"));
}

#[test]
fn kernels_describe_their_arguments() {
    let source = "typedef struct { char a; int b; } Pair;
        __attribute__((reqd_work_group_size(2 * 4, 1, 1), vec_type_hint(float4)))
        kernel void k(global const unsigned int *restrict a, Pair b, float3 c, write_only image2d_t d) {}";
    let module = built(build(source, ""));
    let kernel = &module.kernels[0];
    assert_eq!(kernel.attributes, "reqd_work_group_size(8,1,1) vec_type_hint(float4)");
    let names: Vec<_> = kernel.arguments.iter().map(|argument| argument.type_name.as_str()).collect();
    assert_eq!(names, ["uint*", "Pair", "float3", "image2d_t"]);
    let kinds: Vec<_> = kernel.arguments[..3].iter().map(|argument| argument.kind).collect();
    assert_eq!(
        kinds,
        [ArgumentKind::Pointer(Space::Global), ArgumentKind::Aggregate { bytes: 8 }, ArgumentKind::Value { bytes: 16 }]
    );
    assert!(kernel.arguments[0].is_const && kernel.arguments[0].is_restrict);
}
