//! Clang turns calls of built-ins into instructions, which must come back as the same built-ins.
//!
//! A run takes a few overloads of each name. `OVERLOADS_PER_NAME=100000` takes all that suit this test.

use builtins::{Overload, Scalar, Type};
use cl_sys as cl;
use conformance::{Context, Program, spirv};
use kernel_ir::Space;

const OPTIONS: &str = "-cl-std=CL3.0";
const CALLS_PER_KERNEL: usize = 250;
/// Half a sub-group is left over.
const ITEMS: usize = 24;
/// Each call of each work-item has a cell of 128 bytes for its result and one for each argument.
const CELLS: usize = 6;

/// Parts of the names of functions whose arguments cannot be random.
const LEFT_OUT: &[&str] =
    &["printf", "async_", "_explicit", "barrier", "fence", "to_", "clustered", "work_group_broadcast", "prefetch"];

fn suits(overload: &Overload) -> bool {
    let is_data = |ty: &Type| match ty {
        Type::Number(number) => number.scalar != Scalar::Bool,
        Type::Pointer(pointer) => pointer.space == Space::Global,
        _ => false,
    };
    // The fourth lane of three is undefined.
    let shows_padding =
        overload.name().starts_with("as_") && overload.params[0].number().is_some_and(|it| it.lanes == 3);
    overload.params.iter().all(is_data) && overload.params.len() < CELLS && !shows_padding
}

fn statement(number: usize, overload: &Overload) -> String {
    let (name, cell) = (overload.name(), |index| format!("(cells + {})", number * CELLS + index));
    let has_index = name.starts_with("get_") || name.starts_with("vload") || name.starts_with("vstore");
    let argument = |(index, ty): (usize, &Type)| match ty {
        Type::Number(_) if has_index && index == usize::from(name.starts_with("vstore")) => format!("({ty})0"),
        Type::Number(_) => format!("*(global {ty} *){}", cell(1 + index)),
        _ => format!("({ty}){}", cell(1 + index)),
    };
    let call = format!("{name}({})", overload.params.iter().enumerate().map(argument).collect::<Vec<_>>().join(", "));
    match overload.result {
        // Clang writes a fourth lane too.
        Type::Number(result) if result.lanes == 3 => {
            format!("vstore3({call}, 0, (global {} *){});\n", result.element(), cell(0))
        }
        Type::Number(result) => format!("*(global {result} *){} = {call};\n", cell(0)),
        _ => format!("{call};\n"),
    }
}

/// The source of a kernel and its module. Statements that Clang refuses are emptied: the library has more overloads.
fn compile(statements: &mut [String]) -> (String, Vec<u8>) {
    let head = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void k(global long16 *cells) {";
    let source = format!("{head} cells += get_global_id(0) * {};\n{}}}", statements.len() * CELLS, statements.concat());
    match spirv::compile(&source, &format!("{OPTIONS} -O0 -ferror-limit=0 -fno-caret-diagnostics")) {
        Ok(module) => (source, module),
        Err(messages) => {
            let errors = messages.lines().filter(|line| line.starts_with("<stdin>") && line.contains(" error: "));
            let lines: Vec<usize> = errors.map(|error| error.split(':').nth(1).unwrap().parse().unwrap()).collect();
            assert!((1..statements.len() / 2).contains(&lines.len()), "{messages}");
            lines.into_iter().for_each(|line| statements[line - 3] = "\n".into());
            compile(statements)
        }
    }
}

/// The statements whose effects differ.
fn compare(context: &Context, overloads: &[Overload], rng: &mut fastrand::Rng) -> Vec<String> {
    let mut statements: Vec<String> = overloads.iter().enumerate().map(|(at, it)| statement(at, it)).collect();
    let (cells, (source, module)) = (overloads.len() * CELLS, compile(&mut statements));
    // No float of any width is a NaN, whose payloads may differ.
    let data: Vec<u8> = (0..ITEMS * cells * 128).map(|_| rng.u8(..) & !4).collect();
    let run = |program: Program| {
        let buffer = context.buffer(&data);
        let kernel = program.build(&format!("{OPTIONS} -cl-opt-disable")).unwrap().kernel("k");
        context.run(&kernel, &[&buffer], &[ITEMS], Some(&[ITEMS]));
        buffer.read()
    };
    let (expected, found) = (run(context.source(&source)), run(context.il(&module).unwrap()));
    let pairs = expected.chunks(CELLS * 128).zip(found.chunks(CELLS * 128)).zip(statements.iter().cycle());
    let wrong = pairs.filter(|((expected, found), _)| expected != found).map(|(_, statement)| statement.clone());
    wrong.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

#[test]
fn functions_of_numbers_give_the_bits_that_they_give_in_source() {
    let per_name = std::env::var("OVERLOADS_PER_NAME").map_or(1, |count| count.parse().unwrap());
    let (context, mut rng) = (Context::new(), fastrand::Rng::with_seed(1));
    let names = builtins::names().filter(|name| !LEFT_OUT.iter().any(|part| name.contains(part)));
    let sample = |name: String| {
        // Most names are those of conversions.
        let count = if name.starts_with("convert_") && rng.usize(..4) > 0 { per_name - 1 } else { per_name };
        let overloads = builtins::lookup(&name).unwrap().overloads().into_iter().filter(suits);
        rng.choose_multiple(overloads, count)
    };
    let overloads: Vec<Overload> = names.flat_map(sample).collect();
    let wrong: String = overloads.chunks(CALLS_PER_KERNEL).flat_map(|it| compare(&context, it, &mut rng)).collect();
    assert!(wrong.is_empty() && overloads.len() > 400, "{wrong}");
}

#[test]
fn images_and_group_functions_work_as_in_source() {
    let (context, source) = (Context::new(), include_str!("images.cl"));
    let run = |program: Program| {
        let pixels: Vec<u8> = (0..4 * 4 * 3 * 2).map(|at| (at * 37) as u8).collect();
        let image = |kind, channels, region| context.image(kind, (cl::CL_RGBA, channels), region, &pixels);
        let [real, signed, unsigned] = [cl::CL_UNORM_INT8, cl::CL_SIGNED_INT8, cl::CL_UNSIGNED_INT8];
        let flat = image(cl::CL_MEM_OBJECT_IMAGE2D, real, [8, 3, 1]);
        let solid = image(cl::CL_MEM_OBJECT_IMAGE3D, signed, [4, 3, 2]);
        let rows = image(cl::CL_MEM_OBJECT_IMAGE1D_ARRAY, unsigned, [6, 4, 1]);
        let written = image(cl::CL_MEM_OBJECT_IMAGE2D_ARRAY, signed, [4, 3, 2]);
        let (out, sampler) =
            (context.zeros::<i32>(8 * 4 * 16), context.sampler(true, cl::CL_ADDRESS_REPEAT, cl::CL_FILTER_LINEAR));
        let kernel = program.build(OPTIONS).unwrap().kernel("k");
        context.run(&kernel, &[&out, &flat, &solid, &rows, &written, &sampler], &[8], Some(&[8]));
        (out.read(), written.read())
    };
    let expected = run(context.source(source));
    for level in ["-O0", "-O2"] {
        assert_eq!(run(context.il(&spirv::compile(source, &format!("{OPTIONS} {level}")).unwrap()).unwrap()), expected);
    }
}
