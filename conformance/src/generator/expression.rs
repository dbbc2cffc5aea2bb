//! Random expressions. None has an effect, so the C form may repeat an operand for each lane of a vector.

use super::program::{Generator, Place, Shape};
use super::types::{INT, INTEGERS, Scalar, Type, UCHAR, UINT, ULONG};
use super::{Code, fill};

pub(super) struct Expr {
    pub cl: String,
    /// The C expression of each lane.
    pub lanes: Vec<String>,
}

impl Expr {
    pub fn scalar(code: Code) -> Self {
        Self { cl: code.cl, lanes: vec![code.c] }
    }

    /// The value of an object, whose C form is a struct around an array if it is a vector.
    pub fn of_place(place: &Place) -> Self {
        let lane =
            |index| if place.ty.is_vector() { format!("{}.s[{index}]", place.code.c) } else { place.code.c.clone() };
        Self { cl: place.code.cl.clone(), lanes: (0..place.ty.lanes).map(lane).collect() }
    }

    /// Applies templates lane by lane. A scalar operand serves every lane.
    pub fn map(cl: &str, c: &str, operands: &[&Expr]) -> Self {
        let count = operands.iter().map(|operand| operand.lanes.len()).max().unwrap_or(1);
        let lane = |lane: usize| fill(c, |index| &operands[index].lanes[lane % operands[index].lanes.len()]);
        Self { cl: fill(cl, |index| &operands[index].cl), lanes: (0..count).map(lane).collect() }
    }

    pub fn code(&self, ty: Type) -> Code {
        let c = if ty.is_vector() { format!("({ty}){{{{{}}}}}", self.lanes.join(", ")) } else { self.lanes[0].clone() };
        Code { cl: self.cl.clone(), c }
    }
}

const SIZES: [&str; 2] = ["(int)get_global_size(0)", "(int)get_global_size(1)"];
const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

