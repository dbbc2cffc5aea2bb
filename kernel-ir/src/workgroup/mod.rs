//! From the code of one work-item to the code of a whole group.
//!
//! The kernel is cut at its barriers into *regions*, each of which runs one work-item as far as its next barrier. Each
//! region gets vectorised versions, and the *driver* loops over the group's work-items, one region after another.

mod along_loops;
mod axis;
mod driver;
mod estimate;
mod gangs;
mod interior;
mod jam;
mod obstacles;
mod privatise;
mod regions;
mod saving;
mod small_arrays;
mod sub_groups;
mod turns;

pub use driver::relax_local_atomics;
pub use sub_groups::SubGroups;

use crate::legalise::Target;
use crate::passes::{Effort, close_loops, rebase_counters, split_assembled, tidy};
use crate::vectorise::{Gang, Remark, Shapes};
use crate::{Builder, Function, Module, Op, Query, Type, Value};

/// What is known of the groups that a kernel will run as, and how hard to try.
#[derive(Clone, Debug)]
pub struct Plan {
    pub effort: Effort,
    /// Without one, work-items run one at a time.
    pub target: Option<Target>,
    /// The size of every group, in the dimensions where it is known.
    pub extents: [Option<u32>; 3],
    /// The size of a typical group.
    pub typical: [u32; 3],
    /// The most work-items in a group, if the kernel has barriers.
    pub capacity: u32,
    /// Only if the kernel uses them.
    pub sub_groups: Option<SubGroups>,
    pub lean: Lean,
}

/// A way to depart from what the estimate chooses. It cannot know the data, or the machine at hand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lean {
    /// How often to double the width of a gang, or else to halve it.
    pub doublings: i8,
    /// Where gangs and single work-items promise much the same, takes the other.
    pub overrules: bool,
}

impl Plan {
    fn extent(&self, b: &mut Builder, dimension: u8) -> Value {
        match self.extents[usize::from(dimension)] {
            Some(extent) => b.int(Type::I64, extent.into()),
            None => b.query(Query::LocalSize, dimension),
        }
    }

    /// How many work-items the group has.
    fn items(&self, b: &mut Builder) -> Value {
        let [across, down, deep] = [0, 1, 2].map(|dimension| self.extent(b, dimension));
        let plane = b.mul(across, down);
        b.mul(plane, deep)
    }
}

pub struct Group {
    pub function: Function,
    /// The dimension that its rows run along.
    pub axis: u8,
    /// It runs best on groups whose sides are multiples of these.
    pub gang: [u16; 3],
    /// Neighbouring rows reuse what a row brings into the cache, if rows are no longer than this.
    pub longest_row: Option<u16>,
    /// The further departures that would give other code, likeliest first.
    pub leans: Vec<Lean>,
}

/// What the steps of [`group_function`] share.
struct Context<'a> {
    module: &'a Module,
    plan: &'a Plan,
    /// The dimension along which work-items are vectorised, which the innermost loop runs over.
    axis: u8,
    /// Which parameter of a region numbers the work-item within its group, or within its gang if there is no barrier.
    item_param: usize,
}

impl Context<'_> {
    /// The dimensions of the middle and the outer loop.
    fn across(&self) -> [usize; 2] {
        [[1, 2], [0, 2], [0, 1]][usize::from(self.axis)]
    }

    /// Closes the function's loops, as shapes need.
    fn shapes(&self, function: &mut Function, axis: Option<u8>, width: u16) -> Shapes {
        close_loops(function);
        Shapes::new(function, self.module, Gang { axis, width, item_param: self.item_param })
    }
}

/// The function that runs one group of the optimised, tidy `kernel`, with the same parameters. In it, the global id is
/// that of the group's first work-item. A kernel that cannot tell its groups apart may be given groups of any size.
pub fn group_function(mut kernel: Function, module: &Module, plan: &Plan, remarks: &mut Vec<Remark>) -> Group {
    let signature = kernel.successor(&kernel.param_types(), Type::VOID);
    let mut context = Context { module, plan, axis: 0, item_param: kernel.params().len() };
    kernel.add_param(Function::ENTRY, Type::I64);
    let synchronises = kernel.insts().any(|value| kernel.op(value) == Op::Barrier);
    let crosses_lanes = sub_groups::crosses_lanes(&kernel);
    if !crosses_lanes {
        sub_groups::answer_from_local_ids(&mut kernel, plan);
    }
    if plan.target.is_some() {
        if kernel.insts().any(|value| kernel.op(value) == Op::Build) {
            kernel = split_assembled(&kernel);
        }
        let alone = Gang { axis: None, width: 1, item_param: context.item_param };
        let mut shapes = Shapes::new(&kernel, module, alone);
        if small_arrays::dissolve(&mut kernel, small_arrays::FEW_ELEMENTS, |value| !shapes.is_uniform(value)) {
            shapes = Shapes::new(&kernel, module, alone);
        }
        rebase_counters(&mut kernel, |value| !shapes.is_uniform(value));
        tidy(&mut kernel);
        // Sub-groups run along the first dimension, and all regions must number the work-items alike.
        context.axis = if crosses_lanes { 0 } else { axis::best_axis(&kernel, &context) };
    }
    let mut regions = if synchronises { regions::cut(kernel, &context) } else { regions::Regions::whole(kernel) };
    for region in
        regions.regions.iter_mut().filter(|region| crosses_lanes && !sub_groups::crosses_lanes(&region.function))
    {
        sub_groups::answer_from_local_ids(&mut region.function, plan);
    }
    driver::drive(signature, regions, &context, remarks)
}
