use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;

use super::Processor;

pub fn processor() -> Processor {
    let described = first_processor();
    let field = |name: &str| described.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str());
    let cpu = Path::new("/sys/devices/system/cpu/cpu0");
    let peak = read_size(&cpu.join("cpufreq/cpuinfo_max_freq")).map(|kilohertz| (kilohertz / 1000) as u32);
    let current = field("cpu MHz").and_then(|text| text.split('.').next()?.parse().ok());
    let caches = (0..5).filter_map(|level| read_size(&cpu.join(format!("cache/index{level}/size"))));
    let line_bytes = read_size(&cpu.join("cache/index0/coherency_line_size"));
    Processor::new(field("model name"), peak.or(current), caches.max(), line_bytes)
}

pub fn memory_bytes() -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
    let physical = pages as u64 * region::page::size() as u64;
    container_limit().map_or(physical, |limit| limit.min(physical))
}

/// The first paragraph of `/proc/cpuinfo`; reading on would make the kernel sample every core's clock.
fn first_processor() -> Vec<(String, String)> {
    let Ok(file) = fs::File::open("/proc/cpuinfo") else { return Vec::new() };
    BufReader::with_capacity(1024, file)
        .lines()
        .map_while(|line| line.ok()?.split_once(':').map(|(key, value)| (key.trim().into(), value.trim().into())))
        .collect()
}

/// The tightest limit on our control group and those above it, in either version of the hierarchy.
fn container_limit() -> Option<u64> {
    let groups = fs::read_to_string("/proc/self/cgroup").ok()?;
    let limits = groups.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (root, file) = match controllers {
            "" => ("/sys/fs/cgroup", "memory.max"),
            "memory" => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        Path::new(group).ancestors().filter_map(|group| read_size(&Path::new(root).join(group).join(file))).min()
    });
    limits.min()
}

/// A file that holds one number, perhaps in units of `K`.
fn read_size(path: &Path) -> Option<u64> {
    let text = fs::read_to_string(path).ok()?;
    match text.trim().strip_suffix('K') {
        Some(kibibytes) => Some(kibibytes.parse::<u64>().ok()? << 10),
        None => text.trim().parse().ok(),
    }
}
