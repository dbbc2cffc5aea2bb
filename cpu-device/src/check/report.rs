//! What the checks have found in this process, as text on the standard error and as JSON for `clift check`.

use std::fmt::Write as _;
use std::io::Write as _;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use serde::Serialize;

use super::lock;
use crate::process::delay_forks;
use crate::settings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    OutOfBounds,
    NullPointer,
    Misaligned,
    ForbiddenAccess,
    DataRace,
    BarrierDivergence,
    UninitialisedValue,
    DivisionByZero,
    FailedCall,
    MappedBuffer,
    Leak,
}

impl Kind {
    /// How many kinds, from the first, are found in kernels.
    pub(super) const IN_KERNELS: usize = Self::FailedCall as usize;

    fn name(self) -> &'static str {
        match self {
            Self::OutOfBounds => "out-of-bounds",
            Self::NullPointer => "null-pointer",
            Self::Misaligned => "misaligned",
            Self::ForbiddenAccess => "forbidden-access",
            Self::DataRace => "data-race",
            Self::BarrierDivergence => "barrier-divergence",
            Self::UninitialisedValue => "uninitialised-value",
            Self::DivisionByZero => "division-by-zero",
            Self::FailedCall => "failed-call",
            Self::MappedBuffer => "mapped-buffer",
            Self::Leak => "leak",
        }
    }
}

/// A place in the source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub(super) struct Frame {
    pub function: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The text of the line.
    pub source: String,
}

#[derive(Default, Serialize)]
pub(super) struct Details {
    pub message: String,
    pub kernel: Option<String>,
    /// The global id of the first work-item that did it.
    pub work_item: Option<[u64; 3]>,
    pub variable: Option<String>,
    /// Where it happened, and then the calls that led there.
    pub stack: Vec<Frame>,
    /// The other access of a race, or the other barrier.
    pub other: Option<Frame>,
}

#[derive(Serialize)]
pub(super) struct Finding {
    kind: &'static str,
    pub count: AtomicU64,
    process: u32,
    #[serde(flatten)]
    details: Details,
    /// What tells it from other findings of its kind, beside its place.
    #[serde(skip)]
    subject: String,
}

static FINDINGS: Mutex<Vec<Arc<Finding>>> = Mutex::new(Vec::new());

/// Prints and saves a finding, unless there is one like it. Gives the one to count, and whether it is new.
pub(super) fn file(kind: Kind, subject: &str, details: Details) -> (Arc<Finding>, bool) {
    let _no_fork = delay_forks();
    let (mut findings, process) = (lock(&FINDINGS), std::process::id());
    let key = (kind.name(), process, subject, details.stack.first());
    let is_same =
        |known: &&Arc<Finding>| (known.kind, known.process, &*known.subject, known.details.stack.first()) == key;
    if let Some(known) = findings.iter().find(is_same) {
        known.count.fetch_add(1, Relaxed);
        return (known.clone(), false);
    }
    let finding = Arc::new(Finding { kind: kind.name(), count: 1.into(), process, details, subject: subject.into() });
    print(&finding.text());
    finding.save(findings.len());
    findings.push(finding.clone());
    (finding, true)
}

/// Reports a mistake of the host's, once for each `subject`.
pub fn report_host(kind: Kind, subject: &str, message: String) {
    file(kind, subject, Details { message, ..Details::default() });
}

/// Lists what has been found, with the counts, if anything has.
pub fn summarise() {
    let (findings, mut text, mut places) = (lock(&FINDINGS), String::new(), 0);
    // A forked child leaves what it inherited to its parent.
    for (number, finding) in findings.iter().enumerate().filter(|(_, finding)| finding.process == std::process::id()) {
        let place = finding.details.stack.first().map_or(finding.subject.clone(), Frame::position);
        let _ = writeln!(text, "{:>10} x {}: {place}", finding.count.load(Relaxed), finding.kind);
        finding.save(number);
        places += 1;
    }
    if places > 0 {
        print(&format!("clift: found {places} problem{}\n{text}", if places == 1 { "" } else { "s" }));
    }
}

/// A closed standard error must not stop the host.
fn print(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

impl Frame {
    fn position(&self) -> String {
        if self.line == 0 { "an unknown line".into() } else { format!("{}:{}:{}", self.file, self.line, self.column) }
    }

    fn write(&self, text: &mut String, role: &str) {
        let _ = writeln!(text, "  {role} {} in {}", self.position(), self.function);
        if !self.source.is_empty() {
            let printable = self.source.trim().replace(char::is_control, " ");
            let _ = writeln!(text, "  {:>6} | {printable}", self.line);
        }
    }
}

impl Finding {
    fn text(&self) -> String {
        let Details { message, kernel, work_item, stack, other, .. } = &self.details;
        let mut text = format!("clift: {}: {message}\n", self.kind);
        for (depth, frame) in stack.iter().enumerate() {
            frame.write(&mut text, if depth == 0 { "at" } else { "called from" });
        }
        other.iter().for_each(|frame| frame.write(&mut text, "the other is at"));
        if let (Some(kernel), Some([x, y, z])) = (kernel, work_item) {
            let _ = writeln!(text, "  kernel {kernel}, work-item ({x},{y},{z})");
        }
        text + "\n"
    }

    /// Saved at once and again at exit, so that a process which dies loses only the counts.
    fn save(&self, number: usize) {
        let Some(folder) = &settings::get().check_folder else { return };
        let path = folder.join(format!("{:010}-{number:010}.json", self.process));
        let staging = path.with_extension("new");
        let json = serde_json::to_vec(self).map_err(std::io::Error::from);
        if let Err(error) =
            json.and_then(|json| std::fs::write(&staging, json)).and_then(|()| std::fs::rename(&staging, &path))
        {
            print(&format!("clift: cannot write {}: {error}\n", path.display()));
        }
    }
}
