//! The changed declaration behind each error that a move leaves in the project's code.

use super::rows::Row;
use crate::findings::{ChangedDeclaration, CompileError};
use crate::formats::constraint::Platform;
use crate::formats::{Name, distinct};
use crate::types::Symbol;

/// The nearest declaration in an error that differs between an old package and its successor.
/// A whole struct or interface differs in nearly every major, so it is blamed last, and only if the error names it.
pub fn cause(error: &CompileError, rows: &[Row], platform: &Platform) -> Option<ChangedDeclaration> {
    let mut whole = None;
    for symbol in suspects(error) {
        for row in rows {
            let Some(changed) = change_of(symbol, row, platform) else { continue };
            let is_whole = changed.before.as_deref().is_some_and(is_composite)
                && changed.after.as_deref().is_some_and(is_composite);
            if !is_whole {
                return Some(changed);
            }
            if whole.is_none() && error.message.contains(&format!(".{}", symbol.name)) {
                whole = Some(changed);
            }
        }
    }
    whole
}

/// What may have changed, the likeliest first: the method that the message names, the involved symbols, and
/// the types of which those are members.
fn suspects(error: &CompileError) -> Vec<Symbol> {
    let involved = error.involved.iter().map(|&[package, name, member]| Symbol { package, name, member });
    let mut suspects = Vec::new();
    if let Some((_, rest)) = error.message.split_once("(method ") {
        let member = Name::from(rest.split(' ').next().unwrap_or_default());
        suspects.extend(involved.clone().map(|symbol| Symbol { member, ..symbol }));
    }
    suspects.extend(involved.clone());
    suspects.extend(involved.map(|symbol| Symbol { member: Name::default(), ..symbol }));
    distinct(suspects)
}

/// How a symbol of the row's successor differs from that of its old package, if it does.
fn change_of(symbol: Symbol, row: &Row, platform: &Platform) -> Option<ChangedDeclaration> {
    let new = row.successor.package().filter(|new| new.path == symbol.package)?;
    let before = row.old.declarations(platform).get(symbol.name, symbol.member);
    let after = new.declarations(platform).get(symbol.name, symbol.member);
    if before.as_deref().map(words) == after.as_deref().map(words) {
        return None;
    }
    Some(ChangedDeclaration {
        module: new.module,
        package: new.path,
        name: symbol.short_name(),
        before,
        after,
        successor: None,
    })
}

fn is_composite(declaration: &str) -> bool {
    declaration.starts_with("type ") && declaration.ends_with('}')
}

/// A declaration without what is only spelling, such as the names of parameters.
fn words(declaration: &str) -> Vec<String> {
    let text = declaration.replace("interface{}", "any");
    text.split_inclusive(['(', ',']).map(|piece| without_name(piece.trim()).to_owned()).collect()
}

/// A parameter without its name.
fn without_name(piece: &str) -> &str {
    let Some((first, rest)) = piece.split_once(' ') else { return piece };
    let is_name =
        first != "chan" && first != "func" && first.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_name { rest } else { piece }
}
