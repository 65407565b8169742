//! What the helper is sent: the units to check, and each import cut down to what they can reach.

use std::collections::BTreeMap;

use super::{Import, Node, Open, Symbols};
use crate::formats::Map;
use crate::types::build::Build;
use crate::types::helper::{Api, Batch, Task};
use crate::types::outlines::PackageId;
use crate::types::source::Files;
use crate::types::unit::UnitId;

/// The imports of a request, which refer to each other by their positions.
#[derive(Default)]
struct Apis {
    list: Vec<Api>,
    positions: Map<PackageId, usize>,
}

impl Apis {
    /// A package that is not listed yet gets an empty entry.
    fn position(&mut self, build: &Build, package: PackageId) -> usize {
        *self.positions.entry(package).or_insert_with(|| {
            self.list.push(Api::empty(package.path(build), package.name(build)));
            self.list.len() - 1
        })
    }
}

impl Symbols<'_> {
    pub fn request(&mut self, units: &[UnitId]) -> Batch {
        let mut start = Vec::new();
        for &unit in units {
            start.extend(self.used_by(unit).into_iter().flatten());
        }
        let mut wanted = self.closure(start);
        wanted.sort_unstable();

        let mut apis = Apis::default();
        for nodes in wanted.chunk_by(|a, b| a.package == b.package) {
            self.add_api(nodes, &mut apis);
        }
        let tasks = units.iter().map(|unit| self.task(*unit, &mut apis)).collect();
        Batch::new(&self.outlines.platform, apis.list, tasks)
    }

    /// `nodes` are all that is wanted of one package.
    fn add_api(&self, nodes: &[Node], apis: &mut Apis) {
        let Some(first) = nodes.first() else { return };
        let Open { package, outline, imports, .. } = &self.open[first.package];
        let mut linked = BTreeMap::new();
        for (&(path, _), import) in outline.imports.iter().zip(imports) {
            if let Import::Open(id) = *import {
                linked.insert(path, apis.position(self.build, self.open[id].package));
            }
        }
        let position = apis.position(self.build, *package);
        let api = &mut apis.list[position];
        api.imports = linked;
        api.files = outline.slice(package.name(self.build), nodes.iter().map(|node| node.group));
    }

    fn task(&mut self, id: UnitId, apis: &mut Apis) -> Task {
        let unit = &self.build.units[id];
        let outline = self.outline_of(id);
        let mut imports = BTreeMap::new();
        for &(path, _) in &outline.imports {
            if let Some(package) = PackageId::Unit(id).imported(self.build, path)
                && !self.is_known_to_be_empty(package)
            {
                imports.insert(path, apis.position(self.build, package));
            }
        }
        let suffix = if unit.files == Files::ExternalTests { "_test" } else { "" };
        Task {
            path: format!("{}{suffix}", unit.path),
            language: format!("go1.{}", unit.language),
            folder: unit.folder(),
            files: outline.files.iter().map(|file| file.name).collect(),
            imports,
        }
    }

    fn is_known_to_be_empty(&self, package: PackageId) -> bool {
        self.ids.get(&package).is_some_and(|id| !self.open[*id].has_files())
    }
}
