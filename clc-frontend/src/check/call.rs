//! Calls, and the choice among overloads.

use builtins::{Builtin, Overload};
use smallvec::SmallVec;

use super::convert::Fit;
use super::{Checker, Entity, Name, Purpose};
use crate::arena::{Id, List};
use crate::diagnostic::{Checked, Mark, Reported};
use crate::token::Pos;
use crate::tree::{ExprId, ExprKind, Function};
use crate::types::Type;

const CANDIDATES_SHOWN: usize = 4;

type Small<T> = SmallVec<[T; 4]>;

#[derive(Clone, Copy)]
enum Target {
    Function(Id<Function>),
    Builtin(Id<Overload>),
}

struct Candidate {
    target: Target,
    fits: Small<Fit>,
}

impl Checker<'_> {
    pub fn call(&mut self, callee: ExprId, arguments: &[ExprId]) -> Checked<ExprId> {
        let pos = self.pos(callee);
        let ExprKind::Callee(symbol) = self.kind(callee) else {
            return self.fail(pos, format!("called object of type {} is not a function", self.show(self.ty(callee))));
        };
        let arguments = arguments.iter().map(|&argument| self.value(argument)).collect::<Checked<Small<_>>>()?;
        let last = if let Entity::Function(last) = self.look_up(symbol) { Some(last) } else { None };
        let functions: Small<_> =
            std::iter::successors(last, |&id| self.tree.functions[id].previous_overload).collect();
        // A program's own function joins the built-ins of the same name, and wins where they fit equally well.
        let builtin = builtins::lookup(&self.text(symbol))
            .filter(|builtin| last.is_none() || builtin.since() <= self.options.version.number());
        if let ([only], None) = (&*functions, &builtin) {
            return self.call_function(*only, &arguments, pos);
        }
        let mut targets: Small<_> = functions.iter().map(|&id| Target::Function(id)).collect();
        if let Some(builtin) = &builtin {
            let types: Small<_> =
                arguments.iter().map(|&argument| self.types().to_builtin(self.ty(argument))).collect();
            let list = self.builtin_candidates.entry((symbol, types));
            let list = *list.or_insert_with_key(|(_, types)| self.tree.overloads.push_all(builtin.candidates(types)));
            targets.extend(list.ids().map(Target::Builtin));
        }
        match self.choose(Name { symbol, pos }, &targets, &arguments, builtin.as_ref())? {
            Target::Function(id) => self.call_function(id, &arguments, pos),
            Target::Builtin(id) => {
                let call = self.call_overload(id, &arguments, pos)?;
                if let Some(result) = self.types().pointee(self.ty(call))
                    && builtin.is_some_and(|builtin| builtin.keeps_pointee())
                    && let Some(given) = self.types().pointee(self.ty(arguments[0]))
                {
                    self.tree.exprs[call].ty = self.tree.types.pointer_to(Type { space: result.space, ..given });
                }
                if self.input.symbols.bytes(symbol) == b"printf" {
                    self.check_format(&arguments, pos);
                }
                Ok(call)
            }
        }
    }

    /// Calls the built-in called `name`, whatever the program has declared.
    pub fn call_builtin(&mut self, name: &str, argument: ExprId, pos: Pos) -> Checked<ExprId> {
        let ty = self.types().to_builtin(self.ty(argument));
        match builtins::lookup(name).and_then(|builtin| builtin.candidates(&[ty]).pop()) {
            Some(overload) => {
                let id = self.tree.overloads.push(overload);
                self.call_overload(id, &[argument], pos)
            }
            None => self.fail(pos, format!("there is no '{name}' for {}", self.show(self.ty(argument)))),
        }
    }

    fn parameters(&mut self, target: Target) -> Small<Type> {
        match target {
            Target::Function(id) => self.tree.signature(id).parameters.iter().copied().collect(),
            Target::Builtin(id) => {
                self.tree.overloads[id].params.iter().map(|&ty| self.tree.types.of_builtin(ty)).collect()
            }
        }
    }

    fn choose(
        &mut self,
        name: Name,
        targets: &[Target],
        arguments: &[ExprId],
        builtin: Option<&Builtin>,
    ) -> Checked<Target> {
        let mut viable = Small::new();
        for &target in targets {
            let parameters = self.parameters(target);
            let fit = |(&argument, &ty)| {
                self.fit(argument, ty).filter(|&fit| fit != Fit::BetweenPointerAndInteger || targets.len() == 1)
            };
            let fits = arguments.iter().zip(&parameters).map(fit).collect::<Option<_>>();
            viable.extend(fits.filter(|_| parameters.len() == arguments.len()).map(|fits| Candidate { target, fits }));
        }
        let is_clean = |candidate: &Candidate| candidate.fits.iter().all(|&fit| fit < Fit::DiscardsQualifiers);
        if viable.iter().any(is_clean) {
            viable.retain(|candidate| is_clean(candidate));
        }
        // Where Clang finds `fmax(x, 0.0)` ambiguous, the arguments that are not constants decide.
        let chosen =
            best(&viable, |_| true).or_else(|| best(&viable, |index| self.tree.constant(arguments[index]).is_none()));
        if let Some(target) = chosen {
            return Ok(target);
        }
        let given: Vec<_> =
            arguments.iter().map(|&argument| self.types().spell(self.ty(argument), &self.input.symbols)).collect();
        let call = format!("'{}({})'", self.text(name.symbol), given.join(", "));
        if viable.is_empty() {
            self.error(name.pos, format!("no matching function for call to {call}"));
            self.list_candidates(targets.iter().copied());
            for overload in
                builtin.filter(|_| targets.is_empty()).into_iter().flat_map(Builtin::overloads).take(CANDIDATES_SHOWN)
            {
                self.diagnostics.note(Mark::NOWHERE, describe(&overload));
            }
        } else {
            self.error(name.pos, format!("call to {call} is ambiguous"));
            self.list_candidates(viable.iter().map(|candidate| candidate.target));
        }
        Err(Reported)
    }

    fn list_candidates(&mut self, targets: impl Iterator<Item = Target>) {
        for target in targets.take(CANDIDATES_SHOWN) {
            match target {
                Target::Function(id) => self.note(self.tree.functions[id].pos, "candidate function"),
                Target::Builtin(id) => self.diagnostics.note(Mark::NOWHERE, describe(&self.tree.overloads[id])),
            }
        }
    }

    fn call_function(&mut self, id: Id<Function>, arguments: &[ExprId], pos: Pos) -> Checked<ExprId> {
        let expected = self.tree.signature(id).parameters.len();
        if arguments.len() != expected {
            let amount = if arguments.len() < expected { "few" } else { "many" };
            self.error(
                pos,
                format!("too {amount} arguments to function call, expected {expected}, have {}", arguments.len()),
            );
            let Function { name, pos, .. } = self.tree.functions[id];
            self.note(pos, format!("'{}' declared here", self.text(name)));
            return Err(Reported);
        }
        let result = self.tree.signature(id).result.unqualified();
        if !self.types().is_void(result) {
            self.complete_size(result, pos, "the result")?;
        }
        self.tree.functions[id].is_called = true;
        let arguments = self.pass(Target::Function(id), arguments)?;
        self.add(ExprKind::Call(id, arguments), result, pos)
    }

    fn call_overload(&mut self, id: Id<Overload>, arguments: &[ExprId], pos: Pos) -> Checked<ExprId> {
        let arguments = self.pass(Target::Builtin(id), arguments)?;
        let result = self.tree.types.of_builtin(self.tree.overloads[id].result);
        self.add(ExprKind::Builtin(id, arguments), result, pos)
    }

    fn pass(&mut self, target: Target, arguments: &[ExprId]) -> Checked<List<ExprId>> {
        let parameters = self.parameters(target);
        let passed = arguments.iter().zip(parameters).map(|(&argument, ty)| self.coerce(argument, ty, Purpose::Pass));
        let passed = passed.collect::<Checked<Small<_>>>()?;
        Ok(self.tree.operands.push_all(passed))
    }

    /// Warns of `printf` arguments that are missing, or of the wrong kind for their conversions.
    fn check_format(&mut self, arguments: &[ExprId], pos: Pos) {
        let ExprKind::AddressOf(text) = self.kind(arguments[0]) else { return };
        let Some(format) = self.string_bytes(text).map(<[u8]>::to_vec) else { return };
        let (mut rest, mut values) = (&format[..], arguments[1..].iter());
        while let Some(percent) = memchr::memchr(b'%', rest) {
            let specification = &rest[percent + 1..];
            let Some(length) = specification.iter().position(|byte| !b"-+ #.0123456789vhlzt".contains(byte)) else {
                return;
            };
            let conversion = specification[length];
            rest = &specification[length + 1..];
            if conversion == b'%' {
                continue;
            }
            let Some(&value) = values.next() else {
                return self.warning("format-insufficient-args", pos, "more '%' conversions than data arguments");
            };
            let (types, ty) = (self.types(), self.ty(value));
            let shaped =
                types.number(ty).filter(|number| (number.lanes > 1) == specification[..length].contains(&b'v'));
            let suits = match conversion {
                b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'c' => {
                    shaped.is_some_and(|number| !number.scalar.is_float())
                }
                b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
                    shaped.is_some_and(|number| number.scalar.is_float())
                }
                b's' | b'p' => types.pointee(ty).is_some(),
                _ => return,
            };
            if !suits {
                let written = specification[..=length].escape_ascii();
                self.warning(
                    "format",
                    self.pos(value),
                    format!("'%{written}' does not suit an argument of type {}", self.show(ty)),
                );
            }
        }
    }
}

fn describe(overload: &Overload) -> String {
    let parameters: Vec<_> = overload.params.iter().map(ToString::to_string).collect();
    format!("candidate: {} {}({})", overload.result, overload.name(), parameters.join(", "))
}

/// The candidate that beats every other on the arguments that count.
fn best(viable: &[Candidate], counts: impl Fn(usize) -> bool) -> Option<Target> {
    let beats = |a: &Candidate, b: &Candidate| {
        let pairs = || a.fits.iter().zip(&b.fits).enumerate().filter(|&(index, _)| counts(index)).map(|(_, pair)| pair);
        let hides = matches!((a.target, b.target), (Target::Function(_), Target::Builtin(_)));
        pairs().all(|(a, b)| a <= b) && (hides || pairs().any(|(a, b)| a < b))
    };
    let champion = viable.iter().reduce(|champion, next| if beats(next, champion) { next } else { champion })?;
    viable.iter().all(|other| std::ptr::eq(champion, other) || beats(champion, other)).then_some(champion.target)
}
