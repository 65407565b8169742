//! The changed declaration behind each error that a move leaves in the project's code.

use super::rows::Row;
use crate::findings::{ChangedDeclaration, CompileError};
use crate::formats::constraint::Platform;
use crate::formats::{Name, distinct};

/// The nearest declaration in an error that differs between an old package and its successor.
/// A whole struct or interface differs in nearly every major, so it is blamed last, and only if the error names it.
pub fn cause(error: &CompileError, rows: &[Row], platform: &Platform) -> Option<ChangedDeclaration> {
    let method = error.message.split_once("(method ").and_then(|(_, rest)| rest.split(' ').next());
    let with_member =
        |member: Name| error.involved.iter().map(move |&[package, name, _]| [package, name, member]);
    let symbols = method
        .into_iter()
        .flat_map(|method| with_member(method.into()))
        .chain(error.involved.iter().copied())
        .chain(with_member(Name::default()));
    let mut changed = Vec::new();
    for [package, name, member] in distinct(symbols) {
        for row in rows {
            let Some(new) = row.successor.package().filter(|new| new.path == package) else { continue };
            let [before, after] = [&row.old, new].map(|side| side.declarations(platform).get(name, member));
            let is_whole = [&before, &after].iter().all(|text| text.as_deref().is_some_and(is_composite));
            if before.as_deref().map(words) != after.as_deref().map(words)
                && (!is_whole || error.message.contains(&format!(".{name}")))
            {
                let name = if member.is_empty() { name.to_string() } else { format!("{name}.{member}") };
                changed.push((
                    is_whole,
                    ChangedDeclaration { module: new.module, package, name, before, after },
                ));
            }
        }
    }
    changed.into_iter().min_by_key(|(is_whole, _)| *is_whole).map(|(_, changed)| changed)
}

fn is_composite(declaration: &str) -> bool {
    declaration.starts_with("type ") && declaration.ends_with('}')
}

/// A declaration without what is only spelling, such as the names of parameters.
fn words(declaration: &str) -> Vec<String> {
    let text = declaration.replace("interface{}", "any");
    let is_name = |word: &str| word != "chan" && word.chars().all(|c| c.is_alphanumeric() || c == '_');
    let without_name = |piece: &str| match piece.trim().split_once(' ') {
        Some((name, rest)) if is_name(name) && name != "func" => rest.to_owned(),
        _ => piece.trim().to_owned(),
    };
    text.split_inclusive(['(', ',']).map(without_name).collect()
}
