//! The types that a debugger is shown: the program's own, with images and samplers spelled out as C, and those of ids.

use std::mem::offset_of;

use builtins::predefined;
use kernel_ir::abi::ImageDescriptor;
use kernel_ir::debug::{DebugInfo, Member, SourceType, SourceTypeData as Data};
use kernel_ir::{PrimaryMap, Scalar, Space};

/// The values of `cl_channel_order` and `cl_channel_type`.
const IMAGE_FORMATS: std::ops::Range<i64> = 0x10b0..0x10f0;

pub(super) struct Types {
    /// None of them is an image or a sampler.
    pub all: PrimaryMap<SourceType, Data>,
    pub uint: SourceType,
    pub ulong: SourceType,
    /// An id in each dimension.
    pub ids: SourceType,
}

impl Types {
    pub fn new(debug: &DebugInfo) -> Self {
        let mut all = debug.types.clone();
        let [uint, ulong] = [("unsigned int", Scalar::I32), ("unsigned long", Scalar::I64)]
            .map(|(name, scalar)| all.push(Data::Scalar { name: name.into(), scalar, signed: false }));
        let ids = all.push(Data::Array { of: ulong, length: 3 });
        let (mut types, mut image, mut sampler) = (Self { all, uint, ulong, ids }, None, None);
        for (ty, data) in &debug.types {
            let (name, of) = match data {
                Data::Image { name } => (name.clone(), *image.get_or_insert_with(|| types.image())),
                Data::Sampler => ("sampler_t".into(), *sampler.get_or_insert_with(|| types.sampler())),
                _ => continue,
            };
            types.all[ty] = Data::Typedef { name, of: Some(of) };
        }
        types
    }

    pub fn size_of(&self, ty: SourceType) -> u64 {
        match self.all[ty] {
            Data::Scalar { scalar, .. } => scalar.bytes().into(),
            Data::Vector { lane, lanes, .. } => self.size_of(lane) * u64::from(lanes.next_power_of_two()),
            Data::Pointer { .. } | Data::Reference { .. } | Data::Image { .. } => 8,
            Data::Array { of, length } => self.size_of(of) * length,
            Data::Record { bytes, .. } => bytes.unwrap_or(0),
            Data::Enum { base, .. } => self.size_of(base),
            Data::Typedef { of, .. } | Data::Const(of) | Data::Volatile(of) => of.map_or(0, |of| self.size_of(of)),
            Data::Sampler => 4,
        }
    }

    /// A vector is shown as a struct of these, so that `v.y` works in a debugger for C.
    pub fn lanes(&self, lane: SourceType, lanes: u32) -> Vec<Member> {
        let name = |at: usize| if lanes <= 4 { "xyzw"[at..=at].into() } else { format!("s{at:x}") };
        let member = |at| Member::new(Some(name(at)), lane, at as u64 * self.size_of(lane));
        (0..lanes as usize).map(member).collect()
    }

    /// An enumeration of every sampler, each named by the expression that makes it.
    fn sampler(&mut self) -> SourceType {
        let mut samplers = vec![(String::new(), 0)];
        for part in ["CLK_NORMALIZED_COORDS_", "CLK_ADDRESS_", "CLK_FILTER_"] {
            let choices: Vec<_> = constants().filter(|(name, _)| name.starts_with(part)).collect();
            let pairs = samplers.iter().flat_map(|sampler| choices.iter().map(move |choice| (sampler, choice)));
            samplers = pairs.map(|((names, bits), (name, bit))| (format!("{names} | {name}"), bits | bit)).collect();
        }
        let values = samplers.iter().map(|(names, bits)| (names[" | ".len()..].into(), *bits)).collect();
        self.all.push(Data::Enum { name: None, base: self.uint, values })
    }

    fn image(&mut self) -> SourceType {
        let (int, long) = (self.uint, self.ulong);
        let pointer = self.all.push(Data::Pointer { to: None, space: Space::Global });
        let formats = constants().filter(|(_, value)| IMAGE_FORMATS.contains(value));
        let values = formats.map(|(name, value)| (name.into(), value)).collect();
        let format = self.all.push(Data::Enum { name: None, base: int, values });
        macro_rules! members {
            ($($name:ident: $ty:ident),*) => {
                vec![$(Member::new(Some(stringify!($name).into()), $ty, offset_of!(ImageDescriptor, $name) as u64)),*]
            };
        }
        let members = members!(width: int, height: int, depth: int, array_size: int, channel_order: format, channel_type: format, data: pointer, row_pitch: long, slice_pitch: long);
        let bytes = Some(size_of::<ImageDescriptor>() as u64);
        let descriptor =
            self.all.push(Data::Record { name: Some("clift_image".into()), is_union: false, bytes, members });
        self.all.push(Data::Pointer { to: Some(descriptor), space: Space::Global })
    }
}

/// The language's `CLK_` macros that are plain numbers.
fn constants() -> impl Iterator<Item = (&'static str, i64)> {
    predefined::names().filter(|name| name.starts_with("CLK_")).filter_map(|name| {
        let body = predefined::macro_named(name)?.replacement;
        let value = body.strip_prefix("0x").map_or_else(|| body.parse(), |digits| i64::from_str_radix(digits, 16));
        Some((name, value.ok()?))
    })
}
