//! Seeing and changing variables.

use crate::scene::Scene;
use crate::session::debug;

#[test]
fn every_kind_of_value_can_be_read() {
    debug(&Scene::new("values", 1, 1), |s| {
        s.break_at("inner").enter("run").value("shadowed", "2").enter("next").at("outer").value("shadowed", "1");
        let values = [
            ("entry.key", "7"),
            ("entry.weight", "0.5"),
            ("bits.bits", "1065353216"),
            ("colour", "GREEN"),
            ("grid[1][2]", "6"),
            ("copy.values[0]", "1"),
            ("shared[2]", "22"),
            ("primes[3]", "7"),
            ("out[0]", "35"),
            ("v.x", "1.5"),
            ("v.w", "4"),
            ("bytes.sf", "200"),
            ("small.x", "-3"),
            ("narrow", "1.5"),
            ("image->width", "5"),
            ("image->channel_order", "CLK_RGBA"),
            ("image->channel_type", "CLK_UNORM_INT8"),
            ("sampler", "CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST"),
        ];
        for (expression, value) in values {
            s.value(expression, value);
        }
        s.evaluate("bytes").shows("s0 = 0, s1 = 1, s2 = 2,").shows("se = 14, sf = 200");
        s.either("whatis entry", "frame variable entry")
            .shows("Entry")
            .either("whatis v", "frame variable v")
            .shows("float4");
    });
}

#[test]
fn assignments_take_effect() {
    debug(&Scene::new("values", 1, 1), |s| {
        s.break_at("outer").enter("run").evaluate("shadowed = 1000").evaluate("v.y = 500").evaluate("bytes.s3 = 30");
        s.ends_with_sum(1530);
    });
}

#[test]
fn finish_prints_vectors_and_structs() {
    debug(&Scene::new("values", 1, 1), |s| {
        s.break_at("spread").break_at("entry_of").enter("run").enter("finish").shows("x = 1.5, y = 2, z = 3, w = 4");
        s.enter("continue").enter("finish").shows("key = 7, weight = 0.5");
    });
}
