//! The way from a kernel's IR to a variant's machine code.

use kernel_ir::passes::{
    Effort, Inliner, bind_context, copy, inline, optimise, pass_context, prune, streamable, unshare_tallies,
};
use kernel_ir::vectorise::Remark;
use kernel_ir::workgroup::{Lean, Plan, SubGroups, group_function};
use kernel_ir::{Builder, Func, Function, Type};

use super::assumptions::{Assumptions, Input};
use super::specialise::{ConstantLoads, specialise};
use super::variants::Variant;
use crate::backend::{self, Backend};
use crate::launch::TileShape;
use crate::program::Linked;
use crate::{Error, Kernel, stack};

/// The inliner recurses as deep as calls nest.
pub(super) const COMPILER_STACK_BYTES: usize = 256 << 20;
/// The largest frame that a group may have.
const FRAME_BYTES_LIMIT: u64 = 1 << 30;

/// Gives up early if one work-item, once inlined and unrolled, has more than `size_limit` instructions.
pub(super) fn compile(kernel: &Kernel, assumptions: Assumptions, size_limit: usize) -> Result<Variant, Error> {
    let _span = tracing::info_span!("compile", kernel = kernel.info().name).entered();
    let attempt = |backend| {
        let start = std::time::Instant::now();
        let item = specialise(kernel, &assumptions);
        if item.size() > size_limit {
            return Err(Error::NotYetRepaid { size: item.size() });
        }
        let lowered = lower(kernel, item, &assumptions, backend)?;
        let lowering = start.elapsed();
        let code = backend::generate(&kernel.linked, backend, lowered.entry, lowered.callees)?;
        for remark in &lowered.remarks {
            tracing::info!("{}", remark.describe(&kernel.linked.library.module));
        }
        tracing::info!(?backend, ?assumptions, ?lowering, total = ?start.elapsed(), "compiled");
        Ok((code, lowered.tile_shape, lowered.tallies, lowered.leans))
    };
    let work = || match attempt(if assumptions.shape.is_some() { Backend::best() } else { Backend::Cranelift }) {
        Err(reason @ Error::NotWide(_)) => {
            tracing::info!("remark: {reason}");
            attempt(Backend::Cranelift)
        }
        outcome => outcome,
    };
    let outcome = stack::try_with_stack(COMPILER_STACK_BYTES, work);
    let (code, tile_shape, tallies, leans) =
        outcome.map_err(|error| Error::out_of_memory("the compiler's stack", error))??;
    Ok(Variant { code, tile_shape, tallies, assumptions, leans, picoseconds: 0.into() })
}

/// A variant's code, ready for a back end.
pub(super) struct Lowered {
    /// Takes the argument block and the context of a tile.
    pub entry: Function,
    /// The functions that were not inlined.
    pub callees: Vec<(Func, Function)>,
    pub tile_shape: TileShape,
    pub tallies: Vec<usize>,
    pub remarks: Vec<Remark>,
    pub leans: Vec<Lean>,
}

