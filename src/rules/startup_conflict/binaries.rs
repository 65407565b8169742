//! The programs that link some packages together: commands, tests, and a library's packages one by one.

use std::collections::VecDeque;

use crate::formats::constraint::Platform;
use crate::formats::{Map, Name};
use crate::resolve::View;
use crate::resolve::graph::follow;

pub struct Binary {
    pub package: Name,
    pub is_command: bool,
    pub is_test: bool,
    /// The imports that lead to each of the packages.
    pub chains: Vec<Vec<usize>>,
}

impl std::fmt::Display for Binary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.is_test, self.is_command) {
            (true, _) => write!(f, "the tests of {}", self.package),
            (_, true) => write!(f, "the program {}", self.package),
            _ => write!(f, "any program that imports {}", self.package),
        }
    }
}

/// Those that link all of `targets` on a platform. Commands come first.
pub fn linking(view: &View, platform: &Platform, targets: &[usize]) -> Vec<Binary> {
    let packages = &view.packages;
    let imports = |index: usize, in_test: bool| {
        let uses = packages.list[index]
            .uses()
            .iter()
            .filter(move |used| used.in_test == in_test && platform.builds(&used.condition));
        uses.filter_map(|used| packages.position(used.path))
    };
    let mut importers = vec![Vec::new(); packages.list.len()];
    (0..packages.list.len())
        .for_each(|index| imports(index, false).for_each(|import| importers[import].push(index)));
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
            false => imports(start, true)
                .find(|import| is_test && routes.contains_key(import))
                .map(|import| [vec![start], follow(routes, import)].concat()),
        };
        let package = loaded.package.as_ref().filter(|package| package.builds_on(platform) || is_test)?;
        Some(Binary {
            package: loaded.path,
            is_command: package.is_command,
            is_test,
            chains: routes.iter().map(chain).collect::<Option<_>>()?,
        })
    };
    let of_start =
        |start: usize| binary((start, false)).or_else(|| binary((start, packages.list[start].is_own())));
    let mut binaries: Vec<Binary> = (0..packages.start_count).filter_map(of_start).collect();
    binaries.sort_by_key(|binary| (binary.is_test, !binary.is_command, binary.chains.concat().len()));
    binaries
}
