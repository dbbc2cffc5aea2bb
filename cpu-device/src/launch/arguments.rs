//! A launch's arguments, packed into the block of memory that compiled code reads them from.

use kernel_ir::abi::ImageDescriptor;
use kernel_ir::{Access, ArgumentKind, Builder, Space, Type, Value};
use smallvec::SmallVec;

/// The alignment of a `local` argument: that of a `long16`.
const LOCAL_ALIGN: usize = 128;
/// See [`kernel_ir::Facts::small_objects`].
const SMALL_OBJECT_BYTES: usize = (1 << 31) - (1 << 26);

#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    Value(&'a [u8]),
    Buffer {
        address: usize,
        size: usize,
        rights: Rights,
    },
    /// Any pointer at all, and the allocation that it points into if that is known.
    Pointer(usize, Option<Allocation>),
    /// A number of bytes of local memory.
    Local(usize),
    Image(&'a ImageDescriptor),
    Sampler(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Allocation {
    pub start: usize,
    pub end: usize,
    /// The host may look at it while a kernel runs.
    pub is_open_to_host: bool,
}

/// What the host allows kernels to do with a buffer. Only the checks enforce it.
#[derive(Clone, Copy, Debug)]
pub struct Rights {
    pub reads: bool,
    pub writes: bool,
}

impl Default for Rights {
    fn default() -> Self {
        Self { reads: true, writes: true }
    }
}

/// Where each argument of a kernel lies in the block, in words of 8 bytes.
pub(crate) struct ArgumentLayout {
    pub places: Vec<(ArgumentKind, usize)>,
    words: usize,
    pub has_local_memory: bool,
}

impl ArgumentLayout {
    pub fn new(kernel: &kernel_ir::Kernel) -> Self {
        let mut words = 0;
        let place = |argument: &kernel_ir::KernelArgument| {
            let bytes = match argument.kind {
                ArgumentKind::Value { bytes } | ArgumentKind::Aggregate { bytes } => bytes as usize,
                ArgumentKind::Image(..) => size_of::<ImageDescriptor>(),
                ArgumentKind::Pointer(_) | ArgumentKind::Sampler => 8,
            };
            words += bytes.div_ceil(8);
            (argument.kind, words - bytes.div_ceil(8))
        };
        let places: Vec<_> = kernel.arguments.iter().map(place).collect();
        let has_local_memory = places.iter().any(|&(kind, _)| kind == ArgumentKind::Pointer(Space::Local));
        Self { places, words, has_local_memory }
    }

    /// Builds the code that reads the kernel's parameters, of the given `types`, from the block at `block`.
    pub fn unpack(&self, b: &mut Builder, types: &[Type], block: Value) -> Vec<Value> {
        let unpack = |(&(kind, word), &ty): (&(ArgumentKind, usize), &Type)| {
            let address = b.ptr_add_imm(block, 8 * word as i64);
            match kind {
                ArgumentKind::Aggregate { .. } | ArgumentKind::Image(..) => address,
                ArgumentKind::Pointer(Space::Local) => {
                    let start = b.query(kernel_ir::Query::LocalBound, 0);
                    let (start, offset) =
                        (b.bitcast(ty, start), b.load(Type::I64, address, Access::to(Space::Constant)));
                    b.ptr_add(start, offset)
                }
                _ => b.load(ty, address, Access::to(Space::Constant)),
            }
        };
        self.places.iter().zip(types).map(unpack).collect()
    }
}

/// The block, and what packing it showed about the buffers.
pub(crate) struct Packed {
    pub words: SmallVec<[u64; 16]>,
    /// All the local memory that a group needs.
    pub local_bytes: usize,
    /// The bytes that each buffer and image covers, unless some pointer may point anywhere.
    extents: Option<SmallVec<[(usize, usize); 6]>>,
    pub is_open_to_host: bool,
    /// Some pointer may not be to the start of its object.
    pub points_inside: bool,
}

impl Packed {
    pub fn new<'a>(
        layout: &ArgumentLayout,
        mut local_bytes: usize,
        arguments: impl Iterator<Item = Argument<'a>>,
    ) -> Self {
        let mut words: SmallVec<[u64; 16]> = smallvec::smallvec![0; layout.words];
        let (mut extents, mut is_open_to_host, mut points_inside) = (Some(SmallVec::<[_; 6]>::new()), false, false);
        for (&(_, at), argument) in layout.places.iter().zip(arguments) {
            match argument {
                Argument::Value(bytes) => {
                    for (word, bytes) in words[at..].iter_mut().zip(bytes.chunks(8)) {
                        *word = bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
                    }
                }
                Argument::Buffer { address, size, .. } => {
                    words[at] = address as u64;
                    extents.iter_mut().for_each(|extents| extents.push((address, address + size)));
                }
                Argument::Pointer(address, allocation) => {
                    words[at] = address as u64;
                    is_open_to_host |= allocation.is_some_and(|allocation| allocation.is_open_to_host);
                    points_inside |= address != allocation.map_or(0, |allocation| allocation.start);
                    match (allocation, &mut extents) {
                        (Some(Allocation { start, end, .. }), Some(extents)) => extents.push((start, end)),
                        _ if address == 0 => {}
                        _ => extents = None,
                    }
                }
                Argument::Local(bytes) => {
                    words[at] = local_bytes.next_multiple_of(LOCAL_ALIGN) as u64;
                    local_bytes = words[at] as usize + bytes;
                }
                Argument::Image(image) => {
                    // SAFETY: the layout has room for a descriptor here, and words are aligned enough for one.
                    unsafe {
                        words[at..][..size_of_val(image) / 8].as_mut_ptr().cast::<ImageDescriptor>().write(*image)
                    };
                    let slices = image.slice_pitch * u64::from(image.depth.max(image.array_size));
                    let bytes = slices.max(image.row_pitch * u64::from(image.height));
                    extents
                        .iter_mut()
                        .for_each(|extents| extents.push((image.data as usize, (image.data + bytes) as usize)));
                }
                Argument::Sampler(bits) => words[at] = bits.into(),
            }
        }
        Self { words, local_bytes, extents, is_open_to_host, points_inside }
    }

    pub fn are_disjoint(&self) -> bool {
        let apart = |extents: &[(usize, usize)], at: usize| {
            extents[..at].iter().all(|other| other.1 <= extents[at].0 || extents[at].1 <= other.0)
        };
        self.extents.as_ref().is_some_and(|extents| (1..extents.len()).all(|at| apart(extents, at)))
    }

    /// The size of the buffer that the argument at this word points to.
    pub fn buffer_bytes(&self, word: usize) -> Option<usize> {
        let extent = self.extents.as_ref()?.iter().find(|&&(start, _)| start as u64 == self.words[word])?;
        Some(extent.1 - extent.0)
    }

    pub fn are_small(&self) -> bool {
        self.extents
            .as_ref()
            .is_some_and(|extents| extents.iter().all(|&(start, end)| end - start < SMALL_OBJECT_BYTES))
    }
}
