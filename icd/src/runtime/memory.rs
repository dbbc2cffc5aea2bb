//! Buffers and images. Each is one range of host memory, so mapping copies nothing.

use std::ops::Range;
use std::sync::Mutex;

use opencl_sys::{self as cl, cl_mem_flags};

use super::{Allocation, Context, Destructors, Image, lock};
use crate::abi::{HostPointer, Kind, Object, Properties, Ref};
use crate::error::{ClResult, Code, ensure, error};

pub struct Memory {
    /// First, so that the callbacks run before the backing and the context are let go.
    pub destructors: Destructors,
    pub backing: Backing,
    pub context: Ref<Context>,
    pub flags: Flags,
    pub properties: Properties,
    pub size: usize,
    pub image: Option<Image>,
    mappings: Mutex<Vec<Mapping>>,
}

/// A map that has not been undone.
pub struct Mapping {
    pub addresses: Range<usize>,
    pub writes: bool,
}

pub enum Backing {
    Own(Allocation),
    Host(HostPointer),
    /// A sub-buffer, or an image made from a buffer or from another image.
    Part {
        parent: Ref<Memory>,
        offset: usize,
    },
}

impl Memory {
    /// `backing` holds at least `size` bytes.
    pub fn new(
        context: Ref<Context>,
        flags: Flags,
        properties: Properties,
        backing: Backing,
        size: usize,
        image: Option<Image>,
    ) -> Ref<Self> {
        let (destructors, mappings) = Default::default();
        Object::new(Self { destructors, backing, context, flags, properties, size, image, mappings })
    }

    pub fn address(&self) -> usize {
        match &self.backing {
            Backing::Own(allocation) => allocation.addresses().start,
            Backing::Host(pointer) => pointer.address(),
            Backing::Part { parent, offset } => parent.address() + offset,
        }
    }

    pub fn parent(&self) -> Option<&Ref<Memory>> {
        match &self.backing {
            Backing::Part { parent, .. } => Some(parent),
            Backing::Own(_) | Backing::Host(_) => None,
        }
    }

    pub fn as_image(&self) -> ClResult<&Image> {
        self.image.as_ref().ok_or_else(|| error!(InvalidMemObject, "this is a buffer, not an image"))
    }

    pub fn check_is_buffer(&self) -> ClResult {
        ensure!(self.image.is_none(), InvalidMemObject, "this is an image, not a buffer");
        Ok(())
    }

    pub fn add_mapping(&self, mapping: Mapping) {
        lock(&self.mappings).push(mapping);
    }

    pub fn remove_mapping(&self, address: usize) -> ClResult<Mapping> {
        let mut mappings = lock(&self.mappings);
        let index = mappings.iter().rposition(|mapping| mapping.addresses.start == address);
        let index = index.ok_or_else(|| error!(InvalidValue, "{address:#x} is not a mapping of this object"))?;
        Ok(mappings.swap_remove(index))
    }

    fn addresses(&self) -> Range<usize> {
        self.address()..self.address() + self.size
    }

    /// Whether it is mapped, itself or through a parent, in a way that forbids a kernel to read it, or to write it.
    pub fn is_mapped_against(&self, kernel_writes: bool) -> bool {
        let Range { start, end } = self.addresses();
        let clashes = |mapping: &Mapping| {
            (mapping.writes || kernel_writes) && mapping.addresses.start < end && start < mapping.addresses.end
        };
        let mut owners = std::iter::successors(Some(self), |memory| memory.parent().map(|parent| &***parent));
        owners.any(|memory| lock(&memory.mappings).iter().any(clashes))
    }

    /// For memory that is written where the checks cannot see it.
    pub fn assume_initialised(&self) {
        cpu_device::check::memory::set_initialised(self.addresses(), true);
    }

    pub fn mapping_count(&self) -> usize {
        lock(&self.mappings).len()
    }
}

impl Kind for Memory {
    const NAME: &str = "memory object";
    const INVALID: Code = Code::InvalidMemObject;

    fn context(this: &Object<Self>) -> Option<&Ref<Context>> {
        Some(&this.context)
    }
}

/// `cl_mem_flags` that do not contradict each other.
#[derive(Clone, Copy)]
pub struct Flags(cl_mem_flags);

