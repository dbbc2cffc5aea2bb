//! Random kernels whose result is defined, each written twice: in OpenCL C, and in plain C for an outside oracle.
//!
//! A kernel is a function of its seed. It never races, reads nothing uninitialised and stays within its buffers, each of
//! which ends where a page does. It relies on promises of Clift's beyond the specification: signed integers wrap, a
//! work-item that has returned is not waited for at a barrier, and sub-groups behave as `docs/builtins.md` says.
//!
//! The `random-kernels` program compares every form of the kernels with the oracle, and shows or shrinks one.

mod expression;
mod launch;
mod oracle;
mod program;
mod statement;
mod stores;
mod sub_groups;
mod types;

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

pub use launch::Launch;
pub use oracle::oracle_digests;

/// Names a kernel: a seed, and the statements that shrinking has left out. It is written as `17` or `17-2-5`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipe {
    pub seed: u64,
    pub omitted: BTreeSet<u32>,
}

impl From<u64> for Recipe {
    fn from(seed: u64) -> Self {
        Self { seed, omitted: BTreeSet::new() }
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.seed)?;
        self.omitted.iter().try_for_each(|statement| write!(f, "-{statement}"))
    }
}

impl FromStr for Recipe {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut parts = text.split('-');
        let seed = parts.next().unwrap_or("").parse()?;
        Ok(Self { seed, omitted: parts.map(str::parse).collect::<Result<_, _>>()? })
    }
}

pub struct Case {
    pub opencl: String,
    /// Needs `oracle.h`, and `NAME(x)` to make its names unique.
    pub c: String,
    pub launch: Launch,
    /// The statements that are in it, by the numbers that a [`Recipe`] omits.
    pub statements: Vec<u32>,
}

impl Case {
    pub fn new(recipe: &Recipe) -> Self {
        program::generate(recipe)
    }
}

/// The same text in both languages.
#[derive(Clone, Default)]
struct Code {
    cl: String,
    c: String,
}

impl Code {
    fn both(text: impl Into<String>) -> Self {
        let text = text.into();
        Self { cl: text.clone(), c: text }
    }

    /// `template` with each `$0` to `$9` replaced by that part.
    fn fill(template: &str, parts: &[&Code]) -> Self {
        Self { cl: fill(template, |index| &parts[index].cl), c: fill(template, |index| &parts[index].c) }
    }

    fn push(&mut self, more: &Code) {
        self.cl += &more.cl;
        self.c += &more.c;
    }
}

fn fill<'a>(template: &str, part: impl Fn(usize) -> &'a str) -> String {
    let mut pieces = template.split('$');
    let first = pieces.next().unwrap_or("").to_owned();
    pieces.fold(first, |text, piece| text + part(usize::from(piece.as_bytes()[0] - b'0')) + &piece[1..])
}
