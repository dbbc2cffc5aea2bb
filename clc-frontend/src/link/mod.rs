//! Joins units into one module, lowering only the functions and objects that the kernels reach.

mod debug_types;
mod joint;
mod kernel;
mod lines;
mod recursion;

use std::sync::Arc;

use builtins::Overload;
use kernel_ir::debug::{Scope, Variable};
use kernel_ir::{self as ir, Func, GlobalData, Module, Relocation, Space};
use rustc_hash::FxHashMap;

use crate::arena::Id;
use crate::diagnostic::{Diagnostics, Mark};
use crate::symbol::Symbol;
use crate::token::Pos;
use crate::tree::{Contents, Function, Global};
use crate::types::Type;
use crate::{Outcome, Unit, library, limits, lower};
pub use joint::{Definition, JointLink};

pub fn link(units: &[Arc<Unit>]) -> Outcome<Module> {
    Linker::new(units, units.len() == 1).finish()
}

/// An index into the linker's units, which include the bodies of built-ins.
pub(crate) type UnitIndex = usize;

struct LinkedUnit {
    unit: Arc<Unit>,
    lines: lines::Lines,
    debug_types: debug_types::Described,
}

#[derive(Clone, Copy)]
enum Export {
    Function(Id<Function>),
    Global(Id<Global>),
}

enum Job {
    Function(UnitIndex, Id<Function>, Func),
    Pointers(UnitIndex, Id<Global>, ir::Global),
}

/// What a call turns out to call.
#[derive(Clone)]
pub(crate) enum Callee {
    Function(Func),
    /// A built-in that is emitted in place.
    Inline(Arc<Overload>),
    /// This has been reported.
    Missing,
}

#[derive(Default)]
pub(crate) struct Linker {
    pub module: Module,
    /// Whether the program is one unit, so that it knows every call.
    pub is_alone: bool,
    units: Vec<LinkedUnit>,
    exports: FxHashMap<String, (UnitIndex, Export)>,
    /// What another front end exports.
    offered: FxHashMap<String, Definition>,
    functions: FxHashMap<(UnitIndex, Id<Function>), Callee>,
    globals: FxHashMap<(UnitIndex, Id<Global>), ir::Global>,
    builtins: FxHashMap<Overload, Callee>,
    jobs: Vec<Job>,
    calls: recursion::Calls,
    log: String,
    errors: usize,
}

impl Linker {
    fn new(units: &[Arc<Unit>], is_alone: bool) -> Self {
        let mut linker = Self { is_alone, ..Self::default() };
        for unit in units {
            linker.add_unit(unit.clone());
        }
        if !is_alone {
            (0..units.len()).for_each(|unit| linker.export(unit));
        }
        linker
    }

    fn finish(mut self) -> Outcome<Module> {
        let given = self.units.iter().take_while(|linked| !linked.unit.is_library).count();
        (0..given).for_each(|unit| self.add_roots(unit));
        while let Some(job) = self.jobs.pop() {
            match job {
                Job::Function(unit, id, func) => lower::function(&mut self, unit, id, func),
                Job::Pointers(unit, id, global) => self.relocate(unit, id, global),
            }
        }
        self.forbid_recursion();
        Outcome { value: (self.errors == 0).then_some(self.module), log: self.log }
    }

    pub fn unit(&self, index: UnitIndex) -> Arc<Unit> {
        self.units[index].unit.clone()
    }

    fn add_unit(&mut self, unit: Arc<Unit>) -> UnitIndex {
        let lines = lines::Lines::new(&unit, &mut self.module.debug, &mut self.log);
        self.units.push(LinkedUnit { unit, lines, debug_types: Default::default() });
        self.units.len() - 1
    }

    pub fn error(&mut self, unit: UnitIndex, pos: Pos, text: String) {
        self.errors += 1;
        self.report("error", unit, pos, text);
    }

    fn report(&mut self, label: &'static str, unit: UnitIndex, pos: Pos, text: String) {
        let Unit { input, is_library, .. } = &*self.units[unit].unit;
        if self.errors <= limits::ERRORS {
            let mark = if *is_library { Mark::NOWHERE } else { input.mark(pos) };
            self.log += &Diagnostics::render_one(label, mark, text, &input.sources, &input.symbols);
        }
    }

