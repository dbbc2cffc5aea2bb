//! Reading, writing and asking about images.

use kernel_ir::{self as ir, BinaryOp, Comparison, ImageKind, Scalar, Value, Values};
use rspirv::spirv::{ImageChannelDataType, ImageOperands, Op};

use super::library::Argument;
use super::memory::PRIVATE;
use super::{Lowerer, Sign};
use crate::error::{Result, bail, ensure};
use crate::instruction::{Id, Instruction};
use crate::link::types::{Kind, SAMPLER_OFFSET};

/// SPIR-V counts channel orders and types from these.
const CL_R: i64 = 0x10b0;
const CL_SNORM_INT8: i64 = 0x10d0;

/// The functions that give an image's size, in the order of its coordinates.
fn extents(kind: ImageKind) -> &'static [&'static str] {
    use ImageKind::*;
    match kind {
        Image1d | Image1dBuffer => &["width"],
        Image1dArray => &["width", "array_size"],
        Image2d | Image2dDepth => &["width", "height"],
        Image2dArray | Image2dArrayDepth => &["width", "height", "array_size"],
        Image3d => &["width", "height", "depth"],
    }
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn image(&mut self, at: Instruction<'a>) -> Result<Option<Value>> {
        let id = at.word(0)?;
        if at.op == Op::SampledImage {
            let (ty, image) = (self.ty(at.ty)?, self.operand_of(id, ir::Type::PTR)?);
            ensure!(matches!(ty.kind, Kind::SampledImage(_)), "the result is not a sampled image");
            let (both, sampler) = (self.temporary(&ty), self.operand_of(at.word(1)?, ir::Type::I32)?);
            let second = self.b.ptr_add_imm(both, SAMPLER_OFFSET);
            self.b.store(both, image, PRIVATE);
            self.b.store(second, sampler, PRIVATE);
            return Ok(Some(both));
        }
        let (mut arguments, kind) = self.image_and_sampler(id)?;
        if at.op == Op::Image {
            return Ok(Some(arguments[0].0));
        }
        let coordinates = self.operand(at.word(1)?)?;
        let coordinates = self.with_lanes(coordinates, extents(kind).len().next_power_of_two() as u16);
        arguments.push(self.number_argument(coordinates, Sign::Signed)?);
        let has_colours = !matches!(kind, ImageKind::Image2dDepth | ImageKind::Image2dArrayDepth);
        let lanes = if has_colours { 4 } else { 1 };
        let texel = if at.op == Op::ImageWrite { Some(self.operand(at.word(2)?)?) } else { None };
        let ty = if let Some(texel) = texel { self.b.ty(texel) } else { self.ty(at.ty)?.held() };
        let texel = texel.map(|texel| self.with_lanes(texel, lanes));
        let operands = at.operands.get(2 + usize::from(texel.is_some())).copied().unwrap_or(0);
        let is_signed = self.has_signed_channels(arguments[0], ty, ImageOperands::from_bits_retain(operands))?;
        let result = self.either(is_signed, |this, is_signed| {
            let (suffix, sign) = match (ty.scalar, is_signed) {
                (Scalar::F16, _) => ("h", Sign::Signed),
                (Scalar::F32, _) => ("f", Sign::Signed),
                (_, true) => ("i", Sign::Signed),
                (_, false) => ("ui", Sign::Unsigned),
            };
            let Some(texel) = texel else {
                return this.perform(&format!("read_image{suffix}"), &arguments, Some(ty.with_lanes(lanes)));
            };
            let arguments = [&arguments[..], &[this.number_argument(texel, sign)?]].concat();
            this.perform(&format!("write_image{suffix}"), &arguments, None)
        })?;
        Ok(result.map(|colour| self.with_lanes(colour, ty.lanes)))
    }

    fn image_and_sampler(&mut self, id: Id) -> Result<(Vec<Argument>, ImageKind)> {
        let (value, ty) = (self.operand(id)?, self.type_of(id)?);
        match ty.kind {
            Kind::Image(kind, access) => Ok((vec![(value, builtins::Type::Image(kind, access))], kind)),
            Kind::SampledImage(image) if let Kind::Image(kind, access) = self.ty(image)?.kind => {
                let second = self.b.ptr_add_imm(value, SAMPLER_OFFSET);
                let image = (self.b.load(ir::Type::PTR, value, PRIVATE), builtins::Type::Image(kind, access));
                Ok((vec![image, (self.b.load(ir::Type::I32, second, PRIVATE), builtins::Type::Sampler)], kind))
            }
            _ => bail!("%{id} is not an image"),
        }
    }

    /// Drops lanes, or repeats the last.
    fn with_lanes(&mut self, value: Value, lanes: u16) -> Value {
        let own = self.b.ty(value).lanes;
        let picks: Vec<u16> = (0..lanes).map(|lane| lane.min(own - 1)).collect();
        if own == lanes { value } else { self.b.shuffle(&[value], &picks) }
    }

    /// Before SPIR-V 1.4 only the image itself could say.
    fn has_signed_channels(&mut self, image: Argument, texel: ir::Type, operands: ImageOperands) -> Result<Value> {
        if texel.is_float() || operands.intersects(ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND) {
            return Ok(self.b.boolean(operands.contains(ImageOperands::SIGN_EXTEND)));
        }
        let format = self.library("get_image_channel_data_type", &[image], None)?;
        Ok(self.b.compare_imm(Comparison::SLe, format, CL_SNORM_INT8 + ImageChannelDataType::SignedInt32 as i64))
    }

    pub(super) fn image_query(&mut self, at: Instruction<'a>) -> Result<Value> {
        let ((image, kind), ty) = (self.image_and_sampler(at.word(0)?)?, self.ty(at.ty)?.held());
        ensure!(ty.is_int(), "the result is not made of integers");
        let (names, first) = match at.op {
            Op::ImageQueryFormat => (&["channel_data_type"][..], CL_SNORM_INT8),
            Op::ImageQueryOrder => (&["channel_order"][..], CL_R),
            _ => (extents(kind), 0),
        };
        let mut answers = Values::new();
        for name in names {
            let answer = self.library(&format!("get_image_{name}"), &image[..1], None)?;
            let answer = self.b.binary_imm(BinaryOp::Sub, answer, first);
            answers.push(self.b.resize_int(answer, ty.scalar, false));
        }
        answers.resize(ty.lanes.into(), self.b.int(ty.lane(), 0));
        Ok(self.b.build(&answers))
    }
}
