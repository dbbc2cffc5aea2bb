//! Instructions that a work-group or a sub-group runs together.

use builtins::{Pointee, Pointer};
use kernel_ir::{self as ir, Access, BinaryOp, Comparison, Scalar, Space, Value, Values};
use rspirv::spirv::Op::{self, *};
use rspirv::spirv::{GroupOperation, Scope};

use super::Lowerer;
use super::Sign::{self, Signed, Unsigned};
use super::library::Argument;
use crate::error::{Result, bail, ensure};
use crate::instruction::Instruction;

pub(super) fn is_for_group(op: Op) -> bool {
    let ranges = [
        (GroupAsyncCopy, GroupSMax),
        (GroupNonUniformElect, GroupNonUniformLogicalXor),
        (GroupNonUniformRotateKHR, GroupNonUniformRotateKHR),
        (GroupIMulKHR, GroupLogicalXorKHR),
        (SubgroupShuffleINTEL, SubgroupBlockWriteINTEL),
    ];
    ranges.into_iter().any(|(first, last)| (first as u32..=last as u32).contains(&(op as u32)))
}

/// What a reduction or a scan combines with, as the built-ins call it.
fn combination(op: Op) -> Option<(&'static str, Sign)> {
    Some(match op {
        GroupIAdd | GroupFAdd | GroupNonUniformIAdd | GroupNonUniformFAdd => ("add", Unsigned),
        GroupIMulKHR | GroupFMulKHR | GroupNonUniformIMul | GroupNonUniformFMul => ("mul", Unsigned),
        GroupFMin | GroupSMin | GroupNonUniformFMin | GroupNonUniformSMin => ("min", Signed),
        GroupFMax | GroupSMax | GroupNonUniformFMax | GroupNonUniformSMax => ("max", Signed),
        GroupUMin | GroupNonUniformUMin => ("min", Unsigned),
        GroupUMax | GroupNonUniformUMax => ("max", Unsigned),
        GroupBitwiseAndKHR | GroupNonUniformBitwiseAnd => ("and", Unsigned),
        GroupBitwiseOrKHR | GroupNonUniformBitwiseOr => ("or", Unsigned),
        GroupBitwiseXorKHR | GroupNonUniformBitwiseXor => ("xor", Unsigned),
        GroupLogicalAndKHR | GroupNonUniformLogicalAnd => ("logical_and", Signed),
        GroupLogicalOrKHR | GroupNonUniformLogicalOr => ("logical_or", Signed),
        GroupLogicalXorKHR | GroupNonUniformLogicalXor => ("logical_xor", Signed),
        _ => return None,
    })
}

