//! What a GoReleaser configuration builds for.

use serde::Deserialize;

use super::constraint::{self, is_architecture, is_system};
use super::target::{self, Level, System};
use super::text::excerpt;
use crate::error::{Place, SyntaxError};

/// In the order in which GoReleaser looks for them.
pub const FILE_NAMES: [&str; 6] = [
    ".config/goreleaser.yml",
    ".config/goreleaser.yaml",
    ".goreleaser.yml",
    ".goreleaser.yaml",
    "goreleaser.yml",
    "goreleaser.yaml",
];
const DEFAULT_SYSTEMS: [&str; 3] = ["linux", "darwin", "windows"];
const DEFAULT_ARCHITECTURES: [&str; 3] = ["amd64", "arm64", "386"];
const FIRST_CLASS: [System; 8] = [
    ("linux", "amd64"),
    ("linux", "arm64"),
    ("linux", "386"),
    ("linux", "arm"),
    ("darwin", "amd64"),
    ("darwin", "arm64"),
    ("windows", "amd64"),
    ("windows", "386"),
];
/// A value with this in it is known only when the release is made.
const TEMPLATE: &str = "{{";

/// One program for one platform.
#[derive(Debug, PartialEq, Eq)]
pub struct Release {
    /// The folder or file of the program, from the folder in which GoReleaser runs.
    pub program: String,
    pub system: System<'static>,
    pub level: Option<Level>,
    pub tags: Vec<String>,
    pub cgo: Option<bool>,
}

/// A key that is absent, a key without a value and an empty list all mean the default.
type List<T> = Option<Vec<T>>;

#[derive(Default, Deserialize)]
struct File {
    env: List<String>,
    builds: List<Build>,
    /// The form of version 1 for a single build.
    build: Option<Build>,
    includes: List<serde::de::IgnoredAny>,
}

#[derive(Default, Deserialize)]
struct Build {
    builder: Option<String>,
    skip: Option<Switch>,
    dir: Option<String>,
    main: Option<String>,
    goos: List<String>,
    goarch: List<String>,
    goamd64: List<String>,
    go386: List<String>,
    goarm: List<String>,
    goarm64: List<String>,
    gomips: List<String>,
    goppc64: List<String>,
    goriscv64: List<String>,
    targets: List<String>,
    ignore: List<Selector>,
    overrides: List<Selector>,
    tags: Option<Words>,
    flags: Option<Words>,
    env: List<String>,
}

/// An entry of `ignore`, or one of `overrides` with its settings.
#[derive(Deserialize)]
struct Selector {
    goos: Option<String>,
    goarch: Option<String>,
    goamd64: Option<String>,
    go386: Option<String>,
    goarm: Option<String>,
    goarm64: Option<String>,
    gomips: Option<String>,
    goppc64: Option<String>,
    goriscv64: Option<String>,
    tags: Option<Words>,
    flags: Option<Words>,
    env: List<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected true, false or a template")]
enum Switch {
    Plain(bool),
    Text(String),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a text or a list of texts")]
enum Words {
    One(String),
    Many(Vec<String>),
}

/// A platform with its level of the architecture, such as the 7 of GOARM.
#[derive(Clone, Copy)]
struct Variant<'a> {
    system: System<'a>,
    level: &'a str,
}

/// What the configuration builds with go1.N. Like GoReleaser, this passes over pairs that go has no port for.
pub fn parse(text: &str, go_minor: u32) -> Result<Vec<Release>, SyntaxError> {
    let documents: Vec<File> = serde_saphyr::from_multiple(text).map_err(|error| yaml_error(&error))?;
    // GoReleaser reads only the first.
    let File { env, builds, build, includes } = documents.into_iter().next().unwrap_or_default();
    let mut builds: Vec<Build> = builds.into_iter().flatten().chain(build).collect();
    if builds.is_empty() {
        if !items(&includes).is_empty() {
            return Err(fault(
                text,
                "includes",
                "its builds are in included files, which are not read".into(),
            ));
        }
        builds.push(Build::default());
    }
    let ports = target::ports(go_minor);
    let mut releases = Vec::new();
    for build in builds.iter().filter(|build| build.runs_go()) {
        for variant in build.variants(text)? {
            if let Some(&port) = ports.iter().find(|port| **port == variant.system) {
                releases.push(build.release(port, variant, items(&env)));
            }
        }
    }
    Ok(releases)
}

fn yaml_error(error: &serde_saphyr::Error) -> SyntaxError {
    let (line, column) = error.location().map_or((1, 1), |at| (at.line(), at.column()));
    let said = error.without_snippet().render_with_formatter(&serde_saphyr::UserMessageFormatter);
    let message = said.lines().next().unwrap_or_default();
    let message = message.rsplit_once(" at line ").map_or(message, |(cause, _)| cause);
    let message = message.replace("sequence start", "a list").replace("mapping start", "keys with values");
    SyntaxError { place: Place { line: line as usize, column: column as usize }, message }
}

/// An error at the first mention of a word.
fn fault(text: &str, word: &str, message: String) -> SyntaxError {
    SyntaxError::at(text, text.find(word).unwrap_or(0), message)
}

fn items<T>(list: &List<T>) -> &[T] {
    list.as_deref().unwrap_or_default()
}

fn or_default<'a>(list: &'a List<String>, default: &[&'a str]) -> Vec<&'a str> {
    if items(list).is_empty() {
        return default.to_vec();
    }
    items(list).iter().map(String::as_str).collect()
}

fn words(given: &Option<Words>) -> &[String] {
    match given {
        Some(Words::One(word)) => std::slice::from_ref(word),
        Some(Words::Many(words)) => words,
        None => &[],
    }
}

impl Build {
    fn runs_go(&self) -> bool {
        let is_skipped = match &self.skip {
            Some(Switch::Plain(is_on)) => *is_on,
            Some(Switch::Text(text)) => text == "true",
            None => false,
        };
        !is_skipped && self.builder.as_deref().is_none_or(|builder| builder.is_empty() || builder == "go")
    }

    fn variants(&self, text: &str) -> Result<Vec<Variant<'_>>, SyntaxError> {
        let variants = if items(&self.targets).is_empty() { self.matrix() } else { self.listed_targets() };
        for &Variant { system: (os, arch), .. } in &variants {
            if !is_system(os) {
                return Err(fault(text, os, format!("{:?} is no GOOS", excerpt(os))));
            }
            if !is_architecture(arch) {
                return Err(fault(text, arch, format!("{:?} is no GOARCH", excerpt(arch))));
            }
        }
        Ok(variants)
    }

    fn matrix(&self) -> Vec<Variant<'_>> {
        let mut variants = Vec::new();
        for os in super::distinct(or_default(&self.goos, &DEFAULT_SYSTEMS)) {
            for arch in super::distinct(or_default(&self.goarch, &DEFAULT_ARCHITECTURES)) {
                let system = (os, arch);
                variants.extend(self.levels(arch).into_iter().map(|level| Variant { system, level }));
            }
        }
        variants.retain(|variant| !items(&self.ignore).iter().any(|entry| entry.matches(*variant)));
        variants
    }

