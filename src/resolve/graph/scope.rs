//! What one go command sees: its main modules, and dependencies through `replace` and `exclude`.

use std::fmt::Write;
use std::path::Path;
use std::sync::{Arc, Mutex, Once};

use super::{Top, Trouble};
use crate::formats::modfile::{ModFile, Replaced, Source};
use crate::formats::{Map, Module, Name, Set, lock};
use crate::io::modules::Download;
use crate::io::{Fetched, Origin, Package, Store, Tree};
use crate::resolve::project::member::Member;
use crate::resolve::project::state::Siblings;
use crate::resolve::project::vendor::Vendor;
use crate::resolve::{Graph, Manifest, Project, State};

#[derive(Clone)]
pub struct Fault {
    pub module: Module,
    pub trouble: Trouble,
    /// The graph in which it was met.
    pub graph: Arc<Graph>,
}

pub struct Scope {
    pub project: Arc<Project>,
    /// Indices of the members that are main modules here.
    pub members: Vec<usize>,
    pub is_workspace: bool,
    replaces: Map<Replaced, (Source, Origin)>,
    excludes: Set<Module>,
    /// The go.mod files in local folders that the same change has edited.
    pub(in crate::resolve) edited: Siblings,
    faults: Mutex<Vec<Fault>>,
    warmed: Once,
    /// Graphs that were loaded, since tidy asks for the same roots many times.
    pub(in crate::resolve) graphs: Mutex<Vec<(Vec<Top>, Arc<Graph>)>>,
}

impl Scope {
    /// One member on its own, as `go get` and `go mod tidy` see it.
    pub fn alone(project: &Arc<Project>, state: &State, member: usize) -> Arc<Self> {
        Self::new(project, state, vec![member], false)
    }

    /// What `go build` sees: the workspace if there is one.
    pub fn whole(project: &Arc<Project>, state: &State) -> Arc<Self> {
        Self::new(project, state, (0..project.members.len()).collect(), project.work.is_some())
    }

    fn new(project: &Arc<Project>, state: &State, members: Vec<usize>, is_workspace: bool) -> Arc<Self> {
        let own = members.iter().map(|&index| (&state.manifests[index], &project.members[index].document));
        let work = if is_workspace { state.work.as_ref().zip(project.work.as_ref()) } else { None };
        let overridden: Set<Name> = work
            .iter()
            .flat_map(|(work, _)| &work.replaces)
            .filter(|r| r.old.version.is_none())
            .map(|r| r.old.path)
            .collect();
        let mut replaces: Map<Replaced, (Source, Origin)> = Map::default();
        for (index, (manifest, document)) in own.clone().chain(work).enumerate() {
            let in_force = manifest
                .replaces
                .iter()
                .filter(|r| index == members.len() || !overridden.contains(&r.old.path));
            replaces.extend(in_force.map(|replacement| {
                let origin = match replacement.new {
                    Source::Release(module) => Origin::Release(module),
                    Source::Folder(folder) => Origin::Folder(project.replacement_folder(document, &folder)),
                };
                (replacement.old, (replacement.new, origin))
            }));
        }
        let mut edited = state.siblings.clone();
        for (index, member) in
            project.members.iter().enumerate().filter(|(index, _)| !members.contains(index))
        {
            let is_edited = !state.manifests[index].selects_like(&Manifest::of(&member.document.file));
            edited.extend(is_edited.then(|| (member.folder().to_owned(), state.manifests[index].clone())));
        }
        edited.retain(|folder, _| {
            replaces.values().any(|(_, origin)| matches!(origin, Origin::Folder(named) if named == folder))
        });
        Arc::new(Self {
            edited,
            project: project.clone(),
            excludes: own.flat_map(|(manifest, _)| manifest.excludes.iter().copied()).collect(),
            members,
            is_workspace,
            replaces,
            faults: Mutex::default(),
            warmed: Once::new(),
            graphs: Mutex::default(),
        })
    }

    pub fn store(&self) -> &Store {
        &self.project.store
    }

