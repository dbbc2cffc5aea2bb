//! Machine code as text, with the source line that each part comes from.

use std::io::Write;

use anyhow::{Result, ensure};
use cpu_device::inspect::Inspection;
use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, Mnemonic};

pub fn write(out: &mut impl Write, inspection: &Inspection) -> Result<()> {
    ensure!(cfg!(target_arch = "x86_64"), "only x86-64 code can be disassembled");
    let mut formatter = IntelFormatter::new();
    let style = formatter.options_mut();
    style.set_hex_prefix("0x");
    style.set_hex_suffix("");
    style.set_uppercase_hex(false);
    style.set_branch_leading_zeros(false);
    style.set_space_after_operand_separator(true);
    for function in &inspection.functions {
        writeln!(out, "{}:", function.name)?;
        let (code, mut lines) = (function.code.clone(), function.lines.iter().peekable());
        // Constants follow the instructions, which end where no branch leads any further.
        let (mut constants, mut furthest) = (code.end, 0);
        for instruction in Decoder::with_ip(64, &inspection.text[code.clone()], code.start as u64, DecoderOptions::NONE)
        {
            let offset = instruction.ip() as usize;
            if let Some((_, file, line)) = std::iter::from_fn(|| lines.next_if(|line| line.0 <= offset)).last() {
                writeln!(out, "        ; {file}:{line}")?;
            }
            let mut text = String::new();
            formatter.format(&instruction, &mut text);
            writeln!(out, "{offset:#6x}  {text}")?;
            if instruction.mnemonic() != Mnemonic::Call {
                furthest = furthest.max(instruction.near_branch_target());
            }
            if matches!(instruction.mnemonic(), Mnemonic::Ret | Mnemonic::Jmp) && furthest <= instruction.ip() {
                constants = instruction.next_ip() as usize;
                break;
            }
        }
        for (row, bytes) in inspection.text[constants..code.end].chunks(16).enumerate() {
            let bytes: Vec<String> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
            writeln!(out, "{:#6x}  db {}", constants + 16 * row, bytes.join(", "))?;
        }
        writeln!(out)?;
    }
    Ok(())
}
