//! A repository with some versions, and the things in which two such states differ.

pub mod blend;
mod families;
mod manifests;
pub mod searched;

use families::Families;
use manifests::{edits, has_moved, has_same_directives, sorted, take, whole_manifest};

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::findings::Rule;
use crate::formats::modfile::Source;
use crate::formats::{GoVersion, Map, Module, Name, Version};
use crate::io::{SourceEdits, files};
use crate::resolve::scenario::edit::Assumption;
use crate::resolve::{Edit, Graph, Manifest, Outcome, Scenario, Step};
use crate::rules::Analysis;

#[derive(Clone)]
pub struct State {
    pub parts: Rc<[Analysis]>,
    pub lines: Lines,
}

/// All that a change of dependencies can alter, as plain values. It has an entry for each project.
#[derive(Clone, PartialEq, Eq)]
pub struct Lines(Vec<ProjectLines>);

#[derive(Clone, PartialEq, Eq)]
struct ProjectLines {
    /// Each also lists the modules that provide a package without a `require` of their own.
    members: Vec<Manifest>,
    work: Option<Manifest>,
    /// Without repairs, which follow from the rest.
    sources: SourceEdits,
    assumed: Vec<Assumption>,
    families: Families,
}

/// One thing that a change alters, and that can be put back by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Suspect {
    /// With the `toolchain` line.
    GoLine,
    /// Its `require`, `replace` and `exclude` lines, and those of the pins that follow it.
    Module(Name),
    /// The imports and tools that the change gives the project, as a move to a new major does.
    Imports,
}

/// The modules among some suspects.
pub fn paths(suspects: impl IntoIterator<Item = Suspect>) -> Vec<Name> {
    let mut paths = Vec::new();
    for suspect in suspects {
        if let Suspect::Module(path) = suspect {
            paths.push(path);
        }
    }
    paths
}

impl State {
    pub fn of(parts: &[Analysis]) -> Self {
        let lines = parts.iter().map(|part| ProjectLines::of(&part.outcome, part)).collect();
        Self { parts: parts.into(), lines: Lines(lines) }
    }

    /// The projects whose module files have to be written for it.
    pub fn rewritten(&self) -> Vec<&Outcome> {
        let mut outcomes = Vec::new();
        for part in self.parts.iter() {
            let mut findings = part.diagnoses.iter().map(|found| &found.finding);
            let has_drift = findings.any(|finding| finding.rule == Rule::OutOfSync && finding.counts());
            if has_drift || !part.outcome.scenario.steps.is_empty() {
                outcomes.push(&part.outcome);
            }
        }
        outcomes
    }

    /// The projects for a search that may also move the modules which the user has named.
    pub fn with_nothing_named(&self) -> Vec<Analysis> {
        let mut parts = self.parts.to_vec();
        for part in &mut parts {
            part.named.clear();
        }
        parts
    }

    /// The modules whose requirements lead to a target in a project's graph, with the targets themselves.
    fn leading_to(&self, is_target: impl Fn(&Graph, Module) -> bool) -> Vec<Suspect> {
        let mut found = Vec::new();
        for part in self.parts.iter() {
            let graph = part.outcome.graph();
            let leading = graph.routes_to(graph.modules().filter(|module| is_target(graph, *module)));
            found.extend(leading.into_keys().map(|module| Suspect::Module(module.path)));
        }
        found
    }

    /// Whether a run of the tests would find the same files with both.
    pub fn is_like(&self, other: &Self) -> bool {
        let mut pairs = self.parts.iter().zip(other.parts.iter());
        let has_same_source = pairs.all(|(a, b)| a.outcome.scenario.sources == b.outcome.scenario.sources);
        has_same_source
            && self.lines == other.lines
            && self.rewritten().is_empty() == other.rewritten().is_empty()
    }
}

impl Lines {
    /// The lines that the projects have in outcomes that are not analysed yet.
    fn of(outcomes: &[Outcome], parts: &[Analysis]) -> Self {
        Self(outcomes.iter().zip(parts).map(|(outcome, part)| ProjectLines::of(outcome, part)).collect())
    }

    /// The lines that the projects had before their change. One of another revision may have had other members.
    pub fn before(parts: &[Analysis]) -> Self {
        Self(parts.iter().map(ProjectLines::before).collect())
    }

    fn files(&self) -> impl Iterator<Item = &Manifest> {
        self.0.iter().flat_map(|project| project.members.iter().chain(&project.work))
    }

    fn files_mut(&mut self) -> impl Iterator<Item = &mut Manifest> {
        self.0.iter_mut().flat_map(|project| project.members.iter_mut().chain(&mut project.work))
    }

