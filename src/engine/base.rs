//! The revision that `diff` compares with: what has changed since, and the project as it was there.

use std::cell::{OnceCell, RefCell};
use std::path::{Component, Path, PathBuf};

use super::config::Config;
use super::repository::skip_members;
use super::session::Session;
use crate::error::Result;
use crate::formats::modfile::{self, Dialect};
use crate::formats::{Map, Set, Version, header};
use crate::io::git::{self, Blob, WorkTree};
use crate::io::process::Scratch;
use crate::io::{Store, files};
use crate::resolve::Project;
use crate::resolve::project::member::Document;

const MODULE_FILES: [&str; 6] =
    ["go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt", "modclash.toml"];

pub struct Base {
    repository: WorkTree,
    blobs: Vec<Blob>,
    /// The files that differ in a way that can matter to the modules.
    pub changed: Vec<PathBuf>,
    /// The Go and module files that the base has, or that git sees as changed since.
    in_git: Set<String>,
    export: OnceCell<Export>,
}

struct Export {
    scratch: Scratch,
    /// The modules and go.work files that have got what git lacks, each with where that came from.
    completed: RefCell<Set<[PathBuf; 2]>>,
    borrowed: RefCell<Set<PathBuf>>,
}

impl Export {
    /// The whole path is kept, so that a go.work above the repository has a place too.
    fn place_of(&self, path: &Path) -> PathBuf {
        let path = files::join_lexically(path, ".");
        let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
        self.scratch.path().join(names.collect::<PathBuf>())
    }
}

fn is_module_file(path: &str) -> bool {
    MODULE_FILES.contains(&path.rsplit('/').next().unwrap_or(path))
}

fn is_source(path: &str) -> bool {
    path.ends_with(".go") || is_module_file(path)
}

impl Base {
    pub fn read(session: &Session, revision: &str) -> Result<Self> {
        let repository = WorkTree::find(&session.folder, session.settings.timeout)?;
        let commit = repository.merge_base(revision)?;
        let mut blobs = repository.files(&commit)?;
        blobs.retain(|blob| is_source(&blob.path));
        let by_path: Map<&str, &Blob> = blobs.iter().map(|blob| (blob.path.as_str(), blob)).collect();
        let mut names = repository.changed_since(&commit)?;
        names.retain(|name| is_source(name));
        let old: Vec<&Blob> = names.iter().filter_map(|name| by_path.get(name.as_str()).copied()).collect();
        let old: Map<&str, Vec<u8>> =
            old.iter().map(|blob| blob.path.as_str()).zip(repository.contents(&old)?).collect();
        let mut changed = Vec::new();
        for name in &names {
            let path = repository.root.join(name);
            let now = files::read_if_present(&path)?;
            let gist = |text: &[u8]| {
                if is_module_file(name) || name.split('/').any(|folder| folder == "vendor") {
                    String::from_utf8_lossy(text).replace("\r\n", "\n")
                } else {
                    imports(text)
                }
            };
            changed.extend(
                (old.get(name.as_str()).map(|text| gist(text)) != now.map(|text| gist(text.as_bytes())))
                    .then_some(path),
            );
        }
        let in_git = blobs.iter().map(|blob| blob.path.clone()).chain(names).collect();
        Ok(Self { repository, blobs, changed, in_git, export: OnceCell::new() })
    }

    pub fn had_module(&self, folder: &Path) -> bool {
        let name = files::relative(&folder.join("go.mod"), &self.repository.root);
        self.blobs.iter().any(|blob| blob.path == name)
    }

    pub fn touches(&self, project: &Project) -> bool {
        let own = project.documents().map(|document| document.folder().to_owned());
        let folders: Vec<PathBuf> = own.chain(replacement_folders(project)).collect();
        let is_above = |file: &Path| {
            !file.ends_with("go.mod")
                && !file.ends_with("go.sum")
                && file.extension().is_none_or(|kind| kind != "go")
        };
        self.changed
            .iter()
            .any(|file| is_above(file) || folders.iter().any(|folder| file.starts_with(folder)))
    }

    /// The base's Go and module files, in a scratch folder.
    fn exported(&self) -> Result<&Export> {
        if let Some(export) = self.export.get() {
            return Ok(export);
        }
        let export =
            Export { scratch: Scratch::new()?, completed: RefCell::default(), borrowed: RefCell::default() };
        let root = export.place_of(&self.repository.root);
        self.repository.export(&self.blobs.iter().collect::<Vec<_>>(), &export.scratch, &root)?;
        Ok(self.export.get_or_init(|| export))
    }

    /// Takes a file from the work tree if no revision has it, as when git ignores it or it is in a submodule.
    fn borrow(&self, file: &Path, copy: &Path) -> Result<()> {
        let export = self.exported()?;
        let is_in_git = self.in_git.contains(&files::relative(file, &self.repository.root));
        if !is_in_git && git::copy_if_absent(file, &export.scratch, copy)? {
            export.borrowed.borrow_mut().insert(copy.to_owned());
        }
        Ok(())
    }

