//! The passes, tested on the text form. Whether they keep a kernel's meaning is tested end to end, in `conformance`.

mod groups;
mod optimiser;
mod shapes;

use kernel_ir::{Function, Module, Op};

/// The module, and its last function.
fn parse(text: &str) -> (Module, Function) {
    let module = kernel_ir::text::parse(text).unwrap();
    kernel_ir::verify(&module).unwrap();
    let function = module.functions.values().next_back().unwrap().clone();
    (module, function)
}

fn count(function: &Function, matches: impl Fn(Op) -> bool) -> usize {
    function.insts().filter(|&value| matches(function.op(value))).count()
}

#[test]
fn what_is_printed_reads_back_the_same() {
    let text = "function all -> f32x2 {
  slot0 = 16 align 4
b0(v0: ptr, v1: f32x4):
  v2 = load.global.volatile i32 v0
  v3 = slt bool v2, i32:-7
  branch v3, b1(), b2(f32x2:0.5/-1.0)
b1():
  v5 = shuffle.3.0 f32x2 v1
  store.private void slot0, v5
  v6 = atomic.compare_exchange.local i64 v0, global_id.1, i64:undef
  jump b2(v5)
b2(v7: f32x2):
  return v7
}
";
    let printed = parse(text).1.to_string();
    let without_numbers =
        |text: &str| text.split('v').map(|part| part.trim_start_matches(char::is_numeric)).collect::<String>();
    assert_eq!(without_numbers(&printed), without_numbers(text));
}

#[test]
fn the_verifier_names_wrong_types_and_misplaced_uses() {
    let problem = |body: &str| {
        let module =
            kernel_ir::text::parse(&format!("function f -> i32 {{\nb0(v0: i32, v1: bool):\n{body}\n}}")).unwrap();
        kernel_ir::verify(&module).unwrap_err().problem
    };
    assert!(problem("v2 = fadd i32 v0, v0 \n return v2").contains("fadd"));
    assert!(problem("return v1").contains("wrong types"));
    assert!(
        problem("branch v1, b1(), b2() \n b1(): \n v2 = add i32 v0, v0 \n jump b2() \n b2(): \n return v2")
            .contains("dominate")
    );
}
