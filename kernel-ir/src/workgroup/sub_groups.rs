//! Regions with operations across a sub-group. Each runs as gangs that are exactly its sub-groups, at every effort.

use super::privatise::privatise;
use super::{Context, Plan};
use crate::BinaryOp::*;
use crate::legalise::Target;
use crate::passes::{Effort, Rules, copy, inline, peel_index_constants, promote, scalarise, tidy};
use crate::sub_group::{LANE, NUMBER};
use crate::vectorise::{Gang, Remark, combine_accesses, narrow, vectorise};
use crate::{Builder, CastOp, Comparison, Function, Op, Query, Scalar, Type, Value};

/// How a kernel's groups are cut into sub-groups.
#[derive(Clone, Copy, Debug)]
pub struct SubGroups {
    pub size: u16,
    /// No sub-group reaches from one row of a group into the next.
    pub keep_to_rows: bool,
    /// What they are vectorised for, even where nothing else is.
    pub target: Target,
}

pub(super) fn crosses_lanes(function: &Function) -> bool {
    function.insts().any(|value| matches!(function.op(value), Op::SubGroup(_)))
}

/// Answers what a function asks about its sub-group from the local ids, so that gangs of any shape can run it.
pub(super) fn answer_from_local_ids(function: &mut Function, plan: &Plan) {
    struct FromLocalIds<'a>(&'a Plan, SubGroups);
    impl Rules for FromLocalIds<'_> {
        fn floating(&mut self, b: &mut Builder, op: Op) -> Option<Value> {
            let (Op::Query(Query::SubGroup, what), plan, size) = (op, self.0, self.1.size) else { return None };
            let zero = b.int(Type::I64, 0);
            let item = (0..3).rev().filter(|&at| plan.extents[usize::from(at)] != Some(1)).fold(zero, |outer, at| {
                let (extent, id) = (plan.extent(b, at), b.query(Query::LocalId, at));
                let before = b.mul(outer, extent);
                b.add(before, id)
            });
            Some(match what {
                LANE => b.binary_imm(And, item, i64::from(size) - 1),
                NUMBER => b.binary_imm(LShr, item, size.ilog2().into()),
                _ => b.int(Type::I64, size.into()),
            })
        }
    }
    if let Some(sub_groups) = plan.sub_groups {
        *function = copy(function, &mut FromLocalIds(plan, sub_groups));
    }
}

/// Rules that compute a work-item's ids from its sub-group's number and its lane.
struct FromLanes<'a> {
    plan: &'a Plan,
    sub_groups: SubGroups,
}

impl FromLanes<'_> {
    fn first_item(&self, b: &mut Builder) -> Value {
        let number = b.query(Query::SubGroup, NUMBER);
        b.binary_imm(Mul, number, self.sub_groups.size.into())
    }

    /// The local id of the work-item with this local linear id.
    fn unravel(&self, b: &mut Builder, item: Value, dimension: u8) -> Value {
        let is_last = self.plan.extents[usize::from(dimension) + 1..].iter().all(|&extent| extent == Some(1));
        if is_last && dimension == 0 {
            return item;
        }
        let narrow_extent = |b: &mut Builder, dimension| {
            let extent = self.plan.extent(b, dimension);
            b.resize_int(extent, Scalar::I32, false)
        };
        let mut id = b.resize_int(item, Scalar::I32, false);
        for inner in 0..dimension {
            let extent = narrow_extent(b, inner);
            id = b.binary(UDiv, id, extent);
        }
        if !is_last {
            let extent = narrow_extent(b, dimension);
            id = b.binary(URem, id, extent);
        }
        b.resize_int(id, Scalar::I64, false)
    }

    fn local_id(&self, b: &mut Builder, dimension: u8) -> Value {
        let (first, lane) = (self.first_item(b), b.query(Query::SubGroup, LANE));
        if !self.sub_groups.keep_to_rows {
            let item = b.add(first, lane);
            return self.unravel(b, item, dimension);
        }
        let id = self.unravel(b, first, dimension);
        if dimension == 0 { b.add(id, lane) } else { id }
    }
}

