//! The front end through its public interface. What programs compute is tested in `conformance/tests/language`.

mod diagnostics;
mod limits;
mod linking;
mod preprocessor;
mod sources;

use std::sync::Arc;

use clc_frontend::{Header, Options, Outcome, STACK_BYTES, Stage, Unit};
use kernel_ir::Module;

fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
    std::thread::scope(|scope| builder.spawn_scoped(scope, work).unwrap().join().unwrap())
}

fn compile(source: impl AsRef<[u8]>, options: &str, headers: &[(&str, &str)]) -> Outcome<Unit> {
    let (source, options) = (source.as_ref(), Options::parse(options.as_bytes(), Stage::Build).unwrap());
    let headers: Vec<_> =
        headers.iter().map(|(name, text)| Header { name: name.as_bytes(), text: text.as_bytes() }).collect();
    on_large_stack(|| clc_frontend::compile(source, &options, &headers))
}

/// Links what has compiled, checks the IR, and joins the logs.
fn link(compiled: impl IntoIterator<Item = Outcome<Unit>>) -> Outcome<Module> {
    let (units, log): (Vec<_>, String) =
        compiled.into_iter().map(|outcome| (outcome.value.map(Arc::new), outcome.log)).unzip();
    let Some(units) = units.into_iter().collect::<Option<Vec<_>>>() else { return Outcome { value: None, log } };
    let linked = on_large_stack(|| clc_frontend::link(&units));
    Outcome { value: linked.value.inspect(|module| kernel_ir::verify(module).unwrap()), log: log + &linked.log }
}

fn build(source: impl AsRef<[u8]>, options: &str) -> Outcome<Module> {
    link([compile(source, options, &[])])
}

#[track_caller]
fn built(outcome: Outcome<Module>) -> Module {
    outcome.value.unwrap_or_else(|| panic!("the build failed:\n{}", outcome.log))
}

#[track_caller]
fn assert_fails(outcome: Outcome<Module>, message: &str) {
    assert!(outcome.value.is_none() && outcome.log.contains(message), "expected '{message}' in:\n{}", outcome.log);
}
