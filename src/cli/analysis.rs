//! The one thing that `check`, `audit`, `diff`, `fix` and `graph` do: resolve, diagnose, and search.

use std::sync::Arc;

use super::args::Change;
use super::session::take_notices;
use crate::error::{Error, Result};
use crate::findings::{Assumed, Finding, Report};
use crate::fixes::{self, Search};
use crate::formats::text::listing;
use crate::formats::{Module, Version};
use crate::resolve::versions::Selector;
use crate::resolve::{Edit, Found, Graph, Outcome, Request, Scenario, Step, assume, commands};
use crate::rules::api_break::{self, Standard};
use crate::rules::{self, Diagnosis, Judge, Subject, changes, overlaps};

pub struct Analysis {
    pub outcome: Outcome,
    /// The project before the change, if there is one.
    pub before: Option<Outcome>,
    pub diagnoses: Vec<Diagnosis>,
    pub resolved: Vec<Diagnosis>,
    /// The versions that the user named.
    pub protected: Vec<Module>,
}

impl Change {
    pub fn is_empty(&self) -> bool {
        self.queries.is_empty()
            && self.update.is_none()
            && self.replace.is_empty()
            && self.exclude.is_empty()
            && self.drop_replace.is_empty()
    }

    fn scenario(&self, present: &Outcome) -> Result<Scenario> {
        let project = &present.project;
        if !project.has_modules() {
            let problem = if project.saved().is_some() {
                "saved output has no imports"
            } else {
                "vendor/ alone cannot show other versions"
            };
            return Err(Error::advised(
                format!("a change cannot be predicted here, since {problem}"),
                "run this in the project, with downloads allowed",
            ));
        }
        let folders = || listing(project.members.iter().map(|member| project.name_of(member.folder())), 5);
        let unclear = || {
            Error::advised(
                "go get changes one module, and this folder is in none",
                format!("name a member with -C: {}", folders()),
            )
        };
        let member = project.active.ok_or_else(unclear)?;
        let mut steps = Vec::new();
        for old in &self.drop_replace {
            let is_meant = |line: &&crate::formats::modfile::Replacement| {
                line.old.path == old.path && (old.version.is_none() || line.old == *old)
            };
            let files = [
                (Some(member), Some(&present.edited.manifests[member])),
                (None, present.edited.work.as_ref()),
            ];
            let lines = files.into_iter().flat_map(|(member, file)| {
                file.into_iter()
                    .flat_map(|file| &file.replaces)
                    .filter(is_meant)
                    .map(move |line| (member, line))
            });
            let known = steps.len();
            steps.extend(lines.map(|(member, line)| Step { member, edit: Edit::DropReplace(line.old) }));
            if steps.len() == known {
                return Err(Error::Refused(format!(
                    "--drop-replace {}: the project has no such replace",
                    old.argument()
                )));
            }
        }
        let update = self
            .update
            .as_deref()
            .map(|kind| if kind == "patch" { Selector::Patch } else { Selector::Upgrade });
        let get = (!self.queries.is_empty() || update.is_some())
            .then(|| Edit::Get(Request { queries: self.queries.clone(), update }));
        let edits = self
            .replace
            .iter()
            .map(|line| Edit::Replace(*line))
            .chain(self.exclude.iter().map(|module| Edit::Exclude(*module)));
        steps.extend(edits.chain(get).map(|edit| Step { member: Some(member), edit }));
        Ok(Scenario { steps, ..Scenario::default() })
    }
}

