//! Finds the modules behind compile errors.
//!
//! The declarations that an error involves name the suspects. Putting another version of a suspect in its
//! place confirms it. That is only a look-up unless a declaration which the package uses differs there.

use super::swaps::{Recheck, with_requirements};
use super::{Break, Check, nearest_releases};
use crate::findings::ChangedDeclaration;
use crate::formats::modfile::Replacement;
use crate::formats::{Module, Set, Version, distinct};
use crate::io::Origin;
use crate::resolve::releases::versions;
use crate::rules::ignored_replace;
use crate::types::{ErrorKind, Files, Swap, Symbol, TypeError, Unit, Units};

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

/// Joins the blames of two packages that have the same modules against them.
pub fn merge(known: &mut Vec<Blame>, more: Vec<Blame>) {
    for blame in more {
        match known.iter_mut().find(|other| other.module == blame.module) {
            Some(other) => {
                other.declarations.extend(blame.declarations);
                other.is_partial |= blame.is_partial;
            }
            None => known.push(blame),
        }
    }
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
    let (unit, open) = (&check.build.units[found.unit], found.errors.iter().chain(&found.unproven).collect());
    let mut inquirer = Inquirer { check, found, unit, open, doubtful: None, result: Inquiry::default() };
    let involved: Vec<Symbol> =
        distinct(inquirer.open.iter().flat_map(|error| error.involved.iter().chain(&error.sources).copied()));
    let behind = |symbols| check.checker.modules_behind(&check.build, found.unit, symbols);
    let suspects = distinct(inquirer.named().into_iter().chain(behind(Some(&involved))));
    // A user that has not changed was broken by what has. One that has changed says in go.mod what it needs.
    let is_same_user = inquirer.earlier_origin(unit.module).is_none();
    for &module in suspects.iter().filter(|_| is_same_user) {
        inquirer.try_earlier(module)?;
    }
    suspects.iter().try_for_each(|module| inquirer.try_required(*module))?;
    if !inquirer.open.is_empty() && check.comparison.baseline.is_some() {
        // An alias or a constant can pass a change on without showing in the error.
        distinct(suspects.into_iter().chain(behind(None)))
            .into_iter()
            .try_for_each(|module| inquirer.try_earlier(module))?;
    }
    inquirer.named().into_iter().try_for_each(|module| inquirer.try_releases(module))?;
    Ok(inquirer.conclude())
}

