use std::fmt::{self, Display, Formatter};

use crate::findings::{
    Binary, ChangedDeclaration, Consequence, Failing, Hint, ImportLink, Mover, Need, Note, RequirerName,
    Staleness, Stopped,
};
use crate::formats::modfile::Source;
use crate::formats::text::{count, excerpt, listing};
use crate::formats::{Module, Name, Version};
use crate::report::advisories;

const REPLACE_IGNORED: &str = "go applies only the replace lines of the main module";

impl Display for Note {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::RequiredBy(module, requirers) => {
                let requirer =
                    |(requirer, version): &(RequirerName, Version)| match *version == module.version {
                        true => requirer.to_string(),
                        false => format!("{requirer} (at {version})"),
                    };
                write!(f, "{module} is required by {}", listing(requirers.iter().map(requirer), 4))
            }
            Self::Moved { module, from, mover } => f.write_str(&movement(*module, *from, *mover)),
            Self::Pinned(path, new) => write!(f, "a replace holds {path} at {}", new.name_for(*path)),
            Self::Replaced(path, new) => write!(f, "a replace takes the code of {path} from {new}"),
            Self::Requirements(chain) => f.write_str(&joined(chain, " requires ")),
            Self::Imports(chain) => write!(f, "imported: {}", joined(chain, " → ")),
            Self::BroughtInBy(users) => write!(f, "it is brought in by {}", listing(users, 4)),
            Self::ImportedBy(path, users) => write!(f, "{path} is imported by {}", listing(users, 3)),
            Self::OldPathImportedBy(users) => {
                write!(f, "the old path is still imported by {}", listing(users, 4))
            }
            Self::Declaration { changed, package, now, good, adjacent } => {
                f.write_str(&declaration(changed, *package, *now, *good, *adjacent))
            }
            Self::CompilesWith { module, is_partial: false } => {
                write!(f, "with {module}, these errors are gone")
            }
            Self::CompilesWith { module, .. } => write!(f, "with {module}, some of these errors are gone"),
            Self::CompilesWithoutEdits(folders) => {
                write!(
                    f,
                    "with the modules' own files in place of {}, these errors are gone",
                    listing(folders, 3)
                )
            }
            Self::Missing(packages) => write!(f, "missing: {}", listing(packages, 3)),
            Self::LastWithPackage(version) => write!(f, "the last version that has it is {version}"),
            Self::HasPackage(module) => write!(f, "{module} has it"),
            Self::HasPackageAs(module, package) => write!(f, "{module} has it as {package}"),
            Self::LastUnderOldPath(version) => write!(f, "the last version under the old path is {version}"),
            Self::RealReleases(latest) => write!(
                f,
                "the releases with a go.mod go up to {latest}, and go takes the highest number that anyone requires"
            ),
            Self::Doubt(doubt) => write!(f, "{}", advisories::doubt(*doubt)),
            Self::FixedIn(Some(version)) => write!(f, "it is fixed in {version}"),
            Self::FixedIn(None) => write!(f, "no later version is known to be fixed"),
            Self::OnlyForOlderGo => write!(f, "it declares what is missing only for older releases of Go"),
            Self::LinknameRefused => write!(f, "from Go 1.23 on, the linker refuses that go:linkname"),
            Self::ReplaceIgnored(symptom) => write!(f, "{REPLACE_IGNORED}, so {symptom}"),
            Self::ReplaceIgnoredFor(module) => {
                write!(f, "{REPLACE_IGNORED}, so it looks for {} and fails", module.argument())
            }
            Self::Replacements(wishes) => {
                f.write_str(&listing(wishes.iter().map(|(member, new)| format!("{member} takes {new}")), 4))
            }
            Self::RetractedFor(reason) if reason.is_empty() => write!(f, "they give no reason"),
            Self::RetractedFor(reason) => write!(f, "their reason: {reason}"),
            Self::ReleasedTogether(family) => {
                write!(f, "the {family} modules are released and tested together")
            }
            Self::Stale(staleness) => staleness.fmt(f),
            Self::DriftIn(members, drift) => write!(f, "in {}, {drift}", listing(members, 4)),
            Self::OutsideWorkspace(folder) => {
                write!(f, "this is {folder} without the workspace, as with GOWORK=off")
            }
            Self::AsConsumersGetIt => {
                write!(f, "this is the module without its workspace, as its consumers get it")
            }
            Self::Consequence(consequence) => consequence.fmt(f),
            Self::Masked(listed) => write!(
                f,
                "it builds only because go.mod lists {} alone; in a workspace, or for a consumer that lists both, it fails",
                listed.map_or("one of them", Name::as_str)
            ),
            Self::Unimported => write!(f, "nothing imports these packages, so go does not mind"),
            Self::BothListed => write!(f, "go.mod lists both, so go stops at any import of these packages"),
            Self::ImportsUnknown => {
                write!(f, "whether go stops depends on the imports, which saved output does not show")
            }
            Self::NotStandard => {
                write!(f, "it is not in the standard library of this Go either, so go build fails")
            }
            Self::ConsumersNeedGo(path, release) => {
                write!(f, "everyone who builds or imports {path} then needs Go {release} or later")
            }
            Self::Stops(stopped) => stopped.fmt(f),
            Self::Panics { binary, printed, others: 0 } => {
                write!(f, "{binary} would stop with `panic: {printed}`")
            }
            Self::Panics { binary, printed, others } => {
                write!(
                    f,
                    "{binary} would stop with `panic: {printed}`, and {} too",
                    count(*others, "more package")
                )
            }
            Self::MergeFails { binary, urls: [first, second] } => {
                write!(
                    f,
                    "in {binary}, the merge would fail with `conflicting Schema URL: {first} and {second}`"
                )
            }
            Self::Failed(why) => f.write_str(why),
            Self::Unread(module, why) => write!(f, "{module}: {why}"),
            Self::ContentsUnread(why) => write!(f, "the contents could not be read: {why}"),
            Self::KnownSplit => {
                write!(f, "the contents could not be read, so this rests on modclash's table of known splits")
            }
            Self::NoToolchain(why) => write!(f, "go could not switch to it: {why}"),
            Self::Hint(hint) => hint.fmt(f),
            Self::Text(text) => f.write_str(text),
        }
    }
}

