//! Fixes that add or delete lines: `replace`, `exclude` and `remove`.

use super::hunt::{Hunt, to_versions};
use super::proposal::{Form, Proposal};
use super::trial::Rejection;
use crate::findings::FixKind;
use crate::formats::modfile::{Replaced, Replacement, Source};
use crate::formats::text::{count, listing};
use crate::formats::{Module, Name, Version};
use crate::resolve::{Edit, Loaded, Manifest, Step};

/// Rounds in which an `exclude` may bring out another version that has to be excluded.
const MAX_EXCLUDE_ROUNDS: usize = 6;

impl Hunt<'_> {
    /// The project's go.mod files and its go.work, as the user's change leaves them.
    fn manifests(&self) -> impl Iterator<Item = (Option<usize>, &Manifest)> {
        let state = &self.base().edited;
        state
            .manifests
            .iter()
            .enumerate()
            .map(|(member, manifest)| (Some(member), manifest))
            .chain(state.work.iter().map(|work| (None, work)))
    }

    /// The line goes wherever the path is replaced already, so that members do not come to disagree.
    fn replace(&self, replacement: Replacement) -> Proposal {
        let (path, edit) = (replacement.old.path, Edit::Replace(replacement));
        let replacing = self
            .manifests()
            .filter(|(_, manifest)| manifest.replaces.iter().any(|line| line.old.path == path));
        let steps = replacing.map(|(member, _)| Step { member, edit: edit.clone() }).collect();
        Proposal::edit(self.base(), path, &edit).and(&Proposal::steps(steps))
    }

    pub fn pin(&self, module: Module) -> Proposal {
        self.replace(Replacement { old: Replaced::all_versions(module.path), new: Source::Release(module) })
    }

    pub fn offer_pins(&self, modules: &[Module]) {
        let all: Proposal = modules.iter().map(|module| self.pin(*module)).collect();
        let pins = listing(modules.iter().map(|module| format!("{} at {}", module.path, module.version)), 3);
        self.offer(FixKind::Replace, &format!("pin {pins} with a replace"), &all);
    }

    pub fn copy_replaces(&self, options: &[Vec<Replacement>]) {
        for block in options {
            let all: Proposal = block.iter().map(|line| self.replace(*line)).collect();
            let summary = match block.as_slice() {
                [only] => format!("add `replace {only}`"),
                _ => format!("add the {} that it needs", count(block.len(), "replace line")),
            };
            self.offer(FixKind::Replace, &summary, &all);
            if self.has_fix() {
                return;
            }
        }
        if let Some(user) = self.focus.finding.modules.first().filter(|user| self.is_free(user.path)) {
            self.record(FixKind::Upgrade, &format!("raise {}", user.path), self.raise(*user), |whole| {
                format!("raise {}", to_versions(&whole.versions))
            });
        }
    }

    pub fn choose_directive(&self, options: &[(String, Vec<Step>)]) {
        for (summary, steps) in options {
            self.offer(FixKind::Replace, summary, &Proposal::steps(steps.clone()));
        }
    }

    /// Deletes the project's own `replace` or `exclude` lines for a party.
    pub fn remove_directives(&self, parties: &[Module]) {
        let is_tried_out = |edit: Edit| self.base().scenario.steps.iter().any(|step| step.edit == edit);
        for path in parties.iter().map(|party| party.path) {
            let (mut replaces, mut excludes) = (Vec::new(), Vec::new());
            for (member, manifest) in self.manifests() {
                let lines = manifest
                    .replaces
                    .iter()
                    .filter(|line| line.old.path == path && !is_tried_out(Edit::Replace(**line)));
                replaces.extend(lines.map(|line| Step { member, edit: Edit::DropReplace(line.old) }));
                let lines = manifest
                    .excludes
                    .iter()
                    .filter(|line| line.path == path && !is_tried_out(Edit::Exclude(**line)));
                excludes.extend(lines.map(|line| Step { member, edit: Edit::DropExclude(*line) }));
            }
            for (verb, steps) in [("replace", replaces), ("exclude", excludes)]
                .into_iter()
                .filter(|(_, steps)| !steps.is_empty())
            {
                self.offer(FixKind::Remove, &format!("remove the {verb} of {path}"), &Proposal::steps(steps));
            }
        }
    }

    fn without_requires(&self, path: Name, applies: impl Fn(Version) -> bool) -> Proposal {
        let listing =
            self.manifests().filter(|(_, manifest)| manifest.required_version(path).is_some_and(&applies));
        Proposal::steps(listing.map(|(member, _)| Step { member, edit: Edit::DropRequire(path) }).collect())
    }

    pub fn without_require(&self, module: Module) -> Proposal {
        self.without_requires(module.path, |_| self.is_free(module.path))
    }

    /// Without imports there is no telling whether a `require` is needed.
    pub fn remove_require(&self, module: Module) {
        let proposal = self.without_require(module);
        if !proposal.edits.is_empty() && self.base().project.has_modules() && self.probe(&proposal).is_ok() {
            self.offer(FixKind::Remove, &format!("remove the require of {}", module.path), &proposal);
        }
    }

    /// Excludes the version, and every one that would be selected next and is no better.
    /// `then` is the version to require if the module is still needed.
    pub fn exclude(&self, module: Module, then: Option<Version>) {
        if !self.is_free(module.path) || self.scope().replacement(module).is_some() {
            return;
        }
        let is_needed = self.situation.views.iter().any(|view| {
            let is_alone = |loaded: &Loaded| loaded.module().is_some_and(|m| m.path == module.path);
            view.packages.list.iter().any(is_alone)
                || (view.scope().project.saved().is_some() && view.roots.version(module.path).is_some())
        });
        let then = then.filter(|_| is_needed).map(|version| module.at(version));
        let mentioned = self.situation.graph().versions_of(module.path);
        let mut excluded = if then.is_some() { mentioned } else { vec![module] };
        let propose = |excluded: &[Module]| {
            let unlisted =
                self.without_requires(module.path, |version| excluded.contains(&module.at(version)));
            let lines = excluded
                .iter()
                .map(|version| Proposal::edit(self.base(), module.path, &Edit::Exclude(*version)));
            unlisted.and(&lines.chain(then.map(Proposal::version)).collect())
        };
        for _ in 0..MAX_EXCLUDE_ROUNDS {
            let Err(Rejection::Persists(_)) = self.probe(&propose(&excluded)) else { break };
            let outcome = self.base().instead(&propose(&excluded).scenario(self.base(), Form::Get));
            let next = outcome.ok().and_then(|outcome| outcome.graph().selection(module.path));
            let Some(next) = next.filter(|next| next.version < module.version && !excluded.contains(next))
            else {
                break;
            };
            excluded.insert(0, next);
        }
        let mut summary =
            format!("exclude {} {}", module.path, listing(excluded.iter().map(|m| m.version), 3));
        summary.extend(then.map(|next| format!(", and require {}", next.version)));
        self.offer(FixKind::Exclude, &summary, &propose(&excluded));
    }
}
