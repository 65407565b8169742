//! go's settings. They are kept in the cache, since starting go would take much of a repeated check.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs, io};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::io::cache::Cache;
use crate::io::cache::bundle::Stamp;
use crate::io::files;
use crate::io::process::{self, Output};
use crate::io::web::credentials::redact;

/// Flags that change what go loads, or what `go get` and tidy do, in a way that is not followed here.
const REFUSED_FLAGS: [&str; 9] = ["modfile", "overlay", "compiler", "u", "t", "tool", "go", "compat", "e"];

/// Nothing in it is secret: addresses and flags can hold tokens, so only what is needed of them is kept.
#[derive(Clone, Serialize, Deserialize)]
pub struct GoEnv {
    pub root: PathBuf,
    pub release: String,
    pub module_cache: PathBuf,
    pub host: (String, String),
    pub experiments: String,
    /// The patterns of GOPRIVATE and GONOPROXY.
    pub private: String,
    /// The patterns of GONOSUMDB.
    pub unchecked: String,
    /// GOSUMDB names the public checksum database.
    pub has_public_checksums: bool,
    pub proxy_is_off: bool,
    /// GONOPROXY, which GOPRIVATE stands in for, has a pattern.
    pub bypasses_proxy: bool,
    /// A hash of GOPROXY, if asking it takes a round trip that is worth saving.
    pub remote_proxy: Option<String>,
    /// go turns to a module's own repository only after a proxy has answered 404 or 410.
    pub asks_proxy_first: bool,
    /// GOTOOLCHAIN lets go switch to a newer release.
    pub switches: bool,
    /// The value of `-mod` in GOFLAGS.
    pub mod_flag: Option<String>,
    /// The value of `-tags` in GOFLAGS.
    pub tags: Vec<String>,
    pub writable_cache: bool,
    /// False with `-ldflags=-checklinkname=0` in GOFLAGS.
    pub checks_linknames: bool,
    /// Differs whenever go could give another answer to the same question.
    pub identity: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
struct Variables {
    goroot: PathBuf,
    goversion: String,
    gomodcache: PathBuf,
    gohostos: String,
    gohostarch: String,
    goflags: String,
    goproxy: String,
    goprivate: String,
    gonoproxy: String,
    gonosumdb: String,
    gosumdb: String,
    goexperiment: String,
    gotoolchain: Option<String>,
}

const VARIABLES: &str = "GOROOT GOVERSION GOMODCACHE GOHOSTOS GOHOSTARCH GOFLAGS GOPROXY GOPRIVATE GONOPROXY \
                         GONOSUMDB GOSUMDB GOEXPERIMENT GOTOOLCHAIN";

struct Inputs {
    /// The go on PATH, with links resolved.
    program: PathBuf,
    description: String,
}

impl GoEnv {
    /// Asks in `folder`, so that a `toolchain` line there has its effect.
    pub fn find(folder: &Path, offline: bool, timeout: Duration) -> Result<Self> {
        let (cache, inputs) = (Cache::open(), inputs(folder));
        let description = inputs.as_ref().map_or("", |inputs| &inputs.description);
        let key = ["go env", if offline { "offline" } else { "" }, description];
        if let Some(settings) = cache.get(&key) {
            return Ok(settings);
        }
        // A broken go.mod stops `go env`, and modclash has the better message for it.
        let mut output = ask(&mut go_on_path(folder, offline), timeout)?;
        let is_for_project = output.succeeded;
        if !is_for_project {
            let mut outside = go_on_path(&env::temp_dir(), offline);
            output = ask(outside.env("GOWORK", "off").env("GO111MODULE", "off"), timeout)?;
        }
        let settings = Self::read(&output, description)?;
        // A version manager's shim, or a switch of toolchain, depends on more than is known here.
        let home = dunce::canonicalize(settings.root.join("bin")).ok();
        if is_for_project && inputs.as_ref().is_some_and(|inputs| inputs.program.parent() == home.as_deref())
        {
            cache.put(&key, &settings);
        }
        Ok(settings)
    }

