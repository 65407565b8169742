//! Fixes that change versions: `require`, `upgrade` and `hold`.

use super::hunt::{Attempt, Hunt, to_versions};
use super::ladder::{self, Rung};
use super::proposal::Proposal;
use crate::findings::FixKind;
use crate::formats::text::listing;
use crate::formats::{Module, Name, Version};
use crate::resolve::{Edit, Wish};
use crate::rules::{Provider, evidence};

impl Hunt<'_> {
    /// The version whose code the module has: its own, or the one at which a `replace` pins it.
    pub fn pinned_at(&self, module: Module) -> Option<Module> {
        self.scope().replacement(module)?.1.release().filter(|release| release.path == module.path)
    }

    /// Takes the module to a version, by moving the project's pin if there is one.
    pub fn take_to(&self, module: Module, version: Version) -> Proposal {
        match self.pinned_at(module) {
            Some(_) => self.pin(module.at(version)),
            None => Proposal::version(module.at(version)),
        }
    }

    fn can_move(&self, module: Module) -> bool {
        let is_replaced = self.scope().replacement(module).is_some_and(|(old, _)| old.version.is_none());
        self.pinned_at(module).is_some() || (self.is_free(module.path) && !is_replaced)
    }

    /// Raises a module to the first version that ends the problem.
    pub fn raise(&self, module: Module) -> Attempt {
        if !self.can_move(module) {
            return Err("its version is fixed".into());
        }
        let later = ladder::later(
            self.scope(),
            self.pinned_at(module).unwrap_or(module),
            self.wanted_by_others(module),
        );
        self.climb_by_trial(later, &|version| self.take_to(module, version))
    }

    /// Versions that the go.mod files of the other parties name, which a proxy may serve without listing.
    fn wanted_by_others(&self, module: Module) -> Vec<Version> {
        let files = self.focus.finding.modules.iter().filter_map(|party| self.scope().mod_file(*party).ok());
        files.filter_map(|file| file.required_version(module.path)).collect()
    }

    /// Raises each of several modules until it is no longer a party, and then tries them together.
    pub fn raise_all(&self, modules: &[Module]) -> Attempt {
        let (first, others) = match modules {
            [only] => return self.raise(*only),
            _ if modules.iter().any(|module| !self.can_move(*module)) => {
                return Err("not all of them can move".into());
            }
            _ => modules.split_first().ok_or("only the project itself is concerned")?,
        };
        let newest =
            |module: &Module| Some(self.take_to(*module, *ladder::later(self.scope(), *module, []).last()?));
        let mut choices: Vec<Proposal> =
            modules.iter().map(newest).collect::<Option<_>>().ok_or("one of them has no later version")?;
        for (index, module) in [first].into_iter().chain(others).enumerate() {
            let with = |version| {
                let mut all = choices.clone();
                all[index] = self.take_to(*module, version);
                all.iter().fold(Proposal::default(), |whole, part| whole.and(part))
            };
            let lowest =
                ladder::first(ladder::later(self.scope(), *module, []), |version| self.rung(&with(version)));
            choices[index] = self.take_to(*module, lowest.ok_or("not even their newest versions help")?);
        }
        self.attempt(&choices.iter().fold(Proposal::default(), |whole, part| whole.and(part)))
    }

    /// Records a raise, which is a `replace` fix where it moves a pin.
    fn record_raise(&self, kind: FixKind, modules: &[Module], attempt: Attempt, note: &str) {
        let paths = listing(modules.iter().map(|module| module.path), 3);
        let is_pinned = modules.iter().any(|module| self.pinned_at(*module).is_some());
        self.record(
            if is_pinned { FixKind::Replace } else { kind },
            &format!("raise {paths}"),
            attempt,
            |whole| {
                let pins = whole.edits.iter().filter_map(|step| match step.edit {
                    Edit::Replace(replacement) => replacement.new.release(),
                    _ => None,
                });
                let mut pins: Vec<Module> = pins.collect();
                pins.dedup();
                match (pins.is_empty(), whole.versions.as_slice()) {
                    (true, [_]) => format!("raise {}{note}", to_versions(&whole.versions)),
                    (true, _) => format!("raise {}", to_versions(&whole.versions)),
                    (false, []) => format!("move the replace of {}", to_versions(&pins)),
                    (false, others) => format!(
                        "move the replace of {}, and raise {}",
                        to_versions(&pins),
                        to_versions(others)
                    ),
                }
            },
        );
    }

    pub fn end_mismatch(&self, users: &[Module], providers: &[Provider]) {
        if !users.is_empty() && users.iter().all(|user| self.can_move(*user)) {
            self.record_raise(
                FixKind::Upgrade,
                users,
                self.raise_all(users),
                ", the first release that works with the rest",
            );
        }
        for Provider { module, .. } in providers.iter().filter(|provider| self.can_move(provider.module)) {
            let attempt = self.raise_unless_newest_fails(*module, providers);
            self.record_raise(
                FixKind::Require,
                &[*module],
                attempt,
                ", the first release that has what is needed",
            );
        }
        let parties = users.iter().copied().chain(providers.iter().map(|provider| provider.module));
        self.remove_directives(&parties.collect::<Vec<_>>());
        if !self.has_fix() {
            self.upgrade_importer();
        }
        let lowered: Vec<Module> = providers.iter().filter_map(|p| Some(p.module.at(p.good?))).collect();
        let is_older = |provider: &Provider| {
            provider.good < Some(self.pinned_at(provider.module).unwrap_or(provider.module).version)
        };
        if !lowered.is_empty() && lowered.len() == providers.len() && providers.iter().all(is_older) {
            if lowered.iter().all(|module| self.is_free(module.path)) {
                self.offer_pins(&lowered);
            }
            if let [provider] = providers {
                self.lower(provider.module, provider.good);
            }
        }
    }

    /// An API seldom comes back, and each look is a download and a type check. So only the next
    /// releases and the newest are tried, unless a version that is known to work lies ahead.
    fn raise_unless_newest_fails(&self, module: Module, providers: &[Provider]) -> Attempt {
        const NEXT: usize = 3;
        let current = self.pinned_at(module).unwrap_or(module);
        let good =
            providers.iter().find(|provider| provider.module == module).and_then(|provider| provider.good);
        let mut later = ladder::later(self.scope(), current, good);
        match good.filter(|good| *good > current.version) {
            Some(good) => later.retain(|version| *version <= good),
            None if later.len() > NEXT + 1 => {
                let propose = |version| self.take_to(module, version);
                let near = self.climb_by_trial(later[..NEXT].to_vec(), &propose);
                if near.is_ok()
                    || self.has_fix()
                    || self.rung(&propose(later[later.len() - 1])) != Rung::Works
                {
                    return near;
                }
                later.drain(..NEXT);
            }
            None => {}
        }
        self.climb_by_trial(later, &|version| self.take_to(module, version))
    }

    /// A later release of the direct dependency that leads to the problem may do without it.
    fn upgrade_importer(&self) {
        let packages = &self.situation.view().packages;
        let chain = self.focus.finding.import_chain.iter();
        let direct = chain.filter_map(|link| packages.get(link.package)?.dependency()).next();
        let Some(direct) =
            direct.filter(|module| self.can_move(*module) && !self.focus.finding.modules.contains(module))
        else {
            return;
        };
        self.record_raise(
            FixKind::Upgrade,
            &[direct],
            self.raise(direct),
            ", which no longer leads to the problem",
        );
    }

    /// Goes back to the newest version that works, where the user has not named the module.
    pub fn lower(&self, module: Module, goal: Option<Version>) {
        let is_forced = self
            .search
            .protected
            .iter()
            .any(|named| self.situation.graph().requirements(*named).any(|m| m == module));
        if self.is_free(module.path) && self.scope().replacement(module).is_none() && !is_forced {
            let attempt = self.descend(ladder::toward(self.scope(), module, goal), &|version| {
                Proposal::version(module.at(version))
            });
            self.record(FixKind::Hold, &format!("go back to an older {}", module.path), attempt, |whole| {
                format!("lower {}, the newest that works", to_versions(&whole.versions))
            });
        }
    }

    /// If the far end fails too, nothing between is likely to work, and that saves many downloads.
    fn descend(&self, versions: Vec<Version>, propose: &dyn Fn(Version) -> Proposal) -> Attempt {
        const FEW: usize = 4;
        let fails = |version: &Version| self.rung(&propose(*version)) == Rung::Fails;
        if versions.len() > FEW && fails(&versions[0]) && fails(&versions[versions.len() - 1]) {
            return Err(format!("neither {} nor {} helps", versions[0], versions[versions.len() - 1]));
        }
        self.climb_by_trial(versions, propose)
    }

    pub fn hold_named(&self) {
        let earlier = |named: &Module| {
            self.search.subject.before.and_then(|before| before.graph().selected(named.path))
        };
        let moved: Vec<Module> = self
            .search
            .protected
            .iter()
            .copied()
            .filter(|named| earlier(named) != Some(named.version))
            .collect();
        let holding = |holds: Vec<Module>| Proposal { holds, ..Proposal::default() };
        let describe = |whole: &Proposal| {
            let words = whole.holds.iter().map(|held| match earlier(held) == Some(held.version) {
                true => format!("stay on {held}"),
                false => format!("take {held} instead"),
            });
            listing(words, 3)
        };
        let attempts: Vec<(Name, Attempt)> = moved
            .iter()
            .map(|named| {
                let versions = ladder::toward(self.scope(), *named, earlier(named));
                (named.path, self.descend(versions, &|version| holding(vec![named.at(version)])))
            })
            .collect();
        let has_hold = attempts.iter().any(|(_, attempt)| attempt.is_ok());
        for (path, attempt) in attempts.into_iter().filter(|(_, attempt)| attempt.is_ok() || !has_hold) {
            self.record(FixKind::Hold, &format!("take another version of {path}"), attempt, describe);
        }
        let removed = self.base().named.iter().filter(|named| named.query.wish == Wish::Gone);
        let removed = removed
            .filter_map(|named| self.search.subject.before?.graph().selection(named.query.stem().into()));
        let all: Option<Vec<Module>> =
            moved.iter().map(|named| Some(named.at(earlier(named)?))).chain(removed.map(Some)).collect();
        if let Some(all) = all.filter(|all| (all.len() > 1 || all.len() > moved.len()) && !has_hold) {
            self.record(FixKind::Hold, "keep the present versions", self.attempt(&holding(all)), describe);
        }
    }

    /// For a version that is renamed, retracted or otherwise unfit.
    pub fn leave_version(&self, module: Module) {
        self.remove_directives(&self.focus.finding.modules);
        self.remove_require(module);
        let is_renamed = self.focus.finding.rule == crate::findings::Rule::RenamedModule;
        if self.can_move(module) && !is_renamed && !ladder::later(self.scope(), module, []).is_empty() {
            self.record_raise(FixKind::Require, &[module], self.raise(module), "");
        }
        self.upgrade_holders(module, &|version| {
            version != module.version && !is_renamed || version < module.version
        });
        self.exclude(module, None);
        if self.is_free(module.path) && self.scope().replacement(module).is_none() {
            let earlier = self.search.subject.before.and_then(|before| before.graph().selected(module.path));
            if is_renamed {
                let pinned = self.descend(ladder::toward(self.scope(), module, earlier), &|version| {
                    self.pin(module.at(version))
                });
                self.record(FixKind::Replace, &format!("pin {}", module.path), pinned, |_| {
                    format!("pin {} to its last version under this path", module.path)
                });
            }
            self.lower(module, earlier);
        }
    }

    pub fn leave_module(&self, module: Module) {
        if self.can_move(module) {
            self.record_raise(FixKind::Require, &[module], self.raise(module), "");
        }
        self.upgrade_holders(module, &|_| false);
    }

    pub fn align(&self, aligned: &[Module]) {
        let current = |module: &Module| self.situation.graph().selection(module.path).unwrap_or(*module);
        if aligned.iter().all(|module| self.can_move(current(module))) {
            let parts = aligned.iter().map(|module| self.take_to(current(module), module.version));
            let whole = parts.fold(Proposal::default(), |whole, part| whole.and(&part));
            self.record_raise(
                FixKind::Require,
                &aligned.iter().map(current).collect::<Vec<_>>(),
                self.attempt(&whole),
                "",
            );
        }
    }

    /// Moves each module that requires `held` to its first release that does not, or requires a version that `is_fine`.
    pub fn upgrade_holders(&self, held: Module, is_fine: &dyn Fn(Version) -> bool) {
        let graph = self.situation.graph();
        let requirers = evidence::requirers(self.situation, graph, held.path).into_iter();
        let holders = requirers.filter(|r| !r.by.is_main() && graph.is_selected(r.by) && !is_fine(r.version));
        let holders: Vec<Module> = holders.map(|requirer| requirer.by).collect();
        let movable = holders
            .iter()
            .filter(|holder| self.is_free(holder.path) && self.scope().replacement(**holder).is_none());
        let (mut together, mut failures) = (Proposal::default(), Vec::new());
        for &holder in movable.take(super::overlap::MAX_HOLDERS) {
            let wanted = |version| {
                self.scope().mod_file(holder.at(version)).map(|file| file.required_version(held.path))
            };
            let look = |version| match self.scope().inspect(holder.at(version)).1 {
                Some(crate::resolve::Trouble::Unavailable(_)) => Rung::Missing,
                Some(_) => Rung::TooFar,
                None if wanted(version).is_ok_and(|required| required.is_none_or(is_fine)) => Rung::Works,
                None => Rung::Fails,
            };
            // The project's own line would keep the old version after the holder has let it go.
            let propose = |version| match wanted(version).is_ok_and(|required| required > Some(held.version))
            {
                true => Proposal::version(holder.at(version)),
                false => Proposal::version(holder.at(version)).and(&self.without_require(held)),
            };
            let later = ladder::later(self.scope(), holder, []);
            let first = ladder::first(later.clone(), look);
            let attempt = self.climb(later, &look, &propose);
            match attempt.is_ok() {
                true => self.record_raise(
                    FixKind::Upgrade,
                    &[holder],
                    attempt,
                    &format!(", the first release that lets go of {held}"),
                ),
                false => failures.push((holder, attempt, first.map(propose))),
            }
        }
        let parts: Vec<Proposal> = failures.iter().filter_map(|(.., proposal)| proposal.clone()).collect();
        if parts.len() > 1 && parts.len() == holders.len() {
            parts.iter().for_each(|part| together = together.and(part));
            return self.record_raise(FixKind::Upgrade, &holders, self.attempt(&together), "");
        }
        failures
            .into_iter()
            .for_each(|(holder, attempt, _)| self.record_raise(FixKind::Upgrade, &[holder], attempt, ""));
    }
}
