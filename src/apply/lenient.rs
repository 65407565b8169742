//! What go compiles in a derived build, where only a package that compiled before the change has to.

use std::path::PathBuf;

use serde::Deserialize;

use super::prove::{Proved, copy_of, own_patterns, workspace};
use crate::error::{Error, Result};
use crate::formats::target::Target;
use crate::formats::{Map, Name, Set};
use crate::io::go::dry_run::DryRun;
use crate::resolve::{Project, State};

/// A package as `go list -export` has compiled it.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Compiled {
    /// One that is compiled again for a test is listed as `path [other.test]`.
    import_path: String,
    #[serde(default)]
    dir: PathBuf,
    /// The compiler's output. Empty if the package, or one that it imports, has failed.
    #[serde(default)]
    export: String,
    #[serde(default)]
    dep_only: bool,
    #[serde(default)]
    deps: Vec<String>,
    error: Option<Refusal>,
}

#[derive(Deserialize)]
struct Refusal {
    #[serde(rename = "Err")]
    text: String,
}

/// A package of the project, or its tests, in a form that a change of the module's path leaves alone.
#[derive(PartialEq, Eq, Hash)]
struct Root {
    folder: PathBuf,
    has_tests: bool,
    is_external: bool,
}

impl Compiled {
    fn package(&self) -> &str {
        self.import_path.split(' ').next().unwrap_or_default()
    }

    fn has_failed(&self) -> bool {
        self.export.is_empty() || self.error.is_some()
    }

    fn as_root(&self, project: &Project) -> Option<Root> {
        if self.dep_only || self.package().ends_with(".test") {
            return None;
        }
        Some(Root {
            folder: self.dir.strip_prefix(project.home()).unwrap_or(&self.dir).to_owned(),
            has_tests: self.import_path.contains(' '),
            is_external: self.package().ends_with("_test"),
        })
    }

    /// As `go build` would print its failure.
    fn log(&self) -> String {
        let text =
            self.error.as_ref().map_or("a package that it imports does not compile", |error| &error.text);
        let lines: Vec<&str> = text.lines().filter(|line| !line.starts_with("# ")).collect();
        format!("# {}\n{}\n", self.package(), lines.join("\n"))
    }
}

impl Proved<'_> {
    /// What go says against the packages of the project that compiled `before`, and against the `suspects`.
    pub(super) fn regressions(
        &self,
        target: &Target,
        before: Option<&Project>,
        suspects: &[Name],
    ) -> Result<Option<String>> {
        if before.is_none() && suspects.is_empty() {
            return Ok(None);
        }
        let project = &self.outcome.project;
        let after = match compile(&self.dry_run, project, &self.outcome.state, target, "-mod=readonly")? {
            Ok(after) => after,
            Err(why) => return Ok(Some(why)),
        };
        let mut roots: Vec<&Compiled> =
            after.iter().filter(|found| found.has_failed() && found.as_root(project).is_some()).collect();
        if !roots.is_empty() {
            let compiled =
                before.map(|before| compiled_roots(before, target)).transpose()?.unwrap_or_default();
            roots.retain(|root| root.as_root(project).is_some_and(|root| compiled.contains(&root)));
        }
        let needed: Set<&String> =
            roots.iter().flat_map(|root| root.deps.iter().chain([&root.import_path])).collect();
        let mut logs: Map<&str, String> = Map::default();
        for found in after.iter().filter(|found| found.has_failed()) {
            let is_suspect = suspects.contains(&found.package().trim_end_matches("_test").into());
            if is_suspect || (found.error.is_some() && needed.contains(&found.import_path)) {
                logs.entry(found.package()).or_insert_with(|| found.log());
            }
        }
        let mut logs: Vec<String> = logs.into_values().collect();
        logs.sort();
        Ok(if logs.is_empty() { None } else { Some(logs.concat()) })
    }
}

/// What compiles of the project as it is on the disk.
fn compiled_roots(project: &Project, target: &Target) -> Result<Set<Root>> {
    let listed = compile(&copy_of(project)?, project, &project.state(), target, lax_mode(project))?;
    let compiled = listed.unwrap_or_default().into_iter().filter(|found| !found.has_failed());
    Ok(compiled.filter_map(|found| found.as_root(project)).collect())
}

/// The go.mod on the disk may lack lines, which go adds to the copy. A workspace does not allow that.
pub(super) fn lax_mode(project: &Project) -> &'static str {
    if project.work.is_some() { "-mod=readonly" } else { "-mod=mod" }
}

/// Compiles the project's packages and their tests, past any failure. The error is why go could not start.
fn compile(
    dry_run: &DryRun,
    project: &Project,
    state: &State,
    target: &Target,
    mode: &str,
) -> Result<Result<Vec<Compiled>, String>> {
    let patterns = own_patterns(project);
    if patterns.is_empty() {
        return Ok(Ok(Vec::new()));
    }
    let flags = [mode, "-e", "-deps", "-test", "-export", "-json=ImportPath,Dir,Export,DepOnly,Deps,Error"];
    let arguments = [&flags.map(str::to_owned)[..], &patterns].concat();
    let output = match dry_run.list(workspace(project, state).as_ref(), target, &arguments)? {
        Ok(output) => output,
        Err(why) => return Ok(Err(why)),
    };
    let listed: serde_json::Result<_> = serde_json::Deserializer::from_str(&output).into_iter().collect();
    Ok(Ok(listed.map_err(|error| Error::Refused(format!("cannot read go list's output: {error}")))?))
}
