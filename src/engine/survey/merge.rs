//! One survey for all the projects of a repository, in which one cause is one finding.

use std::path::Path;

use super::changes::{self, Requested};
use crate::engine::config::Config;
use crate::engine::repository::{Coverage, Part, Repository};
use crate::engine::session::Session;
use crate::findings::{Build, Command, Finding, Note, Notice, Rule, Status, Survey};
use crate::formats::Set;
use crate::formats::text::count;
use crate::io::files;

/// Joins the surveys of the repository's parts, which come in the same order.
pub fn merge(
    session: &Session,
    repository: &Repository,
    mut surveys: Vec<Survey>,
    command: Command,
    requested: Requested,
) -> Survey {
    let mut whole = if surveys.len() == 1 && !session.settings.recursive {
        surveys.remove(0)
    } else {
        join(repository, surveys, command)
    };
    whole.changes = changes::finish(whole.changes, requested);
    for unread in &repository.unread {
        if !whole.findings.iter().any(|finding| finding.message == unread.finding.message) {
            whole.findings.push(unread.finding.clone());
        }
        whole.has_fatal_gap = true;
    }
    if command.only_inspects() {
        for part in &repository.parts {
            whole.notices.extend(unused_suppressions(&part.config, &whole.findings, &session.folder));
        }
    }
    let mut seen = Set::default();
    whole.notices.retain(|notice| seen.insert(notice.to_string()));
    // The advice and the notice about the go line both go by the first finding.
    whole.sort_findings();
    whole
}

fn join(repository: &Repository, surveys: Vec<Survey>, command: Command) -> Survey {
    let members = repository.parts.iter().flat_map(|part| &part.project.members);
    let folders: Set<&Path> = members.map(|member| member.folder()).collect();
    let subject = format!("The repository ({})", count(folders.len(), "module"));
    let mut whole = Survey { subject, ..Survey::default() };
    for (survey, part) in surveys.into_iter().zip(&repository.parts) {
        if !repository.is_whole && part.role == Coverage::Covered {
            whole.subject.clone_from(&survey.subject);
        }
        absorb(&mut whole, survey, part, command);
    }
    whole.modules.sort();
    whole.modules.dedup();
    whole
}

fn absorb(whole: &mut Survey, survey: Survey, part: &Part, command: Command) {
    Build::add_new(&mut whole.builds, &survey.builds);
    for mut finding in survey.findings {
        // The report has one reason for each build, which is that of the first module to have it.
        for build in &mut finding.builds {
            if let Some(known) = whole.builds.iter().find(|known| known.is_like(build)) {
                build.reason.clone_from(&known.reason);
            }
        }
        absorb_finding(&mut whole.findings, finding, part);
    }
    changes::absorb(&mut whole.changes, survey.changes, part, command);
    whole.modules.extend(survey.modules);
    whole.notices.extend(survey.notices);
    whole.assumed_imports.extend(survey.assumed_imports);
    add_new(&mut whole.type_checked, survey.type_checked);
    whole.unjudged_pairs += survey.unjudged_pairs;
    if part.role != Coverage::Detached {
        whole.package_count += survey.package_count;
        // A detached member may need siblings that are not published, which is worth a warning and no more.
        whole.has_fatal_gap |= survey.has_fatal_gap;
    }
    // The first disagreement with go is the one to tell.
    if whole.verification.as_ref().is_none_or(|earlier| earlier.agrees) {
        whole.verification = survey.verification;
    }
    if whole.picture.is_none() {
        whole.picture = survey.picture;
    }
}

fn absorb_finding(findings: &mut Vec<Finding>, mut finding: Finding, part: &Part) {
    let folder = part.folder_name();
    let is_detached = part.role == Coverage::Detached;
    // The workspace has one finding for all the members that are stale without it.
    if is_detached
        && finding.rule == Rule::OutOfSync
        && findings.iter().any(|old| old.rule == Rule::OutOfSync && old.members.contains(&folder))
    {
        return;
    }
    if finding.members.is_empty() {
        finding.members.push(folder.clone());
    }
    let Some(old) = findings.iter_mut().find(|old| is_same(old, &finding)) else {
        if is_detached {
            finding.notes.insert(0, Note::AsConsumersGetIt);
        }
        findings.push(Finding { folder: Some(folder), ..finding });
        return;
    };
    add_members(&mut old.members, finding.members);
    Build::widen(&mut old.builds, &finding.builds);
    // A fix that its rule knows, such as tidy, has commands for one module only.
    for (fix, mut other) in old.fixes.iter_mut().zip(finding.fixes) {
        other.commands.retain(|command| !fix.commands.contains(command));
        fix.commands.extend(other.commands);
    }
}

fn is_same(a: &Finding, b: &Finding) -> bool {
    a.rule == b.rule && a.severity == b.severity && a.status == b.status && a.message == b.message
}

fn add_new(known: &mut Vec<String>, more: Vec<String>) {
    for name in more {
        if !known.contains(&name) {
            known.push(name);
        }
    }
}

pub(super) fn add_members(members: &mut Vec<String>, more: Vec<String>) {
    members.extend(more);
    members.sort();
    members.dedup();
}

/// A notice for each suppression that matches none of the findings.
fn unused_suppressions(config: &Config, findings: &[Finding], base: &Path) -> Vec<Notice> {
    let suppressed: Vec<&Finding> = findings
        .iter()
        .filter(|finding| finding.suppressed.is_some() && finding.status != Some(Status::Resolved))
        .collect();
    let mut notices = Vec::new();
    for (suppression, &line) in config.policy.suppressions.iter().zip(&config.suppression_lines) {
        if !suppressed.iter().any(|finding| suppression.matches(finding)) {
            let file = files::relative(&config.path, base);
            notices.push(Notice::UnusedSuppression { file, line, rule: suppression.rule.name() });
        }
    }
    notices
}
