//! Little-endian fields, one after another.

use std::ops::{Deref, DerefMut};

/// A record may not pass 64 KB, so longer names are cut.
const NAME_BYTES: usize = 4000;

#[derive(Clone, Default)]
pub(in crate::debug) struct Bytes(Vec<u8>);

impl Bytes {
    /// What `fill` writes.
    pub fn of(fill: impl FnOnce(&mut Self) -> &mut Self) -> Self {
        let mut bytes = Self::default();
        fill(&mut bytes);
        bytes
    }

    pub fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    pub fn u16(&mut self, value: u16) -> &mut Self {
        self.raw(&value.to_le_bytes())
    }

    pub fn u32(&mut self, value: u32) -> &mut Self {
        self.raw(&value.to_le_bytes())
    }

    pub fn u64(&mut self, value: u64) -> &mut Self {
        self.raw(&value.to_le_bytes())
    }

    pub fn u16s(&mut self, values: impl IntoIterator<Item = u16>) -> &mut Self {
        values.into_iter().fold(self, Self::u16)
    }

    pub fn u32s(&mut self, values: impl IntoIterator<Item = u32>) -> &mut Self {
        values.into_iter().fold(self, Self::u32)
    }

    /// With a zero at its end.
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.raw(shortened(text).as_bytes()).raw(&[0])
    }

    /// Adds zeros up to a multiple of 4 bytes.
    pub fn align(&mut self) -> &mut Self {
        self.0.resize(self.0.len().next_multiple_of(4), 0);
        self
    }

    pub fn set_u32(&mut self, offset: usize, value: u32) {
        self.0[offset..offset + 4].copy_from_slice(&value.to_le_bytes());
    }

    /// Adds a symbol's or a type's record, and gives its offset.
    pub fn record(&mut self, kind: u16, fields: &[u8]) -> usize {
        let start = self.0.len();
        self.u16s([2 + fields.len().next_multiple_of(4) as u16, kind]).raw(fields).align();
        start
    }
}

/// A name as it is stored.
pub(super) fn shortened(name: &str) -> &str {
    &name[..name.floor_char_boundary(NAME_BYTES)]
}

impl Deref for Bytes {
    type Target = Vec<u8>;

    fn deref(&self) -> &Vec<u8> {
        &self.0
    }
}

impl DerefMut for Bytes {
    fn deref_mut(&mut self) -> &mut Vec<u8> {
        &mut self.0
    }
}
