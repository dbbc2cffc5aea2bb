//! MSVC names symbols after the file, so `clift.exe` would overwrite the `clift.pdb` of `clift.dll`.

use std::env;
use std::path::PathBuf;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("CARGO_CFG_TARGET_ENV").as_deref() == Ok("msvc") {
        let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
        println!("cargo::rustc-link-arg-bins=/PDB:{}", folder.join("clift-command.pdb").display());
    }
}
