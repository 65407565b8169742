//! The tokens of a Go file, as far as they are needed to tell its declarations apart.

use memchr::{memchr, memmem};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A name or a keyword.
    Word,
    Literal,
    Ellipsis,
    /// A semicolon, or a line break that stands for one.
    End,
    /// One character of an operator, or a bracket.
    Mark(u8),
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
}

#[derive(Default)]
pub struct Tokens<'a> {
    pub list: Vec<Token<'a>>,
    /// The comments that start with `//go:`.
    pub directives: Vec<&'a str>,
}

impl Token<'_> {
    pub fn is(&self, mark: u8) -> bool {
        self.kind == Kind::Mark(mark)
    }

    /// What it adds to the depth of brackets.
    pub fn nesting(&self) -> isize {
        match self.kind {
            Kind::Mark(b'(' | b'[' | b'{') => 1,
            Kind::Mark(b')' | b']' | b'}') => -1,
            _ => 0,
        }
    }

    fn can_end_a_line(&self) -> bool {
        match self.kind {
            Kind::Word => !matches!(
                self.text,
                "func"
                    | "var"
                    | "const"
                    | "type"
                    | "import"
                    | "package"
                    | "struct"
                    | "interface"
                    | "map"
                    | "chan"
            ),
            _ => self.kind == Kind::Literal || self.nesting() < 0,
        }
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80
}

/// Any text gives tokens. Whether they make a program is for the type checker to say.
pub fn scan(source: &str) -> Tokens<'_> {
    let source = source.strip_prefix('\u{feff}').unwrap_or(source);
    let (bytes, mut at) = (source.as_bytes(), 0);
    let mut tokens = Tokens { list: Vec::with_capacity(bytes.len() / 8), directives: Vec::new() };
    while let Some(&first) = bytes.get(at) {
        let rest = &bytes[at..];
        let run = |is_part: fn(u8) -> bool| rest.iter().position(|byte| !is_part(*byte));
        let (kind, length) = match (first, rest.get(1)) {
            (b' ' | b'\t' | b'\r', _) => {
                at += 1;
                continue;
            }
            (b'\n', _) => (None, Some(1)),
            (b'/', Some(b'/')) => (None, memchr(b'\n', rest)),
            (b'/', Some(b'*')) => (None, memmem::find(&rest[2..], b"*/").map(|end| end + 4)),
            (b'0'..=b'9', _) | (b'.', Some(b'0'..=b'9')) => {
                (Some(Kind::Literal), run(|byte| is_word_byte(byte) || byte == b'.'))
            }
            (b'"' | b'\'', _) => (Some(Kind::Literal), quoted_length(rest)),
            (b'`', _) => (Some(Kind::Literal), memchr(b'`', &rest[1..]).map(|end| end + 2)),
            (b';', _) => (Some(Kind::End), Some(1)),
            (b'.', Some(b'.')) if rest.starts_with(b"...") => (Some(Kind::Ellipsis), Some(3)),
            _ if is_word_byte(first) => (Some(Kind::Word), run(is_word_byte)),
            _ => (Some(Kind::Mark(first)), Some(1)),
        };
        let text = &source[at..at + length.unwrap_or(rest.len())];
        at += text.len();
        match kind {
            Some(kind) => tokens.list.push(Token { kind, text }),
            None if text.starts_with("//go:") => tokens.directives.push(text.trim_end()),
            None if text.starts_with("//") || (first != b'\n' && !text.contains('\n')) => {}
            None if tokens.list.last().is_some_and(Token::can_end_a_line) => {
                tokens.list.push(Token { kind: Kind::End, text });
            }
            None => {}
        }
    }
    tokens
}

fn quoted_length(rest: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match *rest.get(at)? {
            b'\\' => at += 2,
            byte if byte == rest[0] || byte == b'\n' => return Some(at + 1),
            _ => at += 1,
        }
    }
}

/// The statements of a file or of a bracketed group, without what ends them.
pub fn statements<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let mut depth = 0;
    let ends = move |token: &Token| {
        depth += token.nesting();
        depth <= 0 && token.kind == Kind::End
    };
    tokens.split(ends).filter(|statement| !statement.is_empty())
}

/// How many tokens there are from an opening bracket to the one that closes it, both included.
pub fn bracketed_length(tokens: &[Token]) -> usize {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += token.nesting();
        depth == 0
    };
    tokens.iter().position(closes).map_or(tokens.len(), |last| last + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statements_end_where_go_inserts_a_semicolon() {
        let source = "\u{feff}var\na = 1. +\n2 /* x\n */ var b = '\\'' // ;\n//go:embed c\nvar c = f(`;\n`,\n\"\\\";é\"); type T\n\"\\é";
        let tokens = scan(source);
        let joined = |statement: &[Token]| statement.iter().map(|token| token.text).collect::<String>();
        let found: Vec<String> = statements(&tokens.list).map(joined).collect();
        assert_eq!(found, ["vara=1.+2", "varb='\\''", "varc=f(`;\n`,\"\\\";é\")", "typeT", "\"\\é"]);
        assert_eq!(tokens.directives, ["//go:embed c"]);
    }
}
