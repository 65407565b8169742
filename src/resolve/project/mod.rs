//! A module or a workspace as it is on the disk.
//!
//! Start at [`Project::open`]. A project has a `member` for each go.mod, and `state` has their directives
//! as plain values. Where the modules cannot be had, `vendor` or `saved` stands in for them.
//! `own_modules` are the others of its repository.

pub mod member;
pub mod own_modules;
pub mod saved;
pub mod saved_project;
pub mod state;
pub mod sums;
pub mod vendor;

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;

use super::{Manifest, State};
use crate::error::{Error, Result, SyntaxError};
use crate::formats::modfile::Source;
use crate::formats::module::{join, relative_to};
use crate::formats::{GoVersion, Name};
use crate::io::modules::Modules;
use crate::io::{Go, SourceEdits, Store, files};
use member::{Document, Member};
use own_modules::{LocalModule, OwnModules};
use saved::Saved;
use state::Siblings;
use vendor::{Vendor, builds_from_vendor};

/// Where the facts about dependencies come from.
#[derive(Clone)]
pub enum Basis {
    ModuleCache,
    /// vendor/ alone, because the modules cannot be had.
    VendorFolder,
    SavedOutput(Arc<Saved>),
}

#[derive(Clone)]
pub struct Project {
    pub store: Arc<Store>,
    /// The release of go that works on it. Saved output can do without one.
    pub go: Option<Arc<Go>>,
    /// The analysed folder. File names and commands in a report are relative to it.
    pub folder: PathBuf,
    pub members: Vec<Member>,
    /// The member that holds the analysed folder, or the only one.
    pub active: Option<usize>,
    /// The members of the workspace that could not be read, each with the reason.
    pub unread: Vec<(PathBuf, String)>,
    pub work: Option<Document>,
    /// The modules of its repository that are no members.
    pub own_modules: Arc<OwnModules>,
    /// The vendor folder, if go builds from it.
    pub vendor: Option<Vendor>,
    /// One that go passes over for now, because of an old `go` line or of GOFLAGS.
    pub idle_vendor: Option<Vendor>,
    /// Those that members of a workspace keep for building without it.
    pub member_vendors: BTreeMap<usize, Vendor>,
    pub basis: Basis,
    /// The edits with which a scenario sees its Go files.
    pub sources: SourceEdits,
    /// For an exported revision: its root, and the root of the work tree.
    pub stands_for: Option<(PathBuf, PathBuf)>,
}

impl Project {
    /// Opens the project that go would use in `folder`.
    pub fn open(folder: &Path, store: Arc<Store>) -> Result<Self> {
        Self::open_with(folder, Self::work_file(folder).as_deref(), store)
    }

    pub fn work_file(folder: &Path) -> Option<PathBuf> {
        match env::var_os("GOWORK").filter(|value| !value.is_empty() && value != "auto") {
            Some(value) if value == "off" => None,
            Some(value) => Some(folder.join(value)),
            None => files::find_upward(folder, "go.work"),
        }
    }

    pub fn open_with(folder: &Path, work_file: Option<&Path>, store: Arc<Store>) -> Result<Self> {
        let nearest = files::find_upward(folder, "go.mod");
        let work = work_file.map(|path| Document::read(path, folder, &store)).transpose()?;
        let (members, unread) = match (&work, &nearest) {
            (Some(work), _) => read_members(work, folder, nearest.as_deref(), &store)?,
            (None, Some(go_mod)) => (vec![Member::read(go_mod, folder, &store)?], Vec::new()),
            (None, None) => {
                return Err(Error::advised(
                    format!("there is no go.mod in {} or above it", folder.display()),
                    "run modclash in a Go module, name one with -C, or pass saved output with --graph and --list",
                ));
            }
        };
        let active = members.iter().position(|member| Some(&member.document.path) == nearest.as_ref());
        if let (Some(work), Some(go_mod), None) = (&work, &nearest, active)
            && go_mod.parent().is_some_and(|own| own.starts_with(work.folder()) && own != work.folder())
        {
            return Err(Error::advised(
                format!("{} is not a member of the workspace {}", go_mod.display(), work.path.display()),
                "add it with `go work use .`, or set GOWORK=off to analyse it alone",
            ));
        }
        let active = active.or((members.len() + unread.len() == 1).then_some(0));
        let owner = work.as_ref().unwrap_or(&members[0].document);
        let found = Vendor::read(owner, &store)?;
        let mut member_vendors = BTreeMap::new();
        if work.is_some() {
            for (index, member) in members.iter().enumerate() {
                member_vendors.extend(Vendor::read(&member.document, &store)?.map(|vendor| (index, vendor)));
            }
        }
        let (vendor, idle_vendor) =
            if builds_from_vendor(&store, owner.file.go_version()) { (found, None) } else { (None, found) };
        let mut project = Self {
            go: store.go.clone(),
            store,
            folder: folder.to_owned(),
            members,
            active,
            unread,
            work,
            own_modules: Arc::default(),
            vendor,
            idle_vendor,
            member_vendors,
            basis: Basis::ModuleCache,
            sources: SourceEdits::default(),
            stands_for: None,
        };
        project.add_own_modules(&project.replacing_modules());
        let state = project.state();
        let wanted = state.work.as_ref().unwrap_or(&state.manifests[0]).wanted_go();
        let project = wanted.and_then(|go| project.with_newer_go(go)).unwrap_or(project);
        project.check_settings()?;
        Ok(project)
    }

