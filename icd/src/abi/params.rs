//! From the raw arguments of a call to safe values. A parameter's type in `api/` chooses its conversion.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::NonNull;

use opencl_sys::{self as cl, cl_bool, cl_buffer_region, cl_image_desc, cl_image_format, cl_int, cl_uint};

use super::{Handle, Handles, Kind, Object};
use crate::error::{ClResult, Code, ensure, error};
use crate::runtime::{Context, Event, Memory, Program};

/// What a call learns about itself from its arguments.
#[derive(Default)]
pub struct Call {
    /// The context of the first object named, which that object keeps alive.
    pub(super) context: Option<NonNull<Object<Context>>>,
}

/// `Raw` is one C argument, or a tuple of those that belong together, such as a count and an array.
pub trait FromRaw<Raw>: Sized {
    /// # Safety
    /// The pointers in `raw` are null or valid as the OpenCL specification requires, and the result does not outlive
    /// what it promises of them.
    unsafe fn from_raw(raw: Raw, call: &mut Call) -> ClResult<Self>;
}

/// Implements [`FromRaw`]. Each body is an `unsafe` block whose SAFETY argument is the trait's contract.
macro_rules! from_raw {
    ($($(for<$($generic:tt $(: $bound:path)?),+>)? |$raw:tt: $Raw:ty, $call:tt| -> $Safe:ty $body:block)*) => {$(
        impl$(<$($generic $(: $bound)?),+>)? $crate::abi::params::FromRaw<$Raw> for $Safe {
            #[allow(unused_unsafe)]
            #[inline]
            unsafe fn from_raw($raw: $Raw, $call: &mut $crate::abi::params::Call) -> $crate::error::ClResult<Self> {
                // SAFETY: the host's promise, as the trait's contract passes it on.
                unsafe { $body }
            }
        }
    )*};
}
pub(super) use from_raw;

// Numbers, strings and small structures.
from_raw! {
    |raw: cl_uint, _| -> cl_uint { Ok(raw) }
    |raw: cl_int, _| -> cl_int { Ok(raw) }
    |raw: u64, _| -> u64 { Ok(raw) }
    |raw: usize, _| -> usize { Ok(raw) }
    |raw: cl_bool, _| -> bool { Ok(raw != cl::CL_FALSE) }
    |raw: (usize, usize), _| -> [usize; 2] { Ok(raw.into()) }
    |raw: (usize, usize, usize), _| -> [usize; 3] { Ok(raw.into()) }
    for<'a> |raw: *const c_char, _| -> Option<&'a CStr> { Ok((!raw.is_null()).then(|| CStr::from_ptr(raw))) }
    |raw: *const usize, _| -> [usize; 3] {
        read(raw.cast()).ok_or_else(|| error!(InvalidValue, "an origin or a region is NULL"))
    }
    |raw: *const cl_image_format, _| -> cl_image_format {
        read(raw).ok_or_else(|| error!(InvalidImageFormatDescriptor, "the image format is NULL"))
    }
    |(kind, raw): (cl_uint, *const c_void), _| -> cl_buffer_region {
        ensure!(kind == cl::CL_BUFFER_CREATE_TYPE_REGION, InvalidValue, "{kind:#x} is not a kind of sub-buffer");
        read(raw.cast()).ok_or_else(|| error!(InvalidValue, "the region is NULL"))
    }
}

unsafe fn read<T>(pointer: *const T) -> Option<T> {
    // SAFETY: the caller's pointer is null or valid.
    (!pointer.is_null()).then(|| unsafe { pointer.read_unaligned() })
}

/// An array that is NULL exactly when it is empty.
pub(super) unsafe fn array<'a, T>(count: cl_uint, items: *const T, what: &str) -> ClResult<&'a [T]> {
    match (count, items.is_null()) {
        (0, true) => Ok(&[]),
        (0, false) => Err(error!(InvalidValue, "the list of {what}s is not NULL, but its length is 0")),
        (_, true) => Err(error!(InvalidValue, "the list of {what}s is NULL, but its length is {count}")),
        // SAFETY: the caller's array has `count` items.
        _ => Ok(unsafe { std::slice::from_raw_parts(items, count as usize) }),
    }
}

