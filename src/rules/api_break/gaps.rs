//! What the type check could not cover.

use std::collections::BTreeSet;

use super::{Check, Failing};
use crate::findings::{Gap, Hint, Label, Note};
use crate::formats::{Module, Name, distinct};
use crate::rules::{Diagnosis, evidence, not_checked};
use crate::types::{ErrorKind, Files, TypeError, UnitId};

impl Check<'_> {
    pub(super) fn excluded_by_constraints(&self, packages: Vec<Name>) -> Option<Diagnosis> {
        if packages.is_empty() {
            return None;
        }
        let packages = distinct(packages);
        let gap = Gap::Constraints { platform: self.checker.platform().name(), packages: packages.clone() };
        let mut diagnosis =
            not_checked::gap(gap, vec![Note::Hint(Hint::NameTags)], packages.iter().copied(), false);
        let view = self.units.view;
        diagnosis.finding.modules =
            distinct(packages.iter().filter_map(|path| view.packages.get(*path)?.module()));
        let first = diagnosis.finding.modules.first().unwrap_or(&view.graph().mains[0]);
        diagnosis.finding.location = self.subject.locate(view.graph(), *first, Label::NotTypeChecked);
        if self.subject.explains {
            diagnosis.finding.import_chain = evidence::import_chain(view, &packages);
        }
        diagnosis.finding.packages = packages;
        Some(diagnosis)
    }

    pub(super) fn unknown_c_types(&self, packages: Vec<Name>) -> Option<Diagnosis> {
        let packages = distinct(packages);
        let first = self.build.find(*packages.first()?, Files::Library);
        let notes = vec![Note::Hint(Hint::AskTheCompiler)];
        let mut diagnosis =
            not_checked::gap(Gap::CTypes(packages.clone()), notes, packages.iter().copied(), false);
        if let Some(unit) = first {
            // The search learns from these that the versions do not go together.
            diagnosis.finding.modules = self.checker.modules_used_by(&self.build, unit);
            diagnosis.finding.modules.retain(|module| !module.is_main());
        }
        diagnosis.finding.packages = packages;
        Some(diagnosis)
    }

    /// For errors of the project's code that a release which was not looked at might end.
    pub(super) fn unsearched_releases(
        &self,
        unit: UnitId,
        errors: &[TypeError],
        modules: &[Module],
    ) -> Option<Diagnosis> {
        let unit = &self.build.units[unit];
        let error = errors
            .iter()
            .find(|error| self.dependencies_behind(unit, error).any(|module| modules.contains(&module)))?;
        let gap = Gap::UntriedReleases {
            file: if unit.module.is_main() {
                self.name_in_project(unit, error.file)
            } else {
                format!("{}/{}", unit.path, error.file)
            },
            line: error.line,
            modules: modules.iter().map(|module| module.path).collect(),
        };
        let mut diagnosis = not_checked::gap(gap, vec![Note::Text(error.text.clone())], [unit.path], false);
        diagnosis.finding.modules = modules.to_vec();
        Some(diagnosis)
    }

    pub(super) fn unread_packages(&self, failing: &[Failing]) -> Vec<Diagnosis> {
        let mut gaps = Vec::new();
        for Failing { unit, verdict } in failing {
            if let Some(why) = &verdict.failure {
                let path = self.build.units[*unit].path;
                gaps.push(not_checked::gap(Gap::Package(path), vec![Note::Text(why.clone())], [path], true));
            }
        }
        gaps
    }

    /// The files of the project that could not be parsed.
    pub(super) fn unparsed_files(&self, failing: &[Failing]) -> Vec<Diagnosis> {
        let mut files = BTreeSet::new();
        for Failing { unit, verdict } in failing {
            let unit = &self.build.units[*unit];
            if unit.module.is_main() {
                let errors = verdict.errors.iter().filter(|error| error.kind == ErrorKind::Syntax);
                files.extend(errors.map(|error| self.name_in_project(unit, error.file)));
            }
        }
        let gap =
            |file: &String| not_checked::gap(Gap::Syntax(file.clone()), Vec::new(), [file.into()], false);
        files.iter().map(gap).collect()
    }
}
