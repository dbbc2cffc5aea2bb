//! Moves values into slots, so that a pass can change the flow freely and let [`promote`](super::promote) restore SSA.

use cranelift_entity::SecondaryMap;

use super::edit::{Edit, edit, edit_uses, prepend, with_builder};
use crate::analysis::Flow;
use crate::{Access, Block, Builder, Function, Space, Type, Value};

/// A slot that holds one value of a known type.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub address: Value,
    pub ty: Type,
}

impl Cell {
    pub fn new(b: &mut Builder, ty: Type) -> Self {
        Self { address: b.temporary(ty.bytes(), ty.scalar.bytes()), ty }
    }

    pub fn get(self, b: &mut Builder) -> Value {
        b.load(self.ty, self.address, Access::to(Space::Private))
    }

    pub fn set(self, b: &mut Builder, value: Value) {
        b.store(self.address, value, Access::to(Space::Private));
    }
}

/// Sends through a cell each use for which `should(value, its block, the user's block)` holds. Returns the cells.
pub fn demote(function: &mut Function, should: impl Fn(Value, Block, Block) -> bool) -> Vec<(Value, Cell)> {
    let homes = function.homes();
    let mut cells: SecondaryMap<Value, Option<Cell>> = SecondaryMap::new();
    let mut demoted = Vec::new();
    edit_uses(function, |b, value| match homes[value] {
        Some(home) if home != b.block() && should(value, home, b.block()) => {
            let cell = *cells[value].get_or_insert_with(|| {
                let ty = b.ty(value);
                let cell = Cell::new(b, ty);
                demoted.push((value, cell));
                cell
            });
            cell.get(b)
        }
        _ => value,
    });
    if demoted.is_empty() {
        return demoted;
    }
    edit(function, |b, value| {
        b.keep(value);
        if let Some(cell) = cells[value] {
            cell.set(b, value);
        }
        Edit::Remove
    });
    with_builder(function, |b| {
        for block in b.blocks.keys() {
            let params: Vec<_> = b.blocks[block].params.iter().filter_map(|&at| Some((at, cells[at]?))).collect();
            if !params.is_empty() {
                prepend(b, block, |b| params.iter().for_each(|&(param, cell)| cell.set(b, param)));
            }
        }
    });
    demoted
}

/// Leaves no parameter but the function's own, and no other value that is used outside its block.
pub fn demote_everything(function: &mut Function) {
    demote(function, |_, home, _| home != Function::ENTRY);
    let flow = Flow::new(function);
    let mut cells: SecondaryMap<Value, Option<Cell>> = SecondaryMap::new();
    let mut loaded: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    with_builder(function, |b| {
        for &block in &flow.order[1..] {
            for param in b.blocks[block].params.clone() {
                let cell = Cell::new(b, b.ty(param));
                cells[param] = Some(cell);
                loaded[param] = Some(prepend(b, block, |b| cell.get(b)));
            }
        }
        for &block in &flow.order {
            let mut terminator = b.blocks[block].terminator.clone();
            for edge in terminator.edges_mut().iter_mut().filter(|edge| !edge.args.is_empty()) {
                let on_edge = b.add_block();
                b.switch_to(on_edge);
                for (param, arg) in b.blocks[edge.block].params.clone().into_iter().zip(std::mem::take(&mut edge.args))
                {
                    cells[param].expect("every parameter has a cell").set(b, arg);
                }
                b.jump(std::mem::replace(&mut edge.block, on_edge));
            }
            b.blocks[block].terminator = terminator;
        }
        for &block in &flow.order[1..] {
            b.blocks[block].params.clear();
        }
    });
    edit_uses(function, |_, value| loaded[value].unwrap_or(value));
}
