//! What the type check could not cover.

use std::collections::BTreeSet;

use super::Check;
use crate::findings::{Gap, Hint, Label, Note};
use crate::formats::{Module, Name, distinct};
use crate::rules::{Diagnosis, evidence, not_checked};
use crate::types::{ErrorKind, Files, TypeError, Verdict};

impl Check<'_> {
    pub(super) fn excluded_by_constraints(&self, packages: Vec<Name>) -> Option<Diagnosis> {
        let packages = Some(distinct(packages)).filter(|packages| !packages.is_empty())?;
        let gap = Gap::Constraints { platform: self.checker.platform().name(), packages: packages.clone() };
        let mut diagnosis =
            not_checked::gap(gap, vec![Note::Hint(Hint::NameTags)], packages.iter().copied(), false);
        let view = self.units.view;
        diagnosis.finding.modules =
            distinct(packages.iter().filter_map(|path| view.packages.get(*path)?.module()));
        let first = diagnosis.finding.modules.first().unwrap_or(&view.graph().mains[0]);
        diagnosis.finding.location = self.subject.locate(view.graph(), *first, Label::NotTypeChecked);
        diagnosis.finding.import_chain =
            if self.subject.explains { evidence::import_chain(view, &packages) } else { Vec::new() };
        diagnosis.finding.packages = packages;
        Some(diagnosis)
    }

    pub(super) fn unknown_c_types(&self, packages: Vec<Name>) -> Option<Diagnosis> {
        let packages = distinct(packages);
        let first = self.build.position(*packages.first()?, Files::Library);
        let notes = vec![Note::Hint(Hint::AskTheCompiler)];
        let mut diagnosis =
            not_checked::gap(Gap::CTypes(packages.clone()), notes, packages.iter().copied(), false);
        // The search learns from these that the versions do not go together.
        let used = first.map(|unit| self.checker.modules_behind(&self.build, unit, None));
        diagnosis.finding.modules = used.into_iter().flatten().filter(|module| !module.is_main()).collect();
        diagnosis.finding.packages = packages;
        Some(diagnosis)
    }

    /// For errors of the project's code that a release which was not looked at might end.
    pub(super) fn unsearched_releases(
        &self,
        unit: usize,
        errors: &[TypeError],
        modules: &[Module],
    ) -> Option<Diagnosis> {
        let unit = &self.build.units[unit];
        let error = errors
            .iter()
            .find(|error| self.dependencies_behind(unit, error).any(|module| modules.contains(&module)))?;
        let gap = Gap::UntriedReleases {
            file: self.subject.project().name_of(&unit.folder().path().join(error.file)),
            line: error.line,
            modules: modules.iter().map(|module| module.path).collect(),
        };
        let mut diagnosis = not_checked::gap(gap, vec![Note::Text(error.text.clone())], [unit.path], false);
        diagnosis.finding.modules = modules.to_vec();
        Some(diagnosis)
    }

    /// Files that could not be opened, and those of the project that could not be parsed.
    pub(super) fn unread_files(&self, failures: &[(usize, Verdict)]) -> Vec<Diagnosis> {
        let (mut gaps, mut unparsed) = (Vec::new(), BTreeSet::new());
        for (index, verdict) in failures {
            let unit = &self.build.units[*index];
            if let Some(why) = &verdict.failure {
                gaps.push(not_checked::gap(
                    Gap::Package(unit.path),
                    vec![Note::Text(why.clone())],
                    [unit.path],
                    true,
                ));
            }
            let errors = verdict
                .errors
                .iter()
                .filter(|message| unit.module.is_main() && message.kind == ErrorKind::Syntax);
            unparsed.extend(
                errors.map(|error| self.subject.project().name_of(&unit.folder().path().join(error.file))),
            );
        }
        for file in &unparsed {
            gaps.push(not_checked::gap(Gap::Syntax(file.clone()), Vec::new(), [file.into()], false));
        }
        gaps
    }
}
