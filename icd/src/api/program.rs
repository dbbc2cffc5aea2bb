//! Creating, building and describing programs. A build is over when its call returns, callback or not.

use std::ffi::CStr;

use clc_frontend::{Header, Options, Stage};
use cpu_device::settings;
use opencl_sys::{self as cl, cl_program_build_info, cl_program_info, cl_uint};

use crate::abi::{Binaries, BuildCallback, Bytes, EmbeddedHeaders, Handle, Handles, Ref, Reply, Sources};
use crate::error::{ClResult, Code, ensure, error};
use crate::runtime::{Binary, BinaryKind, Context, Device, Origin, Program, compiler};

pub fn create_with_source(context: Handle<Context>, Sources(source): Sources) -> ClResult<Ref<Program>> {
    Ok(Program::new(context.share(), context.devices.clone(), Origin::Source(source)))
}

pub fn create_with_il(context: Handle<Context>, il: Bytes) -> ClResult<Ref<Program>> {
    let bytes = il.get().ok_or_else(|| error!(InvalidValue, "the module is NULL"))?;
    let il = compiler::read_il(bytes).map_err(|error| Code::InvalidValue.because(error))?;
    Ok(Program::new(context.share(), context.devices.clone(), Origin::Il(il, Default::default())))
}

pub fn set_specialization_constant(program: Handle<Program>, id: cl_uint, value: Bytes) -> ClResult {
    program.specialise(id, value.get())
}

pub fn create_with_binary(context: Handle<Context>, given: Binaries<'_>) -> ClResult<Ref<Program>> {
    ensure!(!given.devices.is_empty(), InvalidValue, "a program needs a device");
    let devices = chosen_devices(&context, &given.devices)?;
    let load = |bytes: &&[u8]| {
        ensure!(!bytes.is_empty(), InvalidValue, "a binary is NULL or empty");
        Binary::from_bytes(bytes)
    };
    let loaded: Vec<_> = given.binaries.iter().map(load).collect();
    given
        .statuses
        .fill(loaded.iter().map(|result| result.as_ref().map_or_else(|error| error.code(), |_| cl::CL_SUCCESS)));
    let binary = loaded.into_iter().collect::<ClResult<Vec<_>>>()?.swap_remove(0);
    let alike = given.binaries.iter().all(|bytes| *bytes == given.binaries[0]);
    ensure!(alike, InvalidBinary, "all devices are the same CPU, and share one binary");
    Ok(Program::new(context.share(), devices, Origin::Binary(binary)))
}

pub fn create_with_built_in_kernels(
    context: Handle<Context>,
    devices: Handles<Device>,
    _: Option<&CStr>,
) -> ClResult<Ref<Program>> {
    chosen_devices(&context, &devices)?;
    Err(error!(InvalidValue, "the device has no built-in kernels"))
}

/// The devices that the host names, or all of the context's if it names none.
fn chosen_devices(context: &Context, named: &[Handle<Device>]) -> ClResult<Vec<Ref<Device>>> {
    named.iter().try_for_each(|device| context.check_device(device))?;
    Ok(if named.is_empty() { context.devices.clone() } else { named.iter().map(Handle::share).collect() })
}

pub(super) fn check_device(program: &Program, device: &Ref<Device>) -> ClResult {
    ensure!(program.devices.iter().any(|own| own.is(device)), InvalidDevice, "the program is not for this device");
    Ok(())
}

fn parse(text: &[u8], stage: Stage, invalid: Code) -> ClResult<Options> {
    let mut options = Options::parse(text, stage).map_err(|error| invalid.because(error))?;
    options.debug |= settings::get().keeps_sources();
    Ok(options)
}

fn text_of(options: Option<&CStr>) -> &[u8] {
    options.map_or(b"", CStr::to_bytes)
}

/// Tells the host that the build is over. The callback may release the program, so we hold it meanwhile.
fn notify(program: Ref<Program>, callback: Option<BuildCallback>) {
    if let Some(callback) = callback {
        callback.call(&program);
    }
}

pub fn build(
    program: Handle<Program>,
    devices: Handles<Device>,
    options: Option<&CStr>,
    callback: Option<BuildCallback>,
) -> ClResult {
    devices.iter().try_for_each(|device| check_device(&program, device))?;
    ensure!(
        !matches!(program.origin, Origin::Link),
        InvalidOperation,
        "a program made by linking cannot be built again"
    );
    program.begin(text_of(options))?;
    let result = program.build(parse(text_of(options), Stage::Build, Code::InvalidBuildOptions));
    notify(program.share(), callback);
    result
}

