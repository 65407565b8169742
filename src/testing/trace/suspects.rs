//! A heuristic for which half of a change to try next.
//!
//! The halves are equal in likelihood and not in number, so a module that the failing package imports is found
//! in few runs, and one that it does not import in some more. No suspect is ruled out by this.

use crate::findings::FailedTests;
use crate::formats::module::{escape, relative_to};
use crate::formats::{Map, Module, Name, Set, distinct, test_log};
use crate::io::Folder;
use crate::resolve::project::needed_first;
use crate::resolve::{Graph, View};
use crate::testing::reach;
use crate::testing::state::{Lines, State, Suspect, paths};

const IMPORTED_BY_THE_PROJECT: f64 = 3.0;
const IMPORTED_BY_A_DEPENDENCY: f64 = 1.0;
const NOT_IMPORTED: f64 = 0.002;
/// The factor for a module that the output names, as a stack trace does.
const NAMED: f64 = 8.0;
/// The factor for a module whose imported packages have the same files at both ends of the change.
const SAME_CODE: f64 = 0.01;
/// The factor for a suspect that has been in a state which passed. It can still be one of a pair.
const SEEN_TO_PASS: f64 = 0.01;

/// How likely each suspect is to be behind one failure.
pub struct Odds {
    /// The modules that the failing packages import, each with whether the project's own code does.
    imported: Map<Name, bool>,
    output: String,
    /// The pins that follow each parent. They are no suspects themselves, and often have the code that is run.
    followers: Map<Name, Vec<Name>>,
    with_same_code: Set<Name>,
    seen_to_pass: Set<Suspect>,
}

impl Odds {
    /// For the change from `start` to `state`. The tests have passed in the `passing` states.
    pub fn new<'a>(
        start: &State,
        state: &State,
        failed: &FailedTests,
        passing: impl Iterator<Item = &'a State>,
    ) -> Self {
        let mut packages: Set<Name> = failed.tests.iter().filter_map(|test| test.package()).collect();
        // A command of the user's most likely runs `go test` too.
        packages.extend(test_log::failures(&failed.output).into_keys());
        let mut imported: Map<Name, bool> = Map::default();
        for part in state.parts.iter() {
            for &package in &packages {
                for (path, is_direct) in reach::modules_imported_by(part.outcome.view(), package) {
                    *imported.entry(path).or_default() |= is_direct;
                }
            }
        }
        let modules = state.lines.modules();
        if packages.is_empty() {
            imported.extend(modules.iter().map(|module| (module.path, state.lines.is_direct(module.path))));
        }
        let mut seen_to_pass = Set::default();
        for passed in passing {
            let all = modules.iter().map(|module| Suspect::Module(module.path)).chain([Suspect::GoLine]);
            seen_to_pass.extend(all.filter(|suspect| !passed.lines.differs(&state.lines, *suspect)));
        }
        let (mut followers, mut with_same_code) = (Map::default(), Set::default());
        for path in paths(start.lines.moves(&state.lines)) {
            let pins = distinct(start.lines.followers(&state.lines, path));
            let family = pins.iter().copied().chain([path]);
            with_same_code.extend(family.filter(|member| has_same_code(start, state, *member)));
            followers.insert(path, pins);
        }
        Self { imported, output: failed.output.clone(), followers, with_same_code, seen_to_pass }
    }

    fn of(&self, suspect: Suspect) -> f64 {
        let weight = match suspect {
            Suspect::GoLine | Suspect::Imports => IMPORTED_BY_THE_PROJECT,
            Suspect::Module(path) => {
                let pins = self.followers.get(&path).into_iter().flatten();
                pins.chain([&path]).map(|member| self.of_module(*member)).sum()
            }
        };
        if self.seen_to_pass.contains(&suspect) { weight * SEEN_TO_PASS } else { weight }
    }

    fn of_module(&self, path: Name) -> f64 {
        let mut weight = match self.imported.get(&path) {
            Some(true) => IMPORTED_BY_THE_PROJECT,
            Some(false) => IMPORTED_BY_A_DEPENDENCY,
            None => NOT_IMPORTED,
        };
        if self.output.contains(&format!("{}@", escape(&path))) {
            weight *= NAMED;
        }
        if self.with_same_code.contains(&path) {
            weight *= SAME_CODE;
        }
        weight
    }

    pub fn of_all(&self, suspects: impl IntoIterator<Item = Suspect>) -> f64 {
        suspects.into_iter().map(|suspect| self.of(suspect)).sum()
    }

    pub fn likeliest(&self, modules: impl Iterator<Item = Name>) -> Option<Name> {
        modules.max_by(|a, b| self.of(Suspect::Module(*a)).total_cmp(&self.of(Suspect::Module(*b))))
    }

    /// The parts of a change that are worth a run, the best first.
    pub fn cuts(&self, start: &State, end: &State) -> Vec<Vec<Suspect>> {
        let (order, moves) = (needed_first_order(start, end), start.lines.moves(&end.lines));
        let weight = |suspects: &[Suspect]| {
            self.of_all(suspects.iter().copied().filter(|suspect| moves.contains(suspect)))
        };
        let places: Vec<usize> = (0..order.len()).filter(|place| moves.contains(&order[*place])).collect();
        let places = places.get(1..).unwrap_or_default();
        let mut heads: Vec<Vec<Suspect>> = places.iter().map(|place| order[..*place].to_vec()).collect();
        // One suspect that outweighs the rest may stand anywhere in the order.
        let half = weight(&order) / 2.0;
        if let Some(likeliest) = moves.iter().find(|suspect| self.of(**suspect) > half && !heads.is_empty()) {
            heads.push(vec![*likeliest]);
        }
        // A tail compiles where a head does not, if a user can move without its provider.
        let mut tails: Vec<Vec<Suspect>> = places.iter().map(|place| order[*place..].to_vec()).collect();
        for cuts in [&mut heads, &mut tails] {
            cuts.sort_by_cached_key(|cut| (weight(cut) - half).abs().to_bits());
        }
        [heads, tails].concat()
    }
}

