//! The versions, extensions and features that the platform and the device report.

use opencl_sys::{CL_NAME_VERSION_MAX_NAME_SIZE, cl_name_version, cl_version, make_version};
use spirv_frontend::support as spirv;

pub const VERSION: cl_version = make_version(3, 1, 0);
pub const VERSION_TEXT: &str = concat!("OpenCL 3.1 Clift ", env!("CARGO_PKG_VERSION"));
pub const PROFILE: &str = "FULL_PROFILE";

/// Extensions that add only to the API. The front end lists those that add to the language.
const API_EXTENSIONS: &[&str] = &[
    "cl_khr_icd",
    "cl_khr_create_command_queue",
    "cl_khr_device_uuid",
    "cl_khr_extended_versioning",
    "cl_khr_image2d_from_buffer",
    "cl_khr_suggested_local_work_size",
    "cl_intel_unified_shared_memory",
];

/// The platform has one device, and so the same extensions.
fn extensions() -> impl Iterator<Item = &'static str> {
    let of_api = API_EXTENSIONS.iter().copied().filter(|name| !clc_frontend::EXTENSIONS.contains(name));
    of_api.chain(clc_frontend::EXTENSIONS.iter().copied()).chain(spirv::OPENCL_EXTENSIONS)
}

pub fn has_extension(name: &str) -> bool {
    extensions().any(|extension| extension == name)
}

pub fn has_feature(name: &str) -> bool {
    clc_frontend::FEATURES.contains(&name)
}

pub fn extensions_text() -> String {
    extensions().collect::<Vec<_>>().join(" ")
}

pub fn extensions_with_versions() -> Vec<cl_name_version> {
    let version = |name| match name {
        "cl_khr_integer_dot_product" => make_version(2, 0, 0),
        "cl_intel_unified_shared_memory" => make_version(1, 1, 0),
        _ => make_version(1, 0, 0),
    };
    extensions().map(|name| name_version(name, version(name))).collect()
}

pub fn features() -> Vec<cl_name_version> {
    clc_frontend::FEATURES.iter().map(|name| name_version(name, make_version(3, 0, 0))).collect()
}

pub fn language_versions() -> [cl_name_version; 5] {
    [(1, 0), (1, 1), (1, 2), (3, 0), (3, 1)]
        .map(|(major, minor)| name_version("OpenCL C", make_version(major, minor, 0)))
}

pub fn il_versions() -> [cl_name_version; spirv::VERSIONS.len()] {
    spirv::VERSIONS.map(|(major, minor)| name_version("SPIR-V", make_version(major, minor, 0)))
}

pub fn il_versions_text() -> String {
    spirv::VERSIONS.map(|(major, minor)| format!("SPIR-V_{major}.{minor}")).join(" ")
}

fn name_version(text: &str, version: cl_version) -> cl_name_version {
    let mut name = [0; CL_NAME_VERSION_MAX_NAME_SIZE];
    name[..text.len()].copy_from_slice(text.as_bytes());
    cl_name_version { version, name }
}
