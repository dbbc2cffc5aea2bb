//! Expands the named constants and the polynomials that library bodies use, so that no build of a program has to.

use std::fs;

pub struct Shorthands {
    /// Each name with its replacement, longest name first, so that none is mistaken for a part of another.
    constants: Vec<(String, String)>,
    /// The rows of `polynomials.txt`, as words.
    polynomials: Vec<Vec<String>>,
}

fn rows(path: &str) -> Vec<Vec<String>> {
    let text = fs::read_to_string(path).expect("a library file is UTF-8");
    let rows = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    rows.map(|row| row.split_whitespace().map(str::to_owned).collect()).collect()
}

/// Text that the crate resolves to one or the other, once it knows `$T`.
fn by_type(float: &str, double: &str) -> String {
    format!("$[{float}|{double}]")
}

impl Shorthands {
    pub fn read() -> Self {
        let constant = |row: &Vec<String>| (row[0].clone(), format!("({})", by_type(&row[1], &row[2])));
        let mut constants: Vec<_> = rows("library/constants.txt").iter().map(constant).collect();
        constants.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
        Self { constants, polynomials: rows("library/polynomials.txt") }
    }

    pub fn expand(&self, text: &str) -> String {
        let text = self.expand_polynomials(text);
        self.constants.iter().fold(text, |text, (name, value)| text.replace(&format!("#{name}"), value))
    }

    /// Rewrites each `POLYNOMIAL(name, x)` as nested calls of `fma`, by Horner's rule.
    fn expand_polynomials(&self, text: &str) -> String {
        let Some((before, rest)) = text.split_once("POLYNOMIAL(") else { return text.to_owned() };
        let (arguments, after) = rest.split_once(')').expect("POLYNOMIAL has a closing parenthesis");
        let (name, x) = arguments.split_once(", ").expect("POLYNOMIAL has two arguments");
        let horner = |row: &Vec<String>| {
            row[2..].iter().cloned().rev().reduce(|higher, coefficient| format!("fma({higher},{x},{coefficient})"))
        };
        let sums: Vec<String> = self.polynomials.iter().filter(|row| row[0] == name).filter_map(horner).collect();
        let sum = match sums.as_slice() {
            [only] => only.clone(),
            [float, double] => by_type(float, double),
            _ => panic!("no polynomial is called {name}"),
        };
        format!("{before}{sum}{}", self.expand_polynomials(after))
    }
}
