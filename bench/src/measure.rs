//! The measurements, each of one implementation in the process that has loaded it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::case::{Argument, Case};
use crate::opencl::{Device, Kernel, Memory};

const WARM_UP: Duration = Duration::from_millis(80);
const SAMPLING: Duration = Duration::from_millis(120);
const TINY_KERNEL: &str = "kernel void tiny(global int *p, int step) { p[get_global_id(0)] += step; }";

#[derive(Serialize, Deserialize)]
pub enum Job {
    /// Leaves the results at each size in the folder `results`.
    Kernel {
        path: PathBuf,
        sizes: Vec<String>,
        options: String,
        is_timed: bool,
        results: PathBuf,
    },
    FirstResult {
        path: PathBuf,
    },
    /// The first result of a kernel of this many generated statements.
    LongSource {
        statements: usize,
    },
    StartUp,
    Launches,
    Transfers,
}

/// What was measured, and the seconds that it took.
pub type Timings = Vec<(String, f64)>;

pub fn measure(library: &Path, job: &Job) -> Result<Timings> {
    let start = Instant::now();
    let device = Device::open(library)?;
    let since = |start: Instant| Ok(vec![(String::new(), start.elapsed().as_secs_f64())]);
    match job {
        Job::Kernel { path, sizes, options, is_timed, results } => sizes
            .iter()
            .map(|size| {
                Ok((size.clone(), kernel(&device, &Case::load(path, size)?, options, *is_timed, &results.join(size))?))
            })
            .collect(),
        Job::FirstResult { path } => {
            let case = Case::load(path, "small")?;
            let (memories, start) = (allocate(&device, &case)?, Instant::now());
            run(&device, prepare(&device, &case, "", &memories)?, &case)?;
            since(start)
        }
        Job::LongSource { statements } => {
            let body: String = (0..*statements)
                .map(|n| format!("x = (x ^ x >> {}) * {}u + p[{}];\n", n % 13 + 3, 2 * n + 3, n % 64))
                .collect();
            let (source, start) =
                (format!("kernel void tiny(global uint *p, uint x) {{\n{body} p[0] = x; }}"), Instant::now());
            count_up(&device, &source, 1)?;
            since(start)
        }
        Job::StartUp => {
            ensure!(count_up(&device, TINY_KERNEL, 64)?.1 == 1, "the kernel gave a wrong result");
            since(start)
        }
        Job::Launches => launches(&device),
        Job::Transfers => transfers(&device),
    }
}

/// The median time of `work`, once it has run for long enough to settle.
fn typical(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut sample = |least: usize, length: Duration| {
        let (mut times, start) = (Vec::new(), Instant::now());
        while times.len() < least || start.elapsed() < length {
            let one = Instant::now();
            work()?;
            times.push(one.elapsed().as_secs_f64());
        }
        anyhow::Ok(times)
    };
    sample(2, WARM_UP)?;
    let mut times = sample(3, SAMPLING)?;
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2])
}

fn allocate(device: &Device, case: &Case) -> Result<Vec<Memory>> {
    let create = |memory: &crate::case::Memory| match memory.image {
        Some(shape) => device.image(shape, memory.element.bytes()),
        None => device.buffer(memory.bytes()),
    };
    let memories = case.memories().map(create).collect::<Result<Vec<_>>>()?;
    initialise(device, case, &memories, |_| true)?;
    Ok(memories)
}

fn initialise(
    device: &Device,
    case: &Case,
    memories: &[Memory],
    which: impl Fn(&crate::case::Memory) -> bool,
) -> Result<()> {
    let mut chosen = case.memories().zip(memories).zip(1..).filter(|((description, _), _)| which(description));
    chosen.try_for_each(|((description, &memory), seed)| device.write(memory, &description.initial(seed)))
}

fn prepare(device: &Device, case: &Case, options: &str, memories: &[Memory]) -> Result<Kernel> {
    let (kernel, mut memories) = (device.build(&case.source, options, &case.kernel)?, memories.iter());
    for (index, argument) in case.arguments.iter().enumerate() {
        match argument {
            Argument::Memory(_) => {
                memories.next().map_or(Ok(()), |memory| device.set(kernel, index, &memory.handle))?
            }
            Argument::Local(bytes) => device.set_local(kernel, index, *bytes)?,
            Argument::Value(bytes) => device.set(kernel, index, &bytes[..])?,
        }
    }
    Ok(kernel)
}

