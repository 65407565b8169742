//! A throw-away Go world: a project, a file:// module proxy and an empty module cache.

pub mod apis;
pub mod archive;
pub mod evolving;
pub mod flaws;
pub mod http;
pub mod portable;
pub mod random;
pub mod refactored;
pub mod refactorings;
pub mod regressions;
pub mod relays;
pub mod reshaped;
pub mod solvable;
pub mod staged;
pub mod sumdb;
pub mod traps;
pub mod widths;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex};

use archive::{Case, Files};
use serde_json::{Value, json};
use tempfile::TempDir;

/// `MODCLASH` may name a release build that is called `modclash`, which makes long runs of seeds faster.
pub static MODCLASH: LazyLock<String> =
    LazyLock::new(|| std::env::var("MODCLASH").unwrap_or(env!("CARGO_BIN_EXE_modclash").into()));

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The files of a release with one empty package, for `World::case_with`.
pub fn release(name: &str, version: &str, go: &str) -> String {
    format!(
        "-- proxy/example.com/{name}@{version}/go.mod --\nmodule example.com/{name}\ngo {go}\n\
         -- proxy/example.com/{name}@{version}/{name}.go --\npackage {name}\n"
    )
}

/// The files of a release of `example.com/NAME`, given as `NAME@VERSION`, as part of a txtar archive.
/// `requires` are written in the same way.
pub fn module(release: &str, requires: &[&str], files: &[(&str, &str)]) -> String {
    let name = release.split('@').next().unwrap();
    folder_of_module(&format!("proxy/example.com/{release}"), name, requires, files)
}

/// The same for a module in a folder of the world.
pub fn folder_of_module(folder: &str, name: &str, requires: &[&str], files: &[(&str, &str)]) -> String {
    let mut text = format!("-- {folder}/go.mod --\nmodule example.com/{name}\n\ngo 1.24\n\n");
    text.extend(requires.iter().map(|module| format!("require example.com/{}\n", module.replace('@', " "))));
    text.extend(files.iter().map(|(file, contents)| format!("-- {folder}/{file} --\n{contents}\n")));
    text
}

pub struct World {
    pub root: PathBuf,
    pub project: PathBuf,
    pub env: BTreeMap<String, String>,
    copies: AtomicUsize,
    _folder: TempDir,
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.mentions(text), "no {text:?} in\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.mentions(text), "{text:?} in\n{}\n{}", self.stdout, self.stderr);
        self
    }

    fn mentions(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}\n{}\n{}", self.stdout, self.stderr))
    }
}

