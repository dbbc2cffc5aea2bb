//! The integer functions against 128-bit arithmetic.

use builtins::Scalar;

use crate::evaluate::{Expectation, check};
use crate::values::{from_integer, integer_type, integer_types, range, to_integer, widths};

type Reference = fn(Scalar, [i128; 3]) -> i128;

fn saturate(ty: Scalar, value: i128) -> i128 {
    value.clamp(range(ty).0, range(ty).1)
}

fn mul_hi(ty: Scalar, x: i128, y: i128) -> i128 {
    // Only the product of two ulongs wraps, and it still fits the 128 bits.
    x.wrapping_mul(y) >> ty.bits()
}

const FUNCTIONS: &[(&str, Reference)] = &[
    ("abs(x)", |_, [x, ..]| x.abs()),
    ("abs_diff(x, y)", |_, [x, y, _]| (x - y).abs()),
    ("add_sat(x, y)", |ty, [x, y, _]| saturate(ty, x + y)),
    ("sub_sat(x, y)", |ty, [x, y, _]| saturate(ty, x - y)),
    ("hadd(x, y)", |_, [x, y, _]| (x + y) >> 1),
    ("rhadd(x, y)", |_, [x, y, _]| (x + y + 1) >> 1),
    ("min(x, y)", |_, [x, y, _]| x.min(y)),
    ("max(x, y)", |_, [x, y, _]| x.max(y)),
    ("clamp(x, min(y, z), max(y, z))", |_, [x, y, z]| x.clamp(y.min(z), y.max(z))),
    ("bit_reverse(x)", |ty, [x, ..]| (from_integer(ty, x).reverse_bits() >> (64 - ty.bits())).into()),
    ("bitfield_insert(x, y, 2, 5)", |_, [x, y, _]| x & !0x7c | y << 2 & 0x7c),
    ("bitfield_insert(x, y, 3, 0)", |_, [x, ..]| x),
    ("bitfield_insert(x, y, 0, 8 * sizeof(x) / vec_step(x))", |_, [_, y, _]| y),
    ("bitfield_extract_signed(x, 3, 4)", |_, [x, ..]| ((x >> 3 & 15) ^ 8) - 8),
    ("bitfield_extract_unsigned(x, 3, 5)", |_, [x, ..]| x >> 3 & 31),
    ("bitfield_extract_unsigned(x, 8, 0)", |_, _| 0),
    ("clz(x)", |ty, [x, ..]| (from_integer(ty, x).leading_zeros() + ty.bits() - 64).into()),
    ("ctz(x)", |ty, [x, ..]| x.trailing_zeros().min(ty.bits()).into()),
    ("popcount(x)", |ty, [x, ..]| from_integer(ty, x).count_ones().into()),
    ("mul_hi(x, y)", |ty, [x, y, _]| mul_hi(ty, x, y)),
    ("mad_hi(x, y, z)", |ty, [x, y, z]| mul_hi(ty, x, y) + z),
    ("mad_sat(x, y, z)", |ty, [x, y, z]| saturate(ty, x.saturating_mul(y).saturating_add(z))),
    ("rotate(x, y)", |ty, [x, y, _]| {
        let (bits, count) = (u128::from(from_integer(ty, x)), y.rem_euclid(ty.bits().into()) as u32);
        (bits << count | bits >> (ty.bits() - count)) as i128
    }),
    ("bitselect(x, y, z)", |_, [x, y, z]| x & !z | y & z),
];

#[test]
fn functions_of_every_type() {
    let mut widths = widths();
    for ty in integer_types().flat_map(|ty| [ty; 2]) {
        let expectation = |&(call, reference): &(&str, Reference)| {
            Expectation::new(ty, format!("as_T({call})"), move |row| {
                from_integer(ty, reference(ty, [0, 1, 2].map(|index| to_integer(ty, row[index]))))
            })
        };
        check(&[("x", ty), ("y", ty), ("z", ty)], widths.next().unwrap(), FUNCTIONS.iter().map(expectation).collect());
    }
}

#[test]
fn upsample_joins_two_halves() {
    for (ty, width) in integer_types().filter(|ty| ty.bits() < 64).zip(widths()) {
        let wide = integer_type(2 * ty.bits(), ty.is_signed_integer());
        let joined = Expectation::new(wide, "upsample(x, y)", move |row| row[0] << ty.bits() | row[1]);
        check(&[("x", ty), ("y", integer_type(ty.bits(), false))], width, vec![joined]);
    }
}

#[test]
fn products_of_24_bits() {
    for (ty, width) in [Scalar::Int, Scalar::UInt].into_iter().zip(widths()) {
        let product = move |row: &[u64]| (to_integer(ty, row[0]) >> 8) * (to_integer(ty, row[1]) >> 8);
        let expectations = vec![
            Expectation::new(ty, "mul24(x >> 8, y >> 8)", move |row| from_integer(ty, product(row))),
            Expectation::new(ty, "mad24(x >> 8, y >> 8, x)", move |row| {
                from_integer(ty, product(row) + i128::from(row[0]))
            }),
        ];
        check(&[("x", ty), ("y", ty)], width, expectations);
    }
}

#[test]
fn dot_products_take_each_operands_sign_and_saturate() {
    let source = "kernel void k(global long *out) {
        uint a = 0xff020304 + out[0], b = 0xfe010101;
        out[0] = dot(as_uchar4(a), as_uchar4(b)); out[1] = dot_4x8packed_ss_int(a, b);
        out[2] = dot_4x8packed_us_int(a, b); out[3] = dot(as_char4(a), as_uchar4(b));
        out[4] = dot_acc_sat_4x8packed_uu_uint(a, b, UINT_MAX - 9); out[5] = dot_acc_sat(as_uchar4(a), as_char4(b), INT_MIN);
    }";
    let expected = [255 * 254 + 9, 11, -501, -245, u32::MAX.into(), i32::MIN.into()];
    assert_eq!(crate::evaluate::run(source, 6, &[1], &[1]), expected);
}
