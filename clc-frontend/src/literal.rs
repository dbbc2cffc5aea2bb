//! The values of number, character and string tokens.

pub(crate) enum Literal {
    Integer {
        value: u64,
        unsigned: bool,
        long: bool,
        decimal: bool,
    },
    /// The value is already rounded to the precision.
    Float {
        value: f64,
        precision: Precision,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Precision {
    Half,
    Single,
    Double,
}

impl Precision {
    pub fn round(self, value: f64) -> f64 {
        match self {
            Self::Half => round_to_half(value),
            Self::Single => f64::from(value as f32),
            Self::Double => value,
        }
    }
}

/// Rounds once. The `half` crate's conversion goes through `f32` on some CPUs, which rounds twice.
fn round_to_half(value: f64) -> f64 {
    if !value.is_finite() {
        return value;
    }
    let exponent = (((value.to_bits() >> 52) & 0x7FF) as i32 - 1023).max(-14);
    let unit = 2f64.powi(exponent - 10);
    let rounded = (value / unit).round_ties_even() * unit;
    if rounded.abs() > half::f16::MAX.to_f64() { f64::INFINITY.copysign(value) } else { rounded }
}

/// `unsuffixed` is the precision of a floating constant with no suffix.
pub(crate) fn number(spelling: &[u8], unsuffixed: Precision) -> Result<Literal, String> {
    let (radix, body) = match spelling {
        [b'0', b'x' | b'X', body @ ..] => (16, body),
        [b'0', b'b' | b'B', body @ ..] => (2, body),
        _ => (10, spelling),
    };
    let (digits, rest) = split_digits(body, radix);
    match (radix, rest.first()) {
        (10, Some(b'.' | b'e' | b'E')) | (16, Some(b'.' | b'p' | b'P')) => float(body, radix, unsuffixed),
        (10, _) if digits.starts_with(b"0") => integer(digits, 8, rest),
        _ => integer(digits, radix, rest),
    }
}

fn split_digits(text: &[u8], radix: u32) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|&&byte| char::from(byte).is_digit(radix)).count())
}

fn integer(digits: &[u8], radix: u32, suffix: &[u8]) -> Result<Literal, String> {
    let (unsigned, length) = match suffix {
        [b'u' | b'U', length @ ..] | [length @ .., b'u' | b'U'] => (true, length),
        _ => (false, suffix),
    };
    if digits.is_empty() {
        return Err("integer constant has no digits".into());
    }
    if !matches!(length, b"" | b"l" | b"L" | b"ll" | b"LL") {
        return Err(format!("invalid suffix '{}' on integer constant", suffix.escape_ascii()));
    }
    let mut value = 0u64;
    for &byte in digits {
        let digit = char::from(byte).to_digit(radix);
        let digit = digit.ok_or_else(|| format!("invalid digit '{}' in octal constant", char::from(byte)))?;
        let next = value.checked_mul(radix.into()).and_then(|value| value.checked_add(digit.into()));
        value = next.ok_or("integer constant is too large for any integer type")?;
    }
    Ok(Literal::Integer { value, unsigned, long: !length.is_empty(), decimal: radix == 10 })
}

fn float(body: &[u8], radix: u32, unsuffixed: Precision) -> Result<Literal, String> {
    let (whole, rest) = split_digits(body, radix);
    let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), |rest| split_digits(rest, radix));
    let (exponent, suffix) = match (radix, rest) {
        (10, [b'e' | b'E', rest @ ..]) | (16, [b'p' | b'P', rest @ ..]) => exponent(rest)?,
        (16, _) => return Err("hexadecimal floating constant requires an exponent".into()),
        _ => (0, rest),
    };
    let precision = match suffix {
        b"" => unsuffixed,
        b"f" | b"F" => Precision::Single,
        b"h" | b"H" | b"f16" | b"F16" => Precision::Half,
        b"l" | b"L" => Precision::Double,
        _ => return Err(format!("invalid suffix '{}' on floating constant", suffix.escape_ascii())),
    };
    let value = if radix == 16 {
        hexadecimal_float(whole, fraction, exponent, precision)
    } else {
        let text = String::from_utf8_lossy(&body[..body.len() - suffix.len()]);
        let parsed = if precision == Precision::Single { text.parse::<f32>().map(f64::from) } else { text.parse() };
        parsed.map_err(|_| "invalid floating constant")?
    };
    Ok(Literal::Float { value: precision.round(value), precision })
}

fn exponent(text: &[u8]) -> Result<(i64, &[u8]), String> {
    let (sign, text) = match text {
        [b'-', rest @ ..] => (-1, rest),
        [b'+', rest @ ..] => (1, rest),
        _ => (1, text),
    };
    let (digits, suffix) = split_digits(text, 10);
    if digits.is_empty() {
        return Err("exponent has no digits".into());
    }
    let magnitude = digits.iter().fold(0i64, |sum, digit| (sum * 10 + i64::from(digit - b'0')).min(1 << 40));
    Ok((sign * magnitude, suffix))
}

