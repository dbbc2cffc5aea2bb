//! The text form of the IR, for people and for tests. [`parse`] reads the functions that `Display` writes.
//!
//! ```text
//! function scale -> void {
//!   slot0 = 16 align 4
//! b0(v0: ptr, v1: f32):
//!   v2 = shl i64 global_id.0, i64:2
//!   v3 = ptradd ptr v0, v2
//!   v4 = load.global f32 v3
//!   v5 = fmul f32 v4, v1
//!   store.global void v3, v5
//!   return
//! }
//! ```

mod parse;
mod print;

pub use parse::{ParseError, parse};
