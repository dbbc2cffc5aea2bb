//! Shuffles with AVX-512, which can take any bytes of two registers of any sizes.

use iced_x86::Mnemonic::*;
use kernel_ir::{Type, Value};
use regalloc2::VReg;

use super::instructions::{Arg, Width};
use super::select::{Selector, by_lane, width};
use super::shuffles::{Byte, agrees, crosses_halves, in_units};

impl Selector<'_> {
    pub(super) fn permute(&mut self, ty: Type, args: &[Value], bytes: &[Byte]) -> VReg {
        let size = args.iter().map(|&arg| self.source.ty(arg).bytes()).fold(ty.bytes(), u32::max);
        let widest = ty.with_lanes((size / ty.scalar.bytes()) as u16);
        let is_level = args.iter().all(|&arg| self.source.ty(arg).bytes() == ty.bytes());
        let cheap = match *args {
            [x] if is_level && !crosses_halves(bytes) => Some(self.within_halves(ty, x, bytes)),
            [x] => self.broadcast_first(ty, x, bytes).or_else(|| self.take_part(ty, x, bytes)),
            _ if is_level => self.single_instruction(ty, args, bytes),
            _ => None,
        };
        cheap
            .or_else(|| self.replace_part(ty, args, bytes))
            .or_else(|| self.align(widest, args, bytes))
            .unwrap_or_else(|| self.look_up(widest, args, bytes))
    }

    fn take_part(&mut self, ty: Type, x: Value, bytes: &[Byte]) -> Option<VReg> {
        let (size, parts) = (ty.bytes() as u8, (self.source.ty(x).bytes() / ty.bytes()) as u8);
        let part = (1..parts).find(|part| agrees(bytes, |at| (0, part * size + at)))?;
        let args = [self.used(x), Arg::Imm8(part)];
        Some(self.compute(if size == 16 { Vextracti128 } else { Vextracti64x4 }, ty, &args))
    }

    /// One operand, with the first 16 or 32 bytes of an operand in place of some of its own.
    fn replace_part(&mut self, ty: Type, args: &[Value], bytes: &[Byte]) -> Option<VReg> {
        let (last, total) = (args.len() as u8 - 1, ty.bytes() as u8);
        let places = [32, 16].into_iter().filter(|&size| size < total);
        let places =
            places.flat_map(|size| (0..total / size).flat_map(move |part| [(size, part, 0), (size, part, last)]));
        let (size, part, new) = places.into_iter().find(|&(size, part, new)| {
            agrees(bytes, |at| if at / size == part { (new, at % size) } else { (last - new, at) })
        })?;
        let (name, narrow) = if size == 16 { (Vinserti128, Width::Xmm) } else { (Vinserti64x4, Width::Ymm) };
        let old = Arg::Use(self.register(args[usize::from(last - new)]), width(ty));
        let new = self.partial_operand(args[usize::from(new)], size.into(), narrow);
        Some(self.compute(name, ty, &[old, new, Arg::Imm8(part)]))
    }

    /// The end of one operand, and then the start of another.
    fn align(&mut self, ty: Type, args: &[Value], bytes: &[Byte]) -> Option<VReg> {
        let (last, total, words) = (args.len() as u8 - 1, ty.bytes() as u8 / 4, in_units(bytes, 4)?);
        let (by, low) = (1..total).flat_map(|by| [(by, 0), (by, last)]).find(|&(by, low)| {
            agrees(&words, |at| (if at + by < total { low } else { last - low }, (at + by) % total))
        })?;
        let high = Arg::Use(self.register(args[usize::from(last - low)]), width(ty));
        let low = self.partial_operand(args[usize::from(low)], ty.bytes(), width(ty));
        Some(self.compute(Valignd, ty, &[high, low, Arg::Imm8(by)]))
    }

    /// By a table of indexes. Bytes move faster than pairs of them on Intel's cores.
    fn look_up(&mut self, ty: Type, args: &[Value], bytes: &[Byte]) -> VReg {
        let (unit, units) = in_units(bytes, 4).map_or_else(|| (Type::I8, bytes.to_vec()), |words| (Type::I32, words));
        let (size, each) = (unit.bytes() as usize, (ty.bytes() / unit.bytes()) as u8);
        let index = |from: &Byte| from.map_or(0, |(operand, from)| u32::from(operand * each + from));
        let table: Vec<u8> = units.iter().flat_map(|from| index(from).to_le_bytes().into_iter().take(size)).collect();
        let table = self.constant(&table);
        let (indexes, last) =
            (self.compute(Vmovups, ty, &[table]), self.partial_operand(args[args.len() - 1], ty.bytes(), width(ty)));
        match *args {
            [first, _] => {
                let first = Arg::Use(self.register(first), width(ty));
                self.update(by_lane(unit, [Vpermi2b, INVALID, Vpermi2d, INVALID]), ty, indexes, &[first, last])
            }
            _ => self.compute(
                by_lane(unit, [Vpermb, INVALID, Vpermd, INVALID]),
                ty,
                &[Arg::Use(indexes, width(ty)), last],
            ),
        }
    }
}
