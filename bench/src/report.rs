//! The table of figures, their geometric means, and a chart of the ratios.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::{Result, ensure};

use crate::measure::Timings;

pub struct Report {
    /// Each row's name, and how many times as fast the first implementation was as the fastest other.
    ratios: Vec<(String, f64)>,
    failures: Vec<String>,
}

fn duration(seconds: f64) -> String {
    if seconds.is_infinite() {
        return "fails".into();
    }
    let (scale, unit) = if seconds < 1e-3 { (1e6, "µs") } else { (1e3, "ms") };
    format!("{:.*} {unit}", if seconds * scale < 100.0 { 2 } else { 0 }, seconds * scale)
}

impl Report {
    /// Prints the head of a Markdown table. Rows follow as they are measured.
    pub fn new(names: Vec<String>) -> Self {
        let columns: String = names.iter().map(|name| format!(" {name:>10} |")).collect();
        println!("| {:44} |{columns}  ratio |\n|---|{}", "", "---:|".repeat(names.len() + 1));
        Self { ratios: Vec::new(), failures: Vec::new() }
    }

    /// Adds a row for each timing. `all` has the same timings for each implementation.
    pub fn add(&mut self, prefix: &str, all: &[Timings]) {
        for (at, (label, ours)) in all[0].iter().enumerate() {
            let name = format!("{prefix}{label}");
            let columns: String = all.iter().map(|timings| format!(" {:>10} |", duration(timings[at].1))).collect();
            let ratio =
                all[1..].iter().map(|timings| timings[at].1 / ours).reduce(f64::min).filter(|ratio| ratio.is_finite());
            println!("| {name:44} |{columns} {:>6} |", ratio.map_or(String::new(), |ratio| format!("{ratio:.2}")));
            self.ratios.extend(ratio.map(|ratio| (name, ratio)));
        }
    }

    pub fn fail(&mut self, failure: String) {
        eprintln!("{failure}");
        self.failures.push(failure);
    }

    /// Prints the geometric mean and the worst row of each folder, and of its small and large sizes.
    pub fn summarise(&self) {
        let mut groups: BTreeMap<String, Vec<&(String, f64)>> = BTreeMap::new();
        for row @ (name, _) in &self.ratios {
            let folder = name.split('/').next().unwrap_or_default();
            groups.entry(folder.into()).or_default().push(row);
            for size in ["small", "large"].into_iter().filter(|size| name.ends_with(size)) {
                groups.entry(format!("{folder}, {size}")).or_default().push(row);
            }
        }
        println!();
        for (group, rows) in groups {
            let mean = (rows.iter().map(|(_, ratio)| ratio.ln()).sum::<f64>() / rows.len() as f64).exp();
            if let Some((name, least)) = rows.iter().min_by(|x, y| x.1.total_cmp(&y.1)) {
                println!("{group}: geometric mean {mean:.2}x over {} rows, least {least:.2}x ({name})", rows.len());
            }
        }
    }

    pub fn verdict(&self) -> Result<()> {
        ensure!(self.failures.is_empty(), "{}", self.failures.join("\n"));
        Ok(())
    }

    /// A bar for each row, on a logarithmic scale, growing from the line where the implementations are level.
    pub fn chart(&self) -> String {
        let mut rows = self.ratios.clone();
        rows.sort_by(|x, y| y.1.total_cmp(&x.1));
        let (x_of, height) = (|ratio: f64| 340.0 + 70.0 * ratio.clamp(0.25, 64.0).log2(), 12 * rows.len() + 30);
        let mut svg = format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='800' height='{height}' font-family='sans-serif' font-size='10'>\n\
             <rect width='800' height='{height}' fill='white'/>\n"
        );
        for ratio in (-2..=6).map(|power| 2f64.powi(power)) {
            let x = x_of(ratio);
            let _ = writeln!(
                svg,
                "<path d='M{x} 18V{height}' stroke='#ccc'/><text x='{x}' y='13' text-anchor='middle'>{ratio}x</text>"
            );
        }
        for ((name, ratio), y) in rows.iter().zip((30..).step_by(12)) {
            let (level, end, colour) = (x_of(1.0), x_of(*ratio), if *ratio < 1.0 { "#c44" } else { "#37a" });
            let name = name.replace('&', "&amp;").replace('<', "&lt;");
            let _ = writeln!(
                svg,
                "<text x='4' y='{y}'>{name}</text><path d='M{level} {}H{end:.0}' stroke='{colour}' stroke-width='8'/>",
                y - 4
            );
        }
        svg + "</svg>\n"
    }
}