fn joined(items: &[impl Display], separator: &str) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(separator)
}

fn movement(module: Module, from: Option<Version>, mover: Mover) -> String {
    let moved = match from {
        Some(old) => format!("{} goes from {old} to {}", module.path, module.version),
        None => format!("{module} is new"),
    };
    match mover {
        Mover::Requirement(requirer) => format!("{moved}, because {requirer} requires it"),
        Mover::User => format!("{moved}, as you asked"),
        Mover::Unknown => moved,
    }
}

/// `spec.Split was removed in v0.2.0`, or both declarations.
fn declaration(
    changed: &ChangedDeclaration,
    package: Name,
    now: Source,
    good: Option<Version>,
    adjacent: bool,
) -> String {
    let name = format!("`{package}.{}`", changed.name);
    let when =
        good.zip(now.pin_of(changed.module.path)).filter(|(good, now)| good < now).map(|(good, now)| {
            match adjacent {
                true => format!("in {now}"),
                false => format!("between {good} and {now}"),
            }
        });
    let other = good.map_or("the other version", Version::as_str);
    let now = now.name_for(changed.module.path);
    let successor =
        changed.successor.as_ref().map(|new| format!("; its successor is `{new}`")).unwrap_or_default();
    match (changed.before.as_deref().map(excerpt), changed.after.as_deref().map(excerpt), when) {
        (Some(before), Some(after), _) => format!("{name} is `{before}` in {other}, and `{after}` in {now}"),
        (Some(_), None, None) => format!("{name} is in {other}, and not in {now}{successor}"),
        (Some(_), None, Some(when)) => format!("{name} was removed {when}{successor}"),
        (None, _, None) => format!("{name} is in {now}, and not in {other}"),
        (None, _, Some(when)) => format!("{name} was added {when}"),
    }
}

impl Display for ImportLink {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.place.as_deref().unwrap_or(&self.package))?;
        if self.test && self.place.is_none() {
            f.write_str(" (its tests)")?;
        }
        self.condition.iter().try_for_each(|condition| write!(f, " (only for {condition})"))
    }
}

impl Display for RequirerName {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Project => "your go.mod",
            Self::Module(path) => path,
        })
    }
}

impl Display for Staleness {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PathNotRequired => "nothing requires what it replaces",
            Self::VersionNotRequired => "nothing requires that version",
            Self::SameVersion => {
                "the same version is selected without it, though it does hold that version through upgrades"
            }
            Self::SameCode => "every package comes from the same code without it",
        })
    }
}

