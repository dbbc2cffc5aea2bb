//! The functions that checked code calls. [`Hook`] says what they take.
//!
//! All of them are safe to call only as that code does: with the item of the work-item that is running.

use kernel_ir::abi::ImageDescriptor;
use kernel_ir::checks::abi::{Bounds, Hook, Item, Sink, Touch, object};

use super::group::Group;
use super::launch::CheckedLaunch;
use super::report::{Details, Kind};
use crate::backend::kernel_fn;

/// The work-item that has called a hook, and the place that it has called from.
pub(super) struct Caller<'a> {
    pub group: &'a mut Group,
    pub item: &'a mut Item,
    /// What follows the item.
    callers: *const u32,
    pub place: u64,
    /// Whether the place is still that of a running function.
    pub has_stack: bool,
}

/// What a check says of something that it has found.
#[derive(Default)]
pub(super) struct Complaint {
    pub message: String,
    pub object: u64,
    pub other_place: u64,
}

impl Caller<'_> {
    /// # Safety
    /// `item` is that of the running work-item, and no other `Caller` of its group exists.
    #[inline]
    unsafe fn new(item: *mut Item, place: u64) -> Self {
        // SAFETY: the caller's promise. The item's group came from `begin`, and lives as long as the launch.
        unsafe {
            let group = &mut *std::ptr::with_exposed_provenance_mut((*item).group as usize);
            Self { group, callers: item.add(1).cast(), item: &mut *item, place, has_stack: true }
        }
    }

    /// The place, and then that of each call that led to it.
    pub fn stack(&self) -> impl Iterator<Item = u64> {
        let catalogue = &self.group.launch().program().catalogue;
        std::iter::successors(Some(self.place), move |&place| {
            let depth = catalogue.place(place).filter(|_| self.has_stack)?.depth;
            // SAFETY: the item has a caller for each depth, and that of a running function has been set.
            let caller = unsafe { self.callers.add(depth as usize).read() };
            (caller != 0).then_some(caller.into())
        })
    }

    /// Counts a finding, and the first time describes it and stops a debugger.
    #[cold]
    pub fn report(&self, kind: Kind, complain: impl FnOnce() -> Complaint) {
        let launch = self.group.launch();
        let is_new = launch.program().count(kind, self.place, || {
            let Complaint { message, object, other_place } = complain();
            let frame = |place| launch.program().frame(launch.module(), place);
            Details {
                message,
                kernel: Some(launch.kernel.info().name.clone()),
                work_item: Some(self.group.global_id(self.group.number, self.item.number)),
                variable: self.group.named(object).map(|named| named.name.clone()),
                stack: self.stack().filter_map(frame).collect(),
                other: frame(other_place),
            }
        });
        if is_new && launch.kernel.debug.is_some() && crate::debug::is_debugger_attached() {
            crate::process::stop_in_debugger();
        }
    }
}

kernel_fn! {
    unsafe fn begin(launch: *const CheckedLaunch, local_start: u64, x: u64, y: u64, z: u64) -> *mut Group {
        // SAFETY: the launch outlives its work-items, and only one group at a time runs in this local memory.
        unsafe {
            let group = (*launch).group(local_start);
            (*group).begin([x, y, z]);
            group
        }
    }
}

/// Defines the hooks that take an item, and the look-up of all by name.
macro_rules! hooks {
    ($($hook:ident: |$caller:ident $(at $place:ident)? $(, $param:ident)*| $body:expr;)*) => {
        pub(crate) fn host_function(name: &str) -> Option<*const u8> {
            Some(match Hook::from_name(name)? {
                Hook::Begin => begin as *const u8,
                $(Hook::$hook => {
                    kernel_fn! {
                        unsafe fn hook(item: *mut Item $(, $place: u64)? $(, $param: u64)*) -> u64 {
                            // SAFETY: checked code passes its own item, and the work-items of a group take turns.
                            let $caller = &mut unsafe { Caller::new(item, 0 $(| $place)?) };
                            Answer::word($body)
                        }
                    }
                    hook as *const u8
                })*
            })
        }
    };
}

/// What a hook returns.
trait Answer {
    fn word(self) -> u64;
}

impl Answer for () {
    fn word(self) -> u64 {
        0
    }
}

impl Answer for u64 {
    fn word(self) -> u64 {
        self
    }
}

hooks! {
    Fault: |caller at place, touch, address, offset, size, object, marks|
        caller.fault(Touch::from_word(touch), address, Bounds { offset, size, object, marks });
    Watch: |caller at place, touch, object, offset, digest| caller.watch(Touch::from_word(touch), object, offset, digest);
    Meet: |caller at place, fences, agreed| caller.meet(fences, agreed);
    MeetSubGroup: |caller at place, fences, present, size| caller.meet_sub_group(fences, present, size);
    Uninitialised: |caller at place, sink, object| caller.use_uninitialised(Sink::ALL[sink as usize], object);
    Division: |caller at place| caller.report(Kind::DivisionByZero, || {
        Complaint { message: "an integer is divided by zero".into(), ..Complaint::default() }
    });
    Image: |caller at place, descriptor, object, sampler, x, y, z| {
        // SAFETY: an image is the address of its descriptor.
        let image = unsafe { std::ptr::with_exposed_provenance::<ImageDescriptor>(descriptor as usize).read() };
        caller.use_image(&image, object, sampler, [x, y, z].map(f64::from_bits))
    };
    Remember: |caller, location, pointer, offset, size, object, marks|
        caller.group.escaped.remember(location, pointer, Bounds { offset, size, object, marks });
    Recall: |caller, location, pointer| caller.group.recall(location, pointer);
}

impl Caller<'_> {
    fn use_uninitialised(&self, sink: Sink, object: u64) {
        self.report(Kind::UninitialisedValue, || {
            let mut message = format!("an uninitialised value {}", sink.name());
            if object != object::NONE {
                message += &format!(", in {}", self.group.describe_object(object));
            }
            Complaint { message, object, ..Complaint::default() }
        });
    }
}