    /// Every module that is required, with the highest version that a member has.
    pub fn modules(&self) -> Vec<Module> {
        let mut modules: Vec<Module> = self.files().flat_map(Manifest::required).collect();
        modules.sort_by(|a, b| a.path.cmp(&b.path).then(b.version.cmp(&a.version)));
        modules.dedup_by_key(|module| module.path);
        modules
    }

    /// The same as the limits of a search.
    pub fn ceilings(&self) -> Map<Name, Version> {
        self.modules().into_iter().map(|module| (module.path, module.version)).collect()
    }

    pub fn version(&self, path: Name) -> Option<Version> {
        self.files().filter_map(|file| file.required_version(path)).max()
    }

    pub fn is_direct(&self, path: Name) -> bool {
        self.files().any(|file| file.is_direct(path))
    }

    /// Everything in which the two differ, with the modules that only one of them has.
    pub fn differences(&self, other: &Self) -> Vec<Suspect> {
        let mut paths = BTreeSet::new();
        for file in self.files().chain(other.files()) {
            paths.extend(file.required().chain(file.excludes.iter().copied()).map(|module| module.path));
            paths.extend(file.replaces.iter().map(|line| line.old.path));
        }
        for parent in self.0.iter().flat_map(|project| project.families.parents()) {
            for follower in self.followers(other, parent) {
                paths.remove(&follower);
            }
        }
        let mut suspects = vec![Suspect::GoLine];
        suspects.extend(paths.into_iter().map(Suspect::Module));
        suspects.push(Suspect::Imports);
        suspects.retain(|suspect| self.differs(other, *suspect));
        suspects
    }

    /// The modules whose pins follow a parent from one state to the other. None do if it stays.
    pub fn followers(&self, other: &Self, parent: Name) -> Vec<Name> {
        let mut releases = Vec::new();
        for (ours, theirs) in self.files().zip(other.files()) {
            if let (Some(ours), Some(theirs)) = (ours.release_of(parent), theirs.release_of(parent))
                && ours != theirs
            {
                releases.extend([ours, theirs]);
            }
        }
        if releases.is_empty() {
            return Vec::new();
        }
        self.0.iter().flat_map(|project| project.families.followers(parent, &releases)).collect()
    }

    /// The same without the modules that come or go, since those only follow their importers.
    pub fn moves(&self, other: &Self) -> Vec<Suspect> {
        let mut suspects = self.differences(other);
        suspects.retain(|suspect| match *suspect {
            Suspect::Module(path) => self.files().zip(other.files()).any(|(a, b)| has_moved(a, b, path)),
            Suspect::GoLine | Suspect::Imports => true,
        });
        suspects
    }

    pub fn differs(&self, other: &Self, suspect: Suspect) -> bool {
        let mut pairs = self.files().zip(other.files());
        match suspect {
            Suspect::GoLine => pairs.any(|(a, b)| (a.go, a.toolchain) != (b.go, b.toolchain)),
            Suspect::Module(path) => pairs.any(|(a, b)| {
                a.required_version(path) != b.required_version(path) || !has_same_directives(a, b, path)
            }),
            Suspect::Imports => {
                let mut projects = self.0.iter().zip(&other.0);
                pairs.any(|(a, b)| a.tools != b.tools)
                    || projects.any(|(a, b)| a.sources != b.sources || a.assumed != b.assumed)
            }
        }
    }

    /// These lines, with those of the suspects taken from `other`.
    pub fn with(&self, suspects: &[Suspect], other: &Self) -> Self {
        let mut lines = self.clone();
        let mut taken = suspects.to_vec();
        for suspect in suspects {
            if let Suspect::Module(parent) = *suspect {
                taken.extend(self.followers(other, parent).into_iter().map(Suspect::Module));
            }
        }
        for suspect in taken {
            for (file, theirs) in lines.files_mut().zip(other.files()) {
                take(file, theirs, suspect);
            }
        }
        if suspects.contains(&Suspect::Imports) {
            for (project, theirs) in lines.0.iter_mut().zip(&other.0) {
                project.sources = theirs.sources.clone();
                project.assumed = theirs.assumed.clone();
            }
        }
        lines
    }

    /// These lines with a module on its way to where `end` has it. No member goes the other way, or past that.
    pub fn with_release(&self, release: Module, end: &Self) -> Self {
        let Module { path, version } = release;
        let mut lines = self.clone();
        for (file, last) in lines.files_mut().zip(end.files()) {
            if last.replaces.iter().any(|line| line.old.path == path) {
                take(file, last, Suspect::Module(path));
                for line in file.replaces.iter_mut().filter(|line| line.new.pin_of(path).is_some()) {
                    line.new = Source::Release(release);
                }
            } else if let Some(to) = last.required_version(path) {
                let from = file.required_version(path).unwrap_or(version);
                take(file, last, Suspect::Module(path));
                for line in file.requires.iter_mut().filter(|line| line.module.path == path) {
                    line.module.version = version.clamp(from.min(to), from.max(to));
                }
            }
        }
        for (project, last) in lines.0.iter_mut().zip(&end.0) {
            project.follow(path, last);
        }
        lines
    }