// Objects.
from_raw! {
    for<K: Kind> |raw: *mut c_void, call| -> Handle<K> {
        let handle = Self::check(raw)?;
        if call.context.is_none() {
            call.context = K::context(&handle).map(|context| NonNull::from(&**context)).or_else(|| {
                (K::INVALID == Code::InvalidContext).then(|| NonNull::new_unchecked(raw.cast()))
            });
        }
        Ok(handle)
    }
    for<K: Kind> |raw: *mut c_void, call| -> Option<Handle<K>> {
        (!raw.is_null()).then(|| Handle::from_raw(raw, call)).transpose()
    }
    for<K: Kind> |(count, raw): (cl_uint, *const *mut c_void), call| -> Handles<K> {
        let mut handles = Self::new();
        for &raw in array(count, raw, K::NAME)? {
            handles.push(Handle::from_raw(raw, call)?);
        }
        Ok(handles)
    }
}

/// Arguments of a call that fails whatever they are.
pub struct Unused;

from_raw! {
    for<Raw> |_: Raw, _| -> Unused { Ok(Self) }
}

/// Where the host wants a result, if it does.
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub fn is_wanted(&self) -> bool {
        !self.0.is_null()
    }

    pub fn set(&self, value: T) {
        if self.is_wanted() {
            // SAFETY: the host passed this pointer to be written.
            unsafe { self.0.write_unaligned(value) };
        }
    }
}

/// Where the host wants a list, its length, or both.
pub struct OutList<T> {
    capacity: usize,
    items: *mut T,
    length: Out<cl_uint>,
}

impl<T> OutList<T> {
    /// How many items fit, or `None` if the host wants none.
    pub fn capacity(&self) -> Option<usize> {
        (!self.items.is_null()).then_some(self.capacity)
    }

    pub fn wants_length(&self) -> bool {
        self.length.is_wanted()
    }

    /// Reports the whole length, and takes only as many items as fit.
    pub fn fill(&self, items: impl ExactSizeIterator<Item = T>) {
        self.length.set(items.len() as cl_uint);
        for (index, item) in items.take(self.capacity().unwrap_or(0)).enumerate() {
            // SAFETY: the host's array has room for `capacity` items.
            unsafe { self.items.add(index).write_unaligned(item) };
        }
    }
}

/// The last three arguments of an enqueue: what the command waits for, and where its own event goes.
pub struct Events {
    pub wait_list: Handles<Event>,
    pub event: Out<cl::cl_event>,
}

impl Events {
    pub fn new(wait_list: Handles<Event>, event: Option<Out<cl::cl_event>>) -> Self {
        Self { wait_list, event: event.unwrap_or(Out(std::ptr::null_mut())) }
    }
}

from_raw! {
    for<T> |raw: *mut T, _| -> Out<T> { Ok(Self(raw)) }
    for<T> |(capacity, items, length): (cl_uint, *mut T, *mut cl_uint), _| -> OutList<T> {
        Ok(Self { capacity: capacity as usize, items, length: Out(length) })
    }
    |(count, list, event): (cl_uint, *const cl::cl_event, *mut cl::cl_event), call| -> Events {
        let wait_list = Handles::from_raw((count, list), call);
        Ok(Self { wait_list: wait_list.map_err(|error| error.recoded(Code::InvalidEventWaitList))?, event: Out(event) })
    }
}

/// An address in the host's memory. Unless it is null, the host promises that it is good for whatever the call that
/// took it describes, for as long as the command or the object lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostPointer(usize);

impl HostPointer {
    pub fn address(self) -> usize {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0 == 0
    }
}

/// A value of a size that the host states. The size should be checked before the value is read.
pub struct Bytes {
    pub size: usize,
    data: *const u8,
}

impl Bytes {
    pub fn is_null(&self) -> bool {
        self.data.is_null()
    }

    pub fn get(&self) -> Option<&[u8]> {
        // SAFETY: the host passed `size` bytes.
        (!self.is_null() && self.size <= isize::MAX as usize)
            .then(|| unsafe { std::slice::from_raw_parts(self.data, self.size) })
    }

    /// The object that the value names. `None` if the value, or the handle in it, is NULL.
    pub fn handle<K: Kind>(&self) -> ClResult<Option<Handle<K>>> {
        let (size, expected) = (self.size, size_of::<*mut c_void>());
        ensure!(size == expected, InvalidArgSize, "a {} takes {expected} bytes, not {size}", K::NAME);
        // SAFETY: the host passed a pointer's worth of bytes, for a parameter that takes a handle.
        unsafe { FromRaw::from_raw(read(self.data.cast()).unwrap_or(std::ptr::null_mut()), &mut Call::default()) }
    }
}

