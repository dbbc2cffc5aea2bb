//! The platform, and finding functions by name.

use std::ffi::CStr;

use opencl_sys::{self as cl, cl_platform_id, cl_platform_info};

use super::{capabilities, check_asks_for_something};
use crate::abi::{Handle, OutList, Reply, extension_function};
use crate::error::ClResult;
use crate::runtime::Platform;

pub fn ids(platforms: OutList<cl_platform_id>) -> ClResult {
    check_asks_for_something(&platforms)?;
    platforms.fill([Platform::get().raw()].into_iter());
    Ok(())
}

/// As loaders do, we take NULL to mean the first platform.
pub fn info(_: Option<Handle<Platform>>, name: cl_platform_info, reply: Reply) -> ClResult {
    match name {
        cl::CL_PLATFORM_PROFILE => reply.text(capabilities::PROFILE),
        cl::CL_PLATFORM_VERSION => reply.text(capabilities::VERSION_TEXT),
        cl::CL_PLATFORM_NUMERIC_VERSION => reply.uint(capabilities::VERSION),
        cl::CL_PLATFORM_NAME | cl::CL_PLATFORM_VENDOR => reply.text(Platform::name()),
        cl::CL_PLATFORM_EXTENSIONS => reply.text(capabilities::extensions_text()),
        cl::CL_PLATFORM_EXTENSIONS_WITH_VERSION => reply.list(&capabilities::extensions_with_versions()),
        cl::CL_PLATFORM_HOST_TIMER_RESOLUTION => reply.ulong(1),
        cl::CL_PLATFORM_ICD_SUFFIX_KHR => reply.text("CLIFT"),
        _ => reply.unknown(name),
    }
}

/// Probing for a function is no error, so an unknown name is just 0.
pub fn function(name: Option<&CStr>) -> ClResult<usize> {
    Ok(name.and_then(|name| extension_function(name.to_bytes())).unwrap_or(0))
}

pub fn own_function(_: Handle<Platform>, name: Option<&CStr>) -> ClResult<usize> {
    function(name)
}

/// The compiler holds nothing between builds that is worth freeing.
pub fn unload_compiler(_: Handle<Platform>) -> ClResult {
    Ok(())
}
