//! The size-then-value protocol of the `clGet*Info` calls.

use std::ffi::c_void;

use opencl_sys::{cl_bool, cl_uint, cl_ulong};

use super::params::{Call, FromRaw};
use super::{Kind, Out, Ref};
use crate::error::{ClResult, ensure, error};

pub struct Reply {
    capacity: usize,
    value: *mut c_void,
    size: Out<usize>,
}

impl FromRaw<(usize, *mut c_void, *mut usize)> for Reply {
    unsafe fn from_raw((capacity, value, size): (usize, *mut c_void, *mut usize), call: &mut Call) -> ClResult<Self> {
        // SAFETY: the caller's promise.
        Ok(Self { capacity, value, size: unsafe { Out::from_raw(size, call) }? })
    }
}

impl Reply {
    /// How many bytes the host has room for.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn list<T: Copy>(self, values: &[T]) -> ClResult {
        if self.reserve(size_of_val(values))? {
            // SAFETY: the host's buffer has room.
            unsafe { self.value.cast::<u8>().copy_from_nonoverlapping(values.as_ptr().cast(), size_of_val(values)) };
        }
        Ok(())
    }

    pub fn uint(self, value: cl_uint) -> ClResult {
        self.list(&[value])
    }

    pub fn ulong(self, value: cl_ulong) -> ClResult {
        self.list(&[value])
    }

    pub fn size(self, value: usize) -> ClResult {
        self.list(&[value])
    }

    pub fn boolean(self, value: bool) -> ClResult {
        self.uint(cl_bool::from(value))
    }

    pub fn text(self, text: impl AsRef<[u8]>) -> ClResult {
        self.list(&[text.as_ref(), b"\0"].concat())
    }

    pub fn handle<'a, K: Kind>(self, object: impl Into<Option<&'a Ref<K>>>) -> ClResult {
        self.list(&[object.into().map_or(std::ptr::null_mut(), |object| object.raw())])
    }

    pub fn handles<K: Kind>(self, objects: &[Ref<K>]) -> ClResult {
        self.list(&objects.iter().map(|object| object.raw()).collect::<Vec<_>>())
    }

    /// `CL_PROGRAM_BINARIES`: the value is `count` pointers of the host's, and each that is not null gets `bytes`.
    pub fn through_pointers(self, count: usize, bytes: &[u8]) -> ClResult {
        if self.reserve(count * size_of::<*mut u8>())? {
            for index in 0..count {
                // SAFETY: the host's array has `count` entries, each null or as large as `CL_PROGRAM_BINARY_SIZES` said.
                unsafe {
                    let target = self.value.cast::<*mut u8>().add(index).read_unaligned();
                    if !target.is_null() {
                        target.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
                    }
                }
            }
        }
        Ok(())
    }

    pub fn unknown(self, name: cl_uint) -> ClResult {
        Err(error!(InvalidValue, "{name:#x} is not a query that this call answers"))
    }

    /// Reports the size, and returns whether the host wants the value too.
    fn reserve(&self, bytes: usize) -> ClResult<bool> {
        let (wanted, capacity) = (!self.value.is_null(), self.capacity);
        ensure!(!wanted || bytes <= capacity, InvalidValue, "the answer takes {bytes} bytes, not {capacity}");
        self.size.set(bytes);
        Ok(wanted)
    }
}
