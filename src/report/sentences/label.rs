use std::fmt::{self, Display, Formatter};

use super::schema_release;
use crate::findings::Label;
use crate::formats::text::listing;

impl Display for Label {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => Ok(()),
            Self::BringsIn(module) => write!(f, "brings in {module}"),
            Self::Changed => write!(f, "changed here"),
            Self::AlsoContains(folders) => write!(f, "also holds {}", listing(folders, 2)),
            Self::FolderIsModule(folder) => write!(f, "its folder {folder} is also a module"),
            Self::AlsoInProject => write!(f, "its packages are in the project too"),
            Self::StandardName => write!(f, "has the name of a standard package"),
            Self::Breaks(user) => write!(f, "breaks {user}"),
            Self::DoesNotCompile => write!(f, "does not compile"),
            Self::DiffersInVendor => write!(f, "differs in vendor/"),
            Self::NotTypeChecked => write!(f, "was not type-checked"),
            Self::Banned => write!(f, "is banned"),
            Self::OlderMajor => write!(f, "the older one"),
            Self::OldTypes => write!(f, "has the old types"),
            Self::HasToBe(release) => write!(f, "has to be {release}"),
            Self::NeedsGo(release) => write!(f, "needs Go {release}"),
            Self::NeedsReplace(paths) => write!(f, "needs a replace for {}", listing(paths, 2)),
            Self::HasReplace(line) => write!(f, "has `replace {line}`"),
            Self::DoesNotExist => write!(f, "does not exist"),
            Self::Lacks(folders) => {
                let names =
                    folders.iter().map(|folder| if folder.is_empty() { "its root package" } else { folder });
                write!(f, "lacks {}", listing(names, 2))
            }
            Self::Imports(package) => write!(f, "imports {package}"),
            Self::FailsTests => write!(f, "makes a test fail"),
            Self::Unread => write!(f, "could not be read"),
            Self::OutOfStep(None) => write!(f, "is out of step"),
            Self::OutOfStep(Some(file)) => write!(f, "is out of step with {}", file.name()),
            Self::RenamedTo(path) => write!(f, "is now {path}"),
            Self::CollidesWith(path) => write!(f, "collides with {path}"),
            Self::SameCodeAs(path) => write!(f, "is the same code as {path}"),
            Self::ReplacedDifferently => write!(f, "another member replaces it differently"),
            Self::Selects(version) => write!(f, "{version} would be selected"),
            Self::Stale => write!(f, "can go"),
            Self::BelongsWith(version) => write!(f, "belongs with {version}"),
            Self::HasAdvisory(id) => write!(f, "has {id}"),
            Self::HasSchema(url) => write!(f, "has {}", schema_release(url)),
            Self::RegistersToo => write!(f, "registers it too"),
        }
    }
}
