//! What the checks know of one launch: its objects, and their shadows.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use kernel_ir::abi::ImageDescriptor;
use kernel_ir::checks::abi::{Bounds, object};
use kernel_ir::{ArgumentKind, EntityRef, Module, Space};

use super::group::Group;
use super::memory::{self, Shadow, Tracked};
use super::races::{self, Watched};
use super::{Check, CheckedProgram, Checks, lock};
use crate::launch::Packed;
use crate::{Argument, Error, Kernel, NdRange, Rights, settings};

/// An argument, or an object at program scope.
#[derive(Clone, Copy, Default)]
pub(super) struct Object {
    /// Where the pointer to it points. For local memory, this and the marks count from the group's own.
    pub address: u64,
    pub bounds: Bounds,
    pub is_local: bool,
    pub watched: Watched,
}

impl Object {
    fn new(address: u64, size: u64, object: u64) -> Self {
        Self { address, bounds: Bounds { size, object, ..Bounds::default() }, ..Self::default() }
    }

    pub fn addresses(&self) -> Range<u64> {
        let start = self.address - self.bounds.offset;
        start..start + self.bounds.size
    }
}

pub(crate) struct CheckedLaunch {
    pub(super) kernel: Arc<Kernel>,
    pub(super) range: NdRange,
    pub(super) checks: Checks,
    /// By number.
    given: Vec<Object>,
    /// The same objects with all their shadows, and the memory of those.
    running: OnceLock<(Vec<Object>, Vec<Shadow>)>,
    pub(super) local_bytes: usize,
    /// Held for their addresses.
    tracked: Vec<Arc<Tracked>>,
    /// One for each place where a thread keeps local memory. Running code points into them.
    groups: Mutex<Vec<(u64, Box<Group>)>>,
}

impl CheckedLaunch {
    /// Also packs the arguments, with those that checked code adds.
    pub fn new(kernel: &Arc<Kernel>, range: &NdRange, given: &[Argument<'_>]) -> Result<(Box<Self>, Packed), Error> {
        let (objects, running, tracked, groups) = Default::default();
        let (kernel, range, checks) = (kernel.clone(), *range, settings::get().checks);
        let mut this =
            Box::new(Self { kernel, range, checks, given: objects, running, local_bytes: 0, tracked, groups });
        let address = (&raw const *this).expose_provenance();
        let added = [Argument::Pointer(address, None), Argument::Local(8)];
        let packed = Packed::new(&this.kernel.layout, this.kernel.local_bytes(), given.iter().copied().chain(added));
        this.local_bytes = packed.local_bytes;
        this.given.resize(object::FIRST_ARGUMENT as usize, Object::default());
        for (index, argument) in given.iter().enumerate() {
            let object = this.argument(index, argument, &packed);
            this.given.push(object);
        }
        this.add_globals();
        Ok((this, packed))
    }

    pub(super) fn program(&self) -> &CheckedProgram {
        self.kernel.linked.checked.as_ref().expect("only a checked program has checked launches")
    }

    pub(super) fn module(&self) -> &Module {
        &self.kernel.linked.library.module
    }

    /// Makes the shadows that last only as long as the launch runs, so that those waiting in a queue hold none.
    pub fn start(&self) -> Result<(), Error> {
        let (mut objects, mut shadows) = (self.given.clone(), Vec::new());
        if self.checks.has(Check::Races) {
            shadows = races::watch_global_memory(&mut objects)?;
        }
        // The host writes its own memory unseen, so that counts as initialised at each launch.
        let lacks_marks = |object: &&mut Object| object.bounds.marks == 0 && object.bounds.size > 0 && !object.is_local;
        for object in objects.iter_mut().filter(lacks_marks).filter(|_| self.checks.has(Check::Uninitialised)) {
            let marks = Shadow::new(object.bounds.size as usize)?;
            object.bounds.marks = marks.address();
            shadows.push(marks);
        }
        let _ = self.running.set((objects, shadows));
        Ok(())
    }

    pub(super) fn objects(&self) -> &[Object] {
        &self.running.get().expect("the launch has started").0
    }

    fn argument(&mut self, index: usize, argument: &Argument<'_>, packed: &Packed) -> Object {
        let (number, declared) = (object::FIRST_ARGUMENT + index as u64, &self.kernel.info().arguments[index]);
        match (*argument, declared.kind) {
            (Argument::Local(bytes), _) => {
                let offset = packed.words[self.kernel.layout.places[index].1];
                Object { is_local: true, ..Object::new(offset, bytes as u64, number | object::WATCHED) }
            }
            (Argument::Pointer(0, _), _) => Object::new(0, 0, number),
            (Argument::Pointer(address, _), _) => self.pointee(index, address, None, Rights::default()),
            (Argument::Buffer { address, size, rights }, _) => self.pointee(index, address, Some(size), rights),
            (Argument::Image(_), _) => Object::new(0, size_of::<ImageDescriptor>() as u64, number),
            (_, ArgumentKind::Aggregate { bytes }) => Object::new(0, bytes.into(), number),
            _ => Object::default(),
        }
    }

    /// The object of an argument in global memory. Without a size, that is the allocation around the address.
    fn pointee(&mut self, index: usize, address: usize, size: Option<usize>, rights: Rights) -> Object {
        let (number, declared) = (object::FIRST_ARGUMENT + index as u64, &self.kernel.info().arguments[index]);
        let may_change = rights.writes && !declared.is_const && declared.kind != ArgumentKind::Pointer(Space::Constant);
        let flags =
            [(!rights.reads, object::NO_READING), (!rights.writes, object::NO_WRITING), (may_change, object::WATCHED)];
        let flags: u64 = flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).sum();
        let mut object = Object::new(address as u64, size.unwrap_or(0) as u64, number | flags | object::GLOBAL);
        let end = address + size.unwrap_or(0);
        if let Some(tracked) = memory::around(address).filter(|tracked| end <= tracked.addresses.end) {
            let offset = (address - tracked.addresses.start) as u64;
            object.bounds.marks = tracked.marks.address() + offset;
            if size.is_none() {
                (object.bounds.offset, object.bounds.size) = (offset, tracked.addresses.len() as u64);
            }
            self.tracked.push(tracked);
        }
        object
    }

    fn add_globals(&mut self) {
        let kernel = self.kernel.clone();
        let (linked, module) = (&kernel.linked, &kernel.linked.library.module);
        let Some(CheckedProgram { catalogue, .. }) = &linked.checked else { return };
        for (global, data) in module.globals.iter().take(catalogue.marks.len()) {
            let mut object = Object::new(linked.globals.address(global), data.bytes, catalogue.global_object(global));
            let number = (object.bounds.object & object::NUMBER) as usize;
            match linked.locals.offsets[global] {
                Some(offset) if offset + data.bytes <= kernel.local_bytes() as u64 => {
                    (object.address, object.is_local) = (offset, true)
                }
                _ if data.space == Space::Local => object = Object::default(),
                _ => {
                    object.bounds.marks =
                        catalogue.marks[global.index()].map_or(0, |marks| linked.globals.address(marks))
                }
            }
            self.given.resize(number, Object::default());
            self.given.push(object);
        }
    }

    /// The state of the groups that run with their local memory at `local_start`, one after another.
    pub(super) fn group(&self, local_start: u64) -> *mut Group {
        let mut groups = lock(&self.groups);
        let known = groups.iter().position(|&(start, _)| start == local_start);
        let at = known.unwrap_or_else(|| {
            groups.push((local_start, Box::new(Group::new(self, local_start))));
            groups.len() - 1
        });
        &raw mut *groups[at].1
    }
}
