//! The option strings of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

use std::path::PathBuf;

/// The API call that an option string was given to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Build,
    Compile,
    Link,
}

/// A version of OpenCL C, as `__OPENCL_C_VERSION__` spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub(crate) u16);

impl Version {
    pub const CL1_0: Self = Self(100);
    pub const CL1_1: Self = Self(110);
    pub const CL1_2: Self = Self(120);
    pub const CL2_0: Self = Self(200);
    pub const CL3_0: Self = Self(300);
    pub const CL3_1: Self = Self(310);

    pub fn number(self) -> u16 {
        self.0
    }

    /// Whether unqualified pointers are generic and variables may live in program-scope global memory.
    pub(crate) fn has_generic_space(self) -> bool {
        self >= Self::CL2_0
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MacroOption {
    /// The text after `-D`: `NAME`, `NAME=body` or `NAME(parameters)=body`.
    Define(Vec<u8>),
    Undefine(Vec<u8>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    pub version: Version,
    pub macros: Vec<MacroOption>,
    pub include_paths: Vec<PathBuf>,
    /// `-g`
    pub debug: bool,
    /// `-s` or `-S`: the file that the source was read from.
    pub source_path: Option<PathBuf>,
    /// False after `-cl-opt-disable`.
    pub optimise: bool,
    pub kernel_arg_info: bool,
    pub create_library: bool,
    pub enable_link_options: bool,
    pub single_precision_constant: bool,
    pub denorms_are_zero: bool,
    pub finite_math_only: bool,
    pub unsafe_math: bool,
    pub fast_relaxed_math: bool,
    /// `-cl-uniform-work-group-size`; see [`Options::requires_uniform_groups`].
    pub uniform_work_group_size: bool,
    /// `-w`
    pub inhibit_warnings: bool,
    /// `-Werror`
    pub warnings_are_errors: bool,
    /// The names given as `-Wno-NAME`.
    pub disabled_warnings: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            version: Version::CL1_2,
            macros: Vec::new(),
            include_paths: Vec::new(),
            debug: false,
            source_path: None,
            optimise: true,
            kernel_arg_info: false,
            create_library: false,
            enable_link_options: false,
            single_precision_constant: false,
            denorms_are_zero: false,
            finite_math_only: false,
            unsafe_math: false,
            fast_relaxed_math: false,
            uniform_work_group_size: false,
            inhibit_warnings: false,
            warnings_are_errors: false,
            disabled_warnings: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    #[error("unknown option '{0}'")]
    Unknown(String),
    #[error("option '{0}' needs a value")]
    MissingValue(String),
    #[error("'{0}' is not a supported version of OpenCL C: use CL1.0, CL1.1, CL1.2, CL2.0, CL3.0 or CL3.1")]
    UnknownVersion(String),
    #[error("a quote in the options is not closed")]
    UnclosedQuote,
    #[error("'{0}' is an option for compiling, not for linking")]
    NotForLinking(String),
    #[error("'{0}' is an option for clLinkProgram only")]
    OnlyForLinking(String),
    #[error("'-enable-link-options' needs '-create-library'")]
    LinkOptionsWithoutLibrary,
}

impl Options {
    pub fn parse(text: &[u8], stage: Stage) -> Result<Options, OptionError> {
        let mut options = Options::default();
        let mut words = Words { rest: text };
        while words.skip_blanks() {
            if stage == Stage::Link || !options.take_valued_option(&mut words)? {
                options.set_flag(&String::from_utf8_lossy(&words.word(Quoting::Path)?), stage)?;
            }
        }
        if options.enable_link_options && !options.create_library {
            return Err(OptionError::LinkOptionsWithoutLibrary);
        }
        Ok(options)
    }

    /// Whether the global size of a launch must be a multiple of its local size.
    pub fn requires_uniform_groups(&self) -> bool {
        self.uniform_work_group_size || self.version < Version::CL2_0
    }

    /// Takes `-D`, `-U`, `-I` or `-s` with its value, if one comes next.
    fn take_valued_option(&mut self, words: &mut Words<'_>) -> Result<bool, OptionError> {
        let letter = match *words.rest {
            [b'-', letter @ (b'D' | b'U' | b'I'), ..] | [b'-', letter @ (b's' | b'S')] => letter,
            [b'-', letter @ (b's' | b'S'), next, ..] if !next.is_ascii_lowercase() => letter,
            _ => return Ok(false),
        };
        words.rest = &words.rest[2..];
        if !words.skip_blanks() {
            return Err(OptionError::MissingValue(format!("-{}", char::from(letter))));
        }
        match letter {
            b'D' => self.macros.push(MacroOption::Define(words.word(Quoting::Code)?)),
            b'U' => self.macros.push(MacroOption::Undefine(words.word(Quoting::Code)?)),
            b'I' => self.include_paths.push(path_from_bytes(&words.word(Quoting::Path)?)),
            _ => self.source_path = Some(path_from_bytes(&words.word(Quoting::Path)?)),
        }
        Ok(true)
    }

    fn set_flag(&mut self, flag: &str, stage: Stage) -> Result<(), OptionError> {
        match flag {
            "-create-library" | "-enable-link-options" if stage != Stage::Link => {
                return Err(OptionError::OnlyForLinking(flag.into()));
            }
            "-create-library" => self.create_library = true,
            "-enable-link-options" => self.enable_link_options = true,
            "-g" => self.debug = true,
            "-cl-opt-disable" | "-O0" => self.optimise = false,
            "-cl-kernel-arg-info" => self.kernel_arg_info = true,
            "-cl-denorms-are-zero" => self.denorms_are_zero = true,
            "-cl-finite-math-only" => self.finite_math_only = true,
            "-cl-unsafe-math-optimizations" => self.unsafe_math = true,
            "-cl-fast-relaxed-math" => {
                self.fast_relaxed_math = true;
                self.unsafe_math = true;
                self.finite_math_only = true;
            }
            // Permissions that Clift has no use for, and a promise that it always keeps.
            "-cl-mad-enable"
            | "-cl-no-signed-zeros"
            | "-cl-no-signed-zeroes"
            | "-cl-no-subgroup-ifp"
            | "-cl-strict-aliasing"
            | "-cl-fp32-correctly-rounded-divide-sqrt" => {}
            _ if stage == Stage::Link => {
                let compiles = Options::parse(format!("{flag} -w").as_bytes(), Stage::Compile).is_ok();
                let error = if compiles { OptionError::NotForLinking } else { OptionError::Unknown };
                return Err(error(flag.into()));
            }
            "-cl-single-precision-constant" => self.single_precision_constant = true,
            "-cl-uniform-work-group-size" => self.uniform_work_group_size = true,
            "-w" => self.inhibit_warnings = true,
            "-Werror" => self.warnings_are_errors = true,
            "-O" | "-O1" | "-O2" | "-O3" | "-Os" | "-Wall" | "-Wextra" => {}
            _ => {
                if let Some(name) = flag.strip_prefix("-cl-std=") {
                    self.version = parse_version(name).ok_or_else(|| OptionError::UnknownVersion(name.into()))?;
                } else if let Some(name) = flag.strip_prefix("-Wno-") {
                    self.disabled_warnings.push(name.into());
                } else {
                    return Err(OptionError::Unknown(flag.into()));
                }
            }
        }
        Ok(())
    }
}

fn parse_version(name: &str) -> Option<Version> {
    match name.strip_prefix("CL").or_else(|| name.strip_prefix("cl"))? {
        "" | "1.0" => Some(Version::CL1_0),
        "1.1" => Some(Version::CL1_1),
        "1.2" => Some(Version::CL1_2),
        "2.0" => Some(Version::CL2_0),
        "3.0" => Some(Version::CL3_0),
        "3.1" => Some(Version::CL3_1),
        _ => None,
    }
}

#[cfg(unix)]
pub(crate) fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
pub(crate) fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// Double quotes always group and are dropped. What else is special depends on what the word is.
#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    /// A backslash is an ordinary character, and single quotes around the whole word group like double ones.
    Path,
    /// `\"` is a literal quote, and a character constant is kept as it is.
    Code,
}

struct Words<'a> {
    rest: &'a [u8],
}

impl Words<'_> {
    /// Returns whether anything is left.
    fn skip_blanks(&mut self) -> bool {
        self.rest = self.rest.trim_ascii_start();
        !self.rest.is_empty()
    }

