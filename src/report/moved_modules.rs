//! The rows in the tables of an upgrade. They give the versions whose code is built, and a family is one row.

use super::words;
use crate::findings::{Change, ChangedModule, Counts, Effect, Report};
use crate::formats::modfile::Source;
use crate::formats::text::{count, listing};
use crate::formats::{Name, distinct};

/// One module, or the members of a family that fare alike. Never empty.
pub struct Row<'a>(pub Vec<ChangedModule<'a>>);

pub struct Tables<'a> {
    pub direct: Vec<Row<'a>>,
    pub indirect: Vec<Row<'a>>,
    /// The lowered, added and removed modules.
    pub others: Vec<Row<'a>>,
}

/// Whether the project has chosen the module itself, as a dependency or a tool, or the command names it.
pub fn stands_out(change: &Change) -> bool {
    (change.direct || change.requested) && change.effect() != Effect::None
}

impl<'a> Tables<'a> {
    pub fn of(report: &'a Report) -> Self {
        let mut tables = Self { direct: Vec::new(), indirect: Vec::new(), others: Vec::new() };
        let mut modules = ChangedModule::all(&report.changes);
        modules.sort_by_key(|module| (module.effect, module.path));
        for module in modules {
            let rows = match module.effect {
                Effect::None => continue,
                Effect::Upgraded if module.is_direct() => &mut tables.direct,
                Effect::Upgraded => &mut tables.indirect,
                _ => &mut tables.others,
            };
            match rows.iter_mut().find(|row| row.has_room_for(&module)) {
                Some(row) => row.0.push(module),
                None => rows.push(Row(vec![module])),
            }
        }
        tables.indirect.sort_by_key(|row| !row.stands_out());
        tables.others.sort_by_key(|row| !row.is_surprise());
        tables
    }
}

impl<'a> Row<'a> {
    fn has_room_for(&self, module: &ChangedModule) -> bool {
        let (first, family) = (&self.0[0], module.changes[0].family);
        family.is_some()
            && first.changes[0].family == family
            && (first.effect, first.is_direct()) == (module.effect, module.is_direct())
    }

    pub fn changes(&self) -> impl Iterator<Item = &'a Change> {
        self.0.iter().flat_map(|module| &module.changes).copied()
    }

    pub fn stands_out(&self) -> bool {
        self.changes().any(stands_out)
    }

    /// Whether it is more than anyone expects of an upgrade.
    pub fn is_surprise(&self) -> bool {
        let first = &self.0[0];
        first.effect == Effect::Lowered || (first.effect != Effect::Upgraded && first.is_direct())
    }

    /// The module, the old and the new version, and a remark.
    pub fn cells(&self) -> [String; 4] {
        let name = match &self.0[..] {
            [first, others @ ..] if !others.is_empty() => format!("{} and {} more", first.path, others.len()),
            _ => self.0[0].path.to_string(),
        };
        [name, self.versions(Change::code_before), self.versions(Change::code_after), self.remark()]
    }

    /// What tells a member from the others: the end of its path, and its new version unless all have the same.
    pub fn name_of(&self, member: &ChangedModule) -> String {
        let name = &member.path[self.shared_start().len()..];
        let versions = ends(member, Change::code_after);
        if self.0.iter().all(|other| ends(other, Change::code_after) == versions) {
            return name.to_owned();
        }
        format!("{name} {}", listing(versions, 3))
    }

    /// The start that the paths of all its modules have, up to a slash.
    fn shared_start(&self) -> &'static str {
        let first = self.0[0].path.as_str();
        let starts = first.rmatch_indices('/').map(|(slash, _)| &first[..=slash]);
        let mut shared = starts.filter(|start| self.0.iter().all(|module| module.path.starts_with(start)));
        shared.next().unwrap_or_default()
    }

    fn versions(&self, code: fn(&Change) -> Option<Source>) -> String {
        let all = distinct(self.0.iter().flat_map(|module| ends(module, code)));
        if all.is_empty() { "-".to_owned() } else { listing(all, 1) }
    }

    fn remark(&self) -> String {
        let mut parts = Vec::new();
        let first = &self.0[0];
        let direct = if first.is_direct() { ", direct" } else { "" };
        match first.effect {
            Effect::Lowered => parts.push(format!("LOWERED{direct}")),
            Effect::Added => parts.push(format!("added{direct}")),
            Effect::Removed => parts.push(format!("removed{direct}")),
            Effect::Upgraded | Effect::None => {}
        }
        // Under a `replace`, the requirement does not decide the version that the row gives.
        if self.changes().any(|change| change.replaced_by.is_some()) {
            parts.push("by a replace".to_owned());
        } else if !first.is_direct() && first.effect != Effect::Removed {
            let causes = distinct(self.changes().filter_map(|change| Some(change.cause?.path)));
            let outside = Vec::from_iter(causes.into_iter().filter(|path| !self.has(*path)));
            if !outside.is_empty() {
                parts.push(format!("because of {}", listing(outside, 1)));
            }
        }
        let members = distinct(self.changes().flat_map(|change| &change.members));
        parts.extend(words::within(&Vec::from_iter(members.into_iter().cloned())));
        parts.join("; ")
    }

    fn has(&self, path: Name) -> bool {
        self.0.iter().any(|module| module.path == path)
    }
}

/// The versions on one side of a module's changes. A fork or a folder has its name too.
fn ends(module: &ChangedModule, code: fn(&Change) -> Option<Source>) -> Vec<Name> {
    let sources = module.changes.iter().filter_map(|change| code(change));
    distinct(sources.map(|source| Name::from(&source.name_for(module.path))))
}

/// How many modules the rows stand for.
pub fn modules_in<'a>(rows: impl IntoIterator<Item = &'a Row<'a>>) -> usize {
    rows.into_iter().map(|row| row.0.len()).sum()
}

/// `9 modules added and 6 removed`. `None` if there are only upgrades.
pub fn besides_upgrades(counts: Counts) -> Option<String> {
    let kinds = [(counts.lowered, "lowered"), (counts.added, "added"), (counts.removed, "removed")];
    let mut parts = Vec::new();
    for (number, verb) in kinds.into_iter().filter(|(number, _)| *number > 0) {
        let subject = if parts.is_empty() { count(number, "module") } else { number.to_string() };
        parts.push(format!("{subject} {verb}"));
    }
    (!parts.is_empty()).then(|| listing(parts, kinds.len()))
}
