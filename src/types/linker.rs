//! Which uses of `go:linkname` the linker refuses. The standard library marks those that it allows.

use std::sync::{Arc, Mutex};

use super::directives::LINKNAME;
use super::verdict::{ErrorKind, Pull, Symbol, TypeError};
use super::{Files, helper, source};
use crate::formats::constraint::Platform;
use crate::formats::{Map, Name, lock};
use crate::io::cache::Cache;
use crate::io::go::program;
use crate::io::{Folder, Go, progress};

/// The release whose linker began to look at them.
const FIRST_STRICT: u32 = 23;

pub struct Linker {
    go: Arc<Go>,
    cache: Cache,
    platform: Platform,
    /// The words of the `go:linkname` lines in each standard package.
    marked: Mutex<Map<Name, Arc<Vec<String>>>>,
}

impl Linker {
    pub fn new(go: &Arc<Go>, cache: &Cache, platform: &Platform) -> Self {
        Self { go: go.clone(), cache: cache.clone(), platform: platform.clone(), marked: Mutex::default() }
    }

    pub fn faults(&self, pulls: &[Pull]) -> Result<Vec<TypeError>, String> {
        let mut faults = Vec::new();
        if !self.go.version.at_least(FIRST_STRICT) || !self.go.settings.checks_linknames {
            return Ok(faults);
        }
        for pull in pulls.iter().filter(|pull| !self.is_marked(pull.target)) {
            let reference = format!("invalid reference to {}.{}", pull.target.package, pull.target.name);
            if self.link(pull)?.contains(&reference) {
                let text = format!("link: {reference}");
                faults.push(pull.position.error(ErrorKind::Link, text, vec![pull.target]));
            }
        }
        Ok(faults)
    }

    fn is_marked(&self, Symbol { package, name, .. }: Symbol) -> bool {
        let whole = format!("{package}.{name}");
        if self.marks(package).iter().any(|word| *word == whole || name == word.as_str()) {
            return true;
        }
        // The runtime also marks what it supplies to other packages.
        self.marks("runtime".into()).contains(&whole)
    }

    fn marks(&self, package: Name) -> Arc<Vec<String>> {
        lock(&self.marked).entry(package).or_insert_with(|| Arc::new(self.read_marks(package))).clone()
    }

    fn read_marks(&self, package: Name) -> Vec<String> {
        let folder = Folder::on_disk(self.go.settings.root.join("src").join(package));
        let mut words = Vec::new();
        for file in source::built(&folder, Files::Library, &self.platform).unwrap_or_default() {
            for line in file.text.lines().filter_map(|line| line.strip_prefix(LINKNAME)) {
                words.extend(line.split_whitespace().map(str::to_owned));
            }
        }
        words
    }

    /// What the real linker says to a program with nothing but this reference.
    fn link(&self, pull: &Pull) -> Result<String, String> {
        let main = program_with(pull);
        let key = ["link", &helper::identity(&self.go), &format!("{:?}", self.platform), &main];
        if let Some(said) = self.cache.get(&key) {
            return Ok(said);
        }
        let link = || program::link_error(&self.go, &self.platform, &[("main.go", &main)]);
        let said = progress::during("asking the linker", link)
            .map_err(|error| error.to_string())?
            .unwrap_or_default();
        self.cache.put(&key, &said);
        Ok(said)
    }
}

fn program_with(pull: &Pull) -> String {
    let Symbol { package, name, .. } = pull.target;
    let import = if package.contains("internal") { "runtime" } else { &package };
    let declaration = if pull.is_function { "func pulled()" } else { "var pulled byte" };
    let usage = if pull.is_function { "pulled()" } else { "println(&pulled)" };
    format!(
        "package main\nimport (_ \"unsafe\"; _ \"{import}\")\n{LINKNAME}pulled {package}.{name}\n\
         {declaration}\nfunc main() {{ {usage} }}\n"
    )
}
