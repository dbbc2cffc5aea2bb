//! Constant expressions beyond the scalars that fold as they are built: vectors, addresses and parts of constant objects.

use builtins::{Number, Scalar};
use kernel_ir::Space;
use smallvec::{SmallVec, smallvec};

use super::Checker;
use crate::arena::Id;
use crate::diagnostic::Checked;
use crate::operator::BinaryOp;
use crate::token::TokenKind;
use crate::tree::{Contents, Entry, ExprId, ExprKind, Global, Tree};
use crate::{fold, limits};

type Numbers = SmallVec<[u64; 4]>;

enum Value {
    Numbers(Numbers),
    Address(Id<Global>, i64),
}

impl Checker<'_> {
    /// `what` names the expression in a message.
    pub fn integer_constant(&mut self, expr: ExprId, what: &str) -> Checked<i128> {
        let value = self.value(expr)?;
        let scalar = self.types().scalar(self.ty(value)).filter(|scalar| !scalar.is_float());
        match scalar.zip(Evaluator::new(&self.tree).numbers(value)) {
            Some((scalar, lanes)) => Ok(fold::integer(scalar, lanes[0])),
            None => self.fail(self.pos(value), format!("{what} must be an integer constant expression")),
        }
    }

    pub fn is_constant(&self, value: ExprId) -> bool {
        Evaluator::new(&self.tree).evaluate(value).is_some()
    }

    /// The value of a scalar variable that never changes.
    pub(super) fn known_value(&self, place: ExprId) -> Option<u64> {
        match self.kind(place) {
            ExprKind::Local(id) => self.tree.locals[id].constant,
            ExprKind::Global(_) if self.types().vector(self.ty(place)).is_none() => {
                let Value::Numbers(lanes) = Evaluator::new(&self.tree).load(place)? else { return None };
                Some(lanes[0])
            }
            _ => None,
        }
    }

    /// The characters of a string literal, with the final zero.
    pub fn string_bytes(&self, expr: ExprId) -> Option<&[u8]> {
        let ExprKind::Global(id) = self.kind(expr) else { return None };
        let is_string = self.input.token(self.pos(expr)).kind == TokenKind::String;
        Some(&self.tree.globals[id].contents.as_ref().filter(|_| is_string)?.bytes)
    }

    pub(super) fn static_contents(&mut self, entries: &[Entry]) -> Checked<Contents> {
        constant_contents(&self.tree, entries)
            .map_err(|value| self.error(self.pos(value), "initializer element is not a compile-time constant"))
    }
}

/// The object that `entries` describe, or the first value that is not a constant.
pub(crate) fn constant_contents(tree: &Tree, entries: &[Entry]) -> Result<Contents, ExprId> {
    let mut contents = Contents::default();
    for &entry in entries {
        match entry {
            Entry::Clear { offset, bytes } => contents.clear(offset, bytes),
            Entry::Value { offset, value } => Evaluator::new(tree).write(value, offset, &mut contents).ok_or(value)?,
        }
    }
    Ok(contents)
}

impl Contents {
    /// As much of the range as is not left to be zero.
    fn stored(&self, offset: u64, bytes: u64) -> std::ops::Range<usize> {
        self.bytes.len().min(offset as usize)..self.bytes.len().min((offset + bytes) as usize)
    }

    fn clear(&mut self, offset: u64, bytes: u64) {
        let range = self.stored(offset, bytes);
        self.bytes[range].fill(0);
        while let Some((&at, _)) = self.pointers.range(offset.saturating_sub(7)..offset + bytes).next() {
            self.pointers.remove(&at);
        }
    }

    fn write(&mut self, offset: u64, bytes: &[u8]) {
        let range = offset as usize..offset as usize + bytes.len();
        if self.bytes.len() < range.end {
            self.bytes.resize(range.end, 0);
        }
        self.bytes[range].copy_from_slice(bytes);
    }