impl Rules for FromLanes<'_> {
    fn floating(&mut self, b: &mut Builder, op: Op) -> Option<Value> {
        match op {
            Op::Query(Query::LocalId, dimension) => Some(self.local_id(b, dimension)),
            Op::Query(Query::GlobalId, dimension) => {
                let (of_group, local) = (b.query(Query::GlobalId, dimension), self.local_id(b, dimension));
                Some(b.add(of_group, local))
            }
            Op::Query(Query::SubGroup, LANE | NUMBER) => None,
            Op::Query(Query::SubGroup, _) => Some(b.int(Type::I64, self.sub_groups.size.into())),
            _ => None,
        }
    }

    /// Kernels often find their lane and their sub-group from the local id, which would hide that one counts and the
    /// other is uniform.
    fn inst(&mut self, b: &mut Builder, source: &Function, value: Value, _: &[Value]) -> Option<Value> {
        let (Op::Binary(op @ (And | LShr | AShr)), &[id, constant]) = (source.op(value), source.args(value)) else {
            return None;
        };
        let id = if source.op(id) == Op::Cast(CastOp::Trunc) { source.args(id)[0] } else { id };
        let (constant, size) = (source.signed_constant(constant)?, self.sub_groups.size);
        if source.op(id) != Op::Query(Query::LocalId, 0) || !self.sub_groups.keep_to_rows {
            return None;
        }
        let low_bits = i64::from(size) - 1;
        let part = match op {
            And if constant & !low_bits == 0 => b.query(Query::SubGroup, LANE),
            And if constant & low_bits != 0 => return None,
            LShr | AShr if !(size.ilog2().into()..8).contains(&constant) => return None,
            _ => {
                let first = self.first_item(b);
                self.unravel(b, first, 0)
            }
        };
        let part = b.resize_int(part, source.ty(value).scalar, false);
        Some(b.binary_imm(op, part, constant))
    }
}

/// The function that runs a region for one sub-group, whose number it asks for. Its global ids are the group's first.
/// Unless the sub-group `is_full`, lanes past the end of the group stay out.
pub(super) fn gang(
    region: &Function,
    context: &Context<'_>,
    has_barriers: bool,
    is_full: bool,
    remarks: &mut Vec<Remark>,
) -> Function {
    let (plan, axis) = (context.plan, Some(Gang::SUB_GROUP));
    let sub_groups @ SubGroups { size, target, .. } = plan.sub_groups.expect("a kernel with sub-groups has their size");
    let mut rules = FromLanes { plan, sub_groups };
    let mut b = Builder::numbered(region.successor(&region.param_types(), Type::VOID));
    b.facts.query_limits[Query::SubGroup] = [size.into(), plan.capacity.div_ceil(size.into()).into(), 0];
    if !is_full {
        let (first, lane, items) = (rules.first_item(&mut b), b.query(Query::SubGroup, LANE), plan.items(&mut b));
        let count = b.sub(items, first);
        let [lane, count] = [lane, count].map(|wide| b.resize_int(wide, Scalar::I32, false));
        let exists = b.compare(Comparison::SLt, lane, count);
        let [inside, _] = b.fork(exists);
        b.switch_to(inside);
    }
    let params = b.params().to_vec();
    inline(&mut b, region, &params, &mut rules);
    let mut function = b.finish();
    tidy(&mut function);
    if plan.effort == Effort::Full {
        function = scalarise(&function);
        let shapes = context.shapes(&mut function, axis, size);
        narrow(&mut function, &shapes);
        peel_index_constants(&mut function);
        tidy(&mut function);
    }
    if !has_barriers {
        promote(&mut function);
        let item = function.params()[context.item_param];
        privatise(&mut function, item, size.into());
        tidy(&mut function);
    }
    let mut shapes = context.shapes(&mut function, axis, size);
    if plan.effort == Effort::Full && combine_accesses(&mut function, &shapes) {
        tidy(&mut function);
        shapes = context.shapes(&mut function, axis, size);
    }
    let first = function.insts().find(|&value| matches!(function.op(value), Op::SubGroup(_)));
    remarks.extend(first.map(|value| Remark {
        loc: function.values[value].loc,
        text: format!("vectorised a sub-group of {size} work-items at a time"),
    }));
    vectorise(&function, &shapes, &target, remarks)
}

/// Rules that give a gang the number of its sub-group.
pub(super) struct Numbered(pub Value);

impl Rules for Numbered {
    fn floating(&mut self, _: &mut Builder, op: Op) -> Option<Value> {
        (op == Op::Query(Query::SubGroup, NUMBER)).then_some(self.0)
    }
}
