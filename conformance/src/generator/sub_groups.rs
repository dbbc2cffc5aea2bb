//! Random operations across sub-groups, wherever the flow may have split them.
//!
//! The oracle finds the active lanes from the text, not from a flow graph: they are those with the same *key*, which
//! lists the calls, the loops and the turns of those that have led to the operation.

use super::Code;
use super::program::{Generator, Place};
use super::types::{FLOAT, INT, INTEGERS, UINT, ULONG};

impl Generator<'_> {
    /// The arguments that give the oracle the key of a new place.
    fn key(&mut self) -> String {
        let turns: String =
            self.counters.iter().map(|counter| format!("{}, turn_{counter}, ", &counter[1..])).collect();
        format!("{turns}{}", self.next_number())
    }

    /// Makes the C form of a call part of the keys of what the callee does.
    pub(super) fn keyed_call(&mut self, mut call: Code) -> Code {
        if self.has.sub_group_size.is_some() {
            call.c = format!("{{\nint depth = ENTER({});\n{}item->depth = depth;\n}}\n", self.key(), call.c);
        }
        call
    }

    pub(super) fn sub_group_operation(&mut self) -> Code {
        let scalar = match self.rng.u32(0..4) {
            0 if self.has.floats => FLOAT,
            1 if self.has.all_widths => self.pick(&INTEGERS),
            _ => self.pick(&[INT, UINT]),
        };
        let (name, size) = (scalar.name, self.has.sub_group_size.unwrap_or(0));
        let (value, mut second, mut result) = (self.scalar(scalar, 1), Code::both("0"), scalar);
        let op =
            if scalar.is_float { "add" } else { self.pick(&["add", "add", "mul", "min", "max", "and", "or", "xor"]) };
        let (least, greatest) = if scalar.is_float { (0, 0) } else { scalar.range() };
        let identity = match op {
            "mul" => 1,
            "and" => -1,
            "min" => greatest,
            "max" => least,
            _ => 0,
        };
        let combining = format!("{name}, {}, {:#x}UL", op.to_uppercase(), identity as u64);
        let (cl, c) = match self.rng.u32(0..10) {
            0 => (format!("sub_group_non_uniform_reduce_{op}($0)"), format!("REDUCE({combining}, {size})")),
            1 => {
                let cluster = 1 << self.rng.u32(0..=size.ilog2());
                (format!("sub_group_clustered_reduce_{op}($0, {cluster})"), format!("REDUCE({combining}, {cluster})"))
            }
            2 => (format!("sub_group_non_uniform_scan_inclusive_{op}($0)"), format!("SCAN({combining}, 0)")),
            3 => (format!("sub_group_non_uniform_scan_exclusive_{op}($0)"), format!("SCAN({combining}, 1)")),
            4 => ("sub_group_broadcast_first($0)".into(), format!("LANE({name}, __builtin_ctzl(item->active))")),
            5 | 6 => {
                (second, result) = (self.condition(1), ULONG);
                ("as_ulong(sub_group_ballot($1).xy)".into(), "votes()".into())
            }
            _ => {
                second = match self.rng.u32(0..3) {
                    0 => Code::both(self.rng.u32(0..size).to_string()),
                    1 => self.uniform(),
                    _ => self.scalar(INT, 1),
                };
                let (function, lane) = self.pick(&[("", ""), ("_xor", "^"), ("_up", "-"), ("_down", "+")]);
                let own = if lane.is_empty() { "" } else { "get_sub_group_local_id()" };
                (format!("sub_group_shuffle{function}($0, $1)"), format!("LANE({name}, {own} {lane} item->second)"))
            }
        };
        let (key, ty) = (self.key(), result.times(1));
        let mut code = Code {
            cl: Code::fill(&format!("{{\n{ty} result = {cl};\n"), &[&value, &second]).cl,
            c: Code::fill(&format!("{{\nMEET({name}, $0, $1, {key});\n{ty} result = {c};\n"), &[&value, &second]).c,
        };
        code.push(&Self::hashed(&Place { code: Code::both("result"), ty }));
        code.push(&Code::both(self.pick(&[
            "}\n",
            "}\n",
            "h ^= get_sub_group_id() + 64 * get_sub_group_size();\n}\n",
            "if (result > 3) h += get_num_sub_groups() * get_sub_group_local_id();\n}\n",
        ])));
        code
    }
}
