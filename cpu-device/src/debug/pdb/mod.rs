//! Writes a description as a PDB, the format of Visual Studio and WinDbg, as if one object file had been linked.
//!
//! LLVM's page "The PDB File Format" describes the streams, and the names of the records are Microsoft's.

mod bytes;
mod container;
mod lines;
mod symbols;
mod tables;
#[cfg(all(test, target_arch = "x86_64", unix))]
mod tests;
mod types;

use std::path::Path;

pub(super) use bytes::Bytes;
use object::pe::{self, ImageSectionHeader};
use object::{LittleEndian, pod};

use super::description::Description;
use symbols::Symbols;
use tables::Strings;

/// The image's first section, which holds the code.
pub(super) const TEXT_SECTION: u16 = 1;
/// The second, which starts with the address of each global.
const DATA_SECTION: u16 = 2;
/// How many times the PDB has been written.
const AGE: u32 = 1;
const NONE: u16 = u16::MAX;

/// The streams in order. The format fixes the first five.
#[derive(Clone, Copy)]
enum Stream {
    Information = 1,
    Types,
    Contents,
    Ids,
    TypeHashes,
    IdHashes,
    Strings,
    Globals,
    Publics,
    SharedSymbols,
    Sections,
    Module,
}

/// What a debugger compares to know that a PDB belongs to an image.
pub(super) struct Identity([u8; 16]);

impl Identity {
    /// No two images have the same path for their PDB.
    pub fn of(path: &Path) -> Self {
        Self(*md5::compute(path.as_os_str().as_encoded_bytes()))
    }

    pub fn stamp(&self) -> u32 {
        crc32fast::hash(&self.0)
    }

    /// The record in the image that leads to the PDB.
    pub fn link(&self, path: &Path) -> Bytes {
        Bytes::of(|b| b.raw(b"RSDS").raw(&self.0).u32(AGE).text(&path.to_string_lossy()))
    }
}

/// `sections` holds the image's section headers.
pub(super) fn write(description: &Description<'_>, identity: &Identity, sections: &[u8]) -> Result<Vec<u8>, String> {
    let headers = pod::slice_from_all_bytes(sections).map_err(|()| "the section headers are cut short")?;
    let (name, mut strings) = (description.main_path().to_string_lossy(), Strings::new());
    let Symbols { types, ids, mut module, shared, globals, publics } = Symbols::new(description, &name);
    let lines = lines::write(description, &mut strings);
    let contents = contents(description, &name, [module.len(), lines.len()], headers);
    module.raw(&lines).u32(0);
    let [types, type_hashes] = types.records().finish(Stream::TypeHashes as u16);
    let [ids, id_hashes] = ids.finish(Stream::IdHashes as u16);
    let mut streams: [Bytes; Stream::Module as usize + 1] = Default::default();
    for (stream, bytes) in [
        (Stream::Information, information(identity)),
        (Stream::Types, types),
        (Stream::Contents, contents),
        (Stream::Ids, ids),
        (Stream::TypeHashes, type_hashes),
        (Stream::IdHashes, id_hashes),
        (Stream::Strings, strings.finish()),
        (Stream::Globals, tables::symbol_index(&globals)),
        (Stream::Publics, tables::public_index(&publics)),
        (Stream::SharedSymbols, shared),
        (Stream::Sections, Bytes::of(|b| b.raw(sections))),
        (Stream::Module, module),
    ] {
        streams[stream as usize] = bytes;
    }
    container::write(&streams)
}

/// The identity, and a hash table of named streams with one entry.
fn information(identity: &Identity) -> Bytes {
    const VERSION: u32 = 20_000_404;
    const HAS_IDS: u32 = 20_140_508;
    const NAME: &str = "/names";
    const BUCKETS: u32 = 4;
    let (occupied, deleted) = ([1, 1 << (tables::hash(NAME) % BUCKETS)], [0]);
    let mut stream = Bytes::default();
    stream.u32s([VERSION, identity.stamp(), AGE]).raw(&identity.0).u32(NAME.len() as u32 + 1).text(NAME);
    stream.u32s([1, BUCKETS]).u32s(occupied).u32s(deleted).u32s([0, Stream::Strings as u32]).u32s([0, HAS_IDS]);
    stream
}

