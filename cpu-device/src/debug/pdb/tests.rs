//! lldb reads the PDB on any system. `scripts/cross` also has debuggers run the DLL.

use std::fs;
use std::process::Command;

use clc_frontend::{Options, STACK_BYTES, Stage};
use kernel_ir::SecondaryMap;

use crate::debug::{compile, dll};
use crate::settings::Symbols;
use crate::{Form, Program, stack};

fn lldb(source: &str, commands: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let pdb_path = folder.path().join("kernels.pdb");
    let dll = stack::with_stack(STACK_BYTES, || {
        let unit = clc_frontend::compile(source.as_bytes(), &Options::parse(b"-g", Stage::Compile).unwrap(), &[]);
        let module = clc_frontend::link(&[unit.value.expect(&unit.log).into()]).value.unwrap();
        let program = Program::new(module, Form::Debug).unwrap();
        let paths = SecondaryMap::with_default(r"C:\my kernels\k.cl".into());
        let (description, _) = compile::describe(&program.kernels()[0].linked, paths).unwrap();
        dll::write(&description, &pdb_path, Some(Symbols::Pdb)).unwrap()
    });
    fs::write(folder.path().join("kernels.dll"), dll.image).unwrap();
    fs::write(pdb_path, dll.pdb.unwrap()).unwrap();
    let mut lldb = Command::new("lldb-19");
    lldb.env("LLDB_USE_NATIVE_PDB_READER", "1").arg("-b").arg(folder.path().join("kernels.dll"));
    let output = lldb.args(commands.iter().flat_map(|command| ["-o", command])).output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn lldb_finds_lines_variables_and_types() {
    let source = "struct Node { global struct Node *next; float2 at; };
        kernel void k(global struct Node *nodes) {
            local uint shared[4];
            for (short turn = 0; turn < 3; turn++)
                nodes[turn].at = shared[turn];
        }";
    let text = lldb(source, &["b k", "image lookup -v -f k.cl -l 5", "type lookup Node"]);
    for part in [
        "at k.cl:4",
        r"C:\my kernels\k.cl:5",
        r#"name = "turn", type = "short""#,
        r#"name = "nodes", type = "Node *""#,
        r#"name = "shared", type = "unsigned int (&)[4]""#,
        "struct Node {\n    Node *next;\n    float2 at;\n}",
    ] {
        assert!(text.contains(part), "there is no `{part}` in:\n{text}");
    }
}
