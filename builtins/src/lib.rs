//! The built-in functions of OpenCL C: their overloads and their bodies.
//!
//! A front end uses them in four steps, none of which costs anything before it is asked for:
//!
//! 1. [`lookup`] finds a [`Builtin`] by a name that the program has not declared itself.
//! 2. [`Builtin::candidates`] gives the few [`Overload`]s that may suit the types of the arguments.
//! 3. The front end ranks them, and converts the arguments to the parameter types of the best.
//! 4. [`Overload::implementation`] is either IR to emit in place, or the source of one function to compile once.
//!
//! Bodies call other built-ins, and the private ones named `__clift_*`, through the same steps.
//!
//! A scalar argument converts to a vector parameter, as in Clang, and the library relies on it: there is no separate
//! `fmax(float4, float)`, since `fmax(float4, float4)` serves.
//!
//! ```
//! use builtins::{Implementation, Number, Type};
//!
//! let float4 = Type::Number(Number::named("float4").unwrap());
//! let candidates = builtins::lookup("length").unwrap().candidates(&[float4]);
//! assert_eq!(candidates[0].result.to_string(), "float");
//! assert!(matches!(candidates[0].implementation(), Implementation::Source(_)));
//! ```
#![forbid(unsafe_code)]

mod convert;
pub mod image;
pub mod predefined;
mod primitives;
pub mod printf;
mod signature;
mod source;
mod table;
mod types;

use std::ops::Range;

use kernel_ir::{Builder, Module, Value};

use convert::Conversion;
use table::{DEFINITIONS, Definition};
pub use types::{IMAGE_ACCESSES, IMAGE_KINDS, Number, Pointee, Pointer, Scalar, Type, WIDTHS};

/// The name of the function in every [`Implementation::Source`].
pub const BODY_NAME: &str = "__clift_body";

/// The largest work-group that the collectives have room for.
pub const MAX_GROUP_ITEMS: usize = 1024;

const PRIVATE_PREFIX: &str = "__clift_";

/// The built-in function called `name`.
pub fn lookup(name: &str) -> Option<Builtin> {
    let family = if name == "printf" {
        Family::Printf
    } else if let Some(rest) = name.strip_prefix("convert_") {
        Family::Convert(Conversion::parse(rest)?)
    } else if let Some(rest) = name.strip_prefix("as_") {
        Family::Reinterpret(convert::reinterpretation_target(rest)?)
    } else {
        Family::Library(Some(table::find(name)).filter(|range| !range.is_empty())?)
    };
    Some(Builtin(family))
}

/// The name of every public built-in function.
pub fn names() -> impl Iterator<Item = String> {
    let library = DEFINITIONS.chunk_by(|a, b| a.name() == b.name()).map(|group| group[0].name());
    let public = library.filter(|name| !name.starts_with(PRIVATE_PREFIX));
    public.chain(["printf"]).map(str::to_owned).chain(convert::names())
}

/// All the overloads of one name.
#[derive(Clone, Debug)]
pub struct Builtin(Family);

#[derive(Clone, Debug)]
enum Family {
    Library(Range<usize>),
    Convert(Conversion),
    Reinterpret(Number),
    Printf,
}

impl Builtin {
    /// The first version of OpenCL C that has this name, as 100, 110, 120, 200 or 310.
    pub fn since(&self) -> u16 {
        self.definitions().map(|(_, definition)| definition.since).min().unwrap_or(100)
    }

    /// For a maths function, the most that a `float` or `double` result is off, in units in the last place.
    pub fn ulp(&self) -> Option<f32> {
        self.definitions().filter_map(|(_, definition)| definition.ulp).reduce(f32::max)
    }

    /// Whether the result points to the type that the first argument points to, as with `to_global`. The overloads
    /// say `void`.
    pub fn keeps_pointee(&self) -> bool {
        self.definitions().any(|(_, definition)| matches!(definition.name(), "to_global" | "to_local" | "to_private"))
    }

    /// The overloads among which the best for `arguments` is, if any is viable. Each has as many parameters as there
    /// are arguments. An exact match comes alone.
    ///
    /// Pass the types after arrays decay, with enumerations as their integer type. For `printf` the one candidate has
    /// a parameter for each argument, with the promotions applied.
    pub fn candidates(&self, arguments: &[Type]) -> Vec<Overload> {
        match (&self.0, arguments) {
            (Family::Library(_), _) => self.library_candidates(arguments),
            (Family::Convert(conversion), [Type::Number(from)]) => conversion.overload(*from).into_iter().collect(),
            (Family::Reinterpret(to), [from]) => convert::reinterpretation(*from, *to).into_iter().collect(),
            (Family::Printf, [_, rest @ ..]) => vec![printf::overload(rest)],
            _ => Vec::new(),
        }
    }

    /// Every overload, for diagnostics and tests.
    pub fn overloads(&self) -> Vec<Overload> {
        match &self.0 {
            Family::Library(_) => self.definitions().flat_map(library_overloads).collect(),
            Family::Printf => vec![printf::overload(&[])],
            _ => convert::every_number().flat_map(|from| self.candidates(&[Type::Number(from)])).collect(),
        }
    }

    fn definitions(&self) -> impl Iterator<Item = (usize, &'static Definition)> {
        let range = if let Family::Library(range) = &self.0 { range.clone() } else { 0..0 };
        range.map(|index| (index, &DEFINITIONS[index]))
    }

