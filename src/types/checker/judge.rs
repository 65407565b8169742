//! Judges the units whose source or imports are new: by their fingerprints if it can, and else with the helper.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::Checker;
use super::twins::PartlyAffected;
use crate::formats::distinct;
use crate::io::cache::shelves::{Key, key_of};
use crate::types::build::Build;
use crate::types::helper::{Checked, Reported};
use crate::types::outline::{Outline, Part, Reference};
use crate::types::outlines::Read;
use crate::types::symbols::{Fingerprint, Symbols};
use crate::types::unit::{Unit, UnitId};
use crate::types::verdict::{Doubt, ErrorKind, Symbol, TypeError, Verdict};
use crate::types::{imports, loading};

/// A unit on its way to a verdict.
struct Case<'a> {
    unit: UnitId,
    outline: Read,
    print: Fingerprint,
    /// Only the part that leads to these names is checked. Without them, the whole unit is.
    changed: Option<&'a [Reference]>,
    /// What the type check alone says, once that is known.
    verdict: Option<Verdict>,
}

impl Checker {
    /// One verdict for each of `units`. For one in `partial`, it is on the affected part.
    pub(super) fn judge(
        &self,
        build: &Build,
        units: &[UnitId],
        partial: &PartlyAffected,
    ) -> Result<Vec<Verdict>, String> {
        let outlines = self.read_outlines(build, units);
        let mut symbols = Symbols::new(build, &self.outlines);
        let mut cases = Vec::with_capacity(units.len());
        for (&unit, outline) in units.iter().zip(outlines) {
            let changed = partial.get(&unit).map(|effect| &effect.changed[..]);
            cases.push(Case {
                unit,
                outline,
                print: symbols.fingerprint_of_unit(unit),
                changed,
                verdict: None,
            });
        }
        cases.par_iter_mut().for_each(|case| case.verdict = self.look_up(build, case));

        let open: Vec<&mut Case> = cases.iter_mut().filter(|case| case.verdict.is_none()).collect();
        tracing::debug!(changed = units.len(), looked_up = units.len() - open.len(), "compared symbols");
        if !open.is_empty() {
            self.ask_helper(build, &mut symbols, open)?;
        }

        let mut verdicts = Vec::with_capacity(units.len());
        for case in cases {
            let mut verdict = case.verdict.ok_or("the type checker gave too few answers")?;
            if let Ok(outline) = &case.outline {
                self.add_other_faults(build, case.unit, outline, &mut verdict.errors)?;
            }
            verdicts.push(verdict);
        }
        tracing::debug!("type-checked");
        Ok(verdicts)
    }

    fn look_up(&self, build: &Build, case: &Case) -> Option<Verdict> {
        match &case.outline {
            Ok(_) if case.changed.is_some_and(<[Reference]>::is_empty) => Some(Verdict::default()),
            Ok(_) => {
                let known = |key| self.shared.by_symbols.get(build.units[case.unit].module.path, key);
                known(case.key()).or_else(|| known(case.print.key).filter(Verdict::is_clean))
            }
            Err(why) => Some(Verdict { failure: Some(why.clone()), ..Verdict::default() }),
        }
    }

    fn ask_helper(
        &self,
        build: &Build,
        symbols: &mut Symbols,
        mut cases: Vec<&mut Case>,
    ) -> Result<(), String> {
        // The largest go first, so that no processor is left alone with one at the end.
        cases.sort_by_key(|case| Reverse(case.outline.as_ref().map_or(0, |outline| outline.size)));
        let absent = cases.iter().filter_map(|case| build.units[case.unit].tree.absent_release());
        self.shared.store.fetch_files(&distinct(absent));
        let units = cases.par_iter_mut().map(|case| (case.unit, self.part_of(build, case))).collect();
        let answers = symbols.request(units).send(self.shared.helper()?, &self.shared.go)?;
        for (case, answer) in cases.into_iter().zip(answers) {
            let unit = &build.units[case.unit];
            let verdict = case.verdict_of(unit, symbols, answer);
            if verdict.failure.is_none() {
                self.shared.by_symbols.put(unit.module.path, case.key(), &verdict);
            }
            case.verdict = Some(verdict);
        }
        Ok(())
    }