impl Display for Consequence {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (fail, fails) = if self.is_predicted { ("would fail", "would fail") } else { ("fail", "fails") };
        let there = self.member.as_ref().map_or(String::new(), |folder| format!(" in {folder}"));
        let build = match self.need {
            Some(Need::Build) | None => "go build",
            Some(Need::Test) => "go test",
            Some(Need::OtherPlatform) => "a build for another platform or with other tags",
        };
        match self.command {
            Failing::Get => write!(f, "go get would fail"),
            Failing::Tidy if self.need.is_none() => {
                write!(
                    f,
                    "go mod tidy {fails}{there}, as it loads the tests of dependencies; go build passes"
                )
            }
            Failing::Tidy if self.member.is_none() => write!(f, "{build} and go mod tidy {fail}"),
            Failing::Tidy => write!(f, "go mod tidy {fails}{there}"),
            Failing::SecondTidy => {
                write!(f, "one go mod tidy passes{there}, and leaves a go.mod on which the next one {fails}")
            }
            Failing::TidyForOldGo => {
                write!(
                    f,
                    "go mod tidy {fails}{there}, because with `go 1.17` it checks that Go 1.16 could build this"
                )
            }
            Failing::Build => write!(f, "{build} {fails}"),
            Failing::WorkspaceBuild => write!(f, "{build} {fails} in the workspace"),
            Failing::BuildAfterTidy => write!(f, "after go mod tidy, {build} {fails} in the workspace"),
        }
    }
}

impl Display for Stopped {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Build => "go build fails",
            Self::BuildAndTidy => "go build and go mod tidy fail",
            Self::GetAndTidy => "go refuses to load this version, so go get and go mod tidy fail",
            Self::TidyForOldGo => "go mod tidy fails; raise the go line, or run it with -compat=1.17",
            Self::BuildUntilInStep => "go refuses to build until that is mended",
            Self::BuildOutsideWorkspace => "go refuses to build there with GOWORK=off until that is mended",
            Self::WholeWorkspace => "every go command fails in the workspace until go.work decides",
            Self::Likewise => "go fails here too",
        })
    }
}

impl Display for Binary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command(package) => write!(f, "the program {package}"),
            Self::Importer(package) => write!(f, "any program that imports {package}"),
            Self::Tests(package) => write!(f, "the tests of {package}"),
        }
    }
}

impl Display for Hint {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Migrate(old, new) => write!(f, "`modclash migrate {old} {new}` moves your imports"),
            Self::Align(modules) => {
                let arguments: Vec<String> = modules.iter().map(|module| module.argument()).collect();
                write!(f, "`go get {}` aligns them", arguments.join(" "))
            }
            Self::CopyReplace => {
                write!(f, "{REPLACE_IGNORED}; copy that line if you want the fork's behaviour")
            }
            Self::UseHostName => write!(f, "give the module a path that starts with a host name"),
            Self::SetPrivate => write!(f, "go fails here too; if the module is private, set GOPRIVATE"),
            Self::RequireExisting => {
                write!(
                    f,
                    "go fails here too; require a version that exists, or set GOPRIVATE if the module is private"
                )
            }
            Self::AskForAccess => {
                write!(
                    f,
                    "the proxy refused it, so go fails here too; ask for access, or require another version"
                )
            }
            Self::AllowDownloads => {
                write!(f, "run modclash once with downloads allowed, or run `go mod download`")
            }
            Self::CheckNetwork => {
                write!(
                    f,
                    "check the network, GOPROXY and GOPRIVATE; `go mod download` should fail in the same way"
                )
            }
            Self::TryLater => write!(f, "the server failed several times; run this again later"),
            Self::CleanModuleCache => write!(f, "`go clean -modcache` makes go download it again"),
            Self::InstallGo(needed) => {
                let patch = if needed.to_string().matches('.').count() == 1 { ".0" } else { "" };
                write!(f, "install that Go, or run with GOTOOLCHAIN=auto or GOTOOLCHAIN=go{needed}{patch}")
            }
            Self::PassOverVendor => {
                write!(
                    f,
                    "go did not write this folder; rename it, or set GOFLAGS=-mod=mod so that go passes over it"
                )
            }
            Self::AskTheCompiler => write!(f, "--build has go compile it"),
            Self::SkipTypes => write!(f, "--no-types skips the type check"),
            Self::CheckId => write!(f, "check the spelling, and that the advisories are recent enough"),
            Self::OwnRelease(module) => {
                write!(
                    f,
                    "{module} is a release of one of your own modules, which only a run without --recursive moves"
                )
            }
            Self::CoverModule => {
                write!(
                    f,
                    "this run does not cover that module; run modclash in its folder, or with --recursive"
                )
            }
            Self::ScanAgain => {
                write!(f, "the project does not have these versions; scan it again as it is now")
            }
            Self::TooManyBuilds(limit) => {
                write!(
                    f,
                    "modclash derives at most {limit} builds, and each of these files needs a further one"
                )
            }
            Self::NameBuilds => {
                write!(f, "[[platform]] in modclash.toml takes the place of the derived builds")
            }
            Self::NameTags => {
                write!(
                    f,
                    "if the project is built with tags or for another platform, pass --tags or --platform"
                )
            }
        }
    }
}
