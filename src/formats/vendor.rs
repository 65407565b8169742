//! vendor/modules.txt.

use super::modfile::{Replaced, Replacement, Source};
use super::module::check_path;
use super::{GoVersion, Map, Module, Name, Version};

#[derive(Debug, Default)]
pub struct VendorList {
    pub for_workspace: bool,
    /// One for each path, at the version that the folder has.
    pub modules: Vec<Module>,
    /// The modules that go.mod listed when the folder was made.
    pub explicit: Vec<Module>,
    pub replacements: Vec<Replacement>,
    pub go_versions: Map<Name, GoVersion>,
    pub packages: Map<Name, Module>,
}

impl VendorList {
    /// Like go, this passes over lines that it does not understand.
    pub fn parse(text: &str) -> Self {
        let mut list = Self::default();
        let mut current = None;
        for line in text.lines() {
            if let Some(marks) = line.strip_prefix("## ") {
                marks.split(';').for_each(|mark| list.annotate(current, mark.trim()));
            } else if let Some(header) = line.strip_prefix("# ") {
                current = list.open_module(header);
            } else if let Some(module) = current.filter(|_| check_path(line.trim()).is_ok()) {
                list.packages.insert(line.trim().into(), module);
            }
        }
        list.drop_unselected();
        list
    }

    /// A path has a further header for each lower version that a workspace's member requires, and for each
    /// `replace` of a version that is not in use.
    fn drop_unselected(&mut self) {
        let mut selected: Map<Name, Module> = Map::default();
        // The last to be entered counts: a provider before the highest requirement, and that before the first line.
        let providers = self.packages.values();
        for module in self.modules.iter().rev().chain(&self.explicit).chain(providers) {
            selected.insert(module.path, *module);
        }
        self.modules.retain(|module| selected[&module.path] == *module);
    }

    pub fn provides_packages(&self, path: Name) -> bool {
        self.packages.values().any(|provider| provider.path == path)
    }

    fn annotate(&mut self, module: Option<Module>, mark: &str) {
        match (mark, module) {
            ("workspace", _) => self.for_workspace = true,
            ("explicit", Some(module)) => self.explicit.push(module),
            (_, Some(module)) => {
                let go = mark.strip_prefix("go ").and_then(GoVersion::parse);
                self.go_versions.extend(go.map(|go| (module.path, go)));
            }
            _ => {}
        }
    }

    fn open_module(&mut self, header: &str) -> Option<Module> {
        let (left, right) = header.split_once(" => ").map_or((header, None), |(l, r)| (l, Some(r.trim())));
        let mut words = left.split_whitespace();
        let path = words.next().filter(|path| check_path(path).is_ok())?.into();
        let version = words.next().and_then(Version::parse);
        if let Some(right) = right {
            let release =
                right.split_once(' ').and_then(|(p, v)| Some(Module::new(p.into(), Version::parse(v)?)));
            let new = release.map_or(Source::Folder(right.into()), Source::Release);
            self.replacements.push(Replacement { old: Replaced { path, version }, new });
        }
        let module = Module::new(path, version?);
        self.modules.push(module);
        Some(module)
    }
}
