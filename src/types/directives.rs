//! What the compiler asks of `//go:embed` and `//go:linkname`, and of a function without a body.

use std::cell::LazyCell;

use super::parsed::{Parsed, declares};
use super::source;
use super::verdict::{ErrorKind, Pull, Symbol, TypeError};
use crate::formats::constraint::Platform;
use crate::formats::declarations::Sort;
use crate::formats::module::looks_standard;
use crate::formats::{Name, embed, tokens};
use crate::io::Folder;

pub const LINKNAME: &str = "//go:linkname ";

struct Linkname<'a> {
    local: &'a str,
    /// Empty if the line names none.
    target: &'a str,
}

fn linknames<'a>(file: &Parsed<'a>) -> impl Iterator<Item = Linkname<'a>> {
    file.tokens.directives.iter().filter_map(|line| {
        let mut words = line.strip_prefix(LINKNAME)?.split_whitespace();
        Some(Linkname { local: words.next()?, target: words.next().unwrap_or_default() })
    })
}

pub fn faults(files: &[Parsed], folder: &Folder, platform: &Platform) -> Vec<TypeError> {
    let mut faults = missing_bodies(files);
    if !faults.is_empty() && may_have_bodies_elsewhere(files, folder, platform) {
        faults.clear();
    }
    faults.extend(empty_embeds(files, folder));
    faults
}

/// Whether the package has code in another language, such as C or assembly.
fn may_have_bodies_elsewhere(files: &[Parsed], folder: &Folder, platform: &Platform) -> bool {
    if files.iter().any(|file| file.has_import("\"C\"")) {
        return true;
    }
    let names = folder.names().unwrap_or_default();
    !source::foreign_files(folder, &names, platform).is_empty()
}

fn missing_bodies(files: &[Parsed]) -> Vec<TypeError> {
    let mut faults = Vec::new();
    for file in files {
        if file.tokens.directives.iter().any(|line| line.starts_with("//go:wasmimport")) {
            continue;
        }
        for declaration in &file.declarations {
            if declaration.sort != (Sort::Function { has_body: false }) {
                continue;
            }
            let name = declaration.names[0].text;
            let is_linked = files.iter().flat_map(linknames).any(|linkname| linkname.local == name);
            if !is_linked {
                let text = "missing function body".to_owned();
                faults.push(file.position(name).error(ErrorKind::Local, text, Vec::new()));
            }
        }
    }
    faults
}

fn empty_embeds(files: &[Parsed], folder: &Folder) -> Vec<TypeError> {
    let present = LazyCell::new(|| folder.names_below());
    let mut faults = Vec::new();
    for file in files.iter().filter(|file| file.has_import("\"embed\"")) {
        for line in &file.tokens.directives {
            for pattern in embed::patterns(line) {
                if present.iter().any(|name| embed::takes(&pattern, name)) {
                    continue;
                }
                let position = file.position(line[embed::DIRECTIVE.len()..].trim_start());
                let text = format!("pattern {pattern}: no matching files found");
                faults.push(position.error(ErrorKind::Local, text, Vec::new()));
            }
        }
    }
    faults
}

/// The names that the package takes from the standard library with `//go:linkname`.
pub fn pulls(files: &[Parsed]) -> Vec<Pull> {
    // Skimmed files lack most words of their bodies.
    let tokens = LazyCell::new(|| {
        Vec::from_iter(files.iter().flat_map(|parsed| tokens::scan(&parsed.file.text).list))
    });
    let mut pulls = Vec::new();
    for file in files {
        for linkname in linknames(file) {
            let local = linkname.local;
            // The linker looks only at a name that the package refers to, apart from declaring it.
            if let Some(pull) = pull(files, file, linkname)
                && tokens.iter().filter(|token| token.text == local).count() >= 2
            {
                pulls.push(pull);
            }
        }
    }
    pulls
}

fn pull(files: &[Parsed], file: &Parsed, Linkname { local, target }: Linkname) -> Option<Pull> {
    let (package, name) = target.split_once('.')?;
    if !looks_standard(&format!("{package}/{name}")) {
        return None;
    }
    let declared = files.iter().flat_map(|file| &file.declarations).find(|found| declares(found, local))?;
    // A function with a body is given to the other package, and not taken from it.
    if declared.sort == (Sort::Function { has_body: true }) {
        return None;
    }
    Some(Pull {
        target: Symbol { package: package.into(), name: name.into(), member: Name::default() },
        is_function: declared.sort != Sort::Other,
        position: file.position(local),
    })
}
