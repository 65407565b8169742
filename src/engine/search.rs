//! Gives each finding its fixes.

use std::collections::BTreeMap;

use super::repairs;
use super::repository::Repository;
use super::session::Session;
use crate::apply::prove::prove;
use crate::error::Result;
use crate::findings::{Finding, Headline, Proof, Rule};
use crate::io::progress;
use crate::report::{fixes, misses};
use crate::resolve::Outcome;
use crate::rules::{Analysis, Diagnosis};
use crate::solve::fixes::{Attempt, FixFinder, FoundFixes, is_searched};
use crate::solve::repairs::is_about_own_code;
use crate::solve::{OwnErrors, PartId, Task};

/// Findings with the same rule and headline share one search, across all projects.
type Key = (Rule, Headline);

/// The findings of one search.
struct Alike<'a> {
    /// The first project that has one.
    part: PartId,
    diagnoses: Vec<&'a Diagnosis>,
}

/// With `Proof::Go`, only the fixes that the real go accepts are kept.
pub fn add_fixes(
    session: &Session,
    repository: &Repository,
    parts: &mut [Analysis],
    own_errors: OwnErrors,
    proof: Proof,
) -> Result<()> {
    session.store.forget_misses(|_| true);
    let task = Task { budget: session.settings.budget, own_errors };
    let mut searched = BTreeMap::new();
    // A member without its workspace is the same go.mod again, so it is searched by itself.
    let (attached, detached) = parts.split_at_mut(repository.attached_count());
    for group in [attached].into_iter().chain(detached.chunks_mut(1)) {
        search_group(session, group, task, proof, &mut searched)?;
        copy_fixes(group, &searched);
    }
    if let Some(first) = parts.first() {
        for notice in misses::in_a_search(&session.store.misses()) {
            first.analyzer.notice(notice);
        }
    }
    Ok(())
}

fn key(finding: &Finding) -> Key {
    (finding.rule, finding.message.clone())
}

/// Adds to `searched` each finding of the group that it lacks, with its fixes.
fn search_group(
    session: &Session,
    group: &[Analysis],
    task: Task,
    proof: Proof,
    searched: &mut BTreeMap<Key, Finding>,
) -> Result<()> {
    let mut open: BTreeMap<Key, Alike> = BTreeMap::new();
    for (part, analysis) in PartId::each(group) {
        for found in analysis.diagnoses.iter().filter(|found| is_searched(found)) {
            let alike = open.entry(key(&found.finding)).or_insert(Alike { part, diagnoses: Vec::new() });
            alike.diagnoses.push(found);
        }
    }
    open.retain(|key, _| !searched.contains_key(key));
    let finder = FixFinder::new(group, task);
    let total = open.len();
    for (done, (key, Alike { part, diagnoses })) in open.into_iter().enumerate() {
        let activity = format!("finding {} of {total}", done + 1);
        let mut found = progress::during(activity, || finder.for_finding(part, &diagnoses));
        if proof == Proof::Go {
            keep_proved(&mut found)?;
        }
        let mut finding = diagnoses[0].finding.clone();
        fixes::describe(&found, task.budget, &mut finding);
        if task.own_errors == OwnErrors::Count {
            // The verdict and the other fixes do not rest on the releases that are read for evidence.
            session.store.with_own_misses(|| repairs::offer(session, group, &diagnoses, &mut finding));
        }
        searched.insert(key, finding);
    }
    Ok(())
}

fn copy_fixes(group: &mut [Analysis], searched: &BTreeMap<Key, Finding>) {
    let diagnoses = group.iter_mut().flat_map(|part| &mut part.diagnoses);
    for Diagnosis { finding, .. } in diagnoses.filter(|found| is_searched(found)) {
        let source = &searched[&key(finding)];
        finding.fixes = source.fixes.clone();
        if is_about_own_code(finding) {
            repairs::copy_successors(source, finding);
        }
        finding.tried = source.tried.clone();
        finding.is_cut_short = source.is_cut_short;
    }
}

/// Where another error remains, go would stop at that one, so such a fix stays unproved.
fn keep_proved(found: &mut FoundFixes) -> Result<()> {
    for mut tried in std::mem::take(&mut found.fixes) {
        let changed: Vec<&Analysis> =
            tried.trial.parts.iter().filter(|part| !part.outcome.scenario.steps.is_empty()).collect();
        let can_run =
            changed.iter().all(|part| !part.outcome.stops_go() && part.outcome.project.has_modules());
        if can_run && !tried.fix.commands.is_empty() {
            if let Some(why) = rejection(&changed)? {
                found.tried.push(Attempt::Rejected(Box::new(tried), why));
                continue;
            }
            tried.fix.proof = Proof::Go;
        }
        found.fixes.push(tried);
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
            && let Some(why) = proved.new_load_error(&part.analyzer.builds)?
        {
            return Ok(Some(why));
        }
    }
    Ok(None)
}
