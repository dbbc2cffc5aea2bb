//! Runs a launch as debug code: one call for each work-item.
//!
//! With a debugger attached, groups run one at a time and in order, so that a session can be repeated.

use std::ops::Range;

use kernel_ir::Query;
use kernel_ir::abi::ItemContext;

use super::compile::{DebugCode, Entry};
use super::fibers::Fibers;
use super::item::{Item, Wait};
use super::loader::THREAD_NAME_BYTES;
use super::sub_groups::Roll;
use super::{is_debugger_attached, threads};
use crate::launch::{TileShape, Tiles, note_private_bounds, with_scratch};
use crate::{Error, Launch, settings};

/// The most fibers that exist at once, since each takes two of the process's limited mappings.
const FIBER_LIMIT: usize = 16_384;

/// The work-items of one group.
#[derive(Clone, Copy)]
pub(super) struct Group<'a> {
    pub code: &'a DebugCode,
    launch: &'a Launch,
    /// That of the first work-item.
    context: ItemContext,
    entry: Entry,
    /// The one work-item that runs other code than `entry`, by its global id.
    focus: Option<([u64; 3], Entry)>,
    roll: Option<&'a Roll>,
}

impl Group<'_> {
    pub fn items(&self) -> usize {
        self.context[Query::LocalSize].iter().product::<u64>() as usize
    }

    fn place(&self, context: &mut ItemContext, local: [u64; 3]) {
        context[Query::LocalId] = local;
        context[Query::GlobalId] = std::array::from_fn(|at| self.context[Query::GlobalId][at].wrapping_add(local[at]));
        let ([across, down, _], size) = (self.context[Query::LocalSize], self.launch.kernel.info().sub_group_size());
        let item = (local[2] * down + local[1]) * across + local[0];
        context[Query::SubGroup] = [item & u64::from(size - 1), item >> size.ilog2(), size.into()];
    }

    /// The local id of each work-item, in order.
    pub fn local_ids(&self) -> impl Iterator<Item = [u64; 3]> + use<> {
        let [across, down, deep] = self.context[Query::LocalSize];
        (0..deep).flat_map(move |z| (0..down).flat_map(move |y| (0..across).map(move |x| [x, y, z])))
    }

    /// What a work-item's thread is called: by its global id, or by its local id where that would not fit.
    pub fn name_of(&self, local: [u64; 3]) -> String {
        let mut context = self.context;
        self.place(&mut context, local);
        let id = |query: Query| context[query].map(|id| id.to_string())[..self.launch.range.dimensions].join(",");
        let names = [format!("item {}", id(Query::GlobalId)), id(Query::GlobalId)];
        let fitting = names.into_iter().find(|name| name.len() <= THREAD_NAME_BYTES);
        fitting.unwrap_or_else(|| format!("local {}", id(Query::LocalId)))
    }

    /// Runs `count` neighbours in a row. With a focus it must be 1.
    fn call(&self, item: *mut Item<'_>, count: u64) {
        // SAFETY: the item is the caller's own.
        let is_chosen = |(id, _): &([u64; 3], Entry)| *id == unsafe { &*item }.context[Query::GlobalId];
        let entry = self.focus.filter(is_chosen).map_or(self.entry, |(_, entry)| entry);
        // SAFETY: the entry is this kernel's, and the stack is as large as its frames. What the kernel does with the
        // user's pointers is the user's to answer for.
        unsafe { entry(self.launch.arguments.words.as_ptr(), item, count) }
    }

    /// Runs the work-item with this local id on a stack of its own.
    #[inline(always)]
    pub fn run_item<'a>(&'a self, local: [u64; 3], wait: Wait<'a>) {
        self.launch.enter_modes();
        Item::with(&self.context, wait, self.roll, |item| {
            // SAFETY: nothing else uses the item yet.
            let context = unsafe { &mut (*item).context };
            self.place(context, local);
            note_private_bounds(context, self.code.stack_bytes);
            self.call(item, 1);
        });
    }

    fn run_in_order(&self) {
        let [across, down, deep] = self.context[Query::LocalSize];
        let count = if self.focus.is_some() || self.launch.kernel.summary().asks(Query::SubGroup) { 1 } else { across };
        self.launch.enter_modes();
        Item::with(&self.context, Wait::Never, self.roll, |item| {
            for (y, z) in (0..deep).flat_map(|z| (0..down).map(move |y| (y, z))) {
                for x in (0..across).step_by(count as usize) {
                    // SAFETY: no code is using the item between calls.
                    self.place(unsafe { &mut (*item).context }, [x, y, z]);
                    self.call(item, count);
                }
            }
        });
    }
}

impl DebugCode {
    pub fn run(&self, launch: &Launch) -> Result<(), Error> {
        let (range, kernel) = (&launch.range, &launch.kernel);
        let tiles = Tiles::new(range, TileShape::Group, 1);
        let seen = self.entry(kernel.index, true);
        let has_fast_code = kernel.linked.checked.is_none() || !kernel.summary().crosses_lanes;
        let Some(focus) = settings::get().focus.filter(|_| has_fast_code) else {
            return self.run_groups(launch, &tiles, 0..tiles.count(), seen, None);
        };
        let Some(chosen) = tiles.holding(range, focus) else { return launch.run_fast() };
        let variant = kernel.variants.choose(launch, std::time::Duration::ZERO)?;
        launch.share_variant(&variant, &tiles, 0..chosen)?;
        self.run_groups(launch, &tiles, chosen..chosen + 1, self.entry(kernel.index, false), Some((focus, seen)))?;
        launch.share_variant(&variant, &tiles, chosen + 1..tiles.count())
    }

    fn run_groups(
        &self,
        launch: &Launch,
        tiles: &Tiles,
        numbers: Range<u64>,
        entry: Entry,
        focus: Option<([u64; 3], Entry)>,
    ) -> Result<(), Error> {
        let (range, is_watched) = (&launch.range, is_debugger_attached());
        let synchronises = launch.kernel.summary().synchronises && range.group_items() > 1;
        let threads = match (is_watched, synchronises) {
            (true, _) => 1,
            (_, true) => (FIBER_LIMIT / range.group_items()).max(1),
            _ => usize::MAX,
        };
        let work = |runs: &mut dyn Iterator<Item = Range<u64>>| {
            with_scratch(self.stack_bytes, launch.arguments.local_bytes, &mut range.context(), |context| {
                let (mut fibers, mut outcome) = (Fibers::new(self), Ok(()));
                let roll =
                    launch.kernel.summary().crosses_lanes.then(|| Roll::new(launch.kernel.info().sub_group_size()));
                threads::with_crew(|crew| {
                    let mut run = |&mut context: &mut ItemContext| {
                        let group = Group { code: self, launch, context, entry, focus, roll: roll.as_ref() };
                        roll.iter().for_each(|roll| roll.begin(group.items()));
                        match synchronises {
                            _ if outcome.is_err() => {}
                            false => group.run_in_order(),
                            // Threads cost far more than fibers, so they are for a user who will stop to look.
                            true if is_watched && self.has_breakpoint(launch.kernel.index) => outcome = crew(group),
                            true => outcome = fibers.run(&group),
                        }
                    };
                    runs.for_each(|numbers| tiles.visit(range, numbers, context, &mut run));
                });
                outcome.map_err(|error| Error::out_of_memory("the work-items' stacks", error))
            })?
        };
        Launch::share(numbers, threads, &work)
    }
}
