//! Which package has taken the place of an old one, judged by what both declare.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use crate::formats::module::{is_within, join, split_major};
use crate::formats::tokens::Kind;
use crate::formats::{Map, Module, Name, Set, declarations, header, tokens};
use crate::io::{Fetched, Store, files};
use crate::resolve::member::is_walked;

/// Two candidates whose scores are closer than this fit alike.
const MARGIN: f64 = 0.1;

/// What a package declares, on any platform.
#[derive(Default)]
pub struct Surface {
    pub name: String,
    pub exported: BTreeSet<String>,
    /// All its declared names, members and strings. They show whether two packages are the same code.
    marks: Set<String>,
    imports: Set<Name>,
}

pub struct Candidate {
    pub path: Name,
    pub module: Module,
    pub folder: PathBuf,
    pub surface: Surface,
}

/// How far a candidate is like the old package. Each count is of how many it has, and of how many there are.
#[derive(Clone, Copy)]
pub struct Likeness {
    pub used: (usize, usize),
    pub exported: (usize, usize),
    pub has_same_place: bool,
    /// The old package only hands on to it.
    pub is_forwarded_to: bool,
    has_same_last_element: bool,
    /// Its folder is the old one, of several elements, below a new prefix.
    is_shifted: bool,
    /// It is in a folder above the old one's.
    is_parent: bool,
    shared_marks: usize,
    same_code: f64,
    score: f64,
}

pub enum Successor {
    Found(Arc<Candidate>, Likeness),
    /// `--map` names it.
    Given(Arc<Candidate>),
    Internal(Name),
    Several(Vec<Name>),
    None,
}

impl Surface {
    fn is_program(&self) -> bool {
        self.name == "main"
    }

    pub fn read(folder: &Path) -> Self {
        let mut surface = Self::default();
        for name in files::source_names(folder)
            .unwrap_or_default()
            .iter()
            .filter(|name| name.ends_with(".go") && !name.ends_with("_test.go"))
        {
            let text = files::read_source(&folder.join(name)).unwrap_or_default();
            let header = header::scan(text.as_bytes());
            if !crate::formats::constraint::holds_for_tidy(&header.constraint) {
                continue;
            }
            let list = tokens::scan(&text).list;
            let (imports, found) = declarations::read(&list);
            surface.name = header.package.to_string();
            surface.imports.extend(imports.iter().map(declarations::Import::package));
            for declaration in &found {
                let names = declaration
                    .names
                    .iter()
                    .map(|name| name.text)
                    .filter(|name| !matches!(*name, "_" | "init"));
                let exported = names
                    .clone()
                    .filter(|name| declaration.receiver.is_none() && name.starts_with(char::is_uppercase));
                surface.exported.extend(exported.map(str::to_owned));
                surface
                    .marks
                    .extend(names.map(|name| format!("{}.{name}", declaration.receiver.unwrap_or_default())));
                let lines = declaration
                    .tokens
                    .windows(2)
                    .filter(|pair| pair[0].kind == Kind::End || pair[0].is(b'{'));
                surface.marks.extend(
                    lines
                        .filter(|pair| pair[1].kind == Kind::Word)
                        .map(|pair| format!("{}.{}", declaration.names[0].text, pair[1].text)),
                );
            }
            let is_import = |text: &str| imports.iter().any(|import| import.path.text == text);
            surface.marks.extend(
                list.iter()
                    .map(|token| token.text)
                    .filter(|text| text.starts_with('"') && text.len() > 4 && !is_import(text))
                    .map(str::to_owned),
            );
        }
        surface
    }
}

/// A version, such as the `v1` of `tasks/v1`, does not tell one package from another.
fn last_element(path: &str) -> &str {
    let is_version =
        |element: &str| element.strip_prefix('v').is_some_and(|rest| rest.starts_with(char::is_numeric));
    split_major(path).0.rsplit('/').find(|element| !is_version(element)).unwrap_or_default()
}

pub fn is_internal(path: &str) -> bool {
    path.split('/').any(|element| element == "internal")
}

fn share((part, whole): (usize, usize)) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

