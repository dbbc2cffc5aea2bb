//! Link options that let one library be both an ICD and a drop-in `libOpenCL.so.1`.

use std::path::PathBuf;
use std::{env, fs};

/// The ICD loader's symbol versions. `abi/entry_points.rs` says which symbol is in which.
const VERSIONS: [&str; 8] = ["1.0", "1.1", "1.2", "2.0", "2.1", "2.2", "3.0", "3.1"];

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("linux") {
        return Ok(());
    }
    let script = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("versions.map");
    fs::write(&script, VERSIONS.map(|version| format!("OPENCL_{version} {{}};\n")).concat())?;
    // `-Xlinker` keeps a comma in the path from splitting it.
    println!("cargo::rustc-cdylib-link-arg=-Xlinker");
    println!("cargo::rustc-cdylib-link-arg=--version-script={}", script.display());
    // The dispatch table must reach our functions, not the loader's of the same names; and our threads and fork
    // handlers outlive any `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic-functions,-z,nodelete");
    Ok(())
}
