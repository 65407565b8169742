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
        let is_strict = self.go.version.at_least(FIRST_STRICT) && self.go.settings.checks_linknames;
        for pull in pulls.iter().filter(|pull| is_strict && !self.is_marked(pull.target)) {
            let reference = format!("invalid reference to {}.{}", pull.target.package, pull.target.name);
            if self.link(pull)?.contains(&reference) {
                faults.push(pull.position.error(
                    ErrorKind::Link,
                    format!("link: {reference}"),
                    vec![pull.target],
                ));
            }
        }
        Ok(faults)
    }

    /// The runtime also marks what it supplies to other packages.
    fn is_marked(&self, Symbol { package, name, .. }: Symbol) -> bool {
        let whole = format!("{package}.{name}");
        [package, "runtime".into()].iter().any(|home| {
            self.marks(*home).iter().any(|word| *word == whole || (*home == package && name == word.as_str()))
        })
    }

    fn marks(&self, package: Name) -> Arc<Vec<String>> {
        let read = || {
            let folder = Folder::on_disk(self.go.settings.root.join("src").join(package));
            let files = source::read(&folder, Files::Library, &|condition| self.platform.builds(condition));
            let lines = files
                .iter()
                .flatten()
                .flat_map(|file| file.text.lines())
                .filter_map(|line| line.strip_prefix(LINKNAME));
            Arc::new(lines.flat_map(str::split_whitespace).map(str::to_owned).collect())
        };
        lock(&self.marked).entry(package).or_insert_with(read).clone()
    }

    /// What the real linker says to a program with nothing but this reference.
    fn link(&self, Pull { target, is_function, .. }: &Pull) -> Result<String, String> {
        let (declaration, usage) = if *is_function {
            ("func pulled()", "pulled()")
        } else {
            ("var pulled byte", "println(&pulled)")
        };
        let main = format!(
            "package main\nimport (_ \"unsafe\"; _ \"{}\")\n{LINKNAME}pulled {}.{}\n{declaration}\nfunc main() {{ {usage} }}\n",
            if target.package.contains("internal") { "runtime" } else { &target.package },
            target.package,
            target.name
        );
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
