//! Finds the modules behind compile errors.
//!
//! The declarations that an error involves name the suspects. Putting another version of a suspect in its
//! place confirms it. That is only a look-up unless a declaration which the package uses differs there.

mod compare;

use super::swaps::Recheck;
use super::{Break, Check, nearest_releases};
use crate::findings::ChangedDeclaration;
use crate::formats::modfile::Replacement;
use crate::formats::{Module, Set, Version, distinct};
use crate::io::Origin;
use crate::resolve::releases::versions;
use crate::rules::ignored_replace;
use crate::types::{ErrorKind, Swap, Symbol, TypeError, Unit, Units};

pub struct Blame {
    pub module: Module,
    /// The version with which the errors are gone.
    pub good: Option<Version>,
    /// The broken module's own `replace`, if that is what makes them go.
    pub fork: Option<Replacement>,
    pub declarations: Vec<ChangedDeclaration>,
    /// Some of the errors stay with the good version.
    pub is_partial: bool,
}

#[derive(Default)]
pub struct Inquiry {
    pub blames: Vec<Blame>,
    /// The errors that another version of a module ends.
    pub explained: Set<TypeError>,
    /// Suspects of which not every release could be looked at.
    pub unsearched: Vec<Module>,
}

/// The other releases of a suspect, in the order in which to try them.
struct Candidates {
    releases: Vec<Module>,
    /// No release that matters is left out for a failed look-up or for the budget.
    is_whole: bool,
}

struct Inquirer<'a> {
    check: &'a Check<'a>,
    found: &'a Break,
    unit: &'a Unit,
    /// The errors that nothing has explained yet.
    open: Vec<&'a TypeError>,
    /// A swap that ended errors and may only have hidden them.
    doubtful: Option<Blame>,
    result: Inquiry,
}

pub(super) fn find(check: &Check, found: &Break) -> Result<Inquiry, String> {
    let mut inquirer = Inquirer {
        check,
        found,
        unit: &check.build.units[found.unit],
        open: found.all_errors().collect(),
        doubtful: None,
        result: Inquiry::default(),
    };
    inquirer.try_suspects()?;
    Ok(inquirer.conclude())
}

