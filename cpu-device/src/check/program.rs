//! A program with checks in it: what its numbers stand for, and what has been found at each of its places.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use kernel_ir::checks::{Catalogue, Checks, instrument};
use kernel_ir::{Kernel, Module};

use super::report::{self, Details, Finding, Frame, Kind};

/// A generated kernel may be all on one line.
const LONGEST_SOURCE_LINE: usize = 240;

pub(crate) struct CheckedProgram {
    pub(super) catalogue: Catalogue,
    /// The kernels without the arguments that the checks add.
    pub declared: Vec<Kernel>,
    findings: Vec<[OnceLock<Arc<Finding>>; Kind::IN_KERNELS]>,
}

impl CheckedProgram {
    /// Puts the checks into `module`.
    pub fn new(module: &mut Module, checks: Checks) -> Self {
        let mut declared = module.kernels.clone();
        let catalogue = instrument(module, checks);
        for (declared, checked) in declared.iter_mut().zip(&module.kernels) {
            *declared = Kernel { arguments: std::mem::take(&mut declared.arguments), ..checked.clone() };
        }
        let findings = (0..=catalogue.place_count()).map(|_| Default::default()).collect();
        Self { catalogue, declared, findings }
    }

    /// Counts a finding, which `describe` is asked about only the first time. Says whether it is news.
    pub(super) fn count(&self, kind: Kind, place: u64, describe: impl FnOnce() -> Details) -> bool {
        let known = &self.findings[place as usize][kind as usize];
        if let Some(finding) = known.get() {
            finding.count.fetch_add(1, Relaxed);
            return false;
        }
        let (finding, is_new) = report::file(kind, "", describe());
        let _ = known.set(finding);
        is_new
    }

    pub(super) fn frame(&self, module: &Module, place: u64) -> Option<Frame> {
        let place = self.catalogue.place(place)?;
        let function = module.functions[place.function].name.clone();
        let Some(position) = module.debug.position(place.loc) else {
            return Some(Frame { function, ..Frame::default() });
        };
        let file = &module.debug.files[position.file];
        let text = String::from_utf8_lossy(&file.text);
        let mut lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
        let source =
            lines.nth(position.line as usize - 1).unwrap_or_default().chars().take(LONGEST_SOURCE_LINE).collect();
        Some(Frame { function, file: file.name.clone(), line: position.line, column: position.column, source })
    }
}
