//! Errors and warnings. A comment `// ^ text` expects a message with that text at that column of the line above.

use crate::{assert_fails, build, built, compile, link};

#[track_caller]
fn check_log(source: &str) {
    let mut expected = Vec::new();
    let mut code_line = 0;
    for (line, text) in (1..).zip(source.lines()) {
        match text.split_once("^ ").filter(|(before, _)| before.trim() == "//") {
            Some((before, message)) => expected.push((format!("<source>:{code_line}:{}: ", before.len() + 1), message)),
            None => code_line = line,
        }
    }
    let log = build(source, "").log;
    let messages: Vec<_> =
        log.lines().filter(|line| line.starts_with("<source>") && !line.contains(": note: ")).collect();
    for (place, message) in &expected {
        assert!(
            messages.iter().any(|line| line.starts_with(place) && line.contains(message)),
            "no {place}{message} in:\n{log}"
        );
    }
    assert_eq!(messages.len(), expected.len(), "{log}");
}

#[test]
fn a_log_shows_the_line_the_includes_and_the_macros() {
    let header = "#define SCALE(x) ((x) * factor)\nint f(int a) {\n\treturn SCALE(a);\n}\n";
    let log = compile("\n#include \"scale.h\"", "", &[("scale.h", header)]).log;
    let expected = "\
In file included from <source>:2:
scale.h:3:9: error: use of undeclared identifier 'factor'
    3 |     return SCALE(a);
      |            ^~~~~
scale.h:1:25: note: expanded from macro 'SCALE'
    1 | #define SCALE(x) ((x) * factor)
      |                         ^~~~~~
1 error generated.
";
    assert_eq!(log, expected);
}

#[test]
fn misspellings_get_suggestions_and_cause_no_more_errors() {
    check_log(
        "struct P { int width; };
         kernel void k(global struct P *points) {
             flaot scale = 2;
         //  ^ unknown type name 'flaot'; did you mean 'float'?
             int i = get_globl_id(0) * scale;
         //          ^ call to undeclared function 'get_globl_id'; did you mean 'get_global_id'?
             ponits[i].width = scale;
         //  ^ use of undeclared identifier 'ponits'; did you mean 'points'?
             points->widht = ponits;
         //          ^ no member named 'widht' in 'struct P'; did you mean 'width'?
             points.width = 1;
         //         ^ did you mean to use '->'?
         }",
    );
}

#[test]
fn parsing_goes_on_after_syntax_errors() {
    check_log(
        "void f(int a) {
             int b = a
         //           ^ expected ';' after declaration
             if (a +) { b = ; } else b++;
         //         ^ expected an expression before ')'
         //                 ^ expected an expression before ';'
             for (int i = 0; i < ; i++) continue;
         //                      ^ expected an expression
             b = (a + 1;
         //            ^ expected ')' before ';'
             break;
         //  ^ 'break' is not in a loop or switch
             goto nowhere;
         //       ^ use of undeclared label 'nowhere'
             switch (a) { case 1: case 0 ... 2: ; }
         //                       ^ duplicate case value 1
             b = 09 @ 1;
         //      ^ invalid digit '9' in octal constant
         }",
    );
}

#[test]
fn address_spaces_are_kept_apart() {
    check_log(
        "
             int counter;
         //      ^ must be in the constant address space
         void f(constant int *c, global int *g) {
             *c = 1;
         //     ^ cannot write to constant memory
             local int *l = g;
         //                 ^ changes the address space of the pointer
             l = (local int *)g;
         //      ^ cannot cast '__global int *' to '__local int *'
             local int tile[4];
         //            ^ only a kernel can declare
         }
         kernel void k(int *p) {}
         //                 ^ must point to global, constant or local memory",
    );
}

#[test]
fn vectors_do_not_convert() {
    check_log(
        "void f(float4 a, int4 b, double d) {
             a = b;
         //      ^ use convert_float4
             a = a + b;
         //        ^ implicit conversions between vector types
             a = a * d;
         //        ^ greater rank
             a = (float4)(1, 2, 3);
         //      ^ too few elements
             a.xx = 1;
         //       ^ names a component twice
             d = a.s4;
         //        ^ is outside type 'float4'
             if (b) {}
         //      ^ use any() or all()
             d = max(b.x, 1u * b.y);
         //      ^ call to 'max(int, uint)' is ambiguous
             d = dot(a, b);
         //      ^ no matching function for call to 'dot(float4, int4)'
         }",
    );
}

#[test]
fn what_opencl_leaves_out_of_c_is_named() {
    check_log(
        "
         struct S { int a : 3; };
         //               ^ bit-fields are not allowed
         void f(int n) { int a[n]; }
         //                    ^ no variable length arrays
         void (*p)(int);
         //    ^ pointers to functions are not allowed
         void g(int, ...);
         //   ^ variadic functions are not allowed
         void f(float n);
         //   ^ conflicting types for 'f'",
    );
}

#[test]
fn likely_mistakes_are_warnings() {
    check_log(
        r#"int f(int a, global float *p) {
             if (a = 1) a == 2;
         //        ^ warning: using the result of an assignment
         //               ^ warning: comparison result unused
             global float4 *q = p;
         //                     ^ warning: initializing '__global float4 *' with
             char c = 300; int i = 1.5f;
         //           ^ changes value from 300 to 44
         //                        ^ changes value from 1.5f to 1
             printf("%d\n", *p);
         //                 ^ '%d' does not suit an argument of type 'float'
             if (a) return a / 0;
         //                  ^ warning: division by zero
             }
         //  ^ warning: non-void function does not return a value
         int g(int a) { switch (a) { case 0: return 1; break; default: for (;;) {} } }"#,
    );
}

#[test]
fn options_and_pragmas_govern_warnings() {
    let source = "#pragma OPENCL EXTENSION cl_unheard_of : enable\n";
    assert!(build(source, "").log.contains("warning: OpenCL extension 'cl_unheard_of' is unknown"));
    assert_fails(build(source, "-Werror"), "[-Werror,-Wignored-pragmas]");
    for options in ["-w", "-w -Werror", "-Wno-ignored-pragmas"] {
        assert_eq!(build(source, options).log, "");
    }
    built(link([compile(format!("#pragma clang diagnostic ignored \"-Wignored-pragmas\"\n{source}"), "-Werror", &[])]));
}

#[test]
fn line_directives_rename_messages() {
    assert_fails(build("#line 40 \"made.cl\"\n\n#error stop here", ""), "made.cl:41:2: error: stop here");
}
