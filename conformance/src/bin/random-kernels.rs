//! Compares every form of random kernels with the same programs compiled as C.

use std::path::Path;
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use conformance::generator::{Case, Recipe, oracle_digests};
use conformance::{Context, host, spirv};
use tempfile::TempDir;

const USAGE: &str = "usage: random-kernels run FIRST_SEED COUNT [FORM...]   compare the forms with the oracle
       random-kernels show RECIPE                       print a kernel and its launch
       random-kernels shrink RECIPE FORM                leave out statements while the form stays wrong
A form is `debug`, `checked`, a value of CLIFT_TIER, or a value of CLIFT_ISA, which is also specialised.
A recipe is a seed, or what `shrink` prints. FIRST_SEED+STEP skips seeds: those of `4+5` use sub-groups.
`--spirv OPTIONS` comes first, and sends the kernels through Clang with those options, such as -O2, and SPIR-V.";

const FORMS: [&str; 8] = ["debug", "checked", "quick", "vector", "specialised", "rival", "baseline", "avx2"];
/// What the kernels rely on that Clang does not promise by itself.
const CLANG_OPTIONS: &str = "-cl-std=CL3.0 -fwrapv -fno-strict-aliasing -Dinline=";
/// Tells a worker the folder that holds each recipe's module.
const MODULES: &str = "RANDOM_KERNELS_MODULES";
const BATCH: usize = 100;
/// A kernel that takes longer is taken to hang.
const TIME_PER_KERNEL: Duration = Duration::from_secs(120);

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let recipe = |text: &str| text.parse::<Recipe>().expect(USAGE);
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let (clang, arguments) = match &arguments[..] {
        ["--spirv", options, rest @ ..] => (Some(*options), rest),
        all => (None, all),
    };
    match *arguments {
        ["run", first, count, ref forms @ ..] => {
            let (first, step) = first.split_once('+').unwrap_or((first, "1"));
            let [first, step, count] = [first, step, count].map(|number| number.parse::<u64>().expect(USAGE));
            let recipes: Vec<_> = (0..count).map(|index| Recipe::from(first + index * step)).collect();
            return run(&recipes, if forms.is_empty() { &FORMS } else { forms }, clang);
        }
        ["show", text] => show(&recipe(text)),
        ["shrink", text, form] => show(&shrink(recipe(text), form, clang)),
        ["worker", options, ref recipes @ ..] => work(options, recipes.iter().copied().map(recipe)),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

fn run(recipes: &[Recipe], forms: &[&str], clang: Option<&str>) -> ExitCode {
    let (mut failures, mut count) = (0, 0);
    for batch in recipes.chunks(BATCH) {
        let mut batch = batch.to_vec();
        let modules = clang.map(|options| translate(&mut batch, options));
        let (batch, modules) = (&batch, modules.as_ref().map(TempDir::path));
        count += batch.len();
        let expected = oracle_digests(&batch.iter().map(Case::new).collect::<Vec<_>>());
        for form in forms {
            for ((recipe, outcome), expected) in batch.iter().zip(outcomes(batch, form, modules)).zip(&expected) {
                if outcome != Ok(*expected) {
                    failures += 1;
                    println!("seed {recipe}, {form}: {}", outcome.err().unwrap_or("wrong result".into()));
                }
            }
        }
    }
    println!("{count} kernels in {} forms: {failures} failures", forms.len());
    if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Makes a module of each kernel, and drops those that the tools cannot translate.
fn translate(recipes: &mut Vec<Recipe>, options: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    recipes.retain(|recipe| match spirv::compile(&Case::new(recipe).opencl, &format!("{CLANG_OPTIONS} {options}")) {
        Ok(module) => std::fs::write(folder.path().join(recipe.to_string()), module).map(|()| true).unwrap(),
        Err(message) => {
            eprintln!("seed {recipe} has no SPIR-V: {}", message.lines().next().unwrap_or_default());
            false
        }
    });
    folder
}

/// Runs the kernels in other processes, since the tier is set per process and a wrong kernel may end it.
/// `CONFORMANCE_WORKER` may run a build of this program for another system.
fn outcomes(recipes: &[Recipe], form: &str, modules: Option<&Path>) -> Vec<Result<u64, String>> {
    let mut outcomes = Vec::new();
    while outcomes.len() < recipes.len() {
        let mut worker = host::command_from("CONFORMANCE_WORKER").unwrap_or_else(host::own_command);
        worker
            .args(["worker", if form == "debug" { "-g" } else { "" }])
            .args(recipes[outcomes.len()..].iter().map(Recipe::to_string));
        let (tier, isa) = match form {
            "debug" | "checked" => ("", ""),
            "baseline" | "avx2" | "avx512" => ("specialised", form),
            _ => (form, ""),
        };
        worker.envs(modules.map(|folder| (MODULES, folder)));
        worker.envs([("CLIFT_TIER", tier), ("CLIFT_ISA", isa)]);
        if form == "checked" {
            // The kernels divide by zero and leave before barriers on purpose.
            worker.env("CLIFT_CHECK", "all,no-division,no-barriers");
        }
        let output = worker.output().unwrap();
        assert!(!output.stderr.starts_with(b"clift: "), "{}", String::from_utf8_lossy(&output.stderr));
        outcomes.extend(String::from_utf8_lossy(&output.stdout).lines().map(|line| Ok(line.parse().unwrap())));
        if outcomes.len() < recipes.len() {
            let message: String =
                String::from_utf8_lossy(&output.stderr).replace('\n', " ").chars().take(400).collect();
            outcomes.push(Err(format!("{} {message}", output.status)));
        }
    }
    outcomes
}

fn work(options: &str, recipes: impl Iterator<Item = Recipe>) {
    let context = Context::new();
    let (progress, watched) = mpsc::channel();
    std::thread::spawn(move || {
        let end = std::iter::repeat_with(|| watched.recv_timeout(TIME_PER_KERNEL)).find_map(Result::err);
        if end == Some(RecvTimeoutError::Timeout) {
            eprintln!("the kernel hangs");
            std::process::abort();
        }
    });
    for recipe in recipes {
        progress.send(()).unwrap();
        let case = Case::new(&recipe);
        let program = match std::env::var_os(MODULES) {
            Some(folder) => context.il(&std::fs::read(Path::new(&folder).join(recipe.to_string())).unwrap()).unwrap(),
            None => context.source(&case.opencl),
        };
        println!("{}", case.launch.run(&context, program, options));
    }
}

fn shrink(mut recipe: Recipe, form: &str, clang: Option<&str>) -> Recipe {
    let fails = |recipe: &Recipe| {
        let mut alone = vec![recipe.clone()];
        let modules = clang.map(|options| translate(&mut alone, options));
        let outcome = outcomes(&alone, form, modules.as_ref().map(TempDir::path)).pop();
        outcome.is_some_and(|outcome| outcome != Ok(oracle_digests(&[Case::new(recipe)])[0]))
    };
    assert!(fails(&recipe), "this form of the kernel is right");
    let mut tried = 0;
    while let Some(&statement) = Case::new(&recipe).statements.iter().find(|&&statement| statement > tried) {
        tried = statement;
        recipe.omitted.insert(statement);
        if !fails(&recipe) {
            recipe.omitted.remove(&statement);
        }
    }
    recipe
}

fn show(recipe: &Recipe) {
    let Case { opencl, launch, .. } = Case::new(recipe);
    print!("// Recipe {recipe}\n// Options \"{}\", {launch}\n{opencl}", launch.options());
}
