//! The built-in functions of OpenCL C, each against a reference of its own.

mod accuracy;
mod conversions;
mod evaluate;
mod geometric;
mod images;
mod integers;
mod memory;
mod overloads;
mod printf;
mod relational;
mod sub_groups;
mod values;
mod work_groups;
