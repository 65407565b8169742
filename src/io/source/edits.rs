//! Edits of Go source, as data. They touch no file until a plan is written.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::tree::Tree;
use crate::formats::{Map, lock};

/// A range of bytes, and the text that takes its place.
pub struct TextEdit {
    pub range: Range<usize>,
    pub text: String,
}

/// A file with its text before and after its edits.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EditedFile {
    pub path: PathBuf,
    pub old: String,
    pub new: String,
}

impl EditedFile {
    /// The ranges of `edits` are places in `old`, and must not overlap.
    pub fn new(path: PathBuf, old: String, mut edits: Vec<TextEdit>) -> Self {
        edits.sort_by_key(|edit| edit.range.start);
        let mut new = String::with_capacity(old.len());
        let mut copied = 0;
        for TextEdit { range, text } in edits {
            new.push_str(&old[copied..range.start]);
            new.push_str(&text);
            copied = range.end;
        }
        new.push_str(&old[copied..]);
        Self { path, old, new }
    }
}

pub(super) type EditedFiles = Arc<BTreeMap<PathBuf, EditedFile>>;

/// The edited files of a whole repository. A clone shares them, and all that has been scanned of them.
#[derive(Clone, Default)]
pub struct SourceEdits {
    files: EditedFiles,
    /// By root, each module that has been asked for: with the edits, or as it is if it has none.
    trees: Arc<Mutex<Map<PathBuf, Arc<Tree>>>>,
}

impl SourceEdits {
    pub fn new(files: Vec<EditedFile>) -> Self {
        let files = files.into_iter().map(|file| (file.path.clone(), file)).collect();
        Self { files: Arc::new(files), trees: Arc::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn files(&self) -> impl Iterator<Item = &EditedFile> {
        self.files.values()
    }

    pub fn get(&self, path: &Path) -> Option<&EditedFile> {
        self.files.get(path)
    }

    /// The module as it is with these edits.
    pub fn laid_over(&self, tree: Arc<Tree>) -> Arc<Tree> {
        if self.is_empty() || tree.extraction.is_some() {
            return tree;
        }
        let mut trees = lock(&self.trees);
        if let Some(known) = trees.get(tree.root()) {
            return known.clone();
        }
        let root = tree.root().to_owned();
        // The paths below a folder sort right after it.
        let is_edited =
            self.files.range(root.clone()..).next().is_some_and(|(path, _)| path.starts_with(&root));
        let tree = if is_edited { Arc::new(Tree::edited(root.clone(), self.files.clone())) } else { tree };
        trees.insert(root, tree.clone());
        tree
    }
}

impl PartialEq for SourceEdits {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.files, &other.files) || self.files == other.files
    }
}

impl Eq for SourceEdits {}

impl fmt::Debug for SourceEdits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.files.keys()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tree_shows_the_edits_and_its_files_stay() {
        let root = tempfile::tempdir().unwrap();
        let (path, old) = (root.path().join("a.go"), "package a\nimport \"x/old\"\nimport \"y\"\n");
        std::fs::write(&path, old).unwrap();
        let edit = |range, text: &str| TextEdit { range, text: text.into() };
        let file = EditedFile::new(path.clone(), old.into(), vec![edit(33..34, "z"), edit(20..23, "newer")]);
        let on_disk = Arc::new(Tree::local(root.path().into()));
        let edited = SourceEdits::new(vec![file]).laid_over(on_disk.clone());

        let imports =
            |tree: &Tree| Vec::from_iter(tree.package("").unwrap().uses.iter().map(|used| used.path));
        assert_eq!(imports(&edited), ["x/newer", "z"]);
        assert_eq!(imports(&on_disk), ["x/old", "y"]);
        assert!(edited.folder("").read("a.go").unwrap().contains("x/newer"));
        assert_eq!(std::fs::read_to_string(path).unwrap(), old);
    }
}
