//! Shuffles, by looking for the cheapest instruction whose effect on bytes agrees with the pattern.

use iced_x86::Mnemonic::*;
use kernel_ir::legalise::byte_pattern;
use kernel_ir::{Function, Type, Value};
use regalloc2::VReg;

use super::instructions::{Arg, Width};
use super::select::{Selector, width};

/// For a byte or a larger unit of the result, the operand and the unit of it that it comes from, unless any will do.
pub(super) type Byte = Option<(u8, u8)>;
type Pattern = Vec<Byte>;

/// The pattern in units of `size` bytes, if it moves only whole units.
pub(super) fn in_units(bytes: &[Byte], size: u8) -> Option<Pattern> {
    let unit = |bytes: &[Byte]| {
        let mut wanted = (0..)
            .zip(bytes)
            .filter_map(|(at, byte)| byte.map(|(operand, from)| (from % size == at).then_some((operand, from / size))));
        let Some(first) = wanted.next() else { return Some(None) };
        wanted.all(|other| other == first).then_some(first).flatten().map(Some)
    };
    bytes.chunks(size.into()).map(unit).collect()
}

pub(super) fn agrees(pattern: &[Byte], effect: impl Fn(u8) -> (u8, u8)) -> bool {
    (0..).zip(pattern).all(|(at, wanted)| wanted.is_none_or(|wanted| wanted == effect(at)))
}

/// Whether a byte leaves its 16.
pub(super) fn crosses_halves(bytes: &[Byte]) -> bool {
    (0..).zip(bytes).any(|(at, byte)| byte.is_some_and(|(_, from)| from / 16 != at / 16))
}

/// Whether the result is just its first operand's register.
pub(super) fn moves_nothing(function: &Function, shuffle: Value) -> bool {
    agrees(&byte_pattern(function, shuffle), |at| (0, at))
}

/// The immediate that picks one of four units for each of four places, the same in every group of four.
fn selector(units: &[Byte]) -> Option<u8> {
    let pick =
        |place: u8| units.iter().skip(place.into()).step_by(4).flatten().next().map_or(place, |&(_, from)| from % 4);
    let repeats = (0..).zip(units).all(|(at, unit)| unit.is_none_or(|(_, from)| from == at / 4 * 4 + pick(at % 4)));
    repeats.then(|| (0..4).map(|place| pick(place) << (2 * place)).sum())
}

