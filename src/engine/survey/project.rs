//! The survey of one project.

use super::changes;
use crate::findings::{Assumed, Build, Command, Culprit, Finding, Notice, Survey};
use crate::formats::text::listing;
use crate::formats::{Name, distinct, lock};
use crate::resolve::scenario::commands;
use crate::resolve::{Edit, Found, Outcome, Project};
use crate::rules::{Analysis, Diagnosis, Problem, api_break, overlaps};

/// Takes the notices out of the project's analyzer.
pub fn of_project(analysis: &Analysis, command: Command) -> Survey {
    let Analysis { analyzer, outcome, before, diagnoses, resolved, .. } = analysis;
    // The commands of a fix end with `go mod vendor`.
    let has_fixes = diagnoses.iter().any(|found| !found.finding.fixes.is_empty());
    if has_fixes || !command.only_inspects() {
        for notice in vendor_notices(&outcome.project) {
            analyzer.notice(notice);
        }
    }
    // The graph is the tidied one after an edit, and otherwise the one that is written.
    let graph =
        if outcome.scenario.steps.is_empty() { outcome.written_graph() } else { outcome.graph().clone() };
    let mut changes = match before {
        Some(before) => changes::of_project(before, outcome, &graph),
        None => Vec::new(),
    };
    if command == Command::Upgrade {
        changes::name_families(&mut changes, analysis);
    }
    let packages = &outcome.view().packages.list;
    let mut survey = Survey {
        subject: subject(outcome),
        modules: graph.build_list(),
        changes,
        findings: diagnoses.iter().chain(resolved).map(|found| finding(outcome, found)).collect(),
        assumed_imports: assumed_imports(outcome),
        builds: analyzer.builds.iter().map(Build::of).collect(),
        type_checked: type_checked(analysis),
        package_count: packages.iter().filter(|loaded| loaded.found != Found::Standard).count(),
        unjudged_pairs: overlaps::unjudged_count(analysis.subject()),
        notices: std::mem::take(&mut *lock(&analyzer.notices)),
        has_fatal_gap: diagnoses.iter().any(|found| found.is_fatal && found.finding.suppressed.is_none()),
        ..Survey::default()
    };
    // Of the findings that a merge joins, the first one stays.
    survey.sort_findings();
    survey
}

fn assumed_imports(outcome: &Outcome) -> Vec<Assumed> {
    let assumptions = outcome.scenario.assumed.iter();
    assumptions
        .map(|assumption| Assumed { module: assumption.module, packages: assumption.packages.clone() })
        .collect()
}

fn type_checked(analysis: &Analysis) -> Vec<String> {
    let analyzer = &analysis.analyzer;
    if !analyzer.checks_types || analysis.diagnoses.iter().any(api_break::did_not_run) {
        return Vec::new();
    }
    let names = distinct(analyzer.builds.iter().map(|build| Name::from(&build.platform.name())));
    names.iter().map(Name::to_string).collect()
}

/// What `go mod vendor` would delete.
fn vendor_notices(project: &Project) -> Vec<Notice> {
    let mut notices = Vec::new();
    let mut edited = Vec::new();
    for vendor in project.vendors() {
        if vendor.is_foreign {
            notices.push(Notice::ForeignVendor(project.name_of(&vendor.folder)));
        } else if project.has_modules() {
            let edits = vendor.edits();
            for vendored in &edits.modules {
                let has_edits = !vendored.patched.is_empty() || !vendored.copied.is_empty();
                if has_edits && vendored.unread.is_none() {
                    edited.push(vendored.module.path.to_string());
                }
            }
            edited.extend(edits.strays.clone());
        }
    }
    if !edited.is_empty() {
        notices.push(Notice::VendorEdits(edited));
    }
    notices
}

fn subject(outcome: &Outcome) -> String {
    let mut steps = outcome.scenario.steps.clone();
    steps.retain(|step| !matches!(step.edit, Edit::MovePins { .. }));
    let commands = commands::for_steps(&outcome.project, &steps);
    if !commands.is_empty() {
        return listing(commands.iter().map(|command| abridged(command)), 2);
    }
    match outcome.project.members.as_slice() {
        [only] => only.path.to_string(),
        members => format!("The workspace of {} modules", members.len()),
    }
}

/// Shortens a command for a headline, since a pull request can name forty modules.
pub fn abridged(command: &[String]) -> String {
    const LONGEST: usize = 6;
    const KEPT: usize = 4;
    if command.len() <= LONGEST {
        return command.join(" ");
    }
    format!("{} and {} more", command[..KEPT].join(" "), command.len() - KEPT)
}

fn finding(outcome: &Outcome, found: &Diagnosis) -> Finding {
    Finding {
        members: touched_members(outcome, &found.finding),
        culprit: culprit(outcome, found),
        ..found.finding.clone()
    }
}

/// The provider of what is missed or does not fit.
fn culprit(outcome: &Outcome, found: &Diagnosis) -> Option<Culprit> {
    let provider = match &found.problem {
        Problem::Missing { provider, .. } => provider.as_ref(),
        Problem::Compile { providers, .. } => providers.first(),
        _ => None,
    };
    let module = provider?.module;
    let scope = outcome.view().scope();
    let is_pinned = scope.replacement(module).is_some_and(|(_, new)| new.pin_of(module.path).is_some());
    Some(Culprit { module: scope.in_effect(module), is_pinned })
}

/// The folders of the workspace members that a finding is about.
fn touched_members(outcome: &Outcome, finding: &Finding) -> Vec<String> {
    if !finding.members.is_empty() {
        return finding.members.clone();
    }
    let project = &outcome.project;
    if project.members.len() < 2 || project.saved().is_some() {
        return Vec::new();
    }
    let touched = (0..project.members.len()).filter(|member| touches(outcome, finding, *member));
    touched.map(|member| project.name_of(project.members[member].folder())).collect()
}

/// Whether the member is a party or loads the finding's packages. Without packages, requiring a party is enough.
fn touches(outcome: &Outcome, finding: &Finding, member: usize) -> bool {
    let path = outcome.project.members[member].path;
    if finding.modules.iter().any(|module| module.path == path) {
        return true;
    }
    if finding.packages.is_empty() {
        let manifest = &outcome.state.manifests[member];
        return finding.modules.iter().any(|module| manifest.required_version(module.path).is_some());
    }
    let Some(view) = outcome.view_of(member) else { return false };
    finding.packages.iter().any(|package| view.packages.get(*package).is_some())
}
