//! Link options that let one library be both an ICD and a drop-in for the loader.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// The ICD loader's symbol versions. `abi/entry_points.rs` says which symbol is in which.
const VERSIONS: [&str; 8] = ["1.0", "1.1", "1.2", "2.0", "2.1", "2.2", "3.0", "3.1"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    match (&*setting("CARGO_CFG_TARGET_OS"), &*setting("CARGO_CFG_TARGET_ARCH")) {
        ("linux", "x86_64") => version_symbols()?,
        ("linux", "aarch64") => use_lld().and_then(|()| version_symbols())?,
        ("windows", "x86_64") if setting("CARGO_CFG_TARGET_ENV") == "gnu" => name_functions_in_a_pdb(),
        ("windows", "x86_64") => {}
        _ => println!("cargo::error=Clift builds for x86-64 Linux, AArch64 Linux and x64 Windows"),
    }
    Ok(())
}

fn setting(name: &str) -> String {
    env::var(name).unwrap_or_else(|error| panic!("cargo sets {name}: {error}"))
}

/// `-Xlinker` keeps a comma in a path from splitting it.
fn tell_linker(option: &str) {
    println!("cargo::rustc-cdylib-link-arg=-Xlinker");
    println!("cargo::rustc-cdylib-link-arg={option}");
}

fn version_symbols() -> io::Result<()> {
    let script = PathBuf::from(setting("OUT_DIR")).join("versions.map");
    fs::write(&script, VERSIONS.map(|version| format!("OPENCL_{version} {{}};\n")).concat())?;
    tell_linker(&format!("--version-script={}", script.display()));
    // The dispatch table must reach our functions, not the loader's of the same names; and our threads and fork
    // handlers outlive any `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic-functions,-z,nodelete");
    Ok(())
}

/// GNU ld takes no second version script. Rust comes with lld, but uses it unasked only on x86-64.
fn use_lld() -> io::Result<()> {
    let printed = Command::new(setting("RUSTC")).args(["--print", "sysroot"]).output()?.stdout;
    let tools = Path::new(String::from_utf8_lossy(&printed).trim()).join("lib/rustlib").join(setting("HOST"));
    println!("cargo::rustc-cdylib-link-arg=-B{}", tools.join("bin/gcc-ld").display());
    println!("cargo::rustc-cdylib-link-arg=-fuse-ld=lld");
    Ok(())
}

/// Visual Studio reads none of the GNU toolchain's own symbols. The PDB goes beside the library, as MSVC's does.
fn name_functions_in_a_pdb() {
    let out = PathBuf::from(setting("OUT_DIR"));
    let profile = out.ancestors().nth(3).expect("OUT_DIR is in the profile's folder");
    tell_linker(&format!("--pdb={}", profile.join("clift.pdb").display()));
}
