//! What the helper is told about one build of one project.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::homes;
use super::protocol::{ListedPackage, ListedUnit, Mention, Question, Request, SideName, SourceText};
use super::side::Side;
use crate::findings::Confidence;
use crate::formats::module::{join, relative_to};
use crate::formats::{Module, Name, Set};
use crate::io::{Folder, Origin, Store};
use crate::resolve::Outcome;
use crate::resolve::releases::versions;
use crate::resolve::scenario::repairs::{ModuleMove, Start, Wanted};
use crate::types::{Checker, Files, Swap, Unit, UnitId, Verdict, sizes_of};

pub struct Answers<'a> {
    checker: &'a Checker,
    store: &'a Store,
    moves: &'a [ModuleMove],
    old: Side<'a>,
    new: Side<'a>,
    /// The project's packages on the old side.
    units: Vec<UnitId>,
    /// Tells this build, and its release of Go, from others.
    label: String,
}

impl<'a> Answers<'a> {
    pub fn new(checker: &'a Checker, start: &'a Start, changed: &'a Outcome) -> Self {
        let (before, after) = (start.outcome.view(), changed.view());
        let earlier = start
            .earlier_code
            .iter()
            .map(|(module, origin)| Swap { module: *module, origin: origin.clone() });
        let old = Side::new(checker, before, Swap::with_requirements(before, earlier.collect()));
        // Tidy drops a new module that only the repairs will import.
        let new_modules = start.moves.iter().flat_map(|moving| &moving.new);
        let unimported =
            new_modules.filter(|module| after.graph().selected(module.path) < Some(module.version));
        let added = unimported.map(|module| Swap { module: *module, origin: Origin::Release(*module) });
        let new = Side::new(checker, after, Swap::with_requirements(after, added.collect()));
        let label = blake3::hash(format!("{:?}", checker.platform()).as_bytes()).to_hex()[..8].to_owned();
        let store = &changed.project.store;
        Self { checker, store, moves: &start.moves, units: old.own_units(), old, new, label }
    }

    fn own_units(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().map(|id| &self.old.build.units[*id])
    }

    /// Each package of the project, with the files that this build has of it.
    pub fn selections(&self) -> impl Iterator<Item = (Name, Files, u64)> {
        self.own_units().map(|unit| (unit.path, unit.files, unit.selection))
    }

    /// `None` if there is nothing to look at.
    pub fn request(&self, wanted: &Wanted) -> Result<Option<Request>, String> {
        let broken: Set<UnitId> = self.broken_units()?.into_iter().collect();
        if broken.is_empty() && wanted.deprecating.is_empty() {
            return Ok(None);
        }
        let mut units = Vec::new();
        let mut imported = BTreeSet::new();
        for (id, unit) in self.units.iter().zip(self.own_units()) {
            let dependencies = unit.imported_units().map(|imported| &self.old.build.units[imported]);
            imported.extend(dependencies.filter(|other| !other.module.is_main()).map(|other| other.path));
            units.push(ListedUnit {
                path: unit.path,
                key: format!("{} {}", self.key(unit), unit.folder().path().display()),
                language: format!("go1.{}", unit.language),
                is_external_test: unit.files == Files::ExternalTests,
                is_broken: broken.contains(id),
            });
        }
        Ok(Some(Request {
            build: self.label.clone(),
            arch: sizes_of(self.checker.platform()),
            units,
            imported: imported.into_iter().collect(),
            new_modules: self.moves.iter().flat_map(|moving| &moving.new).map(|module| module.path).collect(),
            only_certain: wanted.least == Confidence::Certain,
            is_partial: wanted.is_partial,
            only: wanted.only.clone(),
            deprecating: wanted.deprecating.clone(),
        }))
    }

