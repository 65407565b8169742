//! The module graph, and the versions that it selects.
//!
//! Start at `scope`, which is what one go command sees through `replace` and `exclude`. `roots` are the
//! `require` lines in that scope, and `read` loads the [`Graph`] below them.

pub(super) mod read;
pub mod roots;
pub mod scope;

use std::collections::VecDeque;
use std::hash::Hash;
use std::sync::OnceLock;

use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::formats::{GoVersion, Map, Module, Name, Version};
use crate::io::Failure;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Pruning {
    Pruned,
    Unpruned,
    Workspace,
}

impl Pruning {
    pub fn of(go: Option<GoVersion>) -> Self {
        if go.is_some_and(GoVersion::is_pruned) { Self::Pruned } else { Self::Unpruned }
    }
}

/// A main module and what its go.mod requires.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Top {
    pub module: Module,
    pub pruning: Pruning,
    pub requires: Vec<Module>,
}

/// What makes go give up on a module.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trouble {
    /// Its go.mod declares this other path.
    Renamed(Name),
    Unavailable(Failure),
    TooNew(GoVersion),
    /// A replacement makes it the same code as this other module.
    SameAs(Module),
    /// With `go 1.17`, tidy refuses because Go 1.16 would take a package from this module instead.
    OldGoSelects(Module),
}

impl Trouble {
    pub fn is_too_new(self) -> bool {
        matches!(self, Self::TooNew(_))
    }
}

struct Node {
    module: Module,
    /// The pruning of its go.mod, once that has been read.
    read: Option<Pruning>,
    /// Its `go` line, if that binds its consumers.
    demand: Option<GoVersion>,
}

#[derive(Default)]
pub struct Graph {
    edges: DiGraph<Node, ()>,
    nodes: Map<Module, NodeIndex>,
    selected: Map<Name, Version>,
    pub mains: Vec<Module>,
    /// The highest `go` line that a dependency demands, and that dependency.
    pub demanded_go: Option<(GoVersion, Module)>,
    pub troubles: Vec<(Module, Trouble)>,
    parents: OnceLock<Vec<Option<NodeIndex>>>,
}

impl Graph {
    fn node(&mut self, module: Module) -> NodeIndex {
        *self.nodes.entry(module).or_insert_with(|| {
            let selected = self.selected.entry(module.path).or_insert(module.version);
            if module.is_main() || (!selected.is_main() && module.version > *selected) {
                *selected = module.version;
            }
            self.edges.add_node(Node { module, read: None, demand: None })
        })
    }

    pub(super) fn add(
        &mut self,
        module: Module,
        pruning: Pruning,
        requires: impl DoubleEndedIterator<Item = Module>,
    ) {
        let from = self.node(module);
        self.edges[from].read = Some(pruning);
        // petgraph lists the newest edge first, and the order of go.mod has to come out.
        for required in requires.rev() {
            let to = self.node(required);
            self.edges.add_edge(from, to, ());
        }
    }

    pub(super) fn note_demand(&mut self, module: Module, demand: Option<GoVersion>) {
        let node = self.node(module);
        self.edges[node].demand = demand;
        if let Some(go) = demand
            && self.demanded_go.is_none_or(|(highest, _)| go > highest)
        {
            self.demanded_go = Some((go, module));
        }
    }

    pub fn selected(&self, path: Name) -> Option<Version> {
        self.selected.get(&path).copied()
    }

    pub fn selection(&self, path: Name) -> Option<Module> {
        self.selected(path).map(|version| Module::new(path, version))
    }

    pub fn is_selected(&self, module: Module) -> bool {
        self.selected(module.path) == Some(module.version)
    }

    /// The selected modules without the main ones, by path.
    pub fn build_list(&self) -> Vec<Module> {
        let mut list: Vec<Module> = self.modules().filter(|m| !m.is_main() && self.is_selected(*m)).collect();
        list.sort();
        list
    }

