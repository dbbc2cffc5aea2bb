//! What checked code and the device agree on.
//!
//! A checked kernel takes two more arguments: a pointer that it hands to [`Hook::Begin`], and 8 bytes of local memory.
//!
//! *Marks* are a second copy of an object's bytes, in which a bit is set if that bit of the object is uninitialised.

use crate::op::named_enum;
use crate::{HostFunction, Type};

/// Where a pointer stands in the object that it came from.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Bounds {
    pub offset: u64,
    /// Zero if it is not known.
    pub size: u64,
    /// A number from [`object`], with its flags.
    pub object: u64,
    /// The address of the mark of the byte that the pointer points to.
    pub marks: u64,
}

/// Objects are numbered: these two, then a kernel's arguments, then those of the [`Catalogue`](super::Catalogue).
pub mod object {
    /// That of a null pointer, and of one that was never set.
    pub const NONE: u64 = 0;
    /// Memory of the host's that is no argument.
    pub const FOREIGN: u64 = 1;
    pub const FIRST_ARGUMENT: u64 = 2;

    pub const NUMBER: u64 = (1 << 24) - 1;
    pub const NO_READING: u64 = 1 << 24;
    pub const NO_WRITING: u64 = 1 << 25;
    /// Its accesses could race.
    pub const WATCHED: u64 = 1 << 26;
    pub const GLOBAL: u64 = 1 << 27;
}

/// The start of what [`Hook::Begin`] gives.
#[derive(Debug, Default)]
#[repr(C)]
pub struct GroupHeader {
    /// The address of one [`Bounds`] for each argument.
    pub arguments: u64,
    /// How far the marks of local memory are from it.
    pub to_local_marks: u64,
    /// The marks that go with the address that [`Hook::Fault`] last gave.
    pub fault_marks: u64,
}

/// A work-item's state, which every hook but `Begin` takes first. A `u32` follows it for each depth of calls: the
/// place that the function at that depth was called from, or zero.
#[derive(Debug)]
#[repr(C)]
pub struct Item {
    pub group: u64,
    /// Its local linear id.
    pub number: u64,
    /// How many times it has met the rest of its group. Like `epochs`, it starts at zero and belongs to the device.
    pub meetings: u64,
    /// How many barriers have ordered its accesses to local memory, and to global memory.
    pub epochs: [u32; 2],
    /// Likewise for its sub-group's barriers, since the last of those.
    pub sub_group_epochs: [u32; 2],
}

named_enum! {
    pub enum Use {
        Read = "read",
        Write = "write",
        AtomicRead = "atomic read",
        AtomicWrite = "atomic write",
    }
}

impl Use {
    #[inline]
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::AtomicWrite)
    }

    #[inline]
    pub fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicRead | Self::AtomicWrite)
    }
}

/// One access to memory. Hooks get it as a word.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub usage: Use,
    pub bytes: u32,
    pub align: u16,
}

impl Touch {
    pub fn to_word(self) -> u64 {
        u64::from(self.bytes) | u64::from(self.align) << 32 | (self.usage as u64) << 48
    }

    #[inline]
    pub fn from_word(word: u64) -> Self {
        Self { usage: Use::ALL[(word >> 48) as usize & 3], bytes: word as u32, align: (word >> 32) as u16 }
    }
}

named_enum! {
    /// What an uninitialised value must not do.
    pub enum Sink {
        Branch = "decides a branch",
        Address = "forms an address",
        GlobalMemory = "is written to global memory",
    }
}

/// The bits of a sampler that say what happens outside an image. None is set if that is undefined.
pub const ADDRESSING_BITS: u64 = 14;
/// Stands for the sampler of a read that has none, and for that of a write.
pub const UNSAMPLED_READ: u64 = 1 << 32;
pub const UNSAMPLED_WRITE: u64 = 1 << 33;

named_enum! {
    /// The device's functions. A place is a number in the catalogue, from 1.
    pub enum Hook {
        /// (launch, start of local memory, group id x, y, z): gives the group's state.
        Begin = "clift_check_begin",
        /// (item, place, touch, address, offset, size, object, marks): an access failed the inline test. Gives the
        /// address to use instead.
        Fault = "clift_check_fault",
        /// (item, place, touch, object, offset, digest of the value written or zero).
        Watch = "clift_check_watch",
        /// (item, place, fence flags, what all must agree on): at a barrier, or with no place at the kernel's end.
        Meet = "clift_check_meet",
        /// (item, place, fence flags, a bit for each lane that is here, the size of a full sub-group).
        MeetSubGroup = "clift_check_meet_sub_group",
        /// (item, place, sink, object).
        Uninitialised = "clift_check_uninitialised",
        /// (item, place).
        Division = "clift_check_division",
        /// (item, place, descriptor, object, sampler, the bits of x, y and z as `f64`).
        Image = "clift_check_image",
        /// (item, where it is stored or null, pointer, offset, size, object, marks): a pointer leaves its bounds behind.
        Remember = "clift_check_remember",
        /// (item, where it was loaded from or null, pointer): gives the address of its [`Bounds`].
        Recall = "clift_check_recall",
    }
}

impl Hook {
    pub(super) fn declaration(self, params: Vec<Type>) -> HostFunction {
        let result = if matches!(self, Self::Begin | Self::Fault | Self::Recall) { Type::PTR } else { Type::VOID };
        HostFunction { name: self.name().into(), params, result, pure: false }
    }
}
