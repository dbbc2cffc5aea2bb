//! The runtime, as a host sees it: the API's behaviour and errors, and its manners as a guest in the host's process.

mod events;
mod guest;
mod images;
mod installation;
mod kernels;
mod memory;
mod programs;
mod unified_memory;
