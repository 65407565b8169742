//! The packages whose tests a change can affect.

use super::Bench;
use crate::error::{Error, Result};
use crate::formats::constraint::Platform;
use crate::formats::{Name, Set};
use crate::resolve::{Loaded, Outcome, Project, View};
use crate::testing::TestCommand;
use crate::testing::reach;
use crate::testing::state::{State, Suspect};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

impl Bench {
    /// The packages whose tests may fare otherwise in this state than without the change.
    pub fn affected(&self, state: &State) -> Result<BTreeSet<Name>> {
        let differences = self.before.differences(&state.lines);
        let edited = self.edited_files(state);
        if differences.is_empty() && edited.is_empty() {
            return Ok(BTreeSet::new());
        }
        if self.setup.command != TestCommand::GoTest {
            return Ok(BTreeSet::from([Name::default()]));
        }
        let views: Vec<&View> = state.parts.iter().map(|part| part.outcome.view()).collect();
        let folders: Set<PathBuf> = views.iter().flat_map(|view| local_folders(view)).collect();
        let is_in_a_package = |file: &PathBuf| {
            file.extension().is_some_and(|kind| kind == "go")
                && file.parent().is_some_and(|folder| folders.contains(folder))
        };
        // Any test may read testdata, a script or a template.
        let affects_all = differences.contains(&Suspect::GoLine) || !edited.iter().all(is_in_a_package);
        let edited_folders: Set<&Path> = edited.iter().filter_map(|file| file.parent()).collect();
        let mut affected = BTreeSet::new();
        for view in views {
            let is_changed = |loaded: &Loaded| {
                loaded.module().is_some_and(|module| differences.contains(&Suspect::Module(module.path)))
                    || reach::folder_of(view, loaded)
                        .is_some_and(|folder| edited_folders.contains(folder.as_path()))
                    || reach::may_look_at_modules(view, loaded)
            };
            let reached = reach::reaching(view, &is_changed);
            for loaded in reach::testable(view, &self.platform(&view.scope().project)?) {
                if affects_all || reached.contains(&loaded.path) {
                    affected.insert(loaded.path);
                }
            }
        }
        Ok(affected)
    }

    /// The files that differ from those without the change, apart from the lines that a state has.
    pub fn edited_files(&self, state: &State) -> Vec<PathBuf> {
        let sources = state.parts.iter().take(1).flat_map(|part| part.outcome.scenario.sources.files());
        let mut edited: Vec<PathBuf> = sources.map(|file| file.path.clone()).collect();
        let Some(revision) = &self.setup.revision else { return edited };
        edited.extend(revision.0.iter().map(|(path, _)| path.clone()));
        for part in &self.changed {
            let settings = |outcome: &Outcome| -> Vec<String> {
                let files = outcome.project.documents().map(|document| &document.file);
                files.flat_map(|file| &file.settings).map(|line| line.value.clone()).collect()
            };
            // A `godebug` line is among the settings.
            if part.before.as_ref().is_some_and(|before| settings(before) == settings(&part.outcome)) {
                for document in part.outcome.project.documents() {
                    edited.retain(|file| *file != document.path && *file != document.sums_path());
                }
            }
        }
        edited
    }

    fn platform(&self, project: &Project) -> Result<Platform> {
        let Some(go) = &project.go else { return Err(Error::Refused("--test needs the go command".into())) };
        go.platform(&self.target())
    }

    /// The packages for whose tests go's cache cannot be trusted.
    pub fn running_go(&self, state: &State) -> Set<Name> {
        let views = state.parts.iter().map(|part| part.outcome.view());
        views.flat_map(|view| reach::reaching(view, &|loaded| reach::may_run_go(view, loaded))).collect()
    }

    pub fn has_test_main(&self, package: Name) -> bool {
        let mut views = self.changed.iter().map(|part| part.outcome.view());
        views.any(|view| view.packages.get(package).is_some_and(|loaded| reach::has_test_main(view, loaded)))
    }

    /// Whether the project had the package before the change.
    pub fn had(&self, package: Name) -> bool {
        if self.setup.revision.is_none() {
            return true;
        }
        self.changed
            .iter()
            .filter_map(|part| part.before.as_ref())
            .any(|before| before.project.owns(&package))
    }
}

fn local_folders(view: &View) -> impl Iterator<Item = PathBuf> {
    view.packages.list.iter().filter_map(|loaded| reach::folder_of(view, loaded))
}
