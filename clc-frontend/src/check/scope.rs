//! What names mean. Each has one current binding, and leaving a scope undoes the bindings made in it.

use builtins::Number;
use builtins::predefined::{self, Typedef};
use kernel_ir::ImageAccess;

use super::{Checker, Name};
use crate::arena::Id;
use crate::diagnostic::{self, Checked, Reported};
use crate::symbol::{Symbol, SymbolTable};
use crate::token::Pos;
use crate::tree::{ExprId, ExprKind, Function, Global, Local};
use crate::types::{Kind, Type};

#[derive(Clone, Copy, Default)]
pub(crate) enum Entity {
    /// Not met yet. Predefined names are only bound when they are.
    #[default]
    Unseen,
    /// Undeclared, or a built-in function.
    Undeclared,
    /// Its declaration or an earlier use has been reported.
    Faulty,
    Local(Id<Local>),
    Global(Id<Global>),
    /// The last of its overloads.
    Function(Id<Function>),
    Type(Type),
    Enumerator(u64, Type),
}

#[derive(Clone, Copy, Default)]
pub(super) struct Binding {
    pub entity: Entity,
    /// 0 if it is predefined, and 1 at program scope.
    depth: u32,
    pub pos: Pos,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Namespace {
    Ordinary,
    Tag,
}

pub(super) struct Scopes {
    tables: [SymbolTable<Binding>; 2],
    hidden: Vec<(Namespace, Symbol, Binding)>,
    /// For each open scope, how many bindings were hidden before it.
    starts: Vec<usize>,
    /// Functions and variables with linkage, whether or not their declarations are still in scope.
    pub linked: SymbolTable<Entity>,
}

impl Scopes {
    pub fn new() -> Self {
        Self {
            tables: [SymbolTable::new(), SymbolTable::new()],
            hidden: Vec::new(),
            starts: vec![0],
            linked: SymbolTable::new(),
        }
    }

    pub fn get(&self, namespace: Namespace, name: Symbol) -> Binding {
        self.tables[namespace as usize].get(name)
    }

    /// The binding, if the innermost scope made it.
    pub fn innermost(&self, namespace: Namespace, name: Symbol) -> Option<Binding> {
        Some(self.get(namespace, name)).filter(|binding| binding.depth as usize == self.starts.len())
    }

    pub fn bind(&mut self, namespace: Namespace, name: Name, entity: Entity) {
        let binding = Binding { entity, depth: self.starts.len() as u32, pos: name.pos };
        self.hidden.push((namespace, name.symbol, self.tables[namespace as usize].set(name.symbol, binding)));
    }
}

impl Checker<'_> {
    pub fn open_scope(&mut self) {
        self.scopes.starts.push(self.scopes.hidden.len());
    }

    pub fn close_scope(&mut self) {
        let start = self.scopes.starts.pop().expect("a scope is open");
        for (namespace, name, binding) in self.scopes.hidden.drain(start..).rev() {
            self.scopes.tables[namespace as usize].set(name, binding);
        }
    }

    pub fn look_up(&mut self, name: Symbol) -> Entity {
        match self.scopes.get(Namespace::Ordinary, name).entity {
            Entity::Unseen => {
                let entity = self.predefined(name).unwrap_or(Entity::Undeclared);
                self.scopes.tables[Namespace::Ordinary as usize].set(name, Binding { entity, ..Binding::default() });
                entity
            }
            entity => entity,
        }
    }

    fn predefined(&mut self, name: Symbol) -> Option<Entity> {
        let text = self.text(name);
        let types = &mut self.tree.types;
        let ty = match &*text {
            "sampler_t" => types.get(Kind::Sampler),
            "event_t" => types.get(Kind::Event),
            _ if let Some(number) = Number::named(&text) => Type::number(number),
            _ if let Some(&(kind, _)) = builtins::IMAGE_KINDS.iter().find(|(_, name)| *name == text) => {
                types.get(Kind::Image(kind, ImageAccess::ReadOnly))
            }
            _ => match predefined::type_named(&text) {
                Some(Typedef::Scalar(scalar)) => types.alias(name, Type::scalar(scalar), None),
                Some(Typedef::Atomic(scalar)) => types.get(Kind::Atomic(scalar)),
                None => return Some(Entity::Enumerator(predefined::constant_named(&text)? as u64, Type::INT)),
            },
        };
        Some(Entity::Type(ty))
    }

