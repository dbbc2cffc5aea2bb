//! Samplers, which reach a kernel as the same bits as a sampler constant in its source.

use opencl_sys::{cl_addressing_mode, cl_filter_mode};

use super::Context;
use crate::abi::{Kind, Object, Properties, Ref};
use crate::error::Code;

pub struct Sampler {
    pub context: Ref<Context>,
    pub properties: Properties,
    pub normalized: bool,
    pub addressing: cl_addressing_mode,
    pub filter: cl_filter_mode,
    pub bits: u32,
}

impl Kind for Sampler {
    const NAME: &str = "sampler";
    const INVALID: Code = Code::InvalidSampler;

    fn context(this: &Object<Self>) -> Option<&Ref<Context>> {
        Some(&this.context)
    }
}