fn has_same_code(start: &State, end: &State, path: Name) -> bool {
    for (old, new) in start.parts.iter().zip(end.parts.iter()) {
        let views = [old.outcome.view(), new.outcome.view()];
        let provided =
            views[1].packages.list.iter().filter(|loaded| loaded.module().is_some_and(|m| m.path == path));
        for loaded in provided.filter(|loaded| loaded.in_all) {
            let [Some(old), Some(new)] = views.map(|view| folder(view, path, loaded.path)) else {
                return false;
            };
            if !has_same_files(&old, &new) {
                return false;
            }
        }
    }
    true
}

fn folder(view: &View, path: Name, package: Name) -> Option<Folder> {
    let tree = view.scope().tree(view.graph().selection(path)?).ok()?;
    Some(tree.folder(relative_to(&package, &path)?))
}

fn has_same_files(old: &Folder, new: &Folder) -> bool {
    let (Ok(mut names), Ok(more)) = (old.names(), new.names()) else { return false };
    names.extend(more);
    names.retain(|name| !name.ends_with("_test.go") && !name.ends_with(".md") && !name.starts_with("go."));
    names.iter().all(|name| old.bytes(name).ok() == new.bytes(name).ok())
}

/// The differences of two states, each after those that go.mod's requirements do not allow it without.
pub fn needed_first_order(start: &State, end: &State) -> Vec<Suspect> {
    let differences = start.lines.differences(&end.lines);
    let paths = paths(differences.iter().copied());
    let places: Map<Name, usize> = paths.iter().enumerate().map(|(place, path)| (*path, place)).collect();
    let mut needs = vec![Vec::new(); paths.len()];
    for (place, &path) in paths.iter().enumerate() {
        for raised in required_above(end, path, &start.lines) {
            needs[place].extend(places.get(&raised));
        }
        // A module can go down only after those that require more of it.
        for lowered in required_above(start, path, &end.lines) {
            if let Some(&lowered_place) = places.get(&lowered)
                && end.lines.version(lowered).is_some()
            {
                needs[lowered_place].push(place);
            }
        }
    }
    let needed: Set<usize> = needs.iter().flatten().copied().collect();
    let mut order = needed_first(paths.len(), |place| needs[place].clone());
    // A module that leaves keeps its line as long as it can, since its importer may ask for an older release.
    order.sort_by_key(|place| end.lines.version(paths[*place]).is_none() && !needed.contains(place));

    let mut suspects = vec![Suspect::GoLine];
    suspects.extend(order.into_iter().map(|place| Suspect::Module(paths[place])));
    suspects.push(Suspect::Imports);
    suspects.retain(|suspect| differences.contains(suspect));
    suspects
}

/// The modules of which a state's release of `path` requires more than `other` has.
pub fn required_above(state: &State, path: Name, other: &Lines) -> Vec<Name> {
    let graphs = state.parts.iter().map(|part| &**part.outcome.graph());
    let required = graphs.flat_map(|graph| requirements(graph, path));
    required
        .filter(|module| other.version(module.path) < Some(module.version))
        .map(|module| module.path)
        .collect()
}

fn requirements(graph: &Graph, path: Name) -> Vec<Module> {
    graph.selection(path).into_iter().flat_map(|module| graph.requirements(module)).collect()
}
