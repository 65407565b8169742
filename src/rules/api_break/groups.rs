//! Which broken packages share a finding: those of one module that have the same modules to blame.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::blame::{self, Blame, Inquiry};
use super::{Break, Check};
use crate::formats::{Module, Name, Set};
use crate::rules::Diagnosis;
use crate::types::{Files, UnitId};

/// What the packages of one finding have in common. The findings come in the order of these fields.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Shared {
    pub broken: Module,
    /// The baseline has the same errors.
    pub is_inherited: bool,
    /// Only an assumed import brings the packages into the build.
    pub is_assumed: bool,
    blamed: Vec<Name>,
}

#[derive(Default)]
pub(super) struct Group {
    pub breaks: Vec<Break>,
    pub blames: Vec<Blame>,
}

impl Group {
    fn add(&mut self, found: Break, blames: Vec<Blame>) {
        self.breaks.push(found);
        for blame in blames {
            match self.blames.iter_mut().find(|known| known.module == blame.module) {
                Some(known) => {
                    known.declarations.extend(blame.declarations);
                    known.is_partial |= blame.is_partial;
                }
                None => self.blames.push(blame),
            }
        }
    }
}

impl Check<'_> {
    pub(super) fn diagnose_all(&self, breaks: Vec<Break>) -> Result<Vec<Diagnosis>, String> {
        if breaks.is_empty() {
            return Ok(Vec::new());
        }
        let needed = self.needed_by_project();
        let inquiries: Vec<Inquiry> =
            breaks.par_iter().with_max_len(1).map(|found| self.inquire(found)).collect::<Result<_, _>>()?;
        let mut groups: BTreeMap<Shared, Group> = BTreeMap::new();
        let mut gaps = Vec::new();
        for (mut found, inquiry) in breaks.into_iter().zip(inquiries) {
            let proven = found.unproven.extract_if(.., |error| inquiry.explained.contains(error));
            found.errors.extend(proven);
            gaps.extend(self.unsearched_releases(found.unit, &found.unproven, &inquiry.unsearched));
            let is_still_broken = found.is_mere_mismatch && !found.unproven.is_empty();
            if found.errors.is_empty() || is_still_broken {
                continue;
            }
            let shared = Shared {
                broken: self.build.units[found.unit].module,
                is_inherited: found.is_inherited,
                is_assumed: !needed.contains(&found.unit),
                blamed: inquiry.blames.iter().map(|blame| blame.module.path).collect(),
            };
            groups.entry(shared).or_default().add(found, inquiry.blames);
        }
        Ok(groups.iter().map(|(shared, group)| self.diagnose(shared, group)).chain(gaps).collect())
    }

    fn inquire(&self, found: &Break) -> Result<Inquiry, String> {
        if self.subject.explains { blame::find(self, found) } else { Ok(Inquiry::default()) }
    }

    /// The units that the project's own packages and its tools need.
    fn needed_by_project(&self) -> Set<UnitId> {
        let own = self.build.ids().filter(|id| self.build.units[*id].module.is_main());
        let tools = self.subject.outcome.state.manifests.iter().flat_map(|manifest| &manifest.tools);
        let tools = tools.chain(self.units.programs);
        let start = own.chain(tools.filter_map(|tool| self.build.find(*tool, Files::Library)));
        self.build.closure(start).into_iter().collect()
    }
}
