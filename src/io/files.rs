//! Reading input files within their size limits, and naming files for people.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use crate::error::{Error, Result, SyntaxError};
use crate::formats::{modfile, text};

const MAX_SAVED_SIZE: u64 = 512 << 20;

fn read_limited(source: impl Read, size: u64, limit: u64, name: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if size <= limit {
        bytes.reserve(size as usize + 1);
        source.take(limit + 1).read_to_end(&mut bytes).map_err(Error::io("read", name))?;
    }
    if size.max(bytes.len() as u64) > limit {
        return Err(Error::Refused(format!("{} is above the limit of {} MiB", name.display(), limit >> 20)));
    }
    Ok(bytes)
}

fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(Error::io("read", path))?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    read_limited(file, size, limit, path)
}

/// A go.mod or go.work, which go reads only as UTF-8.
pub fn read_mod_file(path: &Path) -> Result<String> {
    String::from_utf8(read(path, modfile::MAX_SIZE)?).map_err(|error| {
        let valid = String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
        SyntaxError::at(&valid, valid.len(), "not UTF-8, the only encoding that go reads; save it as UTF-8")
            .in_file(path.display())
    })
}

/// What messages call a file that `read_saved` reads.
pub fn saved_name(path: &Path) -> &Path {
    if path == Path::new("-") { Path::new("standard input") } else { path }
}

/// Text that a person or a shell saved. `-` is standard input.
pub fn read_saved(path: &Path) -> Result<String> {
    let name = saved_name(path);
    let bytes = match path == Path::new("-") {
        true => read_limited(io::stdin().lock(), 0, MAX_SAVED_SIZE, name)?,
        false => read(path, MAX_SAVED_SIZE)?,
    };
    let text = text::decode(&bytes).map_err(|problem| problem.in_file(name.display()))?;
    Ok(if text.contains('\n') { text.into_owned() } else { text.replace('\r', "\n") })
}

/// A file such as go.sum, which need not exist.
pub fn read_if_present(path: &Path) -> Result<Option<String>> {
    match read(path, MAX_SAVED_SIZE) {
        Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).into_owned())),
        Err(Error::Io { source, .. }) if is_absence(&source) => Ok(None),
        Err(error) => Err(error),
    }
}

pub(super) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    read(path, MAX_SAVED_SIZE)
}

/// Valid UTF-8 is not copied.
pub(super) fn lossy_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// A source file, which go itself complains about if it is not UTF-8.
pub(super) fn read_source(path: &Path) -> Result<String> {
    read_bytes(path).map(lossy_text)
}

/// The names of the files in a folder that go does not pass over, sorted.
pub(super) fn source_names(folder: &Path) -> Result<Vec<String>> {
    let entries = std::fs::read_dir(folder).map_err(Error::io("read", folder))?.flatten();
    let files =
        entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()) || entry.path().is_file());
    let mut names: Vec<String> = files.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.retain(|name| !name.starts_with(['.', '_']));
    names.sort();
    Ok(names)
}

/// The regular files at or below a folder and outside nested modules, by their paths from it, sorted.
pub(super) fn names_below(folder: &Path) -> Vec<String> {
    let is_inside = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_type().is_dir() || !entry.path().join("go.mod").exists()
    };
    let entries =
        walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_inside).flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| relative(entry.path(), folder)).collect()
}

/// The names of the regular files in a folder. There are none if it cannot be read.
pub fn regular_names(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    files.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}

pub fn is_empty_folder(folder: &Path) -> bool {
    std::fs::read_dir(folder).map_or_else(|error| is_absence(&error), |mut entries| entries.next().is_none())
}

/// All files and links below a folder, by their paths from it. A folder that cannot be read is listed too.
pub fn all_names_below(folder: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for entry in walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name() {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) => names.push(relative(entry.path(), folder)),
            Err(error) => {
                names.extend(error.path().filter(|path| *path != folder).map(|path| relative(path, folder)))
            }
        }
    }
    names
}

