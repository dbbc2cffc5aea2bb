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
    shared_memory: Mutex<BTreeMap<usize, Allocation>>,
    pub destructors: Destructors,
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
    pub fn add_shared(&self, allocation: Allocation) -> usize {
        let address = allocation.addresses().start;
        lock(&self.shared_memory).insert(address, allocation);
        address
    }

    pub fn free_shared(&self, address: usize) -> ClResult {
        let freed = address == 0 || lock(&self.shared_memory).remove(&address).is_some();
        ensure!(freed, InvalidValue, "{address:#x} was not allocated by clSVMAlloc in this context");
        Ok(())
    }

    /// The shared allocation that holds `address`.
    pub fn shared_around(&self, address: usize) -> Option<Range<usize>> {
        let nearest = lock(&self.shared_memory).range(..=address).next_back()?.1.addresses();
        nearest.contains(&address).then_some(nearest)
    }
}

impl Kind for Context {
    const NAME: &str = "context";
    const INVALID: Code = Code::InvalidContext;
}