fn hexadecimal_float(whole: &[u8], fraction: &[u8], exponent: i64, precision: Precision) -> f64 {
    let mut mantissa = 0u128;
    let mut exponent = exponent - 4 * fraction.len() as i64;
    for digit in whole.iter().chain(fraction).filter_map(|&byte| char::from(byte).to_digit(16)) {
        if mantissa >> 100 == 0 {
            mantissa = mantissa << 4 | u128::from(digit);
        } else {
            mantissa |= u128::from(digit != 0);
            exponent += 4;
        }
    }
    let (bits, least_exponent) = match precision {
        Precision::Half => (11, -24),
        Precision::Single => (24, -149),
        Precision::Double => (53, -1074),
    };
    let length = 128 - i64::from(mantissa.leading_zeros());
    let excess = (length - bits).max(least_exponent - exponent).clamp(0, 120);
    if excess > 0 {
        let to_even = (mantissa >> excess) & 1;
        mantissa = (mantissa + (1 << (excess - 1)) - 1 + to_even) >> excess;
    }
    // In two steps, because the whole power of two may not be a finite, normal number.
    let exponent = (exponent + excess).clamp(-2000, 2000) as i32;
    mantissa as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
}

pub(crate) fn character(spelling: &[u8]) -> Result<i32, String> {
    let (wide, spelling) = spelling.strip_prefix(b"L").map_or((false, spelling), |rest| (true, rest));
    match *string(spelling)? {
        [] => Err("empty character constant".into()),
        [byte] if !wide => Ok(i32::from(byte as i8)),
        ref bytes => Ok(bytes.iter().fold(0, |value, &byte| value << 8 | i32::from(byte))),
    }
}

/// The bytes between the quotes, with escapes replaced.
pub(crate) fn string(spelling: &[u8]) -> Result<Vec<u8>, String> {
    let mut rest = &spelling[1..spelling.len() - 1];
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some(backslash) = memchr::memchr(b'\\', rest) {
        bytes.extend_from_slice(&rest[..backslash]);
        rest = escape(&rest[backslash + 1..], &mut bytes)?;
    }
    bytes.extend_from_slice(rest);
    Ok(bytes)
}

/// Appends the escape with which `text` starts, after its backslash, and returns the rest.
fn escape<'a>(text: &'a [u8], bytes: &mut Vec<u8>) -> Result<&'a [u8], String> {
    let code = |text: &'a [u8], radix: u32, most: usize| {
        let length = split_digits(&text[..most.min(text.len())], radix).0.len();
        let value = u32::from_str_radix(&String::from_utf8_lossy(&text[..length]), radix);
        value.map(|value| (value, &text[length..])).map_err(|_| "invalid numeric escape sequence")
    };
    let (value, rest) = match *text {
        [b'0'..=b'7', ..] => code(text, 8, 3)?,
        [b'x', ref rest @ ..] => code(rest, 16, usize::MAX)?,
        [letter @ (b'u' | b'U'), ref rest @ ..] => {
            let (value, rest) = code(rest, 16, if letter == b'u' { 4 } else { 8 })?;
            let character = char::from_u32(value).ok_or("invalid universal character name")?;
            bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            return Ok(rest);
        }
        [letter, ref rest @ ..] => {
            let known = b"abefnrtv".iter().position(|&known| known == letter);
            (known.map_or(letter, |index| b"\x07\x08\x1B\x0C\n\r\t\x0B"[index]).into(), rest)
        }
        [] => return Err("incomplete escape sequence".into()),
    };
    bytes.push(u8::try_from(value).map_err(|_| "escape sequence out of range")?);
    Ok(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn float_of(text: &str) -> f64 {
        match number(text.as_bytes(), Precision::Double) {
            Ok(Literal::Float { value, .. }) => value,
            _ => panic!("{text} is not a floating constant"),
        }
    }

    #[test]
    fn floating_constants_round_once() {
        assert_eq!(float_of("0x1.fffffep127f"), f64::from(f32::MAX));
        assert_eq!(float_of("0x1.fffffffffffffp1023"), f64::MAX);
        assert_eq!(float_of("0x1p-1074"), f64::from_bits(1));
        assert_eq!(float_of("0x1.8p-149f"), f64::from(f32::from_bits(2)));
        assert_eq!(float_of("0x1.000001p0f"), 1.0);
        assert_eq!(float_of("0x1.00000100000000000000000000000001p0f"), f64::from(1.0 + f32::EPSILON));
        assert_eq!(float_of("1.00000005960464477539062500001f"), f64::from(1.0 + f32::EPSILON));
        assert_eq!(float_of("1.00048828126h"), 1.0009765625);
        assert_eq!(float_of("65520.h"), f64::INFINITY);
        assert_eq!(float_of("0x0p99999999999"), 0.0);
    }

    #[test]
    fn escapes_are_replaced() {
        assert_eq!(string(br#""a\n\101\x41\u00e9\"\0""#).unwrap(), b"a\nAA\xC3\xA9\"\0");
        assert_eq!(character(br"'\xff'"), Ok(-1));
    }
}
