//! Draws a universe: each module's releases, as random changes to the one before, and then the project.

use super::super::random::Dice;
use super::code::{Basic, Decoy, Form, Members, Operand, Package, PackageId, Scope, Shape, Use};
use super::plot::{Plot, RELAY};
use super::{Release, State, Universe};

const BASICS: [Basic; 3] = [Basic::Int, Basic::String, Basic::Bool];
const DECOYS: [Decoy; 5] = [Decoy::Field, Decoy::Parameter, Decoy::Local, Decoy::Comment, Decoy::String];
/// A history of this length changes slowly.
const LONG: usize = 8;
const DECLARATIONS: [Declaration; 6] = [
    Declaration::Function,
    Declaration::Constant,
    Declaration::Generic,
    Declaration::Interface,
    Declaration::Type,
    Declaration::Variable,
];

#[derive(Clone, Copy)]
enum Declaration {
    Function,
    Constant,
    Generic,
    Interface,
    Type,
    Variable,
}

/// Writes the releases of one module.
struct Author<'a> {
    dice: &'a mut Dice,
    /// The later modules are complete.
    universe: &'a Universe,
    module: usize,
    /// The next release. It requires all the modules that it may import.
    draft: Release,
}

impl Universe {
    pub fn new(dice: &mut Dice) -> Self {
        let lengths = history_lengths(dice);
        let mut universe = Self { modules: vec![Vec::new(); lengths.len()], ..Self::default() };
        for (module, length) in lengths.into_iter().enumerate().rev() {
            let author = Author { dice, universe: &universe, module, draft: Release::default() };
            universe.modules[module] = author.history(length);
        }
        universe.retract_some(dice);
        while !universe.draw_project(dice) {}
        universe
    }

    /// Retracts releases at random, and more often those that another module requires. The newest stays.
    fn retract_some(&mut self, dice: &mut Dice) {
        for module in 0..self.kit() {
            if dice.chance(0.6) {
                continue;
            }
            for number in 1..self.newest(module) {
                let mut releases = self.modules.iter().flatten();
                let is_required = releases.any(|release| release.requires.get(&module) == Some(&number));
                self.modules[module][number].is_retracted = dice.chance(if is_required { 0.5 } else { 0.1 });
            }
        }
    }

    /// Draws the project's versions, pins and code, and says whether it works.
    fn draw_project(&mut self, dice: &mut Dice) -> bool {
        let (mut wanted, is_at_first) = (State::new(), dice.chance(0.5));
        self.pins.clear();
        for module in 0..self.kit() {
            let release = if is_at_first { 0 } else { dice.below(self.modules[module].len().div_ceil(2)) };
            wanted.insert(module, release);
            if dice.chance(0.08) {
                self.pins.insert(module, release);
            }
        }
        let mut scope = self.scope(&wanted);
        for (&module, &release) in &self.pins {
            scope.0[module] = Some(&self.modules[module][release]);
        }
        let mut own_uses: [Vec<Use>; 3] = Default::default();
        for module in 0..self.kit() {
            if module > 0 && dice.chance(0.4) {
                continue;
            }
            let (root, packages) = (PackageId { module, index: 0 }, packages_of(&scope, module));
            let file = dice.pick(&[0, 0, 0, 0, 1, 2]);
            let form = match dice.chance(0.25) {
                true => Form::Constant(scope.0[module].unwrap().packages[&0].constant),
                false => Form::Import,
            };
            own_uses[file].push(Use { package: root, form });
            for _ in 0..dice.pick(&[0, 0, 1, 1, 2]) {
                let (package, file) = (dice.pick(&packages), dice.below(3));
                own_uses[file].push(fitting_use(dice, &scope, package, &packages));
            }
        }
        self.own_uses = own_uses;
        let build = self.build(&wanted, &self.pins);
        self.pins.retain(|module, _| build.state.contains_key(module));
        self.start = build.state;
        build.works
    }

    /// The releases that these requirements select.
    pub(super) fn scope(&self, requires: &State) -> Scope<'_> {
        let (mut selected, mut scope) = (requires.clone(), Scope(vec![None; self.modules.len()]));
        while let Some((module, number)) = selected.pop_first() {
            let release = &self.modules[module][number];
            scope.0[module] = Some(release);
            for (&other, &required) in &release.requires {
                let highest = selected.entry(other).or_default();
                *highest = required.max(*highest);
            }
        }
        scope
    }
}

