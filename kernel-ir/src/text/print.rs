//! Writes the text form.

use std::fmt::{self, Display, Formatter, from_fn};

use crate::analysis::Flow;
use crate::fold::float_value;
use crate::{Access, Edge, Function, Module, Op, Terminator, Type, Value};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.scalar.name())?;
        if self.is_vector() { write!(f, "x{}", self.lanes) } else { Ok(()) }
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.space.name(), if self.volatile { ".volatile" } else { "" })
    }
}

fn separated<T: Display>(items: impl Iterator<Item = T> + Clone, separator: &str) -> impl Display {
    from_fn(move |f| {
        items.clone().enumerate().try_for_each(|(at, item)| write!(f, "{}{item}", if at == 0 { "" } else { separator }))
    })
}

impl Function {
    fn display_operand(&self, value: Value) -> impl Display {
        let ty = self.ty(value);
        let lane = move |bits: u64| {
            from_fn(move |f| match ty.scalar {
                scalar if scalar.is_float() => write!(f, "{:?}", float_value(scalar, bits)),
                _ if ty.is_bool() => write!(f, "{bits}"),
                scalar => write!(f, "{}", scalar.signed(bits)),
            })
        };
        from_fn(move |f| match self.op(value) {
            Op::Const(bits) => write!(f, "{ty}:{}", lane(bits)),
            Op::Undef => write!(f, "{ty}:undef"),
            Op::SlotAddress(slot) => write!(f, "{slot}"),
            Op::GlobalAddress(global) => write!(f, "{global}"),
            Op::Query(query, dimension) => write!(f, "{}.{dimension}", query.name()),
            Op::Build if self.is_floating(value) => {
                let lanes = self.args(value).iter().filter_map(|&arg| self.constant(arg)).map(lane);
                write!(f, "{ty}:{}", separated(lanes, "/"))
            }
            _ => write!(f, "{value}"),
        })
    }

    fn display_operands(&self, values: &[Value]) -> impl Display {
        separated(values.iter().map(|&value| self.display_operand(value)), ", ")
    }

    fn display_op(&self, op: Op) -> impl Display {
        from_fn(move |f| match op {
            Op::Unary(op) => f.write_str(op.name()),
            Op::Binary(op) => f.write_str(op.name()),
            Op::Compare(op) => f.write_str(op.name()),
            Op::Cast(op) => f.write_str(op.name()),
            Op::Extract(lane) => write!(f, "extract.{lane}"),
            Op::Insert(lane) => write!(f, "insert.{lane}"),
            Op::Shuffle(pattern) => write!(f, "shuffle.{}", separated(self.patterns[pattern].iter(), ".")),
            Op::Pack { signed } => write!(f, "pack.{signed}"),
            Op::Load(access) => write!(f, "load.{access}"),
            Op::Store(access) => write!(f, "store.{access}"),
            Op::MaskedLoad(access) => write!(f, "maskedload.{access}"),
            Op::MaskedStore(access) => write!(f, "maskedstore.{access}"),
            Op::Copy { to, from, bytes } => write!(f, "copy.{bytes}.{}.{}", to.name(), from.name()),
            Op::Zero { space, bytes } => write!(f, "zero.{bytes}.{}", space.name()),
            Op::Atomic(op, space) => write!(f, "atomic.{}.{}", op.name(), space.name()),
            Op::SubGroup(op) => write!(f, "subgroup.{}", op.name()),
            Op::Call(callee) => write!(f, "call.{callee}"),
            Op::CallHost(callee) => write!(f, "call.{callee}"),
            _ => f.write_str(&format!("{op:?}").to_lowercase()),
        })
    }

    pub fn display_inst(&self, value: Value) -> impl Display {
        from_fn(move |f| {
            let inst = &self.values[value];
            if inst.ty != Type::VOID {
                write!(f, "{value} = ")?;
            }
            write!(f, "{} {} {}", self.display_op(inst.op), inst.ty, self.display_operands(&inst.args))
        })
    }

    fn display_edge(&self, edge: &Edge) -> impl Display {
        from_fn(move |f| write!(f, "{}({})", edge.block, self.display_operands(&edge.args)))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "function {} -> {} {{", self.name, self.result)?;
        for (slot, data) in &self.slots {
            writeln!(f, "  {slot} = {} align {}", data.bytes, data.align)?;
        }
        for block in Flow::new(self).order {
            let data = &self.blocks[block];
            let params = data.params.iter().map(|&param| format!("{param}: {}", self.ty(param)));
            writeln!(f, "{block}({}):", separated(params, ", "))?;
            for &value in &data.insts {
                writeln!(f, "  {}", self.display_inst(value))?;
            }
            match &data.terminator {
                Terminator::Jump(edge) => writeln!(f, "  jump {}", self.display_edge(edge))?,
                Terminator::Branch(condition, edges) => {
                    let edges = separated(edges.iter().map(|edge| self.display_edge(edge)), ", ");
                    writeln!(f, "  branch {}, {edges}", self.display_operand(*condition))?;
                }
                Terminator::Return(None) => writeln!(f, "  return")?,
                Terminator::Return(Some(value)) => writeln!(f, "  return {}", self.display_operand(*value))?,
            }
        }
        writeln!(f, "}}")
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (global, data) in &self.globals {
            writeln!(f, "; {global}: {} {}, {} bytes", data.space.name(), data.name, data.bytes)?;
        }
        for (host, data) in &self.host_functions {
            writeln!(f, "; {host}: {}", data.name)?;
        }
        self.functions.iter().try_for_each(|(id, function)| write!(f, "; {id}\n{function}"))
    }
}
