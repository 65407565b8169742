//! `modclash upgrade --security`: which advisories are to be cleared, and what has become of each.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::config::Config;
use super::repository::Repository;
use super::session::Session;
use crate::advisories::{Database, PUBLIC_DATABASE};
use crate::error::Result;
use crate::findings::{AdvisoryRow, AdvisoryStatus, Gap, HoldReason, Note, Notice, Report};
use crate::formats::advisory::{self, Advisory, STANDARD_LIBRARY};
use crate::formats::{Module, Name, lock};
use crate::report::{advisories as words, holds};
use crate::resolve::Outcome;
use crate::rules::vulnerable_version::{self, Exposure, exposures};
use crate::rules::{Analysis, not_checked};
use crate::solve::least::{self, Demand, LeastChange};
use crate::solve::newest::Hold;
use crate::solve::{Goal, Solver};

pub struct Sources {
    pub reports: Vec<PathBuf>,
    /// If there are any, only these advisories are to be cleared.
    pub ids: Vec<String>,
}

/// The database that `--db` or the configuration names. Without one, no request is made.
pub(super) fn configured(session: &Session, config: &Config) -> Result<Option<Arc<Database>>> {
    let configured = config.database.as_deref().zip(config.path.parent());
    let place =
        session.settings.database.as_deref().map(|place| (place, session.folder.as_path())).or(configured);
    place
        .map(|(place, folder)| {
            Database::open(place, folder, session.settings.offline, session.settings.timeout).map(Arc::new)
        })
        .transpose()
}

/// Fails if the database could not be read, and names the entries that could not be understood.
pub(super) fn admit_gaps(repository: &Repository, report: &mut Report) -> Result<()> {
    let Some(database) = &repository.advisories else { return Ok(()) };
    database.check()?;
    let malformed = lock(&database.malformed).clone();
    let (gap, notes) = (Gap::Advisories(malformed.len()), malformed.iter().take(3).cloned().map(Note::Text));
    report
        .findings
        .extend((!malformed.is_empty()).then(|| not_checked::gap(gap, notes.collect(), [], false).finding));
    report.conclude();
    Ok(())
}

impl Sources {
    pub(super) fn open(&self, session: &Session, config: &Config) -> Result<Arc<Database>> {
        if !self.reports.is_empty() {
            let paths: Vec<PathBuf> = self
                .reports
                .iter()
                .map(|path| if path.as_os_str() == "-" { path.clone() } else { session.folder.join(path) })
                .collect();
            return Database::of_reports(&paths).map(Arc::new);
        }
        let default = || {
            let place = std::env::var("GOVULNDB")
                .ok()
                .filter(|place| !place.is_empty())
                .unwrap_or(PUBLIC_DATABASE.into());
            Database::open(&place, &session.folder, session.settings.offline, session.settings.timeout)
                .map(Arc::new)
        };
        configured(session, config)?.map_or_else(default, Ok)
    }
}

pub struct Search {
    /// Each with the project that has it, and the position of its demand if it is to be cleared.
    exposures: Vec<(usize, Exposure, Option<usize>)>,
    pub change: LeastChange,
}

fn may_have_a_fix(Exposure { advisory, module, .. }: &Exposure) -> bool {
    !advisory.fixes_above(module.version).is_empty()
        || advisory.intervals.iter().all(|interval| interval.last_affected.is_some())
}

impl Search {
    pub fn run(
        solver: &mut Solver,
        base: &[Analysis],
        covered: &[&Outcome],
        sources: &Sources,
        limits: &Goal,
    ) -> Self {
        let mut found: BTreeMap<(Name, Module), (usize, Exposure)> = BTreeMap::new();
        for (index, part) in base.iter().enumerate().filter(|(_, part)| {
            covered.iter().any(|outcome| outcome.project.home() == part.outcome.project.home())
        }) {
            let listed = part.analyzer.advisories.as_ref().and_then(|database| database.found.as_ref());
            let is_asked = |advisory: &Advisory| {
                listed.is_none_or(|ids| ids.contains(&advisory.id))
                    && (sources.ids.is_empty() || sources.ids.iter().any(|id| advisory.is_called(id)))
            };
            for (key, exposure) in exposures(&part.analyzer, &part.outcome)
                .into_iter()
                .filter(|(_, exposure)| is_asked(&exposure.advisory))
            {
                if found.get(&key).is_none_or(|(_, known)| known.packages.is_empty()) {
                    found.insert(key, (index, exposure));
                }
            }
        }
        for id in sources
            .ids
            .iter()
            .filter(|id| !found.values().any(|(_, exposure)| exposure.advisory.is_called(id)))
        {
            base[0].analyzer.notice(Notice::Text(words::not_found(id)));
        }
        let (mut demands, mut goal, mut exposures) = (Vec::new(), limits.clone(), Vec::new());
        for (index, exposure) in found.into_values() {
            let (Analysis { analyzer, outcome, .. }, module) = (&base[index], exposure.module);
            let is_sought = !exposure.packages.is_empty()
                && !exposure.is_fork
                && analyzer.policy.acceptance(&exposure.advisory).is_none()
                && may_have_a_fix(&exposure);
            if is_sought {
                let is_pinned = outcome
                    .graph()
                    .selection(module.path)
                    .and_then(|selected| outcome.view().scope().replacement(selected))
                    .is_some();
                goal.pins.extend(is_pinned.then_some(module.path));
                demands.push(Demand::Clear(module, exposure.advisory.clone()));
            }
            exposures.push((index, exposure, is_sought.then(|| demands.len() - 1)));
        }
        Self { exposures, change: least::meet(solver, &demands, &goal) }
    }

