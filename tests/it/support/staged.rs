//! Repositories whose members pin the staging modules of `kube`, as those of Kubernetes have to be pinned.
//!
//! Staging modules come and go, lack releases and have later ones than `kube`. `runtime` needs ever later ones,
//! `chart` raises `kube` itself, `conf` and `dump` bring `yaml` in at different versions, and `spec` has a pin
//! that is a decision.

use std::fmt::Write;
use std::ops::Range;

use super::random::Dice;
use super::{World, archive, folder_of_module, module};

pub const RELEASES: usize = 6;
const STAGING: usize = 4;

pub struct Plot {
    /// The releases of `kube` that have each staging module. The first is in all.
    lives: Vec<Range<usize>>,
    /// Whether `kube` imports each, or only requires it.
    is_imported: Vec<bool>,
    /// A staging module and the release that it lacks.
    gap: Option<(usize, usize)>,
    /// A staging module and the first of its releases that is a day old.
    pub young: (usize, usize),
    /// The releases of stage0 without the function that the project calls.
    broken: Range<usize>,
    /// Whether `kube` compiles only with the matching releases.
    is_strict: bool,
    /// The pins replace only v0.0.0.
    pub is_versioned: bool,
    /// The release of `kube` that the later `chart` requires.
    chart_needs: usize,
    pub members: Vec<Member>,
    pub is_workspace: bool,
}

pub struct Member {
    pub folder: String,
    pub role: Role,
    /// An earlier member that it reaches through a `replace`.
    sibling: Option<usize>,
    imports: Vec<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It has `kube` and all the pins.
    Whole,
    /// It only needs stage0, and pins that too.
    SamePin,
    /// It only needs stage0, and has no pin.
    Unpinned,
}

pub fn kube(release: usize) -> String {
    format!("v1.{}.{}", 30 + release / 2, release % 2)
}

pub fn staged(release: usize) -> String {
    kube(release).replacen("v1", "v0", 1)
}

fn imports(package: &str, names: &[String]) -> String {
    let lines: String = names.iter().map(|name| format!("import _ \"example.com/{name}\"\n")).collect();
    format!("package {package}\n{lines}")
}

impl Plot {
    pub fn new(dice: &mut Dice) -> Self {
        let mut lives = vec![Range { start: 0, end: RELEASES }];
        for _ in 1..STAGING {
            let turn = 1 + dice.below(RELEASES - 1);
            lives.push([0..RELEASES, 0..turn, turn..RELEASES][dice.below(3)].clone());
        }
        let first_broken = 1 + dice.below(2 * RELEASES);
        let is_versioned = dice.chance(0.2);
        let mut members: Vec<Member> = Vec::new();
        for position in 0..1 + dice.below(3) {
            let mut role = dice.pick(&[Role::Whole, Role::Whole, Role::SamePin, Role::Unpinned]);
            let sibling = (position > 0 && dice.chance(0.4)).then_some(0);
            if position == 0 || sibling.is_some() || is_versioned {
                role = Role::Whole;
            }
            let mut imports = vec!["runtime", "conf", "dump", "spec"];
            imports.retain(|_| dice.chance(0.5));
            if role == Role::Whole {
                imports.push(dice.pick(&["kube", "kube", "chart"]));
            }
            members.push(Member { folder: format!("m{position}"), role, sibling, imports });
        }
        Self {
            lives,
            is_imported: (0..STAGING).map(|stage| stage == 0 || dice.chance(0.7)).collect(),
            gap: dice.chance(0.5).then(|| (dice.below(STAGING), 1 + dice.below(RELEASES - 1))),
            young: (dice.below(STAGING), 1 + dice.below(RELEASES)),
            broken: first_broken..first_broken + dice.pick(&[1, 2, RELEASES]),
            // Where no pin applies, stage0 could otherwise go ahead by itself, which the script never tries.
            is_strict: dice.chance(0.6) || is_versioned,
            is_versioned,
            chart_needs: dice.below(RELEASES),
            is_workspace: members.len() > 1 && dice.chance(0.4),
            members,
        }
    }

    pub fn with_whole_pins(self) -> Self {
        Self { is_versioned: false, ..self }
    }

    /// The staging modules of a release of `kube`.
    pub fn staging(&self, release: usize) -> Vec<usize> {
        (0..STAGING).filter(|stage| self.lives[*stage].contains(&release)).collect()
    }

    fn left_side(&self, stage: usize) -> String {
        format!("example.com/stage{stage}{}", if self.is_versioned { "@v0.0.0" } else { "" })
    }

    /// What the project's own script would run in a member to take a release of `kube`.
    pub fn script(&self, role: Role, release: usize) -> String {
        let mut edits = format!("-require=example.com/stage0@{}", staged(release));
        for stage in self.staging(release) {
            if role == Role::Whole || (role == Role::SamePin && stage == 0) {
                let _ = write!(
                    edits,
                    " -replace={}=example.com/stage{stage}@{}",
                    self.left_side(stage),
                    staged(release)
                );
            }
        }
        if role == Role::Whole {
            let _ = write!(edits, " -require=example.com/kube@{}", kube(release));
        }
        format!("go mod edit {edits}")
    }

