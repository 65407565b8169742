//! The part of a package that an error rests on, as far as tokens show that.
//!
//! A use of a name that is not declared is an error whatever else changes, so there equal excerpts are a proof.
//! For any other error they are a guess.

use super::outline::{Outline, Parsed};
use super::source::{self, File};
use super::{ErrorKind, Files, TypeError};
use crate::formats::constraint::Platform;
use crate::formats::declarations::{self, Declaration};
use crate::formats::tokens::{self, Token};
use crate::formats::{Map, Name, Set};
use crate::io::Folder;
use crate::io::cache::shelves::{Key, key_of};
use std::collections::BTreeSet;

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
    source::read(folder, Files::Library, &|condition| platform.builds(condition)).unwrap_or_default()
}

fn declared_by(statement: &[Token]) -> Option<Excerpt> {
    let first = declarations::read(statement).1.into_iter().next()?;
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
        let line_start: usize =
            text.split_inclusive('\n').take((error.line as usize).checked_sub(1)?).map(str::len).sum();
        let place = text.get(line_start + (error.column as usize).checked_sub(1)?..)?.as_ptr();
        let list = tokens::scan(&text).list;
        let statement =
            tokens::statements(&list).take_while(|statement| statement[0].text.as_ptr() <= place).last()?;
        let selector =
            statement.windows(3).find(|three| three[1].is(b'.') && three[2].text.as_ptr() == place);
        if let (Some(missing), Some([qualifier, ..])) = (error.missing_name(), selector)
            && surely_uses(statement, qualifier.text, &missing.name)
        {
            return Some(Self::Use {
                package: missing.package,
                qualifier: qualifier.text.into(),
                name: missing.name,
            });
        }
        declared_by(statement)
    }

    /// Equal for two folders in which the excerpt is the same.
    pub fn digest(self, folder: &Folder, platform: &Platform) -> Key {
        let files = read(folder, platform);
        let parsed: Vec<Parsed> = files.iter().map(Parsed::new).collect();
        let mut hasher = blake3::Hasher::new();
        // A package that is gone may be in another module now, with the name that it lacked.
        hasher.update(&[u8::from(files.is_empty())]);
        for text in self.texts(&parsed) {
            hasher.update(text.as_bytes()).update(b"\0");
        }
        key_of(&hasher)
    }

    fn texts(self, files: &[Parsed]) -> BTreeSet<String> {
        match self {
            Self::Declaration { name, member } => {
                let mut signatures =
                    files.iter().flat_map(|file| &file.declarations).flat_map(|found| &found.tokens);
                let has_member = member.is_empty() || signatures.any(|token| member == token.text);
                if has_member { referred_to(files, vec![name.as_str()]) } else { BTreeSet::new() }
            }
            Self::Use { package, qualifier, name } => {
                let is_used = files.iter().any(|file| file_uses(file, package, qualifier, name));
                if is_used { BTreeSet::from([name.to_string()]) } else { BTreeSet::new() }
            }
            Self::Code { .. } => {
                let (mut texts, mut words) = (BTreeSet::new(), Vec::new());
                for file in files {
                    for statement in tokens::statements(&file.tokens.list)
                        .filter(|statement| declared_by(statement) == Some(self))
                    {
                        texts.insert(spelled_out(file, statement));
                        words.extend(statement.iter().map(|token| token.text));
                    }
                }
                texts.into_iter().chain(referred_to(files, words)).collect()
            }
        }
    }
}

fn file_uses(file: &Parsed, package: Name, qualifier: Name, name: Name) -> bool {
    let is_imported = file
        .imports
        .iter()
        .any(|import| package == import.package() && import.name.is_none_or(|alias| qualifier == alias));
    // A file may import the package under its own name, and call another one by this qualifier.
    let is_taken =
        file.imports.iter().any(|import| package != import.package() && qualifier == import.qualifier());
    is_imported
        && !is_taken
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
    let qualifiers = || {
        tokens
            .windows(2)
            .filter(|pair| pair[1].is(b'.') && pair[0].kind == tokens::Kind::Word)
            .map(|pair| pair[0].text)
    };
    let imports = file.imports.iter().filter(|import| {
        qualifiers().any(|word| {
            import.name.map_or(word.len() > 1 && import.path.text.contains(word), |alias| alias == word)
        })
    });
    let code = tokens.iter().filter(|token| token.kind != tokens::Kind::End).map(|token| token.text);
    code.chain(imports.map(|import| import.path.text)).collect::<Vec<_>>().join(" ")
}

/// The declarations that these words lead to, methods included and function bodies left out.
fn referred_to<'a>(files: &'a [Parsed<'a>], mut words: Vec<&'a str>) -> BTreeSet<String> {
    let mut by_name: Map<&str, Vec<(&Parsed, &Declaration)>> = Map::default();
    for (file, found) in
        files.iter().flat_map(|file| file.declarations.iter().map(move |found| (file, found)))
    {
        let names =
            found.names.iter().map(|name| name.text).filter(|name| found.receiver.is_none() && *name != "_");
        found
            .receiver
            .into_iter()
            .chain(names)
            .for_each(|name| by_name.entry(name).or_default().push((file, found)));
    }
    let (mut texts, mut seen) = (BTreeSet::new(), Set::default());
    while let Some(word) = words.pop() {
        for (file, found) in by_name.get(word).filter(|_| seen.insert(word)).into_iter().flatten() {
            let mut text = spelled_out(file, &found.tokens);
            found.write_to(&mut text);
            texts.insert(text);
            words.extend(found.tokens.iter().map(|token| token.text));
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
