//! Scans the start of a Go file: its build constraint, package name and imports.

use std::borrow::Cow;

use memchr::memchr_iter;

use super::lexer::{Class, Lexeme, Lexer};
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
    let mut scanner = Scanner { source, lexer: Lexer::new(source), current: None, line: 1, line_at: 0 };
    let mut header = match scanner.leading_constraint() {
        Some(constraint) => Header { constraint, ..Header::default() },
        None => Header { constraint: "ignore".to_owned(), has_bad_constraint: true, ..Header::default() },
    };
    header.is_malformed = scanner.declarations(&mut header).is_none();
    header.reached_end = scanner.lexer.is_at_end();
    header
}

struct Scanner<'a> {
    source: &'a [u8],
    lexer: Lexer<'a>,
    /// The last lexeme that has been read. It is `None` at the end of the source.
    current: Option<Lexeme>,
    /// The number of the line that holds `line_at`.
    line: usize,
    line_at: usize,
}

impl<'a> Scanner<'a> {
    fn text(&self, lexeme: Lexeme) -> &'a [u8] {
        &self.source[lexeme.start..lexeme.end]
    }

    /// Reads the comments before the first other lexeme. `None` if go cannot parse their constraint.
    fn leading_constraint(&mut self) -> Option<String> {
        let mut go_build = Vec::new();
        let mut plus_build = Vec::new();
        // `+build` counts only in line comments that a blank line parts from what follows.
        let (mut confirmed, mut only_line_comments) = (0, true);
        let (mut is_first, mut line_breaks) = (true, 0);
        while let Some(lexeme) = self.lexer.next() {
            match lexeme.class {
                Class::LineBreak => {
                    line_breaks += 1;
                    if line_breaks > 1 && only_line_comments {
                        confirmed = plus_build.len();
                    }
                    continue;
                }
                Class::LineComment if is_first || line_breaks > 0 => {
                    let text = &self.text(lexeme)[2..];
                    go_build.extend(directive(text, b"go:build"));
                    plus_build.extend(directive(text.trim_ascii_start(), b"+build"));
                }
                Class::LineComment | Class::BlockComment => only_line_comments = false,
                _ => {
                    self.current = Some(lexeme);
                    break;
                }
            }
            (is_first, line_breaks) = (false, 0);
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

    /// Moves to the next lexeme that is not blank.
    fn advance(&mut self) {
        self.current = self.lexer.find(|lexeme| !is_blank(lexeme));
    }

    fn is_at(&self, mark: u8) -> bool {
        self.current.is_some_and(|lexeme| lexeme.class == Class::Mark(mark))
    }

    /// The current lexeme, if it is a name. Like go's reader of imports, this lets one start with a digit.
    fn word(&self) -> Option<&'a [u8]> {
        let lexeme = self.current?;
        let text = self.text(lexeme);
        let is_word = lexeme.class == Class::Word || (lexeme.class == Class::Number && !text.contains(&b'.'));
        is_word.then_some(text)
    }

    /// `None` at a syntax error.
    fn declarations(&mut self, header: &mut Header) -> Option<()> {
        if is_blank(&self.current?) {
            self.advance();
        }
        if self.word()? != b"package" {
            return None;
        }
        self.advance();
        let Some(name) = self.word() else { return Some(()) };
        header.package = Name::from(std::str::from_utf8(name).ok()?);
        self.advance();
        while self.word() == Some(b"import") {
            self.advance();
            if self.is_at(b'(') {
                self.advance();
                while !self.is_at(b')') {
                    header.imports.push(self.import()?);
                    self.advance();
                }
            } else {
                header.imports.push(self.import()?);
            }
            self.advance();
        }
        Some(())
    }

    /// Reads an import, and stops at its path.
    fn import(&mut self) -> Option<Import> {
        if self.is_at(b'.') || self.word().is_some() {
            self.advance();
        }
        let literal = self.current?;
        let path = match self.text(literal) {
            [b'"', body @ .., b'"'] if !body.contains(&b'"') => unquote(std::str::from_utf8(body).ok()?)?,
            [b'`', body @ .., b'`'] => Cow::Borrowed(std::str::from_utf8(body).ok()?),
            _ => return None,
        };
        self.line += memchr_iter(b'\n', &self.source[self.line_at..literal.start]).count();
        self.line_at = literal.start;
        Some(Import { path: Name::from(&path), line: u32::try_from(self.line).ok()? })
    }
}

/// Whether go's reader of imports passes over it.
fn is_blank(lexeme: &Lexeme) -> bool {
    matches!(
        lexeme.class,
        Class::LineBreak | Class::LineComment | Class::BlockComment | Class::Mark(b';' | b'\x0c')
    )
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
        assert!(scan(b"..").reached_end);
    }

    #[test]
    fn the_scan_ends_after_the_imports() {
        let header = scan(b"package p\nimport \"a\"\nvar \xff = `");
        assert_eq!((header.imports.len(), header.is_malformed, header.reached_end), (1, false, false));
    }

    #[test]
    fn a_path_that_is_not_closed_on_its_line_is_a_syntax_error() {
        let header = scan(b"package p\nimport \"a\"\nimport \"b\nimport \"c\"\n");
        assert_eq!((header.imports.len(), header.is_malformed), (1, true));
    }

    #[test]
    fn plus_build_needs_a_blank_line() {
        assert_eq!(scan(b"// +build a,b c\n// +build d\n\npackage p").constraint, "(a && b || c) && d");
        assert_eq!(scan(b"// +build ignore\npackage p").constraint, "");
    }
}
