use std::fmt::{self, Display, Formatter};

use super::schema_release;
use crate::findings::{Blamed, Drift, Gap, Headline, Merger};
use crate::formats::Module;
use crate::formats::startup::Claim;
use crate::formats::text::{count, listing};
use crate::report::test_runs;

impl Display for Headline {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Overlap { modules, packages, is_predicted } => {
                let verb = if *is_predicted { "would provide" } else { "provide" };
                let what = match packages {
                    0 => "packages".to_owned(),
                    1 => "package".to_owned(),
                    _ => count(*packages, "package"),
                };
                write!(f, "{} {verb} the same {what}", listing(modules, 3))
            }
            Self::SuspectedOverlap(modules) => {
                write!(f, "{} may hold the packages of {}", modules[0], listing(&modules[1..], 2))
            }
            Self::ShadowsStandard(module, packages) => {
                write!(f, "{module} and the standard library both provide {}", listing(packages, 2))
            }
            Self::DoesNotCompile { module, blamed, is_predicted } => {
                write!(f, "{module} {} not compile", if *is_predicted { "would" } else { "does" })?;
                match blamed {
                    Blamed::Modules(modules) => write!(f, " against {}", listing(modules, 3)),
                    Blamed::Go(release) => write!(f, " with Go {release}"),
                    Blamed::Change => write!(f, " after this change"),
                    Blamed::LocalFolder => write!(f, " from its local folder"),
                    Blamed::Nothing => Ok(()),
                }
            }
            Self::EditedVendor(modules) => {
                write!(f, "vendor/ differs from {}, and does not compile", listing(modules, 2))
            }
            Self::GoDoesNotBuild(package) if package.is_empty() => write!(f, "go does not build the project"),
            Self::GoDoesNotBuild(package) => write!(f, "go does not build {package}"),
            Self::TestsFail { tests, triggers } => f.write_str(&test_runs::headline(tests, triggers)),
            Self::Banned { module, reason } => write!(f, "{module} is banned: {reason}"),
            Self::SeveralMajors(modules) => write!(f, "the build has {}", listing(modules, 4)),
            Self::RaisesGoLine { module, from, to } => {
                write!(f, "{module} raises the go line from {from} to {to}")
            }
            Self::NeedsFork(user, fork) => {
                write!(f, "{user} works only with its own replace of {} by {}", fork.old.path, fork.new)
            }
            Self::RequiresUnpublished(user, modules) => {
                let what = one_or_count(modules, "module version");
                write!(f, "{user} requires {what}, which only its own replace lines provide")
            }
            Self::UnusedFork { user, original, fork } => {
                write!(f, "{user} is built with {original}, and its authors use {fork} instead")
            }
            Self::MissingVersions(modules) => {
                write!(f, "{} {} not exist", listing(modules, 2), does(modules.len()))
            }
            Self::MissingPackages { users, packages, home } => {
                f.write_str(&missing_packages(users, &one_or_count(packages, "package"), *home))
            }
            Self::Gap(gap) => gap.fmt(f),
            Self::Drift(drift) => drift.fmt(f),
            Self::StaleMembers(number) => {
                write!(f, "{} {} not build outside the workspace", count(*number, "member"), does(*number))
            }
            Self::Renamed { module, replacement: Some(new), declared } => {
                write!(f, "{} is replaced by {new}, whose go.mod says that it is {declared}", module.path)
            }
            Self::Renamed { module, declared, .. } => {
                write!(f, "the go.mod of {module} says that it is {declared}")
            }
            Self::CaseCollision(first, second) => write!(f, "{first} and {second} differ only in case"),
            Self::TwoPaths { module, replacement, other } => {
                let code = replacement.map_or(module.to_string(), |new| new.to_string());
                write!(f, "{code} is used for two module paths, {} and {other}", module.path)
            }
            Self::MembersDisagree(old) => write!(f, "workspace members replace {old} in different ways"),
            Self::Retracted(module) => write!(f, "the authors of {module} have retracted it"),
            Self::StrayTag(module) => {
                write!(f, "{module} is a tag from before modules, and it outranks the real releases")
            }
            Self::StaleDirective(directive) => write!(f, "`{directive}` changes nothing"),
            Self::Skew { leader, behind } => write!(f, "{leader} is ahead of {}", listing(behind, 2)),
            Self::Vulnerable { module, advisory } => write!(f, "{module} is affected by {advisory}"),
            Self::SameClaim { modules, packages, claim } => {
                let parties = if modules.len() == 2 { listing(modules, 2) } else { listing(packages, 2) };
                write!(f, "{parties} both register {}", claimed(claim))
            }
            Self::SchemaMerge { merger, url, sdk, sdk_url } => {
                let [own, other] = [url, sdk_url].map(|url| schema_release(url));
                write!(
                    f,
                    "{merger} merges an OpenTelemetry resource of schema {own} with one of {sdk}, which has {other}"
                )
            }
            Self::Text(text) => f.write_str(text),
        }
    }
}

fn does(number: usize) -> &'static str {
    if number == 1 { "does" } else { "do" }
}

