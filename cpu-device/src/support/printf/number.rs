//! Numbers as C's `printf` writes them.

use super::specification::Specification;

pub(super) fn integer(specification: &Specification, word: u64) -> Vec<u8> {
    let &Specification { conversion, alternative, precision, .. } = specification;
    let unused = if conversion == b'p' { 0 } else { 64 - specification.bits };
    let (signed, unsigned) = ((word << unused) as i64 >> unused, word << unused >> unused);
    let (prefix, mut digits) = match conversion {
        b'd' | b'i' => (if signed < 0 { "-" } else { specification.plus }, signed.unsigned_abs().to_string()),
        b'u' => ("", unsigned.to_string()),
        b'o' => ("", format!("{unsigned:o}")),
        b'p' => ("0x", format!("{unsigned:x}")),
        _ => (if alternative && unsigned != 0 { "0x" } else { "" }, format!("{unsigned:x}")),
    };
    if let Some(precision) = precision {
        digits = format!("{:0>precision$}", digits.trim_start_matches('0'));
    }
    if conversion == b'o' && alternative && !digits.starts_with('0') {
        digits.insert(0, '0');
    }
    finish(specification, prefix, &digits, precision.is_none())
}

pub(super) fn float(specification: &Specification, value: f64) -> Vec<u8> {
    let sign = if value.is_sign_negative() && !value.is_nan() { "-" } else { specification.plus };
    if !value.is_finite() {
        return finish(specification, sign, if value.is_nan() { "nan" } else { "inf" }, false);
    }
    let (magnitude, precision) = (value.abs(), specification.precision.unwrap_or(6));
    let conversion = specification.conversion.to_ascii_lowercase();
    let (mut digits, exponent) = match conversion {
        b'f' => (format!("{magnitude:.precision$}"), String::new()),
        b'e' => with_exponent(scientific(magnitude, precision)),
        b'g' => general(magnitude, precision.max(1), specification.alternative),
        _ => hexadecimal(magnitude, specification.precision),
    };
    if specification.alternative && !digits.contains('.') {
        digits.push('.');
    }
    let radix = if conversion == b'a' { "0x" } else { "" };
    finish(specification, &format!("{sign}{radix}"), &(digits + &exponent), true)
}

fn finish(specification: &Specification, prefix: &str, body: &str, takes_zeros: bool) -> Vec<u8> {
    let mut text = specification.pad(prefix, body.as_bytes(), takes_zeros);
    if specification.conversion.is_ascii_uppercase() {
        text.make_ascii_uppercase();
    }
    text
}

/// The digits, with `precision` of them after the point, and the power of ten.
fn scientific(magnitude: f64, precision: usize) -> (String, i32) {
    let text = format!("{magnitude:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.to_owned(), exponent.parse().unwrap_or(0))
}

fn with_exponent((digits, exponent): (String, i32)) -> (String, String) {
    (digits, format!("e{exponent:+03}"))
}

fn general(magnitude: f64, significant: usize, keeps_zeros: bool) -> (String, String) {
    let (digits, power) = scientific(magnitude, significant - 1);
    let (digits, exponent) = match usize::try_from(significant as i32 - 1 - power) {
        Ok(decimals) if power >= -4 => (format!("{magnitude:.decimals$}"), String::new()),
        _ => with_exponent((digits, power)),
    };
    (if keeps_zeros { digits } else { without_trailing_zeros(&digits) }, exponent)
}

fn without_trailing_zeros(digits: &str) -> String {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }.to_owned()
}

fn hexadecimal(magnitude: f64, precision: Option<usize>) -> (String, String) {
    const FRACTION_DIGITS: usize = 13;
    let (biased, fraction) = (magnitude.to_bits() >> 52, magnitude.to_bits() & ((1 << 52) - 1));
    let power = if magnitude == 0.0 { 0 } else { biased.max(1) as i32 - 1023 };
    let wanted = precision.unwrap_or(FRACTION_DIGITS);
    let kept = wanted.min(FRACTION_DIGITS);
    // The significand is exact as a double, so the float rounding does the ties.
    let significand = (u64::from(biased != 0) << 52 | fraction) as f64;
    let rounded = (significand / (1u64 << (4 * (FRACTION_DIGITS - kept))) as f64).round_ties_even() as u64;
    let mut digits = format!("{rounded:0width$x}{}", "0".repeat(wanted - kept), width = kept + 1);
    if wanted > 0 {
        digits.insert(1, '.');
    }
    (if precision.is_some() { digits } else { without_trailing_zeros(&digits) }, format!("p{power:+}"))
}
