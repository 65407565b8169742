//! Puts packages that do not compile, and the modules to blame, into a finding.

use super::blame::Blame;
use super::{Break, Check};
use crate::findings::{
    Blamed, ChangedDeclaration, CompileError, Finding, Headline, Label, Location, Note, Rule, Severity,
    Status,
};
use crate::formats::modfile::Source;
use crate::formats::module::{join, relative_to};
use crate::formats::{Module, Name, Set, Version, distinct};
use crate::resolve::releases::versions;
use crate::rules::{BrokenPackage, Diagnosis, Problem, Provider, TracedError, evidence, ignored_replace};
use crate::types::{ErrorKind, Exclusion, Files, Symbol, TypeError, Unit};

/// How many packages of a finding, and errors of each, the search learns from at a time.
const TELLING: usize = 4;
const SHOWN_DECLARATIONS: usize = 2;

impl Check<'_> {
    /// Whether the error of a release is of a kind that another release of Go would not have given.
    fn is_about_go(&self, broken: Module, error: &TypeError) -> bool {
        let is_standard = |symbol: &Symbol| self.subject.project().is_standard(symbol.package);
        let is_released = self.units.view.scope().release(broken).is_some();
        error.exclusion == Some(Exclusion::GoRelease)
            || match error.kind {
                ErrorKind::Link | ErrorKind::NoFiles => error.involved.iter().any(is_standard),
                ErrorKind::Mismatch => is_released,
                _ => is_released && error.involved.nearest().is_some_and(is_standard),
            }
    }

    fn change_of(&self, changed: &ChangedDeclaration, good: Option<Version>) -> Note {
        let (scope, unit) = (self.units.view.scope(), self.build.position(changed.package, Files::Library));
        let package = unit.map_or(changed.package, |unit| self.build.units[unit].name);
        let now = scope.replacement(changed.module).map_or(Source::Release(changed.module), |(_, new)| new);
        let is_next = |(good, now): (Version, Version)| {
            let listed = versions::usable(scope.store(), changed.module.path);
            listed.is_ok_and(|listed| {
                !listed.iter().any(|other| good < *other && *other < now && !other.is_prerelease())
            })
        };
        let adjacent = good
            .zip(now.pin_of(changed.module.path))
            .is_some_and(|(good, now)| good < now && is_next((good, now)));
        Note::Declaration { changed: changed.clone(), package, now, good, adjacent }
    }

    pub(super) fn diagnose(&self, breaks: &[Break], blames: &[Blame], assumed: bool) -> Diagnosis {
        let view = self.units.view;
        let broken = self.build.units[breaks[0].unit].module;
        let code = |module: Module| view.scope().in_effect(module);
        let is_about_go = blames.is_empty()
            && breaks.iter().flat_map(|found| &found.errors).any(|error| self.is_about_go(broken, error));
        let go = self.subject.project().go.as_ref().filter(|_| is_about_go);
        let blamed = match (blames.is_empty(), go) {
            (false, _) => Blamed::Modules(blames.iter().map(|blame| code(blame.module)).collect()),
            (_, Some(go)) => Blamed::Go(go.version),
            _ if broken.is_main() && self.subject.before.is_some() => Blamed::Change,
            _ if !broken.is_main() && view.scope().release(broken).is_none() => Blamed::LocalFolder,
            _ => Blamed::Nothing,
        };
        let headline = Headline::DoesNotCompile {
            module: code(broken),
            platform: (self.subject.analyzer.targets.len() > 1).then(|| self.checker.platform().name()),
            blamed,
            is_predicted: self.subject.is_predicted(),
        };
        let mut finding = Finding::new(Rule::ApiBreak, Severity::Error, headline);
        finding.assumed = assumed;
        finding.status = self
            .subject
            .before
            .map(|_| if breaks[0].is_inherited { Status::Inherited } else { Status::Introduced });
        finding.modules = [broken].into_iter().chain(blames.iter().map(|blame| blame.module)).collect();
        finding.packages = distinct(breaks.iter().map(|found| self.build.units[found.unit].path));
        finding.compile_errors = breaks.iter().flat_map(|found| self.compile_errors(found)).collect();
        for declaration in blames.iter().flat_map(|blame| &blame.declarations) {
            finding
                .declarations
                .extend((!finding.declarations.contains(declaration)).then(|| declaration.clone()));
        }
        if self.subject.explains {
            self.explain(&breaks[0], blames, &mut finding);
        }
        let providers =
            blames.iter().map(|blame| Provider { module: blame.module, good: blame.good }).collect();
        let problem = Problem::Compile {
            view: Box::new(view.clone()),
            target: self.target,
            platform: self.checker.platform().clone(),
            broken: breaks.iter().take(TELLING).map(|found| self.evidence(found)).collect(),
            providers,
        };
        let diagnosis = Diagnosis::of_compile_errors(finding, problem);
        match blames.iter().find_map(|blame| blame.fork) {
            Some(fork) => ignored_replace::recast(diagnosis, broken, fork),
            None => diagnosis,
        }
    }

    fn evidence(&self, found: &Break) -> BrokenPackage {
        let unit = &self.build.units[found.unit];
        let mut seen = Set::default();
        let different = found.errors.iter().filter(|error| seen.insert(error.involved.nearest()));
        let needed = self.build.closure([found.unit]);
        BrokenPackage {
            chain: self.build.chain_to(found.unit).iter().map(|unit| unit.path).collect(),
            files: unit.files,
            folder: unit.folder(),
            imported: distinct(needed.into_iter().map(|index| self.build.units[index].module)),
            used: self.checker.modules_behind(&self.build, found.unit, None),
            cycle: self.modules_in_cycles(unit),
            errors: different.take(TELLING).map(|error| self.trace(found.unit, error)).collect(),
        }
    }

    fn trace(&self, unit: usize, error: &TypeError) -> TracedError {
        let mut traced = TracedError { error: error.clone(), suspects: Vec::new(), others: Vec::new() };
        if error.kind == ErrorKind::Missing
            && error.involved.nearest().is_some_and(|symbol| symbol.member.is_empty())
        {
            return traced;
        }
        let scope = self.units.view.scope();
        let broken = self.build.units[unit].module;
        let required = if broken.is_main() { None } else { scope.mod_file(broken).ok() };
        for symbol in self.checker.symbols_behind(&self.build, unit, error) {
            let Some(owner) = self.owner(&symbol) else { continue };
            let released_with = required.as_ref().and_then(|file| file.required_version(owner.path));
            if released_with == Some(scope.in_effect(owner).version) {
                traced.others.push(symbol);
            } else {
                traced.suspects.push(symbol);
            }
        }
        traced
    }

    /// The modules of the packages through which an import of the unit leads back to it.
    fn modules_in_cycles(&self, unit: &Unit) -> Vec<Module> {
        let imported = unit.cyclic_imports().filter_map(|path| self.build.position(path, Files::Library));
        let mut below = self.build.closure(imported);
        let mut in_cycle = Set::from_iter([unit.path]);
        let leads_back = |index: &usize, known: &Set<Name>| {
            self.build.units[*index].imports.iter().any(|(path, _)| known.contains(path))
        };
        let mut modules = Vec::new();
        while let Some(position) = below.iter().position(|index| leads_back(index, &in_cycle)) {
            let found = &self.build.units[below.swap_remove(position)];
            in_cycle.insert(found.path);
            modules.push(found.module);
        }
        distinct(modules)
    }

    pub(super) fn compile_errors(&self, found: &Break) -> Vec<CompileError> {
        let unit = &self.build.units[found.unit];
        let file = |name: Name| match unit.module.is_main() {
            true => self.subject.project().name_of(&unit.folder().path().join(name)),
            false => join(relative_to(&unit.path, &unit.module.path).unwrap_or_default(), &name).to_string(),
        };
        let error = |m: &TypeError| CompileError {
            package: unit.path,
            file: file(m.file),
            line: m.line,
            column: m.column,
            message: m.text.clone(),
            involved: m
                .involved
                .iter()
                .chain(&m.sources)
                .map(|symbol| [symbol.package, symbol.name, symbol.member])
                .collect(),
        };
        found.errors.iter().map(error).collect()
    }

    fn explain(&self, first: &Break, blames: &[Blame], finding: &mut Finding) {
        let (subject, view, unit) = (self.subject, self.units.view, &self.build.units[first.unit]);
        let graph = view.graph();
        finding.location = match (unit.module.is_main(), blames.first()) {
            (true, _) => self.source_line(unit, &first.errors[0]),
            (_, Some(blame)) => subject.locate(graph, blame.module, Label::Breaks(unit.module.path)),
            (_, None) => subject.locate(graph, unit.module, Label::DoesNotCompile),
        };
        let pin = |module: Module| evidence::pin(view.scope(), module);
        for blame in blames {
            let module = blame.module;
            finding.notes.extend(pin(module).or_else(|| subject.movement(graph, module)).or_else(|| {
                let raisers =
                    graph.requirers(module).map(|raiser| (subject.requirer_name(raiser), module.version));
                Some(Note::RequiredBy(module, raisers.collect()))
            }));
            let declarations = finding.declarations.iter().filter(|changed| changed.module == module);
            let changes: Vec<Note> = declarations
                .take(SHOWN_DECLARATIONS)
                .map(|changed| self.change_of(changed, blame.good))
                .collect();
            finding.notes.extend(changes);
            finding.notes.extend(
                blame
                    .good
                    .map(|good| Note::CompilesWith { module: module.at(good), is_partial: blame.is_partial }),
            );
            finding.required_by.extend(evidence::requirers(subject.outcome, graph, module.path));
        }
        if blames.is_empty() && view.scope().release(unit.module).is_some() {
            finding.notes.extend(subject.movement(graph, unit.module));
            let is_capped = first.errors.iter().any(|error| error.exclusion == Some(Exclusion::GoRelease));
            finding.notes.extend(is_capped.then_some(Note::OnlyForOlderGo));
            let is_link = first.errors.iter().any(|error| error.kind == ErrorKind::Link);
            finding.notes.extend(is_link.then_some(Note::LinknameRefused));
        }
        finding.notes.extend(pin(unit.module));
        let chain: Vec<usize> = self
            .build
            .chain_to(first.unit)
            .iter()
            .filter_map(|unit| view.packages.position(unit.path))
            .collect();
        let shortest = evidence::import_chain(view, &finding.packages);
        let fits = !shortest.is_empty()
            && shortest.iter().all(|link| self.build.position(link.package, Files::Library).is_some());
        if !unit.module.is_main() && chain.len() > 1 {
            finding.import_chain =
                if fits && !finding.assumed { shortest } else { evidence::links(view, &chain) };
        }
    }

    fn source_line(&self, unit: &Unit, message: &TypeError) -> Option<Location> {
        let path = unit.folder().path().join(message.file);
        let text = unit.folder().read(&message.file).ok()?;
        let line_start: usize =
            text.split_inclusive('\n').take((message.line as usize).checked_sub(1)?).map(str::len).sum();
        let start = line_start + (message.column as usize).saturating_sub(1);
        let width =
            text.get(start..)?.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').unwrap_or(0);
        evidence::location_in(self.subject.project(), &path, &text, &(start..start + width), &Label::None)
    }
}
