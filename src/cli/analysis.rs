//! The one thing that `check`, `audit`, `diff`, `fix` and `graph` do: resolve, diagnose, and search.

use std::sync::Arc;

use super::args::Change;
use super::change::surprises;
use crate::error::{Error, Result};
use crate::findings::{Assumed, CompileError, Finding, Report};
use crate::fixes::{self, Search};
use crate::formats::text::listing;
use crate::formats::{Module, lock};
use crate::report::misses;
use crate::resolve::{Found, Graph, Outcome, assume, commands, sums};
use crate::rules::api_break::{self, Reach, Standard};
use crate::rules::{self, Diagnosis, Judge, Subject, changes, not_checked, overlaps};

pub struct Analysis {
    pub outcome: Outcome,
    /// The project before the change, if there is one.
    pub before: Option<Outcome>,
    pub diagnoses: Vec<Diagnosis>,
    pub resolved: Vec<Diagnosis>,
    /// The versions that the user named.
    pub protected: Vec<Module>,
}

impl Analysis {
    fn of(
        judge: &Judge,
        outcome: Outcome,
        before: Option<Outcome>,
        known: &[CompileError],
        reach: Reach,
    ) -> Self {
        let subject = Subject { judge, outcome: &outcome, before: before.as_ref(), explains: true };
        let (mut diagnoses, breaks) = std::thread::scope(|threads| {
            let diagnoses = threads.spawn(|| subject.diagnose(None));
            let breaks =
                api_break::check(subject, Standard { baseline: before.as_ref(), known, reach, only: &[] });
            (diagnoses.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), breaks)
        });
        if let Some(unassumed) = outcome.without_assumptions() {
            rules::mark_assumed(&mut diagnoses, &Subject { outcome: &unassumed, ..subject }.diagnose(None));
        }
        diagnoses.extend(breaks);
        not_checked::set_aside_damaged(&outcome, &mut diagnoses);
        let protected = outcome.named.iter().filter_map(|named| named.module).collect();
        Self { outcome, before, diagnoses, resolved: Vec::new(), protected }
    }

    pub fn check(judge: &Judge, present: Outcome) -> Self {
        Self::of(judge, present, None, &[], Reach::All)
    }

    pub fn audit(judge: &Judge, present: Outcome, change: &Change, reach: Reach) -> Result<Self> {
        let platform = judge.platform.as_ref().ok_or(Error::Refused("an audit needs the go command".into()));
        let outcome = assume::resolve(&change.scenario(&present)?, &present, &change.import, platform?)?;
        sums::check(&outcome)?;
        surprises(&outcome).into_iter().for_each(|notice| judge.notice(notice));
        let earlier = Subject { judge, outcome: &present, before: None, explains: false }.diagnose_baseline();
        let mut analysis = Self::of(judge, outcome, Some(present), &[], reach);
        analysis.resolved = rules::compare(earlier, &mut analysis.diagnoses);
        Ok(analysis)
    }

    /// A check that is a plain check if nothing is to change.
    pub fn of_change(judge: &Judge, present: Outcome, change: &Change) -> Result<Self> {
        if change.is_empty() {
            Ok(Self::check(judge, present))
        } else {
            Self::audit(judge, present, change, Reach::All)
        }
    }

    pub fn compare(judge: &Judge, head: Outcome, base: Outcome) -> Self {
        let subject = Subject { judge, outcome: &base, before: None, explains: true };
        let earlier = [subject.diagnose(None), api_break::check(subject, Standard::default())].concat();
        let mut analysis = Self::of(judge, head, Some(base), &rules::compile_errors(&earlier), Reach::All);
        analysis.resolved = rules::compare(earlier, &mut analysis.diagnoses);
        analysis
    }

    pub fn subject<'a>(&'a self, judge: &'a Judge) -> Subject<'a> {
        Subject { judge, outcome: &self.outcome, before: self.before.as_ref(), explains: true }
    }

    /// With `prove`, only the fixes that the real go accepts are kept.
    pub fn search_fixes(&mut self, judge: &Judge, budget: usize, prove: bool) -> Result<()> {
        let mut diagnoses = self.diagnoses.clone();
        self.outcome.project.store.forget_misses(|_| true);
        let search = Search::new(self.subject(judge), &self.diagnoses, &self.protected, budget);
        search.prepare(self.diagnoses.iter().filter(|diagnosis| fixes::is_searched(diagnosis)));
        for diagnosis in diagnoses.iter_mut().filter(|diagnosis| fixes::is_searched(diagnosis)) {
            let mut remedies = search.remedies(diagnosis);
            if prove {
                fixes::prove::remedies(&mut remedies)?;
            }
            diagnosis.finding.fixes = remedies.found.into_iter().map(|remedy| remedy.fix).collect();
            diagnosis.finding.tried = remedies.tried;
        }
        self.diagnoses = diagnoses;
        misses::in_a_search(&self.outcome.project.store.misses())
            .into_iter()
            .for_each(|text| judge.notice(text));
        Ok(())
    }

    /// The graph whose build list the report gives: after tidy for an upgrade, and else as written.
    fn reported_graph(&self) -> Arc<Graph> {
        if self.outcome.scenario.steps.is_empty() {
            self.outcome.written_graph()
        } else {
            self.outcome.graph().clone()
        }
    }

    fn subject_line(&self) -> String {
        let (project, scenario) = (&self.outcome.project, &self.outcome.scenario);
        match (commands::for_steps(project, &scenario.steps).as_slice(), project.members.as_slice()) {
            ([], [only]) => only.path.to_string(),
            ([], members) => format!("The workspace of {} modules", members.len()),
            (commands, _) => listing(commands.iter().map(|command| command.join(" ")), 2),
        }
    }

    pub fn report(&self, judge: &Judge, command: &'static str) -> Report {
        let graph = self.reported_graph();
        let findings: Vec<Finding> =
            self.diagnoses.iter().chain(&self.resolved).map(|found| found.finding.clone()).collect();
        let assumed = self.outcome.scenario.assumed.iter();
        let packages = &self.outcome.view().packages.list;
        let mut report = Report {
            modules: graph.build_list(),
            changes: self
                .before
                .iter()
                .flat_map(|before| changes::between(before, &before.written_graph(), &self.outcome, &graph))
                .collect(),
            failed: self.diagnoses.iter().any(|found| found.is_fatal && found.finding.suppressed.is_none()),
            findings,
            assumed_imports: assumed
                .map(|assumption| Assumed {
                    module: assumption.module,
                    packages: assumption.packages.clone(),
                })
                .collect(),
            package_count: packages.iter().filter(|loaded| loaded.found != Found::Standard).count(),
            unjudged_pairs: overlaps::unjudged_count(self.subject(judge)),
            notices: std::mem::take(&mut lock(&judge.notices)),
            type_checked: judge.type_checked.clone(),
            ..Report::new(command, self.subject_line())
        };
        report.type_checked.dedup();
        if self.diagnoses.iter().any(api_break::did_not_run) {
            report.type_checked.clear();
        }
        report.conclude();
        report
    }
}
