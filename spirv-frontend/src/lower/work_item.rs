//! The built-in variables, each of which is a work-item function.

use kernel_ir::{Value, Values};
use rspirv::spirv::{BuiltIn, Decoration};

use super::Lowerer;
use super::memory::PRIVATE;
use crate::error::{Result, bail, ensure, error};
use crate::instruction::Instruction;
use crate::link::types::Kind;

/// The function, and whether it takes a dimension.
fn function(variable: BuiltIn) -> Option<(&'static str, bool)> {
    use BuiltIn::*;
    Some(match variable {
        GlobalInvocationId => ("get_global_id", true),
        LocalInvocationId => ("get_local_id", true),
        WorkgroupId => ("get_group_id", true),
        GlobalSize => ("get_global_size", true),
        WorkgroupSize => ("get_local_size", true),
        EnqueuedWorkgroupSize => ("get_enqueued_local_size", true),
        NumWorkgroups => ("get_num_groups", true),
        GlobalOffset => ("get_global_offset", true),
        WorkDim => ("get_work_dim", false),
        GlobalLinearId => ("get_global_linear_id", false),
        LocalInvocationIndex => ("get_local_linear_id", false),
        SubgroupSize => ("get_sub_group_size", false),
        SubgroupMaxSize => ("get_max_sub_group_size", false),
        NumSubgroups => ("get_num_sub_groups", false),
        NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", false),
        SubgroupId => ("get_sub_group_id", false),
        SubgroupLocalInvocationId => ("get_sub_group_local_id", false),
        SubgroupEqMask => ("get_sub_group_eq_mask", false),
        SubgroupGeMask => ("get_sub_group_ge_mask", false),
        SubgroupGtMask => ("get_sub_group_gt_mask", false),
        SubgroupLeMask => ("get_sub_group_le_mask", false),
        SubgroupLtMask => ("get_sub_group_lt_mask", false),
        _ => return None,
    })
}

impl<'a> Lowerer<'a, '_> {
    /// The address of a slot that has just been given the variable's value.
    pub(super) fn built_in_variable(&mut self, variable: Instruction<'a>) -> Result<Value> {
        let decoration = self.il.decoration(variable.id, Decoration::BuiltIn).ok_or_else(|| variable.unsupported())?;
        let which = decoration.named(0, BuiltIn::from_u32)?;
        let (name, has_dimensions) =
            function(which).ok_or_else(|| error!("the built-in {which:?} is not supported"))?;
        let Kind::Pointer { to, .. } = self.ty(variable.ty)?.kind else { bail!("{variable} is not a pointer") };
        let ty = self.ty(to)?;
        ensure!(ty.held().is_int(), "the built-in {which:?} is not made of integers");
        let mut answers = Values::new();
        for dimension in 0..if has_dimensions { ty.held().lanes } else { 1 } {
            let argument = has_dimensions.then(|| self.uint_argument(dimension.into()));
            let answer = self.library(name, argument.as_slice(), None)?;
            answers.push(self.b.resize_int(answer, ty.held().scalar, false));
        }
        let address = self.temporary(&ty);
        // Lane by lane, since that is how they are read.
        for (answer, index) in answers.into_iter().zip(0..) {
            let lane = self.b.ptr_add_imm(address, index * i64::from(ty.held().scalar.bytes()));
            ensure!(self.b.ty(answer).bytes() <= ty.bytes, "the built-in {which:?} has the wrong type");
            self.b.store(lane, answer, PRIVATE);
        }
        Ok(address)
    }
}
