//! Build constraints: `//go:build`, `// +build` and file name suffixes.

use std::cell::RefCell;

use super::Name;

const SYSTEMS: [&str; 18] = [
    "aix",
    "android",
    "darwin",
    "dragonfly",
    "freebsd",
    "hurd",
    "illumos",
    "ios",
    "js",
    "linux",
    "nacl",
    "netbsd",
    "openbsd",
    "plan9",
    "solaris",
    "wasip1",
    "windows",
    "zos",
];
const NOT_UNIX: [&str; 6] = ["js", "nacl", "plan9", "wasip1", "windows", "zos"];
const ARCHITECTURES: [&str; 24] = [
    "386",
    "amd64",
    "amd64p32",
    "arm",
    "armbe",
    "arm64",
    "arm64be",
    "loong64",
    "mips",
    "mipsle",
    "mips64",
    "mips64le",
    "mips64p32",
    "mips64p32le",
    "ppc",
    "ppc64",
    "ppc64le",
    "riscv",
    "riscv64",
    "s390",
    "s390x",
    "sparc",
    "sparc64",
    "wasm",
];
const MAX_NESTING: usize = 200;

/// A [`super::target::Target`] with all the tags that go sets for it.
#[derive(Debug, Default, Clone, PartialEq, Eq, Hash)]
pub struct Platform {
    pub os: String,
    pub arch: String,
    pub cgo: bool,
    pub tags: Vec<String>,
    /// The `N` of the newest `go1.N` tag.
    pub go_minor: u32,
}

impl Platform {
    /// Reads `GOOS/GOARCH`.
    pub fn parse_target(text: &str) -> Result<(Name, Name), String> {
        match text.split_once('/') {
            Some((os, arch)) if is_system(os) && is_architecture(arch) => Ok((os.into(), arch.into())),
            _ => Err(format!("{text:?} is not a GOOS/GOARCH pair such as windows/amd64")),
        }
    }

    pub fn name(&self) -> String {
        format!("{}/{}", self.os, self.arch)
    }

    /// The level of the architecture, such as the 7 of `arm.7`. go lists the highest last.
    pub fn level(&self) -> Option<&str> {
        self.tags.iter().rev().find_map(|tag| tag.strip_prefix(&self.arch)?.strip_prefix('.'))
    }

    /// Whether a file with this condition is built. The empty condition always holds.
    pub fn builds(&self, condition: &str) -> bool {
        condition.is_empty() || evaluate(condition, &|tag, _| self.has_tag(tag)).unwrap_or(false)
    }

    fn has_tag(&self, tag: &str) -> bool {
        let implied = match tag {
            "gc" => true,
            "cgo" => self.cgo,
            "unix" => !NOT_UNIX.contains(&self.os.as_str()),
            "linux" => self.os == "android",
            "darwin" => self.os == "ios",
            "solaris" => self.os == "illumos",
            "boringcrypto" => self.has_tag("goexperiment.boringcrypto"),
            _ => release_tag(tag).is_some_and(|minor| minor <= self.go_minor),
        };
        implied || tag == self.os || tag == self.arch || self.tags.iter().any(|own| own == tag)
    }
}

pub fn is_system(word: &str) -> bool {
    SYSTEMS.contains(&word)
}

pub fn is_architecture(word: &str) -> bool {
    ARCHITECTURES.contains(&word)
}

pub fn is_tag(word: &str) -> bool {
    !word.is_empty() && word.chars().all(is_tag_character)
}

/// Whether `-tags` decides the tag, and not the platform, cgo or the toolchain.
pub fn is_free_tag(tag: &str) -> bool {
    let is_fixed = matches!(tag, "unix" | "cgo" | "gc" | "gccgo") || release_tag(tag).is_some();
    !is_fixed && !is_system(tag) && !is_architecture(tag)
}

/// Each mention of a tag in a condition, with the value that helps to make the condition true.
pub fn tags_in(condition: &str) -> Vec<(Name, bool)> {
    let found = RefCell::new(Vec::new());
    evaluate(condition, &|tag, wanted| {
        found.borrow_mut().push((tag.into(), wanted));
        wanted
    });
    found.into_inner()
}

pub fn is_well_formed(condition: &str) -> bool {
    evaluate(condition, &|_, wanted| wanted).is_some()
}

/// Whether tidy loads a file: each tag takes whichever value helps, except `ignore`.
pub fn is_true_for_tidy(condition: &str) -> bool {
    condition.is_empty() || evaluate(condition, &|tag, wanted| tag != "ignore" && wanted).unwrap_or(false)
}

