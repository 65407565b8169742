//! Random module universes, the same for the same seed.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::World;
use super::archive::Files;

/// Packages import only from later modules, so there is no import cycle. Requirements go anywhere.
pub const MODULES: [&str; 7] = [
    "example.com/top",
    "example.com/Mid",
    "example.com/side",
    "example.com/box",
    "example.com/box/api",
    "example.com/low",
    "example.com/low/sub",
];
pub const VERSIONS: [&str; 4] = ["v1.0.0", "v1.1.0", "v1.2.0", "v1.3.0"];
const GO_LINES: [&str; 8] =
    ["", "go 1.15\n", "go 1.16\n", "go 1.17\n", "go 1.18\n", "go 1.20\n", "go 1.21\n", "go 1.21.0\n"];

/// The seeds to run: `MODCLASH_SEEDS=0..2000` asks for more than the quick share.
pub fn seeds(quick: u64) -> Vec<u64> {
    let Ok(range) = std::env::var("MODCLASH_SEEDS") else { return (0..quick).collect() };
    let numbers = |part: &str| match part.split_once("..") {
        Some((first, end)) => first.parse().unwrap()..end.parse().unwrap(),
        None => part.parse().unwrap()..part.parse::<u64>().unwrap() + 1,
    };
    range.split(',').flat_map(numbers).collect()
}

/// The same, and in a quick run also seeds whose worlds have something that few others have.
pub fn seeds_and(quick: u64, rare: &[u64]) -> Vec<u64> {
    let mut all = seeds(quick);
    if std::env::var_os("MODCLASH_SEEDS").is_none() {
        all.extend(rare);
    }
    all
}

/// What is wrong in the world of a seed. `MODCLASH_KEEP=FOLDER` then keeps a copy of it.
pub fn faults(seed: u64, world: &World, found: impl IntoIterator<Item = String>) -> Vec<String> {
    let faults: Vec<String> = found.into_iter().map(|fault| format!("seed {seed}: {fault}")).collect();
    if let (false, Ok(folder)) = (faults.is_empty(), std::env::var("MODCLASH_KEEP")) {
        world.sh(&format!("mkdir -p {folder} && cp -r ../.. {folder}/{seed}"));
    }
    faults
}

/// Makes the newest release of a module need a Go that does not exist.
pub fn outgrow_go(files: &mut Files, module: &str) {
    let go_mod = files.get_mut(&format!("proxy/{module}@{}/go.mod", VERSIONS[3])).unwrap();
    let others = go_mod.lines().filter(|line| !line.starts_with("go "));
    *go_mod = others.chain(["go 1.999\n"]).collect::<Vec<_>>().join("\n");
}

pub struct Dice(ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.0.random_bool(probability)
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        *items.choose(&mut self.0).unwrap()
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.random_range(0..limit)
    }

    /// `trouble` is how often a parent still holds its child's folder, and a package is dropped.
    pub fn universe(&mut self, trouble: f64) -> Files {
        let mut files = Files::new();
        for (index, path) in MODULES.iter().enumerate() {
            let child = MODULES.get(index + 1).and_then(|next| next.strip_prefix(&format!("{path}/")));
            let split = if self.chance(trouble) { self.pick(&[1, 2, 2, 3, 4]) } else { 0 };
            let dropped = if self.chance(trouble / 3.0) { self.pick(&[1, 2, 3]) } else { VERSIONS.len() };
            let has_root = self.chance(0.6);
            for (position, version) in VERSIONS.iter().enumerate() {
                let mut folders = vec!["p".to_owned()];
                folders.extend(has_root.then(String::new));
                folders.extend((position < dropped).then(|| "old".to_owned()));
                folders.extend(child.filter(|_| position < split).map(|child| format!("{child}/p")));
                self.release(&mut files, index, version, &folders);
            }
        }
        self.project(&mut files);
        files
    }

    fn release(&mut self, files: &mut Files, index: usize, version: &str, folders: &[String]) {
        let (path, mut required) = (MODULES[index], Vec::new());
        let mut go_mod = format!("module {path}\n{}", self.pick(&GO_LINES));
        for (other, dependency) in MODULES.iter().enumerate() {
            if other != index && self.chance(if other > index { 0.35 } else { 0.05 }) {
                go_mod += &format!("require {dependency} {}\n", self.pick(&VERSIONS));
                required.extend((other > index).then_some(*dependency));
            }
        }
        files.insert(format!("proxy/{path}@{version}/go.mod"), go_mod);
        for folder in folders {
            let prefix = format!("proxy/{path}@{version}/{folder}").trim_end_matches('/').to_owned();
            // What a parent holds for its child imports nothing, or it could import itself.
            let sources: &[&str] = if folder.contains('/') { &[] } else { &required };
            let mut source = self.source(sources, 0.5);
            source += &self.imports(&MODULES[index + 1..], if folder.contains('/') { 0.0 } else { 0.02 });
            files.insert(format!("{prefix}/p.go"), source);
            if self.chance(0.25) {
                files.insert(format!("{prefix}/p_test.go"), self.source(sources, 0.5));
            }
        }
    }

    fn imports(&mut self, modules: &[&str], probability: f64) -> String {
        let mut lines = String::new();
        for path in modules {
            if self.chance(probability) {
                lines += &format!("import _ \"{path}/{}\"\n", self.pick(&["p", "p", "p", "old"]));
            }
        }
        lines
    }

    fn source(&mut self, modules: &[&str], probability: f64) -> String {
        format!("package p\n{}", self.imports(modules, probability))
    }

    fn project(&mut self, files: &mut Files) {
        let mut go_mod = format!(
            "module example.com/app\n{}",
            self.pick(&[
                "go 1.15\n",
                "go 1.16\n",
                "go 1.17\n",
                "go 1.18\n",
                "go 1.21\n",
                "go 1.21.0\n",
                "go 1.21.0\n"
            ])
        );
        let mut required = Vec::new();
        for path in MODULES {
            if self.chance(0.5) {
                go_mod += &format!("require {path} {}\n", self.pick(&VERSIONS[..3]));
                required.push(path);
            }
        }
        if self.chance(0.2) {
            go_mod += &format!("exclude {} {}\n", self.pick(&MODULES), self.pick(&VERSIONS));
        }
        if self.chance(0.2) {
            let (path, old) = (self.pick(&MODULES), self.pick(&["", "", " v1.1.0"]));
            go_mod += &format!("replace {path}{old} => {path} {}\n", self.pick(&VERSIONS));
        }
        files.insert("project/go.mod".into(), go_mod);
        files.insert("project/app.go".into(), self.source(&required, 0.8));
        files.insert("project/app_test.go".into(), self.source(&required, 0.15));
    }
}
