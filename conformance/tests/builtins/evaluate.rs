//! Runs expressions and small kernels, always as both fast and debug code, which must agree.

use std::fmt::Write;

use builtins::{Number, Scalar};
use conformance::{Argument, Context};

use crate::values::{columns, same};

pub const PRAGMAS: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";
pub const FORMS: [&str; 2] = ["-cl-std=CL3.0", "-cl-std=CL3.0 -g"];

/// Runs the kernel with a buffer for each argument, and gives their bytes afterwards.
fn launch(
    source: &str,
    options: &str,
    contents: &[Vec<u8>],
    global: &[usize],
    local: Option<&[usize]>,
) -> Vec<Vec<u8>> {
    let context = Context::new();
    let buffers: Vec<_> = contents.iter().map(|bytes| context.buffer(bytes)).collect();
    let arguments: Vec<_> = buffers.iter().map(|buffer| buffer as &dyn Argument).collect();
    context.run(&context.kernel(source, options), &arguments, global, local);
    buffers.iter().map(|buffer| buffer.read()).collect()
}

fn to_bytes(ty: Scalar, values: impl Iterator<Item = u64>) -> Vec<u8> {
    values.flat_map(|value| value.to_le_bytes().into_iter().take(ty.bits() as usize / 8)).collect()
}

fn from_bytes(ty: Scalar, bytes: &[u8]) -> Vec<u64> {
    let value = |bytes: &[u8]| bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
    bytes.chunks(ty.bits() as usize / 8).map(value).collect()
}

/// Runs `kernel void k(global long *out)` with `count` zeros, and gives what they have become.
pub fn run(source: &str, count: usize, global: &[usize], local: &[usize]) -> Vec<i64> {
    let [fast, debug] = FORMS.map(|options| {
        let buffers = launch(&format!("{PRAGMAS}{source}"), options, &[vec![0; 8 * count]], global, Some(local));
        from_bytes(Scalar::Long, &buffers[0]).into_iter().map(|bits| bits as i64).collect::<Vec<_>>()
    });
    assert_eq!(fast, debug, "the fast and the debug form differ:\n{source}");
    fast
}

/// Evaluates each of `outputs` for each row of `inputs`, `width` rows at a time as the lanes of vectors.
///
/// In an expression, `T` is the type of the first parameter, `convert_T` and `as_T` give it, and `N` stands for the
/// width at the end of a type's name.
pub fn evaluate(
    parameters: &[(&str, Scalar)],
    inputs: &[Vec<u64>],
    width: u8,
    outputs: &[(Scalar, String)],
) -> Vec<Vec<u64>> {
    let rows = inputs[0].len();
    let padded = rows.next_multiple_of(width.into());
    let given = parameters
        .iter()
        .zip(inputs)
        .map(|((_, ty), column)| to_bytes(*ty, column.iter().copied().cycle().take(padded)));
    let buffers: Vec<_> =
        given.chain(outputs.iter().map(|(ty, _)| to_bytes(*ty, vec![0; padded].into_iter()))).collect();
    let source = kernel_source(parameters, width, outputs);
    let [fast, debug] = FORMS.map(|options| {
        let buffers = launch(&source, options, &buffers, &[padded / usize::from(width)], None);
        let results = outputs.iter().zip(&buffers[inputs.len()..]);
        results.map(|((ty, _), bytes)| from_bytes(*ty, bytes)[..rows].to_vec()).collect::<Vec<_>>()
    });
    for (((ty, call), fast), debug) in outputs.iter().zip(&fast).zip(&debug) {
        if let Some(row) = (0..rows).find(|&row| !same(*ty, fast[row], debug[row])) {
            let arguments: Vec<_> = inputs.iter().map(|column| column[row]).collect();
            panic!("{call} of {parameters:?} x{width} = {arguments:x?}: fast {:x}, debug {:x}", fast[row], debug[row]);
        }
    }
    fast
}

fn kernel_source(parameters: &[(&str, Scalar)], lanes: u8, outputs: &[(Scalar, String)]) -> String {
    let (mut declarations, mut body) = (Vec::new(), String::new());
    for &(name, scalar) in parameters {
        declarations.push(format!("global const {} *in_{name}", scalar.name()));
        let value = if lanes == 1 { format!("in_{name}[i]") } else { format!("vload{lanes}(i, in_{name})") };
        writeln!(body, "{} {name} = {value};", Number { scalar, lanes }).unwrap();
    }
    let suffix = if lanes == 1 { String::new() } else { lanes.to_string() };
    for (index, (scalar, expression)) in outputs.iter().enumerate() {
        declarations.push(format!("global {} *out_{index}", scalar.name()));
        let with_width =
            |text: String, ty: Scalar| text.replace(&format!("{}N", ty.name()), &format!("{}{suffix}", ty.name()));
        let value = Scalar::NUMBERS.into_iter().fold(expression.clone(), with_width);
        match lanes {
            1 => writeln!(body, "out_{index}[i] = {value};").unwrap(),
            _ => writeln!(body, "vstore{lanes}({value}, i, out_{index});").unwrap(),
        }
    }
    let first = Number { scalar: parameters[0].1, lanes };
    format!(
        "{PRAGMAS}#define T {first}\n#define convert_T convert_{first}\n#define as_T as_{first}\n\
         kernel void k({}) {{\nsize_t i = get_global_id(0);\n{body}}}",
        declarations.join(", ")
    )
}

/// The bits of a result from those of the arguments, or `None` where it is not defined.
type Reference = Box<dyn Fn(&[u64]) -> Option<u64>>;

/// An expression with its exact result.
pub struct Expectation {
    output: (Scalar, String),
    reference: Reference,
}

impl Expectation {
    pub fn new(ty: Scalar, call: impl Into<String>, reference: impl Fn(&[u64]) -> u64 + 'static) -> Self {
        Self::partial(ty, call, move |row| Some(reference(row)))
    }

    pub fn partial(ty: Scalar, call: impl Into<String>, reference: impl Fn(&[u64]) -> Option<u64> + 'static) -> Self {
        Self { output: (ty, call.into()), reference: Box::new(reference) }
    }
}

/// Tries each expectation on special and random values.
pub fn check(parameters: &[(&str, Scalar)], width: u8, expectations: Vec<Expectation>) {
    let inputs = columns(&parameters.iter().map(|(_, ty)| *ty).collect::<Vec<_>>(), 1000);
    let outputs: Vec<_> = expectations.iter().map(|expectation| expectation.output.clone()).collect();
    let all_results = evaluate(parameters, &inputs, width, &outputs);
    for (Expectation { output: (ty, call), reference }, results) in expectations.iter().zip(all_results) {
        for (index, got) in results.into_iter().enumerate() {
            let row: Vec<u64> = inputs.iter().map(|column| column[index]).collect();
            let expected = reference(&row).unwrap_or(got);
            assert!(
                same(*ty, got, expected),
                "{call} of {parameters:?} x{width} = {row:x?}: {got:x}, not {expected:x}"
            );
        }
    }
}