    /// Adds to an exported module what git does not have of the module in `folder`.
    fn complete_module(&self, folder: &Path, copy: &Path) -> Result<()> {
        if !self.exported()?.completed.borrow_mut().insert([folder, copy].map(Path::to_owned)) {
            return Ok(());
        }
        git::files_on_disk(folder)
            .map(|file| (files::relative(&file, folder), file))
            .filter(|(name, _)| is_source(name))
            .try_for_each(|(name, file)| self.borrow(&file, &copy.join(name)))
    }

    /// The export of the module that is in `folder` now: the same folder, or the one that it has moved from.
    fn module_in(&self, folder: &Path, store: &Store) -> Result<Option<PathBuf>> {
        let export = self.exported()?;
        let copy = export.place_of(folder);
        self.borrow(&folder.join("go.mod"), &copy.join("go.mod"))?;
        let path_in = |folder: &Path| Some(store.local_mod_file(folder).ok()?.module.as_ref()?.value);
        let moved_from = || {
            let (path, root) = (path_in(folder)?, export.place_of(&self.repository.root));
            let files =
                self.blobs.iter().map(|blob| root.join(&blob.path)).filter(|file| file.ends_with("go.mod"));
            files.filter_map(|file| file.parent().map(Path::to_owned)).find(|old| path_in(old) == Some(path))
        };
        let found = if copy.join("go.mod").is_file() { Some(copy) } else { moved_from() };
        found.iter().try_for_each(|copy| self.complete_module(folder, copy))?;
        Ok(found)
    }

    /// The exported go.work, if there is one. Members outside the repository are used where they are.
    fn complete_workspace(&self, work: &Document, store: &Store) -> Result<Option<PathBuf>> {
        let export = self.exported()?;
        let copy = export.place_of(&work.path);
        if export.completed.borrow_mut().insert([work.path.clone(), copy.clone()]) {
            self.borrow(&work.path, &copy)?;
            self.borrow(&work.sums_path(), &export.place_of(&work.sums_path()))?;
            let Some(mut text) = files::read_if_present(&copy)? else { return Ok(None) };
            // Only the folders matter here, and a syntax error is reported when the project is opened.
            let any_version = |_, _: &str| Version::parse("v0.0.0").ok_or_else(String::new);
            let uses = modfile::parse(&text, Dialect::Workspace(&any_version)).map(|file| file.uses);
            for used in uses.unwrap_or_default().iter().rev() {
                let folder = files::join_lexically(work.folder(), &used.value);
                let folder = match folder.starts_with(&self.repository.root) {
                    // A go.work from the work tree can name a member that is new.
                    true if self.has_borrowed(&copy) => self.module_in(&folder, store)?,
                    true => self.module_in(&folder, store)?.or(Some(export.place_of(&folder))),
                    false => Some(folder),
                };
                let span = used.span.start..used.span.end;
                let verb = if text[span.clone()].split([' ', '\t', '"']).next() == Some("use") {
                    "use "
                } else {
                    ""
                };
                let line =
                    folder.map(|folder| format!("{verb}{}", modfile::quote(&folder.to_string_lossy())));
                text.replace_range(span, &line.unwrap_or_default());
            }
            export.scratch.write(&copy, text)?;
        }
        Ok(copy.is_file().then_some(copy))
    }

    /// Whether a file of the base at or below `path` is really the work tree's.
    pub fn has_borrowed(&self, path: &Path) -> bool {
        self.export
            .get()
            .is_some_and(|export| export.borrowed.borrow().iter().any(|file| file.starts_with(path)))
    }

    /// The same project at the base, wherever it was there. `None` if it is new.
    pub fn project_like(&self, head: &Project, config: &Config) -> Result<Option<Result<Project>>> {
        let export = self.exported()?;
        let (real, root) = (&self.repository.root, export.place_of(&self.repository.root));
        let open = |folder: &Path, work: Option<&Path>| {
            let mut project = Project::open_with(folder, work, head.store.clone())?;
            project.stands_for = Some((root.clone(), real.clone()));
            skip_members(&mut project, config);
            for copy in replacement_folders(&project).filter(|copy| copy.join("go.mod").is_file()) {
                if let Ok(name) = copy.strip_prefix(&root) {
                    self.complete_module(&real.join(name), &copy)?;
                }
            }
            Ok(project)
        };
        if let Some(work) = &head.work
            && let Some(work) = self.complete_workspace(work, &head.store)?
        {
            for member in head.members.iter().filter(|member| member.folder().starts_with(real)) {
                self.module_in(member.folder(), &head.store)?;
            }
            return Ok(Some(open(work.parent().unwrap_or(&root), Some(&work))));
        }
        let member = &head.members[head.active.unwrap_or(0)];
        Ok(self.module_in(member.folder(), &head.store)?.map(|copy| open(&copy, None)))
    }
}

fn replacement_folders(project: &Project) -> impl Iterator<Item = PathBuf> {
    project.documents().flat_map(|document| {
        let sources = document.file.replacements().filter(|line| line.new.release().is_none());
        sources.map(|line| files::join_lexically(document.folder(), &line.new.argument()))
    })
}

/// What of a Go file can affect the modules: its build constraint and its imports.
fn imports(text: &[u8]) -> String {
    let header = header::scan(text);
    let mut paths: Vec<&str> = header.imports.iter().map(|import| import.path.as_str()).collect();
    paths.sort_unstable();
    format!("{}\n{}", header.constraint, paths.join("\n"))
}
