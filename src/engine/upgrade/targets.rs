//! The modules that the patterns of `upgrade` stand for.

use std::collections::BTreeSet;

use crate::error::{Error, Result};
use crate::formats::text::{listing, nearest};
use crate::formats::{Module, Name, pattern};
use crate::resolve::Outcome;

/// The direct dependencies and tools that match, or with `indirect` all that go.mod lists.
pub fn matching(projects: &[&Outcome], patterns: &[String], indirect: bool) -> Result<Vec<Name>> {
    let (mut listed, mut direct) = (BTreeSet::new(), BTreeSet::new());
    for outcome in projects {
        let manifests = outcome
            .project
            .members
            .iter()
            .zip(&outcome.state.manifests)
            .filter(|(member, _)| !member.is_skipped);
        for manifest in manifests.map(|(_, manifest)| manifest) {
            let scope = outcome.view().scope();
            let is_published = |module: &Module| {
                scope.release(outcome.graph().selection(module.path).unwrap_or(*module)).is_some()
            };
            let tools: Vec<Name> = manifest
                .tools
                .iter()
                .filter_map(|tool| Some(outcome.view().packages.get(*tool)?.dependency()?.path))
                .collect();
            for path in manifest.required().filter(is_published).map(|module| module.path) {
                listed.insert(path);
                direct.extend((manifest.is_direct(path) || tools.contains(&path)).then_some(path));
            }
        }
    }
    let matches = |pattern: &String, path: &Name| pattern == "all" || pattern::matches(pattern, path);
    // A path without a wildcard means that module, even an indirect one.
    let is_meant = |pattern: &String, path: &Name| {
        matches(pattern, path) && (indirect || direct.contains(path) || *path == pattern.as_str())
    };
    if let Some(pattern) = patterns.iter().find(|pattern| !listed.iter().any(|path| is_meant(pattern, path)))
    {
        let help = match nearest(pattern, listed.iter().map(|path| path.as_str())) {
            _ if listed.iter().any(|path| matches(pattern, path)) => {
                "it matches only indirect modules, which --indirect covers".to_owned()
            }
            near if near.is_empty() => {
                "a pattern is a module path of go.mod, in which ... stands for anything".to_owned()
            }
            near => format!("go.mod has {}", listing(near, 3)),
        };
        return Err(Error::advised(format!("{pattern} matches no dependency that can be upgraded"), help));
    }
    let all = ["all".to_owned()];
    let patterns = if patterns.is_empty() { &all } else { patterns };
    Ok(listed.iter().copied().filter(|path| patterns.iter().any(|pattern| is_meant(pattern, path))).collect())
}
