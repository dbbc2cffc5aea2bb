//! Declarators, declarations and function definitions.

use builtins::{Number, Scalar, WIDTHS};
use smallvec::SmallVec;

use super::Parser;
use super::specifier::Specifiers;
use crate::check::{Attributes, Declaration, Name, Parameter, Purpose, Storage, Variable};
use crate::diagnostic::{Checked, Reported};
use crate::symbol::sym;
use crate::token::Pos;
use crate::tree::{Entry, StmtId, StmtKind};
use crate::types::{Kind, Signature, Type};

pub(super) struct Declarator {
    pub name: Option<Name>,
    pub ty: Type,
    pub attributes: Attributes,
    /// Those of the function that it declares.
    parameters: Option<Vec<Parameter>>,
}

/// One step from a type to the type of the thing declared.
enum Derivation {
    /// Holds the pointer's own qualifiers.
    Pointer(Type),
    Array(Option<u64>),
    Function {
        parameters: Vec<Parameter>,
        has_prototype: bool,
        is_variadic: bool,
    },
}

type Derivations = SmallVec<[(Derivation, Pos); 2]>;

impl Parser<'_> {
    /// declaration: specifiers (declarator ("=" initialiser)?),* ";" | specifiers declarator block
    ///
    /// In a function, appends what must be executed to `statements`.
    pub(super) fn declaration(&mut self, statements: &mut Vec<StmtId>) -> Checked<()> {
        if self.next == sym::STATIC_ASSERT {
            return self.static_assertion();
        }
        let specifiers = self.specifiers()?;
        if self.take(sym::SEMICOLON) {
            return Ok(());
        }
        let Specifiers { storage, is_kernel, is_inline, .. } = specifiers;
        loop {
            let Declarator { name, ty, attributes, parameters } =
                self.declarator(specifiers.ty, specifiers.attributes)?;
            let name = name.ok_or_else(|| self.expected("an identifier"))?;
            let declaration = Declaration { name, ty, storage, is_kernel, is_inline, attributes };
            let outcome = match self.check.types().kind(ty) {
                _ if specifiers.is_faulty => Err(Reported),
                _ if storage == Storage::Typedef => self.check.declare_typedef(&declaration),
                Kind::Function(signature) => match (self.check.declare_function(&declaration, signature), parameters) {
                    (Ok(Some(id)), Some(parameters)) if self.next == sym::L_BRACE => {
                        if self.check.current_function().is_some() {
                            return self.check.fail(self.pos(), "a function cannot be defined inside another");
                        }
                        self.check.begin_function(id, name, ty, &parameters);
                        let (body, end) = self.block_body();
                        self.check.end_function(body, end);
                        return Ok(());
                    }
                    (declared, _) => declared.map(drop),
                },
                _ => self.variable(declaration, specifiers.is_deduced).map(|kind| {
                    statements.extend(kind.map(|kind| self.check.statement(kind, name.pos)));
                }),
            };
            self.or_faulty(Some(name), outcome)?;
            if !self.take(sym::COMMA) {
                return self.semicolon("declaration");
            }
        }
    }

    /// Keeps uses of a name whose declaration failed from causing more errors.
    fn or_faulty<T>(&mut self, name: Option<Name>, outcome: Checked<T>) -> Checked<T> {
        if let (Some(name), Err(Reported)) = (name, &outcome) {
            self.check.declare_faulty(name);
        }
        outcome
    }

    fn variable(&mut self, mut declaration: Declaration, is_deduced: bool) -> Checked<Option<StmtKind>> {
        if is_deduced {
            self.expect(sym::EQ)?;
            let value = self.operand()?;
            declaration.ty = self.check.ty(value).within(declaration.ty);
            let variable = self.check.declare_variable(&declaration, true)?;
            let value = self.check.coerce(value, declaration.ty, Purpose::Initialise)?;
            let entries = vec![Entry::Value { offset: 0, value }];
            return self.check.define_variable(variable, self.check.variable_type(variable), Some(entries)).map(Some);
        }
        let has_initialiser = self.take(sym::EQ);
        let variable = self.check.declare_variable(&declaration, has_initialiser)?;
        let ty = self.check.variable_type(variable);
        if !has_initialiser {
            let defines = declaration.storage != Storage::Extern;
            return defines.then(|| self.check.define_variable(variable, ty, None)).transpose();
        }
        let outer = std::mem::replace(&mut self.check.in_static_initialiser, matches!(variable, Variable::Global(_)));
        let initialiser = self.initialiser(ty);
        self.check.in_static_initialiser = outer;
        let (ty, entries) = initialiser?;
        self.check.define_variable(variable, ty, Some(entries)).map(Some)
    }

    /// "_Static_assert" "(" constant ("," string)? ")" ";"
    pub(super) fn static_assertion(&mut self) -> Checked<()> {
        let (pos, open) = (self.advance(), self.expect(sym::L_PAREN)?);
        let holds = self.integer_constant("a static assertion")? != 0;
        let message = if self.take(sym::COMMA) {
            format!(": {}", String::from_utf8_lossy(&self.string_literal()?))
        } else {
            String::new()
        };
        self.close(sym::R_PAREN, open)?;
        if !holds {
            self.check.error(pos, format!("static assertion failed{message}"));
        }
        self.semicolon("static assertion")
    }

    pub(super) fn type_name(&mut self) -> Checked<Type> {
        let specifiers = self.specifiers()?;
        let declarator = self.declarator(specifiers.ty, specifiers.attributes)?;
        match declarator.name {
            _ if specifiers.is_faulty => Err(Reported),
            Some(name) => self.check.fail(name.pos, "a type name cannot declare an identifier"),
            None => Ok(declarator.ty),
        }
    }

    /// The name is optional here; callers that need one say so.
    pub(super) fn declarator(&mut self, base: Type, mut attributes: Attributes) -> Checked<Declarator> {
        let start = self.pos();
        let mut derivations = Derivations::new();
        let name = self.derivations(&mut derivations, &mut attributes)?;
        let mut declarator =
            Declarator { name, ty: self.vector_of(base, &attributes, start)?, attributes, parameters: None };
        for (derivation, pos) in derivations {
            let inner = declarator.ty;
            let derived = match derivation {
                Derivation::Pointer(qualified) => self.check.pointer_type(inner, pos).map(|ty| ty.within(qualified)),
                Derivation::Array(length) => self.check.array_type(inner, length, pos),
                Derivation::Function { parameters, has_prototype, is_variadic } => {
                    let types = parameters.iter().map(|parameter| parameter.ty).collect();
                    declarator.parameters = Some(parameters);
                    self.check
                        .function_type(Signature { result: inner, parameters: types, has_prototype, is_variadic }, pos)
                }
            };
            declarator.ty = self.or_faulty(name, derived)?;
        }
        Ok(declarator)
    }

    /// Applies `ext_vector_type` or `vector_size`.
    fn vector_of(&mut self, base: Type, attributes: &Attributes, pos: Pos) -> Checked<Type> {
        let scalar = self.check.types().scalar(base).filter(|&scalar| scalar != Scalar::Bool);
        let by_size = attributes.vector_bytes.map(|bytes| bytes / scalar.map_or(1, |scalar| scalar.bits() / 8));
        let Some(lanes) = attributes.vector_lanes.or(by_size) else { return Ok(base) };
        match scalar.zip(WIDTHS.into_iter().find(|&width| u32::from(width) == lanes)) {
            Some((scalar, lanes)) => Ok(Type::number(Number { scalar, lanes }).within(base)),
            None => self.check.fail(pos, "a vector must have 2, 3, 4, 8 or 16 integers or floats"),
        }
    }

    /// declarator: ("*" qualifiers)* (name | "(" declarator ")")? ("[" constant? "]" | "(" parameters ")")*
    ///
    /// Appends the derivations in the order in which they apply to the base type.
    fn derivations(&mut self, derivations: &mut Derivations, attributes: &mut Attributes) -> Checked<Option<Name>> {
        self.attributes(attributes)?;
        while self.next == sym::STAR {
            let (pos, mut qualified) = (self.advance(), Type::VOID);
            while self.take_qualifier(&mut qualified) || self.next == sym::ATTRIBUTE {
                self.attributes(attributes)?;
            }
            derivations.push((Derivation::Pointer(qualified), pos));
        }
        let mut inner = Derivations::new();
        let name = if self.next == sym::L_PAREN && self.peek(1) != sym::R_PAREN && !self.starts_type(1) {
            let open = self.advance();
            let name = self.nested(|parser| parser.derivations(&mut inner, attributes))?;
            self.close(sym::R_PAREN, open)?;
            name
        } else {
            self.take_name()
        };
        let first_suffix = derivations.len();
        loop {
            self.attributes(attributes)?;
            let pos = self.pos();
            let suffix = match self.next {
                sym::L_BRACKET => self.nested(Self::array_suffix),
                sym::L_PAREN => self.nested(|parser| parser.scoped(Self::parameters)),
                _ => break,
            };
            derivations.push((self.or_faulty(name, suffix)?, pos));
        }
        derivations[first_suffix..].reverse();
        derivations.extend(inner);
        Ok(name)
    }

    fn array_suffix(&mut self) -> Checked<Derivation> {
        let (open, mut ignored) = (self.advance(), Type::VOID);
        while self.take(sym::STATIC) || self.take_qualifier(&mut ignored) {}
        let mut length = None;
        if self.next != sym::R_BRACKET {
            let pos = self.pos();
            let value = self.integer_constant("OpenCL C has no variable length arrays: the size")?;
            length = Some(u64::try_from(value).map_err(|_| self.check.error(pos, "array size is negative"))?);
        }
        self.close(sym::R_BRACKET, open).map(|_| Derivation::Array(length))
    }

    fn parameters(&mut self) -> Checked<Derivation> {
        let open = self.advance();
        let (mut parameters, has_prototype, mut is_variadic) = (Vec::new(), self.next != sym::R_PAREN, false);
        let mut more = has_prototype;
        while more {
            if self.take(sym::ELLIPSIS) {
                is_variadic = true;
                break;
            }
            let start = self.pos();
            let specifiers = self.specifiers()?;
            let Declarator { name, ty, .. } = self.declarator(specifiers.ty, specifiers.attributes)?;
            if specifiers.is_faulty {
                return Err(Reported);
            }
            if parameters.is_empty() && name.is_none() && self.next == sym::R_PAREN && self.check.types().is_void(ty) {
                break;
            }
            let pos = name.map_or(start, |name| name.pos);
            parameters.push(Parameter {
                name: name.map(|name| name.symbol),
                ty: self.check.parameter_type(ty, pos)?,
                pos,
            });
            more = self.take(sym::COMMA);
        }
        self.close(sym::R_PAREN, open).map(|_| Derivation::Function { parameters, has_prototype, is_variadic })
    }
}
