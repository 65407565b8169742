//! One report for all the projects of a repository, in which one cause is one finding.

use std::path::Path;

use super::config::Config;
use super::repository::{Coverage, Part, Repository};
use super::session::Session;
use crate::findings::{Assumed, Change, Command, Culprit, Finding, Note, Notice, Report, Rule, Status};
use crate::formats::text::{count, listing};
use crate::formats::{Name, Set, lock};
use crate::io::files;
use crate::resolve::scenario::commands;
use crate::resolve::{Found, Outcome, Project};
use crate::rules::{Analysis, Diagnosis, Problem, api_break, changes, overlaps};

/// The report of one project.
pub fn of_project(analysis: &Analysis, command: Command) -> Report {
    let Analysis { analyzer, outcome, before, diagnoses, resolved, .. } = analysis;
    // The commands of a fix end with `go mod vendor`.
    let has_fixes = diagnoses.iter().any(|found| !found.finding.fixes.is_empty());
    if has_fixes || !command.only_inspects() {
        vendor_notices(&outcome.project).into_iter().for_each(|notice| analyzer.notice(notice));
    }
    // After tidy for an upgrade, and else as written.
    let graph =
        if outcome.scenario.steps.is_empty() { outcome.written_graph() } else { outcome.graph().clone() };
    let complete = |found: &Diagnosis| Finding {
        members: touched_members(outcome, &found.finding),
        culprit: culprit(outcome, found),
        ..found.finding.clone()
    };
    let assumed = outcome
        .scenario
        .assumed
        .iter()
        .map(|assumption| Assumed { module: assumption.module, packages: assumption.packages.clone() });
    let changes = |before| {
        by_member(before, outcome, changes::between(before, &before.written_graph(), outcome, &graph))
    };
    let mut report = Report {
        modules: graph.build_list(),
        changes: before.iter().flat_map(changes).collect(),
        failed: diagnoses.iter().any(|found| found.is_fatal && found.finding.suppressed.is_none()),
        findings: diagnoses.iter().chain(resolved).map(complete).collect(),
        assumed_imports: assumed.collect(),
        package_count: outcome
            .view()
            .packages
            .list
            .iter()
            .filter(|loaded| loaded.found != Found::Standard)
            .count(),
        unjudged_pairs: overlaps::unjudged_count(analysis.subject()),
        notices: lock(&analyzer.notices).drain(..).map(|notice| notice.to_string()).collect(),
        type_checked: analyzer.type_checked.clone(),
        ..Report::new(command, subject(outcome))
    };
    report.type_checked.dedup();
    if diagnoses.iter().any(api_break::did_not_run) {
        report.type_checked.clear();
    }
    report.conclude();
    report
}

/// What `go mod vendor` would delete.
fn vendor_notices(project: &Project) -> Vec<Notice> {
    let (mut notices, mut edited) = (Vec::new(), Vec::new());
    for vendor in project.vendors() {
        if vendor.is_foreign {
            notices.push(Notice::ForeignVendor(project.name_of(&vendor.folder)));
        } else if project.has_modules() {
            let edits = vendor.edits();
            let modules = edits.modules.iter().filter(|edits| edits.unread.is_none());
            let modules = modules.filter(|edits| !edits.patched.is_empty() || !edits.copied.is_empty());
            edited.extend(modules.map(|edits| edits.module.path.to_string()).chain(edits.strays.clone()));
        }
    }
    if !edited.is_empty() {
        notices.push(Notice::VendorEdits(edited));
    }
    notices
}

fn subject(outcome: &Outcome) -> String {
    let project = &outcome.project;
    match (commands::for_steps(project, &outcome.scenario.steps).as_slice(), project.members.as_slice()) {
        ([], [only]) => only.path.to_string(),
        ([], members) => format!("The workspace of {} modules", members.len()),
        (commands, _) => listing(commands.iter().map(|command| abridged(command)), 2),
    }
}

/// A pull request can name forty modules.
pub fn abridged(command: &[String]) -> String {
    const WORDS: usize = 5;
    match command.len().checked_sub(WORDS + 1).filter(|more| *more > 0) {
        Some(more) => format!("{} and {} more", command[..WORDS - 1].join(" "), more + 2),
        None => command.join(" "),
    }
}