    fn read(&self, offset: u64, bytes: u64) -> &[u8] {
        &self.bytes[self.stored(offset, bytes)]
    }
}

struct Evaluator<'a> {
    tree: &'a Tree,
    /// Chains are walked by recursion here, so their length is limited too.
    depth: u32,
}

impl<'a> Evaluator<'a> {
    fn new(tree: &'a Tree) -> Self {
        Self { tree, depth: 0 }
    }

    fn number(&self, expr: ExprId) -> Option<Number> {
        self.tree.types.representation(self.tree.exprs[expr].ty)
    }

    fn write(&mut self, value: ExprId, offset: u64, contents: &mut Contents) -> Option<()> {
        let size = self.tree.types.size(self.tree.exprs[value].ty)?;
        contents.clear(offset, size);
        let Some(number) = self.number(value) else {
            let ExprKind::Load(place) = self.tree.exprs[value].kind else { return None };
            let (source, start) = self.readable(place)?;
            contents.write(offset, source.read(start, size));
            contents
                .pointers
                .extend(source.pointers.range(start..start + size).map(|(at, &to)| (at - start + offset, to)));
            return Some(());
        };
        match self.evaluate(value)? {
            Value::Address(global, addend) => {
                contents.write(offset, &[0; 8]);
                contents.pointers.insert(offset, (global, addend));
            }
            Value::Numbers(lanes) => {
                let width = number.element().size() as usize;
                for (index, &bits) in lanes.iter().enumerate() {
                    contents.write(
                        offset + (index * width) as u64,
                        &fold::to_memory(number.scalar, bits).to_le_bytes()[..width],
                    );
                }
            }
        }
        Some(())
    }

    fn numbers(&mut self, expr: ExprId) -> Option<Numbers> {
        if let Value::Numbers(lanes) = self.evaluate(expr)? { Some(lanes) } else { None }
    }

    fn evaluate(&mut self, expr: ExprId) -> Option<Value> {
        if self.depth == limits::TREE_DEPTH {
            return None;
        }
        self.depth += 1;
        let value = self.evaluate_node(expr);
        self.depth -= 1;
        value
    }

    fn evaluate_node(&mut self, expr: ExprId) -> Option<Value> {
        let (tree, number) = (self.tree, self.number(expr)?);
        Some(Value::Numbers(match tree.exprs[expr].kind {
            ExprKind::Constant(bits) => smallvec![bits],
            ExprKind::Load(place) => return self.load(place),
            ExprKind::AddressOf(place) => {
                return self.address(place).map(|(global, offset)| Value::Address(global, offset));
            }
            ExprKind::Convert(operand) => match self.evaluate(operand)? {
                address @ Value::Address(..) => {
                    return (number.size() == 8 && number.scalar.bits() == 64 && !number.scalar.is_float())
                        .then_some(address);
                }
                Value::Numbers(lanes) => {
                    let from = self.number(operand)?.scalar;
                    let converted = lanes
                        .iter()
                        .cycle()
                        .take(number.lanes.into())
                        .map(|&bits| fold::convert(from, number.scalar, bits));
                    converted.collect::<Option<_>>()?
                }
            },
            ExprKind::Unary(op, operand) => {
                self.numbers(operand)?.iter().map(|&bits| fold::unary(op, number.scalar, bits)).collect()
            }
            ExprKind::Binary(op, left, right, _) => return self.binary(op, left, right),
            ExprKind::Logical(op, left, right) => {
                let decided = self.truth(left)? == op.deciding_value();
                smallvec![u64::from(if decided { op.deciding_value() } else { self.truth(right)? })]
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                let chosen = if self.truth(condition)? { then } else { otherwise };
                return self.evaluate(chosen);
            }
            ExprKind::Vector(parts) => {
                let parts = tree.operands[parts].iter().map(|&part| self.numbers(part)).collect::<Option<Vec<_>>>()?;
                parts.into_iter().flatten().collect()
            }
            ExprKind::Swizzle(vector, lanes) => {
                let whole = if tree.is_place(vector) { self.load(vector) } else { self.evaluate(vector) };
                let Value::Numbers(all) = whole? else { return None };
                lanes.first(number.lanes).map(|lane| all.get(usize::from(lane)).copied()).collect::<Option<_>>()?
            }
            _ => return None,
        }))
    }

