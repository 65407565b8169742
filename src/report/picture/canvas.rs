//! A picture while it is drawn: one node for the project and for each dependency, and one edge for each pair.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Edge, Picture, Rank, Shape, Stroke};
use crate::findings::WorkspaceMember;
use crate::formats::text::{count, listing};
use crate::formats::{Map, Module, Name, Set, Version};
use crate::resolve::{Graph, Outcome};
use crate::solve::why;

/// How many of the versions that members require one arrow names.
const MAX_VERSIONS: usize = 3;

pub struct Canvas<'a> {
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
    pub fn new(outcome: &'a Outcome, before: Option<&'a Outcome>) -> Self {
        let (picture, nodes, edges, dropped) = Default::default();
        Self {
            outcome,
            before,
            graph: outcome.graph(),
            direct: outcome.direct_paths(),
            members: why::members(&outcome.project),
            dropped,
            picture,
            nodes,
            edges,
        }
    }

    pub fn module(&mut self, module: Module) -> usize {
        if let Some(known) = self.nodes.get(&module.path) {
            return *known;
        }
        if self.folder_of(module).is_some() {
            let index = self.workspace();
            return *self.nodes.entry(module.path).or_insert(index);
        }
        let now = self.graph.selection(module.path);
        let earlier = self.before.map(|before| before.graph().selected(module.path));
        let version = match (earlier, now.map(|module| module.version)) {
            (Some(None), _) => format!("{} (added)", short(module.version)),
            (Some(Some(old)), None) => format!("{} (removed)", short(old)),
            (Some(Some(old)), Some(new)) if old != new => format!("{} → {}", short(old), short(new)),
            (_, version) => short(version.unwrap_or(module.version)),
        };
        let module = now.unwrap_or(module);
        let scope = self.outcome.view().scope();
        let replaced = scope.replacement(module).map(|(_, new)| match new.pin_of(module.path) {
            Some(pin) => format!("pinned at {}", short(pin)),
            None => format!("replaced by {new}"),
        });
        let index = match module.is_main() {
            true => self.picture.add(Shape::Project, module.path.to_string(), Vec::new()),
            false => self.picture.add(
                Shape::Dependency,
                module.path.to_string(),
                [version].into_iter().chain(replaced).collect(),
            ),
        };
        if self.direct.contains(&module.path) && !module.is_main() {
            self.picture.nodes[index].rank = Rank::Direct;
        }
        self.picture.nodes[index].module = scope.release(module);
        self.picture.nodes[index].dropped = self.dropped.contains(&module.path);
        *self.nodes.entry(module.path).or_insert(index)
    }

    pub fn connect(&mut self, from: usize, to: usize, stroke: Stroke, label: String) {
        if from != to && self.edges.insert((from, to)) {
            self.picture.edges.push(Edge { from, to, stroke, label });
        }
    }

    pub fn require(&mut self, by: Module, required: Module, marks_decision: bool) {
        let (from, to) = (self.module(by), self.module(required));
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

    fn workspace(&mut self) -> usize {
        let known = self.picture.nodes.iter().position(|node| node.shape == Shape::Project);
        let size = vec![count(self.members.len(), "member")];
        known.unwrap_or_else(|| self.picture.add(Shape::Project, "the workspace".into(), size))
    }

    /// For a member of a workspace that has several.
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
        for member in &self.members {
            // Tidy would hide a member that lags behind.
            let graph = if self.outcome.scenario.steps.is_empty() {
                &self.outcome.written_graph()
            } else {
                self.graph
            };
            for required in graph.requirements(Module::main(member.path)).filter(|m| m.path == path) {
                versions.entry(Reverse(required.version)).or_default().push(member.folder.as_str());
            }
        }
        versions
    }
}

/// A pseudo-version by its date, since the whole of it would be wider than a node.
pub fn short(version: Version) -> String {
    match version.commit().filter(|_| !version.is_placeholder()) {
        Some((time, _)) => format!("commit of {}-{}-{}", &time[..4], &time[4..6], &time[6..8]),
        None => version.as_str().trim_end_matches("+incompatible").to_owned(),
    }
}
