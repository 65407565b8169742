//! The `h1:` checksums of go.sum.

use std::fs;
use std::path::Path;

use base64::Engine;
use sha2::{Digest, Sha256};

use crate::formats::Module;
use crate::io::files;

/// `files` have to be sorted by name.
fn of_files(files: impl Iterator<Item = (String, Vec<u8>)>) -> String {
    let mut listing = Sha256::new();
    for (name, contents) in files {
        let hex: String = Sha256::digest(contents).iter().map(|byte| format!("{byte:02x}")).collect();
        listing.update(format!("{hex}  {name}\n"));
    }
    format!("h1:{}", base64::engine::general_purpose::STANDARD.encode(listing.finalize()))
}

pub fn of_mod_file(contents: &[u8]) -> String {
    of_files([("go.mod".to_owned(), contents.to_vec())].into_iter())
}

/// The sum that the extracted files of a release really have.
pub fn of_folder(release: Module, folder: &Path) -> String {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    let entries = entries.filter(|entry| !entry.file_type().is_dir());
    let mut names: Vec<String> = entries.map(|entry| files::relative(entry.path(), folder)).collect();
    names.sort();
    let read = |name: &String| fs::read(folder.join(name)).unwrap_or_default();
    of_files(names.iter().map(|name| (format!("{}/{name}", release.argument()), read(name))))
}
