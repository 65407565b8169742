//! Version queries such as `latest`, `v1.7` and `<v2.0.0`.

use std::fmt;

use crate::formats::module::major_fits;
use crate::formats::text::listing;
use crate::formats::{Module, Name, Version};
use crate::io::{Failure, Fetched, Lack, Store};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Selector {
    Exact(Version),
    Latest,
    Upgrade,
    Patch,
    /// `v1` or `v1.7`.
    Prefix(String),
    Compared(&'static str, Version),
    /// A commit, a branch or a tag that is no version.
    Revision(String),
}

impl Selector {
    pub fn parse(text: &str) -> Result<Self, String> {
        for operator in ["<=", ">=", "<", ">"] {
            if let Some(bound) = text.strip_prefix(operator) {
                let version =
                    Version::parse(bound).ok_or(format!("{bound:?} is not a version such as v1.2.3"))?;
                if matches!(operator, "<=" | ">") && bound.matches('.').count() < 2 {
                    return Err(format!("{text} is ambiguous; write {operator}{version}"));
                }
                return Ok(Self::Compared(operator, version));
            }
        }
        let is_revision = |c: char| c.is_ascii_alphanumeric() || "-._+/".contains(c);
        Ok(match (text, Version::parse(text)) {
            ("latest", _) => Self::Latest,
            ("upgrade", _) => Self::Upgrade,
            ("patch", _) => Self::Patch,
            (_, Some(_)) if text.matches('.').count() < 2 => Self::Prefix(text.into()),
            (_, Some(version)) => Self::Exact(version),
            _ if text.is_empty()
                || text.starts_with(['-', '/'])
                || text.contains("..")
                || !text.chars().all(is_revision) =>
            {
                return Err(format!("{text:?} is not a version, a commit or a branch"));
            }
            _ => Self::Revision(text.into()),
        })
    }

    pub fn matches(&self, version: Version, current: Option<Version>) -> bool {
        match (self, current) {
            (Self::Exact(wanted), _) => version == *wanted,
            (Self::Upgrade, Some(current)) => version >= current,
            (Self::Patch, Some(current)) => {
                version >= current && (version.major(), version.minor()) == (current.major(), current.minor())
            }
            // A pre-release of v1.7.0 comes before v1.7, and is no part of it.
            (Self::Prefix(prefix), _) => {
                version.as_str().starts_with(&format!("{prefix}.")) && Version::parse(prefix) <= Some(version)
            }
            (Self::Compared("<", bound), _) => version < *bound,
            (Self::Compared("<=", bound), _) => version <= *bound,
            (Self::Compared(">", bound), _) => version > *bound,
            (Self::Compared(_, bound), _) => version >= *bound,
            _ => true,
        }
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(version) => version.fmt(f),
            Self::Latest => f.write_str("latest"),
            Self::Upgrade => f.write_str("upgrade"),
            Self::Patch => f.write_str("patch"),
            Self::Prefix(text) | Self::Revision(text) => f.write_str(text),
            Self::Compared(operator, bound) => write!(f, "{operator}{bound}"),
        }
    }
}

/// The author's reason, if the newest go.mod of the module retracts this version.
pub fn retraction(store: &Store, module: Module) -> Fetched<Option<String>> {
    let Some(latest) = store.listing(module.path)?.latest else { return Ok(None) };
    Ok(store.mod_file(module.at(latest))?.retraction_of(module.version).map(|range| range.reason.clone()))
}

/// The published versions that are not retracted, ascending.
pub fn usable(store: &Store, path: Name) -> Fetched<Vec<Version>> {
    let mut versions = store.listing(path)?.versions.clone();
    versions.retain(|version| !matches!(retraction(store, Module::new(path, *version)), Ok(Some(_))));
    Ok(versions)
}

/// The usable releases after this version, ascending and without pre-releases.
pub fn later_releases(store: &Store, module: Module) -> Fetched<Vec<Module>> {
    let versions = usable(store, module.path)?.into_iter();
    let later = versions.filter(|version| *version > module.version && !version.is_prerelease());
    Ok(later.map(|version| module.at(version)).collect())
}

/// What a project's directives do to the versions of one module.
pub struct Directives<'a> {
    /// Its `exclude` lines.
    pub allows: &'a dyn Fn(Version) -> bool,
    /// The versions that its `replace` lines name, which count as published.
    pub supplied: &'a [Version],
}

