//! What the API layer must agree on with the image built-ins: formats, samplers and fill colours.
//!
//! Channel orders, channel types and addressing modes have the values that the OpenCL API gives them.

use std::ops::RangeInclusive;

const R: u32 = 0x10B0;
const A: u32 = 0x10B1;
const RG: u32 = 0x10B2;
const RA: u32 = 0x10B3;
const RGB: u32 = 0x10B4;
const RGBA: u32 = 0x10B5;
const BGRA: u32 = 0x10B6;
const ARGB: u32 = 0x10B7;
const INTENSITY: u32 = 0x10B8;
const LUMINANCE: u32 = 0x10B9;
const DEPTH: u32 = 0x10BD;
const SRGBA: u32 = 0x10C1;
const SBGRA: u32 = 0x10C2;
const ABGR: u32 = 0x10C3;

const SNORM_INT8: u32 = 0x10D0;
const SNORM_INT16: u32 = 0x10D1;
const UNORM_INT8: u32 = 0x10D2;
const UNORM_INT16: u32 = 0x10D3;
const UNORM_SHORT_565: u32 = 0x10D4;
const UNORM_SHORT_555: u32 = 0x10D5;
const UNORM_INT_101010: u32 = 0x10D6;
const SIGNED_INT8: u32 = 0x10D7;
const SIGNED_INT16: u32 = 0x10D8;
const SIGNED_INT32: u32 = 0x10D9;
const UNSIGNED_INT8: u32 = 0x10DA;
const UNSIGNED_INT16: u32 = 0x10DB;
const UNSIGNED_INT32: u32 = 0x10DC;
const HALF_FLOAT: u32 = 0x10DD;
const FLOAT: u32 = 0x10DE;

const FRACTIONS: &[u32] = &[SNORM_INT8, SNORM_INT16, UNORM_INT8, UNORM_INT16, HALF_FLOAT, FLOAT];
const INTEGERS: &[u32] = &[SIGNED_INT8, SIGNED_INT16, SIGNED_INT32, UNSIGNED_INT8, UNSIGNED_INT16, UNSIGNED_INT32];

/// Each of the orders goes with each of the types.
const SUPPORTED: [(&[u32], &[u32]); 6] = [
    (&[RGBA, R, A, RG, RA, INTENSITY, LUMINANCE], FRACTIONS),
    (&[RGBA, R, A, RG, RA], INTEGERS),
    (&[BGRA, ARGB, ABGR], &[SNORM_INT8, UNORM_INT8, SIGNED_INT8, UNSIGNED_INT8]),
    (&[RGB], &[UNORM_SHORT_565, UNORM_SHORT_555, UNORM_INT_101010]),
    (&[DEPTH], &[UNORM_INT16, FLOAT]),
    (&[SRGBA, SBGRA], &[UNORM_INT8]),
];

/// The most pixels that an image may span, padding included, since the built-ins index them in 32 bits. Both pitches
/// must be multiples of the size of a pixel.
pub const MAX_IMAGE_PIXELS: u64 = i32::MAX as u64;

pub(crate) const CHANNEL_ORDERS: RangeInclusive<u32> = R..=ABGR;
pub(crate) const CHANNEL_TYPES: RangeInclusive<u32> = SNORM_INT8..=FLOAT;

/// The base-2 logarithm of the number of channels. A packed pixel counts as one.
pub(crate) fn log_channel_count(channel_order: u32) -> u32 {
    match channel_order {
        RGBA | BGRA | ARGB | ABGR | SRGBA | SBGRA => 2,
        RG | RA => 1,
        _ => 0,
    }
}

/// The base-2 logarithm of the size of a channel in bytes.
pub(crate) fn log_channel_size(channel_type: u32) -> u32 {
    match channel_type {
        SNORM_INT8 | UNORM_INT8 | SIGNED_INT8 | UNSIGNED_INT8 => 0,
        UNORM_INT_101010 | SIGNED_INT32 | UNSIGNED_INT32 | FLOAT => 2,
        _ => 1,
    }
}

/// A `cl_image_format` that the built-ins can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    pub channel_order: u32,
    pub channel_type: u32,
}

impl Format {
    /// Every supported format.
    pub fn all() -> impl Iterator<Item = Self> {
        SUPPORTED.into_iter().flat_map(|(orders, types)| {
            orders.iter().flat_map(move |&channel_order| {
                types.iter().map(move |&channel_type| Self { channel_order, channel_type })
            })
        })
    }

    /// The format, if it is supported.
    pub fn new(channel_order: u32, channel_type: u32) -> Option<Self> {
        Self::all().find(|format| *format == Self { channel_order, channel_type })
    }

    /// The size of a pixel in bytes.
    pub fn pixel_size(self) -> usize {
        1 << (log_channel_count(self.channel_order) + log_channel_size(self.channel_type))
    }

    /// Whether to list the format for images that kernels write. The host can fill any.
    pub fn is_writable(self) -> bool {
        !matches!(self.channel_order, SRGBA | SBGRA)
    }

    /// Whether the format is for depth images, which are 2D images or arrays of them.
    pub fn is_depth(self) -> bool {
        self.channel_order == DEPTH
    }
}

/// The value of a `sampler_t`, which is that of the same `CLK_*` flags in a kernel, from a `cl_addressing_mode` and a
/// `cl_filter_mode`. `None` if either is invalid.
pub fn sampler_bits(normalized_coords: bool, addressing_mode: u32, filter_mode: u32) -> Option<u32> {
    const ADDRESS_NONE: u32 = 0x1130;
    const FILTER_NEAREST: u32 = 0x1140;
    let addressing = addressing_mode.checked_sub(ADDRESS_NONE).filter(|index| *index < 5)?;
    let filter = filter_mode.checked_sub(FILTER_NEAREST).filter(|index| *index < 2)?;
    Some(u32::from(normalized_coords) | addressing << 1 | 0x10 << filter)
}

/// The name of the kernel in [`FILL_SOURCE`].
pub const FILL_KERNEL: &str = "convert_fill_colour";

/// A program that turns the colour of `clEnqueueFillImage` into one pixel. Run one work-item, with a 1D image of one
/// pixel in the format to fill (a depth format too), and the bytes of the colour (4 for a depth) padded to 16.
pub const FILL_SOURCE: &str = "
kernel void convert_fill_colour(write_only image1d_t pixel, uint4 colour) {
    int type = get_image_channel_data_type(pixel);
    if (type >= CLK_SIGNED_INT8 && type <= CLK_SIGNED_INT32) write_imagei(pixel, 0, as_int4(colour));
    else if (type >= CLK_UNSIGNED_INT8 && type <= CLK_UNSIGNED_INT32) write_imageui(pixel, 0, colour);
    else write_imagef(pixel, 0, as_float4(colour));
}
";
