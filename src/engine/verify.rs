//! `--verify`: compares the prediction with the real go command, whose answer takes precedence.

use std::collections::BTreeSet;

use super::session::Session;
use crate::apply::prove::{Proved, prove};
use crate::error::Result;
use crate::findings::{Change, Finding, Headline, Note, Rule, Severity, Status, Survey, Verification};
use crate::formats::text::listing;
use crate::formats::{Map, Module, Name, Version, build_log};
use crate::report::explain::rule_behind;
use crate::resolve::Outcome;
use crate::rules::Analysis;

const SHOWN_LINES: usize = 6;

/// Runs go on the projects, `together` at a time, and brings the survey of each into line with it.
pub fn follow_go(
    session: &Session,
    parts: &[Analysis],
    together: usize,
    surveys: &mut [Survey],
) -> Result<()> {
    let outcomes: Vec<&Outcome> = parts.iter().map(|part| &part.outcome).collect();
    let mut proofs = Vec::new();
    for group in outcomes.chunks(together) {
        proofs.extend(prove(group)?);
    }
    for ((analysis, survey), proved) in parts.iter().zip(surveys).zip(&proofs) {
        Comparison { analysis, survey, differences: Vec::new() }.run(session, proved)?;
    }
    Ok(())
}

/// One project's prediction, while it is compared with go.
struct Comparison<'a> {
    analysis: &'a Analysis,
    survey: &'a mut Survey,
    differences: Vec<String>,
}

impl Comparison<'_> {
    fn run(mut self, session: &Session, proved: &Proved) -> Result<()> {
        let go_error = match &proved.result {
            Err(error) => {
                self.follow_failure(error);
                Some(error.clone())
            }
            Ok(build_list) => {
                self.follow_success(build_list);
                if session.settings.build { self.follow_build(proved)? } else { self.follow_load(proved)? }
            }
        };
        self.survey.verification = Some(Verification {
            agrees: self.differences.is_empty(),
            go_error,
            differences: self.differences,
            built: session.settings.build && proved.result.is_ok(),
        });
        self.survey.sort_findings();
        Ok(())
    }

    fn expects_failure(&self) -> bool {
        self.analysis.outcome.stops_go() || self.survey.findings.iter().any(Finding::stops_go)
    }

    fn has_edits(&self) -> bool {
        !self.analysis.outcome.scenario.steps.is_empty()
    }

    fn follow_failure(&mut self, error: &str) {
        if self.expects_failure() {
            return;
        }
        self.differences.push("go fails, and modclash expected it to pass".to_owned());
        let rule = rule_behind(error).unwrap_or(Rule::NotChecked);
        let mut finding = Finding::new(rule, Severity::Error, Headline::Text(error.to_owned()));
        if self.analysis.before.is_some() {
            finding.status = Some(Status::Introduced);
        }
        self.survey.findings.push(finding);
    }

    fn follow_success(&mut self, build_list: &[Module]) {
        if self.expects_failure() {
            self.differences.push("go passes, and modclash expected it to fail".to_owned());
            self.survey.findings.retain(|finding| !finding.stops_go());
        }
        let mistakes = between(&self.analysis.outcome.graph().build_list(), build_list);
        for Change { path, from: ours, to: theirs, .. } in &mistakes {
            self.differences.push(format!("go selects {path} {}, not {}", or_none(*theirs), or_none(*ours)));
        }
        if !mistakes.is_empty()
            && self.has_edits()
            && let Some(before) = &self.analysis.before
        {
            let real = between(&before.written_graph().build_list(), build_list);
            self.survey.changes = with_details(real, &self.survey.changes);
            self.survey.modules = build_list.to_vec();
        }
    }

    /// Has go load the packages after an edit, and returns its error.
    fn follow_load(&mut self, proved: &Proved) -> Result<Option<String>> {
        if !self.has_edits() {
            return Ok(None);
        }
        let Some(error) = proved.new_load_error(&self.analysis.analyzer.builds)? else { return Ok(None) };
        if self.survey.findings.iter().all(|finding| finding.compile_errors.is_empty()) {
            if !self.survey.type_checked.is_empty() {
                self.differences.push("go does not load a package, and modclash expected it to".to_owned());
            }
            let finding = Finding::new(Rule::ApiBreak, Severity::Error, Headline::Text(error.clone()));
            self.survey.findings.push(Finding { status: Some(Status::Introduced), ..finding });
        }
        Ok(Some(error))
    }

    /// Has go compile for each build, and returns what the compiler printed if it failed.
    fn follow_build(&mut self, proved: &Proved) -> Result<Option<String>> {
        let before = self.analysis.before.as_ref().map(|before| &*before.project);
        let Some(printed) = proved.compile(&self.analysis.analyzer.builds, before, &self.survey.findings)?
        else {
            for wrong in self.survey.findings.extract_if(.., |finding| is_break(finding)) {
                self.differences.push(format!("go compiles {}", listing(wrong.packages, 2)));
            }
            return Ok(None);
        };
        self.add_untold_failures(&printed)?;
        Ok(Some(printed))
    }

    fn add_untold_failures(&mut self, printed: &str) -> Result<()> {
        let mut untold = build_log::failures(printed);
        untold.retain(|(package, _)| !self.tells_of_break(*package));
        if untold.is_empty() {
            return Ok(());
        }
        let earlier_log = self.earlier_build_log()?;
        let earlier = earlier_log.as_deref().map(build_log::failures);
        for failure in untold {
            let status = match &earlier {
                Some(earlier) if earlier.contains(&failure) => Some(Status::Inherited),
                Some(_) => Some(Status::Introduced),
                None => None,
            };
            let (package, lines) = failure;
            let finding = build_failure(&self.analysis.outcome, package, &lines);
            self.differences.push(finding.message.to_string());
            self.survey.findings.push(Finding { status, ..finding });
        }
        Ok(())
    }

    /// Where go names no package, any break may be the one.
    fn tells_of_break(&self, package: Name) -> bool {
        let mut breaks = self.survey.findings.iter().filter(|finding| is_break(finding));
        breaks.any(|finding| package.is_empty() || finding.packages.contains(&package))
    }

    /// What the compiler prints for the project before the change. `None` if there is no change.
    fn earlier_build_log(&self) -> Result<Option<String>> {
        let Some(before) = &self.analysis.before else { return Ok(None) };
        let printed = prove(&[before])?[0].compile(&self.analysis.analyzer.builds, None, &[])?;
        Ok(Some(printed.unwrap_or_default()))
    }
}

