//! A context: a set of devices, the host's error callback, and shared virtual memory.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;

use super::{Allocation, Destructors, Device, lock};
use crate::abi::{ContextNotify, Kind, Object, Properties, Ref};
use crate::error::{ClError, ClResult, Code, ensure};

pub struct Context {
    pub devices: Vec<Ref<Device>>,
    pub properties: Properties,
    notify: Option<ContextNotify>,
    /// By address.
    shared_memory: Mutex<BTreeMap<usize, (Allocation, Option<Unified>)>>,
    pub destructors: Destructors,
}

/// An allocation of shared virtual memory, or of unified shared memory.
pub struct Shared {
    pub addresses: Range<usize>,
    pub unified: Option<Unified>,
}

/// What the host said of an allocation of unified shared memory.
#[derive(Clone)]
pub struct Unified {
    /// A `cl_unified_shared_memory_type_intel`.
    pub kind: u32,
    pub flags: u64,
    pub device: Option<Ref<Device>>,
}

impl Unified {
    pub fn is_open_to_host(&self) -> bool {
        self.kind != opencl_sys::CL_MEM_TYPE_DEVICE_INTEL
    }
}

impl Context {
    pub fn new(devices: Vec<Ref<Device>>, properties: Properties, notify: Option<ContextNotify>) -> Ref<Self> {
        Object::new(Self {
            devices,
            properties,
            notify,
            shared_memory: Mutex::default(),
            destructors: Destructors::default(),
        })
    }

    /// Tells the log and the host's callback why `what` failed.
    pub fn report(&self, what: &str, error: &ClError) {
        tracing::error!("{what}: {error}");
        if let Some(notify) = self.notify {
            notify.call(&format!("{what}: {error}"));
        }
    }

    pub fn check_device(&self, device: &Object<Device>) -> ClResult {
        ensure!(self.devices.iter().any(|own| own.is(device)), InvalidDevice, "the device is not in the context");
        Ok(())
    }

    /// Checks that an object which is used with this context was made in it.
    pub fn check_owns<K: Kind>(&self, object: &Object<K>) -> ClResult {
        let owned = K::context(object).is_some_and(|context| std::ptr::eq::<Self>(&***context, self));
        ensure!(owned, InvalidContext, "the {} belongs to another context", K::NAME);
        Ok(())
    }

    /// Keeps the allocation until it is freed or the context goes, and returns its address.
    pub fn add_shared(&self, allocation: Allocation, unified: Option<Unified>) -> usize {
        let address = allocation.addresses().start;
        lock(&self.shared_memory).insert(address, (allocation, unified));
        address
    }

    pub fn free_shared(&self, address: usize) -> ClResult {
        let freed = address == 0 || lock(&self.shared_memory).remove(&address).is_some();
        ensure!(freed, InvalidValue, "{address:#x} is not the start of an allocation of this context");
        Ok(())
    }

    /// The shared allocation that holds `address`.
    pub fn shared_around(&self, address: usize) -> Option<Shared> {
        let all = lock(&self.shared_memory);
        let (allocation, unified) = all.range(..=address).next_back()?.1;
        let addresses = allocation.addresses();
        addresses.contains(&address).then(|| Shared { addresses, unified: unified.clone() })
    }

    /// Whether `size` bytes that start in a shared allocation also end in it.
    pub fn has_room_at(&self, address: usize, size: usize) -> bool {
        self.shared_around(address).is_none_or(|shared| size <= shared.addresses.end - address)
    }
}

impl Kind for Context {
    const NAME: &str = "context";
    const INVALID: Code = Code::InvalidContext;
}
