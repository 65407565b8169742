//! `api-break`: a package in the build does not compile against the selected versions.

use std::collections::{BTreeMap, BTreeSet};

use super::blame::{self, Blame};
use super::{Diagnosis, Problem, Provider, Subject, evidence, ignored_replace, not_checked, out_of_sync};
use crate::findings::{CompileError, Finding, Rule, Severity, Status};
use crate::formats::distinct;
use crate::formats::module::relative_to;
use crate::formats::text::listing;
use crate::formats::{Module, Name, Set};
use crate::outside::files;
use crate::outside::helper::{Files, Message, Verdict};
use crate::resolve::Outcome;
use crate::resolve::build_plan::{Plan, Unit};
use crate::resolve::planner::{Planner, patched_in_vendor};
use crate::resolve::typecheck::TypeChecker;

/// What tells a real error from one that was always there, or that only the missing cgo causes.
#[derive(Clone, Copy, Default)]
pub struct Standard<'a> {
    /// Without one, the project's own code is not judged.
    pub baseline: Option<&'a Outcome>,
    /// Errors that are already known to be real.
    pub known: &'a [CompileError],
    /// Only these packages are checked, if any are given.
    pub only: &'a [Name],
}

pub struct Break {
    pub unit: usize,
    pub messages: Vec<Message>,
    /// The baseline has the same errors.
    pub is_inherited: bool,
}

pub fn check(subject: Subject, standard: Standard) -> Vec<Diagnosis> {
    if subject.judge.checkers.is_empty() {
        return Vec::new();
    }
    let (outcome, vendor) = (subject.outcome, subject.project().vendor.as_ref());
    let is_in_step =
        |vendor| outcome.scenario.steps.is_empty() && out_of_sync::vendor_folder(subject, vendor).is_none();
    let patched =
        &if vendor.is_some_and(is_in_step) { patched_in_vendor(outcome.view()) } else { Set::default() };
    let mut diagnoses: Vec<Diagnosis> = Vec::new();
    for checker in &subject.judge.checkers {
        let planner = Planner { view: outcome.view(), platform: &checker.platform, patched, swap: None };
        let plan = planner.whole(&outcome.scenario.given_up);
        let found = Check { subject, standard, checker, planner, plan }.run().unwrap_or_else(|why| {
            let message = format!("compilation for {} could not be checked", checker.platform.name());
            vec![not_checked::gap(
                message,
                vec![why, "--no-types skips the type check".into()],
                ["types".into()],
                true,
            )]
        });
        let known: Set<_> = diagnoses.iter().flat_map(|earlier| earlier.causes.clone()).collect();
        diagnoses.extend(
            found.into_iter().filter(|found| !found.causes.iter().all(|cause| known.contains(cause))),
        );
    }
    subject.judge.policy.apply(diagnoses)
}

pub struct Check<'a> {
    pub subject: Subject<'a>,
    pub standard: Standard<'a>,
    pub checker: &'a TypeChecker,
    pub planner: Planner<'a>,
    pub plan: Plan,
}

