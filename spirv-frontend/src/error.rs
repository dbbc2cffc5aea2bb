//! Why a module is refused. The first error ends a build.

use std::fmt::Display;

use clc_frontend::Outcome;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) String);

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Adds what was being read.
    pub(crate) fn within(self, place: impl Display) -> Self {
        Self(format!("{}\n  in {place}", self.0))
    }
}

impl<T> From<Error> for Outcome<T> {
    fn from(error: Error) -> Self {
        Self { value: None, log: format!("error: {error}\n") }
    }
}

macro_rules! error {
    ($($text:tt)*) => { $crate::Error(format!($($text)*)) };
}

macro_rules! bail {
    ($($text:tt)*) => { return Err($crate::error::error!($($text)*)) };
}

macro_rules! ensure {
    ($condition:expr, $($text:tt)*) => {
        if !$condition {
            $crate::error::bail!($($text)*);
        }
    };
}

pub(crate) use {bail, ensure, error};
