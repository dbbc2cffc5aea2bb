//! `printf`. Formatting is our own, so that the host's locale has no say in it, and a format that does not suit its
//! arguments is an error rather than a crash.

mod number;
mod specification;

use std::ffi::{CStr, c_char};

use builtins::printf::{Header, Kind};

use crate::backend::kernel_fn;
use crate::process;
use specification::Specification;

kernel_fn! {
    /// Gives 0, or -1 on a failure.
    ///
    /// # Safety
    /// `format` and the arguments for `%s` are C strings, and `words` points to `word_count` words.
    pub(super) unsafe fn printf(format: *const c_char, words: *const u64, word_count: usize) -> i32 {
        // SAFETY: the caller promises both.
        let (format, words) = unsafe { (CStr::from_ptr(format), std::slice::from_raw_parts(words, word_count)) };
        // SAFETY: only the non-null arguments for `%s` are read, which the caller promises to be C strings.
        let string_at = |address: u64| unsafe { CStr::from_ptr(address as *const c_char) }.to_bytes().to_vec();
        let (text, is_valid) = render(format.to_bytes(), Arguments(words), string_at);
        let is_written = process::print(&text);
        if is_valid && is_written { 0 } else { -1 }
    }
}

/// The words of the arguments that are left.
struct Arguments<'a>(&'a [u64]);

impl<'a> Iterator for Arguments<'a> {
    /// One word for each lane.
    type Item = (Kind, &'a [u64]);

    fn next(&mut self) -> Option<Self::Item> {
        let (header, rest) = self.0.split_first()?;
        let Header { kind, lanes } = Header::from_word(*header)?;
        let (lanes, rest) = rest.split_at_checked(lanes.into())?;
        self.0 = rest;
        Some((kind, lanes))
    }
}

/// The text, and whether every conversion was valid. One that is not stays in the text as it was written.
fn render(mut format: &[u8], mut arguments: Arguments<'_>, string_at: impl Fn(u64) -> Vec<u8>) -> (Vec<u8>, bool) {
    let (mut text, mut is_valid) = (Vec::new(), true);
    while let Some((&byte, rest)) = format.split_first() {
        let start = std::mem::replace(&mut format, rest);
        if byte != b'%' {
            text.push(byte);
        } else if let Some(converted) = convert(&mut format, &mut arguments, &string_at) {
            text.extend(converted);
        } else {
            text.extend(&start[..start.len() - format.len()]);
            is_valid = false;
        }
    }
    (text, is_valid)
}

fn convert(format: &mut &[u8], arguments: &mut Arguments<'_>, string_at: impl Fn(u64) -> Vec<u8>) -> Option<Vec<u8>> {
    let specification = Specification::parse(format, arguments)?;
    if specification.conversion == b'%' {
        return Some(vec![b'%']);
    }
    let (kind, lanes) = arguments.next().filter(|(_, lanes)| lanes.len() == specification.lanes)?;
    let lane = |&word: &u64| match (specification.conversion.to_ascii_lowercase(), kind) {
        (b'd' | b'i' | b'o' | b'u' | b'x' | b'p', Kind::Integer | Kind::Pointer) => {
            Some(number::integer(&specification, word))
        }
        (b'f' | b'e' | b'g' | b'a', Kind::Float) => Some(number::float(&specification, f64::from_bits(word))),
        (b'c', Kind::Integer) => Some(specification.pad("", &[word as u8], false)),
        (b's', Kind::Pointer) => {
            let mut string = if word == 0 { b"(null)".to_vec() } else { string_at(word) };
            string.truncate(specification.precision.unwrap_or(usize::MAX));
            Some(specification.pad("", &string, false))
        }
        _ => None,
    };
    Some(lanes.iter().map(lane).collect::<Option<Vec<_>>>()?.join(&b','))
}

#[cfg(test)]
mod tests;
