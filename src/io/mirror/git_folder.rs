//! The `.git` of a copy. Tests and Makefiles run git, and that must not reach the user's index or branches.
//!
//! The copy gets its own references, index and settings, and borrows the objects, which git only adds to. That
//! also holds for a linked work tree and a submodule, whose `.git` only names a folder elsewhere.

use std::path::{Path, PathBuf};
use std::time::Duration;

use walkdir::WalkDir;

use super::{Entry, Mirror};
use crate::io::{files, process};

/// What is large, belongs to other work trees, or would lead back to the original.
const LEFT_OUT: [&str; 9] =
    ["objects", "lfs", "logs", "hooks", "modules", "worktrees", "commondir", "gitdir", "config.worktree"];

/// Where git does not take `original` for a repository, the copy gets none.
pub(super) fn add(mirror: &mut Mirror, original: &Path, limit: Duration) {
    let Some([common, own]) = folders_behind(original, limit) else { return };
    let copy = mirror.place_of(original);
    for folder in [&common, &own] {
        let is_kept = |found: &walkdir::DirEntry| {
            found.depth() != 1 || !LEFT_OUT.iter().any(|name| found.file_name() == *name)
        };
        for found in WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_kept).flatten() {
            let Ok(name) = found.path().strip_prefix(folder) else { continue };
            let place = if found.depth() == 0 { copy.clone() } else { copy.join(name) };
            mirror.add(&files::real_path(found.path()), place);
        }
    }
    mirror.git_folders.push(copy.clone());
    let objects = copy.join("objects");
    let borrowed = format!("{}\n", common.join("objects").display());
    let config = std::fs::read_to_string(common.join("config")).unwrap_or_default();
    mirror.entries.extend([
        (objects.clone(), Entry::Folder),
        (objects.join("info"), Entry::Folder),
        (objects.join("info/alternates"), Entry::Text(borrowed)),
        // Of two values the later one counts.
        (copy.join("config"), Entry::Text(format!("{config}\n[core]\n\tbare = false\n\tworktree = ..\n"))),
    ]);
}

/// Where git fails at this, the command that asks it later fails in its own words.
pub(super) fn stage_all(copy: &Path, limit: Duration) {
    let Some(work_tree) = copy.parent() else { return };
    let mut git = process::command("git");
    git.current_dir(work_tree).arg("--git-dir").arg(copy).arg("--work-tree").arg(work_tree);
    let _ = process::run(git.args(["-c", "core.fsmonitor=false", "add", "--all"]), Vec::new(), limit);
}

/// The folder that all work trees of the repository share, and that of this one.
fn folders_behind(dot_git: &Path, limit: Duration) -> Option<[PathBuf; 2]> {
    let mut git = process::command("git");
    git.current_dir(dot_git.parent()?).arg("--git-dir").arg(dot_git);
    let output =
        process::run(git.args(["rev-parse", "--git-common-dir", "--git-dir"]), Vec::new(), limit).ok()?;
    let text = output.text();
    let [common, own] = text.lines().collect::<Vec<_>>()[..] else { return None };
    Some([dot_git.parent()?.join(common), dot_git.parent()?.join(own)])
}
