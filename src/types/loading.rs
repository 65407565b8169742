//! What makes go refuse a package before it compiles anything. Mirrors go/build and cmd/go/internal/load.

use super::outline::Outline;
use super::source;
use super::unit::Unit;
use super::verdict::{ErrorKind, Exclusion, Position, Symbol, TypeError};
use crate::formats::constraint::{self, Platform};
use crate::formats::language::Language;
use crate::formats::{Name, header};
use crate::io::Folder;

pub fn faults(unit: &Unit, outline: &Outline, platform: &Platform) -> Vec<TypeError> {
    let mut faults = Vec::new();
    let folder = unit.folder();
    let names = folder.names().unwrap_or_default();
    // The import scan has seen the start of every Go file, which saves reading the tests of a sound package.
    if unit.package().is_some_and(|package| package.has_odd_file) {
        faults.extend(bad_headers(&folder, &names, unit.name, platform));
    }
    if !outline.uses_cgo {
        faults.extend(code_that_needs_cgo(&folder, &names, platform));
    }
    for name in names {
        // Such a name could be taken for a flag of the compiler.
        let is_unsafe = name.starts_with(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric());
        if is_unsafe && Language::of(&name).is_some() {
            faults.push(fault(&name, format!("invalid input file name {name:?}")));
        }
    }
    faults
}

/// What `go tool` says against a package that a `tool` line names.
pub fn tool_fault(unit: &Unit, outline: &Outline) -> Option<TypeError> {
    if !unit.is_tool {
        return None;
    }
    let Some(first) = outline.files.first() else {
        let text = format!("build constraints exclude all Go files in {}", unit.path);
        let error = Position::default().error(ErrorKind::NoFiles, text, vec![Symbol::whole(unit.path)]);
        return Some(TypeError { exclusion: Some(Exclusion::Tags), ..error });
    };
    if unit.name != "main" {
        return Some(fault(&first.name, format!("tool {} is not a main package", unit.path)));
    }
    if !outline.has_main {
        return Some(fault(&first.name, "function main is undeclared in the main package".into()));
    }
    None
}

fn fault(file: &str, text: String) -> TypeError {
    Position { file: file.into(), line: 1, column: 1 }.error(ErrorKind::Local, text, Vec::new())
}

/// go reads the start of the test files even of a package that is only imported, and stops at a bad one.
/// The type checker reports the same faults in the other files.
fn bad_headers(folder: &Folder, names: &[String], package: Name, platform: &Platform) -> Vec<TypeError> {
    let mut faults = Vec::new();
    for name in names {
        if !name.ends_with(".go") || !platform.builds(&constraint::of_file_name(name)) {
            continue;
        }
        let Ok(text) = folder.read(name) else { continue };
        let header = header::scan(text.as_bytes());
        if header.has_bad_constraint {
            faults.push(fault(name, "parsing //go:build line: it is malformed, or there are several".into()));
            continue;
        }
        if !name.ends_with("_test.go") || !platform.builds(&header.constraint) {
            continue;
        }
        let tested = header.package.strip_suffix("_test").unwrap_or(&header.package);
        if header.is_malformed {
            faults.push(fault(name, "syntax error in the package clause or the imports".into()));
        } else if header.imports.iter().any(|import| import.path == "C") {
            faults.push(fault(name, "use of cgo in test not supported".into()));
        } else if !package.is_empty() && package != tested && package != header.package {
            faults.push(fault(name, format!("found packages {package} and {tested}")));
        }
    }
    faults
}

fn code_that_needs_cgo(folder: &Folder, names: &[String], platform: &Platform) -> Vec<TypeError> {
    let files = source::foreign_files(folder, names, platform);
    if platform.cgo && files.iter().any(|(_, language)| *language == Language::Swig) {
        return Vec::new();
    }
    let mut faults = Vec::new();
    for (name, language) in files {
        // With cgo switched off, go passes over all of these but Fortran.
        let language = match language {
            Language::C if platform.cgo => "C",
            Language::Cpp if platform.cgo => "C++",
            Language::ObjectiveC if platform.cgo => "Objective-C",
            Language::Fortran => "Fortran",
            _ => continue,
        };
        faults.push(fault(name, format!("{language} source files not allowed when not using cgo or SWIG")));
    }
    faults
}
