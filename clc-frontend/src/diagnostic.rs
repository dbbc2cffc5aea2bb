//! Errors and warnings, and the build log that shows them in the format of Clang, which editors know.

use std::fmt::Write;

use crate::limits;
use crate::options::Options;
use crate::source::{Place, Position, SourceMap};
use crate::symbol::Interner;

/// Proof that an error has been reported: callers give up on the construct at hand, and say no more.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reported;

pub(crate) type Checked<T> = Result<T, Reported>;

/// The text that a message points at.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    pub place: Place,
    pub length: u32,
}

impl Mark {
    pub const NOWHERE: Self = Self { place: Place::NOWHERE, length: 0 };
}

struct Message {
    label: &'static str,
    mark: Mark,
    text: String,
}

pub(crate) struct Diagnostics {
    messages: Vec<Message>,
    errors: usize,
    warnings: usize,
    stopped: bool,
    /// Whether the last error or warning was kept, and so wants its notes.
    kept_last: bool,
    inhibit_warnings: bool,
    warnings_are_errors: bool,
    disabled_warnings: Vec<String>,
}

impl Diagnostics {
    pub fn new(options: &Options) -> Self {
        Self {
            messages: Vec::new(),
            errors: 0,
            warnings: 0,
            stopped: false,
            kept_last: false,
            inhibit_warnings: options.inhibit_warnings,
            warnings_are_errors: options.warnings_are_errors,
            disabled_warnings: options.disabled_warnings.clone(),
        }
    }

    pub fn error_count(&self) -> usize {
        self.errors
    }

    /// Whether the build should end now.
    pub fn stopped(&self) -> bool {
        self.stopped
    }

    pub fn error(&mut self, mark: Mark, text: String) -> Reported {
        if self.errors == limits::ERRORS {
            self.fatal(Mark::NOWHERE, "too many errors, stopping now".into());
        }
        self.push("error", mark, text, !self.stopped);
        self.errors += usize::from(!self.stopped);
        Reported
    }

    pub fn fatal(&mut self, mark: Mark, text: String) -> Reported {
        self.push("fatal error", mark, text, !self.stopped);
        self.errors += usize::from(!self.stopped);
        self.stopped = true;
        Reported
    }

    /// `name` is Clang's for the same warning, so that its `-Wno-` options carry over.
    pub fn warning(&mut self, name: &str, mark: Mark, text: String) {
        if self.inhibit_warnings || self.disabled_warnings.iter().any(|disabled| disabled == name) {
            self.kept_last = false;
        } else if self.warnings_are_errors {
            self.error(mark, format!("{text} [-Werror,-W{name}]"));
        } else {
            self.warnings += 1;
            self.push("warning", mark, format!("{text} [-W{name}]"), self.warnings <= limits::WARNINGS);
        }
    }

    /// A message that the program itself asks for, which `-Werror` leaves alone.
    pub fn remark(&mut self, mark: Mark, text: String) {
        let keep = !self.inhibit_warnings && self.messages.len() < limits::WARNINGS;
        self.push("remark", mark, text, keep);
    }

    pub fn disable_warning(&mut self, name: &str) {
        if !self.disabled_warnings.iter().any(|disabled| disabled == name) {
            self.disabled_warnings.push(name.into());
        }
    }

    pub fn note(&mut self, mark: Mark, text: String) {
        self.push("note", mark, text, self.kept_last);
    }

    fn push(&mut self, label: &'static str, mark: Mark, text: String, keep: bool) {
        self.kept_last = keep;
        if keep {
            self.messages.push(Message { label, mark, text });
        }
    }

    /// One message on its own, as the linker gives them.
    pub fn render_one(
        label: &'static str,
        mark: Mark,
        text: String,
        sources: &SourceMap,
        symbols: &Interner,
    ) -> String {
        let mut log = Log { text: String::new(), sources, symbols, last_inclusion: None };
        log.message(&Message { label, mark, text });
        log.text
    }

