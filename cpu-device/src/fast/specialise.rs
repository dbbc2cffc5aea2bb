//! Puts a variant's assumptions into the code of one work-item.

use kernel_ir::abi::ItemContext;
use kernel_ir::passes::{Effort, Inliner, Library, Rules, inline, mark_unwritten, optimise, tidy};
use kernel_ir::{ArgumentKind, BinaryOp, Builder, CastOp, Function, Module, Op, Query, Space, Type, Value};

use super::assumptions::{Assumptions, FORMAT_WORD, Input, SMALL_ID_LIMIT};
use crate::Kernel;

/// Groups narrower than this cannot fill a vector, so gangs run across them where they may.
const NARROW_GROUP: usize = 8;

impl Assumptions {
    pub(super) fn effort(&self) -> Effort {
        if self.shape.is_some() { Effort::Full } else { Effort::Quick }
    }

    /// Whether the code runs tiles of any shape, computing from the global id whatever it asks about its group.
    pub(super) fn merges_groups(&self, kernel: &Kernel) -> bool {
        let is_narrow = self.shape.is_some_and(|shape| {
            shape.is_uniform && !shape.has_offset && shape.local.is_some_and(|local| local[0] < NARROW_GROUP)
        });
        !kernel.sees_groups()
            || (is_narrow
                && !kernel.summary().asks(Query::SubGroup)
                && !kernel.cooperates()
                && kernel.summary().inlined_size < self.effort().inlining_budget())
    }

    fn query_limits(&self, merges: bool) -> ItemContext {
        let mut limits = ItemContext::default();
        if let Some(shape) = self.shape.filter(|shape| shape.has_small_ids) {
            for query in [
                Query::GlobalId,
                Query::GroupId,
                Query::GlobalSize,
                Query::LocalSize,
                Query::NumGroups,
                Query::GlobalOffset,
            ] {
                limits[query] = [SMALL_ID_LIMIT; 3];
            }
            for dimension in 0..3 {
                let local = shape.local.map_or(1, |local| local[dimension] as u64);
                let global =
                    self.constant(Input::GlobalSize(dimension)).filter(|_| !shape.has_offset).unwrap_or(SMALL_ID_LIMIT);
                (limits[Query::GlobalId][dimension], limits[Query::GroupId][dimension]) =
                    (global, global.div_ceil(local));
                if !merges {
                    (limits[Query::LocalId][dimension], limits[Query::LocalSize][dimension]) = (local, local + 1);
                }
            }
        }
        limits
    }
}

/// The kernel's function, inlined, specialised and optimised.
pub(super) fn specialise(kernel: &Kernel, assumptions: &Assumptions) -> Function {
    let library = &kernel.linked.library;
    let source = library.prepared(kernel.info().function);
    let merges = assumptions.merges_groups(kernel);
    let mut b = Builder::numbered(source.successor(&source.param_types(), Type::VOID));
    b.facts.query_limits = assumptions.query_limits(merges);
    let sub_group_size = u64::from(kernel.info().sub_group_size());
    let items = assumptions.shape.and_then(|shape| shape.local).map_or(0, |local| local.iter().product::<usize>());
    b.facts.query_limits[Query::SubGroup] = [sub_group_size, (items as u64).div_ceil(sub_group_size), 0];
    if let Some(shape) = assumptions.shape {
        b.facts.small_objects = shape.has_small_objects && !loads_pointers(library, kernel);
        b.facts.disjoint_params = if shape.has_disjoint_buffers { kernel.layout.places.len() } else { 0 };
    }
    let mut args = b.params().to_vec();
    for (number, (arg, &(kind, word))) in args.iter_mut().zip(&kernel.layout.places).enumerate() {
        match (kind, assumptions.constant(Input::Word(word))) {
            (ArgumentKind::Image(..) | ArgumentKind::Aggregate { .. }, _) if number < 64 => {
                b.facts.readable_params |= 1 << number
            }
            (ArgumentKind::Pointer(_), _)
                if number < 64 && assumptions.shape.is_some_and(|it| it.has_whole_objects) =>
            {
                b.facts.starting_params |= 1 << number
            }
            (ArgumentKind::Value { .. } | ArgumentKind::Sampler, Some(bits)) => {
                *arg = b.constant_from_bytes(b.ty(*arg), &bits.to_le_bytes())
            }
            _ => {}
        }
    }
    let mut loads = ConstantLoads { module: &library.module, kernel: Some((kernel, assumptions)) };
    let mut known = KnownQueries { assumptions, merges, sub_group_size, loads: &mut loads };
    inline(
        &mut b,
        source,
        &args,
        &mut Inliner { library, budget: assumptions.effort().inlining_budget(), others: &mut known },
    );
    let mut function = b.finish();
    optimise(&mut function, assumptions.effort(), &mut loads);
    if function.facts.disjoint_params > 0 {
        mark_unwritten(&mut function);
        tidy(&mut function);
        optimise(&mut function, assumptions.effort(), &mut loads);
    }
    function
}

