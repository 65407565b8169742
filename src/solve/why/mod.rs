//! Who keeps a module or a package in the build, and what has to go to be rid of it.

mod merge;

use std::collections::BTreeMap;

use super::fixes::removal::Cut;
use crate::error::{Error, Result};
use crate::findings::{Chain, Notice, Removal, Requirer, SCHEMA, Why, WorkspaceMember};
use crate::formats::module::check_path;
use crate::formats::text::{listing, nearest};
use crate::formats::{Module, Name, Version};
use crate::resolve::graph::follow;
use crate::resolve::{Graph, Loaded, Outcome};
use crate::rules::overlaps::provides;
use crate::rules::{evidence, unreadable};

/// Fails if none of the projects has the module or package. There is at least one project.
pub fn answer(outcomes: &[&Outcome], argument: &str) -> Result<Why> {
    if let [only] = outcomes {
        return answer_in(only, argument);
    }
    let mut answers = Vec::new();
    for outcome in outcomes {
        if let Ok(mut why) = answer_in(outcome, argument) {
            // Each module of the repository has an answer of its own, which names it as the project.
            why.required_by.retain(|by| by.by.is_main() || !outcome.view().scope().has_own_code(by.by));
            answers.push((outcome.project.name_of(outcome.project.home()), why));
        }
    }
    if answers.is_empty() {
        // The largest graph has the most names to suggest.
        let largest = outcomes.iter().max_by_key(|outcome| outcome.graph().build_list().len());
        return answer_in(largest.unwrap_or(&outcomes[0]), argument);
    }
    let mut whole = merge::merge(answers);
    whole.members = members(outcomes);
    // What a project could not read may be the very module that leads there.
    for outcome in outcomes {
        admit_limits(outcome, &mut whole);
    }
    Ok(whole)
}

fn answer_in(outcome: &Outcome, argument: &str) -> Result<Why> {
    let (path, version) =
        argument.split_once('@').map_or((argument, None), |(path, version)| (path, Some(version)));
    let path = path.trim_end_matches('/');
    check_path(path).map_err(Error::Refused)?;
    let (path, graph) = (Name::from(path), outcome.graph());
    let loaded = outcome.view().packages.get(path);
    if outcome.project.is_standard(path) && graph.selected(path).is_none() {
        return Err(Error::Refused(format!("{path} is in the standard library, which no module provides")));
    }
    let mut why = Why { schema: SCHEMA, complete: true, members: members(&[outcome]), ..Why::default() };
    let targets: Vec<Name> = if let Some(module) = graph.selection(path).filter(|module| !module.is_main()) {
        why.modules.push(module);
        why.removal = Cut::for_module(outcome, path).describe(outcome);
        let provided =
            outcome.view().packages.list.iter().filter(|loaded| loaded.providers().contains(&module));
        provided.map(|loaded| loaded.path).collect()
    } else if let Some(loaded) = loaded.filter(|loaded| !loaded.is_own() && version.is_none()) {
        why.package = Some(path);
        why.modules = loaded.providers().to_vec();
        why.removal = Cut::for_packages(outcome, &[path]).describe(outcome);
        vec![path]
    } else {
        why.package = Some(path);
        if version.is_none() {
            why.modules = unimported_homes(outcome, path);
        }
        if why.modules.is_empty() {
            return Err(unknown(outcome, path));
        }
        Vec::new()
    };
    // Tidy would hide a member that lags behind.
    let written = outcome.written_graph();
    let is_as_written =
        !why.members.is_empty() && why.modules.iter().all(|module| written.is_selected(*module));
    let graph = if is_as_written { &written } else { graph };
    why.required_by =
        why.modules.iter().flat_map(|module| evidence::requirers(outcome, graph, module.path)).collect();
    if let Some(&selected) = why.modules.first() {
        let asked = version.map(|text| mentioned(graph, selected, text)).transpose()?;
        why.replaced_by = outcome.view().scope().replacement(selected).map(|(_, new)| new.to_string());
        why.requirement_chain = graph.chain_to(asked.unwrap_or(selected));
        if let Some(asked) = asked {
            why.required_by = requirers_of_version(outcome, graph, asked);
        }
    }
    if why.modules.iter().any(|module| outcome.project.is_own(module.path)) {
        why.removal = Removal::default();
    }
    why.import_chains = chains(outcome, &targets);
    admit_limits(outcome, &mut why);
    Ok(why)
}

/// Empty for a single module. Saved output has no folders, so there a member goes by its path.
pub fn members(outcomes: &[&Outcome]) -> Vec<WorkspaceMember> {
    let mut named = Vec::new();
    for Outcome { project, .. } in outcomes {
        for member in &project.members {
            let folder = if project.saved().is_some() {
                member.path.to_string()
            } else {
                project.name_of(member.folder())
            };
            named.push(WorkspaceMember { path: member.path, folder });
        }
    }
    if named.len() < 2 {
        return Vec::new();
    }
    named.sort_by(|a, b| a.folder.cmp(&b.folder));
    named
}

