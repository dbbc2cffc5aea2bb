//! Entry points, and what the host can ask about them.

use builtins::{IMAGE_KINDS, Number, Scalar};
use kernel_ir::{ArgumentKind, Kernel, KernelArgument, Space, sub_group};
use rspirv::spirv::{Decoration, ExecutionMode, ExecutionModel, FunctionParameterAttribute, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::types::Kind;
use super::{Linker, Role, UnitIndex};
use crate::error::{Result, bail, ensure, error};
use crate::il::Il;
use crate::instruction::{Id, Instruction};
use crate::lower::{self, Sign};

/// LLVM's translator may keep the types and qualifiers of a kernel's arguments in strings that start so, and go on
/// with the kernel's name, a dot and a list.
const TYPE_NAMES: &str = "kernel_arg_type.";
const QUALIFIERS: &str = "kernel_arg_type_qual.";

impl Linker<'_> {
    pub(super) fn add_kernels(&mut self, unit: UnitIndex) -> Result<()> {
        let il = self.il(unit);
        let mut modes: FxHashMap<Id, Vec<Instruction<'_>>> = FxHashMap::default();
        for mode in il.preamble().filter(|mode| matches!(mode.op, Op::ExecutionMode | Op::ExecutionModeId)) {
            modes.entry(mode.word(0)?).or_default().push(mode);
        }
        let lists = if self.units[unit].options.kernel_arg_info { argument_lists(il) } else { FxHashMap::default() };
        let mut names: FxHashSet<String> = self.module().kernels.iter().map(|kernel| kernel.name.clone()).collect();
        for entry in il.preamble().filter(|entry| entry.op == Op::EntryPoint) {
            let (model, id, name) = (entry.named(0, ExecutionModel::from_u32)?, entry.word(1)?, entry.string(2));
            ensure!(model == ExecutionModel::Kernel, "the entry point '{name}' is a {model:?} shader, not a kernel");
            if !names.insert(name.clone()) {
                // C++ may instantiate one kernel in several units.
                let is_shared = il.linkage(id).is_some_and(|(_, kind)| kind == rspirv::spirv::LinkageType::LinkOnceODR);
                ensure!(is_shared, "the kernel '{name}' is defined twice");
                continue;
            }
            let modes = modes.get(&id).map_or(&[][..], Vec::as_slice);
            let mut kernel =
                self.kernel(unit, id, &name, modes).map_err(|error| error.within(format!("the kernel {name}")))?;
            let list = |prefix| lists.get(&format!("{prefix}{name}")).into_iter().flat_map(|list| items(list));
            for (argument, type_name) in kernel.arguments.iter_mut().zip(list(TYPE_NAMES)) {
                argument.type_name = type_name.into();
            }
            for (argument, qualifiers) in kernel.arguments.iter_mut().zip(list(QUALIFIERS)) {
                [argument.is_const, argument.is_restrict, argument.is_volatile] =
                    ["const", "restrict", "volatile"].map(|qualifier| qualifiers.contains(qualifier));
            }
            self.module().kernels.push(kernel);
        }
        Ok(())
    }

    fn kernel(&mut self, unit: UnitIndex, id: Id, name: &str, modes: &[Instruction<'_>]) -> Result<Kernel> {
        let (il, options) = (self.il(unit), &self.units[unit].options);
        let entry = il.expect(id, Op::Function)?;
        let definition = wrapped(il, entry).unwrap_or(entry);
        let function = self.function(unit, definition.id, Role::Kernel)?;
        self.module().functions[function].name = name.into();
        ensure!(self.ty(unit, definition.ty)?.kind == Kind::Void, "{definition} returns a value");
        let parameters = lower::parameters(il, definition).into_iter();
        let mut kernel = Kernel {
            name: name.into(),
            function,
            arguments: parameters
                .enumerate()
                .map(|(index, parameter)| self.argument(unit, index, parameter))
                .collect::<Result<_>>()?,
            required_local_size: None,
            required_sub_group_size: None,
            local_size_hint: None,
            attributes: String::new(),
            uniform_groups: options.uniform_work_group_size,
            flushes_denormals: options.denorms_are_zero,
            may_optimise: options.optimise,
        };
        let mut attributes = Vec::new();
        for &mode in modes {
            self.spend(mode.operands.len())?;
            attributes.extend(self.apply(unit, mode, &mut kernel)?);
        }
        Ok(Kernel { attributes: attributes.join(" "), ..kernel })
    }

    /// Applies an execution mode, and gives the attribute of OpenCL C that says the same.
    fn apply(&mut self, unit: UnitIndex, mode: Instruction<'_>, kernel: &mut Kernel) -> Result<Option<String>> {
        use ExecutionMode::*;
        let kind = mode.named(1, ExecutionMode::from_u32)?;
        Ok(match kind {
            LocalSize | LocalSizeId | LocalSizeHint | LocalSizeHintId => {
                let mut sizes = mode.skip(2).words::<3>()?.map(|word| word as usize);
                for size in sizes.iter_mut().filter(|_| mode.op == Op::ExecutionModeId) {
                    *size = lower::integer_constant(self, unit, *size as Id)? as u32 as usize;
                }
                ensure!(!sizes.contains(&0), "{kind:?} has a size of 0");
                let (name, field) = match kind {
                    LocalSize | LocalSizeId => ("reqd_work_group_size", &mut kernel.required_local_size),
                    _ => ("work_group_size_hint", &mut kernel.local_size_hint),
                };
                let [x, y, z] = *field.insert(sizes);
                Some(format!("{name}({x},{y},{z})"))
            }
            VecTypeHint => {
                use Scalar::*;
                let hint = mode.word(2)?;
                let scalar = [Char, Short, Int, Long, Half, Float, Double].get(hint as usize & 0xffff);
                scalar.map(|&scalar| format!("vec_type_hint({})", Number { scalar, lanes: (hint >> 16) as u8 }))
            }
            SubgroupSize => {
                let size = mode.word(2)?;
                ensure!(
                    sub_group::SIZES.contains(&size),
                    "SubgroupSize is {size}, and not one of {:?}",
                    sub_group::SIZES
                );
                kernel.required_sub_group_size = Some(size);
                Some(format!("intel_reqd_sub_group_size({size})"))
            }
            DenormFlushToZero => {
                kernel.flushes_denormals = true;
                None
            }
            ContractionOff | DenormPreserve | SignedZeroInfNanPreserve | RoundingModeRTE => None,
            // Promises by the host, which the device has no use for.
            SubgroupsPerWorkgroup | SubgroupsPerWorkgroupId | MaxWorkgroupSizeINTEL | MaxWorkDimINTEL => None,
            NoGlobalOffsetINTEL => None,
            _ => bail!("the execution mode {kind:?} is not supported"),
        })
    }

    fn argument(&mut self, unit: UnitIndex, index: usize, parameter: Instruction<'_>) -> Result<KernelArgument> {
        let (il, id, ty) = (self.il(unit), parameter.id, self.ty(unit, parameter.ty)?);
        let copied = lower::passed_by_value(self, unit, parameter)?;
        let kind = match ty.kind {
            _ if let Some(to) = copied => ArgumentKind::Aggregate { bytes: self.ty(unit, to)?.bytes },
            Kind::Array { .. } | Kind::Struct(_) => ArgumentKind::Aggregate { bytes: ty.bytes },
            Kind::Pointer { space: Space::Generic, .. } => ArgumentKind::Pointer(Space::Global),
            Kind::Pointer { space, .. } if space != Space::Private => ArgumentKind::Pointer(space),
            Kind::Number { held, .. } if ty.spare_bits() == 0 => {
                ensure!(builtins::WIDTHS.contains(&(held.lanes as u8)), "{parameter} has {} lanes", held.lanes);
                ArgumentKind::Value { bytes: ty.bytes }
            }
            Kind::Image(kind, access) => ArgumentKind::Image(kind, access),
            Kind::Sampler => ArgumentKind::Sampler,
            _ => return Err(error!("{parameter} has a type that a kernel cannot take")),
        };
        let (name, type_name) = (
            il.name(id).unwrap_or_else(|| format!("arg{index}")),
            self.type_name(unit, copied.unwrap_or(parameter.ty)),
        );
        self.spend(1 + name.len() + type_name.len())?;
        let is_pointer = matches!(kind, ArgumentKind::Pointer(_));
        let has = |attribute| is_pointer && il.has_attribute(id, attribute);
        Ok(KernelArgument {
            name,
            type_name,
            kind,
            is_const: has(FunctionParameterAttribute::NoWrite) || kind == ArgumentKind::Pointer(Space::Constant),
            is_restrict: has(FunctionParameterAttribute::NoAlias) || il.decoration(id, Decoration::Restrict).is_some(),
            is_volatile: is_pointer && il.decoration(id, Decoration::Volatile).is_some(),
        })
    }

    /// The nearest name in OpenCL C. SPIR-V's integers have no sign.
    fn type_name(&mut self, unit: UnitIndex, id: Id) -> String {
        let il = self.il(unit);
        let pointee = il.expect(id, Op::TypePointer).and_then(|pointer| pointer.word(1)).ok();
        let id = pointee.unwrap_or(id);
        let name = match self.types.get(&(unit, id)).map(|ty| &ty.kind) {
            _ if let Ok(number) = number_name(il, id) => number,
            Some(&Kind::Image(kind, _)) => IMAGE_KINDS[kind as usize].1.into(),
            Some(Kind::Sampler) => "sampler_t".into(),
            _ => il.name(id).map_or("void".into(), |name| name.replacen('.', " ", 1)),
        };
        name + if pointee.is_some() { "*" } else { "" }
    }
}

fn number_name(il: &Il, id: Id) -> Result<String> {
    let definition = il.definition(id)?;
    let (lane, lanes) = match definition.op {
        Op::TypeVector => (il.definition(definition.word(0)?)?, definition.word(1)? as u8),
        _ => (definition, 1),
    };
    let (is_float, bits) = (lane.op == Op::TypeFloat, lane.word(0)?);
    let is_named = |scalar: &Scalar| scalar.bits() == bits && scalar.is_float() == is_float;
    let scalar = Sign::Signed.scalars().find(is_named).filter(|_| is_float || lane.op == Op::TypeInt);
    scalar.map(|scalar| Number { scalar, lanes }.to_string()).ok_or_else(|| definition.unsupported())
}

/// The function that an entry point only hands its arguments to. An entry point cannot be called, so LLVM's
/// translator wraps each kernel so, and a debugger should not see it twice.
fn wrapped<'a>(il: &'a Il, entry: Instruction<'a>) -> Option<Instruction<'a>> {
    let parameters: Vec<Id> = lower::parameters(il, entry).iter().map(|parameter| parameter.id).collect();
    let body = il.body(entry).skip(parameters.len()).take(4).collect::<Vec<_>>();
    let [label, call, end] = body[..] else { return None };
    let callee = il.expect(call.word(0).ok()?, Op::Function).ok()?;
    let is_wrapper = [label.op, call.op, end.op] == [Op::Label, Op::FunctionCall, Op::Return]
        && call.rest(1) == parameters
        && callee.operands.get(1) == entry.operands.get(1)
        && il.body(callee).any(|instruction| instruction.op == Op::Label);
    is_wrapper.then_some(callee)
}

/// The lists of [`TYPE_NAMES`] and [`QUALIFIERS`], by what comes before them.
fn argument_lists(il: &Il) -> FxHashMap<String, String> {
    let strings = il.instructions().take_while(|next| next.op != Op::Function).filter(|next| next.op == Op::String);
    let split = |text: String| {
        let prefix = [TYPE_NAMES, QUALIFIERS].into_iter().find(|prefix| text.starts_with(prefix))?;
        let (name, list) = text[prefix.len()..].split_once('.')?;
        Some((format!("{prefix}{name}"), list.into()))
    };
    strings.filter_map(|string| split(string.string(0))).collect()
}

/// Splits at the commas that are not inside the arguments of a template.
fn items(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    list.split_terminator(move |letter| {
        depth += i32::from(letter == '<') - i32::from(letter == '>');
        letter == ',' && depth == 0
    })
}
