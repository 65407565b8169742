//! Changes import lines, and nothing else.

use std::ops::Range;

use super::imports::Importer;
use super::successors::Row;
use crate::error::Result;
use crate::formats::{declarations, tokens};
use crate::io::{Go, gofmt};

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

/// The new text of each file. gofmt sorts the declarations that change, and sees nothing else.
pub fn rewrite(go: &Go, importers: &[Importer], rows: &[Row]) -> Result<Vec<String>> {
    let changes: Vec<_> = importers.iter().map(|importer| changed_declarations(importer, rows)).collect();
    let pieces = changes
        .iter()
        .flatten()
        .map(|(_, new)| ("an import declaration".to_owned(), format!("{HEAD}{new}\n")));
    let mut formatted = gofmt::format(go, &pieces.collect::<Vec<_>>())?.into_iter();
    let rewritten = |(importer, changes): (&Importer, &Vec<(Range<usize>, String)>)| {
        let (mut text, pieces): (_, Vec<String>) =
            (importer.text.clone(), formatted.by_ref().take(changes.len()).collect());
        for ((span, _), piece) in changes.iter().zip(pieces).rev() {
            let newline = if text[span.clone()].contains("\r\n") { "\r\n" } else { "\n" };
            text.replace_range(
                span.clone(),
                &piece.trim_start_matches(HEAD).trim_end().replace('\n', newline),
            );
        }
        text
    };
    Ok(importers.iter().zip(&changes).map(rewritten).collect())
}
