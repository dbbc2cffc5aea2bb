//! Branches and loops whose ways store to the same few places, which the optimiser may merge into one store.

use super::Code;
use super::program::{Generator, Place};
use super::types::UINT;

impl Generator<'_> {
    pub(super) fn branching_stores(&mut self) -> Code {
        let mut places = [(); 2].map(|()| Place { code: self.cell(), ty: UINT.times(1) });
        // No NaN may stay in memory, since its payload is not defined.
        let uses_stream = !self.launch.stream_type.scalar.is_float && self.rng.bool();
        if uses_stream {
            places[0] = Place { code: Code::both("stream[gid]"), ty: self.launch.stream_type };
        }
        let before = if self.rng.bool() { self.store(&places[0], "=") } else { Code::default() };
        let template = if uses_stream { "if (gid < n) {\n$0$1}\n" } else { "$0$1" };
        Code::fill(template, &[&before, &self.ways(&places, 2)])
    }

    fn ways(&mut self, places: &[Place; 2], depth: u32) -> Code {
        let mut way =
            || if depth > 1 && self.rng.u32(0..3) == 0 { self.ways(places, depth - 1) } else { self.way(places) };
        let (first, second) = (way(), way());
        let e = format!("e{}", self.next_number());
        let template = match self.rng.u32(0..6) {
            0 => "if $0 {\n$1}\n".to_owned(),
            1 => format!("for (int {e} = 0; {e} < w % 4; {e}++) {{\n$1if $0 break;\n$2}}\n"),
            _ => "if $0 {\n$1} else {\n$2}\n".to_owned(),
        };
        Code::fill(&template, &[&self.condition(1), &first, &second])
    }

    /// Mostly stores to the first place, among accesses that may or may not overlap it.
    fn way(&mut self, places: &[Place; 2]) -> Code {
        let mut code = Code::default();
        for _ in 0..self.pick(&[1, 1, 2, 3]) {
            let (place, op) = (&places[self.pick(&[0, 0, 0, 1])], self.pick(&["=", "=", "+="]));
            code.push(&if self.rng.u32(0..5) == 0 { Self::hashed(place) } else { self.store(place, op) });
        }
        code
    }
}