/// One or two histories are long and the others short, which keeps brute force quick.
fn history_lengths(dice: &mut Dice) -> Vec<usize> {
    let count = 4 + dice.below(2);
    let mut lengths: Vec<usize> = (0..count).map(|_| 2 + dice.below(3)).collect();
    lengths[dice.below(count)] = 5 + dice.below(10);
    lengths[dice.below(count)] = 12 + dice.below(29);
    let kit = 3;
    lengths.push(kit);
    lengths
}

fn packages_of(scope: &Scope, module: usize) -> Vec<PackageId> {
    scope.0[module].unwrap().packages.keys().map(|&index| PackageId { module, index }).collect()
}

fn any_form(dice: &mut Dice, others: &[PackageId]) -> Form {
    let basic = dice.pick(&BASICS);
    let operand = dice.pick(&[Operand::Literal, Operand::Variable, Operand::Variable]);
    match dice.below(13) {
        0..=2 => Form::Call(basic),
        3 => Form::Constant(dice.below(3)),
        4 => Form::Instance(basic),
        5 => Form::Implements(dice.below(3)),
        6 | 7 => Form::Field(operand, basic),
        8..=10 => Form::Method(operand, basic),
        _ => Form::Assigns(dice.pick(others)),
    }
}

/// A use of `package` that compiles in the scope. It may import one of `others` too.
pub fn fitting_use(dice: &mut Dice, scope: &Scope, package: PackageId, others: &[PackageId]) -> Use {
    for _ in 0..20 {
        let used = Use { package, form: any_form(dice, others) };
        if scope.holds(used) {
            return used;
        }
    }
    Use { package, form: Form::Import }
}

/// What is left of a use that its author has done away with.
pub fn decoy_of(dice: &mut Dice, used: Use) -> Use {
    let argument = if let Form::Call(argument) = used.form { argument } else { Basic::Int };
    Use { form: Form::Decoy(dice.pick(&DECOYS), argument), ..used }
}

fn some_basic(dice: &mut Dice, probability: f64) -> Option<Basic> {
    if dice.chance(probability) { Some(dice.pick(&BASICS)) } else { None }
}

fn some_of(dice: &mut Dice, packages: &[PackageId], probability: f64) -> Option<PackageId> {
    if !packages.is_empty() && dice.chance(probability) { Some(dice.pick(packages)) } else { None }
}

fn any_shape(dice: &mut Dice, others: &[PackageId]) -> Shape {
    if dice.chance(0.05) {
        return Shape::Absent;
    }
    if let Some(other) = some_of(dice, others, 0.25) {
        return Shape::Alias(other);
    }
    let embeds = some_of(dice, others, 0.45);
    let own = if embeds.is_some() { 0.25 } else { 0.85 };
    Shape::Struct(Members { field: some_basic(dice, own), method: some_basic(dice, own), embeds })
}

/// The scope of a release that is being written.
fn scope_of<'a>(universe: &'a Universe, module: usize, draft: &'a Release) -> Scope<'a> {
    let mut scope = universe.scope(&draft.requires);
    scope.0[module] = Some(draft);
    scope
}

