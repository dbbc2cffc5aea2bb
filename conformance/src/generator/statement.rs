//! Random statements. Each is complete in itself, so leaving any out keeps a kernel well defined.

use super::Code;
use super::expression::Expr;
use super::program::{Generator, Place, Shape, Variable};
use super::types::{INT, INTEGERS, UINT};

/// What is allowed where a statement stands.
#[derive(Clone, Default)]
pub(super) struct Setting {
    /// Every work-item of the group that has not returned comes here, equally often.
    pub converged: bool,
    /// Statements that leave from here, and whether each may only be taken by the whole group.
    pub exits: Vec<(String, bool)>,
    pub depth: u32,
    pub loops: u32,
    /// It is in a loop with two entries, whose turns the text does not define.
    pub is_tangled: bool,
}

impl Setting {
    fn inner(&self, stays_converged: bool) -> Self {
        Self { converged: self.converged && stays_converged, depth: self.depth + 1, ..self.clone() }
    }

    /// The body of a loop or a `switch`, which captures the given jumps. If it is converged it may hold barriers, and
    /// then no work-item may jump alone.
    fn capturing(&self, jumps: &[&str], stays_converged: bool) -> Self {
        let mut inner = self.inner(stays_converged);
        inner.exits.retain(|(exit, _)| !jumps.contains(&exit.as_str()));
        inner.exits.extend(jumps.iter().map(|&jump| (jump.to_owned(), inner.converged)));
        inner
    }

    fn loop_body(&self, stays_converged: bool) -> Self {
        Self { loops: self.loops + 1, ..self.capturing(&["break;", "continue;"], stays_converged) }
    }
}

const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);\n";
const ATOMICS: [&str; 4] = ["add", "xor", "max", "min"];

