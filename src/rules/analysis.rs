//! One project with all its findings, as it is or after a change.

use std::sync::Arc;

use super::api_break::{self, Comparison, Reach};
use super::diagnosis::{compare, compile_errors, mark_assumed};
use super::version_skew::are_of_one_family;
use super::{Analyzer, Diagnosis, Subject, not_checked};
use crate::findings::CompileError;
use crate::formats::{Module, Name};
use crate::io::threads::side_by_side;
use crate::resolve::Outcome;
use crate::resolve::pins::{self, Family, Lockstep};

#[derive(Clone)]
pub struct Analysis {
    pub analyzer: Arc<Analyzer>,
    pub outcome: Outcome,
    /// The project before the change, if there is one.
    pub before: Option<Outcome>,
    pub diagnoses: Vec<Diagnosis>,
    pub resolved: Vec<Diagnosis>,
    /// The versions that the user named.
    pub named: Vec<Module>,
}

impl Analysis {
    /// It has no findings yet.
    pub fn new(analyzer: &Arc<Analyzer>, outcome: Outcome, before: Option<Outcome>) -> Self {
        let named = outcome.named.iter().filter_map(|named| named.module).collect();
        Self {
            analyzer: analyzer.clone(),
            outcome,
            before,
            diagnoses: Vec::new(),
            resolved: Vec::new(),
            named,
        }
    }

    /// Runs every rule. The type check judges the project's own code against `baseline`.
    pub fn diagnosed(self, baseline: Option<&Outcome>, known: &[CompileError], reach: Reach) -> Self {
        let subject = self.subject();
        let (mut diagnoses, breaks) = side_by_side(
            || subject.diagnose(&[]),
            || api_break::check(subject, Comparison { baseline, known, reach }),
        );
        if let Some(unassumed) = self.outcome.without_assumptions() {
            mark_assumed(&mut diagnoses, &Subject { outcome: &unassumed, ..subject }.diagnose(&[]));
        }
        diagnoses.extend(breaks);
        not_checked::set_aside_damaged(&self.outcome, &mut diagnoses);
        Self { diagnoses, ..self }
    }

    pub fn check(analyzer: &Arc<Analyzer>, present: Outcome) -> Self {
        Self::new(analyzer, present, None).diagnosed(None, &[], Reach::All)
    }

    pub fn audit(analyzer: &Arc<Analyzer>, present: &Outcome, changed: Outcome, reach: Reach) -> Self {
        let (earlier, later) = side_by_side(
            || Subject { analyzer, outcome: present, before: None, explains: false }.diagnose_baseline(),
            || Self::new(analyzer, changed, Some(present.clone())).diagnosed(Some(present), &[], reach),
        );
        later.compared_with(earlier)
    }

    pub fn diff(analyzer: &Arc<Analyzer>, base: &Outcome, head: Outcome) -> Self {
        let subject = Subject { analyzer, outcome: base, before: None, explains: true };
        let mut earlier = [subject.diagnose(&[]), api_break::check(subject, Comparison::default())].concat();
        // Where the change renames a module, what was wrong is known under both names.
        let renamed = |name: Name| base.project.renamed_in(&head.project, name);
        earlier.iter_mut().for_each(|found| found.add_renamed_causes(&renamed));
        let mut known = compile_errors(&earlier);
        let moved =
            |error: &CompileError| Some(CompileError { package: renamed(error.package)?, ..error.clone() });
        known.extend(known.iter().filter_map(moved).collect::<Vec<_>>());
        Self::new(analyzer, head, Some(base.clone()))
            .diagnosed(Some(base), &known, Reach::All)
            .compared_with(earlier)
    }

    /// The findings after a further change, each marked as introduced or inherited.
    pub fn after(&self, outcome: Outcome) -> Self {
        let changed = Self {
            named: self.named.clone(),
            ..Self::new(&self.analyzer, outcome, Some(self.outcome.clone()))
        };
        changed
            .diagnosed(Some(&self.outcome), &compile_errors(&self.diagnoses), Reach::Known)
            .compared_with(self.diagnoses.clone())
    }

    fn compared_with(mut self, earlier: Vec<Diagnosis>) -> Self {
        self.resolved = compare(earlier, &mut self.diagnoses);
        self
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject {
            analyzer: &self.analyzer,
            outcome: &self.outcome,
            before: self.before.as_ref(),
            explains: true,
        }
    }

    /// The pins that follow a parent, as the project has them on the disk.
    pub fn families(&self) -> &[Arc<Family>] {
        let Analyzer { families, policy, moves_pins, unlisted_providers, .. } = &*self.analyzer;
        families.get_or_init(|| {
            let lockstep: Lockstep = &|a, b| are_of_one_family(policy, a, b);
            pins::families(&self.outcome.project, unlisted_providers, moves_pins.then_some(lockstep))
        })
    }

    /// The project as it is on the disk, unless that is the changed one.
    pub fn earliest(&self) -> &Outcome {
        self.before.as_ref().unwrap_or(&self.outcome)
    }
}
