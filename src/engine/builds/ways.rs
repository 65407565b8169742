//! The platforms and tags with which the files of a need can be built.

use super::needs::{Need, with_tags};
use super::target_for;
use crate::error::Result;
use crate::formats::Name;
use crate::formats::constraint::Platform;
use crate::formats::target::{self, Level};
use crate::io::Go;

/// A way to build the files of a need.
#[derive(Clone)]
pub(super) struct Way {
    /// It has none of the tags.
    pub platform: Platform,
    pub tags: Vec<String>,
    pub level: Option<Level>,
}

/// A platform for each port: the host's, and then the others by their nearness to it.
pub(super) fn systems(go: &Go) -> Result<Vec<Platform>> {
    let host = &go.platform(&target_for(go, &go.own_platform.os, &go.own_platform.arch))?;
    let mut ports = target::ports(host.go_minor);
    ports.retain(|(os, arch)| (*os, *arch) != (&host.os, &host.arch));
    ports.sort_by_key(|(os, _)| *os != host.os);
    // go sets cgo alike for every system but that of the machine.
    let (machine_os, _) = &go.settings.host;
    let other = if machine_os == "windows" { "linux" } else { "windows" };
    let has_cross_cgo = go.platform(&target_for(go, other, "amd64"))?.cgo;
    let mut systems = vec![host.clone()];
    for (os, arch) in ports {
        let mut platform =
            Platform { os: os.to_owned(), arch: arch.to_owned(), cgo: has_cross_cgo, ..host.clone() };
        // A level such as amd64.v1 belongs to its architecture.
        if arch != host.arch {
            platform.tags.retain(|tag| !tag.starts_with(&format!("{}.", host.arch)));
        }
        systems.push(platform);
    }
    Ok(systems)
}

/// The nearest first.
pub(super) fn find(need: &Need, systems: &[Platform], go: &Go) -> Vec<Way> {
    let found = ways(need, systems);
    if found.is_empty() { ways(need, &without_unwanted_tags(systems, need, go)) } else { found }
}

/// For a file that a tag in GOFLAGS leaves out.
fn without_unwanted_tags(systems: &[Platform], need: &Need, go: &Go) -> Vec<Platform> {
    let mut systems = systems.to_vec();
    for system in &mut systems {
        system
            .tags
            .retain(|tag| !go.settings.tags.contains(tag) || !need.unwanted.contains(&Name::from(tag)));
    }
    systems
}

/// The one way on the host's own system if there is one, and else all that need the fewest tags.
fn ways(need: &Need, systems: &[Platform]) -> Vec<Way> {
    if let Some(way) = way_on(need, &systems[0]) {
        return vec![way];
    }
    let mut ways: Vec<Way> = systems[1..].iter().filter_map(|system| way_on(need, system)).collect();
    let fewest = ways.iter().map(|way| way.tags.len()).min();
    ways.retain(|way| Some(way.tags.len()) == fewest);
    ways
}

/// cgo is switched only where that saves a tag, or where no tags would do.
fn way_on(need: &Need, system: &Platform) -> Option<Way> {
    let platforms = [system.clone(), Platform { cgo: !system.cgo, ..system.clone() }];
    let ways = platforms
        .into_iter()
        .filter_map(|platform| Some(Way { tags: need.tags_for(&platform)?, platform, level: None }));
    ways.min_by_key(|way| way.tags.len())
}

impl Way {
    pub fn with_its_tags(&self) -> Platform {
        with_tags(&self.platform, &self.tags)
    }

    /// Whether a build is for the same system, and has the tags.
    pub fn is_taken_by(&self, build: &Platform) -> bool {
        (&build.os, &build.arch) == (&self.platform.os, &self.platform.arch)
            && self.tags.iter().all(|tag| build.tags.contains(tag))
    }
}