fn is_break(finding: &Finding) -> bool {
    !finding.compile_errors.is_empty() && finding.status != Some(Status::Resolved)
}

fn build_failure(outcome: &Outcome, package: Name, lines: &[&str]) -> Finding {
    let mut finding = Finding::new(Rule::ApiBreak, Severity::Error, Headline::GoDoesNotBuild(package));
    finding.modules.extend(outcome.view().packages.get(package).and_then(|loaded| loaded.module()));
    if !package.is_empty() {
        finding.packages.push(package);
    }
    finding.notes = lines.iter().take(SHOWN_LINES).map(|line| Note::Text((*line).to_owned())).collect();
    finding
}

fn or_none(version: Option<Version>) -> &'static str {
    version.map_or("none", Version::as_str)
}

/// How two build lists differ.
fn between(old: &[Module], new: &[Module]) -> Vec<Change> {
    let before: Map<Name, Version> = old.iter().map(|module| (module.path, module.version)).collect();
    let after: Map<Name, Version> = new.iter().map(|module| (module.path, module.version)).collect();
    let paths: BTreeSet<Name> = old.iter().chain(new).map(|module| module.path).collect();
    let all = paths
        .into_iter()
        .map(|path| Change::bare(path, before.get(&path).copied(), after.get(&path).copied()));
    all.filter(|change| change.from != change.to).collect()
}

/// Gives go's changes what the prediction knows about the same modules.
fn with_details(mut real: Vec<Change>, predicted: &[Change]) -> Vec<Change> {
    for change in &mut real {
        if let Some(known) = predicted.iter().find(|known| known.path == change.path) {
            *change = Change { from: change.from, to: change.to, ..known.clone() };
        }
    }
    real
}
