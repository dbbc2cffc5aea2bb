//! Image reads and writes against the specification's formulas: every format on one kind of image, and every kind and
//! sampler on one format.

use builtins::image::Format;
use conformance::Context;
use half::f16;

use crate::evaluate::FORMS;

struct Image {
    kind: &'static str,
    format: Format,
    /// Width, height and slices.
    size: [usize; 3],
    pixels: Vec<u8>,
}

impl Image {
    /// Runs a kernel of the image and `data`, with a work-item for each element, and gives both afterwards.
    fn run(&self, source: &str, data: &[[f64; 4]]) -> (Vec<[f64; 4]>, Vec<u8>) {
        let (image_type, region) = match self.kind.trim_end_matches("_t").trim_end_matches("_depth") {
            "image1d" => (cl_sys::CL_MEM_OBJECT_IMAGE1D, self.size),
            "image1d_array" => (cl_sys::CL_MEM_OBJECT_IMAGE1D_ARRAY, [self.size[0], self.size[2], 1]),
            "image2d" => (cl_sys::CL_MEM_OBJECT_IMAGE2D, self.size),
            "image2d_array" => (cl_sys::CL_MEM_OBJECT_IMAGE2D_ARRAY, self.size),
            _ => (cl_sys::CL_MEM_OBJECT_IMAGE3D, self.size),
        };
        let (context, format) = (Context::new(), (self.format.channel_order, self.format.channel_type));
        let [fast, debug] = FORMS.map(|options| {
            let (image, buffer) = (context.image(image_type, format, region, &self.pixels), context.buffer(data));
            context.run(&context.kernel(source, options), &[&image, &buffer], &[data.len()], None);
            (buffer.read(), image.read())
        });
        // As text, NaNs are equal.
        assert_eq!(format!("{fast:?}"), format!("{debug:?}"), "the forms differ for {:x?}:\n{source}", self.format);
        fast
    }
}

const RGBA_FLOAT: Format = Format { channel_order: 0x10B5, channel_type: 0x10DE };

/// How a channel is stored.
#[derive(Clone, Copy, PartialEq)]
enum Storage {
    Unorm,
    Snorm,
    Unsigned,
    Signed,
    Real,
}

/// For each channel: the components that it stands for, its first bit and its number of bits.
fn layout(format: Format) -> (Storage, Vec<(&'static str, u32, u32)>) {
    use Storage::*;
    let (storage, bits) = match format.channel_type - 0x10D0 {
        index @ 0..4 => ([Snorm, Unorm][index as usize / 2], 8 << (index % 2)),
        4 => return (Unorm, vec![("r", 11, 5), ("g", 5, 6), ("b", 0, 5)]),
        5 => return (Unorm, vec![("r", 10, 5), ("g", 5, 5), ("b", 0, 5)]),
        6 => return (Unorm, vec![("r", 20, 10), ("g", 10, 10), ("b", 0, 10)]),
        index @ 7..13 => ([Signed, Unsigned][(index as usize - 7) / 3], 8 << ((index - 7) % 3)),
        index => (Real, 16 << (index - 13)),
    };
    let channels = match format.channel_order - 0x10B0 {
        0 | 13 => "r",
        1 => "a",
        2 => "r g",
        3 => "r a",
        5 | 17 => "r g b a",
        6 | 18 => "b g r a",
        7 => "a r g b",
        8 => "rgba",
        9 => "rgb",
        _ => "a b g r",
    };
    (storage, channels.split(' ').zip(0..).map(|(components, index)| (components, index * bits, bits)).collect())
}

/// The colour of a pixel, with the step between the values of each component.
fn decode(format: Format, pixel: &[u8]) -> [(f64, f64); 4] {
    let (storage, channels) = layout(format);
    let whole = pixel.iter().rev().fold(0u128, |whole, &byte| whole << 8 | u128::from(byte));
    let mut colour = [(0.0, 0.0), (0.0, 0.0), (0.0, 0.0), (1.0, 0.0)];
    for (components, first, bits) in channels {
        let (ones, raw) = ((1i64 << bits) - 1, (whole >> first) as i64 & ((1 << bits) - 1));
        let signed = raw << (64 - bits) >> (64 - bits);
        let (mut value, step) = match storage {
            Storage::Unorm => (raw as f64 / ones as f64, 1.0 / ones as f64),
            Storage::Snorm => ((signed as f64 / (ones / 2) as f64).max(-1.0), 1.0 / (ones / 2) as f64),
            Storage::Unsigned => (raw as f64, 0.0),
            Storage::Signed => (signed as f64, 0.0),
            Storage::Real if bits == 16 => (f16::from_bits(raw as u16).to_f64(), 0.0),
            Storage::Real => (f32::from_bits(raw as u32).into(), 0.0),
        };
        if !format.is_writable() && components != "a" {
            value = if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
        }
        components.chars().for_each(|component| colour["rgba".find(component).unwrap()] = (value, step));
    }
    colour
}

fn suffix(storage: Storage) -> (&'static str, &'static str) {
    match storage {
        Storage::Signed => ("i", "int4"),
        Storage::Unsigned => ("ui", "uint4"),
        _ => ("f", "float4"),
    }
}

fn is_close(got: f64, expected: f64, tolerance: f64) -> bool {
    got == expected || (got - expected).abs() <= tolerance || (got.is_nan() && expected.is_nan())
}

fn colour_formats() -> impl Iterator<Item = Format> {
    Format::all().filter(|format| !format.is_depth())
}

#[test]
fn every_format_reads_with_its_border() {
    let mut rng = fastrand::Rng::with_seed(1);
    for format in colour_formats() {
        let size = format.pixel_size();
        // The last pixel is left out of the image, and stands for the border.
        let mut pixels = [vec![255; size], vec![128; size], vec![0; 62 * size]].concat();
        rng.fill(&mut pixels[2 * size..63 * size]);
        let source = format!(
            "kernel void k(read_only image2d_t image, global double4 *data) {{
                int i = get_global_id(0);
                sampler_t sampler = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
                data[i] = convert_double4(read_image{}(image, sampler, (int2)(i % 9, i / 9)));
            }}",
            suffix(layout(format).0).0
        );
        let image = Image { kind: "image2d_t", format, size: [9, 7, 1], pixels: pixels[..63 * size].to_vec() };
        let (colours, _) = image.run(&source, &[[0.0; 4]; 64]);
        for (pixel, colour) in pixels.chunks(size).zip(colours) {
            let relative = if format.is_writable() { 1.5 * f64::from(f32::EPSILON) } else { 1e-5 };
            for (got, (expected, step)) in colour.into_iter().zip(decode(format, pixel)) {
                let is_exact = step == 0.0 || expected.abs() == 1.0;
                let tolerance = if is_exact { 0.0 } else { relative * expected.abs() };
                assert!(is_close(got, expected, tolerance), "{format:x?} {pixel:?}: {got}, not {expected}");
            }
        }
    }
}

