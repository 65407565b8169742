//! The modules that could not be read, which three rules share out among them.

use std::sync::Arc;

use crate::formats::{Module, Set};
use crate::io::{Failure, Lack};
use crate::resolve::{Fault, Found, Graph, Outcome, Scope, Stage, Trouble};

/// A module whose go.mod or source was needed and could not be had, and where it was met.
#[derive(Clone, Copy)]
pub struct Unreadable<'a> {
    pub module: Module,
    pub failure: Failure,
    pub scope: &'a Scope,
    pub graph: &'a Arc<Graph>,
}

impl Unreadable<'_> {
    pub(super) fn stops_go(&self, outcome: &Outcome) -> bool {
        // go builds a workspace without reading what one member requires of another.
        let is_sibling = outcome.project.member(self.module.path).is_some();
        // Nor does it read a requirement that nothing imports and that tidy removes.
        let mut untidy = outcome.views.iter().filter(|view| view.stage == Stage::Untidy);
        !is_sibling && !untidy.any(|view| std::ptr::eq(&**view.scope(), self.scope))
    }

    /// Such a module is an error of the project, and no gap in what could be read.
    pub fn is_known_to_be_missing(&self, outcome: &Outcome) -> bool {
        // A proxy that has nothing at all says nothing about this module.
        let has_others = || {
            self.graph.build_list().into_iter().any(|other| {
                self.scope.release(other).is_some()
                    && self.graph.pruning_of(other).is_some()
                    && self.scope.mod_file(other).is_ok()
            })
        };
        self.failure.lack == Lack::Absent
            && (has_others() || self.scope.store().listing(self.module.path).is_ok())
            && outcome.project.has_modules()
            && self.stops_go(outcome)
            && user_with_replace(*self).is_none()
    }
}

pub fn unreadable(outcome: &Outcome) -> Vec<Unreadable<'_>> {
    let mut all = Vec::new();
    for (scope, Fault { module, trouble, graph }) in &outcome.faults {
        if let Trouble::Unavailable(failure) = *trouble {
            all.push(Unreadable { module: *module, failure, scope, graph });
        }
    }
    for view in &outcome.views {
        for loaded in &view.packages.list {
            if let Found::Unknown(module, failure) = loaded.found {
                all.push(Unreadable { module, failure, scope: view.scope(), graph: view.graph() });
            }
        }
    }
    let mut seen = Set::default();
    all.retain(|unread| seen.insert(unread.module));
    all
}

/// The dependency that requires this unpublished version, and has a `replace` for it.
pub fn user_with_replace(Unreadable { module, failure, scope, graph }: Unreadable) -> Option<Module> {
    let is_unpublished = failure.is_not_served() || module.version.is_placeholder();
    if !is_unpublished || scope.replacement(module).is_some() {
        return None;
    }
    let replaces_it = |user: &Module| {
        scope.mod_file(*user).is_ok_and(|file| file.replacements().any(|r| r.old.covers(module)))
    };
    let users = graph.requirers(module).filter(|user| !user.is_main()).filter(replaces_it);
    users.min_by_key(|user| (!graph.is_selected(*user), *user))
}