impl Inquirer<'_> {
    /// The dependencies that declare what the open errors involve or rest on.
    fn named(&self) -> Vec<Module> {
        distinct(self.open.iter().flat_map(|error| self.check.dependencies_behind(self.unit, error)))
    }

    /// Where the module's code was before the change, if that was somewhere else.
    fn earlier_origin(&self, module: Module) -> Option<Origin> {
        let before =
            self.check.comparison.baseline.filter(|_| !self.found.is_inherited && !module.is_main())?.view();
        let origin = before.scope().origin(before.graph().selection(module.path)?);
        (origin != self.check.units.view.scope().origin(module)).then_some(origin)
    }

    fn try_earlier(&mut self, module: Module) -> Result<(), String> {
        self.earlier_origin(module).map_or(Ok(()), |origin| self.try_swap(Swap { module, origin }, None))
    }

    /// The version that the broken module's go.mod asks for, or its own replacement of it.
    fn required(&self, module: Module) -> Option<(Module, Option<Replacement>)> {
        let (scope, user) = (self.check.units.view.scope(), self.unit.module);
        let fork = ignored_replace::fork_of(scope, user, module.path).map(|(_, fork)| fork);
        let required = scope.mod_file(user).ok().filter(|_| !user.is_main())?.required_version(module.path);
        let required = required.filter(|version| !version.is_placeholder());
        let release =
            fork.and_then(|fork| fork.new.release()).or(required.map(|version| module.at(version)))?;
        // A replace with another version of the same path is a pin, not a fork.
        Some((release, fork.filter(|_| release.path != module.path)))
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
        if is_judged || self.is_settled(module) || self.required(module).is_some() {
            return Ok(());
        }
        let listed = versions::usable(scope.store(), module.path);
        let mut is_whole = listed.as_ref().err().is_none_or(|failure| failure.is_certain());
        let order = nearest_releases::around(current.version, listed.unwrap_or_default());
        let mut releases: Vec<Module> = order.likely.iter().map(|version| module.at(*version)).collect();
        // An error that counts anyway needs no proof, and the search for its fix goes through every release.
        if !self.found.unproven.is_empty() {
            releases.extend(order.rest.iter().map(|version| module.at(*version)));
            let allowed = self.check.subject.analyzer.budget.max(order.likely.len());
            is_whole &= releases.len() <= allowed;
            releases.truncate(allowed);
        }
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
        let (check, module) = (self.check, swap.module);
        let scope = check.units.view.scope();
        if self.open.is_empty()
            || self.is_blamed(module)
            || module.is_main()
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
        let mut swaps = with_requirements(check.units.view, vec![swap.clone()]);
        // The errors are compared by their places, so the broken module has to stay as it is.
        swaps.retain(|swap| swap.module.path != self.unit.module.path);
        Recheck::of(check.checker, Units { swaps: &swaps, ..check.units }, self.unit.path, self.unit.files)
    }

    /// Blames the swapped module for the errors that are gone in the other build.
    fn compare(&mut self, swap: &Swap, fork: Option<Replacement>, other: &Recheck) {
        let (check, module) = (self.check, swap.module);
        let place = |error: &TypeError| (error.file, error.line, error.column);
        let places_left: Set<_> = other.verdict.errors.iter().map(place).collect();
        let remains = |error: &TypeError| places_left.contains(&place(error));
        let (left, gone): (Vec<&TypeError>, Vec<&TypeError>) =
            self.open.iter().partition(|error| remains(error));
        if gone.is_empty() {
            return;
        }
        let good = match swap.origin {
            Origin::Release(release) if release.path == module.path => Some(release.version),
            _ => None,
        };
        let is_partial = self.found.errors.iter().chain(&self.result.explained).any(remains);
        let blame =
            Blame { module, good, fork, declarations: self.differences(module, &gone, other), is_partial };
        // Errors also vanish when the package that they are about is lost.
        let is_lost = |symbol: &Symbol| {
            check.owner(symbol) == Some(module)
                && other.build.position(symbol.package, Files::Library).is_none()
        };
        if other.verdict.is_partial && gone.iter().flat_map(|error| error.involved.iter()).any(is_lost) {
            return;
        }
        let adds_errors = other.verdict.errors.len() >= self.found.errors.len() + self.found.unproven.len();
        if adds_errors
            && !self.unit.module.is_main()
            && other.verdict.errors.iter().all(|error| error.doubt.is_none())
        {
            self.doubtful.get_or_insert(blame);
        } else {
            self.open = left;
            self.result.explained.extend(gone.into_iter().cloned());
            self.result.blames.push(blame);
        }
    }

    /// For each error, the nearest declaration of the module that is not the same in the other build.
    fn differences(&self, module: Module, errors: &[&TypeError], other: &Recheck) -> Vec<ChangedDeclaration> {
        let Check { checker, build, .. } = self.check;
        let difference = |symbol: Symbol| {
            let [before, after] = [(&other.build, other.unit), (build, self.found.unit)]
                .map(|(build, unit)| checker.declaration(build, unit, symbol));
            let name = if symbol.member.is_empty() {
                symbol.name.to_string()
            } else {
                format!("{}.{}", symbol.name, symbol.member)
            };
            (before != after).then_some(ChangedDeclaration {
                module,
                package: symbol.package,
                name,
                before,
                after,
            })
        };
        let nearest = |error: &&TypeError| {
            let own = error
                .involved
                .iter()
                .chain(&error.sources)
                .copied()
                .filter(|symbol| self.check.owner(symbol) == Some(module));
            let whole = own.clone().map(|symbol| Symbol { member: Default::default(), ..symbol });
            own.chain(whole).find_map(difference)
        };
        errors.iter().filter_map(nearest).collect()
    }

    /// What no swap has explained is held against the module whose declaration it is about.
    fn conclude(mut self) -> Inquiry {
        if self.result.blames.is_empty() {
            self.result.blames.extend(self.doubtful.take());
        }
        let certain: Set<&TypeError> = self.found.errors.iter().collect();
        for error in self.open.iter().filter(|error| certain.contains(*error)) {
            let is_plain = error.kind != ErrorKind::Mismatch || self.unit.module.is_main();
            let mut owners: Vec<Module> = self.check.dependencies_in(self.unit, error).collect();
            if self.check.subject.edits_source() && self.unit.module.is_main() {
                owners.extend(self.check.dependencies_behind(self.unit, error));
            }
            let changed = self
                .check
                .dependencies_in(self.unit, error)
                .find(|module| self.earlier_origin(*module).is_some());
            let nearest = error.involved.nearest().and_then(|symbol| self.check.owner(symbol));
            let is_first = |module: &Module| self.unit.module.is_main() || nearest == Some(*module);
            if let Some(module) =
                owners.first().copied().filter(|module| is_plain && is_first(module)).or(changed)
                && self.result.blames.iter().all(|blame| blame.module != module)
            {
                self.result.blames.push(Blame {
                    module,
                    good: None,
                    fork: None,
                    declarations: Vec::new(),
                    is_partial: false,
                });
            }
        }
        self.result
    }
}
