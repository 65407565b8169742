//! What the compiler asks of `//go:embed` and `//go:linkname`, and of a function without a body.

use super::outline::Parsed;
use super::source;
use super::verdict::{ErrorKind, Position, Pull, Symbol, TypeError};
use crate::formats::constraint::Platform;
use crate::formats::declarations::Sort;
use crate::formats::module::looks_standard;
use crate::formats::{Name, embed};
use crate::io::Folder;

pub const LINKNAME: &str = "//go:linkname ";

impl Parsed<'_> {
    fn position(&self, part: &str) -> Position {
        Position::of(self.file.name, &self.file.text, part)
    }

    /// Each `//go:linkname` with its local name and its target, which may be empty.
    fn linknames(&self) -> impl Iterator<Item = (&str, &str)> {
        let lines = self.tokens.directives.iter().filter_map(|line| line.strip_prefix(LINKNAME));
        lines
            .map(str::split_whitespace)
            .filter_map(|mut words| Some((words.next()?, words.next().unwrap_or(""))))
    }
}

pub fn faults(files: &[Parsed], folder: &Folder, platform: &Platform) -> Vec<TypeError> {
    let mut faults = missing_bodies(files);
    let uses_cgo = files.iter().flat_map(|file| &file.imports).any(|import| import.path.text == "\"C\"");
    let has_foreign_code = || {
        let names = folder.names().unwrap_or_default();
        !source::foreign_files(folder, &names, platform).is_empty()
    };
    if !faults.is_empty() && (uses_cgo || has_foreign_code()) {
        faults.clear();
    }
    faults.extend(empty_embeds(files, folder));
    faults
}

fn missing_bodies(files: &[Parsed]) -> Vec<TypeError> {
    let mut faults = Vec::new();
    for file in files
        .iter()
        .filter(|file| !file.tokens.directives.iter().any(|line| line.starts_with("//go:wasmimport")))
    {
        let bodiless =
            file.declarations.iter().filter(|found| found.sort == Sort::Function { has_body: false });
        let is_linked = |name: &str| files.iter().flat_map(Parsed::linknames).any(|(local, _)| local == name);
        for name in bodiless.map(|found| found.names[0].text).filter(|name| !is_linked(name)) {
            faults.push(file.position(name).error(
                ErrorKind::Local,
                "missing function body".into(),
                Vec::new(),
            ));
        }
    }
    faults
}

fn empty_embeds(files: &[Parsed], folder: &Folder) -> Vec<TypeError> {
    let present = std::cell::LazyCell::new(|| folder.names_below());
    let mut faults = Vec::new();
    for file in files.iter().filter(|file| file.imports.iter().any(|import| import.path.text == "\"embed\""))
    {
        for line in &file.tokens.directives {
            let patterns = embed::patterns(line);
            for pattern in
                patterns.iter().filter(|pattern| !present.iter().any(|name| embed::takes(pattern, name)))
            {
                let text = format!("pattern {pattern}: no matching files found");
                faults.push(file.position(line[embed::DIRECTIVE.len()..].trim_start()).error(
                    ErrorKind::Local,
                    text,
                    Vec::new(),
                ));
            }
        }
    }
    faults
}

/// The linker looks only at those that the package refers to.
pub fn pulls(files: &[Parsed]) -> Vec<Pull> {
    let pull = |file: &Parsed, local: &str, target: &str| {
        let (package, name) =
            target.split_at(target.find('.').filter(|_| looks_standard(&target.replacen('.', "/", 1)))?);
        let mut declarations = files.iter().flat_map(|file| &file.declarations);
        let declared = declarations
            .find(|found| found.receiver.is_none() && found.names.iter().any(|name| name.text == local))?;
        let mentions =
            files.iter().flat_map(|file| &file.tokens.list).filter(|token| token.text == local).count();
        (mentions > 1 && declared.sort != Sort::Function { has_body: true }).then(|| Pull {
            target: Symbol { package: package.into(), name: name[1..].into(), member: Name::default() },
            is_function: declared.sort != Sort::Other,
            position: file.position(local),
        })
    };
    files
        .iter()
        .flat_map(|file| file.linknames().filter_map(|(local, target)| pull(file, local, target)))
        .collect()
}
