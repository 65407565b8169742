//! Changes import lines, and nothing else.

use std::ops::Range;

use super::imports::Importer;
use super::rows::Row;
use crate::error::{Error, Result};
use crate::formats::text::line_ending;
use crate::formats::{declarations, tokens};
use crate::io::go::gofmt;
use crate::io::{EditedFile, SourceEdits, TextEdit, files};
use crate::resolve::Project;

const HEAD: &str = "package p\n\n";

/// Where a part of a text stands in it.
fn span_of(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr() as usize - text.as_ptr() as usize;
    start..start + part.len()
}

/// Each import declaration that changes, with its new text. A package whose name changes keeps the old one
/// as an alias, so no name in the file changes and none can collide.
fn changed_declarations(importer: &Importer, rows: &[Row]) -> Vec<(Range<usize>, String)> {
    let (text, list) = (&importer.text, tokens::scan(&importer.text).list);
    let changed = |statement: &[tokens::Token]| {
        let span =
            span_of(text, statement[0].text).start..span_of(text, statement[statement.len() - 1].text).end;
        let mut new = text[span.clone()].to_owned();
        for import in declarations::read(statement).0.iter().rev() {
            let row = rows
                .iter()
                .find(|row| row.old.path == import.package() && importer.packages.contains(&row.old.path));
            let Some((old, successor)) =
                row.and_then(|row| Some((&row.old.surface, row.successor.package()?)))
            else {
                continue;
            };
            let alias = if import.name.is_none() && old.name != successor.surface.name {
                format!("{} ", old.name)
            } else {
                String::new()
            };
            let place = span_of(text, import.path.text);
            new.replace_range(
                place.start - span.start..place.end - span.start,
                &format!("{alias}\"{}\"", successor.path),
            );
        }
        (new != text[span.clone()]).then_some((span, new))
    };
    tokens::statements(&list).filter(|statement| statement[0].text == "import").filter_map(changed).collect()
}

/// The edits that move the imports. gofmt sorts the declarations that change, and sees nothing else.
pub fn rewrite(project: &Project, importers: &[Vec<Importer>], rows: &[Row]) -> Result<SourceEdits> {
    let Some(go) = &project.go else { return Ok(SourceEdits::default()) };
    let mut changes = Vec::new();
    let mut pieces = Vec::new();
    for importer in importers.iter().flatten() {
        let declarations = changed_declarations(importer, rows);
        if declarations.is_empty() {
            continue;
        }
        // Bytes that are not UTF-8 would not survive being written back.
        if importer.text.contains(char::REPLACEMENT_CHARACTER)
            && files::read_mod_file(&importer.path).is_err()
        {
            return Err(Error::Refused(format!("{} is not UTF-8", project.name_of(&importer.path))));
        }
        for (_, new) in &declarations {
            pieces.push(("an import declaration".to_owned(), format!("{HEAD}{new}\n")));
        }
        changes.push((importer, declarations));
    }
    let mut formatted = gofmt::format(go, &pieces)?.into_iter();
    let mut edited = Vec::new();
    for (importer, declarations) in changes {
        let mut edits = Vec::new();
        for ((range, _), piece) in declarations.into_iter().zip(&mut formatted) {
            let old = &importer.text[range.clone()];
            let newline = line_ending(if old.contains('\n') { old } else { &importer.text });
            let text = piece.trim_start_matches(HEAD).trim_end().replace('\n', newline);
            edits.push(TextEdit { range, text });
        }
        edited.push(EditedFile::new(importer.path.clone(), importer.text.clone(), edits));
    }
    Ok(SourceEdits::new(edited))
}
