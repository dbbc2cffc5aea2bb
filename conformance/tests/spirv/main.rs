//! Programs that arrive as SPIR-V: from Clang, and assembled by hand for what Clang does not write.

mod assembled;
mod builtins;
mod compiled;
mod programs;
mod refusals;

use conformance::{Context, Program, spirv};

/// What every assembled module starts with. `DECORATIONS` marks the place for more.
const PRELUDE: &str = include_str!("prelude.spvasm");

/// A module with `kernel void k(global long *out, long x)`, of which `body` is all but the first label.
fn module(decorations: &str, globals: &str, body: &str) -> Vec<u8> {
    let kernel = "%k = OpFunction %void None %kernel\n%out = OpFunctionParameter %global_long\n\
                  %x = OpFunctionParameter %long\n%entry = OpLabel";
    spirv::assemble(&format!(
        "{}{globals}\n{kernel}\n{body}\nOpFunctionEnd",
        PRELUDE.replace("; DECORATIONS", decorations)
    ))
}

/// Runs the kernel `k` on `COUNT` zeros.
fn results<const COUNT: usize>(context: &Context, program: &Program, x: i64) -> [i64; COUNT] {
    let out = context.zeros::<i64>(COUNT);
    context.run(&program.kernel("k"), &[&out, &x], &[1], None);
    out.read().try_into().unwrap()
}

/// What the kernel `k` gives, which is the same in the fast and the debug form.
#[track_caller]
fn run<const COUNT: usize>(module: &[u8], x: i64) -> [i64; COUNT] {
    let context = Context::new();
    let [fast, debug] = ["", "-g"].map(|form| results(&context, &context.il(module).unwrap().build(form).unwrap(), x));
    assert_eq!(fast, debug);
    fast
}
