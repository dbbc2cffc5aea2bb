//! Kernels of the shapes that real programs and code generators bring, each run as every kind of code.

mod arithmetic;
mod extremes;
mod generated;
mod idioms;
mod indexes;
mod loops;
mod stores;

use std::{env, thread};

use conformance::host;

/// Settings are read once, so each kind of code gets a process of its own, which runs only the calling test.
/// Gives the log of the last, specialised code; but nothing in those processes themselves.
fn in_every_form(test: impl FnOnce()) -> Option<String> {
    const IS_CHILD: &str = "CONFORMANCE_FORM";
    if env::var_os(IS_CHILD).is_some() {
        test();
        return None;
    }
    let name = thread::current().name().expect("the harness names a test's thread").to_owned();
    let forms =
        [("CLIFT_DEBUG", "1"), ("CLIFT_TIER", "quick"), ("CLIFT_TIER", "vector"), ("CLIFT_TIER", "specialised")];
    let [.., log] = forms.map(|(setting, value)| {
        let mut child = host::own_command();
        child.args(["--exact", &name]).env(IS_CHILD, value).env(setting, value).env("CLIFT_LOG", "info");
        let output = host::succeed(&mut child);
        assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{name} did not run");
        String::from_utf8_lossy(&output.stderr).into_owned()
    });
    Some(log)
}
