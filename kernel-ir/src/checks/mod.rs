//! Compiles checks into a module, as the front end left it.
//!
//! Each function that a kernel reaches gets a checked twin (`rewrite`), in which every pointer travels with the bounds
//! of its object (`pointers`) and every value with the bits of it that are uninitialised. The twins are ordinary IR, so
//! they run as fast or as debug code, provided that a group's work-items run one at a time and the first goes first.
//! What cannot be decided inline goes to the device's hooks (`abi`), which name things through the `catalogue`.

pub mod abi;
mod barriers;
mod bounds;
mod catalogue;
mod division;
mod entry;
mod images;
mod pointers;
mod races;
mod rewrite;
mod uninitialised;

pub use catalogue::{Catalogue, Named, Place};
use cranelift_entity::SecondaryMap;

use crate::op::named_enum;
use crate::{AtomicOp, CastOp, Func, Function, Global, GlobalData, Module, Op, Space, Type};

named_enum! {
    pub enum Check {
        Bounds = "bounds",
        Races = "races",
        Barriers = "barriers",
        Uninitialised = "uninitialised",
        Division = "division",
        /// Failed calls, and mapped buffers. Like `Leaks`, it adds nothing to kernels.
        Api = "api",
        Leaks = "leaks",
    }
}

/// A set of checks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checks(u8);

impl Checks {
    pub const ALL: Self = Self((1 << Check::ALL.len()) - 1);

    pub fn has(self, check: Check) -> bool {
        self.0 >> check as u8 & 1 == 1
    }

    /// Whether any of them is compiled into kernels.
    pub fn in_kernels(self) -> bool {
        self.0 & ((1 << Check::Api as u8) - 1) != 0
    }
}

impl std::str::FromStr for Checks {
    type Err = String;

    /// Names with commas between them. `all` adds every check, and `no-` before a name takes one away.
    fn from_str(list: &str) -> Result<Self, String> {
        let bit = |name: &str| {
            Check::from_name(name).map(|check| 1 << check as u8).ok_or_else(|| {
                let names: Vec<_> = Check::ALL.iter().map(|check| check.name()).collect();
                format!("`{name}` is not a check; there are all, {}", names.join(", "))
            })
        };
        list.split(',').map(str::trim).try_fold(Self(0), |Self(set), name| match name.strip_prefix("no-") {
            _ if name == "all" || name == "1" => Ok(Self::ALL),
            Some(name) => Ok(Self(set & !bit(name)?)),
            None => Ok(Self(set | bit(name)?)),
        })
    }
}

/// What a function does, with everything that it calls.
#[derive(Clone, Copy, Default)]
struct Traits {
    synchronises: bool,
    /// It has a fence, or one of the atomics that locks and flags are made of.
    hands_over: bool,
}

/// What the rewriting of all functions shares.
struct Instrumenter<'a> {
    module: &'a mut Module,
    checks: Checks,
    catalogue: Catalogue,
    traits: SecondaryMap<Func, Traits>,
    twins: SecondaryMap<Func, Option<Func>>,
    /// The longest chain of calls that leads to each function that needs a twin.
    depths: SecondaryMap<Func, Option<u32>>,
    /// Bytes of all ones, as many as the largest private object has.
    ones: Global,
    /// Whether an integer ever becomes a pointer.
    forges_pointers: bool,
}

/// Makes each kernel run checked code, and take the two more arguments that [`abi`] describes.
pub fn instrument(module: &mut Module, checks: Checks) -> Catalogue {
    let order = module.callees_first(module.kernels.iter().map(|kernel| kernel.function));
    let mut traits: SecondaryMap<Func, Traits> = SecondaryMap::new();
    for &id in &order {
        traits[id] = traits_of(&module.functions[id], &traits);
    }
    let mut depths: SecondaryMap<Func, Option<u32>> = SecondaryMap::new();
    module.kernels.iter().for_each(|kernel| depths[kernel.function] = Some(0));
    for &id in order.iter().rev() {
        let Some(depth) = depths[id] else { continue };
        for callee in module.functions[id].callees().filter(|&id| !is_opaque(&module.functions[id], traits[id])) {
            depths[callee] = depths[callee].max(Some(depth + 1));
        }
    }
    let order: Vec<Func> = order.into_iter().filter(|&id| depths[id].is_some()).collect();
    let mut insts = order.iter().flat_map(|&id| module.functions[id].values.values());
    let forges_pointers = insts.any(|inst| inst.op == Op::Cast(CastOp::Bitcast) && inst.ty == Type::PTR);
    let mut catalogue = Catalogue::new(module);
    for global in module.globals.keys() {
        let GlobalData { space, bytes, .. } = module.globals[global];
        let has_marks = space != Space::Local && checks.has(Check::Uninitialised);
        catalogue.marks.push(has_marks.then(|| add_constant(module, bytes)));
    }
    let ones = add_constant(module, 0);
    let twins = SecondaryMap::new();
    let mut this = Instrumenter { module, checks, catalogue, traits, twins, depths, ones, forges_pointers };
    for id in order {
        let twin = rewrite::twin(&mut this, id);
        this.twins[id] = Some(this.module.functions.push(twin));
    }
    (0..this.module.kernels.len()).for_each(|kernel| entry::wrap(&mut this, kernel));
    this.catalogue
}

/// Removes what front ends add only for the checks. Every module needs it, after any [`instrument`].
pub fn finish(module: &mut Module) {
    for Function { blocks, values, .. } in module.functions.values_mut() {
        blocks.values_mut().for_each(|block| block.insts.retain(|&value| values[value].op != Op::Unset));
    }
}

fn traits_of(function: &Function, known: &SecondaryMap<Func, Traits>) -> Traits {
    let mut traits = Traits::default();
    for value in function.insts() {
        match function.op(value) {
            Op::Barrier | Op::SubGroup(_) => traits.synchronises = true,
            Op::Fence | Op::Atomic(AtomicOp::Load | AtomicOp::Exchange | AtomicOp::CompareExchange, _) => {
                traits.hands_over = true
            }
            Op::Call(callee) => {
                traits.synchronises |= known[callee].synchronises;
                traits.hands_over |= known[callee].hands_over;
            }
            _ => {}
        }
    }
    // The minimum of an atomic float is a loop of compare-and-swaps, but no more a lock than that of an integer.
    traits.hands_over &= !(function.library && function.name.starts_with("atomic_fetch_"));
    traits
}

/// Whether it is a built-in that is judged by its arguments alone, and so runs unchecked.
fn is_opaque(function: &Function, traits: Traits) -> bool {
    let has_pointers = function.result == Type::PTR || function.param_types().contains(&Type::PTR);
    let picks_operands = ["select", "bitselect", "shuffle"].iter().any(|name| function.name.starts_with(name));
    images::is_access(function) || function.library && !has_pointers && !traits.synchronises && !picks_operands
}

/// Adds a constant object of zeros.
fn add_constant(module: &mut Module, bytes: u64) -> Global {
    let (name, initial, relocations) = Default::default();
    module.globals.push(GlobalData {
        name,
        space: Space::Constant,
        bytes,
        align: 8,
        initial,
        relocations,
        variable: None,
    })
}
