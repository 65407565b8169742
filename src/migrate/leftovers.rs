//! Where the old module still stands after a move.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::surface::{ends_a_line, is_exported, library_texts};
use crate::error::Result;
use crate::formats::declarations::{self, Declaration, Import};
use crate::formats::module::{is_internal, is_within, relative_to};
use crate::formats::tokens::{self, Token};
use crate::formats::{Module, Name, Version, distinct, header};
use crate::io::files;
use crate::resolve::{Loaded, View};

fn is_from(loaded: &Loaded, module: Name) -> bool {
    loaded.module().is_some_and(|provider| provider.path == module)
}

/// The packages of other dependencies that import the old module.
fn importers_of(view: &View, old: Name) -> impl Iterator<Item = &Loaded> {
    let list = &view.packages.list;
    list.iter().filter(move |loaded| {
        loaded.in_all
            && loaded.dependency().is_some_and(|module| module.path != old)
            && loaded.imports.iter().any(|imported| is_from(&list[*imported], old))
    })
}

/// The dependencies that import the old module.
pub fn keepers(view: &View, old: Name) -> Vec<Module> {
    distinct(importers_of(view, old).filter_map(Loaded::dependency))
}

/// The exported declarations of dependencies that mention a type of the old module, by dependency.
pub fn exposed_types(view: &View, old: Name) -> BTreeMap<Module, Vec<String>> {
    let mut exposed: BTreeMap<Module, Vec<String>> = BTreeMap::new();
    for loaded in importers_of(view, old).filter(|loaded| !is_internal(&loaded.path)) {
        let Some(module) = loaded.module() else { continue };
        let Ok(tree) = view.scope().tree(module) else { continue };
        let folder = tree.folder(relative_to(&loaded.path, &module.path).unwrap_or_default());
        let package = loaded.path.rsplit('/').next().unwrap_or_default();
        for text in library_texts(&folder) {
            for name in exposed_in_file(view, &text, old) {
                exposed.entry(module).or_default().push(format!("{package}.{name}"));
            }
        }
    }
    exposed
}

fn exposed_in_file(view: &View, text: &str, old: Name) -> Vec<String> {
    let list = tokens::scan(text).list;
    let (imports, declarations) = declarations::read(&list);
    let qualifiers: Vec<Name> =
        imports.iter().filter_map(|import| old_qualifier(view, import, old)).collect();
    let mut names = Vec::new();
    for declaration in declarations.iter().filter(|declaration| exposes(declaration, &qualifiers)) {
        let name = declaration.names[0].text;
        names.push(match declaration.receiver {
            Some(receiver) => format!("{receiver}.{name}"),
            None => name.to_owned(),
        });
    }
    names
}

/// What a file calls an imported package, if that is one of the old module.
fn old_qualifier(view: &View, import: &Import, old: Name) -> Option<Name> {
    let loaded = view.packages.get(import.package()).filter(|loaded| is_from(loaded, old))?;
    let own_name = loaded.package.as_ref()?.conditions.first().map(|(_, name)| *name);
    import.name.map(Name::from).or(own_name)
}

/// Whether an exported declaration uses a qualifier in its first line, or in an exported field or method.
fn exposes(declaration: &Declaration, qualifiers: &[Name]) -> bool {
    let is_public = declaration.names.iter().any(|name| is_exported(name.text))
        && declaration.receiver.is_none_or(is_exported);
    if !is_public {
        return false;
    }
    let mut lines = declaration.tokens.split(ends_a_line);
    let head = lines.next();
    let members = lines.filter(|line| line.first().is_some_and(|first| is_exported(first.text)));
    head.into_iter().chain(members).any(|line| has_qualifier(line, qualifiers))
}

fn has_qualifier(line: &[Token], qualifiers: &[Name]) -> bool {
    line.windows(2).any(|pair| pair[1].is(b'.') && qualifiers.iter().any(|name| *name == pair[0].text))
}

/// The lines outside imports and module files that have the old path, each with its file and number.
/// `others` are modules whose paths may start with it, and `moved` the packages that have a successor.
pub fn mentions(
    root: &Path,
    old: Name,
    others: &[Name],
    moved: &[Name],
) -> Result<Vec<(PathBuf, usize, String)>> {
    let mut found = Vec::new();
    for path in files::files_of_module(root)? {
        if path.ends_with("go.sum") || path.ends_with("go.work.sum") {
            continue;
        }
        let Some(text) = files::read_text(&path).filter(|text| text.contains(&*old)) else { continue };
        let imports = header::scan(text.as_bytes()).imports;
        for (number, line) in (1..).zip(text.lines()) {
            if !has_old_path(line, old, others) {
                continue;
            }
            let is_import = imports.iter().any(|import| import.line as usize == number);
            let is_handled = is_import || (path.ends_with("go.mod") && is_rewritten_directive(line, moved));
            if !is_handled {
                found.push((path.clone(), number, line.trim().to_owned()));
            }
        }
    }
    Ok(found)
}

/// Whether the line has a path in the old module, and not in one of the `others` below it.
fn has_old_path(line: &str, old: Name, others: &[Name]) -> bool {
    line.match_indices(&*old).any(|(start, _)| {
        let rest = &line[start + old.len()..];
        let length = rest.find(|c: char| !c.is_alphanumeric() && !"-_/".contains(c)).unwrap_or(rest.len());
        let path = &line[start..start + old.len() + length];
        is_within(path, &old) && !others.iter().any(|other| other.len() > old.len() && is_within(path, other))
    })
}

/// Whether the move takes care of a line of go.mod: one with a version or a moved tool, and no `replace`.
fn is_rewritten_directive(line: &str, moved: &[Name]) -> bool {
    let is_known = |word: &str| Version::parse(word).is_some() || moved.iter().any(|tool| *tool == word);
    !line.contains("=>") && line.split_whitespace().any(is_known)
}
