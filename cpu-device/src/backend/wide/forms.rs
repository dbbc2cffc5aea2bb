//! Finds the encoding of a vector instruction from its name and its operands, so that selection need only name it.

use std::sync::LazyLock;

use iced_x86::{Code, Encoder, Instruction, Mnemonic, OpKind, Register};
use rustc_hash::FxHashMap;

const EVEX_PREFIX: u8 = 0x62;

/// The name under which AVX-512 has an instruction of AVX2.
fn in_avx512(name: Mnemonic) -> Mnemonic {
    use Mnemonic::*;
    match name {
        Vpand => Vpandd,
        Vpandn => Vpandnd,
        Vpor => Vpord,
        Vpxor => Vpxord,
        Vroundss => Vrndscaless,
        Vroundsd => Vrndscalesd,
        Vroundps => Vrndscaleps,
        Vroundpd => Vrndscalepd,
        Vextracti128 => Vextracti32x4,
        Vinserti128 => Vinserti32x4,
        _ => name,
    }
}

fn codes_of(name: Mnemonic) -> impl Iterator<Item = Code> {
    static BY_NAME: LazyLock<Vec<(Mnemonic, Code)>> = LazyLock::new(|| {
        let mut all: Vec<_> = Code::values().map(|code| (code.mnemonic(), code)).collect();
        all.sort_unstable();
        all
    });
    let first = BY_NAME.partition_point(|&(other, _)| other < name);
    BY_NAME[first..].iter().take_while(move |&&(other, _)| other == name).map(|&(_, code)| code)
}

/// All that decides whether an encoding takes an operand.
fn kind_of(instruction: &Instruction, operand: u32) -> (OpKind, Register) {
    use Register::*;
    let (kind, register) = (instruction.op_kind(operand), instruction.op_register(operand));
    (kind, [K0, ZMM0, YMM16, YMM0, XMM16, XMM0, RAX, EAX].into_iter().find(|&first| first <= register).unwrap_or(None))
}

type Shape = (Mnemonic, bool, [Option<(OpKind, Register)>; 4]);

pub(super) struct Forms {
    has_avx512: bool,
    known: FxHashMap<Shape, Code>,
}

impl Forms {
    pub fn new(has_avx512: bool) -> Self {
        Self { has_avx512, known: FxHashMap::default() }
    }

    /// The code for `instruction`, which has `count` operands. It is from AVX-512 only if it must be.
    pub fn find(&mut self, name: Mnemonic, mut instruction: Instruction, count: u32) -> Code {
        let is_decorated = instruction.has_op_mask() || instruction.is_broadcast();
        let kinds = [0, 1, 2, 3].map(|operand| (operand < count).then(|| kind_of(&instruction, operand)));
        *self.known.entry((name, is_decorated, kinds)).or_insert_with(|| {
            let mut encoder = Encoder::new(64);
            let mut takes = |code, as_evex: bool| {
                instruction.set_code(code);
                let is_valid = instruction.op_count() == count && encoder.encode(&instruction, 0).is_ok();
                encoder.take_buffer().first().is_some_and(|&prefix| is_valid && (prefix == EVEX_PREFIX) == as_evex)
            };
            let plain = codes_of(name).find(|&code| !is_decorated && takes(code, false));
            let found = plain.or_else(|| codes_of(in_avx512(name)).find(|&code| self.has_avx512 && takes(code, true)));
            found.unwrap_or_else(|| panic!("no form of {name:?} takes {kinds:?}"))
        })
    }
}
