//! Reads functions in the text form. Comments run from `;` to the end of the line.

use std::fmt;
use std::str::FromStr;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::fold::float_bits;
use crate::{
    Access, AtomicOp, BinaryOp, Block, Builder, CastOp, Comparison, Edge, Function, Module, Op, Query, Scalar, Space,
    Terminator, Type, UnaryOp, Value, Values,
};

#[derive(Debug)]
pub struct ParseError {
    pub line: usize,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {} is not valid IR", self.line)
    }
}

impl std::error::Error for ParseError {}

/// A module of the functions in `text`, exactly as written. A value must be defined above its uses.
pub fn parse(text: &str) -> Result<Module, ParseError> {
    let mut module = Module::default();
    let mut current: Option<Reader<'_>> = None;
    for (at, line) in text.lines().enumerate() {
        let code = line.split(';').next().unwrap_or_default();
        let words: Vec<&str> = code.split([' ', ',', '(', ')']).filter(|word| !matches!(*word, "" | ":")).collect();
        let understood = match (&words[..], &mut current) {
            ([], _) => Some(()),
            (&["function", name, "->", result, "{"], None) => parse_type(result).map(|result| {
                current = Some(Reader { b: Builder::new(Function::new(name, &[], result)), names: Default::default() });
            }),
            (["}"], _) => current.take().map(|reader| _ = module.functions.push(reader.b.finish())),
            (words, reader) => reader.as_mut().and_then(|reader| reader.line(words)),
        };
        understood.ok_or(ParseError { line: at + 1 })?;
    }
    Ok(module)
}

fn parse_type(word: &str) -> Option<Type> {
    let (scalar, lanes) = word.split_once('x').unwrap_or((word, "1"));
    Some(Type::new(Scalar::from_name(scalar)?, lanes.parse().ok()?))
}

fn entity<E: EntityRef>(word: &str, prefix: &str) -> Option<E> {
    word.strip_prefix(prefix)?.parse().ok().map(E::new)
}

fn number<N: FromStr>(word: &str) -> Option<N> {
    word.parse().ok()
}

fn access(words: &[&str]) -> Option<Access> {
    Some(Access { volatile: words.contains(&"volatile"), ..Access::to(Space::from_name(words.first()?)?) })
}

struct Reader<'a> {
    b: Builder,
    names: FxHashMap<&'a str, Value>,
}

