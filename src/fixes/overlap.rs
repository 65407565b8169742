//! The ways out of an overlap between nested modules.

use super::hunt::{Attempt, Hunt, to_versions};
use super::ladder::{self, Rung};
use super::proposal::Proposal;
use crate::findings::FixKind;
use crate::formats::module::relative_to;
use crate::formats::text::listing;
use crate::formats::{Module, Name, Version};
use crate::outside::Tree;
use crate::resolve::Edit;
use crate::resolve::graph::Pruning;
use crate::rules::known_splits;
use crate::rules::overlaps::Pair;

fn side(pairs: &[Pair], pick: fn(&Pair) -> Module) -> Vec<Module> {
    let mut modules: Vec<Module> = pairs.iter().map(pick).filter(|module| !module.is_main()).collect();
    modules.sort();
    modules.dedup();
    modules
}

impl Hunt<'_> {
    /// Whether this version of a provider is rid of the packages that it shares in `pairs`.
    fn is_clear(&self, module: Module, pairs: &[Pair]) -> Rung {
        let store = self.search.store();
        let mut pairs =
            pairs.iter().filter(|pair| pair.parent.path == module.path || pair.child.path == module.path);
        let shares = |tree: &Tree, pair: &Pair| {
            let holds = |package: &Name| {
                relative_to(package, &module.path).is_some_and(|folder| tree.provides(folder))
            };
            let folder = relative_to(&pair.child.path, &module.path).unwrap_or_default();
            if pair.shared.is_empty() {
                !tree.folders(folder, &|_| true).is_empty()
            } else {
                pair.shared.iter().any(holds)
            }
        };
        let by_table: Option<Vec<bool>> =
            pairs.clone().map(|pair| known_splits::holds(module, pair.child.path)).collect();
        // What the table rules out needs no download. What it recommends is still looked at.
        let holds = match by_table.map(|verdicts| verdicts.contains(&true)) {
            Some(true) => true,
            by_table => match (store.tree(module), by_table) {
                (Ok(tree), _) => pairs.any(|pair| shares(&tree, pair)),
                (Err(_), Some(holds)) if store.is_offline() => holds,
                _ => return Rung::Missing,
            },
        };
        if holds { Rung::Fails } else { Rung::Works }
    }

    /// A child that has no tags was cut from its parent's repository, so its commit is the parent's too.
    fn versions_for(&self, parent: Module, pairs: &[Pair]) -> Vec<Version> {
        let store = self.search.store();
        let current = self.scope().in_effect(parent);
        let children = pairs.iter().filter(|pair| pair.parent == parent).map(|pair| pair.child);
        let at_commit = |child: Module| {
            let (_, hash) = child.version.commit()?;
            let same = Some(child.version).filter(|version| store.mod_file(parent.at(*version)).is_ok());
            same.or_else(|| store.revision(parent.path, hash).ok())
        };
        let commits = children.clone().filter(|_| current.version.is_pseudo()).filter_map(at_commit);
        let boundaries = children.flat_map(|child| known_splits::boundaries(parent.path, child.path));
        ladder::later(self.scope(), current, commits.chain(boundaries).collect::<Vec<_>>())
    }

    fn first_clear(&self, parent: Module, pairs: &[Pair]) -> Option<Module> {
        ladder::first(self.versions_for(parent, pairs), |version| self.is_clear(parent.at(version), pairs))
            .map(|v| parent.at(v))
    }

    pub fn raise_parents(&self, pairs: &[Pair]) -> Attempt {
        let parents = side(pairs, |pair| pair.parent);
        let (&outermost, inner) = parents
            .split_first()
            .filter(|_| parents.iter().all(|parent| self.can_require(*parent)))
            .ok_or("its version is fixed")?;
        let inner: Option<Vec<Module>> =
            inner.iter().map(|parent| self.first_clear(*parent, pairs)).collect();
        let inner = Proposal {
            versions: inner.ok_or("no later release is without the packages")?,
            ..Proposal::default()
        };
        let look = |version| self.is_clear(outermost.at(version), pairs);
        self.climb(self.versions_for(outermost, pairs), &look, &|version| {
            Proposal::version(outermost.at(version)).and(&inner)
        })
    }

    pub fn end_overlap(&self, pairs: &[Pair]) {
        let (parents, children) = (side(pairs, |pair| pair.parent), side(pairs, |pair| pair.child));
        let is_listed = |module: &Module| {
            self.situation.views.iter().any(|view| view.roots.version(module.path).is_some())
        };
        // In saved output an unlisted parent is known to be unimported, so tidy would undo the raise.
        let can_last = self.base().project.saved().is_none() || parents.iter().all(is_listed);
        if !parents.is_empty() && parents.iter().all(|parent| self.can_require(*parent)) {
            let idea = format!("raise {}", listing(parents.iter().map(|parent| parent.path), 3));
            let attempt = if can_last {
                self.raise_parents(pairs)
            } else {
                Err("go.mod does not list it, so go mod tidy would remove the line again".into())
            };
            self.record(FixKind::Require, &idea, attempt, |whole| match whole.versions.len() {
                1 => format!(
                    "raise {}, the first release without those packages",
                    to_versions(&whole.versions)
                ),
                _ => format!("raise {}", to_versions(&whole.versions)),
            });
        }
        let clear: Option<Vec<Module>> =
            parents.iter().map(|parent| self.first_clear(*parent, pairs)).collect();
        let clear = clear.filter(|clear| !clear.is_empty());
        self.list_one_provider(&children, &parents, &is_listed);
        self.remove_directives(&self.focus.finding.modules);
        parents.iter().chain(&children).for_each(|module| self.remove_require(*module));
        if let [parent] = parents[..] {
            let boundary = clear.as_ref().map(|clear| clear[0].version);
            self.upgrade_holders(parent, &|version| boundary.is_some_and(|boundary| version >= boundary));
            self.raise_child_past(parent, boundary, &children);
            self.exclude(parent, boundary);
        }
        if let Some(clear) =
            clear.as_ref().filter(|clear| clear.iter().all(|module| self.is_free(module.path)))
        {
            self.offer_pins(clear);
        }
        // The child may have been merged back, in which case it is the one that has to go.
        if let ([child], true) = (&children[..], clear.is_none() || !self.has_fix()) {
            self.empty_child(*child, pairs);
            self.upgrade_holders(*child, &|_| false);
            self.exclude(*child, None);
        }
    }

    /// go looks no further when exactly one of the providers is in go.mod.
    fn list_one_provider(
        &self,
        children: &[Module],
        parents: &[Module],
        is_listed: &dyn Fn(&Module) -> bool,
    ) {
        let is_pruned = self.situation.view().roots.pruning == Pruning::Pruned;
        if is_pruned && self.base().project.has_modules() && !parents.iter().chain(children).any(is_listed) {
            let edits =
                children.iter().map(|child| Proposal::edit(self.base(), child.path, &Edit::Require(*child)));
            let summary =
                format!("list {} in go.mod, so that go takes the packages from there", listing(children, 3));
            self.offer(FixKind::Require, &summary, &edits.collect());
        }
    }

    /// A later child often requires a parent that is past the split, and that lasts through tidy.
    fn raise_child_past(&self, parent: Module, boundary: Option<Version>, children: &[Module]) {
        let (Some(boundary), [child]) = (boundary, children) else { return };
        let later = ladder::later(self.scope(), *child, []);
        let look = |version| match self.scope().mod_file(child.at(version)) {
            Ok(file) if file.required_version(parent.path) >= Some(boundary) => Rung::Works,
            Ok(_) => Rung::Fails,
            Err(_) => Rung::Missing,
        };
        if self.is_free(child.path) && !self.has_fix() && ladder::first(later.clone(), look).is_some() {
            let attempt = self.climb(later, &look, &|version| Proposal::version(child.at(version)));
            self.record(FixKind::Upgrade, &format!("raise {}", child.path), attempt, |whole| {
                format!(
                    "raise {}, which requires a {} without those packages",
                    to_versions(&whole.versions),
                    parent.path
                )
            });
        }
    }

    /// A module that was merged back sometimes has a last, empty release for this purpose.
    fn empty_child(&self, child: Module, pairs: &[Pair]) {
        let later = ladder::later(self.scope(), child, []);
        let look = |version| self.is_clear(child.at(version), pairs);
        if self.is_free(child.path) && later.last().is_some_and(|newest| look(*newest) == Rung::Works) {
            let attempt = self.climb(later, &look, &|version| Proposal::version(child.at(version)));
            self.record(FixKind::Require, &format!("raise {}", child.path), attempt, |whole| {
                format!("raise {}, the first release without those packages", to_versions(&whole.versions))
            });
        }
    }
}