impl<'a> Check<'a> {
    fn run(&self) -> Result<Vec<Diagnosis>, String> {
        let is_judged = |unit: &Unit| {
            (self.standard.baseline.is_some() || !unit.module.is_main())
                && (self.standard.only.is_empty() || self.standard.only.contains(&unit.path))
        };
        let judged: Vec<usize> =
            (0..self.plan.units.len()).filter(|index| is_judged(&self.plan.units[*index])).collect();
        let (mut breaks, mut unread, mut left_out) = (Vec::<Break>::new(), Vec::new(), Vec::new());
        let mut unparsed_files = BTreeSet::new();
        for (index, verdict) in self.checker.failures(&self.plan, &judged)? {
            let unit = &self.plan.units[index];
            let mut found = self.sift(index, &verdict)?;
            // The variants of one package with and without its tests share most errors.
            let siblings = breaks.iter().filter(|other| self.plan.units[other.unit].path == unit.path);
            let reported: Vec<&Message> = siblings.flat_map(|other| &other.messages).collect();
            found.messages.retain(|message| !reported.contains(&message));
            unread.extend((!verdict.failure.is_empty()).then(|| (unit.path, verdict.failure.clone())));
            let unparsed =
                verdict.messages.iter().filter(|message| unit.module.is_main() && message.is_syntax_error());
            unparsed_files.extend(
                unparsed.map(|message| self.subject.project().name_of(&unit.dir().join(message.file))),
            );
            if !found.messages.is_empty() {
                breaks.push(found);
            } else if !unit.module.is_main()
                && !verdict.near_cgo
                && verdict.messages.iter().any(|message| message.left_out)
            {
                left_out.push(unit.path);
            }
        }
        breaks.extend(judged.iter().filter_map(|index| self.cycle(*index)));
        left_out.extend(&self.plan.without_files);
        let mut diagnoses = self.diagnose_all(breaks)?;
        diagnoses.extend(self.excluded_by_constraints(left_out));
        diagnoses.extend(unread.into_iter().map(|(path, why)| {
            not_checked::gap(format!("{path} could not be type-checked"), vec![why], [path], true)
        }));
        diagnoses.extend(unparsed_files.iter().map(|file| {
            not_checked::gap(
                format!("{file} has a syntax error, so it was not type-checked"),
                Vec::new(),
                [file.into()],
                false,
            )
        }));
        Ok(diagnoses)
    }

    fn cycle(&self, index: usize) -> Option<Break> {
        let unit = &self.plan.units[index];
        let text = format!("import cycle not allowed: {} leads back to this package", unit.cycle?);
        let message = Message { file: Name::default(), line: 0, column: 0, text, left_out: false };
        (!unit.module.is_main()).then(|| Break { unit: index, messages: vec![message], is_inherited: false })
    }

    /// The package's messages in the baseline, and whether its own source is the same there.
    fn earlier(&self, unit: &Unit) -> Result<Option<(Vec<String>, bool)>, String> {
        let Some(baseline) = self.standard.baseline else { return Ok(None) };
        if !baseline.view().packages.get(unit.path).is_some_and(|loaded| loaded.in_all) {
            return Ok(None);
        }
        let planner = Planner { view: baseline.view(), ..self.planner };
        let Some((plan, index)) = planner.only(unit) else { return Ok(None) };
        let failures = self.checker.failures(&plan, &[index])?;
        let texts =
            failures.iter().flat_map(|(_, verdict)| &verdict.messages).map(|message| message.text.clone());
        Ok(Some((
            texts.collect(),
            plan.units[index].module == unit.module || plan.units[index].dir() == unit.dir(),
        )))
    }

    fn sift(&self, index: usize, verdict: &Verdict) -> Result<Break, String> {
        let unit = &self.plan.units[index];
        let earlier = self.earlier(unit)?;
        let was_there =
            |message: &Message| earlier.as_ref().is_some_and(|(texts, _)| texts.contains(&message.text));
        let is_added =
            |message: &Message| earlier.as_ref().is_some_and(|(_, is_same)| *is_same) && !was_there(message);
        let has_syntax_error = verdict.messages.iter().any(Message::is_syntax_error);
        let is_real = |message: &&Message| {
            let is_known = self
                .standard
                .known
                .iter()
                .any(|known| known.package == unit.path && known.message == message.text);
            let is_undefined = message
                .text
                .strip_prefix("undefined: ")
                .is_some_and(|name| name.contains('.') && !name.starts_with("C."));
            is_known
                || match (unit.module.is_main(), verdict.downstream, verdict.near_cgo) {
                    (true, true, _) => is_undefined && !was_there(message),
                    (true, false, _) => !was_there(message),
                    _ if has_syntax_error => message.is_syntax_error(),
                    _ if message.left_out => is_added(message),
                    (_, true, _) => is_undefined,
                    (_, _, true) => is_undefined || is_added(message),
                    _ => true,
                }
        };
        let messages: Vec<Message> = verdict.messages.iter().filter(is_real).cloned().collect();
        Ok(Break { unit: index, is_inherited: messages.iter().all(was_there), messages })
    }

