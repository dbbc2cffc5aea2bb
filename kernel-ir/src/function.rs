//! Functions: blocks of instructions in SSA form, with block parameters in place of phi nodes.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::abi::ItemContext;
use crate::debug::{Loc, Subprogram, Variable};
use crate::{Op, Range, Type};

/// Declares an index into a `PrimaryMap`, and the prefix that it is printed with.
macro_rules! entity {
    ($(#[$meta:meta])* $name:ident, $prefix:literal) => {
        $(#[$meta])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    };
}
pub(crate) use entity;

entity!(
    /// An instruction, and its result.
    Value,
    "v"
);
entity!(Block, "b");
entity!(
    /// A private object that lives as long as the call.
    Slot,
    "slot"
);
entity!(
    /// The lanes that a shuffle picks.
    Pattern,
    "pattern"
);

pub type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub args: Values,
    pub loc: Loc,
}

/// A way to a block, with a value for each of its parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub block: Block,
    pub args: Values,
}

impl From<Block> for Edge {
    fn from(block: Block) -> Self {
        Self { block, args: Values::new() }
    }
}

impl Edge {
    pub fn new(block: Block, args: &[Value]) -> Self {
        Self { block, args: args.into() }
    }
}

#[derive(Clone, Debug)]
pub enum Terminator {
    Jump(Edge),
    /// Takes the first edge if the `Bool` is true.
    Branch(Value, [Edge; 2]),
    Return(Option<Value>),
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Return(_) => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            Self::Return(_) => &mut [],
        }
    }

    /// The condition or the returned value.
    pub fn operand(&self) -> Option<Value> {
        match *self {
            Self::Jump(_) => None,
            Self::Branch(condition, _) => Some(condition),
            Self::Return(value) => value,
        }
    }

    /// Every value used, on the edges too.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operand().into_iter().chain(self.edges().iter().flat_map(|edge| edge.args.iter().copied()))
    }

    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        if let Self::Branch(value, _) | Self::Return(Some(value)) = self {
            *value = map(*value);
        }
        for arg in self.edges_mut().iter_mut().flat_map(|edge| &mut edge.args) {
            *arg = map(*arg);
        }
    }
}

#[derive(Clone, Debug)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    /// `Return(None)` until the block is given another.
    pub terminator: Terminator,
    pub terminator_loc: Loc,
    /// It seldom runs, and belongs out of line.
    pub cold: bool,
}

#[derive(Clone, Debug)]
pub struct SlotData {
    pub bytes: u32,
    /// A power of two.
    pub align: u32,
    /// The source variable that lives here, in a module built for debugging.
    pub variable: Option<Arc<Variable>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inlining {
    #[default]
    Auto,
    Always,
    /// A hint only: a function that reaches a barrier is inlined regardless.
    Never,
}

/// What passes may assume about a function.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// Each query's answer is less than this. Zero says nothing.
    pub query_limits: ItemContext,
    /// The pointers among this many leading parameters point to different objects.
    pub disjoint_params: usize,
    /// Bit `n` is set if parameter `n` points to memory that can always be read and never changes.
    pub readable_params: u64,
    /// Bit `n` is set if parameter `n` points to the start of its object, or is null.
    pub starting_params: u64,
    /// Bit `n` is set if parameter `n` points to memory that is only written, and is too large to stay in the cache.
    pub streamed_params: u64,
    /// Every object is well under 2 GiB, so a 32-bit index that is in bounds has not wrapped.
    pub small_objects: bool,
    /// It may run with denormals flushed, so that even multiplying by one does something.
    pub may_flush: bool,
    /// One of its loops does this many turns of the source at a time, if that is not zero.
    pub unrolled_turns: u16,
    /// Its instructions have been chosen for a machine, so folding leaves them as they are.
    pub legalised: bool,
}

impl Facts {
    /// For a function that is given other parameters.
    pub fn forget_params(&mut self) {
        (self.disjoint_params, self.readable_params, self.starting_params) = (0, 0, 0);
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    /// `Type::VOID` if it returns nothing.
    pub result: Type,
    pub inlining: Inlining,
    /// A built-in's body: it has no locations, is optimised in every form, and debuggers step over it.
    pub library: bool,
    /// How the source declares it, in a module built for debugging.
    pub subprogram: Option<Arc<Subprogram>>,
    pub facts: Facts,
    pub values: PrimaryMap<Value, Inst>,
    /// Blocks that cannot be reached are allowed, and ignored.
    pub blocks: PrimaryMap<Block, BlockData>,
    pub slots: PrimaryMap<Slot, SlotData>,
    pub patterns: PrimaryMap<Pattern, Arc<[u16]>>,
    pub(crate) ranges: SecondaryMap<Value, Option<Range>>,
    floating: FxHashMap<(Op, Type, Values), Value>,
    pattern_ids: FxHashMap<Arc<[u16]>, Pattern>,
}

impl Function {
    /// Where every function starts. No edge leads to it.
    pub const ENTRY: Block = Block(0);

