//! Memory layouts that compiled code and the runtime agree on.

use std::mem::offset_of;

use crate::Query;

/// The alignment of local memory, and the bytes on both sides of it that may be read and written.
pub const LOCAL_MARGIN: usize = 4096;

/// What an image argument points to. Sizes that the image does not have are 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct ImageDescriptor {
    /// The address of the first pixel.
    pub data: u64,
    pub row_pitch: u64,
    /// The bytes from one slice, or one image of an array, to the next.
    pub slice_pitch: u64,
    pub width: u32,
    pub height: u32,
    pub depth: u32,
    pub array_size: u32,
    /// A `cl_channel_order`.
    pub channel_order: u32,
    /// A `cl_channel_type`.
    pub channel_type: u32,
}

/// The answer to every [`Query`] for one work-item.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct ItemContext {
    answers: [[u64; 3]; Query::ALL.len()],
}

impl ItemContext {
    /// Where the answer in one dimension is, in bytes.
    pub const fn offset(query: Query, dimension: u8) -> usize {
        offset_of!(Self, answers) + (query as usize * 3 + dimension as usize) * size_of::<u64>()
    }
}

impl std::ops::Index<Query> for ItemContext {
    type Output = [u64; 3];

    #[inline]
    fn index(&self, query: Query) -> &[u64; 3] {
        &self.answers[query as usize]
    }
}

impl std::ops::IndexMut<Query> for ItemContext {
    #[inline]
    fn index_mut(&mut self, query: Query) -> &mut [u64; 3] {
        &mut self.answers[query as usize]
    }
}
