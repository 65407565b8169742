//! The programs that link some packages together: commands, tests, and a library's packages one by one.

use std::collections::{BTreeSet, VecDeque};

use crate::findings::Binary;
use crate::formats::constraint::Platform;
use crate::formats::{Map, Name};
use crate::resolve::graph::follow;
use crate::resolve::{Outcome, View};
use crate::rules::Subject;

pub struct Linked {
    pub package: Name,
    pub binary: Binary,
    /// The imports that lead to each of the packages.
    pub chains: Vec<Vec<usize>>,
}

fn imports(view: &View, platform: &Platform, index: usize, in_test: bool) -> impl Iterator<Item = usize> {
    let uses = view.packages.list[index].uses().iter();
    uses.filter(move |used| used.in_test == in_test && platform.builds(&used.condition))
        .filter_map(|used| view.packages.position(used.path))
}

fn importers(view: &View, platform: &Platform) -> Vec<Vec<usize>> {
    let mut importers = vec![Vec::new(); view.packages.list.len()];
    for index in 0..importers.len() {
        imports(view, platform, index, false).for_each(|import| importers[import].push(index));
    }
    importers
}

/// The place of each package. go takes the first by path whose imports are all initialised.
pub fn order_of_initialisation(view: &View, platform: &Platform) -> Vec<usize> {
    let (importers, count) = (importers(view, platform), view.packages.list.len());
    let entry = |index: usize| (view.packages.list[index].path.as_str(), index);
    let mut waits: Vec<usize> =
        (0..count).map(|index| imports(view, platform, index, false).count()).collect();
    let mut ready: BTreeSet<_> = (0..count).filter(|index| waits[*index] == 0).map(entry).collect();
    let mut places = vec![count; count];
    for place in 0..count {
        let Some((_, index)) = ready.pop_first() else { break };
        places[index] = place;
        for &importer in &importers[index] {
            waits[importer] -= 1;
            ready.extend((waits[importer] == 0).then(|| entry(importer)));
        }
    }
    places
}

/// Those that link both packages on a platform. The ones that did not before the change come first, and then commands.
pub fn linking(subject: Subject, platform: &Platform, pair: [usize; 2]) -> Vec<Linked> {
    let view = subject.outcome.view();
    let earlier = subject.before.map(Outcome::view).and_then(|old| {
        let [first, second] = pair.map(|index| old.packages.position(view.packages.list[index].path));
        Some(linking_in(old, platform, &[first?, second?]))
    });
    let mut binaries = linking_in(view, platform, &pair);
    binaries.sort_by_key(|linked| earlier.iter().flatten().any(|old| old.package == linked.package));
    binaries
}

fn linking_in(view: &View, platform: &Platform, targets: &[usize]) -> Vec<Linked> {
    let packages = &view.packages;
    let importers = importers(view, platform);
    let routes_to = |&target: &usize| {
        let (mut routes, mut queue) = (Map::from_iter([(target, target)]), VecDeque::from([target]));
        while let Some(next) = queue.pop_front() {
            for &importer in &importers[next] {
                routes.entry(importer).or_insert_with(|| {
                    queue.push_back(importer);
                    next
                });
            }
        }
        routes
    };
    let routes: Vec<Map<usize, usize>> = targets.iter().map(routes_to).collect();
    let binary = |(start, is_test): (usize, bool)| {
        let loaded = &packages.list[start];
        let chain = |routes: &Map<usize, usize>| match routes.contains_key(&start) {
            true => Some(follow(routes, start)),
            false => imports(view, platform, start, true)
                .find(|import| is_test && routes.contains_key(import))
                .map(|import| [vec![start], follow(routes, import)].concat()),
        };
        let package = loaded.package.as_ref().filter(|package| package.builds_on(platform) || is_test)?;
        let binary = match (is_test, package.is_command) {
            (true, _) => Binary::Tests(loaded.path),
            (_, true) => Binary::Command(loaded.path),
            _ => Binary::Importer(loaded.path),
        };
        let chains: Vec<Vec<usize>> = routes.iter().map(chain).collect::<Option<_>>()?;
        Some((
            (is_test, !package.is_command, chains.concat().len()),
            Linked { package: loaded.path, binary, chains },
        ))
    };
    let of_start =
        |start: usize| binary((start, false)).or_else(|| binary((start, packages.list[start].is_own())));
    let mut ranked: Vec<_> = (0..packages.start_count).filter_map(of_start).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, linked)| linked).collect()
}
