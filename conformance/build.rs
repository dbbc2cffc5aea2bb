//! `cl-sys` links `OpenCL`, and a cross toolchain has none of its own.

fn main() {
    println!("cargo::rerun-if-env-changed=CONFORMANCE_LINK_FOLDER");
    if let Ok(folder) = std::env::var("CONFORMANCE_LINK_FOLDER") {
        println!("cargo::rustc-link-search=native={folder}");
    }
}