fn run(device: &Device, kernel: Kernel, case: &Case) -> Result<()> {
    device.enqueue(kernel, &case.global, case.local.as_deref())?;
    device.finish()
}

/// The results come from a run after the timed ones, so that they are those of the code that was timed.
fn kernel(device: &Device, case: &Case, options: &str, is_timed: bool, results: &Path) -> Result<f64> {
    let memories = allocate(device, case)?;
    let kernel = prepare(device, case, options, &memories)?;
    let seconds = is_timed.then(|| typical(|| run(device, kernel, case))).transpose()?;
    initialise(device, case, &memories, |memory| memory.is_result)?;
    let start = Instant::now();
    run(device, kernel, case)?;
    let seconds = seconds.unwrap_or(start.elapsed().as_secs_f64());
    let mut bytes = Vec::new();
    for (_, &memory) in case.memories().zip(&memories).filter(|(description, _)| description.is_result) {
        let start = bytes.len();
        bytes.resize(start + memory.bytes, 0);
        device.read(memory, &mut bytes[start..])?;
    }
    std::fs::write(results, bytes)?;
    Ok(seconds)
}

/// Builds a kernel `tiny` of a buffer and a step, runs it once on zeros, and reads the first element.
fn count_up(device: &Device, source: &str, items: usize) -> Result<(Kernel, u8)> {
    let (kernel, buffer, mut bytes) = (device.build(source, "", "tiny")?, device.buffer(256)?, [0; 256]);
    device.write(buffer, &bytes)?;
    device.set(kernel, 0, &buffer.handle)?;
    device.set(kernel, 1, &1)?;
    device.enqueue(kernel, &[items], None)?;
    device.read(buffer, &mut bytes)?;
    Ok((kernel, bytes[0]))
}

fn launches(device: &Device) -> Result<Timings> {
    const BURST: i32 = 200;
    let looping =
        "kernel void tiny(global int *p, int step) { for (int i = 0; i < (step & 3); i++) p[get_global_id(0)] += i; }";
    let mut timings = Timings::new();
    for (label, source) in [("", TINY_KERNEL), (", with a loop", looping)] {
        let (kernel, _) = count_up(device, source, 64)?;
        let mut step = 0;
        let mut time = |label: String, changes_argument: bool, waits: bool| {
            let seconds = typical(|| {
                for _ in 0..BURST {
                    step += 1;
                    changes_argument.then(|| device.set(kernel, 1, &step)).transpose()?;
                    device.enqueue(kernel, &[64], None)?;
                    waits.then(|| device.finish()).transpose()?;
                }
                device.finish()
            });
            seconds.map(|seconds| timings.push((label, seconds / f64::from(BURST))))
        };
        time(format!("enqueue and finish{label}"), false, true)?;
        time(format!("each of a burst{label}"), false, false)?;
        time(format!("changing an argument{label}"), true, true)?;
    }
    Ok(timings)
}

fn transfers(device: &Device) -> Result<Timings> {
    let (mut timings, mut host) = (Timings::new(), vec![1; 256 << 20]);
    for (side, size) in [(32, "4 KB"), (256, "256 KB"), (2048, "16 MB"), (8192, "256 MB")] {
        for kind in ["buffer", "image"] {
            let create =
                || if kind == "buffer" { device.buffer(side * side * 4) } else { device.image([side, side, 4], 1) };
            let (first, second) = (create()?, create()?);
            let label = |verb| format!("{verb} {kind} {size}");
            timings.push((label("write"), typical(|| device.write(first, &host))?));
            timings.push((label("read"), typical(|| device.read(first, &mut host))?));
            timings.push((label("copy"), typical(|| device.copy(first, second))?));
            timings.push((label("fill"), typical(|| device.fill(second, &[0.1, 0.2, 0.3, 0.4]))?));
        }
    }
    Ok(timings)
}