    /// `targets` takes the place of `goos`, `goarch` and `ignore`.
    fn listed_targets(&self) -> Vec<Variant<'_>> {
        let mut variants = Vec::new();
        for name in items(&self.targets) {
            if name == "go_first_class" || name == "go_118_first_class" {
                variants.extend(FIRST_CLASS.map(|system| Variant { system, level: usual_level(system.1) }));
                continue;
            }
            let mut parts = name.splitn(3, '_');
            let system = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
            variants.push(Variant { system, level: parts.next().unwrap_or(usual_level(system.1)) });
        }
        variants
    }

    fn levels(&self, arch: &str) -> Vec<&str> {
        let listed = match arch {
            "amd64" => &self.goamd64,
            "386" => &self.go386,
            "arm" => &self.goarm,
            "arm64" => &self.goarm64,
            "riscv64" => &self.goriscv64,
            _ if arch.starts_with("mips") => &self.gomips,
            _ if arch.starts_with("ppc64") => &self.goppc64,
            _ => &None,
        };
        or_default(listed, &[usual_level(arch)])
    }

    fn release(&self, system: System<'static>, variant: Variant, shared_env: &[String]) -> Release {
        let (mut tags, mut flags) = (words(&self.tags), words(&self.flags));
        let mut env = [shared_env, items(&self.env)].concat();
        if let Some(entry) = items(&self.overrides).iter().find(|entry| entry.matches(variant)) {
            if !words(&entry.tags).is_empty() {
                tags = words(&entry.tags);
            }
            if !words(&entry.flags).is_empty() {
                flags = words(&entry.flags);
            }
            env.extend_from_slice(items(&entry.env));
        }
        let cgo = match variable(&env, "CGO_ENABLED") {
            Some("0") => Some(false),
            Some("1") => Some(true),
            _ => None,
        };
        let flags = format!("{} {}", variable(&env, "GOFLAGS").unwrap_or_default(), flags.join(" "));
        let tags = if tags.is_empty() { value_of_tags_flag(&flags) } else { tags.to_vec() };
        let level = Level::of(system.1, variant.level).filter(|level| !level.value.contains(TEMPLATE));
        Release { program: self.program(), system, level, tags: plain_tags(&tags), cgo }
    }

    fn program(&self) -> String {
        let parts = [&self.dir, &self.main].map(|part| match part.as_deref() {
            Some(path) if !path.is_empty() && !path.contains(TEMPLATE) => path,
            _ => ".",
        });
        parts.join("/")
    }
}

