//! Reads the module graph. Mirrors readModGraph in modload/buildlist.go.

use super::{Pruning, Top};
use crate::formats::{Module, Name, Set};
use crate::resolve::{Graph, Scope};

impl Graph {
    /// Reads go.mod files as far as pruning allows, and those of `unpruned` wherever they are mentioned.
    pub fn load(scope: &Scope, tops: &[Top], unpruned: &Set<Module>) -> Self {
        let mut reader =
            Reader { scope, tops, unpruned, graph: Self::default(), seen: Set::default(), queue: Vec::new() };
        for top in tops {
            reader.graph.mains.push(top.module);
            reader.graph.add(top.module, top.pruning, top.requires.iter().copied());
            top.requires.iter().for_each(|root| reader.enqueue(*root, top.pruning));
        }
        reader.run();
        if scope.is_workspace && scope.project.has_modules() {
            reader.follow_upgrades(tops);
        }
        reader.graph
    }
}

struct Reader<'a> {
    scope: &'a Scope,
    tops: &'a [Top],
    unpruned: &'a Set<Module>,
    graph: Graph,
    seen: Set<(Module, Pruning)>,
    queue: Vec<(Module, Pruning)>,
}

impl Reader<'_> {
    fn enqueue(&mut self, module: Module, pruning: Pruning) {
        if self.seen.insert((module, pruning)) {
            self.queue.push((module, pruning));
        }
    }

    fn run(&mut self) {
        while !self.queue.is_empty() {
            let level = std::mem::take(&mut self.queue);
            let wanted = level.iter().map(|(module, _)| *module);
            self.scope.warm(
                wanted.clone(),
                &self.tops[0].requires,
                self.tops[0].pruning == Pruning::Unpruned,
            );
            self.scope.fetch_mod_files(wanted);
            level.into_iter().for_each(|(module, pruning)| self.visit(module, pruning));
        }
    }

    fn visit(&mut self, module: Module, pruning: Pruning) {
        let own = self.graph.pruning_of(module).unwrap_or_else(|| self.read(module));
        let saved = self.scope.project.saved();
        let next = if pruning == Pruning::Unpruned { pruning } else { own };
        for required in self.graph.requirements(module).collect::<Vec<_>>() {
            let followed = match saved {
                // The output shows what go read. A root's lines were there because it was a root.
                Some(saved) => saved.requirements.contains_key(&required) && !saved.roots.contains(&required),
                None => pruning != Pruning::Pruned || own == Pruning::Unpruned,
            };
            if followed || self.unpruned.contains(&required) {
                self.enqueue(required, next);
            }
        }
    }

    fn read(&mut self, module: Module) -> Pruning {
        let (file, trouble) = self.scope.inspect(module);
        self.graph.troubles.extend(trouble.map(|trouble| (module, trouble)));
        let file = file.unwrap_or_default();
        let pruning = Pruning::of(file.go_version());
        self.graph.add(
            module,
            pruning,
            file.required().filter(|required| !self.scope.is_excluded(*required)),
        );
        self.graph.note_demand(module, file.go_version().filter(|go| go.binds_consumers()));
        pruning
    }

    /// In a workspace, a requirement that another member outbids is read like a member.
    fn follow_upgrades(&mut self, tops: &[Top]) {
        let mut paths: Vec<Name> = tops.iter().map(|top| top.module.path).collect();
        let mut done: Set<Module> = tops.iter().map(|top| top.module).collect();
        loop {
            let mut wanted = Vec::new();
            for module in paths.iter().filter_map(|path| self.graph.selection(*path)) {
                if !done.contains(&module) {
                    wanted.push(module);
                    continue;
                }
                let outbid =
                    self.graph.requirements(module).filter(|required| !self.graph.is_selected(*required));
                wanted.extend(outbid.filter_map(|required| self.graph.selection(required.path)));
            }
            wanted.retain(|module| done.insert(*module));
            if wanted.is_empty() {
                return;
            }
            for module in wanted {
                self.enqueue(module, Pruning::Workspace);
                if !paths.contains(&module.path) {
                    paths.push(module.path);
                }
            }
            self.run();
        }
    }
}
