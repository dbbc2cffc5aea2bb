//! `clift compile`

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clc_frontend::{Options, Outcome, STACK_BYTES, Stage};
use cpu_device::{Form, Kernel, NdRange, Program, inspect, stack};
use kernel_ir::passes::Library;
use kernel_ir::{Module, Op, Query};

use crate::disassembly;

/// The global size in each dimension that a kernel uses, unless one is given.
const USUAL_SIZE: usize = 1024;
const GROUP_LIMIT: usize = 1024;

#[derive(clap::Args)]
pub struct Arguments {
    /// The OpenCL C source, or a SPIR-V module
    file: PathBuf,
    /// Print the code at this stage
    #[arg(long, value_name = "STAGE")]
    emit: Option<Emit>,
    /// Say, line by line, what was vectorised and what became a gather or stayed scalar
    #[arg(long)]
    remarks: bool,
    /// Optimise only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The global size to optimise for [default: 1024 in each dimension that the kernel uses]
    #[arg(long, value_name = "X,Y,Z", value_parser = sizes)]
    global: Option<Sizes>,
    /// The local size to optimise for [default: the one that a launch would get]
    #[arg(long, value_name = "X,Y,Z", value_parser = sizes)]
    local: Option<Sizes>,
    /// Build options, as for clBuildProgram; they come last
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "BUILD OPTIONS")]
    options: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Emit {
    /// The IR as the front end makes it
    Ir,
    /// The IR after inlining and vectorising
    OptimisedIr,
    /// The machine code for this CPU
    Asm,
}

#[derive(Clone, Copy)]
struct Sizes {
    dimensions: usize,
    sizes: [usize; 3],
}

fn sizes(text: &str) -> Result<Sizes> {
    let given =
        text.split(',').map(|size| size.trim().parse::<std::num::NonZeroU32>()).collect::<Result<Vec<_>, _>>()?;
    ensure!(given.len() <= 3, "a size has at most three dimensions");
    let sizes = std::array::from_fn(|at| given.get(at).map_or(1, |size| size.get() as usize));
    Ok(Sizes { dimensions: given.len(), sizes })
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    stack::with_stack(STACK_BYTES, || {
        let Some(module) = build(&arguments)? else { return Ok(ExitCode::FAILURE) };
        let out = &mut io::BufWriter::new(io::stdout().lock());
        if arguments.emit == Some(Emit::Ir) {
            write!(out, "{module}")?;
        }
        let library = Library::new(module.clone());
        let dimensions: Vec<usize> = module.kernels.iter().map(|kernel| dimensions_used(&library, kernel)).collect();
        let program = Program::new(module, Form::Fast)?;
        let is_chosen = |kernel: &Kernel| arguments.kernel.as_ref().is_none_or(|name| *name == kernel.info().name);
        if let Some(name) = &arguments.kernel {
            ensure!(program.kernels().iter().any(|kernel| is_chosen(kernel)), "there is no kernel called `{name}`");
        }
        if arguments.remarks || matches!(arguments.emit, Some(Emit::OptimisedIr | Emit::Asm)) {
            for (kernel, dimensions) in program.kernels().iter().zip(dimensions).filter(|(kernel, _)| is_chosen(kernel))
            {
                show(out, kernel, &range(&arguments, kernel, dimensions)?, &arguments)?;
            }
        }
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    })
}

/// Prints the build log, and gives `None` if that holds an error.
fn build(arguments: &Arguments) -> Result<Option<Module>> {
    fn logged<T>(outcome: Outcome<T>) -> Option<T> {
        eprint!("{}", outcome.log);
        outcome.value
    }
    let file = &arguments.file;
    let source = std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    let mut options = Options::parse(&option_string(&arguments.options), Stage::Build)?;
    if spirv_frontend::is_spirv(&source) {
        let il = spirv_frontend::Il::read(&source).with_context(|| format!("cannot read {}", file.display()))?;
        let unit = logged(spirv_frontend::compile(il.into(), &options, Default::default()));
        return Ok(unit.and_then(|unit| logged(spirv_frontend::link(&[unit.into()], &[]))));
    }
    options.source_path.get_or_insert_with(|| file.clone());
    let unit = logged(clc_frontend::compile(&source, &options, &[]));
    Ok(unit.and_then(|unit| logged(clc_frontend::link(&[unit.into()]))))
}

