//! The types that appear in the signatures of built-ins. They print as OpenCL C.

use std::fmt;

use kernel_ir::{self as ir, ImageAccess, ImageKind, Space};

/// A scalar type. `size_t` is `ULong`, and enumerations and flags are `UInt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
    Bool,
}

impl Scalar {
    /// The types that can be elements of vectors.
    pub const NUMBERS: [Scalar; 11] = {
        use Scalar::*;
        [Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double]
    };

    pub fn name(self) -> &'static str {
        ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double", "bool"]
            [self as usize]
    }

    pub fn bits(self) -> u32 {
        [8, 8, 16, 16, 32, 32, 64, 64, 16, 32, 64, 8][self as usize]
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double)
    }

    pub fn is_signed_integer(self) -> bool {
        matches!(self, Self::Char | Self::Short | Self::Int | Self::Long)
    }

    /// The integer type of `bits` bits, or of 64 if there is none so wide.
    pub(crate) fn integer(bits: u32, signed: bool) -> Self {
        Self::NUMBERS[2 * (bits.min(64) / 8).ilog2() as usize + usize::from(!signed)]
    }

    /// The least and the greatest value of an integer type.
    pub(crate) fn range(self) -> (i128, i128) {
        let count = 1i128 << self.bits();
        if self.is_signed_integer() { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
    }

    /// Splits the name of a number type off the start of `text`.
    pub(crate) fn strip_from(text: &str) -> Option<(Self, &str)> {
        Self::NUMBERS.into_iter().find_map(|scalar| Some((scalar, text.strip_prefix(scalar.name())?)))
    }
}

/// The numbers of lanes that a value can have.
pub const WIDTHS: [u8; 6] = [1, 2, 3, 4, 8, 16];

/// A scalar (one lane) or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    pub scalar: Scalar,
    pub lanes: u8,
}

impl Number {
    /// Reads a name such as `uchar` or `float4`.
    pub fn named(name: &str) -> Option<Self> {
        let (scalar, width) = Scalar::strip_from(name)?;
        Some(Self { scalar, lanes: lanes_of_suffix(width)? })
    }

    /// The size in bytes. Three lanes take the room of four.
    pub fn size(self) -> u32 {
        self.scalar.bits() / 8 * u32::from(self.lanes.next_power_of_two())
    }

    /// The same number of lanes of another type.
    pub fn with_scalar(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }

    /// The type in the IR.
    pub fn ir(self) -> ir::Type {
        let scalar = match self.scalar {
            Scalar::Half => ir::Scalar::F16,
            Scalar::Float => ir::Scalar::F32,
            Scalar::Double => ir::Scalar::F64,
            integer => ir::Scalar::int(integer.bits()),
        };
        ir::Type::new(scalar, self.lanes.into())
    }

    /// The type of one lane.
    pub fn element(self) -> Self {
        Self { lanes: 1, ..self }
    }
}

pub(crate) fn lanes_of_suffix(suffix: &str) -> Option<u8> {
    ["", "2", "3", "4", "8", "16"].iter().position(|width| *width == suffix).map(|index| WIDTHS[index])
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pointee {
    /// `void`. In an argument, also any type that is not listed here.
    Void,
    Number(Number),
    /// `atomic_int` and its kin. `atomic_flag` is `atomic_int`.
    Atomic(Scalar),
    Event,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pointer {
    pub pointee: Pointee,
    pub space: Space,
    pub is_const: bool,
    pub is_volatile: bool,
}

/// Each kind of image with its name, in the order of the enumeration.
pub const IMAGE_KINDS: [(ImageKind, &str); 8] = [
    (ImageKind::Image1d, "image1d_t"),
    (ImageKind::Image1dBuffer, "image1d_buffer_t"),
    (ImageKind::Image1dArray, "image1d_array_t"),
    (ImageKind::Image2d, "image2d_t"),
    (ImageKind::Image2dArray, "image2d_array_t"),
    (ImageKind::Image2dDepth, "image2d_depth_t"),
    (ImageKind::Image2dArrayDepth, "image2d_array_depth_t"),
    (ImageKind::Image3d, "image3d_t"),
];

/// Each access mode with its name, in the order of the enumeration.
pub const IMAGE_ACCESSES: [(ImageAccess, &str); 3] = [
    (ImageAccess::ReadOnly, "read_only"),
    (ImageAccess::WriteOnly, "write_only"),
    (ImageAccess::ReadWrite, "read_write"),
];

/// The type of a parameter, an argument or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// No result. In an argument, any type that is not listed here, such as a struct.
    Void,
    Number(Number),
    Pointer(Pointer),
    /// In the IR, a pointer to its descriptor.
    Image(ImageKind, ImageAccess),
    /// In the IR, the 32 bits that [`crate::image::sampler_bits`] describes.
    Sampler,
    /// Its value has no meaning: a copy is complete when its call returns.
    Event,
}

impl Type {
    pub fn scalar(scalar: Scalar) -> Self {
        Self::Number(Number { scalar, lanes: 1 })
    }

    pub fn number(self) -> Option<Number> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    /// The number that this type is or points to.
    pub(crate) fn underlying_number(self) -> Option<Number> {
        match self {
            Self::Number(number) | Self::Pointer(Pointer { pointee: Pointee::Number(number), .. }) => Some(number),
            Self::Pointer(Pointer { pointee: Pointee::Atomic(scalar), .. }) => Some(Number { scalar, lanes: 1 }),
            _ => None,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.scalar.name())?;
        if self.lanes > 1 { write!(f, "{}", self.lanes) } else { Ok(()) }
    }
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let constness = if self.is_const { "const " } else { "" };
        let volatility = if self.is_volatile { "volatile " } else { "" };
        write!(f, "{constness}{volatility}__{} ", self.space.name())?;
        match self.pointee {
            Pointee::Void => f.write_str("void *"),
            Pointee::Number(number) => write!(f, "{number} *"),
            Pointee::Atomic(scalar) => write!(f, "atomic_{} *", scalar.name()),
            Pointee::Event => f.write_str("event_t *"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Number(number) => number.fmt(f),
            Self::Pointer(pointer) => pointer.fmt(f),
            Self::Image(kind, access) => {
                write!(f, "__{} {}", IMAGE_ACCESSES[*access as usize].1, IMAGE_KINDS[*kind as usize].1)
            }
            Self::Sampler => f.write_str("sampler_t"),
            Self::Event => f.write_str("event_t"),
        }
    }
}
