//! Who requires a module, and why it has moved.

use crate::findings::{Mover, Note, Requirer, RequirerName};
use crate::formats::{Module, Name, Set};
use crate::resolve::{Graph, Outcome, Scope};
use crate::rules::{Subject, changes};

impl Subject<'_> {
    /// Who requires the module, unless the requirements are only guessed.
    pub fn required_by(&self, graph: &Graph, module: Module) -> Option<Note> {
        let requirers = requirers(self.outcome, graph, module.path);
        let is_guessed =
            self.project().saved().is_some_and(|saved| !saved.has_graph) || self.is_vendor_only();
        let named = requirers.iter().map(|requirer| (self.requirer_name(requirer.by), requirer.version));
        (!requirers.is_empty() && !is_guessed).then(|| Note::RequiredBy(module, named.collect()))
    }

    fn is_vendor_only(&self) -> bool {
        !self.project().has_modules() && self.project().saved().is_none()
    }

    pub fn requirer_name(&self, module: Module) -> RequirerName {
        match module.is_main() && self.project().members.len() == 1 {
            true => RequirerName::Project,
            false => RequirerName::Module(module.path),
        }
    }

    /// From where and why the change has moved the module, if it has.
    pub fn movement(&self, graph: &Graph, module: Module) -> Option<Note> {
        let before = self.before.filter(|before| !before.graph().is_selected(module))?;
        let mover = match changes::cause(before, self.outcome, graph, module) {
            Some(cause) => Mover::Requirement(cause),
            None if self.outcome.named.iter().any(|named| named.module == Some(module)) => Mover::User,
            None => Mover::Unknown,
        };
        Some(Note::Moved { module, from: before.graph().selected(module.path), mover })
    }
}

/// Who requires the module: the project, then its direct dependencies, then the other selected modules.
pub fn requirers(outcome: &Outcome, graph: &Graph, path: Name) -> Vec<Requirer> {
    let direct: Set<Name> = outcome.direct_paths();
    let requirer = |(by, version): (Module, _)| {
        let direct = direct.contains(&by.path) && graph.is_selected(by);
        Requirer { path, version, by, direct, decides: graph.selected(path) == Some(version) }
    };
    let mut all: Vec<Requirer> = graph.demands(path).into_iter().map(requirer).collect();
    all.sort_by_key(|requirer| (!requirer.by.is_main(), !requirer.direct, !graph.is_selected(requirer.by)));
    let mut seen = Set::default();
    all.retain(|requirer| seen.insert(requirer.by.path) || requirer.decides);
    all
}

/// The `replace` that holds the module, if one does.
pub fn pin(scope: &Scope, module: Module) -> Option<Note> {
    scope.replacement(module).map(|(_, new)| Note::Pinned(module.path, new))
}
