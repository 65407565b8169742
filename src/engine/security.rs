//! `modclash upgrade --security`: which advisories are to be cleared, and what has become of each.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::config::Config;
use super::repository::Repository;
use super::rounds::Rounds;
use super::session::Session;
use crate::advisories::{Database, PUBLIC_DATABASE};
use crate::error::Result;
use crate::findings::{AdvisoryRow, AdvisoryStatus, Gap, HoldReason, Note, Notice, Report};
use crate::formats::advisory::{self, Advisory, STANDARD_LIBRARY};
use crate::formats::modfile::Source;
use crate::formats::module::{major_fits, path_for_major};
use crate::formats::{Name, lock};
use crate::io::Lack;
use crate::report::{advisories as words, holds};
use crate::resolve::{Outcome, View, versions};
use crate::rules::vulnerable_version::{self, Exposure, exposures};
use crate::rules::{Analysis, not_checked};
use crate::solve::focus::{Cohort, Focus};
use crate::solve::least::Demand;
use crate::solve::newest::Hold;
use crate::solve::{DeadEnd, Obstacle};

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
    exposures: Vec<Exposed>,
}

struct Exposed {
    exposure: Exposure,
    /// The projects that have it.
    parts: Vec<usize>,
    is_sought: bool,
    dead_end: Option<DeadEnd>,
}

fn may_have_a_fix(Exposure { advisory, module, .. }: &Exposure) -> bool {
    !advisory.fixes_above(module.version).is_empty()
        || advisory.intervals.iter().all(|interval| interval.last_affected.is_some())
}

impl Search {
    pub fn run(rounds: &mut Rounds, sources: &Sources) -> Self {
        let (base, mut found) = (rounds.base, BTreeMap::<_, Exposed>::new());
        for (index, _) in rounds.covered(base) {
            let part = &base[index];
            let listed = part.analyzer.advisories.as_ref().and_then(|database| database.found.as_ref());
            let is_asked = |advisory: &Advisory| {
                listed.is_none_or(|ids| ids.contains(&advisory.id))
                    && (sources.ids.is_empty() || sources.ids.iter().any(|id| advisory.is_called(id)))
            };
            for (key, exposure) in exposures(&part.analyzer, &part.outcome)
                .into_iter()
                .filter(|(_, exposure)| is_asked(&exposure.advisory))
            {
                let is_sought = !exposure.packages.is_empty()
                    && !exposure.is_doubtful
                    && part.analyzer.policy.acceptance(&exposure.advisory).is_none()
                    && may_have_a_fix(&exposure);
                match found.get_mut(&key).filter(|known| !known.exposure.packages.is_empty()) {
                    Some(known) => known.parts.extend((!exposure.packages.is_empty()).then_some(index)),
                    None => {
                        _ = found
                            .insert(key, Exposed { exposure, parts: vec![index], is_sought, dead_end: None })
                    }
                }
            }
        }
        let mut exposures: Vec<Exposed> = found.into_values().collect();
        let is_found = |id: &&String| exposures.iter().any(|found| found.exposure.advisory.is_called(id));
        for id in sources.ids.iter().filter(|id| !is_found(id)) {
            base[0].analyzer.notice(Notice::Text(words::not_found(id)));
        }
        let (of_forks, mut others): (Vec<&mut Exposed>, Vec<&mut Exposed>) = exposures
            .iter_mut()
            .filter(|found| found.is_sought)
            .partition(|found| found.exposure.selected.path != found.exposure.module.path);
        let (mut demands, mut owners) = (Vec::new(), Vec::new());
        for (owner, Exposed { exposure, .. }) in others.iter().enumerate() {
            let demand = Demand::Clear(exposure.module, exposure.advisory.clone());
            demands.extend(
                members_with(rounds, exposure)
                    .into_iter()
                    .map(|(focus, is_pin)| (focus, demand.clone(), is_pin)),
            );
            owners.resize(demands.len(), owner);
        }
        for (index, dead_end) in rounds.meet(&demands) {
            others[owners[index]].dead_end = Some(dead_end);
        }
        of_forks.into_iter().for_each(|found| found.dead_end = move_fork(rounds, found));
        Self { exposures }
    }

