//! The errors that earlier builds have told. A later build that has one too only joins that finding.

use super::{Break, Failing};
use crate::findings::Status;
use crate::formats::target::Target;
use crate::formats::{Map, Name, Set, distinct};
use crate::rules::{Cause, Diagnosis};
use crate::types::{Build, TypeError};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Occurrence {
    package: Name,
    line: u32,
    column: u32,
    message: Name,
}

impl Occurrence {
    fn of(package: Name, error: &TypeError) -> Self {
        Self { package, line: error.line, column: error.column, message: Name::from(&error.text) }
    }
}

pub(super) struct Told {
    /// The position of the finding that has each error as new, or without a change at all.
    new: Map<Occurrence, usize>,
    inherited: Map<Occurrence, usize>,
    packages: Set<Name>,
    /// How many of the findings, from the first, come from builds that are not lenient.
    strict_count: usize,
    /// The errors that this build has too, each with the position of its finding.
    shared: Vec<(usize, Occurrence)>,
}

impl Told {
    pub fn new(diagnoses: &[Diagnosis], strict_count: usize) -> Self {
        let (new, inherited, packages, shared) = Default::default();
        let mut told = Self { new, inherited, packages, strict_count, shared };
        for (position, Diagnosis { finding, .. }) in diagnoses.iter().enumerate() {
            let is_inherited = finding.status == Some(Status::Inherited);
            let errors = if is_inherited { &mut told.inherited } else { &mut told.new };
            for error in &finding.compile_errors {
                let message = Name::from(&error.message);
                let at =
                    Occurrence { package: error.package, line: error.line, column: error.column, message };
                errors.entry(at).or_insert(position);
                told.packages.insert(error.package);
            }
        }
        told
    }

    pub fn has_package(&self, package: Name) -> bool {
        self.packages.contains(&package)
    }

    pub fn has_error(&self, package: Name, error: &TypeError) -> bool {
        self.has_package(package) && self.new.contains_key(&Occurrence::of(package, error))
    }

    /// For a lenient build: takes out the errors that the host has too, which saves the proof that they count
    /// here. One that only a derived build has told needs that proof, or a hold would name builds that never compiled.
    pub fn take_errors_of_strict_builds(&mut self, build: &Build, failing: &mut Vec<Failing>) {
        for Failing { unit, verdict } in failing.iter_mut() {
            let package = build.units[*unit].path;
            if self.has_package(package) {
                verdict
                    .errors
                    .retain(|error| !self.take_error_of_strict_build(Occurrence::of(package, error)));
            }
        }
        failing.retain(|failing| !failing.verdict.errors.is_empty());
    }

    /// An error that is old in another build may be new in this one, so that is noted and not taken.
    fn take_error_of_strict_build(&mut self, error: Occurrence) -> bool {
        if let Some(&position) = self.new.get(&error) {
            return position < self.strict_count && self.take_error(error);
        }
        if let Some(&position) = self.inherited.get(&error) {
            self.shared.push((position, error));
        }
        false
    }

    /// For a lenient build: takes out the errors that count here and are told already.
    pub fn take_errors(&mut self, build: &Build, breaks: &mut Vec<Break>) {
        for found in breaks.iter_mut() {
            let package = build.units[found.unit].path;
            found.errors.retain(|error| !self.take_error(Occurrence::of(package, error)));
            found.unproven.retain(|error| !self.take_error(Occurrence::of(package, error)));
        }
        breaks.retain(|found| found.all_errors().next().is_some());
    }

    fn take_error(&mut self, error: Occurrence) -> bool {
        let Some(&position) = self.new.get(&error) else { return false };
        self.shared.push((position, error));
        true
    }

    /// Takes out the breaks of which every error is told, which saves the search for their blame.
    pub fn take_breaks(&mut self, build: &Build, breaks: &mut Vec<Break>) {
        breaks.retain(|found| !self.take_break(build.units[found.unit].path, found));
    }

    fn take_break(&mut self, package: Name, found: &Break) -> bool {
        let told = if found.is_inherited { &self.inherited } else { &self.new };
        let mut shared = Vec::new();
        for error in found.all_errors().map(|error| Occurrence::of(package, error)) {
            let Some(&position) = told.get(&error) else { return false };
            shared.push((position, error));
        }
        self.shared.extend(shared);
        true
    }

    /// Gives the findings their causes in this build. `diagnoses` are those that it was made from.
    pub fn add_causes(self, diagnoses: &mut [Diagnosis], target: Target) {
        let mut by_finding: Map<usize, Set<(Name, Name)>> = Map::default();
        for (position, error) in self.shared {
            by_finding.entry(position).or_default().insert((error.package, error.message));
        }
        for (position, errors) in by_finding {
            let causes = &mut diagnoses[position].causes;
            let is_shared =
                |cause: &&Cause| cause.error.is_empty() || errors.contains(&(cause.subject, cause.error));
            let here = causes.iter().filter(is_shared).map(|cause| Cause { build: Some(target), ..*cause });
            causes.extend(distinct(here));
        }
    }
}
