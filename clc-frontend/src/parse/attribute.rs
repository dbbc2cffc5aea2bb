//! `__attribute__((...))`

use kernel_ir::Inlining;

use super::Parser;
use crate::check::Attributes;
use crate::diagnostic::{Checked, Reported};
use crate::limits;
use crate::symbol::sym;
use crate::token::{Pos, TokenKind};

const OBEYED: &str = "aligned packed overloadable always_inline noinline reqd_work_group_size work_group_size_hint \
    vec_type_hint intel_reqd_sub_group_size ext_vector_type vector_size";

/// Attributes that change nothing about what a program computes.
const IGNORED: &str = "annotate artificial cold const convergent deprecated endian fallthrough flatten format hot \
    internal_linkage leaf may_alias maybe_unused minsize nodebug noduplicate nonnull noreturn nosvm nothrow \
    opencl_unroll_hint optnone pure unused used visibility warn_unused_result";

/// The alignment of the largest type, `long16`.
const BIGGEST_ALIGNMENT: u32 = 128;

fn plain_name(name: &str) -> &str {
    name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name)
}

pub(crate) fn is_known_attribute(name: &str) -> bool {
    OBEYED.split(' ').chain(IGNORED.split(' ')).any(|known| known == plain_name(name))
}

impl Parser<'_> {
    /// Adds any number of attribute specifiers to `attributes`.
    pub(super) fn attributes(&mut self, attributes: &mut Attributes) -> Checked<()> {
        while self.take(sym::ATTRIBUTE) {
            let (outer, inner) = (self.expect(sym::L_PAREN)?, self.expect(sym::L_PAREN)?);
            loop {
                if self.token_kind() == TokenKind::Identifier {
                    self.nested(|parser| parser.attribute(attributes))?;
                }
                if !self.take(sym::COMMA) {
                    break;
                }
            }
            self.close(sym::R_PAREN, inner)?;
            self.close(sym::R_PAREN, outer)?;
        }
        Ok(())
    }

    fn attribute(&mut self, attributes: &mut Attributes) -> Checked<()> {
        let name = self.check.text(self.next);
        let pos = self.advance();
        match plain_name(&name) {
            "aligned" => {
                let align = if self.next == sym::L_PAREN { self.alignment()? } else { BIGGEST_ALIGNMENT };
                attributes.align = attributes.align.max(Some(align));
            }
            "reqd_work_group_size" => attributes.function.required_size = Some(self.positive_arguments(&name)?),
            "work_group_size_hint" => attributes.function.size_hint = Some(self.positive_arguments(&name)?),
            "intel_reqd_sub_group_size" => {
                let ([size], sizes) = (self.positive_arguments(&name)?, kernel_ir::sub_group::SIZES);
                if !sizes.contains(&size) {
                    return self.check.fail(pos, format!("the size of a sub-group is one of {sizes:?}, not {size}"));
                }
                attributes.function.sub_group_size = Some(size);
            }
            "ext_vector_type" => attributes.vector_lanes = Some(self.positive_arguments::<1>(&name)?[0]),
            "vector_size" => attributes.vector_bytes = Some(self.positive_arguments::<1>(&name)?[0]),
            "vec_type_hint" => {
                let open = self.expect(sym::L_PAREN)?;
                attributes.function.vector_hint = Some(self.type_name()?);
                self.close(sym::R_PAREN, open)?;
            }
            "packed" => attributes.packed = true,
            "overloadable" => attributes.function.overloadable = true,
            "always_inline" => attributes.function.inlining = Some(Inlining::Always),
            "noinline" => attributes.function.inlining = Some(Inlining::Never),
            other if is_known_attribute(other) => {}
            _ => self.check.warning("unknown-attributes", pos, format!("unknown attribute '{name}' ignored")),
        }
        if self.next == sym::L_PAREN {
            self.skip_brackets(self.pos(), false)
                .map_err(|Reported| self.check.error(pos, "the attribute's arguments are not closed"))?;
        }
        Ok(())
    }

    /// The bracketed operand of `aligned` or `_Alignas`.
    pub(super) fn alignment(&mut self) -> Checked<u32> {
        let open = self.expect(sym::L_PAREN)?;
        let align = if self.starts_type(0) {
            let ty = self.type_name()?;
            self.check.types().align(ty).into()
        } else {
            self.integer_constant("an alignment")?
        };
        self.close(sym::R_PAREN, open)?;
        match u32::try_from(align) {
            Ok(align) if align.is_power_of_two() && u64::from(align) <= limits::ALIGNMENT => Ok(align),
            _ => self
                .check
                .fail(Pos(open.0 + 1), format!("an alignment must be a power of two, up to {}", limits::ALIGNMENT)),
        }
    }

    fn positive_arguments<const N: usize>(&mut self, name: &str) -> Checked<[u32; N]> {
        let open = self.pos();
        let mut values = [0; N];
        for (index, value) in values.iter_mut().enumerate() {
            self.expect(if index == 0 { sym::L_PAREN } else { sym::COMMA })?;
            let pos = self.pos();
            *value = match u32::try_from(self.integer_constant("an attribute's argument")?) {
                Ok(value @ 1..) => value,
                _ => {
                    return self.check.fail(pos, format!("the arguments of '{name}' must be positive 32-bit integers"));
                }
            };
        }
        self.close(sym::R_PAREN, open).map(|_| values)
    }
}
