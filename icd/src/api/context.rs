//! Contexts.

use opencl_sys::{self as cl, cl_context_info, cl_device_type, cl_uint};

use super::device;
use crate::abi::{Callback, ContextNotify, Destructor, Handle, Handles, ObjectFunction, Properties, Ref, Reply};
use crate::error::{ClResult, Code, ensure, error};
use crate::runtime::{Context, Device, Platform};

pub fn create(properties: Properties, named: Handles<Device>, notify: Option<ContextNotify>) -> ClResult<Ref<Context>> {
    check(&properties)?;
    ensure!(!named.is_empty(), InvalidValue, "a context needs a device");
    let mut devices: Vec<Ref<Device>> = Vec::new();
    for device in named {
        if !devices.iter().any(|earlier| earlier.is(&device)) {
            devices.push(device.share());
        }
    }
    Ok(Context::new(devices, properties, notify))
}

pub fn create_from_type(
    properties: Properties,
    types: cl_device_type,
    notify: Option<ContextNotify>,
) -> ClResult<Ref<Context>> {
    check(&properties)?;
    Ok(Context::new(vec![device::of_type(types)?.clone()], properties, notify))
}

fn check(properties: &Properties) -> ClResult {
    for &[name, value] in properties.pairs(Code::InvalidProperty)? {
        match name as isize {
            cl::CL_CONTEXT_PLATFORM => {
                ensure!(value == Platform::get().raw() as u64, InvalidPlatform, "{value:#x} is not Clift's platform");
            }
            cl::CL_CONTEXT_INTEROP_USER_SYNC => ensure!(value <= 1, InvalidProperty, "{value} is not true or false"),
            _ => return Err(error!(InvalidProperty, "{name:#x} is not a context property that Clift has")),
        }
    }
    Ok(())
}

pub fn info(context: Handle<Context>, name: cl_context_info, reply: Reply) -> ClResult {
    match name {
        cl::CL_CONTEXT_REFERENCE_COUNT => reply.uint(context.host_references()),
        cl::CL_CONTEXT_NUM_DEVICES => reply.uint(context.devices.len() as cl_uint),
        cl::CL_CONTEXT_DEVICES => reply.handles(&context.devices),
        cl::CL_CONTEXT_PROPERTIES => reply.list(context.properties.as_given()),
        _ => reply.unknown(name),
    }
}

pub fn set_destructor(context: Handle<Context>, callback: Callback<ObjectFunction>) -> ClResult {
    context.destructors.add(Destructor::new(&context, callback));
    Ok(())
}
