//! modclash.toml. Keys are a promise to users: they may be added to, and never changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::limits::{self, GoLimit, HoldRule, Limits};
use crate::error::{Place, Result, SyntaxError};
use crate::findings::{Rule, Severity};
use crate::formats::constraint::{Platform, Target};
use crate::formats::module::check_path;
use crate::formats::text::nearest;
use crate::io::files;
use crate::resolve::releases::versions::Selector;
use crate::rules::Policy;
use crate::rules::policy::{Acceptance, Ban, Family, Pattern, Suppression};

const FILE_NAME: &str = "modclash.toml";

/// The configuration of modclash.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(rename = "modclash.toml")]
pub struct ConfigFile {
    /// The severity of each rule.
    #[schemars(with = "BTreeMap<Rule, Level>")]
    rules: BTreeMap<Spanned<String>, Level>,
    /// Modules of the repository or the workspace to leave out, by module path or by folder.
    skip: Vec<String>,
    /// The platforms to type-check.
    platform: Vec<PlatformEntry>,
    /// Findings that are accepted.
    suppress: Vec<SuppressEntry>,
    /// Modules that must not be in the build.
    ban: Vec<BanEntry>,
    /// More modules that are released in lockstep.
    family: Vec<FamilyEntry>,
    /// The limits of `modclash upgrade`.
    upgrade: UpgradeTable,
    /// Where advisories come from, and which are accepted.
    security: SecurityTable,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
struct UpgradeTable {
    /// How far the go line may rise: a release of Go, or "local".
    #[schemars(with = "Option<String>")]
    go: Option<Spanned<String>>,
    /// How old a release has to be, such as "7d".
    #[schemars(with = "Option<String>")]
    min_age: Option<Spanned<String>>,
    hold: Vec<HoldEntry>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct HoldEntry {
    /// It may end in /...
    #[schemars(with = "String")]
    module: Spanned<String>,
    /// The versions that it may still move to, such as "<v1.5.0". Without it, none.
    #[schemars(with = "Option<String>")]
    versions: Option<Spanned<String>>,
    #[schemars(with = "String")]
    reason: Spanned<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
struct SecurityTable {
    /// A vulnerability database: an address, or a folder or a zip as seen from this file.
    db: Option<String>,
    suppress: Vec<AdvisoryEntry>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AdvisoryEntry {
    /// The id of the advisory, or one of its aliases.
    id: String,
    #[schemars(with = "String")]
    reason: Spanned<String>,
    /// The last day on which it is suppressed, such as 2027-01-31.
    #[schemars(with = "Option<String>")]
    until: Option<Spanned<toml::Value>>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Level {
    Error,
    Warning,
    Note,
    Off,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PlatformEntry {
    /// GOOS/GOARCH. Without it, the platform that go builds for.
    #[schemars(with = "Option<String>")]
    target: Option<Spanned<String>>,
    #[serde(default)]
    tags: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SuppressEntry {
    #[schemars(with = "Rule")]
    rule: Spanned<String>,
    /// Only findings that name this module. It may end in /...
    #[schemars(with = "Option<String>")]
    module: Option<Spanned<String>>,
    /// Only findings whose packages all match. It may end in /...
    #[schemars(with = "Option<String>")]
    package: Option<Spanned<String>>,
    #[schemars(with = "String")]
    reason: Spanned<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct BanEntry {
    /// It may end in /...
    #[schemars(with = "String")]
    module: Spanned<String>,
    /// Conditions that all have to hold, such as ">=v1.2.0 <v1.4.1". Without it, every version.
    #[schemars(with = "Option<String>")]
    versions: Option<Spanned<String>>,
    #[schemars(with = "String")]
    reason: Spanned<String>,
    /// The modules that may still import it.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    allow: Vec<Spanned<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FamilyEntry {
    name: String,
    /// Each may end in /...
    #[schemars(with = "Vec<String>")]
    modules: Vec<Spanned<String>>,
}

#[derive(Default)]
pub struct Config {
    pub path: PathBuf,
    pub policy: Policy,
    /// The line of each of the policy's suppressions.
    pub suppression_lines: Vec<usize>,
    pub platforms: Vec<Target>,
    pub limits: Limits,
    pub database: Option<String>,
    skip: Vec<String>,
}

impl Config {
    /// The given file, or the nearest one from `folder` up to the root of the repository.
    pub fn find(given: Option<&Path>, folder: &Path, base: &Path) -> Result<Self> {
        let top = folder.ancestors().find(|ancestor| ancestor.join(".git").exists());
        let owner = ["go.work", "go.mod"].iter().find_map(|name| files::find_upward(folder, name));
        let top = top.or(owner.as_deref().and_then(Path::parent)).unwrap_or(folder);
        let nearest = files::find_upward(folder, FILE_NAME)
            .filter(|file| file.starts_with(top) || file.starts_with(base));
        let Some(path) = given.map(|path| base.join(path)).or(nearest) else { return Ok(Self::default()) };
        let text = files::read_saved(&path)?;
        let config = parse(&text).map_err(|error| error.in_file(files::relative(&path, base)))?;
        Ok(Self { path, ..config })
    }

    pub fn skips(&self, module: &str, folder: &Path) -> bool {
        let name = files::relative(folder, self.path.parent().unwrap_or(&self.path));
        let pattern =
            |entry: &String| Pattern(entry.trim_start_matches("./").trim_end_matches('/').to_owned());
        self.skip.iter().map(pattern).any(|pattern| pattern.matches(module) || pattern.matches(&name))
    }
}

fn parse(text: &str) -> Result<Config, SyntaxError> {
    let file: ConfigFile = toml::from_str(text).map_err(|error| {
        SyntaxError::at(text, error.span().map_or(0, |span| span.start), with_nearest(error.message()))
    })?;
    let fault = |at: &Spanned<String>| {
        let offset = at.span().start;
        move |message: String| SyntaxError::at(text, offset, message)
    };
    let rule = |name: &Spanned<String>| Rule::parse(name.get_ref()).map_err(fault(name));
    let pattern = |path: &Spanned<String>| {
        let whole = path.get_ref();
        check_path(whole.strip_suffix("/...").unwrap_or(whole))
            .map(|()| Pattern(whole.clone()))
            .map_err(fault(path))
    };
    let reason = |reason: &Spanned<String>| match reason.get_ref().trim() {
        "" => Err(fault(reason)("the reason is empty".into())),
        given => Ok(given.to_owned()),
    };
    let mut config = Config { skip: file.skip, database: file.security.db, ..Config::default() };
    for (name, level) in &file.rules {
        let severity =
            [Some(Severity::Error), Some(Severity::Warning), Some(Severity::Note), None][*level as usize];
        config.policy.severities.insert(rule(name)?, severity);
    }
    for PlatformEntry { target, tags } in file.platform {
        let target = target.map(|target| Platform::parse_target(target.get_ref()).map_err(fault(&target)));
        config.platforms.push(Target { system: target.transpose()?, tags });
    }
    for entry in &file.suppress {
        let [module, package] =
            [&entry.module, &entry.package].map(|path| path.as_ref().map(pattern).transpose());
        config.policy.suppressions.push(Suppression {
            rule: rule(&entry.rule)?,
            module: module?,
            package: package?,
            reason: reason(&entry.reason)?,
        });
        config.suppression_lines.push(Place::of(text, entry.rule.span().start).line);
    }
    for entry in &file.ban {
        let versions = entry
            .versions
            .as_ref()
            .map(|range| versions(range.get_ref()).map_err(fault(range)))
            .transpose()?;
        config.policy.bans.push(Ban {
            module: pattern(&entry.module)?,
            versions: versions.unwrap_or_default(),
            reason: reason(&entry.reason)?,
            allowed_importers: entry.allow.iter().map(pattern).collect::<Result<_, _>>()?,
        });
    }
    for FamilyEntry { name, modules } in file.family {
        config
            .policy
            .families
            .push(Family { name, modules: modules.iter().map(pattern).collect::<Result<_, _>>()? });
    }
    let UpgradeTable { go, min_age, hold } = &file.upgrade;
    config.limits.go = go.as_ref().map(|go| GoLimit::parse(go.get_ref()).map_err(fault(go))).transpose()?;
    config.limits.min_age =
        min_age.as_ref().map(|age| limits::age(age.get_ref()).map_err(fault(age))).transpose()?;
    for entry in hold {
        let allowed = entry
            .versions
            .as_ref()
            .map(|range| versions(range.get_ref()).map_err(fault(range)))
            .transpose()?;
        config.limits.holds.push(HoldRule {
            pattern: pattern(&entry.module)?.0,
            allowed,
            reason: Some(reason(&entry.reason)?),
        });
    }
    for entry in &file.security.suppress {
        let day = |day: &Spanned<toml::Value>| {
            let written = day.get_ref().as_str().map_or_else(|| text[day.span()].to_owned(), str::to_owned);
            written
                .parse()
                .map_err(|_| SyntaxError::at(text, day.span().start, "expected a day such as 2027-01-31"))
        };
        let until = entry.until.as_ref().map(day).transpose()?;
        config.policy.accepted_advisories.push(Acceptance {
            id: entry.id.clone(),
            reason: reason(&entry.reason)?,
            until,
            member: None,
        });
    }
    Ok(config)
}

fn versions(range: &str) -> Result<Vec<Selector>, String> {
    let compact = range.replace("= ", "=").replace("< ", "<").replace("> ", ">");
    let condition = |word: &str| match Selector::parse(word)? {
        selector @ (Selector::Exact(_) | Selector::Prefix(_) | Selector::Compared(..)) => Ok(selector),
        _ => Err(format!("{word:?} is not a version or a comparison such as <v1.2.3")),
    };
    compact.split([' ', ',']).filter(|word| !word.is_empty()).map(condition).collect()
}

/// serde names the wrong word first and then the right ones, each in backticks.
fn with_nearest(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match quoted
        .next()
        .filter(|_| message.starts_with("unknown"))
        .map(|wrong| (wrong, nearest(wrong, quoted)))
    {
        Some((wrong, near)) if !near.is_empty() => {
            format!("unknown name {wrong:?}; did you mean {}?", near[0])
        }
        _ => message.to_owned(),
    }
}
