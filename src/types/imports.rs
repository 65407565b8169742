//! What go refuses about imports, and which missing names are only left out of this build.
//! Mirrors the checks of cmd/go/internal/load.

use super::build::{Build, Link};
use super::outline::{Outline, Parsed};
use super::outlines::{Outlines, PackageId};
use super::source::{self, Files};
use super::verdict::{ErrorKind, Exclusion, Position, Symbol, TypeError};
use crate::formats::module::is_within;
use crate::formats::{Map, Name};

pub fn faults(build: &Build, outlines: &Outlines, index: usize, outline: &Outline) -> Vec<TypeError> {
    let unit = &build.units[index];
    let fault = |&(path, position): &(Name, Position)| {
        let (link, imported) = (unit.link(path), PackageId::Unit(index).imported(build, path));
        let excluded = match (link, imported) {
            (Some(Link::Excluded(exclusion)), _) => Some(exclusion),
            (None, Some(standard))
                if outlines.get(build, standard).is_ok_and(|read| read.files.is_empty()) =>
            {
                Some(Some(Exclusion::Tags))
            }
            _ => None,
        };
        let is_own_package = unit.files == Files::ExternalTests && path == unit.path;
        let (kind, text) = match link {
            Some(Link::Absent) => return None,
            Some(Link::Cycle) => {
                (ErrorKind::Import, format!("import cycle not allowed: {path} leads back to this package"))
            }
            _ if !may_import(unit.path, path) => {
                (ErrorKind::Import, format!("use of internal package {path} not allowed"))
            }
            _ if excluded.is_some() => {
                (ErrorKind::NoFiles, format!("build constraints exclude all Go files in {path}"))
            }
            Some(Link::Unit(target)) if build.units[target].name == "main" && !is_own_package => {
                (ErrorKind::Import, format!("import \"{path}\" is a program, not an importable package"))
            }
            _ => return None,
        };
        Some(TypeError {
            exclusion: excluded.flatten(),
            ..position.error(kind, text, vec![Symbol::whole(path)])
        })
    };
    outline.imports.iter().filter_map(fault).collect()
}

/// The last `internal` element of a path counts.
fn may_import(importer: Name, path: Name) -> bool {
    let enclosed = format!("/{path}/");
    enclosed.rfind("/internal/").is_none_or(|at| at > 0 && is_within(&importer, &enclosed[1..at]))
}

/// Notes on each error whether a file that this build leaves out declares what it misses.
pub fn explain_exclusions(build: &Build, outlines: &Outlines, unit: usize, errors: &mut [TypeError]) {
    let mut left_out: Map<Name, Map<(Name, Name), Exclusion>> = Map::default();
    for error in
        errors.iter_mut().filter(|error| matches!(error.kind, ErrorKind::Missing | ErrorKind::Mismatch))
    {
        let Some(&nearest) = error.involved.nearest() else { continue };
        let is_missed = |symbol: &&Symbol| match error.kind {
            ErrorKind::Missing => {
                symbol.member == nearest.member && (!symbol.member.is_empty() || symbol.name == nearest.name)
            }
            _ => {
                !symbol.member.is_empty()
                    && error.text.contains(&format!("missing method {})", symbol.member))
            }
        };
        error.exclusion = error.involved.iter().filter(is_missed).find_map(|symbol| {
            let package = build.package_for(unit, symbol.package)?;
            let names =
                left_out.entry(symbol.package).or_insert_with(|| names_left_out(build, outlines, package));
            names.get(&(symbol.name, symbol.member)).copied()
        });
    }
}

/// Each name, or type and method, that excluded files declare.
fn names_left_out(build: &Build, outlines: &Outlines, package: PackageId) -> Map<(Name, Name), Exclusion> {
    let (platform, mut names) = (&outlines.platform, Map::default());
    let Some(unit) = build.unit(package) else { return names };
    let files = source::read(&unit.folder(), unit.files, &|_| true).unwrap_or_default();
    for file in files.iter().filter(|file| !platform.builds(&file.condition)) {
        let Some(exclusion) = source::exclusion(&file.condition, platform) else { continue };
        for declaration in Parsed::new(file).declarations {
            for name in declaration.names.iter().map(|name| Name::from(name.text)) {
                let key =
                    declaration.receiver.map_or((name, Name::default()), |receiver| (receiver.into(), name));
                let known = names.entry(key).or_insert(exclusion);
                *known = exclusion.min(*known);
            }
        }
    }
    names
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_internal_package_belongs_to_the_tree_above_it() {
        for (importer, path, expected) in [
            ("a/b", "a/internal/x", true),
            ("a", "a/internal", true),
            ("ab", "a/internal/x", false),
            ("a/b", "a/internal/x/internal/y", false),
            ("a", "internal/abi", false),
            ("b", "a/internals", true),
        ] {
            assert_eq!(super::may_import(importer.into(), path.into()), expected, "{importer} {path}");
        }
    }
}