impl Directives<'_> {
    pub const NONE: Self = Self { allows: &|_| true, supplied: &[] };
}

/// The version that go takes for a query.
pub fn pick(
    store: &Store,
    path: Name,
    selector: &Selector,
    current: Option<Version>,
    directives: &Directives,
) -> Fetched<Version> {
    let no_match = |why: &str| Failure::new(Lack::Absent, why);
    let named = match selector {
        Selector::Exact(version) if major_fits(&path, *version) => {
            store.mod_file(Module::new(path, *version)).map(|_| *version)
        }
        // go adds `+incompatible` where that is what the tag means.
        Selector::Exact(version) => store.revision(path, version.as_str()),
        Selector::Revision(revision) => store.revision(path, revision),
        Selector::Patch if current.is_none() => return Err(no_match("no version is required yet")),
        _ => {
            return pick_listed(store, path, selector, current, directives)?
                .ok_or(no_match("no version matches"));
        }
    }?;
    if (directives.allows)(named) { Ok(named) } else { Err(no_match("go.mod excludes that version")) }
}

fn pick_listed(
    store: &Store,
    path: Name,
    selector: &Selector,
    current: Option<Version>,
    Directives { allows, supplied }: &Directives,
) -> Fetched<Option<Version>> {
    let mut versions = match usable(store, path) {
        Err(failure) if failure.lack != Lack::Outage && !supplied.is_empty() => Vec::new(),
        listed => listed?,
    };
    let stays = match selector {
        Selector::Upgrade | Selector::Patch => current,
        _ => None,
    };
    versions.extend(supplied.iter().filter(|version| !version.is_pseudo()));
    versions.sort();
    versions.retain(|version| selector.matches(*version, current) && allows(*version));
    let wants_incompatible = current.is_some_and(Version::is_incompatible)
        || matches!(selector, Selector::Compared(_, bound) if !major_fits(&path, *bound))
        || matches!(selector, Selector::Prefix(text) if Version::parse(text).is_some_and(|v| !major_fits(&path, v)));
    if let Some(last) = versions.iter().rev().find(|version| !version.is_incompatible()).copied()
        && !wants_incompatible
        && versions.last() != Some(&last)
        && store.has_own_mod_file(Module::new(path, last))
    {
        versions.retain(|version| !version.is_incompatible());
    }
    if !matches!(selector, Selector::Compared(">" | ">=", _)) {
        versions.reverse();
    }
    let listed = versions.iter().find(|version| !version.is_prerelease()).or(versions.first()).copied();
    let takes_commit = match selector {
        Selector::Latest => true,
        Selector::Upgrade | Selector::Patch => current.is_none_or(Version::is_pseudo),
        _ => false,
    };
    let is_fit = |version: &Version| {
        takes_commit
            && selector.matches(*version, current)
            && allows(*version)
            && !matches!(retraction(store, Module::new(path, *version)), Ok(Some(_)))
    };
    let newest_commit = || {
        let published = store.listing(path).ok().and_then(|listing| listing.latest);
        published.or(supplied.iter().max().copied()).filter(is_fit)
    };
    // An upgrade never goes from a commit to a version that is older in time.
    let is_earlier = |version: &Version| {
        let Some(committed) = stays.filter(|stays| stays != version).and_then(Version::commit_time) else {
            return false;
        };
        matches!(store.query(path, version.as_str()), Ok((_, Some(time))) if time < committed)
    };
    Ok(listed.or_else(newest_commit).filter(|version| !is_earlier(version)).or(stays))
}

/// For a message about a version that does not exist: the published ones around it.
pub fn nearest(store: &Store, path: Name, wanted: Option<Version>) -> Option<String> {
    let published = store.listing(path).ok()?;
    let mut all: Vec<&Version> =
        published.versions.iter().filter(|version| !version.is_prerelease()).collect();
    if all.is_empty() {
        all.extend(published.versions.iter().chain(&published.latest));
    }
    all.retain(|version| Some(**version) != wanted);
    let at = wanted.map_or(all.len(), |wanted| all.partition_point(|version| **version < wanted));
    let around = &all[at.saturating_sub(2)..all.len().min(at + 2)];
    (!around.is_empty()).then(|| listing(around, 4))
}