    fn diagnose_all(&self, breaks: Vec<Break>) -> Result<Vec<Diagnosis>, String> {
        if breaks.is_empty() {
            return Ok(Vec::new());
        }
        let own = (0..self.plan.units.len()).filter(|index| self.plan.units[*index].module.is_main());
        let tools = self.subject.project().members.iter().flat_map(|member| &member.document.file.tools);
        let start = own.chain(tools.filter_map(|tool| self.plan.position(*tool, Files::Library)));
        let needed: Set<usize> = self.plan.closure(start).into_iter().collect();
        let mut groups: BTreeMap<_, (Vec<Break>, Vec<Blame>)> = BTreeMap::new();
        for found in breaks {
            let unit = &self.plan.units[found.unit];
            let blames = if self.subject.explains { blame::find(self, &found)? } else { Vec::new() };
            // On a branch the project's code has changed too, and its own mistakes are no module's fault.
            let is_other_code = self
                .standard
                .baseline
                .is_some_and(|baseline| baseline.project.folder != self.subject.project().folder);
            if unit.module.is_main() && is_other_code && blames.is_empty() {
                continue;
            }
            let key = (
                unit.module,
                found.is_inherited,
                !needed.contains(&found.unit),
                blames.iter().map(|b| b.module.path).collect::<Vec<Name>>(),
            );
            groups.entry(key).or_insert((Vec::new(), blames)).0.push(found);
        }
        Ok(groups
            .into_iter()
            .map(|((.., assumed, _), (breaks, blames))| self.diagnose(&breaks, &blames, assumed))
            .collect())
    }

    fn diagnose(&self, breaks: &[Break], blames: &[Blame], assumed: bool) -> Diagnosis {
        let view = self.planner.view;
        let broken = self.plan.units[breaks[0].unit].module;
        let code = |module: Module| {
            view.scope().release(module).filter(|release| release.path == module.path).unwrap_or(module)
        };
        let against = match blames.is_empty() {
            true if broken.is_main() => "after this change".to_owned(),
            true => format!(
                "with Go {}",
                self.subject.project().store.go.as_ref().map_or(String::new(), |go| go.version.to_string())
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

    fn compile_errors(&self, found: &Break) -> Vec<CompileError> {
        let unit = &self.plan.units[found.unit];
        let file = |name: Name| match unit.module.is_main() {
            true => self.subject.project().name_of(&unit.dir().join(name)),
            false => crate::formats::module::join(
                relative_to(&unit.path, &unit.module.path).unwrap_or_default(),
                &name,
            )
            .to_string(),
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
        let pin = |module: Module| {
            let (_, new) = view.scope().replacement(module)?;
            Some(format!("a replace holds {} at {}", module.path, new.name_for(module.path)))
        };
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
        if blames.is_empty() && !unit.module.is_main() {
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

    fn source_line(&self, unit: &Unit, message: &Message) -> Option<crate::findings::Location> {
        let path = unit.dir().join(message.file);
        let text = files::read_if_present(&path).ok()??;
        let line_start: usize =
            text.split_inclusive('\n').take((message.line as usize).checked_sub(1)?).map(str::len).sum();
        let start = line_start + (message.column as usize).saturating_sub(1);
        let width =
            text.get(start..)?.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').unwrap_or(0);
        evidence::location_in(self.subject.project(), &path, &text, &(start..start + width), "")
    }

    fn excluded_by_constraints(&self, packages: Vec<Name>) -> Option<Diagnosis> {
        let packages = distinct(packages);
        let message = format!(
            "build constraints for {} leave out what {} needs",
            self.checker.platform.name(),
            listing(&packages, 2)
        );
        let advice = "if the project is built with tags or for another platform, pass --tags or --platform";
        let mut diagnosis = not_checked::gap(message, vec![advice.into()], packages.iter().copied(), false);
        let view = self.planner.view;
        diagnosis.finding.modules =
            distinct(packages.iter().filter_map(|path| view.packages.get(*path)?.module()));
        diagnosis.finding.location =
            self.subject.locate(view.graph(), *diagnosis.finding.modules.first()?, "was not type-checked");
        diagnosis.finding.import_chain =
            if self.subject.explains { evidence::import_chain(view, &packages) } else { Vec::new() };
        diagnosis.finding.packages = packages;
        Some(diagnosis)
    }
}
