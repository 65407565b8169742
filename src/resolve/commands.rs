//! The go commands that carry out a scenario.

use super::{Edit, Outcome, Project, Step};

pub type Command = Vec<String>;

impl Edit {
    /// What follows `go get`, or `go mod edit`.
    pub fn arguments(&self) -> Vec<String> {
        vec![match self {
            Self::Get(request) => return request.arguments(),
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
    let folder = member.filter(is_elsewhere).map(|member| project.name_of(project.members[member].folder()));
    let change = folder.into_iter().flat_map(|folder| ["-C".to_owned(), folder]);
    ["go".to_owned()].into_iter().chain(change).chain(words.iter().map(|word| (*word).to_owned())).collect()
}

/// Edits of one file that follow each other become one command.
pub fn for_steps(project: &Project, steps: &[Step]) -> Vec<Command> {
    let is_get = |step: &Step| matches!(step.edit, Edit::Get(_));
    let groups = steps.chunk_by(|a, b| a.member == b.member && !is_get(a) && !is_get(b));
    let command = |group: &[Step]| {
        let verb: &[&str] = match (is_get(&group[0]), group[0].member) {
            (true, _) => &["get"],
            (false, Some(_)) => &["mod", "edit"],
            (false, None) => &["work", "edit"],
        };
        let mut command = go_in(project, group[0].member, verb);
        command.extend(group.iter().flat_map(|step| step.edit.arguments()));
        command
    };
    groups.map(command).collect()
}

pub fn vendor(outcome: &Outcome) -> Option<Command> {
    let project = &outcome.project;
    let kind = if project.work.is_some() { "work" } else { "mod" };
    outcome.vendor_to_update().map(|_| go_in(project, project.work.is_none().then_some(0), &[kind, "vendor"]))
}

/// The members whose go.mod the scenario edits.
fn touched(outcome: &Outcome) -> Vec<usize> {
    let is_touched = |member: &usize| outcome.scenario.steps.iter().any(|step| step.member == Some(*member));
    (0..outcome.project.members.len()).filter(is_touched).collect()
}

/// The members whose go.mod is written again: in a workspace, those that the edits or tidy change.
pub fn rewritten(outcome: &Outcome) -> Vec<usize> {
    let (project, touched) = (&outcome.project, touched(outcome));
    let changes =
        |member: &usize| project.work.is_none() || touched.contains(member) || outcome.is_untidy(*member);
    (0..project.members.len()).filter(changes).collect()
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
    let tidied = touched(outcome).into_iter().filter(can_tidy);
    commands.extend(tidied.map(|member| go_in(project, Some(member), &["mod", "tidy"])));
    let work_go = outcome.state.work.as_ref().and_then(|work| work.go).filter(|_| project.saved().is_none());
    if let Some(go) =
        work_go.filter(|go| project.work.as_ref().and_then(|work| work.file.go_version()) < Some(*go))
    {
        commands.push(go_in(project, None, &["work", "edit", &format!("-go={go}")]));
    }
    commands.extend(vendor(outcome));
    commands
}
