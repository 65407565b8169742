//! A hold that matches no module is most likely mistyped, and the module that was meant would move.

use std::collections::BTreeSet;

use crate::engine::limits::{HoldRule, Limits};
use crate::engine::repository::{Part, Repository};
use crate::engine::session::Session;
use crate::error::{Error, Result};
use crate::findings::Notice;
use crate::formats::text::{listing, nearest};
use crate::formats::{Name, pattern};
use crate::io::files;
use crate::rules::Analysis;

/// Fails for such a `--hold`. A modclash.toml may serve other modules too, so its holds get a notice each.
pub fn check(
    session: &Session,
    repository: &Repository,
    present: &[Analysis],
    flags: &Limits,
) -> Result<Vec<Notice>> {
    let known = module_paths(present);
    let is_unused = |hold: &&HoldRule| !known.iter().any(|path| pattern::matches(&hold.pattern, path));
    if let Some(HoldRule { pattern, .. }) = flags.holds.iter().find(is_unused) {
        let near = nearest(pattern, known.iter().map(|path| path.as_str()));
        let help = if near.is_empty() {
            "a pattern is a module path, in which ... stands for anything".to_owned()
        } else {
            format!("the project has {}", listing(near, 3))
        };
        return Err(Error::advised(format!("--hold {pattern} matches no module of the project"), help));
    }
    let mut notices = Vec::new();
    for config in repository.parts.iter().flat_map(Part::configs) {
        for hold in config.limits.holds.iter().filter(is_unused) {
            let file = files::relative(&config.path, &session.folder);
            notices.push(Notice::UnusedHold { file, pattern: hold.pattern.clone() });
        }
    }
    notices.sort_by_cached_key(Notice::to_string);
    notices.dedup();
    Ok(notices)
}

/// Every module in a graph, and the forks that stand in for some.
fn module_paths(present: &[Analysis]) -> BTreeSet<Name> {
    let mut paths = BTreeSet::new();
    for view in present.iter().flat_map(|part| &part.outcome.views) {
        for module in view.graph().build_list() {
            paths.insert(module.path);
            paths.extend(view.scope().release(module).map(|release| release.path));
        }
    }
    paths
}
