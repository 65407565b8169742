//! Adds builds until every Go file of the project is in one.
//!
//! A derived build says nothing of a package that does not compile in it. So each file gets the build that is
//! nearest to the host's, and two sets of tags share a build only where neither can break the other's packages.

use std::cmp::Reverse;

use super::needs::{self, Need, Own, with_tags};
use super::{Derived, specify, target_for};
use crate::error::Result;
use crate::formats::constraint::Platform;
use crate::formats::target::{self, BuildSpec, Level, Reason};
use crate::formats::{Name, Set};
use crate::io::{Go, LocalFile};
use crate::resolve::Outcome;

/// A way to build the files of a need.
struct Way {
    /// It has none of the tags.
    platform: Platform,
    tags: Vec<String>,
    level: Option<Level>,
}

/// A build that has tags for some files, and may take more.
struct Tagged {
    /// Its position among the builds.
    position: usize,
    way: Way,
    /// The positions of the packages that its tags affect.
    affected: Set<usize>,
}

struct Cover<'a, 'go> {
    derived: &'a mut Derived<'go>,
    outcome: &'a Outcome,
    packages: &'a [Own],
    host: &'go Platform,
    tagged: Vec<Tagged>,
}

pub(super) fn add_builds(derived: &mut Derived, outcome: &Outcome) -> Result<()> {
    let host = &derived.go.own_platform;
    let packages = &needs::own_packages(outcome.view());
    let mut cover = Cover { derived, outcome, packages, host, tagged: Vec::new() };
    let mut needs = needs::find(outcome.view(), packages, host);
    needs.retain(|need| !cover.is_met(need));
    if needs.is_empty() {
        return Ok(());
    }

    let systems = systems(cover.derived.go)?;
    let mut open: Vec<(Need, Vec<Way>)> = Vec::new();
    for need in needs {
        let mut found = ways(&need, &systems);
        if found.is_empty() {
            found = ways(&need, &without_unwanted_tags(&systems, &need, cover.derived.go));
        }
        open.push((need, found));
    }
    // The last is taken first. A build for a narrow condition often meets a wide one too.
    open.sort_by_key(|(_, ways)| Reverse((ways.first().map(|way| way.tags.len()), ways.len())));
    while let Some((need, ways)) = open.pop() {
        if !cover.is_met(&need) {
            let others: Vec<&Need> =
                open.iter().map(|(need, _)| need).filter(|need| !cover.is_met(need)).collect();
            cover.meet(need, ways, &others)?;
        }
    }
    Ok(())
}

/// A platform for each port: the host's, and then the others by their nearness to it.
fn systems(go: &Go) -> Result<Vec<Platform>> {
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
    fn with_its_tags(&self) -> Platform {
        with_tags(&self.platform, &self.tags)
    }
}

impl Cover<'_, '_> {
    fn is_met(&self, need: &Need) -> bool {
        self.derived.list.iter().any(|build| need.is_met_by(&build.platform, self.host))
    }

    /// Gives the files a build, in the way that meets the most of the `others` too.
    fn meet(&mut self, mut need: Need, ways: Vec<Way>, others: &[&Need]) -> Result<()> {
        let Some(way) = ways.into_iter().min_by_key(|way| Reverse(self.count_met(way, others))) else {
            if need.is_too_intricate() {
                self.leave_out(&need);
            }
            return Ok(());
        };
        need.keep_files_that_fit(&way.with_its_tags());
        let Some((own, file)) = need.files.first() else { return Ok(()) };
        let Some(way) = self.at_a_level_for(&need, way)? else { return Ok(()) };
        let affected = self.affected_by(&way);
        if !way.tags.is_empty() && self.join_a_build(&way, &affected)? {
            return Ok(());
        }
        if self.derived.is_full() {
            self.leave_out(&need);
            return Ok(());
        }
        let build = self.specify(&way, Reason::File(self.name_of(own, file)))?;
        if !way.tags.is_empty() {
            self.tagged.push(Tagged { position: self.derived.list.len(), way, affected });
        }
        self.derived.list.push(build);
        Ok(())
    }

    /// Lowers the level of the architecture for a condition such as `arm && !arm.7`. `None` if no level will do.
    fn at_a_level_for(&self, need: &Need, mut way: Way) -> Result<Option<Way>> {
        if !need.condition.contains(&format!("{}.", way.platform.arch)) {
            return Ok(Some(way));
        }
        let lower = Level::below_default(&way.platform.arch);
        for level in [None].into_iter().chain(lower.into_iter().map(Some)) {
            way.level = level;
            if self.specify(&way, Reason::Host)?.platform.builds(&need.condition) {
                return Ok(Some(way));
            }
        }
        Ok(None)
    }

