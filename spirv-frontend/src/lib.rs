//! SPIR-V to [`kernel_ir`]. It knows neither OpenCL handles nor any machine.
//!
//! [`Il::read`] indexes a module, and [`compile`] pairs it with options and specialisation constants in a [`Unit`].
//! [`link`] then lowers only what the kernels reach. Built-ins are those of OpenCL C, found by name, and their bodies
//! come from [`clc_frontend`], whose units may join the link.
//!
//! A module is not trusted: each operand is checked where it is used.
#![forbid(unsafe_code)]

mod binary;
mod debug;
mod error;
mod il;
mod instruction;
mod limits;
mod link;
mod lower;
pub mod support;

use std::collections::BTreeMap;
use std::sync::Arc;

use clc_frontend::{Options, Outcome};

pub use error::Error;
pub use il::{Il, is_spirv};
pub use link::link;

/// The bits that the host has chosen for specialisation constants, by their `SpecId`.
pub type Specialisation = BTreeMap<u32, u64>;

/// A module that asks for nothing that the device lacks, and how to build it.
#[derive(Debug)]
pub struct Unit {
    il: Arc<Il>,
    options: Options,
    specialisation: Specialisation,
}

impl Unit {
    pub fn options(&self) -> &Options {
        &self.options
    }
}

pub fn compile(il: Arc<Il>, options: &Options, specialisation: Specialisation) -> Outcome<Unit> {
    match support::check(&il) {
        Ok(()) => Outcome { value: Some(Unit { il, options: options.clone(), specialisation }), log: String::new() },
        Err(error) => error.into(),
    }
}
