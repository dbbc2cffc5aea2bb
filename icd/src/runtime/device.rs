//! The platform, its CPU device, and the sub-devices cut from that.

use std::sync::LazyLock;

use cpu_device::{pool, settings};
use opencl_sys::{self as cl, cl_device_type};

use crate::abi::{Kind, Object, Ref};
use crate::error::Code;

pub struct Platform;

impl Platform {
    pub fn get() -> &'static Ref<Self> {
        static PLATFORM: LazyLock<Ref<Platform>> = LazyLock::new(|| Object::new(Platform));
        &PLATFORM
    }

    /// Also the vendor of the platform and of the device, since hosts that insist on a vendor look at any of the three.
    pub fn name() -> &'static str {
        settings::get().platform_name.as_deref().unwrap_or("Clift")
    }
}

impl Kind for Platform {
    const NAME: &str = "platform";
    const INVALID: Code = Code::InvalidPlatform;

    fn is_permanent(&self) -> bool {
        true
    }
}

/// Every device is the same CPU. A sub-device differs only in how many threads may work on each of its commands.
pub struct Device {
    pub compute_units: usize,
    pub parent: Option<Ref<Device>>,
    /// The properties that it was cut from its parent with.
    pub partition: Vec<isize>,
}

impl Device {
    pub fn root() -> &'static Ref<Self> {
        static ROOT: LazyLock<Ref<Device>> = LazyLock::new(|| {
            Object::new(Device { compute_units: pool::threads(), parent: None, partition: Vec::new() })
        });
        &ROOT
    }

    pub fn reported_type() -> cl_device_type {
        match settings::get().device_type.as_deref().map(str::to_ascii_lowercase).as_deref() {
            None | Some("cpu") => cl::CL_DEVICE_TYPE_CPU,
            Some("gpu") => cl::CL_DEVICE_TYPE_GPU,
            Some("accelerator") => cl::CL_DEVICE_TYPE_ACCELERATOR,
            Some(other) => {
                tracing::warn!("CLIFT_DEVICE_TYPE is {other}, not cpu, gpu or accelerator");
                cl::CL_DEVICE_TYPE_CPU
            }
        }
    }
}

impl Kind for Device {
    const NAME: &str = "device";
    const INVALID: Code = Code::InvalidDevice;

    fn is_permanent(&self) -> bool {
        self.parent.is_none()
    }
}
