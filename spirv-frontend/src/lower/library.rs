//! Calls of the built-ins of OpenCL C, chosen by name and by the types that the IR gives their arguments.

use std::rc::Rc;

use builtins::{Number, Overload, Pointee, Pointer, Scalar};
use kernel_ir::{self as ir, Func, Space, Value, Values};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Lowerer;
use crate::Error;
use crate::error::{Result, error};
use crate::instruction::Id;
use crate::link::types::Kind;

/// How an instruction reads its integers, whose types do not say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sign {
    Signed,
    Unsigned,
}

impl Sign {
    /// The floats, and the integers of this sign.
    pub fn scalars(self) -> impl Iterator<Item = Scalar> {
        let suits = move |scalar: &Scalar| scalar.is_float() || scalar.is_signed_integer() == (self == Self::Signed);
        Scalar::NUMBERS.into_iter().filter(suits)
    }

    pub fn number(self, ty: ir::Type) -> Result<Number> {
        let mut numbers = self.scalars().map(|scalar| Number { scalar, lanes: ty.lanes as u8 });
        let number = numbers.find(|number| number.ir() == ty && builtins::WIDTHS.contains(&number.lanes));
        number.ok_or_else(|| error!("no built-in function takes or gives {ty}"))
    }
}

/// A value, and the nearest type in OpenCL C.
pub(super) type Argument = (Value, builtins::Type);

type Request = (String, SmallVec<[builtins::Type; 4]>, Option<ir::Type>);

/// An overload, and its function unless it is emitted in place.
type Found = Rc<(Overload, Option<Func>)>;

/// What each request got.
#[derive(Default)]
pub(crate) struct Overloads(FxHashMap<Request, Option<Found>>);

fn held(ty: builtins::Type) -> ir::Type {
    match ty {
        builtins::Type::Void => ir::Type::VOID,
        builtins::Type::Number(number) => number.ir(),
        builtins::Type::Pointer(_) | builtins::Type::Image(..) => ir::Type::PTR,
        builtins::Type::Sampler => ir::Type::I32,
        builtins::Type::Event => ir::Type::I64,
    }
}

/// How well an argument suits a parameter, if it does at all. A scalar serves for every lane.
fn fit(argument: builtins::Type, parameter: builtins::Type) -> Option<u32> {
    use builtins::Type::{Number, Pointer};
    match (argument, parameter) {
        _ if argument == parameter => Some(4),
        (Number(given), Number(wanted)) if given.ir() == wanted.ir() => Some(3),
        (Number(given), Number(wanted)) => {
            (given.ir() == wanted.ir().lane()).then_some(u32::from(given.scalar == wanted.scalar))
        }
        (Pointer(given), Pointer(wanted)) => {
            Some(2 * u32::from(given.space == wanted.space) + u32::from(given.pointee == wanted.pointee))
        }
        _ => None,
    }
}

fn choose((name, arguments, result): &Request) -> Option<Overload> {
    let score = |overload: &Overload| {
        let fits = arguments.iter().zip(&overload.params).map(|(&argument, &parameter)| fit(argument, parameter));
        fits.sum::<Option<u32>>().filter(|_| result.is_none_or(|result| result == held(overload.result)))
    };
    let candidates = builtins::lookup(name)?.candidates(arguments).into_iter().rev();
    candidates.filter_map(|overload| Some((score(&overload)?, overload))).max_by_key(|(score, _)| *score).map(|it| it.1)
}

impl Lowerer<'_, '_> {
    pub(super) fn number_argument(&self, value: Value, sign: Sign) -> Result<Argument> {
        Ok((value, builtins::Type::Number(sign.number(self.b.ty(value))?)))
    }

    /// What it points to is left open, since the other types decide that.
    pub(super) fn pointer_argument(address: Value, space: Space) -> Argument {
        let pointer = Pointer { pointee: Pointee::Void, space, is_const: false, is_volatile: false };
        (address, builtins::Type::Pointer(pointer))
    }

    pub(super) fn uint_argument(&mut self, number: u32) -> Argument {
        (self.b.bits(ir::Type::I32, number.into()), builtins::Type::scalar(Scalar::UInt))
    }

    /// An operand as it is, but that a boolean becomes an `int`.
    pub(super) fn argument(&mut self, id: Id, sign: Sign) -> Result<Argument> {
        let ty = self.type_of(id)?;
        let value = if ty.held().is_int() { self.integer(id, sign)? } else { self.operand(id)? };
        match ty.kind {
            Kind::Number { held, .. } if held.is_bool() => {
                let value = self.b.resize_int(value, ir::Scalar::I32, false);
                self.number_argument(value, Sign::Signed)
            }
            Kind::Number { .. } => self.number_argument(value, sign),
            Kind::Pointer { .. } => Ok(Self::pointer_argument(value, self.pointer(id)?.space)),
            Kind::Image(kind, access) => Ok((value, builtins::Type::Image(kind, access))),
            Kind::Sampler => Ok((value, builtins::Type::Sampler)),
            Kind::Event => Ok((value, builtins::Type::Event)),
            _ => Err(error!("no built-in function takes a value such as %{id}")),
        }
    }

    /// One integer, made as wide as `scalar`.
    pub(super) fn index_argument(&mut self, id: Id, scalar: ir::Scalar) -> Result<Argument> {
        let value = self.index(id, scalar, Sign::Unsigned)?;
        self.number_argument(value, Sign::Unsigned)
    }

    /// Calls a built-in that gives a value, of type `result` if that is not `None`.
    pub(super) fn library(&mut self, name: &str, arguments: &[Argument], result: Option<ir::Type>) -> Result<Value> {
        self.perform(name, arguments, result)?.ok_or_else(|| missing(name, arguments))
    }

    /// Calls a built-in that may give nothing.
    pub(super) fn perform(
        &mut self,
        name: &str,
        arguments: &[Argument],
        result: Option<ir::Type>,
    ) -> Result<Option<Value>> {
        let found = self.find(name, arguments, result)?.ok_or_else(|| missing(name, arguments))?;
        let (overload, function) = &*found;
        let widen = |(&(value, _), &parameter): (&Argument, &builtins::Type)| match self.b.ty(value) == held(parameter)
        {
            true => value,
            false => self.b.splat(value, held(parameter).lanes),
        };
        let values: Values = arguments.iter().zip(&overload.params).map(widen).collect();
        match *function {
            Some(callee) => self.call_function(callee, held(overload.result), &values),
            None => Ok(overload.emit(&mut self.b, self.linker.module(), &values)),
        }
    }

    pub(super) fn has_overload(&mut self, name: &str, arguments: &[Argument]) -> Result<bool> {
        Ok(self.find(name, arguments, None)?.is_some())
    }

    fn find(&mut self, name: &str, arguments: &[Argument], result: Option<ir::Type>) -> Result<Option<Found>> {
        let request = (name.into(), arguments.iter().map(|&(_, ty)| ty).collect(), result);
        if let Some(known) = self.linker.overloads.0.get(&request) {
            return Ok(known.clone());
        }
        let found = match choose(&request) {
            Some(overload) => {
                let function = self.linker.joint.builtin(&overload).map_err(Error)?;
                Some(Rc::new((overload, function)))
            }
            None => None,
        };
        self.linker.overloads.0.insert(request, found.clone());
        Ok(found)
    }
}

fn missing(name: &str, arguments: &[Argument]) -> Error {
    let types: Vec<_> = arguments.iter().map(|(_, ty)| ty.to_string()).collect();
    error!("there is no built-in function {name}({}) with this result", types.join(", "))
}
