//! The source files of one module, scanned only as far as the imports and only on demand.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::cache::Cache;
use super::files::{is_absence, relative};
use super::process::lock;
use crate::formats::constraint::{self, Platform};
use crate::formats::header::{self, Header};
use crate::formats::{Map, Name, Set};

/// One import of a package.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Use {
    pub path: Name,
    /// The build constraint of the importing file; empty when it has none.
    pub condition: Name,
    pub in_test: bool,
    pub seen_by_tidy: bool,
    /// The file and line, kept for local folders only.
    pub place: Option<(Name, u32)>,
}

/// A folder with at least one Go file.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Package {
    pub is_command: bool,
    pub has_tests: bool,
    /// The distinct build constraints of the files that are not tests.
    pub conditions: Vec<Name>,
    pub uses: Vec<Use>,
    pub unreadable: Option<String>,
}

impl Package {
    pub fn builds_on(&self, platform: &Platform) -> bool {
        self.conditions.iter().any(|condition| platform.builds(condition))
    }
}

type Packages = Map<Name, Option<Arc<Package>>>;

pub struct Tree {
    pub root: PathBuf,
    /// The `h1:` sum of a released module. A local folder has none, and is never cached.
    pub sum: Option<String>,
    packages: Mutex<Packages>,
    grown: AtomicBool,
}

impl Tree {
    pub fn local(root: PathBuf) -> Self {
        Self { root, sum: None, packages: Mutex::default(), grown: AtomicBool::new(false) }
    }

    pub fn released(root: PathBuf, sum: String, cache: &Cache) -> Self {
        let packages: Packages = cache.get(&["imports", &sum]).unwrap_or_default();
        Self { sum: Some(sum), packages: Mutex::new(packages), ..Self::local(root) }
    }

    /// Saves what was scanned in this run, and tells whether there was anything.
    pub fn save(&self, cache: &Cache) -> bool {
        let Some(sum) = self.sum.as_ref().filter(|_| self.grown.load(Ordering::Relaxed)) else {
            return false;
        };
        let mut packages = lock(&self.packages).clone();
        packages.retain(|_, package| package.as_ref().is_none_or(|package| package.unreadable.is_none()));
        cache.put(&["imports", sum], &packages);
        true
    }

    /// The package in `folder`, if this module provides one there.
    pub fn package(&self, folder: &str) -> Option<Arc<Package>> {
        let key = Name::from(folder);
        if let Some(known) = lock(&self.packages).get(&key) {
            return known.clone();
        }
        let package = match self.sum.is_none() && self.in_nested_module(folder) {
            true => None,
            false => scan(&self.root.join(folder), self.sum.is_none()).map(Arc::new),
        };
        self.grown.store(true, Ordering::Relaxed);
        lock(&self.packages).insert(key, package.clone());
        package
    }

    /// Like `package`, without reading any file.
    pub fn provides(&self, folder: &str) -> bool {
        !self.in_nested_module(folder) && has_go_files(&self.root.join(folder))
    }

    fn in_nested_module(&self, folder: &str) -> bool {
        let mut folders = Path::new(folder).ancestors().filter(|folder| !folder.as_os_str().is_empty());
        folders.any(|folder| self.root.join(folder).join("go.mod").is_file())
    }

    /// The folders with Go files at or below `start`, sorted. A folder that cannot be read is listed.
    pub fn folders(&self, start: &str, enters: &dyn Fn(&str) -> bool) -> Vec<String> {
        let base = self.root.join(start);
        if !base.is_dir() || self.in_nested_module(start) {
            return Vec::new();
        }
        let name =
            |folder: &Path| if folder == self.root { String::new() } else { relative(folder, &self.root) };
        let walk = walkdir::WalkDir::new(base).into_iter().filter_entry(|entry| {
            let is_inner_folder = entry.depth() > 0 && entry.file_type().is_dir();
            !is_inner_folder || (enters(&name(entry.path())) && !entry.path().join("go.mod").is_file())
        });
        let mut folders = Set::default();
        for entry in walk {
            match entry {
                Ok(entry) if is_go_file(entry.path(), entry.file_type().is_file()) => {
                    folders.extend(entry.path().parent().map(Path::to_owned));
                }
                Ok(_) => {}
                Err(error) => folders.extend(error.path().map(Path::to_owned)),
            }
        }
        let mut names: Vec<String> = folders.iter().map(|folder| name(folder)).collect();
        names.sort();
        names
    }
}

pub fn has_go_files(folder: &Path) -> bool {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| entry.file_type().is_ok_and(|kind| is_go_file(&entry.path(), kind.is_file())))
}

fn is_go_file(path: &Path, is_regular: bool) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    name.ends_with(b".go") && !matches!(name[0], b'_' | b'.') && (is_regular || path.is_file())
}

fn go_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        if is_go_file(&path, entry.file_type()?.is_file()) {
            files.push(path);
        }
    }
    files.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(files)
}

