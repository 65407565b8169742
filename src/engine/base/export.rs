//! The projects of the base, laid out in a scratch folder. What git does not have is borrowed from the work tree.

use std::cell::RefCell;
use std::path::{Component, Path, PathBuf};

use super::{Base, is_source, replacement_folders};
use crate::engine::config::Config;
use crate::engine::repository::skip_members;
use crate::error::Result;
use crate::formats::modfile::uses;
use crate::formats::{Name, Set};
use crate::io::process::Scratch;
use crate::io::{Store, files, git};
use crate::resolve::Project;
use crate::resolve::project::member::Document;

pub struct Export {
    scratch: Scratch,
    /// The modules and go.work files that have got what git lacks: the original, and its copy.
    completed: RefCell<Set<(PathBuf, PathBuf)>>,
    borrowed: RefCell<Set<PathBuf>>,
}

impl Export {
    /// The whole path is kept, so that a go.work above the repository has a place too.
    fn place_of(&self, path: &Path) -> PathBuf {
        let path = files::join_lexically(path, ".");
        let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
        self.scratch.path().join(names.collect::<PathBuf>())
    }

    /// Notes that a copy is being completed. False if that has been done before.
    fn start_completing(&self, original: &Path, copy: &Path) -> bool {
        self.completed.borrow_mut().insert((original.to_owned(), copy.to_owned()))
    }
}

impl Base {
    /// The same project at the base, wherever it was there. `None` if it is new.
    /// The inner error is that of a project which was there and cannot be opened.
    pub fn project_like(&self, head: &Project, config: &Config) -> Result<Option<Result<Project>>> {
        let root = self.exported_root()?;
        if let Some(work) = &head.work
            && let Some(work) = self.complete_workspace(work, &head.store)?
        {
            for member in &head.members {
                if member.folder().starts_with(&self.work_tree.root) {
                    self.module_in(member.folder(), &head.store)?;
                }
            }
            return Ok(Some(self.open(work.parent().unwrap_or(&root), Some(&work), head, config)));
        }
        let member = &head.members[head.active.unwrap_or(0)];
        let Some(copy) = self.module_in(member.folder(), &head.store)? else { return Ok(None) };
        Ok(Some(self.open(&copy, None, head, config)))
    }

    /// Whether a file of the base at or below `path` is really the work tree's.
    pub fn has_borrowed(&self, path: &Path) -> bool {
        let Some(export) = self.export.get() else { return false };
        export.borrowed.borrow().iter().any(|file| file.starts_with(path))
    }

    /// Opens an exported project, and completes the modules that its `replace` lines lead to.
    fn open(&self, folder: &Path, work: Option<&Path>, head: &Project, config: &Config) -> Result<Project> {
        let root = self.exported_root()?;
        let mut project = Project::open_with(folder, work, head.store.clone())?;
        project.stands_for = Some((root.clone(), self.work_tree.root.clone()));
        skip_members(&mut project, config);
        for copy in replacement_folders(&project) {
            if copy.join("go.mod").is_file()
                && let Ok(name) = copy.strip_prefix(&root)
            {
                self.complete_module(&self.work_tree.root.join(name), &copy)?;
            }
        }
        Ok(project)
    }

    /// The base's Go and module files, in a scratch folder.
    fn exported(&self) -> Result<&Export> {
        if let Some(export) = self.export.get() {
            return Ok(export);
        }
        let export =
            Export { scratch: Scratch::new()?, completed: RefCell::default(), borrowed: RefCell::default() };
        let root = export.place_of(&self.work_tree.root);
        self.work_tree.export(&self.blobs.iter().collect::<Vec<_>>(), &export.scratch, &root)?;
        Ok(self.export.get_or_init(|| export))
    }

    fn exported_root(&self) -> Result<PathBuf> {
        Ok(self.exported()?.place_of(&self.work_tree.root))
    }

    /// Takes a file from the work tree if no revision has it, as when git ignores it or it is in a submodule.
    fn borrow(&self, file: &Path, copy: &Path) -> Result<()> {
        let export = self.exported()?;
        let is_in_git = self.in_git.contains(&files::relative(file, &self.work_tree.root));
        if !is_in_git && git::copy_if_absent(file, &export.scratch, copy)? {
            export.borrowed.borrow_mut().insert(copy.to_owned());
        }
        Ok(())
    }

    /// Adds to an exported module what git does not have of the module in `folder`.
    fn complete_module(&self, folder: &Path, copy: &Path) -> Result<()> {
        if !self.exported()?.start_completing(folder, copy) {
            return Ok(());
        }
        for file in git::files_on_disk(folder) {
            let name = files::relative(&file, folder);
            if is_source(&name) {
                self.borrow(&file, &copy.join(name))?;
            }
        }
        Ok(())
    }

    /// The export of the module that is in `folder` now: the same folder, or the one that it has moved from.
    fn module_in(&self, folder: &Path, store: &Store) -> Result<Option<PathBuf>> {
        let copy = self.exported()?.place_of(folder);
        self.borrow(&folder.join("go.mod"), &copy.join("go.mod"))?;
        let found = if copy.join("go.mod").is_file() { Some(copy) } else { self.moved_from(folder, store)? };
        if let Some(copy) = &found {
            self.complete_module(folder, copy)?;
        }
        Ok(found)
    }

    /// The exported folder whose module has the same path as the one that is in `folder` now.
    fn moved_from(&self, folder: &Path, store: &Store) -> Result<Option<PathBuf>> {
        let Some(path) = module_path(folder, store) else { return Ok(None) };
        let root = self.exported_root()?;
        for blob in &self.blobs {
            let file = root.join(&blob.path);
            if file.ends_with("go.mod")
                && let Some(old) = file.parent()
                && module_path(old, store) == Some(path)
            {
                return Ok(Some(old.to_owned()));
            }
        }
        Ok(None)
    }

    /// The exported go.work, if there is one.
    fn complete_workspace(&self, work: &Document, store: &Store) -> Result<Option<PathBuf>> {
        let export = self.exported()?;
        let copy = export.place_of(&work.path);
        if export.start_completing(&work.path, &copy) {
            self.borrow(&work.path, &copy)?;
            self.borrow(&work.sums_path(), &export.place_of(&work.sums_path()))?;
            self.redirect_members(work, &copy, store)?;
        }
        Ok(copy.is_file().then_some(copy))
    }

    /// Points each `use` line of the exported go.work at the member's export.
    fn redirect_members(&self, work: &Document, copy: &Path, store: &Store) -> Result<()> {
        let Some(text) = files::read_if_present(copy)? else { return Ok(()) };
        let text = uses::redirected(&text, |folder| {
            self.member_at_base(files::join_lexically(work.folder(), folder), copy, store)
        })?;
        self.exported()?.scratch.write(copy, text)?;
        Ok(())
    }

    /// Where the exported go.work finds a member. `None` if it has to leave the member out.
    fn member_at_base(&self, folder: PathBuf, work: &Path, store: &Store) -> Result<Option<PathBuf>> {
        // A member outside the repository is used where it is.
        if !folder.starts_with(&self.work_tree.root) {
            return Ok(Some(folder));
        }
        if let Some(copy) = self.module_in(&folder, store)? {
            return Ok(Some(copy));
        }
        // A go.work from the work tree can name a member that is new.
        if self.has_borrowed(work) {
            return Ok(None);
        }
        Ok(Some(self.exported()?.place_of(&folder)))
    }
}

fn module_path(folder: &Path, store: &Store) -> Option<Name> {
    let file = store.local_mod_file(folder).ok()?;
    Some(file.module.as_ref()?.value)
}