    fn export(&mut self, index: UnitIndex) {
        let unit = self.unit(index);
        let functions =
            unit.tree.functions.iter().filter(|(_, function)| function.body.is_some() && !function.is_static);
        let globals = unit.tree.globals.iter().filter(|(_, global)| global.contents.is_some() && global.is_external);
        let functions = functions.map(|(id, function)| (link_name(&unit, id), function.name, Export::Function(id)));
        let globals = globals
            .filter_map(|(id, global)| Some((unit.text(global.name?).into_owned(), global.name?, Export::Global(id))));
        for (key, name, export) in functions.chain(globals) {
            let (pos, is_weak) = self.definition(index, export);
            match self.exports.get(&key).map(|&(other, export)| (other, self.definition(other, export))) {
                Some(_) if is_weak => {}
                Some((other, (first, false))) => {
                    self.error(index, pos, format!("'{}' is defined twice", unit.text(name)));
                    self.report("note", other, first, "the other definition is here".into());
                }
                _ => _ = self.exports.insert(key, (index, export)),
            }
        }
    }

    /// Where something is defined, and whether other units may define it too.
    fn definition(&self, unit: UnitIndex, export: Export) -> (Pos, bool) {
        let tree = &self.units[unit].unit.tree;
        match export {
            Export::Function(id) => {
                (tree.functions[id].pos, tree.functions[id].is_inline && !tree.functions[id].is_kernel)
            }
            Export::Global(id) => (tree.globals[id].pos, false),
        }
    }

    /// The kernels, and for a debugger every variable at program scope.
    fn add_roots(&mut self, index: UnitIndex) {
        let unit = self.unit(index);
        for (id, function) in
            unit.tree.functions.iter().filter(|(_, function)| function.is_kernel && function.body.is_some())
        {
            if let Callee::Function(func) = self.function(index, id, function.pos) {
                self.module.kernels.push(kernel::describe(&unit, id, func));
            }
        }
        for (id, global) in unit.tree.globals.iter() {
            let is_shown = unit.options.debug && global.name.is_some();
            if !global.in_function && global.contents.is_some() && (is_shown || global.ty.space == Some(Space::Global))
            {
                self.global(index, id, global.pos);
            }
        }
    }

    /// Finds the definition of a function that is used at `pos`, and has it lowered.
    pub fn function(&mut self, index: UnitIndex, id: Id<Function>, pos: Pos) -> Callee {
        if let Some(callee) = self.functions.get(&(index, id)) {
            return callee.clone();
        }
        let unit = self.unit(index);
        let callee = if unit.tree.functions[id].body.is_some() {
            let func = self.module.functions.push(lower::declaration(&unit, id));
            self.jobs.push(Job::Function(index, id, func));
            Callee::Function(func)
        } else {
            self.import_function(index, id, pos)
        };
        self.functions.insert((index, id), callee.clone());
        callee
    }

    fn import_function(&mut self, index: UnitIndex, id: Id<Function>, pos: Pos) -> Callee {
        let unit = self.unit(index);
        let name = unit.text(unit.tree.functions[id].name);
        let key = Some(link_name(&unit, id)).filter(|_| !unit.tree.functions[id].is_static);
        let agreed = match key.map_or((None, None), |key| (self.exports.get(&key), self.offered.get(&key))) {
            (Some(&(other, Export::Function(definition))), _) => {
                let agrees = passing(&unit, id) == passing(&self.units[other].unit, definition);
                Some(agrees.then(|| self.function(other, definition, pos)))
            }
            (_, Some(&Definition::Function(func))) => {
                let (declared, defined) = (lower::declaration(&unit, id), &self.module.functions[func]);
                let agrees = (declared.param_types(), declared.result) == (defined.param_types(), defined.result);
                Some(agrees.then_some(Callee::Function(func)))
            }
            _ => None,
        };
        if let Some(callee) = agreed {
            return callee.unwrap_or_else(|| {
                let text = format!("'{name}' is declared with other types than its definition has");
                self.error(index, unit.tree.functions[id].pos, text);
                Callee::Missing
            });
        }
        // Some programs declare the built-ins that they use.
        let (types, signature) = (&unit.tree.types, unit.tree.signature(id));
        let parameters: Vec<_> = signature.parameters.iter().map(|&ty| types.to_builtin(ty)).collect();
        let is_plain = !signature.parameters.iter().chain([&signature.result]).any(|&ty| types.is_aggregate(ty));
        let candidates =
            builtins::lookup(&name).filter(|_| is_plain).map_or(Vec::new(), |builtin| builtin.candidates(&parameters));
        match candidates
            .iter()
            .find(|overload| overload.params == parameters && overload.result == types.to_builtin(signature.result))
        {
            Some(overload) => self.builtin(overload, index, pos),
            None => {
                self.error(index, pos, format!("function '{name}' is declared but never defined"));
                Callee::Missing
            }
        }
    }

    pub fn builtin(&mut self, overload: &Overload, user: UnitIndex, pos: Pos) -> Callee {
        self.library_callee(overload).unwrap_or_else(|problem| {
            self.error(user, pos, problem);
            Callee::Missing
        })
    }

