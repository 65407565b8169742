//! Pictures of the graph itself: the direct dependencies, one module, or everything.

use std::cmp::Reverse;

use super::canvas::Canvas;
use super::{MAX_NODES, Picture, Rank, Shape, Stroke};
use crate::findings::Report;
use crate::formats::{Map, Module, Name, Set, Version};
use crate::report::verdict;

impl Canvas<'_> {
    pub fn direct_dependencies(mut self, report: &Report) -> Picture {
        self.picture.title = format!("{}. These are its direct dependencies.", verdict::of(report));
        for part in self.parts {
            self.turn_to(part);
            for &main in &self.graph.mains {
                self.module(main);
                let required: Vec<Module> = self
                    .graph
                    .requirements(main)
                    .filter(|module| self.direct.contains(&module.path))
                    .collect();
                required.into_iter().for_each(|module| self.require(main, module, false));
            }
        }
        for change in report.changes.iter().filter(|change| change.direct && change.to.is_none()) {
            let (from, to) = (
                self.module(self.graph.mains[0]),
                self.module(Module::new(change.path, change.from.unwrap_or(Version::main()))),
            );
            self.connect(from, to, Stroke::Requires, "no longer".into());
        }
        let is_changed = |path: Name| report.changes.iter().any(|change| change.path == path);
        for (&path, &node) in &self.nodes {
            if is_changed(path) || self.difference(path).is_some() {
                self.picture.nodes[node].rank = Rank::Notable;
            }
        }
        if self.picture.nodes.len() <= MAX_NODES {
            return self.picture;
        }
        self.picture.folded("`modclash graph --all --depth 1 --format dot` has them all")
    }

    pub fn focus(mut self, path: Name, depth: usize) -> Picture {
        let mut targets =
            Vec::from_iter(self.parts.iter().filter_map(|part| part.outcome.graph().selection(path)));
        targets.sort();
        let Some(&target) = targets.last() else { return self.picture };
        self.picture.title = format!("Who leads to {target}");
        // A question about a member is one about its siblings too.
        if target.is_main() {
            self.members.clear();
        }
        let mut parts = Vec::from_iter(self.parts);
        parts.sort_by_key(|part| Reverse(part.outcome.graph().selected(path)));
        for part in parts.into_iter().take(targets.len()) {
            self.turn_to(part);
            let node = self.module(target);
            (self.picture.nodes[node].shape, self.picture.nodes[node].rank) = (Shape::Party, Rank::Notable);
            self.ways_to(path, depth);
        }
        let deciding = self.picture.edges.iter().filter(|edge| edge.stroke == Stroke::Decides);
        deciding.take(3).for_each(|edge| self.picture.nodes[edge.from].rank = Rank::Notable);
        self.picture
    }

    fn ways_to(&mut self, path: Name, depth: usize) {
        let mut requirers: Map<Name, Vec<(Module, Module)>> = Map::default();
        self.selected_edges()
            .into_iter()
            .for_each(|(by, required)| requirers.entry(required.path).or_default().push((by, required)));
        let (mut level, mut seen) = (vec![path], Set::from_iter([path]));
        for _ in 0..depth {
            let edges: Vec<(Module, Module)> =
                level.iter().filter_map(|path| requirers.get(path)).flatten().copied().collect();
            level = edges.iter().map(|(by, _)| by.path).filter(|path| seen.insert(*path)).collect();
            // go.mod lists nearly everything, so its line is drawn only where it means something.
            let is_telling = |(by, required): &(Module, Module)| {
                !by.is_main()
                    || required.path == path
                    || self.direct.contains(&required.path)
                    || requirers[&required.path].len() == 1
            };
            let edges: Vec<_> = edges.into_iter().filter(is_telling).collect();
            edges.into_iter().for_each(|(by, required)| self.require(by, required, required.path == path));
            if level.is_empty() {
                break;
            }
        }
    }

    pub fn everything(mut self, depth: usize) -> Picture {
        self.picture.title = match self.graph.mains[..] {
            [only] if self.parts.len() == 1 => format!("The selected graph of {only}"),
            _ => format!("The selected graph of {}", self.whole()),
        };
        for part in self.parts {
            self.turn_to(part);
            self.whole_graph(depth);
        }
        self.picture
    }

    fn whole_graph(&mut self, depth: usize) {
        let is_near = |module: Module| depth == usize::MAX || self.graph.chain_to(module).len() <= depth;
        let edges: Vec<_> = self.selected_edges().into_iter().filter(|(by, _)| is_near(*by)).collect();
        let mentioned = self.graph.build_list().into_iter().filter(|_| depth == usize::MAX);
        for module in self.graph.mains.iter().copied().chain(mentioned) {
            self.module(module);
        }
        edges.into_iter().for_each(|(by, required)| self.require(by, required, !by.is_main()));
    }

    /// The requirements of the selected versions, and those of others where they decide a version.
    fn selected_edges(&self) -> Vec<(Module, Module)> {
        let graph = self.graph;
        let mut edges: Vec<_> = graph
            .modules()
            .flat_map(|by| graph.requirements(by).map(move |required| (by, required)))
            .collect();
        let upheld: Set<Module> =
            edges.iter().filter(|(by, _)| graph.is_selected(*by)).map(|(_, required)| *required).collect();
        edges.retain(|(by, required)| {
            graph.is_selected(*by) || (graph.is_selected(*required) && !upheld.contains(required))
        });
        edges.sort_by_key(|(by, _)| !graph.is_selected(*by));
        edges
    }
}
