//! Reads the Go files of one folder, as far as their imports.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::folder::Folder;
use crate::formats::constraint::{self, Platform};
use crate::formats::header::Header;
use crate::formats::language::Language;
use crate::formats::startup::{self, Claim, GoFile, Startup};
use crate::formats::{Name, Set};
use crate::io::files::is_absence;

/// One import of a package.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Use {
    pub path: Name,
    /// The build constraint of the importing file; empty when it has none.
    pub condition: Name,
    pub in_test: bool,
    /// The file belongs to the `_test` package beside this one.
    pub in_external_test: bool,
    pub seen_by_tidy: bool,
    /// The file and line, kept for local folders only.
    pub place: Option<(Name, u32)>,
}

/// One Go file of a local folder.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct LocalFile {
    pub name: Name,
    /// The name in its package clause.
    pub package: Name,
    pub condition: Name,
}

impl LocalFile {
    pub fn is_test(&self) -> bool {
        self.name.ends_with("_test.go")
    }
}

/// A folder with at least one Go file.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Package {
    pub is_command: bool,
    pub has_inner_tests: bool,
    pub has_external_tests: bool,
    /// The distinct build constraints of the files that are not tests, each with the package's name there.
    pub conditions: Vec<(Name, Name)>,
    /// Empty for a release.
    pub files: Vec<LocalFile>,
    pub uses: Vec<Use>,
    /// What its files do when a program starts, as far as that can conflict.
    pub startup: Vec<Startup>,
    /// A file starts in a way that go may refuse: malformed, of another package, or a test that uses cgo.
    pub has_odd_file: bool,
    /// The folder has code in another language, such as C or assembly.
    pub has_foreign_file: bool,
    pub unreadable: Option<String>,
}

impl Package {
    pub fn builds_on(&self, platform: &Platform) -> bool {
        self.conditions.iter().any(|(condition, _)| platform.builds(condition))
    }

    pub fn is_program_on(&self, platform: &Platform) -> bool {
        let mut built = self.conditions.iter().filter(|(condition, _)| platform.builds(condition));
        self.is_command && built.next().is_some_and(|(_, name)| *name == "main")
    }

    pub fn has_tests(&self) -> bool {
        self.has_inner_tests || self.has_external_tests
    }
}

pub fn has_go_files(folder: &Path) -> bool {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| entry.file_type().is_ok_and(|kind| is_go_file(&entry.path(), kind.is_file())))
}

pub fn is_go_file(path: &Path, is_regular: bool) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    name.ends_with(b".go") && !matches!(name[0], b'_' | b'.') && (is_regular || path.is_file())
}

/// What a folder holds.
#[derive(Default)]
struct Listing {
    /// Sorted.
    go_files: Vec<PathBuf>,
    has_foreign_file: bool,
}

fn list(folder: &Path) -> io::Result<Listing> {
    let mut listing = Listing::default();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        if is_go_file(&path, entry.file_type()?.is_file()) {
            listing.go_files.push(path);
        } else {
            let language = Language::of(&file_name(&path).to_string_lossy());
            listing.has_foreign_file |= language.is_some_and(|language| language != Language::Go);
        }
    }
    listing.go_files.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(listing)
}

fn go_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    Ok(list(folder)?.go_files)
}

/// `None` if the folder has no Go file.
pub fn package(folder: &Folder, keep_places: bool) -> Option<Package> {
    let unreadable = |path: &Path, error| Some(format!("cannot read {}: {error}", path.display()));
    let Listing { go_files: files, has_foreign_file } = match list(folder.path()) {
        Ok(listing) if listing.go_files.is_empty() => return None,
        Ok(listing) => listing,
        Err(error) if is_absence(&error) => return None,
        Err(error) => {
            return Some(Package { unreadable: unreadable(folder.path(), error), ..Package::default() });
        }
    };
    let mut package = Package { has_foreign_file, ..Package::default() };
    let mut buffer = Vec::new();
    let mut names = Set::default();
    for file in &files {
        match folder.header(file_name(file), &mut buffer) {
            Ok(header) => {
                if constraint::is_true_for_tidy(&header.constraint) {
                    let name = header.package.as_str();
                    names.insert(name.strip_suffix("_test").unwrap_or(name));
                }
                package.has_odd_file |= header.has_bad_constraint || header.is_malformed || names.len() > 1;
                package.has_odd_file |=
                    is_test(file) && header.imports.iter().any(|import| import.path == "C");
                add_file(
                    &mut package,
                    &file.file_name().unwrap_or_default().to_string_lossy(),
                    &header,
                    keep_places,
                );
                package.startup.extend(with_source(folder, file, &header, &files, Startup::of));
            }
            Err(error) => package.unreadable = unreadable(file, error),
        }
    }
    if !keep_places {
        let mut seen = Set::default();
        package
            .uses
            .retain(|used| seen.insert((used.path, used.condition, used.in_test, used.in_external_test)));
    }
    Some(package)
}

