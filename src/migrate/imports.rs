//! The project's files that import the old module, and what they use of it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::surface::Surface;
use crate::error::Result;
use crate::formats::constraint::Platform;
use crate::formats::module::relative_to;
use crate::formats::{Module, Name, declarations, header, tokens};
use crate::io::Folder;
use crate::resolve::project::member::is_walked;
use crate::resolve::{Outcome, View};
use crate::rules::overlaps::provides;

#[derive(Clone)]
pub struct Importer {
    pub path: PathBuf,
    /// Empty for a go.mod.
    pub text: String,
    pub member: usize,
    /// The packages of the old module that it imports.
    pub packages: Vec<Name>,
}

/// The view in which a member is built.
pub(super) fn view_of(outcome: &Outcome, member: usize) -> &View {
    outcome.view_of(member).unwrap_or(outcome.view())
}

/// The folders of a member that go could build, under any constraint.
fn package_folders(outcome: &Outcome, member: usize) -> Vec<Folder> {
    let view = view_of(outcome, member);
    let member = &outcome.project.members[member];
    let tree = outcome.project.store.local_tree(member.folder());
    let mut folders = BTreeSet::from_iter(tree.folders("", &is_walked));
    // An import also reaches the folders that `./...` passes over.
    for loaded in &view.packages.list {
        if loaded.module() == Some(Module::main(member.path))
            && let Some(folder) = relative_to(&loaded.path, &member.path)
        {
            folders.insert(folder.to_owned());
        }
    }
    folders.iter().map(|folder| tree.folder(folder)).collect()
}

/// The files that so much as mention the old path, since one that cannot be parsed may hide an import.
pub fn mentioning(outcome: &Outcome, member: usize, old: Module) -> Result<Vec<Importer>> {
    let view = view_of(outcome, member);
    let mut importers = Vec::new();
    for folder in package_folders(outcome, member) {
        for name in folder.names()?.iter().filter(|name| name.ends_with(".go")) {
            let text = folder.read(name)?;
            if !text.contains(&*old.path) {
                continue;
            }
            let (imports, _) = declarations::read(&tokens::scan(&text).list);
            let mut packages: Vec<Name> = imports.iter().map(declarations::Import::package).collect();
            packages.retain(|package| is_part_of(view, *package, old));
            importers.push(Importer { path: folder.path().join(name), text, member, packages });
        }
    }
    Ok(importers)
}

/// A nested module, or another major, is no part of the old module, though its path starts the same.
fn is_part_of(view: &View, package: Name, old: Module) -> bool {
    match provider(view, package) {
        Some(provider) => provider == old.path,
        None => {
            relative_to(&package, &old.path).is_some() && provides(view.scope(), old, package) == Ok(true)
        }
    }
}

/// The path of the module from which the view has loaded a package.
fn provider(view: &View, package: Name) -> Option<Name> {
    Some(view.packages.get(package)?.module()?.path)
}

/// The member's go.mod, if its `tool` lines name programs of the old module.
pub fn tools(outcome: &Outcome, member: usize, old: Module) -> Option<Importer> {
    let view = view_of(outcome, member);
    let mut packages = outcome.state.manifests[member].tools.clone();
    packages.retain(|tool| provider(view, *tool) == Some(old.path));
    if packages.is_empty() {
        return None;
    }
    let path = outcome.project.members[member].document.path.clone();
    Some(Importer { path, text: String::new(), member, packages })
}

impl Importer {
    /// The names of a package that the file uses.
    pub fn uses(&self, package: Name, surface: &Surface) -> BTreeSet<String> {
        let list = tokens::scan(&self.text).list;
        let (imports, _) = declarations::read(&list);
        let qualifiers: Vec<&str> = imports
            .iter()
            .filter(|import| import.package() == package)
            .map(|import| import.name.unwrap_or(&surface.name))
            .collect();
        // After a dot import, any word may be a name of the package.
        let is_dot_import = qualifiers.contains(&".");
        let mut used = BTreeSet::new();
        for window in list.windows(3) {
            let [qualifier, dot, name] = window else { continue };
            let is_qualified = dot.is(b'.') && qualifiers.contains(&qualifier.text);
            if (is_qualified || is_dot_import) && surface.exported.contains(name.text) {
                used.insert(name.text.to_owned());
            }
        }
        used
    }

    pub fn builds_on(&self, platform: &Platform) -> bool {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        platform.builds(&header::scan(self.text.as_bytes()).condition(&name))
    }

    pub fn is_generated(&self) -> bool {
        let mut head = self.text.lines().take_while(|line| !line.starts_with("package "));
        head.any(|line| line.starts_with("// Code generated ") && line.trim_end().ends_with("DO NOT EDIT."))
    }
}