    pub fn build(&self) -> World {
        let mut text = self.releases_of_kube() + &self.releases_of_staging() + &self.other_releases();
        for member in &self.members {
            text += &self.member(member);
        }
        let world = World::new(&archive::parse(&text).1);
        for member in &self.members {
            let setup = format!("{} && go mod tidy", self.script(member.role, 0));
            world.sh_in(&world.project.join(&member.folder), &setup).exits(0);
        }
        if self.is_workspace {
            world.sh("go work init && go work use -r .").exits(0);
        }
        world
    }

    fn member(&self, member: &Member) -> String {
        let mut names = Vec::from_iter(member.imports.iter().map(|name| name.to_string()));
        let first =
            |name: &&str| format!("{name}@{}", if *name == "kube" { kube(0) } else { "v1.0.0".into() });
        let mut requires = Vec::from_iter(member.imports.iter().map(first));
        let mut replaces = "replace example.com/spec => example.com/spec v1.0.0 // A decision.\n".to_owned();
        if let Some(sibling) = member.sibling {
            names.push(format!("app/m{sibling}"));
            requires.push(format!("app/m{sibling}@v0.0.0"));
            replaces += &format!("replace example.com/app/m{sibling} => ../m{sibling}\n");
        }
        let requires = Vec::from_iter(requires.iter().map(String::as_str));
        let folder = format!("project/{}", member.folder);
        let source = imports("app", &names) + "import \"example.com/stage0\"\nvar _ = stage0.Called";
        let go_mod = folder_of_module(&folder, &format!("app/{}", member.folder), &requires, &[]);
        format!("{go_mod}{replaces}-- {folder}/app.go --\n{source}\n")
    }

    fn releases_of_kube(&self) -> String {
        let mut text = String::new();
        for release in 0..RELEASES {
            let staging = self.staging(release);
            text += &module(&format!("kube@{}", kube(release)), &[], &[]);
            for stage in &staging {
                let _ = writeln!(text, "require example.com/stage{stage} v0.0.0");
                let _ = writeln!(text, "replace example.com/stage{stage} => ./staging/{stage}");
            }
            let imported = staging.iter().filter(|stage| self.is_imported[**stage]);
            for stage in imported {
                let used = if self.is_strict { format!("Only{release}") } else { "Since0".to_owned() };
                let _ = writeln!(text, "-- proxy/example.com/kube@{}/uses{stage}.go --", kube(release));
                let _ = writeln!(
                    text,
                    "package kube\nimport \"example.com/stage{stage}\"\nvar _ = stage{stage}.{used}"
                );
            }
        }
        text
    }

    fn releases_of_staging(&self) -> String {
        let mut text = String::new();
        for (stage, life) in self.lives.iter().enumerate() {
            // One that is still there has a release for which `kube` has none yet.
            let end = if life.end == RELEASES { RELEASES + 2 } else { life.end };
            for release in (life.start..end).filter(|release| self.gap != Some((stage, *release))) {
                let mut source = format!("package stage{stage}\nconst Only{release} = 0\n");
                source.extend((0..=release).map(|earlier| format!("const Since{earlier} = 0\n")));
                if !self.broken.contains(&release) {
                    source += "const Called = 0\n";
                }
                let mut files = vec![("stage.go", source.as_str())];
                if stage == self.young.0 && release >= self.young.1 {
                    files.push((".days-old", "1"));
                }
                let first = format!("stage0@{}", staged(release));
                let requires: &[&str] = if stage == 0 { &[] } else { &[&first] };
                text += &module(&format!("stage{stage}@{}", staged(release)), requires, &files);
            }
        }
        text
    }

    fn other_releases(&self) -> String {
        let mut text = String::new();
        for (minor, needs) in [0, 2, 4].into_iter().enumerate() {
            let source =
                format!("package runtime\nimport \"example.com/stage0\"\nvar _ = stage0.Since{needs}");
            let requires = format!("stage0@{}", staged(needs));
            text += &module(&format!("runtime@v1.{minor}.0"), &[&requires], &[("p.go", &source)]);
            text += &module(&format!("spec@v1.{minor}.0"), &[], &[("p.go", "package spec")]);
            text += &module(&format!("yaml@v1.{minor}.0"), &[], &[("p.go", "package yaml")]);
        }
        for (minor, needs) in [0, self.chart_needs].into_iter().enumerate() {
            let (requires, source) = (format!("kube@{}", kube(needs)), imports("chart", &["kube".into()]));
            text += &module(&format!("chart@v1.{minor}.0"), &[&requires], &[("p.go", &source)]);
        }
        for (name, yaml) in [("conf", "yaml@v1.1.0"), ("dump", "yaml@v1.0.0")] {
            text += &module(&format!("{name}@v1.0.0"), &[], &[("p.go", &imports(name, &[]))]);
            text +=
                &module(&format!("{name}@v1.1.0"), &[yaml], &[("p.go", &imports(name, &["yaml".into()]))]);
        }
        text
    }
}
