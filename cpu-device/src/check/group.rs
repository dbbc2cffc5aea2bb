//! What the checks know of a running work-group, whose work-items take turns and so need no lock.

use kernel_ir::checks::Named;
use kernel_ir::checks::abi::{Bounds, GroupHeader, object};

use super::Check;
use super::barriers::Meetings;
use super::launch::{CheckedLaunch, Object};
use super::pointers::Escaped;
use super::races::{self, Cell, Clock, Watched};

#[repr(C)]
pub(super) struct Group {
    pub header: GroupHeader,
    /// The address of the launch that owns this.
    launch: usize,
    /// Its linear id, and how many work-items it has.
    pub number: u64,
    pub items: u64,
    pub sub_group_size: u64,
    /// Of local memory, and of global memory.
    pub clocks: [Clock; 2],
    /// The launch's, with local memory at this group's addresses.
    pub objects: Vec<Object>,
    /// What the header points to.
    _arguments: Vec<Bounds>,
    local_marks: Vec<u8>,
    local_cells: Vec<Cell>,
    pub meetings: Meetings,
    pub escaped: Escaped,
    /// Where a skipped access goes, and its marks.
    pub scratch: [Vec<u8>; 2],
    /// The kernel orders accesses by hand, and this group may have waited for its turn.
    pub has_acquired: bool,
}

impl Group {
    pub fn new(launch: &CheckedLaunch, local_start: u64) -> Self {
        let bytes_for = |check| if launch.checks.has(check) { launch.local_bytes } else { 0 };
        let mut local_marks = vec![0; bytes_for(Check::Uninitialised)];
        let local_cells = races::cells(bytes_for(Check::Races));
        let marks = local_marks.as_mut_ptr().expose_provenance() as u64;
        let mut objects = launch.objects().to_vec();
        for object in objects.iter_mut().filter(|object| object.is_local) {
            object.watched = Watched::new(&local_cells, object.address, object.bounds.size);
            object.bounds.marks = marks + object.address;
            object.address += local_start;
        }
        let arguments: Vec<_> = objects[object::FIRST_ARGUMENT as usize..].iter().map(|object| object.bounds).collect();
        let header = GroupHeader {
            arguments: arguments.as_ptr().expose_provenance() as u64,
            to_local_marks: marks.wrapping_sub(local_start),
            fault_marks: 0,
        };
        let (number, items, meetings, escaped, scratch, has_acquired) = Default::default();
        let sub_group_size = launch.kernel.info().sub_group_size().into();
        let launch = std::ptr::from_ref(launch).expose_provenance();
        Self {
            header,
            launch,
            number,
            items,
            sub_group_size,
            clocks: Default::default(),
            objects,
            _arguments: arguments,
            local_marks,
            local_cells,
            meetings,
            escaped,
            scratch,
            has_acquired,
        }
    }

    pub fn launch(&self) -> &CheckedLaunch {
        // SAFETY: the launch is boxed, and owns this group.
        unsafe { &*std::ptr::with_exposed_provenance(self.launch) }
    }

    /// Forgets the last group, and becomes the one with this id.
    pub fn begin(&mut self, id: [u64; 3]) {
        let counts = self.counts();
        self.number = (id[2] * counts[1] + id[1]) * counts[0] + id[0];
        self.items = self.extent(id).1.iter().product();
        self.local_marks.fill(u8::MAX);
        self.local_cells.fill_with(Cell::default);
        self.clocks = Default::default();
        self.meetings.clear();
        self.escaped.clear();
        self.has_acquired = false;
    }

    pub fn counts(&self) -> [u64; 3] {
        let range = &self.launch().range;
        std::array::from_fn(|at| range.global[at].div_ceil(range.local[at]) as u64)
    }

    /// The global id of a group's first work-item, and the group's size.
    fn extent(&self, id: [u64; 3]) -> ([u64; 3], [u64; 3]) {
        let range = &self.launch().range;
        let start = |at: usize| id[at] * range.local[at] as u64;
        let size = |at: usize| (range.global[at] as u64 - start(at)).min(range.local[at] as u64);
        (std::array::from_fn(|at| start(at) + range.offset[at] as u64), std::array::from_fn(size))
    }

    /// The global id of a work-item, from the linear ids of its group and of itself.
    pub fn global_id(&self, group: u64, item: u64) -> [u64; 3] {
        let unravel = |number: u64, [across, down, _]: [u64; 3]| {
            [number % across, number / across % down, number / across / down]
        };
        let (origin, size) = self.extent(unravel(group, self.counts()));
        std::array::from_fn(|at| origin[at] + unravel(item, size)[at])
    }

    pub fn describe_item(&self, group: u64, item: u64) -> String {
        let [x, y, z] = self.global_id(group, item);
        format!("work-item ({x},{y},{z})")
    }

    pub fn named(&self, object: u64) -> Option<&Named> {
        self.launch().program().catalogue.object(self.launch().kernel.index, object)
    }

    pub fn describe_object(&self, object: u64) -> String {
        match self.named(object) {
            Some(Named { name, .. }) if name.is_empty() => "a temporary".into(),
            Some(Named { name, space, .. }) => format!("{} `{name}`", space.name()),
            None => "shared virtual memory".into(),
        }
    }

    /// The size of the object's elements, or else that of an access to it.
    pub fn element_bytes(&self, object: u64, access_bytes: u32) -> i64 {
        self.named(object).and_then(|named| named.element_bytes).unwrap_or(access_bytes.into()).max(1) as i64
    }
}
