//! Changes import lines, and nothing else.

use std::ops::Range;

use super::imports::Importer;
use super::rows::Row;
use crate::error::{Error, Result};
use crate::formats::declarations::{self, Import};
use crate::formats::text::line_ending;
use crate::formats::tokens::{self, Token};
use crate::io::go::gofmt;
use crate::io::{EditedFile, SourceEdits, TextEdit, files};
use crate::resolve::Project;

/// What makes a Go file of an import declaration, for gofmt.
const HEAD: &str = "package p\n\n";

/// The edits that move the imports. gofmt sorts the declarations that change, and sees nothing else.
pub fn rewrite(project: &Project, importers: &[Importer], rows: &[&Row]) -> Result<SourceEdits> {
    let Some(go) = &project.go else { return Ok(SourceEdits::default()) };
    let mut changes = Vec::new();
    let mut pieces = Vec::new();
    for importer in importers {
        let edits = changed_declarations(importer, rows);
        if edits.is_empty() {
            continue;
        }
        check_encoding(project, importer)?;
        for edit in &edits {
            pieces.push(("an import declaration".to_owned(), format!("{HEAD}{}\n", edit.text)));
        }
        changes.push((importer, edits));
    }
    let mut formatted = gofmt::format(go, &pieces)?.into_iter();
    let mut edited = Vec::new();
    for (importer, mut edits) in changes {
        for (edit, piece) in edits.iter_mut().zip(&mut formatted) {
            let old = &importer.text[edit.range.clone()];
            let newline = line_ending(if old.contains('\n') { old } else { &importer.text });
            edit.text = piece.trim_start_matches(HEAD).trim_end().replace('\n', newline);
        }
        edited.push(EditedFile::new(importer.path.clone(), importer.text.clone(), edits));
    }
    Ok(SourceEdits::new(edited))
}

/// Bytes that are not UTF-8 would not survive being written back.
fn check_encoding(project: &Project, importer: &Importer) -> Result<()> {
    if importer.text.contains(char::REPLACEMENT_CHARACTER) && files::read_mod_file(&importer.path).is_err() {
        return Err(Error::Refused(format!("{} is not UTF-8", project.name_of(&importer.path))));
    }
    Ok(())
}

/// One edit for each import declaration that changes, not yet formatted.
fn changed_declarations(importer: &Importer, rows: &[&Row]) -> Vec<TextEdit> {
    let list = tokens::scan(&importer.text).list;
    tokens::statements(&list)
        .filter(|statement| statement[0].text == "import")
        .filter_map(|statement| changed_declaration(importer, statement, rows))
        .collect()
}

fn changed_declaration(importer: &Importer, statement: &[Token], rows: &[&Row]) -> Option<TextEdit> {
    let start = span_of(&importer.text, statement.first()?.text).start;
    let end = span_of(&importer.text, statement.last()?.text).end;
    let old = &importer.text[start..end];
    let mut new = old.to_owned();
    let (imports, _) = declarations::read(statement);
    // The last goes first, so that the places of the others stay valid.
    for import in imports.iter().rev() {
        if importer.packages.contains(&import.package())
            && let Some(moved) = moved_import(import, rows)
        {
            new.replace_range(span_of(old, import.path.text), &moved);
        }
    }
    (new != old).then_some(TextEdit { range: start..end, text: new })
}

/// What takes the place of an import's path. A package whose name changes keeps the old one as an alias, so
/// no name in the file changes and none can collide.
fn moved_import(import: &Import, rows: &[&Row]) -> Option<String> {
    let package = import.package();
    let row = rows.iter().find(|row| row.old.path == package)?;
    let successor = row.successor.package()?;
    let old_name = &row.old.surface.name;
    if import.name.is_none() && *old_name != successor.surface.name {
        return Some(format!("{old_name} \"{}\"", successor.path));
    }
    Some(format!("\"{}\"", successor.path))
}

/// Where a slice of a text stands in it.
fn span_of(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr() as usize - text.as_ptr() as usize;
    start..start + part.len()
}
