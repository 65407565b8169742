//! The packages to which a name may have moved: those of its module, and of the modules that this requires.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::side::Side;
use crate::formats::module::{is_internal, is_within, join, split_major};
use crate::formats::{Module, Name, declarations, header, tokens};
use crate::io::Folder;
use crate::resolve::project::member::is_walked;

/// The public packages that declare a name. `modules` have taken the place of `old` on the new side.
pub fn declaring(new: &Side, old: Module, modules: &[Module], name: Name) -> Vec<Name> {
    let mut whole = modules.to_vec();
    for module in modules {
        whole.extend(split_off(new, old, *module));
    }
    let scope = new.view.scope();
    scope.fetch_trees(whole.iter().copied(), &[]);
    let mut folders = BTreeMap::new();
    for module in whole {
        let Ok(tree) = scope.tree(module) else { continue };
        for folder in tree.folders("", &is_walked) {
            folders.insert(join(&module.path, &folder), tree.folder(&folder));
        }
    }
    for unit in new.build.units.iter().filter(|unit| modules.contains(&unit.module)) {
        let imported = unit.imported_units().map(|id| &new.build.units[id]);
        folders.extend(imported.map(|other| (other.path, other.folder())));
    }
    let found = folders.par_iter().filter(|(path, folder)| !is_internal(path) && declares(folder, name));
    found.map(|(path, _)| *path).collect()
}

/// The direct requirements that may have been cut from a module: those that are new, and those of its
/// repository. Of any other, only the packages that it imports count, which takes no download.
fn split_off(new: &Side, old: Module, module: Module) -> Vec<Module> {
    let scope = new.view.scope();
    let Ok(file) = scope.mod_file(module) else { return Vec::new() };
    let earlier = scope.store().mod_file(old).ok();
    let mut found = Vec::new();
    for line in file.requires.iter().filter(|line| !line.value.indirect) {
        let path = line.value.module.path;
        let is_new = earlier.as_ref().is_some_and(|earlier| earlier.required_version(path).is_none());
        let (own, other) = (split_major(&module.path).0, split_major(&path).0);
        if path != old.path && (is_new || is_within(own, other) || is_within(other, own)) {
            found.extend(new.module(path).filter(|required| !required.is_main()));
        }
    }
    found
}

fn declares(folder: &Folder, name: Name) -> bool {
    let names = folder.names().unwrap_or_default();
    let mut library = names.iter().filter(|file| file.ends_with(".go") && !file.ends_with("_test.go"));
    library
        .any(|file| folder.read(file).is_ok_and(|text| text.contains(&*name) && is_declared_in(&text, name)))
}

fn is_declared_in(text: &str, name: Name) -> bool {
    if header::scan(text.as_bytes()).package == "main" {
        return false;
    }
    let (_, declared) = declarations::read(&tokens::scan(text).list);
    let mut top_level = declared.iter().filter(|declaration| declaration.receiver.is_none());
    top_level.any(|declaration| declaration.names.iter().any(|token| name == token.text))
}
