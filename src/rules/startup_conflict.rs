//! `startup-conflict`: a program builds, and fails when it starts.

mod binaries;
mod claims;
mod schema_urls;

use std::path::PathBuf;

use super::{Diagnosis, Subject};
use crate::formats::module::relative_to;
use crate::formats::{Name, Set};
use crate::resolve::{Loaded, View};

/// One package's part in a conflict.
#[derive(Clone)]
pub struct Party {
    /// The imports from the binary to the package, which comes last.
    pub chain: Vec<Name>,
    pub deed: Deed,
}

#[derive(Clone, Copy)]
pub enum Deed {
    /// It makes the claim that has this key.
    Claims(u64),
    /// It takes a schema URL from this package.
    Imports(Name),
    Other,
}

pub fn check(subject: Subject) -> Vec<Diagnosis> {
    let mut seen = Set::default();
    let found = subject.analyzer.platforms.iter().flat_map(|platform| {
        [claims::check(subject, platform), schema_urls::check(subject, platform)].concat()
    });
    found.filter(|found| seen.insert(found.causes.clone())).collect()
}

fn folder_of(view: &View, loaded: &Loaded) -> Option<PathBuf> {
    let module = loaded.module()?;
    Some(view.scope().tree(module).ok()?.root.join(relative_to(&loaded.path, &module.path)?))
}
