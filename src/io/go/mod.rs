//! The go command, with the user's settings.
//!
//! Start at [`Go`], which is one release of go and starts every command of it. `settings` has what `go env` says.
//! `dry_run` runs it on copies of the module files, and `test_run` in a copy of the repository. `gofmt` formats,
//! and `program` builds modclash's own Go programs.

pub mod dry_run;
pub mod gofmt;
pub mod program;
mod settings;
pub mod test_run;

pub use settings::GoEnv;

use std::env;
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use super::cache::Cache;
use super::modules::failure::{self, Failure, Fetched, Lack};
use super::process::{self, Output, Scratch};
use super::progress;
use super::web::credentials::redact_settings;
use crate::error::{Error, Result};
use crate::formats::GoVersion;
use crate::formats::constraint::Platform;
use crate::formats::target::Target;
use crate::formats::text::is_go_chatter;
use settings::go_on_path;

const OLDEST_MINOR: u32 = 21;
pub(super) const SCRATCH_MODULE: &str = "module modclash.invalid/scratch\n\n";

pub struct Go {
    pub settings: GoEnv,
    pub version: GoVersion,
    /// Nothing may be downloaded.
    pub offline: bool,
    /// What it builds for, unless told otherwise.
    pub own_platform: Platform,
    pub(super) timeout: Duration,
    /// GOPROXY and GOSUMDB, which are asked for only when there is a message to clean.
    addresses: OnceLock<String>,
}

impl Go {
    /// The release that go would use in `folder`.
    pub fn find(folder: &Path, offline: bool, timeout: Duration) -> Result<Self> {
        Self::new(GoEnv::find(folder, offline, timeout)?, offline, timeout)
    }

    fn new(settings: GoEnv, offline: bool, timeout: Duration) -> Result<Self> {
        let number = settings.release.split_once("go").map_or("", |(_, number)| number);
        let version = GoVersion::parse_prefix(number).filter(|version| version.at_least(OLDEST_MINOR));
        let version = version.ok_or_else(|| {
            let problem = format!("the go on PATH is {:?}", settings.release);
            Error::advised(problem, format!("modclash needs Go 1.{OLDEST_MINOR} or later"))
        })?;
        // GOPROXY=off leaves go free to fetch what GONOPROXY covers.
        let offline = offline || (settings.proxy_is_off && !settings.bypasses_proxy);
        let (own_platform, addresses) = Default::default();
        let go = Self { settings, version, offline, own_platform, timeout, addresses };
        Ok(Self { own_platform: go.ask_platform(&Target::default())?, ..go })
    }

    /// The release to which go switches for a `go` line that this one is too old for.
    pub(super) fn switch(&self, needed: GoVersion) -> Fetched<Self> {
        let unusable = |error: Error| Failure::new(Lack::Unreachable, &error.headline());
        let scratch = Scratch::new().map_err(unusable)?;
        let go = || {
            let mut command = go_on_path(scratch.path(), self.offline);
            command.envs([("GOWORK", "off"), ("GO111MODULE", "on")]).env_remove("GOROOT");
            command
        };
        let with_line = |go: GoVersion| scratch.write("go.mod", format!("{SCRATCH_MODULE}go {go}\n"));
        let fetch = || -> Result<Output> {
            with_line(needed)?;
            let exact = self.retrying(|| settings::ask(&mut go(), self.timeout))?;
            if exact.succeeded || self.offline {
                return Ok(exact);
            }
            // Where that very release cannot be had, `go get` still finds a later one.
            with_line(self.version)?;
            let got = self.retrying(|| self.run(go().arg("get").arg(format!("go@{needed}"))))?;
            match got.stderr.split("switching to ").nth(1).and_then(|rest| rest.split_whitespace().next()) {
                Some(name) => self.retrying(|| settings::ask(go().env("GOTOOLCHAIN", name), self.timeout)),
                None => Ok(exact),
            }
        };
        let output = progress::during(format!("getting Go {needed}"), fetch).map_err(unusable)?;
        if !output.succeeded {
            return Err(self.failure(&output.stderr));
        }
        let settings = GoEnv::read(&output, &self.settings.identity).map_err(unusable)?;
        let settings = GoEnv { switches: true, ..settings };
        let newer = Self::new(settings, self.offline, self.timeout).map_err(unusable)?;
        match newer.version >= needed {
            true => Ok(newer),
            false => Err(Failure::new(Lack::Absent, &format!("go stays at {}", newer.version))),
        }
    }

    /// This release in `folder`, outside any workspace and with the user's GOFLAGS.
    pub(super) fn with_user_flags(&self, folder: &Path) -> Command {
        let program = self.settings.root.join("bin").join(format!("go{}", env::consts::EXE_SUFFIX));
        let mut command = process::command(if program.is_file() { program } else { "go".into() });
        command.current_dir(folder).env("PWD", folder).env("GOROOT", &self.settings.root);
        command.envs([("GOTOOLCHAIN", "local"), ("GOWORK", "off"), ("GO111MODULE", "on")]);
        if self.offline {
            without_downloads(&mut command);
        }
        command
    }

