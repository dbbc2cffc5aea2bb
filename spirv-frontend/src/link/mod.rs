//! Joins units into one module, lowering only the functions and objects that the kernels reach.

mod globals;
mod kernel;
pub(crate) mod types;

use std::collections::BTreeMap;
use std::sync::Arc;

use clc_frontend::{Definition, JointLink, Outcome};
use kernel_ir::{Func, Global, Module, Space};
use rspirv::spirv::{Decoration, LinkageType, Op, StorageClass};
use rustc_hash::FxHashMap;

use crate::error::{Result, bail, ensure, error};
use crate::il::Il;
use crate::instruction::{Id, Instruction};
use crate::{Unit, debug, limits, lower};

/// Links SPIR-V with SPIR-V, and with any units of OpenCL C.
pub fn link(units: &[Arc<Unit>], opencl_c: &[Arc<clc_frontend::Unit>]) -> Outcome<Module> {
    let words: usize = units.iter().map(|unit| unit.il.word_count()).sum();
    let mut linker = Linker {
        joint: JointLink::new(opencl_c),
        units,
        debug: units.iter().map(|unit| debug::Describer::new(unit)).collect(),
        exports: BTreeMap::new(),
        types: FxHashMap::default(),
        functions: FxHashMap::default(),
        globals: FxHashMap::default(),
        overloads: Default::default(),
        jobs: Vec::new(),
        static_bytes: 0,
        work_left: limits::WORK + limits::WORK_PER_WORD * words as u64,
        depth: 0,
    };
    match linker.run(!opencl_c.is_empty()) {
        Ok(()) => linker.joint.finish(),
        Err(error) => error.into(),
    }
}

pub(crate) type UnitIndex = usize;

/// A kernel finds its aggregate arguments in other memory than a callee does.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Kernel,
    Callee,
}

enum Job<'a> {
    Function(UnitIndex, Instruction<'a>, Role, Func),
    /// A constant that is the first value of an object.
    Contents(UnitIndex, Id, Global),
}

pub(crate) struct Linker<'a> {
    pub joint: JointLink,
    pub units: &'a [Arc<Unit>],
    pub debug: Vec<debug::Describer<'a>>,
    /// Each definition, and whether it allows no other.
    exports: BTreeMap<String, (UnitIndex, Id, bool)>,
    types: FxHashMap<(UnitIndex, Id), types::Type>,
    functions: FxHashMap<(UnitIndex, Id, Role), Func>,
    globals: FxHashMap<(UnitIndex, Id), Global>,
    pub overloads: lower::Overloads,
    jobs: Vec<Job<'a>>,
    static_bytes: u64,
    work_left: u64,
    depth: u32,
}

impl<'a> Linker<'a> {
    fn run(&mut self, has_opencl_c: bool) -> Result<()> {
        (0..self.units.len()).try_for_each(|unit| self.export(unit))?;
        (0..self.units.len()).try_for_each(|unit| self.add_roots(unit))?;
        // OpenCL C is lowered last, so it is offered everything that it might use.
        for (name, (unit, id, _)) in if has_opencl_c { self.exports.clone() } else { BTreeMap::new() } {
            let definition = self.exported(unit, id)?;
            self.joint.export(name, definition);
        }
        while let Some(job) = self.jobs.pop() {
            match job {
                Job::Function(unit, function, role, func) => lower::function(self, unit, function, role, func)
                    .map_err(|error| error.within(format!("the function {}", self.module().functions[func].name)))?,
                Job::Contents(unit, constant, global) => self
                    .initialise(unit, constant, global)
                    .map_err(|error| error.within(format!("the variable {}", self.module().globals[global].name)))?,
            }
        }
        Ok(())
    }

