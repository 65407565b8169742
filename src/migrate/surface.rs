//! What a package declares, as far as that tells it from others.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use crate::formats::constraint::Platform;
use crate::formats::module::join;
use crate::formats::tokens::{Kind, Token};
use crate::formats::{Module, Name, Set, constraint, declarations, header, tokens};
use crate::io::{Folder, Tree};
use crate::types::Declarations;

/// What a package declares, on any platform.
#[derive(Default)]
pub struct Surface {
    pub name: String,
    pub exported: BTreeSet<String>,
    /// All its declared names, members and strings. They show whether two packages are the same code.
    pub(super) marks: Set<String>,
    /// The names that stand for the same name of another package, as in `type T = other.T`.
    pub(super) aliases: BTreeSet<String>,
    pub(super) imports: Set<Name>,
}

pub struct Candidate {
    pub path: Name,
    pub module: Module,
    pub surface: Surface,
    folder: Folder,
    declarations: OnceLock<Declarations>,
}

impl Candidate {
    /// The package in a folder of the module.
    pub fn read(module: Module, tree: &Tree, folder: &str) -> Self {
        let (path, folder) = (join(&module.path, folder), tree.folder(folder));
        Self { path, module, surface: Surface::read(&folder), folder, declarations: OnceLock::new() }
    }

    /// Its declarations, which are read once for all errors. A move is described for one platform only.
    pub(super) fn declarations(&self, platform: &Platform) -> &Declarations {
        self.declarations.get_or_init(|| Declarations::read(&self.folder, platform))
    }
}

impl Surface {
    pub(super) fn is_program(&self) -> bool {
        self.name == "main"
    }

    /// Its strings and unexported names. Two drivers share their API, and not these.
    pub(super) fn inner_marks(&self) -> impl Iterator<Item = &String> {
        let is_unexported =
            |mark: &str| mark.rsplit('.').next().is_some_and(|name| !name.starts_with(char::is_uppercase));
        self.marks.iter().filter(move |mark| mark.starts_with('"') || is_unexported(mark))
    }

    fn read(folder: &Folder) -> Self {
        let mut surface = Self::default();
        for name in folder
            .names()
            .unwrap_or_default()
            .iter()
            .filter(|name| name.ends_with(".go") && !name.ends_with("_test.go"))
        {
            let text = folder.read(name).unwrap_or_default();
            let header = header::scan(text.as_bytes());
            if !constraint::is_true_for_tidy(&header.constraint) {
                continue;
            }
            let list = tokens::scan(&text).list;
            let (imports, found) = declarations::read(&list);
            surface.name = header.package.to_string();
            surface.imports.extend(imports.iter().map(declarations::Import::package));
            for declaration in &found {
                let names = declaration
                    .names
                    .iter()
                    .map(|name| name.text)
                    .filter(|name| !matches!(*name, "_" | "init"));
                let exported = names
                    .clone()
                    .filter(|name| declaration.receiver.is_none() && name.starts_with(char::is_uppercase));
                surface.exported.extend(exported.map(str::to_owned));
                surface.aliases.extend(alias(&declaration.tokens).map(str::to_owned));
                surface
                    .marks
                    .extend(names.map(|name| format!("{}.{name}", declaration.receiver.unwrap_or_default())));
                let lines = declaration
                    .tokens
                    .windows(2)
                    .filter(|pair| pair[0].kind == Kind::End || pair[0].is(b'{'));
                surface.marks.extend(
                    lines
                        .filter(|pair| pair[1].kind == Kind::Word)
                        .map(|pair| format!("{}.{}", declaration.names[0].text, pair[1].text)),
                );
            }
            let is_import = |text: &str| imports.iter().any(|import| import.path.text == text);
            surface.marks.extend(
                list.iter()
                    .map(|token| token.text)
                    .filter(|text| text.starts_with('"') && text.len() > 4 && !is_import(text))
                    .map(str::to_owned),
            );
        }
        surface
    }
}

fn alias<'a>(declaration: &[Token<'a>]) -> Option<&'a str> {
    match declaration {
        [.., name, equals, _, dot, target] if equals.is(b'=') && dot.is(b'.') && name.text == target.text => {
            Some(name.text)
        }
        _ => None,
    }
}
