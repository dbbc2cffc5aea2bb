//! The Windows build, driven from Linux through Wine. `scripts/cross` sets Wine up and runs these.
//!
//! `CONFORMANCE_WINDOWS` names a folder that is laid out as the zip is.

mod command;
mod debuggers;
mod running;
mod scene;
mod symbols;
