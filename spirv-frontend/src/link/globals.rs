//! Objects outside any frame, and the bytes that they start with.

use clc_frontend::Definition;
use kernel_ir::{Global, GlobalData, Relocation, Space};
use rspirv::spirv::Op;

use super::types::{self, Kind, Type};
use super::{Job, Linker, UnitIndex};
use crate::error::{Result, bail, ensure};
use crate::instruction::Id;
use crate::limits;
use crate::lower::{self, Known};

impl Linker<'_> {
    /// Finds the definition of an `OpVariable` at program scope.
    pub fn global(&mut self, unit: UnitIndex, id: Id) -> Result<Global> {
        if let Some(&global) = self.globals.get(&(unit, id)) {
            return Ok(global);
        }
        let variable = self.il(unit).expect(id, Op::Variable)?;
        let (space, name) = (types::space(variable, 0)?, self.name(unit, id)?);
        let Kind::Pointer { to, .. } = self.ty(unit, variable.ty)?.kind else { bail!("{variable} is not a pointer") };
        ensure!(!matches!(space, Space::Private | Space::Generic), "{variable} cannot be reached from here");
        let global = match self.import(unit, id)? {
            Some(Definition::Global(global)) if self.module().globals[global].space == space => global,
            Some(_) => bail!("'{name}' is declared as another kind of thing than its definition is"),
            None => {
                let ty = self.ty(unit, to)?;
                let align = self.alignment(unit, id, &ty)?;
                let variable_in_source = self.debug[unit].global_variable(&mut self.joint.module().debug, id);
                let name = variable_in_source.as_ref().map_or(name, |variable| variable.name.clone());
                let global = self.add_object(name, space, ty.bytes, align)?;
                if let Some(&contents) = variable.operands.get(1).filter(|_| space != Space::Local) {
                    self.jobs.push(Job::Contents(unit, contents, global));
                }
                self.module().globals[global].variable = variable_in_source;
                global
            }
        };
        self.globals.insert((unit, id), global);
        Ok(global)
    }

    /// An object in constant memory that holds an aggregate constant.
    pub fn table(&mut self, unit: UnitIndex, constant: Id, ty: &Type) -> Result<Global> {
        if let Some(&global) = self.globals.get(&(unit, constant)) {
            return Ok(global);
        }
        let global = self.add_object("literal".into(), Space::Constant, ty.bytes, ty.align)?;
        self.jobs.push(Job::Contents(unit, constant, global));
        self.globals.insert((unit, constant), global);
        Ok(global)
    }

    pub fn add_object(&mut self, name: String, space: Space, bytes: u32, align: u32) -> Result<Global> {
        self.static_bytes += u64::from(bytes) + u64::from(align);
        ensure!(self.static_bytes <= limits::STATIC_BYTES, "the variables take over {} bytes", limits::STATIC_BYTES);
        let (bytes, initial, relocations) = (bytes.into(), Vec::new(), Vec::new());
        Ok(self.module().globals.push(GlobalData { name, space, bytes, align, initial, relocations, variable: None }))
    }

    pub(super) fn initialise(&mut self, unit: UnitIndex, constant: Id, global: Global) -> Result<()> {
        let ty = self.ty(unit, self.il(unit).definition(constant)?.ty)?;
        let bytes = self.module().globals[global].bytes;
        ensure!(u64::from(ty.bytes) == bytes, "%{constant} has {} bytes, and not {bytes}", ty.bytes);
        self.write(unit, constant, &ty, global, 0)
    }

    fn write(&mut self, unit: UnitIndex, constant: Id, ty: &Type, global: Global, offset: usize) -> Result<()> {
        let definition = self.il(unit).definition(constant)?;
        self.enter(definition)?;
        ensure!(self.ty(unit, definition.ty)?.bytes == ty.bytes, "{definition} has the wrong type for its place");
        match definition.op {
            Op::ConstantNull | Op::Undef => {}
            Op::ConstantComposite | Op::SpecConstantComposite => {
                for (id, index) in self.il(unit).constituents(definition).into_iter().zip(0..) {
                    let (part, start) = self.part(unit, ty, index)?;
                    self.write(unit, id, &part, global, offset + start as usize)?;
                }
            }
            _ => match lower::evaluate(self, unit, constant)? {
                Known::Address(target, addend) => {
                    let relocation = Relocation { offset: offset as u64, target, addend };
                    ensure!(self.module().globals[target].space != Space::Local, "{definition} points to local memory");
                    self.module().globals[global].relocations.push(relocation);
                }
                Known::Bytes(bytes) => {
                    let initial = &mut self.module().globals[global].initial;
                    initial.resize(initial.len().max(offset + bytes.len()), 0);
                    initial[offset..][..bytes.len()].copy_from_slice(&bytes);
                }
            },
        }
        self.leave();
        Ok(())
    }
}