/// The files of a module, outside nested modules, its vendor folder and version control.
pub fn files_of_module(root: &Path) -> Result<Vec<PathBuf>> {
    let is_inside = |entry: &walkdir::DirEntry| {
        let is_foreign = [".git", ".hg", "node_modules"].iter().any(|name| entry.file_name() == *name)
            || (entry.file_name() == "vendor" && entry.depth() == 1);
        entry.depth() == 0
            || !entry.file_type().is_dir()
            || !(is_foreign || entry.path().join("go.mod").exists())
    };
    let entries = walkdir::WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_inside);
    let paths = entries.map(|entry| {
        entry.map(walkdir::DirEntry::into_path).map_err(|error| Error::io("read", root)(error.into()))
    });
    paths.filter(|path| path.as_ref().map_or(true, |path| path.is_file())).collect()
}

/// A small text file. `None` for any other.
pub fn read_text(path: &Path) -> Option<String> {
    String::from_utf8(read(path, 4 << 20).ok()?).ok().filter(|text| !text.contains('\0'))
}

/// The path in an environment variable. An empty one counts as unset, as it does for go.
pub fn path_from_env(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Whether this is a folder of a module cache that go began to extract and did not finish.
pub fn is_half_extracted(folder: &Path) -> bool {
    let Some(cache) = folder.ancestors().find(|root| root.join("cache/download").is_dir()) else {
        return false;
    };
    let name = relative(folder, cache).replacen('@', "/@v/", 1);
    cache.join(format!("cache/download/{name}.partial")).exists()
}

/// When a file was last changed. On Unix that holds even for one that was given an older time, as by `cp -p`.
pub fn last_change(metadata: &std::fs::Metadata) -> Option<std::time::SystemTime> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let (seconds, nanoseconds) =
            (metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
        std::time::UNIX_EPOCH.checked_add(std::time::Duration::new(seconds, nanoseconds))
    }
    #[cfg(not(unix))]
    metadata.modified().ok()
}

/// The Unix permission bits; zero elsewhere.
pub fn mode(metadata: &std::fs::Metadata) -> u32 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(metadata);
    #[cfg(not(unix))]
    return u32::from(metadata.is_dir());
}

pub fn write(path: &Path, contents: &[u8]) -> Result<()> {
    std::fs::write(path, contents).map_err(Error::io("write", path))
}

/// Copies a file with its mode, or a link as a link, in the place of whatever is there.
pub fn copy_as_it_is(from: &Path, to: &Path) -> Result<()> {
    make_room_for(to)?;
    #[cfg(unix)]
    if let Ok(target) = std::fs::read_link(from) {
        return std::os::unix::fs::symlink(target, to).map_err(Error::io("copy", from));
    }
    std::fs::copy(from, to).map(drop).map_err(Error::io("copy", from))
}

/// Copies a file without its mode, which in the module cache is read-only.
pub fn copy_contents(from: &Path, to: &Path) -> Result<()> {
    make_room_for(to)?;
    write(to, &std::fs::read(from).map_err(Error::io("read", from))?)
}

pub(super) fn make_room_for(path: &Path) -> Result<()> {
    if path.is_dir() && !path.is_symlink() {
        return std::fs::remove_dir_all(path).map_err(Error::io("remove", path));
    }
    remove_if_present(path)?;
    path.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(Error::io("write", path))
}

/// Sets the time of a regular file to now, if it can.
pub fn touch(path: &Path) {
    if !path.is_symlink() {
        let _ = File::open(path).and_then(|file| file.set_modified(std::time::SystemTime::now()));
    }
}

pub fn remove_if_present(path: &Path) -> Result<()> {
    match std::fs::remove_file(path) {
        Err(error) if !is_absence(&error) => Err(Error::io("remove", path)(error)),
        _ => Ok(()),
    }
}

/// Removes a folder with all that is in it, even if a test has left read-only folders there.
pub(super) fn remove_folder(folder: &Path) -> io::Result<()> {
    if std::fs::remove_dir_all(folder).is_ok() {
        return Ok(());
    }
    open_up(folder);
    std::fs::remove_dir_all(folder)
}

