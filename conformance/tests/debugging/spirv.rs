//! Programs that arrive as SPIR-V are debugged in the source that Clang was given.

use std::process::Command;

use conformance::host;

use crate::scene::Scene;
use crate::session::debug;

fn compiled(scene: Scene, clang: &[&str]) -> Scene {
    let mut command = Command::new(host::repository().join("scripts/to-spirv"));
    let module = host::succeed(command.current_dir(scene.folder()).args(clang)).stdout;
    std::fs::write(scene.folder().join("module.spv"), module).unwrap();
    scene.built("spirv", "module.spv", "-g")
}

#[test]
fn lines_calls_and_scopes_are_those_of_the_source() {
    debug(&compiled(Scene::new("plain", 4, 1), &["-g", "-O0", "-cl-std=CL3.0", "kernels.cl"]), |s| {
        s.enter("b plain").enter("run").at("plain").value("n", "7").delete_breakpoints();
        s.break_if("call", "i == 2").enter("continue").enter("step").at("twice").value("value", "2").enter("finish");
        s.delete_breakpoints().break_at("body").enter("continue").value("turn", "0").value("total", "4");
        s.delete_breakpoints().break_at("tripled").enter("continue").at("tripled");
        s.delete_breakpoints().ends_with_sum(96);
    });
}

#[test]
fn values_keep_their_types() {
    debug(&compiled(Scene::new("values", 1, 1), &["-g", "-O0", "-cl-std=CL3.0", "kernels.cl"]), |s| {
        s.break_at("inner").enter("run").value("shadowed", "2").enter("next").value("shadowed", "1");
        s.value("entry.weight", "0.5").value("bits.bits", "1065353216").value("colour", "GREEN");
        s.value("grid[1][2]", "6").value("shared[2]", "22").value("primes[3]", "7").value("v.w", "4");
        s.value("image->width", "5").evaluate("sampler").shows("CLK_ADDRESS_CLAMP");
    });
}

#[test]
fn optimised_code_shows_the_values_that_it_has_kept() {
    debug(&compiled(Scene::new("optimised", 4, 4), &["-g", "-O2", "optimised.cl"]), |s| {
        s.break_if("kept", "id == 3").enter("run").at("kept").value("product", "21").value("n", "7");
    });
}

#[test]
fn classes_lambdas_and_references_work_as_on_the_host() {
    debug(&compiled(Scene::new("classes", 1, 1), &["-x", "clcpp", "-g", "-O0", "classes.clcpp"]), |s| {
        s.break_at("method").break_at("lambda").enter("run").at("method").value("value + 0", "2");
        s.value("this->factor", "7").value("this->uses", "1").value("this->mode", "5").value("this->flags", "17");
        s.enter("continue").at("lambda").value("points", "14").value("this->bonus", "100");
        if !s.is_lldb {
            s.value("bonus", "100").value("scaler.uses", "1");
        }
        s.break_at("inlined").enter("continue").at("inlined").value("whole", "114").enter("up").at("inlined call");
        s.value("total", "114").ends_with_sum(171);
    });
}
