//! Interned spellings. Every token, punctuators included, is one [`Symbol`], so the parser compares integers.

use std::borrow::Cow;
use std::hash::Hasher;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Symbol(u32);

impl Symbol {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn is_keyword(self) -> bool {
        (sym::AUTO..=sym::WRITE_ONLY).contains(&self)
    }
}

macro_rules! known_symbols {
    ($($name:ident $text:literal)*) => {
        /// The symbols that every [`Interner`] starts with.
        pub(crate) mod sym {
            use super::Symbol;

            #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
            enum Index { $($name),* }

            $(pub const $name: Symbol = Symbol(Index::$name as u32);)*
        }

        const KNOWN: &[&str] = &[$($text),*];
    };
}

known_symbols! {
    EMPTY ""
    L_PAREN "(" R_PAREN ")" L_BRACKET "[" R_BRACKET "]" L_BRACE "{" R_BRACE "}" DOT "." ARROW "->" ELLIPSIS "..."
    PLUS_PLUS "++" MINUS_MINUS "--" AMP "&" STAR "*" PLUS "+" MINUS "-" TILDE "~" BANG "!" SLASH "/" PERCENT "%"
    SHL "<<" SHR ">>" LT "<" GT ">" LE "<=" GE ">=" EQ_EQ "==" NE "!=" CARET "^" PIPE "|" AMP_AMP "&&" PIPE_PIPE "||"
    QUESTION "?" COLON ":" SEMICOLON ";" COMMA "," HASH "#" HASH_HASH "##"
    EQ "=" STAR_EQ "*=" SLASH_EQ "/=" PERCENT_EQ "%=" PLUS_EQ "+=" MINUS_EQ "-=" SHL_EQ "<<=" SHR_EQ ">>="
    AMP_EQ "&=" CARET_EQ "^=" PIPE_EQ "|="

    // Keywords, from AUTO to WRITE_ONLY.
    AUTO "auto" ALIGNAS "_Alignas" ALIGNOF "_Alignof" ASM "__asm__" ATOMIC "_Atomic" ATTRIBUTE "__attribute__"
    AUTO_TYPE "__auto_type" BOOL "bool" BREAK "break" CASE "case" CHAR "char" CONST "const" CONSTANT "__constant"
    CONTINUE "continue" DEFAULT "default" DO "do" DOUBLE "double" ELSE "else" ENUM "enum" EXTENSION "__extension__"
    EXTERN "extern" FALSE "false" FLOAT "float" FOR "for" GENERIC "__generic" GENERIC_SELECTION "_Generic"
    GLOBAL "__global" GOTO "goto" HALF "half" IF "if" INLINE "inline" INT "int" KERNEL "__kernel" LOCAL "__local"
    LONG "long" NORETURN "_Noreturn" PRIVATE "__private" READ_ONLY "__read_only" READ_WRITE "__read_write"
    REGISTER "register" RESTRICT "restrict" RETURN "return" SHORT "short" SIGNED "signed" SIZEOF "sizeof"
    STATIC "static" STATIC_ASSERT "_Static_assert" STRUCT "struct" SWITCH "switch" TRUE "true" TYPEDEF "typedef"
    TYPEOF "__typeof__" UNION "union" UNSIGNED "unsigned" VEC_STEP "vec_step" VOID "void" VOLATILE "volatile"
    WHILE "while" WRITE_ONLY "__write_only"

    DEFINE "define" DEFINED "defined" ELIF "elif" ELIFDEF "elifdef" ELIFNDEF "elifndef" ENDIF "endif" ERROR "error"
    IFDEF "ifdef" IFNDEF "ifndef" INCLUDE "include" INCLUDE_NEXT "include_next" LINE "line" PRAGMA "pragma"
    UNDEF "undef" WARNING "warning" VA_ARGS "__VA_ARGS__" VA_OPT "__VA_OPT__" ZERO "0" ONE "1"
}

