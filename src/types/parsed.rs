//! A Go file as tokens, imports and declarations.

use super::source::File;
use super::verdict::Position;
use crate::formats::declarations::{self, Declaration, Import};
use crate::formats::tokens::{self, Kind, Token, Tokens};

pub struct Parsed<'a> {
    pub file: &'a File,
    pub tokens: Tokens<'a>,
    pub imports: Vec<Import<'a>>,
    pub declarations: Vec<Declaration<'a>>,
}

impl<'a> Parsed<'a> {
    pub fn new(file: &'a File) -> Self {
        let tokens = tokens::scan(&file.text);
        let (imports, declarations) = declarations::read(&tokens.list);
        Self { file, tokens, imports, declarations }
    }

    /// `part` is a slice of the file's text.
    pub fn position(&self, part: &str) -> Position {
        Position::of(self.file.name, &self.file.text, part)
    }

    /// The tokens of one of its declarations, with those of the body and the values.
    pub fn tokens_of(&self, declaration: &Declaration) -> &[Token<'a>] {
        let (text, tokens) = (&self.file.text, &self.tokens.list);
        let span = declaration.span(text);
        let start = tokens.partition_point(|token| token.offset(text) < span.start);
        let end = tokens.partition_point(|token| token.offset(text) < span.end);
        &tokens[start..end]
    }

    /// The text from the start of the file to the end of its package clause.
    pub fn up_to_package_name(&self) -> &'a str {
        let Some(name) = self.tokens.list.get(1) else { return "" };
        &self.file.text[..name.offset(&self.file.text) + name.text.len()]
    }

    /// `literal` is an import path with its quotes.
    pub fn has_import(&self, literal: &str) -> bool {
        self.imports.iter().any(|import| import.path.text == literal)
    }
}

/// A word that starts an expression.
#[derive(Clone, Copy)]
pub struct Mention<'a> {
    pub word: &'a str,
    /// The word after its dot, if there is one.
    pub selected: Option<&'a str>,
}

pub fn mentions<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = Mention<'a>> {
    (0..tokens.len()).filter_map(|at| mention_at(tokens, at))
}

#[inline]
fn mention_at<'a>(tokens: &[Token<'a>], at: usize) -> Option<Mention<'a>> {
    if tokens[at].kind != Kind::Word || tokens[at.saturating_sub(1)].is(b'.') {
        return None;
    }
    let selected = match tokens.get(at + 1..at + 3) {
        Some([dot, name]) if dot.is(b'.') && name.kind == Kind::Word => Some(name.text),
        _ => None,
    };
    Some(Mention { word: tokens[at].text, selected })
}

pub fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

/// The names that a declaration adds to its package. A method adds none.
pub fn top_level_names<'a>(declaration: &Declaration<'a>) -> impl Iterator<Item = &'a str> {
    let names = if declaration.receiver.is_none() { &declaration.names[..] } else { &[] };
    names.iter().map(|name| name.text)
}

/// Whether the declaration adds this name to its package.
pub fn declares(declaration: &Declaration, name: &str) -> bool {
    top_level_names(declaration).any(|declared| declared == name)
}
