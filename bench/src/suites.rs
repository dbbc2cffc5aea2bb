//! Runs each suite's measurements, one implementation after another, so that a row's figures share their noise.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use crate::case::{self, Case};
use crate::measure::{Job, Timings};
use crate::report::Report;
use crate::{Implementation, Suite};

/// A measurement that a process can take only once is the median of this many processes.
const FRESH_PROCESSES: usize = 3;

/// The settings that make Clift and Oclgrind look for the same mistakes.
const CHECK_LEVELS: [(&str, &[(&str, &str)]); 2] = [
    ("bounds", &[("CLIFT_CHECK", "bounds,barriers")]),
    ("all", &[("CLIFT_CHECK", "all,no-leaks"), ("OCLGRIND_DATA_RACES", "1"), ("OCLGRIND_UNINITIALIZED", "1")]),
];

pub fn run(suite: Suite, implementations: &[Implementation], only: &[String], sizes: &[String]) -> Result<Report> {
    let mut report = Report::new(implementations.iter().map(|implementation| implementation.name.clone()).collect());
    let mut kernels = case::all()?;
    kernels.retain(|(name, _)| only.is_empty() || only.iter().any(|part| name.contains(part)));
    let everywhere = |job: &Job| {
        implementations.iter().map(|implementation| in_process(implementation, job, None)).collect::<Result<Vec<_>>>()
    };
    let fresh = |job: &Job| {
        implementations.iter().map(|implementation| from_cold(implementation, job)).collect::<Result<Vec<_>>>()
    };
    match suite {
        Suite::Kernels | Suite::Debug | Suite::Agreement => {
            for (name, path) in &kernels {
                if let Err(error) = compare_kernel(&mut report, implementations, name, path, sizes, suite) {
                    report.fail(format!("{name}: {error:#}"));
                }
            }
        }
        Suite::Checks => {
            for (level, settings) in CHECK_LEVELS {
                let (findings, mut checking) = (tempfile::tempdir()?, implementations.to_vec());
                let folder = findings.path().to_string_lossy();
                for (name, value) in settings.iter().copied().chain([("CLIFT_CHECK_FOLDER", &*folder)]) {
                    checking.iter_mut().for_each(|each| each.settings.push((name.into(), value.into())));
                }
                for (name, path) in &kernels {
                    let name = format!("{level}/{name}");
                    if let Err(error) = compare_kernel(&mut report, &checking, &name, path, sizes, suite) {
                        report.fail(format!("{name}: {error:#}"));
                    }
                }
                if std::fs::read_dir(&findings)?.next().is_some() {
                    report.fail(format!("{level}: a correct kernel drew a report"));
                }
            }
        }
        Suite::Builds => {
            for (name, path) in kernels {
                report.add(&name, &fresh(&Job::FirstResult { path })?);
            }
            for statements in
                [1000, 4000, 16_000].into_iter().filter(|_| only.is_empty() || only.iter().any(|part| part == "long"))
            {
                report.add(&format!("long/{statements} statements"), &fresh(&Job::LongSource { statements })?);
            }
        }
        Suite::Launches => {
            report.add("start-up/first call to first result", &fresh(&Job::StartUp)?);
            report.add("launch/", &everywhere(&Job::Launches)?);
        }
        Suite::Transfers => report.add("transfer/", &everywhere(&Job::Transfers)?),
    }
    Ok(report)
}

fn compare_kernel(
    report: &mut Report,
    implementations: &[Implementation],
    name: &str,
    path: &Path,
    sizes: &[String],
    suite: Suite,
) -> Result<()> {
    let (options, is_timed) =
        (if suite == Suite::Debug { "-g -cl-opt-disable" } else { "" }, suite != Suite::Agreement);
    let folders = implementations.iter().map(|_| tempfile::tempdir()).collect::<Result<Vec<_>, _>>()?;
    let time = |(implementation, folder): (&Implementation, &tempfile::TempDir)| {
        // An interpreter needs no warming up, and takes seconds for one run.
        let is_timed = is_timed && (suite != Suite::Checks || std::ptr::eq(implementation, &implementations[0]));
        let sizes = sizes.to_vec();
        in_process(
            implementation,
            &Job::Kernel { path: path.into(), sizes, options: options.into(), is_timed, results: folder.path().into() },
            None,
        )
    };
    let mut runs: Vec<Result<Timings>> = implementations.iter().zip(&folders).map(time).collect();
    // A peer that cannot run a kernel is no rival on it.
    let may_fail = |at: usize| at > 0 && is_timed;
    if let Some(at) = (0..runs.len()).find(|&at| runs[at].is_err() && !may_fail(at)) {
        return runs.swap_remove(at).map(drop);
    }
    if suite == Suite::Checks {
        // With uninitialised values checked, Oclgrind gives up on some kernels at once, and still reports success.
        for (at, size) in (1..runs.len()).flat_map(|at| sizes.iter().map(move |size| (at, size))) {
            let results = |at: usize| std::fs::read(folders[at].path().join(size));
            if runs[at].is_ok() && !Case::load(path, size)?.agree(&results(0)?, &results(at)?) {
                runs[at] = Err(anyhow::anyhow!("its results differ"));
            }
        }
    }
    let nothing: Timings = sizes.iter().map(|size| (size.clone(), f64::INFINITY)).collect();
    report
        .add(&format!("{name} "), &runs.iter().map(|run| run.as_ref().unwrap_or(&nothing).clone()).collect::<Vec<_>>());
    for size in sizes {
        let (case, ours) = (Case::load(path, size)?, std::fs::read(folders[0].path().join(size))?);
        for at in (1..runs.len()).filter(|&at| runs[at].is_ok()) {
            let theirs = std::fs::read(folders[at].path().join(size))?;
            if !case.agree(&ours, &theirs) || (suite == Suite::Agreement && ours != theirs) {
                report.fail(format!("{name} {size}: the results differ from {}'s", implementations[at].name));
            }
        }
    }
    Ok(())
}

fn from_cold(implementation: &Implementation, job: &Job) -> Result<Timings> {
    let once = |_| in_process(implementation, job, Some(tempfile::tempdir()?.path()));
    let mut runs = (0..FRESH_PROCESSES).map(once).collect::<Result<Vec<_>>>()?;
    runs.sort_by(|x, y| x[0].1.total_cmp(&y[0].1));
    Ok(runs.swap_remove(FRESH_PROCESSES / 2))
}

/// `caches` is an empty folder to use in place of the user's.
fn in_process(implementation: &Implementation, job: &Job, caches: Option<&Path>) -> Result<Timings> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("measure").arg(&implementation.library).arg(serde_json::to_string(job)?);
    command.envs(implementation.settings.iter().cloned()).stderr(Stdio::inherit());
    command.envs(caches.into_iter().flat_map(|folder| [("XDG_CACHE_HOME", folder), ("XDG_DATA_HOME", folder)]));
    let output = command.output()?;
    ensure!(output.status.success(), "{} failed: {}", implementation.name, output.status);
    Ok(serde_json::from_slice(&output.stdout)?)
}
