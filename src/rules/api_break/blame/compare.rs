//! What a swap shows: the errors that it ends, and the declarations that differ.

use super::{Blame, Inquirer};
use crate::findings::ChangedDeclaration;
use crate::formats::modfile::Replacement;
use crate::formats::{Module, Name, Set};
use crate::io::Origin;
use crate::rules::api_break::Check;
use crate::rules::api_break::swaps::Recheck;
use crate::types::{Files, Swap, Symbol, TypeError};

impl Inquirer<'_> {
    /// Blames the swapped module for the errors that are gone in the other build.
    pub(super) fn compare(&mut self, swap: &Swap, fork: Option<Replacement>, other: &Recheck) {
        let module = swap.module;
        let places_left: Set<_> = other.verdict.errors.iter().map(TypeError::place).collect();
        let remains = |error: &TypeError| places_left.contains(&error.place());
        let (left, gone): (Vec<&TypeError>, Vec<&TypeError>) =
            self.open.iter().partition(|error| remains(error));
        if gone.is_empty() || self.has_lost_a_package(module, &gone, other) {
            return;
        }
        let good = match swap.origin {
            Origin::Release(release) if release.path == module.path => Some(release.version),
            _ => None,
        };
        let declarations =
            gone.iter().filter_map(|error| self.nearest_difference(module, error, other)).collect();
        let is_partial = self.found.errors.iter().chain(&self.result.explained).any(remains);
        let blame = Blame { module, good, fork, declarations, is_partial };
        if self.is_no_better(other) {
            self.doubtful.get_or_insert(blame);
            return;
        }
        self.open = left;
        self.result.explained.extend(gone.into_iter().cloned());
        self.result.blames.push(blame);
    }

    /// Errors also vanish when the other build lacks the package that they are about.
    fn has_lost_a_package(&self, module: Module, gone: &[&TypeError], other: &Recheck) -> bool {
        let involved = gone.iter().flat_map(|error| error.involved.iter());
        let mut of_module = involved.filter(|symbol| self.check.owner(symbol) == Some(module));
        other.verdict.is_partial
            && of_module.any(|symbol| other.build.find(symbol.package, Files::Library).is_none())
    }

    /// Whether a dependency surely has at least as many errors in the other build.
    fn is_no_better(&self, other: &Recheck) -> bool {
        let errors = &other.verdict.errors;
        !self.unit.module.is_main()
            && errors.len() >= self.found.all_errors().count()
            && errors.iter().all(|error| error.doubt.is_none())
    }

    /// The nearest declaration of the module in an error that is not the same in the other build. Members
    /// come before their whole types.
    fn nearest_difference(
        &self,
        module: Module,
        error: &TypeError,
        other: &Recheck,
    ) -> Option<ChangedDeclaration> {
        let Check { checker, build, .. } = self.check;
        let named = error.symbols().copied().filter(|symbol| self.check.owner(symbol) == Some(module));
        let whole = named.clone().map(|symbol| Symbol { member: Name::default(), ..symbol });
        for symbol in named.chain(whole) {
            let before = checker.declaration(&other.build, other.unit, symbol);
            let after = checker.declaration(build, self.found.unit, symbol);
            if before != after {
                let name = symbol.short_name();
                return Some(ChangedDeclaration {
                    module,
                    package: symbol.package,
                    name,
                    before,
                    after,
                    successor: None,
                });
            }
        }
        None
    }
}