fn requirers_of_version(outcome: &Outcome, graph: &Graph, module: Module) -> Vec<Requirer> {
    let (Module { path, version }, decides) = (module, graph.is_selected(module));
    let requirer = |by: Module| Requirer { path, version, by, direct: outcome.is_direct(by.path), decides };
    let mut all: Vec<Requirer> = graph.requirers(module).map(requirer).collect();
    all.sort_by_key(|requirer| (!requirer.by.is_main(), !requirer.direct, requirer.by));
    all
}

fn admit_limits(outcome: &Outcome, why: &mut Why) {
    let unread: Vec<Module> = unreadable(outcome).into_iter().map(|unread| unread.module).collect();
    let project = &outcome.project;
    why.complete &= unread.is_empty() && project.unread.is_empty();
    let mut notices = Vec::from_iter(project.unread.iter().map(|(folder, reason)| Notice::UnreadMember {
        folder: project.name_of(folder),
        reason: reason.clone(),
    }));
    if !unread.is_empty() {
        notices.push(Notice::UnreadModules(unread));
    }
    notices.retain(|notice| !why.notices.contains(notice));
    why.notices.extend(notices);
    let Some(saved) = project.saved() else { return };
    if saved.has_graph {
        why.notices.push(Notice::OnlyRequirements);
        return;
    }
    why.notices.push(Notice::OnlyList);
    why.required_by.clear();
    why.requirement_chain.clear();
}

/// The modules that have a package which nothing imports. Saved output can only go by the path.
fn unimported_homes(outcome: &Outcome, package: Name) -> Vec<Module> {
    let scope = outcome.view().scope();
    let selected = package
        .prefixes()
        .filter_map(|path| outcome.graph().selection(path))
        .filter(|module| !module.is_main());
    selected.filter(|module| provides(scope, *module, package) != Ok(false)).collect()
}

fn mentioned(graph: &Graph, selected: Module, text: &str) -> Result<Module> {
    let all = graph.versions_of(selected.path);
    if let Some(module) = all.iter().find(|module| Some(module.version) == Version::parse(text)) {
        return Ok(*module);
    }
    let versions = listing(all.iter().rev().map(|module| module.version), 6);
    Err(Error::advised(
        format!("nothing requires {}@{text}", selected.path),
        format!("the graph has {versions}"),
    ))
}

fn unknown(outcome: &Outcome, path: Name) -> Error {
    if outcome.project.owns(&path) || outcome.project.is_own(path) {
        return Error::Refused(format!("{path} belongs to the project itself"));
    }
    let modules = outcome.graph().build_list();
    let near = match nearest(&path, modules.iter().map(|module| module.path.as_str())) {
        near if near.is_empty() => {
            nearest(&path, outcome.view().packages.list.iter().map(|loaded| loaded.path.as_str()))
        }
        near => near,
    };
    let help = if near.is_empty() {
        "`go list -m all` lists the modules".to_owned()
    } else {
        format!("the nearest names are {}", listing(near, 3))
    };
    Error::advised(format!("the project has no module or package {path}"), help)
}

/// The best chain through each module that the project imports directly.
fn chains(outcome: &Outcome, targets: &[Name]) -> Vec<Chain> {
    let (view, packages) = (outcome.view(), &outcome.view().packages);
    let routes =
        packages.routes_to(&targets.iter().filter_map(|path| packages.position(*path)).collect::<Vec<_>>());
    let mut best: BTreeMap<Option<Module>, Chain> = BTreeMap::new();
    // A chain ends at a target, even at one in another module of the repository.
    let is_own = |loaded: &Loaded| view.is_own_code(loaded) && !targets.contains(&loaded.path);
    for (index, start) in packages.list.iter().enumerate() {
        let firsts: Vec<usize> = if start.is_own() {
            start.all_imports().collect()
        } else if is_own(start) {
            start.imports.clone()
        } else if index < packages.start_count {
            vec![index]
        } else {
            continue;
        };
        for first in
            firsts.into_iter().filter(|first| routes.contains_key(first) && !is_own(&packages.list[*first]))
        {
            let steps: Vec<usize> =
                is_own(start).then_some(index).into_iter().chain(follow(&routes, first)).collect();
            let links = evidence::links(view, &steps);
            let chain = Chain { only_tests: links.iter().any(|link| link.test), links };
            let known = best.entry(packages.list[first].providers().last().copied()).or_insert(chain.clone());
            if weight(&chain) < weight(known) {
                *known = chain;
            }
        }
    }
    let mut chains: Vec<Chain> = best.into_values().collect();
    chains.sort_by_key(weight);
    chains
}

/// A chain that every build has goes before one of tests or of some platforms, and then the shorter one.
fn weight(chain: &Chain) -> impl Ord + use<> {
    (chain.only_tests, chain.links.iter().any(|link| link.condition.is_some()), chain.links.len())
}
