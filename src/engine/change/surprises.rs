//! What would surprise somebody who runs the commands of a change, though it is no finding.

use crate::findings::Notice;
use crate::formats::Module;
use crate::formats::modfile::Replacement;
use crate::resolve::{Edit, Outcome, Wish};

pub fn of(outcome: &Outcome) -> Vec<Notice> {
    let graph = outcome.graph();
    let mut notices = Vec::new();
    if let Some(why) = &outcome.refusal {
        notices.push(Notice::GetRefuses(why.clone()));
    }
    for module in outcome.named.iter().filter_map(|named| named.module) {
        notices.extend(why_not_built(outcome, module));
    }
    for step in &outcome.scenario.steps {
        if let Edit::Replace(Replacement { old, .. }) = step.edit
            && !graph.versions_of(old.path).into_iter().any(|module| old.covers(module))
        {
            notices.push(Notice::IdleReplace(old));
        }
    }
    if outcome.wakes_vendor() {
        notices.push(Notice::WakesVendor);
    }
    for named in &outcome.named {
        if named.query.wish == Wish::Gone
            && let Some(kept) = graph.selection(named.path)
        {
            notices.push(Notice::StillImported(kept));
        }
    }
    notices
}

/// Why the build would not have the code of a version that the user named.
fn why_not_built(outcome: &Outcome, module: Module) -> Option<Notice> {
    let graph = outcome.graph();
    if let Some((_, new)) = outcome.view().scope().replacement(module)
        && new.release() != Some(module)
    {
        return Some(Notice::PinnedByReplace(module.path, new));
    }
    if let Some(kept) = graph.selection(module.path)
        && kept.version > module.version
    {
        if outcome.project.work.is_none() && graph.requirers(kept).all(|requirer| requirer.is_main()) {
            return Some(Notice::RaisedByTidy(module, kept.version));
        }
        let requirers = graph.requirers(kept).map(|requirer| requirer.path).collect();
        return Some(Notice::StillRequired(kept, requirers));
    }
    if graph.selected(module.path) < Some(module.version) {
        return Some(Notice::NotImported(module));
    }
    None
}