pub(super) fn lower(
    kernel: &Kernel,
    mut item: Function,
    assumptions: &Assumptions,
    backend: Backend,
) -> Result<Lowered, Error> {
    let linked = &kernel.linked;
    let cheap = assumptions.shape.map_or(0, |shape| shape.cheap_buffers);
    let tallies =
        if cheap == 0 { Vec::new() } else { unshare_tallies(&mut item, |param| param < 64 && cheap >> param & 1 == 1) };
    let tallies = tallies.into_iter().map(|param| kernel.layout.places[param].1).collect();
    pass_context(&mut item, &linked.library);
    let callees = remaining_callees(linked, &item, assumptions.effort());
    let merges = assumptions.merges_groups(kernel);
    // Each call ends by waiting for what it has streamed, which a small group would not repay.
    let uncached = assumptions.shape.filter(|_| merges && backend != Backend::Cranelift).map(|it| it.uncached_buffers);
    item.facts.streamed_params = uncached.filter(|&bits| bits != 0).map_or(0, |bits| streamable(&item, bits));
    let mut remarks = Vec::new();
    let group = group_function(item, &linked.library.module, &plan(kernel, assumptions, merges, backend), &mut remarks);
    if group.function.slots.values().map(|slot| u64::from(slot.bytes)).sum::<u64>() > FRAME_BYTES_LIMIT {
        return Err(Error::GroupMemory { kernel: kernel.info().name.clone(), limit: FRAME_BYTES_LIMIT });
    }
    remarks.sort();
    remarks.dedup();

    let mut b = Builder::numbered(group.function.successor(&[Type::PTR, Type::PTR], Type::VOID));
    b.facts.forget_params();
    let (block, context) = (b.params()[0], b.params()[1]);
    let args = kernel.layout.unpack(&mut b, &group.function.param_types(), block);
    inline(&mut b, &group.function, &args, &mut ());
    let mut entry = b.finish();
    prune(&mut entry);
    bind_context(&mut entry, context, &linked.locals, |_| false);
    let (axis, gang, row) = (group.axis, group.gang, group.longest_row.map_or(usize::MAX, usize::from));
    let tile_shape = if merges { TileShape::Free { axis, gang, row } } else { TileShape::Group };
    Ok(Lowered { entry, callees, tile_shape, tallies, remarks, leans: group.leans })
}

fn plan(kernel: &Kernel, assumptions: &Assumptions, merges: bool, backend: Backend) -> Plan {
    let capacity = assumptions.capacity.try_into().unwrap_or(0);
    let mut plan = Plan {
        effort: assumptions.effort(),
        target: None,
        extents: [None; 3],
        typical: [1; 3],
        capacity,
        sub_groups: None,
        lean: assumptions.lean,
    };
    if let Some(shape) = assumptions.shape {
        let local = shape.local.filter(|_| !merges).map(|local| local.map(|size| size as u32));
        plan.target = Some(backend.target());
        plan.typical = local.unwrap_or(std::array::from_fn(|at| {
            let known = assumptions.constant(Input::GlobalSize(at)).map(|size| size.min(1 << 10) as u32);
            known.unwrap_or(shape.extent_class[at])
        }));
        plan.extents = std::array::from_fn(|at| match local {
            _ if at >= shape.dimensions => Some(1),
            local => local.filter(|_| shape.is_uniform).map(|local| local[at]),
        });
    }
    if kernel.summary().crosses_lanes || kernel.summary().asks(kernel_ir::Query::SubGroup) {
        let [is_one_row, has_whole_rows] =
            [Input::IsOneRow, Input::HasWholeRows].map(|input| assumptions.constant(input) == Some(1));
        if is_one_row {
            plan.extents[1..].fill(Some(1));
        }
        let size = kernel.info().sub_group_size() as u16;
        plan.sub_groups =
            Some(SubGroups { size, keep_to_rows: is_one_row || has_whole_rows, target: backend.target() });
    }
    plan
}

/// Optimises every function that `root` still calls, directly or not.
fn remaining_callees(linked: &Linked, root: &Function, effort: Effort) -> Vec<(Func, Function)> {
    let library = &linked.library;
    let (mut done, mut work): (Vec<(Func, Function)>, Vec<Func>) = (Vec::new(), root.callees().collect());
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some(id) = work.pop() {
        if !seen.insert(id) {
            continue;
        }
        let mut loads = ConstantLoads { module: &library.module, kernel: None };
        let budget = library.prepared(id).size() + Effort::Quick.inlining_budget() / 4;
        let mut function = copy(library.prepared(id), &mut Inliner { library, budget, others: &mut loads });
        optimise(&mut function, effort, &mut loads);
        if library.summary(id).needs_context {
            let context = function.add_param(Function::ENTRY, Type::PTR);
            bind_context(&mut function, context, &linked.locals, |callee| library.summary(callee).needs_context);
        }
        work.extend(function.callees());
        done.push((id, function));
    }
    done
}
