//! Random kernels give the same bits in every form as their translation to C does.

use std::process::Command;

#[test]
fn every_form_agrees_with_the_oracle() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_random-kernels"));
    let output =
        command.args(["run", "0", "200"]).env("CONFORMANCE_LIBRARY", conformance::host::library()).output().unwrap();
    let (report, errors) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert_eq!(report, "200 kernels in 8 forms: 0 failures\n", "{errors}");
}
