//! Real debuggers, driven by scripts that assert what a user would see.
//!
//! `CONFORMANCE_DEBUGGERS` lists them, with colons between; a name that holds `lldb` is an lldb.

mod command;
mod protocols;
mod scene;
mod session;
mod sources;
mod spirv;
mod stopping;
mod values;
mod work_items;
