//! The tokens of a Go file, as far as they are needed to tell its declarations apart.

use super::lexer::{Class, Lexeme, Lexer};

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
    /// Worked out once, since every pass over the tokens counts brackets.
    nesting: i8,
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

    /// Where it starts in the source that it was read from.
    pub fn offset(&self, source: &str) -> usize {
        self.text.as_ptr().addr() - source.as_ptr().addr()
    }

    /// What it adds to the depth of brackets.
    pub fn nesting(&self) -> isize {
        self.nesting.into()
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

impl<'a> Tokens<'a> {
    pub(super) fn with_capacity(capacity: usize) -> Self {
        Self { list: Vec::with_capacity(capacity), directives: Vec::new() }
    }

    /// Adds the token or the directive that a lexeme is, if it is one. Inlined like `Lexer::next`.
    #[inline(always)]
    pub(super) fn add(&mut self, source: &'a str, lexeme: Lexeme) {
        let text = &source[lexeme.start..lexeme.end];
        let kind = match lexeme.class {
            Class::Word => Kind::Word,
            Class::Number | Class::Quoted => Kind::Literal,
            Class::Ellipsis => Kind::Ellipsis,
            Class::Mark(b';') => Kind::End,
            Class::Mark(mark) => Kind::Mark(mark),
            Class::LineComment => {
                if text.starts_with("//go:") {
                    self.directives.push(text.trim_end());
                }
                return;
            }
            Class::BlockComment if !text.contains('\n') => return,
            Class::BlockComment | Class::LineBreak => {
                if !self.list.last().is_some_and(Token::can_end_a_line) {
                    return;
                }
                Kind::End
            }
        };
        let nesting = match kind {
            Kind::Mark(b'(' | b'[' | b'{') => 1,
            Kind::Mark(b')' | b']' | b'}') => -1,
            _ => 0,
        };
        self.list.push(Token { kind, text, nesting });
    }
}

/// Any text gives tokens. Whether they make a program is for the type checker to say.
pub fn scan(source: &str) -> Tokens<'_> {
    let mut tokens = Tokens::with_capacity(source.len() / 8);
    for lexeme in Lexer::new(source.as_bytes()) {
        tokens.add(source, lexeme);
    }
    tokens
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
