//! Turns one function into IR.
//!
//! Each id becomes one value. An array or a struct is the address of a private copy that nothing changes, which the
//! optimiser takes apart. Functions are called as those of OpenCL C are, so that the two can be linked.

mod arithmetic;
mod assertion;
mod atomic;
mod call;
mod composite;
mod constant;
mod convert;
mod extended;
mod flow;
mod group;
mod image;
mod library;
mod mangling;
mod memory;
mod variables;
mod work_item;

use kernel_ir::analysis::Flow;
use kernel_ir::{self as ir, Block, Builder, Comparison, Func, Function, Scalar, Space, Value};
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::debug::Cursor;
use crate::error::{Result, ensure};
use crate::il::Il;
use crate::instruction::{Id, Instruction};
use crate::link::types::Type;
use crate::link::{Linker, Role, UnitIndex};
pub(crate) use call::{declaration, parameters, passed_by_value};
pub(crate) use constant::{Known, evaluate, integer_constant};
pub(crate) use library::{Overloads, Sign};

/// Fills in the body of `func`, which [`declaration`] made.
pub(crate) fn function<'a>(
    linker: &mut Linker<'a>,
    unit: UnitIndex,
    definition: Instruction<'a>,
    role: Role,
    func: Func,
) -> Result<()> {
    let declared = linker.module().functions[func].clone();
    let mut lowerer = Lowerer::new(linker, unit, declared);
    lowerer.func = Some(func);
    lowerer.start_describing(definition, role);
    lowerer.receive(definition, role)?;
    lowerer.body(definition)?;
    lowerer.finish_describing();
    let lowered = lowerer.b.finish();
    linker.module().functions[func] = lowered;
    Ok(())
}

/// A result of an instruction in the function.
#[derive(Clone, Copy)]
struct Local {
    value: Value,
    /// The label that it is under.
    home: Block,
    /// For a generic pointer, the space that it was cast from.
    origin: Option<Space>,
}

struct Lowerer<'a, 'l> {
    b: Builder,
    linker: &'l mut Linker<'a>,
    unit: UnitIndex,
    il: &'a Il,
    /// `None` while a constant is worked out.
    func: Option<Func>,
    locals: FxHashMap<Id, Local>,
    /// The constants that may be used anywhere in the function.
    constants: FxHashMap<Id, Value>,
    /// The flow between labels, and the label in hand.
    flow: Option<Flow>,
    label: Block,
    /// Where an aggregate result goes.
    result_address: Option<Value>,
    cursor: Cursor,
    variables: variables::Variables,
}

impl<'a, 'l> Lowerer<'a, 'l> {
    fn new(linker: &'l mut Linker<'a>, unit: UnitIndex, function: Function) -> Self {
        Self {
            b: Builder::new(function),
            il: linker.il(unit),
            linker,
            unit,
            func: None,
            locals: FxHashMap::default(),
            constants: FxHashMap::default(),
            flow: None,
            label: Function::ENTRY,
            result_address: None,
            cursor: Cursor::default(),
            variables: Default::default(),
        }
    }

    /// Any instruction in a block but a phi or the last.
    fn instruction(&mut self, at: Instruction<'a>) -> Result<()> {
        use Op::*;
        let value = match at.op {
            Nop | LifetimeStart | LifetimeStop | LoopMerge | SelectionMerge | LoopControlINTEL | AssumeTrueKHR => None,
            AliasDomainDeclINTEL | AliasScopeDeclINTEL | AliasScopeListDeclINTEL => None,
            Line | NoLine => {
                self.locate(at);
                None
            }
            ExtInst | ExtInstWithForwardRefsKHR => self.extended(at)?,
            FunctionCall => self.call(at)?,
            Variable | Load | Store | CopyMemory | CopyMemorySized => self.memory(at)?,
            SampledImage | Image | ImageSampleExplicitLod | ImageRead | ImageWrite => self.image(at)?,
            ImageQueryFormat | ImageQueryOrder | ImageQuerySize | ImageQuerySizeLod => Some(self.image_query(at)?),
            ControlBarrier | MemoryBarrier => self.barrier(at).map(|()| None)?,
            _ if atomic::is_atomic(at.op) => self.atomic(at)?,
            _ if group::is_for_group(at.op) => self.group(at)?,
            _ => Some(self.compute(at)?),
        };
        value.map_or(Ok(()), |value| self.define(at, value))
    }

    /// An instruction whose result depends only on its operands.
    fn compute(&mut self, at: Instruction<'a>) -> Result<Value> {
        use Op::*;
        let ty = self.ty(at.ty)?;
        let value = match at.op {
            Undef => self.constant(at)?,
            CopyObject | CopyLogical | ExpectKHR | ArithmeticFenceEXT => self.operand_like(at.word(0)?, &ty)?,
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => self.access_chain(at)?,
            PtrEqual | PtrNotEqual | PtrDiff | SizeOf | GenericPtrMemSemantics => self.about_pointers(at, &ty)?,
            VectorExtractDynamic | VectorInsertDynamic | VectorShuffle | Select => self.pick(at, &ty)?,
            CompositeConstruct => self.construct(at.operands, &ty)?,
            CompositeExtract => self.extract(at, &ty)?,
            CompositeInsert => self.insert(at, &ty)?,
            _ if convert::is_conversion(at.op) => self.convert(at, &ty)?,
            _ => self.arithmetic(at, &ty)?,
        };
        ensure!(self.b.ty(value) == ty.held(), "the result is {}, and not {}", self.b.ty(value), ty.held());
        Ok(self.without_spare_bits(value, &ty))
    }

