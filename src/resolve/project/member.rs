//! One main module of a project, and its files.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::error::{Error, Result, SyntaxError};
use crate::formats::gosum::GoSum;
use crate::formats::modfile::{self, Dialect, ModFile};
use crate::formats::module::{is_within, join};
use crate::formats::{Name, Version};
use crate::io::{Store, files};
use crate::resolve::releases::versions::{self, Directives, Selector};

/// A go.mod or go.work of the project.
#[derive(Default, Clone)]
pub struct Document {
    pub path: PathBuf,
    pub text: String,
    pub file: ModFile,
    /// The go.sum or go.work.sum beside it.
    pub sums: Option<String>,
}

impl Document {
    pub(in crate::resolve) fn read(path: &Path, base: &Path, store: &Store) -> Result<Self> {
        let text = files::read_mod_file(path)?;
        let resolver = |path: Name, query: &str| -> Result<Version, String> {
            let selector = Selector::parse(query)?;
            versions::pick(store, path, &selector, None, &Directives::NONE)
                .map_err(|failure| failure.message.to_string())
        };
        let is_work = path.file_name().is_none_or(|name| name != "go.mod");
        let dialect = if is_work { Dialect::Workspace(&resolver) } else { Dialect::Main(&resolver) };
        let file =
            modfile::parse(&text, dialect).map_err(|error| error.in_file(files::relative(path, base)))?;
        let mut document = Self { path: path.to_owned(), text, file, sums: None };
        document.sums = files::read_if_present(&document.sums_path())?;
        if let Some(sums) = &document.sums {
            if let Some(line) = GoSum::parse(sums).malformed_line {
                let name = files::relative(&document.sums_path(), base);
                let problem = format!("{name}:{line}: expected a module, a version and a checksum");
                return Err(Error::advised(problem, "delete that line, then run `go mod tidy`"));
            }
            store.trust(sums);
        }
        Ok(document)
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    pub fn sums_path(&self) -> PathBuf {
        match self.path.file_name().unwrap_or_default().to_string_lossy() {
            name if name == "go.mod" => self.folder().join("go.sum"),
            name => self.folder().join(format!("{name}.sum")),
        }
    }
}

/// A main module.
#[derive(Clone)]
pub struct Member {
    pub path: Name,
    pub document: Document,
    /// It can be imported, and its own packages are not analysed.
    pub is_skipped: bool,
    packages: OnceLock<Vec<Name>>,
}

impl Member {
    pub fn new(path: Name, document: Document) -> Self {
        Self { path, document, is_skipped: false, packages: OnceLock::new() }
    }

    #[cfg(test)]
    pub fn with_packages(self, packages: Vec<Name>) -> Self {
        Self { packages: packages.into(), ..self }
    }

    pub(in crate::resolve) fn read(go_mod: &Path, base: &Path, store: &Store) -> Result<Self> {
        let document = Document::read(go_mod, base, store)?;
        let nameless =
            || SyntaxError::at("", 0, "there is no `module` line").in_file(files::relative(go_mod, base));
        Ok(Self::new(document.file.path().ok_or_else(nameless)?, document))
    }

    pub fn folder(&self) -> &Path {
        self.document.folder()
    }

    /// What `./...` matches in the module's folder.
    pub fn packages(&self, store: &Store) -> &[Name] {
        self.packages.get_or_init(|| {
            let enters = |folder: &str| is_walked(folder) && !self.ignores(folder);
            let folders = store.local_tree(self.folder()).folders("", &enters);
            folders.iter().map(|folder| join(&self.path, folder)).collect()
        })
    }

    fn ignores(&self, folder: &str) -> bool {
        self.document.file.ignores.iter().any(|pattern| match pattern.strip_prefix("./") {
            Some(anchored) => is_within(folder, anchored.trim_end_matches('/')),
            None => format!("/{folder}/").contains(&format!("/{}/", pattern.trim_matches('/'))),
        })
    }
}

/// Whether a `...` pattern enters this folder of a module.
pub fn is_walked(folder: &str) -> bool {
    let mut elements = folder.rsplit('/');
    let name = elements.next().unwrap_or_default();
    !name.starts_with(['.', '_']) && name != "testdata" && elements.next() != Some("vendor")
}
