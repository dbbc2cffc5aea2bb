use windows_sys::Win32::System::SystemInformation::{
    GetLogicalProcessorInformation, GlobalMemoryStatusEx, MEMORYSTATUSEX, RelationCache,
    SYSTEM_LOGICAL_PROCESSOR_INFORMATION as Part,
};

use super::Processor;

pub fn processor() -> Processor {
    let key = windows_registry::LOCAL_MACHINE.open(r"HARDWARE\DESCRIPTION\System\CentralProcessor\0").ok();
    let name = key.as_ref().and_then(|key| key.get_string("ProcessorNameString").ok());
    let megahertz = key.and_then(|key| key.get_u32("~MHz").ok());
    let caches = parts().into_iter().filter(|part| part.Relationship == RelationCache);
    // SAFETY: the relationship says which member is there.
    let last = caches.map(|part| unsafe { part.Anonymous.Cache }).max_by_key(|cache| cache.Size);
    let (cache_bytes, line_bytes) = last.map(|cache| (cache.Size.into(), cache.LineSize.into())).unzip();
    Processor::new(name.as_deref(), megahertz, cache_bytes, line_bytes)
}

/// The cores, caches and packages.
fn parts() -> Vec<Part> {
    let mut bytes = 0;
    // SAFETY: with no room, it only gives the size.
    unsafe { GetLogicalProcessorInformation(std::ptr::null_mut(), &mut bytes) };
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
