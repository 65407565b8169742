//! Which of the project's packages have tests that a change can affect.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::formats::constraint::Platform;
use crate::formats::module::relative_to;
use crate::formats::{Name, Set};
use crate::io::{Origin, files};
use crate::resolve::{Loaded, View};

/// With these a test can ask go about the modules, and go's test cache does not notice.
const CALLERS_OF_GO: [&str; 3] = ["go/build", "go/importer", "golang.org/x/tools/go/packages"];
const EXEC: &str = "os/exec";
const MODULE_FILES: [&str; 4] = ["go.mod", "go.sum", "go.work", "modules.txt"];

/// The project's packages that `go test ./...` covers on a platform.
pub fn testable<'a>(view: &'a View, platform: &Platform) -> Vec<&'a Loaded> {
    let mut packages = Vec::new();
    for loaded in view.packages.list[..view.packages.start_count].iter().filter(|loaded| loaded.is_own()) {
        let mut files = loaded.package.iter().flat_map(|package| &package.files);
        if files.any(|file| platform.builds(&file.condition)) {
            packages.push(loaded);
        }
    }
    packages
}

/// The packages whose test binaries have a package for which `is_target` is true.
pub fn reaching(view: &View, is_target: &dyn Fn(&Loaded) -> bool) -> Set<Name> {
    let list = &view.packages.list;
    let mut importers = vec![Vec::new(); list.len()];
    for (index, loaded) in list.iter().enumerate() {
        for &import in &loaded.imports {
            importers[import].push(index);
        }
    }
    let mut open: Vec<usize> = (0..list.len()).filter(|index| is_target(&list[*index])).collect();
    let mut reached: Set<usize> = open.iter().copied().collect();
    while let Some(index) = open.pop() {
        open.extend(importers[index].iter().filter(|importer| reached.insert(**importer)));
    }
    let mut packages = Set::default();
    for (index, loaded) in list.iter().enumerate() {
        if reached.contains(&index) || loaded.test_imports.iter().any(|import| reached.contains(import)) {
            packages.insert(loaded.path);
        }
    }
    packages
}

/// The folder of a package that is in no release.
pub fn folder_of(view: &View, loaded: &Loaded) -> Option<PathBuf> {
    let module = loaded.module()?;
    let Origin::Folder(root) = view.scope().origin(module) else { return None };
    Some(files::join_lexically(&root, relative_to(&loaded.path, &module.path)?))
}

/// Whether the package may see the versions of modules that it does not import: it starts programs, or it is the
/// project's and names a module file.
pub fn may_look_at_modules(view: &View, loaded: &Loaded) -> bool {
    if loaded.path == EXEC || CALLERS_OF_GO.contains(&loaded.path.as_str()) {
        return true;
    }
    folder_of(view, loaded).is_some() && source_has_any(view, loaded, &MODULE_FILES)
}

pub fn has_test_main(view: &View, loaded: &Loaded) -> bool {
    source_has_any(view, loaded, &["func TestMain("])
}

fn source_has_any(view: &View, loaded: &Loaded, words: &[&str]) -> bool {
    let Some(module) = loaded.module() else { return false };
    let (Ok(tree), Some(place)) = (view.scope().tree(module), relative_to(&loaded.path, &module.path)) else {
        return false;
    };
    let folder = tree.folder(place);
    let mut names = folder.names().unwrap_or_default();
    names.retain(|name| name.ends_with(".go") && (loaded.is_own() || !name.ends_with("_test.go")));
    let mut texts = names.iter().filter_map(|name| folder.read(name).ok());
    texts.any(|text| words.iter().any(|word| text.contains(word)))
}

/// Whether the package is likely to run go, so that a cached result of its tests says nothing of other versions.
pub fn may_run_go(view: &View, loaded: &Loaded) -> bool {
    if CALLERS_OF_GO.contains(&loaded.path.as_str()) {
        return true;
    }
    let starts_programs = loaded.uses().iter().any(|used| used.path == EXEC);
    starts_programs && (loaded.is_own() || source_has_any(view, loaded, &["\"go\""]))
}

/// The modules in the test binary of a package, each with whether the project's own code there imports it.
pub fn modules_imported_by(view: &View, package: Name) -> BTreeMap<Name, bool> {
    let list = &view.packages.list;
    let mut modules = BTreeMap::new();
    let Some(root) = view.packages.position(package) else { return modules };
    let (mut open, mut seen) = (vec![root], Set::default());
    while let Some(index) = open.pop() {
        let importer = &list[index];
        let of_tests = if index == root { importer.test_imports.as_slice() } else { &[] };
        for &import in importer.imports.iter().chain(of_tests) {
            if let Some(module) = list[import].dependency() {
                *modules.entry(module.path).or_default() |= importer.is_own();
            }
            if import != root && seen.insert(import) {
                open.push(import);
            }
        }
    }
    modules
}
