//! The limits of `modclash upgrade`, from its flags and from the configuration.

use jiff::{SignedDuration, Span, SpanRelativeTo};

use crate::formats::module::check_path;
use crate::formats::{GoVersion, Module, Version, pattern};
use crate::io::Store;
use crate::resolve::releases::versions::Selector;
use crate::solve::{Limit, Obstacle};

#[derive(Clone, Default)]
pub struct Limits {
    pub patch: bool,
    pub go: Option<GoLimit>,
    pub min_age: Option<SignedDuration>,
    pub holds: Vec<HoldRule>,
}

/// How far the `go` line may rise.
#[derive(Clone, Copy)]
pub enum GoLimit {
    /// To the release that is in use.
    Local,
    Release(GoVersion),
}

#[derive(Clone)]
pub struct HoldRule {
    pub pattern: String,
    /// The conditions on the versions that it may still move to. Without them, it stays.
    pub allowed: Option<Vec<Selector>>,
    pub reason: Option<String>,
}

impl GoLimit {
    pub fn release(self, store: &Store) -> GoVersion {
        match self {
            Self::Release(go) => go,
            Self::Local => store.go.as_ref().map_or_else(GoVersion::undeclared, |go| go.version),
        }
    }

    /// `1.24` stands for all its patch releases.
    pub fn parse(text: &str) -> Result<Self, String> {
        let release = GoVersion::parse(text.trim_start_matches("go")).filter(|go| go.minor() > 0);
        let last_patch =
            |go: GoVersion| if go.is_language() { GoVersion::last_patch_of(go.minor()) } else { go };
        match text {
            "local" => Ok(Self::Local),
            _ => release
                .map(last_patch)
                .map(Self::Release)
                .ok_or(format!("{text:?} is not a release of Go such as 1.24, and not \"local\"")),
        }
    }
}

pub fn age(text: &str) -> Result<SignedDuration, String> {
    const LONGEST: SignedDuration = SignedDuration::from_hours(100 * 365 * 24);
    let length =
        text.parse::<Span>().ok().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    length
        .filter(|length| !length.is_negative() && *length < LONGEST)
        .ok_or(format!("{text:?} is not a time such as 12h, 7d or 2w"))
}

/// A module path, in which `...` stands for anything.
pub fn module_pattern(text: &str) -> Result<String, String> {
    if text.contains('@') {
        return Err("a pattern has no version; --at-least takes MODULE@VERSION".into());
    }
    let plain = text.trim_end_matches('/').replace("...", "x");
    check_path(&plain)
        .map(|()| text.trim_end_matches('/').to_owned())
        .map_err(|why| why.replace(&plain, text))
}

impl Limits {
    /// The flags win where both say something.
    pub fn or(&self, configured: &Self) -> Self {
        let holds = [&self.holds[..], &configured.holds].concat();
        Self {
            patch: self.patch,
            go: self.go.or(configured.go),
            min_age: self.min_age.or(configured.min_age),
            holds,
        }
    }

    /// Takes over the age and the `go` limit of a member, where those allow less.
    pub fn tighten(&mut self, member: &Self, store: &Store) {
        self.min_age = self.min_age.max(member.min_age);
        if let (Some(ours), Some(theirs)) = (self.go, member.go)
            && theirs.release(store) < ours.release(store)
        {
            self.go = Some(theirs);
        }
    }

    /// What is against moving a module from `present`, by the version number alone.
    pub fn against(&self, module: Module, present: Option<Version>) -> Option<Obstacle> {
        let is_allowed = |conditions: &Vec<Selector>| {
            conditions.iter().all(|condition| condition.matches(module.version, None))
        };
        let holds = |rule: &&HoldRule| {
            pattern::matches(&rule.pattern, &module.path) && !rule.allowed.as_ref().is_some_and(is_allowed)
        };
        let is_beyond_patch =
            self.patch && present.is_some() && !Selector::Patch.matches(module.version, present);
        let held = self.holds.iter().find(holds).map(|rule| Limit::Held(rule.reason.clone()));
        held.or(is_beyond_patch.then_some(Limit::BeyondPatch)).map(Obstacle::Limit)
    }
}
