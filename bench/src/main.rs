//! Times OpenCL implementations side by side. Each measurement runs in a fresh process that loads one ICD by its path.

mod case;
mod measure;
mod opencl;
mod report;
mod suites;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand, ValueEnum};

#[derive(Parser)]
#[command(about)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Runs a suite, and prints each implementation's figures and how the first compares with the best of the others.
    Run {
        suite: Suite,
        /// NAME=LIBRARY, then any settings for it as ,VARIABLE=VALUE. Give Clift first. With BENCH_SPIRV=-O2,
        /// it gets the kernels as SPIR-V from Clang.
        #[arg(long = "icd", required = true, value_parser = Implementation::parse)]
        implementations: Vec<Implementation>,
        /// Only the kernels whose folder and name contain one of these.
        #[arg(long, value_delimiter = ',')]
        only: Vec<String>,
        /// The sizes to run kernels at.
        #[arg(long, value_delimiter = ',', default_value = "small,large")]
        sizes: Vec<String>,
        /// Also writes the ratios as an SVG chart.
        #[arg(long)]
        chart: Option<PathBuf>,
    },
    /// Takes one measurement in this process.
    #[command(hide = true)]
    Measure { library: PathBuf, job: String },
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Suite {
    /// Each kernel at a small and a large size, with its results compared across the implementations.
    Kernels,
    /// The same, built with -g -cl-opt-disable and with no debugger attached.
    Debug,
    /// Runs each kernel once, and fails unless every implementation gives the same bits.
    Agreement,
    /// Each kernel with bounds checked, and with everything checked. The peer is Oclgrind. A report is a failure.
    Checks,
    /// From source to the first result, in a fresh process with empty caches.
    Builds,
    /// Start-up, and the cost of a launch.
    Launches,
    /// Reading, writing, copying and filling buffers and images.
    Transfers,
}

#[derive(Clone)]
struct Implementation {
    name: String,
    library: PathBuf,
    settings: Vec<(String, String)>,
}

impl Implementation {
    fn parse(text: &str) -> Result<Self> {
        let pair = |part: &str| {
            part.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).context("expected NAME=VALUE")
        };
        let mut parts = text.split(',').map(pair);
        let (name, library) = parts.next().context("expected NAME=LIBRARY")??;
        Ok(Self { name, library: library.into(), settings: parts.collect::<Result<_>>()? })
    }
}

fn main() -> Result<()> {
    match Arguments::parse().command {
        Command::Run { suite, implementations, only, sizes, chart } => {
            let report = suites::run(suite, &implementations, &only, &sizes)?;
            report.summarise();
            chart.map_or(Ok(()), |path| std::fs::write(path, report.chart()))?;
            report.verdict()
        }
        Command::Measure { library, job } => {
            println!("{}", serde_json::to_string(&measure::measure(&library, &serde_json::from_str(&job)?)?)?);
            Ok(())
        }
    }
}