impl<'a> Reader<'a> {
    fn line(&mut self, words: &[&'a str]) -> Option<()> {
        match *words {
            [_, "=", bytes, "align", align] => _ = self.b.add_slot(number(bytes)?, number(align)?),
            [name, "=", op, ty, ref args @ ..] => {
                let value = self.inst(op, ty, args)?;
                self.names.insert(name, value);
            }
            ["return", ref value @ ..] => {
                let value = self.operands(value)?.first().copied();
                self.b.ret(value);
            }
            ["jump", ref edge @ ..] => {
                let edge = self.edge(edge)?;
                self.b.jump(edge);
            }
            ["branch", condition, ref edges @ ..] => {
                let second = edges.iter().rposition(|word| entity::<Block>(word, "b").is_some())?;
                let edges = [self.edge(&edges[..second])?, self.edge(&edges[second..])?];
                let condition = self.operand(condition)?;
                self.b.terminate(Terminator::Branch(condition, edges));
            }
            [op, "void", ref args @ ..] => _ = self.inst(op, "void", args)?,
            [label, ref params @ ..] => {
                let block = self.block(label.trim_end_matches(':'))?;
                self.b.switch_to(block);
                for param in params.chunks(2) {
                    let value = self.b.add_param(block, parse_type(param.get(1)?)?);
                    self.names.insert(param[0].strip_suffix(':')?, value);
                }
            }
            [] => {}
        }
        Some(())
    }

    fn block(&mut self, word: &str) -> Option<Block> {
        let block: Block = entity(word, "b")?;
        while !self.b.blocks.is_valid(block) {
            self.b.add_block();
        }
        Some(block)
    }

    fn edge(&mut self, words: &[&str]) -> Option<Edge> {
        Some(Edge { block: self.block(words.first()?)?, args: self.operands(&words[1..])? })
    }

    fn inst(&mut self, op: &str, ty: &str, args: &[&str]) -> Option<Value> {
        let (op, args) = (self.op(op)?, self.operands(args)?);
        Some(self.b.append(op, parse_type(ty)?, &args))
    }

    fn op(&mut self, word: &str) -> Option<Op> {
        let parts: Vec<&str> = word.split('.').collect();
        Some(match parts[..] {
            ["extract", lane] => Op::Extract(number(lane)?),
            ["insert", lane] => Op::Insert(number(lane)?),
            ["shuffle", ref lanes @ ..] => {
                Op::Shuffle(self.b.pattern(&lanes.iter().map(|lane| number(lane)).collect::<Option<Vec<_>>>()?))
            }
            ["pack", signed] => Op::Pack { signed: number(signed)? },
            ["load", ref how @ ..] => Op::Load(access(how)?),
            ["store", ref how @ ..] => Op::Store(access(how)?),
            ["maskedload", ref how @ ..] => Op::MaskedLoad(access(how)?),
            ["maskedstore", ref how @ ..] => Op::MaskedStore(access(how)?),
            ["copy", bytes, to, from] => {
                Op::Copy { to: Space::from_name(to)?, from: Space::from_name(from)?, bytes: number(bytes)? }
            }
            ["zero", bytes, space] => Op::Zero { space: Space::from_name(space)?, bytes: number(bytes)? },
            ["atomic", op, space] => Op::Atomic(AtomicOp::from_name(op)?, Space::from_name(space)?),
            ["subgroup", name] => Op::SubGroup(crate::SubGroupOp::all().find(|op| op.name() == name)?),
            ["call", callee] => entity(callee, "f").map(Op::Call).or(entity(callee, "host").map(Op::CallHost))?,
            _ => [
                Op::Fma,
                Op::Select,
                Op::PtrAdd,
                Op::Splat,
                Op::Build,
                Op::MaskBits,
                Op::LookUp,
                Op::Stream,
                Op::AllLanes,
                Op::Agreed,
                Op::Prefetch,
                Op::Fence,
                Op::Unset,
                Op::Barrier,
            ]
            .into_iter()
            .find(|op| format!("{op:?}").eq_ignore_ascii_case(word))
            .or(UnaryOp::from_name(word).map(Op::Unary))
            .or(BinaryOp::from_name(word).map(Op::Binary))
            .or(Comparison::from_name(word).map(Op::Compare))
            .or(CastOp::from_name(word).map(Op::Cast))?,
        })
    }

    fn operands(&mut self, words: &[&str]) -> Option<Values> {
        words.iter().map(|word| self.operand(word)).collect()
    }

    fn operand(&mut self, word: &str) -> Option<Value> {
        if let Some(&value) = self.names.get(word) {
            return Some(value);
        }
        if let Some((ty, lanes)) = word.split_once(':') {
            return self.constant(parse_type(ty)?, lanes);
        }
        if let Some((query, dimension)) = word.split_once('.') {
            return Some(self.b.query(Query::from_name(query)?, number(dimension)?));
        }
        let op = entity(word, "slot").map(Op::SlotAddress).or(entity(word, "g").map(Op::GlobalAddress))?;
        Some(self.b.floating(op, Type::PTR, &[]))
    }

    fn constant(&mut self, ty: Type, lanes: &str) -> Option<Value> {
        if lanes == "undef" {
            return Some(self.b.undef(ty));
        }
        let bits = |lane| match ty.is_float() {
            true => number(lane).map(|value| float_bits(ty.scalar, value)),
            false => number::<i64>(lane).map(|value| value as u64),
        };
        match lanes.split('/').map(bits).collect::<Option<Vec<_>>>()?[..] {
            [same] => Some(self.b.bits(ty, same)),
            ref lanes => Some(self.b.lane_bits(ty.scalar, lanes.iter().copied())),
        }
    }
}
