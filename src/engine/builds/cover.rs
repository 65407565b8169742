//! Adds builds until every Go file of the project is in one.
//!
//! A derived build says nothing of a package that does not compile in it. So each file gets the build that is
//! nearest to the host's, and makes do with that of other files only if its package compiles there.

use std::cmp::Reverse;

use super::needs::{self, Need, Own};
use super::tagged::Tagged;
use super::ways::{self, Way};
use super::{Derived, specify, target_for};
use crate::error::Result;
use crate::formats::constraint::Platform;
use crate::formats::target::{BuildSpec, Level, Reason};
use crate::formats::{Name, distinct};
use crate::io::LocalFile;
use crate::resolve::Outcome;
use crate::rules::{Analyzer, api_break};
use crate::types::Files;

struct Cover<'a, 'go> {
    derived: &'a mut Derived<'go>,
    outcome: &'a Outcome,
    packages: &'a [Own],
    host: &'go Platform,
    /// The builds that have tags for some files and may take more, each with its position among all.
    tagged: Vec<(usize, Tagged)>,
}

/// A need with its ways, the nearest first.
type Choice<'a> = (Need<'a>, Vec<Way>);

pub(super) fn add_builds(derived: &mut Derived, outcome: &Outcome, analyzer: &Analyzer) -> Result<()> {
    let go = derived.go;
    let packages = &needs::own_packages(outcome.view());
    let needs = needs::find(outcome.view(), packages, &go.own_platform);
    if needs.is_empty() {
        return Ok(());
    }
    let systems = ways::systems(go)?;
    let mut choices: Vec<Choice> = Vec::new();
    for need in needs {
        let ways = ways::find(&need, &systems, go);
        choices.push((need, ways));
    }
    // A build for a narrow condition often meets a wide one too.
    choices.sort_by_key(|(_, ways)| (ways.first().map(|way| way.tags.len()), ways.len()));
    let mut cover = Cover { derived, outcome, packages, host: &go.own_platform, tagged: Vec::new() };
    cover.meet_all(&choices)?;
    if analyzer.checks_types {
        cover.meet_stranded(choices, analyzer)?;
    }
    Ok(())
}

impl Cover<'_, '_> {
    fn is_met(&self, need: &Need) -> bool {
        self.derived.list.iter().any(|build| need.is_met_by(&build.platform, self.host))
    }

    /// Gives each need a build, in the way that meets the most of the others too.
    fn meet_all(&mut self, choices: &[Choice]) -> Result<()> {
        for (position, (need, ways)) in choices.iter().enumerate() {
            if self.is_met(need) {
                continue;
            }
            let later = choices[position + 1..].iter().map(|(need, _)| need);
            let others: Vec<&Need> = later.filter(|need| !self.is_met(need)).collect();
            match ways.iter().min_by_key(|way| Reverse(self.count_met(way, &others))) {
                Some(way) => self.meet(need.clone(), way.clone())?,
                None if need.is_too_intricate() => self.leave_out(need),
                None => {}
            }
        }
        Ok(())
    }

    /// Gives the nearest build to each file whose package compiles in none that it shares with other files.
    /// A `!linux` file would else go unchecked for macOS because of a Windows file somewhere else.
    fn meet_stranded(&mut self, choices: Vec<Choice>, analyzer: &Analyzer) -> Result<()> {
        let mut sharing: Vec<(Need, Way)> = Vec::new();
        for (need, ways) in choices {
            if let Some(nearest) = ways.into_iter().next()
                && self.is_met(&need)
                && !self.has_build(&need, &nearest)
            {
                sharing.push((need, nearest));
            }
        }
        for build in &self.derived.list {
            let mut met: Vec<&mut Need> = sharing.iter_mut().map(|(need, _)| need).collect();
            met.retain(|need| need.is_met_by(&build.platform, self.host));
            let units =
                distinct(met.iter().flat_map(|need| &need.files).map(|(own, file)| unit_of(own, file)));
            let compiling = api_break::compiling_in(analyzer, self.outcome, build, &units);
            for need in met {
                need.files.retain(|(own, file)| !compiling.contains(&unit_of(own, file)));
            }
        }
        for (need, nearest) in sharing {
            if !need.files.is_empty() && !self.has_build(&need, &nearest) {
                self.meet(need, nearest)?;
            }
        }
        Ok(())
    }

    fn has_build(&self, need: &Need, way: &Way) -> bool {
        let mut platforms = self.derived.list.iter().map(|build| &build.platform);
        platforms.any(|platform| way.is_taken_by(platform) && need.is_met_by(platform, self.host))
    }

    fn meet(&mut self, mut need: Need, way: Way) -> Result<()> {
        need.keep_files_that_fit(&way.with_its_tags());
        let Some((own, file)) = need.files.first() else { return Ok(()) };
        let Some(way) = self.at_a_level_for(&need, way)? else { return Ok(()) };
        let tagged =
            (!way.tags.is_empty()).then(|| Tagged::new(way.clone(), self.outcome.view(), self.packages));
        if let Some(tagged) = &tagged
            && let Some(open) =
                self.tagged.iter().position(|(_, known)| known.can_take(tagged, self.packages))
        {
            return self.join(open, tagged);
        }
        if self.derived.is_full() {
            self.leave_out(&need);
            return Ok(());
        }
        let build = self.specify(&way, Reason::File(self.name_of(own, file)))?;
        self.tagged.extend(tagged.map(|tagged| (self.derived.list.len(), tagged)));
        self.derived.list.push(build);
        Ok(())
    }

    /// Adds the tags to the build that is at `open` among the tagged ones.
    fn join(&mut self, open: usize, more: &Tagged) -> Result<()> {
        self.tagged[open].1.take(more);
        let (position, tagged) = &self.tagged[open];
        self.derived.list[*position] =
            self.specify(&tagged.way, self.derived.list[*position].reason.clone())?;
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
}

/// What the compiler compiles the file with.
fn unit_of(own: &Own, file: &LocalFile) -> (Name, Files) {
    if !file.is_test() {
        return (own.path, Files::Library);
    }
    (own.path, if file.package.ends_with("_test") { Files::ExternalTests } else { Files::WithTests })
}
