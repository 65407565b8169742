//! Gives each finding its fixes.

use std::collections::BTreeMap;

use super::repository::{Coverage, Repository};
use super::session::Session;
use crate::apply::prove::prove;
use crate::error::Result;
use crate::findings::{Headline, Notice, Proof, Rule};
use crate::report::{fixes, misses};
use crate::resolve::Outcome;
use crate::rules::{Analysis, Diagnosis};
use crate::solve::fixes::{Attempt, FixFinder, FoundFixes, is_searched};
use crate::solve::{OwnErrors, Task};

/// With `proves`, only the fixes that the real go accepts are kept.
pub fn add_fixes(
    session: &Session,
    repository: &Repository,
    parts: &mut [Analysis],
    own_errors: OwnErrors,
    proves: bool,
) -> Result<()> {
    session.store.forget_misses(|_| true);
    let mut known = BTreeMap::new();
    // A member without its workspace is the same go.mod again, so it is searched by itself.
    let (together, detached) =
        parts.split_at_mut(repository.parts.iter().filter(|part| part.role != Coverage::Detached).count());
    for group in [together].into_iter().chain(detached.chunks_mut(1)) {
        let mut findings: BTreeMap<(Rule, Headline), (usize, Vec<&Diagnosis>)> = BTreeMap::new();
        for (index, part) in group.iter().enumerate() {
            for found in part.diagnoses.iter().filter(|found| is_searched(found)) {
                findings
                    .entry((found.finding.rule, found.finding.message.clone()))
                    .or_insert((index, Vec::new()))
                    .1
                    .push(found);
            }
        }
        let offers = FixFinder::new(group, Task { budget: session.settings.budget, own_errors });
        for (key, (part, same)) in findings {
            if let std::collections::btree_map::Entry::Vacant(e) = known.entry(key) {
                let (mut offer, mut finding) = (offers.for_finding(part, &same), same[0].finding.clone());
                if proves {
                    keep_proved(&mut offer)?;
                }
                fixes::describe(&offer, session.settings.budget, &mut finding);
                e.insert(finding);
            }
        }
        for Diagnosis { finding, .. } in
            group.iter_mut().flat_map(|part| &mut part.diagnoses).filter(|found| is_searched(found))
        {
            let searched = &known[&(finding.rule, finding.message.clone())];
            (finding.fixes, finding.tried, finding.is_cut_short) =
                (searched.fixes.clone(), searched.tried.clone(), searched.is_cut_short);
        }
    }
    for part in parts.iter().take(1) {
        misses::in_a_search(&session.store.misses())
            .into_iter()
            .for_each(|text| part.analyzer.notice(Notice::Text(text)));
    }
    Ok(())
}

/// Where another error remains, go would stop at that one, so such a fix stays unproved.
fn keep_proved(offer: &mut FoundFixes) -> Result<()> {
    for mut remedy in std::mem::take(&mut offer.fixes) {
        let changed: Vec<&Analysis> =
            remedy.trial.parts.iter().filter(|part| !part.outcome.scenario.steps.is_empty()).collect();
        if !remedy.fix.commands.is_empty()
            && changed.iter().all(|part| !part.outcome.stops_go() && part.outcome.project.has_modules())
        {
            if let Some(why) = rejection(&changed)? {
                offer.tried.push(Attempt::Rejected(Box::new(remedy), why));
                continue;
            }
            remedy.fix.proof = Proof::Go;
        }
        offer.fixes.push(remedy);
    }
    Ok(())
}

/// What go says against the changed projects of a trial, if anything.
fn rejection(changed: &[&Analysis]) -> Result<Option<String>> {
    let outcomes: Vec<&Outcome> = changed.iter().map(|part| &part.outcome).collect();
    for (proved, part) in prove(&outcomes)?.iter().zip(changed) {
        if let Err(why) = &proved.result {
            return Ok(Some(why.clone()));
        }
        // A fix may leave another error of the audited change.
        if !part.diagnoses.iter().any(Diagnosis::is_error)
            && let Some(why) = proved.new_load_error(&part.analyzer.targets)?
        {
            return Ok(Some(why));
        }
    }
    Ok(None)
}