    /// Each status is read from the projects after the plan, and not from what the search meant.
    pub fn tell(&self, base: &[Analysis], after: &[Analysis], is_written: bool, report: &mut Report) {
        let Some(database) = &base[0].analyzer.advisories else { return };
        let left: Vec<Exposure> = after
            .iter()
            .flat_map(|part| exposures(&part.analyzer, &part.outcome).into_values())
            .filter(|left| !left.packages.is_empty())
            .collect();
        let mut rows = Vec::new();
        for (index, exposure @ Exposure { advisory, module, packages, is_fork }, demand) in &self.exposures {
            let (part, outcome, mut by) = (&base[*index], &after[*index].outcome, Vec::new());
            let stays =
                left.iter().any(|left| (left.advisory.id, left.module.path) == (advisory.id, module.path));
            let (status, message) = match (
                part.analyzer.policy.acceptance(advisory),
                demand.and_then(|demand| self.change.unmet.get(&demand)),
            ) {
                _ if packages.is_empty() => (AdvisoryStatus::NotImported, words::NOT_IMPORTED.to_owned()),
                _ if !stays => {
                    let reached = outcome
                        .graph()
                        .selection(module.path)
                        .map(|selected| outcome.view().scope().in_effect(selected).version);
                    (
                        AdvisoryStatus::Fixed,
                        words::cleared(reached.filter(|version| !advisory.affects(*version))),
                    )
                }
                (Some(acceptance), _) => (AdvisoryStatus::Suppressed, words::accepted(acceptance)),
                _ if *is_fork => (AdvisoryStatus::Unknown, words::FORK.to_owned()),
                _ if demand.is_none() => (AdvisoryStatus::NoFix, words::without_fix(advisory)),
                (_, None) => (AdvisoryStatus::Blocked, words::STILL_THERE.to_owned()),
                (_, Some(dead_end)) => {
                    let next = advisory.fixes_above(module.version).first().copied();
                    let hold = Hold {
                        module: *module,
                        latest: None,
                        next,
                        obstacle: dead_end.obstacle.clone(),
                        is_cut_short: dead_end.is_cut_short,
                    };
                    let row = holds::row(&hold, &[&part.outcome]);
                    report.complete &= row.reason < HoldReason::Unknown;
                    by = row.by;
                    (
                        if row.reason == HoldReason::Unknown {
                            AdvisoryStatus::Unknown
                        } else {
                            AdvisoryStatus::Blocked
                        },
                        row.message,
                    )
                }
            };
            report.complete &= status != AdvisoryStatus::Unknown;
            if status < AdvisoryStatus::Fixed || (status == AdvisoryStatus::Fixed && !is_written) {
                let mut finding = vulnerable_version::diagnose(part.subject(), exposure.clone()).finding;
                finding.notes.push(Note::Text(message.clone()));
                report.findings.push(finding);
                report.falls_short = report.falls_short.max(Some(status != AdvisoryStatus::Unknown));
            }
            let (id, aliases, summary) =
                (advisory.id.to_string(), advisory.aliases.clone(), advisory.summary.clone());
            rows.push(AdvisoryRow {
                id,
                aliases,
                summary,
                path: module.path,
                version: module.version,
                status,
                called: database.called.contains(&advisory.id),
                by,
                message,
            });
        }
        report.advisories = Some(rows);
        let expired = base[0]
            .analyzer
            .policy
            .accepted_advisories
            .iter()
            .filter(|accepted| accepted.has_expired())
            .map(words::expired);
        report.notices.extend(
            standard_library(database, &base[0].outcome)
                .into_iter()
                .chain(expired)
                .chain(database.modified.map(words::age)),
        );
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
