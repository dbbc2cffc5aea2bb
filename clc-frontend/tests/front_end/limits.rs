//! Generated code builds however long it is, and absurd code is refused by name.

use crate::{assert_fails, build, built, compile, link};

fn kernel(body: &str) -> String {
    format!(
        "struct N {{ global struct N *n; }};\nint f(int a) {{ return a; }}\nkernel void k(global int *p, int a, float x, global struct N *n) {{ {body} }}"
    )
}

#[test]
fn chains_may_be_very_long() {
    let cases: String = (0..30_000).map(|value| format!("case {value}: ")).collect();
    let chains = [" + a", " + x * x", " < x", " && a", " || a && x", ", a", " ? f(a) : a"]
        .map(|link| format!("*p = (a{});", link.repeat(30_000)));
    let statements = [format!("if (a) a++;{}", " else if (a) a--;".repeat(30_000)), format!("switch (a) {cases} a++;")];
    for body in chains.iter().chain(&statements) {
        assert_eq!(built(build(kernel(body), "-g -w")).kernels.len(), 1);
    }
}

#[test]
fn nesting_builds_up_to_the_limit_and_is_refused_past_it() {
    let shapes = [
        ("*p = ", "(", "a", ")", ";"),
        ("*p = ", "f(", "a", ")", ";"),
        ("*p = ", "p[", "a", "]", ";"),
        ("*p = ", "- ", "a", "", ";"),
        ("*p = ", "(char)", "a", "", ";"),
        ("*p = ", "a = ", "a", "", ";"),
        ("*p = ", "a ? ", "f(a)", " : a", ";"),
        ("", "{", "", "}", ""),
        ("", "if (a) ", ";", "", ""),
        ("", "for (;;) ", ";", "", ""),
        ("int ", "*", "q", "", ";"),
        ("int ", "(", "q", ")", ";"),
        ("int q = ", "{", "1", "}", ";"),
        ("", "struct { ", "int a;", "} s;", ""),
    ];
    for (before, open, middle, close, after) in shapes {
        let nested = |depth| kernel(&format!("{before}{}{middle}{}{after}", open.repeat(depth), close.repeat(depth)));
        built(build(nested(4000), "-g"));
        assert_fails(build(nested(20_000), ""), "nested more than 4096 deep");
    }
    built(build(kernel(&format!("*p = {}a{};", "({ ".repeat(4000), "; })".repeat(4000))), "-g"));
    built(build(kernel(&format!("n = n{};", "->n".repeat(5000))), ""));
    assert_fails(build(kernel(&format!("n = n{};", "->n".repeat(50_000))), ""), "nested more than");
    assert_fails(build(format!("#if {}", "(".repeat(20_000)), ""), "nested more than");
}

#[test]
fn runaway_preprocessing_is_refused() {
    let doubling: String = (0..40).map(|level| format!("#define m{}(x) m{level}(x##x)\n", level + 1)).collect();
    assert_fails(build(doubling + "m40(x)", ""), "is too large");
    let widening = format!("#define w(x) {}\nw(w(w(w(w(1)))))", "x ".repeat(5000));
    assert_fails(build(widening, ""), "expansion of macro 'w' is too large");
    assert_fails(
        build(format!("#define f(x) x\n{}1{}", "f(".repeat(1500), ")".repeat(1500)), ""),
        "nested more than 1024",
    );
    assert_fails(link([compile("#include \"h\"", "", &[("h", "#include \"h\"")])]), "does 'h' include itself?");
}

#[test]
fn huge_objects_are_refused() {
    assert_fails(build(kernel("int big[1 << 20][1 << 20];"), ""), "type is too large");
    assert_fails(build("constant char big[1 << 30] = {[1000000000] = 1};", ""), "take more than 512 MB");
    assert_fails(build(kernel("char big[1 << 30] = {[0 ... 1000000000] = 1};"), ""), "ranges in initializers");
}

#[test]
fn a_flood_of_errors_stops() {
    let outcome = build(kernel(&"a = ;\n".repeat(1000)), "");
    assert_eq!(outcome.log.matches(": error: ").count(), 20);
    assert_fails(outcome, "too many errors");
}
