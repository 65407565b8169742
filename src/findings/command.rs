use serde::{Serialize, Serializer};

/// The commands that answer with a report.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Command {
    Check,
    Audit,
    Diff,
    Fix,
    Upgrade,
    Migrate,
}

/// How modclash was started, for the commands that a report prints.
#[derive(Debug, Default)]
pub struct Invocation {
    /// The value of `-C`, unless that is the current folder.
    pub folder: Option<String>,
    /// The same command line with `--write`, to be run in the analysed folder.
    pub with_write: Vec<String>,
}

impl Command {
    pub fn name(self) -> &'static str {
        match self {
            Self::Check => "check",
            Self::Audit => "audit",
            Self::Diff => "diff",
            Self::Fix => "fix",
            Self::Upgrade => "upgrade",
            Self::Migrate => "migrate",
        }
    }

    /// Whether its findings are judged against an earlier state of the project.
    pub fn compares(self) -> bool {
        matches!(self, Self::Audit | Self::Diff | Self::Upgrade | Self::Migrate)
    }

    /// Whether the versions among its changes are those of a search, and not the user's.
    pub fn chooses_versions(self) -> bool {
        matches!(self, Self::Upgrade | Self::Migrate)
    }

    /// Whether it looks at the project as it is, and proposes no change of its own.
    pub fn only_inspects(self) -> bool {
        matches!(self, Self::Check | Self::Diff)
    }
}

impl Serialize for Command {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