    fn word(&mut self, quoting: Quoting) -> Result<Vec<u8>, OptionError> {
        let quote = if self.rest.first() == Some(&b'\'') { b'\'' } else { b'"' };
        let mut word = Vec::new();
        let (mut in_quotes, mut in_literal) = (false, false);
        loop {
            let taken = match *self.rest {
                [] if in_quotes => return Err(OptionError::UnclosedQuote),
                [] => return Ok(word),
                [byte, ..] if byte.is_ascii_whitespace() && !in_quotes && !in_literal => return Ok(word),
                [b'\\', b'"', ..] if quoting == Quoting::Code => {
                    word.push(b'"');
                    in_literal = !in_literal;
                    2
                }
                [byte, ..] if byte == quote => {
                    in_quotes = !in_quotes;
                    1
                }
                [b'\'', _, b'\'', ..] if quoting == Quoting::Code => {
                    word.extend_from_slice(&self.rest[..3]);
                    3
                }
                [byte, ..] => {
                    word.push(byte);
                    1
                }
            };
            self.rest = &self.rest[taken..];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Options, OptionError> {
        Options::parse(text.as_bytes(), Stage::Build)
    }

    #[test]
    fn paths_honour_quotes_and_keep_backslashes() {
        let options = parse(r#"-I "a b\" -Ic\d -I 'e f' -g -s "my dir/k.cl""#).unwrap();
        assert_eq!(options.include_paths, [r"a b\", r"c\d", "e f"].map(PathBuf::from));
        assert_eq!(options.source_path, Some("my dir/k.cl".into()));
    }

    #[test]
    fn definitions_hold_code() {
        let options = parse(r#"-D A=f(x,1);g(); -DB="1 + 2" -D C=\"a b\" -D D=' ' -D S(x)=#x"#).unwrap();
        let expected = ["A=f(x,1);g();", "B=1 + 2", "C=\"a b\"", "D=' '", "S(x)=#x"];
        assert_eq!(options.macros, expected.map(|text| MacroOption::Define(text.into())));
    }

    #[test]
    fn bad_options_are_named() {
        assert_eq!(parse("-cl-std=x.1"), Err(OptionError::UnknownVersion("x.1".into())));
        assert_eq!(parse("-shiny"), Err(OptionError::Unknown("-shiny".into())));
        assert_eq!(parse("-w -D"), Err(OptionError::MissingValue("-D".into())));
        assert_eq!(parse("-I \"a"), Err(OptionError::UnclosedQuote));
        assert_eq!(parse("-create-library"), Err(OptionError::OnlyForLinking("-create-library".into())));
        assert_eq!(Options::parse(b"-DX", Stage::Link), Err(OptionError::NotForLinking("-DX".into())));
    }
}