    fn library_candidates(&self, arguments: &[Type]) -> Vec<Overload> {
        // Vectors never convert, so the last vector argument fixes the width. Failing that, a pointer to one does.
        let vector = |number: Option<Number>| number.map(|number| number.lanes).filter(|lanes| *lanes > 1);
        let by_value = arguments.iter().rev().find_map(|ty| vector(ty.number()));
        let lanes = by_value.or_else(|| arguments.iter().find_map(|ty| vector(ty.underlying_number()))).unwrap_or(1);
        let is_likely = |generic: &Number| {
            arguments.iter().any(|ty| ty.underlying_number().is_some_and(|number| number.scalar == generic.scalar))
        };
        let mut candidates = Vec::new();
        // The types of the arguments go first, since they mostly give an exact match.
        for likely in [true, false] {
            for (index, definition) in self.definitions() {
                let width = definition.widths().find(|width| *width == lanes).or(definition.widths().next());
                let instances = definition.instances(width.unwrap_or(1));
                for generic in instances.filter(|generic| is_likely(generic) == likely) {
                    let (result, mut declarations) = signature::parse(definition.signature(), generic);
                    let suited = arguments.iter().zip(&mut declarations).map(|(ty, declared)| declared.type_for(*ty));
                    let params: Vec<Type> = suited.collect();
                    if params.len() < arguments.len() || declarations.next().is_some() {
                        break;
                    }
                    let overload = Overload { result, params, body: Body::Library(index, generic) };
                    if overload.params == arguments {
                        return vec![overload];
                    }
                    candidates.push(overload);
                }
            }
        }
        candidates
    }
}

fn library_overloads((index, definition): (usize, &'static Definition)) -> impl Iterator<Item = Overload> {
    definition.widths().flat_map(|lanes| definition.instances(lanes)).flat_map(move |generic| {
        let (result, declarations) = signature::parse(definition.signature(), generic);
        let lists = declarations.fold(vec![Vec::new()], |lists: Vec<Vec<Type>>, declared| {
            lists.iter().flat_map(|list| declared.types().map(|ty| [list.as_slice(), &[ty]].concat())).collect()
        });
        lists.into_iter().map(move |params| Overload { result, params, body: Body::Library(index, generic) })
    })
}

/// One built-in function for one list of types. Equal overloads have the same implementation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Overload {
    pub result: Type,
    pub params: Vec<Type>,
    body: Body,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Body {
    /// A position in the table, and the choice of `$T`.
    Library(usize, Number),
    Convert(Conversion, Number),
    Reinterpret,
    Printf,
}

/// How to compute an overload.
#[derive(Clone, Debug)]
pub enum Implementation {
    /// Call [`Overload::emit`] at each use.
    Inline,
    /// The definition of one function, called [`BODY_NAME`], with the overload's parameters and result.
    ///
    /// Compile it apart from the program: as OpenCL C 3.0 with `half`, `double` and the generic address space, with
    /// none of the program's macros or options, and without contracting `a * b + c`. It may declare `local` and
    /// `constant` variables, although it is no kernel. It holds no preprocessor directive, but uses predefined macros.
    Source(String),
}

impl Overload {
    /// The name that [`lookup`] knows this overload by.
    pub fn name(&self) -> String {
        match self.body {
            Body::Library(index, _) => DEFINITIONS[index].name().to_owned(),
            Body::Convert(conversion, _) => format!("convert_{conversion}"),
            Body::Reinterpret => format!("as_{}", self.result),
            Body::Printf => "printf".to_owned(),
        }
    }

    /// Writing a source takes a microsecond or two, so keep what is compiled from it, with the overload as the key.
    pub fn implementation(&self) -> Implementation {
        let source = match self.body {
            Body::Library(index, generic) => self.library_source(&DEFINITIONS[index], generic),
            Body::Convert(..) | Body::Reinterpret | Body::Printf => None,
        };
        source.map_or(Implementation::Inline, Implementation::Source)
    }

    /// Emits an [`Implementation::Inline`] overload, given a value for each parameter, and returns its result.
    /// It adds no block. `module` only gains the declarations of host functions.
    pub fn emit(&self, builder: &mut Builder, module: &mut Module, arguments: &[Value]) -> Option<Value> {
        match self.body {
            Body::Library(index, _) if DEFINITIONS[index].host => {
                Some(primitives::call_host(builder, module, DEFINITIONS[index].name(), self, arguments))
            }
            Body::Library(index, generic) => {
                primitives::emit(builder, DEFINITIONS[index].name(), generic, &self.params, arguments)
            }
            Body::Convert(conversion, from) => Some(conversion.emit(builder, from, arguments[0])),
            Body::Reinterpret => Some(convert::reinterpret(builder, self, arguments[0])),
            Body::Printf => Some(printf::emit(builder, module, &self.params, arguments)),
        }
    }

    fn library_source(&self, definition: &Definition, generic: Number) -> Option<String> {
        let name = definition.name();
        if definition.half_via_float && generic.scalar == Scalar::Half {
            Some(source::widened(self, name, generic, Scalar::Float))
        } else if generic.lanes > 1 && definition.host {
            Some(source::per_lane(self, name, generic.lanes))
        } else if definition.host && generic.scalar != Scalar::Double {
            Some(source::widened(self, name, generic, Scalar::Double))
        } else {
            definition.body().map(|body| source::instance(self, definition, body, generic))
        }
    }
}
