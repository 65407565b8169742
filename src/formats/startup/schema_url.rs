//! OpenTelemetry resources that are given a schema URL and then merged with the SDK's own.

use serde::{Deserialize, Serialize};

use super::{GoFile, assigned, calls, qualifier_of, statements};
use crate::error::Place;
use crate::formats::declarations::{self, Import};
use crate::formats::tokens::{self, Kind, Token};
use crate::formats::{Name, Version};

pub const PACKAGE: &str = "go.opentelemetry.io/otel/sdk/resource";
pub const CONVENTIONS: &str = "go.opentelemetry.io/otel/semconv/";
const URL: &str = "https://opentelemetry.io/schemas/";
/// How the names of the options start whose detectors bring the SDK's schema URL.
const DETECTORS: [&str; 6] =
    ["WithHost", "WithOS", "WithProcess", "WithContainer", "WithService", "WithTelemetrySDK"];
/// The functions that give a resource with that URL.
const DEFAULTS: [&str; 2] = ["Default", "DefaultWithContext"];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Merge {
    pub url: Name,
    /// The semconv package that the URL comes from, unless it is written out.
    pub import: Option<Name>,
    pub file: Name,
    pub line: u32,
    /// The line of that import, or of the URL.
    pub url_line: u32,
    /// What the declaration that merges is called.
    pub function: Name,
}

/// The URL that a semconv package stands for.
pub fn url_of(import: &str) -> Option<Name> {
    let version = Version::parse(import.strip_prefix(CONVENTIONS)?)?;
    Some(Name::from(&format!("{URL}{}", &version.as_str()[1..])))
}

pub fn merges(file: &GoFile) -> Vec<Merge> {
    if !file.text.contains(PACKAGE) {
        return Vec::new();
    }
    let list = tokens::scan(file.text).list;
    let imports = declarations::read(&list).0;
    let Some(resource) = qualifier_of(&imports, PACKAGE) else { return Vec::new() };
    let line =
        |text: &str| Place::of(file.text, text.as_ptr() as usize - file.text.as_ptr() as usize).line as u32;
    let mut merges = Vec::new();
    // Code that looks for this error goes on with the merged resource.
    let is_prepared = |code: &[Token]| code.iter().any(|token| token.text == "ErrSchemaURLConflict");
    for (name, code) in statements(&list).filter(|(_, code)| !is_prepared(code)) {
        let function = Function { code, file: &list, resource: &resource };
        let is_merged = calls(code, &resource, "Merge").any(|arguments| function.merges_own(arguments));
        let made = calls(code, &resource, "NewWithAttributes").filter(|_| is_merged);
        let options = calls(code, &resource, "New")
            .map(|arguments| function.options(arguments))
            .filter(|options| is_merged || function.detects(options))
            .flat_map(|options| calls(options, &resource, "WithSchemaURL"));
        for arguments in made.chain(options) {
            let value = each(arguments).first().map(|first| function.value_of(first));
            let Some((url, import, text)) = value.and_then(|value| url_in(value, &imports)) else { continue };
            let (line, url_line) = (line(arguments[0].text), line(text));
            merges.push(Merge { url, import, file: file.name, line, url_line, function: name.into() });
        }
    }
    merges
}

/// One top-level declaration of a file that imports the package as `resource`.
struct Function<'t, 'a> {
    code: &'t [Token<'a>],
    file: &'t [Token<'a>],
    resource: &'t str,
}

impl<'t, 'a> Function<'t, 'a> {
    /// For a plain name, what it was last set to.
    fn value_of(&self, expression: &'t [Token<'a>]) -> &'t [Token<'a>] {
        let [name] = expression else { return expression };
        let earlier =
            &self.code[..self.code.partition_point(|token| token.text.as_ptr() < name.text.as_ptr())];
        let mut globals =
            tokens::statements(self.file).filter(|statement| matches!(statement[0].text, "const" | "var"));
        assigned(earlier, name.text)
            .or_else(|| globals.find_map(|global| assigned(global, name.text)))
            .unwrap_or(expression)
    }

    /// Options that are passed as a slice may have been gathered anywhere in the function.
    fn options(&self, arguments: &'t [Token<'a>]) -> &'t [Token<'a>] {
        let is_spread = each(arguments)
            .last()
            .is_some_and(|last| matches!(last, [_, dots] if dots.kind == Kind::Ellipsis));
        if is_spread { self.code } else { arguments }
    }

    fn detects(&self, options: &[Token]) -> bool {
        options.windows(3).any(|three| {
            three[0].text == self.resource && DETECTORS.iter().any(|option| three[2].text.starts_with(option))
        })
    }

    /// Whether one of the arguments of a merge is a resource with the SDK's own schema URL.
    fn merges_own(&self, arguments: &'t [Token<'a>]) -> bool {
        let is_own = |value: &'t [Token<'a>]| {
            let at = value.windows(4).position(|four| four[0].text == self.resource && four[3].is(b'('))?;
            let arguments = &value[at + 3..][..tokens::bracketed_length(&value[at + 3..])];
            Some(
                DEFAULTS.contains(&value[at + 2].text)
                    || (value[at + 2].text == "New" && self.detects(self.options(arguments))),
            )
        };
        each(arguments).into_iter().any(|argument| is_own(self.value_of(argument)) == Some(true))
    }
}

/// Splits the arguments of a call, which come with their brackets.
fn each<'t, 'a>(arguments: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let mut depth = 0;
    let is_boundary = |token: &Token| {
        depth += token.nesting();
        depth == 0 && token.is(b',')
    };
    let inside = arguments.get(1..arguments.len().saturating_sub(1)).unwrap_or_default();
    inside.split(is_boundary).filter(|argument| !argument.is_empty()).collect()
}

/// The URL that an expression stands for, its package, and the text that decides it.
fn url_in<'a>(value: &[Token<'a>], imports: &[Import<'a>]) -> Option<(Name, Option<Name>, &'a str)> {
    match value {
        [literal] if literal.text.starts_with('"') && literal.text.len() > 2 => {
            Some((literal.text.trim_matches('"').into(), None, literal.text))
        }
        [qualifier, _, name, ..] if name.text == "SchemaURL" => {
            let import = imports.iter().find(|import| {
                import.package().starts_with(CONVENTIONS)
                    && import.name.unwrap_or("semconv") == qualifier.text
            })?;
            Some((url_of(&import.package())?, Some(import.package()), import.path.text))
        }
        _ => None,
    }
}
