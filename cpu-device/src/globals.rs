//! The memory of a program's global and constant objects, which every form of its code shares.

use kernel_ir::{Global, GlobalData, Module, SecondaryMap, Space};

use crate::Error;

/// Room on both sides, so that a small overrun harms nothing.
const SLACK: u64 = 256;

pub(crate) struct Globals {
    _memory: Option<region::Allocation>,
    addresses: SecondaryMap<Global, u64>,
}

// SAFETY: the allocation is only held, to be freed. Kernels reach its bytes by address.
unsafe impl Send for Globals {}
// SAFETY: as for `Send`.
unsafe impl Sync for Globals {}

impl Globals {
    pub fn new(module: &Module) -> Result<Self, Error> {
        let objects = || module.globals.iter().filter(|(_, data)| data.space != Space::Local);
        let room = |data: &GlobalData| data.bytes.saturating_add(data.align.into());
        let Some(bytes) = objects().map(|(_, data)| room(data)).reduce(u64::saturating_add) else {
            return Ok(Self { _memory: None, addresses: SecondaryMap::new() });
        };
        let mut memory = region::alloc(bytes.saturating_add(2 * SLACK) as usize, region::Protection::READ_WRITE)
            .map_err(|error| Error::out_of_memory("the program's variables", error))?;
        let start = memory.as_mut_ptr::<u8>().expose_provenance() as u64;
        let (mut addresses, mut next) = (SecondaryMap::new(), start + SLACK);
        for (global, data) in objects() {
            addresses[global] = next.next_multiple_of(data.align.into());
            next = addresses[global] + data.bytes;
        }
        // SAFETY: the allocation is that long, zeroed, and not yet known to anything else.
        let contents = unsafe { std::slice::from_raw_parts_mut(memory.as_mut_ptr::<u8>(), memory.len()) };
        for (global, data) in objects() {
            let object = &mut contents[(addresses[global] - start) as usize..];
            object[..data.initial.len()].copy_from_slice(&data.initial);
            for relocation in &data.relocations {
                let pointer = addresses[relocation.target].wrapping_add_signed(relocation.addend);
                object[relocation.offset as usize..][..8].copy_from_slice(&pointer.to_le_bytes());
            }
        }
        Ok(Self { _memory: Some(memory), addresses })
    }

    pub fn address(&self, global: Global) -> u64 {
        self.addresses[global]
    }
}
