//! Our PDB beside the one that Clang makes of the same file, as two readers show them.

use std::collections::BTreeSet;
use std::fs;

use crate::scene::{Scene, assert_in_order, line, package, printed, source};

const LIBRARIES: [&str; 2] = ["clang", "clift_kernels_1"];

/// Has Clift build `kernels.cl`, and copies the DLL and the PDB beside it.
fn keep_image(scene: &Scene) {
    printed(scene.wine("host.exe", &["kernels.cl", "values", "-keep"]).env("CLIFT_SYMBOLS", "pdb"));
    let folder = fs::read_dir(scene.path("temporary")).unwrap().next().unwrap().unwrap().path().join("1");
    for file in fs::read_dir(folder).unwrap().flatten() {
        fs::copy(file.path(), scene.path("").join(file.file_name())).unwrap();
    }
}

/// A scene with the DLL and the PDB of each of [`LIBRARIES`].
fn both_built() -> Scene {
    let scene = Scene::new().with_host();
    keep_image(&scene);
    let options =
        "--target=x86_64-pc-windows-msvc -g -gcodeview -shared -nostdlib -fuse-ld=lld -Wl,-noentry -o clang.dll";
    let mut clang = scene.command("clang-19");
    printed(clang.args(options.split(' ')).arg("-include").arg(source("like_opencl.h")).args(["-xc", "kernels.cl"]));
    scene
}

#[test]
fn pdbutil_shows_the_same_checksum_lines_and_members() {
    let scene = both_built();
    let dump = |what: &str| {
        LIBRARIES.map(|name| printed(scene.command("llvm-pdbutil-19").args(["dump", what, &format!("{name}.pdb")])))
    };
    let [theirs, ours] = dump("-files");
    let checksum = theirs.lines().find(|line| line.ends_with("kernels.cl")).unwrap().split_once(") ").unwrap().0;
    assert_in_order(&ours, &[checksum, &scene.windows_path("kernels.cl")]);

    // Clang opens a function at its brace, and Clift at its name.
    let text = fs::read_to_string(source("kernels.cl")).unwrap();
    let shared: Vec<&str> = text.lines().take_while(|line| !line.starts_with("#ifdef")).collect();
    let is_statement = |&number: &usize| shared.get(number - 1).is_some_and(|line| line.starts_with(' '));
    let [theirs, ours] = dump("-l").map(|dump| {
        let rows = dump.lines().filter(|row| row.starts_with("   ") && !row.contains("Lines"));
        let numbers = rows.flat_map(|row| row.split_whitespace().filter(|&word| word != "!").step_by(2));
        numbers.map(|number| number.parse().unwrap()).filter(is_statement).collect::<BTreeSet<usize>>()
    });
    assert!(theirs.contains(&line("inner")));
    assert_eq!(ours, theirs);

    // Types are numbered differently.
    let [theirs, ours] = dump("-types").map(|dump| {
        let fields = dump.lines().filter(|row| row.contains("LF_MEMBER") || row.contains("LF_ENUMERATE"));
        let parts = |row: &str| row.split(", ").filter(|part| !part.starts_with("Type = 0x1")).collect::<String>();
        fields.map(parts).collect::<BTreeSet<_>>()
    });
    let missing: Vec<_> = theirs.difference(&ours).map(|field| field.trim()).collect();
    assert_eq!(missing, [""; 0]);
    assert!(theirs.len() > 10);
    assert!(!dump("-all")[1].contains("our hash"), "a type has a wrong hash");
}

#[test]
fn lldb_shows_the_same_lines_variables_and_types() {
    let scene = both_built();
    let [theirs, ours] = LIBRARIES.map(|name| {
        let mut lldb = scene.command("lldb-19");
        lldb.env("LLDB_USE_NATIVE_PDB_READER", "1").args([
            "-b",
            "-o",
            &format!("target create {name}.dll -s {name}.pdb"),
        ]);
        lldb.args([
            "-o",
            "b twice",
            "-o",
            "b values",
            "-o",
            &format!("image lookup -v -f kernels.cl -l {}", line("inner")),
        ]);
        for ty in ["float4", "Entry", "Node", "Bits", "Colour"] {
            lldb.args(["-o", &format!("type lookup {ty}")]);
        }
        printed(&mut lldb)
    });
    let between = |text: &str, start: &str, end: &str| -> Vec<String> {
        text.lines().filter_map(|row| Some(row.split_once(start)?.1.split_once(end)?.0.into())).collect()
    };
    let stops = ["twice", "values"].map(|tag| line(tag).to_string());
    assert_eq!([&theirs, &ours].map(|text| between(text, " at kernels.cl:", ", address")), [stops.clone(), stops]);
    assert_eq!(between(&ours, "compiler_type = ", ")"), between(&theirs, "compiler_type = ", ")"));
    let [variables, with_ids] = [&theirs, &ours].map(|text| between(text, "}, name = ", ", valid ranges"));
    assert_eq!((&with_ids[..variables.len()], variables.len()), (&variables[..], 13));
    assert_eq!(ours.split_once("type lookup").unwrap().1, theirs.split_once("type lookup").unwrap().1);
    assert_in_order(&ours, &["struct Node {", "long long id;", "enum Colour {"]);
}

/// Such a list takes many records, and such a file more than one map of free blocks.
#[test]
fn pdbutil_reads_a_very_large_pdb() {
    let (scene, name) = (Scene::new().with_host(), "m".repeat(900));
    let members: String = (0..20_000).map(|number| format!("char {name}_{number};\n")).collect();
    fs::write(scene.path("members.h"), members).unwrap();
    let kernel = "struct Large {\n#include \"members.h\"\n};\nkernel void values(global struct Large *out, int n) {}";
    fs::write(scene.path("kernels.cl"), kernel).unwrap();
    keep_image(&scene);
    assert!(fs::metadata(scene.path("clift_kernels_1.pdb")).unwrap().len() > 17 << 20);
    let dump = printed(scene.command("llvm-pdbutil-19").args(["dump", "-types", "-symbols", "clift_kernels_1.pdb"]));
    assert_eq!(dump.matches("LF_MEMBER").count(), 20_000);
    assert!(dump.contains("continuation = ") && dump.contains("sizeof 20000") && dump.contains("`values`"));
}

#[test]
fn the_library_comes_with_its_own_pdb() {
    let scene = Scene::new();
    let wanted = printed(scene.command("llvm-readobj-19").arg("--coff-debug-directory").arg(package("bin/clift.dll")));
    let found = printed(scene.command("llvm-pdbutil-19").args(["dump", "-summary"]).arg(package("bin/clift.pdb")));
    let identity = found.lines().find_map(|line| line.trim().strip_prefix("GUID: ")).unwrap();
    assert_in_order(&wanted, &[identity, "clift.pdb"]);
}
