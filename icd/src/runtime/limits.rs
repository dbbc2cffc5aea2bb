//! What the device promises and enforces. `docs/runtime.md` lists these.

pub const GROUP_SIZE: usize = builtins::MAX_GROUP_ITEMS;
/// Groups of a multiple of this many work-items fill whole vectors.
pub const PREFERRED_GROUP_MULTIPLE: usize = 16;
pub const LOCAL_BYTES: usize = 1 << 20;
pub const PARAMETER_BYTES: usize = 4096;
/// Of each kind of kernel argument that has a limit of its own: images, samplers and constant pointers.
pub const ARGUMENTS_OF_A_KIND: u32 = 128;
pub const CONSTANT_BYTES: u64 = 64 << 20;
pub const GLOBAL_VARIABLE_BYTES: usize = 64 << 20;
pub const PRINTF_BYTES: usize = 16 << 20;

/// The alignment of buffers and sub-buffers: that of `double16`.
pub const ALIGNMENT: usize = 128;

pub const IMAGE_2D_EXTENT: usize = 16384;
pub const IMAGE_3D_EXTENT: usize = 2048;
pub const IMAGE_ARRAY_SIZE: usize = 2048;

pub fn image_buffer_pixels() -> usize {
    (allocation_bytes() / 16).min(1 << 27)
}

/// What all allocations together may take. The system promises memory that it does not have, and kills the process
/// that uses it, so this leaves some for the host.
pub fn global_bytes() -> usize {
    let memory = cpu_device::host::memory_bytes() as usize;
    memory - (memory / 4).min(2 << 30)
}

/// The largest buffer or image: half of global memory, so that there is room for a copy.
pub fn allocation_bytes() -> usize {
    (global_bytes() / 2) & !0xf_ffff
}