    /// The lowest `go` line here, and the highest in `end`, among the members in which that is higher.
    pub fn rise_of_go_line(&self, end: &Self) -> Option<(GoVersion, GoVersion)> {
        let pairs = self.files().zip(end.files()).filter_map(|(a, b)| a.go.zip(b.go));
        let (from, to): (Vec<GoVersion>, Vec<GoVersion>) = pairs.filter(|(from, to)| from < to).unzip();
        from.into_iter().min().zip(to.into_iter().max())
    }

    /// These lines with each `go` line on its way up to where `end` has it.
    pub fn with_go_line(&self, go: GoVersion, end: &Self) -> Self {
        let mut lines = self.clone();
        for (file, last) in lines.files_mut().zip(end.files()) {
            if let Some(raised) = last.go.map(|last| last.min(go))
                && Some(raised) > file.go
            {
                file.set_go(raised);
            }
        }
        lines
    }

    /// For each project, the edits that give it these lines.
    pub fn scenarios(&self, parts: &[Analysis]) -> Vec<Scenario> {
        self.0.iter().zip(parts).map(|(lines, part)| lines.scenario(&part.outcome)).collect()
    }
}

impl ProjectLines {
    /// `part` is any analysis of the same project.
    fn of(outcome: &Outcome, part: &Analysis) -> Self {
        let members = (0..outcome.project.members.len()).map(|member| whole_manifest(outcome, member));
        Self {
            members: members.collect(),
            work: outcome.state.work.clone().map(sorted),
            sources: outcome.scenario.unrepaired_sources(),
            assumed: outcome.scenario.assumed.clone(),
            families: Families::of(part),
        }
    }

    /// The lines before the change, for the members that the project has after it. A new member has its own.
    fn before(part: &Analysis) -> Self {
        let (earlier, project) = (part.earliest(), &part.outcome.project);
        let mut now = project.state();
        for (member, manifest) in project.members.iter().zip(&mut now.manifests) {
            let place = files::relative(member.folder(), project.home());
            let old = &earlier.project;
            let in_its_place =
                old.members.iter().position(|old_one| files::relative(old_one.folder(), old.home()) == place);
            if let Some(same) = old.member(member.path).or(in_its_place) {
                // The tools belong with the source, which stays.
                *manifest = Manifest { tools: manifest.tools.clone(), ..whole_manifest(earlier, same) };
            }
        }
        Self {
            members: now.manifests.into_iter().map(sorted).collect(),
            work: now.work.map(|work| sorted(earlier.state.work.clone().unwrap_or(work))),
            sources: SourceEdits::default(),
            assumed: Vec::new(),
            families: Families::of(part),
        }
    }

    /// Takes the pins that follow a module to the release that it has here.
    fn follow(&mut self, parent: Name, end: &Self) {
        for (member, (file, last)) in self.members.iter_mut().zip(&end.members).enumerate() {
            if let Some(release) = file.release_of(parent) {
                self.families.follow(Module::new(parent, release), Some(member), file, last);
            }
        }
        let highest = self.members.iter().filter_map(|file| file.release_of(parent)).max();
        if let (Some(release), Some(work), Some(last)) = (highest, &mut self.work, &end.work) {
            self.families.follow(Module::new(parent, release), None, work, last);
        }
    }

    fn scenario(&self, changed: &Outcome) -> Scenario {
        let on_disk = changed.project.state();
        let mut steps = Vec::new();
        for (member, (now, wanted)) in on_disk.manifests.iter().zip(&self.members).enumerate() {
            let mut edits = edits(now, wanted);
            // The module files may have been out of step before the change.
            if edits.is_empty() && changed.scenario.steps.iter().any(|step| step.member == Some(member)) {
                edits.push(Edit::Tidy);
            }
            steps.extend(edits.into_iter().map(|edit| Step { member: Some(member), edit }));
        }
        if let (Some(now), Some(wanted)) = (&on_disk.work, &self.work) {
            steps.extend(edits(now, wanted).into_iter().map(|edit| Step { member: None, edit }));
        }
        let mut scenario = Scenario {
            steps,
            sources: self.sources.clone(),
            assumed: self.assumed.clone(),
            ..Scenario::default()
        };
        // The repairs of a move are for the new imports.
        if let Some(repairs) = &changed.scenario.repairs
            && self.sources == repairs.unrepaired
        {
            scenario.ask_for_repairs(repairs.start.clone(), repairs.wanted.clone());
        }
        scenario
    }
}
