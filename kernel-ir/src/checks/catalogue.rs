//! The places and objects that checked code refers to by number.

use super::abi::object;
use crate::debug::{DebugInfo, SourceType, SourceTypeData, Variable};
use crate::{EntityRef, Func, Global, Loc, Module, Space};

#[derive(Clone, Debug)]
pub struct Place {
    pub loc: Loc,
    pub function: Func,
    /// Which of an [`Item`](super::abi::Item)'s callers is that of the function.
    pub depth: u32,
}

#[derive(Clone, Debug)]
pub struct Named {
    /// Empty for a temporary.
    pub name: String,
    pub space: Space,
    /// The size of an element, if it is known to be an array.
    pub element_bytes: Option<u64>,
}

#[derive(Debug)]
pub struct Catalogue {
    places: Vec<Place>,
    /// The number of the module's first global object. The others follow, and then the private ones.
    first_global: u64,
    /// For each global object of the source, the one that holds its marks, unless it is in local memory or they are not checked.
    pub marks: Vec<Option<Global>>,
    objects: Vec<Named>,
    /// Each kernel's arguments.
    arguments: Vec<Vec<Named>>,
    /// Whether each kernel may order its accesses with locks or flags of its own.
    pub hands_over: Vec<bool>,
}

impl Catalogue {
    pub(super) fn new(module: &Module) -> Self {
        let describe = |kernel: &crate::Kernel| {
            let variables =
                || module.functions[kernel.function].slots.values().filter_map(|slot| slot.variable.as_deref());
            let argument = |(argument, number): (&crate::KernelArgument, u32)| Named {
                name: argument.name.clone(),
                space: if let crate::ArgumentKind::Pointer(space) = argument.kind { space } else { Space::Private },
                element_bytes: variables()
                    .find(|variable| variable.parameter == Some(number))
                    .and_then(|variable| element_bytes(&module.debug, variable.ty)),
            };
            kernel.arguments.iter().zip(0..).map(argument).collect::<Vec<_>>()
        };
        let arguments: Vec<_> = module.kernels.iter().map(describe).collect();
        let global = |data: &crate::GlobalData| Named {
            name: data.name.clone(),
            space: data.space,
            element_bytes: data.variable.as_ref().and_then(|variable| element_bytes(&module.debug, variable.ty)),
        };
        Self {
            places: Vec::new(),
            first_global: object::FIRST_ARGUMENT + arguments.iter().map(Vec::len).max().unwrap_or(0) as u64,
            marks: Vec::new(),
            objects: module.globals.values().map(global).collect(),
            arguments,
            hands_over: Vec::new(),
        }
    }

    pub(super) fn add_place(&mut self, place: Place) -> u64 {
        self.places.push(place);
        self.places.len() as u64
    }

    pub(super) fn add_private(&mut self, debug: &DebugInfo, variable: Option<&Variable>) -> u64 {
        self.objects.push(Named {
            name: variable.map(|variable| variable.name.clone()).unwrap_or_default(),
            space: Space::Private,
            element_bytes: variable.and_then(|variable| element_bytes(debug, variable.ty)),
        });
        self.first_global + self.objects.len() as u64 - 1
    }

    pub fn place_count(&self) -> usize {
        self.places.len()
    }

    pub fn place(&self, number: u64) -> Option<&Place> {
        self.places.get(number.checked_sub(1)? as usize)
    }

    /// The number and flags of a global object.
    pub fn global_object(&self, global: Global) -> u64 {
        let flags = match self.objects[global.index()].space {
            Space::Local => object::WATCHED,
            Space::Global => object::WATCHED | object::GLOBAL,
            _ => object::NO_WRITING,
        };
        (self.first_global + global.index() as u64) | flags
    }

    /// What an object is called while a kernel runs.
    pub fn object(&self, kernel: usize, object: u64) -> Option<&Named> {
        let number = object & object::NUMBER;
        match number.checked_sub(self.first_global) {
            Some(index) => self.objects.get(index as usize),
            None => self.arguments[kernel].get(number.checked_sub(object::FIRST_ARGUMENT)? as usize),
        }
    }
}

fn unqualified(debug: &DebugInfo, ty: SourceType) -> Option<&SourceTypeData> {
    match &debug.types[ty] {
        SourceTypeData::Typedef { of, .. } | SourceTypeData::Const(of) | SourceTypeData::Volatile(of) => {
            unqualified(debug, (*of)?)
        }
        data => Some(data),
    }
}

fn element_bytes(debug: &DebugInfo, ty: SourceType) -> Option<u64> {
    match *unqualified(debug, ty)? {
        SourceTypeData::Pointer { to, .. } => bytes(debug, to?),
        SourceTypeData::Array { of, .. } => bytes(debug, of),
        _ => None,
    }
}

fn bytes(debug: &DebugInfo, ty: SourceType) -> Option<u64> {
    match *unqualified(debug, ty)? {
        SourceTypeData::Scalar { scalar, .. } => Some(scalar.bytes().into()),
        SourceTypeData::Vector { lane, lanes, .. } => Some(bytes(debug, lane)? * u64::from(lanes.next_power_of_two())),
        SourceTypeData::Array { of, length } => bytes(debug, of)?.checked_mul(length),
        SourceTypeData::Record { bytes, .. } => bytes,
        SourceTypeData::Enum { base, .. } => bytes(debug, base),
        SourceTypeData::Pointer { .. } | SourceTypeData::Reference { .. } => Some(8),
        _ => None,
    }
}
