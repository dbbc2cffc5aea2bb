//! OpenCL C forbids recursion, and the IR relies on that.

use kernel_ir::{Func, SecondaryMap};

use super::{Linker, UnitIndex};
use crate::token::Pos;

/// Where a call is. One that another front end lowered has no place here.
type Site = Option<(UnitIndex, Pos)>;

/// For each function, what it calls and where.
#[derive(Default)]
pub(super) struct Calls(SecondaryMap<Func, Vec<(Func, Site)>>);

#[derive(Clone, Copy, Default, PartialEq)]
enum Visit {
    #[default]
    NotYet,
    OnPath,
    Done,
}

/// How many functions of a cycle a message names.
const NAMES_SHOWN: usize = 8;

impl Linker {
    pub fn record_call(&mut self, caller: Func, callee: Func, site: Site) {
        self.calls.0[caller].push((callee, site));
    }

    pub(super) fn forbid_recursion(&mut self) {
        let mut visits = SecondaryMap::<Func, Visit>::new();
        for root in self.module.functions.keys() {
            // Each function on the path, with how many of its calls have been followed.
            let mut path = vec![(root, 0)];
            while let Some((caller, followed)) = path.pop() {
                let Some(&(callee, site)) =
                    self.calls.0[caller].get(followed).filter(|_| visits[caller] != Visit::Done)
                else {
                    visits[caller] = Visit::Done;
                    continue;
                };
                visits[caller] = Visit::OnPath;
                path.push((caller, followed + 1));
                if visits[callee] == Visit::OnPath {
                    let cycle = path.iter().map(|&(func, _)| func).skip_while(|&func| func != callee).take(NAMES_SHOWN);
                    let names: Vec<_> =
                        cycle.chain([callee]).map(|func| self.module.functions[func].name.as_str()).collect();
                    let cycle = names.join(" -> ");
                    return match site {
                        Some((unit, pos)) => {
                            self.error(unit, pos, format!("recursion is not allowed in OpenCL C: {cycle}"))
                        }
                        None => self.unplaced_error(&format!("recursion is not allowed in a kernel: {cycle}")),
                    };
                }
                path.push((callee, 0));
            }
        }
    }
}