    /// A function with an empty entry block.
    pub fn new(name: impl Into<String>, params: &[Type], result: Type) -> Self {
        let mut function = Self {
            name: name.into(),
            result,
            inlining: Inlining::Auto,
            library: false,
            subprogram: None,
            facts: Facts::default(),
            ranges: SecondaryMap::new(),
            values: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            slots: PrimaryMap::new(),
            patterns: PrimaryMap::new(),
            floating: FxHashMap::default(),
            pattern_ids: FxHashMap::default(),
        };
        let entry = function.add_block();
        for &ty in params {
            function.add_param(entry, ty);
        }
        function
    }

    /// An empty function that differs from this one only in its signature, for a pass to rebuild it into.
    pub fn successor(&self, params: &[Type], result: Type) -> Self {
        let mut function = Self::new(self.name.clone(), params, result);
        function.inlining = self.inlining;
        function.library = self.library;
        function.facts = self.facts.clone();
        function.subprogram = self.subprogram.clone();
        function
    }

    pub fn params(&self) -> &[Value] {
        &self.blocks[Self::ENTRY].params
    }

    pub fn param_types(&self) -> Vec<Type> {
        self.params().iter().map(|&param| self.ty(param)).collect()
    }

    pub fn add_block(&mut self) -> Block {
        let (terminator, terminator_loc) = (Terminator::Return(None), Loc::NONE);
        self.blocks.push(BlockData { params: Vec::new(), insts: Vec::new(), terminator, terminator_loc, cold: false })
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.values.push(Inst { op: Op::Param, ty, args: Values::new(), loc: Loc::NONE });
        self.blocks[block].params.push(param);
        param
    }

    pub fn add_slot(&mut self, bytes: u32, align: u32) -> Slot {
        self.slots.push(SlotData { bytes, align, variable: None })
    }

    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    pub fn op(&self, value: Value) -> Op {
        self.values[value].op
    }

    pub fn args(&self, value: Value) -> &[Value] {
        &self.values[value].args
    }

    pub fn edges(&self, block: Block) -> &[Edge] {
        self.blocks[block].terminator.edges()
    }

    /// The block that defines each value. Floating values have none.
    pub fn homes(&self) -> SecondaryMap<Value, Option<Block>> {
        let mut homes = SecondaryMap::with_capacity(self.values.len());
        for (block, data) in &self.blocks {
            for &value in data.params.iter().chain(&data.insts) {
                homes[value] = Some(block);
            }
        }
        homes
    }

    /// Every value that a block's instructions and terminator use.
    pub fn uses(&self, block: Block) -> impl Iterator<Item = Value> {
        let data = &self.blocks[block];
        data.insts.iter().flat_map(|&value| self.args(value)).copied().chain(data.terminator.uses())
    }

    pub fn use_counts(&self) -> SecondaryMap<Value, u32> {
        let mut counts = SecondaryMap::with_capacity(self.values.len());
        for value in self.blocks.keys().flat_map(|block| self.uses(block)) {
            counts[value] += 1;
        }
        counts
    }

    /// The instructions of every block.
    pub fn insts(&self) -> impl Iterator<Item = Value> {
        self.blocks.values().flat_map(|block| block.insts.iter().copied())
    }

    /// The bits of a scalar constant, or of a vector constant whose lanes are all the same.
    pub fn constant(&self, value: Value) -> Option<u64> {
        match self.op(value) {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// [`Self::constant`], read as a signed integer.
    pub fn signed_constant(&self, value: Value) -> Option<i64> {
        self.constant(value).map(|bits| self.ty(value).scalar.signed(bits))
    }

    /// The bits of one lane, if it is a constant.
    pub fn constant_lane(&self, value: Value, lane: usize) -> Option<u64> {
        match self.op(value) {
            Op::Build => self.constant(self.args(value)[lane]),
            _ => self.constant(value),
        }
    }

    /// Whether every lane is a constant.
    pub fn is_constant(&self, value: Value) -> bool {
        matches!(self.op(value), Op::Const(_) | Op::Build) && self.is_floating(value)
    }

    /// Whether a value stands in no block and may be used anywhere: a constant, an object's address or a query.
    pub fn is_floating(&self, value: Value) -> bool {
        self.would_float(self.op(value), self.args(value))
    }

    pub(crate) fn would_float(&self, op: Op, args: &[Value]) -> bool {
        match op {
            Op::Const(_) | Op::Undef | Op::SlotAddress(_) | Op::GlobalAddress(_) | Op::Query(..) => true,
            Op::Build => args.iter().all(|&arg| self.constant(arg).is_some()),
            _ => false,
        }
    }

    /// The one floating value with this operation, type and operands.
    pub(crate) fn floating(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        *self
            .floating
            .entry((op, ty, args.into()))
            .or_insert_with(|| self.values.push(Inst { op, ty, args: args.into(), loc: Loc::NONE }))
    }

    pub(crate) fn pattern(&mut self, lanes: &[u16]) -> Pattern {
        if let Some(&pattern) = self.pattern_ids.get(lanes) {
            return pattern;
        }
        let lanes: Arc<[u16]> = lanes.into();
        let pattern = self.patterns.push(lanes.clone());
        self.pattern_ids.insert(lanes, pattern);
        pattern
    }

    /// How many instructions and blocks there are: the measure of the cost of compiling.
    pub fn size(&self) -> usize {
        self.blocks.values().map(|block| block.insts.len() + 1).sum()
    }
}