impl Generator<'_> {
    pub(super) fn statements(&mut self, setting: &Setting, most: u32) -> Code {
        let mut code = Code::default();
        for _ in 0..self.rng.u32(most.div_ceil(3)..=most) {
            let (number, first_inner) = (self.next_number(), self.present.len());
            self.present.push(number);
            let statement = self.statement(setting);
            if self.recipe.omitted.contains(&number) {
                self.present.truncate(first_inner);
            } else {
                code.push(&statement);
            }
        }
        code
    }

    fn body(&mut self, setting: &Setting) -> Code {
        self.statements(setting, 3)
    }

    fn statement(&mut self, setting: &Setting) -> Code {
        self.budget = self.budget.saturating_sub(1);
        let nests = self.budget > 0 && setting.depth < 4;
        let loops = nests && setting.loops < 2;
        let synchronises = self.has.barriers && setting.converged;
        let has_sub_groups = self.has.sub_group_size.is_some();
        if has_sub_groups && !setting.is_tangled && self.rng.u32(0..4) == 0 {
            return self.sub_group_operation();
        }
        match self.rng.u32(0..32) {
            0..=3 if nests => self.if_statement(setting),
            4..=6 if loops => self.counted_loop(setting),
            7 if nests => self.switch(setting),
            8 if nests && self.has.gotos => self.forward_goto(setting),
            9 if loops && self.has.gotos => self.irreducible_loop(setting),
            10 if nests => self.declaration(setting),
            11 | 12 if setting.depth > 0 => self.exit(setting),
            13..=16 if synchronises => self.exchange(),
            17 if synchronises && loops => self.uneven_loop(setting),
            18 | 19 if setting.loops < 2 && !self.functions.is_empty() && !(has_sub_groups && setting.is_tangled) => {
                let call = self.call(setting);
                self.keyed_call(call)
            }
            20 if self.has.atomics => self.atomic(),
            21 | 22 => self.stream(),
            23 | 24 => Code::fill(self.pick(&["$0 = $1;\n", "$0 += $1;\n"]), &[&self.cell(), &self.scalar(UINT, 2)]),
            25 if self.has.aggregates => Code::both(self.pick(&["s = t;\n", "t = s;\n", "s = gid % 3 ? s : t;\n"])),
            26 if loops => self.search(),
            27 if loops && self.rng.bool() => self.residue(),
            28 if loops && setting.loops == 0 => self.total(),
            29 if loops => self.branching_stores(),
            30 if self.has.atomics => Code { cl: "mem_fence(CLK_GLOBAL_MEM_FENCE);\n".into(), c: String::new() },
            _ => self.assignment(),
        }
    }

    /// A total of a run of the input.
    fn total(&mut self) -> Code {
        let (ty, e) = (self.pick(&INTEGERS).times(1), format!("e{}", self.next_number()));
        let first = if self.rng.bool() { self.index("n") } else { Code::both("0") };
        let name = format!("input[{e}]");
        self.variables.push(Variable { name, ty: self.launch.input_type, shape: Shape::Plain, writable: false });
        let (term, condition) = (self.value(ty, 2), self.condition(0));
        self.variables.pop();
        let (test, op) = (self.pick(&["", "if $2 "]), self.pick(&["+=", "-=", "^=", "|="]));
        let turns = format!("for (int {e} = $0; {e} < (n < 90 ? n : 90); {e}++) {test}sum {op} $1;");
        Code::fill(&format!("{{\n{ty} sum = 5;\n{turns}\nh ^= sum;\n}}\n"), &[&first, &term, &condition])
    }

    /// A step of a selection sort, or of an insertion sort.
    fn search(&mut self) -> Code {
        let arrays = self.variables.iter().filter_map(|variable| match variable.shape {
            Shape::Array(length) if variable.writable && !variable.ty.is_vector() => Some((variable.clone(), length)),
            _ => None,
        });
        let Some((Variable { name: a, ty, .. }, length)) = self.rng.choice(arrays.collect::<Vec<_>>()) else {
            return self.assignment();
        };
        let steps = [
            format!(
                "int at = 0;\nfor (int e = 1; e < {length}; e++) if ({a}[e] < {a}[at]) at = e;\nh += {a}[at] < key;\n"
            ),
            format!("int at = {length} - 1;\nfor (; at > 0 && {a}[at - 1] > key; at--) {a}[at] = {a}[at - 1];\n"),
        ];
        let step = &steps[self.rng.usize(..steps.len())];
        Code::fill(&format!("{{\n{ty} key = $0;\n{step}{a}[at] = key;\n}}\n"), &[&self.value(ty, 1)])
    }

    /// A remainder that goes round a loop.
    fn residue(&mut self) -> Code {
        let (ty, factor) = (self.pick(&["long", "ulong"]), self.pick(&["r", "16807", "-3", "0x7fffffff"]));
        let modulus = self.pick(&[7u32, 65_521, 1_000_000_007, 0x7fff_ffff, 0xffff_fffb]);
        let turns = format!("for (int e = 0; e < w; e++) r = r * {factor} % {modulus}L;");
        let scalar = self.pick(&[INT, UINT]);
        Code::fill(&format!("{{\n{ty} r = $0;\n{turns}\nh ^= r;\n}}\n"), &[&self.scalar(scalar, 1)])
    }

    fn assignment(&mut self) -> Code {
        let place = self.place(None, true);
        let op = match self.rng.u32(0..4) {
            0 if !place.ty.scalar.is_float => self.pick(&["^=", "|=", "*="]),
            0 | 1 => self.pick(&["+=", "-="]),
            _ => "=",
        };
        self.store(&place, op)
    }

    /// Stores a new value to a place, or to some of its lanes.
    pub(super) fn store(&mut self, place: &Place, op: &str) -> Code {
        let Place { code, ty } = place;
        if !ty.is_vector() {
            return Code::fill(&format!("$0 {op} $1;\n"), &[code, &self.value(*ty, 3)]);
        }
        let mut lanes: Vec<_> = (0..ty.lanes).collect();
        let mut target = code.cl.clone();
        if self.rng.bool() {
            self.rng.shuffle(&mut lanes);
            lanes.truncate(self.pick(&[1, 2, 3, 4, 8]));
            let (name, picks) = self.components(ty.lanes, lanes);
            (target, lanes) = (format!("{target}.{name}"), picks);
        }
        let value = self.expression(ty.scalar.times(lanes.len()), 3);
        let stores: String =
            lanes.iter().enumerate().map(|(from, to)| format!(" to->s[{to}] {op} from[{from}];")).collect();
        let c = format!(
            "{{ {ty} *to = &{}; {} from[] = {{{}}};{stores} }}\n",
            code.c,
            ty.scalar.name,
            value.lanes.join(", ")
        );
        Code { cl: format!("{target} {op} {};\n", value.cl), c }
    }

    fn declaration(&mut self, setting: &Setting) -> Code {
        let (ty, name) = (self.any_type(), format!("b{}", self.next_number()));
        let value = self.value(ty, 2);
        let template = format!("{{\n{ty} {name} = $0;\n$1}}\n");
        self.variables.push(Variable { name, ty, shape: Shape::Plain, writable: true });
        let body = self.body(&setting.inner(true));
        self.variables.pop();
        Code::fill(&template, &[&value, &body])
    }

    /// A condition, and whether it is the same throughout the group.
    fn test(&mut self, setting: &Setting) -> (Code, bool) {
        let is_uniform = self.rng.u32(0..10) < if self.has.barriers && setting.converged { 5 } else { 1 };
        (if is_uniform { self.uniform_condition() } else { self.condition(2) }, is_uniform)
    }

    fn if_statement(&mut self, setting: &Setting) -> Code {
        let (condition, is_uniform) = self.test(setting);
        let inner = setting.inner(is_uniform);
        if self.rng.bool() {
            return Code::fill("if $0 {\n$1}\n", &[&condition, &self.body(&inner)]);
        }
        Code::fill("if $0 {\n$1} else {\n$2}\n", &[&condition, &self.body(&inner), &self.body(&inner)])
    }

    fn exit(&mut self, setting: &Setting) -> Code {
        let possible: Vec<_> = setting.exits.iter().filter(|(_, together)| !together || setting.converged).collect();
        let Some((exit, together)) = self.rng.choice(possible) else { return self.assignment() };
        // Where barriers may follow in a loop, the work-items must stay together, whatever is left.
        let condition = if *together { self.uniform_condition() } else { self.condition(1) };
        // An exit that the front end knows to be taken would take the statements before it out of their loop.
        let condition =
            if self.has.sub_group_size.is_some() { Code::fill("(!$0 == (n < 0))", &[&condition]) } else { condition };
        Code::fill(&format!("if $0 {exit}\n"), &[&condition])
    }

    /// Generates a loop's body with its counter in scope.
    fn body_with_counter(&mut self, counter: &str, is_uniform: bool, setting: &Setting) -> Code {
        let uniform_counters = self.uniform_counters.len();
        self.uniform_counters.extend(is_uniform.then(|| counter.to_owned()));
        self.counters.push(counter.into());
        self.variables.push(Variable { name: counter.into(), ty: INT.times(1), shape: Shape::Plain, writable: false });
        let mut body = self.body(setting);
        body.c.insert_str(0, &format!("turn_{counter}++;\n"));
        self.variables.pop();
        self.counters.pop();
        self.uniform_counters.truncate(uniform_counters);
        body
    }

    /// Declares what the C form of the body counts its turns in.
    fn counting_turns(counter: &str, Code { cl, c }: Code) -> Code {
        Code { cl, c: format!("{{\nint turn_{counter} = 0;\n{c}}}\n") }
    }

    fn counted_loop(&mut self, setting: &Setting) -> Code {
        let i = format!("i{}", self.next_number());
        let is_uniform = self.rng.bool();
        let limit = match self.rng.u32(0..3) {
            0 if is_uniform => Code::both(self.rng.u32(0..6).to_string()),
            _ if is_uniform => Code::fill("($0 & 3)", &[&self.uniform()]),
            0 => Code::fill("($0 % 5)", &[&self.id_expression()]),
            _ => Code::fill("($0 & 3)", &[&self.scalar(INT, 1)]),
        };
        let inner = setting.loop_body(is_uniform && self.has.barriers);
        let body = self.body_with_counter(&i, inner.converged, &inner);
        let template = match self.rng.u32(0..6) {
            0 => format!("for (int {i} = $0; {i} > 0; {i}--) {{\n$1}}\n"),
            1 => format!("{{\nint {i} = 0;\nwhile ({i}++ < $0) {{\n$1}}\n}}\n"),
            2 => format!("{{\nint {i} = 0;\ndo {{\n$1}} while (++{i} < $0);\n}}\n"),
            3 => format!("for (int {i} = -1; {i} <= $0; {i} += 2) {{\n$1}}\n"),
            _ => format!("for (int {i} = 0; {i} < $0; {i}++) {{\n$1}}\n"),
        };
        Self::counting_turns(&i, Code::fill(&template, &[&limit, &body]))
    }

    /// A loop whose length differs per work-item, with barriers in the rounds that all of them run.
    fn uneven_loop(&mut self, setting: &Setting) -> Code {
        let (i, shared) = (format!("i{}", self.next_number()), self.rng.u32(1..4));
        let mut inner = Setting { loops: setting.loops + 1, ..setting.inner(false) };
        inner.exits.retain(|(exit, together)| exit == "return;" && !together);
        let extra = self.id_expression();
        let [before, after] = [(); 2].map(|()| self.body_with_counter(&i, false, &inner));
        let template =
            format!("for (int {i} = 0; {i} < {shared} + ($0 & 3); {i}++) {{\n$1if ({i} < {shared}) {{\n$2}}\n$3}}\n");
        Self::counting_turns(&i, Code::fill(&template, &[&extra, &before, &self.exchange(), &after]))
    }

    fn switch(&mut self, setting: &Setting) -> Code {
        let is_uniform = self.rng.u32(0..4) == 0;
        let value = if is_uniform { self.uniform() } else { self.scalar(INT, 2) };
        let inner = setting.capturing(&["break;"], is_uniform);
        let mut labels = ["case 0:", "case 1:", "case 2:", "case 3: case 4:", "case 6:", "default:"];
        self.rng.shuffle(&mut labels);
        let mut cases = Code::default();
        for label in &labels[..self.rng.usize(1..=labels.len())] {
            let end = if self.rng.u32(0..3) == 0 { ";" } else { "break;" };
            cases.push(&Code::fill(&format!("{label}\n$0{end}\n"), &[&self.statements(&inner, 1)]));
        }
        Code::fill("switch ($0 & 7) {\n$1}\n", &[&value, &cases])
    }

    fn forward_goto(&mut self, setting: &Setting) -> Code {
        let label = format!("skip{}", self.next_number());
        let mut inner = setting.inner(self.rng.bool());
        inner.exits.push((format!("goto {label};"), inner.converged));
        Code::fill(&format!("$0{label}:;\n"), &[&self.statements(&inner, 4)])
    }

    /// A loop with two entries.
    fn irreducible_loop(&mut self, setting: &Setting) -> Code {
        let number = self.next_number();
        let (enter, is_uniform) = self.test(setting);
        let again = if is_uniform { self.uniform_condition() } else { self.condition(1) };
        let (template, inner) = if self.rng.bool() {
            let template =
                "{\nint fuel# = 3;\nif $0 goto middle#;\ntop#:\n$1middle#:\n$2if (fuel#-- > 0 && $3) goto top#;\n}\n";
            (template, Setting { loops: setting.loops + 1, ..setting.inner(is_uniform) })
        } else {
            (
                "{\nint fuel# = 3;\nif $0 goto middle#;\nwhile (fuel#-- > 0 && $3) {\n$1middle#:;\n$2}\n}\n",
                setting.loop_body(is_uniform),
            )
        };
        let inner = Setting { is_tangled: true, ..inner };
        Code::fill(
            &template.replace('#', &number.to_string()),
            &[&enter, &self.body(&inner), &self.body(&inner), &again],
        )
    }

    /// Changes or reads shared memory between two barriers, so that the tile may be read anywhere else.
    fn exchange(&mut self) -> Code {
        let ty = self.tile_type;
        match self.rng.u32(0..6) {
            0 => Code::both(BARRIER),
            1 if !ty.is_vector() => Code::both(format!(
                "{BARRIER}for (int step = 64; step > 0; step >>= 1) {{\n\
                 if (lid < step && lid + step < lsize) tile[lid] += tile[lid + step];\n{BARRIER}}}\n"
            )),
            2 if self.has.atomics => {
                Code::both(format!("{BARRIER}h += counters[{}];\n{BARRIER}", self.rng.usize(..ATOMICS.len())))
            }
            _ => {
                let own = self.pick(&["lid", "lid", "lsize - 1 - lid", "(lid + 3) % lsize"]);
                let guard = if self.rng.bool() { Code::fill("if $0 ", &[&self.condition(0)]) } else { Code::default() };
                let template = format!(
                    "{{\n{ty} mine = $0;\nint writes = 0;\n$1writes = 1;\n{BARRIER}if (writes) tile[{own}] = mine;\n{BARRIER}}}\n"
                );
                Code::fill(&template, &[&self.value(ty, 2), &guard])
            }
        }
    }

    /// Each counter has one operation, whose order does not matter.
    fn atomic(&mut self) -> Code {
        let which = self.rng.usize(..ATOMICS.len());
        let target = match self.rng.u32(0..3) {
            0 if self.has.barriers => Code::both(format!("counters + {which}")),
            1 => Code::both(format!("sums + {which}")),
            _ => Code::fill(&format!("sums + {which} + 4 * ($0)"), &[&self.index("4")]),
        };
        Code::fill(&format!("atomic_{}($0, $1);\n", ATOMICS[which]), &[&target, &self.scalar(UINT, 1)])
    }

    /// Element `i` of `stream` belongs to work-item `i % total`.
    fn stream(&mut self) -> Code {
        let (ty, i) = (self.launch.stream_type, format!("i{}", self.next_number()));
        let head = match self.rng.u32(0..4) {
            0 => format!("for (int {i} = gid; {i} < n; {i} += total)"),
            1 => format!("for (size_t {i} = gid; {i} < n; {i} += total)"),
            _ => "if (gid < n)".into(),
        };
        let index = if head.starts_with("if") { "gid" } else { &i };
        let element = |buffer: &str, ty| Variable {
            name: format!("{buffer}[{index}]"),
            ty,
            shape: Shape::Plain,
            writable: false,
        };
        self.variables.extend([element("stream", ty), element("input", self.launch.input_type)]);
        let value = self.expression(ty, 3);
        self.variables.truncate(self.variables.len() - 2);
        // The payload of a NaN is not defined, so none is stored.
        let result = Expr::of_place(&Place { code: Code::both("result"), ty });
        let cleaned = Expr::map(&format!("$0 == $0 ? $0 : ({ty})(0)"), "$0 == $0 ? $0 : 0", &[&result]);
        let stored = if ty.scalar.is_float { cleaned } else { result };
        Code::fill(
            &format!("{head} {{\n{ty} result = $0;\nstream[{index}] = $1;\n}}\n"),
            &[&value.code(ty), &stored.code(ty)],
        )
    }

    fn call(&mut self, setting: &Setting) -> Code {
        let callable: Vec<_> =
            self.functions.iter().filter(|function| setting.converged || !function.synchronises).cloned().collect();
        let Some(function) = self.rng.choice(callable) else { return self.assignment() };
        let (argument, ty) = (self.value(function.ty, 2), function.ty);
        let name = Code { c: format!("NAME({})", function.name), cl: function.name };
        if function.returns_struct {
            return Code::fill("t = $0(ARGUMENTS, $1, &h, s);\n", &[&name, &argument]);
        }
        let mut code = Code::fill(
            &format!("{{\n{ty} result = $0(ARGUMENTS, $1, &h{});\n", if self.has.aggregates { ", s" } else { "" }),
            &[&name, &argument],
        );
        code.push(&Self::hashed(&Place { code: Code::both("result"), ty }));
        code.push(&Code::both("}\n"));
        code
    }

    /// Mixes a place into the running hash, `h`.
    pub(super) fn hashed(place: &Place) -> Code {
        let mut code = Code::default();
        for lane in Self::fingerprints(place) {
            code.push(&Code::fill("h = h * 31 + $0;\n", &[&lane]));
        }
        code
    }
}
