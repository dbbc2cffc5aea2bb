//! Overloads compile, in both forms, and have the types that the library declares.
//!
//! A run takes a few of each name. `OVERLOADS_PER_NAME=100000` takes all of them.

use builtins::{IMAGE_ACCESSES, IMAGE_KINDS, Overload, Type};
use conformance::Context;

use crate::evaluate::{FORMS, PRAGMAS};

const CALLS_PER_KERNEL: usize = 60;

fn argument(ty: Type) -> String {
    match ty {
        Type::Number(number) => format!("*(global {number} *)global_memory"),
        Type::Pointer(pointer) => format!("({pointer}){}_memory", pointer.space.name()),
        Type::Image(kind, access) => format!("image_{}_{}", kind as usize, access as usize),
        Type::Sampler => "sampler".to_owned(),
        Type::Event | Type::Void => "event".to_owned(),
    }
}

fn statement(overload: &Overload) -> String {
    let arguments: Vec<_> = overload.params.iter().copied().map(argument).collect();
    let call = format!("{}({})", overload.name(), arguments.join(", "));
    match overload.result {
        Type::Number(result) => format!(
            "_Static_assert(sizeof({call}) == sizeof({result}), \"\"); *(volatile global {result} *)global_memory = {call};\n"
        ),
        _ => format!("{call};\n"),
    }
}

fn kernel(overloads: &[Overload]) -> String {
    let images = IMAGE_KINDS.iter().flat_map(|&(kind, name)| {
        IMAGE_ACCESSES.map(|(access, mode)| format!(", {mode} {name} {}", argument(Type::Image(kind, access))))
    });
    format!(
        "{PRAGMAS}kernel void k(global void *global_memory, local void *local_memory, constant void *constant_memory,
                                sampler_t sampler{}) {{
            long16 private_memory[2] = {{0}};
            generic void *generic_memory = global_memory;
            event_t event = 0;
            {}}}",
        images.collect::<String>(),
        overloads.iter().map(statement).collect::<String>()
    )
}

#[test]
fn every_name_compiles() {
    let per_name = std::env::var("OVERLOADS_PER_NAME").map_or(2, |count| count.parse().unwrap());
    let mut rng = fastrand::Rng::with_seed(1);
    let sample = |name: String| rng.choose_multiple(builtins::lookup(&name).unwrap().overloads(), per_name);
    let overloads: Vec<Overload> = builtins::names().filter(|name| name != "printf").flat_map(sample).collect();
    let context = Context::new();
    let failure = |overloads: &[Overload]| FORMS.iter().find_map(|form| context.build(kernel(overloads), form).err());
    let mut report = String::new();
    for chunk in overloads.chunks(CALLS_PER_KERNEL) {
        if let Some(error) = failure(chunk) {
            let culprits = chunk.chunks(1).filter(|alone| failure(alone).is_some());
            report += &format!("{error:?}{}", culprits.map(|alone| statement(&alone[0])).collect::<String>());
        }
    }
    assert!(report.is_empty(), "{report}");
}
