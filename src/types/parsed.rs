//! A Go file as tokens, imports and declarations.

use super::source::File;
use super::verdict::Position;
use crate::formats::declarations::{self, Declaration, Import};
use crate::formats::skim;
use crate::formats::tokens::{self, Kind, Token, Tokens};

pub struct Parsed<'a> {
    pub file: &'a File,
    pub tokens: Tokens<'a>,
    pub imports: Vec<Import<'a>>,
    pub declarations: Vec<Declaration<'a>>,
}

impl<'a> Parsed<'a> {
    pub fn new(file: &'a File) -> Self {
        Self::from_tokens(file, tokens::scan(&file.text))
    }

    /// Of function bodies and of the elements of literals, it has only the tokens of each `x.y`.
    pub fn skimmed(file: &'a File) -> Self {
        Self::from_tokens(file, skim::scan(&file.text))
    }

    fn from_tokens(file: &'a File, tokens: Tokens<'a>) -> Self {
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

#[cfg(test)]
mod tests {
    use std::path::PathBuf;
    use std::time::Duration;

    use super::*;
    use crate::io::{Folder, Go};

    /// What an outline takes from a file.
    fn facts(parsed: &Parsed) -> (String, Vec<String>, Vec<String>) {
        let mut heads = String::new();
        parsed.declarations.iter().for_each(|declaration| declaration.write_to(&mut heads));
        let selectors = mentions(&parsed.tokens.list)
            .filter_map(|found| Some(format!("{}.{}", found.word, found.selected?)));
        (heads, selectors.collect(), parsed.tokens.directives.iter().map(|line| line.to_string()).collect())
    }

    #[test]
    fn skimming_loses_nothing_of_real_code() {
        let project = std::env::var_os("MODCLASH_SCAN").map(PathBuf::from);
        let pattern = if project.is_some() { "./..." } else { "net/http" };
        let project = project.unwrap_or_else(std::env::temp_dir);
        let go = Go::find(&project, false, Duration::from_secs(900)).unwrap();
        let listed =
            go.run(go.command(&project).args(["list", "-deps", "-f", "{{.Dir}}", pattern])).unwrap().text();
        let mut count = 0;
        for folder in listed.lines().map(|path| Folder::on_disk(path.into())) {
            for name in folder.names().unwrap().iter().filter(|name| name.ends_with(".go")) {
                let file =
                    File { name: name.into(), text: folder.read(name).unwrap(), condition: String::new() };
                assert!(
                    facts(&Parsed::skimmed(&file)) == facts(&Parsed::new(&file)),
                    "{:?} {name}",
                    folder.path()
                );
                count += 1;
            }
        }
        eprintln!("{count} files agree");
        assert!(count > 1000);
    }
}