/// The DBI stream, which lists the module, its files, the sections and the other streams.
fn contents(
    description: &Description<'_>,
    name: &str,
    [symbol_bytes, line_bytes]: [usize; 2],
    sections: &[ImageSectionHeader],
) -> Bytes {
    const SIGNATURE_AND_VERSION: [u32; 2] = [u32::MAX, 19_990_903];
    const CONTRIBUTIONS_VERSION: u32 = 0xeffe_0000 + 19_970_605;
    /// The new format of this field, and linker 14.30.
    const BUILD: u16 = 1 << 15 | 14 << 8 | 30;
    let contribution = |number: u16| {
        let section = &sections[usize::from(number - 1)];
        let [bytes, flags] = [section.virtual_size, section.characteristics].map(|field| field.get(LittleEndian));
        Bytes::of(|b| b.u16s([number, 0]).u32s([0, bytes, flags]).u32s([0; 3]))
    };
    let file_count = description.debug.files.len().min(NONE.into()) as u16;
    let mut module = Bytes::default();
    module.u32(0).raw(&contribution(TEXT_SECTION)).u16s([0, Stream::Module as u16]);
    module.u32s([symbol_bytes as u32, 0, line_bytes as u32]).u16s([file_count, 0]).u32s([0; 3]);
    module.text(name).text(name).align();

    let mut contributions = Bytes::default();
    contributions.u32(CONTRIBUTIONS_VERSION).raw(&contribution(TEXT_SECTION)).raw(&contribution(DATA_SECTION));

    let (mut files, mut paths) = (Bytes::of(|b| b.u16s([1, file_count, 0, file_count])), Bytes::default());
    for file in description.debug.files.keys().take(file_count.into()) {
        files.u32(paths.len() as u32);
        paths.text(&description.paths[file].to_string_lossy());
    }
    files.raw(&paths).align();

    // Of the eleven optional streams there is only the sixth.
    let optional = Bytes::of(|b| b.u16s([NONE; 5]).u16(Stream::Sections as u16).u16s([NONE; 5]));
    let (map, no_edits) = (section_map(sections), Strings::new().finish());
    let size = |part: &Bytes| part.len() as u32;
    let mut stream = Bytes::default();
    stream.u32s(SIGNATURE_AND_VERSION).u32(AGE);
    stream.u16s([Stream::Globals as u16, BUILD, Stream::Publics as u16, 0, Stream::SharedSymbols as u16, 0]);
    stream.u32s([&module, &contributions, &map, &files].map(size)).u32s([0, 0, size(&optional), size(&no_edits)]);
    stream.u16s([0, pe::IMAGE_FILE_MACHINE_AMD64]).u32(0);
    [module, contributions, map, files, no_edits, optional].iter().for_each(|part| _ = stream.raw(part));
    stream
}

/// Each section as a segment, and one more for absolute addresses.
fn section_map(sections: &[ImageSectionHeader]) -> Bytes {
    const READABLE_SEGMENT: u16 = 0x109;
    const EXECUTABLE: u16 = 0x4;
    const ABSOLUTE: u16 = 0x208;
    let count = sections.len() as u16 + 1;
    let segments = (1..).zip(sections).map(|(number, section)| {
        let flags = if number == TEXT_SECTION { READABLE_SEGMENT | EXECUTABLE } else { READABLE_SEGMENT };
        (flags, number, section.virtual_size.get(LittleEndian))
    });
    let mut map = Bytes::of(|b| b.u16s([count; 2]));
    for (flags, number, bytes) in segments.chain([(ABSOLUTE, count, u32::MAX)]) {
        map.u16s([flags, 0, 0, number, NONE, NONE]).u32s([0, bytes]);
    }
    map
}
