use kernel_ir::Type;
use kernel_ir::vectorise::{Gang, Shape, Shapes};

use super::parse;

/// Compares the shape of each instruction with a result against the comment on its line.
#[track_caller]
fn check_shapes(body: &str) {
    let (module, function) = parse(&format!("function f -> void {{\nb0(v0: ptr, v1: i32):\n{body}\n}}"));
    let shapes = Shapes::new(&function, &module, Gang { axis: Some(0), width: 8, item_param: 2 });
    let describe = |value| match shapes.of(value) {
        Shape::UNIFORM => "uniform".into(),
        Shape::Linear { stride, guess: 0 } => format!("stride {stride}"),
        Shape::Linear { stride, .. } => format!("mostly stride {stride}"),
        Shape::Varying => "varying".into(),
    };
    let found: Vec<String> = function.insts().filter(|&value| function.ty(value) != Type::VOID).map(describe).collect();
    assert_eq!(found, body.lines().filter_map(|line| Some(line.split_once("; ")?.1)).collect::<Vec<_>>());
}

#[test]
fn arithmetic_on_an_id_scales_its_stride() {
    check_shapes(
        "v2 = trunc i32 global_id.0   ; stride 1
         v3 = mul i32 v2, i32:-3      ; stride -3
         v4 = add i32 v3, v1          ; stride -3
         v5 = mul i32 v2, v1          ; varying
         v6 = trunc i32 global_id.1   ; uniform
         v7 = load.global i32 v0      ; uniform
         return",
    );
}

#[test]
fn clamps_divisions_and_extensions_are_guesses() {
    check_shapes(
        "v2 = trunc i32 global_id.0   ; stride 1
         v3 = smin i32 v2, v1         ; mostly stride 1
         v4 = sdiv i32 v2, v1         ; mostly stride 0
         v5 = srem i32 v2, v1         ; mostly stride 1
         v6 = sdiv i32 v2, i32:3      ; varying
         v7 = sext i64 v2             ; mostly stride 1
         return",
    );
}

#[test]
fn uniform_values_vary_where_divergent_ways_meet() {
    check_shapes(
        "v2 = eq bool global_id.0, i64:5 ; mostly stride 0
         branch v2, b1(), b2()
         b1():
           jump b3(i32:1)
         b2():
           jump b3(i32:2)
         b3(v3: i32):
           v4 = add i32 v3, v1           ; varying
           return",
    );
}

#[test]
fn a_counter_is_uniform_in_its_loop_and_varies_after_lanes_leave_apart() {
    check_shapes(
        "jump b1(i64:0)
         b1(v2: i64):
           v3 = add i64 v2, i64:1          ; uniform
           v4 = ult bool v3, global_id.0   ; mostly stride 0
           branch v4, b2(), b3(v3)
         b2():
           jump b1(v3)
         b3(v5: i64):
           v6 = add i64 v5, i64:1          ; varying
           return",
    );
}
