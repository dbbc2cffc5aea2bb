//! The frame of a random program: its features, declarations, functions and kernel.

use fastrand::Rng;

use super::statement::Setting;
use super::types::{DOUBLE, FLOAT, HALF, INT, INTEGERS, Scalar, Type, UCHAR, UINT, ULONG, USHORT};
use super::{Case, Code, Launch, Recipe};

/// What a kernel may use. Each is left out of many kernels, since one feature can hide the faults of another.
pub(super) struct Features {
    pub barriers: bool,
    pub gotos: bool,
    pub vectors: bool,
    pub floats: bool,
    pub all_widths: bool,
    pub aggregates: bool,
    pub arrays: bool,
    pub atomics: bool,
    pub early_return: bool,
    /// Whether a work-item's two cells are a whole range apart rather than side by side.
    pub planar_cells: bool,
    pub sub_group_size: Option<u32>,
}

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Plain,
    Array(usize),
}

#[derive(Clone)]
pub(super) struct Variable {
    pub name: String,
    pub ty: Type,
    pub shape: Shape,
    pub writable: bool,
}

pub(super) struct Place {
    pub code: Code,
    pub ty: Type,
}

#[derive(Clone)]
pub(super) struct Function {
    pub name: String,
    /// Of its own parameter, and of its result unless that is the struct.
    pub ty: Type,
    pub returns_struct: bool,
    pub synchronises: bool,
}

pub(super) struct Generator<'a> {
    pub recipe: &'a Recipe,
    pub rng: Rng,
    pub has: Features,
    pub launch: Launch,
    pub tile_type: Type,
    /// The members of the struct `S`, as variables of an object with no name.
    members: Vec<Variable>,
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    /// The counters of the enclosing loops, and those of them that are the same throughout a group.
    pub counters: Vec<String>,
    pub uniform_counters: Vec<String>,
    /// Roughly how many more statements there may be.
    pub budget: u32,
    pub present: Vec<u32>,
    numbers: u32,
}

const IDS: &str = "const int x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1), \
    z = get_global_id(2) - get_global_offset(2);\n";

pub(super) fn generate(recipe: &Recipe) -> Case {
    let mut rng = Rng::with_seed(recipe.seed);
    let mut chance = |percent| rng.u32(0..100) < percent;
    let has = Features {
        barriers: chance(40),
        gotos: chance(30),
        vectors: chance(35),
        floats: chance(45),
        all_widths: chance(50),
        aggregates: chance(25),
        arrays: chance(35),
        atomics: chance(25),
        early_return: chance(35),
        planar_cells: chance(60),
        sub_group_size: (recipe.seed % 5 == 4).then(|| [16, 16, 16, 4, 8, 8, 32, 64][rng.usize(..8)]),
    };
    let mut generator = Generator {
        launch: Launch::random(&mut rng, has.barriers, has.sub_group_size),
        recipe,
        rng,
        has,
        tile_type: UINT.times(1),
        members: Vec::new(),
        functions: Vec::new(),
        variables: Vec::new(),
        counters: Vec::new(),
        uniform_counters: Vec::new(),
        budget: 0,
        present: Vec::new(),
        numbers: 0,
    };
    let code = generator.program();
    Case { opencl: indented(&code.cl), c: code.c, launch: generator.launch, statements: generator.present }
}

