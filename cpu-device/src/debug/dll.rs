//! Writes code as the least DLL that Windows loads, with DWARF inside it for gdb and a PDB to go beside it.
//!
//! The code refers to nothing by its address in the image, so the image can lie anywhere with no relocations.

use std::mem::offset_of;
use std::path::Path;

use object::pe::*;
use object::write::pe::{NtHeaders, Writer};

use super::description::Description;
use super::dwarf;
use super::pdb::{self, Bytes, Identity};
use crate::backend::unwind;
use crate::settings::Symbols;

const PAGE: u32 = 0x1000;
/// Where the code lies in the image. gdb assumes this place.
pub(super) const TEXT: u32 = PAGE;
const PREFERRED_BASE: u64 = 0x1_8000_0000;
const FILE_ALIGN: u32 = 0x200;
const CODE: u32 = IMAGE_SCN_CNT_CODE | IMAGE_SCN_MEM_EXECUTE | IMAGE_SCN_MEM_READ;
const DATA: u32 = IMAGE_SCN_CNT_INITIALIZED_DATA | IMAGE_SCN_MEM_READ;
const DIRECTORY_BYTES: usize = size_of::<ImageDebugDirectory>();

pub(super) struct Dll {
    pub image: Vec<u8>,
    pub pdb: Option<Vec<u8>>,
}

/// The PDB must be saved as `pdb_path`. `only` leaves the other format out.
pub(super) fn write(description: &Description<'_>, pdb_path: &Path, only: Option<Symbols>) -> Result<Dll, String> {
    let has = |format| only.is_none_or(|only| only == format);
    let dwarf = has(Symbols::Dwarf).then(|| dwarf::sections(description, PREFERRED_BASE + u64::from(TEXT)));
    let dwarf = dwarf.transpose().map_err(|error| error.to_string())?.unwrap_or_default();
    let identity = Identity::of(pdb_path);
    let (mut image, mut names) = (Vec::new(), Names::default());
    let mut file = Writer::new(true, PAGE, FILE_ALIGN, &mut image);
    file.reserve_dos_header();
    file.reserve_nt_headers(IMAGE_NUMBEROF_DIRECTORY_ENTRIES);
    let section_count = 3 + dwarf.len();
    let headers_start = file.reserved_len() as usize;
    file.reserve_section_headers(section_count as u16);
    // A program with no kernels has no code, but a section must have a size.
    let text_bytes = description.text.len() as u32;
    let text = file.reserve_section(*b".text\0\0\0", CODE, text_bytes.max(1), text_bytes);

    // The data: the address of each global, where the PDB is, and how to unwind.
    let (address, mut data) = (file.virtual_len(), Bytes::default());
    description.globals.iter().for_each(|&(_, address)| _ = data.u64(address));
    if has(Symbols::Pdb) {
        let link = identity.link(pdb_path);
        let (at, after) = (data.len() as u32, (data.len() + DIRECTORY_BYTES) as u32);
        file.set_data_directory(IMAGE_DIRECTORY_ENTRY_DEBUG, address + at, DIRECTORY_BYTES as u32);
        data.u32s([0, identity.stamp(), 0, IMAGE_DEBUG_TYPE_CODEVIEW, link.len() as u32]);
        data.u32s([address + after, file.reserved_len() + after]).raw(&link);
    }
    let functions = description.functions.iter();
    let frames = functions.map(|function| (TEXT + function.code.start..TEXT + function.code.end, &*function.prologue));
    let mut table = Bytes::default();
    table.u32s(unwind::append(&mut data, address, frames).into_iter().flatten());
    let mut contents = vec![(text.file_offset, &description.text[..])];
    contents.push((file.reserve_rdata_section(data.len() as u32).file_offset, &data));
    contents.push((file.reserve_pdata_section(table.len() as u32).file_offset, &table));
    for (name, bytes) in &dwarf {
        let (name, size) = (names.of_section(name), bytes.len() as u32);
        contents.push((file.reserve_section(name, DATA | IMAGE_SCN_MEM_DISCARDABLE, size, size).file_offset, bytes));
    }

    file.write_empty_dos_header().map_err(|error| error.to_string())?;
    file.write_nt_headers(headers(identity.stamp()));
    file.write_section_headers();
    contents.into_iter().for_each(|(offset, bytes)| file.write_section(offset, bytes));
    let file_header = file.nt_headers_offset() as usize + size_of_val(&IMAGE_NT_SIGNATURE);
    if has(Symbols::Dwarf) {
        append_symbols(&mut image, file_header, description, names);
    }
    let sections = &image[headers_start..][..section_count * IMAGE_SIZEOF_SECTION_HEADER];
    let pdb = has(Symbols::Pdb).then(|| pdb::write(description, &identity, sections)).transpose()?;
    Ok(Dll { image, pdb })
}

fn headers(time_date_stamp: u32) -> NtHeaders {
    NtHeaders {
        machine: IMAGE_FILE_MACHINE_AMD64,
        time_date_stamp,
        characteristics: IMAGE_FILE_EXECUTABLE_IMAGE | IMAGE_FILE_LARGE_ADDRESS_AWARE | IMAGE_FILE_DLL,
        major_linker_version: 14,
        minor_linker_version: 0,
        address_of_entry_point: 0,
        image_base: PREFERRED_BASE,
        major_operating_system_version: 6,
        minor_operating_system_version: 0,
        major_image_version: 0,
        minor_image_version: 0,
        major_subsystem_version: 6,
        minor_subsystem_version: 0,
        subsystem: IMAGE_SUBSYSTEM_WINDOWS_GUI,
        dll_characteristics: IMAGE_DLLCHARACTERISTICS_HIGH_ENTROPY_VA
            | IMAGE_DLLCHARACTERISTICS_DYNAMIC_BASE
            | IMAGE_DLLCHARACTERISTICS_NX_COMPAT,
        size_of_stack_reserve: 1 << 20,
        size_of_stack_commit: PAGE.into(),
        size_of_heap_reserve: 1 << 20,
        size_of_heap_commit: PAGE.into(),
    }
}

/// The table of names that follows the symbols. Offsets count its own size, which comes first.
#[derive(Default)]
struct Names(Bytes);

impl Names {
    fn add(&mut self, name: &str) -> u32 {
        let offset = 4 + self.0.len() as u32;
        self.0.text(name);
        offset
    }

    /// How a header refers to a name of more than 8 bytes.
    fn of_section(&mut self, name: &str) -> [u8; 8] {
        let reference = format!("/{}", self.add(name));
        std::array::from_fn(|at| reference.as_bytes().get(at).copied().unwrap_or(0))
    }
}

/// gdb takes the names of sections, and of functions that have no DWARF, from here.
fn append_symbols(image: &mut Vec<u8>, file_header: usize, description: &Description<'_>, mut names: Names) {
    let mut symbols = Bytes::default();
    for (name, code) in description.symbols() {
        let kind = if code.is_empty() { 0 } else { IMAGE_SYM_DTYPE_FUNCTION << IMAGE_SYM_DTYPE_SHIFT };
        symbols
            .u32s([0, names.add(name), code.start])
            .u16s([pdb::TEXT_SECTION, kind])
            .raw(&[IMAGE_SYM_CLASS_STATIC, 0]);
    }
    let mut place = Bytes::default();
    place.u32s([image.len() as u32, (symbols.len() / IMAGE_SIZEOF_SYMBOL) as u32]);
    image[file_header + offset_of!(ImageFileHeader, pointer_to_symbol_table)..][..8].copy_from_slice(&place);
    image.extend(symbols.u32(4 + names.0.len() as u32).raw(&names.0).iter());
}
