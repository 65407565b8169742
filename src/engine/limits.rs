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
    /// The pins that are decisions may move too.
    pub move_pins: bool,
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

    /// Reads `local` or a release of Go. `1.24` stands for all its patch releases.
    pub fn parse(text: &str) -> Result<Self, String> {
        if text == "local" {
            return Ok(Self::Local);
        }
        let Some(go) = GoVersion::parse(text.trim_start_matches("go")).filter(|go| go.minor() > 0) else {
            return Err(format!("{text:?} is not a release of Go such as 1.24, and not \"local\""));
        };
        Ok(Self::Release(if go.is_language() { GoVersion::last_patch_of(go.minor()) } else { go }))
    }
}

impl HoldRule {
    /// Whether it keeps a module from moving to this version.
    fn forbids(&self, module: Module) -> bool {
        if !pattern::matches(&self.pattern, &module.path) {
            return false;
        }
        let Some(conditions) = &self.allowed else { return true };
        !conditions.iter().all(|condition| condition.matches(module.version, None))
    }
}

pub fn age(text: &str) -> Result<SignedDuration, String> {
    const LONGEST: SignedDuration = SignedDuration::from_hours(100 * 365 * 24);
    if let Ok(span) = text.parse::<Span>()
        && let Ok(length) = span.to_duration(SpanRelativeTo::days_are_24_hours())
        && !length.is_negative()
        && length < LONGEST
    {
        return Ok(length);
    }
    Err(format!("{text:?} is not a time such as 12h, 7d or 2w"))
}

/// A module path, in which `...` stands for anything.
pub fn module_pattern(text: &str) -> Result<String, String> {
    if text.contains('@') {
        return Err("a pattern has no version; --at-least takes MODULE@VERSION".into());
    }
    let pattern = text.trim_end_matches('/');
    let plain = pattern.replace("...", "x");
    check_path(&plain).map_err(|why| why.replace(&plain, text))?;
    Ok(pattern.to_owned())
}

impl Limits {
    /// Joins the limits of the flags with the configured ones. The flags win where both say something.
    pub fn or(&self, configured: &Self) -> Self {
        let holds = [&self.holds[..], &configured.holds].concat();
        Self {
            patch: self.patch,
            move_pins: self.move_pins,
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
        if let Some(rule) = self.holds.iter().find(|rule| rule.forbids(module)) {
            return Some(Obstacle::Limit(Limit::Held(rule.reason.clone())));
        }
        if self.patch && present.is_some() && !Selector::Patch.matches(module.version, present) {
            return Some(Obstacle::Limit(Limit::BeyondPatch));
        }
        None
    }
}
