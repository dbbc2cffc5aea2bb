//! Reads the generic signatures of the library.

use kernel_ir::{ImageAccess, Space};

use crate::types::{IMAGE_ACCESSES, IMAGE_KINDS, Number, Pointee, Pointer, Scalar, Type, lanes_of_suffix};

/// A parameter or a result, once `$T` is chosen.
#[derive(Clone, Copy)]
pub(crate) struct Declaration {
    pub name: &'static str,
    /// With the first of the address spaces or access modes that are allowed.
    pub ty: Type,
    /// For a pointer, a bit for each of [`Space::ALL`]; for an image, for each of [`IMAGE_ACCESSES`].
    choices: u8,
}

impl Declaration {
    /// Every type that the declaration stands for.
    pub fn types(self) -> impl Iterator<Item = Type> {
        (0..Space::ALL.len()).filter(move |bit| self.choices >> bit & 1 != 0).map(move |bit| self.choose(bit))
    }

    /// The one of [`Self::types`] that suits `argument`, or the last if none does.
    pub fn type_for(self, argument: Type) -> Type {
        let bit = match argument {
            Type::Pointer(pointer) => pointer.space as usize,
            Type::Image(_, access) => access as usize,
            _ => 0,
        };
        self.choose(if self.choices >> bit & 1 != 0 { bit } else { self.choices.ilog2() as usize })
    }

    fn choose(self, bit: usize) -> Type {
        match self.ty {
            Type::Pointer(pointer) => Type::Pointer(Pointer { space: Space::ALL[bit], ..pointer }),
            Type::Image(kind, _) => Type::Image(kind, IMAGE_ACCESSES[bit].0),
            other => other,
        }
    }
}

/// The result and the parameters of `signature` with `$T` = `generic`.
pub(crate) fn parse(signature: &'static str, generic: Number) -> (Type, impl Iterator<Item = Declaration>) {
    let (head, list) = signature.split_once('(').expect("a signature has a parameter list");
    let parameters = list.trim_end_matches(')').split(',').filter(|text| !text.is_empty());
    (declaration(head, generic).ty, parameters.map(move |text| declaration(text, generic)))
}

/// Reads `qualifiers type name` or `qualifiers type *name`. Several address spaces or access modes are alternatives;
/// naming none allows all that make sense.
fn declaration(text: &'static str, generic: Number) -> Declaration {
    let mut words = text.split_ascii_whitespace();
    let declarator = words.next_back().expect("a declaration has a name");
    let base = words.next_back().expect("a declaration has a type");
    let (mut is_const, mut is_volatile, mut choices) = (false, false, 0u8);
    for word in words {
        match word {
            "const" => is_const = true,
            "volatile" => is_volatile = true,
            _ => {
                let space = Space::ALL.iter().position(|space| space.name() == word);
                let bit = space.or_else(|| IMAGE_ACCESSES.iter().position(|(_, name)| *name == word));
                choices |= 1 << bit.expect("a qualifier is an address space or an access mode");
            }
        }
    }
    let (name, ty, all) = if let Some(name) = declarator.strip_prefix('*') {
        let pointer = Pointer { pointee: pointee(base, generic), space: Space::Private, is_const, is_volatile };
        (name, Type::Pointer(pointer), 0b10111 | u8::from(is_const && !is_volatile) << Space::Constant as u8)
    } else {
        let ty = value_type(base, generic);
        (declarator, ty, if matches!(ty, Type::Image(..)) { 0b111 } else { 1 })
    };
    let declaration = Declaration { name, ty, choices: if choices == 0 { all } else { choices } };
    Declaration { ty: declaration.choose(declaration.choices.trailing_zeros() as usize), ..declaration }
}

fn pointee(word: &str, generic: Number) -> Pointee {
    if let Some(value) = word.strip_prefix("atomic_") {
        return Pointee::Atomic(number(value, generic).expect("an atomic holds a number").scalar);
    }
    match value_type(word, generic) {
        Type::Number(number) => Pointee::Number(number),
        Type::Event => Pointee::Event,
        _ => Pointee::Void,
    }
}

fn value_type(word: &str, generic: Number) -> Type {
    number(word, generic).map(Type::Number).unwrap_or_else(|| match word {
        "void" => Type::Void,
        "bool" => Type::scalar(Scalar::Bool),
        "size_t" => Type::scalar(Scalar::ULong),
        "cl_mem_fence_flags" | "memory_order" | "memory_scope" => Type::scalar(Scalar::UInt),
        "sampler_t" => Type::Sampler,
        "event_t" => Type::Event,
        _ => {
            let kind = IMAGE_KINDS.into_iter().find(|(_, name)| *name == word);
            Type::Image(kind.unwrap_or_else(|| panic!("the library names no type '{word}'")).0, ImageAccess::ReadOnly)
        }
    })
}

/// Reads `float4`, `int$N`, `$T`, `$S4` and the like.
fn number(word: &str, generic: Number) -> Option<Number> {
    if let Some(variable) = word.strip_prefix('$') {
        let (letter, suffix) = variable.split_at(1);
        let number = type_variable(letter, generic)?;
        return Some(if suffix.is_empty() { number } else { Number { lanes: lanes_of_suffix(suffix)?, ..number } });
    }
    let (scalar, suffix) = Scalar::strip_from(word)?;
    Some(Number { scalar, lanes: if suffix == "$N" { generic.lanes } else { lanes_of_suffix(suffix)? } })
}

/// The type that `$` and `letter` stand for when `$T` is `generic`.
pub(crate) fn type_variable(letter: &str, generic: Number) -> Option<Number> {
    let bits = generic.scalar.bits();
    Some(match letter {
        "T" => generic,
        "S" => generic.element(),
        "C" if generic.lanes == 1 => generic.with_scalar(Scalar::Int),
        "C" | "I" => generic.with_scalar(Scalar::integer(bits, true)),
        "U" => generic.with_scalar(Scalar::integer(bits, false)),
        "W" => generic.with_scalar(Scalar::integer(2 * bits, generic.scalar.is_signed_integer())),
        _ => return None,
    })
}
