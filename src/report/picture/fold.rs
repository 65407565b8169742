//! Makes a large picture readable: families of modules become one node, and each node keeps few arrows.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Edge, MAX_NODES, Node, Picture, Rank, Shape, Stroke};
use crate::formats::module::owner;
use crate::formats::text::count;

/// A picture within both is drawn as it is.
const READABLE_NODES: usize = 40;
const READABLE_EDGES: usize = 50;

/// The edges of the whole picture between each pair of folded nodes.
type Bundles<'a> = BTreeMap<(usize, usize), Vec<&'a Edge>>;

impl Picture {
    pub fn readable(&self) -> Self {
        // Conflicts and holds are drawn to fit.
        let fits = self.edges.iter().any(|edge| edge.stroke == Stroke::Concerns);
        if fits || (self.nodes.len() <= READABLE_NODES && self.edges.len() <= READABLE_EDGES) {
            return self.clone();
        }
        self.folded("--format dot has them all, and --focus MODULE --depth 1 draws a part")
    }

    /// `advice` says how to get the rest.
    pub(super) fn folded(&self, advice: &str) -> Self {
        let mut groups = self.groups();
        let crowd =
            if groups.len() > MAX_NODES { groups.split_off(MAX_NODES - 1).concat() } else { Vec::new() };
        let mut folded = Self { title: self.title.clone(), caption: self.caption.clone(), ..Self::default() };
        folded.nodes.extend(groups.iter().map(|group| self.node_for(group)));
        if !crowd.is_empty() {
            folded.add(Shape::Crowd, count(crowd.len(), "other module"), Vec::new());
            groups.push(crowd);
        }
        let mut places = vec![0; self.nodes.len()];
        for (place, group) in groups.iter().enumerate() {
            group.iter().for_each(|node| places[*node] = place);
        }
        let mut bundles = Bundles::new();
        for edge in self.edges.iter().filter(|edge| places[edge.from] != places[edge.to]) {
            bundles.entry((places[edge.from], places[edge.to])).or_default().push(edge);
        }
        let mut pairs = [folded.tree(&bundles, Shape::Project), folded.tree(&bundles, Shape::Party)].concat();
        pairs.sort_unstable();
        pairs.dedup();
        for (from, to) in pairs {
            // A label that repeats its node's version only crowds the others.
            let is_telling = |edge: &Edge| {
                edge.stroke == Stroke::Decides || folded.nodes[to].lines.first() != Some(&edge.label)
            };
            folded.edges.push(match bundles[&(from, to)][..] {
                [edge] if groups[from].len() == 1 && groups[to].len() == 1 && is_telling(edge) => {
                    Edge { from, to, ..edge.clone() }
                }
                _ => Edge { from, to, stroke: Stroke::Requires, label: String::new() },
            });
        }
        let modules = self.nodes.iter().filter(|node| node.shape != Shape::Project).count();
        let (modules, requirements) = (count(modules, "module"), count(self.edges.len(), "requirement"));
        folded.caption.push(format!("Folded from {modules} and {requirements}: {advice}."));
        folded
    }

    /// The nodes that are drawn as one, the most telling first. The largest families fold first, until all fit.
    fn groups(&self) -> Vec<Vec<usize>> {
        let (mut groups, mut families) = (Vec::new(), BTreeMap::<&str, Vec<usize>>::new());
        for (index, node) in self.nodes.iter().enumerate() {
            match node.rank {
                Rank::Notable => groups.push(vec![index]),
                _ => families.entry(owner(&node.title)).or_default().push(index),
            }
        }
        let (mut families, mut size) = (Vec::from_iter(families.into_values()), self.nodes.len());
        families.sort_by_key(|family| Reverse(family.len()));
        for family in families {
            if size > MAX_NODES {
                size -= family.len() - 1;
                groups.push(family);
            } else {
                groups.extend(family.into_iter().map(|node| vec![node]));
            }
        }
        // A module counts for more the more it requires, and a direct one counts double.
        let mut weights = vec![1; self.nodes.len()];
        self.edges.iter().for_each(|edge| weights[edge.from] += 1);
        groups.sort_by_cached_key(|group| {
            let Node { shape, rank, .. } = self.node_for(group);
            let weight: usize = group.iter().map(|node| weights[*node]).sum();
            (
                shape == Shape::Dependency,
                rank != Rank::Notable,
                Reverse(if rank == Rank::Direct { 2 * weight } else { weight }),
            )
        });
        groups
    }

    fn node_for(&self, group: &[usize]) -> Node {
        let (first, nodes) = (&self.nodes[group[0]], || group.iter().map(|node| &self.nodes[*node]));
        if group.len() == 1 {
            return first.clone();
        }
        let is_shared = |(position, element): &(usize, &str)| {
            nodes().all(|node| node.title.split('/').nth(*position) == Some(element))
        };
        let shared = first.title.split('/').enumerate().take_while(is_shared);
        Node {
            title: shared.map(|(_, element)| element).chain(["..."]).collect::<Vec<_>>().join("/"),
            lines: vec![count(group.len(), "module")],
            rank: nodes().map(|node| node.rank).min().unwrap_or(first.rank),
            module: None,
            ..first.clone()
        }
    }

    /// One arrow for each node, on a way from the project or towards a party.
    fn tree(&self, bundles: &Bundles, root: Shape) -> Vec<(usize, usize)> {
        let mut depths: Vec<Option<usize>> =
            self.nodes.iter().map(|node| (node.shape == root).then_some(0)).collect();
        let mut tree = Vec::new();
        loop {
            let step = |(&(from, to), edges): (&(usize, usize), &Vec<&Edge>)| {
                let (near, far) = if root == Shape::Project { (from, to) } else { (to, from) };
                let depth = depths[near]
                    .filter(|_| depths[far].is_none() && self.nodes[from].shape != Shape::Party)?;
                // go.mod lists nearly everything, so its line does not tell where an indirect module comes from.
                let is_vague = self.nodes[near].shape == Shape::Crowd
                    || (self.nodes[from].shape == Shape::Project && self.nodes[to].rank == Rank::Other);
                Some((is_vague, depth, Reverse(edges.len()), far, (from, to)))
            };
            let Some((_, depth, _, far, pair)) = bundles.iter().filter_map(step).min() else { return tree };
            depths[far] = Some(depth + 1);
            tree.push(pair);
        }
    }
}
