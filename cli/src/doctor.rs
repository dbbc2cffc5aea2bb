//! `clift doctor`

use std::ffi::{CStr, c_void};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, ptr};

use anyhow::{Context, Result, bail};
use libloading::Library;

use crate::install::SYSTEM_VENDORS;

const LOADER: &str = "libOpenCL.so.1";
const CL_PLATFORM_VERSION: u32 = 0x0901;
const CL_PLATFORM_NAME: u32 = 0x0902;

type GetPlatformIds = unsafe extern "C" fn(u32, *mut *mut c_void, *mut u32) -> i32;
type GetPlatformInfo = unsafe extern "C" fn(*mut c_void, u32, usize, *mut u8, *mut usize) -> i32;

pub fn run() -> Result<ExitCode> {
    // SAFETY: this runs the same initialisers as any OpenCL program does.
    let loader = unsafe { Library::new(LOADER) }.with_context(|| {
        format!("there is no ICD loader. Install one (Debian's is ocl-icd-libopencl1), or use `clift run`: {LOADER}")
    })?;
    // Other vendors' libraries may leave threads behind, so the loader must stay mapped.
    let loader = &*Box::leak(Box::new(loader));
    // SAFETY: the types are those of the OpenCL headers.
    let (get_ids, get_info): (GetPlatformIds, GetPlatformInfo) =
        unsafe { (*loader.get(b"clGetPlatformIDs")?, *loader.get(b"clGetPlatformInfo")?) };
    println!("loader: {}", file_at(get_ids as usize)?.display());

    let platforms = platforms(get_ids, get_info);
    for [name, version] in &platforms {
        println!("platform: {name} ({version})");
    }
    if !platforms.iter().any(|[_, version]| version.contains("Clift")) {
        bail!("the loader does not find Clift. {}", advice());
    }
    println!("Programs started from here find Clift.");
    Ok(ExitCode::SUCCESS)
}

/// The name and the version of each.
fn platforms(get_ids: GetPlatformIds, get_info: GetPlatformInfo) -> Vec<[String; 2]> {
    let mut ids = [ptr::null_mut(); 64];
    // SAFETY: the count is the array's. A failure leaves it empty.
    unsafe { get_ids(ids.len() as u32, ids.as_mut_ptr(), ptr::null_mut()) };
    let text = |id, query| {
        let mut bytes = [0; 1024];
        // SAFETY: the id came from the loader, and the size is the array's.
        unsafe { get_info(id, query, bytes.len(), bytes.as_mut_ptr(), ptr::null_mut()) };
        CStr::from_bytes_until_nul(&bytes).unwrap_or_default().to_string_lossy().into_owned()
    };
    let found = ids.into_iter().take_while(|id| !id.is_null());
    found.map(|id| [CL_PLATFORM_NAME, CL_PLATFORM_VERSION].map(|query| text(id, query))).collect()
}

/// The file that is mapped at an address of this process.
fn file_at(address: usize) -> Result<PathBuf> {
    let maps = fs::read("/proc/self/maps")?;
    let path = String::from_utf8_lossy(&maps).lines().find_map(|line| {
        let (start, end) = line.split(' ').next()?.split_once('-')?;
        let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        range.contains(&address).then_some(PathBuf::from(&line[line.find('/')?..]))
    });
    path.context("cannot tell which file the loader is")
}

fn advice() -> String {
    let chosen = env::var_os("OCL_ICD_VENDORS").filter(|vendors| !vendors.is_empty()).map(PathBuf::from);
    let registration = chosen.as_deref().unwrap_or(Path::new(SYSTEM_VENDORS)).join("clift.icd");
    match (fs::read_to_string(&registration), chosen) {
        (Ok(library), _) => {
            format!(
                "{} names {}, which does not load. Delete it, and install again.",
                registration.display(),
                library.trim()
            )
        }
        (_, Some(vendors)) => format!(
            "OCL_ICD_VENDORS makes it look only in {}. Unset that, or name the folder that holds clift.icd.",
            vendors.display()
        ),
        _ => "Run `clift install` as root, or start the program with `clift run`.".into(),
    }
}
