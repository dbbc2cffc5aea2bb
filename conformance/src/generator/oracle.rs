//! The expected results: the C form of many kernels, compiled in one go by the system's C compiler.

use std::process::Command;

use super::Case;
use crate::host;

/// `struct launch` of `oracle.h`.
#[repr(C)]
struct CLaunch {
    global: [usize; 3],
    local: [usize; 3],
    offset: [usize; 3],
    buffers: [*mut u8; 7],
    scalars: [i32; 3],
    has_barriers: i32,
    sub_group_size: u32,
}

pub fn oracle_digests(cases: &[Case]) -> Vec<u64> {
    let mut text = include_str!("oracle.h").to_owned();
    for (index, case) in cases.iter().enumerate() {
        text += &format!("#define NAME(name) name##_{index}\n{}#undef NAME\n", case.c);
    }
    let folder = tempfile::tempdir().unwrap();
    let (source, library) = (folder.path().join("oracle.c"), folder.path().join("oracle.so"));
    std::fs::write(&source, text).unwrap();
    let flags =
        "-O0 -w -pipe -shared -fPIC -fwrapv -fsigned-char -fno-strict-aliasing -ffp-contract=off -frounding-math";
    host::succeed(Command::new("cc").args(flags.split(' ')).arg(&source).arg("-o").arg(&library).arg("-lm"));
    // SAFETY: the library has no constructors.
    let library = unsafe { libloading::Library::new(&library) }.unwrap();
    let digest = |(index, Case { launch, .. }): (usize, &Case)| {
        let padded = |sizes: Option<&Vec<usize>>, rest| {
            std::array::from_fn(|axis| sizes.and_then(|sizes| sizes.get(axis).copied()).unwrap_or(rest))
        };
        launch.with_buffers(|memory| {
            let c_launch = CLaunch {
                global: padded(Some(&launch.global), 1),
                local: padded(launch.local.as_ref(), 1),
                offset: padded(launch.offset.as_ref(), 0),
                buffers: std::array::from_fn(|index| memory[index].0),
                scalars: launch.scalars,
                has_barriers: launch.has_barriers.into(),
                sub_group_size: launch.sub_group_size.unwrap_or(1),
            };
            // SAFETY: `ENTRY` defines the function with this type, and kernels stay within their buffers.
            unsafe {
                library.get::<unsafe extern "C" fn(&CLaunch)>(format!("run_{index}").as_bytes()).unwrap()(&c_launch)
            }
        })
    };
    cases.iter().enumerate().map(digest).collect()
}