    /// The modules in the folders that its `replace` lines name.
    fn replacing_modules(&self) -> Vec<LocalModule> {
        let mut modules = Vec::new();
        for document in self.documents() {
            for line in document.file.replacements() {
                let Source::Folder(name) = line.new else { continue };
                let folder = self.replacement_folder(document, &name);
                if self.store.local_mod_file(&folder).is_ok_and(|file| file.path() == Some(line.old.path)) {
                    modules.push(LocalModule::new(line.old.path, &folder, &self.store));
                }
            }
        }
        modules
    }

    pub fn local_members(&self) -> Vec<LocalModule> {
        self.members
            .iter()
            .map(|member| LocalModule::new(member.path, member.folder(), &self.store))
            .collect()
    }

    /// Takes those of the modules for its own that belong with a member.
    pub fn add_own_modules(&mut self, others: &[LocalModule]) {
        if !others.is_empty() {
            let members = self.local_members();
            Arc::make_mut(&mut self.own_modules).add(&members, others);
        }
    }

    /// Whether the module is a member, or another one of the same repository.
    pub fn is_own(&self, path: Name) -> bool {
        self.own_modules.paths.contains(&path) || self.member(path).is_some()
    }

    /// The same project for the newer Go to which go switches, if it has to, may and can.
    pub fn with_newer_go(&self, needed: GoVersion) -> Option<Self> {
        self.go.as_ref().filter(|go| go.version < needed)?;
        Some(Self { go: Some(self.store.newer_go(needed)?.ok()?), ..self.clone() })
    }

    /// Which `godebug` keys and directives there are depends on the release, so go is asked.
    fn check_settings(&self) -> Result<()> {
        let Some(go) = &self.go else { return Ok(()) };
        let mode = go.settings.mod_flag.as_deref();
        if self.work.is_some() && mode == Some("mod") {
            let help = "set GOFLAGS without -mod=mod, or GOWORK=off";
            return Err(Error::advised("GOFLAGS has -mod=mod, which go refuses in a workspace", help));
        }
        for document in self.documents().filter(|document| !document.file.settings.is_empty()) {
            let Some(line) =
                document.file.go_version().or(Some(go.version)).filter(|line| *line <= go.version)
            else {
                continue;
            };
            let objection = |lines: &str| go.objection_to(&format!("go {line}\n{lines}"));
            let all: String = document.file.settings.iter().map(|setting| setting.value.as_str()).collect();
            if objection(&all)?.is_none() {
                continue;
            }
            for setting in &document.file.settings {
                if let Some(why) = objection(&setting.value)? {
                    let why = why.rsplit("go.mod:").next().unwrap_or(&why);
                    let why = why.trim_start_matches(|c: char| c.is_ascii_digit() || ": ".contains(c));
                    let error = SyntaxError::at(
                        &document.text,
                        setting.span.start,
                        format!("Go {} refuses this: {why}", go.version),
                    );
                    return Err(error.in_file(self.name_of(&document.path)));
                }
            }
        }
        Ok(())
    }

    pub fn is_standard(&self, package: Name) -> bool {
        self.go.as_ref().is_some_and(|go| self.store.is_standard(go, package))
    }

    pub fn state(&self) -> State {
        State {
            manifests: self.members.iter().map(|member| Manifest::of(&member.document.file)).collect(),
            work: self.work.as_ref().map(|work| Manifest::of(&work.file)),
            siblings: Siblings::new(),
        }
    }

    pub fn modules(&self) -> &dyn Modules {
        match (&self.basis, &self.vendor) {
            (Basis::SavedOutput(saved), _) => &**saved,
            (Basis::VendorFolder, Some(vendor)) => vendor,
            _ => &*self.store,
        }
    }

    /// Every vendor folder that it has, whether go builds from it or not.
    pub fn vendors(&self) -> impl Iterator<Item = &Vendor> {
        self.vendor.iter().chain(&self.idle_vendor).chain(self.member_vendors.values())
    }

    /// Where go.work is, or else go.mod.
    pub fn home(&self) -> &Path {
        self.work.as_ref().unwrap_or(&self.members[0].document).folder()
    }

