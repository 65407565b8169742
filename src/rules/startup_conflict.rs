//! `startup-conflict`: a program builds, and fails when it starts.

mod binaries;
mod claims;
mod schema_urls;

use std::path::PathBuf;

use super::{Deed, Diagnosis, Party, Subject};
use crate::formats::Set;
use crate::formats::module::relative_to;
use crate::resolve::{Loaded, View};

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
