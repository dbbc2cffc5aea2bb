//! Making vectors, arrays and structs, and picking from them. The lanes of a boolean vector are moved as bytes.

use kernel_ir::{self as ir, Comparison, Scalar, Space, Value, Values};
use rspirv::spirv::Op;

use super::memory::PRIVATE;
use super::{Lowerer, Sign};
use crate::error::{Result, ensure, error};
use crate::instruction::{Id, Instruction};
use crate::link::types::{Kind, Type};

impl<'a> Lowerer<'a, '_> {
    /// A number or a vector whose lanes are those of `ty`.
    fn lanes(&mut self, id: Id, ty: &Type) -> Result<Value> {
        let (value, own) = (self.operand(id)?, self.type_of(id)?);
        let is_alike = matches!(own.kind, Kind::Number { .. }) && own.held().scalar == ty.held().scalar;
        ensure!(is_alike, "%{id} is {}, where lanes of {} are needed", own.held(), ty.held().lane());
        Ok(self.stored(value))
    }

    pub(super) fn construct(&mut self, parts: &[Id], ty: &Type) -> Result<Value> {
        if !ty.is_aggregate() {
            let parts = parts.iter().map(|&id| self.lanes(id, ty)).collect::<Result<Values>>()?;
            let lanes: usize = parts.iter().map(|&part| usize::from(self.b.ty(part).lanes)).sum();
            ensure!(lanes == ty.held().lanes.into(), "there are {lanes} lanes for {}", ty.held());
            let vector = self.b.concat(&parts);
            return Ok(self.held(vector, ty));
        }
        let whole = self.temporary(ty);
        for (&id, index) in parts.iter().zip(0..) {
            let (part, offset) = self.linker.part(self.unit, ty, index)?;
            let (value, address) = (self.operand_like(id, &part)?, self.b.ptr_add_imm(whole, offset.into()));
            self.store(address, value, &part, PRIVATE);
        }
        Ok(whole)
    }

    /// The type and the offset of the part that `path` leads to.
    fn follow(&mut self, whole: &Type, path: &[u32]) -> Result<(Type, i64)> {
        path.iter().try_fold((whole.clone(), 0), |(ty, start), &index| {
            let (part, offset) = self.linker.part(self.unit, &ty, index.into())?;
            Ok((part, start + i64::from(offset)))
        })
    }

    /// The lane that `path` leads to.
    fn lane(&mut self, vector: &Type, path: &[u32]) -> Result<u16> {
        self.follow(vector, path)?;
        path.first().map(|&lane| lane as u16).ok_or_else(|| error!("there is no index"))
    }

    pub(super) fn extract(&mut self, at: Instruction<'a>, ty: &Type) -> Result<Value> {
        let (mut id, mut path) = (at.word(0)?, at.rest(1));
        // A part of a constant is a constant.
        while let (whole, [index, rest @ ..]) = (self.il.definition(id)?, path)
            && matches!(whole.op, Op::ConstantComposite | Op::SpecConstantComposite)
            && let Some(&part) = whole.operands.get(*index as usize)
        {
            (id, path) = (part, rest);
        }
        let whole = self.type_of(id)?;
        if path.is_empty() {
            return self.operand_like(id, ty);
        }
        if !whole.is_aggregate() {
            let (vector, lane) = (self.lanes(id, ty)?, self.lane(&whole, path)?);
            let lane = self.b.extract(vector, lane);
            return Ok(self.held(lane, ty));
        }
        let (address, (part, offset)) = (self.operand(id)?, self.follow(&whole, path)?);
        ensure!(part.bytes == ty.bytes && part.kind != Kind::Void, "the result has another type than the part");
        let address = self.b.ptr_add_imm(address, offset);
        Ok(if part.is_aggregate() { address } else { self.load(address, &part, PRIVATE) })
    }

    pub(super) fn insert(&mut self, at: Instruction<'a>, ty: &Type) -> Result<Value> {
        let ([object, whole], path) = (at.words()?, at.rest(2));
        let (part, offset) = self.follow(ty, path)?;
        let (object, whole) = (self.operand_like(object, &part)?, self.operand_like(whole, ty)?);
        if !ty.is_aggregate() {
            let (vector, lane, object) = (self.stored(whole), self.lane(ty, path)?, self.stored(object));
            let vector = self.b.insert(vector, lane, object);
            return Ok(self.held(vector, ty));
        }
        let copy = self.copy_of(whole, Space::Private, ty);
        let address = self.b.ptr_add_imm(copy, offset);
        self.store(address, object, &part, PRIVATE);
        Ok(copy)
    }

    /// A struct of two numbers.
    pub(super) fn pair(&mut self, values: [Value; 2], ty: &Type) -> Result<Value> {
        let whole = self.temporary(ty);
        for (value, index) in values.into_iter().zip(0..) {
            let (part, offset) = self.linker.part(self.unit, ty, index)?;
            ensure!(part.held() == self.b.ty(value), "the result's members have other types than the operands");
            let address = self.b.ptr_add_imm(whole, offset.into());
            self.store(address, value, &part, PRIVATE);
        }
        Ok(whole)
    }

    pub(super) fn pick(&mut self, at: Instruction<'a>, ty: &Type) -> Result<Value> {
        if at.op == Op::Select {
            return self.select(at, ty);
        }
        let vector = self.lanes(at.word(0)?, ty)?;
        let lanes = self.b.ty(vector).lanes;
        let picked = match at.op {
            Op::VectorShuffle => {
                let sources = [vector, self.lanes(at.word(1)?, ty)?];
                let (picks, total) = (at.rest(2), lanes + self.b.ty(sources[1]).lanes);
                ensure!(picks.len() == ty.held().lanes.into(), "there are {} lanes for {}", picks.len(), ty.held());
                // An undefined lane repeats the first.
                let lane =
                    |&pick: &u32| if pick == u32::MAX { Some(0) } else { (pick < total.into()).then_some(pick as u16) };
                let picks = picks.iter().map(lane).collect::<Option<Vec<_>>>();
                self.b.shuffle(&sources, &picks.ok_or_else(|| error!("a lane is past the operands' {total}"))?)
            }
            Op::VectorExtractDynamic => {
                let (index, first) = (self.index(at.word(1)?, Scalar::I32, Sign::Unsigned)?, self.b.extract(vector, 0));
                (1..lanes).fold(first, |otherwise, lane| {
                    let is_meant = self.b.compare_imm(Comparison::Eq, index, lane.into());
                    let value = self.b.extract(vector, lane);
                    self.b.select(is_meant, value, otherwise)
                })
            }
            _ => {
                let (part, _) = self.follow(ty, &[0])?;
                let object = self.operand_like(at.word(1)?, &part)?;
                let (object, index) = (self.stored(object), self.index(at.word(2)?, Scalar::I32, Sign::Unsigned)?);
                let replace = |lane: u16| {
                    let is_meant = self.b.compare_imm(Comparison::Eq, index, lane.into());
                    let old = self.b.extract(vector, lane);
                    self.b.select(is_meant, object, old)
                };
                let values: Values = (0..lanes).map(replace).collect();
                self.b.build(&values)
            }
        };
        Ok(self.held(picked, ty))
    }

    fn select(&mut self, at: Instruction<'a>, ty: &Type) -> Result<Value> {
        let [condition, if_true, if_false] = at.words()?;
        let (condition, mask) = (self.operand(condition)?, ty.held().with_scalar(Scalar::Bool));
        let (if_true, if_false) = (self.operand_like(if_true, ty)?, self.operand_like(if_false, ty)?);
        ensure!([ir::Type::BOOL, mask].contains(&self.b.ty(condition)), "the condition is {}", self.b.ty(condition));
        if self.b.ty(condition) == ty.held() {
            let opposite = self.b.not(condition);
            let (first, second) = (self.b.and(condition, if_true), self.b.and(opposite, if_false));
            return Ok(self.b.or(first, second));
        }
        let (if_true, if_false) = (self.stored(if_true), self.stored(if_false));
        let picked = self.b.select(condition, if_true, if_false);
        Ok(self.held(picked, ty))
    }
}