    /// Where the modules are that the member requires and replaces with a folder.
    pub fn local_dependencies(&self, member: usize) -> Vec<PathBuf> {
        let document = &self.members[member].document;
        document.file.required_folders().map(|name| self.replacement_folder(document, &name)).collect()
    }

    /// The members, each after those that it reaches through a `replace`.
    pub fn dependency_order(&self) -> Vec<usize> {
        let position = |folder: PathBuf| self.members.iter().position(|member| member.folder() == folder);
        needed_first(self.members.len(), |member| {
            self.local_dependencies(member).into_iter().filter_map(position).collect()
        })
    }

    pub fn saved(&self) -> Option<&Saved> {
        match &self.basis {
            Basis::SavedOutput(saved) => Some(saved),
            _ => None,
        }
    }

    /// Whether go.mod files and whole modules can be read, so that tidy can be followed.
    pub fn has_modules(&self) -> bool {
        matches!(self.basis, Basis::ModuleCache)
    }

    pub fn member(&self, path: Name) -> Option<usize> {
        self.members.iter().position(|member| member.path == path)
    }

    /// What another revision calls a package, if a member that holds it has another path there.
    pub fn renamed_in(&self, other: &Self, package: Name) -> Option<Name> {
        let owners =
            self.members.iter().filter_map(|member| Some((member, relative_to(&package, &member.path)?)));
        let (member, folder) = owners.min_by_key(|(_, folder)| folder.len())?;
        if other.member(member.path).is_some() {
            return None;
        }
        let place = files::relative(member.folder(), self.home());
        let same = other.members.iter().find(|same| files::relative(same.folder(), other.home()) == place)?;
        Some(join(&same.path, folder))
    }

    pub fn owns(&self, package: &str) -> bool {
        self.members.iter().any(|member| {
            let folder = relative_to(package, &member.path);
            folder.is_some_and(|folder| self.store.local_tree(member.folder()).provides(folder))
        })
    }

    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.members.iter().map(|member| &member.document).chain(&self.work)
    }

    /// The go.mod of a member, or without one go.work.
    pub fn document(&self, member: Option<usize>) -> Option<&Document> {
        match member {
            Some(member) => Some(&self.members[member].document),
            None => self.work.as_ref(),
        }
    }

    /// The folder that a `replace` names. What an exported revision lacks is taken from the work tree.
    pub fn replacement_folder(&self, document: &Document, name: &str) -> PathBuf {
        let folder = files::join_lexically(document.folder(), name);
        match &self.stands_for {
            Some((export, real)) if !folder.join("go.mod").is_file() => {
                files::join_lexically(&real.join(files::relative(document.folder(), export)), name)
            }
            _ => folder,
        }
    }

    /// A path as a report names it.
    pub fn name_of(&self, path: &Path) -> String {
        files::relative(path, &self.folder)
    }
}

/// Sorts the numbers below `count` so that each follows those that it needs, as far as cycles allow.
pub fn needed_first(count: usize, needs: impl Fn(usize) -> Vec<usize>) -> Vec<usize> {
    let mut graph = DiGraphMap::new();
    for item in 0..count {
        graph.add_node(item);
    }
    graph.extend((0..count).flat_map(|item| needs(item).into_iter().map(move |needed| (item, needed, ()))));
    tarjan_scc::<&DiGraphMap<usize, ()>>(&graph).concat()
}

type Members = (Vec<Member>, Vec<(PathBuf, String)>);

/// A member that cannot be read is set aside, unless the user is in it or no other is left.
fn read_members(work: &Document, base: &Path, nearest: Option<&Path>, store: &Store) -> Result<Members> {
    let fault = |offset, message: String| {
        SyntaxError::at(&work.text, offset, message).in_file(files::relative(&work.path, base))
    };
    let (mut members, mut unread) = (Vec::<Member>::new(), Vec::new());
    for used in &work.file.uses {
        let folder = files::join_lexically(work.folder(), &used.value);
        let go_mod = folder.join("go.mod");
        let absent = || fault(used.span.start, format!("there is no go.mod in {:?}", used.value));
        match if go_mod.is_file() { Member::read(&go_mod, base, store) } else { Err(absent()) } {
            Ok(member) if members.iter().any(|other| other.path == member.path) => {
                return Err(fault(used.span.start, format!("{} is in the workspace twice", member.path)));
            }
            Ok(member) => members.push(member),
            Err(error) if nearest == Some(&go_mod) || unread.len() + 1 == work.file.uses.len() => {
                return Err(error);
            }
            Err(error) => unread.push((folder, error.headline())),
        }
    }
    if members.is_empty() {
        return Err(fault(0, "the workspace has no members; add one with `go work use`".into()));
    }
    Ok((members, unread))
}
