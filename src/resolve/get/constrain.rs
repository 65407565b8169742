//! Forces some versions on the graph, stepping down whatever stands in their way.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::formats::{GoVersion, Map, Module, Name, Set, Version};
use crate::resolve::graph::roots::Roots;
use crate::resolve::graph::{Pruning, Top};
use crate::resolve::releases::versions;
use crate::resolve::{Graph, Trouble};

/// A version for each path. `None` removes it.
type Versions = BTreeMap<Name, Option<Version>>;

/// What the arguments of `go get` insist on.
#[derive(Default)]
pub struct Musts {
    pub versions: Versions,
    pub go: Option<GoVersion>,
}

pub enum Impasse {
    /// A chain of requirements from one forced version to a version above another.
    Contradiction(Vec<Module>),
    /// go would lower and raise the same modules for ever.
    Endless,
}

pub fn apply(old: &Roots, upgrades: &[Module], musts: &Musts) -> Result<Roots, Impasse> {
    let start = if old.pruning == Pruning::Pruned { old.list.clone() } else { old.graph().build_list() };
    let mut working = Versions::new();
    for module in start.iter().chain(upgrades) {
        let version = working.entry(module.path).or_default();
        *version = Some(module.version).max(*version);
    }
    working.extend(&musts.versions);
    let mut rejected: Set<Module> = Set::default();
    let mut seen = Set::default();
    while seen.insert((working.clone(), rejected.len())) {
        let list: Vec<Module> =
            working.iter().filter_map(|(path, version)| Some(Module::new(*path, (*version)?))).collect();
        let (graph, raised) = extend(old, &list, &working);
        let graph = Arc::new(graph);
        // go steps around a version that it cannot read, but stops at one that needs a newer Go.
        let stops = |trouble: &Trouble| trouble.is_too_new() && musts.go.is_none();
        for (module, trouble) in graph.troubles.iter().filter(|(_, trouble)| stops(trouble)) {
            old.scope.record(*module, *trouble, &graph);
        }
        let disqualified = Disqualified::of(&graph, old.pruning, list.iter().chain(&raised), musts);
        // go stops where a forced version leads to one that it cannot read, so no step around that helps.
        let is_stopped = list
            .iter()
            .any(|root| musts.versions.contains_key(&root.path) && disqualified.is_bad_root(*root));
        let mut stepped = false;
        for &root in list.iter().filter(|root| disqualified.is_bad_root(**root)) {
            let chain = disqualified.chain_from(root);
            let is_unreadable = chain
                .last()
                .is_some_and(|last| !exceeds(*last, musts) && !needs_later_go(&graph, *last, musts));
            let selected = graph.selection(root.path).filter(|selected| *selected != root);
            if musts.versions.contains_key(&root.path) && !is_unreadable {
                return Err(Impasse::Contradiction(chain));
            }
            // What cannot be read stays, and is reported when the result is loaded.
            let stays = is_unreadable && (is_stopped || old.graph().is_selected(root));
            if stays
                || selected.is_some_and(|m| {
                    !disqualified.is_bad(m, disqualified.roots[&root]) && !rejected.contains(&m)
                })
            {
                continue;
            }
            rejected.insert(root);
            // go judges each earlier version by the pruning of the one that it leaves.
            let is_usable = |module: &Module| {
                rejected.extend(disqualified.is_bad(*module, disqualified.roots[&root]).then_some(*module));
                !rejected.contains(module)
            };
            let lower = earlier(old, root).find(is_usable).map(|module| module.version);
            // Coming from above, go never steps past the version that it started with.
            if old
                .graph()
                .selected(root.path)
                .is_some_and(|start| start < root.version && lower < Some(start))
            {
                return Err(Impasse::Endless);
            }
            working.insert(root.path, lower);
            stepped = true;
        }
        if stepped {
            continue;
        }
        let before = working.clone();
        for (path, version) in working.iter_mut().filter(|(path, _)| !musts.versions.contains_key(path)) {
            let selected = graph.selection(*path).filter(|module| !module.is_main());
            *version = selected.map(|module| module.version).max(*version);
        }
        if working == before {
            return Ok(finish(old, list, musts, &graph));
        }
    }
    Err(Impasse::Endless)
}

fn exceeds(module: Module, musts: &Musts) -> bool {
    musts.versions.get(&module.path).is_some_and(|limit| Some(module.version) > *limit)
}

fn needs_later_go(graph: &Graph, module: Module, musts: &Musts) -> bool {
    musts.go.is_some() && graph.demand_of(module) > musts.go
}

/// The versions below a root, highest first.
fn earlier(old: &Roots, root: Module) -> impl Iterator<Item = Module> {
    let mut versions = versions::usable(old.scope.store(), root.path).unwrap_or_default();
    versions.extend(old.scope.replaced().filter(|old| old.path == root.path).filter_map(|old| old.version));
    versions.extend(old.graph().selected(root.path));
    versions.sort();
    let below = versions.into_iter().rev().filter(move |version| *version < root.version);
    below.map(move |version| root.at(version)).filter(|module| !old.scope.is_excluded(*module))
}

