//! The source of packages, for whoever reads them by other means than the type check.

use super::Checker;
use crate::formats::Name;
use crate::io::Folder;
use crate::types::build::Build;
use crate::types::outlines::PackageId;
use crate::types::source::{self, Files};
use crate::types::unit::UnitId;

impl Checker {
    /// All that a unit exports, as Go files without function bodies.
    pub fn api(&self, build: &Build, unit: UnitId) -> Vec<String> {
        self.api_of(build, PackageId::Unit(unit))
    }

    /// The name of a package of the standard library, and what it exports. `None` if there is no such package.
    pub fn standard_api(&self, build: &Build, path: Name) -> Option<(Name, Vec<String>)> {
        let package = PackageId::Standard(path);
        let outline = self.outlines.get(build, package).ok()?;
        (!outline.files.is_empty()).then(|| (package.name(build), self.api_of(build, package)))
    }

    fn api_of(&self, build: &Build, package: PackageId) -> Vec<String> {
        let Ok(outline) = self.outlines.get(build, package) else { return Vec::new() };
        outline.slice(package.name(build), 0..outline.groups.len())
    }

    /// The name and the text of each Go file in a folder that this platform builds.
    pub fn texts(&self, folder: &Folder, kind: Files) -> Vec<(Name, String)> {
        let files = source::built(folder, kind, self.platform()).unwrap_or_default();
        files.into_iter().map(|file| (file.name, file.text)).collect()
    }

    /// The same for the files that are no tests and that it does not build.
    pub fn left_out_texts(&self, folder: &Folder) -> Vec<(Name, String)> {
        let files = source::left_out(folder, Files::Library, self.platform()).unwrap_or_default();
        files.into_iter().map(|file| (file.name, file.text)).collect()
    }
}