/// The keyword that `spelling` is another way to write. The parser sees only the usual spelling.
pub(crate) fn keyword_synonym(spelling: &[u8], has_generic_space: bool) -> Option<Symbol> {
    Some(match spelling {
        b"kernel" => sym::KERNEL,
        b"global" => sym::GLOBAL,
        b"local" => sym::LOCAL,
        b"constant" => sym::CONSTANT,
        b"private" => sym::PRIVATE,
        b"generic" if has_generic_space => sym::GENERIC,
        b"read_only" => sym::READ_ONLY,
        b"write_only" => sym::WRITE_ONLY,
        b"read_write" => sym::READ_WRITE,
        b"_Bool" => sym::BOOL,
        b"__fp16" | b"_Float16" => sym::HALF,
        b"__alignof" | b"__alignof__" => sym::ALIGNOF,
        b"__asm" => sym::ASM,
        b"__attribute" => sym::ATTRIBUTE,
        b"__const" | b"__const__" => sym::CONST,
        b"__inline" | b"__inline__" => sym::INLINE,
        b"__restrict" | b"__restrict__" => sym::RESTRICT,
        b"__signed" | b"__signed__" => sym::SIGNED,
        b"__typeof" => sym::TYPEOF,
        b"__volatile" | b"__volatile__" => sym::VOLATILE,
        _ => return None,
    })
}

/// All spellings in one buffer, with an open-addressed table over them: interning allocates nothing per symbol.
pub(crate) struct Interner {
    bytes: Vec<u8>,
    /// Symbol `i` is `bytes[bounds[i]..bounds[i + 1]]`.
    bounds: Vec<u32>,
    slots: Vec<u32>,
}

const VACANT: u32 = u32::MAX;

impl Interner {
    pub fn new() -> Self {
        let mut bounds = Vec::with_capacity(512);
        bounds.push(0);
        let mut interner = Self { bytes: Vec::with_capacity(2048), bounds, slots: vec![VACANT; 1024] };
        for text in KNOWN {
            interner.intern(text.as_bytes());
        }
        interner
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn all(&self) -> impl Iterator<Item = Symbol> + use<> {
        (0..self.len() as u32).map(Symbol)
    }

    pub fn bytes(&self, symbol: Symbol) -> &[u8] {
        &self.bytes[self.bounds[symbol.index()] as usize..self.bounds[symbol.index() + 1] as usize]
    }

    pub fn text(&self, symbol: Symbol) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(symbol))
    }

    pub fn intern(&mut self, spelling: &[u8]) -> Symbol {
        let slot = self.slot_of(spelling);
        if self.slots[slot] != VACANT {
            return Symbol(self.slots[slot]);
        }
        let symbol = Symbol(self.len() as u32);
        self.bytes.extend_from_slice(spelling);
        self.bounds.push(self.bytes.len() as u32);
        self.slots[slot] = symbol.0;
        if self.len() * 2 > self.slots.len() {
            self.grow();
        }
        symbol
    }

    fn slot_of(&self, spelling: &[u8]) -> usize {
        let mut hasher = rustc_hash::FxHasher::default();
        hasher.write(spelling);
        let mask = self.slots.len() - 1;
        let mut slot = hasher.finish() as usize & mask;
        while self.slots[slot] != VACANT && self.bytes(Symbol(self.slots[slot])) != spelling {
            slot = (slot + 1) & mask;
        }
        slot
    }

    fn grow(&mut self) {
        self.slots = vec![VACANT; self.slots.len() * 4];
        for symbol in self.all() {
            let slot = self.slot_of(self.bytes(symbol));
            self.slots[slot] = symbol.0;
        }
    }
}

/// A table with an entry for every symbol, which grows as symbols appear.
pub(crate) struct SymbolTable<T>(Vec<T>);

impl<T: Copy + Default> SymbolTable<T> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn get(&self, symbol: Symbol) -> T {
        self.0.get(symbol.index()).copied().unwrap_or_default()
    }

    /// Returns the entry that was there before.
    pub fn set(&mut self, symbol: Symbol, entry: T) -> T {
        if symbol.index() >= self.0.len() {
            self.0.resize((symbol.index() + 1).next_power_of_two(), T::default());
        }
        std::mem::replace(&mut self.0[symbol.index()], entry)
    }
}
