//! SPIR-V's types, laid out as OpenCL C lays out its own.

use std::rc::Rc;

use kernel_ir::{self as ir, ImageAccess, ImageKind, Scalar, Space};
use rspirv::spirv::{AccessQualifier, Decoration, Dim, Op, StorageClass};

use super::{Linker, UnitIndex};
use crate::error::{Result, bail, ensure, error};
use crate::instruction::{Id, Instruction};
use crate::{limits, lower};

#[derive(Clone)]
pub(crate) struct Type {
    pub kind: Kind,
    pub bytes: u32,
    pub align: u32,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Also an opaque type.
    Void,
    /// A boolean, an integer or a float, or a vector of them. An integer of an odd number of `bits` is held in the
    /// next wider type, with the spare bits clear.
    Number {
        held: ir::Type,
        bits: u32,
    },
    Pointer {
        to: Id,
        space: Space,
    },
    Array {
        of: Id,
        length: u64,
    },
    /// The type and the offset of each member.
    Struct(Rc<[(Id, u32)]>),
    Image(ImageKind, ImageAccess),
    Sampler,
    /// An image of this type, and at [`SAMPLER_OFFSET`] a sampler.
    SampledImage(Id),
    Event,
}

pub(crate) const SAMPLER_OFFSET: i64 = 8;

impl Type {
    fn new(kind: Kind, bytes: u32) -> Self {
        Self { kind, bytes, align: bytes.max(1) }
    }

    /// `scalar` holds `bits`, and perhaps more.
    pub fn number(scalar: Scalar, bits: u32, lanes: u16) -> Self {
        let bytes = (scalar.bytes() * u32::from(lanes)).next_power_of_two();
        Self::new(Kind::Number { held: ir::Type::new(scalar, lanes), bits }, bytes)
    }

    /// The type of a value in the IR. That of an aggregate is the address of a private copy, which nothing changes.
    pub fn held(&self) -> ir::Type {
        match self.kind {
            Kind::Void => ir::Type::VOID,
            Kind::Number { held, .. } => held,
            Kind::Sampler => ir::Type::I32,
            Kind::Event => ir::Type::I64,
            _ => ir::Type::PTR,
        }
    }

    /// The same in memory, or as an argument or a result, where a boolean is a byte.
    pub fn stored(&self) -> ir::Type {
        let held = self.held();
        if held.is_bool() { held.with_scalar(Scalar::I8) } else { held }
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Array { .. } | Kind::Struct(_) | Kind::SampledImage(_))
    }

    /// The width of a lane.
    pub fn bits(&self) -> u32 {
        if let Kind::Number { bits, .. } = self.kind { bits } else { self.held().scalar.bits() }
    }

    /// How many bits of each lane of an integer are spare.
    pub fn spare_bits(&self) -> u32 {
        self.held().scalar.bits() - self.bits()
    }
}

pub(crate) fn space_of(class: StorageClass) -> Option<Space> {
    Some(match class {
        StorageClass::Function | StorageClass::Input => Space::Private,
        StorageClass::Workgroup => Space::Local,
        StorageClass::CrossWorkgroup => Space::Global,
        StorageClass::UniformConstant => Space::Constant,
        StorageClass::Generic => Space::Generic,
        _ => return None,
    })
}

/// The space of the storage class in operand `index`.
pub(crate) fn space(instruction: Instruction<'_>, index: usize) -> Result<Space> {
    let class = instruction.named(index, StorageClass::from_u32)?;
    space_of(class).ok_or_else(|| error!("the storage class {class:?} of {instruction} is not supported"))
}

