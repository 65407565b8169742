//! Why go would not carry a proposal out, or would do something else than it means.

use super::proposal::Proposal;
use crate::formats::{Module, Name, Set};
use crate::resolve::{Graph, Outcome, Trouble};
use crate::rules::Analysis;
use crate::solve::Obstacle;

/// A failure that is no finding, so that no conflict can be learned from it.
#[derive(Clone)]
pub struct Refusal {
    pub obstacle: Obstacle,
    /// The modules whose requirements lead to it. Empty if that is not known.
    pub behind: Set<Name>,
}

impl Refusal {
    pub fn new(obstacle: Obstacle) -> Self {
        Self { obstacle, behind: Set::default() }
    }

    pub fn saying(why: impl Into<String>) -> Self {
        Self::new(Obstacle::Refused(why.into()))
    }

    /// Notes that it is about a module of this graph.
    pub fn about(mut self, path: Name, graph: &Graph) -> Self {
        self.behind.insert(path);
        self.behind.extend(graph.routes_to(graph.versions_of(path)).into_keys().map(|module| module.path));
        self
    }
}

/// Whether the commands do what the proposal means. `base` is the same project without the proposal.
pub fn check_commands(proposal: &Proposal, base: &Analysis, outcome: &Outcome) -> Result<(), Refusal> {
    if let Some(module) = proposal.versions.iter().find(|module| is_taken_for_a_package(outcome, module.path))
    {
        return Err(Refusal::saying(format!("go get takes {} for a package of another module", module.path)));
    }
    for named in &base.named {
        let is_to_stay = base.outcome.graph().is_selected(*named)
            && proposal.instead.iter().all(|other| other.path != named.path);
        if is_to_stay && outcome.graph().selected(named.path).is_some_and(|version| version != named.version)
        {
            return Err(Refusal::new(Obstacle::Stays(named.path, Some(named.version))));
        }
    }
    if let Some(module) = excluded_by_a_sibling(outcome)
        && excluded_by_a_sibling(&base.outcome).is_none()
    {
        let why = format!("a member would require {module}, which another excludes");
        return Err(Refusal::saying(why).about(module.path, outcome.graph()));
    }
    let of_old_go =
        outcome.faults.iter().find(|(_, fault)| matches!(fault.trouble, Trouble::OldGoSelects(_)));
    if let Some((_, fault)) = of_old_go
        && outcome.scenario != base.outcome.scenario
    {
        let why = "with `go 1.17`, tidy would fail its check for Go 1.16";
        return Err(Refusal::saying(why).about(fault.module.path, &fault.graph));
    }
    if outcome.untidied.len() > base.outcome.untidied.len() {
        return Err(Refusal::saying("a member could no longer be tidied"));
    }
    Ok(())
}

fn is_taken_for_a_package(outcome: &Outcome, path: Name) -> bool {
    let mut asked = outcome.named.iter().filter(|named| named.query.pattern == path.as_str());
    asked.any(|named| named.module.is_none_or(|got| got.path != path))
}

/// A requirement that the workspace drops for an `exclude`, and is then left with less of that module.
fn excluded_by_a_sibling(outcome: &Outcome) -> Option<Module> {
    let view = outcome.view();
    if !view.scope().is_workspace {
        return None;
    }
    let mut required = outcome.state.manifests.iter().flat_map(|manifest| manifest.required());
    required.find(|module| {
        view.scope().is_excluded(*module) && view.graph().selected(module.path) < Some(module.version)
    })
}
