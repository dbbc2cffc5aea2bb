//! A benchmark kernel: a `.cl` file whose `//!` lines say how to launch it.
//!
//! ```text
//! //! small n=4096                 the names that other lines use, at each size
//! //! large n=1048576
//! //! range n,n/2 by 16,16         the global size, and any local size
//! //! in float[n*n]                then one line for each argument: random values in [0, 1), or of all the bits
//! //! in int[n] below n            random indexes
//! //! in int[n+1] rising 8         sorted, about 8 apart
//! //! inout float[n]               also compared afterwards, as `out` is, which starts as zeros
//! //! in image rgba8[n,n]          or r32f, or rgba32f
//! //! local float[256]
//! //! int n                        or uint, float or double
//! //! tolerance 1e-3 outliers 0.01 how far results may differ, and what share of them may differ more
//! ```
//!
//! The kernel has the file's name, unless a line `//! kernel NAME` says otherwise. `//! append FILE` adds another
//! file's text to the source.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    Byte,
    Int,
    Long,
    Float,
    Double,
}

impl Element {
    fn parse(name: &str) -> Result<Self> {
        Ok(match name {
            "uchar" => Self::Byte,
            "int" | "uint" => Self::Int,
            "long" | "ulong" => Self::Long,
            "float" => Self::Float,
            "double" => Self::Double,
            _ => bail!("unknown type {name}"),
        })
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Byte => 1,
            Self::Int | Self::Float => 4,
            Self::Long | Self::Double => 8,
        }
    }

    fn encode(self, value: f64, bits: u64) -> impl Iterator<Item = u8> {
        let bits = match self {
            Self::Float => (value as f32).to_bits().into(),
            Self::Double => value.to_bits(),
            _ => bits,
        };
        bits.to_le_bytes().into_iter().take(self.bytes())
    }

    /// The value of a float, or of a byte of a pixel, which may be rounded differently.
    fn approximate(self, bytes: &[u8]) -> Option<f64> {
        match self {
            Self::Float => Some(f32::from_le_bytes(*bytes.first_chunk()?).into()),
            Self::Double => Some(f64::from_le_bytes(*bytes.first_chunk()?)),
            Self::Byte => Some(f64::from(bytes[0]) / 255.0),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Contents {
    Zeros,
    Random,
    Below(u64),
    Rising(u64),
}

pub struct Memory {
    pub element: Element,
    count: usize,
    contents: Contents,
    pub is_result: bool,
    /// The width, height and channels, if it is an image.
    pub image: Option<[usize; 3]>,
}

impl Memory {
    pub fn bytes(&self) -> usize {
        self.count * self.element.bytes()
    }

    pub fn initial(&self, seed: u64) -> Vec<u8> {
        let mut random = fastrand::Rng::with_seed(seed);
        let element = |at: usize| {
            let bits = match self.contents {
                Contents::Zeros => 0,
                Contents::Random => random.u64(..),
                Contents::Below(limit) => random.u64(..limit),
                Contents::Rising(step) => at as u64 * step + random.u64(..step),
            };
            self.element.encode((bits >> 40) as f64 / f64::from(1 << 24), bits)
        };
        (0..self.count).flat_map(element).collect()
    }
}

pub enum Argument {
    Memory(Memory),
    Local(usize),
    Value(Vec<u8>),
}

pub struct Case {
    pub source: String,
    pub kernel: String,
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
    pub arguments: Vec<Argument>,
    tolerance: f64,
    outliers: f64,
}

/// Every kernel's file, with its folder and name.
pub fn all() -> Result<Vec<(String, PathBuf)>> {
    let mut found = Vec::new();
    for folder in std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels"))? {
        let folder = folder?;
        for file in std::fs::read_dir(folder.path())? {
            let path = file?.path();
            found.push((
                format!("{}/{}", folder.file_name().display(), path.file_stem().unwrap_or_default().display()),
                path,
            ));
        }
    }
    found.sort();
    Ok(found)
}

/// Sums of products and quotients of numbers and names.
fn evaluate(text: &str, names: &HashMap<&str, f64>) -> Result<f64> {
    for (symbols, from_right) in [(&['+', '-'][..], 1), (&['*', '/'][..], 0)] {
        if let Some(at) = text.rfind(symbols).filter(|&at| at >= from_right) {
            let (left, right) = (evaluate(&text[..at], names)?, evaluate(&text[at + 1..], names)?);
            return Ok(match &text[at..=at] {
                "+" => left + right,
                "-" => left - right,
                "*" => left * right,
                _ => left / right,
            });
        }
    }
    names.get(text).copied().or(text.parse().ok()).with_context(|| format!("{text} is neither a number nor a name"))
}

impl Case {
    /// `size` is `small` or `large`.
    pub fn load(path: &Path, size: &str) -> Result<Self> {
        let text = std::fs::read_to_string(path)?;
        let kernel = path.file_stem().unwrap_or_default().display().to_string();
        let mut case = Self {
            source: text.clone(),
            kernel,
            global: Vec::new(),
            local: None,
            arguments: Vec::new(),
            tolerance: 1e-4,
            outliers: 0.0,
        };
        let mut names = HashMap::new();
        for line in text.lines().filter_map(|line| line.strip_prefix("//!")) {
            let words: Vec<&str> = line.split([' ', '[', ']']).filter(|word| !word.is_empty()).collect();
            match words[..] {
                ["append", file] => case.source += &std::fs::read_to_string(path.with_file_name(file))?,
                [which @ ("small" | "large"), ref values @ ..] => {
                    for (name, value) in values.iter().filter(|_| which == size).filter_map(|pair| pair.split_once('='))
                    {
                        names.insert(name, evaluate(value, &names)?);
                    }
                }
                _ => case.read(&words, &names).with_context(|| format!("{}: {line}", path.display()))?,
            }
        }
        Ok(case)
    }

    fn read(&mut self, words: &[&str], names: &HashMap<&str, f64>) -> Result<()> {
        let count = |text: &str| evaluate(text, names).map(|value| value as usize);
        let sizes = |text: &str| text.split(',').map(count).collect::<Result<Vec<_>>>();
        let memory = |role, element, count, contents, image| {
            let contents = if role == "out" { Contents::Zeros } else { contents };
            Argument::Memory(Memory { element, count, contents, is_result: role != "in", image })
        };
        match *words {
            ["kernel", name] => self.kernel = name.into(),
            ["range", global] => self.global = sizes(global)?,
            ["range", global, "by", local] => (self.global, self.local) = (sizes(global)?, Some(sizes(local)?)),
            ["tolerance", tolerance] => self.tolerance = tolerance.parse()?,
            ["tolerance", tolerance, "outliers", share] => {
                (self.tolerance, self.outliers) = (tolerance.parse()?, share.parse()?)
            }
            ["local", element, length] => {
                self.arguments.push(Argument::Local(Element::parse(element)?.bytes() * count(length)?))
            }
            [role, "image", format, size] => {
                let (element, channels) = match format {
                    "rgba8" => (Element::Byte, 4),
                    "r32f" => (Element::Float, 1),
                    "rgba32f" => (Element::Float, 4),
                    _ => bail!("unknown format"),
                };
                let [width, height] = sizes(size)?[..] else { bail!("expected a width and a height") };
                self.arguments.push(memory(
                    role,
                    element,
                    width * height * channels,
                    Contents::Random,
                    Some([width, height, channels]),
                ));
            }
            [role @ ("in" | "out" | "inout"), element, length, ref how @ ..] => {
                let contents = match *how {
                    [] => Contents::Random,
                    ["below", limit] => Contents::Below(count(limit)? as u64),
                    ["rising", step] => Contents::Rising(count(step)? as u64),
                    _ => bail!("unknown contents"),
                };
                self.arguments.push(memory(role, Element::parse(element)?, count(length)?, contents, None));
            }
            [element, value] => {
                let value = evaluate(value, names)?;
                self.arguments
                    .push(Argument::Value(Element::parse(element)?.encode(value, value as i64 as u64).collect()));
            }
            _ => bail!("unknown line"),
        }
        Ok(())
    }

    pub fn memories(&self) -> impl Iterator<Item = &Memory> {
        self.arguments
            .iter()
            .filter_map(|argument| if let Argument::Memory(memory) = argument { Some(memory) } else { None })
    }

    /// Whether two implementations' results, each laid end to end, are the same within the tolerance.
    pub fn agree(&self, mut ours: &[u8], mut theirs: &[u8]) -> bool {
        self.memories().filter(|memory| memory.is_result).all(|memory| {
            let (Some(ours), Some(theirs)) = (ours.split_off(..memory.bytes()), theirs.split_off(..memory.bytes()))
            else {
                return false;
            };
            let is_close = |x: f64, y: f64| (x - y).abs() <= self.tolerance * y.abs().max(1.0);
            let differs = |&(x, y): &(&[u8], &[u8])| {
                x != y
                    && !memory
                        .element
                        .approximate(x)
                        .zip(memory.element.approximate(y))
                        .is_some_and(|(x, y)| is_close(x, y))
            };
            let size = memory.element.bytes();
            let differing = ours.chunks(size).zip(theirs.chunks(size)).filter(differs).count();
            differing as f64 <= self.outliers * memory.count as f64 && ours.iter().any(|&byte| byte != 0)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_describes_a_launch_with_a_result() {
        for (name, path) in all().unwrap() {
            for size in ["small", "large"] {
                let case = Case::load(&path, size).unwrap();
                assert!(case.memories().any(|memory| memory.is_result), "{name} has no result");
                let local = case.local.iter().flatten();
                assert!(
                    case.global.iter().zip(local).all(|(global, local)| global % local == 0),
                    "{name} has ragged groups"
                );
            }
        }
    }

    #[test]
    fn a_wrong_or_empty_result_does_not_agree() {
        let case = Case::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels/tuned/saxpy.cl"), "small").unwrap();
        let right = case.memories().find(|memory| memory.is_result).unwrap().initial(1);
        let mut wrong = right.clone();
        wrong[3] ^= 0x40;
        assert!(case.agree(&right, &right));
        assert!(!case.agree(&wrong, &right));
        assert!(!case.agree(&vec![0; right.len()], &vec![0; right.len()]));
    }
}
