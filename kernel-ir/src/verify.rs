//! Checks that IR is well formed: operands have the right types, and definitions dominate their uses.

use std::fmt;

use cranelift_entity::SecondaryMap;

use crate::analysis::Flow;
use crate::legalise::ANY_LANE;
use crate::{AtomicOp, Block, CastOp, Function, Module, Op, Scalar, Terminator, Type, Value};

#[derive(Debug)]
pub struct VerifyError {
    pub function: String,
    pub problem: String,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "malformed IR in {}: {}", self.function, self.problem)
    }
}

impl std::error::Error for VerifyError {}

pub fn verify(module: &Module) -> Result<(), VerifyError> {
    module.functions.values().try_for_each(|function| verify_function(function, Some(module)))
}

/// Without a module, calls are not compared with their callees.
pub fn verify_function(function: &Function, module: Option<&Module>) -> Result<(), VerifyError> {
    check(function, module).map_err(|problem| VerifyError { function: function.name.clone(), problem })
}

fn check(function: &Function, module: Option<&Module>) -> Result<(), String> {
    let flow = Flow::new(function);
    if !flow.predecessors(Function::ENTRY).is_empty() {
        return Err("an edge leads to the entry block".into());
    }
    let mut homes: SecondaryMap<Value, Option<Block>> = SecondaryMap::new();
    for &block in &flow.order {
        let data = &function.blocks[block];
        let available = |homes: &SecondaryMap<Value, Option<Block>>, value| {
            let defined = function.is_floating(value) || homes[value].is_some_and(|home| flow.dominates(home, block));
            if defined { Ok(()) } else { Err(format!("{value} does not dominate its use in {block}")) }
        };
        for &param in &data.params {
            homes[param] = Some(block);
        }
        for &value in &data.insts {
            function.args(value).iter().try_for_each(|&arg| available(&homes, arg))?;
            if !is_well_typed(function, module, value) {
                let types: Vec<_> = function.args(value).iter().map(|&arg| function.ty(arg).to_string()).collect();
                return Err(format!("`{}` has operands of types {types:?}", function.display_inst(value)));
            }
            homes[value] = Some(block);
        }
        data.terminator.uses().try_for_each(|value| available(&homes, value))?;
        if !ends_well(function, &data.terminator) {
            return Err(format!("the end of {block} passes values of the wrong types"));
        }
    }
    Ok(())
}

fn ends_well(function: &Function, terminator: &Terminator) -> bool {
    let operand = terminator.operand().map_or(Type::VOID, |value| function.ty(value));
    let expected = match terminator {
        Terminator::Jump(_) => Type::VOID,
        Terminator::Branch(..) => Type::BOOL,
        Terminator::Return(_) => function.result,
    };
    let types = |values: &[Value]| values.iter().map(|&value| function.ty(value)).collect::<Vec<_>>();
    let edges = terminator.edges();
    operand == expected && edges.iter().all(|edge| types(&edge.args) == types(&function.blocks[edge.block].params))
}

