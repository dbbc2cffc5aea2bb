//! The file and line that a debugger shows for each token.
//!
//! Lines never lie: text is credited to a file on the disk only if the file holds that very text now. Anything else
//! belongs to a file with no path, of which the device shows a copy. `#line` is ignored for the same reason.

use std::ops::Range;
use std::path::Path;

use kernel_ir::Loc;
use kernel_ir::debug::{self, DebugInfo, Position, Scope, SourceFile};

use super::{Linker, UnitIndex};
use crate::source::{BYTE_ORDER_MARK, File};
use crate::token::Pos;
use crate::{Unit, limits};

/// One entry for each file of a unit.
pub(super) struct Lines(Vec<FileLines>);

#[derive(Default)]
struct FileLines {
    /// The built lines that a file on the disk holds from its own first line on.
    on_disk: Option<(Range<u32>, debug::File)>,
    /// For all other lines.
    as_built: Option<debug::File>,
}

impl Lines {
    pub fn new(unit: &Unit, info: &mut DebugInfo, log: &mut String) -> Self {
        let files = unit.input.sources.files.iter().enumerate().filter(|_| !unit.is_library);
        let lines = files.map(|(index, file)| {
            let path = if index == 0 { &unit.options.source_path } else { &file.path };
            match path {
                Some(path) if unit.options.debug => match_file(file, path, info, log),
                _ => {
                    let as_built =
                        SourceFile { name: file.name.clone(), path: path.clone(), text: file.original.clone() };
                    FileLines { on_disk: None, as_built: Some(info.files.push(as_built)) }
                }
            }
        });
        Self(lines.collect())
    }
}

fn match_file(built: &File, path: &Path, info: &mut DebugInfo, log: &mut String) -> FileLines {
    let is_readable =
        path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() <= limits::SOURCE_BYTES as u64);
    let saved = is_readable.then(|| std::fs::read(path).ok()).flatten();
    let mut lines = FileLines::default();
    let mut name = built.name.clone();
    let problem = match saved.map(|saved| (find(&built.original, &saved), saved)) {
        None => "cannot be read, so a debugger will show a copy of the text that was built",
        Some((None, _)) => "differs from the text that was built, so a debugger will show a copy of that text",
        Some((Some((range, is_whole)), saved)) => {
            let file = info.files.push(SourceFile { name, path: Some(path.into()), text: saved.into() });
            lines.on_disk = Some((range, file));
            if is_whole {
                return lines;
            }
            name = "<source>".into();
            "is only a part of the text that was built; for the rest, a debugger will show a copy of that text"
        }
    };
    *log += &format!("note: '{}' {problem}\n", path.display());
    lines.as_built = Some(info.files.push(SourceFile { name, path: None, text: built.original.clone() }));
    lines
}

/// The lines of `built`, from 1, that are the text of `saved`, and whether they are all of it.
fn find(built: &[u8], saved: &[u8]) -> Option<(Range<u32>, bool)> {
    let (built, saved) = (normalised(built), normalised(saved));
    let start = memchr::memmem::find(&built, &saved).filter(|_| !saved.is_empty())?;
    let line_ends = |text: &[u8]| memchr::memchr_iter(b'\n', text).count() as u32;
    let first = 1 + line_ends(&built[..start]);
    Some((first..first + line_ends(&saved) + 1, built.len() == saved.len()))
}

/// The same lines with plain ends, and with no byte order marks or trailing blanks.
fn normalised(mut text: &[u8]) -> Vec<u8> {
    let mut result = Vec::with_capacity(text.len());
    while let Some(&byte) = text.first() {
        let (kept, length) = match byte {
            b'\r' => (Some(b'\n'), if text.starts_with(b"\r\n") { 2 } else { 1 }),
            0 => (None, 1),
            _ if text.starts_with(BYTE_ORDER_MARK) => (None, BYTE_ORDER_MARK.len()),
            _ => (Some(byte), 1),
        };
        result.extend(kept);
        text = &text[length..];
    }
    result.truncate(result.trim_ascii_end().len());
    result
}

impl Linker {
    pub fn loc(&mut self, unit: UnitIndex, pos: Pos, scope: Option<Scope>) -> Loc {
        self.position(unit, pos, scope).map_or(Loc::NONE, |position| self.module.debug.add_position(position))
    }

    fn position(&self, unit: UnitIndex, pos: Pos, scope: Option<Scope>) -> Option<Position> {
        let (input, Lines(files)) = (&self.units[unit].unit.input, &self.units[unit].lines);
        let built = input.sources.position(input.token(pos).site).filter(|_| !files.is_empty())?;
        let (file, line) = match &files[built.file] {
            FileLines { on_disk: Some((range, file)), .. } if range.contains(&built.line) => {
                (*file, built.line - range.start + 1)
            }
            lines => (lines.as_built?, built.line),
        };
        Some(Position { file, line, column: built.column, scope })
    }
}
