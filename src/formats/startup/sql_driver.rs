//! The names that a package gives to `sql.Register` while it is initialised.

use super::flow::surely_run;
use super::{Claim, GoFile, assigned, calls, qualifier_of, statements};
use crate::formats::declarations;
use crate::formats::tokens::{self, Kind, Token};

pub const PACKAGE: &str = "database/sql";

pub fn claims(file: &GoFile, package: &dyn Fn() -> Vec<String>) -> Vec<Claim> {
    if !file.text.contains(".Register(") || !file.text.contains(PACKAGE) {
        return Vec::new();
    }
    let (list, texts) = (tokens::scan(file.text).list, package());
    let Some(qualifier) = qualifier_of(&declarations::read(&list).0, PACKAGE) else { return Vec::new() };
    let files: Vec<Vec<Token>> = texts.iter().map(|text| tokens::scan(text).list).collect();
    let mut initialisers = Vec::from_iter(files.iter().flat_map(|list| statements(list)));
    initialisers.retain(|(name, code)| {
        *name == "init" || (code[0].text == "var" && !code.iter().any(|token| token.text == "func"))
    });
    let is_called_at_start = |name: &str| {
        let is_plain_call =
            |three: &[Token]| !three[0].is(b'.') && three[1].text == name && three[2].is(b'(');
        let is_run_once =
            |three: &[Token]| three[0].text == "Do" && three[1].is(b'(') && three[2].text == name;
        initialisers.iter().any(|(_, code)| {
            surely_run(code).windows(3).any(|three| is_plain_call(three) || is_run_once(three))
                && !may_recover(code, &files)
        })
    };
    let runs_at_start = |(name, code): &(&str, &[Token])| match code[0].text {
        "func" => !code[1].is(b'(') && (*name == "init" || is_called_at_start(name)),
        // A function that is only kept in a variable is not run.
        _ => matches!(code, [.., open, close] if open.is(b'(') && close.is(b')')),
    };
    // Code that looks at the registered drivers first, or recovers, is prepared for a name that is taken.
    let unguarded = statements(&list)
        .filter(|(_, code)| calls(code, &qualifier, "Register").next().is_some())
        .filter(runs_at_start)
        .filter(|(_, code)| calls(code, &qualifier, "Drivers").next().is_none())
        .filter(|(_, code)| !may_recover(code, &files));
    let names = unguarded.flat_map(|(_, code)| {
        calls(&surely_run(code), &qualifier, "Register")
            .filter_map(|arguments| name_in(arguments, code, &files))
            .collect::<Vec<_>>()
    });
    names.map(Claim::SqlDriver).collect()
}

/// Whether a function recovers, or defers one of its package that does.
fn may_recover(function: &[Token], files: &[Vec<Token>]) -> bool {
    let recovers = |code: &[Token]| code.iter().any(|token| token.text == "recover");
    let is_deferred =
        |name: &str| function.windows(2).any(|pair| pair[0].text == "defer" && pair[1].text == name);
    let mut others = files.iter().flat_map(|list| statements(list));
    recovers(function) || others.any(|(name, code)| is_deferred(name) && recovers(code))
}

/// Whether a name may have another value than its declaration gives it: it is a parameter, or it is set again.
fn may_vary(name: &str, function: &[Token], files: &[Vec<Token>]) -> bool {
    let mut signature = function.iter().take_while(|token| !token.is(b'{'));
    let is_parameter = function.first().is_some_and(|first| first.text == "func")
        && signature.any(|token| token.text == name);
    let is_set = |three: &[Token]| match three {
        [before, word, _] if before.is(b'&') && word.text == name => true,
        [word, sign, next] if word.text == name => {
            (sign.is(b'=') != next.is(b'=')) && (sign.is(b'=') || sign.is(b'+'))
        }
        _ => false,
    };
    let functions =
        files.iter().flat_map(|list| tokens::statements(list)).filter(|code| code[0].text == "func");
    let mut bodies = functions.flat_map(|code| code.windows(4));
    is_parameter || bodies.any(|four| !matches!(four[0].text, "." | "const" | "var") && is_set(&four[1..]))
}

/// The first argument, if it is a string or a name that the function or its package sets to one.
fn name_in(arguments: &[Token], function: &[Token], files: &[Vec<Token>]) -> Option<String> {
    let [_, first, comma, ..] = arguments else { return None };
    if first.kind == Kind::Word && may_vary(first.text, function, files) {
        return None;
    }
    let statements = files.iter().flat_map(|list| tokens::statements(list));
    let globals = statements.filter(|statement| matches!(statement[0].text, "const" | "var"));
    let declared = [function].into_iter().chain(globals).find_map(|code| assigned(code, first.text));
    match declared.unwrap_or(std::slice::from_ref(first)) {
        [value] if value.text.starts_with(['"', '`']) && comma.is(b',') => {
            Some(value.text.trim_matches(['"', '`']).to_owned()).filter(|name| !name.is_empty())
        }
        _ => None,
    }
}
