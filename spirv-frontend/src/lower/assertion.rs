//! SYCL's `assert`. DPC++ leaves the report to a function that the device is expected to replace.

use kernel_ir::{Space, Value};

use super::{Lowerer, Sign};
use crate::error::Result;
use crate::instruction::Instruction;

const FUNCTION: &str = "__devicelib_assert_fail";
const FORMAT: &[u8] = b"%s:%d: %s: work-item (%lu,%lu,%lu): Assertion `%s' failed.\n\0";
/// For each conversion in the format, the argument that it prints.
const ARGUMENTS: [usize; 7] = [1, 2, 3, 4, 5, 6, 0];

impl<'a> Lowerer<'a, '_> {
    /// Prints the report, if `call` is for that. Ending the process is not for a guest to do.
    pub(super) fn report_assertion(&mut self, call: Instruction<'a>) -> Result<bool> {
        if !self.il.is_named(call.word(0)?, FUNCTION) {
            return Ok(false);
        }
        let mut arguments = vec![Self::pointer_argument(self.format()?, Space::Constant)];
        for index in ARGUMENTS {
            arguments.push(self.argument(call.word(1 + index)?, Sign::Unsigned)?);
        }
        self.library("printf", &arguments, None).map(|_| true)
    }

    fn format(&mut self) -> Result<Value> {
        let global = self.linker.add_object("literal".into(), Space::Constant, FORMAT.len() as u32, 1)?;
        self.linker.module().globals[global].initial = FORMAT.into();
        Ok(self.b.global_address(global))
    }
}
