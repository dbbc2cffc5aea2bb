//! Samplers.

use opencl_sys::{self as cl, cl_addressing_mode, cl_bool, cl_filter_mode, cl_sampler_info};

use crate::abi::{Handle, Object, Properties, Ref, Reply};
use crate::error::{ClResult, Code, ensure, error};
use crate::runtime::{Context, Sampler};

pub fn create(
    context: Handle<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> ClResult<Ref<Sampler>> {
    make(context, Properties::default(), [normalized, addressing, filter])
}

pub fn create_with_properties(context: Handle<Context>, properties: Properties) -> ClResult<Ref<Sampler>> {
    const NAMES: [cl_sampler_info; 3] =
        [cl::CL_SAMPLER_NORMALIZED_COORDS, cl::CL_SAMPLER_ADDRESSING_MODE, cl::CL_SAMPLER_FILTER_MODE];
    let mut values = [cl::CL_TRUE, cl::CL_ADDRESS_CLAMP, cl::CL_FILTER_NEAREST];
    for &[name, value] in properties.pairs(Code::InvalidValue)? {
        let known = NAMES.iter().position(|&known| u64::from(known) == name).zip(value.try_into().ok());
        let (index, value) =
            known.ok_or_else(|| error!(InvalidValue, "a sampler cannot have {name:#x} = {value:#x}"))?;
        values[index] = value;
    }
    make(context, properties, values)
}

fn make(
    context: Handle<Context>,
    properties: Properties,
    [normalized, addressing, filter]: [u32; 3],
) -> ClResult<Ref<Sampler>> {
    ensure!(normalized <= cl::CL_TRUE, InvalidValue, "{normalized} is not true or false");
    let normalized = normalized == cl::CL_TRUE;
    let bits = builtins::image::sampler_bits(normalized, addressing, filter).ok_or_else(|| {
        error!(InvalidValue, "{addressing:#x} and {filter:#x} are not an addressing and a filter mode")
    })?;
    Ok(Object::new(Sampler { context: context.share(), properties, normalized, addressing, filter, bits }))
}

pub fn info(sampler: Handle<Sampler>, name: cl_sampler_info, reply: Reply) -> ClResult {
    match name {
        cl::CL_SAMPLER_REFERENCE_COUNT => reply.uint(sampler.host_references()),
        cl::CL_SAMPLER_CONTEXT => reply.handle(&sampler.context),
        cl::CL_SAMPLER_NORMALIZED_COORDS => reply.boolean(sampler.normalized),
        cl::CL_SAMPLER_ADDRESSING_MODE => reply.uint(sampler.addressing),
        cl::CL_SAMPLER_FILTER_MODE => reply.uint(sampler.filter),
        cl::CL_SAMPLER_PROPERTIES => reply.list(sampler.properties.as_given()),
        _ => reply.unknown(name),
    }
}
