//! Which errors count in a derived build for code that has no "before": those that another release ends.

use super::lenient::{compiling, is_certain};
use super::swaps::Recheck;
use super::told::Told;
use super::{Break, Check, Failing};
use crate::formats::{Module, Set};
use crate::types::{ErrorKind, Files, Swap, Symbol, TypeError, Unit, UnitId};

impl Check<'_> {
    pub(super) fn mismatches(&self, failing: &[Failing], told: &Told) -> Result<Vec<Break>, String> {
        if failing.is_empty() {
            return Ok(Vec::new());
        }
        self.mismatches_below(
            self.roots_above(failing.iter().map(|failing| failing.unit)),
            failing.iter(),
            told,
        )
    }

    /// The errors that may be a mismatch of versions, and that alone stop one of `roots`. Another release has to
    /// prove each.
    pub(super) fn mismatches_below<'a>(
        &self,
        mut roots: Vec<UnitId>,
        failing: impl Iterator<Item = &'a Failing>,
        told: &Told,
    ) -> Result<Vec<Break>, String> {
        if roots.is_empty() {
            return Ok(Vec::new());
        }
        let suspects: Vec<&Failing> = failing.filter(|failing| self.may_be_mismatched(failing)).collect();
        if suspects.is_empty() {
            return Ok(Vec::new());
        }
        let units: Set<UnitId> = suspects.iter().map(|failing| failing.unit).collect();
        let excuse = |id: UnitId, error: &TypeError| {
            let unit = &self.build.units[id];
            let original = self.build.find(unit.path, unit.files).unwrap_or(id);
            units.contains(&original) || told.has_error(unit.path, error)
        };
        let above = self.build.leading_to(units.iter().copied());
        roots.retain(|root| above.contains(root));
        let roots = compiling(self.checker, &self.build, roots, &excuse)?;
        let needed = Set::from_iter(self.build.closure(roots));

        // A package has the same errors again with its tests.
        let mut seen = Set::default();
        let mut breaks = Vec::new();
        for Failing { unit, verdict } in suspects.into_iter().filter(|failing| needed.contains(&failing.unit))
        {
            let package = self.build.units[*unit].path;
            let mut unproven = verdict.errors.clone();
            unproven.retain(|error| is_certain(error) && seen.insert((package, error.place())));
            if !unproven.is_empty() {
                breaks.push(Break {
                    unit: *unit,
                    errors: Vec::new(),
                    unproven,
                    is_inherited: false,
                    is_mere_mismatch: true,
                });
            }
        }
        Ok(breaks)
    }

    /// Whether the unit misses a declaration of another module, and has no error that no release could end.
    /// That is decided from the files at hand, so a package that is not made for the build costs no look-up.
    fn may_be_mismatched(&self, Failing { unit: id, verdict }: &Failing) -> bool {
        let unit = &self.build.units[*id];
        let mut misses_a_declaration = false;
        for error in verdict.errors.iter().filter(|error| is_certain(error)) {
            if error.exclusion.is_some() {
                return false;
            }
            if error.kind == ErrorKind::Missing || error.text.starts_with("unknown field ") {
                let Some(missing) = self.missing_in_dependency(unit, error) else { return false };
                if self.checker.may_be_left_out(&self.build, *id, missing) {
                    return false;
                }
                misses_a_declaration = true;
            } else if self.dependencies_behind(unit, error).next().is_none() {
                return false;
            }
        }
        misses_a_declaration
    }

    /// The declaration that an error misses, if another module should have it, as one imported with a dot may.
    fn missing_in_dependency(&self, unit: &Unit, error: &TypeError) -> Option<Symbol> {
        let nearest = error.involved.nearest()?;
        let is_bare_name = nearest.package == unit.path && nearest.member.is_empty();
        let mut candidates = error
            .involved
            .iter()
            .filter(|symbol| *symbol == nearest || (is_bare_name && symbol.name == nearest.name));
        candidates.find(|symbol| self.other_dependency(unit, symbol).is_some()).copied()
    }

    /// Whether the unit compiles with the swaps, the first of which is the suspect's, apart from old errors that
    /// other modules are behind.
    pub(super) fn compiles_with(
        &self,
        unit: UnitId,
        swaps: &[Swap],
        other: &Recheck,
    ) -> Result<bool, String> {
        let suspect: Option<Module> = swaps.first().map(|swap| swap.module);
        let verdicts = self.checker.verdicts(&self.build, &[unit])?;
        let old: Set<_> = verdicts.iter().flat_map(|verdict| &verdict.errors).map(TypeError::place).collect();
        for error in other.verdict.errors.iter().filter(|error| is_certain(error)) {
            let is_of_suspect = self.dependencies_behind(&self.build.units[unit], error).next() == suspect;
            if is_of_suspect || !old.contains(&error.place()) {
                return Ok(false);
            }
        }
        let is_swapped = |unit: &Unit| swaps.iter().any(|swap| swap.module == unit.module);
        let mut swapped = other.build.closure([other.unit]);
        swapped.retain(|id| {
            other.build.units[*id].files == Files::Library && is_swapped(&other.build.units[*id])
        });
        let verdicts = self.checker.verdicts(&other.build, &swapped)?;
        Ok(!verdicts.iter().flat_map(|verdict| &verdict.errors).any(is_certain))
    }
}
