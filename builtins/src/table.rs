//! The table that the build script makes from `library/*.cl`.

use crate::types::{Number, Scalar, WIDTHS};

static TEXT: &str = include_str!(concat!(env!("OUT_DIR"), "/library.txt"));

/// Sorted by name.
pub(crate) static DEFINITIONS: &[Definition] = include!(concat!(env!("OUT_DIR"), "/definitions.rs"));

/// The start and the end of a piece of [`TEXT`].
#[derive(Clone, Copy, Debug)]
struct Span(u32, u32);

impl Span {
    fn text(self) -> &'static str {
        &TEXT[self.0 as usize..self.1 as usize]
    }
}

/// One function of the library, generic over the type `$T`.
#[derive(Debug)]
pub(crate) struct Definition {
    name: Span,
    signature: Span,
    body: Span,
    /// The element types of `$T`, as a bit for each of [`Scalar::NUMBERS`]. None if the function is not generic.
    scalars: u16,
    /// Bit `n` says that `$T` may have `n` lanes.
    widths: u32,
    pub since: u16,
    pub ulp: Option<f32>,
    pub half_via_float: bool,
    /// A host function on doubles computes the result.
    pub host: bool,
}

impl Definition {
    pub fn name(&self) -> &'static str {
        self.name.text()
    }

    pub fn signature(&self) -> &'static str {
        self.signature.text()
    }

    /// The body with its braces. A primitive has none.
    pub fn body(&self) -> Option<&'static str> {
        Some(self.body.text()).filter(|body| !body.is_empty())
    }

    /// The choices of `$T` with `lanes` lanes. A function that is not generic has one, which it ignores.
    pub fn instances(&self, lanes: u8) -> impl Iterator<Item = Number> {
        let scalars = if self.scalars == 0 { 1 } else { self.scalars };
        let allowed = Scalar::NUMBERS.into_iter().filter(move |scalar| scalars >> *scalar as u16 & 1 != 0);
        allowed.map(move |scalar| Number { scalar, lanes })
    }

    pub fn widths(&self) -> impl Iterator<Item = u8> {
        WIDTHS.into_iter().filter(|lanes| self.widths >> lanes & 1 != 0)
    }
}

/// The positions in [`DEFINITIONS`] of those called `name`.
pub(crate) fn find(name: &str) -> std::ops::Range<usize> {
    let start = DEFINITIONS.partition_point(|definition| definition.name() < name);
    start..start + DEFINITIONS[start..].iter().take_while(|definition| definition.name() == name).count()
}
