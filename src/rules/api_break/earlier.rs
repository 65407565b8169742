//! What the failing units were like in the baseline.

use super::{Check, Failing, edited_in_vendor};
use crate::formats::target::BuildSpec;
use crate::formats::{Name, Set};
use crate::resolve::Outcome;
use crate::rules::{Subject, evidence};
use crate::types::{Files, Unit, UnitId, Units, Verdict};

/// A unit as it was in the baseline. The default stands for one that the baseline does not build.
#[derive(Default)]
pub(super) struct Earlier {
    /// The messages of its errors.
    pub messages: Set<String>,
    /// The unit has the same files. For the project's code, so has all of the project that it imports.
    pub is_same: bool,
    pub reaches_c: bool,
}

impl Earlier {
    fn new(now: &Unit, old: &Unit, verdict: Verdict) -> Self {
        Self {
            messages: verdict.errors.into_iter().map(|error| error.text).collect(),
            is_same: old.source == now.source && old.own_code == now.own_code,
            reaches_c: verdict.reaches_c,
        }
    }
}

impl Check<'_> {
    /// One entry for each failing unit. The baseline is checked with the release of Go that it takes.
    pub(super) fn earlier(&self, failing: &[Failing]) -> Result<Vec<Earlier>, String> {
        let mut earlier: Vec<Earlier> = failing.iter().map(|_| Earlier::default()).collect();
        let Some(baseline) = self.comparison.baseline else { return Ok(earlier) };
        if failing.is_empty() {
            return Ok(earlier);
        }
        let checker = self.checker_of(baseline)?;
        let view = baseline.view();
        let patched = &edited_in_vendor(Subject { outcome: baseline, ..self.subject });
        let built = evidence::built_with_tools(
            view,
            &BuildSpec { platform: checker.platform().clone(), ..self.spec.clone() },
        );
        let wanted: Vec<(Name, Files)> =
            failing.iter().map(|failing| self.called_in(baseline, failing.unit)).collect();
        let units = Units { view, platform: checker.platform(), patched, ..self.units };
        let build = units.only(wanted.iter().copied().filter(|(path, _)| built.contains(path)));

        let found: Vec<Option<UnitId>> =
            wanted.iter().map(|&(path, files)| build.find(path, files)).collect();
        let present: Vec<UnitId> = found.iter().flatten().copied().collect();
        let mut verdicts = checker.verdicts(&build, &present)?.into_iter();
        for (position, old) in found.into_iter().enumerate() {
            if let Some(old) = old
                && let Some(verdict) = verdicts.next()
            {
                let now = &self.build.units[failing[position].unit];
                earlier[position] = Earlier::new(now, &build.units[old], verdict);
            }
        }
        Ok(earlier)
    }

    /// What a unit is called in the baseline, where the project's module may have had another path.
    pub(super) fn called_in(&self, baseline: &Outcome, id: UnitId) -> (Name, Files) {
        let unit = &self.build.units[id];
        if unit.module.is_main()
            && let Some(path) = self.subject.project().renamed_in(&baseline.project, unit.path)
        {
            return (path, unit.files);
        }
        (unit.path, unit.files)
    }
}
