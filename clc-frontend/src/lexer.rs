//! Splits spliced text into preprocessing tokens. It works on bytes, so comments and strings may be in any encoding.

use std::sync::Arc;

use crate::source::Place;
use crate::symbol::{Interner, Symbol, sym};
use crate::token::{Token, TokenKind};

pub(crate) struct Lexer {
    text: Arc<[u8]>,
    at: usize,
    /// The offset of the text's first byte in the source map.
    base: u32,
    starts_line: bool,
    /// While set, the end of the line is a [`TokenKind::End`], and is not consumed.
    pub in_directive: bool,
    pub unterminated_comment: Option<Place>,
}

impl Lexer {
    pub fn new(text: Arc<[u8]>, base: u32) -> Self {
        Self { text, at: 0, base, starts_line: true, in_directive: false, unterminated_comment: None }
    }

    pub fn place(&self) -> Place {
        Place::at(self.base + self.at as u32)
    }

    pub fn next(&mut self, symbols: &mut Interner) -> Token {
        let space_before = self.skip_blanks();
        let place = self.place();
        let rest = &self.text[self.at..];
        if matches!(rest, [] | [b'\n', ..]) {
            return Token::end(place);
        }
        let (kind, symbol, length) = scan(rest, symbols);
        self.at += length;
        let starts_line = std::mem::take(&mut self.starts_line);
        Token { space_before, starts_line, ..Token::new(kind, symbol, place) }
    }

    /// Takes `"name"` or `<name>` if one comes next, with its delimiters. Backslashes and `//` mean nothing in it.
    pub fn header_name(&mut self) -> Option<Vec<u8>> {
        self.skip_blanks();
        let rest = &self.text[self.at..];
        let close = match rest.first()? {
            b'"' => b'"',
            b'<' => b'>',
            _ => return None,
        };
        let end = 1 + memchr::memchr2(close, b'\n', &rest[1..])?;
        (rest[end] == close).then(|| {
            self.at += end + 1;
            rest[..=end].to_vec()
        })
    }

    /// Skips to the end of the line, and returns what was there.
    pub fn rest_of_line(&mut self) -> &[u8] {
        let start = self.at;
        while let Some(&byte) = self.text.get(self.at) {
            match byte {
                b'\n' => break,
                b'/' if self.skip_comment() => {}
                b'"' | b'\'' => self.at += quoted(&self.text[self.at..], 0).1,
                _ => self.at += 1,
            }
        }
        self.text[start..self.at].trim_ascii()
    }

    /// Skips lines up to and including the `#` of the next directive. Returns false at the end of the text.
    pub fn skip_to_directive(&mut self) -> bool {
        self.in_directive = false;
        loop {
            self.rest_of_line();
            self.skip_blanks();
            self.at += match self.text[self.at..] {
                [] => return false,
                [b'#', ..] => 1,
                [b'%', b':', ..] => 2,
                _ => continue,
            };
            self.in_directive = true;
            return true;
        }
    }

    /// Returns whether there were any.
    fn skip_blanks(&mut self) -> bool {
        let start = self.at;
        loop {
            match self.text[self.at..] {
                // NUL and Ctrl-Z end some files, and byte order marks stand wherever a host has joined files.
                [b' ' | b'\t' | b'\r' | 0x0B | 0x0C | 0 | 0x1A, ..] => self.at += 1,
                [b'\n', ..] if !self.in_directive => {
                    self.starts_line = true;
                    self.at += 1;
                }
                [b'/', b'/' | b'*', ..] => _ = self.skip_comment(),
                [0x80..=0xFF, ..] if let Some(length) = wide_blank(&self.text[self.at..]) => self.at += length,
                _ => return self.at > start,
            }
        }
    }

    fn skip_comment(&mut self) -> bool {
        let rest = &self.text[self.at..];
        self.at += match rest {
            [b'/', b'/', ..] => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
            [b'/', b'*', body @ ..] => {
                match memchr::memchr_iter(b'/', body).find(|&slash| slash > 0 && body[slash - 1] == b'*') {
                    Some(slash) => slash + 3,
                    None => {
                        self.unterminated_comment = Some(self.place());
                        rest.len()
                    }
                }
            }
            _ => return false,
        };
        true
    }
}

/// The length of the byte order mark, no-break space or zero-width space with which `text` starts.
fn wide_blank(text: &[u8]) -> Option<usize> {
    match text {
        [0xEF, 0xBB, 0xBF, ..] | [0xE2, 0x80, 0x8B, ..] => Some(3),
        [0xC2, 0xA0, ..] => Some(2),
        _ => None,
    }
}

/// The kind, symbol and length of the token with which `text` starts.
pub(crate) fn scan(text: &[u8], symbols: &mut Interner) -> (TokenKind, Symbol, usize) {
    let (kind, length) = match text {
        [b'"' | b'\'', ..] => quoted(text, 0),
        [b'L', b'\'', ..] => quoted(text, 1),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (TokenKind::Number, number_length(text)),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | 0x80..=0xFF, ..] => (TokenKind::Identifier, identifier_length(text)),
        _ => match punctuator(text) {
            Some((symbol, length)) => return (TokenKind::Punctuator, symbol, length),
            None => (TokenKind::Other, text.len().min(1)),
        },
    };
    (kind, symbols.intern(&text[..length]), length)
}

