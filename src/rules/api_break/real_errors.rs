//! Which of the type checker's errors are real, which of those are new, and which are not modclash's business.

use std::cell::LazyCell;

use super::{Break, Check, edited_in_vendor};
use crate::formats::{Map, Name, Set};
use crate::rules::{Subject, evidence};
use crate::types::{Doubt, ErrorKind, Exclusion, Files, TypeError, Unit, Units, Verdict};

/// A unit as it was in the baseline.
struct Earlier {
    messages: Set<String>,
    /// It has the same files, and for the project's code so has all of the project that it imports.
    is_same: bool,
    reaches_c: bool,
}

/// The errors of a build, by what they mean.
#[derive(Default)]
pub(super) struct Weighed {
    pub breaks: Vec<Break>,
    /// The packages that need other tags or another platform.
    pub left_out: Vec<Name>,
    /// The packages with errors that may come only from the C types which a change brings to them.
    pub near_new_c_types: Vec<Name>,
}

#[derive(PartialEq)]
enum Weight {
    Real,
    /// Real if another release of a dependency ends it.
    Unproven,
    /// It is there for lack of a tag or on this platform, and was so before.
    NeedsTags,
    /// It is near C types, which the package did not reach before.
    Unknown,
    Ignored,
}

impl Check<'_> {
    pub(super) fn real_errors(&self, failures: &[(usize, Verdict)]) -> Result<Weighed, String> {
        let linked = LazyCell::new(|| self.linked_units());
        let Weighed { mut breaks, mut left_out, mut near_new_c_types } = Weighed::default();
        let is_unparsed_dependency = |(index, verdict): &&(usize, Verdict)| {
            verdict.is_unparsed() && !self.build.units[*index].module.is_main()
        };
        let unparsed: Set<Name> = failures
            .iter()
            .filter(is_unparsed_dependency)
            .map(|(index, _)| self.build.units[*index].path)
            .collect();
        let known: Set<(Name, &str)> =
            self.comparison.known.iter().map(|error| (error.package, error.message.as_str())).collect();
        // The variants of one package with and without its tests share most errors.
        let mut reported: Map<Name, Set<(Name, u32, String)>> = Map::default();
        for ((index, verdict), earlier) in failures.iter().zip(self.earlier(failures)?) {
            let unit = &self.build.units[*index];
            let reported = reported.entry(unit.path).or_default();
            let is_new =
                |error: &&TypeError| !reported.contains(&(error.file, error.line, error.text.clone()));
            let has_syntax_error = verdict.errors.iter().any(|error| error.kind == ErrorKind::Syntax);
            let imports_unparsed = unit.imports.iter().any(|(path, _)| unparsed.contains(path));
            let is_c_new = earlier.as_ref().is_some_and(|old| old.is_same && !old.reaches_c);
            let mut found =
                Break { unit: *index, errors: Vec::new(), unproven: Vec::new(), is_inherited: true };
            for error in verdict.errors.iter().filter(is_new) {
                let was_there = earlier.as_ref().is_some_and(|old| old.messages.contains(&error.text));
                let standing = match error.kind {
                    _ if known.contains(&(unit.path, error.text.as_str())) => Weight::Real,
                    ErrorKind::Link if !linked.contains(index) => Weight::Ignored,
                    ErrorKind::Missing | ErrorKind::Mismatch | ErrorKind::Local if imports_unparsed => {
                        Weight::Ignored
                    }
                    _ if error.doubt == Some(Doubt::Cgo) && is_c_new && !was_there => Weight::Unknown,
                    _ if unit.module.is_main() => self.in_own_code(unit, error, was_there, earlier.as_ref()),
                    _ if has_syntax_error && error.kind != ErrorKind::Syntax => Weight::Ignored,
                    _ => self.in_dependency(error, was_there, earlier.as_ref()),
                };
                found.is_inherited &= was_there || !matches!(standing, Weight::Real | Weight::Unproven);
                match standing {
                    Weight::Real => found.errors.push(error.clone()),
                    Weight::Unproven => found.unproven.push(error.clone()),
                    Weight::NeedsTags if error.kind == ErrorKind::NoFiles || unit.module.is_main() => {
                        left_out.push(error.involved.nearest().map_or(unit.path, |symbol| symbol.package))
                    }
                    Weight::NeedsTags => left_out.push(unit.path),
                    Weight::Unknown => near_new_c_types.push(unit.path),
                    Weight::Ignored => {}
                }
            }
            let counted = found.errors.iter().chain(&found.unproven);
            reported.extend(counted.map(|error| (error.file, error.line, error.text.clone())));
            breaks.extend((!found.errors.is_empty() || !found.unproven.is_empty()).then_some(found));
        }
        Ok(Weighed { breaks, left_out, near_new_c_types })
    }

    fn in_dependency(&self, error: &TypeError, was_there: bool, earlier: Option<&Earlier>) -> Weight {
        let is_brought = self.comparison.baseline.is_some() && !was_there;
        match (error.exclusion, error.doubt) {
            (_, Some(Doubt::Broken)) => Weight::Ignored,
            (Some(Exclusion::Tags), _) if !is_brought => Weight::NeedsTags,
            (Some(_), _) | (_, None) => Weight::Real,
            // The same files gave no such error before, with the same C types unknown.
            (_, Some(Doubt::Cgo)) if is_brought && earlier.is_some_and(|old| old.is_same) => Weight::Real,
            _ => Weight::Ignored,
        }
    }

    /// The project's own mistakes are left to the compiler, and so is its absent generated code.
    fn in_own_code(
        &self,
        unit: &Unit,
        error: &TypeError,
        was_there: bool,
        earlier: Option<&Earlier>,
    ) -> Weight {
        let is_foreign = error.involved.nearest().is_some_and(|symbol| {
            self.owner(symbol).is_none_or(|owner| !owner.is_main()) && !symbol.package.ends_with("_test")
        });
        let involves_dependency = self.dependencies_in(unit, error).next().is_some();
        let (has_baseline, is_same) =
            (self.comparison.baseline.is_some(), earlier.is_some_and(|old| old.is_same));
        match (error.kind, error.doubt) {
            (ErrorKind::NoFiles | ErrorKind::Import, _) if is_foreign => {
                self.in_dependency(error, was_there, earlier)
            }
            (ErrorKind::NoFiles, _) if error.exclusion.is_some() => Weight::NeedsTags,
            _ if is_foreign && error.exclusion.is_some() => self.in_dependency(error, was_there, earlier),
            (ErrorKind::Syntax, _) | (_, Some(Doubt::Broken)) => Weight::Ignored,
            _ if was_there => Weight::Ignored,
            _ if is_same || self.subject.edits_source() => Weight::Real,
            (ErrorKind::Missing | ErrorKind::Mismatch, None) if has_baseline && involves_dependency => {
                Weight::Real
            }
            (ErrorKind::Missing | ErrorKind::Mismatch | ErrorKind::Local, _) if has_baseline => {
                Weight::Unproven
            }
            (_, None) if self.dependencies_behind(unit, error).next().is_some() => Weight::Unproven,
            _ => Weight::Ignored,
        }
    }

    /// The linker sees only what is in a program or in a test.
    fn linked_units(&self) -> Set<usize> {
        let is_linked = |unit: &Unit| unit.name == "main" || unit.files != Files::Library;
        let programs = (0..self.build.units.len()).filter(|index| is_linked(&self.build.units[*index]));
        self.build.closure(programs).into_iter().collect()
    }

    /// Each failing unit in the baseline, with the release of Go that the baseline takes.
    fn earlier(&self, failures: &[(usize, Verdict)]) -> Result<Vec<Option<Earlier>>, String> {
        let units = || failures.iter().map(|(index, _)| &self.build.units[*index]);
        let Some(baseline) = self.comparison.baseline.filter(|_| !failures.is_empty()) else {
            return Ok(units().map(|_| None).collect());
        };
        let checkers =
            self.subject.analyzer.checkers.of(&baseline.project).map_err(|error| error.headline())?;
        let (checker, view) = (&checkers[self.target.0], baseline.view());
        let patched = &edited_in_vendor(Subject { outcome: baseline, ..self.subject });
        let built = evidence::built(view, checker.platform(), true);
        let key = |unit: &Unit| {
            let renamed = self.subject.project().renamed_in(&baseline.project, unit.path);
            (renamed.filter(|_| unit.module.is_main()).unwrap_or(unit.path), unit.files)
        };
        let build = Units { view, platform: checker.platform(), patched, swaps: &[] }
            .only(units().map(key).filter(|(path, _)| built.contains(path)));
        let positions: Vec<Option<usize>> =
            units().map(key).map(|(path, files)| build.position(path, files)).collect();
        let mut verdicts =
            checker.verdicts(&build, &positions.iter().flatten().copied().collect::<Vec<_>>())?.into_iter();
        let earlier = |(unit, position): (&Unit, Option<usize>)| {
            let old = &build.units[position?];
            let Verdict { errors, reaches_c, .. } = verdicts.next()?;
            Some(Earlier {
                messages: errors.into_iter().map(|error| error.text).collect(),
                reaches_c,
                is_same: (old.source, old.own_code) == (unit.source, unit.own_code),
            })
        };
        Ok(units().zip(positions).map(earlier).collect())
    }
}
