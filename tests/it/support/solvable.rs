//! Small worlds in which it is known by construction which versions compile together, for brute force.

use std::collections::BTreeMap;
use std::path::Path;

use super::World;
use super::apis::path;
use super::archive::Files;
use super::random::Dice;

pub const RELEASES: usize = 4;
const NAMES: [&str; 2] = ["A", "B"];
/// The parameter of a function, with an argument that fits only that. The last form is no function at all.
const FORMS: [(&str, &str); 3] = [("int", "1"), ("string", "\"\""), ("bool", "true")];

/// The release of each module that is in the build.
pub type State = BTreeMap<usize, usize>;

/// A call of one function of a module, as the required release declares it.
#[derive(Clone, Copy)]
pub struct Call {
    pub module: usize,
    pub required: usize,
    function: Option<(usize, usize)>,
}

#[derive(Clone)]
struct Release {
    forms: [usize; NAMES.len()],
    calls: Vec<Call>,
}

pub struct Universe {
    modules: Vec<Vec<Release>>,
    pub own_calls: Vec<Call>,
}

pub fn version(release: usize) -> String {
    format!("v1.{release}.0")
}

fn source(name: &str, calls: &[Call]) -> String {
    let import = |call: &Call| {
        format!("import {} \"{}\"\n", if call.function.is_some() { "" } else { "_" }, path(call.module))
    };
    let statement = |call: &Call| {
        call.function.map(|(name, form)| format!("m{}.{}({})\n", call.module, NAMES[name], FORMS[form].1))
    };
    format!(
        "package {name}\n{}func _() {{\n{}}}\n",
        calls.iter().map(import).collect::<String>(),
        calls.iter().filter_map(statement).collect::<String>()
    )
}

fn go_mod(module: &str, calls: &[Call]) -> String {
    let lines =
        calls.iter().map(|call| format!("require {} {}\n", path(call.module), version(call.required)));
    format!("module {module}\ngo 1.21\n{}", lines.collect::<String>())
}

impl Universe {
    /// With `drops`, a release may stop using a dependency. With every module at its first release, all compiles.
    pub fn new(dice: &mut Dice, count: usize, drops: bool) -> Self {
        let mut universe = Self { modules: vec![Vec::new(); count], own_calls: Vec::new() };
        for module in (0..count).rev() {
            let used: Vec<usize> = (module + 1..count).filter(|_| dice.chance(0.55)).collect();
            let mut release = Release {
                forms: [0; NAMES.len()],
                calls: used.iter().map(|used| universe.call(dice, *used, 0)).collect(),
            };
            for _ in 0..RELEASES {
                universe.modules[module].push(release.clone());
                release.forms.iter_mut().for_each(|form| {
                    *form = if dice.chance(0.3) { dice.below(FORMS.len() + 1) } else { *form }
                });
                release.calls.retain(|_| !drops || dice.chance(0.92));
                for call in &mut release.calls {
                    let required = (call.required + dice.pick(&[0, 0, 0, 1, 2])).min(RELEASES - 1);
                    *call = if required != call.required || dice.chance(0.2) {
                        universe.call(dice, call.module, required)
                    } else {
                        *call
                    };
                }
            }
        }
        universe.own_calls = universe.some_calls(dice);
        universe
    }

    pub fn some_calls(&self, dice: &mut Dice) -> Vec<Call> {
        let direct: Vec<usize> =
            (0..self.modules.len()).filter(|module| *module == 0 || dice.chance(0.6)).collect();
        let call = |module| Call { function: dice.chance(0.25).then_some((0, 0)), module, required: 0 };
        direct.into_iter().map(call).collect()
    }

    fn call(&self, dice: &mut Dice, module: usize, required: usize) -> Call {
        let name = dice.below(NAMES.len());
        let form = self.modules[module][required].forms[name];
        Call { module, required, function: (form < FORMS.len()).then_some((name, form)) }
    }

    pub fn proxy(&self) -> Files {
        let mut files = Files::new();
        for (module, releases) in self.modules.iter().enumerate() {
            for (number, Release { forms, calls }) in releases.iter().enumerate() {
                let folder = format!("proxy/{}@{}", path(module), version(number));
                let functions = NAMES
                    .iter()
                    .zip(forms)
                    .filter_map(|(name, form)| Some(format!("func {name}({}) {{}}\n", FORMS.get(*form)?.0)));
                files.insert(format!("{folder}/go.mod"), go_mod(&path(module), calls));
                files.insert(
                    format!("{folder}/p.go"),
                    source(&format!("m{module}"), calls) + &functions.collect::<String>(),
                );
            }
        }
        files
    }

    pub fn project(folder: &str, module: &str, calls: &[Call]) -> Files {
        Files::from([
            (format!("{folder}/go.mod"), go_mod(module, calls)),
            (format!("{folder}/app.go"), source("app", calls)),
        ])
    }

    pub fn world(&self) -> World {
        let world = World::new(
            &self
                .proxy()
                .into_iter()
                .chain(Self::project("project", "example.com/app", &self.own_calls))
                .collect(),
        );
        world.sh("go mod tidy").exits(0);
        world
    }

    /// Every state that go.mod files allow and that compiles.
    pub fn working_states(&self) -> Vec<State> {
        let works = |choice: usize| {
            let release_of = |module: usize| choice / RELEASES.pow(module as u32) % RELEASES;
            let (mut state, mut calls) = (State::new(), self.own_calls.clone());
            while let Some(Call { module, required, function }) = calls.pop() {
                let release = &self.modules[module][release_of(module)];
                if release_of(module) < required
                    || function.is_some_and(|(name, form)| release.forms[name] != form)
                {
                    return None;
                }
                calls.extend(release.calls.iter().filter(|_| !state.contains_key(&module)));
                state.insert(module, release_of(module));
            }
            Some(state)
        };
        let states: std::collections::BTreeSet<State> =
            (0..RELEASES.pow(self.modules.len() as u32)).filter_map(works).collect();
        states.into_iter().collect()
    }
}

/// What a go.mod requires of these worlds' modules.
pub fn state_in(folder: &Path) -> State {
    let text = std::fs::read_to_string(folder.join("go.mod")).unwrap();
    let line = |line: &str| {
        let (module, version) = line.split_once("example.com/m")?.1.split_once(" v1.")?;
        Some((module.parse().ok()?, version[..1].parse().ok()?))
    };
    text.lines().filter_map(line).collect()
}