impl Linker<'_> {
    pub fn ty(&mut self, unit: UnitIndex, id: Id) -> Result<Type> {
        if let Some(known) = self.types.get(&(unit, id)) {
            return Ok(known.clone());
        }
        let definition = self.il(unit).definition(id)?;
        self.enter(definition)?;
        let ty = self.lay_out(unit, definition)?;
        self.leave();
        self.types.insert((unit, id), ty.clone());
        Ok(ty)
    }

    fn lay_out(&mut self, unit: UnitIndex, definition: Instruction<'_>) -> Result<Type> {
        Ok(match definition.op {
            Op::TypeVoid | Op::TypeOpaque => Type::new(Kind::Void, 0),
            Op::TypeBool => Type::number(Scalar::Bool, 1, 1),
            Op::TypeInt => match definition.word(0)? {
                bits @ 1..=64 => Type::number(Scalar::int(bits.next_power_of_two().max(8)), bits, 1),
                bits => bail!("{definition} has {bits} bits, and the device has integers of up to 64"),
            },
            Op::TypeFloat => match *definition.operands {
                [16] => Type::number(Scalar::F16, 16, 1),
                [32] => Type::number(Scalar::F32, 32, 1),
                [64] => Type::number(Scalar::F64, 64, 1),
                _ => return Err(definition.unsupported()),
            },
            Op::TypeVector => match (self.ty(unit, definition.word(0)?)?.kind, definition.word(1)?) {
                (Kind::Number { held, bits }, lanes @ 1..=limits::LANES) if !held.is_vector() => {
                    Type::number(held.scalar, bits, lanes as u16)
                }
                _ => bail!("{definition} is not a vector of 1 to {} numbers", limits::LANES),
            },
            Op::TypePointer => Type::new(Kind::Pointer { to: definition.word(1)?, space: space(definition, 0)? }, 8),
            Op::TypeArray => {
                let [of, length] = definition.words()?;
                let (element, length) = (self.ty(unit, of)?, lower::integer_constant(self, unit, length)?);
                let bytes = size(definition, length.saturating_mul(element.bytes.into()))?;
                Type { kind: Kind::Array { of, length }, bytes, align: element.align }
            }
            Op::TypeStruct => self.lay_out_struct(unit, definition)?,
            Op::TypeImage => Type::new(image(definition)?, 8),
            Op::TypeSampler => Type::new(Kind::Sampler, 4),
            Op::TypeSampledImage => Type::new(Kind::SampledImage(definition.word(0)?), 16),
            Op::TypeEvent => Type::new(Kind::Event, 8),
            _ => bail!("{definition} is not a type of value that the device supports"),
        })
    }

    fn lay_out_struct(&mut self, unit: UnitIndex, definition: Instruction<'_>) -> Result<Type> {
        let is_packed = self.il(unit).decoration(definition.id, Decoration::CPacked).is_some();
        let (mut members, mut end, mut align) = (Vec::new(), 0u64, 1);
        for id in self.il(unit).constituents(definition) {
            let member = self.ty(unit, id)?;
            let member_align = if is_packed { 1 } else { member.align };
            let offset = size(definition, end.next_multiple_of(member_align.into()))?;
            members.push((id, offset));
            (end, align) = (u64::from(offset) + u64::from(member.bytes), align.max(member_align));
        }
        let bytes = size(definition, end.next_multiple_of(align.into()))?;
        Ok(Type { kind: Kind::Struct(members.into()), bytes, align })
    }

    /// The type and the offset of one part of an array, a struct or a vector.
    pub fn part(&mut self, unit: UnitIndex, whole: &Type, index: u64) -> Result<(Type, u32)> {
        match &whole.kind {
            &Kind::Array { of, length } if index < length => {
                let element = self.ty(unit, of)?;
                let offset = index * u64::from(element.bytes);
                Ok((element, offset as u32))
            }
            Kind::Struct(members) if let Some(&(id, offset)) = members.get(index as usize) => {
                Ok((self.ty(unit, id)?, offset))
            }
            &Kind::Number { held, bits } if index < held.lanes.into() => {
                Ok((Type::number(held.scalar, bits, 1), index as u32 * held.scalar.bytes()))
            }
            _ => bail!("the composite has no part {index}"),
        }
    }

    /// The alignment of a variable of type `ty`.
    pub fn alignment(&mut self, unit: UnitIndex, variable: Id, ty: &Type) -> Result<u32> {
        let il = self.il(unit);
        let asked = match [Decoration::Alignment, Decoration::AlignmentId].map(|kind| il.decoration(variable, kind)) {
            [Some(literal), _] => literal.word(0)?.into(),
            [_, Some(constant)] => lower::integer_constant(self, unit, constant.word(0)?)?,
            _ => 1,
        };
        let is_allowed = asked.is_power_of_two() && asked <= limits::ALIGNMENT.into();
        ensure!(is_allowed, "the alignment of %{variable} is not a power of two up to {}", limits::ALIGNMENT);
        Ok(ty.align.max(asked as u32))
    }
}

fn size(definition: Instruction<'_>, bytes: u64) -> Result<u32> {
    ensure!(bytes < limits::OBJECT_BYTES, "{definition} is too large: the limit is {} bytes", limits::OBJECT_BYTES);
    Ok(bytes as u32)
}

fn image(definition: Instruction<'_>) -> Result<Kind> {
    let [_, _, depth, arrayed, multisampled] = definition.words()?;
    let kind = match (definition.named(1, Dim::from_u32)?, depth == 1, arrayed == 1, multisampled) {
        (Dim::Dim1D, false, false, 0) => ImageKind::Image1d,
        (Dim::Dim1D, false, true, 0) => ImageKind::Image1dArray,
        (Dim::DimBuffer, false, false, 0) => ImageKind::Image1dBuffer,
        (Dim::Dim2D, false, false, 0) => ImageKind::Image2d,
        (Dim::Dim2D, false, true, 0) => ImageKind::Image2dArray,
        (Dim::Dim2D, true, false, 0) => ImageKind::Image2dDepth,
        (Dim::Dim2D, true, true, 0) => ImageKind::Image2dArrayDepth,
        (Dim::Dim3D, false, false, 0) => ImageKind::Image3d,
        _ => bail!("{definition} is a kind of image that the device does not have"),
    };
    let access = match definition.named(7, AccessQualifier::from_u32)? {
        AccessQualifier::ReadOnly => ImageAccess::ReadOnly,
        AccessQualifier::WriteOnly => ImageAccess::WriteOnly,
        AccessQualifier::ReadWrite => ImageAccess::ReadWrite,
    };
    Ok(Kind::Image(kind, access))
}
