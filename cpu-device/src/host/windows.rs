use std::ffi::CStr;
use std::ptr::null_mut;

use windows_sys::Win32::System::Registry::{HKEY_LOCAL_MACHINE, RRF_RT_ANY, RegGetValueA};
use windows_sys::Win32::System::SystemInformation::{
    GetLogicalProcessorInformation, GlobalMemoryStatusEx, MEMORYSTATUSEX, RelationCache,
    SYSTEM_LOGICAL_PROCESSOR_INFORMATION as Part,
};

use super::Processor;

pub fn processor() -> Processor {
    let name = registry_value::<256>(c"ProcessorNameString");
    let name = name.as_ref().and_then(|bytes| CStr::from_bytes_until_nul(bytes).ok()?.to_str().ok());
    let megahertz = registry_value(c"~MHz").map(u32::from_le_bytes);
    let caches = parts().into_iter().filter(|part| part.Relationship == RelationCache);
    // SAFETY: the relationship says which member is there.
    let last = caches.map(|part| unsafe { part.Anonymous.Cache }).max_by_key(|cache| cache.Size);
    let (cache_bytes, line_bytes) = last.map(|cache| (cache.Size.into(), cache.LineSize.into())).unzip();
    Processor::new(name, megahertz, cache_bytes, line_bytes)
}

/// A fact about the first processor.
fn registry_value<const BYTES: usize>(name: &CStr) -> Option<[u8; BYTES]> {
    let [key, name] = [cr"HARDWARE\DESCRIPTION\System\CentralProcessor\0", name].map(|text| text.as_ptr().cast());
    let (mut value, mut size) = ([0; BYTES], BYTES as u32);
    // SAFETY: the names end in zeros, and the size is the buffer's.
    let error = unsafe {
        RegGetValueA(HKEY_LOCAL_MACHINE, key, name, RRF_RT_ANY, null_mut(), value.as_mut_ptr().cast(), &mut size)
    };
    (error == 0).then_some(value)
}

/// The cores, caches and packages.
fn parts() -> Vec<Part> {
    let mut bytes = 0;
    // SAFETY: with no room, it only gives the size.
    unsafe { GetLogicalProcessorInformation(null_mut(), &mut bytes) };
    let mut parts = vec![Part::default(); (bytes as usize).div_ceil(size_of::<Part>())];
    // SAFETY: there is that much room. A failure leaves parts that are no caches.
    unsafe { GetLogicalProcessorInformation(parts.as_mut_ptr(), &mut bytes) };
    parts
}

pub fn memory_bytes() -> u64 {
    let mut status = MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
    // SAFETY: the structure holds its own size.
    unsafe { GlobalMemoryStatusEx(&mut status) };
    status.ullTotalPhys
}