impl Flags {
    const KERNEL_ACCESS: cl_mem_flags = cl::CL_MEM_READ_WRITE | cl::CL_MEM_WRITE_ONLY | cl::CL_MEM_READ_ONLY;
    const HOST_ACCESS: cl_mem_flags =
        cl::CL_MEM_HOST_WRITE_ONLY | cl::CL_MEM_HOST_READ_ONLY | cl::CL_MEM_HOST_NO_ACCESS;
    const PLACEMENT: cl_mem_flags = cl::CL_MEM_USE_HOST_PTR | cl::CL_MEM_ALLOC_HOST_PTR | cl::CL_MEM_COPY_HOST_PTR;

    pub fn new(bits: cl_mem_flags) -> ClResult<Self> {
        let unknown =
            bits & !(Self::KERNEL_ACCESS | Self::HOST_ACCESS | Self::PLACEMENT | cl::CL_MEM_KERNEL_READ_AND_WRITE);
        ensure!(unknown == 0, InvalidValue, "{unknown:#x} is not a memory flag");
        let exclusive = [
            Self::KERNEL_ACCESS,
            Self::HOST_ACCESS,
            cl::CL_MEM_USE_HOST_PTR | cl::CL_MEM_ALLOC_HOST_PTR,
            cl::CL_MEM_USE_HOST_PTR | cl::CL_MEM_COPY_HOST_PTR,
        ];
        for together in exclusive.map(|group| bits & group) {
            ensure!(together.count_ones() <= 1, InvalidValue, "memory flags {together:#x} exclude each other");
        }
        Ok(Self(bits))
    }

    pub fn bits(self) -> cl_mem_flags {
        self.0
    }

    pub fn has(self, any_of: cl_mem_flags) -> bool {
        self.0 & any_of != 0
    }

    pub fn check_host_pointer(self, host: HostPointer) -> ClResult {
        let needed = self.has(cl::CL_MEM_USE_HOST_PTR | cl::CL_MEM_COPY_HOST_PTR);
        ensure!(needed || host.is_null(), InvalidHostPtr, "there is a host pointer, but no flag to use or copy it");
        ensure!(!needed || !host.is_null(), InvalidHostPtr, "the host pointer to use or copy is NULL");
        Ok(())
    }

    /// The flags of a part of `parent`: it may narrow the parent's access, and takes whatever it leaves unsaid.
    pub fn within(self, parent: Self) -> ClResult<Self> {
        ensure!(!self.has(Self::PLACEMENT), InvalidValue, "a part of another object cannot choose where it is stored");
        let inherit = |group| if self.has(group) { 0 } else { parent.0 & group };
        let flags = Self(self.0 | inherit(Self::KERNEL_ACCESS) | inherit(Self::HOST_ACCESS) | inherit(Self::PLACEMENT));
        let mut rights = std::iter::zip(flags.rights(), parent.rights());
        ensure!(rights.all(|(part, whole)| whole || !part), InvalidValue, "the flags allow what the parent's forbid");
        Ok(flags)
    }

    pub fn kernel_reads(self) -> bool {
        !self.has(cl::CL_MEM_WRITE_ONLY)
    }

    pub fn kernel_writes(self) -> bool {
        !self.has(cl::CL_MEM_READ_ONLY)
    }

    pub fn check_host_reads(self) -> ClResult {
        ensure!(self.host_reads(), InvalidOperation, "the object's flags forbid the host to read it");
        Ok(())
    }

    pub fn check_host_writes(self) -> ClResult {
        ensure!(self.host_writes(), InvalidOperation, "the object's flags forbid the host to write it");
        Ok(())
    }

    fn host_reads(self) -> bool {
        !self.has(cl::CL_MEM_HOST_WRITE_ONLY | cl::CL_MEM_HOST_NO_ACCESS)
    }

    fn host_writes(self) -> bool {
        !self.has(cl::CL_MEM_HOST_READ_ONLY | cl::CL_MEM_HOST_NO_ACCESS)
    }

    fn rights(self) -> [bool; 4] {
        [self.kernel_reads(), self.kernel_writes(), self.host_reads(), self.host_writes()]
    }
}
