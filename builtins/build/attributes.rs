//! The `@` lines of a library file. Each holds for the definitions up to the next.

use std::str::FromStr;

/// In the order of `Scalar::NUMBERS`, whose positions are the bits of a set of types.
const SCALARS: [&str; 11] =
    ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double"];
const ALL_WIDTHS: u32 = 1 << 1 | 1 << 2 | 1 << 3 | 1 << 4 | 1 << 8 | 1 << 16;

/// `each a, b = 1, 2 | 3, 4`: the variables, and the rows of values that they take. A row may have more.
#[derive(Clone)]
struct Repetition {
    variables: Vec<String>,
    rows: Vec<Vec<String>>,
}

#[derive(Clone, Default)]
pub struct Attributes {
    scalars: u16,
    widths: Option<u32>,
    since: Option<u16>,
    ulp: Option<f32>,
    half_via_float: bool,
    host: bool,
    repetitions: Vec<Repetition>,
}

impl FromStr for Attributes {
    type Err = Box<dyn std::error::Error>;

    fn from_str(line: &str) -> Result<Self, Self::Err> {
        let mut attributes = Self::default();
        for attribute in line.split(';').map(str::trim) {
            let (keyword, value) = attribute.split_once(' ').unwrap_or((attribute, ""));
            match keyword {
                "plain" => {}
                "for" => attributes.scalars |= value.split(' ').map(scalar_set).sum::<Result<u16, _>>()?,
                "widths" => {
                    let bits = value.split(' ').map(|width| width.parse().map(|width: u32| 1u32 << width));
                    attributes.widths = Some(bits.sum::<Result<u32, _>>()?);
                }
                "since" => attributes.since = Some(value.parse()?),
                "ulp" => attributes.ulp = Some(value.parse()?),
                "half-via-float" => {
                    attributes.half_via_float = true;
                    attributes.scalars |= scalar_set("half")?;
                }
                "host" => attributes.host = true,
                "each" => attributes.repetitions.push(repetition(value)?),
                _ => return Err(format!("unknown attribute '{keyword}'").into()),
            }
        }
        Ok(attributes)
    }
}

impl Attributes {
    /// One copy of `text` for each combination of the values of the `each` variables.
    pub fn expand(&self, text: &str) -> Vec<String> {
        self.repetitions.iter().fold(vec![text.to_owned()], |texts, Repetition { variables, rows }| {
            let bind = |text: &String, row: &Vec<String>| {
                variables.iter().zip(row).fold(text.clone(), |text, (name, value)| text.replace(name, value))
            };
            texts.iter().flat_map(|text| rows.iter().map(move |row| bind(text, row))).collect()
        })
    }

    /// The attributes as fields of the crate's `Definition`.
    pub fn fields(&self) -> String {
        let Self { scalars, ulp, half_via_float, host, .. } = self;
        let widths = self.widths.unwrap_or(if *scalars == 0 { 1 << 1 } else { ALL_WIDTHS });
        let since = self.since.unwrap_or(100);
        format!(
            "scalars: {scalars}, widths: {widths}, since: {since}, ulp: {ulp:?}, \
             half_via_float: {half_via_float}, host: {host}"
        )
    }
}

fn scalar_set(name: &str) -> Result<u16, String> {
    match name {
        "signed" => Ok(0x55),
        "unsigned" => Ok(0xaa),
        "integers" => Ok(0xff),
        "floats" => Ok(0x700),
        "numbers" => Ok(0x7ff),
        _ => SCALARS.iter().position(|scalar| *scalar == name).map(|bit| 1 << bit).ok_or(format!("no type '{name}'")),
    }
}

fn repetition(text: &str) -> Result<Repetition, String> {
    let (variables, rows) = text.split_once(" = ").ok_or("'each' needs ' = '")?;
    let variables: Vec<String> = variables.split(',').map(|name| format!("${}", name.trim())).collect();
    let value = |value: &str| if value.trim() == "''" { String::new() } else { value.trim().to_owned() };
    let rows: Vec<Vec<String>> = rows.split(" | ").map(|row| row.split(',').map(value).collect()).collect();
    if rows.iter().any(|row| row.len() < variables.len()) {
        return Err(format!("each row needs {} values", variables.len()));
    }
    Ok(Repetition { variables, rows })
}