impl Author<'_> {
    fn history(mut self, length: usize) -> Vec<Release> {
        self.begin();
        let mut roots = self.importable(0);
        roots.retain(|package| package.index == 0);
        let plot = Plot::new(self.dice, self.universe, &roots, length);
        let keeps_requirements = self.dice.chance(0.3);
        let mut releases: Vec<Release> = Vec::new();
        for number in 0..length {
            let before = self.draft.clone();
            if number > 0 {
                let changes = if length < LONG { 2 + self.dice.below(6) } else { self.dice.below(4) };
                (0..changes).for_each(|_| self.change());
            }
            plot.prepare(self.universe, number, &mut self.draft);
            self.mend();
            let mut release = self.draft.clone();
            plot.finish(self.module, number, &mut release);
            if !keeps_requirements {
                drop_unused_requirements(&mut release);
            }
            (release.minor, release.patch) = match releases.last() {
                None => (0, 0),
                Some(last) if self.dice.chance(0.6) => (last.minor, last.patch + 1),
                Some(last) => (last.minor + 1, 0),
            };
            releases.push(release);
            // The next release takes this one's changes back.
            if number > 0 && self.dice.chance(0.2) {
                self.draft = before;
            }
        }
        releases
    }

    fn begin(&mut self) {
        let kit = self.universe.kit();
        for other in self.module + 1..=kit {
            if other == kit || other == kit - 1 || self.dice.chance(0.6) {
                self.draft.requires.insert(other, 0);
            }
        }
        for index in (0..RELAY).rev() {
            if index == 0 || self.dice.chance(0.5) {
                self.add_package(index);
            }
        }
        self.mend();
    }

    fn package(&mut self, index: usize) -> &mut Package {
        self.draft.packages.get_mut(&index).unwrap()
    }

    /// What the package of this index may import.
    fn importable(&self, index: usize) -> Vec<PackageId> {
        let scope = scope_of(self.universe, self.module, &self.draft);
        let mut packages = packages_of(&scope, self.module);
        packages.retain(|sibling| sibling.index > index);
        for &other in self.draft.requires.keys() {
            if other != self.universe.kit() {
                packages.extend(packages_of(&scope, other));
            }
        }
        packages
    }

    fn add_package(&mut self, index: usize) {
        self.draft.packages.insert(index, Package::default());
        for declaration in DECLARATIONS {
            self.redeclare(index, declaration);
        }
        for _ in 0..self.dice.below(3) + 2 * usize::from(index == 0) {
            self.add_use(index);
        }
        if self.dice.chance(0.2) {
            self.write_test(index);
        }
    }

    fn redeclare(&mut self, index: usize, declaration: Declaration) {
        let (id, others) = (PackageId { module: self.module, index }, self.importable(index));
        let (dice, package) = (&mut *self.dice, self.draft.packages.get_mut(&index).unwrap());
        match declaration {
            Declaration::Function => package.function = some_basic(dice, 0.8),
            Declaration::Constant => package.constant = dice.below(3),
            Declaration::Generic => {
                package.constraint = BASICS.into_iter().filter(|_| dice.chance(0.5)).collect()
            }
            Declaration::Interface => {
                package.methods = dice.below(3);
                package.extends = some_of(dice, &others, 0.25);
            }
            Declaration::Type => package.shape = any_shape(dice, &others),
            Declaration::Variable => package.value = Some(some_of(dice, &others, 0.65).unwrap_or(id)),
        }
    }

    fn add_use(&mut self, index: usize) {
        let others = self.importable(index);
        let Some(package) = some_of(self.dice, &others, 1.0) else { return };
        let scope = scope_of(self.universe, self.module, &self.draft);
        let used = fitting_use(self.dice, &scope, package, &others);
        self.package(index).uses.push(used);
    }

    fn write_test(&mut self, index: usize) {
        let kit = self.universe.kit();
        if self.module == kit {
            return;
        }
        let packages = packages_of(&self.universe.scope(&self.draft.requires), kit);
        let test = Use { package: self.dice.pick(&packages), form: any_form(self.dice, &packages) };
        self.package(index).test = Some(test);
    }

    fn change(&mut self) {
        let indices: Vec<usize> = self.draft.packages.keys().copied().collect();
        let index = if self.dice.chance(0.4) { 0 } else { self.dice.pick(&indices) };
        match self.dice.below(20) {
            0 | 1 => self.redeclare(index, Declaration::Type),
            2..=7 => {
                let declaration = self.dice.pick(&DECLARATIONS);
                self.redeclare(index, declaration);
            }
            8..=12 => self.change_requirement(),
            13 => self.add_use(index),
            14..=16 => self.drop_use(index),
            17 | 18 => self.rearrange(),
            _ => self.write_test(index),
        }
    }

    fn change_requirement(&mut self) {
        let required: Vec<usize> = self.draft.requires.keys().copied().collect();
        if required.is_empty() {
            return;
        }
        let other = self.dice.pick(&required);
        let now = self.draft.requires[&other];
        let next = match self.dice.chance(0.25) {
            true => self.dice.below(now + 1),
            false => now + 1 + self.dice.below(self.universe.modules[other].len().div_ceil(2)),
        };
        self.draft.requires.insert(other, next.min(self.universe.newest(other)));
    }

    fn drop_use(&mut self, index: usize) {
        let uses = &mut self.draft.packages.get_mut(&index).unwrap().uses;
        if uses.is_empty() {
            return;
        }
        let at = self.dice.below(uses.len());
        if self.dice.chance(0.5) {
            uses[at] = decoy_of(self.dice, uses[at]);
        } else {
            uses.remove(at);
        }
    }

    /// A package appears, vanishes, or moves to another folder. One that moves may leave an alias behind.
    fn rearrange(&mut self) {
        let from = 1 + self.dice.below(RELAY - 1);
        let Some(package) = self.draft.packages.remove(&from) else { return self.add_package(from) };
        let to = PackageId { module: self.module, index: 1 + self.dice.below(RELAY - 1) };
        if to.index == from || self.draft.packages.contains_key(&to.index) {
            return;
        }
        if to.index > from && self.dice.chance(0.5) {
            let forwarder = Package { shape: Shape::Alias(to), value: Some(to), ..Package::default() };
            self.draft.packages.insert(from, forwarder);
        }
        self.draft.packages.insert(to.index, package);
        // In its new place it may no longer import what it did.
        self.mend_declarations(to.index);
        for sibling in self.draft.packages.values_mut() {
            for used in &mut sibling.uses {
                if used.package == (PackageId { index: from, ..to }) {
                    used.package = to;
                }
            }
        }
    }

    /// Makes the draft compile with what it requires.
    fn mend(&mut self) {
        let indices: Vec<usize> = self.draft.packages.keys().rev().copied().collect();
        for &index in &indices {
            self.mend_declarations(index);
            for used in self.package(index).uses.clone() {
                if used.package.module == self.module && used.package.index > index {
                    self.mend_in_sibling(used);
                }
            }
        }
        for index in indices {
            self.mend_declarations(index);
            self.mend_uses(index);
        }
    }

    fn holds(&self, used: Use) -> bool {
        scope_of(self.universe, self.module, &self.draft).holds(used)
    }

    /// Tries to make a use compile by changing the sibling package, so that the user stays as it is.
    fn mend_in_sibling(&mut self, used: Use) {
        let index = used.package.index;
        let is_selection = matches!(used.form, Form::Field(..) | Form::Method(..));
        if !is_selection || !self.draft.packages.contains_key(&index) {
            return;
        }
        for _ in 0..8 {
            if self.holds(used) {
                return;
            }
            let declaration = self.dice.pick(&[Declaration::Type, Declaration::Variable]);
            self.redeclare(index, declaration);
        }
    }

    fn mend_declarations(&mut self, index: usize) {
        let (id, others) = (PackageId { module: self.module, index }, self.importable(index));
        if let Some(other) = self.package(index).extends
            && !others.contains(&other)
        {
            self.package(index).extends = None;
        }
        while let Some(package) = self.package(index).shape.refers_to()
            && !(others.contains(&package) && self.holds(Use { package, form: Form::Type }))
        {
            self.package(index).shape = any_shape(self.dice, &others);
        }
        if let Some(package) = self.package(index).value
            && !((package == id || others.contains(&package))
                && self.holds(Use { package, form: Form::Type }))
        {
            let has_type = self.holds(Use { package: id, form: Form::Type });
            self.package(index).value = has_type.then_some(id);
        }
    }

    fn mend_uses(&mut self, index: usize) {
        let (others, mut uses) = (self.importable(index), Vec::new());
        let scope = scope_of(self.universe, self.module, &self.draft);
        let package = &self.draft.packages[&index];
        for &used in &package.uses {
            if !used.imports().iter().all(|import| others.contains(import)) {
                continue;
            }
            if scope.holds(used) {
                uses.push(used);
            } else if self.dice.chance(0.3) {
                uses.push(decoy_of(self.dice, used));
            } else {
                uses.push(fitting_use(self.dice, &scope, used.package, &others));
            }
        }
        let mut test_imports = package.test.iter().flat_map(Use::imports);
        if !test_imports.all(|package| scope.holds(Use { package, form: Form::Import })) {
            self.write_test(index);
        }
        self.package(index).uses = uses;
    }
}

fn drop_unused_requirements(release: &mut Release) {
    let mut imports = Vec::new();
    for package in release.packages.values() {
        imports.extend(package.all_uses().iter().chain(&package.test).flat_map(Use::imports));
    }
    release.requires.retain(|module, _| imports.iter().any(|import| import.module == *module));
}
