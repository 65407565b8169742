//! Changes import lines, and nothing else.

use std::ops::Range;

use super::imports::Importer;
use super::rows::Row;
use crate::error::{Error, Result};
use crate::formats::text::line_ending;
use crate::formats::{declarations, tokens};
use crate::io::files;
use crate::io::go::gofmt;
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

/// The files that change, each with its new text. gofmt sorts the declarations that change, and sees nothing else.
pub fn rewrite<'a>(
    project: &Project,
    importers: &'a [Vec<Importer>],
    rows: &[Row],
) -> Result<Vec<(&'a Importer, String)>> {
    let Some(go) = &project.go else { return Ok(Vec::new()) };
    let mut changes: Vec<_> =
        importers.iter().flatten().map(|importer| (importer, changed_declarations(importer, rows))).collect();
    changes.retain(|(_, declarations)| !declarations.is_empty());
    let pieces = changes
        .iter()
        .flat_map(|(_, declarations)| declarations)
        .map(|(_, new)| ("an import declaration".to_owned(), format!("{HEAD}{new}\n")));
    let mut formatted = gofmt::format(go, &pieces.collect::<Vec<_>>())?.into_iter();
    let rewritten = |(importer, declarations): (&'a Importer, Vec<(Range<usize>, String)>)| {
        let mut text = importer.text.clone();
        // Bytes that are not UTF-8 would not survive being written back.
        if text.contains(char::REPLACEMENT_CHARACTER) && files::read_mod_file(&importer.path).is_err() {
            return Err(Error::Refused(format!("{} is not UTF-8", project.name_of(&importer.path))));
        }
        let pieces: Vec<String> = formatted.by_ref().take(declarations.len()).collect();
        for ((span, _), piece) in declarations.into_iter().zip(pieces).rev() {
            let old = &importer.text[span.clone()];
            let newline = line_ending(if old.contains('\n') { old } else { &importer.text });
            text.replace_range(span, &piece.trim_start_matches(HEAD).trim_end().replace('\n', newline));
        }
        Ok((importer, text))
    };
    changes.into_iter().map(rewritten).collect()
}
