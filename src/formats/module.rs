//! Module identities and the rules for module and import paths.

use std::borrow::Cow;
use std::fmt;

use super::version::is_number;
use super::{Name, Version};

/// One version of one module.
#[derive(
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
)]
pub struct Module {
    #[schemars(with = "String")]
    pub path: Name,
    /// Empty for a main module.
    #[schemars(with = "String")]
    pub version: Version,
}

impl Module {
    pub fn new(path: Name, version: Version) -> Self {
        Self { path, version }
    }

    pub fn main(path: Name) -> Self {
        Self::new(path, Version::main())
    }

    pub fn is_main(self) -> bool {
        self.version.is_main()
    }

    pub fn at(self, version: Version) -> Self {
        Self::new(self.path, version)
    }

    /// Reads `path@version`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (path, version) = text.split_once('@').ok_or("it has no @version")?;
        check_path(path)?;
        let version = Version::parse_canonical(version)
            .ok_or_else(|| format!("{version:?} is not a full version such as v1.2.3"))?;
        Ok(Self::new(path.into(), version))
    }

    /// `path@version`, as go takes it in an argument.
    pub fn argument(self) -> String {
        if self.is_main() { self.path.to_string() } else { format!("{}@{}", self.path, self.version) }
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_main() { f.write_str(&self.path) } else { write!(f, "{} {}", self.path, self.version) }
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.argument())
    }
}

/// Checks a module or import path, so that it is safe in a file name and on a command line.
pub fn check_path(path: &str) -> Result<(), String> {
    let is_allowed =
        |byte: u8| byte.is_ascii_alphanumeric() | matches!(byte, b'-' | b'.' | b'_' | b'~' | b'+' | b'/');
    let bytes = path.as_bytes();
    // Without an early exit, the compiler tests many bytes at once.
    let has_bad_byte = bytes.iter().fold(false, |any, byte| any | !is_allowed(*byte));
    let pairs = bytes.iter().zip(bytes.iter().skip(1));
    let has_bad_end =
        pairs.fold(false, |any, (last, next)| any | (matches!(last, b'.' | b'/') & (*next == b'/')));
    let why = if path.starts_with('-') {
        "it starts with a dash".to_owned()
    } else if has_bad_byte {
        let bad = path.chars().find(|c| !u8::try_from(*c).is_ok_and(is_allowed));
        format!("it contains {:?}", bad.unwrap_or_default())
    } else if has_bad_end || matches!(bytes, [] | [b'/', ..] | [.., b'.' | b'/']) {
        match path.split('/').find(|element| element.is_empty() || element.ends_with('.')) {
            Some("") | None => "it has an empty element".to_owned(),
            Some(element) => format!("the element {element:?} ends in a dot"),
        }
    } else {
        return Ok(());
    };
    Err(format!("malformed path {path:?}: {why}"))
}

/// Whether go could download a module of this path: that takes a host name at the start.
pub fn is_fetchable(path: &str) -> bool {
    check_path(path).is_ok() && !looks_standard(path) && !path.contains('+')
}

pub fn is_internal(path: &str) -> bool {
    path.split('/').any(|element| element == "internal")
}

/// Only paths without a dot in their first element can be in the standard library.
pub fn looks_standard(path: &str) -> bool {
    path.bytes().find(|byte| matches!(byte, b'.' | b'/')) != Some(b'.')
}

/// Splits `example.com/box/v2` or `gopkg.in/yaml.v3` into the common stem and the major number.
pub fn split_major(path: &str) -> (&str, Option<&str>) {
    let gopkg = path.starts_with("gopkg.in/");
    let (trimmed, marker) = if gopkg { (path.trim_end_matches("-unstable"), ".v") } else { (path, "/v") };
    match trimmed.rsplit_once(marker) {
        Some((stem, major)) if is_number(major) && (gopkg || !matches!(major, "0" | "1")) => {
            (stem, Some(major))
        }
        _ => (path, None),
    }
}

pub fn major_fits(path: &str, version: Version) -> bool {
    match split_major(path).1 {
        Some("1") if version.as_str().starts_with("v0.0.0-") => true,
        Some(major) => major == version.major(),
        None => matches!(version.major(), "0" | "1") || version.is_incompatible(),
    }
}

/// The path under which a module publishes versions of the given major number.
pub fn path_for_major(path: &str, major: &str) -> String {
    let stem = split_major(path).0;
    match major {
        _ if path.starts_with("gopkg.in/") => format!("{stem}.v{major}"),
        "0" | "1" => stem.to_owned(),
        _ => format!("{stem}/v{major}"),
    }
}

/// Hosts on which the second element of a path tells who owns a module.
const FORGES: [&str; 4] = ["github.com", "gitlab.com", "bitbucket.org", "codeberg.org"];

/// Whose module it is: `k8s.io` or `github.com/docker`.
pub fn owner(path: &str) -> &str {
    let is_forge = FORGES.iter().any(|forge| path.split('/').next() == Some(forge));
    path.match_indices('/').nth(usize::from(is_forge)).map_or(path, |(end, _)| &path[..end])
}

/// The folder of `path` inside `root`; empty for `root` itself.
pub fn relative_to<'a>(path: &'a str, root: &str) -> Option<&'a str> {
    match path.strip_prefix(root)? {
        "" => Some(""),
        rest => rest.strip_prefix('/'),
    }
}

pub fn is_within(path: &str, root: &str) -> bool {
    relative_to(path, root).is_some()
}

pub fn join(root: &str, folder: &str) -> Name {
    match (root, folder) {
        (only, "") | ("", only) => Name::from(only),
        _ => Name::from(&format!("{root}/{folder}")),
    }
}

/// The module cache's spelling, which is safe on file systems that ignore case.
pub fn escape(text: &str) -> Cow<'_, str> {
    if !text.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_ascii_uppercase() {
            escaped.push('!');
        }
        escaped.push(c.to_ascii_lowercase());
    }
    Cow::Owned(escaped)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_paths_that_escape_or_look_like_flags() {
        for bad in ["", "-x", "a/../b", "/a", "a//b", "a b", "a\\b", "a/.", "a./b", "a/", "C:/x", "a\nb"] {
            assert!(check_path(bad).is_err(), "{bad}");
        }
        assert_eq!(check_path("github.com/Azure/go-autorest"), Ok(()));
    }

    #[test]
    fn splits_major_suffixes() {
        assert_eq!(split_major("a.com/b/v2"), ("a.com/b", Some("2")));
        assert_eq!(split_major("a.com/b/v1"), ("a.com/b/v1", None));
        assert_eq!(split_major("gopkg.in/yaml.v1"), ("gopkg.in/yaml", Some("1")));
        assert_eq!(path_for_major("a.com/b/v2", "3"), "a.com/b/v3");
        assert_eq!(relative_to("a.com/box2", "a.com/box"), None);
    }
}