impl Inquirer<'_> {
    /// Tries the likeliest swaps first, since each error is explained only once.
    fn try_suspects(&mut self) -> Result<(), String> {
        let Check { checker, build, comparison, .. } = self.check;
        let involved: Vec<Symbol> = distinct(self.open.iter().flat_map(|error| error.symbols().copied()));
        let behind = checker.modules_behind(build, self.found.unit, &involved);
        let suspects = distinct(self.named().into_iter().chain(behind));
        // A user that has not changed was broken by what has. One that has changed says in go.mod what it needs.
        if self.earlier_origin(self.unit.module).is_none() {
            for &module in &suspects {
                self.try_earlier(module)?;
            }
        }
        for &module in &suspects {
            self.try_required(module)?;
        }
        if !self.open.is_empty() && comparison.baseline.is_some() {
            // An alias or a constant can pass a change on without showing in the error.
            let used = checker.modules_used_by(build, self.found.unit);
            for module in distinct(suspects.into_iter().chain(used)) {
                self.try_earlier(module)?;
            }
        }
        for module in self.named() {
            self.try_releases(module)?;
        }
        Ok(())
    }

    /// The dependencies that declare what the open errors involve or rest on.
    fn named(&self) -> Vec<Module> {
        distinct(self.open.iter().flat_map(|error| self.check.dependencies_behind(self.unit, error)))
    }

    /// Where the module's code was before the change, if that was somewhere else.
    fn earlier_origin(&self, module: Module) -> Option<Origin> {
        if self.found.is_inherited {
            return None;
        }
        self.check.moved_from(self.check.comparison.baseline?, module)
    }

    fn try_earlier(&mut self, module: Module) -> Result<(), String> {
        let Some(origin) = self.earlier_origin(module) else { return Ok(()) };
        self.try_swap(Swap { module, origin }, None)
    }

    /// The version that the broken module's go.mod asks for, or its own replacement of it.
    fn required(&self, module: Module) -> Option<(Module, Option<Replacement>)> {
        let scope = self.check.units.view.scope();
        let user = self.unit.module;
        if user.is_main() {
            return None;
        }
        let file = scope.mod_file(user).ok()?;
        if let Some((_, fork)) = ignored_replace::fork_of(scope, user, module.path)
            && let Some(release) = fork.new.release()
        {
            // A replace with another version of the same path is a pin, not a fork.
            let is_fork = release.path != module.path;
            return Some((release, is_fork.then_some(fork)));
        }
        let version = file.required_version(module.path).filter(|version| !version.is_placeholder())?;
        Some((module.at(version), None))
    }

    fn try_required(&mut self, module: Module) -> Result<(), String> {
        let Some((release, fork)) = self.required(module) else { return Ok(()) };
        self.try_swap(Swap { module, origin: Origin::Release(release) }, fork)
    }

    /// For code that has no record of what it was written for.
    fn try_releases(&mut self, module: Module) -> Result<(), String> {
        let scope = self.check.units.view.scope();
        let Some(current) = scope.release(module).filter(|release| release.path == module.path) else {
            return Ok(());
        };
        let is_judged = self.unit.module.is_main() && self.check.comparison.baseline.is_some();
        // Where only a release that works makes an error count, the one that go.mod names is not the last word.
        let has_record = (is_judged || self.required(module).is_some()) && !self.found.is_mere_mismatch;
        if has_record || self.is_settled(module) {
            return Ok(());
        }
        let Candidates { releases, mut is_whole } = self.candidates(current);
        for (position, &release) in releases.iter().enumerate() {
            scope.store().read_sources_ahead(&releases, position);
            is_whole &= scope.store().tree(release).err().is_none_or(|failure| failure.is_certain());
            self.try_release(module, release)?;
            if self.is_settled(module) {
                return Ok(());
            }
        }
        if !is_whole {
            self.result.unsearched.push(module);
        }
        Ok(())
    }

    fn candidates(&self, current: Module) -> Candidates {
        let (listed, mut is_whole) =
            match versions::usable(self.check.units.view.scope().store(), current.path) {
                Ok(listed) => (listed, true),
                Err(failure) => (Vec::new(), failure.is_certain()),
            };
        let order = nearest_releases::around(current.version, listed);
        let mut versions = order.likely;
        // An error that counts anyway needs no proof, and the search for its fix goes through every release.
        if !self.found.unproven.is_empty() {
            let allowed = self.check.subject.analyzer.budget.max(versions.len());
            versions.extend(order.rest);
            is_whole &= versions.len() <= allowed;
            versions.truncate(allowed);
        }
        Candidates { releases: versions.into_iter().map(|version| current.at(version)).collect(), is_whole }
    }

    /// Whether the module has its blame, or has no part in the errors that are open.
    fn is_settled(&self, module: Module) -> bool {
        self.is_blamed(module) || !self.named().contains(&module)
    }

    fn is_blamed(&self, module: Module) -> bool {
        self.result.blames.iter().any(|blame| blame.module == module)
    }

    /// Nothing says that the code ever worked with this release, so it does not count if it hides errors.
    fn try_release(&mut self, module: Module, release: Module) -> Result<(), String> {
        let swap = Swap { module, origin: Origin::Release(release) };
        let Some(other) = self.recheck(&swap)? else { return Ok(()) };
        let own = self.check.checker.verdicts(&self.check.build, &[self.found.unit])?;
        if !other.verdict.is_partial || own.iter().any(|verdict| verdict.is_partial) {
            self.compare(&swap, None, &other);
        }
        Ok(())
    }

    fn try_swap(&mut self, swap: Swap, fork: Option<Replacement>) -> Result<(), String> {
        if let Some(other) = self.recheck(&swap)? {
            self.compare(&swap, fork, &other);
        }
        Ok(())
    }

    /// The broken unit with the swap. `None` if that can show nothing.
    fn recheck(&self, swap: &Swap) -> Result<Option<Recheck>, String> {
        let check = self.check;
        let module = swap.module;
        let scope = check.units.view.scope();
        if self.open.is_empty()
            || self.is_blamed(module)
            || scope.has_own_code(module)
            || module == self.unit.module
            || swap.origin == scope.origin(module)
        {
            return Ok(None);
        }
        if let Origin::Release(release) = swap.origin
            && scope.store().tree(release).is_err()
        {
            return Ok(None);
        }
        let mut swaps = Swap::with_requirements(check.units.view, vec![swap.clone()]);
        // The errors are compared by their places, so the broken module has to stay as it is.
        swaps.retain(|swap| swap.module.path != self.unit.module.path);
        let units = Units { swaps: &swaps, ..check.units };
        let Some(other) = Recheck::of(check.checker, units, self.unit.path, self.unit.files)? else {
            return Ok(None);
        };
        if self.found.is_mere_mismatch && !check.compiles_with(self.found.unit, &swaps, &other)? {
            return Ok(None);
        }
        Ok(Some(other))
    }

    /// An error that no swap has explained is blamed on the module whose declaration it is about.
    fn conclude(mut self) -> Inquiry {
        if self.result.blames.is_empty() {
            self.result.blames.extend(self.doubtful.take());
        }
        let counting: Set<&TypeError> = self.found.errors.iter().collect();
        for &error in &self.open {
            if counting.contains(error)
                && let Some(module) = self.plain_culprit(error).or_else(|| self.changed_dependency(error))
                && !self.is_blamed(module)
                && !self.check.units.view.scope().has_own_code(module)
            {
                let declarations = Vec::new();
                self.result.blames.push(Blame {
                    module,
                    good: None,
                    fork: None,
                    declarations,
                    is_partial: false,
                });
            }
        }
        self.result
    }

    /// The dependency that an error points at by itself. A mismatch inside a dependency points at none.
    fn plain_culprit(&self, error: &TypeError) -> Option<Module> {
        let check = self.check;
        if !self.unit.module.is_main() {
            if error.kind == ErrorKind::Mismatch {
                return None;
            }
            return check.other_dependency(self.unit, error.involved.nearest()?);
        }
        if check.subject.edits_source() {
            return check.dependencies_behind(self.unit, error).next();
        }
        check.dependencies_in(self.unit, error).next()
    }

    /// The nearest dependency in an error that the change has moved.
    fn changed_dependency(&self, error: &TypeError) -> Option<Module> {
        self.check.dependencies_in(self.unit, error).find(|module| self.earlier_origin(*module).is_some())
    }
}
