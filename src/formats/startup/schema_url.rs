//! OpenTelemetry resources that are given a schema URL and then merged with the SDK's own.

use serde::{Deserialize, Serialize};

use super::{GoFile, calls, qualifier_of, statements};
use crate::error::Place;
use crate::formats::declarations::{self, Import};
use crate::formats::tokens::{self, Token};
use crate::formats::{Name, Version};

pub const PACKAGE: &str = "go.opentelemetry.io/otel/sdk/resource";
pub const CONVENTIONS: &str = "go.opentelemetry.io/otel/semconv/";
const URL: &str = "https://opentelemetry.io/schemas/";
/// The options whose detectors bring the SDK's schema URL.
const DETECTORS: [&str; 5] = ["WithHost", "WithOS", "WithProcess", "WithContainer", "WithTelemetrySDK"];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Merge {
    pub url: Name,
    /// The semconv package that the URL comes from, unless it is written out.
    pub import: Option<Name>,
    pub file: Name,
    /// The line of that import, or of the URL.
    pub line: u32,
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
    let mut merges = Vec::new();
    // Code that looks for this error goes on with the merged resource.
    let is_prepared = |code: &[Token]| code.iter().any(|token| token.text == "ErrSchemaURLConflict");
    for (function, code) in statements(&list).filter(|(_, code)| !is_prepared(code)) {
        let detects = |code: &[Token]| {
            code.windows(3).any(|three| {
                three[0].text == resource && DETECTORS.iter().any(|option| three[2].text.starts_with(option))
            })
        };
        let has_own = |code: &[Token]| calls(code, &resource, "Default").next().is_some() || detects(code);
        let is_merged = calls(code, &resource, "Merge").next().is_some() && has_own(code);
        let made = calls(code, &resource, "NewWithAttributes").filter(|_| is_merged);
        let options = calls(code, &resource, "New")
            .filter(|arguments| is_merged || detects(arguments))
            .flat_map(|arguments| calls(arguments, &resource, "WithSchemaURL"));
        let found = made.chain(options).filter_map(|arguments| url_in(arguments, &imports)).map(
            |(url, import, token)| {
                let line =
                    Place::of(file.text, token.as_ptr() as usize - file.text.as_ptr() as usize).line as u32;
                Merge { url, import, file: file.name, line, function: function.into() }
            },
        );
        merges.extend(found);
    }
    merges
}

/// The URL in the first argument, its package, and the text that decides it.
fn url_in<'a>(arguments: &[Token<'a>], imports: &[Import<'a>]) -> Option<(Name, Option<Name>, &'a str)> {
    match arguments {
        [_, literal, next, ..]
            if literal.text.starts_with('"') && literal.text.len() > 2 && !next.is(b'+') =>
        {
            Some((literal.text.trim_matches('"').into(), None, literal.text))
        }
        [_, qualifier, _, name, ..] if name.text == "SchemaURL" => {
            let import = imports.iter().find(|import| {
                import.package().starts_with(CONVENTIONS)
                    && import.name.unwrap_or("semconv") == qualifier.text
            })?;
            Some((url_of(&import.package())?, Some(import.package()), import.path.text))
        }
        _ => None,
    }
}
