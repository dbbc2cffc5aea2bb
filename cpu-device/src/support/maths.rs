//! The maths that the built-in library leaves to the host. It comes from the `libm` crate rather than the system's, so
//! that results are the same everywhere and `errno` is left alone.

use crate::backend::kernel_fn;

macro_rules! host_functions {
    ($(fn $name:ident($($parameter:ident: $ty:ty),*) -> $result:ty = $body:expr;)*) => {
        $(kernel_fn! { fn $name($($parameter: $ty),*) -> $result { $body } })*

        pub(super) fn lookup(name: &str) -> Option<*const u8> {
            match name {
                $(stringify!($name) => Some($name as *const u8),)*
                _ => None,
            }
        }
    };
}

host_functions! {
    fn sin(x: f64) -> f64 = libm::sin(x);
    fn cos(x: f64) -> f64 = libm::cos(x);
    fn tan(x: f64) -> f64 = libm::tan(x);
    fn log(x: f64) -> f64 = libm::log(x);
    fn log2(x: f64) -> f64 = libm::log2(x);
    fn log10(x: f64) -> f64 = libm::log10(x);
    fn log1p(x: f64) -> f64 = libm::log1p(x);
    fn cbrt(x: f64) -> f64 = libm::cbrt(x);
    fn pow(x: f64, y: f64) -> f64 = libm::pow(x, y);
    fn pown(x: f64, n: i32) -> f64 = libm::pow(x, n.into());
    fn ldexp(x: f64, n: i32) -> f64 = libm::scalbn(x, n);
    fn fmod(x: f64, y: f64) -> f64 = libm::fmod(x, y);
    fn remainder(x: f64, y: f64) -> f64 = libm::remainder(x, y);
    fn remquo_quotient(x: f64, y: f64) -> i32 = libm::remquo(x, y).1 % 128;
    fn tgamma(x: f64) -> f64 = libm::tgamma(x);
    fn lgamma(x: f64) -> f64 = libm::lgamma(x);
    fn lgamma_sign(x: f64) -> i32 = if x <= 0.0 && x == x.floor() { 0 } else { libm::lgamma_r(x).1 };
}
