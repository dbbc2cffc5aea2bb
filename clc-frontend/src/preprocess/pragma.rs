//! `#pragma` and `_Pragma`. Unknown pragmas are ignored, and so are hints such as `unroll`.

use super::{EXTENSIONS, Preprocessor};
use crate::token::{Pos, Pragma, Token};

impl Preprocessor<'_> {
    pub(super) fn pragma(&mut self, tokens: &[Token]) {
        let words: Vec<String> =
            tokens.iter().take(8).map(|token| self.symbols.text(token.symbol).into_owned()).collect();
        match *words.iter().map(String::as_str).collect::<Vec<_>>() {
            ["once"] => {
                let file = self.file().file;
                self.read_once.insert(file);
            }
            ["OPENCL" | "STDC", "FP_CONTRACT", "ON" | "DEFAULT"]
            | ["clang", "fp", "contract", "(", "on" | "fast", ")"] => {
                self.record(Pragma::FpContract(true));
            }
            ["OPENCL" | "STDC", "FP_CONTRACT", "OFF"] | ["clang", "fp", "contract", "(", "off", ")"] => {
                self.record(Pragma::FpContract(false));
            }
            ["OPENCL", "FP_CONTRACT", ..] => {
                self.warning("unknown-pragmas", tokens[1], "expected 'ON', 'OFF' or 'DEFAULT'")
            }
            ["OPENCL", "EXTENSION", name, ":", "enable" | "require", ..]
                if name != "all" && !EXTENSIONS.contains(&name) =>
            {
                self.warning(
                    "ignored-pragmas",
                    tokens[2],
                    format!("OpenCL extension '{name}' is unknown or unsupported"),
                );
            }
            ["OPENCL", "EXTENSION", _, ":", "enable" | "require" | "disable" | "begin" | "end", ..] => {}
            ["OPENCL", "EXTENSION", ..] => {
                self.warning("ignored-pragmas", tokens[1], "expected 'NAME : enable' or 'NAME : disable'");
            }
            ["pack", "(", ref arguments @ .., ")"] => self.pack_pragma(arguments, tokens[0]),
            [action @ ("push_macro" | "pop_macro"), "(", name, ")"] => {
                let name = self.symbols.intern(name.trim_matches('"').as_bytes());
                let current = self.binding(name);
                let stack = self.pushed_macros.entry(name).or_default();
                if action == "push_macro" {
                    stack.push(current);
                } else if let Some(binding) = stack.pop() {
                    self.bindings.set(name, binding);
                }
            }
            ["clang" | "GCC", "diagnostic", "ignored", option] => {
                self.diagnostics.disable_warning(option.trim_matches('"').trim_start_matches("-W"));
            }
            ["GCC", "error", text] => _ = self.error(tokens[1], text.trim_matches('"')),
            ["GCC", "warning", text] | ["message", text] | ["message", "(", text, ")"] => {
                self.diagnostics.remark(self.mark(tokens[0]), text.trim_matches('"').into());
            }
            _ => {}
        }
    }

    fn record(&mut self, pragma: Pragma) {
        self.pragmas.push((Pos(self.output.len() as u32), pragma));
    }

    fn pack_pragma(&mut self, arguments: &[&str], at: Token) {
        let mut value = self.packing.pop().unwrap_or(0);
        match arguments.first() {
            None => value = 0,
            Some(&"push") => self.packing.push(value),
            Some(&"pop") => value = self.packing.pop().unwrap_or(0),
            Some(_) => {}
        }
        match arguments.last().and_then(|last| last.parse().ok()) {
            Some(given @ (0 | 1 | 2 | 4 | 8 | 16)) => value = given,
            Some(_) => self.warning("ignored-pragmas", at, "expected 1, 2, 4, 8 or 16 in '#pragma pack'"),
            None => {}
        }
        self.packing.push(value);
        self.record(Pragma::Pack(value));
    }
}
