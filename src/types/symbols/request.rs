//! What the helper is sent: the units to check, and each import cut down to what they can reach.

use std::collections::BTreeMap;

use super::{Import, Node, Open, Symbols};
use crate::formats::Map;
use crate::types::build::Build;
use crate::types::helper::{Api, Batch, Task, Texts};
use crate::types::outline::Part;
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
    /// A unit without a part is checked whole.
    pub fn request(&mut self, units: Vec<(UnitId, Option<Part>)>) -> Batch {
        let mut start = Vec::new();
        for (unit, part) in &units {
            let from = self.open(PackageId::Unit(*unit));
            let used = match part {
                Some(part) => self.resolve(from, &part.uses),
                None => self.used_by(*unit),
            };
            start.extend(used.into_iter().flatten());
        }
        let mut wanted = self.closure(start);
        wanted.sort_unstable();

        let mut apis = Apis::default();
        for nodes in wanted.chunk_by(|a, b| a.package == b.package) {
            self.add_api(nodes, &mut apis);
        }
        let tasks = units.into_iter().map(|(unit, part)| self.task(unit, part, &mut apis)).collect();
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

    fn task(&mut self, id: UnitId, part: Option<Part>, apis: &mut Apis) -> Task {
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
        let is_part = part.is_some();
        let (files, texts) = match part {
            Some(part) => {
                let (files, texts) = part.files.into_iter().unzip();
                (files, Texts::Given(texts))
            }
            None => (outline.files.iter().map(|file| file.name).collect(), Texts::In(unit.folder())),
        };
        Task {
            path: format!("{}{suffix}", unit.path),
            language: format!("go1.{}", unit.language),
            is_part,
            files,
            texts,
            imports,
        }
    }

    fn is_known_to_be_empty(&self, package: PackageId) -> bool {
        self.ids.get(&package).is_some_and(|id| !self.open[*id].has_files())
    }
}