impl Analysis {
    fn of(judge: &Judge, outcome: Outcome, before: Option<Outcome>) -> Self {
        let subject = Subject { judge, outcome: &outcome, before: before.as_ref(), explains: true };
        let (mut diagnoses, breaks) = std::thread::scope(|threads| {
            let diagnoses = threads.spawn(|| subject.diagnose(None));
            let breaks =
                api_break::check(subject, Standard { baseline: before.as_ref(), ..Standard::default() });
            (diagnoses.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), breaks)
        });
        if !outcome.scenario.assumed.is_empty()
            && let Ok(unassumed) =
                (Scenario { assumed: Vec::new(), ..outcome.scenario.clone() }).resolve(&outcome.project)
        {
            rules::mark_assumed(&mut diagnoses, &Subject { outcome: &unassumed, ..subject }.diagnose(None));
        }
        diagnoses.extend(breaks);
        let protected = outcome.named.iter().filter_map(|named| named.module).collect();
        Self { outcome, before, diagnoses, resolved: Vec::new(), protected }
    }

    pub fn check(judge: &Judge, present: Outcome) -> Self {
        Self::of(judge, present, None)
    }

    pub fn audit(judge: &Judge, present: Outcome, change: &Change) -> Result<Self> {
        let platform = judge.platform.as_ref().ok_or(Error::Refused("an audit needs the go command".into()));
        let outcome = assume::resolve(&change.scenario(&present)?, &present, &change.import, platform?)?;
        judge.notice_about(&outcome);
        let earlier = Subject { judge, outcome: &present, before: None, explains: false }.diagnose_baseline();
        let mut analysis = Self::of(judge, outcome, Some(present));
        analysis.resolved = rules::compare(earlier, &mut analysis.diagnoses);
        Ok(analysis)
    }

    /// A check that is a plain check if nothing is to change.
    pub fn of_change(judge: &Judge, present: Outcome, change: &Change) -> Result<Self> {
        if change.is_empty() { Ok(Self::check(judge, present)) } else { Self::audit(judge, present, change) }
    }

    pub fn compare(judge: &Judge, head: Outcome, base: Outcome) -> Self {
        let subject = Subject { judge, outcome: &base, before: None, explains: true };
        let earlier = [subject.diagnose(None), api_break::check(subject, Standard::default())].concat();
        let mut analysis = Self::of(judge, head, Some(base));
        analysis.resolved = rules::compare(earlier, &mut analysis.diagnoses);
        analysis
    }

    pub fn subject<'a>(&'a self, judge: &'a Judge) -> Subject<'a> {
        Subject { judge, outcome: &self.outcome, before: self.before.as_ref(), explains: true }
    }

    /// With `prove`, only the fixes that the real go accepts are kept.
    pub fn search_fixes(&mut self, judge: &Judge, budget: usize, prove: bool) -> Result<()> {
        let mut diagnoses = self.diagnoses.clone();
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

    pub fn subject_line(&self) -> String {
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
            package_count: self
                .outcome
                .view()
                .packages
                .list
                .iter()
                .filter(|loaded| loaded.found != Found::Standard)
                .count(),
            unjudged_pairs: overlaps::unjudged_count(self.subject(judge)),
            ..Report::new(command, self.subject_line())
        };
        take_notices(judge, &mut report);
        if self.diagnoses.iter().any(|found| found.causes.iter().any(|cause| cause.1 == "types")) {
            report.type_checked.clear();
        }
        report.conclude();
        report
    }
}

impl Judge {
    /// What would surprise somebody who runs the commands, though it is no finding.
    fn notice_about(&self, outcome: &Outcome) {
        if let Some(why) = &outcome.refusal {
            self.notice(format!("go get itself would fail and change nothing: {why}."));
        }
        for module in outcome.named.iter().filter_map(|named| named.module) {
            let after: Option<Version> = outcome.graph().selected(module.path);
            match outcome.view().scope().replacement(module).filter(|(_, new)| new.release() != Some(module))
            {
                Some((_, new)) => self.notice(format!(
                    "A replace holds {} at {}, so its code would not change.",
                    module.path,
                    new.name_for(module.path)
                )),
                None if after < Some(module.version) => {
                    self.notice(format!("Nothing imports {module}, so go mod tidy would undo that."))
                }
                None => {}
            }
        }
        for step in &outcome.scenario.steps {
            if let Edit::Replace(line) = &step.edit
                && !outcome
                    .graph()
                    .versions_of(line.old.path)
                    .into_iter()
                    .any(|module| line.old.covers(module))
            {
                self.notice(format!("Nothing requires {}, so that replace would have no effect.", line.old));
            }
        }
        for named in outcome.named.iter().filter(|named| named.query.wish == crate::resolve::Wish::Gone) {
            if let Some(back) = outcome.graph().selection(named.query.stem().into()) {
                self.notice(format!(
                    "{} is still imported, so go mod tidy would bring it back at {}.",
                    back.path, back.version
                ));
            }
        }
    }
}