impl Generator<'_> {
    pub(super) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// For a statement, a variable or a label.
    pub(super) fn next_number(&mut self) -> u32 {
        self.numbers += 1;
        self.numbers
    }

    pub(super) fn any_scalar(&mut self) -> Scalar {
        match (self.has.floats && self.rng.u32(0..3) == 0, self.has.all_widths) {
            (true, true) => self.pick(&[FLOAT, FLOAT, FLOAT, DOUBLE, DOUBLE, HALF]),
            (true, false) => FLOAT,
            (false, true) => self.pick(&INTEGERS),
            (false, false) => self.pick(&[INT, UINT]),
        }
    }

    pub(super) fn any_type(&mut self) -> Type {
        let lanes = if self.has.vectors { self.pick(&[1, 1, 1, 2, 3, 4, 4, 8, 16]) } else { 1 };
        self.any_scalar().times(lanes)
    }

    fn program(&mut self) -> Code {
        let mut unpadded = || Some(self.any_type()).filter(|ty| ty.lanes != 3).unwrap_or(UCHAR.times(1));
        let [input, stream, tile] = [(); 3].map(|()| unpadded());
        (self.launch.input_type, self.launch.stream_type, self.tile_type) = (input, stream, tile);
        let parameters = format!(
            "global ulong *hashes, global uint *cells, global uint *alias, global {stream} *stream, \
             global const {input} *input, global const uint *table, global uint *sums, int n, int w, int k"
        );
        let (shared, shared_names) = if self.has.barriers {
            (format!(", local {tile} *tile, local uint *counters"), ", tile, counters")
        } else {
            (String::new(), "")
        };
        let mut code = Code {
            cl: "#pragma OPENCL FP_CONTRACT OFF\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n".into(),
            c: String::new(),
        };
        code.push(&Code::both(format!(
            "#define ARGUMENTS hashes, cells, alias, stream, input, table, sums, n, w, k{shared_names}\n"
        )));
        code.cl += "constant int digits[8] = {3, 1, 4, 1, 5, 9, 2, 6};\n";
        if self.has.aggregates {
            code.push(&self.struct_definition());
        }
        for index in 0..self.pick(&[0, 0, 0, 1, 2]) {
            code.push(&self.function(format!("f{index}"), &format!("{parameters}{shared}")));
        }
        if let Some(size) = self.has.sub_group_size {
            code.cl += &format!("__attribute__((intel_reqd_sub_group_size({size})))\n");
        }
        code.push(&Code {
            cl: format!("kernel void test({parameters}) {{\n"),
            c: format!("static void NAME(test)({parameters}) {{\n"),
        });
        code.push(&self.kernel_body());
        code.c += "ENTRY\n#undef ARGUMENTS\n#undef S\n";
        code
    }

    fn struct_definition(&mut self) -> Code {
        let member = |name: &str, ty, shape| Variable { name: name.into(), ty, shape, writable: true };
        let [first, second, third] = [(); 3].map(|()| self.any_type());
        self.members = vec![
            member("a", first, Shape::Plain),
            member("inner.b", second, Shape::Array(2)),
            member("inner.c", third, Shape::Plain),
            member("u.whole", ULONG.times(1), Shape::Plain),
            member("u.words", UINT.times(1), Shape::Array(2)),
            member("u.shorts", USHORT.times(4), Shape::Plain),
            member("u.bytes", UCHAR.times(1), Shape::Array(8)),
        ];
        let mut code = Code::both(format!(
            "typedef struct {{\n{first} a;\nstruct {{ {second} b[2]; {third} c; }} inner;\n\
             union {{ ulong whole; uint words[2]; ushort4 shorts; uchar bytes[8]; }} u;\n}} S;\n"
        ));
        code.c.insert_str(0, "#define S NAME(Record)\n");
        code
    }

    fn add_struct(&mut self, name: &str) {
        self.variables.extend(
            self.members.iter().map(|member| Variable { name: format!("{name}.{}", member.name), ..member.clone() }),
        );
    }

    /// The ids, and the hash that every function has.
    fn prologue(&mut self) -> Code {
        let mut text = if self.launch.offset.is_some() {
            IDS.into()
        } else {
            "const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);\n".to_owned()
        };
        text += match self.launch.global.len() {
            1 => "const int gid = x, total = get_global_size(0);\n",
            _ => {
                "const int gid = (z * get_global_size(1) + y) * get_global_size(0) + x;\n\
                  const int total = get_global_size(0) * get_global_size(1) * get_global_size(2);\n"
            }
        };
        text += match self.launch.local.as_ref().map(Vec::len) {
            None => "",
            Some(1) => "const int lid = get_local_id(0), lsize = get_local_size(0), group = get_group_id(0);\n",
            Some(_) => {
                "const int lid = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);\n\
                  const int lsize = get_local_size(0) * get_local_size(1) * get_local_size(2);\n\
                  const int group = get_group_id(0) + get_num_groups(0) * get_group_id(1);\n"
            }
        };
        self.variables = vec![Variable { name: "h".into(), ty: ULONG.times(1), shape: Shape::Plain, writable: true }];
        Code::both(text + "ulong h = gid;\n")
    }

    fn declare_variables(&mut self, most: u32) -> Code {
        let mut code = Code::default();
        for _ in 0..self.rng.u32(1..=most) {
            let (ty, name) = (self.any_type(), format!("v{}", self.next_number()));
            let shape = if self.has.arrays && self.rng.u32(0..3) == 0 {
                Shape::Array(if ty.is_vector() || self.rng.bool() {
                    self.rng.usize(2..8)
                } else {
                    self.rng.usize(8..36)
                })
            } else {
                Shape::Plain
            };
            code.push(&match shape {
                Shape::Plain => Code::fill(&format!("{ty} {name} = $0;\n"), &[&self.value(ty, 1)]),
                Shape::Array(length) => Code::fill(
                    &format!("{ty} {name}[{length}] = {{$0, $1}};\n"),
                    &[&self.value(ty, 1), &self.value(ty, 0)],
                ),
            });
            self.variables.push(Variable { name, ty, shape, writable: true });
        }
        code
    }

    /// Mixes every variable into `h`.
    fn epilogue(&mut self) -> Code {
        let mut code = Code::default();
        for Variable { name, ty, shape, .. } in self.variables.split_off(1) {
            let number = self.next_number();
            if self.recipe.omitted.contains(&number) {
                continue;
            }
            self.present.push(number);
            code.push(&match shape {
                Shape::Plain => Self::hashed(&Place { code: Code::both(name), ty }),
                Shape::Array(length) => {
                    let element = Self::hashed(&Place { code: Code::both(format!("{name}[e]")), ty });
                    Code::fill(&format!("for (int e = 0; e < {length}; e++) {{\n$0}}\n"), &[&element])
                }
            });
        }
        code
    }

    fn function(&mut self, name: String, parameters: &str) -> Code {
        let (ty, returns_struct, synchronises) =
            (self.any_type(), self.has.aggregates && self.rng.bool(), self.has.barriers && self.rng.bool());
        let (result, returned) = if returns_struct { ("S".into(), "return s;") } else { (ty.to_string(), "return p;") };
        let attribute = self.pick(&["", "", "__attribute__((noinline)) ", "inline "]);
        let list =
            format!("({parameters}, {ty} p, ulong *outer{}) {{\n", if self.has.aggregates { ", S s" } else { "" });
        let mut code =
            Code { cl: format!("{attribute}{result} {name}{list}"), c: format!("static {result} NAME({name}){list}") };
        code.push(&self.prologue());
        let plain = |name: &str, ty| Variable { name: name.into(), ty, shape: Shape::Plain, writable: true };
        self.variables.extend([plain("p", ty), plain("(*outer)", ULONG.times(1))]);
        if self.has.aggregates {
            code.push(&Code::both("S t = s;\n"));
            self.add_struct("s");
        }
        code.push(&self.declare_variables(2));
        self.budget = 6;
        code.push(&self.statements(
            &Setting {
                converged: synchronises,
                exits: vec![(returned.into(), synchronises)],
                depth: 1,
                loops: 1,
                is_tangled: false,
            },
            4,
        ));
        code.push(&self.epilogue());
        code.push(&Code::both(format!("*outer ^= h;\n{returned}\n}}\n")));
        self.functions.push(Function { name, ty, returns_struct, synchronises });
        code
    }

    fn kernel_body(&mut self) -> Code {
        let mut code = self.prologue();
        if self.has.barriers {
            let (ty, size) = (self.tile_type, self.launch.group_size());
            let declarations = format!("{ty} tile[{size}];\n$0uint counters[4];\n");
            code.push(&Code::fill(&format!("$0{declarations}"), &[&Code { cl: "local ".into(), c: "static ".into() }]));
            self.has.barriers = false;
            let first = self.value(ty, 1);
            self.has.barriers = true;
            let setup = "tile[lid] = $0;\nfor (int e = lid; e < 4; e += lsize) counters[e] = 1000;\nbarrier(CLK_LOCAL_MEM_FENCE);\n";
            code.push(&Code::fill(setup, &[&first]));
        }
        code.push(&self.declare_variables(5));
        if self.has.aggregates {
            let [first, third] = [0, 2].map(|member| self.value(self.members[member].ty, 1));
            code.push(&Code::fill("S s = {$0, .u.whole = h * 0x123456789}, t = {.inner.c = $1};\n", &[&first, &third]));
            self.add_struct("s");
            self.add_struct("t");
        }
        let mut exits = Vec::new();
        if self.has.early_return {
            exits.push(("return;".into(), false));
            code.push(&Code::both(self.pick(&[
                "",
                "",
                "if (gid >= n) return;\n",
                "if (x < 1 || x >= w + 8) return;\n",
            ])));
        }
        self.budget = self.pick(&[4, 10, 25]);
        code.push(&self.statements(&Setting { converged: true, exits, ..Setting::default() }, self.budget.min(9)));
        code.push(&self.epilogue());
        code.push(&Code::both("hashes[gid] = h;\n}\n"));
        code
    }
}

fn indented(text: &str) -> String {
    let mut depth = 0;
    let indent = |line: &str| {
        depth -= usize::from(line.starts_with('}'));
        let indented = format!("{}{line}\n", "    ".repeat(depth));
        depth += usize::from(line.ends_with('{'));
        indented
    };
    text.lines().map(indent).collect()
}
