//! The `require` lines of the main module, and how go keeps them consistent with the graph.

use std::sync::{Arc, OnceLock};

use super::{Pruning, Top};
use crate::formats::modfile::Requirement;
use crate::formats::{GoVersion, Map, Module, Name, Set, Version, lock};
use crate::resolve::project::member::Member;
use crate::resolve::tidy::minimal;
use crate::resolve::{Graph, Manifest, Scope, State};

#[derive(Clone)]
pub struct Roots {
    pub scope: Arc<Scope>,
    pub pruning: Pruning,
    /// Sorted. In a workspace, what any member requires.
    pub list: Vec<Module>,
    pub direct: Set<Name>,
    pub go: GoVersion,
    highest: Map<Name, Version>,
    tops: Vec<Top>,
    /// go reads the graph only when it has to, and then behaves differently, so this is lazy too.
    graph: OnceLock<Arc<Graph>>,
}

impl Roots {
    /// The roots as they are written, without those on excluded versions.
    pub fn of(scope: &Arc<Scope>, state: &State) -> Self {
        let manifests = || scope.members.iter().map(|&member| &state.manifests[member]);
        let top = |(member, manifest): (&Member, &Manifest)| {
            let mut requires: Vec<Module> = manifest.required().filter(|m| !scope.is_excluded(*m)).collect();
            requires.sort();
            Top { module: Module::main(member.path), pruning: Pruning::of(manifest.go), requires }
        };
        let tops: Vec<Top> = scope.mains().zip(manifests()).map(top).collect();
        let direct = manifests().flat_map(|manifest| &manifest.requires).filter(|line| !line.indirect);
        let go = manifests().filter_map(|manifest| manifest.go).max().unwrap_or(GoVersion::undeclared());
        let pruning = if scope.is_workspace { Pruning::Workspace } else { tops[0].pruning };
        Self::assemble(scope, pruning, tops, direct.map(|line| line.module.path).collect(), go)
    }

    /// The roots that a command which may write go.mod starts from.
    pub fn for_writing(scope: &Arc<Scope>, state: &State) -> Self {
        let mut roots = Self::of(scope, state);
        let is_redundant =
            roots.highest.len() < roots.list.len() || roots.list.iter().any(|m| scope.main(m.path).is_some());
        if is_redundant {
            roots = roots.updated(&[], &[]);
        }
        if let (None, Some(go)) = (state.manifests[scope.members[0]].go, &scope.project.go) {
            roots.go = go.version;
            roots = roots.matching_go_line();
        }
        roots
    }

    fn assemble(
        scope: &Arc<Scope>,
        pruning: Pruning,
        tops: Vec<Top>,
        direct: Set<Name>,
        go: GoVersion,
    ) -> Self {
        let mut list: Vec<Module> = tops.iter().flat_map(|top| top.requires.iter().copied()).collect();
        list.sort();
        let highest = list.iter().map(|module| (module.path, module.version)).collect();
        Self { scope: scope.clone(), pruning, list, direct, go, highest, tops, graph: OnceLock::new() }
    }

    /// Other roots for the same single module.
    pub fn with(&self, pruning: Pruning, mut requires: Vec<Module>) -> Self {
        requires.sort();
        let tops = vec![Top { module: self.main(), pruning, requires }];
        Self::assemble(&self.scope, pruning, tops, self.direct.clone(), self.go)
    }

    pub fn main(&self) -> Module {
        self.tops[0].module
    }

    /// The version of a root or of a main module.
    pub fn version(&self, path: Name) -> Option<Version> {
        self.scope.main(path).map(|_| Version::main()).or_else(|| self.highest.get(&path).copied())
    }

    pub fn graph(&self) -> &Arc<Graph> {
        self.graph.get_or_init(|| {
            let known =
                lock(&self.scope.graphs).iter().find(|(tops, _)| *tops == self.tops).map(|(_, g)| g.clone());
            known.unwrap_or_else(|| {
                let graph = Arc::new(Graph::load(&self.scope, &self.tops, &Set::default()));
                graph
                    .troubles
                    .iter()
                    .for_each(|(module, trouble)| self.scope.record(*module, *trouble, &graph));
                lock(&self.scope.graphs).push((self.tops.clone(), graph.clone()));
                graph
            })
        })
    }

    pub fn has_graph(&self) -> bool {
        self.graph.get().is_some()
    }

    fn take_go_line(&mut self, graph: &Graph) {
        self.go = graph.demanded_go.map_or(self.go, |(demanded, _)| demanded.max(self.go));
    }

