//! Where the old module still stands after a move.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::successors::is_internal;
use crate::error::Result;
use crate::formats::module::{is_within, relative_to};
use crate::formats::{Module, Name, declarations, distinct, tokens};
use crate::io::files;
use crate::resolve::{Loaded, View};

fn importers_of(view: &View, old: Name) -> impl Iterator<Item = &Loaded> {
    let list = &view.packages.list;
    let is_old = move |index: &usize| list[*index].module().is_some_and(|module| module.path == old);
    list.iter().filter(move |loaded| {
        loaded.in_all
            && loaded.dependency().is_some_and(|module| module.path != old)
            && loaded.imports.iter().any(is_old)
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
        let Some((module, tree)) =
            loaded.module().and_then(|module| Some((module, view.scope().tree(module).ok()?)))
        else {
            continue;
        };
        let folder = tree.folder(relative_to(&loaded.path, &module.path).unwrap_or_default());
        for name in folder
            .names()
            .unwrap_or_default()
            .iter()
            .filter(|name| name.ends_with(".go") && !name.ends_with("_test.go"))
        {
            let found = mentions_in_api(view, &folder.read(name).unwrap_or_default(), old);
            let package = loaded.path.rsplit('/').next().unwrap_or_default();
            found
                .into_iter()
                .for_each(|name| exposed.entry(module).or_default().push(format!("{package}.{name}")));
        }
    }
    exposed
}

fn mentions_in_api(view: &View, text: &str, old: Name) -> Vec<String> {
    let list = tokens::scan(text).list;
    let (imports, found) = declarations::read(&list);
    let qualifier = |import: &declarations::Import| {
        let loaded = view
            .packages
            .get(import.package())
            .filter(|loaded| loaded.module().is_some_and(|module| module.path == old))?;
        import.name.map(Name::from).or(loaded.package.as_ref()?.conditions.first().map(|(_, name)| *name))
    };
    let qualifiers: Vec<Name> = imports.iter().filter_map(qualifier).collect();
    let is_exported = |name: &str| name.starts_with(char::is_uppercase);
    let exposes = |declaration: &&declarations::Declaration| {
        let lines =
            declaration.tokens.split(|token| token.kind == tokens::Kind::End || token.is(b'{')).enumerate();
        let mut public = lines
            .filter(|(index, line)| *index == 0 || line.first().is_some_and(|first| is_exported(first.text)));
        declaration.names.iter().any(|name| is_exported(name.text))
            && declaration.receiver.is_none_or(is_exported)
            && public.any(|(_, line)| {
                line.windows(2)
                    .any(|pair| pair[1].is(b'.') && qualifiers.iter().any(|name| *name == pair[0].text))
            })
    };
    let name = |found: &declarations::Declaration| {
        found.receiver.into_iter().chain([found.names[0].text]).collect::<Vec<_>>().join(".")
    };
    found.iter().filter(exposes).map(name).collect()
}

/// The lines outside imports and module files that have the old path, each with its file and number.
/// `others` are modules whose paths may start with it, and `moved` the packages that have a successor.
pub fn mentions(
    root: &Path,
    old: Name,
    others: &[Name],
    moved: &[Name],
) -> Result<Vec<(PathBuf, usize, String)>> {
    let is_in_path = |c: char| c.is_alphanumeric() || "-_/".contains(c);
    let has_it = |line: &str| {
        line.match_indices(&*old).any(|(at, _)| {
            let path = &line[at..at
                + old.len()
                + line[at + old.len()..].find(|c| !is_in_path(c)).unwrap_or(line.len() - at - old.len())];
            is_within(path, &old)
                && !others.iter().any(|other| other.len() > old.len() && is_within(path, other))
        })
    };
    let mut found = Vec::new();
    for path in files::files_of_module(root)?
        .into_iter()
        .filter(|path| !path.ends_with("go.sum") && !path.ends_with("go.work.sum"))
    {
        let Some(text) = files::read_text(&path).filter(|text| text.contains(&*old)) else { continue };
        let imports = crate::formats::header::scan(text.as_bytes()).imports;
        let is_handled = |number: usize, line: &str| {
            let is_versioned =
                line.split_whitespace().any(|word| crate::formats::Version::parse(word).is_some());
            let is_moved_tool = line.split_whitespace().any(|word| moved.iter().any(|tool| *tool == word));
            imports.iter().any(|import| import.line as usize == number)
                || (path.ends_with("go.mod") && (is_versioned || is_moved_tool) && !line.contains("=>"))
        };
        let lines =
            (1..).zip(text.lines()).filter(|(number, line)| has_it(line) && !is_handled(*number, line));
        found.extend(lines.map(|(number, line)| (path.clone(), number, line.trim().to_owned())));
    }
    Ok(found)
}
