//! Finds the module behind a compile error by experiment: put an older version back, and check again.

use super::{Break, Check};
use crate::formats::modfile::Replacement;
use crate::formats::{Module, Version, distinct};
use crate::resolve::planner::{Planner, Swap};
use crate::resolve::scope::Origin;
use crate::rules::ignored_replace;

/// Each experiment may download a module, and the nearest suspects come first.
const MAX_EXPERIMENTS: usize = 16;

pub struct Blame {
    pub module: Module,
    /// The version with which the errors are gone.
    pub good: Option<Version>,
    /// The broken module's own `replace`, if that is what makes them go.
    pub fork: Option<Replacement>,
}

struct Experiment {
    swap: Swap,
    fork: Option<Replacement>,
}

pub(super) fn find(check: &Check, found: &Break) -> Result<Vec<Blame>, String> {
    let unit = &check.plan.units[found.unit];
    let mut open: Vec<&str> = distinct(found.messages.iter().map(|message| message.text.as_str()));
    let (mut blames, mut doubtful) = (Vec::<Blame>::new(), None);
    for Experiment { swap, fork } in experiments(check, found).into_iter().take(MAX_EXPERIMENTS) {
        if open.is_empty() {
            break;
        }
        if let Origin::Release(release) = swap.origin
            && check.subject.project().store.tree(release).is_err()
        {
            continue;
        }
        let planner = Planner { swap: Some(&swap), ..check.planner };
        let Some((_, verdict)) = check.recheck(planner, unit)? else { continue };
        let remains = |text: &&str| verdict.messages.iter().any(|message| message.text == **text);
        if open.iter().all(remains) || blames.iter().any(|blame| blame.module == swap.module) {
            continue;
        }
        let good = match swap.origin {
            Origin::Release(release) if release.path == swap.module.path && fork.is_none() => {
                Some(release.version)
            }
            _ => None,
        };
        let blame = Blame { module: swap.module, good, fork };
        // Errors also vanish when an import is lost, or turn into others, which proves less.
        let has_as_many = !verdict.near_cgo && verdict.messages.len() >= found.messages.len();
        if verdict.downstream || (has_as_many && !unit.module.is_main()) {
            doubtful = doubtful.or(Some(blame));
        } else {
            open.retain(remains);
            blames.push(blame);
        }
    }
    Ok(if blames.is_empty() { Vec::from_iter(doubtful) } else { blames })
}

/// For each module that the package depends on: its code before the change, then what the broken
/// module's own go.mod asks for.
fn experiments(check: &Check, found: &Break) -> Vec<Experiment> {
    let (plan, scope) = (&check.plan, check.planner.view.scope());
    let broken = plan.units[found.unit].module;
    let mut units: Vec<usize> = plan.closure([found.unit]);
    let is_mentioned = |index: &usize| {
        let mut names = plan.units[*index].path.rsplit('/').take(2);
        names.any(|name| found.messages.iter().any(|message| message.text.contains(&format!("{name}."))))
    };
    let direct = plan.units[found.unit].imports.iter().filter(|(_, unit)| unit.is_some()).count();
    let nearest = units.len().min(direct + 1);
    units[..nearest].sort_by_key(|index| !is_mentioned(index));
    let suspects = distinct(
        units.iter().map(|index| plan.units[*index].module).filter(|m| *m != broken && !m.is_main()),
    );
    let own_file = scope.mod_file(broken).ok().filter(|_| !broken.is_main());
    let before = check.standard.baseline.filter(|_| !found.is_inherited).map(|baseline| baseline.view());
    let is_same_user = before.is_some_and(|view| {
        view.graph().selection(broken.path).map(|old| view.scope().origin(old)) == Some(scope.origin(broken))
    });
    let (mut changed, mut asked_for) = (Vec::new(), Vec::new());
    for module in suspects {
        let differs = |origin: &Origin| *origin != scope.origin(module);
        let experiment = |origin, fork| Experiment { swap: Swap { module, origin }, fork };
        let earlier = before
            .and_then(|view| Some(view.scope().origin(view.graph().selection(module.path)?)))
            .filter(differs);
        let fork = ignored_replace::fork_of(scope, broken, module.path).map(|(_, fork)| fork);
        let required = own_file
            .as_ref()
            .and_then(|file| file.required_version(module.path))
            .map(|version| module.at(version));
        let own = fork.and_then(|fork| fork.new.release()).or(required).map(Origin::Release).filter(differs);
        // A module's replace with another version of the same path is a pin, not a fork.
        let fork = fork.filter(|fork| fork.new.release().is_some_and(|release| release.path != module.path));
        let [first, second] =
            if is_same_user { [&mut changed, &mut asked_for] } else { [&mut asked_for, &mut changed] };
        second.extend(
            own.filter(|own| Some(own) != earlier.as_ref() || !is_same_user)
                .map(|origin| experiment(origin, fork)),
        );
        first.extend(earlier.map(|origin| experiment(origin, None)));
    }
    changed.into_iter().chain(asked_for).collect()
}
