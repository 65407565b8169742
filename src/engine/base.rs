//! The revision that `diff` compares with: what has changed since, and the project as it was there.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::config::Config;
use super::repository::skip_members;
use super::session::Session;
use crate::error::{Error, Result};
use crate::formats::{Map, header};
use crate::io::files;
use crate::io::git::{Blob, WorkTree};
use crate::io::process::Scratch;
use crate::resolve::Project;

const MODULE_FILES: [&str; 6] =
    ["go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt", "modclash.toml"];

pub struct Base {
    repository: WorkTree,
    blobs: Vec<Blob>,
    /// The files that differ in a way that can matter to the modules.
    pub changed: Vec<PathBuf>,
    export: OnceCell<Scratch>,
}

fn is_module_file(path: &str) -> bool {
    MODULE_FILES.contains(&path.rsplit('/').next().unwrap_or(path))
}

impl Base {
    pub fn read(session: &Session, revision: &str) -> Result<Self> {
        let repository = WorkTree::find(&session.folder, session.settings.timeout)?;
        let commit = repository.merge_base(revision)?;
        let mut blobs = repository.files(&commit)?;
        blobs.retain(|blob| blob.path.ends_with(".go") || is_module_file(&blob.path));
        let by_path: Map<&str, &Blob> = blobs.iter().map(|blob| (blob.path.as_str(), blob)).collect();
        let mut names = repository.changed_since(&commit)?;
        names.retain(|name| name.ends_with(".go") || is_module_file(name));
        let old: Vec<&Blob> = names.iter().filter_map(|name| by_path.get(name.as_str()).copied()).collect();
        let old: Map<&str, Vec<u8>> =
            old.iter().map(|blob| blob.path.as_str()).zip(repository.contents(&old)?).collect();
        let mut changed = Vec::new();
        for name in &names {
            let path = repository.root.join(name);
            let now = files::read_if_present(&path)?;
            let gist = |text: &[u8]| {
                if is_module_file(name) {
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
        Ok(Self { repository, blobs, changed, export: OnceCell::new() })
    }

    pub fn had_module(&self, folder: &Path) -> bool {
        let name = files::relative(&folder.join("go.mod"), &self.repository.root);
        self.blobs.iter().any(|blob| blob.path == name)
    }

    pub fn touches(&self, project: &Project) -> bool {
        let local = project.documents().flat_map(|document| {
            let sources = document.file.replacements().filter(|line| line.new.release().is_none());
            sources.map(|line| files::join_lexically(document.folder(), &line.new.argument()))
        });
        let folders: Vec<PathBuf> =
            project.documents().map(|document| document.folder().to_owned()).chain(local).collect();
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
    fn exported(&self) -> Result<PathBuf> {
        const TREE: &str = "base";
        if self.export.get().is_none() {
            let scratch = Scratch::new()?;
            self.repository.export(&self.blobs.iter().collect::<Vec<_>>(), &scratch, Path::new(TREE))?;
            let _ = self.export.set(scratch);
        }
        self.export
            .get()
            .map(|scratch| scratch.path().join(TREE))
            .ok_or(Error::Refused("the base could not be exported".into()))
    }

    /// The same project at the base, wherever it was there. `None` if it is new.
    pub fn project_like(&self, head: &Project, config: &Config) -> Result<Option<Result<Project>>> {
        let root = self.exported()?;
        let moved = |path: &Path| files::join_lexically(&root, &files::relative(path, &self.repository.root));
        let member = &head.members[head.active.unwrap_or(0)];
        let open = |folder: &Path, work: Option<&Path>| {
            let mut project = Project::open_with(folder, work, head.store.clone())?;
            project.stands_for = Some((root.clone(), self.repository.root.clone()));
            skip_members(&mut project, config);
            Ok(project)
        };
        if let Some(work) = head.work.as_ref().map(|work| moved(&work.path)).filter(|work| work.is_file()) {
            return Ok(Some(open(work.parent().unwrap_or(&root), Some(&work))));
        }
        if moved(&member.document.path).is_file() {
            return Ok(Some(open(&moved(member.folder()), None)));
        }
        let elsewhere = self.blobs.iter().filter(|blob| Path::new(&blob.path).ends_with("go.mod"));
        let mut projects = elsewhere.filter_map(|blob| open(root.join(&blob.path).parent()?, None).ok());
        Ok(projects.find(|project: &Project| project.members[0].path == member.path).map(Ok))
    }
}

/// What of a Go file can affect the modules: its build constraint and its imports.
fn imports(text: &[u8]) -> String {
    let header = header::scan(text);
    let mut paths: Vec<&str> = header.imports.iter().map(|import| import.path.as_str()).collect();
    paths.sort_unstable();
    format!("{}\n{}", header.constraint, paths.join("\n"))
}
