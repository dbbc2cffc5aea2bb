//! Declarations of typedefs, variables and functions, and the objects that literals make.

use builtins::Scalar;
use kernel_ir::Space;

use super::scope::Namespace;
use super::{Checker, Entity};
use crate::arena::Id;
use crate::diagnostic::{Checked, Reported};
use crate::limits;
use crate::symbol::Symbol;
use crate::token::Pos;
use crate::tree::{Contents, Entry, ExprId, ExprKind, Function, FunctionAttributes, Global, Local, StmtKind};
use crate::types::{Kind, Signature, Type};

#[derive(Clone, Copy)]
pub(crate) struct Name {
    pub symbol: Symbol,
    pub pos: Pos,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Storage {
    None,
    Typedef,
    Extern,
    Static,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Attributes {
    pub align: Option<u32>,
    pub packed: bool,
    /// From `ext_vector_type`.
    pub vector_lanes: Option<u32>,
    /// From `vector_size`.
    pub vector_bytes: Option<u32>,
    pub function: FunctionAttributes,
}

/// One declarator with its specifiers.
pub(crate) struct Declaration {
    pub name: Name,
    pub ty: Type,
    pub storage: Storage,
    pub is_kernel: bool,
    pub is_inline: bool,
    pub attributes: Attributes,
}

#[derive(Clone, Copy)]
pub(crate) struct Parameter {
    pub name: Option<Symbol>,
    pub ty: Type,
    pub pos: Pos,
}

#[derive(Clone, Copy)]
pub(crate) enum Variable {
    Local(Id<Local>),
    Global(Id<Global>),
}

impl Checker<'_> {
    /// `what` names the thing that needs a size.
    pub fn complete_size(&mut self, ty: Type, pos: Pos, what: &str) -> Checked<u64> {
        match self.types().size(ty) {
            Some(size) => Ok(size),
            None => self.fail(pos, format!("{what} has incomplete type {}", self.show(ty.unqualified()))),
        }
    }

    pub fn check_object_size(&mut self, bytes: u64, pos: Pos) -> Checked<()> {
        if bytes < limits::OBJECT_BYTES {
            return Ok(());
        }
        self.fail(pos, format!("type is too large: the limit is {} MB", limits::OBJECT_BYTES >> 20))
    }

    fn check_depth(&mut self, ty: Type, pos: Pos) -> Checked<Type> {
        if self.types().depth(ty) > limits::NESTING { Err(self.too_deep(pos, "type is")) } else { Ok(ty) }
    }

    pub fn pointer_type(&mut self, pointee: Type, pos: Pos) -> Checked<Type> {
        match self.types().kind(pointee) {
            Kind::Function(_) => self.fail(pos, "pointers to functions are not allowed in OpenCL C"),
            Kind::Image(..) | Kind::Sampler => {
                self.fail(pos, format!("a pointer to {} is not allowed", self.show(pointee)))
            }
            _ => {
                let pointee = pointee.in_space(pointee.space.unwrap_or(self.default_space()));
                let ty = self.tree.types.pointer_to(pointee);
                self.check_depth(ty, pos)
            }
        }
    }

    pub fn array_type(&mut self, element: Type, length: Option<u64>, pos: Pos) -> Checked<Type> {
        if let Kind::Image(..) | Kind::Sampler | Kind::Function(_) = self.types().kind(element) {
            return self.fail(pos, format!("an array of {} is not allowed", self.show(element)));
        }
        let size = self.complete_size(element, pos, "array element")?;
        self.check_object_size(size.max(1).saturating_mul(length.unwrap_or(0)), pos)?;
        let ty = self.tree.types.array_of(element, length);
        self.check_depth(ty, pos)
    }

    pub fn function_type(&mut self, signature: Signature, pos: Pos) -> Checked<Type> {
        if let Kind::Array(..) | Kind::Function(_) | Kind::Image(..) = self.types().kind(signature.result) {
            return self.fail(pos, format!("a function cannot return {}", self.show(signature.result)));
        }
        let id = self.tree.types.signatures.push(signature);
        Ok(self.tree.types.get(Kind::Function(id)))
    }

    /// The type that a parameter has inside its function.
    pub fn parameter_type(&mut self, ty: Type, pos: Pos) -> Checked<Type> {
        let ty = match self.types().kind(ty) {
            Kind::Array(element, _) => self.pointer_type(element.within(ty), pos)?,
            Kind::Function(_) => return self.pointer_type(ty, pos),
            Kind::Void => return self.fail(pos, "'void' must be the only parameter, and have no name"),
            // Images live in global memory, and some programs say so.
            Kind::Image(..) => Type { space: None, ..ty },
            _ => ty,
        };
        match ty.space {
            None | Some(Space::Private) => Ok(ty.in_space(Space::Private)),
            Some(_) => self.fail(pos, "a parameter may not be qualified with an address space"),
        }
    }

    pub fn declare_typedef(&mut self, declaration: &Declaration) -> Checked<()> {
        let &Declaration { name, ty, .. } = declaration;
        if let Some(previous) = self.scopes.innermost(Namespace::Ordinary, name.symbol)
            && let Entity::Type(old) = previous.entity
            && self.types().canonical(old) == self.types().canonical(ty)
        {
            return Ok(());
        }
        let alias = self.tree.types.alias(name.symbol, ty, declaration.attributes.align);
        self.declare_name(name, Entity::Type(alias));
        self.check_depth(alias, name.pos).map(drop)
    }

    pub fn variable_type(&self, variable: Variable) -> Type {
        match variable {
            Variable::Local(id) => self.tree.locals[id].ty,
            Variable::Global(id) => self.tree.globals[id].ty,
        }
    }

    /// The address space that a variable lives in.
    fn variable_space(&mut self, declaration: &Declaration, has_initialiser: bool) -> Checked<Space> {
        let &Declaration { name: Name { pos, .. }, ty, storage, .. } = declaration;
        let has_globals = self.options.version.has_generic_space();
        if let Kind::Image(..) = self.types().kind(ty) {
            return self.fail(pos, "an image can only be a function's parameter");
        }
        let Some(function) = self.current_function().filter(|_| storage == Storage::None) else {
            return match ty.space {
                Some(Space::Constant) => Ok(Space::Constant),
                None if self.types().kind(ty) == Kind::Sampler => Ok(Space::Constant),
                None | Some(Space::Global) if has_globals => Ok(Space::Global),
                _ if has_globals => {
                    self.fail(pos, "a program-scope or static variable must be in the global or constant address space")
                }
                _ => self.fail(
                    pos,
                    "a program-scope or static variable must be in the constant address space before OpenCL C 2.0",
                ),
            };
        };
        let in_kernel = self.tree.functions[function].is_kernel || self.is_library;
        match ty.space.unwrap_or(Space::Private) {
            Space::Local if !in_kernel => {
                self.fail(pos, "only a kernel can declare a variable in the local address space")
            }
            Space::Local if has_initialiser => {
                self.fail(pos, "a variable in the local address space cannot have an initializer")
            }
            space @ (Space::Global | Space::Generic) => {
                self.fail(pos, format!("a variable in a function cannot be in the {} address space", space.name()))
            }
            space => Ok(space),
        }
    }

    /// Brings the variable into scope. [`Self::define_variable`] follows, after its initialiser.
    pub fn declare_variable(&mut self, declaration: &Declaration, has_initialiser: bool) -> Checked<Variable> {
        let &Declaration { name, storage, .. } = declaration;
        if declaration.is_kernel {
            return self.fail(name.pos, "only a function can be a kernel");
        }
        let space = self.variable_space(declaration, has_initialiser)?;
        let ty = declaration.ty.in_space(space);
        let is_open_array = matches!(self.types().kind(ty), Kind::Array(_, None));
        if if has_initialiser { !is_open_array } else { storage != Storage::Extern } {
            self.complete_size(ty, name.pos, "variable")?;
        }
        if space == Space::Constant && storage != Storage::Extern && !has_initialiser {
            return self.fail(name.pos, "a variable in the constant address space must be initialized");
        }
        let align = self.types().align(ty).max(declaration.attributes.align.unwrap_or(1));
        if space == Space::Private {
            let id = self.tree.locals.push(Local::new(Some(name.symbol), ty, align, name.pos));
            self.declare_name(name, Entity::Local(id));
            return Ok(Variable::Local(id));
        }
        let in_function = self.current_function().is_some() && storage != Storage::Extern;
        let is_external = !in_function && storage != Storage::Static;
        let global = Global {
            name: Some(name.symbol),
            ty,
            align,
            pos: name.pos,
            is_external,
            in_function,
            contents: None,
            has_initialiser: false,
        };
        if in_function {
            let id = self.tree.globals.push(global);
            self.declare_name(name, Entity::Global(id));
            return Ok(Variable::Global(id));
        }
        let id = match self.scopes.linked.get(name.symbol) {
            Entity::Global(id) => self.redeclare_global(id, &global, name, has_initialiser)?,
            _ => self.tree.globals.push(global),
        };
        self.declare_linked(name, Entity::Global(id));
        Ok(Variable::Global(id))
    }

    fn redeclare_global(
        &mut self,
        id: Id<Global>,
        new: &Global,
        name: Name,
        has_initialiser: bool,
    ) -> Checked<Id<Global>> {
        let old = &self.tree.globals[id];
        if !self.types().compatible(old.ty, new.ty) || old.ty.space != new.ty.space {
            return Err(self.conflict(name, old.pos));
        }
        if old.has_initialiser && has_initialiser {
            return Err(self.redefinition(name, old.pos));
        }
        let ty = if self.types().size(old.ty).is_some() { old.ty } else { new.ty };
        let old = &mut self.tree.globals[id];
        (old.ty, old.align) = (ty, old.align.max(new.align));
        Ok(id)
    }

    fn conflict(&mut self, name: Name, previous: Pos) -> Reported {
        self.error(name.pos, format!("conflicting types for '{}'", self.text(name.symbol)));
        self.note(previous, "previous declaration is here");
        Reported
    }

    /// Binds a name that may be declared many times.
    fn declare_linked(&mut self, name: Name, entity: Entity) {
        self.scopes.linked.set(name.symbol, entity);
        match self.scopes.innermost(Namespace::Ordinary, name.symbol) {
            Some(previous) if std::mem::discriminant(&previous.entity) == std::mem::discriminant(&entity) => {
                self.scopes.bind(Namespace::Ordinary, name, entity);
            }
            _ => self.declare_name(name, entity),
        }
    }

    /// `ty` is the variable's type, completed by the initialiser. Returns what a function has to do for it.
    pub fn define_variable(&mut self, variable: Variable, ty: Type, entries: Option<Vec<Entry>>) -> Checked<StmtKind> {
        match variable {
            Variable::Local(id) => {
                self.tree.locals[id].ty = ty;
                if let Some(&[Entry::Value { value, .. }]) = entries.as_deref()
                    && ty.is_immutable()
                    && self.types().same(ty, self.ty(value))
                {
                    self.tree.locals[id].constant = self.tree.constant(value);
                }
                Ok(StmtKind::Declare(id, entries.map(|entries| self.tree.entries.push_all(entries))))
            }
            Variable::Global(id) => {
                if self.tree.globals[id].contents.is_none() {
                    self.reserve_static(ty, self.tree.globals[id].pos)?;
                }
                if entries.is_some() || self.tree.globals[id].contents.is_none() {
                    let contents = self.static_contents(entries.as_deref().unwrap_or_default())?;
                    let global = &mut self.tree.globals[id];
                    (global.ty, global.contents, global.has_initialiser) = (ty, Some(contents), entries.is_some());
                }
                Ok(StmtKind::DeclareStatic(id))
            }
        }
    }

    fn reserve_static(&mut self, ty: Type, pos: Pos) -> Checked<()> {
        self.static_bytes += self.types().size(ty).unwrap_or(0);
        if self.static_bytes <= limits::STATIC_BYTES {
            return Ok(());
        }
        let text = format!("global, constant and local variables take more than {} MB", limits::STATIC_BYTES >> 20);
        Err(self.diagnostics.fatal(self.input.mark(pos), text))
    }

    fn unnamed_object(&mut self, ty: Type, contents: Contents, pos: Pos) -> Checked<ExprId> {
        let (align, contents) = (self.types().align(ty), Some(contents));
        let global = Global {
            name: None,
            ty,
            align,
            pos,
            is_external: false,
            in_function: false,
            contents,
            has_initialiser: true,
        };
        let id = self.tree.globals.push(global);
        self.add(ExprKind::Global(id), ty, pos)
    }

    pub fn string(&mut self, mut bytes: Vec<u8>, pos: Pos) -> Checked<ExprId> {
        bytes.push(0);
        let ty =
            self.array_type(Type::scalar(Scalar::Char).in_space(Space::Constant), Some(bytes.len() as u64), pos)?;
        self.reserve_static(ty, pos)?;
        self.unnamed_object(ty, Contents { bytes, ..Contents::default() }, pos)
    }

    pub fn compound_literal(&mut self, ty: Type, entries: Vec<Entry>, pos: Pos) -> Checked<ExprId> {
        self.complete_size(ty, pos, "compound literal")?;
        if self.in_static_initialiser || self.current_function().is_none() || ty.space == Some(Space::Constant) {
            self.reserve_static(ty, pos)?;
            let contents = self.static_contents(&entries)?;
            let is_global = self.options.version.has_generic_space() && ty.space != Some(Space::Constant);
            return self.unnamed_object(
                ty.in_space(if is_global { Space::Global } else { Space::Constant }),
                contents,
                pos,
            );
        }
        let ty = ty.in_space(Space::Private);
        let local = self.tree.locals.push(Local::new(None, ty, self.types().align(ty), pos));
        let entries = self.tree.entries.push_all(entries);
        self.add(ExprKind::Literal(local, entries), ty, pos)
    }

    /// Two expressions with the value of `expr`, of which only the first evaluates it.
    pub fn evaluated_once(&mut self, expr: ExprId) -> Checked<(ExprId, ExprId)> {
        let value = self.value(expr)?;
        let (ty, pos) = (self.ty(value), self.pos(value));
        if let Some(bits) = self.tree.constant(value) {
            return Ok((value, self.constant(bits, ty, pos)));
        }
        let first = self.compound_literal(ty, vec![Entry::Value { offset: 0, value }], pos)?;
        let again =
            if let ExprKind::Literal(local, _) = self.kind(first) { ExprKind::Local(local) } else { self.kind(first) };
        let again = self.add(again, self.ty(first), pos)?;
        Ok((self.value(first)?, self.value(again)?))
    }

    /// The alignment of a variable, which an attribute may have raised above its type's.
    pub fn declared_align(&self, expr: ExprId) -> Option<u32> {
        match self.kind(expr) {
            ExprKind::Local(id) => Some(self.tree.locals[id].align),
            ExprKind::Global(id) => Some(self.tree.globals[id].align),
            _ => None,
        }
    }

    /// Returns `None` for a declaration of `printf`, which adds nothing.
    pub fn declare_function(
        &mut self,
        declaration: &Declaration,
        signature: Id<Signature>,
    ) -> Checked<Option<Id<Function>>> {
        let &Declaration { name, ty, is_kernel, is_inline, storage, attributes } = declaration;
        if self.types().signatures[signature].is_variadic {
            let is_printf = self.input.symbols.bytes(name.symbol) == b"printf";
            return if is_printf {
                Ok(None)
            } else {
                self.fail(name.pos, "variadic functions are not allowed in OpenCL C")
            };
        }
        let last = if let Entity::Function(last) = self.scopes.linked.get(name.symbol) { Some(last) } else { None };
        let id = match self.earlier_declaration(last, declaration, signature)? {
            Some(id) => id,
            None => self.tree.functions.push(Function {
                name: name.symbol,
                ty,
                pos: name.pos,
                is_kernel,
                is_static: false,
                is_inline,
                is_called: false,
                attributes: attributes.function,
                previous_overload: last,
                body: None,
            }),
        };
        let gives_prototype = !self.tree.signature(id).has_prototype && self.tree.functions[id].body.is_none();
        let function = &mut self.tree.functions[id];
        function.is_kernel |= is_kernel;
        function.is_static |= storage == Storage::Static;
        function.is_inline |= is_inline;
        function.attributes.merge(attributes.function);
        if gives_prototype {
            function.ty = ty;
        }
        if is_kernel && !self.types().is_void(self.types().signatures[signature].result) {
            self.error(name.pos, "a kernel must have void return type");
        }
        let newest = last.filter(|last| last.index() > id.index()).unwrap_or(id);
        self.declare_linked(name, Entity::Function(newest));
        Ok(Some(id))
    }

    /// The function, among `last` and the overloads before it, that `declaration` declares again.
    fn earlier_declaration(
        &mut self,
        last: Option<Id<Function>>,
        declaration: &Declaration,
        signature: Id<Signature>,
    ) -> Checked<Option<Id<Function>>> {
        let mut next = last;
        while let Some(id) = next {
            let (types, function) = (self.types(), &self.tree.functions[id]);
            let (old, new) = (self.tree.signature(id), &types.signatures[signature]);
            let may_overload = function.attributes.overloadable || declaration.attributes.function.overloadable;
            let alike = |(&a, &b)| if may_overload { types.same(a, b) } else { types.compatible(a, b) };
            let same_parameters =
                old.parameters.len() == new.parameters.len() && old.parameters.iter().zip(&new.parameters).all(alike);
            let is_open = !new.has_prototype || !old.has_prototype && !function.is_called && function.body.is_none();
            if (same_parameters || is_open && !may_overload) && types.compatible(old.result, new.result) {
                return Ok(Some(id));
            }
            if same_parameters || !may_overload {
                return Err(self.conflict(declaration.name, function.pos));
            }
            next = function.previous_overload;
        }
        Ok(None)
    }

    pub(super) fn check_kernel_parameter(&mut self, parameter: &Parameter) {
        match self.types().kind(parameter.ty) {
            Kind::Pointer(to) if matches!(to.space, Some(Space::Private | Space::Generic)) => {
                self.error(
                    parameter.pos,
                    "a kernel's pointer parameter must point to global, constant or local memory",
                );
            }
            kind if kind == Kind::Event || self.types().same(parameter.ty, Type::BOOL) => {
                self.error(
                    parameter.pos,
                    format!("{} cannot be the type of a kernel's parameter", self.show(parameter.ty)),
                );
            }
            _ => {}
        }
    }
}
