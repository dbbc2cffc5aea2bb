//! What Clang makes of whole programs, with and without its optimiser.

use std::process::Command;

use conformance::{host, spirv};

use crate::run;

#[test]
fn random_kernels_agree_with_the_oracle_in_every_form() {
    for (level, first) in [("-O0", "0"), ("-O2", "20")] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_random-kernels"));
        command.args(["--spirv", level, "run", first, "20"]).env("CONFORMANCE_LIBRARY", host::library());
        let report = String::from_utf8(host::succeed(&mut command).stdout).unwrap();
        // The translator gives up on a few.
        let (count, verdict) = report.split_once(' ').unwrap();
        assert!(count.parse::<u32>().unwrap() >= 14 && verdict.ends_with(": 0 failures\n"), "{report}");
    }
}

#[test]
fn cpp_for_opencl_runs() {
    let source = "
        struct Base { long scale; };
        template <int N> struct Polynomial : Base {
            long terms[N];
            Polynomial(long first) : Base{2} { for (long &term : terms) term = first++; }
            long operator()(long x) const { long sum = 0; for (long term : terms) sum = sum * x + term; return scale * sum; }
        };
        template <typename F> auto twice(F f) { return [=](long x) { return f(f(x)); }; }
        kernel void k(global long *out, long x) {
            Polynomial<3> p(x);
            out[0] = p(10);
            out[1] = twice([&](long y) { return y * x + p.terms[2]; })(1);
        }";
    for options in ["-O0 -g", "-O2"] {
        assert_eq!(run(&spirv::compile(source, &format!("-x clcpp {options}")).unwrap(), 4), [912, 46]);
    }
}
