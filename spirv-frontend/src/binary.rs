//! A unit as the payload of a program binary: the module as it was given, and what the host chose for it.
//!
//! Users keep binaries for ever, so [`Stored`] is a file format, written with `postcard`. Its fields never change.

use clc_frontend::{Options, Outcome, Stage};
use serde::{Deserialize, Serialize};

use crate::error::error;
use crate::{Il, Specialisation, Unit};

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    /// As the API takes them.
    options: &'a str,
    specialisation: Specialisation,
    module: &'a [u8],
}

impl Unit {
    pub fn to_bytes(&self) -> Vec<u8> {
        let (options, module) = (&self.options.lasting(), &self.il.to_bytes());
        let stored = Stored { options, specialisation: self.specialisation.clone(), module };
        postcard::to_stdvec(&stored).expect("a vector accepts any write")
    }

    pub fn from_bytes(bytes: &[u8]) -> Outcome<Unit> {
        let restore = || {
            let (stored, []) = postcard::take_from_bytes::<Stored>(bytes).ok()? else { return None };
            let options = Options::parse(stored.options.as_bytes(), Stage::Compile).ok()?;
            Some(crate::compile(Il::read(stored.module).ok()?.into(), &options, stored.specialisation))
        };
        restore().unwrap_or_else(|| error!("the program binary is damaged").into())
    }
}
