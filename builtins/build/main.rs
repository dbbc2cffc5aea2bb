//! Indexes `library/*.cl` (the format is in `docs/builtins.md`), so that nothing is parsed when a process starts.
//!
//! The output is one text and a table of offsets into it, sorted by name. A table of `&str` would cost the dynamic
//! loader thousands of relocations.

mod attributes;
mod shorthands;

use std::collections::HashMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use attributes::Attributes;
use shorthands::Shorthands;

struct Definition {
    name: String,
    signature: String,
    /// Empty for a declaration.
    body: String,
    attributes: Attributes,
}

fn main() {
    println!("cargo::rerun-if-changed=library");
    let entries = fs::read_dir("library").expect("the library folder is readable");
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.expect("the library folder is readable").path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "cl"));
    paths.sort();
    let shorthands = Shorthands::read();
    let mut definitions: Vec<Definition> = paths.iter().flat_map(|path| read_definitions(path, &shorthands)).collect();
    definitions.sort_by(|a, b| a.name.cmp(&b.name));
    write_table(&definitions, Path::new(&env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR")));
}

fn read_definitions(path: &Path, shorthands: &Shorthands) -> Vec<Definition> {
    let source = fs::read_to_string(path).expect("a library file is UTF-8");
    let mut definitions = Vec::new();
    let mut attributes = Attributes::default();
    let mut named_rows: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut text = String::new();
    for (index, line) in source.lines().enumerate() {
        let code = line.split_once("//").map_or(line, |(code, _)| code).trim();
        if let Some((name, rows)) = code.strip_prefix("@rows ").and_then(|rest| rest.split_once(" = ")) {
            named_rows.entry(name).or_default().push(rows);
        } else if let Some(list) = code.strip_prefix('@') {
            let list =
                named_rows.iter().fold(list.to_owned(), |list, (name, rows)| list.replace(name, &rows.join(" | ")));
            attributes = list.parse().unwrap_or_else(|error| panic!("{}:{}: {error}", path.display(), index + 1));
        } else if !code.is_empty() {
            text.push_str(code);
            text.push('\n');
            if code.ends_with([';', '}']) && text.matches('{').count() == text.matches('}').count() {
                let variants = attributes.expand(&shorthands.expand(&std::mem::take(&mut text)));
                definitions.extend(variants.iter().map(|variant| split_definition(variant, &attributes)));
            }
        }
    }
    assert!(text.is_empty(), "{} ends inside a definition", path.display());
    definitions
}

fn split_definition(text: &str, attributes: &Attributes) -> Definition {
    let (head, body) = text.split_at(text.find(['{', ';']).expect("a definition ends in a brace or a semicolon"));
    let signature = head.trim().replace('\n', " ");
    let name = signature.split('(').next().and_then(|start| start.rsplit([' ', '*']).next());
    Definition {
        name: name.expect("splitting yields a part").to_owned(),
        body: if body.starts_with('{') { body.to_owned() } else { String::new() },
        signature,
        attributes: attributes.clone(),
    }
}

fn write_table(definitions: &[Definition], folder: &Path) {
    let mut text = String::new();
    let mut offsets = HashMap::new();
    let mut span = |piece: &str| {
        let start = *offsets.entry(piece.to_owned()).or_insert_with(|| {
            text.push_str(piece);
            text.len() - piece.len()
        });
        format!("Span({start}, {})", start + piece.len())
    };
    // Names come first and together, so that a search touches few pages.
    let names: Vec<String> = definitions.iter().map(|definition| span(&definition.name)).collect();
    let mut table = String::from("&[\n");
    for (definition, name) in definitions.iter().zip(names) {
        let (signature, body) = (span(&definition.signature), span(&definition.body));
        let fields = definition.attributes.fields();
        writeln!(table, "Definition {{ name: {name}, signature: {signature}, body: {body}, {fields} }},")
            .expect("a string accepts any write");
    }
    table.push(']');
    fs::write(folder.join("library.txt"), text).expect("OUT_DIR is writable");
    fs::write(folder.join("definitions.rs"), table).expect("OUT_DIR is writable");
}
