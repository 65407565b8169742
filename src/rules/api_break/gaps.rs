//! What the type check could not cover.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Check;
use crate::formats::text::listing;
use crate::formats::{Name, distinct};
use crate::outside::helper::Verdict;
use crate::rules::{Diagnosis, evidence, not_checked};

impl Check<'_> {
    pub(super) fn excluded_by_constraints(&self, packages: Vec<Name>) -> Option<Diagnosis> {
        let packages = distinct(packages);
        let message = format!(
            "build constraints for {} leave out what {} needs",
            self.checker.platform.name(),
            listing(&packages, 2)
        );
        let advice = "if the project is built with tags or for another platform, pass --tags or --platform";
        let mut diagnosis = not_checked::gap(message, vec![advice.into()], packages.iter().copied(), false);
        let view = self.planner.view;
        diagnosis.finding.modules =
            distinct(packages.iter().filter_map(|path| view.packages.get(*path)?.module()));
        diagnosis.finding.location =
            self.subject.locate(view.graph(), *diagnosis.finding.modules.first()?, "was not type-checked");
        diagnosis.finding.import_chain =
            if self.subject.explains { evidence::import_chain(view, &packages) } else { Vec::new() };
        diagnosis.finding.packages = packages;
        Some(diagnosis)
    }

    /// Files that could not be opened, and those of the project that could not be parsed.
    pub(super) fn unread_files(&self, failures: &[(usize, Arc<Verdict>)]) -> Vec<Diagnosis> {
        let (mut gaps, mut unparsed) = (Vec::new(), BTreeSet::new());
        for (index, verdict) in failures {
            let unit = &self.plan.units[*index];
            if !verdict.failure.is_empty() {
                let message = format!("{} could not be type-checked", unit.path);
                gaps.push(not_checked::gap(message, vec![verdict.failure.clone()], [unit.path], true));
            }
            let errors =
                verdict.messages.iter().filter(|message| unit.module.is_main() && message.is_syntax_error());
            unparsed.extend(errors.map(|error| self.subject.project().name_of(&unit.dir().join(error.file))));
        }
        for file in &unparsed {
            let message = format!("{file} has a syntax error, so it was not type-checked");
            gaps.push(not_checked::gap(message, Vec::new(), [file.into()], false));
        }
        gaps
    }
}
