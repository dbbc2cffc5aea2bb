//! Clang's names for built-ins, which stay as imports where LLVM's translator has no instruction for them.

use super::Sign;

/// Splits off a number, and as many characters.
fn counted(text: &str) -> Option<(&str, &str)> {
    let rest = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    rest.split_at_checked(text[..text.len() - rest.len()].parse().ok()?)
}

/// The plain name of a function, and the sign of each parameter. The rest of their types is in the module.
pub(super) fn demangle(mangled: &str) -> Option<(&str, Vec<Sign>)> {
    let (name, mut rest) = counted(mangled.strip_prefix("_Z")?)?;
    let (mut signs, mut repeated) = (Vec::new(), Sign::Signed);
    while let Some((code, after)) = rest.split_at_checked(1) {
        let sign;
        (sign, rest) = match code {
            // A pointer, a qualifier or a vector's width, before the type proper.
            "P" | "K" | "V" => (None, after),
            "U" => (None, counted(after)?.1),
            "D" if after.starts_with('v') => (None, after.split_once('_')?.1),
            "D" => (Some(Sign::Signed), after.get(1..)?),
            "S" => (Some(repeated), after.split_once('_')?.1),
            "h" | "t" | "j" | "m" => (Some(Sign::Unsigned), after),
            _ if let Some((_, after)) = counted(rest) => (Some(Sign::Unsigned), after),
            _ => (Some(Sign::Signed), after),
        };
        signs.extend(sign);
        repeated = sign.unwrap_or(repeated);
    }
    Some((name, signs))
}
