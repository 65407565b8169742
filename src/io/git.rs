//! Reads another revision from git's objects. The work tree and the index are never touched.

use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::files;
use super::process::{self, Output, Scratch};
use super::web::credentials::redact;
use crate::error::{Error, Result};

pub struct WorkTree {
    pub root: PathBuf,
    limit: Duration,
    /// Only GIT_DIR and its kin lead to it.
    is_from_environment: bool,
}

/// A file of a revision.
pub struct Blob {
    /// From the root of the repository, with forward slashes.
    pub path: String,
    id: String,
    pub is_link: bool,
}

impl WorkTree {
    pub fn find(folder: &Path, limit: Duration) -> Result<Self> {
        let ask = |is_from_environment| {
            let here = Self { root: folder.to_owned(), limit, is_from_environment };
            here.run(&["rev-parse", "--show-toplevel"], Vec::new())
        };
        // A hook's variables describe the hook's folder, which need not be the analysed one.
        let plain = ask(false)?;
        let is_from_environment = !plain.succeeded;
        let output = if is_from_environment { ask(true)? } else { plain };
        if !output.succeeded {
            let problem =
                format!("{} is not in a git work tree ({})", folder.display(), output.stderr.trim());
            return Err(Error::advised(problem, "diff compares git revisions; `modclash check` needs none"));
        }
        let root = PathBuf::from(output.text().trim_end_matches(['\r', '\n']));
        Ok(Self {
            root: dunce::canonicalize(&root).map_err(Error::io("open", &root))?,
            limit,
            is_from_environment,
        })
    }

    fn run(&self, arguments: &[&str], input: Vec<u8>) -> Result<Output> {
        let mut command =
            if self.is_from_environment { Command::new("git") } else { process::command("git") };
        command.envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_TERMINAL_PROMPT", "0")]);
        command.current_dir(&self.root).args(arguments);
        process::run(&mut command, input, self.limit)
            .map_err(|error| Error::Refused(format!("git could not be run: {error}")))
    }

    fn read(&self, arguments: &[&str], input: Vec<u8>) -> Result<Vec<u8>> {
        let output = self.run(arguments, input)?;
        let failed =
            || Error::Refused(format!("git {} failed: {}", arguments[0], redact(output.stderr.trim())));
        if output.succeeded { Ok(output.stdout) } else { Err(failed()) }
    }

    fn first_line(&self, arguments: &[&str]) -> Result<Option<String>> {
        let output = self.run(arguments, Vec::new())?;
        if !output.succeeded {
            return Ok(None);
        }
        Ok(output.text().lines().next().map(str::to_owned))
    }

    /// Such as `origin/main`. A clone has noted it; otherwise the remote is asked.
    pub fn default_branch(&self, offline: bool) -> Result<String> {
        let remotes = String::from_utf8_lossy(&self.read(&["remote"], Vec::new())?).into_owned();
        let remote = match remotes.lines().collect::<Vec<_>>()[..] {
            [only] => only,
            ref all if all.contains(&"origin") => "origin",
            _ => {
                let problem = "there is no remote named origin, whose default branch would be the base";
                return Err(Error::advised(problem, "name a revision, as in `--base main`"));
            }
        };
        let noted = self.first_line(&["symbolic-ref", "--quiet", &format!("refs/remotes/{remote}/HEAD")])?;
        if let Some(branch) = noted.as_deref().and_then(|name| name.strip_prefix("refs/remotes/")) {
            return Ok(branch.to_owned());
        }
        let told =
            if offline { None } else { self.first_line(&["ls-remote", "--symref", "--", remote, "HEAD"])? };
        let branch =
            told.as_deref().and_then(|line| line.strip_prefix("ref: refs/heads/")?.split('\t').next());
        branch.map(|branch| format!("{remote}/{branch}")).ok_or_else(|| {
            Error::advised(
                format!("the default branch of {remote} is not known"),
                format!("name a revision with --base, or run `git remote set-head {remote} --auto`"),
            )
        })
    }

    /// The commit from which the work tree has diverged from `revision`.
    pub fn merge_base(&self, revision: &str) -> Result<String> {
        if revision.starts_with('-') || revision.is_empty() {
            return Err(Error::Refused(format!("{revision:?} is not a git revision")));
        }
        let is_shallow = || {
            self.first_line(&["rev-parse", "--is-shallow-repository"])
                .is_ok_and(|line| line.as_deref() == Some("true"))
        };
        let name = revision.strip_prefix("origin/").unwrap_or(revision);
        let name = shlex::try_quote(name).unwrap_or_default();
        let Some(commit) =
            self.first_line(&["rev-parse", "--verify", "--quiet", &format!("{revision}^{{commit}}")])?
        else {
            let help = match is_shallow() {
                true => format!(
                    "this clone is shallow; run `git fetch --unshallow origin`, and for a branch `git fetch origin {name}:refs/remotes/origin/{name}`"
                ),
                false => format!("check the name with `git branch --all`, or run `git fetch origin {name}`"),
            };
            return Err(Error::advised(format!("git does not know the revision {revision:?}"), help));
        };
        self.first_line(&["merge-base", &commit, "HEAD"])?.ok_or_else(|| {
            let help = match is_shallow() {
                true => "this clone is shallow; run `git fetch --unshallow origin`",
                false => "name a revision from which this branch started",
            };
            Error::advised(format!("{revision} and HEAD have no commit in common"), help)
        })
    }