    pub fn il(&self, unit: UnitIndex) -> &'a Il {
        &self.units[unit].il
    }

    pub fn module(&mut self) -> &mut Module {
        self.joint.module()
    }

    /// Counts work that is not bounded by the size of the instruction in hand.
    pub fn spend(&mut self, work: usize) -> Result<()> {
        let left = self.work_left.checked_sub(work as u64);
        self.work_left = left.ok_or_else(|| error!("the module repeats its constants, types or names too often"))?;
        Ok(())
    }

    /// Starts on a type or a constant that may be inside another, until [`Self::leave`].
    pub fn enter(&mut self, definition: Instruction<'_>) -> Result<()> {
        self.depth += 1;
        ensure!(self.depth <= limits::NESTING, "{definition} holds itself, or lies over {} deep", limits::NESTING);
        self.spend(1 + definition.operands.len())
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// The name of an id, or failing that its number.
    pub fn name(&mut self, unit: UnitIndex, id: Id) -> Result<String> {
        let name = self.il(unit).name(id).unwrap_or_else(|| format!("%{id}"));
        self.spend(name.len())?;
        Ok(name)
    }

    fn linkage(&mut self, unit: UnitIndex, id: Id) -> Result<Option<(String, LinkageType)>> {
        let linkage = self.il(unit).linkage(id);
        self.spend(linkage.as_ref().map_or(0, |(name, _)| name.len()))?;
        Ok(linkage)
    }

    fn export(&mut self, unit: UnitIndex) -> Result<()> {
        let il = self.il(unit);
        for &id in il.functions.iter().chain(&il.variables) {
            let Some((name, kind @ (LinkageType::Export | LinkageType::LinkOnceODR))) = self.linkage(unit, id)? else {
                continue;
            };
            let (is_sole, other) = (kind == LinkageType::Export, self.exports.get(&name));
            let is_owned = self.joint.owns(&name) || other.is_some_and(|&(.., is_sole)| is_sole);
            ensure!(!(is_sole && is_owned), "'{name}' is defined twice");
            if is_sole || (other.is_none() && !is_owned) {
                self.exports.insert(name, (unit, id, is_sole));
            }
        }
        Ok(())
    }

    /// The kernels, the variables in global memory, and for a debugger every variable.
    fn add_roots(&mut self, unit: UnitIndex) -> Result<()> {
        self.add_kernels(unit)?;
        let il = self.il(unit);
        for &id in &il.variables {
            let is_import = matches!(self.linkage(unit, id)?, Some((_, LinkageType::Import)));
            let is_wanted = il.definition(id)?.word(0)? == StorageClass::CrossWorkgroup as u32
                || self.debug[unit].describes_variable(id);
            if is_wanted && !is_import && il.decoration(id, Decoration::BuiltIn).is_none() {
                let global = self.global(unit, id)?;
                if let Some(name) = il.decoration(id, Decoration::HostAccessINTEL).map(|access| access.string(1))
                    && self.module().globals[global].space == Space::Global
                {
                    self.spend(name.len())?;
                    self.module().host_variables.push((name, global));
                }
            }
        }
        Ok(())
    }

    fn exported(&mut self, unit: UnitIndex, id: Id) -> Result<Definition> {
        Ok(match self.il(unit).definition(id)?.op {
            Op::Function => Definition::Function(self.function(unit, id, Role::Callee)?),
            _ => Definition::Global(self.global(unit, id)?),
        })
    }

    /// The name that `id` is imported by, if no unit defines it.
    pub fn undefined_import(&mut self, unit: UnitIndex, id: Id) -> Result<Option<String>> {
        if self.functions.contains_key(&(unit, id, Role::Callee)) {
            return Ok(None);
        }
        let Some((name, LinkageType::Import)) = self.linkage(unit, id)? else { return Ok(None) };
        Ok((!self.exports.contains_key(&name) && self.joint.import(&name).is_none()).then_some(name))
    }

    /// What stands for `id`, if that is defined elsewhere.
    fn import(&mut self, unit: UnitIndex, id: Id) -> Result<Option<Definition>> {
        let Some((name, kind)) = self.linkage(unit, id)? else { return Ok(None) };
        match self.exports.get(&name) {
            Some(&(owner, exported, _)) if (owner, exported) == (unit, id) => Ok(None),
            Some(&(owner, exported, _)) => self.exported(owner, exported).map(Some),
            None => match self.joint.import(&name) {
                None if kind == LinkageType::Import => bail!("'{name}' is imported but never defined"),
                definition => Ok(definition),
            },
        }
    }

    /// Finds the definition of a function, and has it lowered.
    pub fn function(&mut self, unit: UnitIndex, id: Id, role: Role) -> Result<Func> {
        if let Some(&func) = self.functions.get(&(unit, id, role)) {
            return Ok(func);
        }
        let function = self.il(unit).expect(id, Op::Function)?;
        let declared = lower::declaration(self, unit, function)?;
        let func = match if role == Role::Callee { self.import(unit, id)? } else { None } {
            None => {
                let func = self.module().functions.push(declared);
                self.jobs.push(Job::Function(unit, function, role, func));
                func
            }
            Some(Definition::Function(func))
                if let defined = &self.module().functions[func]
                    && (defined.param_types(), defined.result) == (declared.param_types(), declared.result) =>
            {
                func
            }
            Some(_) => bail!("'{}' is declared with other types than its definition has", declared.name),
        };
        self.functions.insert((unit, id, role), func);
        Ok(func)
    }
}