    fn count_met(&self, way: &Way, needs: &[&Need]) -> usize {
        let platform = way.with_its_tags();
        needs.iter().filter(|need| need.is_met_by(&platform, self.host)).count()
    }

    fn name_of(&self, own: &Own, file: &LocalFile) -> String {
        self.outcome.project.name_of(&own.folder.join(file.name))
    }

    fn leave_out(&mut self, need: &Need) {
        let names: Vec<String> = need.files.iter().map(|(own, file)| self.name_of(own, file)).collect();
        self.derived.left_out.extend(names);
    }

    fn specify(&self, way: &Way, reason: Reason) -> Result<BuildSpec> {
        let go = self.derived.go;
        let mut tags = go.settings.tags.clone();
        tags.retain(|tag| way.platform.tags.contains(tag));
        tags.extend_from_slice(&way.tags);
        tags.sort();
        tags.dedup();
        let target =
            target_for(go, &way.platform.os, &way.platform.arch).with_tags(&tags).with_level(way.level);
        let usual = specify(go, target, reason.clone())?;
        if usual.platform.cgo == way.platform.cgo {
            return Ok(usual);
        }
        specify(go, target.with_cgo(way.platform.cgo), reason)
    }

    /// Adds the tags to a build that has others, if there is one that they leave alone.
    fn join_a_build(&mut self, way: &Way, affected: &Set<usize>) -> Result<bool> {
        let is_open = |tagged: &Tagged| tagged.affected.is_disjoint(affected) && self.can_share(tagged, way);
        let Some(found) = self.tagged.iter().position(is_open) else { return Ok(false) };
        self.tagged[found].way.tags.extend_from_slice(&way.tags);
        self.tagged[found].affected.extend(affected);
        let Tagged { position, way, .. } = &self.tagged[found];
        let build = self.specify(way, self.derived.list[*position].reason.clone())?;
        self.derived.list[*position] = build;
        Ok(true)
    }

    /// Whether each package is built with the tags of both just as with those of one.
    fn can_share(&self, Tagged { way: first, affected: of_first, .. }: &Tagged, second: &Way) -> bool {
        if first.platform != second.platform || first.level != second.level {
            return false;
        }
        let (one, other) = (first.with_its_tags(), second.with_its_tags());
        let both = with_tags(&one, &second.tags);
        self.packages.iter().all(|own| {
            let alone = if of_first.contains(&own.position) { &one } else { &other };
            differing(own, alone, &both).next().is_none()
        })
    }

    /// The positions of the packages whose files the tags change, and of all that import one of those.
    fn affected_by(&self, way: &Way) -> Set<usize> {
        let mut affected = Set::default();
        if way.tags.is_empty() {
            return affected;
        }
        let tagged = way.with_its_tags();
        let mut importable = self.dependencies_that_heed(way);
        for own in self.packages {
            for file in differing(own, &way.platform, &tagged) {
                affected.insert(own.position);
                if !file.is_test() {
                    importable.push(own.position);
                }
            }
        }
        affected.extend(self.outcome.view().packages.routes_to(&importable).into_keys());
        affected
    }

    /// The positions of the other modules' packages whose files the tags change.
    fn dependencies_that_heed(&self, way: &Way) -> Vec<usize> {
        let tagged = way.with_its_tags();
        let differs = |condition: &str| {
            way.tags.iter().any(|tag| condition.contains(tag))
                && way.platform.builds(condition) != tagged.builds(condition)
        };
        let mut positions = Vec::new();
        for (position, loaded) in self.outcome.view().packages.list.iter().enumerate() {
            let Some(package) = loaded.package.as_ref().filter(|_| !loaded.is_own()) else { continue };
            if package.conditions.iter().any(|(condition, _)| differs(condition)) {
                positions.push(position);
            }
        }
        positions
    }
}

/// The files of a package that only one of two platforms builds.
fn differing<'a>(
    own: &'a Own,
    one: &'a Platform,
    other: &'a Platform,
) -> impl Iterator<Item = &'a LocalFile> {
    own.package.files.iter().filter(|file| one.builds(&file.condition) != other.builds(&file.condition))
}
