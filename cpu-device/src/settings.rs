//! The `CLIFT_*` environment variables, read once. A variable that is empty counts as unset.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::LazyLock;

use kernel_ir::checks::Checks;

#[derive(Debug)]
pub struct Settings {
    /// `CLIFT_LOG`: print API calls and the reasons for errors. The value is a `tracing` level, or `1` for all.
    pub log: Option<String>,
    /// `CLIFT_DEBUG`: build every program as with `-g`.
    pub debug: bool,
    /// `CLIFT_CHECK`: the mistakes to look for.
    pub checks: Checks,
    /// `CLIFT_CHECK_FOLDER`: where to leave each finding as a JSON file.
    pub check_folder: Option<PathBuf>,
    /// `CLIFT_FOCUS`: the global id, as `x,y,z`, of the one work-item that breakpoints stop in.
    pub focus: Option<[u64; 3]>,
    /// `CLIFT_PROFILE`: load fast code from files that a profiler can read.
    pub profile: bool,
    /// `CLIFT_THREADS`: how many threads work on a launch.
    pub threads: Option<NonZeroUsize>,
    /// `CLIFT_DEVICE_TYPE`: the type that the device reports, for hosts that insist on a GPU.
    pub device_type: Option<String>,
    /// `CLIFT_PLATFORM_NAME`: the platform's name and vendor, for hosts that insist on one.
    pub platform_name: Option<String>,
    /// `CLIFT_TIER`: the one kind of fast code to make, whatever a launch repays.
    pub tier: Option<Tier>,
    /// `CLIFT_ISA`: the most of the CPU's instruction set to use.
    pub isa: Option<Isa>,
    /// `CLIFT_SYMBOLS`: on Windows, the one format to describe kernels in.
    pub symbols: Option<Symbols>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Isa {
    /// 128-bit vectors, from Cranelift alone.
    Baseline,
    Avx2,
    Avx512,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    Quick,
    /// Optimised, with no integer argument as a constant.
    Vector,
    /// Optimised, with every integer argument as a constant.
    Specialised,
    /// The first rival that specialised code would be timed against.
    Rival,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbols {
    Pdb,
    Dwarf,
}

pub fn get() -> &'static Settings {
    static SETTINGS: LazyLock<Settings> = LazyLock::new(|| Settings {
        log: switch("CLIFT_LOG"),
        debug: switch("CLIFT_DEBUG").is_some(),
        checks: switch("CLIFT_CHECK").map(|list| checks(&list)).unwrap_or_default(),
        check_folder: std::env::var_os("CLIFT_CHECK_FOLDER").filter(|path| !path.is_empty()).map(PathBuf::from),
        focus: text("CLIFT_FOCUS").and_then(|id| global_id(&id)),
        profile: switch("CLIFT_PROFILE").is_some(),
        threads: text("CLIFT_THREADS").and_then(|count| count.parse().ok()),
        device_type: text("CLIFT_DEVICE_TYPE"),
        platform_name: text("CLIFT_PLATFORM_NAME"),
        tier: choice(
            "CLIFT_TIER",
            &[
                ("quick", Tier::Quick),
                ("vector", Tier::Vector),
                ("specialised", Tier::Specialised),
                ("rival", Tier::Rival),
            ],
        ),
        isa: choice("CLIFT_ISA", &[("baseline", Isa::Baseline), ("avx2", Isa::Avx2), ("avx512", Isa::Avx512)]),
        symbols: choice("CLIFT_SYMBOLS", &[("pdb", Symbols::Pdb), ("dwarf", Symbols::Dwarf)]),
    });
    &SETTINGS
}

impl Settings {
    /// Whether every program is built with the names and the text of its source.
    pub fn keeps_sources(&self) -> bool {
        self.debug || self.checks.in_kernels()
    }
}

/// A misspelt list must not pass for a clean run.
fn checks(list: &str) -> Checks {
    list.parse().unwrap_or_else(|error| {
        let _ = writeln!(std::io::stderr(), "clift: CLIFT_CHECK: {error}; making all of them");
        Checks::ALL
    })
}

fn text(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// A variable that `0` turns off.
fn switch(name: &str) -> Option<String> {
    text(name).filter(|value| value != "0")
}

fn choice<T: Copy>(name: &str, choices: &[(&str, T)]) -> Option<T> {
    let value = text(name)?;
    choices.iter().find(|(spelling, _)| *spelling == value).map(|&(_, choice)| choice)
}

/// One to three numbers with commas between them.
pub fn global_id(text: &str) -> Option<[u64; 3]> {
    let mut id = [0; 3];
    for (at, part) in text.split(',').enumerate() {
        *id.get_mut(at)? = part.trim().parse().ok()?;
    }
    Some(id)
}
