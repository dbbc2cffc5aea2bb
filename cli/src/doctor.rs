//! `clift doctor`

use std::ffi::{CStr, c_void};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, ptr};

use anyhow::{Context, Result, bail, ensure};
use libloading::Library;

use crate::system::{self, LOADER, WITHOUT_LOADER};

/// More than any linker puts before the end of a program's headers.
const HEADER_BYTES: u64 = 1 << 16;
const CL_PLATFORM_VERSION: u32 = 0x0901;
const CL_PLATFORM_NAME: u32 = 0x0902;

type GetPlatformIds = unsafe extern "C" fn(u32, *mut *mut c_void, *mut u32) -> i32;
type GetPlatformInfo = unsafe extern "C" fn(*mut c_void, u32, usize, *mut u8, *mut usize) -> i32;

#[derive(clap::Args)]
pub struct Arguments {
    /// A program's file, to check that it can load Clift
    #[arg(value_name = "APP")]
    program: Option<PathBuf>,
}

pub fn run(Arguments { program }: Arguments) -> Result<ExitCode> {
    program.as_deref().map(check_is_64_bit).transpose()?;
    let own_loader = program.as_deref().and_then(system::own_loader);
    // SAFETY: this runs the same initialisers as any OpenCL program does.
    let loader = unsafe { Library::new(own_loader.as_deref().unwrap_or(LOADER.as_ref())) };
    let loader = loader.with_context(|| match own_loader {
        Some(own) => format!("{} does not load; it must be a 64-bit library", own.display()),
        None => format!("there is no ICD loader. {WITHOUT_LOADER}: {LOADER}"),
    })?;
    // Other vendors' libraries may leave threads behind, so the loader must stay mapped.
    let loader = &*Box::leak(Box::new(loader));
    // SAFETY: the types are those of the OpenCL headers.
    let (get_ids, get_info): (GetPlatformIds, GetPlatformInfo) =
        unsafe { (*loader.get(b"clGetPlatformIDs")?, *loader.get(b"clGetPlatformInfo")?) };
    let file = system::file_at(get_ids as usize).context("cannot tell which file the loader is")?;
    println!("loader: {}", file.display());

    let platforms = platforms(get_ids, get_info);
    for [name, version] in &platforms {
        println!("platform: {name} ({version})");
    }
    if !platforms.iter().any(|[_, version]| version.contains("Clift")) {
        bail!("the loader does not find Clift. {}", system::advice());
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

fn check_is_64_bit(program: &Path) -> Result<()> {
    let (name, mut start) = (program.display(), Vec::new());
    let read = fs::File::open(program).and_then(|file| file.take(HEADER_BYTES).read_to_end(&mut start));
    read.with_context(|| format!("cannot read {name}"))?;
    ensure!(
        !start.starts_with(b"\x7fELF\x01"),
        "{name} is a 32-bit program, and Clift is 64-bit. Build it for 64 bits."
    );
    ensure!(
        is_win32(&start) != Some(true),
        "{name} is a Win32 program, and Clift is 64-bit. Build it for x64: in Visual Studio, choose x64 under Build > \
         Configuration Manager."
    );
    Ok(())
}

/// A .NET program is marked as Win32 even if it runs on any CPU.
fn is_win32(file: &[u8]) -> Option<bool> {
    const HEADER_POINTER: usize = 0x3c;
    const SIGNATURE_AND_X86: &[u8] = b"PE\0\0\x4c\x01";
    const DOT_NET_DIRECTORY: usize = 232;
    let word = |bytes: &[u8], at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    let header = file.get(word(file, HEADER_POINTER)? as usize..)?;
    Some(file.starts_with(b"MZ") && header.starts_with(SIGNATURE_AND_X86) && word(header, DOT_NET_DIRECTORY)? == 0)
}
