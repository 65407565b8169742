//! Random projects of forty direct modules, whose tests start to fail at some releases.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::random::Dice;
use super::{World, module};

pub const DIRECT: usize = 40;
const INDIRECT: usize = 12;

/// Modules are numbered, the indirect ones first. Release `n` is `v1.n.0`.
pub struct Regressions {
    /// For each release of each module, the releases that it requires.
    requires: Vec<Vec<BTreeMap<usize, usize>>>,
    /// The direct modules that each package of the project imports.
    packages: Vec<Vec<usize>>,
    pub faults: Vec<Fault>,
    pub has_old_failure: bool,
    /// The modules whose releases all have the same code.
    unchanging: BTreeSet<usize>,
}

/// A test of a package fails once each of the culprits has reached its release.
pub struct Fault {
    pub culprits: Vec<(usize, usize)>,
    package: usize,
    test: usize,
    panics: bool,
}

pub fn name(module: usize) -> String {
    if module < INDIRECT { format!("low{module:02}") } else { format!("top{:02}", module - INDIRECT) }
}

impl Regressions {
    pub fn new(dice: &mut Dice) -> Self {
        let mut world = Self {
            requires: Vec::new(),
            packages: Vec::new(),
            faults: Vec::new(),
            has_old_failure: false,
            unchanging: BTreeSet::new(),
        };
        for module in 0..INDIRECT + DIRECT {
            world.add_module(dice, module);
        }
        let count = dice.pick(&[1, 1, 2, 4]);
        world.packages = vec![Vec::new(); count];
        for module in INDIRECT..INDIRECT + DIRECT {
            world.packages[dice.below(count)].push(module);
        }
        for _ in 0..dice.pick(&[0, 1, 1, 1, 2, 2, 3]) {
            world.add_fault(dice);
        }
        world.has_old_failure = dice.chance(0.2);
        let share = dice.pick(&[0.0, 0.0, 0.5, 0.9]);
        world.unchanging = (0..INDIRECT + DIRECT).filter(|_| dice.chance(share)).collect();
        for (culprit, _) in world.faults.iter().flat_map(|fault| &fault.culprits) {
            world.unchanging.remove(culprit);
        }
        world
    }

    /// Its requirements start at the first releases and only rise.
    fn add_module(&mut self, dice: &mut Dice, module: usize) {
        let mut needs = BTreeMap::new();
        if module >= INDIRECT && dice.chance(0.45) {
            needs.insert(dice.below(INDIRECT), 0);
        }
        if module > 0 && dice.chance(0.15) {
            needs.insert(dice.below(module), 0);
        }
        let mut releases = vec![needs.clone()];
        for _ in 0..1 + dice.below(8) {
            for (needed, release) in &mut needs {
                *release = self.newest(*needed).min(*release + dice.pick(&[0, 1, 1, 2]));
            }
            releases.push(needs.clone());
        }
        self.requires.push(releases);
    }

    fn add_fault(&mut self, dice: &mut Dice) {
        let package = dice.below(self.packages.len());
        let highest = self.with_all_at_their_newest();
        let mut moving = Vec::from_iter(self.imported_by(package));
        moving.retain(|module| highest[*module] > 0);
        let (indirect, direct): (Vec<usize>, Vec<usize>) =
            moving.iter().partition(|module| **module < INDIRECT);
        let mut culprits = BTreeMap::new();
        for _ in 0..dice.pick(&[1, 1, 2]) {
            let is_indirect = !indirect.is_empty() && dice.chance(0.35);
            let module = dice.pick(if is_indirect { &indirect } else { &direct });
            culprits.insert(module, 1 + dice.below(highest[module]));
        }
        let (test, panics) = (dice.below(2), dice.chance(0.2));
        self.faults.push(Fault { culprits: Vec::from_iter(culprits), package, test, panics });
    }

    pub fn newest(&self, module: usize) -> usize {
        self.requires[module].len() - 1
    }

    pub fn direct(&self) -> std::ops::Range<usize> {
        INDIRECT..INDIRECT + DIRECT
    }

    fn with_all_at_their_newest(&self) -> Vec<usize> {
        let mut releases = vec![0; INDIRECT];
        releases.extend(self.direct().map(|module| self.newest(module)));
        for module in (0..releases.len()).rev() {
            for (&needed, &release) in &self.requires[module][releases[module]] {
                releases[needed] = releases[needed].max(release);
            }
        }
        releases
    }

    fn imported_by(&self, package: usize) -> BTreeSet<usize> {
        let mut imported = BTreeSet::from_iter(self.packages[package].iter().copied());
        for module in (0..self.requires.len()).rev() {
            if imported.contains(&module) {
                imported.extend(self.requires[module][0].keys());
            }
        }
        imported
    }

    pub fn build(&self) -> World {
        let mut releases = Vec::new();
        for (number, history) in self.requires.iter().enumerate() {
            for (release, needs) in history.iter().enumerate() {
                let own = name(number);
                let required: Vec<String> = needs
                    .iter()
                    .map(|(needed, release)| format!("{}@v1.{release}.0", name(*needed)))
                    .collect();
                let needed = Vec::from_iter(needs.keys().copied());
                let noted = if self.unchanging.contains(&number) { 0 } else { release };
                let source = source(&own, &needed, &format!("seen[{own:?}] = {noted}"));
                let required: Vec<&str> = required.iter().map(String::as_str).collect();
                releases.push(module(&format!("{own}@v1.{release}.0"), &required, &[("lib.go", &source)]));
            }
        }
        let mut files = Vec::new();
        for (package, imports) in self.packages.iter().enumerate() {
            files.push((format!("p{package}/p.go"), source("p", imports, "")));
            files.push((format!("p{package}/p_test.go"), self.tests(package)));
        }
        let required: Vec<String> = self.direct().map(|module| format!("{}@v1.0.0", name(module))).collect();
        let required: Vec<&str> = required.iter().map(String::as_str).collect();
        let files: Vec<(&str, &str)> =
            files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
        World::app(&required, &files, &releases)
    }

    fn tests(&self, package: usize) -> String {
        let mut text = "package p\n\nimport \"testing\"\n".to_owned();
        if self.has_old_failure {
            text += "\nfunc TestDatabase(t *testing.T) { t.Fatal(\"no database\") }\n";
        }
        for test in 0..2 {
            let _ = writeln!(
                text,
                "\nfunc TestNumber{test}(t *testing.T) {{\n\tseen := map[string]int{{}}\n\tNote(seen)"
            );
            for fault in self.faults.iter().filter(|fault| (fault.package, fault.test) == (package, test)) {
                let reached = fault
                    .culprits
                    .iter()
                    .map(|(module, first)| format!("seen[{:?}] >= {first}", name(*module)));
                let failure = if fault.panics { "panic" } else { "t.Fatal" };
                let _ = writeln!(
                    text,
                    "\tif {} {{\n\t\t{failure}(\"wrong\")\n\t}}",
                    Vec::from_iter(reached).join(" && ")
                );
            }
            text += "}\n";
        }
        text
    }
}

/// A package whose `Note` writes down the releases of all that it imports.
fn source(package: &str, imports: &[usize], statement: &str) -> String {
    let names: Vec<String> = imports.iter().map(|module| name(*module)).collect();
    let imports: String = names.iter().map(|name| format!("import \"example.com/{name}\"\n")).collect();
    let calls: String = names.iter().map(|name| format!("\t{name}.Note(seen)\n")).collect();
    format!("package {package}\n\n{imports}\nfunc Note(seen map[string]int) {{\n{calls}\t{statement}\n}}")
}
