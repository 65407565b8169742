//! The line of the project that is responsible for a module.

use std::path::Path;

use crate::error::Place;
use crate::findings::{Label, Location};
use crate::formats::Module;
use crate::formats::modfile::Span;
use crate::resolve::project::member::Document;
use crate::resolve::{Graph, Project};
use crate::rules::Subject;

pub fn location_in(
    project: &Project,
    path: &Path,
    text: &str,
    span: &Span,
    label: &Label,
) -> Option<Location> {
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
        label: label.clone(),
    })
}

pub fn location(project: &Project, document: &Document, span: &Span, label: &Label) -> Option<Location> {
    location_in(project, &document.path, &document.text, span, label)
}

/// The project's files, the one that the user is in first.
fn documents(project: &Project) -> impl Iterator<Item = &Document> {
    project.active.map(|member| &project.members[member].document).into_iter().chain(project.documents())
}

/// The `replace` that decides the module's code, or else its `require`.
pub fn line_for(project: &Project, module: Module, label: &Label) -> Option<Location> {
    let replace = documents(project).find_map(|document| {
        let line = document.file.replaces.iter().find(|line| line.value.old.covers(module))?;
        location(project, document, &line.span, label)
    });
    let requires = documents(project)
        .flat_map(|document| document.file.requires.iter().map(move |line| (document, line)));
    let requires = requires.filter(|(_, line)| line.value.module.path == module.path);
    let rank = |required: Module| (required != module, std::cmp::Reverse(required.version));
    let nearest = requires.min_by_key(|(_, line)| rank(line.value.module));
    replace.or_else(|| nearest.and_then(|(document, line)| location(project, document, &line.span, label)))
}

impl Subject<'_> {
    /// The line of the module, or of the nearest module that leads to it, or else the `module` line.
    pub fn locate(&self, graph: &Graph, module: Module, label: Label) -> Option<Location> {
        let project = self.project();
        let through = || {
            let label = Label::BringsIn(module);
            graph.chain_to(module).into_iter().rev().find_map(|step| line_for(project, step, &label))
        };
        let own = || {
            let document = project.member(module.path).map(|member| &project.members[member].document);
            let document = document.or(documents(project).next())?;
            location(
                project,
                document,
                &document.file.module.as_ref()?.span,
                if module.is_main() { &label } else { &Label::None },
            )
        };
        line_for(project, module, &label).or_else(through).or_else(own)
    }
}