pub fn compile(
    program: Handle<Program>,
    devices: Handles<Device>,
    options: Option<&CStr>,
    EmbeddedHeaders(embedded): EmbeddedHeaders<'_>,
    callback: Option<BuildCallback>,
) -> ClResult {
    devices.iter().try_for_each(|device| check_device(&program, device))?;
    let has_text = matches!(program.origin, Origin::Source(_) | Origin::Il(..));
    ensure!(has_text, InvalidOperation, "the program was not made from source or SPIR-V");
    let mut headers = Vec::new();
    for (name, header) in &embedded {
        headers.push(Header { name: name.to_bytes(), text: header.source()? });
    }
    program.begin(text_of(options))?;
    let result = program.compile(parse(text_of(options), Stage::Compile, Code::InvalidCompilerOptions), &headers);
    notify(program.share(), callback);
    result
}

/// A link that begins returns its program even if it fails, for the sake of the log.
pub fn link(
    context: Handle<Context>,
    devices: Handles<Device>,
    text: Option<&CStr>,
    inputs: Handles<Program>,
    callback: Option<BuildCallback>,
) -> ClResult<(Ref<Program>, ClResult)> {
    let devices = chosen_devices(&context, &devices)?;
    ensure!(!inputs.is_empty(), InvalidValue, "there is nothing to link");
    let options = parse(text_of(text), Stage::Link, Code::InvalidLinkerOptions)?;
    let mut binaries = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        let binary = input.latest().binary.clone().filter(|binary| binary.kind != BinaryKind::Executable);
        binaries.push(binary.ok_or_else(|| error!(InvalidOperation, "program {index} is not an object or a library"))?);
    }
    let program = Program::new(context.share(), devices, Origin::Link);
    program.begin(text_of(text))?;
    let result = program.link(options, &binaries).inspect_err(|error| context.report("clLinkProgram", error));
    notify(program.clone(), callback);
    Ok((program, result))
}

pub fn info(program: Handle<Program>, name: cl_program_info, reply: Reply) -> ClResult {
    let (build, devices) = (program.latest(), program.devices.len());
    let binary = || build.binary.as_ref().map_or(&[][..], |binary| binary.bytes());
    match name {
        cl::CL_PROGRAM_REFERENCE_COUNT => reply.uint(program.host_references()),
        cl::CL_PROGRAM_CONTEXT => reply.handle(&program.context),
        cl::CL_PROGRAM_NUM_DEVICES => reply.uint(devices as cl_uint),
        cl::CL_PROGRAM_DEVICES => reply.handles(&program.devices),
        cl::CL_PROGRAM_SOURCE => reply.text(program.source().unwrap_or_default()),
        cl::CL_PROGRAM_IL => {
            reply.list(&if let Origin::Il(il, _) = &program.origin { il.to_bytes() } else { Vec::new() })
        }
        cl::CL_PROGRAM_BINARY_SIZES => reply.list(&vec![binary().len(); devices]),
        cl::CL_PROGRAM_BINARIES => reply.through_pointers(devices, binary()),
        cl::CL_PROGRAM_NUM_KERNELS => reply.size(program.executable()?.kernels().len()),
        cl::CL_PROGRAM_KERNEL_NAMES => {
            let executable = program.executable()?;
            reply.text(executable.kernels().iter().map(|kernel| &*kernel.info().name).collect::<Vec<_>>().join(";"))
        }
        cl::CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | cl::CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
            program.executable().and_then(|_| reply.boolean(false))
        }
        _ => reply.unknown(name),
    }
}

pub fn build_info(
    program: Handle<Program>,
    device: Handle<Device>,
    name: cl_program_build_info,
    reply: Reply,
) -> ClResult {
    check_device(&program, &device)?;
    let build = program.latest();
    match name {
        cl::CL_PROGRAM_BUILD_STATUS => reply.list(&[build.status]),
        cl::CL_PROGRAM_BUILD_OPTIONS => reply.text(&build.options),
        cl::CL_PROGRAM_BUILD_LOG => reply.text(&build.log),
        cl::CL_PROGRAM_BINARY_TYPE => {
            reply.uint(build.binary.as_ref().map_or(cl::CL_PROGRAM_BINARY_TYPE_NONE, |binary| binary.kind as cl_uint))
        }
        cl::CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            reply.size(build.executable.as_ref().map_or(0, |executable| executable.global_bytes()))
        }
        _ => reply.unknown(name),
    }
}
