//! Which of two selections a goal prefers.

use super::lessons::Knowledge;
use super::select::Selection;
use crate::formats::{Module, Name, Version};

/// The fields are in the order of their importance.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost {
    repeats: usize,
    /// The modules that are not at their wanted version. A family counts once for each minor release that it loses.
    held: usize,
    open_beside_held: usize,
    /// The releases between the held modules and their wanted versions.
    releases_lost: usize,
    lowered: usize,
    bystanders: usize,
    raises_go: bool,
    /// The other modules that move, and the findings that are left, since each of those takes a move.
    moved_or_open: usize,
    /// How far those go, in majors, minors and patches.
    distance: [u64; 3],
}

/// What makes the choices that have led to a selection less promising.
#[derive(Clone, Copy, Default)]
pub struct Detours {
    pub bystanders: usize,
    /// How many of them ran into a conflict that is already being worked on, or most likely will.
    pub repeats: usize,
}

impl Cost {
    pub fn of(knowledge: Knowledge, selection: &Selection, Detours { bystanders, repeats }: Detours) -> Self {
        let open = knowledge.estimate_open_causes(selection);
        let mut cost = Self { repeats, bystanders, moved_or_open: open, ..Self::default() };
        for (&path, &version) in &selection.moved {
            if !knowledge.options.catalog.is_read(path) && !selection.named.contains_key(&path) {
                continue;
            }
            match knowledge.options.goal.wanted.get(&path) {
                Some(&wanted) => cost.add_wanted(knowledge, Module::new(path, wanted), version),
                None => cost.add_move(knowledge, path, version),
            }
        }
        if cost.held > 0 {
            cost.open_beside_held = open;
        }
        cost
    }

    /// The least that a selection costs which moves so many modules.
    pub fn at_least(moved: usize, Detours { bystanders, repeats }: Detours) -> Self {
        Self { repeats, bystanders, moved_or_open: moved, ..Self::default() }
    }

    fn add_wanted(&mut self, knowledge: Knowledge, wanted: Module, version: Option<Version>) {
        let catalog = knowledge.options.catalog;
        let aim = Some(wanted.version);
        if version == aim || (version > aim && catalog.present(wanted.path) <= aim) {
            return;
        }
        let between = version.min(aim)..version.max(aim);
        let lost =
            catalog.candidates(wanted.path).iter().filter(|other| between.contains(&Some(**other))).count();
        // To hold a parent is to hold all that follow it.
        let modules = 1 + catalog.follower_count(wanted.path);
        self.held += modules;
        // Otherwise, once Kubernetes is held, any older release of it would cost less than to hold helm.
        if modules > 1
            && let Some(version) = version
        {
            let [_, minors, _] = version.distance(wanted.version);
            self.held += modules * minors.saturating_sub(1) as usize;
        }
        self.releases_lost += modules * lost;
    }

    fn add_move(&mut self, knowledge: Knowledge, path: Name, version: Option<Version>) {
        let catalog = knowledge.options.catalog;
        let present = catalog.present(path);
        self.moved_or_open += 1;
        if version < present {
            self.lowered += 1;
        }
        let Some(version) = version else { return };
        if let Some(present) = present {
            self.distance = add_distance(self.distance, present, version);
        }
        if let Ok(file) = knowledge.options.admit(Module::new(path, version))
            && let Some(needed) = file.go_version()
        {
            self.raises_go |= needed.binds_consumers() && Some(needed) > catalog.go_line(path);
        }
    }
}

pub fn add_distance(sum: [u64; 3], from: Version, to: Version) -> [u64; 3] {
    let step = from.distance(to);
    [0, 1, 2].map(|place| sum[place].saturating_add(step[place]))
}