pub fn run(command: &mut Command) -> Run {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
    Run { code: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
}

impl World {
    pub fn new(files: &Files) -> Self {
        Self::named("world", files)
    }

    /// A tidy project `example.com/app` with these requirements and files. `more` are parts of a txtar archive.
    #[track_caller]
    pub fn app(requires: &[&str], files: &[(&str, &str)], more: &[String]) -> Self {
        let text = folder_of_module("project", "app", requires, files) + &more.concat();
        let world = Self::new(&archive::parse(&text).1);
        world.sh("go mod tidy").exits(0);
        world
    }

    pub fn named(name: &str, files: &Files) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join(name);
        let proxy = folder.path().join("proxy");
        archive::lay_out(files, &root, &proxy);
        fs::create_dir_all(root.join("tmp")).unwrap();
        let path = |name: &str| root.join(name).display().to_string();
        let binaries = Path::new(&*MODCLASH).parent().unwrap().display().to_string();
        let env = [
            ("GOPROXY", format!("file://{}", proxy.display())),
            ("GOMODCACHE", path("modcache")),
            ("TMPDIR", path("tmp")),
            ("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap())),
            // Shared, so that the type checker is built once.
            ("MODCLASH_CACHE", format!("{}/cache", env!("CARGO_TARGET_TMPDIR"))),
        ];
        let fixed = [
            ("GOFLAGS", "-modcacherw"),
            ("GOSUMDB", "off"),
            ("GOTOOLCHAIN", "local"),
            ("GOVCS", "*:off"),
            ("GOENV", "off"),
        ];
        let git = [
            ("GIT_CONFIG_GLOBAL", "/dev/null"),
            ("GIT_AUTHOR_NAME", "test"),
            ("GIT_COMMITTER_NAME", "test"),
            ("EMAIL", "test@example.com"),
        ];
        let env =
            env.into_iter().chain(fixed.into_iter().chain(git).map(|(name, value)| (name, value.to_owned())));
        let env = env.map(|(name, value)| (name.to_owned(), value)).collect();
        Self { project: root.join("project"), root, env, copies: AtomicUsize::new(0), _folder: folder }
    }

    /// The world of a case, with its `env:` and `setup:` lines carried out.
    pub fn of(case: &Case) -> Self {
        let mut world = Self::new(&case.files);
        for (name, value) in case.values("env").filter_map(|setting| setting.split_once('=')) {
            world.set(name, value);
        }
        case.values("setup").for_each(|line| drop(world.sh(line).exits(0)));
        world
    }

    /// Serves the proxy over HTTP. `trouble` may answer a path in its place; status 0 closes the connection.
    pub fn serve_proxy(&mut self, base: &str, trouble: impl Fn(&str) -> Option<u16> + Send + Sync + 'static) {
        let (folder, prefix) = (self.proxy(), base.to_owned());
        let address = http::serve(move |request| {
            let path = request.path.replace("%21", "!");
            match (trouble(&path), fs::read(folder.join(&path[prefix.len() + 1..]))) {
                (Some(status), _) => (status, format!("trouble with {path}").into()),
                (None, Ok(bytes)) => (200, bytes),
                (None, Err(_)) => (404, format!("no {path}").into()),
            }
        });
        self.set("GOPROXY", format!("http://{address}{base}")).set("no_proxy", "127.0.0.1");
    }

    pub fn proxy(&self) -> PathBuf {
        self.root.with_file_name("proxy")
    }

    /// A case of `testdata/cases`, such as `check/split-imported`.
    pub fn case(name: &str) -> Self {
        Self::case_with(name, "")
    }

    /// A case with more files, given as the body of a txtar archive.
    pub fn case_with(name: &str, more: &str) -> Self {
        let mut case = Case::named(name);
        case.files.extend(archive::parse(more).1);
        Self::of(&case)
    }

    pub fn set(&mut self, name: &str, value: impl ToString) -> &mut Self {
        self.env.insert(name.into(), value.to_string());
        self
    }

    pub fn command(&self, program: &str, folder: &Path) -> Command {
        let mut command = Command::new(program);
        let is_inherited =
            |name: &str| !name.starts_with("GO") && !name.starts_with("GIT") || name == "GOCACHE";
        command.env_clear().envs(std::env::vars().filter(|(name, _)| is_inherited(name))).envs(&self.env);
        command.current_dir(folder).stdin(std::process::Stdio::null());
        command
    }

    /// Runs a shell line in the project. `modclash` is on its PATH.
    pub fn sh(&self, line: &str) -> Run {
        self.sh_in(&self.project, line)
    }

    pub fn sh_in(&self, folder: &Path, line: &str) -> Run {
        run(self.command("bash", folder).args(["-c", line]))
    }

    /// Runs modclash, and makes sure that it changes nothing and leaves nothing behind.
    #[track_caller]
    pub fn modclash(&self, arguments: &str) -> Run {
        let before = snapshot(&self.project);
        let done = run(self.command(&MODCLASH, &self.project).args(shlex::split(arguments).unwrap()));
        assert!(before == snapshot(&self.project), "`modclash {arguments}` changed the project");
        assert_eq!(self.leftovers(), Vec::<PathBuf>::new(), "`modclash {arguments}` left files");
        assert!(!done.stderr.contains("panicked"), "{}", done.stderr);
        done
    }

    #[track_caller]
    pub fn report(&self, arguments: &str) -> Value {
        self.modclash(&format!("{arguments} --format json")).json()
    }

    pub fn leftovers(&self) -> Vec<PathBuf> {
        fs::read_dir(self.root.join("tmp")).unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.project.join(file)).unwrap()
    }

    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) {
        archive::write(&self.project.join(file), contents);
    }

    /// A fresh copy of the project, free to be changed.
    pub fn copy(&self) -> PathBuf {
        let target = self.root.join(format!("copy{}/project", self.copies.fetch_add(1, Ordering::Relaxed)));
        for (file, contents) in snapshot(&self.project) {
            archive::write(&target.join(file), contents);
        }
        target
    }

    /// go's complaint, unless every member passes each of these shell lines.
    pub fn first_error(&self, project: &Path, steps: &[&str]) -> Option<String> {
        let members: Vec<PathBuf> = match project.join("go.work").exists() || !project.join("go.mod").exists()
        {
            true => snapshot(project)
                .into_keys()
                .filter(|file| file.ends_with("go.mod") && !file.to_string_lossy().starts_with('_'))
                .map(|file| project.join(file.parent().unwrap()))
                .collect(),
            false => vec![project.to_owned()],
        };
        let runs =
            steps.iter().flat_map(|step| members.iter().map(move |member| (step, self.sh_in(member, step))));
        runs.filter(|(_, done)| done.code != 0)
            .map(|(step, done)| format!("`{step}`: {}", done.stderr))
            .next()
    }

    /// A fix holds when the project passes tidy twice, and then compiles with its tests.
    pub fn still_broken(&self, project: &Path) -> Option<String> {
        let vendor = if project.join("vendor").exists() { "go mod vendor" } else { "true" };
        self.first_error(project, &["go mod tidy", "go mod tidy", vendor, "go vet ./..."])
    }

    /// Runs a fix's commands on a copy, and returns the copy or the failure.
    pub fn apply(&self, fix: &Value) -> Result<PathBuf, String> {
        let project = self.copy();
        for command in list(&fix["commands"]) {
            let words: Vec<&str> = list(command).iter().map(text).collect();
            let done = run(self.command(words[0], &project).args(&words[1..]));
            if done.code != 0 {
                return Err(format!("{words:?}: {}", done.stderr));
            }
        }
        Ok(project)
    }

    pub fn build_list(&self, project: &Path) -> BTreeSet<String> {
        let listing = self.sh_in(
            project,
            "go list -mod=readonly -m -f '{{if not .Main}}{{.Path}}@{{.Version}}{{end}}' all",
        );
        listing.exits(0).stdout.split_whitespace().map(str::to_owned).collect()
    }
}

