//! Pairs of nested modules that hold the same packages.

use std::collections::BTreeMap;

use super::{Subject, known_splits};
use crate::findings::Overlap;
use crate::formats::module::{join, relative_to};
use crate::formats::{Module, Name, Set};
use crate::io::{Failure, Fetched};
use crate::resolve::{Found, Scope, Stage, View};

#[derive(Clone)]
pub struct Pair {
    pub parent: Module,
    pub child: Module,
    /// Empty where the contents are not known.
    pub shared: Vec<Name>,
    pub state: Overlap,
    /// Why the contents could not be read.
    pub unread: Option<Failure>,
    /// The index of the view that shows it.
    pub view: usize,
}

/// The packages that `parent` has in the folder of the module path `child`.
fn packages_below(scope: &Scope, parent: Module, child: Name) -> Fetched<Vec<Name>> {
    let folder = relative_to(&child, &parent.path).unwrap_or_default();
    Ok(scope.tree(parent)?.all_folders(folder).iter().map(|folder| join(&parent.path, folder)).collect())
}

pub fn provides(scope: &Scope, module: Module, package: Name) -> Fetched<bool> {
    let tree = scope.tree(module)?;
    Ok(relative_to(&package, &module.path).is_some_and(|folder| tree.provides(folder)))
}

fn shared(scope: &Scope, parent: Module, child: Module) -> Fetched<Vec<Name>> {
    let mut shared = Vec::new();
    for package in packages_below(scope, parent, child.path)? {
        shared.extend(provides(scope, child, package)?.then_some(package));
    }
    Ok(shared)
}

type Nested = Vec<(Module, Module)>;

/// The nested pairs of the view: those that can affect the build, and the others.
fn nested(subject: Subject, view: &View) -> (Nested, Nested) {
    let graph = view.graph();
    let mut could_provide: Set<Name> = Set::default();
    for loaded in &view.packages.list {
        // Once a prefix is known, so are all the shorter ones.
        loaded.path.prefixes().all(|prefix| could_provide.insert(prefix));
    }
    let children = graph.build_list().into_iter().chain(graph.mains.iter().copied());
    let pairs = children.flat_map(|child| {
        let parents = child.path.prefixes().skip(1);
        parents.filter_map(|path| graph.selection(path)).map(move |parent| (parent, child))
    });
    pairs.partition(|&(parent, child)| {
        let listed = [parent, child].map(|module| is_listed(subject, view, module));
        let in_use = |module: Module| {
            subject.project().saved().is_some_and(|saved| saved.in_use.contains(&module.path))
        };
        match subject.project().saved() {
            _ if subject.analyzer.deep => true,
            Some(saved) => listed.contains(&true) || (!saved.has_graph && in_use(parent) && in_use(child)),
            None => listed == [true; 2] || could_provide.contains(&child.path),
        }
    })
}

/// A saved list alone does not show which indirect modules go.mod names.
fn is_listed(subject: Subject, view: &View, module: Module) -> bool {
    match subject.project().saved() {
        Some(saved) if !saved.has_graph => module.is_main() || view.roots.direct.contains(&module.path),
        _ => view.roots.version(module.path).is_some(),
    }
}

pub fn unjudged_count(subject: Subject) -> usize {
    nested(subject, subject.outcome.view()).1.len()
}

pub fn find(subject: Subject) -> Vec<Pair> {
    let mut pairs: BTreeMap<(Name, Name), Pair> = BTreeMap::new();
    for (index, view) in subject.outcome.views.iter().enumerate() {
        for loaded in &view.packages.list {
            let Found::Ambiguous(providers) = &loaded.found else { continue };
            for (position, &child) in providers.iter().enumerate() {
                for &parent in &providers[position + 1..] {
                    pairs.entry((parent.path, child.path)).or_insert_with(|| {
                        let shared = shared(view.scope(), parent, child).unwrap_or(vec![loaded.path]);
                        Pair { parent, child, shared, state: Overlap::Failing, unread: None, view: index }
                    });
                }
            }
        }
    }
    // vendor/ has one copy of each package, whatever the modules hold.
    let has_contents = subject.project().has_modules() || subject.project().saved().is_some();
    let views = subject.outcome.views.iter().enumerate();
    for (index, view) in
        views.filter(|(index, view)| has_contents && (*index == 0 || view.stage == Stage::Untidy))
    {
        let mut judged = nested(subject, view).0;
        judged.retain(|(parent, child)| !pairs.contains_key(&(parent.path, child.path)));
        view.scope().fetch_trees(judged.iter().map(|(parent, _)| *parent), &[]);
        judged.retain(|(parent, child)| {
            !packages_below(view.scope(), *parent, child.path).is_ok_and(|packages| packages.is_empty())
        });
        view.scope().fetch_trees(judged.iter().map(|(_, child)| *child), &[]);
        let found = judged.into_iter().filter_map(|(parent, child)| judge(subject, view, parent, child));
        pairs.extend(found.map(|pair| ((pair.parent.path, pair.child.path), Pair { view: index, ..pair })));
    }
    pairs.into_values().collect()
}

fn judge(subject: Subject, view: &View, parent: Module, child: Module) -> Option<Pair> {
    let scope = view.scope();
    let (shared, unread) = match shared(scope, parent, child) {
        Ok(shared) if shared.is_empty() => return None,
        Ok(shared) => (shared, None),
        Err(failure) => (packages_below(scope, parent, child.path).unwrap_or_default(), Some(failure)),
    };
    let by_table = scope.release(parent).filter(|release| release.path == parent.path);
    let by_table = by_table.and_then(|release| known_splits::contains(release, child.path));
    if unread.is_some() && shared.is_empty() && !by_table.unwrap_or_else(|| !have_parted(view, parent, child))
    {
        return None;
    }
    let is_saved = subject.project().saved().is_some();
    let state = if unread.is_some() && by_table != Some(true) {
        Overlap::Suspected
    } else if is_saved {
        match [parent, child].map(|module| is_listed(subject, view, module)) {
            [true, true] => Overlap::Failing,
            _ => Overlap::Masked,
        }
    } else if unread.is_some() {
        Overlap::Suspected
    } else if shared.iter().any(|path| view.packages.get(*path).is_some()) {
        Overlap::Masked
    } else {
        Overlap::Unimported
    };
    Some(Pair { parent, child, shared, state, unread, view: 0 })
}

/// Neither could build while it required the other, if both still held the folder.
fn have_parted(view: &View, parent: Module, child: Module) -> bool {
    let requires = |from: Module, to: Module| {
        !from.is_main() && view.graph().requirements(from).any(|required| required.path == to.path)
    };
    requires(parent, child) || requires(child, parent)
}
