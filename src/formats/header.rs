//! Scans the start of a Go file: its build constraint, package name and imports.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memmem};

use super::text::unquote;
use super::{Name, constraint};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// In `//go:build` syntax; empty when there is none.
    pub constraint: String,
    /// The `//go:build` line is malformed, or there are several. go then refuses the whole package.
    pub has_bad_constraint: bool,
    pub package: Name,
    pub imports: Vec<Import>,
    pub is_malformed: bool,
    /// The scan ran into the end of the input, so more input could change the result.
    pub reached_end: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Import {
    pub path: Name,
    pub line: u32,
}

impl Header {
    /// When go builds the file of this name.
    pub fn condition(&self, name: &str) -> String {
        let needs_cgo = if self.imports.iter().any(|import| import.path == "C") { "cgo" } else { "" };
        let is_prose = if self.package == "documentation" { "ignore" } else { "" };
        constraint::all_of([&self.constraint, &constraint::of_file_name(name), needs_cgo, is_prose])
    }
}

/// Like go, this stops at a syntax error and keeps the imports before it.
pub fn scan(source: &[u8]) -> Header {
    let source = source.strip_prefix(b"\xef\xbb\xbf").unwrap_or(source);
    let mut scanner = Scanner { source, at: 0, line: 1, line_at: 0, reached_end: false };
    let mut header = match scanner.leading_constraint() {
        Some(constraint) => Header { constraint, ..Header::default() },
        None => Header { constraint: "ignore".to_owned(), has_bad_constraint: true, ..Header::default() },
    };
    header.is_malformed = scanner.declarations(&mut header).is_none();
    header.reached_end = scanner.reached_end;
    header
}

struct Scanner<'a> {
    source: &'a [u8],
    at: usize,
    /// The number of the line that holds `line_at`.
    line: usize,
    line_at: usize,
    reached_end: bool,
}

impl<'a> Scanner<'a> {
    fn peek(&mut self, ahead: usize) -> Option<u8> {
        let byte = self.source.get(self.at + ahead).copied();
        self.reached_end |= byte.is_none();
        byte
    }

    /// Moves `length` bytes into the rest, or to the end if that is `None`.
    fn advance(&mut self, length: Option<usize>) -> &'a [u8] {
        self.reached_end |= length.is_none();
        let start = self.at;
        self.at = length.map_or(self.source.len(), |length| start + length);
        &self.source[start..self.at]
    }

    fn comment(&mut self) -> Option<&'a [u8]> {
        let rest = &self.source[self.at..];
        match (self.peek(0)?, self.peek(1)?) {
            (b'/', b'/') => Some(self.advance(memchr(b'\n', rest))),
            (b'/', b'*') => Some(self.advance(memmem::find(&rest[2..], b"*/").map(|at| at + 4))),
            _ => None,
        }
    }

    /// `None` if go cannot parse it.
    fn leading_constraint(&mut self) -> Option<String> {
        let mut go_build = Vec::new();
        let mut plus_build = Vec::new();
        // `+build` counts only in line comments that a blank line parts from what follows.
        let (mut confirmed, mut only_line_comments) = (0, true);
        loop {
            let first = self.at == 0;
            let mut newlines = 0;
            while let Some(space @ (b' ' | b'\t' | b'\r' | b'\n')) = self.peek(0) {
                newlines += usize::from(space == b'\n');
                self.at += 1;
            }
            if newlines > 1 && only_line_comments {
                confirmed = plus_build.len();
            }
            let Some(comment) = self.comment() else { break };
            match comment.strip_prefix(b"//") {
                Some(text) if first || newlines > 0 => {
                    go_build.extend(directive(text, b"go:build"));
                    plus_build.extend(directive(text.trim_ascii_start(), b"+build"));
                }
                _ => only_line_comments = false,
            }
        }
        match &go_build[..] {
            [] => {
                let lines: Vec<String> =
                    plus_build[..confirmed].iter().map(|l| constraint::of_plus_build(l)).collect();
                Some(constraint::all_of(lines.iter().map(String::as_str)))
            }
            [only] if constraint::is_well_formed(only) => Some(only.to_string()),
            _ => None,
        }
    }

    fn skip_blank(&mut self) -> Option<u8> {
        loop {
            match self.peek(0)? {
                b' ' | b'\t' | b'\r' | b'\n' | b'\x0c' | b';' => self.at += 1,
                b'/' if self.comment().is_some() => {}
                other => return Some(other),
            }
        }
    }

    fn word(&mut self) -> &'a [u8] {
        self.skip_blank();
        let in_word = |b: &u8| b.is_ascii_alphanumeric() || *b == b'_' || *b >= 0x80;
        self.advance(self.source[self.at..].iter().position(|b| !in_word(b)))
    }

    fn declarations(&mut self, header: &mut Header) -> Option<()> {
        if self.word() != b"package" {
            return None;
        }
        header.package = Name::from(std::str::from_utf8(self.word()).ok()?);
        while self.word() == b"import" {
            if self.skip_blank()? != b'(' {
                header.imports.push(self.import()?);
                continue;
            }
            self.at += 1;
            while self.skip_blank()? != b')' {
                header.imports.push(self.import()?);
            }
            self.at += 1;
        }
        Some(())
    }

    fn import(&mut self) -> Option<Import> {
        if self.skip_blank()? == b'.' {
            self.at += 1;
        } else {
            self.word();
        }
        let quote = self.skip_blank().filter(|quote| matches!(quote, b'"' | b'`'))?;
        self.line += memchr_iter(b'\n', &self.source[self.line_at..self.at]).count();
        self.line_at = self.at;
        self.at += 1;
        let body = std::str::from_utf8(self.advance(memchr(quote, &self.source[self.at..]))).ok()?;
        self.peek(0)?;
        self.at += 1;
        let path = if quote == b'"' { unquote(body)? } else { Cow::Borrowed(body) };
        Some(Import { path: Name::from(&path), line: u32::try_from(self.line).ok()? })
    }
}

/// What follows `keyword` in a comment that starts with it as a whole word.
fn directive<'a>(comment: &'a [u8], keyword: &[u8]) -> Option<Cow<'a, str>> {
    let rest = comment.strip_prefix(keyword)?;
    rest.first().is_none_or(u8::is_ascii_whitespace).then(|| String::from_utf8_lossy(rest.trim_ascii()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "\u{feff}/* a\n//go:build no\n*/\n//go:build linux\r\n\npackage p; import \"a\"\n\
                          import (\n\t. `b` // \"no\"\n\té /* ) */ \"c\\x2fd\"; _ \"e\")\nfunc f() {}\nimport \"no\"";

    #[test]
    fn finds_imports_with_their_lines() {
        let header = scan(SAMPLE.as_bytes());
        let found: Vec<_> = header.imports.iter().map(|i| (i.path.as_str(), i.line)).collect();
        assert_eq!(found, [("a", 6), ("b", 8), ("c/d", 9), ("e", 9)]);
        assert_eq!((header.constraint.as_str(), header.package.as_str()), ("linux", "p"));
    }

    #[test]
    fn a_cut_file_says_so_or_gives_the_whole_answer() {
        let whole = scan(SAMPLE.as_bytes());
        for length in 3..SAMPLE.len() {
            let part = scan(&SAMPLE.as_bytes()[..length]);
            assert!(part.reached_end || part == whole, "cut at {length}");
        }
    }

    #[test]
    fn plus_build_needs_a_blank_line() {
        assert_eq!(scan(b"// +build a,b c\n// +build d\n\npackage p").constraint, "(a && b || c) && d");
        assert_eq!(scan(b"// +build ignore\npackage p").constraint, "");
    }
}