    /// Each status is read from the projects after the plan, and not from what the search meant.
    pub fn tell(&self, base: &[Analysis], after: &[Analysis], is_written: bool, report: &mut Report) {
        let Some(database) = &base[0].analyzer.advisories else { return };
        let left: Vec<_> = after.iter().map(|part| exposures(&part.analyzer, &part.outcome)).collect();
        let mut rows = Vec::new();
        for Exposed { exposure, parts, is_sought, dead_end } in &self.exposures {
            let Exposure { advisory, module, packages, is_doubtful, .. } = exposure;
            let (part, mut by) = (&base[parts[0]], Vec::new());
            let stays = parts
                .iter()
                .flat_map(|index| left[*index].values())
                .any(|left| exposure.is_continued_by(left));
            // A higher requirement does not change the code of a fork.
            let is_still_forked = |view: &View| {
                let replace = view
                    .graph()
                    .selection(module.path)
                    .and_then(|selected| view.scope().replacement(selected));
                *is_doubtful && replace.is_some() && replace == exposure.replace
            };
            let stays =
                stays || parts.iter().flat_map(|index| &after[*index].outcome.views).any(is_still_forked);
            // Trivy and Grype name a fix in another major by its version alone.
            let later_major = advisory.fixes_above(module.version).first().and_then(|fixed| {
                (!major_fits(&module.path, *fixed) && !module.version.is_incompatible())
                    .then(|| Name::from(&path_for_major(&module.path, fixed.major())))
            });
            let (status, message) = match (part.analyzer.policy.acceptance(advisory), dead_end) {
                _ if packages.is_empty() => (AdvisoryStatus::NotImported, words::NOT_IMPORTED.to_owned()),
                _ if !stays => {
                    let views = parts.iter().flat_map(|index| &after[*index].outcome.views);
                    let releases = views.filter_map(|view| {
                        view.scope().release(view.graph().selection(exposure.selected.path)?)
                    });
                    let reached = releases
                        .map(|release| release.version)
                        .filter(|version| *version > module.version)
                        .min();
                    (
                        AdvisoryStatus::Fixed,
                        words::cleared(reached.filter(|version| !advisory.affects(*version))),
                    )
                }
                (Some(acceptance), _) => (AdvisoryStatus::Suppressed, words::accepted(acceptance)),
                _ if advisory.has_only_commits => (AdvisoryStatus::Unknown, words::ONLY_COMMITS.to_owned()),
                _ if *is_doubtful => (AdvisoryStatus::Unknown, words::FORK.to_owned()),
                _ if !is_sought => (AdvisoryStatus::NoFix, words::without_fix(advisory)),
                (_, Some(dead_end)) if later_major.is_some() && is_unreleased(&dead_end.obstacle) => (
                    AdvisoryStatus::NoFix,
                    words::without_fix(&Advisory {
                        fixed_elsewhere: Vec::from_iter(later_major),
                        ..advisory.clone()
                    }),
                ),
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

fn is_unreleased(obstacle: &Obstacle) -> bool {
    match obstacle {
        Obstacle::Unavailable(failure) => failure.lack == Lack::Absent,
        other => matches!(other, Obstacle::NoRelease),
    }
}

/// The members that have the affected code, in groups, each with whether a `replace` holds them there.
fn members_with(rounds: &Rounds, exposure: &Exposure) -> Vec<(Focus, bool)> {
    let has_it = |cohort: &Cohort| {
        cohort.replacement.map_or(Some(cohort.selected), Source::release) == Some(exposure.module)
    };
    let cohorts = rounds.cohorts(exposure.selected.path).into_iter().filter(has_it);
    let mut groups: Vec<_> = cohorts.map(|cohort| (cohort.focus, cohort.replacement.is_some())).collect();
    // The replace may be that of go.work.
    if groups.is_empty() || (exposure.replace.is_some() && groups.iter().all(|(_, is_pin)| !is_pin)) {
        groups.push((Focus::All, exposure.replace.is_some()));
    }
    groups
}

/// For an advisory of the fork that a `replace` names. Returns why it stays, if it does.
fn move_fork(rounds: &mut Rounds, Exposed { exposure, parts, .. }: &Exposed) -> Option<DeadEnd> {
    let (Exposure { advisory, module, selected, .. }, now) = (exposure, &rounds.current[parts[0]]);
    let left =
        exposures(&now.analyzer, &now.outcome).into_values().find(|left| exposure.is_continued_by(left))?;
    let mut later = match versions::usable(&now.outcome.project.store, module.path) {
        Ok(versions) => versions,
        Err(failure) => return Some(DeadEnd::at(Obstacle::Unavailable(failure))),
    };
    later.retain(|version| {
        *version > left.module.version && !version.is_prerelease() && !advisory.affects(*version)
    });
    let releases: Vec<_> = later.into_iter().map(|version| module.at(version)).collect();
    let groups = members_with(rounds, exposure);
    let search = |(focus, _): (Focus, bool)| {
        rounds.run(&focus, |solver, goal| match solver.move_fork(selected.path, &releases, goal) {
            Ok(trial) => (Some(trial), None),
            Err(dead_end) => (None, Some(dead_end)),
        })
    };
    groups.into_iter().filter_map(search).last()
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
