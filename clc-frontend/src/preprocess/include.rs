//! Finds and opens headers.

use std::path::{Component, Path, PathBuf};

use super::{OpenFile, Preprocessor};
use crate::diagnostic::Checked;
use crate::lexer::Lexer;
use crate::limits;
use crate::options::path_from_bytes;
use crate::source::{File, FileIndex, Place};
use crate::symbol::sym;
use crate::token::Token;

pub(super) enum Found {
    /// An index into the embedded headers.
    Embedded(usize),
    OnDisk {
        path: PathBuf,
        next_include_path: usize,
    },
}

impl Preprocessor<'_> {
    pub(super) fn include_directive(&mut self, directive: Token) -> Checked<()> {
        let written = match self.file().lexer.header_name() {
            Some(name) => name,
            None => {
                let mut tokens = Vec::new();
                self.expand_to_end(directive, &mut tokens)?;
                self.spell(&tokens)
            }
        };
        let name = self.header_path(&written, directive)?;
        let (file, next_include_path) = match self.find_header(&name, directive.symbol == sym::INCLUDE_NEXT) {
            Some(Found::Embedded(index)) => (self.load_embedded(index, directive)?, 0),
            Some(Found::OnDisk { path, next_include_path }) => (self.load(path, directive)?, next_include_path),
            // Everything that Clang's own headers declare is built in.
            None if matches!(name.to_str(), Some("opencl-c.h" | "opencl-c-base.h")) => return Ok(()),
            None => return Err(self.fatal(directive, format!("'{}' file not found", name.display()))),
        };
        if self.read_once.contains(&file) { Ok(()) } else { self.open(file, directive, next_include_path) }
    }

    pub(super) fn header_path(&mut self, written: &[u8], directive: Token) -> Checked<PathBuf> {
        match written {
            [b'"', name @ .., b'"'] | [b'<', name @ .., b'>'] if !name.is_empty() => Ok(path_from_bytes(name)),
            _ => Err(self.error(directive, "expected \"FILENAME\" or <FILENAME>")),
        }
    }

    /// Looks among the embedded headers, beside the current file, in the `-I` folders, and in the working folder.
    pub(super) fn find_header(&mut self, name: &Path, after_current: bool) -> Option<Found> {
        let &mut OpenFile { file, next_include_path, .. } = self.file();
        let current = &self.sources.files[file];
        let beside = Path::new(&current.name).parent().unwrap_or(Path::new("")).join(name);
        if !after_current {
            for wanted in [beside.as_path(), name].map(normalised) {
                let found = self.headers.iter().position(|header| normalised(&path_from_bytes(header.name)) == wanted);
                if let Some(index) = found {
                    return Some(Found::Embedded(index));
                }
            }
        }
        let first = if after_current { next_include_path } else { 0 };
        let own_folder = current.path.as_deref().and_then(Path::parent).filter(|_| !after_current);
        let given = self.options.include_paths.iter().map(PathBuf::as_path).zip(1..).skip(first);
        let last_resorts = [Some(Path::new("")), self.options.source_path.as_deref().and_then(Path::parent)];
        let last_resorts = last_resorts.into_iter().flatten().filter(|_| !after_current).zip(std::iter::repeat(0));
        own_folder.map(|folder| (folder, 0)).into_iter().chain(given).chain(last_resorts).find_map(|(folder, next)| {
            let path = folder.join(name);
            path.is_file().then_some(Found::OnDisk { path, next_include_path: next })
        })
    }

    fn load_embedded(&mut self, index: usize, directive: Token) -> Checked<FileIndex> {
        let header = &self.headers[index];
        let key = PathBuf::from(format!("<embedded {index}>"));
        if let Some(&file) = self.loaded.get(&key) {
            return Ok(file);
        }
        self.check_source_size(header.text.len() as u64, directive)?;
        let file = File::new(String::from_utf8_lossy(header.name).into_owned(), None, header.text.into());
        let file = self.sources.add_file(file);
        self.loaded.insert(key, file);
        Ok(file)
    }

    fn load(&mut self, path: PathBuf, directive: Token) -> Checked<FileIndex> {
        if let Some(&file) = self.loaded.get(&path) {
            return Ok(file);
        }
        let unreadable = |error: std::io::Error| format!("cannot read '{}': {error}", path.display());
        let identity = path.canonicalize().map_err(|error| self.fatal(directive, unreadable(error)))?;
        let file = match self.loaded.get(&identity) {
            Some(&file) => file,
            None => {
                self.check_source_size(path.metadata().map_or(0, |metadata| metadata.len()), directive)?;
                let text = std::fs::read(&path).map_err(|error| self.fatal(directive, unreadable(error)))?;
                let absolute = std::path::absolute(&path).unwrap_or_else(|_| identity.clone());
                self.sources.add_file(File::new(path.display().to_string(), Some(absolute), text.into()))
            }
        };
        self.loaded.extend([(identity, file), (path, file)]);
        Ok(file)
    }

    pub(super) fn check_source_size(&mut self, more: u64, at: Token) -> Checked<()> {
        if u64::from(self.sources.end()) + more <= limits::SOURCE_BYTES as u64 {
            return Ok(());
        }
        Err(self.fatal(at, format!("the source and its headers exceed {} MB", limits::SOURCE_BYTES >> 20)))
    }

    pub(super) fn open(&mut self, file: FileIndex, directive: Token, next_include_path: usize) -> Checked<()> {
        if self.files.len() > limits::INCLUDE_NESTING {
            let (name, limit) = (&self.sources.files[file].name, limits::INCLUDE_NESTING);
            return Err(self.fatal(
                directive,
                format!("#include is nested more than {limit} deep; does '{name}' include itself?"),
            ));
        }
        if self.sources.inclusions.len() > limits::INCLUSIONS {
            return Err(self.fatal(directive, format!("more than {} files are included", limits::INCLUSIONS)));
        }
        let text = self.sources.files[file].spliced.clone();
        self.check_source_size(text.len() as u64, directive)?;
        if matches!(*text, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) {
            let name = &self.sources.files[file].name;
            return Err(
                self.fatal(directive, format!("'{name}' is in UTF-16, which is not supported; save it as UTF-8"))
            );
        }
        let base = self.sources.include(file, (directive.place != Place::NOWHERE).then_some(directive.place.offset));
        let outer_conditionals = self.conditionals.len();
        self.files.push(OpenFile { lexer: Lexer::new(text, base), file, outer_conditionals, next_include_path });
        Ok(())
    }
}

/// The path without `.` and `..`, for embedded headers, whose folders do not exist.
fn normalised(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if result.file_name().is_some() => _ = result.pop(),
            _ => result.push(component),
        }
    }
    result
}
