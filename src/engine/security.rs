//! `modclash upgrade --security`: where advisories come from, and the search that clears them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::config::Config;
use super::repository::Repository;
use super::rounds::Rounds;
use super::session::Session;
use crate::advisories::{Database, PUBLIC_DATABASE};
use crate::error::Result;
use crate::findings::{Gap, Note, Report};
use crate::formats::advisory::Advisory;
use crate::formats::lock;
use crate::formats::modfile::Source;
use crate::resolve::versions;
use crate::rules::not_checked;
use crate::rules::vulnerable_version::{Exposure, exposures};
use crate::solve::focus::{Cohort, Focus};
use crate::solve::least::Demand;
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
    pub(super) exposures: Vec<Exposed>,
    /// The ids that were asked for and cover no version of the project.
    pub(super) unmatched_ids: Vec<String>,
}

pub(super) struct Exposed {
    pub exposure: Exposure,
    /// The projects that have it.
    pub parts: Vec<usize>,
    pub is_sought: bool,
    pub dead_end: Option<DeadEnd>,
}

fn may_have_a_fix(Exposure { advisory, module, .. }: &Exposure) -> bool {
    !advisory.fixes_above(module.version).is_empty()
        || advisory.intervals.iter().all(|interval| interval.last_affected.is_some())
}

impl Search {
    pub fn run(rounds: &mut Rounds, sources: &Sources) -> Self {
        let (base, mut found) = (rounds.base, BTreeMap::<_, Exposed>::new());
        for (index, _) in rounds.repository.covered(base) {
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
        let unmatched_ids = sources.ids.iter().filter(|id| !is_found(id)).cloned().collect();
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
        Self { exposures, unmatched_ids }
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
    let mut releases =
        match versions::later_releases(&now.outcome.project.store, module.at(left.module.version)) {
            Ok(releases) => releases,
            Err(failure) => return Some(DeadEnd::at(Obstacle::Unavailable(failure))),
        };
    releases.retain(|release| !advisory.affects(release.version));
    let groups = members_with(rounds, exposure);
    let search = |(focus, _): (Focus, bool)| {
        rounds.run(&focus, |solver, goal| match solver.move_fork(selected.path, &releases, goal) {
            Ok(trial) => (Some(trial), None),
            Err(dead_end) => (None, Some(dead_end)),
        })
    };
    groups.into_iter().filter_map(search).last()
}