fn usual_level(arch: &str) -> &'static str {
    match arch {
        "amd64" => "v1",
        "386" => "sse2",
        "arm" => "6",
        "arm64" => "v8.0",
        "riscv64" => "rva20u64",
        _ if arch.starts_with("mips") => "hardfloat",
        _ if arch.starts_with("ppc64") => "power8",
        _ => "",
    }
}

impl Selector {
    fn matches(&self, Variant { system: (os, arch), level }: Variant) -> bool {
        let levels = [
            (&self.goamd64, arch == "amd64"),
            (&self.go386, arch == "386"),
            (&self.goarm, arch == "arm"),
            (&self.goarm64, arch == "arm64"),
            (&self.gomips, arch.starts_with("mips")),
            (&self.goppc64, arch.starts_with("ppc64")),
            (&self.goriscv64, arch == "riscv64"),
        ];
        let has_level =
            levels.iter().all(|(wanted, applies)| allows(wanted, if *applies { level } else { "" }));
        allows(&self.goos, os) && allows(&self.goarch, arch) && has_level
    }
}

fn allows(wanted: &Option<String>, value: &str) -> bool {
    wanted.as_deref().is_none_or(|wanted| wanted.is_empty() || wanted == value)
}

/// The last setting counts.
fn variable<'a>(env: &'a [String], name: &str) -> Option<&'a str> {
    env.iter().rev().find_map(|line| line.strip_prefix(name)?.strip_prefix('='))
}

/// What follows the last `-tags`, up to the next flag.
fn value_of_tags_flag(flags: &str) -> Vec<String> {
    let Some((_, rest)) = flags.rsplit_once("-tags") else { return Vec::new() };
    let value = rest.split(" -").next().unwrap_or_default();
    vec![value.trim_start_matches('=').to_owned()]
}

/// Splits lists of tags. A template may stand for any tags or none, and gives none.
fn plain_tags(lists: &[String]) -> Vec<String> {
    let mut tags = Vec::new();
    for list in lists {
        let before = list.split(TEMPLATE).next().unwrap_or_default();
        let after = list.rsplit_once("}}").map_or("", |(_, after)| after);
        let all = before.split([',', ' ', '"', '\'']).chain(after.split([',', ' ', '"', '\'']));
        tags.extend(all.filter(|tag| constraint::is_tag(tag)).map(str::to_owned));
    }
    tags.sort();
    tags.dedup();
    tags
}

#[cfg(test)]
mod tests {
    use super::*;

    fn builds(text: &str) -> String {
        let line = |release: Release| {
            let cgo = release.cgo.map_or(String::new(), |cgo| format!(":{cgo}"));
            let tags: String = release.tags.iter().map(|tag| format!("+{tag}")).collect();
            format!("{}/{}{tags}{cgo}", release.system.0, release.system.1)
        };
        parse(text, 26).unwrap().into_iter().map(line).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_file_without_builds_has_the_defaults() {
        let all = "linux/amd64 linux/arm64 linux/386 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64 windows/386";
        for text in ["", "# none\n", "version: 2\n---\n", "builds:\n", "builds:\n- goos:\n  goarch: []\n"] {
            assert_eq!(builds(text), all, "{text}");
        }
    }

    #[test]
    fn a_pair_stays_while_one_of_its_levels_is_not_ignored() {
        let text = "builds:\n- goos: [linux, freebsd]\n  goarch: [arm, 386]\n  goarm: [6, 7]\n  ignore:\n  \
                    - {goos: linux, goarm: 6}\n  - {goos: freebsd, goarch: arm}\n  - {goos: linux, goarch: 386}\n";
        assert_eq!(builds(text), "linux/arm freebsd/386");
    }

    #[test]
    fn tags_and_cgo_come_from_every_place_that_sets_them() {
        let text = "env: [CGO_ENABLED=0]\nbuilds:\n\
                    - &a {targets: [linux_arm_7], flags: [-trimpath, -tags, 'b a', -v]}\n\
                    - {<<: *a, tags: ['c,{{ if .IsSnapshot }}d{{ end }}'], env: [CGO_ENABLED=1]}\n\
                    - {targets: [js_wasm, aix_ppc64], flags: -tags=e, overrides: [{goos: aix, tags: f}]}\n\
                    - {skip: true}\n- {builder: rust}\n";
        assert_eq!(builds(text), "linux/arm+a+b:false linux/arm+c:true js/wasm+e:false aix/ppc64+f:false");
    }

    #[test]
    fn a_fault_has_its_place() {
        for (text, line) in [("a: 1\nbuilds: [\n", 2), ("\nbuilds:\n- goos: [linx]", 3), ("\nbuilds: 3", 2)] {
            let error = parse(text, 26).unwrap_err();
            assert!((line..=line + 1).contains(&error.place.line), "{text}: {error:?}");
        }
    }
}