    pub fn files(&self, commit: &str) -> Result<Vec<Blob>> {
        let listing = self.read(&["ls-tree", "-r", "-z", "--full-tree", commit], Vec::new())?;
        let blob = |entry: &str| {
            let (facts, path) = entry.split_once('\t')?;
            let [mode, "blob", id] = facts.split(' ').collect::<Vec<_>>()[..] else { return None };
            let is_inside = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
            is_inside.then(|| Blob { path: path.into(), id: id.into(), is_link: mode == "120000" })
        };
        Ok(String::from_utf8_lossy(&listing).split('\0').filter_map(blob).collect())
    }

    /// The files in which the work tree may differ from a commit, new ones included.
    pub fn changed_since(&self, commit: &str) -> Result<Vec<String>> {
        // Unlike `git diff`, this never refreshes the index.
        let mut names =
            self.read(&["diff-index", "--name-only", "--no-renames", "-z", commit, "--"], Vec::new())?;
        names.extend(self.read(&["ls-files", "--others", "--exclude-standard", "-z"], Vec::new())?);
        Ok(String::from_utf8_lossy(&names).split_terminator('\0').map(str::to_owned).collect())
    }

    pub fn contents(&self, blobs: &[&Blob]) -> Result<Vec<Vec<u8>>> {
        let request: String = blobs.iter().map(|blob| format!("{}\n", blob.id)).collect();
        let answer = self.read(&["cat-file", "--batch"], request.into_bytes())?;
        let mut rest = answer.as_slice();
        let mut next = || {
            let header_end = memchr::memchr(b'\n', rest)?;
            let size: usize = str::from_utf8(&rest[..header_end]).ok()?.rsplit(' ').next()?.parse().ok()?;
            let (body, after) = rest[header_end + 1..].split_at_checked(size)?;
            rest = after.get(1..)?;
            Some(body.to_vec())
        };
        let lost = |blob: &Blob| {
            Error::advised(
                format!("git does not have {} of the base", blob.path),
                "run `git fetch --refetch origin`",
            )
        };
        blobs.iter().map(|blob| next().ok_or_else(|| lost(blob))).collect()
    }

    /// Writes the files below `folder` of the scratch folder. A link becomes a copy of what it points at.
    pub fn export(&self, blobs: &[&Blob], scratch: &Scratch, folder: &Path) -> Result<()> {
        const AT_ONCE: usize = 4000;
        let mut links = Vec::new();
        for batch in blobs.chunks(AT_ONCE) {
            for (blob, contents) in batch.iter().zip(self.contents(batch)?) {
                match blob.is_link {
                    true => links.push((&blob.path, String::from_utf8_lossy(&contents).into_owned())),
                    false => drop(scratch.write(folder.join(&blob.path), contents)?),
                }
            }
        }
        for (path, target) in links {
            let link = scratch.path().join(folder).join(path);
            let target = files::join_lexically(link.parent().unwrap_or(&link), &target);
            if let Some(contents) =
                target.starts_with(scratch.path()).then(|| std::fs::read(&target).ok()).flatten()
            {
                scratch.write(folder.join(path), contents)?;
            }
        }
        Ok(())
    }
}

/// The files of the module in `folder`, whether git knows them or not.
pub fn files_on_disk(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_inside = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        // No import path has an @, and each module of a module cache has one.
        let is_foreign = || {
            [".git", "node_modules"].contains(&&*name)
                || name.contains('@')
                || ["go.mod", "modules.txt"].iter().any(|mark| entry.path().join(mark).exists())
        };
        entry.depth() == 0 || !entry.file_type().is_dir() || !is_foreign()
    };
    walkdir::WalkDir::new(folder)
        .into_iter()
        .filter_entry(is_inside)
        .flatten()
        .map(walkdir::DirEntry::into_path)
}

/// Copies a file into the scratch folder, unless it is there already or cannot be read.
pub fn copy_if_absent(file: &Path, scratch: &Scratch, copy: &Path) -> Result<bool> {
    let contents = (file.is_file() && !copy.exists()).then(|| std::fs::read(file).ok()).flatten();
    Ok(contents.map(|contents| scratch.write(copy, contents)).transpose()?.is_some())
}
