//! Loads and stores of vectors of any length, which touch exactly their bytes.

use super::registers::{Registers, register_type};
use super::shuffles::{Source, assemble};
use crate::{Access, Builder, Op, Scalar, Type, Value};

/// The pieces, by offset, in which fewer than 16 bytes move. Floats go straight to and from vector registers.
fn pieces(bytes: u32) -> impl Iterator<Item = (u32, Scalar)> {
    let present =
        [Scalar::F64, Scalar::F32, Scalar::I16, Scalar::I8].into_iter().filter(move |piece| bytes & piece.bytes() != 0);
    present.map(move |piece| (bytes & !(2 * piece.bytes() - 1), piece))
}

fn half_of(register: Value, ty: Type, half: u16) -> impl Iterator<Item = Source> {
    (0..ty.lanes).map(move |lane| Some((register, half * ty.lanes + lane)))
}

/// The type of half of a register.
fn half_type(ty: Type) -> Type {
    ty.with_lanes(ty.lanes / 2)
}

/// The mask for the first `bytes` of a register, if one access under it is to replace several of the parts.
fn leading_mask(b: &mut Builder, ty: Type, bytes: u32) -> Option<Value> {
    let lanes = (0..ty.lanes.into()).map(|lane: u32| if lane * ty.scalar.bytes() < bytes { u64::MAX } else { 0 });
    (bytes > 32).then(|| b.lane_bits(ty.as_int().scalar, lanes))
}

/// Each register's offset in memory, and how many of its bytes belong to the vector.
pub(super) fn extents(ty: Type, per: u16) -> impl Iterator<Item = (i64, u32)> {
    let step = u32::from(per) * ty.scalar.bytes();
    (0..ty.bytes()).step_by(step as usize).map(move |offset| (offset.into(), step.min(ty.bytes() - offset)))
}

pub(super) fn load(b: &mut Builder, ty: Type, per: u16, address: Value, access: Access) -> Registers {
    let values = extents(ty, per).map(|(offset, bytes)| {
        let address = b.ptr_add_imm(address, offset);
        load_register(b, register_type(ty.scalar, per), bytes, address, access)
    });
    Registers::new(values.collect(), ty, per)
}

fn load_register(b: &mut Builder, ty: Type, bytes: u32, address: Value, access: Access) -> Value {
    if bytes == ty.bytes() {
        return b.load(ty, address, access);
    }
    if let Some(mask) = leading_mask(b, ty, bytes) {
        return b.emit(Op::MaskedLoad(access), ty, &[address, mask]);
    }
    if ty.bytes() > 16 {
        let (half, size) = (half_type(ty), ty.bytes() / 2);
        let upper = b.ptr_add_imm(address, size.into());
        let low = load_register(b, half, bytes.min(size), address, access);
        let high = load_register(b, half, bytes.saturating_sub(size), upper, access);
        return assemble(b, ty, &half_of(low, half, 0).chain(half_of(high, half, 0)).collect::<Vec<_>>());
    }
    let mut register = b.undef(ty);
    for (offset, piece) in pieces(bytes) {
        let address = b.ptr_add_imm(address, offset.into());
        let (loaded, as_pieces) = (b.load(piece.into(), address, access), b.bitcast(register_type(piece, 1), register));
        register = b.insert(as_pieces, (offset / piece.bytes()) as u16, loaded);
    }
    b.bitcast(ty, register)
}

pub(super) fn store(b: &mut Builder, vector: &Registers, address: Value, access: Access) {
    for ((offset, bytes), &register) in extents(vector.ty, vector.per).zip(&vector.values) {
        let address = b.ptr_add_imm(address, offset);
        store_register(b, register, bytes, address, access);
    }
}

fn store_register(b: &mut Builder, register: Value, bytes: u32, address: Value, access: Access) {
    let ty = b.ty(register);
    if bytes == ty.bytes() {
        return b.store(address, register, access);
    }
    if let Some(mask) = leading_mask(b, ty, bytes) {
        b.emit(Op::MaskedStore(access), Type::VOID, &[address, register, mask]);
        return;
    }
    if ty.bytes() > 16 {
        let (half, size) = (half_type(ty), ty.bytes() / 2);
        for number in 0..bytes.div_ceil(size) {
            let part = assemble(b, half, &half_of(register, half, number as u16).collect::<Vec<_>>());
            let address = b.ptr_add_imm(address, (size * number).into());
            store_register(b, part, (bytes - size * number).min(size), address, access);
        }
        return;
    }
    for (offset, piece) in pieces(bytes) {
        let as_pieces = b.bitcast(register_type(piece, 1), register);
        let (value, address) =
            (b.extract(as_pieces, (offset / piece.bytes()) as u16), b.ptr_add_imm(address, offset.into()));
        b.store(address, value, access);
    }
}
