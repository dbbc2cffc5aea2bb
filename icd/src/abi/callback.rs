//! Functions of the host's that we call back.

use std::ffi::{CString, c_char, c_void};

use opencl_sys::{cl_int, cl_uint};

use super::params::{FromRaw, array, from_raw};
use super::{Handle, HostPointer, Kind, Object, Ref};
use crate::error::{ClResult, ensure, error};
use crate::runtime::{Event, Memory, Program, Queue};

/// A function with its `user_data`. The host promises that it may be called from any thread.
#[derive(Clone, Copy)]
pub struct Callback<F> {
    function: F,
    data: usize,
}

pub type ObjectFunction = unsafe extern "C" fn(*mut c_void, *mut c_void);
type OfSvmFree = unsafe extern "C" fn(*mut c_void, cl_uint, *mut *mut c_void, *mut c_void);
pub type BuildCallback = Callback<ObjectFunction>;
pub type EventCallback = Callback<unsafe extern "C" fn(*mut c_void, cl_int, *mut c_void)>;
pub type ContextNotify = Callback<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

from_raw! {
    for<F> |(function, data): (Option<F>, *mut c_void), _| -> Option<Callback<F>> {
        ensure!(function.is_some() || data.is_null(), InvalidValue, "there is user data but no callback");
        Ok(function.map(|function| Callback { function, data: data as usize }))
    }
    for<F> |(function, data): (Option<F>, *mut c_void), _| -> Callback<F> {
        let function = function.ok_or_else(|| error!(InvalidValue, "the callback is NULL"))?;
        Ok(Self { function, data: data as usize })
    }
}

impl BuildCallback {
    pub fn call(self, program: &Object<Program>) {
        // SAFETY: the host gave us this function to be called so.
        unsafe { (self.function)(program.raw(), self.data as *mut c_void) }
    }
}

impl EventCallback {
    pub fn call(self, event: &Object<Event>, status: cl_int) {
        // SAFETY: the host gave us this function to be called so.
        unsafe { (self.function)(event.raw(), status, self.data as *mut c_void) }
    }
}

impl ContextNotify {
    pub fn call(self, message: &str) {
        let message = CString::new(message.replace('\0', " ")).unwrap_or_default();
        // SAFETY: the host gave us this function to be called so.
        unsafe { (self.function)(message.as_ptr(), std::ptr::null(), 0, self.data as *mut c_void) }
    }
}

/// Tells the host, when dropped, that an object is gone.
pub struct Destructor {
    callback: Callback<ObjectFunction>,
    handle: usize,
}

impl Destructor {
    pub fn new<K: Kind>(object: &Object<K>, callback: Callback<ObjectFunction>) -> Self {
        Self { callback, handle: object.raw() as usize }
    }
}

impl Drop for Destructor {
    fn drop(&mut self) {
        // SAFETY: the host gave us this function to be called so.
        unsafe { (self.callback.function)(self.handle as *mut c_void, self.callback.data as *mut c_void) }
    }
}

/// The arguments of `clEnqueueSVMFree`.
pub struct SvmFree {
    pub pointers: Vec<HostPointer>,
    callback: Option<Callback<OfSvmFree>>,
}

impl SvmFree {
    /// Has the host free the pointers its own way. Returns false if it has none.
    pub fn by_host(&self, queue: &Object<Queue>) -> bool {
        let Some(Callback { function, data }) = self.callback else { return false };
        let mut pointers: Vec<_> = self.pointers.iter().map(|pointer| pointer.address() as *mut c_void).collect();
        // SAFETY: the host gave us this function to be called so.
        unsafe { function(queue.raw(), pointers.len() as cl_uint, pointers.as_mut_ptr(), data as *mut c_void) };
        true
    }
}

/// The function of `clEnqueueNativeKernel`, and a copy of its arguments in which each buffer has become its address.
pub struct NativeKernel {
    function: unsafe extern "C" fn(*mut c_void),
    /// In units that are aligned for any C type.
    arguments: Vec<u128>,
    pub buffers: Vec<Ref<Memory>>,
}

impl NativeKernel {
    pub fn call(mut self) {
        let arguments = if self.arguments.is_empty() { std::ptr::null_mut() } else { self.arguments.as_mut_ptr() };
        // SAFETY: the host gave us this function to be called so.
        unsafe { (self.function)(arguments.cast()) }
    }
}

type RawNativeKernel =
    (Option<unsafe extern "C" fn(*mut c_void)>, *mut c_void, usize, cl_uint, *const *mut c_void, *mut *const c_void);

from_raw! {
    |(count, pointers, function, data): (cl_uint, *mut *mut c_void, Option<OfSvmFree>, *mut c_void), call| -> SvmFree {
        let pointers = Vec::from_raw((count, pointers.cast::<*const c_void>()), call)?;
        Ok(Self { pointers, callback: function.map(|function| Callback { function, data: data as usize }) })
    }
    |(function, given, size, count, buffers, places): RawNativeKernel, call| -> NativeKernel {
        let function = function.ok_or_else(|| error!(InvalidValue, "the function is NULL"))?;
        ensure!(given.is_null() == (size == 0), InvalidValue, "the arguments must be NULL exactly if their size is 0");
        let mut kernel = Self { function, arguments: Vec::new(), buffers: Vec::new() };
        let units = size.div_ceil(size_of::<u128>());
        kernel.arguments.try_reserve_exact(units).map_err(|_| error!(OutOfHostMemory, "{size} bytes of arguments"))?;
        kernel.arguments.resize(units, 0);
        let copy = kernel.arguments.as_mut_ptr().cast::<u8>();
        if size > 0 {
            copy.copy_from_nonoverlapping(given.cast(), size);
        }
        for (&buffer, &place) in array(count, buffers, "buffer")?.iter().zip(array(count, places, "location")?) {
            let offset = (place as usize).wrapping_sub(given as usize);
            ensure!(offset.saturating_add(size_of::<usize>()) <= size, InvalidValue, "a location is outside the arguments");
            let buffer: ClResult<Option<Handle<Memory>>> = FromRaw::from_raw(buffer, call);
            let buffer = buffer?.map(|buffer| buffer.share());
            copy.add(offset).cast::<usize>().write_unaligned(buffer.as_ref().map_or(0, |buffer| buffer.address()));
            kernel.buffers.extend(buffer);
        }
        Ok(kernel)
    }
}
