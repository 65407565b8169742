//! The other modules of a project's repository, which are no dependencies however it reaches them.
//!
//! To lie in the repository is not enough. A patched copy of golang.org/x/net in third_party/ does too, and its
//! advisories still matter. So the module's path has to belong to the repository as well.

use std::path::{Path, PathBuf};

use crate::formats::module::{is_within, join, owner, split_major};
use crate::formats::{Name, Set};
use crate::io::{Store, files};

#[derive(Clone, Default)]
pub struct OwnModules {
    pub paths: Set<Name>,
    /// The folders whose code is the user's to edit. With `--recursive`, that includes such a copy.
    pub folders: Set<PathBuf>,
}

/// A module in a folder, with what tells which others belong with it.
pub struct LocalModule {
    pub path: Name,
    pub folder: PathBuf,
    git_root: Option<PathBuf>,
    /// Its own folder and those above it that have a go.mod, each with the path that stands for it.
    roots: Vec<(PathBuf, &'static str)>,
}

impl LocalModule {
    pub fn new(path: Name, folder: &Path, store: &Store) -> Self {
        let git_root = files::git_root(folder).map(Path::to_owned);
        let mut roots = vec![(folder.to_owned(), stem(path))];
        for above in folder.ancestors().skip(1) {
            if git_root.as_ref().is_some_and(|root| !above.starts_with(root)) {
                break;
            }
            if let Some(path) = store.local_mod_file(above).ok().and_then(|file| file.path()) {
                roots.push((above.to_owned(), stem(path)));
            }
        }
        Self { path, folder: folder.to_owned(), git_root, roots }
    }

    /// Whether `other` is another module of the same repository, and no copy of somebody else's.
    pub fn belongs_with(&self, other: &Self) -> bool {
        if self.git_root != other.git_root || self.folder == other.folder {
            return false;
        }
        self.folder.starts_with(&other.folder)
            || self
                .roots
                .iter()
                .any(|(folder, path)| other.lies_below(folder, path) || other.lies_beside(folder, path))
    }

    fn lies_below(&self, folder: &Path, path: &str) -> bool {
        self.folder.starts_with(folder) && is_within(&self.path, path)
    }

    /// A repository need not have a module at its top. Then the folders spell the paths out.
    fn lies_beside(&self, folder: &Path, path: &str) -> bool {
        let (mut folder, mut path) = (folder, path);
        while let (Some(above), Some((shorter, name))) = (folder.parent(), path.rsplit_once('/')) {
            // On a forge, the modules of one owner are repositories of their own.
            let is_owner = shorter.contains('/') && owner(shorter) == shorter;
            if !folder.ends_with(name) || is_owner {
                return false;
            }
            (folder, path) = (above, shorter);
            if self.folder.starts_with(folder) {
                let spelled = join(path, &files::relative(&self.folder, folder));
                return stem(spelled) == stem(self.path);
            }
        }
        false
    }
}

fn stem(path: Name) -> &'static str {
    split_major(path.as_str()).0
}

impl OwnModules {
    /// Adds those of `others` that belong with one of the `members`.
    pub fn add(&mut self, members: &[LocalModule], others: &[LocalModule]) {
        for other in others.iter().filter(|other| members.iter().any(|member| member.belongs_with(other))) {
            self.paths.insert(other.path);
            self.folders.insert(other.folder.clone());
        }
    }
}
