//! Fixes that raise versions: `require` and `upgrade`.

use super::hunt::{Attempt, Hunt, to_versions};
use super::ladder::{self, Rung};
use super::proposal::Proposal;
use crate::findings::FixKind;
use crate::formats::text::listing;
use crate::formats::{Module, Version};
use crate::resolve::{Edit, Trouble};
use crate::rules::evidence;

/// How many of the modules that hold a provider get an upgrade tried.
pub const MAX_HOLDERS: usize = 4;

impl Hunt<'_> {
    fn is_pinned(&self, module: Module) -> bool {
        self.scope().replacement(module).is_some_and(|(_, new)| new.pin_of(module.path).is_some())
    }

    /// Takes the module to a version, by moving the project's pin if there is one.
    pub fn take_to(&self, module: Module, version: Version) -> Proposal {
        match self.is_pinned(module) {
            true => self.pin(module.at(version)),
            false => Proposal::version(module.at(version)),
        }
    }

    pub fn can_move(&self, module: Module) -> bool {
        self.is_pinned(module) || self.can_require(module)
    }

    /// Whether a fix may require another version, and that would change the code.
    pub fn can_require(&self, module: Module) -> bool {
        self.is_free(module.path) && !self.scope().is_always_replaced(module)
    }

    /// Raises a module to the first version that ends the problem.
    pub fn raise(&self, module: Module) -> Attempt {
        if !self.can_move(module) {
            return Err("its version is fixed".into());
        }
        let later =
            ladder::later(self.scope(), self.scope().in_effect(module), self.wanted_by_others(module));
        self.climb_by_trial(later, &|version| self.take_to(module, version))
    }

    /// Versions that the go.mod files of the other parties name, which a proxy may serve without listing.
    fn wanted_by_others(&self, module: Module) -> Vec<Version> {
        let files = self.focus.finding.modules.iter().filter_map(|party| self.scope().mod_file(*party).ok());
        files.filter_map(|file| file.required_version(module.path)).collect()
    }

    /// Raises each of several modules until it is no longer a party, and then tries them together.
    pub fn raise_all(&self, modules: &[Module]) -> Attempt {
        match modules {
            [] => return Err("only the project itself is concerned".into()),
            [only] => return self.raise(*only),
            _ if modules.iter().all(|module| self.can_move(*module)) => {}
            _ => return Err("not all of them can move".into()),
        }
        let newest =
            |module: &Module| Some(self.take_to(*module, *ladder::later(self.scope(), *module, []).last()?));
        let mut choices: Vec<Proposal> =
            modules.iter().map(newest).collect::<Option<_>>().ok_or("one of them has no later version")?;
        for (index, module) in modules.iter().enumerate() {
            let with = |version| {
                let mut all = choices.clone();
                all[index] = self.take_to(*module, version);
                Proposal::from_iter(all)
            };
            let lowest =
                ladder::first(ladder::later(self.scope(), *module, []), |version| self.rung(&with(version)));
            choices[index] = self.take_to(*module, lowest.ok_or("not even their newest versions help")?);
        }
        self.attempt(&Proposal::from_iter(choices))
    }

    /// Records a raise, which is a `replace` fix where it moves a pin.
    pub fn record_raise(&self, kind: FixKind, modules: &[Module], attempt: Attempt, note: &str) {
        let paths = listing(modules.iter().map(|module| module.path), 3);
        let is_pinned = modules.iter().any(|module| self.is_pinned(*module));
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

    /// Moves each module that requires `held` to its first release that does not, or requires a version that `is_fine`.
    pub fn upgrade_holders(&self, held: Module, is_fine: &dyn Fn(Version) -> bool) {
        let graph = self.situation.graph();
        let requirers = evidence::requirers(self.situation, graph, held.path).into_iter();
        let holders = requirers.filter(|r| !r.by.is_main() && graph.is_selected(r.by) && !is_fine(r.version));
        let holders: Vec<Module> = holders.map(|requirer| requirer.by).collect();
        let movable = holders
            .iter()
            .filter(|holder| self.is_free(holder.path) && self.scope().replacement(**holder).is_none());
        let mut failures = Vec::new();
        for &holder in movable.take(MAX_HOLDERS) {
            let wanted = |version| {
                self.scope().mod_file(holder.at(version)).map(|file| file.required_version(held.path))
            };
            let look = |version| match self.scope().inspect(holder.at(version)).1 {
                Some(Trouble::Unavailable(_)) => Rung::Missing,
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
            let together = Proposal::from_iter(parts);
            return self.record_raise(FixKind::Upgrade, &holders, self.attempt(&together), "");
        }
        failures
            .into_iter()
            .for_each(|(holder, attempt, _)| self.record_raise(FixKind::Upgrade, &[holder], attempt, ""));
    }
}
