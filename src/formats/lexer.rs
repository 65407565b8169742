//! Cuts Go source into lexemes, on demand. `header` reads the first few, `skim` some and `tokens` all of them.

use memchr::{memchr, memmem};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// A name or a keyword.
    Word,
    /// The sign of an exponent is no part of it.
    Number,
    /// A string or a rune, with its quotes. One that is not closed ends with its line, or if raw with the source.
    Quoted,
    /// Without the line break that ends it.
    LineComment,
    BlockComment,
    LineBreak,
    Ellipsis,
    /// Any other byte.
    Mark(u8),
}

/// In a source that is UTF-8, it starts and ends between characters.
#[derive(Debug, Clone, Copy)]
pub struct Lexeme {
    pub class: Class,
    pub start: usize,
    pub end: usize,
}

/// Any bytes give lexemes. Only spaces, tabs and carriage returns lie between them.
pub struct Lexer<'a> {
    source: &'a [u8],
    at: usize,
}

impl<'a> Lexer<'a> {
    /// It starts after a byte order mark.
    pub fn new(source: &'a [u8]) -> Self {
        let mark = "\u{feff}".as_bytes();
        Self { source, at: if source.starts_with(mark) { mark.len() } else { 0 } }
    }

    pub fn starting_at(source: &'a [u8], at: usize) -> Self {
        Self { source, at }
    }

    /// Whether more source could have made the last lexeme another one.
    pub fn is_at_end(&self) -> bool {
        // Two dots may be the start of an ellipsis.
        matches!(self.source[self.at..], [] | [b'.'])
    }
}

impl Iterator for Lexer<'_> {
    type Item = Lexeme;

    /// Inlined, so that the caller's match on the class merges with the one here.
    #[inline(always)]
    fn next(&mut self) -> Option<Lexeme> {
        while matches!(self.source.get(self.at)?, b' ' | b'\t' | b'\r') {
            self.at += 1;
        }
        let (start, rest) = (self.at, &self.source[self.at..]);
        // A lexeme without a length runs to the end of the source.
        let (class, length) = match *rest {
            [b'\n', ..] => (Class::LineBreak, Some(1)),
            [b'/', b'/', ..] => (Class::LineComment, memchr(b'\n', rest)),
            [b'/', b'*', ..] => (Class::BlockComment, memmem::find(&rest[2..], b"*/").map(|end| end + 4)),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                (Class::Number, rest.iter().position(|&byte| !is_word_byte(byte) && byte != b'.'))
            }
            [b'"' | b'\'', ..] => (Class::Quoted, quoted_length(rest)),
            [b'`', ..] => (Class::Quoted, memchr(b'`', &rest[1..]).map(|end| end + 2)),
            [b'.', b'.', b'.', ..] => (Class::Ellipsis, Some(3)),
            _ if is_word_byte(rest[0]) => (Class::Word, rest.iter().position(|&byte| !is_word_byte(byte))),
            _ => (Class::Mark(rest[0]), Some(1)),
        };
        self.at += length.unwrap_or(rest.len());
        Some(Lexeme { class, start, end: self.at })
    }
}

/// A table, since most bytes of a file are asked about.
const WORD_BYTES: [bool; 256] = {
    let mut table = [true; 256];
    let mut byte = 0_u8;
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

pub fn is_word_byte(byte: u8) -> bool {
    WORD_BYTES[usize::from(byte)]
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