/// Whether some choice of tags and platform builds a file with this release of Go.
pub fn is_true_with_some_tags(condition: &str, go_minor: u32) -> bool {
    let value =
        |tag: &str, wanted| release_tag(tag).map_or(tag != "ignore" && wanted, |minor| minor <= go_minor);
    condition.is_empty() || evaluate(condition, &value).unwrap_or(false)
}

/// The `N` of `go1.N`.
fn release_tag(tag: &str) -> Option<u32> {
    tag.strip_prefix("go1.")?.parse().ok()
}

/// The condition that a name such as `shim_windows_amd64.go` implies.
pub fn of_file_name(name: &str) -> String {
    let stem = name.split('.').next().unwrap_or(name);
    let parts: Vec<&str> = stem.strip_suffix("_test").unwrap_or(stem).split('_').skip(1).collect();
    match parts[..] {
        [.., os, arch] if SYSTEMS.contains(&os) && ARCHITECTURES.contains(&arch) => format!("{os} && {arch}"),
        [.., last] if SYSTEMS.contains(&last) || ARCHITECTURES.contains(&last) => last.to_owned(),
        _ => String::new(),
    }
}

/// Rewrites the options of a `// +build` line in `//go:build` syntax.
pub fn of_plus_build(options: &str) -> String {
    let term = |term: &str| {
        let tag = term.strip_prefix('!').unwrap_or(term);
        if is_tag(tag) { term.to_owned() } else { "ignore".to_owned() }
    };
    let options: Vec<String> = (options.split_whitespace())
        .map(|option| option.split(',').map(term).collect::<Vec<_>>().join(" && "))
        .collect();
    if options.is_empty() { "ignore".to_owned() } else { options.join(" || ") }
}

/// The condition that holds when all the given ones do.
pub fn all_of<'a>(conditions: impl IntoIterator<Item = &'a str>) -> String {
    let parts: Vec<&str> = conditions.into_iter().filter(|part| !part.is_empty()).collect();
    let grouped = |part: &&str| {
        if parts.len() > 1 && part.contains("||") { format!("({part})") } else { (*part).to_owned() }
    };
    parts.iter().map(grouped).collect::<Vec<_>>().join(" && ")
}

fn is_tag_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '.'
}

/// Gives the value of a tag, told which value would make the whole expression true.
type Tags<'a> = &'a dyn Fn(&str, bool) -> bool;

fn evaluate(expression: &str, tags: Tags) -> Option<bool> {
    let mut evaluator = Expression { rest: expression, tags };
    let value = evaluator.any(true, 0)?;
    evaluator.rest.trim().is_empty().then_some(value)
}

struct Expression<'a> {
    rest: &'a str,
    tags: Tags<'a>,
}

impl Expression<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn any(&mut self, wanted: bool, depth: usize) -> Option<bool> {
        let mut value = false;
        loop {
            let mut all = self.operand(wanted, depth)?;
            while self.eat("&&") {
                all &= self.operand(wanted, depth)?;
            }
            value |= all;
            if !self.eat("||") {
                return Some(value);
            }
        }
    }

    fn operand(&mut self, wanted: bool, depth: usize) -> Option<bool> {
        let negated = self.eat("!");
        let wanted = wanted != negated;
        let value = if depth < MAX_NESTING && self.eat("(") {
            self.any(wanted, depth + 1).filter(|_| self.eat(")"))?
        } else {
            let length = self.rest.find(|c| !is_tag_character(c)).unwrap_or(self.rest.len());
            let (tag, rest) = self.rest.split_at(length);
            self.rest = rest;
            (self.tags)(Some(tag).filter(|tag| !tag.is_empty())?, wanted)
        };
        Some(value != negated)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tidy_loads_all_but_ignored_files() {
        for loaded in ["a && !a", "ignore || x", "!ignore", "!(a || b) && a"] {
            assert!(is_true_for_tidy(loaded), "{loaded}");
        }
        for skipped in ["ignore", "ignore && x", "a &&", "!!a", "(a"] {
            assert!(!is_true_for_tidy(skipped), "{skipped}");
        }
    }

    #[test]
    fn a_platform_knows_its_implied_tags() {
        let linux =
            Platform { os: "linux".into(), arch: "amd64".into(), cgo: false, tags: vec![], go_minor: 22 };
        assert!(linux.builds("unix && go1.22 && !go1.23 && !cgo"));
        assert!(linux.builds(&of_plus_build("windows linux,!arm")));
        assert!(linux.builds(&of_file_name("windows.go")));
        assert!(!linux.builds(&of_file_name("a_linux_arm64_test.go")));
    }
}