    /// `inputs` is what else the answer may depend on.
    pub(in crate::io) fn read(output: &Output, inputs: &str) -> Result<Self> {
        let given: Variables = serde_json::from_slice(&output.stdout)
            .map_err(|_| Error::Refused(format!("`go env` failed: {}", redact(output.stderr.trim()))))?;
        let flags = split_flags(&given.goflags).into_iter().map(|word| word.trim_start_matches('-'));
        let flags: Vec<(&str, &str)> =
            flags.map(|flag| flag.split_once('=').unwrap_or((flag, "true"))).collect();
        let flag = |name: &str| flags.iter().rfind(|flag| flag.0 == name).map(|flag| flag.1);
        let is_set = |name: &&str| flag(name).is_some_and(|value| !["", "0", "false", "gc"].contains(&value));
        if let Some(name) = REFUSED_FLAGS.into_iter().find(is_set) {
            return Err(Error::advised(
                format!(
                    "GOFLAGS has -{name}, which changes what go loads in a way that modclash does not follow"
                ),
                format!("set GOFLAGS without -{name} for modclash"),
            ));
        }
        if let Some(mode) = flag("mod").filter(|mode| !["", "mod", "readonly", "vendor"].contains(mode)) {
            return Err(Error::advised(
                format!("GOFLAGS has -mod={mode}"),
                "go takes mod, readonly or vendor",
            ));
        }
        let mut proxies: Vec<&str> = given.goproxy.split([',', '|']).map(str::trim).collect();
        proxies.retain(|proxy| !proxy.is_empty());
        let tags = flag("tags").unwrap_or_default().split([',', ' ']);
        let hash = |text: &str| blake3::hash(text.as_bytes()).to_hex().to_string();
        Ok(Self {
            identity: hash(&format!("{inputs}{}", output.text())),
            asks_proxy_first: proxies.iter().position(|proxy| *proxy == "direct") > Some(0)
                && !given.goproxy.contains('|'),
            mod_flag: flag("mod").filter(|mode| !mode.is_empty()).map(str::to_owned),
            tags: tags.filter(|tag| !tag.is_empty()).map(str::to_owned).collect(),
            writable_cache: is_set(&"modcacherw"),
            checks_linknames: !flag("ldflags").is_some_and(|flags| flags.contains("checklinkname=0")),
            root: given.goroot,
            release: given.goversion,
            module_cache: given.gomodcache,
            host: (given.gohostos, given.gohostarch),
            experiments: given.goexperiment,
            private: format!("{},{}", given.goprivate, given.gonoproxy),
            unchecked: given.gonosumdb,
            has_public_checksums: given.gosumdb.starts_with("sum.golang."),
            proxy_is_off: proxies.first() == Some(&"off"),
            bypasses_proxy: !["", "none"].contains(&given.gonoproxy.as_str()),
            remote_proxy: given.goproxy.starts_with("https://").then(|| hash(&given.goproxy)),
            switches: given.gotoolchain.is_some_and(|mode| mode.ends_with("auto") || mode.ends_with("path")),
        })
    }
}

/// go knows no escapes in GOFLAGS, and a quote counts only at the start of a word.
fn split_flags(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let (word, after) = match first {
            '"' | '\'' => rest[1..].split_once(first).unwrap_or((&rest[1..], "")),
            _ => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
        };
        words.push(word);
        rest = after.trim_start();
    }
    words
}

/// The go that the user would run in this folder, with the user's own settings.
pub(in crate::io) fn go_on_path(folder: &Path, offline: bool) -> Command {
    let mut command = process::command("go");
    command.current_dir(folder).env("PWD", folder);
    if offline {
        command.env("GOPROXY", "off");
    }
    command
}

pub(in crate::io) fn ask(go: &mut Command, timeout: Duration) -> Result<Output> {
    process::run(go.args(["env", "-json"]).args(VARIABLES.split(' ')), Vec::new(), timeout)
        .map_err(not_started)
}

pub(in crate::io) fn not_started(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::NotFound => Error::advised(
            "there is no go command on PATH",
            "install Go (https://go.dev/dl), or pass saved output with --graph and --list",
        ),
        _ => Error::Refused(format!("the go command failed: {error}")),
    }
}

fn on_path(name: &str) -> Option<PathBuf> {
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(&file)).find(|path| path.is_file())
}

/// Everything that `go env` depends on.
fn inputs(folder: &Path) -> Option<Inputs> {
    let program = dunce::canonicalize(on_path("go")?).ok()?;
    let is_read = |name: &str| {
        name.starts_with("GO") || name.starts_with("CGO") || ["CC", "HOME", "USERPROFILE"].contains(&name)
    };
    let mut variables: Vec<_> = env::vars_os().filter(|(name, _)| is_read(&name.to_string_lossy())).collect();
    variables.sort();
    // Without a C compiler, go switches cgo off.
    let compilers = ["gcc", "clang"].map(|name| on_path(name).is_some());
    let mut description = format!("{program:?} {:?} {variables:?} {compilers:?}", Stamp::of(&program)?);
    let settings = [
        env::var_os("GOENV").map(PathBuf::from).or_else(user_settings),
        Some(program.parent()?.with_file_name("go.env")),
    ];
    for file in settings.into_iter().flatten() {
        let _ = write!(description, "{:?}", fs::read_to_string(file).ok());
    }
    // These lines can make go switch to another toolchain.
    let nearest = ["go.mod", "go.work"].map(|name| files::find_upward(folder, name));
    for file in nearest.into_iter().chain([env::var_os("GOWORK").map(PathBuf::from)]).flatten() {
        let text = files::read_mod_file(&file).unwrap_or_default();
        description.extend(
            text.lines().filter(|line| matches!(line.split_whitespace().next(), Some("go" | "toolchain"))),
        );
    }
    Some(Inputs { program, description })
}

/// The file that `go env -w` writes.
fn user_settings() -> Option<PathBuf> {
    let folder = match env::consts::OS {
        "windows" => files::path_from_env("AppData"),
        "macos" => Some(files::path_from_env("HOME")?.join("Library/Application Support")),
        _ => files::path_from_env("XDG_CONFIG_HOME")
            .or_else(|| Some(files::path_from_env("HOME")?.join(".config"))),
    };
    Some(folder?.join("go/env"))
}