    fn define(&mut self, at: Instruction<'_>, value: Value) -> Result<()> {
        let held = self.ty(at.ty)?.held();
        ensure!(self.b.ty(value) == held, "the result is {}, and not {held}", self.b.ty(value));
        let origin = self.origin(at);
        self.locals.insert(at.id, Local { value, home: self.label, origin });
        Ok(())
    }

    fn ty(&mut self, id: Id) -> Result<Type> {
        self.linker.ty(self.unit, id)
    }

    fn type_of(&mut self, id: Id) -> Result<Type> {
        let definition = self.il.definition(id)?;
        ensure!(definition.ty != 0, "{definition} is not a value");
        self.ty(definition.ty)
    }

    /// A value of any type but void.
    fn operand(&mut self, id: Id) -> Result<Value> {
        if let Some(&Local { value, home, .. }) = self.locals.get(&id) {
            let is_known = self.flow.as_ref().is_none_or(|flow| flow.dominates(home, self.label));
            ensure!(is_known, "%{id} is not defined on every way to its use");
            return Ok(value);
        }
        if let Some(&value) = self.constants.get(&id) {
            return Ok(value);
        }
        let value = self.constant(self.il.definition(id)?)?;
        // The address of a slot stands for what was just put there.
        if self.b.is_floating(value) && !matches!(self.b.op(value), ir::Op::SlotAddress(_)) {
            self.constants.insert(id, value);
        }
        Ok(value)
    }

    fn operand_of(&mut self, id: Id, held: ir::Type) -> Result<Value> {
        let value = self.operand(id)?;
        ensure!(self.b.ty(value) == held, "%{id} is {}, where {held} is needed", self.b.ty(value));
        Ok(value)
    }

    /// A value that can stand for one of type `ty`.
    fn operand_like(&mut self, id: Id, ty: &Type) -> Result<Value> {
        let own = self.type_of(id)?;
        let is_alike = (own.bytes, own.bits(), own.is_aggregate()) == (ty.bytes, ty.bits(), ty.is_aggregate());
        ensure!(is_alike, "%{id} has the wrong type for its place");
        self.operand_of(id, ty.held())
    }

    /// An integer or a vector of them, with any spare bits filled as `sign` says.
    fn integer(&mut self, id: Id, sign: Sign) -> Result<Value> {
        let (value, spare) = (self.operand(id)?, self.type_of(id)?.spare_bits());
        ensure!(self.b.ty(value).is_int(), "%{id} is {}, where an integer is needed", self.b.ty(value));
        if sign == Sign::Unsigned || spare == 0 {
            return Ok(value);
        }
        let raised = self.b.binary_imm(ir::BinaryOp::Shl, value, spare.into());
        Ok(self.b.binary_imm(ir::BinaryOp::AShr, raised, spare.into()))
    }

    /// One integer of any width, made as wide as `scalar`.
    fn index(&mut self, id: Id, scalar: Scalar, sign: Sign) -> Result<Value> {
        let value = self.integer(id, sign)?;
        ensure!(!self.b.ty(value).is_vector(), "%{id} is a vector, where one integer is needed");
        Ok(self.b.resize_int(value, scalar, sign == Sign::Signed))
    }

    fn without_spare_bits(&mut self, value: Value, ty: &Type) -> Value {
        match ty.spare_bits() {
            0 => value,
            _ => self.b.binary_imm(ir::BinaryOp::And, value, ((1u64 << ty.bits()) - 1) as i64),
        }
    }

    /// A value as [`Type::stored`] has it.
    fn stored(&mut self, value: Value) -> Value {
        if self.b.ty(value).is_bool() { self.b.resize_int(value, Scalar::I8, false) } else { value }
    }

    /// The reverse of [`Self::stored`].
    fn held(&mut self, value: Value, ty: &Type) -> Value {
        if ty.held().is_bool() { self.b.compare_imm(Comparison::Ne, value, 0) } else { value }
    }

    /// Runs one of two ways, and joins them again. Both give a value of one type, or neither gives any.
    fn either(
        &mut self,
        condition: Value,
        mut way: impl FnMut(&mut Self, bool) -> Result<Option<Value>>,
    ) -> Result<Option<Value>> {
        if let Some(truth) = self.b.constant(condition) {
            return way(self, truth != 0);
        }
        let (arms, join) = (self.b.fork(condition), self.b.add_block());
        let mut result = None;
        for (arm, truth) in arms.into_iter().zip([true, false]) {
            self.b.switch_to(arm);
            let value = way(self, truth)?;
            result = result.or_else(|| value.map(|value| self.b.ty(value)).map(|ty| self.b.add_param(join, ty)));
            self.b.jump(ir::Edge::new(join, value.as_slice()));
        }
        self.b.switch_to(join);
        Ok(result)
    }
}