    /// The vendor folder that a build of these main modules reads.
    pub fn vendor(&self) -> Option<&Vendor> {
        match self.members[..] {
            [member] if !self.is_workspace && self.project.work.is_some() => {
                self.project.member_vendors.get(&member)
            }
            _ => self.project.vendor.as_ref(),
        }
    }

    pub fn mains(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().map(|&index| &self.project.members[index])
    }

    pub fn main(&self, path: Name) -> Option<&Member> {
        self.mains().find(|member| member.path == path)
    }

    pub fn is_excluded(&self, module: Module) -> bool {
        self.excludes.contains(&module)
    }

    pub fn replaced(&self) -> impl Iterator<Item = Replaced> {
        self.replaces.keys().copied()
    }

    fn replacement_entry(&self, module: Module) -> Option<(&Replaced, &(Source, Origin))> {
        if module.is_main() {
            return None;
        }
        let exact =
            self.replaces.get_key_value(&Replaced { path: module.path, version: Some(module.version) });
        exact.or_else(|| self.replaces.get_key_value(&Replaced::all_versions(module.path)))
    }

    /// The `replace` that applies to this version.
    pub fn replacement(&self, module: Module) -> Option<(Replaced, Source)> {
        self.replacement_entry(module).map(|(old, (new, _))| (*old, *new))
    }

    pub fn origin(&self, module: Module) -> Origin {
        match (self.replacement_entry(module), module.is_main().then(|| self.main(module.path)).flatten()) {
            (_, Some(member)) => Origin::Folder(member.folder().to_owned()),
            (Some((_, (_, origin))), _) => origin.clone(),
            _ => Origin::Release(module),
        }
    }

    /// Where the module's code is, if that is the user's to edit: it is a main module, or one beside it.
    pub fn own_folder(&self, module: Module) -> Option<&Path> {
        if module.is_main() {
            return self.main(module.path).map(Member::folder);
        }
        let (_, (_, Origin::Folder(folder))) = self.replacement_entry(module)? else { return None };
        let is_own = self.project.own_modules.folders.contains(folder)
            || self.project.members.iter().any(|member| member.folder() == folder);
        is_own.then_some(folder)
    }

    pub fn has_own_code(&self, module: Module) -> bool {
        module.is_main() || self.own_folder(module).is_some()
    }

    /// The module as a report names it. One with the user's own code has no version, however it is reached.
    pub fn reported(&self, module: Module) -> Module {
        if self.has_own_code(module) { Module::main(module.path) } else { module }
    }

    /// The published version whose code the module has, unless that is in a local folder.
    pub fn release(&self, module: Module) -> Option<Module> {
        match self.replacement_entry(module) {
            Some((_, (source, _))) => source.release(),
            None => (!module.is_main()).then_some(module),
        }
    }

    /// The module at the version whose code it has: its own, unless a `replace` pins it at another.
    pub fn in_effect(&self, module: Module) -> Module {
        self.release(module).filter(|release| release.path == module.path).unwrap_or(module)
    }

    /// The releases that may have to be downloaded for this part of the modules.
    fn releases(&self, modules: impl IntoIterator<Item = Module>, part: Download) -> Vec<Module> {
        let release = |module| {
            self.release(module)
                .filter(|release| self.project.modules().downloads(module, &Origin::Release(*release), part))
        };
        modules.into_iter().filter_map(release).collect()
    }

    /// The go.mod that stands for the module, whatever path it declares.
    pub fn mod_file(&self, module: Module) -> Fetched<Arc<ModFile>> {
        match self.origin(module) {
            Origin::Folder(folder) if self.edited.contains_key(&folder) => {
                Ok(Arc::new(self.edited[&folder].applied_to(&*self.store().local_mod_file(&folder)?)))
            }
            origin => self.project.modules().mod_file(module, &origin),
        }
    }

