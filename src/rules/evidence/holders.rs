//! Who requires a module, and why it has moved.

use crate::findings::Requirer;
use crate::formats::text::listing;
use crate::formats::{Module, Name, Set};
use crate::resolve::{Graph, Outcome, Scope};
use crate::rules::{Subject, changes};

impl Subject<'_> {
    /// `a v1 is required by your go.mod, b (v1.1) and c`.
    pub fn held_by(&self, graph: &Graph, module: Module) -> Option<String> {
        let requirers = requirers(self.outcome, graph, module.path);
        let describe = |requirer: &Requirer| {
            let name = self.requirer_name(requirer.by);
            if requirer.version == module.version {
                name
            } else {
                format!("{name} (at {})", requirer.version)
            }
        };
        let is_guessed =
            self.project().saved().is_some_and(|saved| !saved.has_graph) || self.is_vendor_only();
        let text = || format!("{module} is required by {}", listing(requirers.iter().map(describe), 4));
        (!requirers.is_empty() && !is_guessed).then(text)
    }

    fn is_vendor_only(&self) -> bool {
        !self.project().has_modules() && self.project().saved().is_none()
    }

    pub fn requirer_name(&self, module: Module) -> String {
        match module.is_main() && self.project().members.len() == 1 {
            true => "your go.mod".to_owned(),
            false => module.path.to_string(),
        }
    }

    /// `a went from v1 to v2, because b requires it`, if the change moved it.
    pub fn movement(&self, graph: &Graph, module: Module) -> Option<String> {
        let before = self.before?;
        let verb = match before.graph().selected(module.path) {
            Some(old) if old == module.version => return None,
            Some(old) => format!("{} goes from {old} to {}", module.path, module.version),
            None => format!("{module} is new"),
        };
        Some(match changes::cause(before, self.outcome, graph, module) {
            Some(cause) => format!("{verb}, because {cause} requires it"),
            None if self.outcome.named.iter().any(|named| named.module == Some(module)) => {
                format!("{verb}, as you asked")
            }
            None => verb,
        })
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

/// `a replace holds a at v1`, if one does.
pub fn pin(scope: &Scope, module: Module) -> Option<String> {
    let (_, new) = scope.replacement(module)?;
    Some(format!("a replace holds {} at {}", module.path, new.name_for(module.path)))
}
