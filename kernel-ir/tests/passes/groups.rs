use kernel_ir::legalise::{Target, legalise};
use kernel_ir::passes::{Effort, tidy};
use kernel_ir::workgroup::{Plan, group_function};
use kernel_ir::{Function, Op, Query};

use super::{count, parse};

/// The code for a group of 64 work-items, and its remarks.
fn group(body: &str) -> (Function, String) {
    group_of(&format!("function f -> void {{\nb0(v0: ptr, v1: ptr):\n{body}\n}}"))
}

fn group_of(text: &str) -> (Function, String) {
    let (module, mut kernel) = parse(text);
    kernel.facts.query_limits[Query::LocalId] = [64, 1, 1];
    tidy(&mut kernel);
    let plan = Plan {
        sub_groups: None,
        lean: Default::default(),
        effort: Effort::Full,
        target: Some(Target::BASELINE),
        extents: [Some(64), Some(1), Some(1)],
        typical: [64, 1, 1],
        capacity: 64,
    };
    let mut remarks = Vec::new();
    let function = group_function(kernel, &module, &plan, &mut remarks).function;
    kernel_ir::verify_function(&legalise(function.clone(), &Target::BASELINE), None).unwrap();
    (function, remarks.into_iter().map(|remark| remark.text + "\n").collect())
}

fn scalar_accesses(function: &Function) -> usize {
    let moved = |value| function.ty(*function.args(value).get(1).unwrap_or(&value));
    function
        .insts()
        .filter(|&value| matches!(function.op(value), Op::Load(_) | Op::Store(_)) && !moved(value).is_vector())
        .count()
}

#[test]
fn a_test_of_the_id_becomes_a_loop_bound() {
    let (function, remarks) = group(
        "v2 = slt bool local_id.0, i64:32
         branch v2, b1(), b2()
         b1():
           v3 = shl i64 local_id.0, i64:2
           v4 = ptradd ptr v0, v3
           v5 = load.global f32 v4
           v6 = fmul f32 v5, v5
           store.global void v4, v6
           jump b2()
         b2():
           return",
    );
    assert!(remarks.starts_with("vectorised"), "{remarks}");
    assert_eq!((count(&function, |op| op == Op::MaskBits), scalar_accesses(&function)), (0, 0));
}

#[test]
fn an_index_from_before_a_barrier_is_still_linear_after_it() {
    let (function, _) = group(
        "v2 = shl i64 local_id.0, i64:2
         v3 = ptradd ptr v0, v2
         v4 = load.local i32 v3
         barrier void i32:1
         v5 = sub i64 i64:252, v2
         v6 = ptradd ptr v0, v5
         store.local void v6, v4
         return",
    );
    assert_eq!((count(&function, |op| op == Op::Barrier), scalar_accesses(&function)), (0, 0));
}

#[test]
fn a_spin_lock_is_not_run_in_lockstep() {
    let (_, remarks) = group(
        "jump b1()
         b1():
           v2 = atomic.exchange.global i32 v0, i32:1
           v3 = ne bool v2, i32:0
           branch v3, b1(), b2()
         b2():
           v4 = trunc i32 local_id.0
           store.global void v1, v4
           atomic.store.global void v0, i32:0
           return",
    );
    assert_eq!(remarks, "not vectorised: this loop may wait for another work-item\n");
}

#[test]
fn a_small_array_that_items_index_differently_needs_no_scatter() {
    let with_bytes = |bytes: u32| {
        let text = format!(
            "function f -> void {{
               slot0 = {bytes} align 4
             b0(v0: ptr, v1: ptr):
               v2 = shl i64 local_id.0, i64:2
               v3 = ptradd ptr v0, v2
               v4 = load.global i32 v3
               v5 = zext i64 v4
               v6 = shl i64 v5, i64:2
               v7 = ptradd ptr slot0, v6
               store.private void slot0, i32:1
               store.private void v7, v4
               v8 = load.private i32 slot0
               store.global void v3, v8
               return
             }}"
        );
        group_of(&text).1
    };
    assert!(with_bytes(20).starts_with("vectorised") && !with_bytes(20).contains("scatter"), "{}", with_bytes(20));
    assert_ne!(with_bytes(20), with_bytes(400));
}
