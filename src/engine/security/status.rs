//! What has become of one advisory. It is read from the projects after the plan, and not from what the search meant.

use super::item::{Item, Keeping, Occurrence, State};
use crate::advisories::{Database, Evidence};
use crate::findings::{AdvisoryStatus, Held, HoldReason};
use crate::formats::module::{major_fits, path_for_major, split_major};
use crate::formats::{Module, Name, Version};
use crate::io::Lack;
use crate::report::{advisories as words, holds};
use crate::resolve::releases::versions;
use crate::resolve::{Found, Outcome, View};
use crate::rules::Analysis;
use crate::rules::exposure::{Exposure, builds};
use crate::solve::upgrade::newest::Hold;
use crate::solve::{DeadEnd, Obstacle};

pub struct Fate {
    pub status: AdvisoryStatus,
    pub message: String,
    /// The modules that block it.
    pub by: Vec<Module>,
    /// False where something could not be found out, which makes the report incomplete.
    pub is_settled: bool,
}

impl Fate {
    fn new(status: AdvisoryStatus, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
            by: Vec::new(),
            is_settled: status != AdvisoryStatus::Unknown,
        }
    }
}

/// `base` are the projects in which the item was found.
pub fn of(item: &Item, database: &Database, base: &[Analysis], after: &State) -> Fate {
    let Occurrence { part, exposure, acceptance } = item.first();
    if !exposure.is_imported() {
        return not_imported(item, database, base);
    }
    let Some((left_part, left)) = item.left_in(after) else {
        return Fate::new(AdvisoryStatus::Fixed, words::cleared(cleared_at(item, after)));
    };
    if let Some(acceptance) = acceptance {
        return Fate::new(AdvisoryStatus::Suppressed, words::accepted(acceptance));
    }
    if let Some(doubt) = left.doubt().or(exposure.doubt()) {
        return Fate::new(AdvisoryStatus::Unknown, words::doubt(doubt));
    }
    if exposure.is_forked {
        return Fate::new(AdvisoryStatus::Unknown, words::FORK);
    }
    if !item.is_reported {
        return Fate::new(AdvisoryStatus::Unknown, words::NOT_REPORTED);
    }
    let mut fate = match &item.dead_end {
        _ if has_no_fix(item) => without_fix(item, &left.importers(&after.parts[left_part].outcome)),
        Some(dead_end) => blocked(hold(item, dead_end, &base[*part].outcome)),
        None => Fate::new(AdvisoryStatus::Blocked, words::STILL_THERE),
    };
    for advice in &item.advice {
        fate.message += &format!("; {advice}");
    }
    fate
}

fn not_imported(item: &Item, database: &Database, base: &[Analysis]) -> Fate {
    let exposure = &item.first().exposure;
    if exposure.is_own {
        let mut users = Vec::new();
        for Occurrence { part, exposure, .. } in &item.occurrences {
            let Outcome { project, views, .. } = &base[*part].outcome;
            if exposure.replace.is_none() && views[exposure.view].uses(exposure.selected.path) {
                users
                    .push(project.name_of(project.members[views[exposure.view].scope().members[0]].folder()));
            }
        }
        if !users.is_empty() {
            return Fate::new(AdvisoryStatus::NotImported, words::own_release(&users));
        }
        return Fate::new(AdvisoryStatus::NotImported, words::OWN_MODULE);
    }
    let outcomes = item.occurrences.iter().map(|found| &base[found.part].outcome);
    let views: Vec<&View> = outcomes.flat_map(builds).map(|(_, view)| view).collect();
    let mut packages = views.iter().flat_map(|view| &view.packages.list);
    if packages.any(|loaded| loaded.in_all && matches!(loaded.found, Found::Unknown(..))) {
        return Fate::new(AdvisoryStatus::Unknown, words::UNREAD_PACKAGES);
    }
    let sightings = database.sightings_of(exposure.advisory.id, exposure.module.path);
    let of_this_version = sightings.filter(|sighting| sighting.may_be_of(exposure.module.version));
    let is_contradicted = match of_this_version.map(|sighting| sighting.evidence).max() {
        Some(Evidence::Imported | Evidence::Called) => true,
        Some(Evidence::Linked) => !views.iter().any(|view| view.uses(exposure.selected.path)),
        Some(Evidence::Required) | None => false,
    };
    if is_contradicted {
        return Fate::new(AdvisoryStatus::Unknown, words::SEEN_ELSEWHERE);
    }
    let message = if exposure.is_in_other_builds { words::IN_OTHER_BUILDS } else { words::NOT_IMPORTED };
    Fate::new(AdvisoryStatus::NotImported, message)
}

