use kernel_ir::analysis::{Flow, Loops};
use kernel_ir::passes::{Effort, Inliner, Library, copy, make_reducible, optimise};
use kernel_ir::{BinaryOp, Function, Op, Terminator};

use super::{count, parse};

fn optimised(text: &str) -> Function {
    let library = Library::new(parse(text).0);
    let last = library.module.functions.keys().next_back().unwrap();
    let mut function = copy(library.prepared(last), &mut Inliner { library: &library, budget: 1000, others: &mut () });
    optimise(&mut function, Effort::Full, &mut ());
    kernel_ir::verify_function(&function, None).unwrap();
    function
}

fn constant_result(function: &Function) -> Option<i64> {
    let Terminator::Return(Some(result)) = function.blocks[Function::ENTRY].terminator else { return None };
    function.signed_constant(result)
}

#[test]
fn every_operation_has_one_result_for_awkward_operands() {
    let cases = [
        ("sdiv i32 i32:7, i32:0", 7),
        ("sdiv i32 i32:-2147483648, i32:-1", i32::MIN.into()),
        ("urem i32 i32:7, i32:0", 0),
        ("shl i32 i32:1, i32:33", 2),
        ("ftos i32 f32:NaN", i32::MIN.into()),
        ("ftos i32 f32:3e9", i32::MIN.into()),
        ("clz i32 i32:0", 32),
        ("saddsat i32 i32:2147483647, i32:5", i32::MAX.into()),
    ];
    for (inst, expected) in cases {
        let function = optimised(&format!("function f -> i32 {{\nb0():\nv0 = {inst}\nreturn v0\n}}"));
        assert_eq!(constant_result(&function), Some(expected), "{inst}");
    }
}

#[test]
fn floating_point_sums_keep_their_order() {
    let function = optimised(
        "function f -> f32 {
         b0(v0: f32):
           v1 = fadd f32 v0, f32:1.0
           v2 = fadd f32 v1, f32:2.0
           v3 = fadd f32 v2, f32:0.0
           return v3
         }",
    );
    assert_eq!(count(&function, |op| op == Op::Binary(BinaryOp::FAdd)), 3);
}

#[test]
fn an_array_that_a_callee_fills_in_a_loop_becomes_constants() {
    let function = optimised(
        "function squares -> void {
         b0(v0: ptr):
           jump b1(i64:0)
         b1(v1: i64):
           v2 = shl i64 v1, i64:3
           v3 = ptradd ptr v0, v2
           v4 = mul i64 v1, v1
           store.private void v3, v4
           v5 = add i64 v1, i64:1
           v6 = slt bool v5, i64:6
           branch v6, b1(v5), b2()
         b2():
           return
         }
         function f -> i32 {
           slot0 = 48 align 8
         b0():
           call.f0 void slot0
           v0 = ptradd ptr slot0, i64:40
           v1 = load.private i32 v0
           return v1
         }",
    );
    assert_eq!(constant_result(&function), Some(25));
}

#[test]
fn a_store_that_may_alias_keeps_a_load_from_being_reused() {
    let loads_around = |space: &str| {
        let function = optimised(&format!(
            "function f -> i32 {{
             b0(v0: ptr, v1: ptr):
               v2 = load.global i32 v0
               store.{space} void v1, i32:0
               v3 = load.global i32 v0
               v4 = add i32 v2, v3
               return v4
             }}"
        ));
        count(&function, Op::reads_only)
    };
    assert_eq!([loads_around("global"), loads_around("generic"), loads_around("local")], [2, 2, 1]);
}

#[test]
fn memory_that_a_loop_adds_to_stays_in_a_register() {
    let function = optimised(
        "function f -> void {
         b0(v0: ptr, v1: i32):
           jump b1(i32:0)
         b1(v2: i32):
           v3 = load.global i32 v0
           v4 = xor i32 v3, v2
           store.global void v0, v4
           v5 = add i32 v2, i32:1
           v6 = slt bool v5, v1
           branch v6, b1(v5), b2()
         b2():
           return
         }",
    );
    let loops = Loops::new(&function);
    assert!(loops.insts(&function, loops.all().next().unwrap()).all(|value| function.op(value).is_pure()));
    assert_eq!(count(&function, |op| matches!(op, Op::Store(_))), 1);
}

#[test]
fn a_cycle_with_two_entries_gets_one() {
    let (_, mut function) = parse(
        "function f -> i32 {
         b0(v0: bool, v1: i32):
           branch v0, b1(v1), b2(i32:0)
         b1(v2: i32):
           v3 = add i32 v2, i32:3
           jump b2(v3)
         b2(v4: i32):
           v5 = slt bool v4, i32:100
           branch v5, b1(v4), b3()
         b3():
           return v4
         }",
    );
    assert!(!Flow::new(&function).is_reducible());
    make_reducible(&mut function);
    kernel_ir::verify_function(&function, None).unwrap();
    assert!(Flow::new(&function).is_reducible());
}

#[test]
fn llvms_spellings_of_narrow_indexes_become_ours() {
    let function = optimised(
        "function f -> i64 {
         b0(v0: i64):
           v1 = shl i64 v0, i64:33
           v2 = add i64 v1, i64:21474836480
           v3 = ashr i64 v2, i64:30
           v4 = or i64 v3, i64:3
           v5 = and i64 v4, i64:4294967295
           return v5
         }",
    );
    let on_bits = [BinaryOp::AShr, BinaryOp::Or, BinaryOp::And].map(Op::Binary);
    assert_eq!(count(&function, |op| on_bits.contains(&op)), 0, "{function}");
}

#[test]
fn llvms_remainder_of_a_counter_tested_before_its_step_is_unsigned() {
    let function = optimised(
        "function f -> i32 {
         b0(v0: i32):
           v1 = and i32 v0, i32:255
           jump b1(v1, i32:0)
         b1(v2: i32, v3: i32):
           v4 = sdiv i32 v2, i32:18
           v5 = mul i32 v4, i32:18
           v6 = sub i32 v2, v5
           v7 = add i32 v3, v6
           v8 = add i32 v2, i32:256
           v9 = slt bool v2, i32:100000
           branch v9, b1(v8, v7), b2()
         b2():
           return v7
         }",
    );
    let counts = [BinaryOp::URem, BinaryOp::SDiv].map(|wanted| count(&function, |op| op == Op::Binary(wanted)));
    assert_eq!(counts, [1, 0], "{function}");
}