impl Likeness {
    fn of(old: &Candidate, used: &BTreeSet<String>, new: &Candidate) -> Self {
        let (ours, theirs) = (&old.surface, &new.surface);
        let count = |names: &BTreeSet<String>| (names.intersection(&theirs.exported).count(), names.len());
        let folder = |package: &Candidate| package.path[package.module.path.len()..].to_owned();
        let (old_folder, new_folder) = (folder(old), folder(new));
        let shared_ending =
            old_folder.rsplit('/').zip(new.path.rsplit('/')).take_while(|(a, b)| a == b).count();
        let shared_marks = ours.marks.intersection(&theirs.marks).count();
        let mut likeness = Self {
            used: count(used),
            exported: count(&ours.exported),
            has_same_place: old_folder == new_folder,
            is_forwarded_to: ours.imports.contains(&new.path) && share(count(&ours.exported)) >= 0.5,
            has_same_last_element: last_element(&old.path) == last_element(&new.path)
                || ours.name == theirs.name,
            is_shifted: old_folder.matches('/').count() > 1 && new_folder.ends_with(&old_folder),
            is_parent: old_folder.starts_with(&format!("{new_folder}/")),
            shared_marks,
            same_code: share((shared_marks, ours.marks.len() + theirs.marks.len() - shared_marks)),
            score: 0.0,
        };
        let place = 0.15 * shared_ending.min(4) as f64
            + if likeness.has_same_place { 0.3 } else { 0.0 }
            + if likeness.has_same_last_element { 0.15 } else { 0.0 };
        likeness.score = share(likeness.exported)
            + likeness.same_code
            + place
            + if likeness.is_forwarded_to { 0.5 } else { 0.0 };
        likeness
    }

    /// A few common names are no evidence, unless the path or the rest of the code agrees too.
    fn is_plausible(&self, is_in_new_module: bool) -> bool {
        let (exported, has_names) = (share(self.exported), self.exported.1 > 0);
        ((self.has_same_place || self.is_shifted)
            && is_in_new_module
            && (self.exported.0 > 0 || !has_names || self.same_code > 0.1))
            || (self.has_same_last_element
                && (self.same_code >= 0.2
                    || (exported >= 0.5 && (self.exported.0 >= 2 || self.same_code >= 0.1))))
            || (self.same_code >= 0.5
                && (exported >= 0.5 || !has_names)
                && (self.shared_marks >= 4 || self.exported.0 == self.exported.1))
            || (exported >= 0.8 && self.exported.0 >= 5)
            || (self.is_parent
                && is_in_new_module
                && self.exported.0 == self.exported.1
                && self.exported.0 >= 2)
            || (self.is_forwarded_to && self.exported.0 >= 2)
    }
}

/// The packages of the new modules, and as far as needed those of the modules that they require.
pub struct NewPackages<'a> {
    store: &'a Store,
    new: Vec<Module>,
    required: Vec<Module>,
    read: Map<(Module, String), Arc<Candidate>>,
}

impl<'a> NewPackages<'a> {
    pub fn new(store: &'a Store, old: Name, new: &[Module]) -> Fetched<Self> {
        let files = new.iter().map(|module| store.mod_file(*module)).collect::<Fetched<Vec<_>>>()?;
        let lines = files.iter().flat_map(|file| &file.requires).map(|line| line.value);
        let is_other = |module: &Module| {
            module.path != old
                && !module.version.is_placeholder()
                && new.iter().all(|new| new.path != module.path)
        };
        let required = lines.filter(|line| !line.indirect).map(|line| line.module).filter(is_other).collect();
        Ok(Self { store, new: new.to_vec(), required, read: Map::default() })
    }

