//! Which released packages go unchecked in whole or in part, because the change from the baseline cannot affect them.

use super::{Check, Reach, Told, builds, edited_in_vendor};
use crate::formats::{GoVersion, Map, Module, Name, Set};
use crate::resolve::Outcome;
use crate::rules::Subject;
use crate::types::{Build, Effects, Unit, UnitId, Units};

/// The number of packages from which older errors are worth less than the seconds that it takes to find them all.
const LARGE_BUILD: usize = 1000;

/// By user and used module, whether the build has the version that the user's go.mod asks for.
type AsRequired = Map<(Module, Module), bool>;

fn go_release(outcome: &Outcome) -> Option<GoVersion> {
    outcome.project.go.as_ref().map(|go| go.version)
}

impl Check<'_> {
    pub(super) fn effects(&self, units: &[UnitId], told: &Told) -> Effects {
        // In a lenient build, an older error counts only if it is known.
        let reach = if self.spec.is_lenient() { Reach::Known } else { self.comparison.reach };
        let Some(baseline) = self.comparison.baseline else { return Effects::default() };
        if reach == Reach::All || go_release(baseline) != go_release(self.subject.outcome) {
            return Effects::default();
        }
        let is_large = units.len() > LARGE_BUILD;
        let mut candidates = self.released_without_known_errors(units);
        candidates.retain(|id| !told.has_package(self.build.units[*id].path));
        if reach == Reach::Mismatched {
            // What go.mod lacks so far is in no build yet, though tidy would add it without the change too.
            let written = baseline.written_graph();
            candidates.retain(|id| written.selected(self.build.units[*id].module.path).is_some());
            if !is_large {
                let mut known = AsRequired::default();
                candidates.retain(|id| self.has_imports_as_required(&self.build.units[*id], &mut known));
            }
        }
        let mut effects = self.checker.effects(&self.build, &candidates, &|| self.build_of(baseline));
        if reach == Reach::Mismatched && is_large {
            self.checker.keep_those_that_miss_no_name(&self.build, &mut effects.unaffected);
        }
        effects
    }

    fn released_without_known_errors(&self, units: &[UnitId]) -> Vec<UnitId> {
        let scope = self.units.view.scope();
        let with_errors: Set<Name> = self.comparison.known.iter().map(|error| error.package).collect();
        let mut found = Vec::new();
        for &id in units {
            let unit = &self.build.units[id];
            if scope.release(unit.module).is_some() && !with_errors.contains(&unit.path) {
                found.push(id);
            }
        }
        found
    }

    fn has_imports_as_required(&self, unit: &Unit, known: &mut AsRequired) -> bool {
        let user = unit.module;
        let mut used =
            unit.imported_units().map(|id| self.build.units[id].module).filter(|used| *used != user);
        used.all(|used| *known.entry((user, used)).or_insert_with(|| self.is_as_required(user, used)))
    }

    fn is_as_required(&self, user: Module, used: Module) -> bool {
        let scope = self.units.view.scope();
        let required = scope.mod_file(user).ok().and_then(|file| file.required_version(used.path));
        required.map(|version| used.at(version)) == scope.release(used)
    }

    fn build_of(&self, baseline: &Outcome) -> Build {
        let patched = &edited_in_vendor(Subject { outcome: baseline, ..self.subject });
        builds::list(Units { view: baseline.view(), patched, ..self.units }, self.spec, baseline)
    }
}