    /// A go command in `folder` that ignores workspaces and the flags that would change what it does.
    pub fn command(&self, folder: &Path) -> Command {
        let mut command = self.with_user_flags(folder);
        // An empty GOFLAGS would give way to the one that `go env -w` saved.
        command.env("GOFLAGS", format!("-buildvcs=false -modcacherw={}", self.settings.writable_cache));
        command
    }

    pub fn run(&self, command: &mut Command) -> Result<Output> {
        process::run(command, Vec::new(), self.timeout).map_err(settings::not_started)
    }

    /// Runs a command again while an outage makes it fail.
    pub fn retrying(&self, mut run: impl FnMut() -> Result<Output>) -> Result<Output> {
        let mut last = Err(Error::Refused(String::new()));
        failure::retry(|| {
            last = run();
            !last.as_ref().is_ok_and(|done| !done.succeeded && Lack::of_message(&done.stderr) == Lack::Outage)
        });
        last
    }

    /// What go printed, in one line, without its progress and without credentials.
    pub fn failure(&self, message: &str) -> Failure {
        let lines = message.lines().filter(|line| !is_go_chatter(line));
        let line = lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
        let lack = match Lack::of_message(&line) {
            // go comes to an `off` at the end of GOPROXY only after every proxy has answered 404 or 410.
            Lack::Offline if !self.offline && !self.settings.proxy_is_off => Lack::Absent,
            lack => lack,
        };
        Failure::new(lack, &redact_settings(line.trim_start_matches("go: "), self.addresses()))
    }

    /// GOPROXY and GOSUMDB, a line each.
    fn addresses(&self) -> &str {
        self.addresses.get_or_init(|| {
            let asked = self.run(self.command(&env::temp_dir()).args(["env", "GOPROXY", "GOSUMDB"]));
            asked.map(|output| output.text()).unwrap_or_default()
        })
    }

    pub(super) fn proxies_without_direct(&self) -> Option<&str> {
        self.addresses().lines().next()?.strip_suffix(",direct")
    }

    /// The tags that go sets for a target. Given tags replace those of GOFLAGS, as in go.
    pub fn platform(&self, target: &Target) -> Result<Platform> {
        let own = &self.own_platform;
        let own_system = (own.os.as_str().into(), own.arch.as_str().into());
        if *target == Target::default() || *target == Target::of(Some(own_system)) {
            return Ok(own.clone());
        }
        self.ask_platform(target)
    }

    fn ask_platform(&self, target: &Target) -> Result<Platform> {
        const FORMAT: &str = "{{with context}}{{.GOOS}} {{.GOARCH}} {{.CgoEnabled}} {{join .BuildTags \" \"}} \
                              {{join .ToolTags \" \"}}{{end}}";
        let answer = self.consult("", &format!("{target:?}"), |list| {
            list.args(target.flags()).args(["-e", "-f", FORMAT, "unsafe"]);
            list.envs(target.environment());
        })?;
        let answer =
            answer.map_err(|why| Error::Refused(format!("go does not accept its settings: {why}")))?;
        let mut words = answer.split_whitespace().map(str::to_owned);
        let [os, arch, cgo] = [(); 3].map(|()| words.next().unwrap_or_default());
        Ok(Platform { os, arch, cgo: cgo == "true", tags: words.collect(), go_minor: self.version.minor() })
    }

    /// What this release holds against these lines of a go.mod, if anything.
    pub fn objection_to(&self, lines: &str) -> Result<Option<String>> {
        Ok(self.consult(lines, "", |list| _ = list.arg("-m"))?.err())
    }

    /// Runs `go list` in a module that has only `lines`. An answer is kept in the cache under `question`.
    fn consult(
        &self,
        lines: &str,
        question: &str,
        arrange: impl FnOnce(&mut Command),
    ) -> Result<Result<String, String>> {
        let (cache, key) = (Cache::open(), ["go list", &self.settings.identity, lines, question]);
        if let Some(answer) = cache.get(&key) {
            return Ok(Ok(answer));
        }
        let scratch = Scratch::new()?;
        scratch.write("go.mod", format!("{SCRATCH_MODULE}{lines}"))?;
        let mut list = self.with_user_flags(scratch.path());
        arrange(list.args(["list", "-mod=mod", "-json=false", "-deps=false"]));
        let output = self.run(&mut list)?;
        if !output.succeeded {
            return Ok(Err(self.failure(&output.stderr).message.to_string()));
        }
        cache.put(&key, &output.text());
        Ok(Ok(output.text()))
    }
}

/// go makes as many requests at once as it has processors, which is too few on a small machine.
pub(super) fn with_requests(command: &mut Command, requests: usize) -> &mut Command {
    if env::var_os("GOMAXPROCS").is_some() {
        return command;
    }
    let processors = std::thread::available_parallelism().map_or(1, usize::from);
    command.env("GOMAXPROCS", processors.max(requests).to_string())
}

fn without_downloads(command: &mut Command) {
    command.envs([("GOPROXY", "off"), ("GONOPROXY", "none")]);
}
