//! The part of a package that an error rests on, as far as tokens show that.
//!
//! A use of a name that is not declared is an error whatever else changes, so there equal excerpts are a proof.
//! For any other error they are a guess.

use std::collections::BTreeSet;

use super::outline::Outline;
use super::parsed::{Parsed, top_level_names};
use super::source::{self, File};
use super::{ErrorKind, Files, TypeError};
use crate::error::Result;
use crate::formats::constraint::Platform;
use crate::formats::declarations::{self, Declaration, Import};
use crate::formats::tokens::{self, Kind, Token};
use crate::formats::{Map, Name};
use crate::io::Folder;
use crate::io::cache::shelves::{Key, key_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Excerpt {
    /// A declaration with all that it refers to in its package. Or else, that no declaration has the member.
    Declaration { name: Name, member: Name },
    /// Whether a file imports `package` and says `qualifier.name`, where the qualifier can be nothing else.
    Use { package: Name, qualifier: Name, name: Name },
    /// The whole text of what declares this name, with the declarations that it refers to.
    Code { receiver: Name, name: Name },
}

fn read(folder: &Folder, platform: &Platform) -> Vec<File> {
    source::built(folder, Files::Library, platform).unwrap_or_default()
}

fn declared_by(statement: &[Token]) -> Option<Excerpt> {
    let (_, declared) = declarations::read(statement);
    let first = declared.first()?;
    Some(Excerpt::Code {
        receiver: first.receiver.unwrap_or_default().into(),
        name: first.names.first()?.text.into(),
    })
}

impl Excerpt {
    /// What the package in `folder` does to get this error. `None` if more than its Go source has a part in it.
    pub fn behind(error: &TypeError, folder: &Folder, platform: &Platform) -> Option<Self> {
        if !matches!(error.kind, ErrorKind::Missing | ErrorKind::Mismatch) || error.text.contains("go1.") {
            return None;
        }
        let text = read(folder, platform).into_iter().find(|file| file.name == error.file)?.text;
        let line_start = error.place().line_start(&text)?;
        let place = text.get(line_start + (error.column as usize).checked_sub(1)?..)?.as_ptr();
        let list = tokens::scan(&text).list;
        let statement =
            tokens::statements(&list).take_while(|statement| statement[0].text.as_ptr() <= place).last()?;
        if let Some(missing) = error.missing_name()
            && let Some(qualifier) = qualifier_before(statement, place)
            && surely_uses(statement, qualifier, &missing.name)
        {
            return Some(Self::Use {
                package: missing.package,
                qualifier: qualifier.into(),
                name: missing.name,
            });
        }
        declared_by(statement)
    }

    /// A hash that is equal for two folders in which the excerpt is the same.
    pub fn digest(self, folder: &Folder, platform: &Platform) -> Result<Key> {
        let files = source::built(folder, Files::Library, platform)?;
        let parsed: Vec<Parsed> = files.iter().map(Parsed::new).collect();
        let mut hasher = blake3::Hasher::new();
        // A package that is gone may be in another module now, with the name that it lacked.
        hasher.update(&[u8::from(files.is_empty())]);
        for text in self.texts(&parsed) {
            hasher.update(text.as_bytes()).update(b"\0");
        }
        Ok(key_of(&hasher))
    }

    fn texts(self, files: &[Parsed]) -> BTreeSet<String> {
        match self {
            Self::Declaration { name, member } => {
                if !member.is_empty() && !has_word_in_a_signature(files, member) {
                    return BTreeSet::new();
                }
                referred_to(files, vec![name.as_str()])
            }
            Self::Use { package, qualifier, name } => {
                let is_used = files.iter().any(|file| file_uses(file, package, qualifier, name));
                if is_used { BTreeSet::from([name.to_string()]) } else { BTreeSet::new() }
            }
            Self::Code { .. } => self.texts_of_code(files),
        }
    }

    fn texts_of_code(self, files: &[Parsed]) -> BTreeSet<String> {
        let mut texts = BTreeSet::new();
        let mut words = Vec::new();
        for file in files {
            for statement in tokens::statements(&file.tokens.list) {
                if declared_by(statement) == Some(self) {
                    texts.insert(spelled_out(file, statement));
                    words.extend(statement.iter().map(|token| token.text));
                }
            }
        }
        texts.extend(referred_to(files, words));
        texts
    }
}

/// The `x` of a selector `x.y` whose `y` starts at this address.
fn qualifier_before<'a>(statement: &[Token<'a>], place: *const u8) -> Option<&'a str> {
    statement.windows(3).find_map(|window| match window {
        [qualifier, dot, name] if dot.is(b'.') && name.text.as_ptr() == place => Some(qualifier.text),
        _ => None,
    })
}

