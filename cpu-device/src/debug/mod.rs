//! The debug form: unoptimised code with real frames, loaded as a real shared object that any debugger can read.
//!
//! `compile` turns what `prepare` gives it into code and its `description`, from which `dwarf` and `elf` make the file
//! that `loader` keeps in the `folder`.
//! `run` gives each work-item a call, and where there are barriers a fiber or a thread. Those of
//! `sub_groups` also wait for each other.

mod compile;
mod description;
mod dwarf;
mod elf;
mod fibers;
mod folder;
mod item;
mod loader;
mod prepare;
pub(crate) mod profile;
mod results;
mod run;
mod sub_groups;
mod switch;
mod threads;

pub(crate) use compile::DebugCode;
pub(crate) use item::{barrier, host_function};
pub(crate) use loader::{Image, is_debugger_attached};
pub(crate) use prepare::add_helpers;
pub(crate) use results::Returned;
