//! Source files as people save them, and the lines that a debugger is given.

use std::path::PathBuf;

use clc_frontend::Unit;
use kernel_ir::{Module, Op};

use crate::{assert_fails, build, built, compile, link};

const SOURCE: &str = "// note\n#define PUT(x) \\\n  *p = x\nkernel void k(global int *p) {\n  PUT(1\\\n2);\n}\n";

/// The file and line of the kernel's store to global memory.
fn line_of_store(module: &Module) -> (Option<PathBuf>, u32) {
    let function = &module.functions[module.kernels[0].function];
    let store = function.insts().filter(|&inst| matches!(function.op(inst), Op::Store(_))).last().unwrap();
    let position = module.debug.position(function.values[store].loc).unwrap();
    (module.debug.files[position.file].path.clone(), position.line)
}

#[test]
fn saved_forms_give_the_clean_result() {
    let clean = built(build(SOURCE, ""));
    let variants = [
        format!("\u{feff}{SOURCE}").into_bytes(),
        SOURCE.replace('\n', "\r\n").into_bytes(),
        SOURCE.replace('\n', "\r").into_bytes(),
        SOURCE.replace("\\\n", "\\ \t\n").replace("  ", "\u{a0}").into_bytes(),
        SOURCE.replace('{', "??<").replace('}', "%>").into_bytes(),
        SOURCE.trim_end().into(),
        format!("{SOURCE}\0").into_bytes(),
        [b"/* \xE9\xFF\0\x83\x5C */", SOURCE.as_bytes()].concat(),
    ];
    for variant in variants {
        let module = built(build(&variant, "-Werror"));
        assert_eq!(
            (module.to_string(), line_of_store(&module)),
            (clean.to_string(), (None, 5)),
            "{}",
            variant.escape_ascii()
        );
    }
    let wide: Vec<u8> = format!("\u{feff}{SOURCE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_fails(build(wide, ""), "is in UTF-16");
}

#[test]
fn lines_belong_to_the_file_only_where_it_matches() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my kernel.txt");
    let options = format!("-g -s \"{}\"", path.display());
    let check = |text: &str, expected: (Option<&PathBuf>, u32), note: &str| {
        let outcome = build(text, &options);
        assert!(outcome.log.contains(note) && outcome.log.is_empty() == note.is_empty(), "{}", outcome.log);
        assert_eq!(line_of_store(&built(outcome)), (expected.0.cloned(), expected.1));
    };
    check(SOURCE, (None, 5), "cannot be read");
    std::fs::write(&path, format!("\u{feff}{}", SOURCE.replace('\n', "\r\n"))).unwrap();
    check(&format!("{SOURCE}\0"), (Some(&path), 5), "");
    check(&format!("#define A\n#line 90\n{SOURCE}// more"), (Some(&path), 5), "only a part");
    check(&SOURCE.replace("note", "note\n"), (None, 6), "differs");
}

#[test]
fn a_binary_gives_the_same_program_and_only_a_debug_one_its_source() {
    let source = format!(
        "#define SECRET 1\n#pragma OPENCL FP_CONTRACT OFF\nfloat f(float x) {{ return x * x + 0.1; }}\n{SOURCE}"
    )
    .replace("*p = x", "*p = f(x)");
    for options in ["-cl-single-precision-constant -I /secret", "-g"] {
        let bytes = compile(&source, options, &[]).value.unwrap().to_bytes();
        let (direct, restored) = (built(build(&source, options)), built(link([Unit::from_bytes(&bytes)])));
        assert_eq!(restored.to_string(), direct.to_string());
        let text = String::from_utf8_lossy(&bytes).to_lowercase();
        assert_eq!([text.contains("secret"), text.contains("note")], [options == "-g"; 2]);
        if options == "-g" {
            assert_eq!(line_of_store(&restored), (None, 8));
        }
        for length in 0..bytes.len() {
            assert!(Unit::from_bytes(&bytes[..length]).value.is_none());
        }
    }
}
