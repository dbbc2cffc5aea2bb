//! Writes code and its DWARF as the least shared object that the dynamic loader takes.
//!
//! Every section that is loaded has its offset in the file as its address.

use std::ffi::CStr;

use object::elf::*;
use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, Sym, Writer};
use object::{Endianness, write};

use super::description::Description;
use super::dwarf;

/// The one exported symbol. It is at the end of the code, where perf cannot take it for the name of a function.
pub(super) const END_SYMBOL: &CStr = c"clift_text_end";
/// The largest page of any system that we run on.
const PAGE: usize = if cfg!(target_arch = "aarch64") { 1 << 16 } else { 1 << 12 };
const DYNAMIC_ENTRIES: usize = 6;

pub(super) fn write(description: &Description<'_>) -> Result<Vec<u8>, String> {
    let sections = dwarf::sections(description, PAGE as u64).map_err(|error| error.to_string())?;
    write_with(description, &sections).map_err(|error| error.to_string())
}

fn write_with(description: &Description<'_>, sections: &[(&'static str, Vec<u8>)]) -> write::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut file = Writer::new(Endianness::Little, true, &mut bytes);

    // The first page is data: headers and the dynamic tables. The code starts on the second.
    file.reserve_file_header();
    file.reserve_program_headers(4);
    file.reserve_hash_section_index();
    file.reserve_dynsym_section_index();
    file.reserve_dynstr_section_index();
    file.reserve_dynamic_section_index();
    let (text_name, text_index) = (file.add_section_name(b".text"), file.reserve_section_index());
    let section_names: Vec<_> = sections
        .iter()
        .map(|(name, _)| (file.add_section_name(name.as_bytes()), file.reserve_section_index()).0)
        .collect();
    file.reserve_symtab_section_index();
    file.reserve_strtab_section_index();
    file.reserve_shstrtab_section_index();
    let exported = file.add_dynamic_string(END_SYMBOL.to_bytes());
    file.reserve_dynamic_symbol_index();
    let local_symbols: Vec<_> = description
        .symbols()
        .map(|(name, code)| {
            file.reserve_symbol_index(Some(text_index));
            (file.add_string(name.as_bytes()), if code.is_empty() { STT_NOTYPE } else { STT_FUNC }, code)
        })
        .collect();
    let [hash, symbols, strings, dynamic] =
        [file.reserve_hash(1, 2), file.reserve_dynsym(), file.reserve_dynstr(), file.reserve_dynamic(DYNAMIC_ENTRIES)]
            .map(|offset| offset as u64);
    let data_end = file.reserved_len() as u64;
    let (text, text_bytes) = (file.reserve(description.text.len(), PAGE) as u64, description.text.len() as u64);
    let section_offsets: Vec<usize> = sections.iter().map(|(_, data)| file.reserve(data.len(), 8)).collect();
    file.reserve_symtab();
    file.reserve_strtab();
    file.reserve_shstrtab();
    file.reserve_section_headers();

    let e_machine = if cfg!(target_arch = "aarch64") { EM_AARCH64 } else { EM_X86_64 };
    file.write_file_header(&FileHeader {
        os_abi: ELFOSABI_SYSV,
        abi_version: 0,
        e_type: ET_DYN,
        e_machine,
        e_entry: 0,
        e_flags: 0,
    })?;
    file.write_align_program_headers();
    let segments = [
        (PT_LOAD, PF_R | PF_W, 0, data_end, PAGE),
        (PT_LOAD, PF_R | PF_X, text, text_bytes, PAGE),
        (PT_DYNAMIC, PF_R | PF_W, dynamic, data_end - dynamic, 8),
        (PT_GNU_STACK, PF_R | PF_W, 0, 0, 16),
    ];
    for (p_type, p_flags, start, size, align) in segments {
        file.write_program_header(&ProgramHeader {
            p_type,
            p_flags,
            p_offset: start,
            p_vaddr: start,
            p_paddr: start,
            p_filesz: size,
            p_memsz: size,
            p_align: align as u64,
        });
    }
    let symbol = |name, st_info, st_value, st_size| Sym {
        name: Some(name),
        section: Some(text_index),
        st_info,
        st_other: STV_DEFAULT,
        st_shndx: 0,
        st_value,
        st_size,
    };
    file.write_hash(1, 2, |index| (index == 1).then(|| object::elf::hash(END_SYMBOL.to_bytes())));
    file.write_null_dynamic_symbol();
    file.write_dynamic_symbol(&symbol(exported, STB_GLOBAL << 4 | STT_NOTYPE, text + text_bytes, 0));
    file.write_dynstr();
    file.write_align_dynamic();
    let strings_bytes = END_SYMBOL.count_bytes() as u64 + 2;
    let entries: [_; DYNAMIC_ENTRIES] = [
        (DT_HASH, hash),
        (DT_SYMTAB, symbols),
        (DT_SYMENT, 24),
        (DT_STRTAB, strings),
        (DT_STRSZ, strings_bytes),
        (DT_NULL, 0),
    ];
    for (tag, value) in entries {
        file.write_dynamic(tag, value)?;
    }
    file.pad_until(text as usize);
    file.write(&description.text);
    for ((_, data), &offset) in sections.iter().zip(&section_offsets) {
        file.pad_until(offset);
        file.write(data);
    }
    file.write_null_symbol();
    for (name, kind, code) in &local_symbols {
        file.write_symbol(&symbol(*name, STB_LOCAL << 4 | kind, text + u64::from(code.start), code.len() as u64));
    }
    file.write_strtab();
    file.write_shstrtab();

    let section = |name, sh_flags: u32, sh_addr, sh_offset, sh_size| SectionHeader {
        name: Some(name),
        sh_type: SHT_PROGBITS,
        sh_flags: sh_flags.into(),
        sh_addr,
        sh_offset,
        sh_size,
        sh_link: 0,
        sh_info: 0,
        sh_addralign: 1,
        sh_entsize: 0,
    };
    file.write_null_section_header();
    file.write_hash_section_header(hash);
    file.write_dynsym_section_header(symbols, 1);
    file.write_dynstr_section_header(strings);
    file.write_dynamic_section_header(dynamic);
    file.write_section_header(&section(text_name, SHF_ALLOC | SHF_EXECINSTR, text, text, text_bytes));
    for (((_, data), &offset), &name) in sections.iter().zip(&section_offsets).zip(&section_names) {
        file.write_section_header(&section(name, 0, 0, offset as u64, data.len() as u64));
    }
    file.write_symtab_section_header(local_symbols.len() as u32 + 1);
    file.write_strtab_section_header();
    file.write_shstrtab_section_header();
    Ok(bytes)
}