    /// Binds a name that must be new in the innermost scope.
    pub(super) fn declare_name(&mut self, name: Name, entity: Entity) {
        if let Some(previous) = self.scopes.innermost(Namespace::Ordinary, name.symbol)
            && !matches!(previous.entity, Entity::Faulty)
        {
            self.redefinition(name, previous.pos);
        }
        self.scopes.bind(Namespace::Ordinary, name, entity);
    }

    /// Keeps later uses of the name from causing more errors.
    pub fn declare_faulty(&mut self, name: Name) {
        if self.scopes.innermost(Namespace::Ordinary, name.symbol).is_none() {
            self.scopes.bind(Namespace::Ordinary, name, Entity::Faulty);
        }
    }

    pub(super) fn redefinition(&mut self, name: Name, previous: Pos) -> Reported {
        self.error(name.pos, format!("redefinition of '{}'", self.text(name.symbol)));
        self.note(previous, "previous definition is here");
        Reported
    }

    pub fn identifier(&mut self, name: Name, is_called: bool) -> Checked<ExprId> {
        let Name { symbol, pos } = name;
        match self.look_up(symbol) {
            Entity::Local(id) => {
                self.tree.locals[id].other_uses += 1;
                self.add(ExprKind::Local(id), self.tree.locals[id].ty, pos)
            }
            Entity::Global(id) => self.add(ExprKind::Global(id), self.tree.globals[id].ty, pos),
            Entity::Enumerator(value, ty) => Ok(self.constant(value, ty, pos)),
            Entity::Function(_) => self.add(ExprKind::Callee(symbol), Type::VOID, pos),
            Entity::Type(_) => {
                self.fail(pos, format!("unexpected type name '{}': expected expression", self.text(symbol)))
            }
            Entity::Faulty => Err(Reported),
            Entity::Unseen | Entity::Undeclared => {
                let text = self.text(symbol);
                if builtins::lookup(&text).is_some() {
                    return self.add(ExprKind::Callee(symbol), Type::VOID, pos);
                }
                if let Some(function) = self.current_function()
                    && matches!(&*text, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__")
                {
                    return self.string(self.input.symbols.bytes(self.tree.functions[function].name).to_vec(), pos);
                }
                let suggestion = if is_called {
                    self.suggest(symbol, |entity| matches!(entity, Entity::Function(_)), builtins::names())
                } else {
                    let is_value =
                        |entity| matches!(entity, Entity::Local(_) | Entity::Global(_) | Entity::Enumerator(..));
                    self.suggest(symbol, is_value, predefined::names().map(String::from))
                };
                self.declare_faulty(name);
                let what = if is_called { "call to undeclared function" } else { "use of undeclared identifier" };
                self.fail(pos, format!("{what} '{text}'{suggestion}"))
            }
        }
    }

    pub fn unknown_type(&mut self, name: Name) -> Reported {
        if matches!(self.look_up(name.symbol), Entity::Faulty) {
            return Reported;
        }
        let text = self.text(name.symbol);
        if let Entity::Type(ty) = self.scopes.get(Namespace::Tag, name.symbol).entity {
            return self.error(name.pos, format!("'{text}' is a tag, not a type name: write {}", self.show(ty)));
        }
        if matches!(&*text, "pipe" | "queue_t" | "clk_event_t" | "ndrange_t" | "reserve_id_t") {
            return self
                .error(name.pos, format!("'{text}' needs pipes or device-side enqueue, which are not supported"));
        }
        let numbers = builtins::Scalar::NUMBERS
            .into_iter()
            .flat_map(|scalar| builtins::WIDTHS.map(|lanes| Number { scalar, lanes }.to_string()));
        let words = "void bool const unsigned kernel __kernel global __global constant local __local size_t sampler_t";
        let others = words.split(' ').chain(builtins::IMAGE_KINDS.map(|(_, name)| name));
        let suggestion = self.suggest(
            name.symbol,
            |entity| matches!(entity, Entity::Type(_)),
            numbers.chain(others.map(String::from)),
        );
        self.error(name.pos, format!("unknown type name '{text}'{suggestion}"))
    }

    fn suggest(&self, misspelt: Symbol, suits: fn(Entity) -> bool, more: impl Iterator<Item = String>) -> String {
        let declared =
            self.input.symbols.all().filter(|&name| suits(self.scopes.get(Namespace::Ordinary, name).entity));
        diagnostic::did_you_mean(&self.text(misspelt), declared.map(|name| self.text(name).into_owned()).chain(more))
    }
}
