//! The scalar and vector types of generated kernels.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Scalar {
    pub name: &'static str,
    pub bits: u32,
    pub is_float: bool,
    pub is_signed: bool,
}

const fn integer(name: &'static str, bits: u32, is_signed: bool) -> Scalar {
    Scalar { name, bits, is_float: false, is_signed }
}

const fn float(name: &'static str, bits: u32) -> Scalar {
    Scalar { name, bits, is_float: true, is_signed: true }
}

pub(super) const UCHAR: Scalar = integer("uchar", 8, false);
pub(super) const USHORT: Scalar = integer("ushort", 16, false);
pub(super) const INT: Scalar = integer("int", 32, true);
pub(super) const UINT: Scalar = integer("uint", 32, false);
pub(super) const ULONG: Scalar = integer("ulong", 64, false);
pub(super) const HALF: Scalar = float("half", 16);
pub(super) const FLOAT: Scalar = float("float", 32);
pub(super) const DOUBLE: Scalar = float("double", 64);

pub(super) const INTEGERS: [Scalar; 8] =
    [integer("char", 8, true), UCHAR, integer("short", 16, true), USHORT, INT, UINT, integer("long", 64, true), ULONG];

impl Scalar {
    pub fn integer_like(self, is_signed: bool) -> Self {
        INTEGERS[2 * (self.bits / 8).ilog2() as usize + usize::from(!is_signed)]
    }

    pub fn times(self, lanes: usize) -> Type {
        Type { scalar: self, lanes }
    }

    /// The least and the greatest value of an integer type.
    pub fn range(self) -> (i128, i128) {
        let count = 1i128 << self.bits;
        if self.is_signed { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Type {
    pub scalar: Scalar,
    pub lanes: usize,
}

impl Type {
    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub fn bytes(self) -> usize {
        self.scalar.bits as usize / 8 * self.lanes
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.scalar.name)?;
        if self.is_vector() { write!(f, "{}", self.lanes) } else { Ok(()) }
    }
}
