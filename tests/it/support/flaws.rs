//! Random repositories with random flaws in their dependencies, and the ways in which sources tell of those.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::random::Dice;
use super::{World, archive, folder_of_module, module};

const RELEASES: [&str; 7] = ["1.0.0", "1.0.1", "1.0.2", "1.1.0-rc.1", "1.1.0", "1.1.1", "1.2.0"];
/// `old` has tags from before modules, and `deep` comes with the early releases of `user`.
const LIBRARIES: [&str; 4] = ["net", "text", "old", "deep"];

pub struct Flaw {
    pub id: String,
    library: &'static str,
    /// By the position of the release.
    affected: [bool; RELEASES.len()],
    /// The folder of the one affected package, if it is not the whole module.
    folder: Option<&'static str>,
}

/// A module of a build and the packages that it provides there, as go lists them.
pub struct Use {
    pub path: String,
    pub version: String,
    pub packages: BTreeSet<String>,
}

pub struct Member {
    pub folder: &'static str,
    pub path: &'static str,
    pub is_covered: bool,
    pub suppressed: Option<String>,
}

pub struct Repository {
    pub world: World,
    pub members: Vec<Member>,
    pub flaws: Vec<Flaw>,
    pub flags: &'static str,
    is_workspace: bool,
}

fn version(library: &str, release: usize) -> String {
    match library {
        "old" => format!("v2{}+incompatible", &RELEASES[release][1..]),
        _ => format!("v{}", RELEASES[release]),
    }
}

fn releases(dice: &mut Dice) -> String {
    let mut text = String::new();
    for library in LIBRARIES {
        for release in 0..RELEASES.len() {
            let name = format!("{library}@{}", version(library, release));
            let root = format!("package {library}");
            let files = module(&name, &[], &[("a.go", &root), ("sub/a.go", "package sub")]);
            let without_go_mod = &files[files.find("\n-- ").unwrap() + 1..];
            text += if library == "old" { without_go_mod } else { &files };
        }
    }
    let last_user = dice.below(4);
    for minor in 0..4 {
        let name = format!("user@v1.{minor}.0");
        text += &match minor <= last_user {
            true => module(
                &name,
                &["deep@v1.0.0"],
                &[("a.go", "package user\nimport _ \"example.com/deep/sub\"")],
            ),
            false => module(&name, &[], &[("a.go", "package user")]),
        };
    }
    text
}

fn member_files(dice: &mut Dice, member: &Member) -> String {
    let mut requires = vec!["user@v1.0.0".to_owned()];
    let mut files = vec![("user.go".to_owned(), "package app\nimport _ \"example.com/user\"".to_owned())];
    for library in &LIBRARIES[..3] {
        if dice.chance(0.2) {
            continue;
        }
        requires.push(format!("{library}@{}", version(library, dice.below(5))));
        let (suffix, constraint) =
            dice.pick(&[("", ""), ("", ""), ("", ""), ("_test", ""), ("", "//go:build prod\n\n")]);
        let import = format!("example.com/{library}{}", dice.pick(&["", "/sub"]));
        files.push((
            format!("{library}{suffix}.go"),
            format!("{constraint}package app\nimport _ \"{import}\""),
        ));
    }
    if let Some(id) = &member.suppressed {
        let entry = format!("[[security.suppress]]\nid = \"{id}\"\nreason = \"never reached\"");
        files.push(("modclash.toml".to_owned(), entry));
    }
    let requires: Vec<&str> = requires.iter().map(String::as_str).collect();
    let files: Vec<(&str, &str)> = files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
    let name = member.path.trim_start_matches("example.com/");
    folder_of_module(&format!("project/{}", member.folder), name, &requires, &files)
}

impl Repository {
    pub fn new(dice: &mut Dice) -> Self {
        let flaws: Vec<Flaw> = (0..6).map(|number| Flaw::new(dice, number)).collect();
        // A run covers one module, both, or their workspace from one of them.
        let flags = dice.pick(&["-C a", "--recursive", "-C b"]);
        let is_workspace = flags == "-C b";
        let mut members = Vec::new();
        let mut text = releases(dice);
        for (folder, path) in [("a", "example.com/app/a"), ("b", "example.com/app/b")] {
            let suppressed = dice.chance(0.5).then(|| flaws[dice.below(flaws.len())].id.clone());
            members.push(Member { folder, path, is_covered: folder == "a" || flags != "-C a", suppressed });
            text += &member_files(dice, &members[members.len() - 1]);
        }
        let world = World::new(&archive::parse(&text).1);
        world.sh("git init -q && go -C a mod tidy && go -C b mod tidy").exits(0);
        if is_workspace {
            world.sh("go work init a b").exits(0);
        }
        Self { world, members, flaws, flags, is_workspace }
    }

    /// What a member builds with its tests, by itself and in its workspace.
    pub fn uses(&self, member: &Member, tags: &str) -> Vec<Use> {
        let format = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}} {{$.ImportPath}}{{end}}{{end}}";
        let list = format!("go -C {} list -deps -test -tags={tags} -f '{format}' ./...", member.folder);
        let line = if self.is_workspace { format!("GOWORK=off {list} && {list}") } else { list };
        let mut uses: Vec<Use> = Vec::new();
        for line in self.world.sh(&line).exits(0).stdout.lines() {
            let [path, version, package] = line.split(' ').collect::<Vec<_>>()[..] else { continue };
            match uses.iter_mut().find(|used| used.path == path && used.version == version) {
                Some(used) => _ = used.packages.insert(package.into()),
                None => uses.push(Use {
                    path: path.into(),
                    version: version.into(),
                    packages: [package.into()].into(),
                }),
            }
        }
        uses
    }
}

