//! Compile errors that come from edits to vendor/, and from no version of any module.

use super::swaps::Recheck;
use super::{Break, Check};
use crate::findings::{Finding, Fix, FixKind, FixSummary, Headline, Label, Note, Rule, Severity, Status};
use crate::formats::{Set, distinct};
use crate::resolve::scenario::commands;
use crate::rules::{Diagnosis, Problem};
use crate::types::Units;

impl Check<'_> {
    /// Takes the breaks that the modules themselves do not have, and makes one finding of them.
    pub(super) fn take_vendor_edits(&self, breaks: &mut Vec<Break>) -> Result<Option<Diagnosis>, String> {
        if self.units.patched.is_empty() {
            return Ok(None);
        }
        let mut taken = Vec::new();
        for mut found in std::mem::take(breaks) {
            if self.comes_from_vendor_edits(&found)? {
                found.errors.append(&mut found.unproven);
                taken.push(found);
            } else {
                breaks.push(found);
            }
        }
        if taken.is_empty() {
            return Ok(None);
        }
        Ok(Some(self.vendor_edits(&taken)))
    }

    fn comes_from_vendor_edits(&self, found: &Break) -> Result<bool, String> {
        // A change that breaks a patch is to blame like any other.
        if self.subject.is_predicted() && !found.is_inherited {
            return Ok(false);
        }
        let unit = &self.build.units[found.unit];
        let unpatched = Units { patched: &Set::default(), ..self.units };
        let Some(released) = Recheck::of(self.checker, unpatched, unit.path, unit.files)? else {
            return Ok(false);
        };
        let left: Set<&str> = released.verdict.errors.iter().map(|error| error.text.as_str()).collect();
        Ok(!found.all_errors().any(|error| left.contains(error.text.as_str())))
    }

    fn vendor_edits(&self, breaks: &[Break]) -> Diagnosis {
        let needed = self.build.closure(breaks.iter().map(|found| found.unit));
        let units = needed.into_iter().map(|id| &self.build.units[id]);
        let edited: Vec<_> = units.filter(|unit| self.units.patched.contains(&unit.path)).collect();
        let modules = distinct(edited.iter().map(|unit| unit.module));
        let packages = distinct(breaks.iter().map(|found| self.build.units[found.unit].path));
        let folders =
            edited.iter().map(|unit| self.subject.project().name_of(unit.folder().path())).collect();
        let commands = commands::vendor(self.subject.outcome).into_iter().collect();
        let message = Headline::EditedVendor(modules.clone());
        let graph = self.units.view.graph();
        let finding = Finding {
            location: modules
                .first()
                .and_then(|module| self.subject.locate(graph, *module, Label::DiffersInVendor)),
            status: self.subject.is_predicted().then_some(Status::Inherited),
            notes: vec![Note::CompilesWithoutEdits(folders)],
            compile_errors: self.compile_errors(breaks),
            fixes: vec![Fix::ready(FixKind::Tidy, FixSummary::RewriteVendor, modules.clone(), commands)],
            packages,
            modules,
            ..Finding::new(Rule::ApiBreak, Severity::Error, message)
        };
        Diagnosis::of_compile_errors(finding, Problem::Unsearched)
    }
}