/// The provider of what is missed or does not fit.
fn culprit(outcome: &Outcome, found: &Diagnosis) -> Option<Culprit> {
    let provider = match &found.problem {
        Problem::Missing { provider, .. } => provider.as_ref(),
        Problem::Compile { providers, .. } => providers.first(),
        _ => None,
    };
    let (scope, module) = (outcome.view().scope(), provider?.module);
    let is_pinned = scope.replacement(module).is_some_and(|(_, new)| new.pin_of(module.path).is_some());
    Some(Culprit { module: scope.in_effect(module), is_pinned })
}

/// The members of a workspace that load the finding's packages, or without any require its modules.
fn touched_members(outcome: &Outcome, finding: &Finding) -> Vec<String> {
    if !finding.members.is_empty() {
        return finding.members.clone();
    }
    let project = &outcome.project;
    let is_touched = |member: &usize| {
        let is_party = |path: Name| {
            path == project.members[*member].path
                || (finding.packages.is_empty()
                    && outcome.state.manifests[*member].required_version(path).is_some())
        };
        let loads = |package: &Name| {
            outcome.view_of(*member).is_some_and(|view| view.packages.get(*package).is_some())
        };
        finding.packages.iter().any(loads) || finding.modules.iter().any(|module| is_party(module.path))
    };
    let members =
        (0..project.members.len()).filter(|_| project.members.len() > 1 && project.saved().is_none());
    members.filter(is_touched).map(|member| project.name_of(project.members[member].folder())).collect()
}

/// Names the members of a workspace in each change, and adds those that the workspace as a whole does not have.
fn by_member(before: &Outcome, after: &Outcome, mut changes: Vec<Change>) -> Vec<Change> {
    let project = &after.project;
    for (index, member) in project.members.iter().enumerate().filter(|_| project.members.len() > 1) {
        let Some(old) = before.project.member(member.path).map(|old| &before.edited.manifests[old]) else {
            continue;
        };
        let new = if after.scenario.steps.is_empty() {
            &after.edited.manifests[index]
        } else {
            &after.state.manifests[index]
        };
        let paths: std::collections::BTreeSet<Name> =
            old.required().chain(new.required()).map(|module| module.path).collect();
        for path in paths.into_iter().filter(|path| {
            old.required_version(*path) != new.required_version(*path) && project.member(*path).is_none()
        }) {
            let (from, to) = (old.required_version(path), new.required_version(path));
            let position = changes
                .iter()
                .position(|change| {
                    change.path == path && change.to == to && from.is_none_or(|_| change.from == from)
                })
                .unwrap_or_else(|| {
                    changes.push(Change {
                        direct: old.is_direct(path),
                        requested: after.is_named(path),
                        ..Change::bare(path, from, to)
                    });
                    changes.len() - 1
                });
            changes[position].members.push(project.name_of(member.folder()));
        }
    }
    changes
}

/// Joins the reports of the repository's parts, which come in the same order.
pub fn of_repository(
    session: &Session,
    repository: &Repository,
    mut reports: Vec<Report>,
    command: Command,
) -> Report {
    let is_one = reports.len() == 1 && !session.settings.recursive;
    let members: Set<&Path> = repository
        .parts
        .iter()
        .flat_map(|part| &part.project.members)
        .map(|member| member.folder())
        .collect();
    let mut whole = Report::new(command, format!("The repository ({})", count(members.len(), "module")));
    if is_one {
        whole = reports.remove(0);
    }
    for (report, part) in reports.into_iter().zip(&repository.parts) {
        if !repository.is_whole && part.role == Coverage::Covered {
            whole.subject.clone_from(&report.subject);
        }
        absorb(&mut whole, report, part);
    }
    for unread in &repository.unread {
        let is_told = whole.findings.iter().any(|finding| finding.message == unread.finding.message);
        whole.findings.extend((!is_told).then(|| unread.finding.clone()));
        whole.failed = true;
    }
    let configs = repository.parts.iter().map(|part| &part.config).filter(|_| command.only_inspects());
    let unused: Vec<String> =
        configs.flat_map(|config| unused_suppressions(config, &whole.findings, &session.folder)).collect();
    whole.notices.extend(unused);
    let mut seen = Set::default();
    whole.notices.retain(|notice| seen.insert(notice.clone()));
    whole.conclude();
    whole
}