    /// The go.mod if it can be read, and what go would hold against it.
    pub fn inspect(&self, module: Module) -> (Option<Arc<ModFile>>, Option<Trouble>) {
        let file = match self.mod_file(module) {
            Ok(file) => file,
            Err(failure) => return (None, Some(Trouble::Unavailable(failure))),
        };
        let release = self.release(module);
        let other =
            |declared: &Name| *declared != module.path && release.is_some_and(|r| r.path != *declared);
        let trouble = file.path().filter(other).map(Trouble::Renamed).or(self.too_new(&file));
        (Some(file), trouble)
    }

    /// Whether the release declares another module path.
    pub fn is_renamed(&self, module: Module) -> bool {
        self.release(module).is_some() && matches!(self.inspect(module), (_, Some(Trouble::Renamed(_))))
    }

    /// Whether the go.mod needs a newer Go than the one in use.
    pub fn too_new(&self, file: &ModFile) -> Option<Trouble> {
        let installed = self.project.go.as_ref()?.version;
        file.go_version()
            .filter(|needed| needed.binds_consumers() && *needed > installed)
            .map(Trouble::TooNew)
    }

    /// Gets the go.mod files of these modules in one go.
    pub fn fetch_mod_files(&self, modules: impl IntoIterator<Item = Module>) {
        self.store().fetch_mod_files(&self.releases(modules, Download::ModFile));
    }

    /// If many of the `wanted` go.mod files are absent, lets go fetch the whole graph below the roots at once.
    pub fn warm(&self, wanted: impl Iterator<Item = Module>, roots: &[Module], unpruned: bool) {
        const WORTH_A_COMMAND: usize = 8;
        if !self.project.has_modules() || self.store().is_offline() {
            return;
        }
        if self.store().read_mod_files(&self.releases(wanted, Download::ModFile)).len() < WORTH_A_COMMAND {
            return;
        }
        self.warmed.call_once(|| {
            let mut directives = String::new();
            for root in roots.iter().filter(|root| !root.is_main()) {
                let _ = writeln!(directives, "require {root}");
            }
            for (old, (_, origin)) in &self.replaces {
                let new = match origin {
                    Origin::Release(module) => Source::Release(*module),
                    Origin::Folder(folder) => Source::Folder(Name::from(&folder.to_string_lossy())),
                };
                let _ = writeln!(directives, "replace {old} => {new}");
            }
            for excluded in &self.excludes {
                let _ = writeln!(directives, "exclude {excluded}");
            }
            self.store().warm_graph(&directives, unpruned);
        });
    }

    /// Gets the source of these modules in one go. If any has to be downloaded, `likely` comes along.
    pub fn fetch_trees(&self, modules: impl IntoIterator<Item = Module>, likely: &[Module]) {
        let mut absent = self.store().read_trees(&self.releases(modules, Download::Tree));
        if !absent.is_empty() {
            absent.extend(self.releases(likely.iter().copied(), Download::Tree));
            self.store().fetch_trees(&absent);
        }
    }

    /// The source of a module, with the scenario's edits.
    pub fn tree(&self, module: Module) -> Fetched<Arc<Tree>> {
        let tree = match self.origin(module) {
            Origin::Folder(folder) if module.is_main() && self.project.saved().is_none() => {
                self.store().local_tree(&folder)
            }
            origin => self.project.modules().tree(module, &origin)?,
        };
        Ok(self.project.sources.laid_over(tree))
    }

    /// The package in a folder of a module.
    pub fn package(&self, module: Module, folder: &str) -> Fetched<Option<Arc<Package>>> {
        let origin = self.origin(module);
        let may_be_edited = matches!(origin, Origin::Folder(_)) && !self.project.sources.is_empty();
        if module.is_main() || may_be_edited {
            return Ok(self.tree(module)?.package(folder));
        }
        self.project.modules().package(module, &origin, folder)
    }

    /// Notes something that would stop the go command. The model goes on.
    pub fn record(&self, module: Module, trouble: Trouble, graph: &Arc<Graph>) {
        let mut faults = lock(&self.faults);
        if !faults.iter().any(|fault| fault.module == module && fault.trouble == trouble) {
            faults.push(Fault { module, trouble, graph: graph.clone() });
        }
    }

    pub fn faults(&self) -> Vec<Fault> {
        lock(&self.faults).clone()
    }
}
