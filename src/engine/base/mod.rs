//! The revision that `diff` compares with, and what has changed since. `export` opens a project as it was there.

mod export;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use export::Export;

use super::session::Session;
use crate::error::Result;
use crate::formats::{Map, Set, header};
use crate::io::files;
use crate::io::git::{Blob, WorkTree};
use crate::resolve::Project;
use crate::testing::{OldFile, Revision};

const MODULE_FILES: [&str; 6] =
    ["go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt", "modclash.toml"];

pub struct Base {
    work_tree: WorkTree,
    commit: String,
    blobs: Vec<Blob>,
    /// The files that differ in a way that can matter to the modules.
    pub changed: Vec<PathBuf>,
    /// The Go and module files that the base has, or that git sees as changed since.
    in_git: Set<String>,
    export: OnceCell<Export>,
}

impl Base {
    pub fn read(session: &Session, revision: &str) -> Result<Self> {
        let work_tree = WorkTree::find(&session.folder, session.settings.timeout)?;
        let commit = work_tree.merge_base(revision)?;
        let mut blobs = work_tree.files(&commit)?;
        blobs.retain(|blob| is_source(&blob.path));
        let mut names = work_tree.changed_since(&commit)?;
        names.retain(|name| is_source(name));
        let changed = changed_in_gist(&work_tree, &blobs, &names)?;
        let in_git = blobs.iter().map(|blob| blob.path.clone()).chain(names).collect();
        Ok(Self { work_tree, commit, blobs, changed, in_git, export: OnceCell::new() })
    }

    pub fn root(&self) -> &Path {
        &self.work_tree.root
    }

    /// Every file that differs from the base, of whatever kind.
    pub fn revision(&self) -> Result<Revision> {
        let mut names = BTreeSet::from_iter(self.work_tree.changed_since(&self.commit)?);
        let mut blobs = self.work_tree.files(&self.commit)?;
        blobs.retain(|blob| names.remove(&blob.path));
        let mut old_files = Vec::new();
        for (blob, contents) in blobs.iter().zip(self.work_tree.contents(&Vec::from_iter(&blobs))?) {
            let path = self.root().join(&blob.path);
            if blob.is_link {
                old_files.push((path, OldFile::Link(String::from_utf8_lossy(&contents).into_owned().into())));
            } else if files::read_text(&path).is_none_or(|now| now.as_bytes() != contents) {
                old_files.push((path, OldFile::File(contents)));
            }
        }
        // git names a submodule or a nested repository by its folder, and has no files of it.
        let added = names.iter().map(|name| self.root().join(name)).filter(|path| !path.is_dir());
        old_files.extend(added.map(|path| (path, OldFile::Absent)));
        Ok(Revision(old_files))
    }

    pub fn had_module(&self, folder: &Path) -> bool {
        let name = files::relative(&folder.join("go.mod"), &self.work_tree.root);
        self.blobs.iter().any(|blob| blob.path == name)
    }

    pub fn touches(&self, project: &Project) -> bool {
        let own = project.documents().map(|document| document.folder().to_owned());
        let folders: Vec<PathBuf> = own.chain(replacement_folders(project)).collect();
        self.changed
            .iter()
            .any(|file| reaches_any_module(file) || folders.iter().any(|folder| file.starts_with(folder)))
    }
}

fn is_module_file(path: &str) -> bool {
    MODULE_FILES.contains(&path.rsplit('/').next().unwrap_or(path))
}

fn is_source(path: &str) -> bool {
    path.ends_with(".go") || is_module_file(path)
}

/// A file such as go.work or modclash.toml can affect modules outside its own folder.
fn reaches_any_module(file: &Path) -> bool {
    !file.ends_with("go.mod") && !file.ends_with("go.sum") && file.extension().is_none_or(|kind| kind != "go")
}

/// Of the files that git sees as changed, those whose gist differs from the base's.
fn changed_in_gist(work_tree: &WorkTree, blobs: &[Blob], names: &[String]) -> Result<Vec<PathBuf>> {
    let by_name: Map<&str, &Blob> = blobs.iter().map(|blob| (blob.path.as_str(), blob)).collect();
    let old_blobs: Vec<&Blob> = names.iter().filter_map(|name| by_name.get(name.as_str()).copied()).collect();
    let old_names = old_blobs.iter().map(|blob| blob.path.as_str());
    let old_texts: Map<&str, Vec<u8>> = old_names.zip(work_tree.contents(&old_blobs)?).collect();
    let mut changed = Vec::new();
    for name in names {
        let path = work_tree.root.join(name);
        let before = old_texts.get(name.as_str()).map(|text| gist(name, text));
        let now = files::read_if_present(&path)?.map(|text| gist(name, text.as_bytes()));
        if before != now {
            changed.push(path);
        }
    }
    Ok(changed)
}

/// What of a file can affect the modules. Of the project's own Go files, that is the build constraint and the imports.
fn gist(name: &str, text: &[u8]) -> String {
    if is_module_file(name) || name.split('/').any(|folder| folder == "vendor") {
        return String::from_utf8_lossy(text).replace("\r\n", "\n");
    }
    let header = header::scan(text);
    let mut paths: Vec<&str> = header.imports.iter().map(|import| import.path.as_str()).collect();
    paths.sort_unstable();
    format!("{}\n{}", header.constraint, paths.join("\n"))
}

fn replacement_folders(project: &Project) -> impl Iterator<Item = PathBuf> {
    project.documents().flat_map(|document| {
        let sources = document.file.replacements().filter(|line| line.new.release().is_none());
        sources.map(|line| files::join_lexically(document.folder(), &line.new.argument()))
    })
}