    /// The packages that have an error on the new side only, that may hide one, or that have to move.
    fn broken_units(&self) -> Result<Vec<UnitId>, String> {
        let (old, new) = (&self.old.build, &self.new.build);
        let mut broken = Vec::new();
        let mut pairs = Vec::new();
        for (&id, unit) in self.units.iter().zip(self.own_units()) {
            let Some(after) = new.find(unit.path, unit.files) else { continue };
            let mut imported = unit.imported_units().map(|imported| &old.units[imported]);
            if imported.any(|other| {
                self.move_of(other.module.path).is_some() || new.find(other.path, other.files).is_none()
            }) {
                broken.push(id);
            } else if new.units[after].key != unit.key {
                pairs.push((id, after));
            }
        }
        let verdicts = self.checker.verdicts(new, &Vec::from_iter(pairs.iter().map(|(_, after)| *after)))?;
        let mut suspects: Vec<(UnitId, Verdict)> = pairs.iter().map(|(id, _)| *id).zip(verdicts).collect();
        suspects.retain(|(_, verdict)| verdict.is_partial || !verdict.errors.is_empty());
        let earlier = self.checker.verdicts(old, &Vec::from_iter(suspects.iter().map(|(id, _)| *id)))?;
        for ((id, after), before) in suspects.into_iter().zip(earlier) {
            let has_new_error =
                after.errors.iter().any(|error| before.errors.iter().all(|old| old.text != error.text));
            if has_new_error || (after.is_partial && !before.is_partial) {
                broken.push(id);
            }
        }
        Ok(broken)
    }

    fn key(&self, unit: &Unit) -> String {
        format!("{} {}", self.label, blake3::hash(&unit.key).to_hex())
    }