fn file_name(file: &Path) -> &OsStr {
    file.file_name().unwrap_or_default()
}

fn is_test(file: &Path) -> bool {
    file.as_os_str().as_encoded_bytes().ends_with(b"_test.go")
}

/// Reads a file in full, if its imports suggest that it registers something.
fn with_source<T>(
    folder: &Folder,
    file: &Path,
    header: &Header,
    package: &[PathBuf],
    work: impl FnOnce(&GoFile, Name, &dyn Fn() -> Vec<String>) -> Option<T>,
) -> Option<T> {
    let is_telling = !is_test(file) && header.imports.iter().any(|import| startup::is_telling(&import.path));
    if !is_telling {
        return None;
    }
    let read = |file: &Path| folder.read(&file_name(file).to_string_lossy()).ok();
    let (text, name) = (read(file)?, file_name(file).to_string_lossy());
    let texts = || package.iter().filter(|other| !is_test(other)).filter_map(|other| read(other)).collect();
    work(&GoFile { name: Name::from(&name), text: &text }, Name::from(&header.condition(&name)), &texts)
}

/// What the package in a folder claims on a platform, spelled out, by file.
pub fn claims(folder: &Folder, platform: &Platform) -> Vec<Vec<Claim>> {
    let files = go_files(folder.path()).unwrap_or_default();
    let of_file = |file: &PathBuf| {
        let header = folder.header(file_name(file), &mut Vec::new()).ok()?;
        with_source(folder, file, &header, &files, |source, condition, texts| {
            platform.builds(&condition).then(|| startup::claims(source, texts))
        })
    };
    files.iter().filter_map(of_file).collect()
}

/// Tests do not count, and nor do files that no platform builds, since go does not vendor them.
pub fn is_vendored_as_is(original: &Path, copy: &Path) -> io::Result<bool> {
    let mut copies = go_files(copy)?.into_iter().filter(|file| !is_test(file)).peekable();
    for file in go_files(original)?.iter().filter(|file| !is_test(file)) {
        let is_as_released = match copies.next_if(|copy| copy.file_name() == file.file_name()) {
            Some(copy) => fs::read(copy)? == fs::read(file)?,
            None => {
                let header = Folder::on_disk(original.into()).header(file_name(file), &mut Vec::new())?;
                !constraint::is_true_for_tidy(&header.constraint)
            }
        };
        if !is_as_released {
            return Ok(false);
        }
    }
    Ok(copies.next().is_none())
}

fn add_file(package: &mut Package, name: &str, header: &Header, keep_places: bool) {
    let in_test = name.ends_with("_test.go");
    let in_external_test = in_test && header.package.ends_with("_test");
    let condition = Name::from(&header.condition(name));
    let seen_by_tidy = constraint::is_true_for_tidy(&header.constraint);
    package.has_inner_tests |= in_test && !in_external_test;
    package.has_external_tests |= in_external_test;
    if keep_places {
        package.files.push(LocalFile { name: name.into(), package: header.package, condition });
    }
    if !in_test && seen_by_tidy {
        package.is_command |= header.package == "main";
        if !package.conditions.contains(&(condition, header.package)) {
            package.conditions.push((condition, header.package));
        }
    }
    package.uses.extend(header.imports.iter().filter(|import| import.path != "C").map(|import| Use {
        path: import.path,
        condition,
        in_test,
        in_external_test,
        seen_by_tidy,
        place: keep_places.then(|| (name.into(), import.line)),
    }));
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::time::Duration;

    use super::*;
    use crate::io::Go;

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
        let platform = &go.own_platform;
        let mut compared = 0;
        for line in listing.lines() {
            let [dir, files, imports] = line.split('|').collect::<Vec<_>>()[..] else { continue };
            if files.trim().is_empty() {
                continue;
            }
            let Some(package) = package(&Folder::on_disk(dir.into()), false) else {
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
