//! What a package declares, as far as that tells it from others.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use crate::formats::constraint::Platform;
use crate::formats::declarations::{Declaration, Import};
use crate::formats::module::join;
use crate::formats::tokens::{Kind, Token};
use crate::formats::{Module, Name, Set, constraint, declarations, header, tokens};
use crate::io::{Folder, Tree};
use crate::types::Declarations;

/// A shorter string, with its quotes, is too common to tell packages apart.
const SHORTEST_STRING: usize = 5;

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
        let path = join(&module.path, folder);
        let folder = tree.folder(folder);
        Self { path, module, surface: Surface::read(&folder), folder, declarations: OnceLock::new() }
    }

    /// A folder with only tests or ignored files is no package.
    pub(super) fn is_package(&self) -> bool {
        !self.surface.name.is_empty()
    }

    /// Its path after that of its module: empty, or starting with a slash.
    pub(super) fn place(&self) -> &str {
        &self.path[self.module.path.len()..]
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

    /// Whether it has a top-level name, exported or not.
    pub(super) fn declares(&self, name: &str) -> bool {
        self.marks.contains(&format!(".{name}"))
    }

    /// Its strings and unexported names. Two drivers share their API, and not these.
    pub(super) fn inner_marks(&self) -> impl Iterator<Item = &String> {
        self.marks.iter().filter(|mark| is_inner(mark))
    }

    fn read(folder: &Folder) -> Self {
        let mut surface = Self::default();
        for text in library_texts(folder) {
            surface.add_file(&text);
        }
        surface
    }

    fn add_file(&mut self, text: &str) {
        let header = header::scan(text.as_bytes());
        if !constraint::is_true_for_tidy(&header.constraint) {
            return;
        }
        let list = tokens::scan(text).list;
        let (imports, declarations) = declarations::read(&list);
        self.name = header.package.to_string();
        self.imports.extend(imports.iter().map(Import::package));
        for declaration in &declarations {
            self.add_names(declaration);
            self.add_members(declaration);
        }
        for Token { text, .. } in list {
            let is_telling_string = text.starts_with('"') && text.len() >= SHORTEST_STRING;
            if is_telling_string && imports.iter().all(|import| import.path.text != text) {
                self.marks.insert(text.to_owned());
            }
        }
    }

    fn add_names(&mut self, declaration: &Declaration) {
        for &Token { text: name, .. } in &declaration.names {
            if name == "_" || name == "init" {
                continue;
            }
            if declaration.receiver.is_none() && is_exported(name) {
                self.exported.insert(name.to_owned());
            }
            self.marks.insert(format!("{}.{name}", declaration.receiver.unwrap_or_default()));
        }
        if let Some(name) = alias(&declaration.tokens) {
            self.aliases.insert(name.to_owned());
        }
    }

    /// Takes the first word of each inner line for a field or a method.
    fn add_members(&mut self, declaration: &Declaration) {
        for pair in declaration.tokens.windows(2) {
            if let [before, member] = pair
                && ends_a_line(before)
                && member.kind == Kind::Word
            {
                self.marks.insert(format!("{}.{}", declaration.names[0].text, member.text));
            }
        }
    }
}

/// The text of each Go file in the folder that is no test. A file that cannot be read is empty.
pub(super) fn library_texts(folder: &Folder) -> impl Iterator<Item = String> {
    let mut names = folder.names().unwrap_or_default();
    names.retain(|name| name.ends_with(".go") && !name.ends_with("_test.go"));
    names.into_iter().map(|name| folder.read(&name).unwrap_or_default())
}

/// Whether a field or a method may start after this token.
pub(super) fn ends_a_line(token: &Token) -> bool {
    token.kind == Kind::End || token.is(b'{')
}

pub(super) fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

/// Whether a mark is a string or ends in an unexported name.
fn is_inner(mark: &str) -> bool {
    let name = mark.rsplit('.').next().unwrap_or_default();
    mark.starts_with('"') || !is_exported(name)
}

/// The name of a declaration that ends in `T = other.T`.
fn alias<'a>(declaration: &[Token<'a>]) -> Option<&'a str> {
    match declaration {
        [.., name, equals, _, dot, target] if equals.is(b'=') && dot.is(b'.') && name.text == target.text => {
            Some(name.text)
        }
        _ => None,
    }
}
