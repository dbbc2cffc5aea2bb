//! The language, by kernels that check themselves. Each counts its checks, and keeps the line of the first that fails.

use conformance::Context;

const CHECK: &str = "-D CHECK(...)=(report[0]++,(__VA_ARGS__)||report[1]||(report[1]=__LINE__))";

fn run(source: &str, options: &str) {
    let context = Context::new();
    for form in ["", "-g"] {
        let kernel = context.build(source, &format!("{CHECK} -Werror {options} {form}")).unwrap().kernel("test");
        let report = context.zeros::<i32>(2);
        // `one` keeps the checks from being folded away.
        context.run(&kernel, &[&report, &1], &[1], None);
        assert_eq!(report.read(), [source.matches("CHECK(").count() as i32, 0], "[checks, failing line] with '{form}'");
    }
}

#[test]
fn scalars() {
    run(include_str!("scalars.cl"), "");
}

#[test]
fn vectors() {
    run(include_str!("vectors.cl"), "");
}

#[test]
fn aggregates() {
    run(include_str!("aggregates.cl"), "");
}

#[test]
fn control_flow() {
    run(include_str!("control.cl"), "");
}

#[test]
fn gnu_extensions() {
    run(include_str!("gnu.cl"), "");
}

#[test]
fn generic_address_space() {
    run(include_str!("generic.cl"), "-cl-std=CL3.0");
}