/// The colour of `clEnqueueFillImage`, whose size depends on the image.
pub struct FillColour(*const u32);

impl FillColour {
    /// A depth image's colour is one number, and any other's is four.
    pub fn for_order(&self, order: cl::cl_channel_order) -> [u32; 4] {
        let channels = if order == cl::CL_DEPTH { 1 } else { 4 };
        // SAFETY: the pointer is not null, and the host passed that many channels.
        std::array::from_fn(|index| if index < channels { unsafe { self.0.add(index).read_unaligned() } } else { 0 })
    }
}

from_raw! {
    |raw: *mut c_void, _| -> HostPointer { Ok(Self(raw as usize)) }
    |raw: *const c_void, _| -> HostPointer { Ok(Self(raw as usize)) }
    |(count, raw): (cl_uint, *mut *const c_void), _| -> Vec<HostPointer> {
        Ok(array(count, raw.cast::<usize>(), "pointer")?.iter().copied().map(HostPointer).collect())
    }
    |(size, data): (usize, *const c_void), _| -> Bytes { Ok(Self { size, data: data.cast() }) }
    |(data, size): (*const c_void, usize), _| -> Bytes { Ok(Self { size, data: data.cast() }) }
    |raw: *const c_void, _| -> FillColour {
        ensure!(!raw.is_null(), InvalidValue, "the fill colour is NULL");
        Ok(Self(raw.cast()))
    }
}

/// A list of names and values as the host gave it, with its final zero; empty if it gave NULL.
#[derive(Default)]
pub struct Properties(Vec<u64>);

impl Properties {
    pub fn as_given(&self) -> &[u64] {
        &self.0
    }

    /// The names and values. A name that comes twice is an error with that code.
    pub fn pairs(&self, repeated: Code) -> ClResult<&[[u64; 2]]> {
        let (pairs, _) = self.0.as_chunks();
        match (0..pairs.len()).find(|&index| pairs[..index].iter().any(|[name, _]| *name == pairs[index][0])) {
            Some(index) => Err(repeated.because(format_args!("property {:#x} is given twice", pairs[index][0]))),
            None => Ok(pairs),
        }
    }
}

/// How to split a device: the host's list, with its final zero.
pub struct Partition(pub Vec<isize>);

from_raw! {
    |raw: *const u64, _| -> Properties {
        // More than any call accepts, so that a list with no end is refused instead of followed.
        const MOST_PAIRS: usize = 16;
        let mut list = Vec::new();
        if !raw.is_null() {
            while list.len() < 2 * MOST_PAIRS && *raw.add(list.len()) != 0 {
                list.extend(*raw.add(list.len()).cast::<[u64; 2]>());
            }
            list.push(0);
        }
        Ok(Self(list))
    }
    |raw: *const isize, call| -> Properties { Self::from_raw(raw.cast::<u64>(), call) }
    |raw: *const isize, _| -> Partition {
        let mut list = vec![read(raw).ok_or_else(|| error!(InvalidValue, "the partition's properties are NULL"))?];
        match list[0] {
            cl::CL_DEVICE_PARTITION_EQUALLY => list.push(*raw.add(1)),
            cl::CL_DEVICE_PARTITION_BY_COUNTS => {
                list.extend((1..).map(|index| *raw.add(index)).take_while(|&count| count != 0));
                list.push(cl::CL_DEVICE_PARTITION_BY_COUNTS_LIST_END);
            }
            _ => {}
        }
        list.push(0);
        Ok(Self(list))
    }
}

/// The sizes of a launch, each `None` if the host passed NULL, and padded to three dimensions.
pub struct WorkSizes {
    pub dimensions: usize,
    pub offset: [usize; 3],
    pub global: Option<[usize; 3]>,
    pub local: Option<[usize; 3]>,
}

/// A `cl_image_desc` with its handle checked.
pub struct ImageRequest {
    pub description: cl_image_desc,
    pub parent: Option<Handle<Memory>>,
}