impl Selector<'_> {
    pub(super) fn shuffle(&mut self, value: Value) -> VReg {
        let (ty, args, bytes) = (self.source.ty(value), self.source.args(value), byte_pattern(self.source, value));
        if self.has_avx512() {
            return self.permute(ty, args, &bytes);
        }
        if let Some(halves) = in_units(&bytes, 16) {
            return self.move_halves(ty, args, &halves);
        }
        match *args {
            [x] if crosses_halves(&bytes) => {
                self.broadcast_first(ty, x, &bytes).unwrap_or_else(|| self.across_halves(ty, x, &bytes))
            }
            [x] => self.within_halves(ty, x, &bytes),
            _ => self.single_instruction(ty, args, &bytes).unwrap_or_else(|| self.shuffle_and_blend(ty, args, &bytes)),
        }
    }

    fn move_halves(&mut self, ty: Type, args: &[Value], halves: &[Byte]) -> VReg {
        let named = |half: Byte| half.map(|(operand, half)| (args[usize::from(operand)], half));
        let whole = |this: &mut Self, value| Arg::Use(this.register(value), Width::Ymm);
        let (low, high) = (named(halves[0]), halves.get(1).copied().and_then(named));
        let Some(high) = high else {
            let (args, result) = ([whole(self, args[0]), Arg::Imm8(1)], self.fresh(ty));
            self.emit(Vextracti128, &[Arg::Def(result, Width::Xmm), args[0], args[1]]);
            return result;
        };
        let (name, args) = match (low.unwrap_or(high), high) {
            ((x, 0), (y, 0))
                if x == y
                    && let Some(address) = self.foldable_load(x, 16) =>
            {
                let address = self.address(address);
                return self.compute(Vbroadcasti128, ty, &[address]);
            }
            ((x, 0), (y, 0)) => (Vinserti128, [whole(self, x), self.partial_operand(y, 16, Width::Xmm), Arg::Imm8(1)]),
            ((x, 0), (y, _)) => (Vpblendd, [whole(self, x), whole(self, y), Arg::Imm8(0xf0)]),
            ((x, _), (y, half)) => (Vperm2i128, [whole(self, x), whole(self, y), Arg::Imm8(0x21 | half << 4)]),
        };
        self.compute(name, ty, &args)
    }

    pub(super) fn broadcast_first(&mut self, ty: Type, x: Value, bytes: &[Byte]) -> Option<VReg> {
        let mut sizes = [(4, Vpbroadcastd), (8, Vpbroadcastq)].into_iter();
        let (size, name) = sizes.find(|(size, _)| agrees(bytes, |at| (0, at % size)))?;
        let low = self.partial_operand(x, size.into(), Width::Xmm);
        Some(self.compute(name, ty, &[low]))
    }

    fn across_halves(&mut self, ty: Type, x: Value, bytes: &[Byte]) -> VReg {
        let operand = self.partial_operand(x, 32, Width::Ymm);
        if let Some(selector) = in_units(bytes, 8).and_then(|units| selector(&units)) {
            return self.compute(Vpermq, ty, &[operand, Arg::Imm8(selector)]);
        }
        let indexes: Vec<u8> =
            bytes.chunks(4).flat_map(|unit| [unit[0].map_or(0, |(_, from)| from / 4), 0, 0, 0]).collect();
        let indexes = self.constant(&indexes);
        let indexes = self.compute(Vmovups, ty, &[indexes]);
        self.compute(Vpermd, ty, &[Arg::Use(indexes, Width::Ymm), operand])
    }

    /// Bytes that do not matter become zero, unless whole words move.
    pub(super) fn within_halves(&mut self, ty: Type, x: Value, bytes: &[Byte]) -> VReg {
        match in_units(bytes, 4).and_then(|units| selector(&units)) {
            Some(0b1110_0100) => self.register(x),
            Some(selector) => {
                let args = [self.operand(x), Arg::Imm8(selector)];
                self.compute(Vpshufd, ty, &args)
            }
            None => self.pick_bytes(ty, x, bytes),
        }
    }

    /// Bytes that do not matter become zero.
    fn pick_bytes(&mut self, ty: Type, x: Value, bytes: &[Byte]) -> VReg {
        let table: Vec<u8> = bytes.iter().map(|byte| byte.map_or(0x80, |(_, from)| from % 16)).collect();
        let args = [self.used(x), self.constant(&table)];
        self.compute(Vpshufb, ty, &args)
    }

    pub(super) fn single_instruction(&mut self, ty: Type, args: &[Value], bytes: &[Byte]) -> Option<VReg> {
        let interleavings = [
            (8, [Vpunpcklqdq, Vpunpckhqdq]),
            (4, [Vpunpckldq, Vpunpckhdq]),
            (2, [Vpunpcklwd, Vpunpckhwd]),
            (1, [Vpunpcklbw, Vpunpckhbw]),
        ];
        let with_first = |first: u8| {
            let interleaving = interleavings
                .iter()
                .flat_map(|&(unit, [low, high])| [(unit, 0, low), (unit, 8, high)])
                .find(|&(unit, start, _)| {
                    agrees(bytes, |at| {
                        ((at / unit % 2) ^ first, at / 16 * 16 + start + at % 16 / (2 * unit) * unit + at % unit)
                    })
                });
            let pairs = || {
                let units = in_units(bytes, 4)?;
                let is_paired =
                    (0..).zip(&units).all(|(at, unit)| unit.is_none_or(|(operand, _)| operand == (at / 2 % 2) ^ first));
                Some((Vshufps, Some(selector(&units).filter(|_| is_paired)?)))
            };
            let rotation = || {
                let by = (1..16).find(|by| {
                    agrees(bytes, |at| (u8::from(at % 16 + by < 16) ^ first, at / 16 * 16 + (at + by) % 16))
                })?;
                Some((Vpalignr, Some(by)))
            };
            interleaving
                .map(|(.., name)| (name, None))
                .or_else(pairs)
                .or_else(rotation)
                .map(|found| (usize::from(first), found))
        };
        let (first, (name, immediate)) = with_first(0).or_else(|| with_first(1))?;
        let mut operands = vec![self.used(args[first]), self.operand(args[1 - first])];
        operands.extend(immediate.map(Arg::Imm8));
        Some(self.compute(name, ty, &operands))
    }

    fn shuffle_and_blend(&mut self, ty: Type, args: &[Value], bytes: &[Byte]) -> VReg {
        let words = in_units(bytes, 4);
        let [x, y] = [0, 1].map(|number| {
            let own: Pattern = bytes.iter().map(|byte| byte.filter(|&(operand, _)| operand == number)).collect();
            let operand = args[usize::from(number)];
            Arg::Use(
                if words.is_some() {
                    self.within_halves(ty, operand, &own)
                } else {
                    self.pick_bytes(ty, operand, &own)
                },
                width(ty),
            )
        });
        let Some(words) = words else { return self.compute(Vpor, ty, &[x, y]) };
        let from_second = (0..).zip(words).map(|(at, word)| word.map_or(0, |(operand, _)| operand << at)).sum();
        self.compute(Vpblendd, ty, &[x, y, Arg::Imm8(from_second)])
    }
}
