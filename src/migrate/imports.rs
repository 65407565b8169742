//! The project's files that import the old module, and what they use of it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::surface::Surface;
use crate::error::Result;
use crate::formats::constraint::Platform;
use crate::formats::module::relative_to;
use crate::formats::{Module, Name, declarations, header, tokens};
use crate::io::Folder;
use crate::resolve::Outcome;
use crate::resolve::project::member::is_walked;
use crate::rules::overlaps::provides;

pub struct Importer {
    pub path: PathBuf,
    /// Empty for a go.mod.
    pub text: String,
    pub member: usize,
    /// The packages of the old module that it imports.
    pub packages: Vec<Name>,
}

/// The folders of a member that go could build, under any constraint.
fn package_folders(outcome: &Outcome, member: usize) -> Vec<Folder> {
    let (project, view) = (&outcome.project, outcome.view_of(member).unwrap_or(outcome.view()));
    let member = &project.members[member];
    let tree = project.store.local_tree(member.folder());
    let mut folders = BTreeSet::from_iter(tree.folders("", &is_walked));
    // An import also reaches the folders that `./...` passes over.
    for loaded in
        view.packages.list.iter().filter(|loaded| loaded.module() == Some(Module::main(member.path)))
    {
        folders.extend(relative_to(&loaded.path, &member.path).map(str::to_owned));
    }
    folders.iter().map(|folder| tree.folder(folder)).collect()
}

/// The files that so much as mention the old path, since one that cannot be parsed may hide an import.
pub fn mentioning(outcome: &Outcome, member: usize, old: Module) -> Result<Vec<Importer>> {
    let (view, mut importers) = (outcome.view_of(member).unwrap_or(outcome.view()), Vec::new());
    // A nested module, or another major, is no part of the move.
    let is_old = |package: &Name| match view.packages.get(*package).and_then(|loaded| loaded.module()) {
        Some(provider) => provider.path == old.path,
        None => {
            relative_to(package, &old.path).is_some() && provides(view.scope(), old, *package) == Ok(true)
        }
    };
    for folder in package_folders(outcome, member) {
        for name in folder.names()?.iter().filter(|name| name.ends_with(".go")) {
            let text = folder.read(name)?;
            if !text.contains(&*old.path) {
                continue;
            }
            let (imports, _) = declarations::read(&tokens::scan(&text).list);
            let packages = imports.iter().map(declarations::Import::package).filter(is_old).collect();
            importers.push(Importer { path: folder.path().join(name), text, member, packages });
        }
    }
    Ok(importers)
}

/// The member's go.mod, if its `tool` lines name programs of the old module.
pub fn tools(outcome: &Outcome, member: usize, old: Module) -> Option<Importer> {
    let view = outcome.view_of(member).unwrap_or(outcome.view());
    let provider = |tool: &Name| Some(view.packages.get(*tool)?.module()?.path);
    let mut packages = outcome.state.manifests[member].tools.clone();
    packages.retain(|tool| provider(tool) == Some(old.path));
    let path = outcome.project.members[member].document.path.clone();
    (!packages.is_empty()).then_some(Importer { path, text: String::new(), member, packages })
}

impl Importer {
    /// The names of a package that the file uses.
    pub fn uses(&self, package: Name, surface: &Surface) -> BTreeSet<String> {
        let list = tokens::scan(&self.text).list;
        let imports = declarations::read(&list).0;
        let qualifiers: Vec<&str> = imports
            .iter()
            .filter(|import| import.package() == package)
            .map(|import| import.name.unwrap_or(&surface.name))
            .collect();
        let is_qualified = |three: &&[tokens::Token]| {
            qualifiers.contains(&".") || (qualifiers.contains(&three[0].text) && three[1].is(b'.'))
        };
        list.windows(3)
            .filter(is_qualified)
            .map(|three| three[2].text)
            .filter(|name| surface.exported.contains(*name))
            .map(str::to_owned)
            .collect()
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
