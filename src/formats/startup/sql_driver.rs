//! The names that a package gives to `sql.Register` while it is initialised.

use super::{Claim, GoFile, calls, qualifier_of, statements};
use crate::formats::declarations;
use crate::formats::tokens::{self, Token};

pub const PACKAGE: &str = "database/sql";

pub fn claims(file: &GoFile, package: &dyn Fn() -> Vec<String>) -> Vec<Claim> {
    if !file.text.contains(".Register(") || !file.text.contains(PACKAGE) {
        return Vec::new();
    }
    let (list, texts) = (tokens::scan(file.text).list, package());
    let Some(qualifier) = qualifier_of(&declarations::read(&list).0, PACKAGE) else { return Vec::new() };
    let files: Vec<Vec<Token>> = texts.iter().map(|text| tokens::scan(text).list).collect();
    let initialisers = || {
        files
            .iter()
            .flat_map(|list| statements(list))
            .filter(|(name, code)| *name == "init" || code[0].text == "var")
    };
    let is_called_at_start = |name: &str| {
        let is_plain_call =
            |three: &[Token]| !three[0].is(b'.') && three[1].text == name && three[2].is(b'(');
        initialisers().any(|(other, code)| {
            (other == "init" || !code.iter().any(|token| token.text == "func"))
                && code.windows(3).any(is_plain_call)
        })
    };
    let runs_at_start = |(name, code): &(&str, &[Token])| match code[0].text {
        "func" => !code[1].is(b'(') && (*name == "init" || is_called_at_start(name)),
        // A function that is only kept in a variable is not run.
        _ => matches!(code, [.., open, close] if open.is(b'(') && close.is(b')')),
    };
    // Code that looks at the registered drivers first takes care not to register twice.
    let unguarded = statements(&list)
        .filter(runs_at_start)
        .filter(|(_, code)| calls(code, &qualifier, "Drivers").next().is_none());
    let names = unguarded.flat_map(|(_, code)| {
        calls(&without_stored_functions(code), &qualifier, "Register")
            .filter_map(|arguments| name_in(arguments, &files))
            .collect::<Vec<_>>()
    });
    names.map(Claim::SqlDriver).collect()
}

/// A function that is assigned, or is the value of a field, is kept for later.
fn without_stored_functions<'a>(mut code: &[Token<'a>]) -> Vec<Token<'a>> {
    let mut run = Vec::new();
    while let [token, rest @ ..] = code {
        run.push(*token);
        let is_stored =
            (token.is(b'=') || token.is(b':')) && rest.first().is_some_and(|next| next.text == "func");
        let body = is_stored.then(|| rest.iter().position(|token| token.is(b'{'))).flatten();
        let after = body.map(|at| &rest[at + tokens::bracketed_length(&rest[at..])..]);
        code = after.filter(|after| !after.first().is_some_and(|next| next.is(b'('))).unwrap_or(rest);
    }
    run
}

/// The first argument, if it is a string or a name that the package sets to one.
fn name_in(arguments: &[Token], files: &[Vec<Token>]) -> Option<String> {
    let [_, first, comma, ..] = arguments else { return None };
    let is_string = |token: &Token| token.text.starts_with(['"', '`']);
    let declared = || {
        let lines = files
            .iter()
            .flat_map(|list| tokens::statements(list))
            .filter(|statement| matches!(statement[0].text, "const" | "var"));
        let mut lines = lines.flat_map(|statement| {
            statement[1..].split(|token| token.kind == tokens::Kind::End || token.is(b'(') || token.is(b')'))
        });
        lines.find_map(|line| match line {
            [name, .., equals, value] if name.text == first.text && equals.is(b'=') && is_string(value) => {
                Some(*value)
            }
            _ => None,
        })
    };
    let value = Some(*first).filter(is_string).or_else(declared).filter(|_| comma.is(b','))?;
    Some(value.text.trim_matches(['"', '`']).to_owned()).filter(|name| !name.is_empty())
}
