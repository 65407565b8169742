//! The modules that the patterns of `upgrade` stand for.

use std::collections::BTreeSet;

use crate::error::{Error, Result};
use crate::formats::text::{listing, nearest};
use crate::formats::{Name, pattern};
use crate::resolve::{Manifest, Outcome};

/// The modules of go.mod that a wildcard covers.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Wildcard {
    /// The direct dependencies and the tools.
    #[default]
    Direct,
    Listed,
}

/// The modules of go.mod that can be upgraded, which leaves out the repository's own and those that a folder replaces.
#[derive(Default)]
struct Candidates {
    listed: BTreeSet<Name>,
    /// The direct dependencies and the tools among them.
    direct: BTreeSet<Name>,
    wildcard: Wildcard,
}

pub fn matching(projects: &[&Outcome], patterns: &[String], wildcard: Wildcard) -> Result<Vec<Name>> {
    let mut candidates = Candidates { wildcard, ..Candidates::default() };
    for outcome in projects {
        for (member, manifest) in outcome.project.members.iter().zip(&outcome.state.manifests) {
            if !member.is_skipped {
                candidates.add(outcome, manifest);
            }
        }
    }
    if patterns.is_empty() {
        return Ok(candidates.meant_by("all"));
    }
    let mut targets = BTreeSet::new();
    for pattern in patterns {
        let meant = candidates.meant_by(pattern);
        if meant.is_empty() {
            return Err(no_match(pattern, &candidates, projects));
        }
        targets.extend(meant);
    }
    Ok(targets.into_iter().collect())
}

fn no_match(pattern: &str, candidates: &Candidates, projects: &[&Outcome]) -> Error {
    if projects.iter().any(|outcome| outcome.project.is_own(pattern.into())) {
        let help = "a member that requires a release of it can be upgraded by itself, with -C";
        return Error::advised(format!("{pattern} is a module of this repository, and no dependency"), help);
    }
    candidates.no_match(pattern)
}

impl Candidates {
    fn add(&mut self, outcome: &Outcome, manifest: &Manifest) {
        let view = outcome.view();
        let tools = manifest.tools.iter().filter_map(|tool| view.packages.get(*tool)?.dependency());
        let tools: Vec<Name> = tools.map(|module| module.path).collect();
        for required in manifest.required() {
            let path = required.path;
            let selected = outcome.graph().selection(path).unwrap_or(required);
            if view.scope().release(selected).is_none() || outcome.project.is_own(path) {
                continue;
            }
            self.listed.insert(path);
            if manifest.is_direct(path) || tools.contains(&path) {
                self.direct.insert(path);
            }
        }
    }

    fn meant_by(&self, pattern: &str) -> Vec<Name> {
        let mut meant = Vec::new();
        for &path in &self.listed {
            // A path without a wildcard means that module, even an indirect one.
            let is_covered =
                self.wildcard == Wildcard::Listed || self.direct.contains(&path) || path == pattern;
            if is_covered && matches(pattern, path) {
                meant.push(path);
            }
        }
        meant
    }

    fn no_match(&self, pattern: &str) -> Error {
        let near = nearest(pattern, self.listed.iter().map(|path| path.as_str()));
        let help = if self.listed.iter().any(|path| matches(pattern, *path)) {
            "it matches only indirect modules, which --indirect covers".to_owned()
        } else if near.is_empty() {
            "a pattern is a module path of go.mod, in which ... stands for anything".to_owned()
        } else {
            format!("go.mod has {}", listing(near, 3))
        };
        Error::advised(format!("{pattern} matches no dependency that can be upgraded"), help)
    }
}

fn matches(pattern: &str, path: Name) -> bool {
    pattern == "all" || pattern::matches(pattern, &path)
}
