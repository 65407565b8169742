//! What has become of each advisory. It is read from the projects after the plan, and not from what the search meant.

use super::security::{Exposed, Search};
use crate::advisories::Database;
use crate::findings::{AdvisoryRow, AdvisoryStatus, Gap, Held, Hint, HoldReason, Note, Report};
use crate::formats::advisory::{self, Advisory, STANDARD_LIBRARY};
use crate::formats::module::{major_fits, path_for_major};
use crate::formats::{Name, Version};
use crate::io::Lack;
use crate::report::{advisories as words, holds};
use crate::resolve::{Outcome, View};
use crate::rules::vulnerable_version::{self, Exposure, exposures};
use crate::rules::{Analysis, not_checked};
use crate::solve::newest::Hold;
use crate::solve::{DeadEnd, Obstacle};

/// A status and its explanation, with the hold where one is the reason.
type Fate = (AdvisoryStatus, String, Option<Held>);

pub fn add_to(report: &mut Report, search: &Search, base: &[Analysis], after: &[Analysis], is_written: bool) {
    let Some(database) = &base[0].analyzer.advisories else { return };
    let left: Vec<_> = after.iter().map(|part| exposures(&part.analyzer, &part.outcome)).collect();
    let mut rows = Vec::new();
    for found @ Exposed { exposure, parts, .. } in &search.exposures {
        let (Exposure { advisory, module, packages, .. }, part) = (exposure, &base[parts[0]]);
        let views = || parts.iter().flat_map(|index| &after[*index].outcome.views);
        let mut others = parts.iter().flat_map(|index| left[*index].values());
        let (status, message, held) = if packages.is_empty() {
            (AdvisoryStatus::NotImported, words::NOT_IMPORTED.to_owned(), None)
        } else if others.any(|other| exposure.is_continued_by(other))
            || views().any(|view| is_still_forked(exposure, view))
        {
            why_it_stays(found, part)
        } else {
            (AdvisoryStatus::Fixed, words::cleared(cleared_at(exposure, views())), None)
        };
        report.complete &=
            status != AdvisoryStatus::Unknown && held.iter().all(|row| row.reason < HoldReason::Unknown);
        if status < AdvisoryStatus::Fixed || (status == AdvisoryStatus::Fixed && !is_written) {
            let mut finding = vulnerable_version::diagnose(part.subject(), exposure.clone()).finding;
            finding.notes.push(Note::Text(message.clone()));
            report.findings.push(finding);
            report.falls_short = report.falls_short.max(Some(status != AdvisoryStatus::Unknown));
        }
        rows.push(AdvisoryRow {
            id: advisory.id.to_string(),
            aliases: advisory.aliases.clone(),
            summary: advisory.summary.clone(),
            path: module.path,
            version: module.version,
            status,
            called: database.called.contains(&advisory.id),
            by: held.map(|row| row.by).unwrap_or_default(),
            message,
        });
    }
    report.advisories = Some(rows);
    admit_unmatched(report, database, &search.unmatched_ids);
    let accepted = &base[0].analyzer.policy.accepted_advisories;
    report.notices.extend(standard_library(database, &base[0].outcome));
    report.notices.extend(accepted.iter().filter(|accepted| accepted.has_expired()).map(words::expired));
    report.notices.extend(database.modified.map(words::age));
}

/// A higher requirement does not change the code of a fork.
fn is_still_forked(exposure: &Exposure, view: &View) -> bool {
    let selected = view.graph().selection(exposure.module.path);
    let replace = selected.and_then(|selected| view.scope().replacement(selected));
    exposure.is_doubtful && replace.is_some() && replace == exposure.replace
}

fn cleared_at<'a>(exposure: &Exposure, views: impl Iterator<Item = &'a View>) -> Option<Version> {
    let releases =
        views.filter_map(|view| view.scope().release(view.graph().selection(exposure.selected.path)?));
    releases.map(|release| release.version).filter(|version| *version > exposure.module.version).min()
}

fn why_it_stays(Exposed { exposure, is_sought, dead_end, .. }: &Exposed, part: &Analysis) -> Fate {
    let Exposure { advisory, module, is_doubtful, .. } = exposure;
    let next = advisory.fixes_above(module.version).first().copied();
    // Trivy and Grype name a fix in another major by its version alone.
    let later_major = next
        .filter(|fixed| !major_fits(&module.path, *fixed) && !module.version.is_incompatible())
        .map(|fixed| Name::from(&path_for_major(&module.path, fixed.major())));
    let (status, message) = match (part.analyzer.policy.acceptance(advisory), dead_end) {
        (Some(acceptance), _) => (AdvisoryStatus::Suppressed, words::accepted(acceptance)),
        _ if advisory.has_only_commits => (AdvisoryStatus::Unknown, words::ONLY_COMMITS.to_owned()),
        _ if *is_doubtful => (AdvisoryStatus::Unknown, words::FORK.to_owned()),
        _ if !is_sought => (AdvisoryStatus::NoFix, words::without_fix(advisory)),
        (_, Some(dead_end)) if later_major.is_some() && is_unreleased(&dead_end.obstacle) => {
            let advisory = Advisory { fixed_elsewhere: Vec::from_iter(later_major), ..advisory.clone() };
            (AdvisoryStatus::NoFix, words::without_fix(&advisory))
        }
        (_, None) => (AdvisoryStatus::Blocked, words::STILL_THERE.to_owned()),
        (_, Some(DeadEnd { obstacle, is_cut_short, .. })) => {
            let hold = Hold {
                module: *module,
                latest: None,
                next,
                obstacle: obstacle.clone(),
                is_cut_short: *is_cut_short,
            };
            let row = holds::row(&hold, &[&part.outcome]);
            let is_unknown = row.reason == HoldReason::Unknown;
            let status = if is_unknown { AdvisoryStatus::Unknown } else { AdvisoryStatus::Blocked };
            return (status, row.message.clone(), Some(row));
        }
    };
    (status, message, None)
}

fn is_unreleased(obstacle: &Obstacle) -> bool {
    match obstacle {
        Obstacle::Unavailable(failure) => failure.lack == Lack::Absent,
        other => matches!(other, Obstacle::NoRelease),
    }
}

/// An id that nothing knows may be mistyped, or newer than the database, so it is no clean result.
fn admit_unmatched(report: &mut Report, database: &Database, ids: &[String]) {
    let (known, unknown): (Vec<_>, Vec<_>) = ids.iter().cloned().partition(|id| database.knows(id));
    report.notices.extend(known.iter().map(|id| words::does_not_apply(id)));
    if !unknown.is_empty() {
        let notes = vec![Note::Hint(Hint::CheckId)];
        report.findings.push(not_checked::gap(Gap::UnknownIds(unknown), notes, [], false).finding);
    }
}

/// The standard library is judged by the release of Go in use, whatever is imported.
fn standard_library(database: &Database, outcome: &Outcome) -> Option<String> {
    let go = outcome.project.go.as_ref()?.version;
    let version = advisory::version(&go.to_string().replacen("rc", ".0-rc.", 1)).ok()?;
    let mut open = database.advisories_for(STANDARD_LIBRARY.into());
    open.retain(|advisory| advisory.affects(version));
    open.dedup_by_key(|advisory| advisory.id);
    let fixes = open.iter().flat_map(|advisory| advisory.fixes_above(version));
    let cleared_by = fixes.filter(|fixed| open.iter().all(|advisory| !advisory.affects(*fixed))).min();
    (!open.is_empty()).then(|| words::standard_library(go, open.len(), cleared_by))
}
