//! Clift's SSA form of kernels, and the passes over it. It knows neither OpenCL C nor any machine.
//!
//! A front end fills a [`Module`] through [`Builder`], keeping every source variable in a [`Slot`]. Every operation
//! has one defined result for every input (see [`Op`]), so all forms of a kernel compute the same bits.
#![forbid(unsafe_code)]

pub mod abi;
pub mod analysis;
mod builder;
pub mod checks;
pub mod debug;
mod fold;
mod function;
pub mod legalise;
mod module;
mod numbering;
mod op;
pub mod passes;
mod range;
pub mod sub_group;
pub mod text;
mod types;
pub mod vectorise;
mod verify;
pub mod workgroup;

pub use builder::Builder;
pub use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
pub use debug::Loc;
pub use function::{
    Block, BlockData, Edge, Facts, Function, Inlining, Inst, Pattern, Slot, SlotData, Terminator, Value, Values,
};
pub use module::{
    ArgumentKind, Func, Global, GlobalData, Host, HostFunction, ImageAccess, ImageKind, Kernel, KernelArgument, Module,
    Relocation,
};
pub use op::{Access, AtomicOp, BinaryOp, CastOp, Comparison, Op, Query, UnaryOp};
pub use range::Range;
pub use sub_group::SubGroupOp;
pub use types::{Scalar, Space, Type};
pub use verify::{VerifyError, verify, verify_function};
