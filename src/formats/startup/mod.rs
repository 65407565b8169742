//! What the source of a package says that it does when a program starts. One file for each pattern.

mod flow;
pub mod protobuf;
pub mod schema_url;
pub mod sql_driver;

use std::hash::{BuildHasher, Hash};

use serde::{Deserialize, Serialize};

use super::Name;
use super::declarations::{self, Import};
use super::tokens::{self, Kind, Token};

/// Something that a package claims for itself in a registry of the whole program.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Claim {
    ProtoFile(String),
    ProtoName(String),
    /// It conflicts only with a name.
    ProtoPackage(String),
    /// The extended message, and the number.
    ProtoExtension(String, i32),
    SqlDriver(String),
}

/// What one file does.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Startup {
    /// Its build constraint.
    pub condition: Name,
    /// The keys of its claims. A large build has many thousands, so they are kept as numbers.
    pub claims: Vec<u64>,
    /// The keys of the names that it takes for protobuf packages.
    pub packages: Vec<u64>,
    pub merges: Vec<schema_url::Merge>,
}

/// A file that is not a test.
pub struct GoFile<'a> {
    pub name: Name,
    pub text: &'a str,
}

pub fn key(value: &impl Hash) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(value)
}

impl Claim {
    /// A protobuf package has the key of the name that it conflicts with.
    pub fn key(&self) -> u64 {
        match self {
            Self::ProtoPackage(name) => key(&Self::ProtoName(name.clone())),
            other => key(other),
        }
    }
}

/// Whether a file with this import has to be read in full.
pub fn is_telling(import: &str) -> bool {
    [protobuf::RUNTIME, protobuf::OLD_RUNTIME, sql_driver::PACKAGE, schema_url::PACKAGE].contains(&import)
}

/// `package` gives the texts of all the files of its package, and is called only if they are needed.
pub fn claims(file: &GoFile, package: &dyn Fn() -> Vec<String>) -> Vec<Claim> {
    [protobuf::claims(file), sql_driver::claims(file, package)].concat()
}

impl Startup {
    pub fn of(file: &GoFile, condition: Name, package: &dyn Fn() -> Vec<String>) -> Option<Self> {
        let (packages, claims): (Vec<Claim>, Vec<Claim>) =
            claims(file, package).into_iter().partition(|claim| matches!(claim, Claim::ProtoPackage(_)));
        let [claims, packages] =
            [claims, packages].map(|claims| claims.iter().map(Claim::key).collect::<Vec<_>>());
        Some(Self { condition, claims, packages, merges: schema_url::merges(file) })
            .filter(|found| !found.claims.is_empty() || !found.merges.is_empty())
    }
}

/// The top-level statements of a file, with their bodies, each under the name that it declares.
fn statements<'t, 'a>(list: &'t [Token<'a>]) -> impl Iterator<Item = (&'a str, &'t [Token<'a>])> {
    tokens::statements(list).filter_map(|statement| {
        Some((declarations::read(statement).1.first()?.names.first()?.text, statement))
    })
}

fn qualifier_of(imports: &[Import], package: &str) -> Option<String> {
    imports.iter().find(|import| import.package() == package).map(|import| import.qualifier().to_owned())
}

/// The arguments of each call of `qualifier.name`, with their brackets.
fn calls<'t, 'a>(
    code: &'t [Token<'a>],
    qualifier: &'t str,
    name: &'t str,
) -> impl Iterator<Item = &'t [Token<'a>]> {
    let is_call = move |four: &[Token]| {
        four[0].text == qualifier && four[1].is(b'.') && four[2].text == name && four[3].is(b'(')
    };
    code.windows(4)
        .enumerate()
        .filter(move |(_, four)| is_call(four))
        .map(|(at, _)| &code[at + 3..][..tokens::bracketed_length(&code[at + 3..])])
}

/// What the last assignment or declaration in `code` that starts with `name` gives it.
fn assigned<'t, 'a>(code: &'t [Token<'a>], name: &str) -> Option<&'t [Token<'a>]> {
    let value = |at: usize| {
        let is_start = at == 0
            || code[at - 1].kind == Kind::End
            || matches!(code[at - 1].text, "{" | "(" | "if" | "var" | "const");
        let target = code[at..]
            .iter()
            .take_while(|token| token.kind == Kind::Word || token.is(b',') || token.is(b':'));
        let (equals, rest) = code[at + target.count()..].split_first().filter(|_| is_start)?;
        let mut depth = 0;
        let is_inside = |token: &&Token| {
            depth += token.nesting();
            depth > 0 || (depth == 0 && token.kind != Kind::End)
        };
        let value = &rest[..rest.iter().take_while(is_inside).count()];
        Some(value).filter(|_| equals.is(b'=') && value.first().is_some_and(|first| !first.is(b'=')))
    };
    (0..code.len()).rev().filter(|at| code[*at].text == name).find_map(value)
}
