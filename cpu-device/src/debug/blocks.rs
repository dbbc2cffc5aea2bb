//! A function's variables, in the tree of blocks in which each can be seen.

use std::ops::Range;

use kernel_ir::abi::ItemContext;
use kernel_ir::debug::{DebugInfo, InlinedCall, Position, Scope, Variable};
use kernel_ir::{Loc, Query};
use rustc_hash::FxHashMap;

use super::types::Types;

#[derive(Default)]
pub(super) struct Block {
    /// The code that it covers, in order, as offsets in the function.
    pub ranges: Vec<Range<u32>>,
    /// The parameters first.
    pub variables: Vec<(Variable, Place)>,
    pub children: Vec<Block>,
    /// The call of which it is the body, if another compiler has inlined that.
    pub inlined: Option<InlinedCall>,
}

#[derive(Clone, Copy)]
pub(crate) enum Place {
    /// This far from the frame pointer.
    Frame(i32),
    /// At the address that is kept this far from the frame pointer.
    Pointed(i32),
    /// This far into the work-item, to which the pinned register points.
    Item(i32),
}

impl Block {
    /// The `outermost` block of a function with `code_bytes` of code. Blocks with no code or nothing to show are left out.
    pub fn new(
        (debug, types): (&DebugInfo, &Types),
        outermost: Scope,
        lines: &[(u32, Position)],
        code_bytes: u32,
        mut variables: Vec<(Variable, Place)>,
    ) -> Self {
        let mut blocks: FxHashMap<Scope, Block> = FxHashMap::default();
        let mut children: FxHashMap<Scope, Vec<Scope>> = FxHashMap::default();
        let ends = lines.iter().skip(1).map(|&(offset, _)| offset).chain([code_bytes]);
        for (&(start, position), end) in lines.iter().zip(ends) {
            for scope in std::iter::successors(position.scope, |&scope| debug.scopes[scope]) {
                let ranges = &mut blocks.entry(scope).or_default().ranges;
                if let Some(parent) = debug.scopes[scope].filter(|_| ranges.is_empty()) {
                    children.entry(parent).or_default().push(scope);
                }
                match ranges.last_mut() {
                    Some(last) if last.end == start => last.end = end,
                    _ => ranges.push(start..end),
                }
            }
        }
        blocks.entry(outermost).or_default().ranges = std::iter::once(0..code_bytes).collect();
        variables.sort_by_key(|(variable, _)| (variable.parameter.is_none(), variable.parameter, variable.declared));
        for (variable, place) in variables {
            if let Some(block) = variable.scope.and_then(|scope| blocks.get_mut(&scope)) {
                block.variables.push((variable, place));
            }
        }
        for (&scope, block) in blocks.iter_mut().filter(|&(&scope, _)| debug.inlined[scope].is_some()) {
            block.inlined.clone_from(&debug.inlined[scope]);
            block.add_ids(types);
        }
        let mut body = Self::gather(outermost, &mut blocks, &children);
        body.add_ids(types);
        body
    }

    fn gather(scope: Scope, blocks: &mut FxHashMap<Scope, Block>, children: &FxHashMap<Scope, Vec<Scope>>) -> Self {
        let mut block = blocks.remove(&scope).unwrap_or_default();
        let inner = children.get(&scope).into_iter().flatten().map(|&child| Self::gather(child, blocks, children));
        block.children = inner.filter(|child| !child.variables.is_empty() || !child.children.is_empty()).collect();
        block
    }

    /// The work-item's ids, under our names and under those that Intel's runtime uses.
    fn add_ids(&mut self, types: &Types) {
        let ours = [("global_id", Query::GlobalId), ("local_id", Query::LocalId), ("group_id", Query::GroupId)]
            .map(|(name, query)| (name, query, 0, types.ids));
        let intels = [("__ocl_dbg_gid0", 0), ("__ocl_dbg_gid1", 1), ("__ocl_dbg_gid2", 2)]
            .map(|(name, dimension)| (name, Query::GlobalId, dimension, types.ulong));
        for (name, query, dimension, ty) in ours.into_iter().chain(intels) {
            if self.variables.iter().all(|(variable, _)| variable.name != name) {
                let variable = Variable { name: name.into(), ty, declared: Loc::NONE, scope: None, parameter: None };
                self.variables.push((variable, Place::Item(ItemContext::offset(query, dimension) as i32)));
            }
        }
    }
}
