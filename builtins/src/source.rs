//! Writes the OpenCL C source of one overload: a library body with its types filled in, or a wrapper around another
//! overload.

use std::fmt::{Display, Write};

use crate::signature::{self, type_variable};
use crate::table::Definition;
use crate::types::{Number, Scalar, Type};
use crate::{BODY_NAME, MAX_GROUP_ITEMS, Overload};

/// A complete function with the signature of `overload`.
fn function<N: Display>(overload: &Overload, names: impl IntoIterator<Item = N>, body: &str) -> String {
    let parameters = overload.params.iter().zip(names).map(|(ty, name)| format!("{ty} {name}"));
    let list = if overload.params.is_empty() { "void".to_owned() } else { comma_separated(parameters) };
    format!("{} {BODY_NAME}({list}) {body}\n", overload.result)
}

fn comma_separated(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

/// The body of `definition` with `$T` = `generic`.
pub(crate) fn instance(overload: &Overload, definition: &Definition, body: &str, generic: Number) -> String {
    let (_, parameters) = signature::parse(definition.signature(), generic);
    function(overload, parameters.map(|parameter| parameter.name), &substitute(body, generic))
}

/// Replaces each `$` variable in `template`, and each `$[text for float|text for double]`.
fn substitute(template: &str, generic: Number) -> String {
    let mut pieces = template.split('$');
    let mut text = String::with_capacity(2 * template.len());
    text.extend(pieces.next());
    for piece in pieces {
        if let Some(choice) = piece.strip_prefix('[') {
            let (float, choice) = choice.split_once('|').expect("a choice has two sides");
            let (double, rest) = choice.split_once(']').expect("a choice has an end");
            text.extend([if generic.scalar == Scalar::Double { double } else { float }, rest]);
            continue;
        }
        let (variable, rest) = piece.split_at(piece.bytes().take_while(u8::is_ascii_uppercase).count());
        let (least, greatest) = generic.scalar.range();
        match variable {
            "N" if generic.lanes == 1 => Ok(()),
            "N" => write!(text, "{}", generic.lanes),
            "ITEMS" => write!(text, "{MAX_GROUP_ITEMS}"),
            "BITS" => write!(text, "{}", generic.scalar.bits()),
            "MIN" if generic.scalar.is_float() => text.write_str("(-INFINITY)"),
            "MAX" if generic.scalar.is_float() => text.write_str("INFINITY"),
            "MIN" => write!(text, "{}", integer_literal(least, generic.scalar)),
            "MAX" => write!(text, "{}", integer_literal(greatest, generic.scalar)),
            "LIMITS" => text.write_str(match generic.scalar {
                Scalar::Half => "HALF",
                Scalar::Float => "FLT",
                _ => "DBL",
            }),
            _ => write!(text, "{}", type_variable(variable, generic).expect("the library uses known variables")),
        }
        .expect("a string accepts any write");
        text.push_str(rest);
    }
    text
}

/// An expression of type `scalar` with the given value.
fn integer_literal(value: i128, scalar: Scalar) -> String {
    format!("(({}){:#x}UL)", scalar.name(), value as u64)
}

fn numbered_parameters() -> impl Iterator<Item = String> {
    (0..).map(|index| format!("a{index}"))
}

/// Applies the scalar overload of `name` to each lane. A pointer parameter receives a further result.
pub(crate) fn per_lane(overload: &Overload, name: &str, lanes: u8) -> String {
    let parameters = || overload.params.iter().zip(numbered_parameters());
    let call = |lane: u8| {
        let arguments = parameters().map(|(ty, parameter)| match ty {
            Type::Pointer(_) => format!("&{parameter}_{lane}"),
            _ => format!("{parameter}.s{lane:x}"),
        });
        format!("{name}({})", comma_separated(arguments))
    };
    let (mut before, mut after) = (String::new(), String::new());
    for (ty, parameter) in parameters() {
        if let (Type::Pointer(_), Some(output)) = (ty, ty.underlying_number()) {
            let temporaries = comma_separated((0..lanes).map(|lane| format!("{parameter}_{lane}")));
            before += &format!("{} {temporaries};", output.element());
            after += &format!("*{parameter} = ({output})({temporaries});");
        }
    }
    let (result, calls) = (overload.result, comma_separated((0..lanes).map(call)));
    let body = format!("{{ {before} {result} r = ({result})({calls}); {after} return r; }}");
    function(overload, numbered_parameters(), &body)
}

/// Computes `name` for `generic` with the overload for the `wider` type, and rounds the results.
pub(crate) fn widened(overload: &Overload, name: &str, generic: Number, wider: Scalar) -> String {
    let wide = generic.with_scalar(wider);
    let (mut before, mut after) = (String::new(), String::new());
    let arguments = overload.params.iter().zip(numbered_parameters()).map(|(ty, parameter)| {
        match (ty, ty.underlying_number() == Some(generic)) {
            (_, false) => parameter,
            (Type::Pointer(_), true) => {
                before += &format!("{wide} {parameter}_wide;");
                after += &format!("*{parameter} = convert_{generic}({parameter}_wide);");
                format!("&{parameter}_wide")
            }
            (_, true) => format!("convert_{wide}({parameter})"),
        }
    });
    let (result, arguments) = (overload.result, comma_separated(arguments));
    let body = format!("{{ {before} {result} r = convert_{result}({name}({arguments})); {after} return r; }}");
    function(overload, numbered_parameters(), &body)
}
