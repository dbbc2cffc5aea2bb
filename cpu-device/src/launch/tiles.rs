//! Cuts a range into tiles: the pieces that one call of compiled code runs.
//!
//! A tile is a work-group if the kernel can tell groups apart. Otherwise it is whatever shape runs best.

use kernel_ir::Query;
use kernel_ir::abi::ItemContext;

/// Sizes past the last dimension are 1, and offsets 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: usize,
    pub offset: [usize; 3],
    pub global: [usize; 3],
    /// The last group in a dimension is smaller if this does not divide the global size.
    pub local: [usize; 3],
}

impl NdRange {
    pub(crate) fn items(&self) -> u64 {
        self.global.iter().fold(1, |items: u64, &size| items.saturating_mul(size as u64))
    }

    pub(crate) fn group_items(&self) -> usize {
        self.local.iter().product()
    }

    pub(crate) fn is_uniform(&self) -> bool {
        (0..3)
            .all(|dimension| self.local[dimension] == 1 || self.global[dimension].is_multiple_of(self.local[dimension]))
    }

    /// The answers that are the same for the whole launch.
    pub(crate) fn context(&self) -> ItemContext {
        let mut context = ItemContext::default();
        context[Query::WorkDim][0] = self.dimensions as u64;
        context[Query::GlobalSize] = self.global.map(|size| size as u64);
        context[Query::GlobalOffset] = self.offset.map(|offset| offset as u64);
        context[Query::EnqueuedLocalSize] = self.local.map(|size| size as u64);
        context[Query::NumGroups] = counts(self.global, self.local);
        context
    }
}

fn counts(global: [usize; 3], size: [usize; 3]) -> [u64; 3] {
    std::array::from_fn(
        |at| if global[at] <= size[at] { global[at].min(1) } else { global[at].div_ceil(size[at]) } as u64,
    )
}

/// How compiled code would like its tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TileShape {
    Group,
    /// Any shape, but best with rows along `axis` that are no longer than `row`, and sides that are multiples of `gang`.
    Free {
        axis: u8,
        gang: [u16; 3],
        row: usize,
    },
}

pub(crate) struct Tiles {
    size: [usize; 3],
    counts: [u64; 3],
}

impl Tiles {
    /// Free tiles are made small enough to give about `pieces` of them.
    pub fn new(range: &NdRange, shape: TileShape, pieces: u64) -> Self {
        let size = match shape {
            TileShape::Group => range.local,
            TileShape::Free { row: usize::MAX, .. } if pieces == 1 => range.global,
            TileShape::Free { axis, gang, row } => {
                let (mut size, mut room) = ([1; 3], range.items().div_ceil(pieces).max(1) as usize);
                let axis = usize::from(axis);
                size[axis] = (room / usize::from(gang.iter().product::<u16>() / gang[axis]))
                    .clamp(1, row)
                    .next_multiple_of(gang[axis].into())
                    .min(range.global[axis]);
                room = room.div_ceil(size[axis]);
                for dimension in (0..3).filter(|&dimension| dimension != axis) {
                    size[dimension] = room.next_multiple_of(gang[dimension].into()).min(range.global[dimension]);
                    room = room.div_ceil(size[dimension]);
                }
                size
            }
        };
        Self { size, counts: counts(range.global, size) }
    }

    pub fn count(&self) -> u64 {
        self.counts.iter().fold(1, |product: u64, &count| product.saturating_mul(count))
    }

    /// The number of the tile that holds the work-item with this global id.
    pub fn holding(&self, range: &NdRange, id: [u64; 3]) -> Option<u64> {
        (0..3).rev().try_fold(0, |number, at| {
            let within =
                id[at].checked_sub(range.offset[at] as u64).filter(|&within| within < range.global[at] as u64)?;
            Some(number * self.counts[at] + within / self.size[at] as u64)
        })
    }

    /// Calls `run` for each of the numbered tiles, with `context` describing it and its first work-item.
    pub fn visit(
        &self,
        range: &NdRange,
        numbers: std::ops::Range<u64>,
        context: &mut ItemContext,
        mut run: impl FnMut(&mut ItemContext),
    ) {
        let [across, down, _] = self.counts;
        let mut at = match numbers.start {
            first if first < across => [first, 0, 0],
            first => [first % across, first / across % down, first / across / down],
        };
        let mut changed = 3;
        for _ in numbers {
            for dimension in 0..changed {
                let start = at[dimension] * self.size[dimension] as u64;
                context[Query::GroupId][dimension] = at[dimension];
                context[Query::GlobalId][dimension] = start.wrapping_add(range.offset[dimension] as u64);
                context[Query::LocalSize][dimension] =
                    (range.global[dimension] as u64 - start).min(self.size[dimension] as u64);
            }
            run(context);
            changed = (0..2).find(|&dimension| at[dimension] + 1 < self.counts[dimension]).unwrap_or(2) + 1;
            at[..changed - 1].fill(0);
            at[changed - 1] += 1;
        }
    }
}
