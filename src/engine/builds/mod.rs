//! The builds of a project: those that the user names, or else those that follow from its files.
//!
//! `release` reads the release file, `needs` says what each Go file takes to be built, `ways` how that can be
//! had, and `cover` picks few builds that have them all. `tagged` says which tags can share one.

mod cover;
mod needs;
mod release;
mod tagged;
mod ways;

use rayon::prelude::*;

use super::config::Config;
use super::session::Session;
use crate::error::Result;
use crate::findings::{Gap, Hint, Note};
use crate::formats::Name;
use crate::formats::target::{BuildSpec, Reason, Target};
use crate::io::Go;
use crate::resolve::Outcome;
use crate::rules::{Analyzer, Diagnosis, not_checked};

/// How many builds are derived at most, the host's included.
const MAX_BUILDS: usize = 64;

#[derive(Default)]
pub struct Builds {
    pub list: Vec<BuildSpec>,
    /// What keeps the list from being whole.
    pub gaps: Vec<Diagnosis>,
}

/// `outcome` is the project as it is on the disk.
pub fn of(session: &Session, outcome: &Outcome, config: &Config, analyzer: &Analyzer) -> Result<Builds> {
    let Some(go) = &outcome.project.go else { return Ok(Builds::default()) };
    let named = named(session, outcome, config);
    if !named.is_empty() {
        return Ok(Builds { list: specify_all(go, named)?, gaps: Vec::new() });
    }
    let mut derived =
        Derived { go, list: vec![specify(go, Target::default(), Reason::Host)?], left_out: Vec::new() };
    // Saved output has no files.
    if outcome.project.saved().is_some() {
        return Ok(Builds { list: derived.list, gaps: Vec::new() });
    }
    if go.own_platform.name() != "linux/amd64" {
        derived.add(specify(go, target_for(go, "linux", "amd64"), Reason::Linux)?);
    }
    let released = release::targets(&outcome.project, go)?;
    for spec in specify_all(go, released.targets)? {
        derived.add(spec);
    }
    cover::add_builds(&mut derived, outcome, analyzer)?;
    let gaps = released.gaps.into_iter().chain(past_the_limit(derived.left_out)).collect();
    Ok(Builds { list: derived.list, gaps })
}

/// The targets that the flags name, or else those of the configuration.
fn named(session: &Session, outcome: &Outcome, config: &Config) -> Vec<(Target, Reason)> {
    let (systems, tags) = (&session.settings.platform, &session.settings.tags);
    let (targets, name) = if !systems.is_empty() {
        (systems.iter().map(|system| Target::of(Some(*system))).collect(), "--platform".to_owned())
    } else if !config.platforms.is_empty() {
        (config.platforms.clone(), outcome.project.name_of(&config.path))
    } else if !tags.is_empty() {
        (vec![Target::default()], "--tags".to_owned())
    } else {
        return Vec::new();
    };
    let with_tags = |target: Target| if tags.is_empty() { target } else { target.with_tags(tags) };
    let targets = crate::formats::distinct(targets.into_iter().map(with_tags));
    targets.into_iter().map(|target| (target, Reason::Named(name.clone()))).collect()
}

/// Asks go what it sets for the target.
fn specify(go: &Go, target: Target, reason: Reason) -> Result<BuildSpec> {
    let platform = go.platform(&target)?;
    Ok(BuildSpec { target: target.or_tags(&go.settings.tags), platform, reason })
}

fn specify_all(go: &Go, targets: Vec<(Target, Reason)>) -> Result<Vec<BuildSpec>> {
    targets.into_par_iter().map(|(target, reason)| specify(go, target, reason)).collect()
}

/// The derived builds so far.
struct Derived<'a> {
    go: &'a Go,
    list: Vec<BuildSpec>,
    /// The files whose builds are past the limit.
    left_out: Vec<String>,
}

impl Derived<'_> {
    fn add(&mut self, spec: BuildSpec) {
        if self.list.iter().any(|known| known.platform == spec.platform) {
            return;
        }
        if !self.is_full() {
            self.list.push(spec);
        } else if let Reason::File(file) = spec.reason {
            self.left_out.push(file);
        }
    }

    fn is_full(&self) -> bool {
        self.list.len() >= MAX_BUILDS
    }
}

/// The target of a derived build. Of GOFLAGS, it has only the tags.
fn target_for(go: &Go, os: &str, arch: &str) -> Target {
    let is_own = go.own_platform.os == os && go.own_platform.arch == arch;
    let system = if is_own { None } else { Some((os.into(), arch.into())) };
    Target::plain(system).with_tags(&go.settings.tags)
}

fn past_the_limit(mut files: Vec<String>) -> Option<Diagnosis> {
    if files.is_empty() {
        return None;
    }
    files.sort();
    files.dedup();
    let notes = vec![
        Note::Text(format!("not checked: {}", files.join(", "))),
        Note::Hint(Hint::TooManyBuilds(MAX_BUILDS)),
        Note::Hint(Hint::NameBuilds),
    ];
    let names: Vec<Name> = files.iter().map(Name::from).collect();
    Some(not_checked::gap(Gap::Builds(files), notes, names, false))
}
