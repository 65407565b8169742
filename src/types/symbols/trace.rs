//! From the symbols of an error to the packages and declarations behind them.

use super::{Node, Open, Symbols};
use crate::formats::{Set, distinct};
use crate::types::outlines::PackageId;
use crate::types::unit::UnitId;
use crate::types::verdict::Symbol;

impl Symbols<'_> {
    /// The packages whose declarations the symbols lead to, the nearest first.
    pub fn packages_behind(&mut self, unit: UnitId, symbols: &[Symbol]) -> Vec<PackageId> {
        let start = symbols.iter().filter_map(|symbol| self.node_of(unit, *symbol)).collect();
        self.packages_reached(start)
    }

    /// The packages of all the declarations that the unit reaches, the nearest first.
    pub fn packages_used_by(&mut self, unit: UnitId) -> Vec<PackageId> {
        let start = self.used_by(unit).into_iter().flatten().collect();
        self.packages_reached(start)
    }

    fn packages_reached(&mut self, start: Vec<Node>) -> Vec<PackageId> {
        let nodes = self.closure(start);
        nodes.into_iter().map(|node| self.open[node.package].package).collect()
    }

    /// The exported declarations from which these take their type or value, the nearest first. A struct ends
    /// the way, since it is the same type whatever its fields become. So does an interface, past the first.
    pub fn passed_on_to(&mut self, unit: UnitId, symbols: &[Symbol]) -> Vec<Symbol> {
        let mut nodes = distinct(symbols.iter().filter_map(|symbol| self.node_of(unit, *symbol)));
        let named = nodes.len();
        let mut seen: Set<Node> = nodes.iter().copied().collect();
        let mut next = 0;
        while let Some(&node) = nodes.get(next) {
            let outline = &self.open[node.package].outline;
            let ends_the_way = outline.declares_type_with(node.group, "struct")
                || (next >= named && outline.declares_type_with(node.group, "interface"));
            next += 1;
            if ends_the_way {
                continue;
            }
            for referred in self.referred(node).into_iter().flatten() {
                if seen.insert(referred) {
                    nodes.push(referred);
                }
            }
        }
        nodes[named..].iter().filter_map(|node| self.exported_symbol(*node)).collect()
    }

    /// The first exported name of a group, in alphabetical order.
    fn exported_symbol(&self, node: Node) -> Option<Symbol> {
        let Open { package, outline, .. } = &self.open[node.package];
        let names = outline.exported.iter().filter(|(_, group)| **group == node.group).map(|(name, _)| *name);
        Some(Symbol { name: names.min()?, ..Symbol::whole(package.path(self.build)) })
    }
}