/// The graph, with the selected version of every working path read as if it were a root already.
fn extend(old: &Roots, list: &[Module], working: &Versions) -> (Graph, Set<Module>) {
    let tops = [Top { module: old.main(), pruning: old.pruning, requires: list.to_vec() }];
    let mut raised = Set::default();
    loop {
        let graph = Graph::load(&old.scope, &tops, &raised);
        let known = raised.len();
        let selected = working.keys().filter_map(|path| graph.selection(*path));
        raised.extend(selected.filter(|module| graph.pruning_of(*module).is_none()));
        if raised.len() == known {
            return (graph, raised);
        }
    }
}

fn finish(old: &Roots, list: Vec<Module>, musts: &Musts, graph: &Graph) -> Roots {
    let mut roots = if old.pruning == Pruning::Pruned {
        old.with(Pruning::Pruned, list)
    } else {
        let stays =
            |m: &&Module| old.version(m.path).is_some_and(|v| v == m.version || old.direct.contains(&m.path));
        let listed: Vec<Name> =
            musts.versions.keys().copied().chain(list.iter().filter(stays).map(|m| m.path)).collect();
        old.minimal(&list, &listed)
    };
    roots.direct = old.direct.iter().copied().filter(|path| roots.version(*path).is_some()).collect();
    roots.go = graph.demanded_go.map_or(old.go, |(demanded, _)| demanded.max(old.go));
    roots.matching_go_line()
}

/// Which versions cannot be in the graph, and through which requirement.
struct Disqualified {
    /// How far below each root go reads.
    roots: Map<Module, Pruning>,
    /// A version that is bad when pruned is bad wherever it is mentioned.
    bad: Map<(Module, Pruning), (Module, Pruning)>,
}

impl Disqualified {
    fn of<'a>(
        graph: &Graph,
        pruning: Pruning,
        roots: impl Iterator<Item = &'a Module>,
        musts: &Musts,
    ) -> Self {
        let depth = |root: &Module| {
            if pruning == Pruning::Pruned { graph.pruning_of(*root).unwrap_or(pruning) } else { pruning }
        };
        let mut disqualified =
            Self { roots: roots.map(|root| (*root, depth(root))).collect(), bad: Map::default() };
        let anywhere =
            |module: Module, reason: Module| ((module, Pruning::Pruned), (reason, Pruning::Pruned));
        let too_high = || graph.modules().filter(|module| !module.is_main() && exceeds(*module, musts));
        let requirers =
            |high: Module| graph.requirers(high).filter(|m| !m.is_main()).map(move |m| anywhere(m, high));
        // What contradicts is spread first, so that it is the reason wherever both apply.
        disqualified.spread(
            graph,
            too_high().map(|high| anywhere(high, high)).chain(too_high().flat_map(requirers)).collect(),
        );
        let too_new = graph.modules().filter(|module| needs_later_go(graph, *module, musts));
        disqualified.spread(graph, too_new.map(|module| anywhere(module, module)).collect());
        let unreadable = graph.troubles.iter().filter(|(_, trouble)| !trouble.is_too_new());
        disqualified.spread(graph, unreadable.map(|(module, _)| anywhere(*module, *module)).collect());
        disqualified
    }

    fn spread(
        &mut self,
        graph: &Graph,
        mut queue: std::collections::VecDeque<((Module, Pruning), (Module, Pruning))>,
    ) {
        while let Some(((module, depth), reason)) = queue.pop_front() {
            if self.is_bad(module, depth) {
                continue;
            }
            let own = self.roots.get(&module).copied();
            let everywhere = depth == Pruning::Pruned || own == Some(Pruning::Unpruned);
            self.bad.entry((module, Pruning::Unpruned)).or_insert(reason);
            if everywhere {
                self.bad.entry((module, Pruning::Pruned)).or_insert(reason);
            }
            let next = if everywhere && own.is_some() { Pruning::Pruned } else { Pruning::Unpruned };
            let requirers = graph.requirers(module).filter(|requirer| !requirer.is_main());
            queue.extend(requirers.map(|requirer| ((requirer, next), (module, depth))));
        }
    }

    fn is_bad(&self, module: Module, depth: Pruning) -> bool {
        self.bad.contains_key(&(module, depth))
    }

    fn is_bad_root(&self, root: Module) -> bool {
        self.is_bad(root, self.roots[&root])
    }

    fn chain_from(&self, root: Module) -> Vec<Module> {
        let next = |at: &(Module, Pruning)| self.bad.get(at).copied().filter(|next| next.0 != at.0);
        let chain = std::iter::successors(Some((root, self.roots[&root])), next);
        chain.map(|(module, _)| module).take(self.bad.len()).collect()
    }
}
