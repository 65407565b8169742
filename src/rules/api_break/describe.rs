//! Puts packages that do not compile, and the modules to blame, into a finding.

use super::blame::Blame;
use super::{Break, Check};
use crate::findings::{CompileError, Finding, Location, Rule, Severity, Status};
use crate::formats::module::{join, relative_to};
use crate::formats::text::listing;
use crate::formats::{Module, Name, distinct};
use crate::outside::files;
use crate::outside::helper::{Files, Message};
use crate::resolve::build_plan::Unit;
use crate::rules::{Diagnosis, Problem, Provider, evidence, ignored_replace};

impl Check<'_> {
    pub(super) fn diagnose(&self, breaks: &[Break], blames: &[Blame], assumed: bool) -> Diagnosis {
        let view = self.planner.view;
        let broken = self.plan.units[breaks[0].unit].module;
        let code = |module: Module| view.scope().in_effect(module);
        let against = match blames.is_empty() {
            true if broken.is_main() => "after this change".to_owned(),
            true if view.scope().release(broken).is_none() => "from its local folder".to_owned(),
            true => format!(
                "with Go {}",
                self.subject.project().go.as_ref().map_or(String::new(), |go| go.version.to_string())
            ),
            false => format!("against {}", listing(blames.iter().map(|blame| code(blame.module)), 3)),
        };
        let verb = if self.subject.outcome.scenario.steps.is_empty() { "does not" } else { "would not" };
        let on = if self.subject.judge.checkers.len() > 1 {
            format!(" for {}", self.checker.platform.name())
        } else {
            String::new()
        };
        let mut finding = Finding::new(
            Rule::ApiBreak,
            Severity::Error,
            format!("{} {verb} compile{on} {against}", code(broken)),
        );
        finding.assumed = assumed;
        finding.status = self
            .subject
            .before
            .map(|_| if breaks[0].is_inherited { Status::Inherited } else { Status::Introduced });
        finding.modules = [broken].into_iter().chain(blames.iter().map(|blame| blame.module)).collect();
        finding.packages = distinct(breaks.iter().map(|found| self.plan.units[found.unit].path));
        finding.compile_errors = breaks.iter().flat_map(|found| self.compile_errors(found)).collect();
        if self.subject.explains {
            self.explain(&breaks[0], blames, &mut finding);
        }
        let providers =
            blames.iter().map(|blame| Provider { module: blame.module, good: blame.good }).collect();
        let packages = finding.packages.clone();
        let diagnosis =
            Diagnosis::about(finding, packages, Problem::Mismatch { users: vec![broken], providers });
        match blames.iter().find_map(|blame| blame.fork) {
            Some(fork) => ignored_replace::recast(diagnosis, broken, fork),
            None => diagnosis,
        }
    }

    pub(super) fn compile_errors(&self, found: &Break) -> Vec<CompileError> {
        let unit = &self.plan.units[found.unit];
        let file = |name: Name| match unit.module.is_main() {
            true => self.subject.project().name_of(&unit.dir().join(name)),
            false => join(relative_to(&unit.path, &unit.module.path).unwrap_or_default(), &name).to_string(),
        };
        let error = |m: &Message| CompileError {
            package: unit.path,
            file: file(m.file),
            line: m.line,
            column: m.column,
            message: m.text.clone(),
        };
        found.messages.iter().map(error).collect()
    }

    fn explain(&self, first: &Break, blames: &[Blame], finding: &mut Finding) {
        let (subject, view, unit) = (self.subject, self.planner.view, &self.plan.units[first.unit]);
        let graph = view.graph();
        finding.location = match (unit.module.is_main(), blames.first()) {
            (true, _) => self.source_line(unit, &first.messages[0]),
            (_, Some(blame)) => subject.locate(graph, blame.module, &format!("breaks {}", unit.module.path)),
            (_, None) => subject.locate(graph, unit.module, "does not compile"),
        };
        let pin = |module: Module| evidence::pin(view.scope(), module);
        for blame in blames {
            let module = blame.module;
            finding.notes.extend(pin(module).or_else(|| subject.movement(graph, module)).or_else(|| {
                let raisers = graph.requirers(module).map(|raiser| subject.requirer_name(raiser));
                Some(format!("{module} is required by {}", listing(raisers, 3)))
            }));
            finding
                .notes
                .extend(blame.good.map(|good| format!("with {}, these errors are gone", module.at(good))));
            finding.required_by.extend(evidence::requirers(subject.outcome, graph, module.path));
        }
        if blames.is_empty() && view.scope().release(unit.module).is_some() {
            finding.notes.extend(subject.movement(graph, unit.module));
            finding
                .notes
                .push("no other module was found to blame, so it is probably too old for this Go".into());
        }
        finding.notes.extend(pin(unit.module));
        let chain: Vec<usize> = self
            .plan
            .chain_to(first.unit)
            .iter()
            .filter_map(|unit| view.packages.position(unit.path))
            .collect();
        let shortest = evidence::import_chain(view, &finding.packages);
        let fits = !shortest.is_empty()
            && shortest.iter().all(|link| self.plan.position(link.package, Files::Library).is_some());
        if !unit.module.is_main() && chain.len() > 1 {
            finding.import_chain =
                if fits && !finding.assumed { shortest } else { evidence::links(view, &chain) };
        }
    }

    fn source_line(&self, unit: &Unit, message: &Message) -> Option<Location> {
        let path = unit.dir().join(message.file);
        let text = files::read_if_present(&path).ok()??;
        let line_start: usize =
            text.split_inclusive('\n').take((message.line as usize).checked_sub(1)?).map(str::len).sum();
        let start = line_start + (message.column as usize).saturating_sub(1);
        let width =
            text.get(start..)?.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').unwrap_or(0);
        evidence::location_in(self.subject.project(), &path, &text, &(start..start + width), "")
    }
}
