//! What go is asked to build for, and the builds of a project.

use super::Name;
use super::constraint::Platform;

/// The systems that go builds for, each with its architectures. The most used come first in both.
const PORTS: [(&str, &str); 15] = [
    ("linux", "amd64 arm64 386 arm ppc64le s390x riscv64 loong64 ppc64 mips64le mips64 mipsle mips"),
    ("darwin", "amd64 arm64"),
    ("windows", "amd64 arm64 386"),
    ("freebsd", "amd64 arm64 386 arm"),
    ("openbsd", "amd64 arm64 386 arm ppc64 riscv64"),
    ("netbsd", "amd64 arm64 386 arm"),
    ("solaris", "amd64"),
    ("illumos", "amd64"),
    ("dragonfly", "amd64"),
    ("aix", "ppc64"),
    ("js", "wasm"),
    ("wasip1", "wasm"),
    ("plan9", "amd64 386 arm"),
    ("android", "arm64 amd64 386 arm"),
    ("ios", "arm64 amd64"),
];
/// The ports that only some releases of Go have, each with the `N` of the last go1.N that does.
const FORMER_PORTS: [(System<'static>, u32); 3] =
    [(("windows", "arm"), 25), (("freebsd", "riscv64"), 25), (("openbsd", "mips64"), 20)];

/// GOFLAGS may switch these on for the host, and go refuses them for most other platforms.
const PLAIN_MODE: [&str; 5] =
    ["-race=false", "-msan=false", "-asan=false", "-linkshared=false", "-buildmode=default"];

/// GOOS and GOARCH.
pub type System<'a> = (&'a str, &'a str);

/// The pairs that go1.N builds for, the most used first.
pub fn ports(go_minor: u32) -> Vec<System<'static>> {
    let mut ports = Vec::new();
    for (os, architectures) in PORTS {
        ports.extend(architectures.split(' ').map(|arch| (os, arch)));
    }
    ports.extend(FORMER_PORTS.iter().filter(|(_, last)| go_minor <= *last).map(|(port, _)| *port));
    ports
}

/// A level of an architecture, such as GOARM=6. go sets tags for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Level {
    pub variable: &'static str,
    pub value: Name,
}

impl Level {
    /// `None` for an architecture that has no levels.
    pub fn of(arch: &str, value: &str) -> Option<Self> {
        let variable = match arch {
            "amd64" => "GOAMD64",
            "386" => "GO386",
            "arm" => "GOARM",
            "arm64" => "GOARM64",
            "mips" | "mipsle" => "GOMIPS",
            "mips64" | "mips64le" => "GOMIPS64",
            "ppc64" | "ppc64le" => "GOPPC64",
            "riscv64" => "GORISCV64",
            _ => return None,
        };
        Some(Self { variable, value: value.into() })
    }

    /// The levels that lack a tag of go's default one. A tag of a higher level can be given with `-tags`.
    pub fn below_default(arch: &str) -> Vec<Self> {
        let values: &[&str] = match arch {
            "arm" => &["6", "5"],
            "386" | "mips" | "mipsle" | "mips64" | "mips64le" => &["softfloat"],
            _ => &[],
        };
        values.iter().filter_map(|value| Self::of(arch, value)).collect()
    }
}

/// What go is asked to build for. What is left open is up to go's own settings.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target {
    /// GOOS and GOARCH.
    pub system: Option<(Name, Name)>,
    pub cgo: Option<bool>,
    pub level: Option<Level>,
    /// Separated by commas.
    tags: Name,
    /// It takes neither tags nor a mode such as `-race` from GOFLAGS.
    is_plain: bool,
}

impl Target {
    pub fn of(system: Option<(Name, Name)>) -> Self {
        Self { system, ..Self::default() }
    }

    pub fn plain(system: Option<(Name, Name)>) -> Self {
        Self { is_plain: true, ..Self::of(system) }
    }

    pub fn with_level(self, level: Option<Level>) -> Self {
        Self { level, ..self }
    }

    pub fn with_cgo(self, cgo: bool) -> Self {
        Self { cgo: Some(cgo), ..self }
    }

    /// These take the place of its tags, and of those in GOFLAGS.
    pub fn with_tags(self, tags: &[String]) -> Self {
        Self { tags: Name::from(&tags.join(",")), ..self }
    }

    pub fn tags(&self) -> Vec<String> {
        self.tags.split(',').filter(|tag| !tag.is_empty()).map(str::to_owned).collect()
    }

    /// With the tags of GOFLAGS, if go would take those.
    pub fn or_tags(self, of_goflags: &[String]) -> Self {
        if self.is_plain || !self.tags.is_empty() { self } else { self.with_tags(of_goflags) }
    }

    pub fn flags(&self) -> Vec<String> {
        let mut flags = Vec::new();
        if self.is_plain || !self.tags.is_empty() {
            flags.push(format!("-tags={}", self.tags));
        }
        if self.is_plain {
            flags.extend(PLAIN_MODE.map(str::to_owned));
        }
        flags
    }

    pub fn environment(&self) -> Vec<(&'static str, &'static str)> {
        let mut variables = Vec::new();
        if let Some((os, arch)) = self.system {
            variables.extend([("GOOS", os.as_str()), ("GOARCH", arch.as_str())]);
        }
        if let Some(cgo) = self.cgo {
            variables.push(("CGO_ENABLED", if cgo { "1" } else { "0" }));
        }
        if let Some(Level { variable, value }) = self.level {
            variables.push((variable, value.as_str()));
        }
        variables
    }
}

/// Why a project has a build.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reason {
    Host,
    /// With the flag or the file that names it.
    Named(String),
    /// Nearly every project is built for linux/amd64, wherever its people work.
    Linux,
    /// With the Go file that needs it, or the release file that lists it.
    File(String),
}

/// One build of a project.
#[derive(Debug, Clone)]
pub struct BuildSpec {
    pub target: Target,
    pub platform: Platform,
    pub reason: Reason,
}

impl BuildSpec {
    /// Nobody has said that the project compiles in such a build, so only what did compile there counts.
    pub fn is_lenient(&self) -> bool {
        matches!(self.reason, Reason::Linux | Reason::File(_))
    }

    /// Tools run where people and CI work, and not on each platform that the project is made for.
    pub fn has_tools(&self) -> bool {
        !matches!(self.reason, Reason::File(_))
    }

    /// Whether the programs that a tools.go imports are among its tools.
    pub fn has_tools_go(&self) -> bool {
        matches!(self.reason, Reason::Host | Reason::Linux)
    }
}