    fn packages(
        &mut self,
        modules: &[Module],
        is_wanted: &dyn Fn(Module, &str) -> bool,
    ) -> Fetched<Vec<Arc<Candidate>>> {
        self.store.fetch_trees(modules);
        let mut found = Vec::new();
        for &module in modules {
            let tree = match self.store.tree(module) {
                Err(failure) if failure.is_certain() && !self.new.contains(&module) => continue,
                tree => tree?,
            };
            let mut folders = tree.folders("", &is_walked);
            folders.retain(|folder| is_wanted(module, folder));
            let read = |folder: &String| {
                let (path, place) = (join(&module.path, folder), tree.root.join(folder));
                (
                    (module, folder.clone()),
                    Arc::new(Candidate { path, module, surface: Surface::read(&place), folder: place }),
                )
            };
            let unread: Vec<_> = folders
                .par_iter()
                .filter(|folder| !self.read.contains_key(&(module, (*folder).clone())))
                .map(read)
                .collect();
            self.read.extend(unread);
            found.extend(folders.into_iter().map(|folder| self.read[&(module, folder)].clone()));
        }
        found.retain(|candidate| !candidate.surface.name.is_empty());
        Ok(found)
    }

    /// The package of this path, in a new module or in one that they require.
    pub fn named(&mut self, package: Name, also_in: &[Module]) -> Fetched<Option<Arc<Candidate>>> {
        let modules: Vec<Module> = self
            .new
            .iter()
            .chain(&self.required)
            .chain(also_in)
            .copied()
            .filter(|module| is_within(&package, &module.path))
            .collect();
        Ok(self
            .packages(&modules, &|module, folder| join(&module.path, folder) == package)?
            .into_iter()
            .next())
    }

    /// The required modules that are related by their path are looked at first, which saves most downloads.
    pub fn successor(&mut self, old: &Candidate, used: &BTreeSet<String>) -> Fetched<Successor> {
        let owner = |path: Name| split_major(path.as_str()).0.splitn(3, '/').take(2).collect::<Vec<_>>();
        let is_related = |module: &Module| {
            self.new.iter().any(|new| owner(new.path) == owner(module.path))
                || old.path.split('/').any(|element| element == last_element(&module.path))
                || old.surface.imports.iter().any(|import| is_within(import, &module.path))
        };
        let (related, others): (Vec<Module>, Vec<Module>) =
            self.required.iter().copied().partition(is_related);
        let may_be_it = |module: Module, folder: &str| {
            let path = join(&module.path, folder);
            !is_internal(folder)
                && (folder.is_empty()
                    || last_element(&path) == last_element(&old.path)
                    || old.surface.imports.contains(&path))
        };
        let mut candidates = self.packages(&self.new.clone(), &|_, _| true)?;
        candidates.extend(self.packages(&related, &may_be_it)?);
        match self.best(old, used, candidates) {
            Successor::None => {
                let candidates = self.packages(&others, &may_be_it)?;
                Ok(self.best(old, used, candidates))
            }
            found => Ok(found),
        }
    }

    /// The one public package of the new modules that declares a name, among those that have been read.
    pub fn only_with(&self, name: &str) -> Option<Name> {
        let mut found = self.read.values().filter(|package| {
            self.new.contains(&package.module)
                && package.surface.exported.contains(name)
                && !package.surface.is_program()
                && !is_internal(&package.path)
        });
        found.next().filter(|_| found.next().is_none()).map(|package| package.path)
    }

    fn best(&self, old: &Candidate, used: &BTreeSet<String>, candidates: Vec<Arc<Candidate>>) -> Successor {
        let mut fitting: Vec<(Likeness, Arc<Candidate>)> =
            candidates.into_iter().map(|new| (Likeness::of(old, used, &new), new)).collect();
        fitting.retain(|(likeness, new)| {
            new.surface.is_program() == old.surface.is_program()
                && likeness.is_plausible(self.new.contains(&new.module))
        });
        fitting.sort_by(|(a, _), (b, _)| b.used.0.cmp(&a.used.0).then(b.score.total_cmp(&a.score)));
        let Some((best, candidate)) = fitting.first().cloned() else { return Successor::None };
        fitting.retain(|(other, _)| other.used == best.used && best.score - other.score < MARGIN);
        match fitting.len() {
            1 if is_internal(&candidate.path) => Successor::Internal(candidate.path),
            1 => Successor::Found(candidate, best),
            _ => Successor::Several(fitting.iter().map(|(_, new)| new.path).collect()),
        }
    }
}

impl Successor {
    pub fn package(&self) -> Option<&Candidate> {
        match self {
            Self::Found(candidate, _) | Self::Given(candidate) => Some(candidate),
            _ => None,
        }
    }
}