    fn side(&mut self, name: SideName) -> &mut Side<'a> {
        match name {
            SideName::Old => &mut self.old,
            SideName::New => &mut self.new,
        }
    }

    pub fn answer(&mut self, question: Question) -> Value {
        let files = |with_tests| if with_tests { Files::WithTests } else { Files::Library };
        match question {
            Question::Package { side, path, with_tests } => {
                json!(self.package(side, path, files(with_tests)))
            }
            Question::Api { side, path, with_tests } => json!(self.api(side, path, files(with_tests))),
            Question::Source { release, path } => json!(self.source(&release, path)),
            Question::Unit { position } => {
                let unit = self.units.get(position).map(|id| &self.old.build.units[*id]);
                json!(unit.map(|unit| self.texts(&unit.folder(), unit.files)))
            }
            Question::Mentioning { mentions } => json!(self.mentioning(&mentions)),
            Question::NewPath { path } => json!(self.new_path(path).unwrap_or_default()),
            Question::Between { path } => {
                json!(Vec::from_iter(self.between(path).into_iter().map(Module::argument)))
            }
            Question::Declaring { path, name } => json!(self.declaring(path, name)),
        }
    }

    fn package(&mut self, side: SideName, path: Name, files: Files) -> ListedPackage {
        let Some(located) = self.side(side).locate(path, files) else {
            let Some((name, _)) = self.standard_api(path) else { return ListedPackage::default() };
            return ListedPackage { key: format!("{} {path}", self.label), name, ..ListedPackage::default() };
        };
        let unit = located.unit();
        ListedPackage {
            key: self.key(unit),
            name: unit.name,
            module: unit.module.path,
            version: self.side(side).view.scope().in_effect(unit.module).version.to_string(),
            is_own: unit.module.is_main(),
        }
    }

    fn standard_api(&self, path: Name) -> Option<(Name, Vec<String>)> {
        self.checker.standard_api(&self.new.build, path)
    }

    fn api(&mut self, side: SideName, path: Name, files: Files) -> Vec<String> {
        match self.side(side).locate(path, files) {
            Some(located) => self.checker.api(&located.build, located.id),
            None => self.standard_api(path).map(|(_, texts)| texts).unwrap_or_default(),
        }
    }

    /// `None` for a release that cannot be had.
    fn source(&mut self, release: &str, path: Name) -> Option<Vec<SourceText>> {
        let folder = match release {
            "old" => self.old.locate(path, Files::Library).map(|located| located.unit().folder()),
            "new" => self.new.locate(path, Files::Library).map(|located| located.unit().folder()),
            _ => {
                let module = Module::parse(release).ok()?;
                let tree = self.store.tree(module).ok();
                // A release that is refused was only looked at for evidence, and says nothing about the plan.
                self.store.forget_misses(|miss| {
                    miss.failure.is_certain()
                        && (miss.path, miss.version) == (module.path, Some(module.version))
                });
                let tree = tree?;
                relative_to(&path, &module.path).map(|folder| tree.folder(folder))
            }
        };
        let Some(folder) = folder else { return Some(Vec::new()) };
        let mut texts = self.texts(&folder, Files::Library);
        for (name, text) in self.checker.left_out_texts(&folder) {
            texts.push(SourceText { path: name.to_string(), text, is_left_out: true });
        }
        Some(texts)
    }

    fn texts(&self, folder: &Folder, files: Files) -> Vec<SourceText> {
        let mut texts = Vec::new();
        for (name, text) in self.checker.texts(folder, files) {
            texts.push(SourceText {
                path: folder.path().join(name).display().to_string(),
                text,
                is_left_out: false,
            });
        }
        texts
    }

    fn mentioning(&self, mentions: &[Mention]) -> Vec<usize> {
        let mut positions = Vec::new();
        for (position, unit) in self.own_units().enumerate() {
            let imports =
                |path: Name| path.is_empty() || unit.imports.iter().any(|(imported, _)| *imported == path);
            let words = Vec::from_iter(mentions.iter().filter(|mention| imports(mention.importing)));
            if words.is_empty() {
                continue;
            }
            let texts = self.checker.texts(&unit.folder(), unit.files);
            if texts.iter().any(|(_, text)| words.iter().any(|mention| has_word(text, &mention.word))) {
                positions.push(position);
            }
        }
        positions
    }

    fn move_of(&self, module: Name) -> Option<&'a ModuleMove> {
        self.moves.iter().find(|moving| moving.old == module)
    }

    /// The old module of a package, which may be one that only releases between the sides have.
    fn old_module(&mut self, path: Name) -> Option<Module> {
        match self.old.locate(path, Files::Library) {
            Some(located) => Some(located.unit().module),
            None => path.prefixes().find_map(|prefix| self.old.module(prefix)),
        }
    }

    /// `None` for a package of a module that is left, unless one package has taken its place.
    fn new_path(&mut self, path: Name) -> Option<Name> {
        if self.moves.is_empty() {
            return Some(path);
        }
        let is_new = |module: &Module| relative_to(&path, &module.path).is_some();
        let Some(moving) = self.old_module(path).and_then(|module| self.move_of(module.path)) else {
            return Some(path);
        };
        if let Some(&successor) = moving.packages.get(&path) {
            return successor;
        }
        if moving.new.iter().any(is_new) && self.old.locate(path, Files::Library).is_none() {
            return Some(path);
        }
        let folder = relative_to(&path, &moving.old)?;
        let mut places = moving.new.iter().map(|module| same_place(module.path, folder));
        places.find(|place| self.new.locate(*place, Files::Library).is_some())
    }

    /// For a move, those are the later releases of the old module.
    fn between(&mut self, path: Name) -> Vec<Module> {
        let Some(old) = self.old_module(path).and_then(|module| self.old.release(module)) else {
            return Vec::new();
        };
        let new = self.new.module(old.path).and_then(|module| self.new.release(module));
        let is_moving = self.move_of(old.path).is_some();
        if !is_moving && new.is_none_or(|new| new.version <= old.version) {
            return Vec::new();
        }
        let mut releases = versions::later_releases(self.store, old).unwrap_or_default();
        releases.retain(|release| is_moving || Some(*release) < new);
        releases
    }

    fn declaring(&mut self, path: Name, name: Name) -> Vec<Name> {
        let Some(old) = self.old_module(path) else { return Vec::new() };
        let modules = match self.move_of(old.path) {
            Some(moving) => moving.new.iter().filter_map(|new| self.new.module(new.path)).collect(),
            None => Vec::from_iter(self.new.module(old.path)),
        };
        let mut found = homes::declaring(&self.new, old, &modules, name);
        found.retain(|home| Some(*home) != self.new_path(path));
        found
    }
}

/// The path of a folder of an old module in a new one, which may have been made of the folder's first element.
fn same_place(module: Name, folder: &str) -> Name {
    let (first, rest) = folder.split_once('/').unwrap_or((folder, ""));
    let is_that_folder = module.rsplit('/').next() == Some(first) && module.matches('/').count() > 2;
    join(&module, if is_that_folder { rest } else { folder })
}

fn has_word(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| !text[at + word.len()..].starts_with(char::is_alphanumeric))
}