/// `None` if it is not the version that clears it.
fn cleared_at(item: &Item, after: &State) -> Option<Version> {
    let Exposure { advisory, selected, module, .. } = &item.first().exposure;
    let views = item.counted().flat_map(|found| builds(&after.parts[found.part].outcome));
    let releases = views.filter_map(|(_, view)| view.scope().release(view.graph().selection(selected.path)?));
    let versions = releases.map(|release| release.version);
    versions.filter(|version| *version > module.version && !advisory.covers(*version)).min()
}

/// Trivy and Grype name a fix in another major by its version alone.
fn later_major(item: &Item) -> Option<Name> {
    let module = item.first().exposure.module;
    let next = *item.advisory().fixes_above(module.version).first()?;
    (!major_fits(&module.path, next)).then(|| Name::from(&path_for_major(&module.path, next.major())))
}

/// Whether no release of the module is known to be free of the advisory.
pub fn has_no_fix(item: &Item) -> bool {
    let (advisory, version) = (item.advisory().without_doubts(), item.first().exposure.module.version);
    if !advisory.ends_above(version) {
        return true;
    }
    let is_unreleased = match item.dead_end.as_ref().map(|dead_end| &dead_end.obstacle) {
        Some(Obstacle::NoRelease) => true,
        Some(Obstacle::Unavailable(failure)) => failure.lack == Lack::Absent,
        _ => false,
    };
    is_unreleased && (advisory.fixes_above(version).is_empty() || later_major(item).is_some())
}

/// The module that has the fix which this one lacks. An advisory may also name modules that are no successors.
pub fn successor(item: &Item) -> Option<Name> {
    let advisory = item.advisory();
    let (stem, own_major) = split_major(&advisory.path);
    let number = |major: Option<&str>| major.and_then(|major| major.parse::<u64>().ok());
    let mut others = advisory.fixed_elsewhere.clone();
    others.retain(|other| number(split_major(other).1) > number(own_major));
    others.sort_by_key(|other| (split_major(other).0 != stem, number(split_major(other).1)));
    later_major(item).or(others.first().copied())
}

fn without_fix(item: &Item, importers: &[Module]) -> Fate {
    let mut clauses = vec![successor(item).map_or(words::NO_FIX.to_owned(), words::fixed_only_in)];
    if !importers.is_empty() {
        clauses.push(words::imported_by(importers));
    }
    let is_own = importers.iter().any(|importer| importer.is_main());
    match &item.keeping {
        Some(Keeping::Blocked(release, why)) => clauses.push(words::release_without(*release, why)),
        Some(Keeping::NoWay) if !is_own => clauses.push(words::NO_RELEASE_WITHOUT.to_owned()),
        Some(Keeping::CutShort) => clauses.push(words::SEARCH_CUT_SHORT.to_owned()),
        Some(Keeping::LookUpFailed(failure)) => clauses.push(words::search_failed(failure.message)),
        Some(Keeping::NoWay) | None => {}
    }
    let is_settled = matches!(item.keeping, None | Some(Keeping::NoWay | Keeping::Blocked(..)));
    Fate { is_settled, ..Fate::new(AdvisoryStatus::NoFix, clauses.join("; ")) }
}

/// Why the module cannot be raised, without any advice.
pub fn hold(item: &Item, dead_end: &DeadEnd, outcome: &Outcome) -> Held {
    let module = item.first().exposure.module;
    let hold = Hold {
        module,
        latest: None,
        next: item.advisory().fixes_above(module.version).first().copied(),
        obstacle: dead_end.obstacle.clone(),
        is_cut_short: dead_end.is_cut_short,
    };
    let mut row = holds::without_command(&hold, &[outcome]);
    if let (Obstacle::NoRelease, Some(fix)) = (&hold.obstacle, hold.next)
        && let Ok(Some(_)) = versions::retraction(&outcome.project.store, module.at(fix))
    {
        row.message = words::retracted(fix);
    }
    row
}

fn blocked(Held { reason, by, message, .. }: Held) -> Fate {
    let status =
        if reason == HoldReason::Unknown { AdvisoryStatus::Unknown } else { AdvisoryStatus::Blocked };
    Fate { status, message, by, is_settled: reason < HoldReason::Unknown }
}