#[test]
fn every_format_rounds_and_saturates_what_is_written() {
    let mut rng = fastrand::Rng::with_seed(1);
    for format in colour_formats().filter(|format| format.is_writable()) {
        let (storage, channels) = layout(format);
        let half_range = f64::from(1u32 << (channels[0].2 - 1));
        let (least, greatest, scale) = match storage {
            Storage::Unorm => (0.0, 1.0, 1.0 / 512.0),
            Storage::Snorm => (-1.0, 1.0, 1.0 / 512.0),
            Storage::Unsigned => (0.0, 2.0 * half_range - 1.0, (half_range / 128.0).min(1024.0)),
            Storage::Signed => (-half_range, half_range - 1.0, (half_range / 128.0).min(1024.0)),
            Storage::Real => (f64::MIN, f64::MAX, 0.25),
        };
        let colours: Vec<[f64; 4]> = (0..40).map(|_| [(); 4].map(|()| f64::from(rng.i32(-700..700)) * scale)).collect();
        let (suffix, ty) = suffix(storage);
        let convert = if ty == "float4" { "convert_float4".to_owned() } else { format!("convert_{ty}_sat") };
        let source = format!(
            "kernel void k(write_only image1d_t image, global double4 *data) {{
                write_image{suffix}(image, (int)get_global_id(0), {convert}(data[get_global_id(0)]));
            }}"
        );
        // The last work-items write past the end.
        let image = Image { kind: "image1d_t", format, size: [37, 1, 1], pixels: vec![0; 37 * format.pixel_size()] };
        let (_, pixels) = image.run(&source, &colours);
        for (pixel, colour) in pixels.chunks(format.pixel_size()).zip(colours) {
            for index in channels.iter().map(|(components, ..)| "rgba".find(&components[..1]).unwrap()) {
                let ((got, step), expected) = (decode(format, pixel)[index], colour[index].clamp(least, greatest));
                assert!(is_close(got, expected, 0.51 * step), "{format:x?} {colour:?}: {got}, not {expected}");
            }
        }
    }
}