fn add_members(members: &mut Vec<String>, more: Vec<String>) {
    members.extend(more);
    members.sort();
    members.dedup();
}

fn absorb(whole: &mut Report, report: Report, Part { project, role, .. }: &Part) {
    let folder = project.name_of(project.home());
    let or_own = |members: Vec<String>| if members.is_empty() { vec![folder.clone()] } else { members };
    for mut finding in report.findings {
        let members = or_own(std::mem::take(&mut finding.members));
        // The workspace has one finding for all the members that are stale without it.
        let is_drift = |found: &Finding| found.rule == Rule::OutOfSync;
        let is_told = |old: &Finding| is_drift(old) && old.members.contains(&folder);
        if *role == Coverage::Detached && is_drift(&finding) && whole.findings.iter().any(is_told) {
            continue;
        }
        let is_same = |old: &&mut Finding| {
            (old.rule, old.severity, old.status, &old.message)
                == (finding.rule, finding.severity, finding.status, &finding.message)
        };
        let Some(old) = whole.findings.iter_mut().find(is_same) else {
            finding.notes.splice(0..0, (*role == Coverage::Detached).then_some(Note::AsConsumersGetIt));
            whole.findings.push(Finding { folder: Some(folder.clone()), members, ..finding });
            continue;
        };
        add_members(&mut old.members, members);
        // A fix that its rule knows, such as tidy, has commands for one module only.
        for (fix, other) in old.fixes.iter_mut().zip(finding.fixes) {
            fix.commands.extend(Vec::from_iter(
                other.commands.into_iter().filter(|command| !fix.commands.contains(command)),
            ));
        }
    }
    // `diff` has a row for each module, and so none for a workspace.
    let has_own_rows = whole.command == Command::Diff;
    for mut change in report.changes.into_iter().filter(|_| !has_own_rows || project.work.is_none()) {
        let members = or_own(std::mem::take(&mut change.members));
        match whole.changes.iter_mut().find(|old| {
            !has_own_rows && (old.path, old.from, old.to) == (change.path, change.from, change.to)
        }) {
            Some(old) => {
                add_members(&mut old.members, members);
                (old.direct, old.requested, old.only_in_graph) = (
                    old.direct || change.direct,
                    old.requested || change.requested,
                    old.only_in_graph && change.only_in_graph,
                );
            }
            None => {
                whole.changes.push(Change { folder: has_own_rows.then(|| folder.clone()), members, ..change })
            }
        }
    }
    whole.modules.extend(report.modules);
    whole.modules.sort();
    whole.modules.dedup();
    whole.notices.extend(report.notices);
    whole.assumed_imports.extend(report.assumed_imports);
    for platform in report.type_checked {
        whole.type_checked.extend((!whole.type_checked.contains(&platform)).then_some(platform));
    }
    whole.package_count += if *role == Coverage::Detached { 0 } else { report.package_count };
    whole.unjudged_pairs += report.unjudged_pairs;
    // A member may need siblings that are not published, which is worth a warning and no more.
    whole.failed |= report.failed && *role != Coverage::Detached;
    whole.verification = whole.verification.take().filter(|earlier| !earlier.agrees).or(report.verification);
    whole.picture = whole.picture.take().or(report.picture);
}

/// Tells of the suppressions that match none of the findings.
fn unused_suppressions(config: &Config, findings: &[Finding], base: &Path) -> Vec<String> {
    let suppressions = config.policy.suppressions.iter().zip(&config.suppression_lines);
    let unused = suppressions.filter(|(suppression, _)| {
        !findings
            .iter()
            .any(|f| f.suppressed.is_some() && suppression.matches(f) && f.status != Some(Status::Resolved))
    });
    let file = files::relative(&config.path, base);
    unused
        .map(|(suppression, line)| {
            Notice::UnusedSuppression { file: file.clone(), line: *line, rule: suppression.rule.name() }
                .to_string()
        })
        .collect()
}
