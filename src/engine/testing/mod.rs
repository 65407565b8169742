//! `--test` in the commands: how the tests are set up, and what a report gets from them.
//!
//! `upgrade`, `fix` and `migrate` hand their own search to the [`Tester`]. For a change that the user has made or
//! named, `change` searches for the least that has to be taken back.

pub mod change;

use super::base::Base;
use super::session::Session;
use crate::error::Result;
use crate::findings::{Certainty, Draft, Finding, Label, Notice, Rule, Status, Trigger};
use crate::formats::{Name, distinct};
use crate::report::{misses, test_runs};
use crate::rules::{Analysis, evidence};
use crate::solve::{Budget, Goal};
use crate::testing::{Passed, Setup, Standing, Tester, Traced};

/// How many releases are tried between a failing one and the newest, for a fix. Each costs a run.
const RELEASES_BETWEEN: usize = 8;

/// `None` without `--test`. With a `base`, the change is the one since then.
pub fn setup(session: &Session, base: Option<&Base>) -> Result<Option<Setup>> {
    let settings = &session.settings;
    let Some(command) = settings.test.clone() else { return Ok(None) };
    Ok(Some(Setup {
        command,
        folder: session.folder.clone(),
        repository_root: base.map_or(session.repository_root(), Base::root).to_owned(),
        revision: base.map(Base::revision).transpose()?,
        successors: Vec::new(),
        tags: settings.tags.clone(),
        offline: settings.offline,
        timeout: settings.timeout,
        budget: settings.budget,
        releases_between: RELEASES_BETWEEN,
    }))
}

/// For a command without limits of its own. A raise that needs another toolchain is not looked for.
pub fn default_limits(session: &Session) -> Goal<'static> {
    let go = session.store.go.as_ref().map(|go| go.version);
    Goal {
        raises: true,
        keeps_patches: true,
        go,
        budget: Budget::of(session.settings.budget),
        ..Goal::default()
    }
}

/// Whether go can build and test the projects, as far as their change has a say in that.
pub fn compiles(parts: &[Analysis]) -> bool {
    let mut findings = parts.iter().flat_map(|part| &part.diagnoses).map(|found| &found.finding);
    let is_broken = |finding: &Finding| finding.rule == Rule::ApiBreak && finding.counts_as_error();
    !parts.iter().any(|part| part.outcome.stops_go() || !part.outcome.project.has_modules())
        && !findings.any(is_broken)
}

/// The finding for a failure, with its culprits as the plan had them.
pub fn finding(traced: &Traced) -> Finding {
    finding_in(traced, &traced.seen_in)
}

/// The same with the culprits as these projects have them.
fn finding_in(traced: &Traced, parts: &[Analysis]) -> Finding {
    let mut finding = test_runs::traced(traced);
    let failure = &traced.failure;
    let Some(part) = parts.iter().find(|part| failure.is_in(&part.outcome)) else { return finding };
    let (subject, graph) = (part.subject(), part.outcome.graph());
    let paths: Vec<Name> = distinct(failure.triggers.iter().copied().filter_map(Trigger::path));
    for module in paths.into_iter().filter_map(|path| graph.selection(path)) {
        finding.modules.push(part.outcome.view().scope().in_effect(module));
        finding.notes.extend(subject.movement(graph, module));
        finding.required_by.extend(evidence::requirers(&part.outcome, graph, module.path));
    }
    let project = subject.project();
    finding.location = match finding.modules.first() {
        Some(culprit) => subject.locate(graph, *culprit, Label::FailsTests),
        None => project.documents().find_map(|document| {
            evidence::location(project, document, &document.file.go.as_ref()?.span, &Label::FailsTests)
        }),
    };
    finding
}

/// The failures that have no culprit.
pub fn other_findings(tester: &Tester) -> Vec<Finding> {
    let unblamed = tester.unblamed.iter().map(test_runs::unblamed);
    unblamed.chain(tester.untraced.iter().map(test_runs::untraced)).collect()
}

/// What has come of the tests in one command.
pub struct Tested {
    pub tester: Tester,
    /// The failures that count against the command.
    pub findings: Vec<Finding>,
    pub end: TestEnd,
}

pub enum TestEnd {
    /// The whole run has passed on what the command proposes.
    Passed(Passed),
    NotPassed,
    /// No state has compiled.
    NotRun,
}

impl Tested {
    /// For the last plan of a search, whose projects are `parts`. Unless that has passed, every failure counts.
    pub fn of_plan(mut tester: Tester, standing: Standing, parts: &[Analysis]) -> Self {
        if standing == Standing::Passed && tester.unblamed.is_empty() {
            let end = TestEnd::Passed(tester.passed(parts));
            return Self { tester, findings: Vec::new(), end };
        }
        let mut findings: Vec<Finding> = tester.traced.iter().map(finding).collect();
        findings.extend(other_findings(&tester));
        let has_compiled = standing != Standing::NoState || tester.runs().runs > 0;
        Self { tester, findings, end: if has_compiled { TestEnd::NotPassed } else { TestEnd::NotRun } }
    }

    pub fn add_to(mut self, session: &Session, draft: &mut Draft) {
        let (survey, runs) = (&mut draft.survey, self.tester.runs());
        // Those of the rule only serve the search.
        survey.findings.retain(|finding| finding.rule != Rule::TestFailure);
        if let Some(last) = self.findings.last_mut()
            && !self.tester.unexplained.is_empty()
        {
            last.notes.push(test_runs::unexplained(&self.tester.unexplained));
        }
        let status = draft.command.compares().then_some(Status::Introduced);
        survey.findings.extend(self.findings.into_iter().map(|finding| Finding { status, ..finding }));

        let mut notices = Vec::new();
        match (self.end, &session.settings.test) {
            (TestEnd::Passed(passed), Some(command)) => {
                notices.push(test_runs::passed(command, passed, runs.runs))
            }
            (TestEnd::NotRun, _) => notices.push(test_runs::DOES_NOT_COMPILE.to_owned()),
            _ => {}
        }
        notices.extend(test_runs::excused(&runs));
        survey.notices.splice(0..0, notices.into_iter().map(Notice::Tests));
        if self.tester.is_out_of_runs {
            survey.findings.push(test_runs::out_of_runs(session.settings.budget));
        }
        if !self.tester.misses.is_empty() {
            survey.notices.extend(misses::in_a_search(&self.tester.misses));
            if draft.certainty == Certainty::Sure {
                draft.certainty = Certainty::OpenQuestions;
            }
        }
        draft.sections.tests = Some(runs);
    }
}
