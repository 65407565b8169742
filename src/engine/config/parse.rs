//! Checks the values of modclash.toml, and points at the first that is wrong.

use toml::Spanned;

use super::Config;
use super::file::{
    AdvisoryEntry, BanEntry, ConfigFile, HoldEntry, Level, PlatformEntry, SuppressEntry, UpgradeTable,
};
use crate::engine::limits::{self, GoLimit, HoldRule, Limits};
use crate::error::{Place, SyntaxError};
use crate::findings::{Rule, Severity};
use crate::formats::constraint::Platform;
use crate::formats::module::check_path;
use crate::formats::target::Target;
use crate::formats::text::nearest;
use crate::resolve::releases::versions::Selector;
use crate::rules::policy::{Acceptance, Ban, Family, Pattern, Suppression};

type Parsed<T> = Result<T, SyntaxError>;

pub fn parse(text: &str) -> Parsed<Config> {
    let file: ConfigFile = toml::from_str(text).map_err(|error| {
        SyntaxError::at(text, error.span().map_or(0, |span| span.start), with_nearest(error.message()))
    })?;
    let reader = Reader { text };
    let mut config = Config { skip: file.skip, database: file.security.db, ..Config::default() };
    for (name, level) in &file.rules {
        config.policy.severities.insert(reader.value(name, Rule::parse)?, severity(*level));
    }
    for PlatformEntry { target, tags } in file.platform {
        config.platforms.push(Target::of(reader.optional(&target, Platform::parse_target)?).with_tags(&tags));
    }
    for entry in &file.suppress {
        config.policy.suppressions.push(reader.suppression(entry)?);
        config.suppression_lines.push(Place::of(text, entry.rule.span().start).line);
    }
    for entry in &file.ban {
        config.policy.bans.push(reader.ban(entry)?);
    }
    for entry in file.family {
        config.policy.families.push(Family { name: entry.name, modules: reader.patterns(&entry.modules)? });
    }
    config.limits = reader.limits(&file.upgrade)?;
    for entry in &file.security.suppress {
        config.policy.accepted_advisories.push(reader.acceptance(entry)?);
    }
    Ok(config)
}

/// Reads the values of one file, whose text gives each error its place.
struct Reader<'a> {
    text: &'a str,
}

impl Reader<'_> {
    fn value<T>(&self, value: &Spanned<String>, parse: fn(&str) -> Result<T, String>) -> Parsed<T> {
        parse(value.get_ref()).map_err(|message| SyntaxError::at(self.text, value.span().start, message))
    }

    fn optional<T>(
        &self,
        value: &Option<Spanned<String>>,
        parse: fn(&str) -> Result<T, String>,
    ) -> Parsed<Option<T>> {
        value.as_ref().map(|value| self.value(value, parse)).transpose()
    }

    fn patterns(&self, paths: &[Spanned<String>]) -> Parsed<Vec<Pattern>> {
        paths.iter().map(|path| self.value(path, pattern)).collect()
    }

    fn suppression(&self, entry: &SuppressEntry) -> Parsed<Suppression> {
        Ok(Suppression {
            rule: self.value(&entry.rule, Rule::parse)?,
            module: self.optional(&entry.module, pattern)?,
            package: self.optional(&entry.package, pattern)?,
            reason: self.value(&entry.reason, reason)?,
        })
    }

    fn ban(&self, entry: &BanEntry) -> Parsed<Ban> {
        Ok(Ban {
            versions: self.optional(&entry.versions, versions)?.unwrap_or_default(),
            module: self.value(&entry.module, pattern)?,
            reason: self.value(&entry.reason, reason)?,
            allowed_importers: self.patterns(&entry.allow)?,
        })
    }

    fn limits(&self, table: &UpgradeTable) -> Parsed<Limits> {
        Ok(Limits {
            go: self.optional(&table.go, GoLimit::parse)?,
            min_age: self.optional(&table.min_age, limits::age)?,
            holds: table.hold.iter().map(|entry| self.hold(entry)).collect::<Parsed<_>>()?,
            ..Limits::default()
        })
    }

    fn hold(&self, entry: &HoldEntry) -> Parsed<HoldRule> {
        Ok(HoldRule {
            allowed: self.optional(&entry.versions, versions)?,
            pattern: self.value(&entry.module, pattern)?.0,
            reason: Some(self.value(&entry.reason, reason)?),
        })
    }

    fn acceptance(&self, entry: &AdvisoryEntry) -> Parsed<Acceptance> {
        Ok(Acceptance {
            id: entry.id.clone(),
            until: entry.until.as_ref().map(|day| self.day(day)).transpose()?,
            reason: self.value(&entry.reason, reason)?,
            member: None,
        })
    }

    /// A day may be written as a string or as a date of TOML.
    fn day(&self, day: &Spanned<toml::Value>) -> Parsed<jiff::civil::Date> {
        let written = day.get_ref().as_str().unwrap_or_else(|| &self.text[day.span()]);
        written
            .parse()
            .map_err(|_| SyntaxError::at(self.text, day.span().start, "expected a day such as 2027-01-31"))
    }
}

fn severity(level: Level) -> Option<Severity> {
    match level {
        Level::Error => Some(Severity::Error),
        Level::Warning => Some(Severity::Warning),
        Level::Note => Some(Severity::Note),
        Level::Off => None,
    }
}

fn pattern(text: &str) -> Result<Pattern, String> {
    check_path(text.strip_suffix("/...").unwrap_or(text))?;
    Ok(Pattern(text.to_owned()))
}

fn reason(text: &str) -> Result<String, String> {
    match text.trim() {
        "" => Err("the reason is empty".into()),
        given => Ok(given.to_owned()),
    }
}

fn versions(range: &str) -> Result<Vec<Selector>, String> {
    let compact = range.replace("= ", "=").replace("< ", "<").replace("> ", ">");
    compact.split([' ', ',']).filter(|word| !word.is_empty()).map(condition).collect()
}

fn condition(word: &str) -> Result<Selector, String> {
    match Selector::parse(word)? {
        selector @ (Selector::Exact(_) | Selector::Prefix(_) | Selector::Compared(..)) => Ok(selector),
        _ => Err(format!("{word:?} is not a version or a comparison such as <v1.2.3")),
    }
}

/// Turns serde's message about an unknown name into a suggestion, if a known name is near.
fn with_nearest(message: &str) -> String {
    // serde names the wrong word first and then the right ones, each in backticks.
    let mut quoted = message.split('`').skip(1).step_by(2);
    if message.starts_with("unknown")
        && let Some(wrong) = quoted.next()
        && let Some(near) = nearest(wrong, quoted).first()
    {
        return format!("unknown name {wrong:?}; did you mean {near}?");
    }
    message.to_owned()
}