impl Flaw {
    fn new(dice: &mut Dice, number: usize) -> Self {
        let mut affected = [0.8, 0.7, 0.6, 0.5, 0.5, 0.3, 0.2].map(|share| dice.chance(share));
        affected[0] |= !affected.contains(&true);
        if dice.chance(0.15) {
            affected.fill(true);
        }
        let (library, folder) = (dice.pick(&LIBRARIES), dice.pick(&[None, None, Some(""), Some("/sub")]));
        Self { id: format!("GO-2099-{number}"), library, affected, folder }
    }

    pub fn path(&self) -> String {
        format!("example.com/{}", self.library)
    }

    /// Whether the version is affected, whatever is imported.
    pub fn covers(&self, used: &Use) -> bool {
        let is_it = |release: &usize| version(self.library, *release) == used.version;
        used.path == self.path()
            && (0..RELEASES.len()).find(is_it).is_some_and(|release| self.affected[release])
    }

    /// An affected package that is imported.
    pub fn package_in<'a>(&self, used: &'a Use) -> Option<&'a String> {
        let is_affected =
            |package: &&String| self.folder.is_none_or(|folder| **package == self.path() + folder);
        used.packages.iter().find(is_affected).filter(|_| self.covers(used))
    }

    /// A release as advisories spell it: without the `v`, and with or without `+incompatible`.
    fn spelled(&self, dice: &mut Dice, release: usize) -> String {
        let text = version(self.library, release)[1..].to_owned();
        if dice.chance(0.5) { text.replace("+incompatible", "") } else { text }
    }

    /// Each run of affected releases: the first, and the one after the last.
    fn runs(&self) -> Vec<(usize, usize)> {
        let starts =
            (0..RELEASES.len()).filter(|at| self.affected[*at] && (*at == 0 || !self.affected[at - 1]));
        let end = |start| (start..RELEASES.len()).find(|at| !self.affected[*at]).unwrap_or(RELEASES.len());
        starts.map(|start| (start, end(start))).collect()
    }

    /// Every fixed version, as Trivy lists them.
    pub fn fixes(&self, dice: &mut Dice) -> Vec<String> {
        let ends = self.runs().into_iter().map(|(_, end)| end).filter(|end| *end < RELEASES.len());
        ends.map(|end| self.spelled(dice, end)).collect()
    }

    /// Only the fix of the installed version's own run, as Grype gives it.
    pub fn fix_for(&self, dice: &mut Dice, used: &Use) -> Option<String> {
        let at = (0..RELEASES.len()).find(|release| version(self.library, *release) == used.version)?;
        let end = (at..RELEASES.len()).find(|release| !self.affected[*release])?;
        Some(self.spelled(dice, end))
    }

    fn events(&self, dice: &mut Dice, (start, end): (usize, usize), kind_of_end: &str) -> Vec<Value> {
        let introduced =
            if start == 0 && dice.chance(0.5) { "0".to_owned() } else { self.spelled(dice, start) };
        let mut events = vec![json!({ "introduced": introduced })];
        if end < RELEASES.len() {
            let release = if kind_of_end == "last_affected" { end - 1 } else { end };
            events.push(json!({ kind_of_end: self.spelled(dice, release) }));
        }
        events
    }

    /// The versions of each `affected` block, in one of the forms that the schema allows.
    fn blocks(&self, dice: &mut Dice) -> Vec<Value> {
        let range = |events: Vec<Value>| json!({ "type": "SEMVER", "events": events });
        let mut ranges = Vec::new();
        for run in self.runs() {
            let kind_of_end = dice.pick(&["fixed", "fixed", "last_affected", "limit"]);
            ranges.push(range(self.events(dice, run, kind_of_end)));
        }
        match dice.below(4) {
            0 => ranges.into_iter().map(|range| json!({ "ranges": [range] })).collect(),
            1 => vec![json!({ "ranges": ranges })],
            2 => {
                let mut events: Vec<Value> =
                    self.runs().into_iter().flat_map(|run| self.events(dice, run, "fixed")).collect();
                let turn = dice.below(events.len());
                events.rotate_left(turn);
                vec![json!({ "ranges": [range(events)] })]
            }
            _ => {
                let affected = (0..RELEASES.len()).filter(|release| self.affected[*release]);
                vec![
                    json!({ "versions": affected.map(|release| self.spelled(dice, release)).collect::<Vec<_>>() }),
                ]
            }
        }
    }

    /// `may_name_package` lets it have the package in the place of the module.
    pub fn entry(&self, dice: &mut Dice, may_name_package: bool) -> Value {
        let mut blocks = self.blocks(dice);
        if dice.chance(0.3) {
            let events = json!([{ "introduced": "0.6.0b1" }, { "fixed": "0.6.3.1" }]);
            blocks.insert(0, json!({ "ranges": [{ "type": "ECOSYSTEM", "events": events }] }));
        }
        let names_package = may_name_package && self.folder == Some("/sub") && dice.chance(0.5);
        for block in &mut blocks {
            let name = if names_package { self.path() + "/sub" } else { self.path() };
            block["package"] = json!({ "name": name, "ecosystem": "Go" });
            if let Some(folder) = self.folder.filter(|_| !names_package) {
                block["ecosystem_specific"] = json!({ "imports": [{ "path": self.path() + folder }] });
            }
        }
        let odd = json!([{ "type": "ECOSYSTEM", "events": [{ "introduced": "0" }, { "fixed": "soon" }] }]);
        blocks.push(json!({ "package": { "name": "example.com/unused", "ecosystem": "Go" }, "ranges": odd }));
        blocks.push(json!({ "package": { "name": self.path(), "ecosystem": "npm" }, "ranges": odd }));
        json!({ "id": self.id, "modified": "2024-01-01T00:00:00Z", "affected": blocks })
    }
}