/// The string that a host would pass, in which each of the shell's words is still one word.
fn option_string(words: &[OsString]) -> Vec<u8> {
    let (mut text, mut previous) = (Vec::new(), &b""[..]);
    for word in words.iter().map(|word| word.as_encoded_bytes()) {
        let (option, value) = word.split_at(if word.starts_with(b"-") { word.len().min(2) } else { 0 });
        let is_macro = option == b"-D" || previous == b"-D";
        text.extend(option);
        if value.iter().any(|byte| byte.is_ascii_whitespace() || *byte == b'"') {
            let parts: Vec<&[u8]> = value.split(|&byte| byte == b'"').collect();
            let quote = if is_macro || parts.len() == 1 { b"\"" } else { b"'" };
            text.extend([quote, &parts.join(if is_macro { &b"\\\""[..] } else { b"\"" })[..], quote].concat());
        } else {
            text.extend(value);
        }
        text.push(b' ');
        previous = word;
    }
    text
}

/// SPIR-V reads all three ids at once, so only those count that are left after simplifying.
fn dimensions_used(library: &Library, kernel: &kernel_ir::Kernel) -> usize {
    let functions = library.module.callees_first([kernel.function]).into_iter().map(|id| library.prepared(id));
    let used = functions.flat_map(|it| it.blocks.keys().flat_map(|block| it.uses(block)).map(|value| it.op(value)));
    let asked = used.filter_map(|op| match op {
        Op::Query(Query::GlobalId | Query::LocalId | Query::GroupId, dimension) => Some(usize::from(dimension) + 1),
        _ => None,
    });
    asked.max().unwrap_or(1)
}

fn range(arguments: &Arguments, kernel: &Kernel, dimensions: usize) -> Result<NdRange> {
    let local = arguments.local.map(|local| local.sizes).or(kernel.info().required_local_size);
    let group = local.unwrap_or([1; 3]);
    let items = group.into_iter().fold(1, usize::saturating_mul);
    ensure!(items <= GROUP_LIMIT, "a group has at most {GROUP_LIMIT} work-items, not {items}");
    let usual = |at: usize| if at < dimensions { USUAL_SIZE.next_multiple_of(group[at]) } else { group[at] };
    let global = arguments.global.unwrap_or(Sizes { dimensions, sizes: std::array::from_fn(usual) });
    let dimensions = global.dimensions.max(group.iter().rposition(|&size| size > 1).map_or(1, |last| last + 1));
    let local = local.unwrap_or_else(|| kernel.default_local_size(dimensions, global.sizes));
    Ok(NdRange { dimensions, offset: [0; 3], global: global.sizes, local })
}

fn show(out: &mut impl Write, kernel: &Arc<Kernel>, range: &NdRange, arguments: &Arguments) -> Result<()> {
    let inspection = inspect::inspect(kernel, range)?;
    let spelt = |sizes: [usize; 3]| sizes.map(|size| size.to_string())[..range.dimensions].join(",");
    let (name, global, local) = (&kernel.info().name, spelt(range.global), spelt(range.local));
    writeln!(out, "; kernel {name}, global size {global}, local size {local}")?;
    if arguments.remarks {
        inspection.remarks.iter().try_for_each(|remark| writeln!(out, "{remark}"))?;
    }
    match arguments.emit {
        Some(Emit::OptimisedIr) => writeln!(out, "{}", inspection.ir)?,
        Some(Emit::Asm) => disassembly::write(out, &inspection)?,
        Some(Emit::Ir) | None => {}
    }
    Ok(())
}
