//! The C side of the library. Every pointer that the host passes is read or written here, or wrapped here in a type that
//! carries the host's promise about it; the layers above see safe values.

mod callback;
mod entry_points;
mod lifetime;
mod object;
mod params;
mod reply;
mod shim;

pub use callback::{
    BuildCallback, Callback, ContextNotify, Destructor, EventCallback, NativeKernel, ObjectFunction, SvmFree,
};
pub use entry_points::extension_function;
pub use object::{Handle, Handles, Kind, Object, Ref, WeakRef};
pub use params::{
    Binaries, Bytes, EmbeddedHeaders, Events, FillColour, HostPointer, ImageRequest, Out, OutList, Partition,
    Properties, Sources, Unused, WorkSizes,
};
pub use reply::Reply;