fn scan(folder: &Path, keep_places: bool) -> Option<Package> {
    let unreadable = |path: &Path, error| Some(format!("cannot read {}: {error}", path.display()));
    let files = match go_files(folder) {
        Ok(files) if files.is_empty() => return None,
        Ok(files) => files,
        Err(error) if is_absence(&error) => return None,
        Err(error) => return Some(Package { unreadable: unreadable(folder, error), ..Package::default() }),
    };
    let mut package = Package::default();
    let mut buffer = Vec::new();
    for file in &files {
        match read_header(file, &mut buffer) {
            Ok(header) => {
                add_file(
                    &mut package,
                    &file.file_name().unwrap_or_default().to_string_lossy(),
                    &header,
                    keep_places,
                );
            }
            Err(error) => package.unreadable = unreadable(file, error),
        }
    }
    if !keep_places {
        let mut seen = Set::default();
        package.uses.retain(|used| seen.insert((used.path, used.condition, used.in_test)));
    }
    Some(package)
}

fn read_header(path: &Path, buffer: &mut Vec<u8>) -> io::Result<Header> {
    let mut file = File::open(path)?;
    let mut filled = 0;
    let mut wanted = 4096;
    loop {
        buffer.resize(wanted, 0);
        let read = file.read(&mut buffer[filled..])?;
        filled += read;
        let header = header::scan(&buffer[..filled]);
        if !header.reached_end || read == 0 {
            return Ok(header);
        }
        wanted = wanted.max(filled * 4);
    }
}

fn add_file(package: &mut Package, name: &str, header: &Header, keep_places: bool) {
    let in_test = name.ends_with("_test.go");
    let needs_cgo = if header.imports.iter().any(|import| import.path == "C") { "cgo" } else { "" };
    let condition =
        Name::from(&constraint::all_of([&header.constraint, &constraint::of_file_name(name), needs_cgo]));
    let seen_by_tidy = constraint::holds_for_tidy(&header.constraint);
    package.has_tests |= in_test;
    if !in_test && seen_by_tidy {
        package.is_command |= header.package == "main";
        if !package.conditions.contains(&condition) {
            package.conditions.push(condition);
        }
    }
    package.uses.extend(header.imports.iter().filter(|import| import.path != "C").map(|import| Use {
        path: import.path,
        condition,
        in_test,
        seen_by_tidy,
        place: keep_places.then(|| (name.into(), import.line)),
    }));
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::time::Duration;

    use super::*;
    use crate::outside::Go;

    /// `MODCLASH_SCAN=FOLDER` compares every module of that project, in place of the standard library.
    #[test]
    fn imports_are_those_that_go_lists() {
        let project = std::env::var_os("MODCLASH_SCAN").map(PathBuf::from);
        let folder = project.clone().unwrap_or_else(std::env::temp_dir);
        let go = Go::find(&folder, false, Duration::from_secs(900)).unwrap();
        let list =
            |arguments: &[&str]| go.run(go.command(&folder).arg("list").args(arguments)).unwrap().text();
        let format = "{{.Dir}}|{{join .GoFiles \" \"}} {{join .CgoFiles \" \"}}|{{join .Imports \" \"}} {{join .TestImports \" \"}} {{join .XTestImports \" \"}}";
        // Outside module mode, go lists a module's packages without needing their imports.
        let of_module = |dir: &str| {
            let mut command = go.command(Path::new(dir));
            go.run(command.env("GO111MODULE", "off").args(["list", "-e", "-f", format, "./..."]))
                .unwrap()
                .text()
        };
        let listing = match project {
            Some(_) => list(&["-m", "-e", "-f", "{{.Dir}}", "all"])
                .lines()
                .filter(|dir| !dir.is_empty())
                .map(of_module)
                .collect(),
            None => list(&["-e", "-f", format, "std"]),
        };
        let mut platform = go.platform(None, &[]);
        platform.tags.extend(
            list(&["-f", "{{join context.ToolTags \" \"}}", "unsafe"]).split_whitespace().map(Into::into),
        );
        let mut compared = 0;
        for line in listing.lines() {
            let [dir, files, imports] = line.split('|').collect::<Vec<_>>()[..] else { continue };
            let Some(package) = scan(Path::new(dir), false).filter(|_| !files.trim().is_empty()) else {
                continue;
            };
            let ours: BTreeSet<&str> = package
                .uses
                .iter()
                .filter(|used| platform.builds(&used.condition))
                .map(|used| used.path.as_str())
                .collect();
            let theirs = imports
                .split_whitespace()
                .filter(|path| *path != "C")
                .map(|path| path.trim_start_matches("vendor/"));
            assert_eq!(ours, theirs.collect(), "{dir}");
            compared += 1;
        }
        eprintln!("{compared} packages were compared");
        assert!(compared > 200);
    }
}