impl Generator<'_> {
    pub(super) fn scalar(&mut self, scalar: Scalar, depth: u32) -> Code {
        self.value(scalar.times(1), depth)
    }

    pub(super) fn value(&mut self, ty: Type, depth: u32) -> Code {
        self.expression(ty, depth).code(ty)
    }

    pub(super) fn expression(&mut self, ty: Type, depth: u32) -> Expr {
        // Wide vectors multiply the size of the C text.
        let depth = if ty.lanes > 4 { depth.min(2) } else { depth };
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        match self.rng.u32(0..12) {
            0 | 1 => self.leaf(ty),
            2 => self.conversion(ty, depth),
            3 => self.choice(ty, depth),
            4 if ty.is_vector() => self.vector_literal(ty, depth),
            4 | 5 if ty.scalar.is_signed && !ty.scalar.is_float && ty.is_vector() => self.vector_comparison(ty, depth),
            4 if !ty.scalar.is_float => Expr::scalar(Code::fill(&format!("({ty})$0"), &[&self.condition(depth)])),
            _ if ty.scalar.is_float => self.float_operation(ty, depth),
            6 => self.integer_function(ty, depth),
            _ => self.integer_operation(ty, depth),
        }
    }

    fn constant(&mut self, scalar: Scalar) -> Code {
        let name = scalar.name;
        if scalar.is_float {
            let value = f64::from(self.rng.i32(-200..200)) / self.pick(&[1.0, 2.0, 8.0, 10.0]);
            return Code::both(format!("({name}){value:?}"));
        }
        let (least, greatest) = scalar.range();
        let value = match self.rng.u32(0..8) {
            0 => self.pick(&[least, greatest, greatest - 1, greatest / 2 + 1]),
            1 => self.rng.i128(least..=greatest),
            2 => 1 << self.rng.u32(0..scalar.bits - 1),
            _ => self.rng.i128(least.max(-4)..12),
        };
        Code::both(if (-4..12).contains(&value) {
            format!("({name}){value}")
        } else {
            format!("({name}){:#x}UL", value as u64)
        })
    }

    fn leaf(&mut self, ty: Type) -> Expr {
        let place = match self.rng.u32(0..10) {
            0 | 1 => return self.splat(ty, |generator| generator.constant(ty.scalar)),
            2 if !ty.is_vector() => return Expr::scalar(Code::fill(&format!("({ty})$0"), &[&self.id_expression()])),
            3 | 4 => self.memory_read(),
            _ => self.place(Some(ty.scalar), false),
        };
        let lanes = self.swizzled(&place, ty.lanes);
        self.convert(&lanes, place.ty.scalar, ty)
    }

    fn splat(&mut self, ty: Type, scalar: impl FnOnce(&mut Self) -> Code) -> Expr {
        let Code { cl, c } = scalar(self);
        Expr { cl: if ty.is_vector() { format!("({ty})({cl})") } else { cl }, lanes: vec![c; ty.lanes] }
    }

    /// `count` lanes of a place, which may repeat.
    fn swizzled(&mut self, place: &Place, count: usize) -> Expr {
        let whole = Expr::of_place(place);
        if !place.ty.is_vector() {
            return self.splat(place.ty.scalar.times(count), |_| place.code.clone());
        }
        if place.ty.lanes == count && self.rng.bool() {
            return whole;
        }
        let picks = (0..count).map(|_| self.rng.usize(..place.ty.lanes)).collect();
        let (name, picks) = self.components(place.ty.lanes, picks);
        Expr {
            cl: format!("{}.{name}", whole.cl),
            lanes: picks.iter().map(|&lane| whole.lanes[lane].clone()).collect(),
        }
    }

    /// A name for `picks`, or for as many other lanes, and the lanes that it means.
    pub(super) fn components(&mut self, lanes: usize, picks: Vec<usize>) -> (String, Vec<usize>) {
        let half = picks.len();
        if 2 * half == lanes && self.rng.bool() {
            let (name, first, step) = self.pick(&[("lo", 0, 1), ("hi", half, 1), ("even", 0, 2), ("odd", 1, 2)]);
            return (name.into(), (0..half).map(|index| first + index * step).collect());
        }
        let letters =
            picks.iter().map(|&lane| if lanes <= 4 { b"xyzw"[lane] } else { b"0123456789abcdef"[lane] } as char);
        ((lanes > 4).then_some('s').into_iter().chain(letters).collect(), picks)
    }

    fn conversion(&mut self, ty: Type, depth: u32) -> Expr {
        let from = self.any_scalar();
        let operand = self.expression(from.times(ty.lanes), depth);
        self.convert(&operand, from, ty)
    }

    fn convert(&mut self, operand: &Expr, from: Scalar, to: Type) -> Expr {
        let name = to.scalar.name;
        if from == to.scalar {
            Expr::map("$0", "$0", &[operand])
        } else if !to.scalar.is_float && (from.is_float || self.rng.u32(0..4) == 0) {
            Expr::map(&format!("convert_{to}_sat($0)"), &format!("saturate_{name}($0)"), &[operand])
        } else if to.is_vector() || self.rng.u32(0..4) == 0 {
            Expr::map(&format!("convert_{to}($0)"), &format!("({name})($0)"), &[operand])
        } else {
            Expr::map(&format!("({name})($0)"), &format!("({name})($0)"), &[operand])
        }
    }

    fn choice(&mut self, ty: Type, depth: u32) -> Expr {
        let (then, otherwise) = (self.expression(ty, depth), self.expression(ty, depth));
        let c = format!("({})($0 ? $1 : $2)", ty.scalar.name);
        if !ty.is_vector() || self.rng.bool() {
            let condition = Expr::scalar(self.condition(depth));
            return Expr::map(if ty.is_vector() { "($0 ? $1 : $2)" } else { &c }, &c, &[&condition, &then, &otherwise]);
        }
        let mask = self.expression(ty.scalar.integer_like(true).times(ty.lanes), depth);
        Expr::map(
            self.pick(&["($0 ? $1 : $2)", "select($2, $1, $0)"]),
            &c.replace("$0", "$0 < 0"),
            &[&mask, &then, &otherwise],
        )
    }

    fn vector_literal(&mut self, ty: Type, depth: u32) -> Expr {
        let (mut parts, mut lanes) = (Vec::new(), Vec::new());
        while lanes.len() < ty.lanes {
            let room = (ty.lanes - lanes.len()).min(ty.lanes - 1);
            let width = Some(self.pick(&[1, 1, 2, 3, 4, 8])).filter(|&width| width <= room).unwrap_or(1);
            let part = self.expression(ty.scalar.times(width), depth);
            parts.push(part.cl);
            lanes.extend(part.lanes);
        }
        Expr { cl: format!("({ty})({})", parts.join(", ")), lanes }
    }

    fn vector_comparison(&mut self, ty: Type, depth: u32) -> Expr {
        let compared = Some(self.any_scalar()).filter(|scalar| scalar.bits == ty.scalar.bits).unwrap_or(ty.scalar);
        let [a, b] = [(); 2].map(|()| self.expression(compared.times(ty.lanes), depth));
        let op = if self.rng.u32(0..5) == 0 { self.pick(&["&&", "||"]) } else { self.pick(&COMPARISONS) };
        Expr::map(&format!("($0 {op} $1)"), &format!("({})-($0 {op} $1)", ty.scalar.name), &[&a, &b])
    }

    /// Builds an operation whose result C must cut back to the type, as OpenCL C must for a scalar.
    fn operation(&mut self, ty: Type, cl: &str, c: &str, operands: &[&Expr]) -> Expr {
        let cast = |text: &str| format!("({})({text})", ty.scalar.name);
        Expr::map(&if ty.is_vector() { format!("({cl})") } else { cast(cl) }, &cast(c), operands)
    }

    fn integer_operation(&mut self, ty: Type, depth: u32) -> Expr {
        // A scalar operation mixes types, to try the promotions; a vector may meet a scalar of its own kind.
        let right_type = match self.rng.u32(0..4) {
            0 if ty.is_vector() => ty.scalar.times(1),
            0 => self.pick(&INTEGERS).times(1),
            _ => ty,
        };
        let (a, b) = (self.expression(ty, depth), self.expression(right_type, depth));
        let name = ty.scalar.name;
        let width = if ty.is_vector() { ty.scalar.bits } else { ty.scalar.bits.max(32) };
        let (cl, c) = match self.pick(&["+", "+", "-", "*", "&", "|", "^", "^", "<<", ">>", "/", "%", "~", "neg"]) {
            "~" => ("~$0".into(), None),
            "neg" => ("- $0".into(), None),
            op @ ("<<" | ">>") => (format!("$0 {op} $1"), Some(format!("$0 {op} ($1 & {})", width - 1))),
            op @ ("/" | "%") if self.rng.bool() => {
                let least = if ty.scalar.is_signed { -40 } else { 0 };
                let short = format!("(($0 & ({name})127) + ({name}){least})");
                let dividend = self.pick(&["$0", "$0", &short]);
                (format!("{dividend} {op} ({name}){}", self.pick(&[2, 3, 4, 7, 10, 16, 100])), None)
            }
            op @ ("/" | "%") => {
                let divisor = self.expression(ty, depth);
                let text = format!("$0 {op} (($1 & ({name})62) + ({name})1)");
                return self.operation(ty, &text, &text, &[&a, &divisor]);
            }
            op => (format!("$0 {op} $1"), None),
        };
        self.operation(ty, &cl, c.as_ref().unwrap_or(&cl), &[&a, &b])
    }

    fn integer_function(&mut self, ty: Type, depth: u32) -> Expr {
        let [a, b] = [(); 2].map(|()| self.expression(ty, depth));
        let Scalar { name, bits, .. } = ty.scalar;
        let unsigned = ty.scalar.integer_like(false).name;
        let (cl, c) = match self.rng.u32(0..10) {
            0 => ("min($0, $1)".into(), "least($0, $1)".into()),
            1 => ("max($0, $1)".into(), "greatest($0, $1)".into()),
            2 => ("add_sat($0, $1)".into(), format!("saturate_{name}((wide)$0 + $1)")),
            3 => ("sub_sat($0, $1)".into(), format!("saturate_{name}((wide)$0 - $1)")),
            4 => ("mul_hi($0, $1)".into(), format!("(wide)$0 * $1 >> {bits}")),
            5 => ("hadd($0, $1)".into(), "((wide)$0 + $1) >> 1".into()),
            6 => ("rotate($0, $1)".into(), format!("rotate_left(({unsigned})$0, $1, {bits})")),
            7 => ("popcount($0)".into(), format!("__builtin_popcountl(({unsigned})$0)")),
            8 => ("clz($0)".into(), format!("leading_zeros(({unsigned})$0, {bits})")),
            _ => (format!("as_{ty}(abs_diff($0, $1))"), "distance($0, $1)".to_owned()),
        };
        self.operation(ty, &cl, &c, &[&a, &b])
    }

    fn float_operation(&mut self, ty: Type, depth: u32) -> Expr {
        let [a, b] = [(); 2].map(|()| self.expression(ty, depth));
        let suffix = if ty.scalar.bits == 64 { "" } else { "f" };
        match self.pick(&["+", "+", "-", "*", "*", "/", "neg", "fma", "fabs", "sqrt", "floor", "rint"]) {
            "fma" if ty.scalar.bits > 16 => {
                let addend = self.expression(ty, 0);
                self.operation(ty, "fma($0, $1, $2)", &format!("__builtin_fma{suffix}($0, $1, $2)"), &[&a, &b, &addend])
            }
            "neg" | "fma" => self.operation(ty, "- $0", "- $0", &[&a]),
            op if op.len() == 1 => self.operation(ty, &format!("$0 {op} $1"), &format!("$0 {op} $1"), &[&a, &b]),
            name => self.operation(ty, &format!("{name}($0)"), &format!("__builtin_{name}{suffix}($0)"), &[&a]),
        }
    }

    /// A bracketed scalar that is true or false.
    pub(super) fn condition(&mut self, depth: u32) -> Code {
        let op = self.pick(&COMPARISONS);
        match (self.rng.u32(0..10), depth.checked_sub(1)) {
            (0 | 1, Some(depth)) => {
                let template = self.pick(&["($0 && $1)", "($0 || $1)", "(!($0 && $1))", "($0 & $1)"]);
                Code::fill(template, &[&self.condition(depth), &self.condition(depth)])
            }
            (2, _) => self.uniform_condition(),
            (3..=5, _) => Code::fill(&format!("($0 {op} $1)"), &[&self.id_expression(), &self.uniform()]),
            (6, _) => Code::fill(&format!("(($0 & {}) != 0)", 1 << self.rng.u32(0..5)), &[&self.scalar(UINT, depth)]),
            _ => {
                let scalar = self.any_scalar();
                Code::fill(&format!("($0 {op} $1)"), &[&self.scalar(scalar, depth), &self.scalar(scalar, 0)])
            }
        }
    }

    /// An `int` that is the same throughout a group.
    pub(super) fn uniform(&mut self) -> Code {
        let number = self.rng.i32(0..20).to_string();
        let mut choices = vec!["n", "n", "w", "w", "(n - 1)", "(w - 1)", "(n / w)", "(k & 15)", &number, &number];
        choices.extend(SIZES);
        choices.extend(self.uniform_counters.iter().map(String::as_str));
        choices.extend(if self.launch.local.is_some() { &["group", "lsize", "(lsize / 2)"][..] } else { &[] });
        Code::both(choices[self.rng.usize(..choices.len())])
    }

    pub(super) fn uniform_condition(&mut self) -> Code {
        let template = self.pick(&["($0 < $1)", "($0 >= $1)", "(($0 + $1) % 2 == 0)", "(($0 ^ $1) % 3 != 0)"]);
        Code::fill(template, &[&self.uniform(), &self.uniform()])
    }

    /// An `int` made of ids, as indexes are.
    pub(super) fn id_expression(&mut self) -> Code {
        let ids = ["gid", "gid", "x", "x", "y", "z", "(int)get_global_id(0)", "lid", "lid", "(int)get_local_id(0)"];
        let id = self.pick(&ids[..if self.launch.local.is_some() { ids.len() } else { 7 }]);
        let (uniform, number) = (self.uniform(), self.rng.i32(1..6));
        let counter = self.counters.last().map_or("y", String::as_str);
        let (axis, shift) = (self.rng.usize(..2), self.rng.i32(-3..=3));
        let (place, size) = (format!("{} + {shift}", ["x", "y"][axis]), SIZES[axis]);
        let text = match self.rng.u32(0..20) {
            18 => format!("({id} >> {})", 5 + number / 2),
            19 => format!("(({id} + {shift}) & {})", (32 << (number / 2)) - 1),
            15 => format!("(({place} + {size}) % {size})"),
            16 => format!("clamp({place}, 0, {size} - 1)"),
            17 => format!("({place})"),
            0 => format!("({id} + {number})"),
            1 => format!("({id} - {number})"),
            2 => format!("({id} * {number} + $0)"),
            3 => format!("($0 - {id})"),
            4 => format!("({id} / w)"),
            5 => format!("({id} % w)"),
            6 => format!("({id} % {number} + {id} / {number} * w)"),
            7 => format!("({counter} * w + {id})"),
            8 => format!("({id} * w + {counter})"),
            9 => format!("({id} ^ {number})"),
            10 => format!("({id} / {number} * {number} + {id} % {number})"),
            _ => id.into(),
        };
        Code::fill(&text, &[&uniform])
    }

    /// An `int` from 0 to `length - 1`.
    pub(super) fn index(&mut self, length: &str) -> Code {
        let (id, data) = (self.id_expression(), self.nested_scalar());
        match self.rng.u32(0..8) {
            0..=2 => Code::fill(&format!("clamp($0, 0, {length} - 1)"), &[&id]),
            3 => Code::fill(&format!("min((uint)$0, {length} - 1u)"), &[&id]),
            4 => Code::fill(&format!("(uint)$0 % {length}"), &[&id]),
            5 => Code::fill(&format!("(uint)$0 % {length}"), &[&self.uniform()]),
            _ => Code::fill(&format!("$0 % {length}"), &[&data]),
        }
    }

    /// A `uint` leaf for an index, which itself has no index.
    fn nested_scalar(&mut self) -> Code {
        let scalars: Vec<_> = self
            .variables
            .iter()
            .filter(|v| matches!(v.shape, Shape::Plain) && !v.ty.is_vector() && !v.ty.scalar.is_float)
            .collect();
        Code::both(format!("(uint){}", scalars[self.rng.usize(..scalars.len())].name))
    }

    /// Memory that nobody is writing, or that only this work-item does.
    fn memory_read(&mut self) -> Place {
        let ty = self.launch.input_type;
        let (code, ty) = match self.rng.u32(0..10) {
            0 if self.has.barriers => (Code::fill("tile[$0]", &[&self.index("lsize")]), self.tile_type),
            1 => (self.cell(), UINT.times(1)),
            2 => {
                let wraps = [
                    "(uchar)($0 + 250)",
                    "(char)($0 + 120) + 128",
                    "((uint)$0 + 0xfffffffcu) % 256",
                    "($0 + 0x7ffffffc) & 255",
                ];
                (Code::fill(&format!("table[{}]", self.pick(&wraps)), &[&self.id_expression()]), UINT.times(1))
            }
            3 if self.rng.bool() => (Code::fill("digits[$0]", &[&self.index("8")]), INT.times(1)),
            3 => {
                let (space, start) = (Code { cl: "global ".into(), c: String::new() }, self.pick(&[0, 500, 768]));
                let template = format!("(($0const uchar *)table + {start})[(uchar)$1]");
                (Code::fill(&template, &[&space, &self.nested_scalar()]), UCHAR.times(1))
            }
            4 | 5 if !ty.is_vector() => {
                let guards =
                    ["($0 >= 0 && $0 < n ? input[$0] : input[0])", "((uint)$0 < n ? input[(uint)$0] : input[n - 1])"];
                return Place {
                    code: Code::fill(&format!("({ty}){}", self.pick(&guards)), &[&self.id_expression()]),
                    ty,
                };
            }
            6 if self.has.vectors => {
                let (lanes, index) = (self.pick(&[2, 3, 4, 8]), self.index("32"));
                let c = format!("(*(const uint{lanes} *)(table + {lanes} * ({})))", index.c);
                (Code { cl: format!("vload{lanes}({}, table)", index.cl), c }, UINT.times(lanes))
            }
            _ => (Code::fill("input[$0]", &[&self.index("n")]), ty),
        };
        Place { code, ty }
    }

    /// One of this work-item's own words of global memory, through either of two pointers that may be the same.
    pub(super) fn cell(&mut self) -> Code {
        let (pointer, which) = (self.pick(&["cells", "alias"]), self.rng.u32(0..2));
        let which = if self.rng.u32(0..4) == 0 { self.index("2") } else { Code::both(which.to_string()) };
        Code::fill(
            &format!("{pointer}[{}]", if self.has.planar_cells { "($0) * total + gid" } else { "2 * gid + ($0)" }),
            &[&which],
        )
    }

    /// A variable or a part of one, of the wanted scalar if there is such.
    pub(super) fn place(&mut self, wanted: Option<Scalar>, writable: bool) -> Place {
        let usable = || self.variables.iter().filter(|variable| variable.writable || !writable);
        let mut choices: Vec<_> = usable().filter(|variable| Some(variable.ty.scalar) == wanted).collect();
        if choices.is_empty() || self.rng.u32(0..4) == 0 {
            choices = usable().collect();
        }
        let variable = choices[self.rng.usize(..choices.len())].clone();
        let code = match variable.shape {
            Shape::Plain => Code::both(variable.name),
            Shape::Array(length) if self.rng.bool() => {
                Code::both(format!("{}[{}]", variable.name, self.rng.usize(..length)))
            }
            Shape::Array(length) => Code::fill(&format!("{}[$0]", variable.name), &[&self.index(&length.to_string())]),
        };
        Place { code, ty: variable.ty }
    }

    /// A `ulong` that depends on all the bits of each lane, but for the payload of a NaN.
    pub(super) fn fingerprints(place: &Place) -> Vec<Code> {
        let whole = Expr::of_place(place);
        let lane = |(index, c): (usize, &String)| {
            let cl = if place.ty.is_vector() { format!("{}.s{index:x}", whole.cl) } else { whole.cl.clone() };
            let template = if place.ty.scalar.is_float {
                "($0 == $0 ? as_ulong((double)$0) : 0)".into()
            } else {
                format!("({})$0", ULONG.name)
            };
            Code::fill(&template, &[&Code { cl, c: c.clone() }])
        };
        whole.lanes.iter().enumerate().map(lane).collect()
    }
}
