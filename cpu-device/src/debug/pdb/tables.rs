//! The hash tables by which a debugger finds strings and symbols.

use super::bytes::{Bytes, shortened};

const SYMBOL_BUCKETS: u32 = 4096;

/// The format's hash of a name, which ignores the case of most letters.
pub(super) fn hash(name: &str) -> u32 {
    let (words, rest) = shortened(name).as_bytes().as_chunks();
    let (halves, last) = rest.as_chunks();
    let words = words.iter().map(|&word| u32::from_le_bytes(word));
    let rest = halves.iter().map(|&half| u16::from_le_bytes(half).into()).chain(last.iter().map(|&byte| byte.into()));
    let mixed = words.chain(rest).fold(0, |all, part| all ^ part) | 0x2020_2020;
    let mixed = mixed ^ mixed >> 11;
    mixed ^ mixed >> 16
}

/// Strings that others refer to by offset.
pub(super) struct Strings {
    text: Bytes,
    /// The hash and the offset of each.
    entries: Vec<(u32, u32)>,
}

impl Strings {
    pub fn new() -> Self {
        Self { text: Bytes::of(|b| b.text("")), entries: Vec::new() }
    }

    pub fn add(&mut self, string: &str) -> u32 {
        let offset = self.text.len() as u32;
        self.text.text(string);
        self.entries.push((hash(string), offset));
        offset
    }

    pub fn finish(self) -> Bytes {
        const SIGNATURE_AND_VERSION: [u32; 2] = [0xeffe_effe, 1];
        let mut buckets = vec![0; 2 * self.entries.len() + 1];
        for &(hash, offset) in &self.entries {
            let mut at = hash as usize % buckets.len();
            while buckets[at] != 0 {
                at = (at + 1) % buckets.len();
            }
            buckets[at] = offset;
        }
        let mut table = Bytes::of(|b| b.u32s(SIGNATURE_AND_VERSION).u32(self.text.len() as u32).raw(&self.text));
        table.u32(buckets.len() as u32).u32s(buckets).u32(self.entries.len() as u32);
        table
    }
}

/// An index of symbols, given the name of each and the offset of its record.
pub(super) fn symbol_index(symbols: &[(&str, usize)]) -> Bytes {
    const SIGNATURE_AND_VERSION: [u32; 2] = [u32::MAX, 0xeffe_0000 + 19_990_810];
    /// Buckets count in entries of the size that they have in the memory of a 32-bit reader.
    const ENTRY_BYTES: usize = 12;
    let key = |&(name, offset): &(&str, usize)| {
        let order = if name.is_ascii() { name.to_ascii_lowercase() } else { name.into() };
        (hash(name) % SYMBOL_BUCKETS, name.len(), order, offset)
    };
    let mut sorted: Vec<_> = symbols.iter().map(key).collect();
    sorted.sort_unstable();
    let (mut entries, mut starts) = (Bytes::default(), Bytes::default());
    let mut occupied = [0; SYMBOL_BUCKETS as usize / 32 + 1];
    for (number, &(bucket, _, _, offset)) in sorted.iter().enumerate() {
        entries.u32s([offset as u32 + 1, 1]);
        if number == 0 || sorted[number - 1].0 != bucket {
            occupied[bucket as usize / 32] |= 1 << (bucket % 32);
            starts.u32((number * ENTRY_BYTES) as u32);
        }
    }
    let sizes = [entries.len(), size_of_val(&occupied) + starts.len()].map(|bytes| bytes as u32);
    Bytes::of(|b| b.u32s(SIGNATURE_AND_VERSION).u32s(sizes).raw(&entries).u32s(occupied).raw(&starts))
}

/// An index of the public symbols, which must be in the order of their addresses.
pub(super) fn public_index(symbols: &[(&str, usize)]) -> Bytes {
    let (by_name, by_address) = (symbol_index(symbols), symbols.iter().map(|&(_, offset)| offset as u32));
    let no_thunks = [0; 5];
    Bytes::of(|b| {
        b.u32s([by_name.len() as u32, 4 * symbols.len() as u32]).u32s(no_thunks).raw(&by_name).u32s(by_address)
    })
}
