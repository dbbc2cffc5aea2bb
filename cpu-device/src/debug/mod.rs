//! The debug form: unoptimised code with real frames, loaded as a real shared object that any debugger can read.
//!
//! `compile` turns what `prepare` gives it into code and its `description`. From that, `elf` or `dll` makes the file
//! that `loader` keeps in the `folder`, with `dwarf` in it, and on Windows a `pdb` beside it.
//! `run` gives each work-item a call, and where there are barriers a fiber or a thread. Those of
//! `sub_groups` also wait for each other.

mod blocks;
mod compile;
mod description;
#[cfg_attr(not(windows), allow(dead_code, reason = "built everywhere, so that it can be tested on Linux"))]
mod dll;
mod dwarf;
#[cfg(not(windows))]
mod elf;
mod fibers;
mod folder;
mod item;
mod loader;
mod pdb;
mod prepare;
pub(crate) mod profile;
mod results;
mod run;
mod sub_groups;
mod switch;
mod threads;
mod types;

pub(crate) use blocks::Place;
pub(crate) use compile::DebugCode;
pub(crate) use item::{barrier, host_function};
pub(crate) use loader::{Image, is_debugger_attached};
pub(crate) use prepare::add_helpers;
pub(crate) use results::Returned;
