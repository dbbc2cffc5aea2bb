//! Both sides of a call.

use kernel_ir::{self as ir, Inlining, Space, Value, Values};
use rspirv::spirv::{FunctionControl, FunctionParameterAttribute, Op};

use super::mangling::demangle;
use super::{Lowerer, Sign};
use crate::error::{Result, bail, ensure, error};
use crate::il::Il;
use crate::instruction::{Id, Instruction};
use crate::link::types::Kind;
use crate::link::{Linker, Role, UnitIndex};

pub(crate) fn parameters<'a>(il: &'a Il, function: Instruction<'a>) -> Vec<Instruction<'a>> {
    let head = il.body(function).take_while(|instruction| instruction.op != Op::Label);
    head.filter(|instruction| instruction.op == Op::FunctionParameter).collect()
}

/// The type that a parameter points to, if the function is to have a copy of its own.
pub(crate) fn passed_by_value(
    linker: &mut Linker<'_>,
    unit: UnitIndex,
    parameter: Instruction<'_>,
) -> Result<Option<Id>> {
    let is_copied = linker.il(unit).has_attribute(parameter.id, FunctionParameterAttribute::ByVal);
    Ok(if let (true, Kind::Pointer { to, .. }) = (is_copied, linker.ty(unit, parameter.ty)?.kind) {
        Some(to)
    } else {
        None
    })
}

/// The function with its signature and an empty body.
pub(crate) fn declaration<'a>(
    linker: &mut Linker<'a>,
    unit: UnitIndex,
    function: Instruction<'a>,
) -> Result<ir::Function> {
    let result = linker.ty(unit, function.ty)?;
    let mut types = Vec::from_iter(result.is_aggregate().then_some(ir::Type::PTR));
    for parameter in parameters(linker.il(unit), function) {
        let ty = linker.ty(unit, parameter.ty)?;
        ensure!(ty.kind != Kind::Void, "{parameter} is void");
        types.push(ty.stored());
    }
    let result = if result.is_aggregate() { ir::Type::VOID } else { result.stored() };
    let mut declared = ir::Function::new(linker.name(unit, function.id)?, &types, result);
    declared.facts.may_flush = linker.units[unit].options.denorms_are_zero;
    let control = FunctionControl::from_bits_retain(function.word(0)?);
    if control.contains(FunctionControl::INLINE) {
        declared.inlining = Inlining::Always;
    }
    Ok(declared)
}

impl<'a> Lowerer<'a, '_> {
    /// Defines the parameters.
    pub(super) fn receive(&mut self, function: Instruction<'a>, role: Role) -> Result<()> {
        let mut values = self.b.params().to_vec().into_iter();
        if self.ty(function.ty)?.is_aggregate() {
            self.result_address = values.next();
        }
        for (parameter, value) in parameters(self.il, function).into_iter().zip(values) {
            let ty = self.ty(parameter.ty)?;
            let from = match ty.kind {
                _ if role == Role::Kernel => Space::Constant,
                Kind::Pointer { space, .. } => space,
                _ => Space::Private,
            };
            let value = match passed_by_value(self.linker, self.unit, parameter)? {
                Some(to) => {
                    let mut copied = self.ty(to)?;
                    copied.align = self.linker.alignment(self.unit, parameter.id, &copied)?;
                    self.copy_of(value, from, &copied)
                }
                None if ty.is_aggregate() => self.copy_of(value, from, &ty),
                None => self.held(value, &ty),
            };
            self.define(parameter, value)?;
        }
        Ok(())
    }

    pub(super) fn call(&mut self, at: Instruction<'a>) -> Result<Option<Value>> {
        let (ty, id) = (self.ty(at.ty)?, at.word(0)?);
        if ty.kind == Kind::Void && self.report_assertion(at)? {
            return Ok(None);
        }
        if let Some(mangled) = self.linker.undefined_import(self.unit, id)?
            && let Some((name, signs)) = demangle(&mangled).filter(|(name, _)| builtins::lookup(name).is_some())
        {
            let signs = signs.into_iter().chain(std::iter::repeat(Sign::Signed));
            let arguments = at.rest(1).iter().zip(signs).map(|(&id, sign)| self.argument(id, sign));
            let arguments = arguments.collect::<Result<Vec<_>>>()?;
            return Ok(self.perform(name, &arguments, Some(ty.stored()))?.map(|value| self.held(value, &ty)));
        }
        let callee = self.linker.function(self.unit, id, Role::Callee)?;
        let place = ty.is_aggregate().then(|| self.temporary(&ty));
        let mut arguments = Values::from_iter(place);
        for &id in at.rest(1) {
            let value = self.operand(id)?;
            arguments.push(self.stored(value));
        }
        let result = if place.is_some() { ir::Type::VOID } else { ty.stored() };
        let declared = &self.linker.module().functions[callee];
        let agrees = declared.params().len() == arguments.len()
            && declared.result == result
            && declared.params().iter().zip(&arguments).all(|(&param, &value)| declared.ty(param) == self.b.ty(value));
        ensure!(agrees, "the call does not have the types of '{}'", declared.name);
        let value = self.call_function(callee, result, &arguments)?;
        Ok(place.or_else(|| value.map(|value| self.held(value, &ty))))
    }

    pub(super) fn call_function(&mut self, callee: ir::Func, ty: ir::Type, args: &[Value]) -> Result<Option<Value>> {
        let caller = self.func.ok_or_else(|| error!("this cannot be worked out before the kernel runs"))?;
        self.linker.joint.record_call(caller, callee);
        let value = self.b.emit(ir::Op::Call(callee), ty, args);
        Ok((ty != ir::Type::VOID).then_some(value))
    }

    /// `OpReturn`, `OpReturnValue`, or an `OpUnreachable`, which returns zero in every form.
    pub(super) fn leave(&mut self, at: Instruction<'a>, function: Instruction<'a>) -> Result<()> {
        let (ty, result) = (self.ty(function.ty)?, self.b.result);
        let value = match (at.op, self.result_address) {
            (Op::Unreachable, _) => (result != ir::Type::VOID).then(|| self.b.bits(result, 0)),
            (Op::Return, _) if ty.kind == Kind::Void => None,
            (Op::Return, _) => bail!("the function must return a value"),
            (_, Some(address)) => {
                let value = self.operand_like(at.word(0)?, &ty)?;
                self.store(address, value, &ty, super::memory::PRIVATE);
                None
            }
            (_, None) => {
                let value = self.operand_like(at.word(0)?, &ty)?;
                Some(self.stored(value))
            }
        };
        self.b.ret(value);
        Ok(())
    }
}
