//! The IR of the functions that the library declares without a body.

mod arithmetic;
mod image;
mod memory;
mod sub_group;
mod work_item;

use kernel_ir::{Builder, HostFunction, Module, Op, Value};

use crate::types::{Number, Type};
use crate::{Overload, PRIVATE_PREFIX};

/// A use of a primitive.
struct Call<'a> {
    /// Without the prefix of private names.
    name: &'a str,
    /// The choice of `$T`.
    generic: Number,
    params: &'a [Type],
    args: &'a [Value],
}

pub(crate) fn emit(b: &mut Builder, name: &str, generic: Number, params: &[Type], args: &[Value]) -> Option<Value> {
    let call = Call { name: name.trim_start_matches(PRIVATE_PREFIX), generic, params, args };
    match params {
        [Type::Image(..) | Type::Sampler, ..] => Some(image::emit(b, &call)),
        [.., Type::Pointer(pointer)] | [Type::Pointer(pointer), ..] => memory::emit(b, &call, pointer.space),
        _ if call.name.contains("sub_group") => sub_group::emit(b, &call),
        _ if call.name.starts_with("get_") => Some(work_item::query(b, &call)),
        _ if call.name.ends_with("barrier") || call.name == "fence" => {
            work_item::synchronise(b, &call);
            None
        }
        _ => Some(arithmetic::emit(b, &call)),
    }
}

/// Calls the host's function for `name`, or for `__clift_host_name`.
pub(crate) fn call_host(
    b: &mut Builder,
    module: &mut Module,
    name: &str,
    overload: &Overload,
    args: &[Value],
) -> Value {
    let result = overload.result.number().expect("a host function gives a number").ir();
    let host = module.host_function(HostFunction {
        name: name.trim_start_matches(PRIVATE_PREFIX).trim_start_matches("host_").to_owned(),
        params: args.iter().map(|&arg| b.ty(arg)).collect(),
        result,
        pure: true,
    });
    b.emit(Op::CallHost(host), result, args)
}
