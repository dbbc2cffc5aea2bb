//! Program binaries: a versioned, checksummed list of compiled units. `docs/runtime.md` gives the layout.

use std::sync::{Arc, OnceLock};

use opencl_sys as cl;

use super::compiler::{self, Unit};
use crate::error::{ClResult, ensure, error};

const MAGIC: &[u8; 8] = b"\x7fClift\r\n";
const VERSION: u32 = 1;
/// The languages of units.
const OPENCL_C: u32 = 1;
const SPIR_V: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum BinaryKind {
    Object = cl::CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
    Library = cl::CL_PROGRAM_BINARY_TYPE_LIBRARY,
    Executable = cl::CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
}

pub struct Binary {
    pub kind: BinaryKind,
    pub units: Vec<Unit>,
    /// Written when first asked for, which most hosts never do.
    bytes: OnceLock<Vec<u8>>,
}

impl Binary {
    pub fn new(kind: BinaryKind, units: Vec<Unit>) -> Arc<Self> {
        Arc::new(Self { kind, units, bytes: OnceLock::new() })
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes.get_or_init(|| {
            let mut bytes = MAGIC.to_vec();
            bytes.extend([VERSION, self.kind as u32, self.units.len() as u32].into_iter().flat_map(u32::to_le_bytes));
            for unit in &self.units {
                let (language, unit) = match unit {
                    Unit::OpenClC(unit) => (OPENCL_C, unit.to_bytes()),
                    Unit::SpirV(unit) => (SPIR_V, unit.to_bytes()),
                };
                bytes.extend(language.to_le_bytes());
                bytes.extend((unit.len() as u64).to_le_bytes());
                bytes.extend(unit);
            }
            bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
            bytes
        })
    }

    pub fn from_bytes(bytes: &[u8]) -> ClResult<Arc<Self>> {
        let mut reader = Reader(bytes);
        ensure!(
            reader.take(MAGIC.len()).is_ok_and(|magic| magic == MAGIC),
            InvalidBinary,
            "Clift did not make this binary"
        );
        let version = reader.u32()?;
        ensure!(
            version == VERSION,
            InvalidBinary,
            "the binary is of version {version}, and this Clift reads {VERSION}"
        );
        let intact =
            bytes.split_last_chunk().is_some_and(|(body, sum)| crc32fast::hash(body) == u32::from_le_bytes(*sum));
        ensure!(intact, InvalidBinary, "the binary is damaged: its checksum is wrong");

        let number = reader.u32()?;
        let kinds = [BinaryKind::Object, BinaryKind::Library, BinaryKind::Executable];
        let kind = kinds.into_iter().find(|&kind| kind as u32 == number);
        let kind = kind.ok_or_else(|| error!(InvalidBinary, "{number} is not a kind of binary"))?;
        let units = (0..reader.u32()?).map(|_| reader.unit()).collect::<ClResult<_>>()?;
        ensure!(reader.0.len() == size_of::<u32>(), InvalidBinary, "the binary's length does not match its contents");
        Ok(Self::new(kind, units))
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> ClResult<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(|| error!(InvalidBinary, "the binary is cut short"))
    }

    fn array<const N: usize>(&mut self) -> ClResult<[u8; N]> {
        Ok(self.take(N)?.try_into().expect("N bytes were taken"))
    }

    fn u32(&mut self) -> ClResult<u32> {
        self.array().map(u32::from_le_bytes)
    }

    fn unit(&mut self) -> ClResult<Unit> {
        let load = match self.u32()? {
            OPENCL_C => compiler::load_opencl_c,
            SPIR_V => compiler::load_spirv,
            language => return Err(error!(InvalidBinary, "this Clift does not know language {language}")),
        };
        let length = u64::from_le_bytes(self.array()?);
        let mut log = String::new();
        load(self.take(length as usize)?, &mut log).ok_or_else(|| error!(InvalidBinary, "{}", log.trim_end()))
    }
}
