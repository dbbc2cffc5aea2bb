//! What a variant of a kernel takes for granted about the launches that it runs.

use std::mem::offset_of;

use kernel_ir::abi::ImageDescriptor;
use kernel_ir::workgroup::Lean;
use kernel_ir::{ArgumentKind, Query, Space};
use smallvec::SmallVec;

use crate::Launch;

/// While ids stay below this, no 32-bit arithmetic near them overflows.
pub(super) const SMALL_ID_LIMIT: u64 = 1 << 30;

/// The largest buffer that each thread may get a copy of.
const COPY_BYTES_LIMIT: u64 = 1 << 20;
/// Clearing and searching so many bytes costs less than one locked addition.
const COPY_BYTES_PER_ITEM: u64 = 8;

/// A launch with fewer work-items is taken to touch less memory than any cache holds.
const FEWEST_UNCACHED_ITEMS: u64 = 1 << 18;
/// Likewise, each work-item is taken to touch no more than this.
const BYTES_PER_ITEM: u64 = 64;

/// The word of a descriptor that holds the channel order and type.
pub(super) const FORMAT_WORD: usize = offset_of!(ImageDescriptor, channel_order) / 8;

/// Something that a launch fixes and a variant may have as a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Input {
    /// A word of the argument block.
    Word(usize),
    GlobalSize(usize),
    /// 1 if a group is a single row, and otherwise 0.
    IsOneRow,
    /// 1 if every row of every group is made of whole sub-groups.
    HasWholeRows,
}

impl Input {
    pub fn of(self, launch: &Launch) -> u64 {
        match self {
            Self::Word(at) => launch.arguments.words[at],
            Self::GlobalSize(dimension) => launch.range.global[dimension] as u64,
            Self::IsOneRow => (launch.range.local[1..] == [1, 1]).into(),
            Self::HasWholeRows => {
                let size = launch.kernel.info().sub_group_size() as usize;
                [launch.range.global[0], launch.range.local[0]].iter().all(|row| row.is_multiple_of(size)).into()
            }
        }
    }

    /// Image formats and samplers, without which the code would hold every way to read a pixel. And how
    /// sub-groups lie in a group, without which each lane would find its ids by division.
    pub fn essential(launch: &Launch) -> impl Iterator<Item = Self> {
        let of_images = launch.kernel.layout.places.iter().filter_map(|&(kind, at)| match kind {
            ArgumentKind::Image(..) => Some(Self::Word(at + FORMAT_WORD)),
            ArgumentKind::Sampler => Some(Self::Word(at)),
            _ => None,
        });
        of_images
            .chain([Self::IsOneRow, Self::HasWholeRows].into_iter().filter(|_| launch.kernel.summary().crosses_lanes))
    }

    /// Integer arguments and sizes, which decide strides, divisors, tests of ids and the lengths of loops.
    pub fn optional(launch: &Launch) -> Vec<Self> {
        let kernel = &launch.kernel;
        let types = kernel.linked.library.module.functions[kernel.info().function].param_types();
        let arguments =
            kernel.layout.places.iter().zip(types).filter(|&(&(kind, _), ty)| {
                matches!(kind, ArgumentKind::Value { .. }) && ty.is_int() && ty.bytes() <= 8
            });
        arguments.map(|(&(_, at), _)| Self::Word(at)).chain((0..3).map(Self::GlobalSize)).collect()
    }
}

/// The facts about a launch that optimised code is always specialised on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape {
    pub dimensions: usize,
    /// The local size, if the kernel can see it.
    pub local: Option<[usize; 3]>,
    pub is_uniform: bool,
    pub has_offset: bool,
    pub has_small_ids: bool,
    pub has_small_objects: bool,
    pub has_disjoint_buffers: bool,
    /// Every pointer is to the start of its object.
    pub has_whole_objects: bool,
    /// A bit for each argument that is a buffer so small that a copy for each thread costs little beside the launch.
    pub cheap_buffers: u64,
    /// A bit for each argument that is a large share of more memory than the cache holds.
    pub uncached_buffers: u64,
    /// The global size, rounded down to a power of two and no more than the widest gang.
    pub extent_class: [u32; 3],
}

