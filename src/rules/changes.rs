//! How the build list differs after a change, and which module brings each difference about.

use crate::findings::Change;
use crate::formats::{Module, Name, Set, distinct};
use crate::resolve::{Graph, Outcome};

/// The module whose requirement selects this version. One that the user named is preferred,
/// then one that has itself changed.
pub fn cause(before: &Outcome, after: &Outcome, graph: &Graph, module: Module) -> Option<Module> {
    if after.is_named(module.path) {
        return None;
    }
    let requirers = graph.requirers(module).filter(|requirer| !requirer.is_main());
    let changed = requirers.filter(|requirer| before.graph().pruning_of(*requirer).is_none());
    changed.min_by_key(|m| (!after.is_named(m.path), !graph.is_selected(*m), !after.is_direct(m.path), *m))
}

/// Direct dependencies come first.
pub fn between(before: &Outcome, old: &Graph, after: &Outcome, new: &Graph) -> Vec<Change> {
    let direct: Set<Name> = before.direct_paths().union(&after.direct_paths()).copied().collect();
    let [was_needed, is_needed] = [before, after].map(|outcome| -> Set<Name> {
        let needed = outcome
            .views
            .iter()
            .flat_map(|view| [view.roots.list.clone(), view.packages.dependencies(|loaded| loaded.in_all)]);
        needed.flatten().map(|module| module.path).collect()
    });
    let replacement = |outcome: &Outcome, module: Option<Module>| {
        outcome.view().scope().replacement(module?).map(|(_, source)| source)
    };
    let paths = distinct(new.build_list().into_iter().chain(old.build_list()).map(|module| module.path));
    let change = |path: Name| {
        let [from, to] = [old, new].map(|graph| graph.selection(path).filter(|module| !module.is_main()));
        let (replaced_before, replaced_by) = (replacement(before, from), replacement(after, to));
        (from != to || replaced_before != replaced_by).then(|| Change {
            path,
            from: from.map(|module| module.version),
            to: to.map(|module| module.version),
            direct: direct.contains(&path),
            // After `@none`, tidy may bring a module back, which nobody asked for.
            requested: after.is_named(path)
                && (to.is_none()
                    || after.named.iter().any(|named| named.module.is_some_and(|m| m.path == path))),
            cause: match (from, to) {
                (_, Some(risen)) if to > from => cause(before, after, new, risen),
                (Some(fallen), _) if to < from => cause_of_fall(after, old, new, fallen),
                _ => None,
            },
            replaced_before,
            replaced_by,
            folder: None,
            members: Vec::new(),
            family: None,
            only_in_graph: !is_needed.contains(&path)
                && (!was_needed.contains(&path) || (to.is_some() && !direct.contains(&path))),
        })
    };
    let mut changes: Vec<Change> = paths.into_iter().filter_map(change).collect();
    changes.sort_by_key(|change| (!change.requested, !change.direct, change.path));
    changes
}

/// A module falls because it required too much of a named one, or because its requirer has changed.
fn cause_of_fall(after: &Outcome, old: &Graph, new: &Graph, fallen: Module) -> Option<Module> {
    if after.is_named(fallen.path) {
        return None;
    }
    let now = |module: Module| new.selection(module.path).unwrap_or(module);
    let limit =
        old.requirements(fallen).find(|m| after.is_named(m.path) && new.selected(m.path) < Some(m.version));
    let former = || {
        old.requirers(fallen)
            .filter(|m| !m.is_main() && !new.is_selected(*m))
            .min_by_key(|m| (!after.is_named(m.path), *m))
    };
    limit.or_else(former).map(now)
}