    fn library_callee(&mut self, overload: &Overload) -> Result<Callee, String> {
        if let Some(callee) = self.builtins.get(overload) {
            return Ok(callee.clone());
        }
        let faulty = |log| format!("internal error in the built-in '{}':\n{log}", overload.name());
        let callee = match library::body(overload).map_err(faulty)? {
            None => Callee::Inline(Arc::new(overload.clone())),
            Some(unit) => {
                let (id, &Function { pos, .. }) = unit.tree.functions.iter().last().expect("a body is a function");
                let index = self.add_unit(unit);
                let callee = self.function(index, id, pos);
                if let Callee::Function(func) = callee {
                    let first = overload.params.iter().find_map(|ty| ty.number());
                    self.module.functions[func].name =
                        first.map_or(overload.name(), |number| format!("{}.{number}", overload.name()));
                }
                callee
            }
        };
        self.builtins.insert(overload.clone(), callee.clone());
        Ok(callee)
    }

    /// Finds the definition of an object that is used at `pos`.
    pub fn global(&mut self, index: UnitIndex, id: Id<Global>, pos: Pos) -> ir::Global {
        if let Some(&global) = self.globals.get(&(index, id)) {
            return global;
        }
        let unit = self.unit(index);
        let declared = &unit.tree.globals[id];
        let name = declared.name.map_or("literal".into(), |name| unit.text(name).into_owned());
        let space = declared.ty.space.unwrap_or(Space::Constant);
        let bytes = unit.tree.types.size(declared.ty).unwrap_or(0);
        let global = match (&declared.contents, self.exports.get(&name)) {
            (Some(contents), _) => {
                let global = self.add_object(name, space, bytes, declared.align, contents);
                self.jobs.extend((!contents.pointers.is_empty()).then_some(Job::Pointers(index, id, global)));
                if !declared.in_function {
                    self.module.globals[global].variable =
                        self.variable(index, declared.name, declared.ty, declared.pos, None);
                }
                global
            }
            (None, Some(&(other, Export::Global(definition))))
                if self.units[other].unit.tree.globals[definition].ty.space == Some(space) =>
            {
                self.global(other, definition, pos)
            }
            (None, _)
                if let Some(&Definition::Global(global)) = self.offered.get(&name)
                    && self.module.globals[global].space == space =>
            {
                global
            }
            (None, _) => {
                self.error(index, pos, format!("variable '{name}' is declared but never defined"));
                self.add_object(name, space, bytes, 1, &Contents::default())
            }
        };
        self.globals.insert((index, id), global);
        global
    }

    /// Leaves the pointers in `contents` to the caller.
    pub fn add_object(
        &mut self,
        name: String,
        space: Space,
        bytes: u64,
        align: u32,
        contents: &Contents,
    ) -> ir::Global {
        let initial = contents.bytes.clone();
        self.module.globals.push(GlobalData {
            name,
            space,
            bytes,
            align,
            initial,
            relocations: Vec::new(),
            variable: None,
        })
    }

    fn relocate(&mut self, index: UnitIndex, id: Id<Global>, global: ir::Global) {
        let unit = self.unit(index);
        let object = &unit.tree.globals[id];
        for (&offset, &(target, addend)) in object.contents.iter().flat_map(|contents| &contents.pointers) {
            let target = self.global(index, target, object.pos);
            self.module.globals[global].relocations.push(Relocation { offset, target, addend });
        }
    }

    /// What a debugger is told of a variable, if it has a name and its unit is for debugging.
    pub fn variable(
        &mut self,
        unit: UnitIndex,
        name: Option<Symbol>,
        ty: Type,
        pos: Pos,
        scope: Option<Scope>,
    ) -> Option<Variable> {
        let owner = &self.units[unit].unit;
        let name = owner.text(name.filter(|_| owner.options.debug)?).into_owned();
        Some(Variable {
            name,
            ty: self.debug_type(unit, ty)?,
            declared: self.loc(unit, pos, scope),
            scope,
            parameter: None,
        })
    }
}

/// The name by which other units know a function.
fn link_name(unit: &Unit, id: Id<Function>) -> String {
    let function = &unit.tree.functions[id];
    let parameters = unit.tree.signature(id).parameters.iter().filter(|_| function.attributes.overloadable);
    let parameters: String =
        parameters.map(|&ty| format!(",{}", unit.tree.types.link_name(ty, &unit.input.symbols))).collect();
    format!("{}{parameters}", unit.text(function.name))
}

/// What a caller and a callee must agree on: the form and size of the result and of each parameter.
fn passing(unit: &Unit, id: Id<Function>) -> Vec<(ir::Type, Option<u64>)> {
    let (types, signature) = (&unit.tree.types, unit.tree.signature(id));
    let form = |&ty: &Type| (lower::value_type(types, ty), types.size(ty).filter(|_| types.is_aggregate(ty)));
    signature.parameters.iter().chain([&signature.result]).map(form).collect()
}