impl Shape {
    pub fn of(launch: &Launch) -> Self {
        let (range, kernel) = (&launch.range, &launch.kernel);
        let sees_size = kernel.sees_groups()
            || kernel.summary().asks(Query::EnqueuedLocalSize)
            || kernel.summary().asks(Query::NumGroups);
        Self {
            dimensions: range.dimensions,
            local: sees_size.then_some(range.local),
            is_uniform: sees_size && range.is_uniform(),
            has_offset: range.offset != [0; 3],
            has_small_ids: (0..3).all(|at| range.offset[at].saturating_add(range.global[at]) < SMALL_ID_LIMIT as usize),
            has_small_objects: launch.arguments.are_small(),
            has_whole_objects: !launch.arguments.points_inside,
            has_disjoint_buffers: launch.arguments.are_disjoint(),
            cheap_buffers: if kernel.summary().may_wait && !launch.arguments.is_open_to_host {
                cheap_buffers(launch)
            } else {
                0
            },
            uncached_buffers: uncached_buffers(launch),
            extent_class: range.global.map(|size| 1 << size.clamp(1, 64).ilog2()),
        }
    }
}

/// A bit for each argument that is a buffer whose address and size pass `test`.
fn buffers_where(launch: &Launch, test: impl Fn(u64, u64) -> bool) -> u64 {
    let passes = |&(kind, at): &(ArgumentKind, usize)| {
        let bytes = launch.arguments.buffer_bytes(at).filter(|_| kind == ArgumentKind::Pointer(Space::Global));
        bytes.is_some_and(|bytes| test(launch.arguments.words[at], bytes as u64))
    };
    (0..64).zip(&launch.kernel.layout.places).map(|(number, place)| u64::from(passes(place)) << number).sum()
}

fn cheap_buffers(launch: &Launch) -> u64 {
    let most = launch.range.items().saturating_mul(COPY_BYTES_PER_ITEM).min(COPY_BYTES_LIMIT);
    buffers_where(launch, |address, bytes| bytes <= most && address % 4 == 0)
}

fn uncached_buffers(launch: &Launch) -> u64 {
    let items = launch.range.items();
    if items < FEWEST_UNCACHED_ITEMS || !launch.arguments.are_disjoint() {
        return 0;
    }
    let sizes = launch.kernel.layout.places.iter().filter_map(|&(_, at)| launch.arguments.buffer_bytes(at));
    let touched: u64 = sizes.map(|bytes| items.saturating_mul(BYTES_PER_ITEM).min(bytes as u64)).sum();
    let cache = crate::host::processor().cache_bytes;
    buffers_where(launch, |_, bytes| touched >= 2 * cache && bytes >= cache / 4)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Assumptions {
    /// Quick code has none.
    pub shape: Option<Shape>,
    /// The most work-items in a group, if the kernel has barriers.
    pub capacity: usize,
    pub constants: SmallVec<[(Input, u64); 4]>,
    pub lean: Lean,
}

impl Assumptions {
    /// The least that any code for `launch` assumes.
    pub fn quick(launch: &Launch) -> Self {
        let items = launch.range.group_items();
        // Small frames get room for the usual sizes at once, so that trying several costs one compilation.
        let roomy = if launch.kernel.private_bytes() < 1024 { items.max(256) } else { items };
        let capacity = if launch.kernel.summary().synchronises { roomy.next_power_of_two() } else { usize::MAX };
        Self {
            shape: None,
            capacity,
            constants: Input::essential(launch).map(|input| (input, input.of(launch))).collect(),
            lean: Lean::default(),
        }
    }

    pub fn specialised(launch: &Launch, inputs: impl Iterator<Item = Input>) -> Self {
        let mut this = Self { shape: Some(Shape::of(launch)), ..Self::quick(launch) };
        if launch.kernel.summary().synchronises {
            this.capacity = launch.range.group_items();
        }
        this.constants.extend(inputs.map(|input| (input, input.of(launch))));
        this
    }

    pub fn constant(&self, input: Input) -> Option<u64> {
        self.constants.iter().find(|&&(known, _)| known == input).map(|&(_, value)| value)
    }

    pub fn hold_for(&self, launch: &Launch) -> bool {
        launch.range.group_items() <= self.capacity
            && self.constants.iter().all(|&(input, value)| input.of(launch) == value)
            && self.shape.is_none_or(|shape| shape == Shape::of(launch))
    }
}
