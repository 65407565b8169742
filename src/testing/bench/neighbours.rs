//! The files beside the repository that tests read. The copy gets them once a test has missed them.

use std::path::PathBuf;

use super::Bench;
use super::results::Results;
use crate::formats::Name;
use crate::io::files;
use crate::testing::reach;

const UPWARDS: [&str; 2] = ["../", "..\\"];

impl Bench {
    /// Tells whether the copy has gained anything, without which the results mean nothing.
    pub fn copy_what_was_missed(&mut self, results: &Results) -> bool {
        let mut paths = Vec::new();
        for (test, failure) in &results.failed {
            let Some(folder) = test.package().and_then(|package| self.folder_of(package)) else { continue };
            paths.extend(upward_paths(&failure.output).map(|path| files::join_lexically(&folder, path)));
        }
        paths.retain(|path| files::is_present(path));
        let Some(copy) = &mut self.copy else { return false };
        let mut has_gained = false;
        for path in paths {
            has_gained |= copy.mirror.extend_to(&path);
        }
        has_gained
    }

    fn folder_of(&self, package: Name) -> Option<PathBuf> {
        let mut views = self.changed.iter().map(|part| part.outcome.view());
        views.find_map(|view| reach::folder_of(view, view.packages.get(package)?))
    }
}

/// As in `open ../fixtures/a.json: no such file or directory`.
fn upward_paths(output: &str) -> impl Iterator<Item = &str> {
    let words = output.split(|c: char| c.is_whitespace() || ":\"'`".contains(c));
    words.filter(|word| UPWARDS.iter().any(|start| word.starts_with(start)))
}
