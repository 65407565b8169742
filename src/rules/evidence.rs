//! What explains a finding: the responsible line, who requires a module, and how it is imported.

use std::path::Path;

use super::Subject;
use crate::error::Place;
use crate::findings::{ImportLink, Location, Requirer};
use crate::formats::constraint::Platform;
use crate::formats::modfile::Span;
use crate::formats::module::relative_to;
use crate::formats::text::listing;
use crate::formats::{Map, Module, Name, Set};
use crate::resolve::project::Document;
use crate::resolve::{Graph, Loaded, Outcome, Project, View};

pub fn location_in(project: &Project, path: &Path, text: &str, span: &Span, label: &str) -> Option<Location> {
    let start = text.get(..span.start)?.rfind('\n').map_or(0, |at| at + 1);
    let source = text[start..].lines().next()?;
    let Place { line, column } = Place::of(text, span.start);
    let width = text.get(span.start..span.end.min(start + source.len()))?.chars().count();
    let (file, path) = (project.name_of(path), path.to_owned());
    Some(Location {
        file,
        path,
        line,
        column,
        end_column: column + width,
        source: source.into(),
        label: label.into(),
    })
}

pub fn location(project: &Project, document: &Document, span: &Span, label: &str) -> Option<Location> {
    location_in(project, &document.path, &document.text, span, label)
}

/// The project's files, the one that the user is in first.
fn documents(project: &Project) -> impl Iterator<Item = &Document> {
    project.active.map(|member| &project.members[member].document).into_iter().chain(project.documents())
}

/// The `replace` that decides the module's code, or else its `require`.
pub fn line_for(project: &Project, module: Module, label: &str) -> Option<Location> {
    let replace = documents(project).find_map(|document| {
        let line = document.file.replaces.iter().find(|line| line.value.old.covers(module))?;
        location(project, document, &line.span, label)
    });
    let requires = documents(project)
        .flat_map(|document| document.file.requires.iter().map(move |line| (document, line)));
    let requires = requires.filter(|(_, line)| line.value.module.path == module.path);
    let highest = requires.min_by_key(|(_, line)| std::cmp::Reverse(line.value.module.version));
    replace.or_else(|| highest.and_then(|(document, line)| location(project, document, &line.span, label)))
}

