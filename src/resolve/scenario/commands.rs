//! The go commands that carry out a scenario.

use crate::io::vendor::ModuleEdits;
use crate::resolve::project::vendor::Vendor;
use crate::resolve::{Edit, Outcome, Project, Step};

pub type Command = Vec<String>;

impl Edit {
    /// What follows `go get`, or `go mod edit`.
    pub fn arguments(&self) -> Vec<String> {
        vec![match self {
            Self::Get(request) => return request.arguments(),
            Self::MovePins { edits, .. } => return edits.iter().flat_map(Self::arguments).collect(),
            Self::Tidy => return Vec::new(),
            Self::MoveTool { from, to } => return vec![format!("-droptool={from}"), format!("-tool={to}")],
            Self::GoLines(go, toolchain) => {
                let go = go.map_or("none".to_owned(), |go| go.to_string());
                return vec![
                    format!("-go={go}"),
                    format!("-toolchain={}", toolchain.unwrap_or("none".into())),
                ];
            }
            Self::Tool(tool) => format!("-tool={tool}"),
            Self::DropTool(tool) => format!("-droptool={tool}"),
            Self::Require(module) => format!("-require={}", module.argument()),
            Self::DropRequire(path) => format!("-droprequire={path}"),
            Self::Replace(replacement) => {
                format!("-replace={}={}", replacement.old.argument(), replacement.new.argument())
            }
            Self::DropReplace(old) => format!("-dropreplace={}", old.argument()),
            Self::Exclude(module) => format!("-exclude={}", module.argument()),
            Self::DropExclude(module) => format!("-dropexclude={}", module.argument()),
        }]
    }
}

/// A go command for one member, to be run in the analysed folder.
pub fn go_in(project: &Project, member: Option<usize>, words: &[&str]) -> Command {
    let is_elsewhere = |member: &usize| {
        let folder = project.members[*member].folder();
        project.saved().is_none() && (project.active != Some(*member) || !project.folder.starts_with(folder))
    };
    let folder = match member {
        Some(member) => is_elsewhere(&member).then(|| project.members[member].folder()),
        None => {
            Some(project.home()).filter(|home| project.saved().is_none() && !project.folder.starts_with(home))
        }
    };
    let folder = folder.map(|folder| project.name_of(folder));
    let change = folder.into_iter().flat_map(|folder| ["-C".to_owned(), folder]);
    ["go".to_owned()].into_iter().chain(change).chain(words.iter().map(|word| (*word).to_owned())).collect()
}

/// Edits of one file that follow each other become one command.
pub fn for_steps(project: &Project, steps: &[Step]) -> Vec<Command> {
    let command = |group: Vec<Step>| {
        let verb: &[&str] = match (is_get(&group[0]), group[0].member) {
            (true, _) => &["get"],
            (false, Some(_)) => &["mod", "edit"],
            (false, None) => &["work", "edit"],
        };
        let mut command = go_in(project, group[0].member, verb);
        command.extend(group.iter().flat_map(|step| step.edit.arguments()));
        command
    };
    grouped(steps).into_iter().map(command).collect()
}

/// The steps of each command. None is empty.
pub fn grouped(steps: &[Step]) -> Vec<Vec<Step>> {
    let steps: Vec<Step> = steps.iter().filter(|step| step.edit != Edit::Tidy).cloned().collect();
    steps.chunk_by(|a, b| a.member == b.member && !is_get(a) && !is_get(b)).map(<[Step]>::to_vec).collect()
}

fn is_get(step: &Step) -> bool {
    matches!(step.edit, Edit::Get(_))
}

pub fn vendor(outcome: &Outcome) -> Option<Command> {
    let project = &outcome.project;
    let kind = if project.work.is_some() { "work" } else { "mod" };
    outcome.vendor_to_update().map(|_| go_in(project, project.work.is_none().then_some(0), &[kind, "vendor"]))
}

/// The members whose go.mod is written again, each after those that it reaches through a `replace`.
pub fn rewritten(outcome: &Outcome) -> Vec<usize> {
    let (project, steps) = (&outcome.project, &outcome.scenario.steps);
    let changes = |member: &usize| {
        project.work.is_none()
            || outcome.reached.contains(member)
            || outcome.is_untidy(*member)
            || steps.iter().any(|step| step.member == Some(*member))
    };
    project.dependency_order().into_iter().filter(changes).collect()
}

/// The vendor folders of members of a workspace that have to follow a change.
pub fn member_vendors(outcome: &Outcome) -> Vec<(usize, &Vendor)> {
    let vendor = |member: usize| Some((member, outcome.project.member_vendors.get(&member)?));
    let vendors = rewritten(outcome).into_iter().filter_map(vendor);
    vendors.filter(|(_, vendor)| !vendor.list.modules.is_empty()).collect()
}

/// The patched modules that a scenario moves or drops, each with the vendor folder that has it.
pub fn lost_patches(outcome: &Outcome) -> Vec<(&Vendor, &ModuleEdits)> {
    let whole = outcome.vendor_to_update().map(|vendor| (vendor, outcome.view()));
    let members = member_vendors(outcome).into_iter();
    let alone = members.filter_map(|(member, vendor)| Some((vendor, outcome.view_of(member)?)));
    let mut lost = Vec::new();
    for (vendor, view) in whole.into_iter().chain(alone) {
        lost.extend(vendor.patched_modules().filter(|edits| !view.keeps(edits)).map(|edits| (vendor, edits)));
    }
    lost
}

/// The edits, then what brings go.sum, go.work and vendor/ into line.
pub fn for_outcome(outcome: &Outcome) -> Vec<Command> {
    let project = &outcome.project;
    let mut commands = for_steps(project, &outcome.scenario.steps);
    // Tidy would drop a module that is not imported yet, and it fails while another error remains.
    let can_tidy = |member: &usize| {
        !outcome.untidied.contains(member)
            && outcome.scenario.assumed.iter().all(|assumption| assumption.member != *member)
            && outcome.views.iter().all(|view| view.scope().members != [*member] || !view.stops_tidy())
    };
    if !outcome.scenario.steps.is_empty() {
        let tidied = rewritten(outcome).into_iter().filter(can_tidy);
        commands.extend(tidied.map(|member| go_in(project, Some(member), &["mod", "tidy"])));
    }
    if project.saved().is_none()
        && let Some(go) = outcome.state.work.as_ref().and_then(|work| work.go)
        && project.work.as_ref().and_then(|work| work.file.go_version()) < Some(go)
    {
        commands.push(go_in(project, None, &["work", "edit", &format!("-go={go}")]));
    }
    for (member, _) in member_vendors(outcome) {
        let outside = ["env", "GOWORK=off"].map(str::to_owned).to_vec();
        commands.push([outside, go_in(project, Some(member), &["mod", "vendor"])].concat());
    }
    commands.extend(vendor(outcome));
    commands
}

/// The commands for each project of a repository that a change reaches.
pub fn for_outcomes(outcomes: &[&Outcome]) -> Vec<Command> {
    outcomes
        .iter()
        .filter(|outcome| !outcome.scenario.steps.is_empty())
        .flat_map(|outcome| for_outcome(outcome))
        .collect()
}
