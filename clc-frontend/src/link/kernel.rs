//! What the host can ask about a kernel.

use kernel_ir::{ArgumentKind, Func, Kernel, KernelArgument, Space};

use crate::Unit;
use crate::arena::Id;
use crate::tree::{Function, FunctionAttributes, Local};
use crate::types::{Kind, Qualifiers, Type};

pub(super) fn describe(unit: &Unit, id: Id<Function>, func: Func) -> Kernel {
    let function = &unit.tree.functions[id];
    let parameters = function.body.iter().flat_map(|body| &body.parameters);
    let sizes = |sizes: [u32; 3]| sizes.map(|size| size as usize);
    Kernel {
        name: unit.text(function.name).into_owned(),
        function: func,
        arguments: parameters.map(|&parameter| argument(unit, &unit.tree.locals[parameter])).collect(),
        required_local_size: function.attributes.required_size.map(sizes),
        local_size_hint: function.attributes.size_hint.map(sizes),
        required_sub_group_size: function.attributes.sub_group_size,
        attributes: attributes(unit, &function.attributes),
        uniform_groups: unit.options.requires_uniform_groups(),
        may_optimise: unit.options.optimise,
        flushes_denormals: unit.options.denorms_are_zero,
    }
}

fn argument(unit: &Unit, parameter: &Local) -> KernelArgument {
    let (types, ty) = (&unit.tree.types, parameter.ty);
    let bytes = types.size(ty).unwrap_or(0) as u32;
    let pointee = types.pointee(ty);
    KernelArgument {
        name: parameter.name.map_or(String::new(), |name| unit.text(name).into_owned()),
        type_name: type_name(unit, ty),
        kind: match types.kind(ty) {
            Kind::Pointer(to) => ArgumentKind::Pointer(to.space.unwrap_or(Space::Global)),
            Kind::Record(_) => ArgumentKind::Aggregate { bytes },
            Kind::Image(kind, access) => ArgumentKind::Image(kind, access),
            Kind::Sampler => ArgumentKind::Sampler,
            _ => ArgumentKind::Value { bytes },
        },
        is_const: pointee.is_some_and(|to| to.is_const() || to.space == Some(Space::Constant)),
        is_restrict: pointee.is_some() && ty.qualifiers.contains(Qualifiers::RESTRICT),
        is_volatile: pointee.is_some_and(Type::is_volatile),
    }
}

/// The name with no qualifiers, and no space before a star.
fn type_name(unit: &Unit, ty: Type) -> String {
    let types = &unit.tree.types;
    match types.kind(ty) {
        Kind::Pointer(to) => type_name(unit, to) + "*",
        Kind::Image(..) => types.to_builtin(ty).to_string().rsplit(' ').take(1).collect(),
        _ => types.spell(ty.unqualified(), &unit.input.symbols),
    }
}

fn attributes(unit: &Unit, attributes: &FunctionAttributes) -> String {
    let sizes = |name: &str, sizes: Option<[u32; 3]>| sizes.map(|[x, y, z]| format!("{name}({x},{y},{z})"));
    let all = [
        sizes("reqd_work_group_size", attributes.required_size),
        sizes("work_group_size_hint", attributes.size_hint),
        attributes.sub_group_size.map(|size| format!("intel_reqd_sub_group_size({size})")),
        attributes.vector_hint.map(|ty| format!("vec_type_hint({})", type_name(unit, ty))),
    ];
    all.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