/// The built-in of an instruction whose operands are a value and then the numbers of lanes.
fn sub_group_function(op: Op) -> Option<&'static str> {
    Some(match op {
        GroupAll => "all",
        GroupAny => "any",
        GroupBroadcast => "broadcast",
        GroupNonUniformAll => "non_uniform_all",
        GroupNonUniformAny => "non_uniform_any",
        GroupNonUniformAllEqual => "non_uniform_all_equal",
        GroupNonUniformBroadcast => "non_uniform_broadcast",
        GroupNonUniformBroadcastFirst => "broadcast_first",
        GroupNonUniformBallot => "ballot",
        GroupNonUniformInverseBallot => "inverse_ballot",
        GroupNonUniformBallotBitExtract => "ballot_bit_extract",
        GroupNonUniformBallotFindLSB => "ballot_find_lsb",
        GroupNonUniformBallotFindMSB => "ballot_find_msb",
        GroupNonUniformShuffle | SubgroupShuffleINTEL => "shuffle",
        GroupNonUniformShuffleXor | SubgroupShuffleXorINTEL => "shuffle_xor",
        GroupNonUniformShuffleUp => "shuffle_up",
        GroupNonUniformShuffleDown => "shuffle_down",
        GroupNonUniformRotateKHR => "rotate",
        _ => return None,
    })
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn group(&mut self, at: Instruction<'a>) -> Result<Option<Value>> {
        let value = match at.op {
            SubgroupBlockReadINTEL | SubgroupBlockWriteINTEL => return self.block_access(at),
            GroupWaitEvents => {
                let (count, events) = (self.uint_argument(0), self.b.bits(ir::Type::PTR, 0));
                let arguments = [count, Self::pointer_argument(events, Space::Private)];
                return match self.is_for_work_group(at)? {
                    true => self.perform("wait_group_events", &arguments, None),
                    false => Err(at.unsupported()),
                };
            }
            GroupAsyncCopy if self.is_for_work_group(at)? => return self.async_copy(at.skip(1)).map(Some),
            SubgroupShuffleUpINTEL | SubgroupShuffleDownINTEL => self.shuffle_two(at)?,
            SubgroupShuffleINTEL | SubgroupShuffleXorINTEL => self.in_sub_group(at)?,
            _ if self.is_for_work_group(at)? => self.in_work_group(at.skip(1))?,
            _ => self.in_sub_group(at.skip(1))?,
        };
        let ty = self.ty(at.ty)?;
        ensure!(self.b.ty(value).is_int() || !ty.held().is_bool(), "the result is not a boolean");
        Ok(Some(self.held(value, &ty)))
    }

    fn is_for_work_group(&mut self, at: Instruction<'a>) -> Result<bool> {
        let scope = self.index(at.word(0)?, Scalar::I32, Unsigned)?;
        match self.b.constant(scope).and_then(|scope| Scope::from_u32(scope as u32)) {
            Some(Scope::Workgroup) => Ok(true),
            Some(Scope::Subgroup) => Ok(false),
            _ => bail!("the scope is not a constant Workgroup or Subgroup"),
        }
    }

    fn in_work_group(&mut self, at: Instruction<'a>) -> Result<Value> {
        if let Some((combination, sign)) = combination(at.op) {
            return self.combine("work_group", combination, sign, at);
        }
        let mut arguments = vec![self.argument(at.word(0)?, Unsigned)?];
        let name = match at.op {
            GroupAll => "work_group_all",
            GroupAny => "work_group_any",
            GroupBroadcast => {
                let id = self.integer(at.word(1)?, Unsigned)?;
                let id = self.b.resize_int(id, Scalar::I64, false);
                for dimension in 0..self.b.ty(id).lanes {
                    let id = self.b.extract(id, dimension);
                    arguments.push(self.number_argument(id, Unsigned)?);
                }
                "work_group_broadcast"
            }
            _ => bail!("this is supported for a sub-group only"),
        };
        self.collective(name, arguments, Unsigned)
    }

    fn in_sub_group(&mut self, at: Instruction<'a>) -> Result<Value> {
        if let Some((combination, sign)) = combination(at.op) {
            // The two kinds differ only in that checks expect every work-item at a uniform one.
            let is_uniform = (GroupIAdd as u32..=GroupSMax as u32).contains(&(at.op as u32));
            return self.combine(if is_uniform { "sub_group" } else { "sub_group_non_uniform" }, combination, sign, at);
        }
        let (name, at) = match at.op {
            GroupNonUniformElect => return self.library("sub_group_elect", &[], None),
            GroupNonUniformRotateKHR if at.operands.len() > 2 => ("clustered_rotate", at),
            GroupNonUniformBallotBitCount => match at.named(0, GroupOperation::from_u32)? {
                GroupOperation::InclusiveScan => ("ballot_inclusive_scan", at.skip(1)),
                GroupOperation::ExclusiveScan => ("ballot_exclusive_scan", at.skip(1)),
                _ => ("ballot_bit_count", at.skip(1)),
            },
            op => (sub_group_function(op).ok_or_else(|| at.unsupported())?, at),
        };
        let mut arguments = vec![self.argument(at.word(0)?, Unsigned)?];
        for &id in at.rest(1) {
            arguments.push(self.index_argument(id, Scalar::I32)?);
        }
        let result = self.collective(&format!("sub_group_{name}"), arguments, Unsigned)?;
        let (ty, wanted) = (self.b.ty(result), self.ty(at.ty)?.held());
        Ok(match at.op {
            GroupNonUniformAllEqual => self.across_lanes(BinaryOp::UMin, result),
            _ if ty.is_int() && wanted.is_int() => self.b.resize_int(result, wanted.scalar, false),
            _ => result,
        })
    }

    fn combine(&mut self, group: &str, combination: &str, sign: Sign, at: Instruction<'a>) -> Result<Value> {
        let mut arguments = vec![self.argument(at.word(1)?, sign)?];
        let name = match at.named(0, GroupOperation::from_u32)? {
            GroupOperation::Reduce => format!("{group}_reduce_{combination}"),
            GroupOperation::InclusiveScan => format!("{group}_scan_inclusive_{combination}"),
            GroupOperation::ExclusiveScan => format!("{group}_scan_exclusive_{combination}"),
            GroupOperation::ClusteredReduce => {
                arguments.push(self.index_argument(at.word(2)?, Scalar::I32)?);
                format!("{}_clustered_reduce_{combination}", group.trim_end_matches("_non_uniform"))
            }
            other => bail!("the group operation {other:?} is not supported"),
        };
        self.collective(&name, arguments, sign)
    }

    /// Calls a built-in on a first argument that may be a vector, or a narrower integer than the built-in takes.
    fn collective(&mut self, name: &str, mut arguments: Vec<Argument>, sign: Sign) -> Result<Value> {
        let (value, ty) = (arguments[0].0, self.b.ty(arguments[0].0));
        if self.has_overload(name, &arguments)? {
            return self.library(name, &arguments, None);
        }
        if ty.is_vector() {
            let mut results = Values::new();
            for lane in 0..ty.lanes {
                let lane = self.b.extract(value, lane);
                arguments[0] = self.number_argument(lane, sign)?;
                results.push(self.collective(name, arguments.clone(), sign)?);
            }
            ensure!(!self.b.ty(results[0]).is_vector(), "the operand is a vector");
            return Ok(self.b.build(&results));
        }
        if !ty.is_int() || ty.scalar.bits() >= 32 {
            return self.library(name, &arguments, None);
        }
        let wide = self.b.resize_int(value, Scalar::I32, sign == Signed);
        arguments[0] = self.number_argument(wide, sign)?;
        let wide = self.library(name, &arguments, Some(ir::Type::I32))?;
        // The first result of an exclusive scan is the greatest or the least of the wider type.
        let suffix = if name.ends_with("min") || name.ends_with("max") { "_sat" } else { "" };
        self.library(&format!("convert_{}{suffix}", sign.number(ty)?), &[self.number_argument(wide, sign)?], None)
    }

    /// Intel's relative shuffles, which go on into a second value past the end of the sub-group.
    fn shuffle_two(&mut self, at: Instruction<'a>) -> Result<Value> {
        let [first, second, delta] = at.words()?;
        let (own, size) = self.lane_and_size()?;
        let (delta, is_down) = (self.index(delta, Scalar::I32, Unsigned)?, at.op == SubgroupShuffleDownINTEL);
        let start = if is_down { own } else { self.b.add(own, size) };
        let lane = if is_down { self.b.add(start, delta) } else { self.b.sub(start, delta) };
        let (is_first, wrapped) =
            (self.b.compare(Comparison::ULt, lane, size), self.b.binary(BinaryOp::URem, lane, size));
        let mut shuffle = |id| {
            let arguments = [self.argument(id, Unsigned)?, self.number_argument(wrapped, Unsigned)?];
            self.library("sub_group_shuffle", &arguments, None)
        };
        let low = shuffle(first)?;
        let high = if first == second { low } else { shuffle(second)? };
        ensure!(self.b.ty(low) == self.b.ty(high), "the two values differ in type");
        Ok(self.b.select(is_first, low, high))
    }

    fn lane_and_size(&mut self) -> Result<(Value, Value)> {
        Ok((self.library("get_sub_group_local_id", &[], None)?, self.library("get_max_sub_group_size", &[], None)?))
    }

    /// Each lane of a vector comes from a row of memory that has one element for each work-item.
    fn block_access(&mut self, at: Instruction<'a>) -> Result<Option<Value>> {
        let pointer = self.pointer(at.word(0)?)?;
        let data = if at.ty == 0 { Some(self.operand(at.word(1)?)?) } else { None };
        let ty = if let Some(data) = data { self.b.ty(data) } else { self.ty(at.ty)?.held() };
        ensure!(ty.is_int() || ty.is_float(), "the data is not a number");
        let ((own, size), mut loaded) = (self.lane_and_size()?, Values::new());
        for lane in 0..ty.lanes {
            let row = self.b.binary_imm(BinaryOp::Mul, size, lane.into());
            let index = self.b.add(row, own);
            let index = self.b.resize_int(index, Scalar::I64, false);
            let offset = self.b.binary_imm(BinaryOp::Mul, index, ty.scalar.bytes().into());
            let (address, access) = (self.b.ptr_add(pointer.address, offset), Access::to(pointer.space));
            match data.map(|data| self.b.extract(data, lane)) {
                Some(value) => self.b.store(address, value, access),
                None => loaded.push(self.b.load(ty.lane(), address, access)),
            }
        }
        Ok(data.is_none().then(|| self.b.build(&loaded)))
    }

    fn async_copy(&mut self, at: Instruction<'a>) -> Result<Value> {
        let [target, source, count, stride, event] = at.words()?;
        let (target, source) = (self.pointer(target)?, self.pointer(source)?);
        let element = self.ty(target.to)?;
        let pointee = Pointee::Number(Unsigned.number(element.stored())?);
        let pointer = |address, space, is_const| {
            (address, builtins::Type::Pointer(Pointer { pointee, space, is_const, is_volatile: false }))
        };
        // The events mean nothing, and C++ passes some as pointers.
        self.operand(event)?;
        let arguments = [
            pointer(target.address, target.space, false),
            pointer(source.address, source.space, true),
            self.index_argument(count, Scalar::I64)?,
            self.index_argument(stride, Scalar::I64)?,
            (self.b.bits(ir::Type::I64, 0), builtins::Type::Event),
        ];
        self.library("async_work_group_strided_copy", &arguments, None)?;
        let result = self.ty(at.ty)?.held();
        ensure!(result.bytes() == 8, "the result is not an event");
        Ok(self.b.bits(result, 0))
    }
}
