//! The macros that depend on the device, the options or the place of use. The `builtins` crate has the others.

use std::borrow::Cow;

use super::Preprocessor;
use crate::diagnostic::Checked;
use crate::options::{Options, Version};
use crate::source::Place;
use crate::symbol::sym;
use crate::token::{Token, TokenKind};
use crate::{gnu, lexer, parse};

/// The extensions of the language, each of which is also a macro.
pub const EXTENSIONS: &[&str] = &[
    "cl_khr_fp64",
    "cl_khr_fp16",
    "cl_khr_byte_addressable_store",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_3d_image_writes",
    "cl_khr_depth_images",
    "cl_khr_extended_bit_ops",
    "cl_khr_integer_dot_product",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "cl_ext_float_atomics",
    "cl_intel_required_subgroup_size",
];

/// The optional features of OpenCL C 3.0, each of which is a macro from `-cl-std=CL2.0` on.
pub const FEATURES: &[&str] = &[
    "__opencl_c_images",
    "__opencl_c_read_write_images",
    "__opencl_c_3d_image_writes",
    "__opencl_c_fp64",
    "__opencl_c_int64",
    "__opencl_c_generic_address_space",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_work_group_collective_functions",
    "__opencl_c_subgroups",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_ext_fp32_global_atomic_add",
    "__opencl_c_ext_fp32_global_atomic_min_max",
    "__opencl_c_ext_fp32_local_atomic_add",
    "__opencl_c_ext_fp32_local_atomic_min_max",
    "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max",
    "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_min_max",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Computed {
    File,
    FileName,
    Line,
    Counter,
    IncludeLevel,
    Pragma,
    HasInclude,
    HasIncludeNext,
    HasAttribute,
    HasBuiltin,
    HasFeature,
    /// A question such as `__has_warning`, whose answer is always 0.
    HasNothing,
}

pub(super) enum Predefined {
    Computed(Computed),
    /// What follows the name in a `#define`.
    Text(Cow<'static, str>),
}

pub(super) fn look_up(name: &str, options: &Options) -> Option<Predefined> {
    Some(Predefined::Computed(match name {
        "__FILE__" | "__BASE_FILE__" => Computed::File,
        "__FILE_NAME__" => Computed::FileName,
        "__LINE__" => Computed::Line,
        "__COUNTER__" => Computed::Counter,
        "__INCLUDE_LEVEL__" => Computed::IncludeLevel,
        "_Pragma" => Computed::Pragma,
        "__has_include" => Computed::HasInclude,
        "__has_include_next" => Computed::HasIncludeNext,
        "__has_attribute" => Computed::HasAttribute,
        "__has_builtin" => Computed::HasBuiltin,
        "__has_feature" | "__has_extension" => Computed::HasFeature,
        "__has_warning" | "__has_c_attribute" | "__has_cpp_attribute" | "__has_declspec_attribute" => {
            Computed::HasNothing
        }
        _ => return definition(name, options).map(Predefined::Text),
    }))
}

fn definition(name: &str, options: &Options) -> Option<Cow<'static, str>> {
    Some(Cow::Borrowed(match name {
        "__OPENCL_VERSION__" => "310",
        "__OPENCL_C_VERSION__" => return Some(options.version.number().to_string().into()),
        "__ENDIAN_LITTLE__" | "__LITTLE_ENDIAN__" | "__IMAGE_SUPPORT__" | "__STDC__" | "__CLIFT__" => "1",
        "__STDC_VERSION__" => "199901L",
        "__FAST_RELAXED_MATH__" if options.fast_relaxed_math => "1",
        "__FINITE_MATH_ONLY__" => {
            if options.finite_math_only {
                "1"
            } else {
                "0"
            }
        }
        "__BYTE_ORDER__" | "__ORDER_LITTLE_ENDIAN__" => "1234",
        "__ORDER_BIG_ENDIAN__" => "4321",
        "__CHAR_BIT__" | "__SIZEOF_POINTER__" | "__SIZEOF_LONG__" | "__SIZEOF_SIZE_T__" => "8",
        "__SIZEOF_INT__" => "4",
        "__SIZE_TYPE__" | "__UINTPTR_TYPE__" => "unsigned long",
        "__PTRDIFF_TYPE__" | "__INTPTR_TYPE__" => "long",
        // Clang's words for an unknown time, so that the same source always builds to the same program.
        "__DATE__" => "\"??? ?? ????\"",
        "__TIME__" => "\"??:??:??\"",
        "typeof" => "(...) __typeof__(__VA_ARGS__)",
        _ if name.starts_with("cl_") && EXTENSIONS.contains(&name) => "1",
        _ if options.version >= Version::CL2_0 && FEATURES.contains(&name) => "1",
        _ => {
            let Some(found) = builtins::predefined::macro_named(name) else { return gnu::builtin_macro(name) };
            let parameters = found.parameters.map_or(String::new(), |names| format!("({})", names.join(",")));
            return Some(format!("{parameters} {}", found.replacement).into());
        }
    }))
}

impl Preprocessor<'_> {
    /// The token that replaces `name`, if any does.
    pub(super) fn compute(&mut self, computed: Computed, name: Token) -> Checked<Option<Token>> {
        let presumed = || self.sources.position(self.site).map_or(("", 0), |position| self.sources.presumed(position));
        let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
        let spelling = match computed {
            Computed::File => quoted(presumed().0),
            Computed::FileName => quoted(presumed().0.rsplit(['/', '\\']).next().unwrap_or("")),
            Computed::Line => presumed().1.to_string(),
            Computed::IncludeLevel => (self.files.len() - 1).to_string(),
            Computed::Counter => {
                self.counter += 1;
                (self.counter - 1).to_string()
            }
            Computed::Pragma => return self.pragma_operator(name).map(|()| None),
            _ => u8::from(self.answer(computed, name)?).to_string(),
        };
        self.charge(spelling.len(), 0, name)?;
        let (kind, symbol, _) = lexer::scan(spelling.as_bytes(), &mut self.symbols);
        Ok(Some(Token { kind, symbol, ..name }))
    }

    /// The tokens in the brackets after `name`. Without brackets there are none, and an error.
    fn operand(&mut self, name: Token, expand: bool) -> Checked<Vec<Token>> {
        let mut tokens = Vec::new();
        let mut depth = usize::from(self.take_open_bracket()?);
        while depth > 0 {
            let token = self.next_unexpanded()?;
            depth = depth + usize::from(token.symbol == sym::L_PAREN) - usize::from(token.symbol == sym::R_PAREN);
            if token.kind == TokenKind::End {
                self.pending.push(token);
                tokens.clear();
                break;
            }
            tokens.extend((depth > 0).then_some(token));
        }
        if tokens.is_empty() {
            self.error(
                name,
                format!("'{}' must be followed by an operand in brackets", self.symbols.text(name.symbol)),
            );
        } else if expand && tokens[0].kind == TokenKind::Identifier {
            self.pending.push(Token::end(Place::NOWHERE));
            self.pending.extend(tokens.drain(..).rev());
            self.expand_to_end(name, &mut tokens)?;
        }
        Ok(tokens)
    }

    fn pragma_operator(&mut self, name: Token) -> Checked<()> {
        match *self.operand(name, true)? {
            [] => {}
            [text] if text.kind == TokenKind::String => {
                let spelling = self.symbols.text(text.symbol);
                let line = spelling[1..spelling.len() - 1].replace("\\\"", "\"").replace("\\\\", "\\");
                self.charge(line.len(), 0, name)?;
                let tokens = self.tokenise(line.as_bytes(), text.place);
                self.pragma(&tokens);
            }
            _ => _ = self.error(name, "'_Pragma' takes one string literal"),
        }
        Ok(())
    }

    fn answer(&mut self, question: Computed, name: Token) -> Checked<bool> {
        let about_header = matches!(question, Computed::HasInclude | Computed::HasIncludeNext);
        let tokens = self.operand(name, about_header)?;
        let operand = self.spell(&tokens);
        if about_header {
            let path = self.header_path(&operand, name);
            return Ok(path.is_ok_and(|path| self.find_header(&path, question == Computed::HasIncludeNext).is_some()));
        }
        let operand = String::from_utf8_lossy(&operand);
        Ok(match question {
            Computed::HasAttribute => parse::is_known_attribute(&operand),
            Computed::HasBuiltin => gnu::is_builtin(&operand),
            Computed::HasFeature => matches!(
                operand.trim_matches('_'),
                "c_alignas"
                    | "c_alignof"
                    | "c_generic_selections"
                    | "c_static_assert"
                    | "attribute_overloadable"
                    | "attribute_ext_vector_type"
            ),
            _ => false,
        })
    }
}