    /// Reads the graph and brings the roots into line with it.
    pub fn expanded(&self) -> Self {
        self.graph();
        let roots = self.updated(&[], &[]);
        roots.graph();
        roots
    }

    /// When the `go` line has risen past 1.17, the whole build list becomes roots, and the reverse.
    pub fn matching_go_line(self) -> Self {
        match (self.pruning, self.go.is_pruned()) {
            (Pruning::Unpruned, true) => self.with(Pruning::Pruned, self.graph().build_list()),
            (Pruning::Pruned, false) => Self { go: self.go, ..self.updated_unpruned(&[]) },
            _ => self,
        }
    }

    /// Makes room for the modules that provide `needed` packages, and for `added` ones.
    pub fn updated(&self, needed: &[Module], added: &[Module]) -> Self {
        let updated = match self.pruning {
            Pruning::Pruned => self.updated_pruned(needed, added),
            Pruning::Unpruned => self.updated_unpruned(added),
            Pruning::Workspace => return self.clone(),
        };
        if updated.list == self.list { Self { go: updated.go, ..self.clone() } } else { updated }
    }

    fn updated_pruned(&self, needed: &[Module], added: &[Module]) -> Self {
        let (listed, unlisted): (Vec<Module>, Vec<Module>) =
            needed.iter().partition(|m| self.version(m.path).is_some());
        let higher =
            added.iter().filter(|m| self.version(m.path).is_none_or(|v| !v.is_main() && v < m.version));
        let mut list: Vec<Module> = self.list.iter().chain(&unlisted).chain(higher).copied().collect();
        let mut raised = list.len() > self.list.len();
        let mut roots = self.clone();
        loop {
            if raised {
                roots = roots.with(Pruning::Pruned, list.clone());
            }
            let graph =
                (raised || roots.has_graph() || !roots.agree_with(&listed)).then(|| roots.graph().clone());
            let selected = |path| graph.as_ref().map_or(roots.version(path), |graph| graph.selected(path));
            let mut next: Vec<Module> =
                roots.list.iter().map(|m| m.at(selected(m.path).unwrap_or(m.version))).collect();
            next.retain(|module| !module.is_main());
            next.dedup();
            raised = next != roots.list;
            list = next;
            if let Some(graph) = graph {
                roots.take_go_line(&graph);
            }
            if !raised {
                return roots;
            }
        }
    }

    /// go's spot check: no go.mod of these roots asks for more than is listed.
    fn agree_with(&self, checked: &[Module]) -> bool {
        self.scope.warm(checked.iter().copied(), &self.list, false);
        self.scope.fetch_mod_files(checked.iter().copied());
        checked.iter().all(|module| match self.scope.inspect(*module) {
            (Some(file), None) => {
                let is_met = |required: Module| {
                    self.highest.get(&required.path).is_none_or(|listed| *listed >= required.version)
                        || self.scope.is_excluded(required)
                };
                file.required().all(is_met)
                    && file.go_version().is_none_or(|go| !go.binds_consumers() || go <= self.go)
            }
            _ => false,
        })
    }

    fn updated_unpruned(&self, added: &[Module]) -> Self {
        let graph = self.graph();
        let keep: Vec<Module> = graph.build_list().into_iter().chain(added.iter().copied()).collect();
        let still_selected = self.list.iter().filter(|root| graph.is_selected(**root));
        let direct = keep.iter().filter(|module| self.direct.contains(&module.path));
        let listed: Vec<Name> = still_selected.chain(direct).map(|module| module.path).collect();
        let mut roots = self.minimal(&keep, &listed);
        roots.take_go_line(graph);
        roots.take_go_line(&roots.graph().clone());
        roots
    }

    /// The fewest unpruned roots that select what `keep` selects, with the `listed` paths among them.
    pub fn minimal(&self, keep: &[Module], listed: &[Name]) -> Self {
        let top = Top { module: self.main(), pruning: Pruning::Unpruned, requires: keep.to_vec() };
        let graph = Graph::load(&self.scope, &[top], &Set::default());
        self.with(Pruning::Unpruned, minimal::requirements(&graph, listed))
    }

    pub fn write_to(&self, manifest: &mut Manifest) {
        let line =
            |module: &Module| Requirement { module: *module, indirect: !self.direct.contains(&module.path) };
        manifest.requires = self.list.iter().map(line).collect();
        manifest.set_go(self.go);
    }
}
