//! What go refuses about imports, and which missing names are only left out of this build.
//! Mirrors the checks of cmd/go/internal/load.

use super::build::Build;
use super::outline::Outline;
use super::outlines::{Outlines, PackageId};
use super::parsed::Parsed;
use super::source::{self, Files};
use super::unit::{Link, UnitId};
use super::verdict::{ErrorKind, Exclusion, Symbol, TypeError};
use crate::formats::module::is_within;
use crate::formats::{Map, Name};

pub fn faults(build: &Build, outlines: &Outlines, unit: UnitId, outline: &Outline) -> Vec<TypeError> {
    let mut faults = Vec::new();
    for &(path, position) in &outline.imports {
        let link = build.units[unit].link(path).or_else(|| excluded_standard(build, outlines, unit, path));
        let Some((kind, text)) = refusal(build, unit, path, link) else { continue };
        let mut fault = position.error(kind, text, vec![Symbol::whole(path)]);
        if let Some(Link::Excluded(exclusion)) = link {
            fault.exclusion = exclusion;
        }
        faults.push(fault);
    }
    faults
}

/// A link for a standard package that has no file for this build, such as syscall/js.
fn excluded_standard(build: &Build, outlines: &Outlines, unit: UnitId, path: Name) -> Option<Link> {
    let package = PackageId::Unit(unit).imported(build, path)?;
    let outline = outlines.get(build, package).ok()?;
    outline.files.is_empty().then_some(Link::Excluded(Some(Exclusion::Tags)))
}

/// What go says against one import, if anything.
fn refusal(build: &Build, unit: UnitId, path: Name, link: Option<Link>) -> Option<(ErrorKind, String)> {
    let unit = &build.units[unit];
    let is_under_test = unit.files == Files::ExternalTests && path == unit.path;
    match link {
        Some(Link::Absent) => None,
        Some(Link::Cycle) => {
            Some((ErrorKind::Import, format!("import cycle not allowed: {path} leads back to this package")))
        }
        _ if !may_import(unit.path, path) => {
            Some((ErrorKind::Import, format!("use of internal package {path} not allowed")))
        }
        Some(Link::Excluded(_)) => {
            Some((ErrorKind::NoFiles, format!("build constraints exclude all Go files in {path}")))
        }
        Some(Link::Unit(target)) if build.units[target].name == "main" && !is_under_test => {
            Some((ErrorKind::Import, format!("import \"{path}\" is a program, not an importable package")))
        }
        Some(Link::Unit(_)) | None => None,
    }
}

/// The last `internal` element of a path counts.
fn may_import(importer: Name, path: Name) -> bool {
    let enclosed = format!("/{path}/");
    enclosed.rfind("/internal/").is_none_or(|at| at > 0 && is_within(&importer, &enclosed[1..at]))
}

/// By name and member, what the excluded files of a package declare. The member is empty except for a method.
type LeftOut = Map<(Name, Name), Exclusion>;

/// Notes on each error whether a file that this build leaves out declares what it misses.
pub fn explain_exclusions(build: &Build, outlines: &Outlines, unit: UnitId, errors: &mut [TypeError]) {
    let mut by_package: Map<Name, LeftOut> = Map::default();
    for error in errors {
        let exclusion = error.involved.iter().filter(|symbol| is_missed(symbol, error)).find_map(|symbol| {
            let package = build.package_for(unit, symbol.package)?;
            let names =
                by_package.entry(symbol.package).or_insert_with(|| left_out(build, outlines, package));
            names.get(&(symbol.name, symbol.member)).copied()
        });
        error.exclusion = exclusion.or(error.exclusion);
    }
}

/// Whether the error says that this symbol, which it involves, does not exist.
fn is_missed(symbol: &Symbol, error: &TypeError) -> bool {
    let Some(nearest) = error.involved.nearest() else { return false };
    let is_member = !symbol.member.is_empty();
    match error.kind {
        ErrorKind::Missing => symbol.member == nearest.member && (is_member || symbol.name == nearest.name),
        ErrorKind::Mismatch => {
            is_member && error.text.contains(&format!("missing method {})", symbol.member))
        }
        _ => false,
    }
}

/// Whether a declaration in the excluded files of its package mentions the member. That covers a field too.
pub fn is_member_left_out(build: &Build, outlines: &Outlines, unit: UnitId, symbol: Symbol) -> bool {
    if symbol.member.is_empty() {
        return false;
    }
    let Some(unit) = build.package_for(unit, symbol.package).and_then(|package| build.unit(package)) else {
        return false;
    };
    for file in source::left_out(&unit.folder(), unit.files, &outlines.platform).unwrap_or_default() {
        let declarations = Parsed::new(&file).declarations;
        if declarations.iter().flat_map(|found| &found.tokens).any(|token| symbol.member == token.text) {
            return true;
        }
    }
    false
}

fn left_out(build: &Build, outlines: &Outlines, package: PackageId) -> LeftOut {
    let mut names = LeftOut::default();
    let Some(unit) = build.unit(package) else { return names };
    for file in source::left_out(&unit.folder(), unit.files, &outlines.platform).unwrap_or_default() {
        let Some(exclusion) = source::exclusion(&file.condition, &outlines.platform) else { continue };
        for declaration in Parsed::new(&file).declarations {
            for name in &declaration.names {
                let key = match declaration.receiver {
                    Some(receiver) => (receiver.into(), name.text.into()),
                    None => (name.text.into(), Name::default()),
                };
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