fn has_word_in_a_signature(files: &[Parsed], word: Name) -> bool {
    let declarations = files.iter().flat_map(|file| &file.declarations);
    declarations.flat_map(|found| &found.tokens).any(|token| word == token.text)
}

fn file_uses(file: &Parsed, package: Name, qualifier: Name, name: Name) -> bool {
    let mut is_imported = false;
    for import in &file.imports {
        if package == import.package() {
            is_imported |= import.name.is_none_or(|alias| qualifier == alias);
        } else if qualifier == import.qualifier() {
            // A file may import the package under its own name, and call another one by this qualifier.
            return false;
        }
    }
    is_imported
        && tokens::statements(&file.tokens.list).any(|statement| surely_uses(statement, &qualifier, &name))
}

/// Whether a top-level statement says `qualifier.name`, and cannot mean a field or a variable by the qualifier.
/// Whatever declares one has the word without a dot behind it.
fn surely_uses(statement: &[Token], qualifier: &str, name: &str) -> bool {
    let mut is_used = false;
    for (at, token) in statement.iter().enumerate() {
        if token.text != qualifier || (at > 0 && statement[at - 1].is(b'.')) {
            continue;
        }
        match statement.get(at + 1..at + 3) {
            Some([dot, selected]) if dot.is(b'.') => is_used |= selected.text == name,
            _ => return false,
        }
    }
    is_used
}

/// The tokens, and the imports that their qualifiers may stand for.
fn spelled_out(file: &Parsed, tokens: &[Token]) -> String {
    let mut words: Vec<&str> =
        tokens.iter().filter(|token| token.kind != Kind::End).map(|token| token.text).collect();
    for import in &file.imports {
        if qualifiers(tokens).any(|qualifier| may_stand_for(qualifier, import)) {
            words.push(import.path.text);
        }
    }
    words.join(" ")
}

/// The words that have a dot behind them.
fn qualifiers<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    tokens.windows(2).filter_map(|pair| match pair {
        [word, dot] if word.kind == Kind::Word && dot.is(b'.') => Some(word.text),
        _ => None,
    })
}

/// The name of the imported package is unknown here, so any part of its path may be it.
fn may_stand_for(qualifier: &str, import: &Import) -> bool {
    match import.name {
        Some(alias) => alias == qualifier,
        None => qualifier.len() > 1 && import.path.text.contains(qualifier),
    }
}

/// The declarations that these words lead to, methods included and function bodies left out.
fn referred_to<'a>(files: &'a [Parsed<'a>], mut words: Vec<&'a str>) -> BTreeSet<String> {
    let mut unvisited: Map<&str, Vec<(&Parsed, &Declaration)>> = Map::default();
    for file in files {
        for declaration in &file.declarations {
            let names = top_level_names(declaration).filter(|name| *name != "_");
            for name in declaration.receiver.into_iter().chain(names) {
                unvisited.entry(name).or_default().push((file, declaration));
            }
        }
    }
    let mut texts = BTreeSet::new();
    while let Some(word) = words.pop() {
        for (file, declaration) in unvisited.remove(word).unwrap_or_default() {
            let mut text = spelled_out(file, &declaration.tokens);
            declaration.write_to(&mut text);
            texts.insert(text);
            words.extend(declaration.tokens.iter().map(|token| token.text));
        }
    }
    texts
}

/// The declarations of a package that is in no build.
pub struct Declarations(Outline);

impl Declarations {
    pub fn read(folder: &Folder, platform: &Platform) -> Self {
        let files = read(folder, platform);
        let parsed: Vec<Parsed> = files.iter().map(Parsed::new).collect();
        Self(Outline::new(&parsed, &|_| Name::default()))
    }

    /// The declaration of an exported name, or of one of its members, in one line.
    pub fn get(&self, name: Name, member: Name) -> Option<String> {
        self.0.declaration(name, member)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_package_can_be_meant_by_a_sure_use() {
        for (statement, is_sure) in [
            ("func f() { log.Info() }", true),
            ("func f(s S) { s.log.Info(); log.Info() }", true),
            ("func f(s S) { s.log.Info() }", false),
            ("func f(log *log.Logger) { log.Info() }", false),
            ("func f() { log := log.New(); log.Info() }", false),
            ("func f() { log.Warn(\"log.Info\") /* log.Info */ }", false),
        ] {
            assert_eq!(surely_uses(&tokens::scan(statement).list, "log", "Info"), is_sure, "{statement}");
        }
    }
}
