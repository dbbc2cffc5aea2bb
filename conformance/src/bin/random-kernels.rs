//! Compares every form of random kernels with the same programs compiled as C.

use std::process::{Command, ExitCode};

use conformance::generator::{Case, Recipe, oracle_digests};
use conformance::{Context, host};

const USAGE: &str = "usage: random-kernels run FIRST_SEED COUNT [FORM...]   compare the forms with the oracle
       random-kernels show RECIPE                       print a kernel and its launch
       random-kernels shrink RECIPE FORM                leave out statements while the form stays wrong
A form is `debug`, `checked`, a value of CLIFT_TIER, or `baseline`: specialised, with 128-bit vectors.
A recipe is a seed, or what `shrink` prints. FIRST_SEED+STEP skips seeds: those of `4+5` use sub-groups.";

const FORMS: [&str; 6] = ["debug", "checked", "quick", "vector", "specialised", "baseline"];
const BATCH: usize = 100;
/// A kernel that takes longer is taken to hang.
const SECONDS_PER_KERNEL: u32 = 120;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let recipe = |text: &str| text.parse::<Recipe>().expect(USAGE);
    match *arguments.iter().map(String::as_str).collect::<Vec<_>>() {
        ["run", first, count, ref forms @ ..] => {
            let (first, step) = first.split_once('+').unwrap_or((first, "1"));
            let [first, step, count] = [first, step, count].map(|number| number.parse::<u64>().expect(USAGE));
            let recipes: Vec<_> = (0..count).map(|index| Recipe::from(first + index * step)).collect();
            return run(&recipes, if forms.is_empty() { &FORMS } else { forms });
        }
        ["show", text] => show(&recipe(text)),
        ["shrink", text, form] => show(&shrink(recipe(text), form)),
        ["worker", options, ref recipes @ ..] => work(options, recipes.iter().copied().map(recipe)),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

fn run(recipes: &[Recipe], forms: &[&str]) -> ExitCode {
    let mut failures = 0;
    for batch in recipes.chunks(BATCH) {
        let expected = oracle_digests(&batch.iter().map(Case::new).collect::<Vec<_>>());
        for form in forms {
            for ((recipe, outcome), expected) in batch.iter().zip(outcomes(batch, form)).zip(&expected) {
                if outcome != Ok(*expected) {
                    failures += 1;
                    println!("seed {recipe}, {form}: {}", outcome.err().unwrap_or("wrong result".into()));
                }
            }
        }
    }
    println!("{} kernels in {} forms: {failures} failures", recipes.len(), forms.len());
    if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Runs the kernels in other processes, since the tier is set per process and a wrong kernel may end it.
fn outcomes(recipes: &[Recipe], form: &str) -> Vec<Result<u64, String>> {
    let mut outcomes = Vec::new();
    while outcomes.len() < recipes.len() {
        let mut worker = Command::new(std::env::current_exe().unwrap());
        worker
            .args(["worker", if form == "debug" { "-g" } else { "" }])
            .args(recipes[outcomes.len()..].iter().map(Recipe::to_string));
        let (tier, isa) = match form {
            "debug" | "checked" => ("", ""),
            "baseline" => ("specialised", form),
            _ => (form, ""),
        };
        worker.env("CONFORMANCE_LIBRARY", host::library()).envs([("CLIFT_TIER", tier), ("CLIFT_ISA", isa)]);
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
    for recipe in recipes {
        // SAFETY: the call has no preconditions.
        unsafe { libc::alarm(SECONDS_PER_KERNEL) };
        let case = Case::new(&recipe);
        println!("{}", case.launch.run(&context, &case.opencl, options));
    }
}

fn shrink(mut recipe: Recipe, form: &str) -> Recipe {
    let fails = |recipe: &Recipe| {
        outcomes(std::slice::from_ref(recipe), form)[0] != Ok(oracle_digests(&[Case::new(recipe)])[0])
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
