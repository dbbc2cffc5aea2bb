//! Calls for what OpenCL 3.1 lets a device leave out. Each gives the error that the specification names for that case.

use crate::abi::{Handle, Unused};
use crate::error::{ClResult, error};
use crate::runtime::{Context, Device, Memory, Program, Queue};

const NO_GRAPHICS: &str = "Clift shares nothing with OpenGL or EGL";

pub fn from_graphics(_: Handle<Context>, _: Unused) -> ClResult<usize> {
    Err(error!(InvalidContext, "{NO_GRAPHICS}"))
}

pub fn graphics_info(_: Handle<Memory>, _: Unused) -> ClResult {
    Err(error!(InvalidGlObject, "{NO_GRAPHICS}"))
}

pub fn graphics_context_info(_: Unused, _: Unused) -> ClResult {
    Err(error!(InvalidOperation, "{NO_GRAPHICS}"))
}

pub fn share_graphics(_: Handle<Queue>, _: Unused, _: Unused) -> ClResult {
    Err(error!(InvalidContext, "{NO_GRAPHICS}"))
}

pub fn fission(_: Handle<Device>, _: Unused) -> ClResult {
    Err(error!(InvalidOperation, "Clift has clCreateSubDevices, but not cl_ext_device_fission"))
}

pub fn set_queue_property(_: Handle<Queue>, _: Unused) -> ClResult {
    Err(error!(InvalidOperation, "since OpenCL 1.1, a queue's properties cannot change"))
}

pub fn create_pipe(_: Handle<Context>, _: Unused) -> ClResult<usize> {
    Err(error!(InvalidOperation, "the device has no pipes"))
}

pub fn pipe_info(_: Handle<Memory>, _: Unused, _: Unused) -> ClResult {
    Err(error!(InvalidMemObject, "the device has no pipes"))
}

pub fn set_default_device_queue(_: Handle<Context>, _: Unused, _: Unused) -> ClResult {
    Err(error!(InvalidOperation, "the device has no queues of its own"))
}

pub fn set_program_release_callback(_: Handle<Program>, _: Unused) -> ClResult {
    Err(error!(InvalidOperation, "programs have no destructors to wait for"))
}
