//! Handles: what the host's `cl_mem`, `cl_event` and the rest point to.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::{Arc, Weak};

use opencl_sys::cl_icd::cl_icd_dispatch;
use smallvec::SmallVec;

use super::entry_points::DISPATCH;
use crate::error::{ClResult, Code};
use crate::runtime::{Context, mistakes};

/// A type of OpenCL object.
pub trait Kind: Sized + Send + Sync + 'static {
    const NAME: &str;
    /// The error for a handle that is not of this kind. Being unique, it is the kind's tag too.
    const INVALID: Code;

    /// The context whose callback hears of errors in calls on this object.
    fn context(this: &Object<Self>) -> Option<&Ref<Context>> {
        let _ = this;
        None
    }

    /// Whether retaining and releasing it do nothing.
    fn is_permanent(&self) -> bool {
        false
    }

    /// Called when the host releases its last reference; other objects may still hold theirs.
    fn abandoned(&self) {}
}

#[repr(C)]
struct Header {
    /// ICD loaders expect this first.
    dispatch: &'static cl_icd_dispatch,
    tag: AtomicU32,
    /// The host's references, which between them own one strong count of the `Arc`. Counting them apart means that a
    /// release too many cannot free an object that a command still uses.
    host_references: AtomicU32,
}

impl Drop for Header {
    /// Makes a stale handle fail its check for as long as the memory is not used again.
    fn drop(&mut self) {
        // SAFETY: the pointer comes from a reference. A plain store to dying memory would be optimised away.
        unsafe { self.tag.as_ptr().write_volatile(0) };
    }
}

#[repr(C)]
pub struct Object<K> {
    header: Header,
    inner: K,
}

pub type Ref<K> = Arc<Object<K>>;
pub type WeakRef<K> = Weak<Object<K>>;

impl<K: Kind> Object<K> {
    pub fn new(inner: K) -> Ref<K> {
        let header = Header { dispatch: &DISPATCH, tag: (K::INVALID as u32).into(), host_references: 0.into() };
        Arc::new(Self { header, inner })
    }

    /// The handle, with no reference for the host.
    pub fn raw(&self) -> *mut c_void {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    /// Gives the host one more reference, and returns the handle.
    pub fn retain(self: &Arc<Self>) -> *mut c_void {
        if !self.inner.is_permanent() && self.header.host_references.fetch_add(1, Relaxed) == 0 {
            mistakes::count_held(K::NAME, 1);
            return Arc::into_raw(self.clone()).cast_mut().cast();
        }
        self.raw()
    }

    pub fn host_references(&self) -> u32 {
        self.header.host_references.load(Relaxed).max(1)
    }
}

impl<K> Deref for Object<K> {
    type Target = K;

    fn deref(&self) -> &K {
        &self.inner
    }
}

/// An object that the host named in a call, and keeps alive until the call returns.
pub struct Handle<K>(ManuallyDrop<Ref<K>>);

pub type Handles<K> = SmallVec<[Handle<K>; 4]>;

impl<K: Kind> Handle<K> {
    /// # Safety
    /// `raw` is null or points to some OpenCL object, of any kind or vendor, that outlives the result.
    pub(super) unsafe fn check(raw: *mut c_void) -> ClResult<Self> {
        let header = raw.cast::<Header>().cast_const();
        // SAFETY: every vendor's objects begin with a pointer, and we read on only if that shows the object to be ours.
        let valid = !header.is_null()
            && header.is_aligned()
            && unsafe { header.cast::<*const cl_icd_dispatch>().read() } == &raw const DISPATCH
            && unsafe { &(*header).tag }.load(Relaxed) == K::INVALID as u32;
        if !valid {
            return Err(K::INVALID.because(format_args!("{raw:?} is not a {}", K::NAME)));
        }
        // SAFETY: the tag shows an `Object<K>`, and those live only in an `Arc`, whose count we leave as it is.
        Ok(Self(ManuallyDrop::new(unsafe { Arc::from_raw(raw.cast()) })))
    }

    pub fn share(&self) -> Ref<K> {
        Arc::clone(&self.0)
    }

    /// Takes one reference from the host.
    pub fn release(self) -> ClResult {
        if self.is_permanent() {
            return Ok(());
        }
        match self.header.host_references.fetch_update(AcqRel, Acquire, |count| count.checked_sub(1)) {
            Ok(1) => {
                mistakes::count_held(K::NAME, -1);
                self.abandoned();
                drop(ManuallyDrop::into_inner(self.0));
                Ok(())
            }
            Ok(_) => Ok(()),
            Err(_) => Err(K::INVALID.because(format_args!("this {} has already been released", K::NAME))),
        }
    }
}

impl<K> Deref for Handle<K> {
    type Target = Ref<K>;

    fn deref(&self) -> &Ref<K> {
        &self.0
    }
}