fn is_well_typed(function: &Function, module: Option<&Module>, value: Value) -> bool {
    let ty = function.ty(value);
    let args: Vec<Type> = function.args(value).iter().map(|&arg| function.ty(arg)).collect();
    let all_like_result = args.iter().all(|&arg| arg == ty);
    let is_void = ty == Type::VOID;
    // After legalisation a mask is an integer vector whose lanes are 0 or -1.
    let masks = |mask: Type, of: Type| mask == of.with_scalar(Scalar::Bool) || (of.is_vector() && mask == of.as_int());
    match (function.op(value), &args[..]) {
        (Op::Unary(op), [_]) => all_like_result && if op.is_float() { ty.is_float() } else { ty.is_int() },
        (Op::Binary(op), [_, _]) if op.is_float() => all_like_result && ty.is_float(),
        (Op::Binary(op), [_, _]) => all_like_result && (ty.is_int() || (ty.is_bool() && op.is_bitwise())),
        (Op::Fma, [_, _, _]) => all_like_result && ty.is_float(),
        (Op::Compare(comparison), &[x, y]) => {
            x == y && !x.is_bool() && masks(ty, x) && x.is_float() == comparison.is_float()
        }
        (Op::Select, &[condition, x, y]) => x == ty && y == ty && (condition == Type::BOOL || masks(condition, ty)),
        (Op::Cast(op), &[from]) => is_cast(op, from, ty),
        (Op::PtrAdd, &[pointer, offset]) => pointer == ty && ty.scalar == Scalar::Ptr && offset == ty.as_int(),
        (Op::Splat, &[lane]) => ty.is_vector() && lane == ty.lane(),
        (Op::Build, lanes) => lanes.len() == usize::from(ty.lanes) && lanes.iter().all(|&lane| lane == ty.lane()),
        (Op::Extract(lane), &[vector]) => vector.is_vector() && lane < vector.lanes && ty == vector.lane(),
        (Op::Insert(lane), &[vector, scalar]) => vector == ty && lane < ty.lanes && scalar == ty.lane(),
        (Op::Shuffle(pattern), sources) => {
            let (lanes, total) = (&function.patterns[pattern], sources.iter().map(|source| source.lanes).sum());
            let are_vectors = sources.iter().all(|source| source.is_vector() && source.scalar == ty.scalar);
            are_vectors
                && lanes.len() == usize::from(ty.lanes)
                && lanes.iter().all(|&lane| lane < total || lane == ANY_LANE)
        }
        (Op::LookUp, &[table, indexes]) => table.scalar == ty.scalar && indexes == ty.as_int(),
        (Op::MaskBits, &[mask]) => ty == Type::I64 && masks(mask, mask) && mask.lanes <= 64,
        (Op::AllLanes, [Type::BOOL]) | (Op::Agreed, [_]) => all_like_result,
        (Op::Pack { .. }, &[x, y]) => x == y && ty.bytes() == x.bytes() && ty.lanes == 2 * x.lanes && ty.is_int(),
        (Op::Load(_), [Type::PTR]) => !is_void,
        (Op::Store(_) | Op::Stream, &[Type::PTR, stored]) => is_void && stored != Type::VOID,
        (Op::MaskedLoad(_), &[Type::PTR, mask]) => masks(mask, ty),
        (Op::MaskedStore(_), &[Type::PTR, stored, mask]) => is_void && masks(mask, stored),
        (Op::Copy { .. }, [Type::PTR, Type::PTR]) | (Op::Zero { .. } | Op::Prefetch | Op::Unset, [Type::PTR]) => {
            is_void
        }
        (Op::Atomic(AtomicOp::Store, _), [Type::PTR, Type::I32 | Type::I64]) => is_void,
        (Op::Atomic(AtomicOp::FAdd, _), &[Type::PTR, operand @ (Type::F32 | Type::F64)]) => ty == operand,
        (Op::Atomic(op, _), [Type::PTR, operands @ ..]) => {
            let count = usize::from(op != AtomicOp::Load) + usize::from(op == AtomicOp::CompareExchange);
            matches!(ty, Type::I32 | Type::I64) && operands == vec![ty; count]
        }
        (Op::Fence, []) | (Op::Barrier, [Type::I32]) => is_void,
        (Op::SubGroup(op), args) => is_sub_group_op(op, args, ty),
        (Op::Call(callee), _) => module.is_none_or(|module| {
            module.functions.get(callee).is_some_and(|callee| callee.result == ty && callee.param_types() == args)
        }),
        (Op::CallHost(callee), _) => module.is_none_or(|module| {
            module.host_functions.get(callee).is_some_and(|callee| callee.result == ty && callee.params == args)
        }),
        _ => false,
    }
}

fn is_sub_group_op(op: crate::SubGroupOp, args: &[Type], ty: Type) -> bool {
    use crate::SubGroupOp::*;
    let is_number = !ty.is_vector() && (ty.is_int() || matches!(ty, Type::F32 | Type::F64));
    match (op, args) {
        (Barrier, [Type::I32]) => ty == Type::VOID,
        (Ballot, [Type::BOOL]) => ty == Type::I64,
        (Opaque, [Type::BOOL]) => ty == Type::BOOL,
        (Shuffle, &[value, Type::I32]) => value == ty && is_number,
        (Reduce(combine), &[value, Type::I32]) | (Scan(combine) | ExclusiveScan(combine), &[value]) => {
            value == ty && is_number && combine.is_float() == ty.is_float()
        }
        _ => false,
    }
}

fn is_cast(op: CastOp, from: Type, to: Type) -> bool {
    // After legalisation, a conversion between lanes of different widths uses only the low lanes of the narrower side.
    let same_lanes =
        from.lanes == to.lanes || (from.is_vector() && to.is_vector() && from.bytes().min(to.bytes()) == 16);
    let (from_bits, to_bits) = (from.scalar.bits(), to.scalar.bits());
    match op {
        CastOp::Bitcast => from.bytes() == to.bytes() && !from.is_bool() && !to.is_bool(),
        _ if !same_lanes => false,
        CastOp::Trunc => from.is_int() && to.is_int() && to_bits < from_bits,
        CastOp::ZExt | CastOp::SExt => (from.is_int() || from.is_bool()) && to.is_int() && to_bits > from_bits,
        CastOp::FResize => from.is_float() && to.is_float() && from_bits != to_bits,
        CastOp::SToF | CastOp::UToF => from.is_int() && to.is_float(),
        CastOp::FToS => from.is_float() && from_bits >= 32 && to.is_int() && to_bits >= 32,
    }
}
