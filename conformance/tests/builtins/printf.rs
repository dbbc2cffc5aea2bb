//! `printf` from a kernel to the process's standard output. The formatting has unit tests of its own.

use conformance::host;

use crate::evaluate::run;

const IS_CHILD: &str = "PRINTF_TEST_CHILD";

#[test]
fn arguments_of_every_kind_arrive() {
    let source = r#"kernel void k(global long *out) {
        out[0] = printf("[%d %hhu %lx %.1f %.1f %g %c %s %v3hd %.1v2hlf]\n", (char)-1, (uchar)200, 1L << 40, (half)0.5f,
                        1.5f, 1e100, 'c', "text", (short3)(1, -2, 3), (float2)(4, 5));
        out[1] = printf("[%s]\n", 1);
    }"#;
    if std::env::var_os(IS_CHILD).is_some() {
        return assert_eq!(run(source, 2, &[1], &[1]), [0, -1]);
    }
    // The test harness does not capture C's output, so this test runs itself in a child.
    let mut child = host::own_command();
    let output = host::succeed(child.args(["--exact", "printf::arguments_of_every_kind_arrive"]).env(IS_CHILD, "1"));
    let once = "[-1 200 10000000000 0.5 1.5 1e+100 c text 1,-2,3 4.0,5.0]\n[%s]\n";
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(text.contains(&once.repeat(2)), "{text}");
}