fn open_up(folder: &Path) {
    allow_writing(folder);
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            open_up(&entry.path());
        }
    }
}

/// Lets the owner list a folder and change what is in it.
pub(super) fn allow_writing(folder: &Path) {
    #[cfg(unix)]
    if let Ok(metadata) = folder.symlink_metadata()
        && metadata.is_dir()
        && mode(&metadata) & 0o700 != 0o700
    {
        use std::os::unix::fs::PermissionsExt;
        let _ = std::fs::set_permissions(folder, PermissionsExt::from_mode(mode(&metadata) | 0o700));
    }
    #[cfg(not(unix))]
    let _ = folder;
}

/// Gives a path the owner and the group of `model`, or if that does not exist of the nearest folder above it.
/// Only root may give a file away, so a refusal is no error.
pub fn take_owner_of(model: &Path, path: &Path) {
    #[cfg(unix)]
    if let Some(metadata) = model.ancestors().find_map(|path| path.symlink_metadata().ok()) {
        use std::os::unix::fs::{MetadataExt, lchown};
        let _ = lchown(path, None, Some(metadata.gid()));
        let _ = lchown(path, Some(metadata.uid()), None);
    }
    #[cfg(not(unix))]
    let _ = (model, path);
}

/// The path with every link resolved, if it exists.
pub fn real_path(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or(path.to_owned())
}

/// Whether anything has this name, if only a link that leads nowhere.
pub fn is_present(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

pub fn is_link(path: &Path) -> bool {
    path.is_symlink()
}

/// The nearest file of this name in `folder` or above it.
pub fn find_upward(folder: &Path, name: &str) -> Option<PathBuf> {
    folder.ancestors().map(|ancestor| ancestor.join(name)).find(|file| file.is_file())
}

/// The top of the git work tree that has the folder.
pub fn git_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|ancestor| ancestor.join(".git").exists())
}

/// Joins without asking the file system, as go does for `replace` and `use`.
pub fn join_lexically(base: &Path, relative: &str) -> PathBuf {
    let mut joined = PathBuf::new();
    for part in base.join(relative).components() {
        match part {
            Component::ParentDir => drop(joined.pop()),
            Component::CurDir => {}
            _ => joined.push(part),
        }
    }
    joined
}

/// `path` as seen from the folder `base`, with forward slashes. Both are absolute.
pub fn relative(path: &Path, base: &Path) -> String {
    let shared = path.components().zip(base.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path.display().to_string();
    }
    let up = base.components().skip(shared).map(|_| "..".into());
    let down = path.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    let parts: Vec<_> = up.chain(down).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

/// The folders at or below `root` that hold a go.mod, outside those that go passes over.
pub fn module_folders(root: &Path) -> Result<Vec<PathBuf>> {
    let entered = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let passed_over =
            name.starts_with(['.', '_']) || ["testdata", "vendor", "node_modules"].contains(&&*name);
        entry.depth() == 0 || (entry.file_type().is_dir() && !passed_over)
    };
    let mut folders = Vec::new();
    for entry in walkdir::WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(entered) {
        let entry = entry.map_err(|error| Error::Refused(format!("cannot search for modules: {error}")))?;
        if entry.path().join("go.mod").is_file() {
            folders.push(entry.into_path());
        }
    }
    Ok(folders)
}

/// Like `module_folders`, with those in testdata and in folders that start with `.` or `_`.
/// What cannot be read is passed over.
pub fn all_module_folders(root: &Path, depth: usize) -> Vec<PathBuf> {
    let entered = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        // Some jobs keep their module cache in the repository.
        let is_foreign = name.contains("@v") || [".git", ".hg", "vendor", "node_modules"].contains(&&*name);
        entry.depth() == 0 || (entry.file_type().is_dir() && !is_foreign)
    };
    let walk = walkdir::WalkDir::new(root).max_depth(depth).sort_by_file_name().into_iter();
    let folders = walk.filter_entry(entered).flatten().map(walkdir::DirEntry::into_path);
    folders.filter(|folder| folder.join("go.mod").is_file()).collect()
}