/// The pixels that one coordinate takes, with their weights. `None` is the border.
fn taps(coordinate: f64, size: usize, addressing: &str, is_linear: bool) -> Vec<(Option<usize>, f64)> {
    let folded = match addressing {
        "REPEAT" => coordinate - coordinate.floor(),
        "MIRRORED_REPEAT" => (coordinate - 2.0 * (coordinate / 2.0).round_ties_even()).abs(),
        _ => coordinate,
    };
    let position = folded * size as f64 - if is_linear { 0.5 } else { 0.0 };
    let address = |index: i64| match addressing {
        "REPEAT" => Some(index.rem_euclid(size as i64) as usize),
        "CLAMP" => usize::try_from(index).ok().filter(|index| *index < size),
        _ => Some(index.clamp(0, size as i64 - 1) as usize),
    };
    let (index, weight) = (position.floor() as i64, if is_linear { position - position.floor() } else { 0.0 });
    vec![(address(index), 1.0 - weight), (address(index + 1), weight)]
}

#[test]
fn every_kind_samples_in_every_mode() {
    // The coordinates, how many of them are sampled, and the size as width, height and slices.
    let kinds = [
        ("image1d_t", "at.x", 1, [5, 1, 1]),
        ("image1d_array_t", "at.xz", 1, [5, 1, 3]),
        ("image2d_t", "at.xy", 2, [5, 4, 1]),
        ("image2d_depth_t", "at.xy", 2, [5, 4, 1]),
        ("image2d_array_t", "at", 2, [5, 4, 3]),
        ("image2d_array_depth_t", "at", 2, [5, 4, 3]),
        ("image3d_t", "at", 3, [5, 4, 3]),
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let points: Vec<[f64; 4]> = (0..100).map(|_| [(); 4].map(|()| f64::from(rng.i32(-100..200)) / 64.0)).collect();
    let modes = ["CLAMP", "CLAMP_TO_EDGE", "REPEAT", "MIRRORED_REPEAT"].map(|mode| [(mode, false), (mode, true)]);
    for (kind, coordinates, rank, size) in kinds {
        let format = if kind.contains("depth") { Format { channel_order: 0x10BD, ..RGBA_FLOAT } } else { RGBA_FLOAT };
        let values: Vec<f32> = (0..size.iter().product()).map(|_| rng.f32()).collect();
        let pixels = values.iter().flat_map(|value| value.to_le_bytes().repeat(format.pixel_size() / 4)).collect();
        let image = Image { kind, format, size, pixels };
        for &(addressing, is_linear) in modes.as_flattened() {
            let source = format!(
                "kernel void k(read_only {kind} image, global double4 *data) {{
                    sampler_t sampler = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_{addressing} | CLK_FILTER_{};
                    float4 at = convert_float4(data[get_global_id(0)]);
                    data[get_global_id(0)] = convert_double4((float4)(read_imagef(image, sampler, {coordinates})));
                }}",
                if is_linear { "LINEAR" } else { "NEAREST" }
            );
            for (point, colour) in points.iter().zip(image.run(&source, &points).0) {
                let axis = |axis: usize| match axis < rank {
                    true => taps(point[axis], size[axis], addressing, is_linear),
                    false => vec![(Some((point[axis].round_ties_even() as usize).min(size[axis] - 1)), 1.0)],
                };
                let mut expected = 0.0;
                for (z, y, x) in axis(2)
                    .into_iter()
                    .flat_map(|z| axis(1).into_iter().flat_map(move |y| axis(0).into_iter().map(move |x| (z, y, x))))
                {
                    if let (Some(slice), Some(row), Some(column)) = (z.0, y.0, x.0) {
                        expected += z.1 * y.1 * x.1 * f64::from(values[(slice * size[1] + row) * size[0] + column]);
                    }
                }
                assert!(is_close(colour[0], expected, 1e-6), "{source} at {point:?}: {colour:?}, not {expected}");
            }
        }
    }
}

#[test]
fn a_read_write_array_has_its_size_and_sees_its_writes() {
    let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void k(read_write image2d_array_t image, global double4 *data) {
        if (get_global_id(0) > 0) return;
        int order = get_image_channel_order(image) == CLK_RGBA && get_image_channel_data_type(image) == CLK_FLOAT;
        data[0] = (double4)(convert_double2(get_image_dim(image)), get_image_array_size(image), order);
        write_imageh(image, (int4)(4, 3, 2, 0), (half4)(1, 2, 3, 4));
        atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
        data[1] = convert_double4(read_imageh(image, (int4)(4, 3, 2, 0)));
    }";
    let image = Image { kind: "image2d_array_t", format: RGBA_FLOAT, size: [5, 4, 3], pixels: vec![0; 60 * 16] };
    let (data, pixels) = image.run(source, &[[0.0; 4]; 2]);
    assert_eq!(data, [[5.0, 4.0, 3.0, 1.0], [1.0, 2.0, 3.0, 4.0]]);
    assert_eq!(pixels[60 * 16 - 4..], 4f32.to_le_bytes());
}