from_raw! {
    |(dimensions, offset, global, local): (cl_uint, *const usize, *const usize, *const usize), _| -> WorkSizes {
        ensure!((1..=3).contains(&dimensions), InvalidWorkDimension, "a launch cannot have {dimensions} dimensions");
        let dimensions = dimensions as usize;
        let padded = |sizes: *const usize, rest| {
            (!sizes.is_null()).then(|| std::array::from_fn(|axis| if axis < dimensions { *sizes.add(axis) } else { rest }))
        };
        let offset = padded(offset, 0).unwrap_or_default();
        Ok(Self { dimensions, offset, global: padded(global, 1), local: padded(local, 1) })
    }
    |(dimensions, offset, global, local): (cl_uint, *const usize, *const usize, *mut usize), call| -> (WorkSizes, OutList<usize>) {
        let sizes = WorkSizes::from_raw((dimensions, offset, global, std::ptr::null()), call)?;
        Ok((sizes, OutList::from_raw((dimensions, local, std::ptr::null_mut()), call)?))
    }
    |raw: *const cl_image_desc, call| -> ImageRequest {
        let description = read(raw).ok_or_else(|| error!(InvalidImageDescriptor, "the image description is NULL"))?;
        let parent: ClResult<_> = FromRaw::from_raw(description.buffer, call);
        Ok(Self { description, parent: parent.map_err(|error| error.recoded(Code::InvalidImageDescriptor))? })
    }
}

/// The strings of `clCreateProgramWithSource`, joined.
pub struct Sources(pub Vec<u8>);

/// The arguments of `clCreateProgramWithBinary` that have one entry a device.
pub struct Binaries<'a> {
    pub devices: Handles<crate::runtime::Device>,
    /// Empty where the host gave none.
    pub binaries: Vec<&'a [u8]>,
    pub statuses: OutList<cl_int>,
}

/// The headers of `clCompileProgram`, each with the name by which it is included.
pub struct EmbeddedHeaders<'a>(pub Vec<(&'a CStr, Handle<Program>)>);

from_raw! {
    |(count, strings, lengths): (cl_uint, *mut *const c_char, *const usize), _| -> Sources {
        ensure!(count > 0, InvalidValue, "a program needs at least one string");
        let mut source = Vec::new();
        for (index, &string) in array(count, strings, "string")?.iter().enumerate() {
            ensure!(!string.is_null(), InvalidValue, "string {index} is NULL");
            let stated = if lengths.is_null() { 0 } else { *lengths.add(index) };
            let length = if stated == 0 { CStr::from_ptr(string).count_bytes() } else { stated };
            source.try_reserve(length).map_err(|_| error!(OutOfHostMemory, "string {index} has {length} bytes"))?;
            let text = std::slice::from_raw_parts(string.cast::<u8>(), length);
            // Hosts often count the terminator, or the unused end of a buffer, in the length.
            source.extend_from_slice(CStr::from_bytes_until_nul(text).map_or(text, CStr::to_bytes));
        }
        Ok(Self(source))
    }
    for<'a> |(count, devices, lengths, binaries, statuses): (cl_uint, *const *mut c_void, *const usize, *mut *const u8, *mut cl_int), call| -> Binaries<'a> {
        let devices = Handles::from_raw((count, devices), call)?;
        let given = std::iter::zip(array(count, binaries, "binary image")?, array(count, lengths, "length")?);
        let binary = |(&bytes, &length): (&*const u8, &usize)| match bytes.is_null() || length > isize::MAX as usize {
            true => &[][..],
            false => std::slice::from_raw_parts(bytes, length),
        };
        let statuses = OutList::from_raw((count, statuses, std::ptr::null_mut()), call)?;
        Ok(Self { devices, binaries: given.map(binary).collect(), statuses })
    }
    for<'a> |(count, headers, names): (cl_uint, *const *mut c_void, *mut *const c_char), call| -> EmbeddedHeaders<'a> {
        let names = array(count, names, "header name")?;
        ensure!(names.iter().all(|name| !name.is_null()), InvalidValue, "a header's name is NULL");
        let headers = Handles::from_raw((count, headers), call)?;
        Ok(Self(names.iter().map(|&name| CStr::from_ptr(name)).zip(headers).collect()))
    }
    |(count, pointers, sizes): (cl_uint, *mut *const c_void, *const usize), call| -> Vec<(HostPointer, usize)> {
        let size = |index| if sizes.is_null() { 0 } else { *sizes.add(index) };
        let pointers = Vec::<HostPointer>::from_raw((count, pointers), call)?;
        Ok(pointers.into_iter().enumerate().map(|(index, pointer)| (pointer, size(index))).collect())
    }
}
