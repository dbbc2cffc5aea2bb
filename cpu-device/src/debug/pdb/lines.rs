//! Source files with their checksums, and each function's lines.

use kernel_ir::SecondaryMap;

use super::tables::Strings;
use super::{Bytes, TEXT_SECTION};
use crate::debug::description::Description;

const LINES: u32 = 0xf2;
const CHECKSUMS: u32 = 0xf4;
const MD5: u8 = 1;
const IS_STATEMENT: u32 = 1 << 31;
const LAST_LINE: u32 = 0xff_ffff;

/// The part of the module's stream that follows its symbols. The files' names go into `strings`.
pub(super) fn write(description: &Description<'_>, strings: &mut Strings) -> Bytes {
    let (mut checksums, mut entries) = (Bytes::default(), SecondaryMap::new());
    for (id, file) in &description.debug.files {
        entries[id] = checksums.len() as u32;
        checksums.u32(strings.add(&description.paths[id].to_string_lossy()));
        // Only a program that is built for debugging keeps its text.
        match &*file.text {
            [] => checksums.raw(&[0, 0]).align(),
            text => checksums.raw(&[16, MD5]).raw(&*md5::compute(text)).align(),
        };
    }
    let mut all = Bytes::default();
    all.u32s([CHECKSUMS, checksums.len() as u32]).raw(&checksums);
    for function in &description.functions {
        let (rows, code) = (description.rows(function), &function.code);
        let mut lines = Bytes::of(|b| b.u32(code.start).u16s([TEXT_SECTION, 0]).u32(code.len() as u32));
        for run in rows.chunk_by(|(_, x), (_, y)| x.file == y.file) {
            lines.u32s([entries[run[0].1.file], run.len() as u32, 12 + 8 * run.len() as u32]);
            lines
                .u32s(run.iter().flat_map(|(offset, position)| [*offset, position.line.min(LAST_LINE) | IS_STATEMENT]));
        }
        if !rows.is_empty() {
            all.u32s([LINES, lines.len() as u32]).raw(&lines);
        }
    }
    all
}