/// Whether the kernel may get a pointer from global memory or an integer, and so reach an object whose size is not known.
fn loads_pointers(library: &Library, kernel: &Kernel) -> bool {
    let functions = library.module.callees_first([kernel.info().function]).into_iter().map(|id| library.prepared(id));
    let mut insts = functions.filter(|it| !it.library).flat_map(|it| it.insts().map(|value| &it.values[value]));
    let has_aggregate =
        kernel.layout.places.iter().any(|(kind, _)| matches!(kind, ArgumentKind::Aggregate { bytes: 8.. }));
    let is_shared =
        |space| matches!(space, Space::Global | Space::Generic) || has_aggregate && space == Space::Constant;
    insts.any(|inst| match inst.op {
        Op::Load(access) => inst.ty == Type::PTR && is_shared(access.space),
        Op::Cast(CastOp::Bitcast) => inst.ty == Type::PTR,
        // An argument that stays in memory may hold pointers too.
        Op::Copy { from: Space::Constant, .. } => has_aggregate,
        _ => false,
    })
}

/// Folds loads from constant objects, and from the descriptors of a kernel's images.
pub(super) struct ConstantLoads<'a> {
    pub module: &'a Module,
    pub kernel: Option<(&'a Kernel, &'a Assumptions)>,
}

impl Rules for ConstantLoads<'_> {
    fn inst(&mut self, b: &mut Builder, source: &Function, value: Value, args: &[Value]) -> Option<Value> {
        let (Op::Load(access), ty) = (source.op(value), source.ty(value)) else { return None };
        let (base, offset) = b.split_address(args[0]);
        let offset = usize::try_from(offset).ok().filter(|_| !access.volatile)?;
        match b.op(base) {
            Op::GlobalAddress(global) => {
                let data = &self.module.globals[global];
                let is_fixed = data.space == Space::Constant && data.relocations.is_empty();
                is_fixed.then(|| b.constant_from_bytes(ty, data.initial.get(offset..).unwrap_or_default()))
            }
            Op::Param if offset / 8 == FORMAT_WORD && offset % 8 + ty.bytes() as usize <= 8 => {
                let (kernel, assumptions) = self.kernel?;
                let &(kind, word) = kernel.layout.places.get(b.params().iter().position(|&param| param == base)?)?;
                let format = assumptions
                    .constant(Input::Word(word + FORMAT_WORD))
                    .filter(|_| matches!(kind, ArgumentKind::Image(..)))?;
                Some(b.constant_from_bytes(ty, &format.to_le_bytes()[offset % 8..]))
            }
            _ => None,
        }
    }
}

struct KnownQueries<'a, R> {
    assumptions: &'a Assumptions,
    merges: bool,
    sub_group_size: u64,
    loads: &'a mut R,
}

impl<R: Rules> Rules for KnownQueries<'_, R> {
    fn inst(&mut self, b: &mut Builder, source: &Function, value: Value, args: &[Value]) -> Option<Value> {
        self.loads.inst(b, source, value, args)
    }

    fn floating(&mut self, b: &mut Builder, op: Op) -> Option<Value> {
        if op == Op::Query(Query::SubGroup, kernel_ir::sub_group::SIZE) {
            return Some(b.bits(Type::I64, self.sub_group_size));
        }
        let (Op::Query(query, dimension), Some(shape)) = (op, self.assumptions.shape) else { return None };
        let at = usize::from(dimension);
        let (local, global) =
            (shape.local.map(|local| local[at] as u64), self.assumptions.constant(Input::GlobalSize(at)));
        let answer = match query {
            Query::WorkDim => shape.dimensions as u64,
            Query::GlobalId | Query::LocalId | Query::GroupId if at >= shape.dimensions => 0,
            Query::GlobalSize | Query::NumGroups | Query::LocalSize if at >= shape.dimensions => 1,
            Query::GlobalOffset if !shape.has_offset => 0,
            Query::LocalId if local == Some(1) => 0,
            Query::LocalId | Query::GroupId if self.merges => {
                let id = b.query(Query::GlobalId, dimension);
                return Some(b.binary_imm(
                    if query == Query::LocalId { BinaryOp::URem } else { BinaryOp::UDiv },
                    id,
                    local? as i64,
                ));
            }
            Query::EnqueuedLocalSize => local?,
            Query::LocalSize if shape.is_uniform => local?,
            Query::GlobalSize => global?,
            Query::NumGroups => global?.div_ceil(local?),
            _ => return None,
        };
        Some(b.bits(Type::I64, answer))
    }
}
