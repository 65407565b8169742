//! The errors that go finds when it loads packages, before it compiles any. A plan may bring in none.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::prove::{Proved, copy_of, own_patterns, workspace};
use crate::error::{Error, Result};
use crate::formats::Name;
use crate::formats::constraint::Target;
use crate::io::go::dry_run::DryRun;
use crate::resolve::{Project, State};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listed {
    import_path: String,
    #[serde(default)]
    name: String,
    #[serde(default)]
    dir: String,
    error: Option<ListedError>,
}

#[derive(Deserialize)]
struct ListedError {
    #[serde(rename = "Err")]
    text: String,
}

/// It names no folder, since that of a dependency has its version in it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct LoadError {
    package: String,
    text: String,
}

/// The errors, or why go could not list the packages at all.
type Listing = std::result::Result<BTreeSet<LoadError>, String>;

impl Proved<'_> {
    /// The first error, in any of the targets, that the project on the disk does not have there.
    pub fn new_load_error(&self, targets: &[Target]) -> Result<Option<String>> {
        let project = &self.outcome.project;
        for target in targets {
            let after = match list(&self.dry_run, project, &self.outcome.state, target, "-mod=readonly")? {
                Ok(errors) if errors.is_empty() => continue,
                Ok(errors) => errors,
                Err(why) => return Ok(Some(why)),
            };
            // The go.mod on the disk may lack lines, which go adds to the copy. A workspace does not allow that.
            let mode = if project.work.is_some() { "-mod=readonly" } else { "-mod=mod" };
            let before = list(&copy_of(project)?, project, &project.state(), target, mode)?;
            let is_new = |error: &LoadError| match &before {
                Ok(before) => !before.contains(error),
                // There is nothing to compare with, and the project's own mistakes are left to go.
                Err(_) => !project.owns(&error.package),
            };
            if let Some(LoadError { package, text }) = after.into_iter().find(is_new) {
                return Ok(Some(format!("go list: {package}: {text}")));
            }
        }
        Ok(None)
    }
}

fn list(dry_run: &DryRun, project: &Project, state: &State, target: &Target, mode: &str) -> Result<Listing> {
    let work = workspace(project, state);
    let members = project.members.iter().zip(&state.manifests).filter(|(member, _)| !member.is_skipped);
    let tools: Vec<String> = members.flat_map(|(_, manifest)| &manifest.tools).map(Name::to_string).collect();
    let mut errors = BTreeSet::new();
    // The tests of a tool are not the project's.
    for (tests, patterns) in [("-test=true", &own_patterns(project)), ("-test=false", &tools)] {
        if patterns.is_empty() {
            continue;
        }
        let flags =
            [mode, "-e", "-deps", tests, "-json=ImportPath,Name,Dir,Error,EmbedFiles"].map(str::to_owned);
        let output = match dry_run.list(work.as_ref(), target, &[&flags[..], patterns].concat())? {
            Ok(output) => output,
            Err(why) => return Ok(Err(why)),
        };
        for listed in serde_json::Deserializer::from_str(&output).into_iter::<Listed>() {
            let listed =
                listed.map_err(|error| Error::Refused(format!("cannot read go list's output: {error}")))?;
            errors.extend(listed.into_error(&tools));
        }
    }
    Ok(Ok(errors))
}

impl Listed {
    fn into_error(self, tools: &[String]) -> Option<LoadError> {
        let text = match self.error {
            Some(error) if self.dir.is_empty() => error.text,
            Some(error) => error.text.replace(&self.dir, "its folder"),
            None if self.name != "main" && tools.contains(&self.import_path) => {
                "the tool is not a main package".to_owned()
            }
            None => return None,
        };
        // A package that is compiled again for a test is listed as `path [other.test]`.
        let package = self.import_path.split(' ').next().unwrap_or_default().trim_end_matches(".test");
        Some(LoadError { package: package.to_owned(), text: text.trim().to_owned() })
    }
}