    /// A unit whose part cannot be made is checked whole, which tells what is wrong with its files.
    fn part_of(&self, build: &Build, case: &mut Case) -> Option<Part> {
        let part = self.outlines.part(build, case.unit, case.changed?);
        if part.is_none() {
            case.changed = None;
        }
        part
    }

    /// Adds what go refuses without a type error.
    fn add_other_faults(
        &self,
        build: &Build,
        unit: UnitId,
        outline: &Outline,
        errors: &mut Vec<TypeError>,
    ) -> Result<(), String> {
        imports::explain_exclusions(build, &self.outlines, unit, errors);
        errors.extend(imports::faults(build, &self.outlines, unit, outline));
        errors.extend(loading::tool_fault(&build.units[unit], outline));
        errors.extend_from_slice(&outline.faults);
        errors.extend(self.linker.faults(&outline.pulls)?);
        errors.sort_by_key(TypeError::place);
        Ok(())
    }
}

impl Case<'_> {
    /// What the helper's verdict is kept under.
    fn key(&self) -> Key {
        let Some(changed) = self.changed else { return self.print.key };
        let mut hasher = blake3::Hasher::new();
        hasher.update(&self.print.key);
        for Reference { import, name } in changed {
            hasher.update(&import.to_le_bytes()).update(name.unwrap_or_default().as_bytes()).update(b" ");
        }
        key_of(&hasher)
    }

    /// Makes a verdict of the helper's answer.
    fn verdict_of(&self, unit: &Unit, symbols: &mut Symbols, answer: Checked) -> Verdict {
        let errors = answer.errors.into_iter().map(|reported| self.weigh(unit, symbols, reported)).collect();
        let failure = if unit.has_changed_on_disk() {
            Some(format!("{} changed while it was being checked", unit.folder().path().display()))
        } else if answer.failure.is_empty() {
            None
        } else {
            Some(answer.failure)
        };
        Verdict {
            errors,
            is_partial: self.print.doubt == Some(Doubt::Broken),
            reaches_c: self.print.doubt == Some(Doubt::Cgo),
            failure,
        }
    }

    /// Says of one error how far it can be trusted.
    fn weigh(&self, unit: &Unit, symbols: &mut Symbols, reported: Reported) -> TypeError {
        let Reported { kind, file, line, column, text, involved, sources, doubtful, certain } = reported;
        let error =
            TypeError { kind, file, line, column, text, involved, sources, doubt: None, exclusion: None };
        if doubtful {
            return TypeError { doubt: self.print.doubt.or(Some(Doubt::Broken)), ..error };
        }
        // A name is declared or not, whatever its neighbours are.
        let misses_foreign_name = error.missing_name().is_some_and(|symbol| is_foreign(symbol, unit));
        // go/types gives false errors of many kinds in a package that imports "C" itself.
        let is_certain = certain && !symbols.uses_cgo(self.unit);
        if kind == ErrorKind::Syntax || misses_foreign_name || is_certain || self.print.doubt.is_none() {
            return error;
        }
        let is_all_foreign = error.involved.nearest().is_some()
            && error.involved.iter().all(|symbol| is_foreign(symbol, unit));
        let doubt =
            if is_all_foreign { symbols.doubt_of(self.unit, &error.involved) } else { self.print.doubt };
        TypeError { doubt, ..error }
    }
}

/// Whether the symbol is declared outside the unit and its tests.
fn is_foreign(symbol: &Symbol, unit: &Unit) -> bool {
    symbol.package.strip_suffix("_test").unwrap_or(&symbol.package) != &*unit.path
}
