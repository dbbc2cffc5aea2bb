//! The range, arguments and buffers with which a random kernel runs.

use std::fmt;
use std::hash::{DefaultHasher, Hasher};

use cl_sys as cl;
use fastrand::Rng;

use super::types::{Type, UINT, ULONG};
use crate::{Context, Program, Range, check, create};

pub struct Launch {
    pub(super) global: Vec<usize>,
    pub(super) local: Option<Vec<usize>>,
    pub(super) offset: Option<Vec<usize>>,
    /// The arguments `n` (the length of `stream` and `input`), `w` and `k`.
    pub(super) scalars: [i32; 3],
    /// Its work-items wait for each other.
    pub(super) has_barriers: bool,
    pub(super) sub_group_size: Option<u32>,
    pub(super) input_type: Type,
    pub(super) stream_type: Type,
    /// Whether `alias` is the same buffer as `cells`.
    overlaps: bool,
    data_seed: u64,
}

impl Launch {
    pub(super) fn random(rng: &mut Rng, has_barriers: bool, sub_group_size: Option<u32>) -> Self {
        let has_barriers = has_barriers || sub_group_size.is_some();
        let dimensions = [1, 1, 1, 2, 2, 3][rng.usize(..6)];
        let widths: &[usize] =
            if dimensions == 1 { &[1, 3, 7, 8, 16, 17, 32, 33, 64, 100, 128] } else { &[1, 2, 4, 5, 8, 16, 19] };
        // A large launch has room for edge rows, for gangs in several rows, and for long runs.
        let is_large = rng.u32(0..4) == 0;
        let depth = |rng: &mut Rng, axis| {
            if is_large && dimensions == 2 { 2 << rng.u32(0..3) } else { rng.usize(1..=4 - axis) }
        };
        let local: Vec<_> = (0..dimensions)
            .map(|axis| if axis == 0 { widths[rng.usize(..widths.len())] } else { depth(rng, axis) })
            .collect();
        let is_ragged = rng.u32(0..5) == 0;
        let least = if is_large && !has_barriers { [300usize, 24, 6][dimensions - 1] } else { 1 };
        let groups = |rng: &mut Rng, size: usize| least.div_ceil(size) + rng.usize(..3);
        let global: Vec<_> = local
            .iter()
            .map(|&size| size * groups(rng, size) + if is_ragged { rng.usize(..size) } else { 0 })
            .collect();
        let offsets = [0, 1, 5, 1000, (1 << 31) - 9, (1 << 32) - 9];
        let total = global.iter().product::<usize>() as i32;
        let n = [total, total - rng.i32(0..5), rng.i32(1..=total), rng.i32(total..3 * total)][rng.usize(..4)].max(1);
        Self {
            local: (has_barriers || rng.bool()).then_some(local),
            offset: (rng.u32(0..4) == 0).then(|| global.iter().map(|_| offsets[rng.usize(..offsets.len())]).collect()),
            global,
            scalars: [n, rng.i32(1..if is_large { 40 } else { 20 }), rng.i32(..)],
            has_barriers,
            sub_group_size,
            input_type: UINT.times(1),
            stream_type: UINT.times(1),
            overlaps: rng.bool(),
            data_seed: rng.u64(..),
        }
    }

    pub(super) fn group_size(&self) -> usize {
        self.local.iter().flatten().product()
    }

