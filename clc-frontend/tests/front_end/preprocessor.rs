//! Macros, conditionals and includes.

use crate::{assert_fails, build, built, compile, link};

/// What `text` expands to after `definitions`.
#[track_caller]
fn expand(definitions: &str, text: &str) -> String {
    let quote = "#define QUOTE(...) #__VA_ARGS__\n#define SHOW(...) QUOTE(__VA_ARGS__)";
    let source = format!("{quote}\n{definitions}\nconstant char text[] = SHOW({text});");
    let module = built(build(source, "-g"));
    String::from_utf8_lossy(module.globals.values().next().unwrap().initial.strip_suffix(b"\0").unwrap()).into_owned()
}

#[test]
fn a_macro_never_expands_within_itself() {
    assert_eq!(expand("#define a a b\n#define b a", "a b"), "a a a b");
    assert_eq!(expand("#define f(x) x + f(x)\n#define id(x) x", "f(f(1)) id(id)(2)"), "1 + f(1) + f(1 + f(1)) id(2)");
    assert_eq!(expand("#define twice(x) x*again\n#define again(x) twice(x)", "twice(2)(9)"), "2*9*again");
}

#[test]
fn arguments_are_pasted_and_quoted_as_written() {
    let definitions =
        "#define N 4\n#define cat(a, b) a ## b\n#define join(a, b) cat(a, b)\n#define three(a, b, c) [a##b##c]";
    assert_eq!(expand(definitions, "cat(x, N) join(x, N) cat(, N) cat(<, <)"), "xN x4 4 <<");
    assert_eq!(expand(definitions, "three(,,) three(1,,3) three(,x y,z)"), "[] [13] [x yz]");
    assert_eq!(expand("#define DIR /usr/a-1.2/b", "DIR/c.h"), "/usr/a-1.2/b/c.h");
    assert_eq!(expand("", r#"QUOTE( "a\n"  '"' )"#), r#""\"a\\n\" '\"'""#);
}

#[test]
fn variadic_macros_drop_commas() {
    let definitions = "#define gnu(f, rest...) g(f, ## rest)\n#define new(f, ...) g(f __VA_OPT__(,) __VA_ARGS__)";
    assert_eq!(expand(definitions, "gnu(1) gnu(1, 2, (3, 4))"), "g(1) g(1, 2, (3, 4))");
    assert_eq!(expand(definitions, "new(1) new(1, 2)").replace(' ', ""), "g(1)g(1,2)");
}

#[test]
fn conditions_follow_c() {
    let holds =
        |condition: &str| expand(&format!("#define D defined(D)\n#if {condition}\n#define R 1\n#endif"), "R") == "1";
    assert!(holds("D && !defined U && U == 0 && defined(cl_khr_fp64) && defined M_PI"));
    assert!(holds("-1 > 0u && -1 < 0 && (1 ? -1 : 0u) > 0 && 'a' == 97 && 1 << 40"));
    assert!(holds("1 || 1 / 0") && !holds("0 && 1 / 0") && holds("true"));
    let skipped =
        "#if 0\n don't\n/* \n#else */\n#if 1\n#else\n#endif\n#bogus\n#elif 1\n#define R 2\n#elif 1 / 0\n#else\n#endif";
    assert_eq!(expand(skipped, "R"), "2");
}

#[test]
fn computed_macros_know_their_place() {
    assert_eq!(
        expand("#define HERE __LINE__\n#line 70", "HERE __COUNTER__ __COUNTER__ __FILE__"),
        "70 0 1 \"<source>\""
    );
}

#[test]
fn headers_are_found_embedded_beside_their_includer_and_by_option() {
    let folder = tempfile::Builder::new().prefix("with space").tempdir().unwrap();
    std::fs::create_dir(folder.path().join("sub")).unwrap();
    std::fs::write(folder.path().join("sub/a.h"), "#pragma once\n#include \"b.h\"\nint a(void) { return B; }").unwrap();
    std::fs::write(folder.path().join("sub/b.h"), "#define B E").unwrap();
    let source = "#include <lib/e.h>\n#include NAME\n#include \"sub/../sub/a.h\"\n_Static_assert(B == 7, \"\");";
    let options = format!("-I \"{}\" -D NAME=<sub/a.h>", folder.path().display());
    built(link([compile(source, &options, &[("lib/e.h", "#include \"f.h\""), ("lib/f.h", "#define E 7")])]));
}

#[test]
fn faulty_directives_are_named() {
    for (source, message) in [
        ("#include \"absent.h\"", "'absent.h' file not found"),
        ("#if 1", "unterminated conditional"),
        ("#endif", "#endif without #if"),
        ("#if 1 +\n#endif", "expected a value"),
        ("/* open", "unterminated /* comment"),
        ("#define f(a) a\nf(1, 2)", "too many arguments to macro 'f'"),
        ("#define f(a) a\nf(1", "unterminated function-like macro"),
        ("#define f(a) a ## +\nf(x)", "pasting formed 'x+'"),
    ] {
        assert_fails(build(source, ""), message);
    }
}
