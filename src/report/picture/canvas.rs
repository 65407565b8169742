//! A picture while it is drawn: one node for the project and for each dependency, and one edge for each pair.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Edge, Picture, Rank, Shape, Stroke};
use crate::findings::WorkspaceMember;
use crate::formats::text::{count, listing};
use crate::formats::{Map, Module, Name, Set, Version, distinct};
use crate::resolve::{Graph, Outcome};
use crate::rules::Analysis;
use crate::solve::why;

/// How many of the versions that members require one arrow names.
const MAX_VERSIONS: usize = 3;

pub struct Canvas<'a> {
    pub parts: &'a [Analysis],
    /// The next four are those of the project that is being drawn.
    pub outcome: &'a Outcome,
    pub before: Option<&'a Outcome>,
    pub graph: &'a Graph,
    pub direct: Set<Name>,
    pub dropped: Set<Name>,
    pub picture: Picture,
    pub nodes: Map<Name, usize>,
    /// Those that are drawn as one node. Empty for a single module.
    pub members: Vec<WorkspaceMember>,
    edges: Set<(usize, usize)>,
}

impl<'a> Canvas<'a> {
    pub fn new(parts: &'a [Analysis]) -> Self {
        let (picture, nodes, edges, dropped) = Default::default();
        let Analysis { outcome, before, .. } = &parts[0];
        Self {
            parts,
            outcome,
            before: before.as_ref(),
            graph: outcome.graph(),
            direct: outcome.direct_paths(),
            members: why::members(&Vec::from_iter(parts.iter().map(|part| &part.outcome))),
            dropped,
            picture,
            nodes,
            edges,
        }
    }

    /// Goes on with another project of the repository.
    pub fn turn_to(&mut self, Analysis { outcome, before, .. }: &'a Analysis) {
        self.outcome = outcome;
        self.before = before.as_ref();
        self.graph = outcome.graph();
        self.direct = outcome.direct_paths();
    }

    pub fn module(&mut self, module: Module) -> usize {
        if let Some(known) = self.nodes.get(&module.path) {
            return *known;
        }
        let selected = self.graph.selection(module.path).unwrap_or(module);
        let index = if self.folder_of(module).is_some() {
            self.all_members()
        } else if self.outcome.view().scope().has_own_code(selected) {
            self.picture.add(Shape::Project, module.path.to_string(), Vec::new())
        } else {
            self.dependency(selected)
        };
        *self.nodes.entry(module.path).or_insert(index)
    }

    fn dependency(&mut self, module: Module) -> usize {
        let mut lines = lines_of(module, self.outcome, self.before);
        // The projects of a repository may differ in it.
        let others = self.parts.iter().filter_map(|part| part.outcome.graph().selected(module.path));
        let others = distinct(others.filter(|version| *version != module.version));
        if !others.is_empty() {
            lines.push(format!("elsewhere {}", listing(others.into_iter().map(short), 1)));
        }
        let index = self.picture.add(Shape::Dependency, module.path.to_string(), lines);
        let node = &mut self.picture.nodes[index];
        if self.direct.contains(&module.path)
            || self.parts.iter().any(|part| part.outcome.is_direct(module.path))
        {
            node.rank = Rank::Direct;
        }
        node.module = self.outcome.view().scope().release(module);
        node.dropped = self.dropped.contains(&module.path);
        index
    }

    pub fn connect(&mut self, from: usize, to: usize, stroke: Stroke, label: String) {
        if from != to && self.edges.insert((from, to)) {
            self.picture.edges.push(Edge { from, to, stroke, label });
        }
    }

    pub fn require(&mut self, by: Module, required: Module, marks_decision: bool) {
        let (from, to) = (self.module(by), self.module(required));
        let by = self.outcome.view().scope().reported(by);
        let highest = self.versions_in_members(required.path).into_keys().next().filter(|_| by.is_main());
        let highest = highest.map_or(required, |version| required.at(version.0.max(required.version)));
        let label = match self.folder_of(by) {
            Some(folder) if !by.is_main() => {
                Some(format!("{} ({folder} {})", short(required.version), short(by.version)))
            }
            Some(_) => self.difference(required.path),
            None => None,
        };
        let label = label.unwrap_or_else(|| short(required.version));
        let decides = marks_decision && self.graph.is_selected(highest);
        self.connect(from, to, if decides { Stroke::Decides } else { Stroke::Requires }, label);
    }

    /// What the members are together.
    pub fn whole(&self) -> &'static str {
        if self.parts.len() > 1 { "the repository" } else { "the workspace" }
    }

    fn all_members(&mut self) -> usize {
        let known = self.picture.nodes.iter().position(|node| node.title == self.whole());
        let size = vec![count(self.members.len(), "member")];
        known.unwrap_or_else(|| self.picture.add(Shape::Project, self.whole().into(), size))
    }

    /// For a member of a workspace or a repository that has several.
    pub fn folder_of(&self, module: Module) -> Option<&str> {
        self.members.iter().find(|member| member.path == module.path).map(|member| member.folder.as_str())
    }

    /// Which member requires which version, if they differ.
    pub fn difference(&self, path: Name) -> Option<String> {
        let versions = self.versions_in_members(path);
        let lines = versions
            .iter()
            .map(|(version, members)| format!("{} ({})", short(version.0), listing(members, 1)));
        let rest =
            (versions.len() > MAX_VERSIONS).then(|| format!("and {} lower", versions.len() - MAX_VERSIONS));
        (versions.len() > 1).then(|| lines.take(MAX_VERSIONS).chain(rest).collect::<Vec<_>>().join("\n"))
    }

    /// The versions that members require, the highest first, each with those members.
    fn versions_in_members(&self, path: Name) -> BTreeMap<Reverse<Version>, Vec<&str>> {
        let mut versions = BTreeMap::<_, Vec<_>>::new();
        for Analysis { outcome, .. } in self.parts {
            // Tidy would hide a member that lags behind.
            let graph =
                if outcome.scenario.steps.is_empty() { &outcome.written_graph() } else { outcome.graph() };
            for member in self.members.iter().filter(|member| outcome.project.member(member.path).is_some()) {
                for required in graph.requirements(Module::main(member.path)).filter(|m| m.path == path) {
                    versions.entry(Reverse(required.version)).or_default().push(member.folder.as_str());
                }
            }
        }
        versions
    }
}

/// The version of a dependency with what a change does to it, and its `replace`.
fn lines_of(module: Module, outcome: &Outcome, before: Option<&Outcome>) -> Vec<String> {
    let earlier = before.map(|before| before.graph().selected(module.path));
    let version = match (earlier, outcome.graph().selected(module.path)) {
        (Some(None), _) => format!("{} (added)", short(module.version)),
        (Some(Some(old)), None) => format!("{} (removed)", short(old)),
        (Some(Some(old)), Some(new)) if old != new => format!("{} → {}", short(old), short(new)),
        _ => short(module.version),
    };
    let replaced = outcome.view().scope().replacement(module).map(|(_, new)| match new.pin_of(module.path) {
        Some(pin) => format!("pinned at {}", short(pin)),
        None => format!("replaced by {new}"),
    });
    [version].into_iter().chain(replaced).collect()
}

/// A pseudo-version by its date, since the whole of it would be wider than a node.
pub fn short(version: Version) -> String {
    match version.commit().filter(|_| !version.is_placeholder()) {
        Some((time, _)) => format!("commit of {}-{}-{}", &time[..4], &time[4..6], &time[6..8]),
        None => version.as_str().trim_end_matches("+incompatible").to_owned(),
    }
}
