//! A picture while it is drawn: one node for each module, and one edge for each pair.

use super::{Edge, Node, Picture, Shape, Stroke};
use crate::formats::{Map, Module, Name, Set, Version};
use crate::resolve::{Graph, Outcome};

pub struct Canvas<'a> {
    pub outcome: &'a Outcome,
    pub before: Option<&'a Outcome>,
    pub graph: &'a Graph,
    pub direct: Set<Name>,
    pub dropped: Set<Name>,
    pub picture: Picture,
    pub nodes: Map<Name, usize>,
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
            dropped,
            picture,
            nodes,
            edges,
        }
    }

    pub fn add(&mut self, shape: Shape, title: String, lines: Vec<String>) -> usize {
        self.picture.nodes.push(Node { shape, title, lines, dropped: false, module: None });
        self.picture.nodes.len() - 1
    }

    pub fn module(&mut self, module: Module) -> usize {
        if let Some(known) = self.nodes.get(&module.path) {
            return *known;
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
            true => self.add(Shape::Project, module.path.to_string(), Vec::new()),
            false => self.add(
                Shape::Dependency,
                module.path.to_string(),
                [version].into_iter().chain(replaced).collect(),
            ),
        };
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
        let decides = marks_decision && self.graph.is_selected(required);
        self.connect(
            from,
            to,
            if decides { Stroke::Decides } else { Stroke::Requires },
            short(required.version),
        );
    }
}

/// A pseudo-version by its date, since the whole of it would be wider than a node.
pub fn short(version: Version) -> String {
    match version.commit().filter(|_| !version.is_placeholder()) {
        Some((time, _)) => format!("commit of {}-{}-{}", &time[..4], &time[4..6], &time[6..8]),
        None => version.as_str().trim_end_matches("+incompatible").to_owned(),
    }
}
