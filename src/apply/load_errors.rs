//! The errors that go finds when it loads packages, before it compiles any. A plan may bring in none.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::lenient::lax_mode;
use super::prove::{Proved, copy_of, own_patterns, workspace};
use crate::error::{Error, Result};
use crate::formats::Name;
use crate::formats::target::BuildSpec;
use crate::io::go::dry_run::DryRun;
use crate::resolve::{Project, State};
use crate::rules::evidence;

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

impl Proved<'_> {
    /// The first error, in any of the builds, that the project on the disk does not have there.
    pub fn new_load_error(&self, builds: &[BuildSpec]) -> Result<Option<String>> {
        for build in builds {
            let Some(error) = self.new_load_error_in(build)? else { continue };
            // The error may be below packages that never compiled there, which only the compiler can tell.
            if !build.is_lenient()
                || self.regressions(&build.target, Some(&self.outcome.project), &[])?.is_some()
            {
                return Ok(Some(error));
            }
        }
        Ok(None)
    }

    fn new_load_error_in(&self, build: &BuildSpec) -> Result<Option<String>> {
        let project = &self.outcome.project;
        let programs = evidence::programs(self.outcome.view(), build);
        let listing = Listing { project, build, programs: &programs };
        let after = match listing.run(&self.dry_run, &self.outcome.state, "-mod=readonly")? {
            Ok(errors) if errors.is_empty() => return Ok(None),
            Ok(errors) => errors,
            Err(why) => return Ok(Some(why)),
        };
        let before = listing.run(&copy_of(project)?, &project.state(), lax_mode(project))?;
        let is_new = |error: &LoadError| match &before {
            Ok(before) => !before.contains(error),
            // There is nothing to compare with, and the project's own mistakes are left to go.
            Err(_) => !project.owns(&error.package),
        };
        Ok(after
            .into_iter()
            .find(is_new)
            .map(|LoadError { package, text }| format!("go list: {package}: {text}")))
    }
}

/// What `go list` is asked about, before and after the change.
struct Listing<'a> {
    project: &'a Project,
    build: &'a BuildSpec,
    /// The programs that a tools.go imports.
    programs: &'a [Name],
}

impl Listing<'_> {
    fn tools(&self, state: &State) -> Vec<String> {
        if !self.build.has_tools() {
            return Vec::new();
        }
        let members =
            self.project.members.iter().zip(&state.manifests).filter(|(member, _)| !member.is_skipped);
        members.flat_map(|(_, manifest)| &manifest.tools).chain(self.programs).map(Name::to_string).collect()
    }

    /// The errors, or why go could not list the packages at all.
    fn run(
        &self,
        dry_run: &DryRun,
        state: &State,
        mode: &str,
    ) -> Result<Result<BTreeSet<LoadError>, String>> {
        let (project, target) = (self.project, &self.build.target);
        let work = workspace(project, state);
        let tools = self.tools(state);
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
                let listed = listed
                    .map_err(|error| Error::Refused(format!("cannot read go list's output: {error}")))?;
                errors.extend(listed.into_error(&tools));
            }
        }
        Ok(Ok(errors))
    }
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
