//! How a call of `printf` reaches the host.
//!
//! It becomes `int printf(const char *format, const ulong *words, ulong word_count)`. Each argument is a [`Header`]
//! word and then one word for each lane: an integer extended as its type says, the bits of a `double`, or an address.

use kernel_ir::{self as ir, Access, Builder, CastOp, HostFunction, Module, Op, Space, Value};

use crate::types::{Number, Pointee, Pointer, Scalar, Type};
use crate::{Body, Overload};

/// The name of the host function.
pub const HOST_FUNCTION: &str = "printf";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Integer,
    Float,
    Pointer,
}

/// Describes the words that follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub kind: Kind,
    pub lanes: u8,
}

impl Header {
    pub fn to_word(self) -> u64 {
        (self.kind as u64) << 8 | u64::from(self.lanes)
    }

    pub fn from_word(word: u64) -> Option<Self> {
        let kind = *[Kind::Integer, Kind::Float, Kind::Pointer].get((word >> 8) as usize)?;
        Some(Self { kind, lanes: word as u8 })
    }
}

/// The overload for the arguments after the format. One that cannot be printed gets a parameter that it does not suit.
pub(crate) fn overload(arguments: &[Type]) -> Overload {
    let pointee = Pointee::Number(Number { scalar: Scalar::Char, lanes: 1 });
    let format = Type::Pointer(Pointer { pointee, space: Space::Constant, is_const: true, is_volatile: false });
    let promoted = arguments.iter().map(|argument| match *argument {
        Type::Number(number) if number.scalar != Scalar::Bool => *argument,
        Type::Pointer(pointer) => {
            Type::Pointer(Pointer { pointee: Pointee::Void, is_const: true, is_volatile: true, ..pointer })
        }
        _ => Type::scalar(Scalar::Int),
    });
    let params = [format].into_iter().chain(promoted).collect();
    Overload { result: Type::scalar(Scalar::Int), params, body: Body::Printf }
}

pub(crate) fn emit(b: &mut Builder, module: &mut Module, params: &[Type], arguments: &[Value]) -> Value {
    let mut words = Vec::new();
    for (param, &argument) in params.iter().zip(arguments).skip(1) {
        let ty = b.ty(argument);
        let (kind, wide) = match param.number().map(|number| number.scalar) {
            None => (Kind::Pointer, argument),
            Some(scalar) if scalar.is_float() => {
                (Kind::Float, b.cast(CastOp::FResize, ty.with_scalar(ir::Scalar::F64), argument))
            }
            Some(scalar) => (Kind::Integer, b.resize_int(argument, ir::Scalar::I64, scalar.is_signed_integer())),
        };
        words.push(b.bits(ir::Type::I64, Header { kind, lanes: ty.lanes as u8 }.to_word()));
        words.extend((0..ty.lanes).map(|lane| b.extract(wide, lane)));
    }
    let buffer = b.temporary(8 * words.len().max(1) as u32, 8);
    for (index, &word) in words.iter().enumerate() {
        let address = b.ptr_add_imm(buffer, 8 * index as i64);
        b.store(address, word, Access::to(Space::Private));
    }
    let count = b.int(ir::Type::I64, words.len() as i64);
    let host = module.host_function(HostFunction {
        name: HOST_FUNCTION.to_owned(),
        params: vec![ir::Type::PTR, ir::Type::PTR, ir::Type::I64],
        result: ir::Type::I32,
        pure: false,
    });
    b.emit(Op::CallHost(host), ir::Type::I32, &[arguments[0], buffer, count])
}