impl Subject<'_> {
    /// The line of the module, or of the nearest module that leads to it, or else the `module` line.
    pub fn locate(&self, graph: &Graph, module: Module, label: &str) -> Option<Location> {
        let project = self.project();
        let through = || {
            let label = format!("brings in {module}");
            graph.chain_to(module).into_iter().rev().find_map(|step| line_for(project, step, &label))
        };
        let own = || {
            let document = project.member(module.path).map(|member| &project.members[member].document);
            let document = document.or(documents(project).next())?;
            location(
                project,
                document,
                &document.file.module.as_ref()?.span,
                if module.is_main() { label } else { "" },
            )
        };
        line_for(project, module, label).or_else(through).or_else(own)
    }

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
        Some(match super::changes::cause(before, self.outcome, graph, module) {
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

/// A file of one of the project's packages, as a report names it.
pub fn own_file(project: &Project, package: &Loaded, file: &str) -> Option<String> {
    let member =
        &project.members[project.member(package.module().filter(|module| module.is_main())?.path)?];
    Some(project.name_of(&member.folder().join(relative_to(&package.path, &member.path)?).join(file)))
}

/// Describes how `from` imports `to`, by its least restricted import.
pub fn link(project: &Project, from: &Loaded, to: Option<Name>) -> ImportLink {
    let uses = from.uses().iter().filter(|used| Some(used.path) == to && used.seen_by_tidy);
    let used = uses.min_by_key(|used| (used.in_test, used.condition.len()));
    let place = |(file, line): (Name, u32)| Some(format!("{}:{line}", own_file(project, from, &file)?));
    ImportLink {
        package: from.path,
        place: used.and_then(|used| place(used.place?)),
        test: used.is_some_and(|used| used.in_test),
        condition: used.map(|used| used.condition.to_string()).filter(|condition| !condition.is_empty()),
    }
}

pub fn links(view: &View, chain: &[usize]) -> Vec<ImportLink> {
    let list = &view.packages.list;
    let next = |position: usize| chain.get(position + 1).map(|next| list[*next].path);
    chain
        .iter()
        .enumerate()
        .map(|(position, index)| link(&view.scope().project, &list[*index], next(position)))
        .collect()
}

pub fn follow(routes: &Map<usize, usize>, start: usize) -> Vec<usize> {
    std::iter::successors(Some(start), |index| routes.get(index).copied().filter(|next| next != index))
        .collect()
}

/// A shortest chain of imports to one of `targets`, from the project's own code if that leads there.
pub fn import_chain(view: &View, targets: &[Name]) -> Vec<ImportLink> {
    let packages = &view.packages;
    let routes =
        packages.routes_to(&targets.iter().filter_map(|path| packages.position(*path)).collect::<Vec<_>>());
    let starts =
        (0..packages.start_count).filter(|index| routes.get(index).is_some_and(|next| next != index));
    let chains = starts.map(|start| (packages.list[start].is_own(), links(view, &follow(&routes, start))));
    let best =
        chains.min_by_key(|(is_own, chain)| (!is_own, chain.iter().any(|link| link.test), chain.len()));
    best.map(|(_, chain)| chain).unwrap_or_default()
}

/// The packages that `go build ./...`, or with `tests` also `go test ./...`, loads for a platform.
pub fn built(view: &View, platform: &Platform, tests: bool) -> Set<Name> {
    let packages = &view.packages;
    let mut open: Vec<&Loaded> = packages.list[..packages.start_count].iter().collect();
    let mut seen: Set<Name> = open.iter().map(|loaded| loaded.path).collect();
    while let Some(loaded) = open.pop() {
        let uses = loaded.uses().iter().filter(|used| !used.in_test || (tests && loaded.is_own()));
        let uses = uses.filter(|used| platform.builds(&used.condition) && seen.insert(used.path));
        open.extend(uses.filter_map(|used| packages.get(used.path)));
    }
    seen
}

/// Which go commands stop at these packages.
pub fn consequence(subject: Subject, view: &View, packages: &[Name]) -> String {
    use crate::resolve::Stage;
    let hits = |tests| {
        let built =
            subject.judge.platform.as_ref().map(|platform| built(view, platform, tests)).unwrap_or_default();
        packages.iter().any(|path| built.contains(path))
    };
    let is_needed = packages.iter().any(|path| view.packages.get(*path).is_some_and(|loaded| loaded.in_all));
    let build = match (hits(false), hits(true), is_needed) {
        (true, ..) => Some("go build"),
        (_, true, _) => Some("go test"),
        (_, _, true) => Some("a build for another platform or with other tags"),
        _ => None,
    };
    let would = if subject.outcome.scenario.steps.is_empty() { "" } else { "would " };
    let fails = if would.is_empty() { "fails" } else { "would fail" };
    let alone = match (subject.project().work.is_some(), view.scope().mains().next()) {
        (true, Some(member)) => format!(" in {}", subject.project().name_of(member.folder())),
        _ => String::new(),
    };
    match (view.stage, build) {
        (Stage::Tidy(1), Some(build)) if alone.is_empty() => format!("{build} and go mod tidy {would}fail"),
        (Stage::Tidy(1), Some(_)) => format!("go mod tidy {fails}{alone}"),
        (Stage::Tidy(1), None) => {
            format!("go mod tidy {fails}{alone}, as it loads the tests of dependencies; go build passes")
        }
        (Stage::Tidy(_), _) => {
            format!("one go mod tidy passes{alone}, and leaves a go.mod on which the next one {fails}")
        }
        (Stage::Get, _) => "go get would fail".to_owned(),
        (Stage::OldGo, _) => format!(
            "go mod tidy {fails}{alone}, because with `go 1.17` it checks that Go 1.16 could build this"
        ),
        (Stage::BuildAfterTidy, build) => {
            format!("after go mod tidy, {} {fails} in the workspace", build.unwrap_or("go build"))
        }
        (_, build) if view.scope().is_workspace => {
            format!("{} {fails} in the workspace", build.unwrap_or("go build"))
        }
        (_, build) => format!("{} {fails}", build.unwrap_or("go build")),
    }
}
