//! The go command that the project would use, and its settings.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, io};

use serde::{Deserialize, Serialize};

use super::cache::Cache;
use super::go_inputs;
use super::process::{self, Output};
use crate::error::{Error, Result};
use crate::formats::GoVersion;
use crate::formats::constraint::Platform;
use crate::formats::text::is_go_chatter;

const VARIABLES: [&str; 13] = [
    "GOROOT",
    "GOVERSION",
    "GOMODCACHE",
    "GOOS",
    "GOARCH",
    "GOHOSTOS",
    "GOHOSTARCH",
    "CGO_ENABLED",
    "GOFLAGS",
    "GOPROXY",
    "GOPRIVATE",
    "GONOPROXY",
    "GOEXPERIMENT",
];
const OLDEST_MINOR: u32 = 21;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub struct Settings {
    pub goroot: PathBuf,
    pub goversion: String,
    pub gomodcache: PathBuf,
    pub goos: String,
    pub goarch: String,
    pub gohostos: String,
    pub gohostarch: String,
    pub cgo_enabled: String,
    pub goflags: String,
    pub goproxy: String,
    pub goprivate: String,
    pub gonoproxy: String,
    pub goexperiment: String,
}

#[derive(Clone)]
pub struct Go {
    pub settings: Settings,
    pub version: GoVersion,
    /// Nothing may be downloaded.
    pub offline: bool,
    timeout: Duration,
}

impl Settings {
    /// Also tells whether go could answer inside the project.
    fn ask(folder: &Path, offline: bool, timeout: Duration) -> Result<(Self, bool)> {
        let ask = |folder: &Path, with_project: bool| {
            let mut command = Command::new("go");
            command.args(["env", "-json"]).args(VARIABLES).current_dir(folder);
            if offline {
                command.env("GOPROXY", "off");
            }
            if !with_project {
                command.env("GOWORK", "off").env("GO111MODULE", "off");
            }
            process::run(&mut command, Vec::new(), timeout).map_err(not_started)
        };
        // A broken go.mod stops `go env`, and modclash has the better message for it.
        let mut output = ask(folder, true)?;
        let is_for_project = output.succeeded;
        if !is_for_project {
            output = ask(&env::temp_dir(), false)?;
        }
        let settings: Settings = serde_json::from_slice(&output.stdout)
            .map_err(|_| Error::Refused(format!("`go env` failed: {}", complaint(&output.stderr))))?;
        Ok((settings, is_for_project))
    }
}

impl Go {
    /// Asks in `folder`, so that a `toolchain` line there has its effect.
    pub fn find(folder: &Path, offline: bool, timeout: Duration) -> Result<Self> {
        let (cache, inputs) = (Cache::open(), go_inputs::gather(folder));
        let key = inputs
            .as_ref()
            .map(|inputs| ["go env", if offline { "offline" } else { "" }, &inputs.description]);
        let settings = match key.and_then(|key| cache.get(&key)) {
            Some(settings) => settings,
            None => {
                let (settings, is_for_project) = Settings::ask(folder, offline, timeout)?;
                // A version manager's shim, or a switch of toolchain, depends on more than is known here.
                let home = dunce::canonicalize(settings.goroot.join("bin")).ok();
                let is_plain = is_for_project
                    && inputs.as_ref().and_then(|inputs| inputs.program.parent()) == home.as_deref();
                if let Some(key) = key.filter(|_| is_plain && !settings.goproxy.contains('@')) {
                    cache.put(&key, &settings);
                }
                settings
            }
        };
        let number = settings.goversion.split_once("go").map_or("", |(_, number)| number);
        let version = GoVersion::parse_prefix(number).filter(|version| version.at_least(OLDEST_MINOR));
        let version = version.ok_or_else(|| {
            let problem = format!("the go on PATH is {:?}", settings.goversion);
            Error::advised(problem, format!("modclash needs Go 1.{OLDEST_MINOR} or later"))
        })?;
        Ok(Self { offline: offline || settings.goproxy == "off", settings, version, timeout })
    }

