//! A change to several projects, of which some reach others through `replace` lines.

use super::MAX_PASSES;
use crate::error::Result;
use crate::resolve::project::state::Siblings;
use crate::resolve::{Edit, Manifest, Outcome, Project, Scenario, Step};

/// Resolves one scenario for each of the `earlier` outcomes, which have to be in dependency order.
/// A project that reaches an edited go.mod is tidied, and one whose scenario stays the same is not resolved again.
pub fn resolve(earlier: &[&Outcome], scenarios: &[Scenario]) -> Result<Vec<Outcome>> {
    let mut outcomes: Vec<Outcome> = earlier.iter().map(|outcome| (*outcome).clone()).collect();
    for index in (0..outcomes.len()).cycle().take(outcomes.len() * MAX_PASSES) {
        let others = outcomes.iter().enumerate().filter(|(other, _)| *other != index);
        let edited: Siblings = others.flat_map(|(_, outcome)| edited_files(outcome)).collect();
        let scenario = following(&scenarios[index], &outcomes[index].project, &edited);
        if scenario != outcomes[index].scenario {
            outcomes[index] = earlier[index].instead(&scenario)?;
        }
    }
    Ok(outcomes)
}

fn edited_files(outcome: &Outcome) -> Siblings {
    if outcome.scenario.steps.is_empty() {
        return Siblings::new();
    }
    let members = outcome.project.members.iter().zip(&outcome.state.manifests);
    let edited =
        members.filter(|(member, manifest)| !manifest.selects_like(&Manifest::of(&member.document.file)));
    edited.map(|(member, manifest)| (member.folder().to_owned(), manifest.clone())).collect()
}

fn following(scenario: &Scenario, project: &Project, edited: &Siblings) -> Scenario {
    let mut scenario = Scenario { siblings: Siblings::new(), ..scenario.clone() };
    if edited.is_empty() {
        return scenario;
    }
    for member in 0..project.members.len() {
        for (folder, manifest) in
            project.local_dependencies(member).iter().filter_map(|folder| edited.get_key_value(folder))
        {
            scenario.siblings.insert(folder.clone(), manifest.clone());
            if scenario.steps.iter().all(|step| step.member != Some(member)) {
                scenario.steps.push(Step { member: Some(member), edit: Edit::Tidy });
            }
        }
    }
    scenario
}
