//! The fields of an image's descriptor, and what follows from them.

use std::mem::offset_of;
use std::ops::RangeInclusive;

use kernel_ir::abi::ImageDescriptor;
use kernel_ir::{Access, BinaryOp, Builder, ImageKind, Scalar, Space, Type, Value};

use super::Call;
use crate::image::{CHANNEL_ORDERS, CHANNEL_TYPES, log_channel_count, log_channel_size};
use crate::types;

pub(super) fn emit(b: &mut Builder, call: &Call<'_>) -> Value {
    let types::Type::Image(kind, _) = call.params[0] else {
        // A sampler is its own bits.
        return call.args[0];
    };
    let mut load = |ty: Type, offset: usize| {
        let address = b.ptr_add_imm(call.args[0], offset as i64);
        b.load(ty, address, Access { space: Space::Constant, align: ty.bytes() as u16, volatile: false })
    };
    let is_1d = matches!(kind, ImageKind::Image1d | ImageKind::Image1dBuffer | ImageKind::Image1dArray);
    let is_array = matches!(kind, ImageKind::Image1dArray | ImageKind::Image2dArray | ImageKind::Image2dArrayDepth);
    match call.name.trim_start_matches("get_").trim_start_matches("image_") {
        "data" => load(Type::PTR, offset_of!(ImageDescriptor, data)),
        "row_pitch" => load(Type::I64, offset_of!(ImageDescriptor, row_pitch)),
        "slice_pitch" => load(Type::I64, offset_of!(ImageDescriptor, slice_pitch)),
        "width" => load(Type::I32, offset_of!(ImageDescriptor, width)),
        "height" | "rows" if !is_1d => load(Type::I32, offset_of!(ImageDescriptor, height)),
        "depth" | "slices" if kind == ImageKind::Image3d => load(Type::I32, offset_of!(ImageDescriptor, depth)),
        "slices" if is_array => load(Type::I32, offset_of!(ImageDescriptor, array_size)),
        "rows" | "slices" => b.int(Type::I32, 1),
        "channel_order" => load(Type::I32, offset_of!(ImageDescriptor, channel_order)),
        "channel_data_type" => load(Type::I32, offset_of!(ImageDescriptor, channel_type)),
        "log_channel_count" => {
            let order = load(Type::I32, offset_of!(ImageDescriptor, channel_order));
            tabulate(b, order, CHANNEL_ORDERS, log_channel_count)
        }
        "log_channel_size" => {
            let channel_type = load(Type::I32, offset_of!(ImageDescriptor, channel_type));
            tabulate(b, channel_type, CHANNEL_TYPES, log_channel_size)
        }
        name => unreachable!("an image has no field called {name}"),
    }
}

/// `function(key)` for a function with two-bit results, from a table that fits in one constant.
fn tabulate(b: &mut Builder, key: Value, keys: RangeInclusive<u32>, function: fn(u32) -> u32) -> Value {
    let index = b.binary_imm(BinaryOp::Sub, key, (*keys.start()).into());
    let table = b.bits(Type::I64, keys.rev().fold(0, |table, key| table << 2 | u64::from(function(key))));
    let shift = b.add(index, index);
    let shift = b.resize_int(shift, Scalar::I64, false);
    let shifted = b.binary(BinaryOp::LShr, table, shift);
    let entry = b.resize_int(shifted, Scalar::I32, false);
    b.binary_imm(BinaryOp::And, entry, 3)
}
