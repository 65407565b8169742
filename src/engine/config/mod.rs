//! modclash.toml: which file applies, and what it says. `file` has its keys, and `parse` checks their values.

mod file;
mod parse;

use std::path::{Path, PathBuf};

pub use file::ConfigFile;

use super::limits::Limits;
use crate::error::Result;
use crate::formats::target::Target;
use crate::io::files;
use crate::rules::Policy;
use crate::rules::policy::Pattern;

const FILE_NAME: &str = "modclash.toml";

#[derive(Default)]
pub struct Config {
    pub path: PathBuf,
    pub policy: Policy,
    /// The line of each of the policy's suppressions.
    pub suppression_lines: Vec<usize>,
    pub platforms: Vec<Target>,
    pub limits: Limits,
    pub database: Option<String>,
    skip: Vec<String>,
}

impl Config {
    /// The given file, or the nearest one from `folder` up to the root of the repository.
    pub fn find(given: Option<&Path>, folder: &Path, base: &Path) -> Result<Self> {
        let path = match given {
            Some(given) => Some(base.join(given)),
            None => nearest_file(folder, base),
        };
        let Some(path) = path else { return Ok(Self::default()) };
        let text = files::read_saved(&path)?;
        let config = parse::parse(&text).map_err(|error| error.in_file(files::relative(&path, base)))?;
        Ok(Self { path, ..config })
    }

    pub fn skips(&self, module: &str, folder: &Path) -> bool {
        let name = files::relative(folder, self.path.parent().unwrap_or(&self.path));
        self.skip.iter().any(|entry| {
            let pattern = Pattern(entry.trim_start_matches("./").trim_end_matches('/').to_owned());
            pattern.matches(module) || pattern.matches(&name)
        })
    }
}

/// A file above both the repository and the analysed folder `base` belongs to something else.
fn nearest_file(folder: &Path, base: &Path) -> Option<PathBuf> {
    let file = files::find_upward(folder, FILE_NAME)?;
    if file.starts_with(top_of(folder)) || file.starts_with(base) { Some(file) } else { None }
}

/// The root of the git repository, or else that of the workspace or the module.
pub(super) fn top_of(folder: &Path) -> PathBuf {
    if let Some(root) = folder.ancestors().find(|ancestor| ancestor.join(".git").exists()) {
        return root.to_owned();
    }
    let owner = files::find_upward(folder, "go.work").or_else(|| files::find_upward(folder, "go.mod"));
    owner.as_deref().and_then(Path::parent).unwrap_or(folder).to_owned()
}