pub fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let files =
        walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    files
        .map(|entry| {
            (
                entry.path().strip_prefix(folder).unwrap().to_owned(),
                fs::read(entry.path()).unwrap_or_default(),
            )
        })
        .collect()
}

#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not a list: {value}"))
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not a string: {value}"))
}

/// `path@version` for each module of a list.
pub fn versions(modules: &Value) -> BTreeSet<String> {
    list(modules)
        .iter()
        .map(|module| format!("{}@{}", text(&module["path"]), text(&module["version"])))
        .collect()
}

pub fn findings<'a>(report: &'a Value, rule: &str) -> Vec<&'a Value> {
    list(&report["findings"]).iter().filter(|finding| finding["rule"] == rule).collect()
}

/// `NAME REASON` for each module `example.com/NAME` that an upgrade holds.
pub fn held(report: &Value) -> Vec<String> {
    let line = |row: &Value| {
        format!("{} {}", text(&row["path"]).trim_start_matches("example.com/"), text(&row["reason"]))
    };
    list(&report["held"]).iter().map(line).collect()
}

/// An OSV entry for `example.com/NAME`. `events` alternate between introduced and fixed.
pub fn entry(id: &str, name: &str, events: &[&str]) -> Value {
    let kinds = ["introduced", "fixed"].into_iter().cycle();
    let events: Vec<_> = kinds.zip(events).map(|(kind, version)| json!({ kind: version })).collect();
    let package = json!({ "name": format!("example.com/{name}"), "ecosystem": "Go" });
    let affected = json!([{ "package": package, "ranges": [{ "type": "SEMVER", "events": events }] }]);
    json!({ "id": id, "modified": "2024-01-01T00:00:00Z", "affected": affected })
}

/// `ID STATUS` for each advisory of a report.
pub fn statuses(report: &Value) -> Vec<String> {
    let line = |row: &Value| format!("{} {}", text(&row["id"]), text(&row["status"]));
    list(&report["advisories"]).iter().map(line).collect()
}

/// Runs `check` on every item with all processors, and fails with everything that it returns.
pub fn for_all<T: Sync>(items: &[T], check: impl Fn(&T) -> Vec<String> + Sync) {
    assert!(!items.is_empty());
    let (next, faults) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(2, usize::from) {
            scope.spawn(|| {
                while let Some(item) = items.get(next.fetch_add(1, Ordering::Relaxed)) {
                    let found = check(item);
                    found.iter().for_each(|fault| eprintln!("{fault}"));
                    faults.lock().unwrap().extend(found);
                }
            });
        }
    });
    let count = faults.into_inner().unwrap().len();
    assert!(count == 0, "{count} faults in {} cases, printed above", items.len());
}