fn one_or_count(items: &[impl Display], noun: &str) -> String {
    if let [only] = items { only.to_string() } else { count(items.len(), noun) }
}

fn missing_packages(users: &[Module], what: &str, home: Option<Module>) -> String {
    let (named, imports) = (listing(users, 2), if users.len() == 1 { "imports" } else { "import" });
    match home {
        _ if users.is_empty() => format!("no module provides {what}"),
        Some(home) => format!("{named} {imports} {what}, which {home} does not have"),
        None => format!("{named} {imports} {what}, which no module provides"),
    }
}

fn claimed(claim: &Claim) -> String {
    match claim {
        Claim::SqlDriver(name) => format!("the SQL driver {name:?}"),
        Claim::ProtoFile(path) => format!("the protobuf file {path}"),
        Claim::ProtoName(name) | Claim::ProtoPackage(name) => format!("the protobuf name {name}"),
        Claim::ProtoExtension(message, number) => format!("the extension {number} of {message}"),
    }
}

impl Display for Merger {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Project { file, line } => write!(f, "{file}:{line}"),
            Self::Dependency { module, file } => write!(f, "{module} ({file})"),
        }
    }
}

impl Display for Gap {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Member(folder) => write!(f, "the module in {folder} could not be read"),
            Self::Modules(modules) => write!(f, "{} could not be read", listing(modules, 2)),
            Self::DamagedModules(modules) => {
                write!(f, "the module cache has a damaged copy of {}", listing(modules, 2))
            }
            Self::NewerGo { module, needed, installed } => {
                write!(f, "{module} needs Go {needed}, and Go {installed} is installed")
            }
            Self::ProviderSearch(packages) => {
                write!(
                    f,
                    "no selected module provides {}, and the search for another failed",
                    listing(packages, 2)
                )
            }
            Self::SavedList(number) => {
                write!(f, "go could not load {} when the list was saved", count(*number, "module"))
            }
            Self::Files(packages) => write!(f, "files of {} could not be read", listing(packages, 2)),
            Self::TypeCheck(None) => write!(f, "compilation could not be checked"),
            Self::TypeCheck(Some(platform)) => write!(f, "compilation for {platform} could not be checked"),
            Self::Constraints { platform, packages } => {
                write!(f, "build constraints for {platform} leave out what {} needs", listing(packages, 2))
            }
            Self::CTypes(packages) => {
                write!(f, "{} would use C types, so whether that compiles is unknown", listing(packages, 2))
            }
            Self::UntriedReleases { file, line, modules } => {
                let paths = listing(modules, 2);
                write!(
                    f,
                    "{file}:{line} does not compile, and not every release of {paths} could be tried for it"
                )
            }
            Self::ReleaseFile(file) => write!(f, "{file} could not be read, so its builds were not checked"),
            Self::Builds(files) => write!(f, "the builds for {} were not checked", listing(files, 3)),
            Self::Package(package) => write!(f, "{package} could not be type-checked"),
            Self::Syntax(file) => write!(f, "{file} has a syntax error, so it was not type-checked"),
            Self::TestBudget(runs) => {
                write!(f, "the tests left questions open, since --budget allows only {}", count(*runs, "run"))
            }
            Self::Advisories(number) => {
                write!(f, "{} of the advisories could not be read", count(*number, "part"))
            }
            Self::PassedOver { findings, scanned } => {
                let place = scanned.as_ref().map_or(String::new(), |scanned| format!(" for {scanned}"));
                let verb = if *findings == 1 { "was" } else { "were" };
                write!(f, "{} of the scanner{place} {verb} passed over", count(*findings, "finding"))
            }
            Self::UnknownIds(ids) => write!(f, "no advisory called {} was found", listing(ids, 3)),
        }
    }
}

impl Display for Drift {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::OldGoReads(module) => write!(f, "Go 1.16 would read the go.mod of {module} in another way"),
            Self::OldGoSelects { selected, instead } => {
                write!(f, "go.mod selects {selected}, and Go 1.16 would select {instead}")
            }
            Self::PartialVersion { file, version } => {
                write!(f, "{file} names {version}, which is not a full version")
            }
            Self::WorkGoLine(needed) => {
                write!(f, "a member needs go {needed}, and go.work names an older one")
            }
            Self::GoLine { written, needed } => {
                write!(f, "go.mod says go {written}, and a dependency needs {needed}")
            }
            Self::RequiredAndExcluded(module) => write!(f, "go.mod both requires and excludes {module}"),
            Self::Unlisted(modules) => {
                write!(f, "go.mod does not list {}, which the build needs", listing(modules, 2))
            }
            Self::UnlistedInWorkspace(packages) => {
                let packages = listing(packages, 2);
                write!(f, "until the members are tidied, no module of the workspace provides {packages}")
            }
            Self::NoChecksum(modules) => write!(f, "go.sum has no checksum for {}", listing(modules, 2)),
            Self::VendorList(paths) => {
                write!(f, "vendor/modules.txt and go.mod disagree about {}", listing(paths, 2))
            }
            Self::NotVendored(packages) => write!(f, "vendor/ lacks {}", listing(packages, 2)),
        }
    }
}