    pub fn render(&self, sources: &SourceMap, symbols: &Interner) -> String {
        let mut log = Log { text: String::new(), sources, symbols, last_inclusion: None };
        for message in &self.messages {
            log.message(message);
        }
        let counts = [(self.warnings, "warning"), (self.errors, "error")].into_iter().filter(|&(count, _)| count > 0);
        let counts: Vec<_> = counts.map(|(count, noun)| format!("{count} {noun}{}", plural(count))).collect();
        if !counts.is_empty() {
            log.text += &format!("{} generated.\n", counts.join(" and "));
        }
        log.text
    }
}

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

/// "; did you mean 'x'?" for the candidate that `misspelt` most likely stands for, or nothing.
pub(crate) fn did_you_mean<T: AsRef<str>>(misspelt: &str, candidates: impl Iterator<Item = T>) -> String {
    let allowed = (misspelt.len() / 3).min(4);
    candidates
        .filter(|candidate| misspelt.len() < 100 && candidate.as_ref().len().abs_diff(misspelt.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(misspelt, candidate.as_ref()), candidate))
        .filter(|(distance, _)| (1..=allowed).contains(distance))
        .min_by_key(|&(distance, _)| distance)
        .map_or(String::new(), |(_, candidate)| format!("; did you mean '{}'?", candidate.as_ref()))
}

/// How many expansions a message shows at each end of a long chain of macros.
const EXPANSIONS_SHOWN: usize = 3;
/// How many bytes of a long line a message shows on each side of the mark.
const CONTEXT_BYTES: usize = 100;

struct Log<'a> {
    text: String,
    sources: &'a SourceMap,
    symbols: &'a Interner,
    last_inclusion: Option<usize>,
}

impl Log<'_> {
    fn message(&mut self, message: &Message) {
        let Mark { mut place, mut length } = message.mark;
        let mut expansions = Vec::new();
        while let Some(id) = place.expansion {
            let expansion = self.sources.expansion(id);
            expansions.push((place.offset, length, expansion.name));
            place = expansion.used_at;
            length = self.symbols.bytes(expansion.name).len() as u32;
        }
        self.entry(message.label, place.offset, length, &message.text);
        for (depth, &(offset, length, name)) in expansions.iter().rev().enumerate() {
            let near_an_end = depth < EXPANSIONS_SHOWN || expansions.len() - depth <= EXPANSIONS_SHOWN;
            if near_an_end && offset != Place::NOWHERE.offset {
                self.entry("note", offset, length, &format!("expanded from macro '{}'", self.symbols.text(name)));
            }
        }
    }

    fn entry(&mut self, label: &str, offset: u32, length: u32, text: &str) {
        // A log is handed out as a C string.
        let text = text.replace('\0', "\\0");
        let Some(position) = self.sources.position(offset) else {
            _ = writeln!(self.text, "{label}: {text}");
            return;
        };
        if self.last_inclusion.replace(position.inclusion) != Some(position.inclusion) && label != "note" {
            self.include_stack(position);
        }
        let (name, line) = self.sources.presumed(position);
        _ = writeln!(self.text, "{name}:{line}:{}: {label}: {text}", position.column);
        self.snippet(position, line, length as usize);
    }

    fn include_stack(&mut self, position: Position) {
        let includer =
            |position: &Position| self.sources.position(self.sources.inclusions[position.inclusion].included_at?);
        let stack: Vec<_> = std::iter::successors(includer(&position), includer).take(10).collect();
        for &position in stack.iter().rev() {
            let (name, line) = self.sources.presumed(position);
            _ = writeln!(self.text, "In file included from {name}:{line}:");
        }
    }

    fn snippet(&mut self, position: Position, line_number: u32, length: usize) {
        let line = self.sources.files[position.file].line(position.line);
        let column = (position.column as usize - 1).min(line.len());
        let (start, end) = (column.saturating_sub(CONTEXT_BYTES), line.len().min(column + CONTEXT_BYTES));
        let before = format!("{}{}", if start > 0 { "..." } else { "" }, printable(&line[start..column]));
        let after = format!("{}{}", printable(&line[column..end]), if end < line.len() { "..." } else { "" });
        let underline = "~".repeat(length.min(end - column).saturating_sub(1));
        _ = writeln!(self.text, "{line_number:5} | {before}{after}");
        _ = writeln!(self.text, "      | {}^{underline}", " ".repeat(before.chars().count()));
    }
}

fn printable(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace('\t', "    ").replace(char::is_control, " ")
}
