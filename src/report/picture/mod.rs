//! Pictures: a few nodes that explain a conflict, in Graphviz's language or Mermaid's.

mod canvas;
mod conflicts;
pub mod dot;
mod fold;
pub mod held;
pub mod mermaid;
mod overview;

use canvas::Canvas;

use crate::findings::Report;
use crate::formats::text::printable;
use crate::formats::{Module, Name};
use crate::rules::Analysis;

/// More than this cannot be read at a glance.
const MAX_NODES: usize = 25;

pub enum Scene<'a> {
    Conflicts(&'a Report),
    /// Who leads to a module, up to this many steps away from it.
    Focus(Name, Option<usize>),
    /// The selected graph, up to this many steps away from the project.
    All(Option<usize>),
}

/// The projects of a repository are drawn into one picture. There is at least one.
pub fn draw(parts: &[Analysis], scene: &Scene) -> Picture {
    let fresh = || Canvas::new(parts);
    match scene {
        Scene::Conflicts(report) => conflicts::draw(report, fresh),
        Scene::Focus(path, depth) => fresh().focus(*path, depth.unwrap_or(usize::MAX)),
        Scene::All(depth) => fresh().everything(depth.unwrap_or(usize::MAX)),
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Project,
    Dependency,
    /// A module that a finding names.
    Party,
    /// The packages at issue.
    Problem,
    /// Several modules, counted.
    Crowd,
    /// A module that an upgrade holds back.
    Held,
    /// Why it does, in a sentence.
    Reason,
}

/// What keeps its own node longest when a picture is folded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// The picture is about it, so it joins no family.
    Notable,
    Direct,
    Other,
}

#[derive(Clone)]
pub struct Node {
    pub shape: Shape,
    pub rank: Rank,
    pub title: String,
    pub lines: Vec<String>,
    /// It belongs to the set of dependencies to drop.
    pub dropped: bool,
    /// A published module, to link to.
    pub module: Option<Module>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stroke {
    Requires,
    /// The requirement that sets the selected version.
    Decides,
    /// From a party to the packages at issue.
    Concerns,
}

#[derive(Clone)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub stroke: Stroke,
    pub label: String,
}

#[derive(Default, Clone)]
pub struct Picture {
    pub title: String,
    pub caption: Vec<String>,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

impl Picture {
    fn add(&mut self, shape: Shape, title: String, lines: Vec<String>) -> usize {
        let rank = if shape == Shape::Dependency { Rank::Other } else { Rank::Notable };
        self.nodes.push(Node { shape, rank, title, lines, dropped: false, module: None });
        self.nodes.len() - 1
    }

    /// Explains only what the picture has.
    fn legend(&self) -> String {
        let has = |stroke| self.edges.iter().any(|edge| edge.stroke == stroke);
        let has_shape = |shape| self.nodes.iter().any(|node| node.shape == shape);
        let entries = [
            (has(Stroke::Requires) || has(Stroke::Decides), "arrow: requires, at that version"),
            (has_shape(Shape::Held), "thick box: held back"),
            (has(Stroke::Decides), "thick arrow: sets the selected version"),
            (has_shape(Shape::Party) && has_shape(Shape::Problem), "thick box: party to the conflict"),
            (self.nodes.iter().any(|node| node.dropped), "✕: in the set to drop"),
        ];
        entries
            .iter()
            .filter(|(is_used, _)| *is_used)
            .map(|(_, entry)| *entry)
            .collect::<Vec<_>>()
            .join("  ·  ")
    }
}

impl Node {
    /// How many characters a line has, given that of a node with a name.
    fn width(&self, usual: usize) -> usize {
        if self.shape == Shape::Reason { 60 } else { usual }
    }

    fn heading(&self) -> String {
        if self.dropped { format!("✕ {}", self.title) } else { self.title.clone() }
    }
}

/// Breaks text into lines of about `width` characters, after a space or a slash.
fn wrapped(text: &str, width: usize) -> Vec<String> {
    let mut lines = vec![String::new()];
    let separator = if text.contains(' ') && width > 40 { ' ' } else { '/' };
    for piece in printable(text).split_inclusive([separator, ' ']) {
        match lines.last_mut() {
            Some(line)
                if line.chars().count() < 4
                    || piece == "..."
                    || line.chars().count() + piece.chars().count() <= width =>
            {
                line.push_str(piece)
            }
            _ => lines.push(piece.to_owned()),
        }
    }
    lines.iter().map(|line| line.trim_end().replace(['\n', '\t'], " ")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text() {
        let node = Node {
            shape: Shape::Party,
            rank: Rank::Notable,
            title: "a\"<b>\\N&é`#x;".into(),
            lines: Vec::new(),
            dropped: false,
            module: None,
        };
        let picture = Picture { title: "t".into(), nodes: vec![node], ..Picture::default() };
        assert!(dot::render(&picture, &|_| true).contains("a&quot;&lt;b&gt;\\\\N&amp;é`#x;"));
        assert!(mermaid::render(&picture).contains("a#34;#60;b#62;#92;N#38;é#96;#35;x#59;"));
    }
}