    /// Every version that is mentioned.
    pub fn modules(&self) -> impl Iterator<Item = Module> {
        self.edges.node_weights().map(|node| node.module)
    }

    pub fn contains(&self, module: Module) -> bool {
        self.nodes.contains_key(&module)
    }

    /// The mentioned versions of one path, ascending.
    pub fn versions_of(&self, path: Name) -> Vec<Module> {
        let mut versions: Vec<Module> = self.modules().filter(|module| module.path == path).collect();
        versions.sort();
        versions
    }

    /// The pruning of the module's go.mod, if the graph holds its requirements.
    pub fn pruning_of(&self, module: Module) -> Option<Pruning> {
        self.edges[*self.nodes.get(&module)?].read
    }

    pub fn demand_of(&self, module: Module) -> Option<GoVersion> {
        self.edges[*self.nodes.get(&module)?].demand
    }

    fn neighbours(&self, module: Module, direction: Direction) -> impl Iterator<Item = Module> {
        let nodes = self
            .nodes
            .get(&module)
            .into_iter()
            .flat_map(move |node| self.edges.neighbors_directed(*node, direction));
        nodes.map(|node| self.edges[node].module)
    }

    pub fn requirements(&self, module: Module) -> impl Iterator<Item = Module> {
        self.neighbours(module, Direction::Outgoing)
    }

    pub fn requirers(&self, module: Module) -> impl Iterator<Item = Module> {
        self.neighbours(module, Direction::Incoming)
    }

    /// Who requires any version of `path`, and which: the highest version first.
    pub fn demands(&self, path: Name) -> Vec<(Module, Version)> {
        let of = |module: Module| self.requirers(module).map(move |requirer| (requirer, module.version));
        let mut demands: Vec<_> = self.versions_of(path).into_iter().flat_map(of).collect();
        demands.sort_by(|a, b| b.1.cmp(&a.1).then(b.0.is_main().cmp(&a.0.is_main())).then(a.0.cmp(&b.0)));
        demands.dedup();
        demands
    }

    /// A shortest chain of requirements from a main module to this one.
    pub fn chain_to(&self, module: Module) -> Vec<Module> {
        let parents = self.parents.get_or_init(|| {
            let mut parents = vec![None; self.edges.node_count()];
            let mut queue: VecDeque<NodeIndex> = self.mains.iter().map(|main| self.nodes[main]).collect();
            while let Some(node) = queue.pop_front() {
                for next in self.edges.neighbors(node) {
                    if parents[next.index()].is_none() {
                        parents[next.index()] = Some(node);
                        queue.push_back(next);
                    }
                }
            }
            parents
        });
        let upward = std::iter::successors(self.nodes.get(&module).copied(), |node| parents[node.index()]);
        let mut chain: Vec<Module> = upward.map(|node| self.edges[node].module).collect();
        chain.reverse();
        chain
    }

    /// For each module that leads to one of `targets`, its next step on a shortest way there.
    /// Main modules lead everywhere and are left out. A target is its own next step.
    pub fn routes_to(&self, targets: impl IntoIterator<Item = Module>) -> Map<Module, Module> {
        let mut queue: VecDeque<Module> = targets.into_iter().collect();
        let mut routes: Map<Module, Module> = queue.iter().map(|target| (*target, *target)).collect();
        while let Some(module) = queue.pop_front() {
            for requirer in self.requirers(module).filter(|requirer| !requirer.is_main()) {
                routes.entry(requirer).or_insert_with(|| {
                    queue.push_back(requirer);
                    module
                });
            }
        }
        routes
    }
}

/// Follows the result of a `routes_to`, among modules or packages, from `start` to a target.
pub fn follow<T: Copy + Eq + Hash>(routes: &Map<T, T>, start: T) -> Vec<T> {
    std::iter::successors(Some(start), |step| routes.get(step).copied().filter(|next| next != step)).collect()
}