    fn truth(&mut self, expr: ExprId) -> Option<bool> {
        Some(match self.evaluate(expr)? {
            Value::Address(..) => true,
            Value::Numbers(lanes) => fold::is_true(self.number(expr)?.scalar, lanes[0]),
        })
    }

    fn binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId) -> Option<Value> {
        let (types, number) = (&self.tree.types, self.number(left)?);
        let pointee = types.pointee(self.tree.exprs[left].ty);
        match (self.evaluate(left)?, self.numbers(right)?) {
            (Value::Address(global, offset), index) if matches!(op, BinaryOp::Add | BinaryOp::Sub) => {
                let bytes = index[0].wrapping_mul(pointee.and_then(|to| types.size(to)).unwrap_or(1));
                Some(Value::Address(global, fold::binary(op, Scalar::Long, offset as u64, bytes)? as i64))
            }
            (Value::Numbers(left), right) if pointee.is_none() => {
                let lanes = left.iter().zip(right).map(|(&left, right)| {
                    let bits = fold::binary(op, number.scalar, left, right)?;
                    Some(if op.is_comparison() && number.lanes > 1 { bits.wrapping_neg() } else { bits })
                });
                lanes.collect::<Option<_>>().map(Value::Numbers)
            }
            _ => None,
        }
    }

    fn address(&mut self, place: ExprId) -> Option<(Id<Global>, i64)> {
        match self.tree.exprs[place].kind {
            ExprKind::Global(id) if self.tree.globals[id].ty.space != Some(Space::Local) => Some((id, 0)),
            ExprKind::Member(whole, offset) => {
                self.address(whole).map(|(global, start)| (global, start.wrapping_add(offset as i64)))
            }
            ExprKind::Deref(pointer) => match self.evaluate(pointer)? {
                Value::Address(global, offset) => Some((global, offset)),
                Value::Numbers(_) => None,
            },
            _ => None,
        }
    }

    /// The unchanging object that holds `place`, and the offset in it.
    fn readable(&mut self, place: ExprId) -> Option<(&'a Contents, u64)> {
        let (id, offset) = self.address(place)?;
        let (global, types) = (&self.tree.globals[id], &self.tree.types);
        let offset = u64::try_from(offset).ok()?;
        let is_inside = offset + types.size(self.tree.exprs[place].ty)? <= types.size(global.ty)?;
        let is_literal = global.name.is_none() && matches!(self.tree.exprs[place].kind, ExprKind::Global(_));
        let is_fixed = global.has_initialiser && (global.ty.is_immutable() || is_literal);
        Some((global.contents.as_ref().filter(|_| is_inside && is_fixed)?, offset))
    }

    fn load(&mut self, place: ExprId) -> Option<Value> {
        if let ExprKind::Swizzle(..) = self.tree.exprs[place].kind {
            return self.evaluate(place);
        }
        let number = self.number(place)?;
        let (contents, offset) = self.readable(place)?;
        if let Some((&at, &(global, addend))) =
            contents.pointers.range(offset.saturating_sub(7)..offset + u64::from(number.size())).next()
        {
            return (at == offset && number.size() == 8 && number.lanes == 1).then_some(Value::Address(global, addend));
        }
        let width = u64::from(number.element().size());
        let lane = |index: u8| {
            contents
                .read(offset + u64::from(index) * width, width)
                .iter()
                .rev()
                .fold(0, |raw, &byte| raw << 8 | u64::from(byte))
        };
        Some(Value::Numbers((0..number.lanes).map(|index| fold::from_memory(number.scalar, lane(index))).collect()))
    }
}