fn identifier_length(text: &[u8]) -> usize {
    let mut length = 1;
    while let Some(&byte) = text.get(length) {
        let ascii = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
        if !ascii && (byte < 0x80 || wide_blank(&text[length..]).is_some()) {
            break;
        }
        length += 1;
    }
    length
}

fn number_length(text: &[u8]) -> usize {
    let mut length = 1;
    while let Some(&byte) = text.get(length) {
        let signs_exponent = matches!(byte, b'+' | b'-') && matches!(text[length - 1], b'e' | b'E' | b'p' | b'P');
        if !(byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'.' || signs_exponent) {
            break;
        }
        length += 1;
    }
    length
}

/// Scans a literal whose quote is at `open`. One that is not closed takes the rest of its line.
fn quoted(text: &[u8], open: usize) -> (TokenKind, usize) {
    let quote = text[open];
    let mut at = open + 1;
    loop {
        match text[at..] {
            [] | [b'\n', ..] => return (TokenKind::Other, at),
            [b'\\', next, ..] if next != b'\n' => at += 2,
            [byte, ..] if byte != quote => at += 1,
            _ => return (if quote == b'"' { TokenKind::String } else { TokenKind::Character }, at + 1),
        }
    }
}

fn punctuator(text: &[u8]) -> Option<(Symbol, usize)> {
    Some(match text {
        [b'(', ..] => (sym::L_PAREN, 1),
        [b')', ..] => (sym::R_PAREN, 1),
        [b'[', ..] => (sym::L_BRACKET, 1),
        [b']', ..] => (sym::R_BRACKET, 1),
        [b'{', ..] => (sym::L_BRACE, 1),
        [b'}', ..] => (sym::R_BRACE, 1),
        [b';', ..] => (sym::SEMICOLON, 1),
        [b',', ..] => (sym::COMMA, 1),
        [b'~', ..] => (sym::TILDE, 1),
        [b'?', ..] => (sym::QUESTION, 1),
        [b'.', b'.', b'.', ..] => (sym::ELLIPSIS, 3),
        [b'.', ..] => (sym::DOT, 1),
        [b'-', b'>', ..] => (sym::ARROW, 2),
        [b'-', b'-', ..] => (sym::MINUS_MINUS, 2),
        [b'-', b'=', ..] => (sym::MINUS_EQ, 2),
        [b'-', ..] => (sym::MINUS, 1),
        [b'+', b'+', ..] => (sym::PLUS_PLUS, 2),
        [b'+', b'=', ..] => (sym::PLUS_EQ, 2),
        [b'+', ..] => (sym::PLUS, 1),
        [b'&', b'&', ..] => (sym::AMP_AMP, 2),
        [b'&', b'=', ..] => (sym::AMP_EQ, 2),
        [b'&', ..] => (sym::AMP, 1),
        [b'|', b'|', ..] => (sym::PIPE_PIPE, 2),
        [b'|', b'=', ..] => (sym::PIPE_EQ, 2),
        [b'|', ..] => (sym::PIPE, 1),
        [b'*', b'=', ..] => (sym::STAR_EQ, 2),
        [b'*', ..] => (sym::STAR, 1),
        [b'/', b'=', ..] => (sym::SLASH_EQ, 2),
        [b'/', ..] => (sym::SLASH, 1),
        [b'^', b'=', ..] => (sym::CARET_EQ, 2),
        [b'^', ..] => (sym::CARET, 1),
        [b'!', b'=', ..] => (sym::NE, 2),
        [b'!', ..] => (sym::BANG, 1),
        [b'=', b'=', ..] => (sym::EQ_EQ, 2),
        [b'=', ..] => (sym::EQ, 1),
        [b'%', b':', b'%', b':', ..] => (sym::HASH_HASH, 4),
        [b'%', b':', ..] => (sym::HASH, 2),
        [b'%', b'>', ..] => (sym::R_BRACE, 2),
        [b'%', b'=', ..] => (sym::PERCENT_EQ, 2),
        [b'%', ..] => (sym::PERCENT, 1),
        [b'<', b'<', b'=', ..] => (sym::SHL_EQ, 3),
        [b'<', b'<', ..] => (sym::SHL, 2),
        [b'<', b'=', ..] => (sym::LE, 2),
        [b'<', b':', ..] => (sym::L_BRACKET, 2),
        [b'<', b'%', ..] => (sym::L_BRACE, 2),
        [b'<', ..] => (sym::LT, 1),
        [b'>', b'>', b'=', ..] => (sym::SHR_EQ, 3),
        [b'>', b'>', ..] => (sym::SHR, 2),
        [b'>', b'=', ..] => (sym::GE, 2),
        [b'>', ..] => (sym::GT, 1),
        [b':', b'>', ..] => (sym::R_BRACKET, 2),
        [b':', ..] => (sym::COLON, 1),
        [b'#', b'#', ..] => (sym::HASH_HASH, 2),
        [b'#', ..] => (sym::HASH, 1),
        _ => return None,
    })
}
