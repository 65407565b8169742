//! Random projects with files for several systems, word sizes and tags, and libraries that break some of those.

use super::random::Dice;
use super::{World, archive, folder_of_module, module};

pub const LIBRARIES: [&str; 3] = ["a", "b", "c"];
pub const VERSIONS: [&str; 3] = ["v1.0.0", "v1.1.0", "v1.2.0"];
const PACKAGES: [&str; 3] = ["p", "q", "r"];
const FUNCTIONS: [&str; 4] = ["F", "G", "H", "K"];

/// The end of a file's name, its build constraint, and the settings of the nearest build that has it.
const VARIANTS: [(&str, &str, &str); 11] = [
    ("_linux.go", "", ""),
    ("_windows.go", "", "GOOS=windows"),
    ("_windows_test.go", "", "GOOS=windows"),
    ("_darwin.go", "", "GOOS=darwin"),
    ("_386.go", "", "GOARCH=386"),
    (".go", "!cgo", "CGO_ENABLED=0"),
    ("_test.go", "integration", "GOFLAGS=-tags=integration"),
    ("_test.go", "e2e && !short", "GOFLAGS=-tags=e2e"),
    (".go", "legacy", "GOFLAGS=-tags=legacy"),
    (".go", "windows && service", "GOOS=windows GOFLAGS=-tags=service"),
    (".go", "ignore", ""),
];

pub struct Portable {
    pub world: World,
    /// For each build that the project's files ask for, its variables as a shell sets them.
    pub builds: Vec<&'static str>,
}

impl Portable {
    pub fn new(seed: u64) -> Self {
        let mut dice = Dice::new(seed);
        let mut builds = vec![""];
        let mut files = Vec::new();
        for (position, package) in PACKAGES.iter().enumerate() {
            files.extend(own_package(&mut dice, package, &PACKAGES[position + 1..], &mut builds));
        }
        if dice.chance(0.3) {
            files.push((".goreleaser.yml".into(), "builds:\n  - goos: [linux]\n    goarch: [386]".into()));
            builds.push("GOARCH=386");
        }
        builds.sort_unstable();
        builds.dedup();
        let requires = LIBRARIES.map(|name| format!("{name}@{}", VERSIONS[0]));
        let mut text =
            folder_of_module("project", "app", &requires.each_ref().map(String::as_str), &borrowed(&files));
        for (position, name) in LIBRARIES.iter().enumerate() {
            text += &library(&mut dice, name, LIBRARIES.get(position + 1).copied());
        }
        let mut world = World::new(&archive::parse(&text).1);
        // go then has cgo for other systems too.
        if dice.chance(0.3) {
            world.set("CGO_ENABLED", 1);
        }
        world.sh("go mod tidy").exits(0);
        Self { world, builds }
    }
}

fn borrowed(files: &[(String, String)]) -> Vec<(&str, &str)> {
    files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect()
}

fn own_package(dice: &mut Dice, name: &str, later: &[&str], builds: &mut Vec<&str>) -> Vec<(String, String)> {
    let mut common = format!("package {name}\n");
    for other in later {
        if dice.chance(0.3) {
            common += &format!("import _ \"example.com/app/{other}\"\n");
        }
    }
    if dice.chance(0.4) {
        common += &call(dice);
    }
    let mut files = vec![(format!("{name}/{name}.go"), common)];
    for (number, (suffix, constraint, build)) in VARIANTS.into_iter().enumerate() {
        if !dice.chance(0.17) {
            continue;
        }
        let line = if constraint.is_empty() { String::new() } else { format!("//go:build {constraint}\n\n") };
        let mut text = format!("{line}package {name}\n{}", call(dice));
        if !build.is_empty() && dice.chance(0.2) {
            text += "var _ = neverWritten\n";
        }
        // Such files clash in a build that has both of their tags.
        if suffix == "_test.go" {
            text += "func setUp() {}\n";
        }
        files.push((format!("{name}/f{number}{suffix}"), text));
        builds.push(build);
    }
    files
}

fn call(dice: &mut Dice) -> String {
    let (library, function) = (dice.pick(&LIBRARIES), dice.pick(&FUNCTIONS));
    format!("import \"example.com/{library}\"\nfunc init() {{ {library}.{function}() }}\n")
}

/// Each release has its own faults, so a later one may mend those of an earlier.
fn library(dice: &mut Dice, name: &str, next: Option<&str>) -> String {
    let used = next.filter(|_| dice.chance(0.5));
    let mut text = String::new();
    for version in VERSIONS {
        let is_first = version == VERSIONS[0];
        let mut files = vec![("doc.go".to_owned(), format!("package {name}"))];
        for function in FUNCTIONS {
            let constraint = if dice.chance(if is_first { 0.08 } else { 0.25 }) {
                let narrow = ["linux", "!windows", "!386", "cgo || !linux", "!integration", "ignore"];
                // The host builds the project before the change.
                dice.pick(&narrow[..if is_first { 5 } else { 6 }])
            } else {
                "gc"
            };
            let parameters = if !is_first && dice.chance(0.08) { "int" } else { "" };
            let source =
                format!("//go:build {constraint}\n\npackage {name}\nfunc {function}({parameters}) {{}}");
            files.push((format!("{}.go", function.to_lowercase()), source));
        }
        let trouble = if is_first { 0.06 } else { 0.15 };
        if dice.chance(trouble) {
            files.push(("wide.go".into(), format!("package {name}\nvar Wide int = 1 << 40")));
        }
        if dice.chance(trouble) {
            files.push(("stub_windows.go".into(), format!("package {name}\nvar _ = neverWritten")));
        }
        if dice.chance(trouble) {
            files.push(("mount.go".into(), format!("package {name}\nimport _ \"example.com/{name}/mount\"")));
            files.push(("mount/mount_linux.go".into(), "package mount".into()));
        }
        let mut requires = Vec::new();
        if let Some(used) = used {
            requires.push(format!("{used}@{}", VERSIONS[0]));
            let source =
                format!("package {name}\nimport \"example.com/{used}\"\nfunc init() {{ {used}.F() }}");
            files.push(("uses_darwin.go".into(), source));
        }
        let requires: Vec<&str> = requires.iter().map(String::as_str).collect();
        text += &module(&format!("{name}@{version}"), &requires, &borrowed(&files));
    }
    text
}