    /// The build options that the launch needs: groups of uneven size came with OpenCL C 2.0.
    pub fn options(&self) -> &'static str {
        let is_ragged = self.local.iter().flatten().zip(&self.global).any(|(local, global)| global % local != 0);
        if is_ragged { "-cl-std=CL3.0" } else { "" }
    }

    /// Calls `run` with the address and size of each buffer argument, and returns a digest of what it leaves in them.
    pub(super) fn with_buffers(&self, run: impl FnOnce(&[(*mut u8, usize)])) -> u64 {
        let (total, n, word) = (self.global.iter().product(), self.scalars[0] as usize, UINT.times(1));
        let shapes = [
            (ULONG.times(1), total),
            (word, 2 * total),
            (word, 2 * total),
            (self.stream_type, n),
            (self.input_type, n),
            (word, 256),
            (word, 16),
        ];
        let mut rng = Rng::with_seed(self.data_seed);
        let buffers = shapes.map(|(ty, length)| Guarded::new(&random_elements(&mut rng, ty, length)));
        let mut arguments = buffers.each_ref().map(|buffer| (buffer.start, buffer.bytes));
        if self.overlaps {
            arguments[2] = arguments[1];
        }
        run(&arguments);
        let mut digest = DefaultHasher::new();
        buffers.iter().for_each(|buffer| digest.write(buffer.contents()));
        digest.finish()
    }

    /// Builds and runs `program`, and returns the digest of its buffers.
    pub fn run(&self, context: &Context, program: Program, options: &str) -> u64 {
        let kernel = program.build(&format!("{} {options}", self.options())).unwrap().only_kernel();
        // SAFETY: each buffer's memory outlives the buffer, and each argument is a live value of the size given.
        self.with_buffers(|memory| unsafe {
            let mut buffers: Vec<cl::cl_mem> = Vec::new();
            for (index, &(start, bytes)) in memory.iter().enumerate() {
                let buffer = if index > 0 && memory[index - 1].0 == start {
                    check(cl::clRetainMemObject(buffers[index - 1]));
                    buffers[index - 1]
                } else {
                    create(|code| cl::clCreateBuffer(context.raw, cl::CL_MEM_USE_HOST_PTR, bytes, start.cast(), code))
                };
                check(cl::clSetKernelArg(kernel.raw, index as u32, size_of_val(&buffer), (&raw const buffer).cast()));
                buffers.push(buffer);
            }
            for (index, scalar) in self.scalars.iter().enumerate() {
                check(kernel.try_set(memory.len() + index, scalar));
            }
            check(context.try_run(
                &kernel,
                &[],
                Range { offset: self.offset.as_deref(), global: &self.global, local: self.local.as_deref() },
            ));
            buffers.into_iter().for_each(|buffer| check(cl::clReleaseMemObject(buffer)));
        })
    }
}

impl fmt::Display for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { global, local, offset, scalars: [n, w, k], overlaps, .. } = self;
        write!(
            f,
            "global {global:?}, local {local:?}, offset {offset:?}, n = {n}, w = {w}, k = {k}, alias == cells: {overlaps}"
        )
    }
}

fn random_elements(rng: &mut Rng, ty: Type, length: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(length * ty.bytes());
    for _ in 0..length * ty.lanes {
        let real = f64::from(rng.i32(-3000..3000)) / 37.0;
        let bits = match (ty.scalar.is_float, ty.scalar.bits) {
            (true, 16) => half::f16::from_f64(real).to_bits().into(),
            (true, 32) => (real as f32).to_bits().into(),
            (true, _) => real.to_bits(),
            (false, _) => rng.u64(..) >> [0, 0, 56, 61][rng.usize(..4)],
        };
        bytes.extend_from_slice(&bits.to_le_bytes()[..ty.scalar.bits as usize / 8]);
    }
    bytes
}

/// Memory that is followed at once by a page that cannot be touched.
struct Guarded {
    _mapping: region::Allocation,
    start: *mut u8,
    bytes: usize,
}

impl Guarded {
    fn new(contents: &[u8]) -> Self {
        let (page, bytes) = (region::page::size(), contents.len());
        let usable = bytes.next_multiple_of(page);
        let mut mapping = region::alloc(usable + page, region::Protection::READ_WRITE).unwrap();
        // SAFETY: all that is protected or written lies within the new mapping.
        unsafe {
            let end = mapping.as_mut_ptr::<u8>().add(usable);
            region::protect(end, page, region::Protection::NONE).unwrap();
            end.sub(bytes).copy_from(contents.as_ptr(), bytes);
            Self { _mapping: mapping, start: end.sub(bytes), bytes }
        }
    }

    fn contents(&self) -> &[u8] {
        // SAFETY: the range is mapped, and no kernel is running.
        unsafe { std::slice::from_raw_parts(self.start, self.bytes) }
    }
}
