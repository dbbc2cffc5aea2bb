//! One conversion of a format: `%[flags][width][.precision][vN][length]conversion`.

use builtins::printf::Kind;

use super::Arguments;

/// The largest width or precision. C asks for 4,095.
const MAX_FIELD: usize = 60_000;

#[derive(Default)]
pub(super) struct Specification {
    pub left_aligned: bool,
    pub zero_padded: bool,
    pub alternative: bool,
    /// What stands before a number that is not negative.
    pub plus: &'static str,
    pub width: usize,
    pub precision: Option<usize>,
    pub lanes: usize,
    /// The size of an integer.
    pub bits: u32,
    pub conversion: u8,
}

impl Specification {
    /// Takes what follows a `%` from `format`, and an argument for each `*`.
    pub fn parse(format: &mut &[u8], arguments: &mut Arguments<'_>) -> Option<Self> {
        let mut this = Self::default();
        loop {
            match format.first()? {
                b'-' => this.left_aligned = true,
                b'0' => this.zero_padded = true,
                b'#' => this.alternative = true,
                b'+' => this.plus = "+",
                b' ' => this.plus = this.plus.max(" "),
                _ => break,
            }
            *format = &format[1..];
        }
        let width = field(format, arguments)?;
        this.left_aligned |= width < 0;
        this.width = width.unsigned_abs() as usize;
        if take(format, ".") {
            this.precision = usize::try_from(field(format, arguments)?).ok();
        }
        this.lanes = if take(format, "v") { digits(format) as usize } else { 1 };
        let lengths = [("hh", 8), ("hl", 32), ("h", 16), ("ll", 64), ("l", 64), ("z", 64), ("t", 64)];
        this.bits = lengths.into_iter().find(|(length, _)| take(format, length)).map_or(32, |(_, bits)| bits);
        this.conversion = *format.split_off_first()?;
        let is_known = b"diouxXfFeEgGaAcsp%".contains(&this.conversion);
        (is_known && this.width.max(this.precision.unwrap_or(0)) <= MAX_FIELD).then_some(this)
    }

    /// Brings `prefix` and `body` up to the width. Zeros, where they apply, go between the two.
    pub fn pad(&self, prefix: &str, body: &[u8], takes_zeros: bool) -> Vec<u8> {
        let (prefix, missing) = (prefix.as_bytes(), self.width.saturating_sub(prefix.len() + body.len()));
        if self.left_aligned {
            [prefix, body, &vec![b' '; missing]].concat()
        } else if self.zero_padded && takes_zeros {
            [prefix, &vec![b'0'; missing], body].concat()
        } else {
            [&vec![b' '; missing], prefix, body].concat()
        }
    }
}

fn take(format: &mut &[u8], text: &str) -> bool {
    format.strip_prefix(text.as_bytes()).map(|rest| *format = rest).is_some()
}

fn digits(format: &mut &[u8]) -> i32 {
    let (digits, rest) = format.split_at(format.iter().take_while(|byte| byte.is_ascii_digit()).count());
    *format = rest;
    digits.iter().fold(0i32, |value, digit| value.saturating_mul(10).saturating_add((digit - b'0').into()))
}

/// A width or a precision.
fn field(format: &mut &[u8], arguments: &mut Arguments<'_>) -> Option<i32> {
    if !take(format, "*") {
        return Some(digits(format));
    }
    match arguments.next()? {
        (Kind::Integer, &[value]) => Some(value as i32),
        _ => None,
    }
}
