//! Source texts, and the way back from a token to a file, line and column.
//!
//! Each reading of a file gets its own range in one space of offsets, so an offset also tells how its file was included.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::symbol::Symbol;

/// Where a token is written, and the macro expansion that copied it from there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub offset: u32,
    pub expansion: Option<ExpansionId>,
}

impl Place {
    /// For text that is in no file, such as a predefined macro's.
    pub const NOWHERE: Self = Self::at(0);

    pub const fn at(offset: u32) -> Self {
        Self { offset, expansion: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ExpansionId(std::num::NonZeroU32);

pub(crate) struct Expansion {
    pub name: Symbol,
    pub used_at: Place,
}

pub(crate) struct File {
    /// What messages call it.
    pub name: String,
    /// Where it was read from, if from the disk.
    pub path: Option<PathBuf>,
    pub original: Arc<[u8]>,
    /// What the lexer reads: the original after line splicing and trigraph replacement, with no lone carriage return.
    pub spliced: Arc<[u8]>,
    /// From each offset in `spliced` on, how many bytes of the original have been dropped.
    dropped: Vec<(u32, u32)>,
    line_starts: OnceLock<Vec<u32>>,
}

impl File {
    pub fn new(name: String, path: Option<PathBuf>, original: Arc<[u8]>) -> Self {
        let (spliced, dropped) = splice(&original).unwrap_or_else(|| (original.clone(), Vec::new()));
        Self { name, path, original, spliced, dropped, line_starts: OnceLock::new() }
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let text = &self.original;
            let ends = memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n"));
            let first = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() as u32 } else { 0 };
            std::iter::once(first).chain(ends.map(|end| end as u32 + 1)).collect()
        })
    }

    /// The line and column, from 1, of an offset in the spliced text.
    fn line_and_column(&self, offset: u32) -> (u32, u32) {
        let splices = self.dropped.partition_point(|&(from, _)| from <= offset);
        let offset = offset + self.dropped[..splices].last().map_or(0, |&(_, count)| count);
        let starts = self.line_starts();
        let line = starts.partition_point(|&start| start <= offset).max(1);
        (line as u32, offset.saturating_sub(starts[line - 1]) + 1)
    }

    /// The text of a line, counted from 1, without its end.
    pub fn line(&self, line: u32) -> &[u8] {
        let starts = self.line_starts();
        let end = starts.get(line as usize).map_or(self.original.len(), |&next| next as usize);
        let text = &self.original[starts[line as usize - 1] as usize..end];
        let text = text.strip_suffix(b"\n").unwrap_or(text);
        text.strip_suffix(b"\r").unwrap_or(text)
    }
}

pub(crate) const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

type Spliced = (Arc<[u8]>, Vec<(u32, u32)>);

/// Translation phases 1 and 2. Returns `None` if they change nothing.
fn splice(text: &[u8]) -> Option<Spliced> {
    let mut output = Vec::new();
    let mut dropped = Vec::new();
    let mut copied = 0;
    for at in memchr::memchr3_iter(b'\\', b'?', b'\r', text) {
        if at < copied {
            continue;
        }
        let (byte, length) = match text[at..] {
            [b'\\', ..] => (b'\\', 1),
            [b'\r', b'\n', ..] => continue,
            [b'\r', ..] => (b'\n', 1),
            [b'?', b'?', last, ..] => match b"=/'()!<>-".iter().position(|&known| known == last) {
                Some(index) => (b"#\\^[]|{}~"[index], 3),
                None => continue,
            },
            _ => continue,
        };
        let continuation = if byte == b'\\' { line_end_length(&text[at + length..]) } else { None };
        if text[at] == b'\\' && continuation.is_none() {
            continue;
        }
        output.extend_from_slice(&text[copied..at]);
        if continuation.is_none() {
            output.push(byte);
        }
        copied = at + length + continuation.unwrap_or(0);
        dropped.push((output.len() as u32, (copied - output.len()) as u32));
    }
    if dropped.is_empty() {
        return None;
    }
    output.extend_from_slice(&text[copied..]);
    Some((output.into(), dropped))
}

/// The length of the blanks and the line end with which `text` starts, if it does.
fn line_end_length(text: &[u8]) -> Option<usize> {
    let blanks = text.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    match text[blanks..] {
        [b'\r', b'\n', ..] => Some(blanks + 2),
        [b'\r' | b'\n', ..] => Some(blanks + 1),
        _ => None,
    }
}

pub(crate) type FileIndex = usize;

pub(crate) struct Inclusion {
    pub base: u32,
    pub file: FileIndex,
    /// The offset of the `#include`.
    pub included_at: Option<u32>,
    line_directives: Vec<LineDirective>,
}

struct LineDirective {
    /// The first real line that the directive governs.
    from_line: u32,
    presumed_line: u32,
    name: Option<Arc<str>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub inclusion: usize,
    pub file: FileIndex,
    pub line: u32,
    pub column: u32,
}

#[derive(Default)]
pub(crate) struct SourceMap {
    /// The program's own text is the first.
    pub files: Vec<File>,
    pub inclusions: Vec<Inclusion>,
    expansions: Vec<Expansion>,
}

impl SourceMap {
    pub fn add_file(&mut self, file: File) -> FileIndex {
        self.files.push(file);
        self.files.len() - 1
    }

    /// The offset at which the next inclusion will start.
    pub fn end(&self) -> u32 {
        self.inclusions.last().map_or(1, |last| last.base + self.files[last.file].spliced.len() as u32 + 1)
    }

    /// Reserves offsets for one reading of `file`, and returns the first.
    pub fn include(&mut self, file: FileIndex, included_at: Option<u32>) -> u32 {
        let base = self.end();
        self.inclusions.push(Inclusion { base, file, included_at, line_directives: Vec::new() });
        base
    }

    pub fn add_expansion(&mut self, expansion: Expansion) -> ExpansionId {
        self.expansions.push(expansion);
        ExpansionId((self.expansions.len() as u32).try_into().expect("one was just added"))
    }

    pub fn expansion(&self, id: ExpansionId) -> &Expansion {
        &self.expansions[id.0.get() as usize - 1]
    }

    /// Applies a `#line` that ends at `offset`.
    pub fn add_line_directive(&mut self, offset: u32, presumed_line: u32, name: Option<Arc<str>>) {
        let Some(position) = self.position(offset) else { return };
        let directives = &mut self.inclusions[position.inclusion].line_directives;
        let name = name.or_else(|| directives.last()?.name.clone());
        directives.push(LineDirective { from_line: position.line + 1, presumed_line, name });
    }

    pub fn position(&self, offset: u32) -> Option<Position> {
        let inclusion = self.inclusions.partition_point(|inclusion| inclusion.base <= offset).checked_sub(1)?;
        let Inclusion { base, file, .. } = self.inclusions[inclusion];
        let (line, column) = self.files[file].line_and_column(offset - base);
        Some(Position { inclusion, file, line, column })
    }

    /// The file name and line as `#line` would have them.
    pub fn presumed(&self, position: Position) -> (&str, u32) {
        let directives = &self.inclusions[position.inclusion].line_directives;
        let name = &self.files[position.file].name;
        match directives[..directives.partition_point(|directive| directive.from_line <= position.line)].last() {
            Some(directive) => (
                directive.name.as_deref().unwrap_or(name),
                directive.presumed_line.saturating_add(position.line - directive.from_line),
            ),
            None => (name, position.line),
        }
    }
}
