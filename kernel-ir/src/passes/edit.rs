//! Rewrites instructions in place, leaving blocks, edges and slots as they are.

use cranelift_entity::SecondaryMap;

use crate::analysis::Flow;
use crate::{Builder, Function, Type, Value};

/// What becomes of an instruction.
pub enum Edit {
    Keep,
    Remove,
    Replace(Value),
}

impl From<Option<Value>> for Edit {
    fn from(replacement: Option<Value>) -> Self {
        replacement.map_or(Self::Keep, Self::Replace)
    }
}

/// Lends `function` to a builder.
pub fn with_builder<R>(function: &mut Function, work: impl FnOnce(&mut Builder) -> R) -> R {
    let mut b = Builder::new(std::mem::replace(function, Function::new("", &[], Type::VOID)));
    let result = work(&mut b);
    *function = b.finish();
    result
}

/// Shows `each` every reachable instruction, after those that dominate it and with its operands up to date. What it
/// builds goes in front of the instruction. It must not end blocks.
pub fn edit(function: &mut Function, mut each: impl FnMut(&mut Builder, Value) -> Edit) {
    let flow = Flow::new(function);
    let mut replaced: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    with_builder(function, |b| {
        for &block in &flow.order {
            b.switch_to(block);
            for value in std::mem::take(&mut b.blocks[block].insts) {
                for arg in &mut b.values[value].args {
                    *arg = replaced[*arg].unwrap_or(*arg);
                }
                b.loc = b.values[value].loc;
                match each(b, value) {
                    Edit::Keep => b.keep(value),
                    Edit::Remove => {}
                    Edit::Replace(with) => replaced[value] = Some(with),
                }
            }
            b.blocks[block].terminator.map_uses(|value| replaced[value].unwrap_or(value));
        }
    });
}

/// Shows `each` every use of a value, and uses the value that it returns instead. What it builds goes in front of
/// the user.
pub fn edit_uses(function: &mut Function, mut each: impl FnMut(&mut Builder, Value) -> Value) {
    let flow = Flow::new(function);
    with_builder(function, |b| {
        for &block in &flow.order {
            b.switch_to(block);
            for value in std::mem::take(&mut b.blocks[block].insts) {
                b.loc = b.values[value].loc;
                for at in 0..b.args(value).len() {
                    b.values[value].args[at] = each(b, b.args(value)[at]);
                }
                b.keep(value);
            }
            b.loc = b.blocks[block].terminator_loc;
            let mut terminator = b.blocks[block].terminator.clone();
            terminator.map_uses(|value| each(b, value));
            b.terminate(terminator);
        }
    });
}

/// Runs `work` with the builder at the start of `block`.
pub fn prepend<R>(b: &mut Builder, block: crate::Block, work: impl FnOnce(&mut Builder) -> R) -> R {
    b.switch_to(block);
    let rest = std::mem::take(&mut b.blocks[block].insts);
    let result = work(b);
    b.blocks[block].insts.extend(rest);
    result
}