    /// A go command in `folder` that ignores workspaces and the flags that would change what it does.
    pub fn command(&self, folder: &Path) -> Command {
        let program = self.settings.goroot.join("bin").join(format!("go{}", env::consts::EXE_SUFFIX));
        let mut command = Command::new(if program.is_file() { program } else { "go".into() });
        let kept = self.flags().filter(|flag| flag.starts_with("modcacherw")).map(|flag| format!("-{flag}"));
        // An empty GOFLAGS would give way to the one that `go env -w` saved.
        let flags: Vec<String> = kept.chain(["-buildvcs=false".to_owned()]).collect();
        command.current_dir(folder).env("PWD", folder).env("GOFLAGS", flags.join(" "));
        command.env("GOROOT", &self.settings.goroot);
        command.envs([("GOTOOLCHAIN", "local"), ("GOWORK", "off"), ("GO111MODULE", "on")]);
        if self.offline {
            command.envs([("GOPROXY", "off"), ("GONOPROXY", "none")]);
        }
        command
    }

    pub fn run(&self, command: &mut Command) -> Result<Output> {
        process::run(command, Vec::new(), self.timeout).map_err(not_started)
    }

    fn flags(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.settings
            .goflags
            .split_whitespace()
            .map(|flag| flag.trim_matches(['"', '\'']).trim_start_matches('-'))
    }

    /// The value of `-name=` in GOFLAGS.
    pub fn flag(&self, name: &str) -> Option<&str> {
        self.flags().rev().find_map(|flag| flag.strip_prefix(name)?.strip_prefix('='))
    }

    /// What go builds for, unless told otherwise. Given tags replace those of GOFLAGS, as in go.
    pub fn platform(&self, target: Option<&(String, String)>, tags: &[String]) -> Platform {
        let own = (self.settings.goos.clone(), self.settings.goarch.clone());
        let (os, arch) = target.unwrap_or(&own).clone();
        let mut tags = tags.to_vec();
        if tags.is_empty() {
            tags.extend(self.flag("tags").into_iter().flat_map(|list| list.split(',')).map(str::to_owned));
        }
        let experiments = self.settings.goexperiment.split(',').filter(|name| !name.is_empty());
        tags.extend(experiments.map(|name| format!("goexperiment.{name}")));
        let cgo = match (&os, &arch) == (&own.0, &own.1) {
            true => self.settings.cgo_enabled == "1",
            false => env::var("CGO_ENABLED").is_ok_and(|value| value == "1"),
        };
        Platform { os, arch, cgo, tags, go_minor: self.version.minor() }
    }
}

fn not_started(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::NotFound => Error::advised(
            "there is no go command on PATH",
            "install Go (https://go.dev/dl), or pass saved output with --graph and --list",
        ),
        _ => Error::Refused(format!("the go command failed: {error}")),
    }
}

/// What go printed, without its progress lines and without credentials.
pub fn complaint(stderr: &str) -> String {
    let lines: Vec<&str> = stderr.lines().filter(|line| !is_go_chatter(line)).map(str::trim).collect();
    redact(lines.join(" ").trim().trim_start_matches("go: "))
}

/// Takes the user name and password out of every address in a text.
pub fn redact(text: &str) -> String {
    let mut parts = text.split("://");
    let mut clean = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let authority = part.find(|c: char| c == '/' || c.is_whitespace()).unwrap_or(part.len());
        clean.push_str("://");
        clean.push_str(&part[part[..authority].rfind('@').map_or(0, |at| at + 1)..]);
    }
    clean
}

#[cfg(test)]
mod tests {
    #[test]
    fn credentials_are_removed_and_versions_stay() {
        let text = "reading https://me:s3@cret@proxy.test/a/@v/list and http://token@b.test: a@v1.0.0";
        assert_eq!(super::redact(text), "reading https://proxy.test/a/@v/list and http://b.test: a@v1.0.0");
    }
}
