//! A project made from saved `go mod graph` and `go list -m -json all` output.

use std::path::Path;
use std::sync::Arc;

use super::Basis;
use super::member::{Document, Member};
use super::saved::Saved;
use crate::error::{Error, Result};
use crate::formats::modfile::{ModFile, Replaced, Replacement, Requirement, Source, Spanned};
use crate::formats::saved_graph::{self, SavedGraph};
use crate::formats::saved_list::{self, Entry};
use crate::formats::{Map, Module, Name, Set, Version};
use crate::io::{SourceEdits, Store, files};
use crate::resolve::Project;

pub fn open(graph: Option<&Path>, list: Option<&Path>, folder: &Path, store: Arc<Store>) -> Result<Project> {
    let name = |path: &Path| files::saved_name(path).display().to_string();
    let read = |path: &Path| {
        files::read_saved(&if path == Path::new("-") { path.into() } else { folder.join(path) })
    };
    if graph == Some(Path::new("-")) && list == graph {
        return Err(Error::Refused("only one of --graph and --list can be standard input".into()));
    }
    let read_graph = |path| saved_graph::parse(&read(path)?).map_err(|error| error.in_file(name(path)));
    let read_list = |path| saved_list::parse(&read(path)?).map_err(|error| error.in_file(name(path)));
    let (edges, entries) = (graph.map(read_graph).transpose()?, list.map(read_list).transpose()?);
    if let (Some(graph), Some(list), Some(edges), Some(entries)) = (graph, list, &edges, &entries)
        && let Some(difference) = difference(edges, entries)
    {
        return Err(Error::advised(
            format!("{} and {} do not describe the same project: {difference}", name(graph), name(list)),
            "save `go mod graph` and `go list -m -json all` again, one after the other, in the same folder",
        ));
    }
    let (requirements, roots, folders, in_use, errors) = Default::default();
    let (has_graph, has_list) = (graph.is_some(), list.is_some());
    let saved =
        Saved { store: store.clone(), has_graph, has_list, requirements, roots, folders, in_use, errors };
    let entries = entries.unwrap_or_default();
    Ok(assemble(saved, edges.unwrap_or_else(|| star(&entries)), &entries, folder, store))
}

/// Without a graph, every listed module hangs from the main module.
fn star(entries: &[Entry]) -> SavedGraph {
    let (mains, others): (Vec<Module>, Vec<Module>) =
        entries.iter().map(|e| e.module).partition(|m| m.is_main());
    SavedGraph { edges: others.into_iter().map(|module| (mains[0], module)).collect(), mains, go: None }
}

fn difference(graph: &SavedGraph, entries: &[Entry]) -> Option<String> {
    let listed: Map<Name, Version> =
        entries.iter().map(|entry| (entry.module.path, entry.module.version)).collect();
    if let Some(main) = graph.mains.iter().find(|main| listed.get(&main.path) != Some(&main.version)) {
        return Some(format!("{main} is a main module of the graph and not of the list"));
    }
    let mut selected: Map<Name, Version> = Map::default();
    for (_, to) in &graph.edges {
        selected
            .entry(to.path)
            .and_modify(|highest| *highest = to.version.max(*highest))
            .or_insert(to.version);
    }
    let unlisted = graph.edges.iter().map(|(_, to)| to.path).find(|path| !listed.contains_key(path));
    let mut dependencies = entries.iter().map(|entry| entry.module).filter(|module| !module.is_main());
    match (unlisted, dependencies.find(|module| selected.get(&module.path) != Some(&module.version))) {
        (Some(path), _) => Some(format!("{path} is in the graph and not in the list")),
        (_, Some(module)) => Some(match selected.get(&module.path) {
            Some(version) => format!("the list has {module} and the graph selects {version}"),
            None => format!("{module} is in the list and not in the graph"),
        }),
        _ => None,
    }
}

fn assemble(
    mut saved: Saved,
    graph: SavedGraph,
    entries: &[Entry],
    folder: &Path,
    store: Arc<Store>,
) -> Project {
    fn unplaced<T>(value: T) -> Spanned<T> {
        Spanned { value, span: 0..0 }
    }
    let indirect: Set<Name> =
        entries.iter().filter(|entry| entry.indirect).map(|entry| entry.module.path).collect();
    let mut files: Map<Module, ModFile> = Map::default();
    let mut seen = Set::default();
    for &(from, to) in graph.edges.iter().filter(|edge| seen.insert(**edge)) {
        let requirement = Requirement { module: to, indirect: from.is_main() && indirect.contains(&to.path) };
        files.entry(from).or_default().requires.push(unplaced(requirement));
        files.entry(to).or_default();
        saved.roots.extend(from.is_main().then_some(to));
    }
    let mut replaces = Vec::new();
    for Entry { module, replacement, dir, in_use, error, .. } in entries {
        let replace = |new: Source| unplaced(Replacement { old: Replaced::all_versions(module.path), new });
        replaces.extend(replacement.map(replace));
        saved.folders.extend(dir.clone().map(|dir| (*module, dir)));
        saved.in_use.extend(in_use.then_some(module.path));
        saved.errors.extend(error.clone().map(|error| (*module, error)));
    }
    let member = |main: &Module| {
        let file = ModFile {
            go: graph.go.map(unplaced),
            replaces: replaces.clone(),
            ..files.remove(main).unwrap_or_default()
        };
        Member::new(main.path, Document { file, ..Document::default() })
    };
    let members: Vec<Member> = graph.mains.iter().map(member).collect();
    let leaf = Arc::new(ModFile::default());
    let shared = |file: ModFile| if file.requires.is_empty() { leaf.clone() } else { Arc::new(file) };
    saved.requirements = files.into_iter().map(|(module, file)| (module, shared(file))).collect();
    Project {
        go: store.go.clone(),
        store,
        folder: folder.to_owned(),
        active: (members.len() == 1).then_some(0),
        work: (members.len() > 1).then(Document::default),
        members,
        own_modules: Arc::default(),
        unread: Vec::new(),
        vendor: None,
        idle_vendor: None,
        member_vendors: Default::default(),
        sources: SourceEdits::default(),
        stands_for: None,
        basis: Basis::SavedOutput(Arc::new(saved)),
    }
}
