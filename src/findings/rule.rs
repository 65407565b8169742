//! The rules: the one list of their names, summaries and pages.

use schemars::JsonSchema;
use serde::Serialize;

use crate::formats::text::nearest;

macro_rules! rules {
    ($($variant:ident $name:literal $summary:literal)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema)]
        pub enum Rule {
            $(#[serde(rename = $name)] $variant,)*
        }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn summary(self) -> &'static str {
                match self { $(Self::$variant => $summary,)* }
            }

            pub fn page(self) -> &'static str {
                match self { $(Self::$variant => include_str!(concat!("../../docs/rules/", $name, ".md")),)* }
            }
        }
    };
}

// Causes come before their consequences, which is also the order in which `fix` works.
rules! {
    ReplaceConflict "replace-conflict" "Replacements contradict each other"
    RenamedModule "renamed-module" "A version declares another module path"
    IgnoredReplace "ignored-replace" "A dependency needs its own replace, which go ignores here"
    AmbiguousPackage "ambiguous-package" "Several modules provide one package"
    MissingPackage "missing-package" "No module provides an imported package"
    ApiBreak "api-break" "A package does not compile against the selected versions"
    TestFailure "test-failure" "A test of the project fails with the change"
    BannedModule "banned-module" "A module that the configuration forbids is in the build"
    NotChecked "not-checked" "Something that the verdict needs could not be read"
    OutOfSync "out-of-sync" "go.mod, go.sum or vendor/ is out of step"
    StartupConflict "startup-conflict" "A program builds, and fails when it starts"
    GoVersion "go-version" "A change raises the go line"
    RetractedVersion "retracted-version" "A retracted version or a stray tag is selected"
    VulnerableVersion "vulnerable-version" "A change brings in a version with a known vulnerability"
    VersionSkew "version-skew" "Modules that are released together are at different releases"
    DuplicateMajor "duplicate-major" "Two major versions of one module are in the build"
    StaleDirective "stale-directive" "A replace or exclude no longer changes anything"
}

impl Rule {
    pub fn parse(name: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|rule| rule.name() == name).ok_or_else(|| {
            match nearest(name, Self::ALL.iter().map(|rule| rule.name())).first() {
                Some(near) => format!("there is no rule {name:?}; did you mean {near}?"),
                None => format!("there is no rule {name:?}; `modclash explain` lists them"),
            }
        })
    }
}
