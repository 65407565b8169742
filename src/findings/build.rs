use schemars::JsonSchema;
use serde::Serialize;

use crate::formats::target::{BuildSpec, Reason};

/// A platform and a set of tags for which the project is built.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Build {
    /// GOOS/GOARCH.
    pub platform: String,
    pub tags: Vec<String>,
    /// Present only where it is false.
    #[serde(skip_serializing_if = "is_true")]
    #[schemars(default = "usual_cgo")]
    pub cgo: bool,
    /// Such as `GOARM=6`. Present only where go would choose another level of the architecture.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<String>,
    /// `host`, `default`, or the file or the flag that the build comes from.
    pub reason: String,
    /// go would not choose this setting of cgo by itself.
    #[serde(skip)]
    pub sets_cgo: bool,
    #[serde(skip)]
    pub is_lenient: bool,
}

fn is_true(value: &bool) -> bool {
    *value
}

fn usual_cgo() -> bool {
    true
}

impl Build {
    pub fn of(spec: &BuildSpec) -> Self {
        let reason = match &spec.reason {
            Reason::Host => "host",
            Reason::Linux => "default",
            Reason::Named(name) | Reason::File(name) => name,
        };
        Self {
            platform: spec.platform.name(),
            tags: spec.target.tags(),
            cgo: spec.platform.cgo,
            level: spec.target.level.map(|level| format!("{}={}", level.variable, level.value)),
            reason: reason.to_owned(),
            sets_cgo: spec.target.cgo.is_some(),
            is_lenient: spec.is_lenient(),
        }
    }

    /// Whether both are one build, for which two modules may have different reasons.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.platform, &self.tags, self.cgo, &self.level)
            == (&other.platform, &other.tags, other.cgo, &other.level)
    }

    /// Adds to the builds of a finding those of another. An empty list stands for all.
    pub fn widen(builds: &mut Vec<Self>, more: &[Self]) {
        if builds.is_empty() || more.is_empty() {
            builds.clear();
            return;
        }
        Self::add_new(builds, more);
    }

    pub fn add_new(builds: &mut Vec<Self>, more: &[Self]) {
        for build in more {
            if !builds.iter().any(|known| known.is_like(build)) {
                builds.push(build.clone());
            }
        }
    }
}
